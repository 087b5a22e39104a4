// A world with a factory, a small catalogue, and layouts drawn as text.
#ifndef TESTS_WORKS_H
#define TESTS_WORKS_H

#include "items/line.h"
#include "store/snapshot.h"
#include "support/check.h"
#include "support/heap.h"

#include <string.h>

enum {
    ORE = 1,
    COAL,
    PLATE,
    GEAR,
    WIDGET,
    SCRAP,
    ITEMS = SCRAP,
};

enum {
    SMELT = 1,
    MAKE_GEAR,
    MAKE_WIDGET,
    RECIPES = MAKE_WIDGET,
};

typedef struct test_catalogue {
    tl_catalogue whole;
    tl_item_type items[ITEMS];
    tl_recipe_type recipes[RECIPES];
    tl_structure_type types[32];
} test_catalogue;

// Each type is named by its letter in a layout.
static inline void fill_catalogue(test_catalogue *made) {
#define HANDLER(name) .handler = tl_handler_named(name)
    *made = (test_catalogue){
        .items = {{"ore", 50, .tile = 'o'},
                  {"coal", 50, 4000000, 'c'},
                  {.name = "plate"},
                  {.name = "gear"},
                  {"widget", .stack = 3},
                  {.name = "scrap"}},
        .recipes = {{"smelt", "smelting", 3.2, {{ORE, 1}}, {{PLATE, 1}}},
                    {"gear", NULL, 0.5, {{PLATE, 2}}, {{GEAR, 1}}},
                    {"widget", NULL, 0.11, {{ORE, 1}, {COAL, 2}}, {{WIDGET, 2}, {SCRAP, 1}}}},
        .types = {{"1", HANDLER("belt"), .speed = 8},
                  {"2", HANDLER("belt"), .speed = 16},
                  {"3", HANDLER("belt"), .speed = 24},
                  {"t", HANDLER("tunnel"), .speed = 8, .reach = 5},
                  {"u", HANDLER("tunnel"), .speed = 24, .reach = 9},
                  {"s", HANDLER("splitter"), .speed = 8},
                  {"z", HANDLER("splitter"), .speed = 24},
                  {"b", HANDLER("arm"), .cycle = 100},
                  {"a", HANDLER("arm"), .cycle = 72},
                  {"l", HANDLER("arm"), .cycle = 50, .reach = 2},
                  {"f", HANDLER("arm"), .cycle = 26},
                  {"q", HANDLER("arm"), .cycle = 3},
                  {"d", HANDLER("drill"), 2, 2, 0.25, .power = 150000, .ports = {{-128, -333}},
                   .port_count = 1},
                  {"D", HANDLER("drill"), 3, 3, 0.5, .ports = {{0, -474}}, .port_count = 1},
                  {"F", HANDLER("furnace"), 2, 2, 1, .power = 90000},
                  {"G", HANDLER("furnace"), 2, 2, 2, .power = 90000},
                  {"E", HANDLER("furnace"), 3, 3, .speed = 2},
                  {"A", HANDLER("assembler"), 3, 3, .speed = 0.5},
                  {"B", HANDLER("assembler"), 3, 3, .speed = 0.75},
                  {"C", HANDLER("assembler"), 3, 3, .speed = 1.25},
                  {"c", HANDLER("chest"), .stacks = 2},
                  {"+", HANDLER("source")},
                  {"-", HANDLER("sink")}},
    };
#undef HANDLER
    made->whole = (tl_catalogue){made->items, made->recipes, made->types, ITEMS, RECIPES, 0};
    while (made->types[made->whole.type_count].name != NULL) {
        made->whole.type_count++;
    }
}

typedef struct test_works {
    test_heap heap;
    tl_schema *schema;
    tl_factory *factory;
    tl_world *world;

    // Run once, as the next tick's rule.
    void (*job)(struct test_works *works, void *context);
    void *context;
} test_works;

static inline void run_job(void *context, tl_world *world) {
    (void)world;
    test_works *works = context;
    if (works->job != NULL) {
        works->job(works, works->context);
    }
    works->job = NULL;
}

static inline test_works *works_open_with(const tl_catalogue *catalogue, int tick_rate) {
    test_works *works = test_calloc(1, sizeof *works);
    tl_allocator allocator = heap_allocator(&works->heap);
    tl_error error = {0};
    works->schema = tl_schema_create(&(tl_settings){.tick_rate = tick_rate}, NULL, NULL);
    works->factory = tl_factory_create(catalogue, works->schema, &allocator, &error);
    require(works->factory != NULL, "%s", error.message);
    tl_world_options options = {.rules = {works, .tick = run_job}, .allocator = allocator};
    works->world = tl_world_create(works->schema, &options, NULL);
    require(tl_factory_attach(works->factory, works->world, &error) == TL_OK, "%s", error.message);
    return works;
}

static inline test_works *works_open(void) {
    test_catalogue catalogue;
    fill_catalogue(&catalogue);
    return works_open_with(&catalogue.whole, TL_FACTORY_RATE);
}

static inline void works_close(test_works *works) {
    tl_world_destroy(works->world);
    tl_factory_destroy(works->factory);
    tl_schema_destroy(works->schema);
    assert_int_equal(works->heap.blocks, 0);
    test_free(works);
}

// Closes the works, and gives what a snapshot of them loads as.
static inline test_works *works_reopen(test_works *works) {
    tl_writer snapshot = {.allocator = &(tl_allocator){0}};
    assert_ok(tl_snapshot_write(works->world, &snapshot, &error));
    test_works *loaded = works_open_with(tl_factory_catalogue(works->factory),
                                         tl_schema_settings(works->schema)->tick_rate);
    assert_ok(tl_snapshot_read(loaded->world, tl_writer_bytes(&snapshot), &error));
    tl_writer_free(&snapshot);
    works_close(works);
    return loaded;
}

static inline void works_run(test_works *works, int ticks) {
    for (; ticks > 0; ticks--) {
        assert_ok(tl_world_step(works->world, &error));
    }
}

static inline tl_build plan_of(const test_works *works, char letter, int x, int y,
                               tl_direction direction) {
    const tl_catalogue *catalogue = tl_factory_catalogue(works->factory);
    return (tl_build){tl_catalogue_type(catalogue, (char[]){letter, 0}), 0, x, y,
                      .direction = direction};
}

static inline tl_structure *works_build(test_works *works, char letter, int x, int y,
                                        tl_direction direction, tl_setup setup) {
    tl_build build = plan_of(works, letter, x, y, direction);
    build.setup = setup;
    tl_error error = {0};
    tl_structure *built = tl_structure_build(works->factory, &build, &error);
    require(built != NULL, "%c at %d, %d: %s", letter, x, y, error.message);
    return built;
}

// A tile is a type's letter and one of ^>v<, or else dots. T and U are the exits of t and u.
// Sources give ore, drills mine it, and assemblers make gears.
static inline void works_draw(test_works *works, int left, int top, const char *layout) {
    int x = left;
    for (const char *at = layout; *at != '\0'; at += *at == '\n' ? 1 : 2) {
        if (*at != '\n' && *at != '.') {
            bool exit = *at == 'T' || *at == 'U';
            tl_setup setup = {.recipe = strchr("ABC", *at) != NULL ? MAKE_GEAR : 0,
                              .item = strchr("+dD", *at) != NULL ? ORE : 0,
                              .exit = exit};
            works_build(works, (char)(exit ? *at - 'A' + 'a' : *at), x, top,
                        (tl_direction)strcspn("^>v<", (char[]){at[1], 0}), setup);
        }
        x = *at == '\n' ? left : x + 1;
        top += *at == '\n';
    }
}

static inline tl_structure *works_at(const test_works *works, int x, int y) {
    tl_structure *found = tl_factory_at(works->factory, 0, x, y);
    require(found != NULL, "nothing stands at %d, %d", x, y);
    return found;
}

static inline void works_set_up(test_works *works, int x, int y, tl_setup setup) {
    assert_ok(tl_structure_configure(works_at(works, x, y), setup, &(tl_stock){0}, &error));
}

static inline uint32_t held_by(const tl_structure *structure, tl_item item) {
    tl_stock stock = {0};
    tl_structure_count(structure, &stock);
    return stock.counts[item];
}

static inline tl_stock works_count(const test_works *works) {
    tl_stock stock = {0};
    for (tl_structure *at = NULL; (at = tl_factory_next(works->factory, at)) != NULL;) {
        tl_structure_count(at, &stock);
    }
    return stock;
}

#endif
