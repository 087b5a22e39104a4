// Connect tokens, by which a game's own backend tells a server who a player is. They follow the
// netcode 1.02 standard, and docs/identity.md tells how they are used.
#ifndef TELLUS_TOKEN_H
#define TELLUS_TOKEN_H

#include <tellus/base.h>

TL_BEGIN_API

enum {
    TL_KEY_SIZE = 32,
    TL_TOKEN_SIZE = 2048,
    TL_MAX_TOKEN_NAME = 64, // bytes
    TL_MAX_TOKEN_ADDRESSES = 32,
    TL_MAX_TOKEN_LIFETIME = 24 * 60 * 60, // seconds
};

// The secret that a backend shares with its servers.
typedef struct tl_key {
    uint8_t bytes[TL_KEY_SIZE];
} tl_key;

// A secret of the player's, good for one connection.
typedef struct tl_token {
    uint8_t bytes[TL_TOKEN_SIZE];
} tl_token;

typedef struct tl_token_options {
    uint64_t account; // required: who the player is, for good; 1 to TL_FIRST_GUEST - 1
    const char *name; // required: UTF-8

    // Required: where the server is, in the order to try, as "192.0.2.1:7777,[2001:db8::1]:7777".
    // No other server takes the token.
    const char *addresses;

    uint64_t now;      // required: seconds since 1970
    uint32_t lifetime; // seconds in which to connect; 30
    uint32_t timeout;  // seconds of silence that end a connection over UDP; 10
} tl_token_options;

// Reads the text of a key file: 64 hexadecimal digits, and perhaps the end of a line.
tl_status tl_key_parse(tl_key *key, tl_bytes text, tl_error *error);

// Draws on the system's random numbers. Any thread may call it.
tl_status tl_token_issue(const tl_key *key, const tl_token_options *options, tl_token *token,
                         tl_error *error);

TL_END_API

#endif
