#include "client/clock.h"

#include "base/numbers.h"

#include <math.h>

// In ticks: one to draw between, and one for a packet that is lost or a little late.
#define LEAST_DELAY 2.0
#define DELAY_BEYOND_JITTER 1.5

// In seconds.
#define MOST_DELAY 0.5
#define JITTER_MEMORY 8.0
#define ARRIVAL_MEMORY 4.0
#define MOST_BUFFER 0.25 // so that one stall does not make all that follows wait
#define MOST_LEAD 2.0
#define STALL 0.5 // a clock that is this far out is set, not steered

enum {
    FEWEST_ARRIVALS = 4 // that count however old they are
};

static double towards(double value, double wanted, double most_down, double most_up) {
    return value + TL_MIN(TL_MAX(wanted - value, -most_down), most_up);
}

static double wanted_delay(const tl_clock *clock) {
    if (clock->fixed_delay > 0) {
        return clock->fixed_delay * clock->rate;
    }
    double wanted = TL_MIN(DELAY_BEYOND_JITTER + clock->jitter, MOST_DELAY * clock->rate);
    return TL_MAX(wanted, LEAST_DELAY);
}

// Safety is gained quickly and given up slowly, at paces that are hard to see.
void tl_clock_keep(tl_clock *clock, double now) {
    double ticks = TL_MAX(now - clock->now, 0) * clock->rate;
    double wanted = clock->offset + clock->lead;
    clock->now = now;
    clock->delay = towards(clock->delay, wanted_delay(clock), 0.02 * ticks, 0.1 * ticks);
    clock->ahead = fabs(wanted - clock->ahead) > STALL * clock->rate
                       ? wanted
                       : towards(clock->ahead, wanted, 0.05 * ticks, 0.15 * ticks);
}

// A packet can be late but never early, so the estimate follows early packets quickly and late
// ones slowly, unless they are so late that the server may have stalled. If it was only the link
// or this program that did, those that were held up behind set the clock right again.
void tl_clock_observe(tl_clock *clock, int rate, uint64_t tick, double now) {
    bool first = clock->rate == 0;
    clock->rate = rate;
    double error = (double)tick - tl_clock_heard(clock, now);
    bool far = first || fabs(error) > STALL * rate;
    clock->unsure_until = far && !first ? now + STALL : clock->unsure_until;
    if (far || (error > 0 && now < clock->unsure_until)) {
        clock->offset += error;
        clock->ahead += error;
    } else {
        clock->offset += error * (error > 0 ? 0.25 : 0.02);
    }

    double late = far ? 0 : TL_MAX(-error, 0);
    double forgotten = TL_MIN(TL_MAX(now - clock->heard_at, 0) / JITTER_MEMORY, 1);
    clock->jitter += (late - clock->jitter) * (late > clock->jitter ? 0.3 : forgotten);
    clock->heard_at = now;
    clock->delay = first ? wanted_delay(clock) : clock->delay;
}

// An arrival is known only to within a tick, so that much is added.
void tl_clock_time_arrival(tl_clock *clock, double sent_at, uint64_t tick) {
    if (clock->now < clock->unsure_until) {
        return;
    }
    double lead = (double)tick - 1 - tl_clock_heard(clock, sent_at);
    lead = TL_MIN(TL_MAX(lead, 0), MOST_LEAD * clock->rate);
    clock->arrivals[clock->arrival_count++ % TL_CLOCK_ARRIVALS] =
        (tl_clock_arrival){(uint32_t)tick, (float)lead};

    double least = lead;
    double most = lead;
    for (uint32_t age = 1; age < TL_MIN(clock->arrival_count, (uint32_t)TL_CLOCK_ARRIVALS); age++) {
        tl_clock_arrival past =
            clock->arrivals[(clock->arrival_count - 1 - age) % TL_CLOCK_ARRIVALS];
        if (age < FEWEST_ARRIVALS || (uint32_t)tick - past.tick < ARRIVAL_MEMORY * clock->rate) {
            least = TL_MIN(least, past.lead);
            most = TL_MAX(most, past.lead);
        }
    }
    clock->lead = TL_MIN(most, least + MOST_BUFFER * clock->rate) + 1;
    clock->ahead = clock->arrival_count == 1 ? clock->offset + clock->lead : clock->ahead;
}
