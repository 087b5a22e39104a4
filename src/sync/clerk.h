// A clerk: what one worker serves viewers with. In a round it writes only to this, and to the
// viewers whose turns it holds.
#ifndef TL_SYNC_CLERK_H
#define TL_SYNC_CLERK_H

#include "sync/codes.h"
#include "sync/echo.h"
#include "sync/viewer.h"

// An entity that has taken a seat within a viewer's sight, or is no longer seen in one.
typedef struct tl_arrival {
    tl_entity id;
    uint32_t record;
    uint32_t watch;
    uint8_t bit;
    bool inner; // within the radius itself, not just its margin
} tl_arrival;

typedef struct tl_departure {
    tl_entity id;
    uint32_t slot;
} tl_departure;

// A packet in an outbox.
typedef struct tl_parcel {
    tl_connection connection;
    void *user;
    tl_letter letter;
} tl_parcel;

typedef struct tl_page_digest {
    uint64_t cast;
    uint64_t tick;
    uint64_t page;
    uint64_t sum;
} tl_page_digest;

enum {
    TL_FETCHED_CHUNKS = 256,
    TL_TURNS = 8, // under way at once: one for each step of a round
};

// A watch in which something has happened.
typedef struct tl_stir {
    uint64_t seats; // to which it has
    uint32_t watch;
    tl_within within;
} tl_stir;

// A viewer on its way through the steps of a round, and what each leaves for the next.
typedef struct tl_turn {
    struct tl_clerk *clerk;
    tl_viewer *viewer;
    TL_ARRAY(tl_stir) stirs;
    TL_ARRAY(tl_arrival) arrivals;
    TL_ARRAY(tl_departure) departures;
} tl_turn;

typedef struct tl_clerk {
    const tl_server *server;
    tl_writer outbox;
    TL_ARRAY(tl_parcel) parcels;
    int depth;                                // of the history, as its viewers' links ask for it
    bool faults;                              // in the round in hand
    uint64_t briefs_taken[TL_READY_AGES + 1]; // by age

    // Scratch.
    tl_indices chunks;
    TL_ARRAY(tl_within) within; // by watch
    TL_ARRAY(uint64_t) ranking;
    TL_ARRAY(uint64_t) chosen; // by page
    tl_writer message;
    tl_turn turns[TL_TURNS];

    // Work that the next viewer may be spared.
    uint32_t fetched[TL_FETCHED_CHUNKS]; // by their low bits
    tl_codes codes;
    tl_echoes echoes;
    tl_wake wakes[16];
    tl_page_digest digests[64];
} tl_clerk;

#endif
