#include "host/turnstile.h"

#include "base/numbers.h"

enum {
    MAX_HELD = 256 // bytes; a larger packet is no greeting, and costs the server only a refusal
};

#define LIGHT_LOAD 0.5
#define HEAVY_LOAD 0.75

tl_turnstile tl_turnstile_start(int tick_rate) {
    uint32_t least = (TL_LEAST_JOIN_RATE - 1) / (uint32_t)tick_rate + 1;
    uint32_t first = (TL_FIRST_JOIN_RATE - 1) / (uint32_t)tick_rate + 1;
    return (tl_turnstile){least, first, .pace = first};
}

void tl_turnstile_free(tl_turnstile *turnstile) {
    tl_backlog_clear(&turnstile->queue);
}

// In the queue, a greeting follows its line's number.
bool tl_turnstile_holds(tl_turnstile *turnstile, tl_line_id line, tl_bytes greeting) {
    if (turnstile->passed < turnstile->pace || greeting.size == 0 || greeting.size > MAX_HELD) {
        turnstile->passed++;
        return false;
    }
    uint8_t entry[sizeof line + MAX_HELD];
    memcpy(entry, &line, sizeof line);
    memcpy(entry + sizeof line, greeting.data, greeting.size);
    return tl_backlog_push(&turnstile->queue, (tl_bytes){entry, sizeof line + greeting.size},
                           NULL) == TL_OK;
}

// A join's cost shows only a few ticks later, so the pace rises by steps and never doubles.
static uint32_t next_pace(const tl_turnstile *self, double load) {
    if (load > HEAVY_LOAD) {
        return TL_MAX(self->pace / 2, self->least);
    }
    if (self->queue.first != NULL) {
        return self->pace + (load < LIGHT_LOAD ? self->least : 0);
    }
    return TL_MAX(self->pace * 7 / 8, self->first);
}

void tl_turnstile_turn(tl_turnstile *turnstile, double load, tl_turnstile_callback *pass,
                       void *context) {
    tl_backlog *queue = &turnstile->queue;
    turnstile->pace = next_pace(turnstile, load);
    for (turnstile->passed = 0; turnstile->passed < turnstile->pace && queue->first != NULL;) {
        tl_bytes entry = tl_backlog_first(queue);
        tl_line_id line = 0;
        memcpy(&line, entry.data, sizeof line);
        turnstile->passed +=
            pass(context, line, (tl_bytes){entry.data + sizeof line, entry.size - sizeof line});
        tl_backlog_pop(queue);
    }
}
