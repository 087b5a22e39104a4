// What drills, furnaces and assemblers share: work that takes time, and perhaps fuel.
// The first of such a structure's stacks is its fuel, and both of its numbers are used here.
#ifndef TL_ITEMS_WORK_H
#define TL_ITEMS_WORK_H

#include "items/handlers.h"

enum {
    TL_FUEL_STACK = 0
};

extern const char *const tl_activity_names[4];

#define TL_ACTIVITY_FIELD                                              \
    {                                                                  \
        "activity", .type = { TL_ENUM, 4, .names = tl_activity_names } \
    }

tl_status tl_work_check_speed(const tl_structure_type *type, tl_error *error);

// Begins work that takes so long at speed 1, if there is the fuel for all of it. Returns the step
// at which the structure is next due.
uint64_t tl_work_begin(tl_structure *self, double seconds);

// Returns TL_NEVER.
uint64_t tl_work_stop(tl_structure *self, tl_activity reason);

void tl_work_want_fuel(const tl_structure *self, tl_item_set *wanted);
tl_stack *tl_work_room_for_fuel(const tl_structure *self, tl_item item); // or NULL

#endif
