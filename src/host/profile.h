// Where the time of ticks goes, by phase and by handler, and how handlers have failed. Times are in
// nanoseconds on the caller's clock.
#ifndef TL_HOST_PROFILE_H
#define TL_HOST_PROFILE_H

#include "base/table.h"
#include "world/observer.h"

#include <tellus/schema.h>

enum {
    TL_PROFILE_TICKS = 1200,    // the most that are remembered one by one
    TL_PROFILE_DEAREST = 8,     // handlers of each of those
    TL_PROFILE_HANDLERS = 1024, // any more count as the last
    TL_PROFILE_FAILURES = 50,   // the least recent makes way
    TL_PROFILE_BUCKETS = 12,
};

typedef struct tl_handler_cost {
    const char *type;
    char name[TL_MAX_NAME + 1];
    uint64_t calls;
    uint64_t failures;
    uint64_t time;
    uint64_t longest;
    uint64_t time_in_tick;
} tl_handler_cost;

typedef struct tl_handler_share {
    uint32_t handler;
    uint64_t time; // zero ends a list
} tl_handler_share;

typedef struct tl_tick_cost {
    uint64_t tick;
    uint64_t ended;
    uint64_t phases[TL_PHASES];
    uint64_t sending;  // by the porter, afterwards
    uint64_t handlers; // all of them, within the phases
    tl_handler_share dearest[TL_PROFILE_DEAREST];
} tl_tick_cost;

typedef struct tl_failure {
    uint64_t likeness;
    uint64_t count;
    uint64_t first_tick, last_tick;
    uint32_t handler;
    char message[1536]; // the latest
} tl_failure;

// Zero it, and have it remember some ticks.
typedef struct tl_profile {
    TL_ARRAY(tl_tick_cost) ticks; // by tick, modulo their count
    uint64_t last_sent;           // the tick that the porter has finished
    tl_tick_cost open;
    tl_phase phase;
    uint64_t phase_began; // or zero, between phases

    TL_ARRAY(tl_handler_cost) handlers;
    tl_table handler_of;
    tl_indices called; // on the open tick; there is room for all
    uint32_t handler;  // the last to begin, or TL_ABSENT if there was no memory for it
    uint64_t handler_began;

    TL_ARRAY(tl_failure) failures;

    // Since the start.
    uint64_t tick_count;
    uint64_t failure_total;
    uint64_t phase_times[TL_PHASES];
    uint64_t sending_time;
    uint64_t ticks_within[TL_PROFILE_BUCKETS]; // tl_profile_bound, and not the one before
} tl_profile;

void tl_profile_free(tl_profile *profile);

// From now on, at least so many. False when memory runs out.
bool tl_profile_remember(tl_profile *profile, size_t ticks);

const char *tl_phase_name(tl_phase phase);
uint64_t tl_profile_bound(int bucket);

// A phase lasts until the next begins, or until a pause or the tick's end. One may come again.
void tl_profile_phase(tl_profile *profile, tl_phase phase, uint64_t now);
void tl_profile_pause(tl_profile *profile, uint64_t now);
void tl_profile_end_tick(tl_profile *profile, uint64_t tick, uint64_t now);
void tl_profile_sent(tl_profile *profile, uint64_t tick, uint64_t sending);

void tl_profile_begin_handler(tl_profile *profile, tl_label label, uint64_t now);
void tl_profile_end_handler(tl_profile *profile, uint64_t now);
void tl_profile_failure(tl_profile *profile, uint64_t tick, uint64_t likeness, const char *message);

// NULL if it is not remembered.
const tl_tick_cost *tl_profile_tick(const tl_profile *profile, uint64_t tick);

#endif
