// Lets greetings through to a server at a pace that its ticks can bear, since a join runs a rule
// and sends a whole view. The pace rises while there is a queue and ticks have time to spare, and
// halves when they have nearly none.
#ifndef TL_HOST_TURNSTILE_H
#define TL_HOST_TURNSTILE_H

#include "host/backlog.h"
#include "host/notes.h"

// For each second's worth of ticks, so that a server which is behind lets in fewer.
enum {
    TL_LEAST_JOIN_RATE = 100, // however heavy the ticks are
    TL_FIRST_JOIN_RATE = 300, // after a lull
};

typedef struct tl_turnstile {
    // Greetings a tick.
    uint32_t least;
    uint32_t first;
    uint32_t pace;

    uint32_t passed; // since the last tick
    tl_backlog queue;
} tl_turnstile;

tl_turnstile tl_turnstile_start(int tick_rate);
void tl_turnstile_free(tl_turnstile *turnstile);

// Keeps a copy of a line's first packet, or else that may pass now: as it does if there is no room
// for it.
bool tl_turnstile_holds(tl_turnstile *turnstile, tl_line_id line, tl_bytes greeting);

// Takes a greeting whose turn has come. False if its line has ended, which uses up no
// turn.
typedef bool tl_turnstile_callback(void *context, tl_line_id line, tl_bytes greeting);

// Call after each tick. `load` is the time from when it was due until it should be sent, in
// periods.
void tl_turnstile_turn(tl_turnstile *turnstile, double load, tl_turnstile_callback *pass,
                       void *context);

#endif
