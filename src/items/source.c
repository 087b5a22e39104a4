// Sources and sinks: a full belt from nowhere, and an end that takes anything.
#include "items/handlers.h"

enum {
    LANES = 2,
    TRIES = 2, // in a step. Being refused the second is how it learns when a belt will have room
};

static tl_status prepare(tl_structure_type *type, const tl_catalogue *catalogue, tl_error *error) {
    (void)catalogue;
    if (tl_type_fix_size(type, 1, 1, error) != TL_OK) {
        return TL_INVALID;
    }
    tl_type_add_lane_ports(type, 0);
    type->stacks = LANES;
    return tl_type_check_figures(type, 0, error);
}

static bool emit(tl_structure *self, int side, tl_item item) {
    tl_stack *next = &self->stacks[side];
    if (next->count == 0 && item != 0) {
        tl_structure_produce(self, next, item, 1);
    }
    return tl_structure_place(self, side, next);
}

static uint64_t act(tl_structure *self) {
    uint64_t due = TL_NEVER;
    for (int side = 0; side < LANES; side++) {
        tl_item item =
            side == 1 && self->setup.right_item != 0 ? self->setup.right_item : self->setup.item;
        int placed = 0;
        while (placed < TRIES && emit(self, side, item)) {
            placed++;
        }
        due = placed == TRIES ? self->factory->now + 1 : due;
    }
    return due;
}

static void show(const tl_structure *self, tl_value *values) {
    values[0] = tl_number(self->setup.item);
    values[1] = tl_number(self->setup.right_item);
}

static const tl_field fields[] = {
    {"item", .type = TL_ITEM_ENUM},
    {"right_item", .type = TL_ITEM_ENUM},
};

static tl_item offer(tl_structure *self, tl_contact contact, const tl_item_set *wanted) {
    (void)contact;
    return tl_stacks_offer(self->stacks, LANES, wanted);
}

const tl_handler tl_source_handler = {
    .name = "source",
    .agent = TL_BY_BELT,
    TL_FIELDS(fields),
    .prepare = prepare,
    .offer = offer,
    .act = act,
    .show = show,
};

static tl_status prepare_sink(tl_structure_type *type, const tl_catalogue *catalogue,
                              tl_error *error) {
    (void)catalogue;
    return tl_type_check_figures(type, 0, error);
}

static bool accepts_all(tl_structure *self, tl_contact contact, tl_item item) {
    (void)self;
    (void)contact;
    (void)item;
    return true;
}

static bool swallow(tl_structure *self, tl_contact contact, tl_item item) {
    (void)contact;
    tl_stack stack = {item, 1};
    tl_structure_consume(self, &stack, 1);
    return stack.count == 0;
}

const tl_handler tl_sink_handler = {
    .name = "sink", .prepare = prepare_sink, .accepts = accepts_all, .accept = swallow};
