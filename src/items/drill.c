// Drills. One mines the ore that it was built on, which never runs out, and puts it at its port.
#include "items/work.h"

#include <tellus/tiles.h>

enum {
    OUTPUT = TL_FUEL_STACK + 1,
    MOST_HELD = 2, // so that waiting a moment for a gap on a belt costs it nothing
};

static tl_status prepare(tl_structure_type *type, const tl_catalogue *catalogue, tl_error *error) {
    (void)catalogue;
    if (type->port_count != 1) {
        return TL_ITEMS_FAIL(error, TL_INVALID, "a drill needs one port, where its ore comes out");
    }
    type->stacks = OUTPUT + 1;
    tl_status status = tl_type_check_figures(type, TL_SPEED | TL_POWER, error);
    return status == TL_OK ? tl_work_check_speed(type, error) : status;
}

static int tile_at(const tl_structure *self, int32_t x, int32_t y) {
    const tl_world *world = self->factory->world;
    int column = 0;
    int row = 0;
    tl_point centre = {x + 0.5, y + 0.5};
    return tl_tiles_locate(world, self->plane, centre, &column, &row, NULL) == TL_OK
               ? tl_tiles_get(world, self->plane, column, row)
               : 0;
}

// Unless it is told what to mine, that is the commonest ore under it.
static tl_status set_up(tl_structure *self, tl_error *error) {
    if (self->setup.item != 0) {
        return TL_OK;
    }
    int counts[UINT8_MAX + 1] = {0};
    tl_area area = tl_structure_area(self);
    for (int i = 0; i < area.width * area.height; i++) {
        counts[tile_at(self, area.x + i % area.width, area.y + i / area.width)]++;
    }
    const tl_catalogue *catalogue = &self->factory->catalogue;
    int most = 0;
    for (int i = 0; i < catalogue->item_count; i++) {
        uint8_t tile = catalogue->items[i].tile;
        if (tile != 0 && counts[tile] > most) {
            most = counts[tile];
            self->setup.item = (tl_item)(i + 1);
        }
    }
    return most > 0 ? TL_OK : TL_ITEMS_FAIL(error, TL_REFUSED, "there is no ore here");
}

static void wants(tl_structure *self, tl_contact contact, tl_item_set *wanted) {
    (void)contact;
    tl_work_want_fuel(self, wanted);
}

static bool accepts(tl_structure *self, tl_contact contact, tl_item item) {
    return contact.by != TL_BY_BELT && tl_work_room_for_fuel(self, item) != NULL;
}

static bool accept(tl_structure *self, tl_contact contact, tl_item item) {
    (void)contact;
    return tl_stack_push(&self->stacks[TL_FUEL_STACK], item);
}

static uint64_t act(tl_structure *self) {
    uint64_t now = self->factory->now;
    tl_stack *output = &self->stacks[OUTPUT];
    tl_item ore = self->setup.item;
    bool busy = self->activity == TL_WORKING && now < self->due;
    if (self->activity == TL_WORKING && !busy && ore != 0 &&
        tl_stacks_room(output, 1, ore, MOST_HELD) != NULL) {
        tl_structure_produce(self, output, ore, 1);
    }
    if (tl_structure_place(self, 0, output) && output->count > 0) {
        tl_structure_expect(self, now + 1);
    }
    if (busy) {
        return self->due;
    }
    return tl_stacks_room(output, 1, ore, MOST_HELD) != NULL ? tl_work_begin(self, 1)
                                                             : tl_work_stop(self, TL_BLOCKED);
}

static void show(const tl_structure *self, tl_value *values) {
    values[0] = tl_number(self->activity);
    values[1] = tl_number(self->setup.item);
}

static const tl_field fields[] = {TL_ACTIVITY_FIELD, {"ore", .type = TL_ITEM_ENUM}};

const tl_handler tl_drill_handler = {
    .name = "drill",
    .agent = TL_BY_DRILL,
    TL_FIELDS(fields),
    .prepare = prepare,
    .set_up = set_up,
    .wants = wants,
    .accepts = accepts,
    .accept = accept,
    .offer = tl_offer_by_hand,
    .act = act,
    .show = show,
};
