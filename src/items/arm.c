// Arms. One takes what the structure ahead of it wants from the structure behind, swings for half
// its cycle, waits until it can let go, and swings back.
#include "items/handlers.h"

enum {
    PICKUP,
    DROP,
};

enum {
    PAST_CENTRE = TL_TILE / 5, // which makes a belt's far lane the one dropped on, and its near
                               // lane the one tried first
    MAX_CYCLE = 3600,
};

static tl_status prepare(tl_structure_type *type, const tl_catalogue *catalogue, tl_error *error) {
    (void)catalogue;
    if (type->cycle < 2 || type->cycle > MAX_CYCLE) {
        return TL_ITEMS_FAIL(error, TL_RANGE, "cycle is from 2 to %d steps, not %d", MAX_CYCLE,
                             type->cycle);
    }
    if (tl_type_fix_size(type, 1, 1, error) != TL_OK) {
        return TL_INVALID;
    }
    type->reach = type->reach != 0 ? type->reach : 1;
    type->ports[PICKUP] = (tl_offset){0, type->reach * TL_TILE - PAST_CENTRE};
    type->ports[DROP] = (tl_offset){0, -type->reach * TL_TILE - PAST_CENTRE};
    type->port_count = 2;
    type->stacks = 1;
    return tl_type_check_figures(type, TL_CYCLE | TL_REACH, error);
}

static bool pick_up(tl_structure *self) {
    tl_item_set wanted = tl_structure_ask(self, DROP);
    tl_item filter = self->setup.item;
    if (filter != 0 && tl_item_set_has(&wanted, filter)) {
        wanted = (tl_item_set){0};
        tl_item_set_add(&wanted, filter);
    } else if (filter != 0 || tl_item_set_is_empty(&wanted)) {
        return false;
    }
    if (!tl_structure_take(self, PICKUP, &wanted, self->stacks)) {
        return false;
    }
    tl_bell_desert(&tl_unit_of(self)->ports[DROP]); // it is not waiting for other wants after all
    return true;
}

static uint64_t act(tl_structure *self) {
    uint64_t now = self->factory->now;
    if (now < self->due) {
        return self->due;
    }
    bool holding = self->stacks[0].count > 0;
    if (!(holding ? tl_structure_place(self, DROP, self->stacks) : pick_up(self))) {
        self->activity = holding ? TL_BLOCKED : TL_IDLE;
        return TL_NEVER;
    }
    self->activity = TL_WORKING;
    self->began = now;
    self->due = now + (uint64_t)(self->type->cycle + holding) / 2;
    return self->due;
}

static void show(const tl_structure *self, tl_value *values) {
    values[0] = tl_number(self->stacks[0].item);
    values[1] = tl_number(self->setup.item);
}

static const tl_field fields[] = {
    {"holding", .type = TL_ITEM_ENUM},
    {"filter", .type = TL_ITEM_ENUM},
};

const tl_handler tl_arm_handler = {
    .name = "arm",
    .agent = TL_BY_ARM,
    TL_FIELDS(fields),
    .prepare = prepare,
    .offer = tl_offer_by_hand,
    .act = act,
    .show = show,
};
