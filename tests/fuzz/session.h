// Sessions of the sample game as scripts, for the targets at both of their ends.
#ifndef TESTS_FUZZ_SESSION_H
#define TESTS_FUZZ_SESSION_H

#include "link/channel.h"
#include "script.h"
#include "support/rig.h"

// A script's first record, whatever its op, holds a byte of these and then the rig's seed.
enum {
    RELIABLE = 1,
    SMALL_PACKETS = 2,
    WITH_BYSTANDER = 4,
    TIGHT_LIMITS = 8,
    BLIND = 16,
    LOSSY = 32, // while it is recorded
    WITH_TILES = 64,
};

enum {
    PACKET,
    MESSAGE,   // arrives next in the channel, in a packet that is sound
    TICK,      // and up to 255 more
    RECONNECT, // the bytes say how the last transport ended
    COMMAND,   // the client sends one
    MIGRATE,   // the server's world does
    STARVE,    // the allocator refuses, after as many requests as the bytes say
    SESSION_OPS,
};

typedef struct session {
    unsigned flags;
    test_rig *rig;
    test_peer *peer;
} session;

// Makes a world, and connects a peer whose packets go through `tamper`.
session session_open(tl_bytes first, void (*tamper)(test_peer *, tl_netsim *, tl_bytes));
void session_tick(const session *self);
void session_migrate(const session *self);

// Plays sessions, and saves what one end received: as it came, and again as bare messages.
void session_save_seeds(bool for_server);

// Writes a channel's part of a packet: an ack of `heard` bytes, and any message at `position`.
void write_message(tl_writer *packet, uint64_t heard, uint64_t position, tl_bytes message);

// Whatever a game is handed must be of the type that it declared.
void check_value(const tl_type *type, tl_value value);
void check_text(const char *text, size_t most);

#endif
