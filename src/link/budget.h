// How many bytes one link may be sent, judged from its acknowledgements.
//
// Radio links lose packets however little they carry, and TCP hides loss altogether. What every
// link does when it is sent too much is to queue. So the rate falls when round trips grow, or when
// most packets are lost, and otherwise rises for as long as it is all used.
#ifndef TL_LINK_BUDGET_H
#define TL_LINK_BUDGET_H

#include "link/flight.h"

// Rates are in bytes a second, and times in ticks.
typedef struct tl_budget {
    double credit; // bytes that may be sent now; below zero, a debt
    double rate;
    bool limited; // the sender says so: it had more to send, since the rate was last judged
    uint64_t judged;

    double least, most;
    uint64_t quickest[2]; // round trips, in this period and the one before
    uint64_t period_began;
    int clear_rounds; // since the link last queued
    int cuts;         // on end
    uint64_t first_cut_trip;
} tl_budget;

tl_budget tl_budget_start(double least, double most, uint64_t tick);

// Once a tick, after the flight is settled: earns credit, and sets the flight's window.
void tl_budget_tick(tl_budget *budget, tl_flight *flight, uint64_t tick, int tick_rate);

// The most credit that is saved up, which is also the most debt that should be run into.
static inline double tl_budget_burst(const tl_budget *budget, int tick_rate) {
    return budget->rate * (tick_rate < 4 ? 1.0 / tick_rate : 0.25);
}

#endif
