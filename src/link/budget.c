#include "link/budget.h"

enum {
    FIRST_RATE = 64 * 1024,
    PERIOD_SECONDS = 10, // for which a quick round trip is remembered, and at most twice that
    OUTAGE_SECONDS = 2,
    FULL_GAIN_ROUNDS = 25, // clear rounds, after which the rate doubles with each
    FUTILE_CUTS = 4,
};

#define CUT 0.85

// A queue shows only a few rounds after it starts, so the rate keeps within this of what arrives.
#define MOST_AHEAD 2.5

static double within_bounds(const tl_budget *budget, double rate) {
    return TL_MIN(TL_MAX(rate, budget->least), budget->most);
}

tl_budget tl_budget_start(double least, double most, uint64_t tick) {
    tl_budget budget = {.least = least,
                        .most = most,
                        .judged = tick,
                        .quickest = {UINT32_MAX, UINT32_MAX},
                        .period_began = tick,
                        .clear_rounds = FULL_GAIN_ROUNDS};
    budget.rate = within_bounds(&budget, FIRST_RATE);
    budget.credit = budget.rate;
    return budget;
}

static uint64_t empty_trip(const tl_budget *budget) {
    return TL_MIN(budget->quickest[0], budget->quickest[1]);
}

static void note_trip(tl_budget *budget, uint64_t trip, uint64_t tick, int tick_rate) {
    if (tick - budget->period_began >= (uint64_t)tick_rate * PERIOD_SECONDS) {
        budget->quickest[1] = budget->quickest[0];
        budget->quickest[0] = trip;
        budget->period_began = tick;
    }
    budget->quickest[0] = TL_MIN(budget->quickest[0], trip);
}

// Over half, by more than chance would make it.
static bool is_mostly_lost(const tl_tally *tally) {
    double excess = ((double)tally->lost - tally->arrived) / 2;
    return excess > 0 && excess * excess > tally->lost + tally->arrived;
}

static void cut(tl_budget *budget, double delivered, uint64_t trip) {
    budget->rate = within_bounds(budget, CUT * TL_MIN(budget->rate, delivered));
    budget->clear_rounds = 0;
    budget->first_cut_trip = budget->cuts++ == 0 ? trip : budget->first_cut_trip;

    // A delay that sending less does not shorten is no queue of ours: the way has become longer.
    if (budget->cuts == FUTILE_CUTS) {
        bool same = trip + 1 >= budget->first_cut_trip && trip <= budget->first_cut_trip + 1;
        budget->quickest[0] = same ? trip : budget->quickest[0];
        budget->quickest[1] = same ? trip : budget->quickest[1];
        budget->cuts = 0;
    }
}

static void judge(tl_budget *budget, const tl_tally *tally, double seconds, int tick_rate) {
    double delivered = (double)tally->bytes / seconds;
    uint64_t queued = tally->quickest - empty_trip(budget);
    uint64_t too_long = (uint64_t)TL_MAX(tick_rate / 10, 2);

    // No cut would slow a sender that is nearly idle, and its acks are often of old packets.
    bool idle = !budget->limited && (double)tally->sent < budget->least * seconds;
    if ((queued >= too_long && !idle) || (budget->limited && is_mostly_lost(tally))) {
        cut(budget, delivered, tally->quickest);
        return;
    }
    budget->cuts = 0;
    budget->clear_rounds = TL_MIN(budget->clear_rounds + 1, FULL_GAIN_ROUNDS);
    double gain = 1 + (double)budget->clear_rounds / FULL_GAIN_ROUNDS;
    double ceiling = budget->limited ? TL_MAX(MOST_AHEAD * delivered, FIRST_RATE) : FIRST_RATE;
    if (budget->rate < ceiling) {
        budget->rate = within_bounds(budget, TL_MIN(gain * budget->rate, ceiling));
    }
}

void tl_budget_tick(tl_budget *budget, tl_flight *flight, uint64_t tick, int tick_rate) {
    const tl_tally *tally = &flight->tally;
    uint64_t round = tick - budget->judged;
    if (tally->latest == tick && round >= TL_MAX(tally->quickest, (uint64_t)tick_rate / 4)) {
        note_trip(budget, tally->quickest, tick, tick_rate);

        // A long silence says nothing of what the link can carry, unless acks were just not due.
        if (round <= tally->quickest + (uint64_t)tick_rate * OUTAGE_SECONDS ||
            (flight->reliable && budget->limited)) {
            judge(budget, tally, (double)round / tick_rate, tick_rate);
        }
        flight->window = budget->rate * ((double)empty_trip(budget) / tick_rate + 0.5);
        flight->tally = (tl_tally){0};
        budget->judged = tick;
        budget->limited = false;
    }
    budget->credit =
        TL_MIN(budget->credit + budget->rate / tick_rate, tl_budget_burst(budget, tick_rate));
}
