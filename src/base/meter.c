// Time since the start is cut into steps, and the last TL_METER_BUCKETS of them are kept in a ring.
// A step includes its end and not its beginning, so that what is added at the end of each tick
// reads back as exactly its rate.
#include <tellus/meter.h>

#include "base/numbers.h"

#include <math.h>

// A time that misses the end of a step by rounding alone still belongs to that step.
#define ROUNDING 1e-6

tl_meter tl_meter_start(double window, double now) {
    return (tl_meter){.window = window > 0 && isfinite(window) ? window : 1, .start = now};
}

static double steps_since_start(const tl_meter *meter, double now) {
    return (now - meter->start) / meter->window * TL_METER_BUCKETS;
}

// Never before the newest step, which is also where NaN falls.
static int64_t step_of(const tl_meter *meter, double now) {
    double step = ceil(steps_since_start(meter, now) - ROUNDING) - 1;
    return step > (double)meter->newest ? (int64_t)TL_MIN(step, 0x1p52) : meter->newest;
}

static int64_t oldest_step(int64_t newest) {
    return TL_MAX(newest - (TL_METER_BUCKETS - 1), 0);
}

void tl_meter_add(tl_meter *meter, double now, double bytes, double messages) {
    int64_t step = step_of(meter, now);
    for (int64_t fresh = TL_MAX(meter->newest + 1, oldest_step(step)); fresh <= step; fresh++) {
        meter->buckets[fresh % TL_METER_BUCKETS] = (tl_rate){0};
    }
    meter->newest = step;
    meter->buckets[step % TL_METER_BUCKETS].bytes += bytes;
    meter->buckets[step % TL_METER_BUCKETS].messages += messages;
}

tl_rate tl_meter_read(const tl_meter *meter, double now) {
    int64_t oldest = oldest_step(step_of(meter, now));
    double end = fmax(steps_since_start(meter, now), (double)meter->newest);
    double seconds = (end - (double)oldest) * meter->window / TL_METER_BUCKETS;
    tl_rate rate = {0};
    if (seconds > 0) {
        for (int64_t step = oldest; step <= meter->newest; step++) {
            rate.bytes += meter->buckets[step % TL_METER_BUCKETS].bytes;
            rate.messages += meter->buckets[step % TL_METER_BUCKETS].messages;
        }
        rate.bytes /= seconds;
        rate.messages /= seconds;
    }
    return rate;
}
