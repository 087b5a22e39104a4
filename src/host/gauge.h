// How one player's link is doing. Times are in milliseconds on the caller's clock.
#ifndef TL_HOST_GAUGE_H
#define TL_HOST_GAUGE_H

#include "sync/survey.h"

// All zero is its start. The caller adds to the first two members.
typedef struct tl_gauge {
    uint32_t sent, received; // bytes, in this second
    uint64_t next_sample;

    float sending, receiving; // bytes a second
    uint32_t seconds;

    // A client may acknowledge a packet long after it came, so the quickest trip is the true one.
    uint32_t quickest[2];   // one more than that, in this period and the one before; or zero
    uint32_t arrived, lost; // as last counted
    float fates, losses;    // of late
} tl_gauge;

static inline bool tl_gauge_wants_sample(const tl_gauge *gauge, uint64_t now) {
    return now >= gauge->next_sample;
}

// Returns how many packets were lost since the last.
uint32_t tl_gauge_sample(tl_gauge *gauge, uint64_t now, uint32_t trip, tl_fates fates);
void tl_gauge_end_second(tl_gauge *gauge);

// Each is negative until it is known.
double tl_gauge_round_trip(const tl_gauge *gauge);
double tl_gauge_loss(const tl_gauge *gauge); // a share of the packets sent

#endif
