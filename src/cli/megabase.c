#include "cli/megabase.h"

#include "base/error.h"
#include "base/numbers.h"

#include <tellus/handler.h>

enum {
    IRON_ORE = 1,
    COPPER_ORE,
    COAL,
    IRON,
    COPPER,
    CABLE,
    CIRCUIT,
};

enum {
    MAKE_CABLE = 3,
    MAKE_CIRCUIT,
};

enum {
    BELT,
    ARM,
    LONG_ARM,
    FAST_ARM,
    FURNACE,
    SLOW_ASSEMBLER,
    ASSEMBLER,
    SOURCE,
    SINK,
};

// A block, in tiles. Its rows are numbered from the belt of copper ore.
enum {
    COPPER_FURNACES = 24,
    IRON_FURNACES = 16,
    CIRCUIT_COLUMNS = 5,
    STRUCTURES_IN_A_BLOCK = 3 * (COPPER_FURNACES + IRON_FURNACES) + 7 * CIRCUIT_COLUMNS,

    FURNACES_END = 1 + 2 * COPPER_FURNACES,
    LONG_BELT = 144,
    CIRCUITS_START = FURNACES_END + LONG_BELT,
    CIRCUITS_END = CIRCUITS_START + 3 * CIRCUIT_COLUMNS,
    COPPER_ROW = 5,
    IRON_ROW = 15,

    BLOCK_WIDTH = CIRCUITS_END + 3,
    BLOCK_HEIGHT = 18,
    BLOCKS_ACROSS = 8,
};

enum {
    STAGGER =
        192, // ticks, a furnace's cycle, over which blocks start, so that they keep out of step
    WARM_UP = 180 * TL_FACTORY_RATE,
};

static tl_status make_factory(tl_megabase *base, tl_error *error) {
    static const tl_item_type items[] = {
        {"iron-ore", .stack = 50}, {"copper-ore", .stack = 50}, {"coal", 50, .fuel = 4000000},
        {"iron", .stack = 100},    {"copper", .stack = 100},    {"cable", .stack = 200},
        {"circuit", .stack = 200},
    };
    static const tl_recipe_type recipes[] = {
        {"iron", "smelting", 3.2, {{IRON_ORE, 1}}, {{IRON, 1}}},
        {"copper", "smelting", 3.2, {{COPPER_ORE, 1}}, {{COPPER, 1}}},
        {"cable", "crafting", 0.5, {{COPPER, 1}}, {{CABLE, 2}}},
        {"circuit", "crafting", 0.5, {{IRON, 1}, {CABLE, 3}}, {{CIRCUIT, 1}}},
    };
    const tl_structure_type types[] = {
        [BELT] = {"belt", tl_handler_named("belt"), .speed = 8},
        [ARM] = {"arm", tl_handler_named("arm"), .cycle = 72},
        [LONG_ARM] = {"long arm", tl_handler_named("arm"), .cycle = 50, .reach = 2},
        [FAST_ARM] = {"fast arm", tl_handler_named("arm"), .cycle = 26},
        [FURNACE] = {"furnace", tl_handler_named("furnace"), 2, 2, 1, .power = 90000},
        [SLOW_ASSEMBLER] = {"slow assembler", tl_handler_named("assembler"), 3, 3, .speed = 0.5},
        [ASSEMBLER] = {"assembler", tl_handler_named("assembler"), 3, 3, .speed = 0.75},
        [SOURCE] = {"source", .handler = tl_handler_named("source")},
        [SINK] = {"sink", .handler = tl_handler_named("sink")},
    };
    tl_catalogue catalogue = {
        items, recipes, types, TL_COUNT_OF(items), TL_COUNT_OF(recipes), TL_COUNT_OF(types)};
    tl_settings settings = {.name = "megabase",
                            .tick_rate = TL_FACTORY_RATE,
                            .precision = 0.5,
                            .extent = 1e6,
                            .view_radius = TL_MEGABASE_VIEW,
                            .view_margin = 1};
    if ((base->schema = tl_schema_create(&settings, NULL, error)) == NULL ||
        (base->factory = tl_factory_create(&catalogue, base->schema, NULL, error)) == NULL ||
        (base->world = tl_world_create(base->schema, NULL, error)) == NULL) {
        return error->status;
    }
    return tl_factory_attach(base->factory, base->world, error);
}

// ---- A block

// A failure sticks, in the error.
typedef struct builder {
    tl_factory *factory;
    tl_offset corner;
    tl_error *error;
} builder;

static void put_with(builder *at, int type, int x, int y, tl_direction direction, tl_setup setup) {
    tl_build build = {&tl_factory_catalogue(at->factory)->types[type], .x = at->corner.x + x,
                      .y = at->corner.y + y, .direction = direction, .setup = setup};
    if (at->error->status == TL_OK) {
        tl_structure_build(at->factory, &build, at->error);
    }
}

static void put(builder *at, int type, int x, int y, tl_direction direction) {
    put_with(at, type, x, y, direction, (tl_setup){0});
}

static void lay_belt(builder *at, int from, int to, int y) {
    for (int x = from; x < to; x++) {
        put(at, BELT, x, y, TL_EAST);
    }
}

// Ore and coal share the belt along its top. Plates leave along its bottom, for the assemblers.
static void build_smelter(builder *at, int furnaces, int bottom) {
    int top = bottom - 5;
    lay_belt(at, 1, 1 + 2 * furnaces, top);
    for (int x = 1; x < 1 + 2 * furnaces; x += 2) {
        put(at, ARM, x, top + 1, TL_SOUTH);
        put(at, FURNACE, x, top + 2, TL_NORTH);
        put(at, ARM, x, top + 4, TL_SOUTH);
    }
    lay_belt(at, 1, CIRCUITS_END, bottom);
}

static void build_circuit_column(builder *at, int x) {
    put(at, FAST_ARM, x, COPPER_ROW + 1, TL_SOUTH);
    put_with(at, ASSEMBLER, x, COPPER_ROW + 2, TL_NORTH, (tl_setup){.recipe = MAKE_CABLE});
    put(at, FAST_ARM, x, COPPER_ROW + 5, TL_SOUTH);
    put(at, FAST_ARM, x + 1, COPPER_ROW + 5, TL_SOUTH);
    put(at, FAST_ARM, x, IRON_ROW - 1, TL_NORTH);
    put_with(at, SLOW_ASSEMBLER, x, COPPER_ROW + 6, TL_NORTH, (tl_setup){.recipe = MAKE_CIRCUIT});
    put(at, LONG_ARM, x + 1, IRON_ROW - 1, TL_SOUTH);
}

static void build_block(builder *at) {
    build_smelter(at, COPPER_FURNACES, COPPER_ROW);
    build_smelter(at, IRON_FURNACES, IRON_ROW);
    for (int x = CIRCUITS_START; x < CIRCUITS_END; x += 3) {
        build_circuit_column(at, x);
    }
    lay_belt(at, CIRCUITS_START, CIRCUITS_END, IRON_ROW + 1);
    put(at, SINK, CIRCUITS_END, IRON_ROW + 1, TL_EAST);
}

static void start_block(builder *at) {
    put_with(at, SOURCE, 0, COPPER_ROW - 5, TL_EAST,
             (tl_setup){.item = COPPER_ORE, .right_item = COAL});
    put_with(at, SOURCE, 0, IRON_ROW - 5, TL_EAST,
             (tl_setup){.item = IRON_ORE, .right_item = COAL});
}

// ---- The whole

static tl_offset corner_of(int block) {
    return (tl_offset){block % BLOCKS_ACROSS * BLOCK_WIDTH, block / BLOCKS_ACROSS * BLOCK_HEIGHT};
}

tl_status tl_megabase_start(tl_megabase *base, uint32_t structures, tl_progress *progress,
                            tl_error *error) {
    int blocks = (int)((structures + STRUCTURES_IN_A_BLOCK - 1) / STRUCTURES_IN_A_BLOCK);
    *base = (tl_megabase){.blocks = blocks, .circuit = CIRCUIT};
    TL_TRY(make_factory(base, error));
    error->status = TL_OK;
    for (int block = 0; block < blocks; block++) {
        build_block(&(builder){base->factory, corner_of(block), error});
    }
    for (int tick = 0; tick < WARM_UP && error->status == TL_OK; tick++) {
        for (int block = tick; tick < STAGGER && block < blocks; block += STAGGER) {
            start_block(&(builder){base->factory, corner_of(block), error});
        }
        tl_progress_show(progress, "Warming up", (uint64_t)tick, WARM_UP);
        TL_TRY(tl_world_step(base->world, error));
    }
    return error->status;
}

void tl_megabase_free(tl_megabase *base) {
    tl_world_destroy(base->world);
    tl_factory_destroy(base->factory);
    tl_schema_destroy(base->schema);
}

tl_point tl_megabase_viewpoint(const tl_megabase *base, int number) {
    static const int places[TL_MEGABASE_VIEWPOINTS] = {
        FURNACES_END / 2, FURNACES_END + LONG_BELT / 2, CIRCUITS_START};
    int row = base->blocks / BLOCKS_ACROSS / 2;
    tl_offset corner = corner_of(TL_MIN(row * BLOCKS_ACROSS + BLOCKS_ACROSS / 2, base->blocks - 1));
    return (tl_point){corner.x + places[number], corner.y + BLOCK_HEIGHT / 2.0};
}
