// A client's three clocks, each in the server's ticks:
//
//   drawn  <- delay ->  heard  <- lead ->  present
//
// Heard is the tick of a packet that arrives now with no hold-up. Drawing trails that by enough to
// have the next packet in hand. A command that is sent now reaches the server before it runs the
// first tick after the present. Delay and lead follow the link's jitter, but never by a jump.
#ifndef TL_CLIENT_CLOCK_H
#define TL_CLIENT_CLOCK_H

#include <tellus/base.h>

enum {
    TL_CLOCK_ARRIVALS = 64
};

// The least lead with which a command would have been in time.
typedef struct tl_clock_arrival {
    uint32_t tick; // its low bits
    float lead;
} tl_clock_arrival;

// Set `fixed_delay`, in seconds, if it is not to adapt, and leave the rest zero.
typedef struct tl_clock {
    double fixed_delay;
    double rate;   // zero until a packet has come
    double now;    // up to which it has been kept
    double offset; // of the heard clock from `now` in ticks
    double ahead;  // likewise of the present
    double delay;
    double jitter; // how late packets have lately been
    double heard_at;
    double unsure_until; // after a stall, whose packets may yet come in a burst
    double lead;         // that is wanted
    tl_clock_arrival arrivals[TL_CLOCK_ARRIVALS]; // a ring
    uint32_t arrival_count;
} tl_clock;

void tl_clock_keep(tl_clock *clock, double now);

// A packet of this tick has come.
void tl_clock_observe(tl_clock *clock, int rate, uint64_t tick, double now);

// What was sent at a time had reached the server when it ran this tick, and not before.
void tl_clock_time_arrival(tl_clock *clock, double sent_at, uint64_t tick);

static inline double tl_clock_heard(const tl_clock *clock, double now) {
    return now * clock->rate + clock->offset;
}

static inline double tl_clock_drawn(const tl_clock *clock, double now) {
    return tl_clock_heard(clock, now) - clock->delay;
}

static inline double tl_clock_present(const tl_clock *clock, double now) {
    return now * clock->rate + clock->ahead;
}

#endif
