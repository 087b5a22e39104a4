// When ticks are due. Each is timed from the start, so lateness never adds up.
// Times are in nanoseconds on the caller's clock, which never falls.
#ifndef TL_HOST_SCHEDULE_H
#define TL_HOST_SCHEDULE_H

#include <tellus/base.h>

#define TL_SECOND UINT64_C(1000000000)
#define TL_MILLISECOND UINT64_C(1000000)

typedef struct tl_schedule {
    uint64_t start;
    uint64_t rate;    // ticks a second
    uint64_t taken;   // ticks handed out
    uint64_t skipped; // ticks given up after stalls
} tl_schedule;

// The first tick is due one period after `now`.
tl_schedule tl_schedule_start(int tick_rate, uint64_t now);

// True if a tick should run now. At most half a second of ticks is ever owed: after a longer
// stall the rest are skipped, and the world runs late rather than fast.
bool tl_schedule_take(tl_schedule *schedule, uint64_t now);

// When the last tick that was taken was due.
uint64_t tl_schedule_last_due(const tl_schedule *schedule);

// The time until the next tick is due, or zero if it is.
uint64_t tl_schedule_wait(const tl_schedule *schedule, uint64_t now);

#endif
