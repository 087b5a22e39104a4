// Timers from the inside: a binary heap, so that a tick looks only at those that are due.
#ifndef TL_WORLD_TIMER_H
#define TL_WORLD_TIMER_H

#include "base/table.h"

#include <tellus/timer.h>

typedef struct tl_alarm tl_alarm;

// All zero is empty.
typedef struct tl_timers {
    tl_timer last;
    TL_ARRAY(tl_alarm) alarms; // each keeps its index for life
    uint32_t spare;            // one more than an alarm, or 0
    tl_indices heap;
    tl_table alarm_of; // by id
    tl_table first_of; // by entity
} tl_timers;

void tl_timers_fire(tl_world *world);

// For an entity that is gone for good.
void tl_timers_forget(tl_world *world, tl_entity entity);

// Between rules: each running timer, counting from zero, and then all zero.
tl_timer_call tl_timers_at(const tl_world *world, size_t index);

// Steps through an entity's running timers, from zero to zero. Their order is no state.
tl_timer tl_timers_next_of(const tl_world *world, tl_entity entity, tl_timer after);

// The name, period and entity of a timer that is running.
tl_timer_options tl_timers_describe(const tl_world *world, tl_timer timer);

void tl_timers_destroy(tl_world *world);
uint64_t tl_timers_hash(const tl_world *world); // zero until one is started

#endif
