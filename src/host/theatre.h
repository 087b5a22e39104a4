// A saved world played back to spectators, with pause, speed and seek. They are served a mirror of
// it, which ticks in real time whatever the playback does.
#ifndef TL_HOST_THEATRE_H
#define TL_HOST_THEATRE_H

#include "store/archive.h"

#include <tellus/world.h>

#define TL_MIN_SPEED 0.01
#define TL_MAX_SPEED 1000.0

typedef struct tl_theatre tl_theatre;

typedef struct tl_theatre_state {
    uint64_t first_tick, last_tick; // that are retained
    uint64_t tick;                  // that is shown
    uint64_t goal;                  // while it is seeking
    bool seeking;
    bool playing;
    double speed;
    tl_player chosen;        // zero for whoever is present
    tl_player followed;      // zero if no such player is
    uint64_t first_mismatch; // the tick at which the playback was found to differ, or zero
    tl_error trouble;        // that stopped it, until the next seek
} tl_theatre_state;

// It opens paused, on its way to a tick. The archive must outlive it.
tl_theatre *tl_theatre_open(tl_archive *archive, uint64_t tick, tl_error *error);
void tl_theatre_close(tl_theatre *theatre);

// The world to serve, and what to call before each of its ticks. That works for at most about half
// a tick, except that it loads a snapshot in one go.
tl_world *tl_theatre_world(const tl_theatre *theatre);
void tl_theatre_advance(tl_theatre *theatre);

const tl_theatre_state *tl_theatre_get_state(const tl_theatre *theatre);

// As far as it has been played; NULL after trouble. It lasts until the next advance.
const tl_world *tl_theatre_recorded_world(const tl_theatre *theatre);

// ---- Controls, which take effect on the next advance.

void tl_theatre_pause(tl_theatre *theatre);
void tl_theatre_play(tl_theatre *theatre); // from the start, if it is at the end
void tl_theatre_follow(tl_theatre *theatre, tl_player player);
tl_status tl_theatre_set_speed(tl_theatre *theatre, double speed, tl_error *error);
tl_status tl_theatre_seek(tl_theatre *theatre, uint64_t tick, tl_error *error);

// Pauses, and goes some ticks on or back, or as far as there are.
void tl_theatre_step(tl_theatre *theatre, int64_t ticks);

#endif
