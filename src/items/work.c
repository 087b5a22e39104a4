#include "items/work.h"

enum {
    ENERGY, // joules left from what was burnt
    CARRY,  // parts of a step by which its last work ended after the step that it was due
};

enum {
    PARTS = 1024,    // of a step
    FUEL_WANTED = 5, // from an arm
};

const char *const tl_activity_names[4] = {"idle", "working", "unfuelled", "blocked"};

tl_status tl_work_check_speed(const tl_structure_type *type, tl_error *error) {
    if (!(type->speed >= 0.001 && type->speed <= 1000)) {
        return TL_ITEMS_FAIL(error, TL_RANGE, "speed is from 0.001 to 1000, not %g", type->speed);
    }
    return TL_OK;
}

static void set_activity(tl_structure *self, tl_activity activity) {
    if (self->activity != activity) {
        self->activity = activity;
        tl_structure_announce(self, TL_LOOKS_NEW);
    }
}

uint64_t tl_work_stop(tl_structure *self, tl_activity reason) {
    set_activity(self, reason);
    return TL_NEVER;
}

static bool draw_energy(tl_structure *self, double seconds) {
    double exact = (double)self->type->power * seconds;
    int64_t joules = exact < 0x1p61 ? (int64_t)(exact + 0.5) : INT64_C(1) << 61;
    tl_stack *fuel = &self->stacks[TL_FUEL_STACK];
    while (self->numbers[ENERGY] < joules && fuel->count > 0) {
        self->numbers[ENERGY] += tl_item_type_of(self->factory, fuel->item)->fuel;
        tl_structure_consume(self, fuel, 1);
    }
    if (self->numbers[ENERGY] < joules) {
        return false;
    }
    self->numbers[ENERGY] -= joules;
    return true;
}

uint64_t tl_work_begin(tl_structure *self, double seconds) {
    seconds /= self->type->speed;
    if (!draw_energy(self, seconds)) {
        return tl_work_stop(self, TL_UNFUELLED);
    }
    uint64_t parts = (uint64_t)(seconds * TL_FACTORY_RATE * PARTS + 0.5) +
                     (uint64_t)self->numbers[CARRY] % PARTS;
    self->numbers[CARRY] = (int64_t)(parts % PARTS);
    self->began = self->factory->now;
    self->due = self->began + (parts > PARTS ? parts / PARTS : 1);
    set_activity(self, TL_WORKING);
    return self->due;
}

void tl_work_want_fuel(const tl_structure *self, tl_item_set *wanted) {
    tl_stack fuel = self->stacks[TL_FUEL_STACK];
    if (self->type->power == 0 || fuel.count >= FUEL_WANTED) {
        return;
    }
    if (fuel.count == 0) {
        tl_item_set_join(wanted, &self->factory->fuels);
    } else if (tl_work_room_for_fuel(self, fuel.item) != NULL) {
        tl_item_set_add(wanted, fuel.item);
    }
}

tl_stack *tl_work_room_for_fuel(const tl_structure *self, tl_item item) {
    const tl_item_type *type = tl_item_type_of(self->factory, item);
    return self->type->power > 0 && type->fuel > 0
               ? tl_stacks_room(&self->stacks[TL_FUEL_STACK], 1, item, type->stack)
               : NULL;
}
