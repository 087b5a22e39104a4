// Timers. One is a handler's name and plain data, with no pointer to code, so it is state like any
// other. Those that are due fire after a tick's commands: by due tick, then in order of starting.
#ifndef TELLUS_TIMER_H
#define TELLUS_TIMER_H

#include <tellus/data.h>

TL_BEGIN_API

enum {
    TL_MAX_TIMERS = 1 << 24
};

typedef uint64_t tl_timer; // zero is none; never reused

typedef struct tl_timer_options {
    const char *name; // tells the timer rule what to do
    uint32_t delay;   // ticks until it fires, at least 1
    uint32_t period;  // ticks between later firings; 0 to fire once
    tl_entity entity; // the timer ends with it; zero for the world
    tl_datum data;    // a table or pairs, which are copied; or none
} tl_timer_options;

// What the timer rule is told. The timer exists until the rule returns.
struct tl_timer_call {
    tl_timer timer;
    const char *name;
    tl_entity entity;
};

// Returns the timer, or zero. The world must have a timer rule.
tl_timer tl_timer_start(tl_world *world, const tl_timer_options *options, tl_error *error);

// TL_NOT_FOUND: it has ended already.
tl_status tl_timer_cancel(tl_world *world, tl_timer timer, tl_error *error);

// The tick on which it fires next, or is firing; 0 if it has ended.
uint64_t tl_timer_due(const tl_world *world, tl_timer timer);

// The timer's own table, or zero. What one firing writes there, the next reads.
tl_data tl_timer_data(tl_world *world, tl_timer timer, tl_error *error);

TL_END_API

#endif
