// A factory's state as a stream, which docs/format.md lays out. It names its items, recipes and
// types, so that a factory with another catalogue can load it.
#include "items/line.h"

#include <string.h>

enum {
    MOST_ON_A_LANE = 1 << 20,
    MOST_LINES = 4 * TL_DISTRICT * TL_DISTRICT, // in a district
};

// ---- Saving

static void save_catalogue(const tl_factory *factory, tl_saver *saver) {
    const tl_catalogue *catalogue = &factory->catalogue;
    tl_save_number(saver, (uint64_t)catalogue->item_count);
    for (int i = 0; i < catalogue->item_count; i++) {
        tl_save_name(saver, catalogue->items[i].name);
        tl_save_number(saver, factory->made[i + 1]);
        tl_save_number(saver, factory->used[i + 1]);
    }
    tl_save_number(saver, (uint64_t)catalogue->recipe_count);
    for (int i = 0; i < catalogue->recipe_count; i++) {
        tl_save_name(saver, catalogue->recipes[i].name);
    }
    tl_save_number(saver, (uint64_t)catalogue->type_count);
    for (int i = 0; i < catalogue->type_count; i++) {
        const tl_structure_type *type = &catalogue->types[i];
        tl_save_name(saver, type->name);
        tl_save_name(saver, type->handler->name);
        tl_save_number(saver, (uint64_t)type->width);
        tl_save_number(saver, (uint64_t)type->height);
        tl_save_number(saver, (uint64_t)type->stacks);
    }
}

static void save_line(tl_line *line, tl_saver *saver) {
    tl_save_number(saver, line->entity);
    tl_save_number(saver, (uint64_t)line->length);
    tl_save_number(saver, (uint64_t)line->speed);
    tl_save_signed(saver, line->course.middle.x);
    tl_save_signed(saver, line->course.middle.y);
    tl_save_number(saver, line->course.heading);
    tl_save_name(saver, line->course.path);
    for (int side = 0; side < TL_LANES; side++) {
        tl_save_number(saver, (uint64_t)line->ways[side].lane.count);
    }
    for (int side = 0; side < TL_LANES; side++) {
        const tl_way *way = &line->ways[side];
        const tl_belt_lane *lane = tl_line_lane(line, side);
        tl_save_number(saver, (uint64_t)(way->held | way->flows << 1 | way->stale << 2));
        tl_save_signed(saver, lane->count > 0 ? lane->front : 0);
        for (int32_t i = 0; i < lane->count; i++) {
            tl_save_number(saver, lane->parcels[i].item);
            tl_save_signed(saver, lane->parcels[i].gap);
        }
    }
}

static void save_lines(const tl_factory *factory, tl_saver *saver) {
    for (size_t i = 0; i < factory->district_count; i++) {
        const tl_district *district = factory->districts[i].district;
        if (district->line_count == 0) {
            continue;
        }
        tl_save_number(saver, district->line_count);
        tl_save_number(saver, district->plane);
        tl_save_signed(saver, district->x);
        tl_save_signed(saver, district->y);
        for (uint32_t j = 0; j < district->line_count; j++) {
            save_line(district->lines[j], saver);
        }
    }
    tl_save_number(saver, 0);
}

static void save_state(const tl_structure *self, tl_saver *saver) {
    const tl_setup *setup = &self->setup;
    const uint64_t numbers[] = {setup->recipe,  setup->item,   setup->right_item,
                                setup->input,   setup->output, setup->exit,
                                self->activity, self->began,   self->due};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        tl_save_number(saver, numbers[i]);
    }
    tl_save_signed(saver, self->numbers[0]);
    tl_save_signed(saver, self->numbers[1]);
    for (int i = 0; i < self->type->stacks; i++) {
        tl_save_number(saver, self->stacks[i].item);
        tl_save_number(saver, self->stacks[i].count);
    }
}

static void save_unit(const tl_unit *unit, tl_saver *saver) {
    const tl_structure *self = &unit->self;
    tl_save_number(saver, (uint64_t)tl_type_number(self->factory, self->type));
    tl_save_number(saver, self->entity);
    tl_save_number(saver, self->plane);
    tl_save_signed(saver, self->x);
    tl_save_signed(saver, self->y);
    tl_save_number(saver, self->direction);
    tl_save_number(saver, unit->stale);
    save_state(self, saver);
    for (int i = 0; i < tl_piece_count(self->type); i++) {
        const tl_piece *piece = &unit->pieces[i];
        tl_save_number(saver, piece->line != NULL ? piece->line->number + 1 : 0);
        tl_save_number(saver, piece->start);
        tl_save_number(saver, piece->length);
    }
}

void tl_factory_save(const void *context, tl_saver *saver) {
    const tl_factory *factory = context;
    tl_save_number(saver, factory->now);
    save_catalogue(factory, saver);
    save_lines(factory, saver);
    tl_save_number(saver, factory->unit_count);
    size_t expected = 0;
    for (size_t slot = 0; slot < factory->slot_count; slot++) {
        if (factory->units[slot] != NULL) {
            tl_save_number(saver, slot - expected);
            save_unit(factory->units[slot], saver);
            expected = slot + 1;
        }
    }
}

// ---- Loading

// What a number of the stream stands for.
typedef struct meaning {
    char name[TL_MAX_NAME + 1];
    int number; // in this factory's catalogue, from 1; or 0, if there is no such thing
    int stacks;
} meaning;

typedef struct loading {
    tl_factory *factory;
    tl_loader *loader;
    tl_status status; // of the first failure that is not the loader's
    tl_error *error;
    bool renumbered; // so that every entity must be written again
    int item_count, recipe_count, type_count;
    meaning items[TL_MAX_ITEM_TYPES];
    meaning recipes[TL_MAX_RECIPES];
    meaning types[TL_MAX_STRUCTURE_TYPES];
} loading;

static bool is_well(const loading *load) {
    return load->status == TL_OK && tl_load_expect(load->loader, true);
}

static int load_int(loading *load, int most) {
    return (int)tl_load_number(load->loader, (uint64_t)most);
}

static int32_t load_tile(loading *load) {
    return (int32_t)tl_load_signed(load->loader, -TL_MAX_TILE, TL_MAX_TILE - TL_MAX_FOOTPRINT);
}

static void *need_memory(loading *load, void *block) {
    if (block == NULL && load->status == TL_OK) {
        load->status = TL_ITEMS_NO_MEMORY(load->error);
    }
    return block;
}

static int translate(loading *load, const meaning *was, const char *sort) {
    if (was->number == 0 && is_well(load)) {
        load->status =
            TL_ITEMS_FAIL(load->error, TL_NOT_FOUND,
                          "the %s \"%s\" is in use, but is gone from the catalogue or has changed "
                          "its shape: keep it until none is left",
                          sort, was->name);
    }
    return was->number;
}

static tl_item load_item(loading *load) {
    int number = load_int(load, load->item_count);
    return (tl_item)(number > 0 ? translate(load, &load->items[number - 1], "item") : 0);
}

static void load_types(loading *load) {
    const tl_catalogue *catalogue = &load->factory->catalogue;
    load->type_count = load_int(load, TL_MAX_STRUCTURE_TYPES);
    for (meaning *was = load->types; was < load->types + load->type_count; was++) {
        char handler[TL_MAX_NAME + 1];
        tl_load_name(load->loader, was->name);
        tl_load_name(load->loader, handler);
        int width = load_int(load, TL_MAX_FOOTPRINT);
        int height = load_int(load, TL_MAX_FOOTPRINT);
        was->stacks = load_int(load, TL_MAX_STACKS);
        const tl_structure_type *type = tl_catalogue_type(catalogue, was->name);
        if (type != NULL && strcmp(type->handler->name, handler) == 0 && type->width == width &&
            type->height == height) {
            was->number = tl_type_number(load->factory, type) + 1;
        }
    }
}

static void load_catalogue(loading *load) {
    tl_factory *factory = load->factory;
    load->item_count = load_int(load, TL_MAX_ITEM_TYPES);
    for (int i = 0; i < load->item_count; i++) {
        meaning *was = &load->items[i];
        tl_load_name(load->loader, was->name);
        was->number = tl_catalogue_item(&factory->catalogue, was->name);
        factory->made[was->number] = tl_load_number(load->loader, UINT64_MAX);
        factory->used[was->number] = tl_load_number(load->loader, UINT64_MAX);
        load->renumbered |= was->number != i + 1;
    }
    factory->made[0] = factory->used[0] = 0;
    load->recipe_count = load_int(load, TL_MAX_RECIPES);
    for (meaning *was = load->recipes; was < load->recipes + load->recipe_count; was++) {
        tl_load_name(load->loader, was->name);
        was->number = tl_catalogue_recipe(&factory->catalogue, was->name);
    }
    load_types(load);
}

static void load_lane(loading *load, tl_line *line, int side, int32_t count) {
    tl_way *way = &line->ways[side];
    int flags = load_int(load, 7);
    way->held = (flags & 1) != 0;
    way->flows = (flags & 2) != 0;
    if ((flags & 4) != 0 || load->renumbered) {
        tl_line_mark_stale(line, side);
    }
    tl_belt_lane *lane = &way->lane;
    int32_t position = (int32_t)tl_load_signed(load->loader, -TL_MAX_BELT_SPEED, line->length);
    for (int32_t i = 0; i < count; i++) {
        tl_item item = load_item(load);
        int32_t gap = (int32_t)tl_load_signed(load->loader, -TL_ITEM_LENGTH, TL_MAX_LINE_LENGTH);
        position -= i > 0 ? TL_ITEM_LENGTH + gap : 0;
        if (!is_well(load) ||
            !tl_load_expect(load->loader, item != 0 && position >= -TL_MAX_BELT_SPEED)) {
            return;
        }
        tl_lane_insert(lane, (tl_cursor){lane->count, lane->back}, position, item);
        lane->parcels[i].gap = (int16_t)gap;
    }
}

static void load_line(loading *load, tl_district *district) {
    tl_loader *loader = load->loader;
    tl_entity entity = tl_load_number(loader, UINT64_MAX);
    int32_t length = load_int(load, TL_MAX_LINE_LENGTH);
    int32_t speed = load_int(load, TL_MAX_BELT_SPEED);
    tl_course course = {0};
    course.middle.x = (int32_t)tl_load_signed(loader, INT32_MIN, INT32_MAX);
    course.middle.y = (int32_t)tl_load_signed(loader, INT32_MIN, INT32_MAX);
    course.heading = (tl_direction)load_int(load, TL_WEST);
    tl_load_name(loader, course.path);
    int32_t counts[TL_LANES];
    for (int side = 0; side < TL_LANES; side++) {
        counts[side] = load_int(load, MOST_ON_A_LANE);
    }
    if (!tl_load_expect(loader, length >= TL_HALF_TILE && speed > 0)) {
        return;
    }
    tl_line *line =
        need_memory(load, tl_line_create(load->factory, district, length, speed, counts));
    if (line == NULL) {
        return;
    }
    line->entity = entity;
    line->course = course;
    line->number = district->line_count;
    district->lines[district->line_count++] = line;
    load->factory->line_length += (size_t)length / TL_TILE;
    for (int side = 0; side < TL_LANES; side++) {
        load_lane(load, line, side, counts[side]);
    }
}

static void load_lines(loading *load) {
    for (int count = 0; is_well(load) && (count = load_int(load, MOST_LINES)) > 0;) {
        tl_plane plane = (tl_plane)load_int(load, TL_MAX_PLANES - 1);
        int32_t x = load_tile(load);
        int32_t y = load_tile(load);
        tl_district *district = need_memory(load, tl_map_district(load->factory, plane, x, y));
        if (district == NULL || !tl_load_expect(load->loader, district->lines == NULL)) {
            return;
        }
        district->lines = need_memory(
            load, tl_factory_allocate(load->factory, (size_t)count * sizeof(tl_line *)));
        for (int i = 0; i < count && is_well(load); i++) {
            load_line(load, district);
        }
    }
}

static void load_setup(loading *load, tl_setup *setup) {
    int recipe = load_int(load, load->recipe_count);
    setup->recipe =
        (tl_recipe)(recipe > 0 ? translate(load, &load->recipes[recipe - 1], "recipe") : 0);
    setup->item = load_item(load);
    setup->right_item = load_item(load);
    setup->input = (tl_side)load_int(load, TL_RIGHT);
    setup->output = (tl_side)load_int(load, TL_RIGHT);
    setup->exit = load_int(load, 1) != 0;
}

static void load_state(loading *load, tl_structure *self, const meaning *type) {
    load_setup(load, &self->setup);
    self->activity = (tl_activity)load_int(load, TL_BLOCKED);
    self->began = tl_load_number(load->loader, UINT64_MAX);
    self->due = tl_load_number(load->loader, UINT64_MAX);
    self->numbers[0] = tl_load_signed(load->loader, INT64_MIN, INT64_MAX);
    self->numbers[1] = tl_load_signed(load->loader, INT64_MIN, INT64_MAX);
    for (int i = 0; i < type->stacks; i++) {
        tl_stack stack = {.item = load_item(load)};
        stack.count = (uint16_t)load_int(load, UINT16_MAX);
        if (!is_well(load) ||
            !tl_load_expect(load->loader, (stack.item == 0) == (stack.count == 0))) {
            return;
        }
        if (i < self->type->stacks) {
            self->stacks[i] = stack;
        } else if (stack.count > 0) {
            load->status = TL_ITEMS_FAIL(load->error, TL_FULL,
                                         "the %s at %d, %d holds more stacks than it now has",
                                         type->name, self->x, self->y);
        }
    }
}

static void load_piece(loading *load, tl_piece *piece) {
    const tl_district *district = piece->unit->district;
    int number = load_int(load, (int)district->line_count);
    piece->line = number > 0 ? district->lines[number - 1] : NULL;
    int length = piece->line != NULL ? piece->line->length : 0;
    piece->start = (uint16_t)load_int(load, length);
    piece->length = (uint16_t)load_int(load, length - piece->start);
}

static void load_unit(loading *load, size_t slot) {
    tl_factory *factory = load->factory;
    const meaning *type = &load->types[load_int(load, load->type_count - 1)];
    tl_entity entity = tl_load_number(load->loader, UINT64_MAX);
    tl_build build = {.plane = (tl_plane)load_int(load, TL_MAX_PLANES - 1)};
    build.x = load_tile(load);
    build.y = load_tile(load);
    build.direction = (tl_direction)load_int(load, TL_WEST);
    bool stale = load_int(load, 1) != 0;
    if (translate(load, type, "structure") == 0 || !is_well(load)) {
        return;
    }
    build.type = &factory->catalogue.types[type->number - 1];
    tl_unit *unit = need_memory(
        load, tl_factory_reserve_slot(factory, slot) ? tl_unit_create(factory, &build) : NULL);
    if (unit == NULL || (load->status = tl_map_prepare(unit, load->error)) != TL_OK) {
        tl_factory_free(factory, unit);
        return;
    }
    unit->self.entity = entity;
    unit->slot = (uint32_t)slot;
    tl_unit_enter(unit);
    if (stale) {
        tl_unit_mark_stale(unit);
    }
    load_state(load, &unit->self, type);
    for (int i = 0; i < tl_piece_count(build.type) && is_well(load); i++) {
        load_piece(load, &unit->pieces[i]);
    }
}

tl_status tl_factory_load(void *context, tl_loader *loader, tl_error *error) {
    tl_factory *factory = context;
    if (factory->district_count > 0) {
        return TL_ITEMS_FAIL(error, TL_INVALID, "only a new factory can be loaded");
    }
    loading *load = tl_factory_allocate(factory, sizeof *load);
    if (load == NULL) {
        return TL_ITEMS_NO_MEMORY(error);
    }
    load->factory = factory;
    load->loader = loader;
    load->error = error;
    factory->now = tl_load_number(loader, INT64_MAX);
    load_catalogue(load);
    load_lines(load);
    int count = is_well(load) ? load_int(load, load->type_count > 0 ? TL_MAX_STRUCTURES : 0) : 0;
    for (int slot = 0; count > 0 && is_well(load); count--, slot++) {
        if (tl_load_expect(loader, slot < TL_MAX_STRUCTURES)) {
            slot += load_int(load, TL_MAX_STRUCTURES - 1 - slot);
            load_unit(load, (size_t)slot);
        }
    }
    tl_status status = load->status;
    tl_factory_free(factory, load);
    return status;
}
