// The connect token of the netcode 1.02 standard, as both ends read it.
//
//   token     version 13  protocol 8  created 8  expires 8  nonce 24  sealed 1024  terms  zeros
//   request   0  version 13  protocol 8  expires 8  nonce 24  sealed 1024
//   sealed    account 8  terms  user data 256  zeros  tag 16; under the key of the backend
//   terms     timeout 4  count 4  addresses  client's key 32  server's key 32
//   address   1  four bytes  port 2;  or 2  eight groups of 2  port 2
//
// What the standard leaves open:
//
//   protocol  "Tellus" and two zeros
//   user data the player's name  zeros up to byte 248  issuer 8
#ifndef TL_LINK_NETCODE_TOKEN_H
#define TL_LINK_NETCODE_TOKEN_H

#include <tellus/token.h>

#define TL_NETCODE_VERSION "NETCODE 1.02"

// It stays the same from one version of Tellus to the next. A mismatch here could only be met with
// silence, while one in the greeting gets an explanation.
#define TL_NETCODE_PROTOCOL UINT64_C(0x73756C6C6554)

enum {
    TL_NETCODE_VERSION_SIZE = sizeof TL_NETCODE_VERSION,
    TL_NETCODE_NONCE_SIZE = 24,
    TL_NETCODE_TAG_SIZE = 16,
    TL_NETCODE_SEALED_SIZE = 1024,
    TL_NETCODE_USER_DATA_SIZE = 256,
    TL_NETCODE_REQUEST_SIZE = 1078,
};

// IPv4 is held as IPv6 holds it, in ::ffff:0:0/96, so that an address has one form.
typedef struct tl_endpoint {
    uint8_t host[16];
    uint16_t port;
} tl_endpoint;

tl_endpoint tl_endpoint_from_ipv4(const uint8_t host[4], uint16_t port);
const uint8_t *tl_endpoint_ipv4(const tl_endpoint *endpoint); // its four bytes, or NULL for IPv6
bool tl_endpoint_equal(const tl_endpoint *a, const tl_endpoint *b);

typedef struct tl_endpoints {
    tl_endpoint items[TL_MAX_TOKEN_ADDRESSES];
    uint32_t count;
} tl_endpoints;

bool tl_endpoints_have(const tl_endpoints *endpoints, const tl_endpoint *endpoint);

// What a token tells both its holder and the server.
typedef struct tl_netcode_terms {
    int32_t timeout; // seconds; negative is never
    tl_endpoints servers;
    tl_key client_key; // for what the client sends
    tl_key server_key;
} tl_netcode_terms;

// The part of a token that its holder shows to the server.
typedef struct tl_netcode_request {
    uint64_t protocol;
    uint64_t expires;
    uint8_t nonce[TL_NETCODE_NONCE_SIZE];
    uint8_t sealed[TL_NETCODE_SEALED_SIZE];
} tl_netcode_request;

typedef struct tl_netcode_token {
    uint64_t created;
    tl_netcode_request request;
    tl_netcode_terms terms;
} tl_netcode_token;

// These two move the cursor on by at most 680 bytes.
void tl_netcode_put_terms(uint8_t **at, const tl_netcode_terms *terms);
bool tl_netcode_take_terms(const uint8_t **at, tl_netcode_terms *terms);

void tl_netcode_write_token(const tl_netcode_token *token, tl_token *written);
tl_status tl_netcode_read_token(tl_bytes bytes, tl_netcode_token *token, tl_error *error);

void tl_netcode_write_request(const tl_netcode_request *request,
                              uint8_t packet[TL_NETCODE_REQUEST_SIZE]);
bool tl_netcode_read_request(tl_bytes packet, tl_netcode_request *request);

// Call before any use of libsodium.
tl_status tl_netcode_start(tl_error *error);

#endif
