// A new kind of item handler: a sorter, which takes from a belt and drops the item of its filter to
// its left, and all others to its right. No other handler knows of it, nor it of any.
#include <tellus/handler.h>

#include <stdio.h>

enum {
    LEFT_PORT,
    RIGHT_PORT,
};

static tl_status prepare(tl_structure_type *type, const tl_catalogue *catalogue, tl_error *error) {
    (void)catalogue;
    (void)error;
    type->ports[LEFT_PORT] = (tl_offset){-TL_TILE, 0};
    type->ports[RIGHT_PORT] = (tl_offset){TL_TILE, 0};
    type->port_count = 2;
    type->stacks = 1;
    return TL_OK;
}

// One at a time, and only from behind. The factory puts it in the stack, and wakes the sorter.
static bool accepts(tl_structure *self, tl_contact contact, tl_item item) {
    (void)item;
    return contact.at.y > 0 && self->stacks[0].count == 0;
}

// If the item is refused, the sorter is woken when there is room.
static uint64_t act(tl_structure *self) {
    int port = self->stacks[0].item == self->setup.item ? LEFT_PORT : RIGHT_PORT;
    tl_structure_place(self, port, &self->stacks[0]);
    return TL_NEVER;
}

static const tl_handler sorter = {
    .name = "sorter", .agent = TL_BY_ARM, .prepare = prepare, .accepts = accepts, .act = act};

// ---- A mixed belt that runs north into it, between two chests

enum {
    IRON = 1,
    COAL,
};

enum {
    SOURCE,
    BELT,
    SORTER,
    CHEST,
    TYPE_COUNT,
};

static tl_status run(tl_factory *factory, tl_world *world, tl_error *error) {
    const tl_structure_type *types = tl_factory_catalogue(factory)->types;
    const tl_build plan[] = {
        {&types[CHEST], .x = -1},
        {&types[CHEST], .x = 1},
        {&types[SORTER], .setup.item = COAL},
        {&types[BELT], .y = 1},
        {&types[SOURCE], .y = 2, .setup = {.item = IRON, .right_item = COAL}},
    };
    tl_status status = tl_factory_attach(factory, world, error);
    for (size_t i = 0; status == TL_OK && i < sizeof plan / sizeof *plan; i++) {
        status = tl_structure_build(factory, &plan[i], error) != NULL ? TL_OK : error->status;
    }
    for (int tick = 0; status == TL_OK && tick < 10 * TL_FACTORY_RATE; tick++) {
        status = tl_world_step(world, error);
    }
    for (int x = -1; status == TL_OK && x <= 1; x += 2) {
        tl_stock stock = {0};
        tl_structure_count(tl_factory_at(factory, 0, x, 0), &stock);
        printf("The %s chest has %u iron and %u coal.\n", x < 0 ? "left" : "right",
               stock.counts[IRON], stock.counts[COAL]);
    }
    return status;
}

int main(void) {
    const tl_item_type items[] = {{.name = "iron"}, {.name = "coal"}};
    const tl_structure_type types[] = {
        [SOURCE] = {"source", .handler = tl_handler_named("source")},
        [BELT] = {"belt", .handler = tl_handler_named("belt"), .speed = 8},
        [SORTER] = {"sorter", .handler = &sorter},
        [CHEST] = {"chest", .handler = tl_handler_named("chest")},
    };
    tl_catalogue catalogue = {items, .types = types, .item_count = COAL, .type_count = TYPE_COUNT};

    tl_error error;
    tl_schema *schema =
        tl_schema_create(&(tl_settings){.tick_rate = TL_FACTORY_RATE}, NULL, &error);
    tl_factory *factory = schema ? tl_factory_create(&catalogue, schema, NULL, &error) : NULL;
    tl_world *world = factory ? tl_world_create(schema, NULL, &error) : NULL;
    bool worked = world != NULL && run(factory, world, &error) == TL_OK;
    if (!worked) {
        (void)fprintf(stderr, "%s\n", error.message);
    }
    tl_world_destroy(world);
    tl_factory_destroy(factory);
    tl_schema_destroy(schema);
    return worked ? 0 : 1;
}
