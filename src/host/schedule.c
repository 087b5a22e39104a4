#include "host/schedule.h"

tl_schedule tl_schedule_start(int tick_rate, uint64_t now) {
    return (tl_schedule){.start = now, .rate = (uint64_t)tick_rate};
}

// Whole seconds are kept apart here and below, so that the products cannot overflow.
static uint64_t ticks_due_by(const tl_schedule *schedule, uint64_t now) {
    uint64_t elapsed = now - schedule->start;
    return elapsed / TL_SECOND * schedule->rate + elapsed % TL_SECOND * schedule->rate / TL_SECOND;
}

static uint64_t time_of(const tl_schedule *schedule, uint64_t tick) {
    uint64_t rate = schedule->rate;
    return schedule->start + tick / rate * TL_SECOND + (tick % rate * TL_SECOND + rate - 1) / rate;
}

bool tl_schedule_take(tl_schedule *schedule, uint64_t now) {
    uint64_t owed = ticks_due_by(schedule, now) - schedule->taken - schedule->skipped;
    if (owed == 0) {
        return false;
    }
    uint64_t most_owed = (schedule->rate + 1) / 2;
    if (owed > most_owed) {
        schedule->skipped += owed - most_owed;
    }
    schedule->taken++;
    return true;
}

uint64_t tl_schedule_last_due(const tl_schedule *schedule) {
    return time_of(schedule, schedule->taken + schedule->skipped);
}

uint64_t tl_schedule_wait(const tl_schedule *schedule, uint64_t now) {
    uint64_t due = time_of(schedule, schedule->taken + schedule->skipped + 1);
    return due > now ? due - now : 0;
}
