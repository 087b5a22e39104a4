#include "host/gauge.h"

enum {
    SAMPLE_MILLISECONDS = 300, // since a sample waits for memory that a packet otherwise does not
    TRIP_SECONDS = 4,          // a period
    RATE_SECONDS = 3,
    LOSS_SECONDS = 15,
};

uint32_t tl_gauge_sample(tl_gauge *gauge, uint64_t now, uint32_t trip, tl_fates fates) {
    uint32_t *quickest = &gauge->quickest[0];
    *quickest = *quickest != 0 ? TL_MIN(*quickest, trip + 1) : trip + 1;

    // The first counts may be of a connection that this one resumes.
    uint32_t lost = gauge->next_sample != 0 ? fates.lost - gauge->lost : 0;
    uint32_t arrived = gauge->next_sample != 0 ? fates.arrived - gauge->arrived : 0;
    gauge->losses += (float)lost;
    gauge->fates += (float)lost + (float)arrived;
    gauge->arrived = fates.arrived;
    gauge->lost = fates.lost;
    gauge->next_sample = now + SAMPLE_MILLISECONDS;
    return lost;
}

void tl_gauge_end_second(tl_gauge *gauge) {
    gauge->seconds++;
    float weight = 1 / (float)TL_MIN(gauge->seconds, (uint32_t)RATE_SECONDS);
    gauge->sending += weight * ((float)gauge->sent - gauge->sending);
    gauge->receiving += weight * ((float)gauge->received - gauge->receiving);
    gauge->sent = 0;
    gauge->received = 0;
    gauge->fates *= 1 - 1.0F / LOSS_SECONDS;
    gauge->losses *= 1 - 1.0F / LOSS_SECONDS;
    if (gauge->seconds % TRIP_SECONDS == 0 && gauge->quickest[0] != 0) {
        gauge->quickest[1] = gauge->quickest[0];
        gauge->quickest[0] = 0;
    }
}

double tl_gauge_round_trip(const tl_gauge *gauge) {
    uint32_t least = TL_MIN(gauge->quickest[0] - 1, gauge->quickest[1] - 1); // none wraps round
    return least != UINT32_MAX ? (double)least : -1;
}

double tl_gauge_loss(const tl_gauge *gauge) {
    return gauge->fates > 0.01F ? (double)(gauge->losses / gauge->fates) : -1;
}
