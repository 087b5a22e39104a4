// Tile grids as state: making them, changing them, and their hash.
#include "world/tiles.h"

#include "base/error.h"
#include "world/undo.h"

enum {
    MAX_TILE_STEPS = 65536
};

tl_status tl_tiles_require(const tl_world *world, tl_plane plane, const tl_tile_grid **grid,
                           tl_error *error) {
    TL_TRY(tl_world_check_plane(world, plane, error));
    *grid = tl_tiles_grid_of(world, plane);
    if (*grid == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "the plane \"%s\" has no tile grid",
                       tl_world_plane_name(world, plane));
    }
    return TL_OK;
}

void tl_tiling_destroy(tl_world *world) {
    tl_tiling *tiling = world->tiling;
    if (tiling == NULL) {
        return;
    }
    for (size_t i = 0; i < tiling->grids.count; i++) {
        tl_free(world->allocator, tiling->grids.items[i]);
    }
    tl_table_free(&tiling->node_of, world->allocator);
    void *blocks[] = {tiling->grids.items,
                      tiling->nodes.items,
                      tiling->leads.items,
                      tiling->route.items,
                      tiling->points.items,
                      tiling->changes.items,
                      tiling};
    for (size_t i = 0; i < TL_COUNT_OF(blocks); i++) {
        tl_free(world->allocator, blocks[i]);
    }
}

uint64_t tl_tiling_hash(const tl_world *world, uint64_t hash) {
    _Static_assert(sizeof(tl_tile_type) == 4, "padding would be hashed");
    for (tl_plane plane = 0; world->tiling != NULL && plane < world->tiling->grids.count; plane++) {
        const tl_tile_grid *grid = tl_tiles_grid_of(world, plane);
        if (grid != NULL) {
            size_t size = offsetof(tl_tile_grid, tiles) + tl_tiles_count(grid);
            hash = tl_hash_bytes(tl_hash_word(hash, plane), grid, size);
        }
    }
    return hash;
}

// ---- Sharing

static tl_status check_sharing(const tl_settings *settings, tl_xy across, tl_error *error) {
    if (settings->shared_tiles && across.at[0] * across.at[1] > TL_MAX_SHARED_TILES) {
        return TL_FAIL(error, TL_RANGE,
                       "with shared_tiles a grid has at most %d tiles, not %d by %d",
                       TL_MAX_SHARED_TILES, (int)across.at[0], (int)across.at[1]);
    }
    return TL_OK;
}

tl_status tl_tiling_check_sharing(const tl_world *world, const tl_settings *settings,
                                  tl_error *error) {
    for (tl_plane plane = 0; plane < world->planes.count; plane++) {
        const tl_tile_grid *grid = tl_tiles_grid_of(world, plane);
        TL_TRY(grid != NULL ? check_sharing(settings, grid->across, error) : TL_OK);
    }
    return TL_OK;
}

static void unlist_change(tl_world *world, const void *note) {
    (void)note;
    world->tiling->changes.count--;
}

// False when memory runs out. Listing a change that then fails to be made does no harm.
static bool list_change(tl_world *world, tl_plane plane, uint32_t index) {
    static const tl_undo_action listing = {unlist_change, NULL};
    if (!world->schema->settings.shared_tiles || world->server == NULL) {
        return true;
    }
    uint64_t change = (uint64_t)plane << 32 | index;
    if (!tl_undo_reserve(world, sizeof change) ||
        !TL_PUSH(world->allocator, &world->tiling->changes, change)) {
        return false;
    }
    tl_undo_push(world, &listing, &change, sizeof change);
    return true;
}

// ---- Points

tl_status tl_tiles_point_in(const tl_world *world, const tl_tile_grid *grid, tl_point point,
                            tl_xy *xy, tl_error *error) {
    tl_spot spot = {0};
    TL_TRY(tl_world_spot(world, 0, point.x, point.y, &spot, error));
    *xy = (tl_xy){{spot.x - grid->corner.at[0], spot.y - grid->corner.at[1]}};
    return TL_OK;
}

tl_status tl_tiles_point_on(const tl_world *world, const tl_tile_grid *grid, tl_point point,
                            tl_xy *xy, tl_error *error) {
    TL_TRY(tl_tiles_point_in(world, grid, point, xy, error));
    if (!tl_tiles_hold(grid, *xy)) {
        return TL_FAIL(error, TL_RANGE, "the point %.14g, %.14g is off the tile grid", point.x,
                       point.y);
    }
    return TL_OK;
}

tl_point tl_tiles_point_out(const tl_world *world, const tl_tile_grid *grid, tl_xy xy) {
    return (tl_point){tl_dequantise(world->schema->scale, grid->corner.at[0] + xy.at[0]),
                      tl_dequantise(world->schema->scale, grid->corner.at[1] + xy.at[1])};
}

tl_tiles_layout tl_tiles_get_layout(const tl_world *world, tl_plane plane) {
    const tl_tile_grid *grid = tl_tiles_grid_of(world, plane);
    if (grid == NULL) {
        return (tl_tiles_layout){0};
    }
    tl_point corner = tl_tiles_point_out(world, grid, (tl_xy){{0, 0}});
    return (tl_tiles_layout){(int)grid->across.at[0], (int)grid->across.at[1], corner.x, corner.y,
                             tl_dequantise(world->schema->scale, grid->size)};
}

tl_status tl_tiles_locate(const tl_world *world, tl_plane plane, tl_point point, int *column,
                          int *row, tl_error *error) {
    const tl_tile_grid *grid = NULL;
    tl_xy xy = {0};
    TL_TRY(tl_tiles_require(world, plane, &grid, error));
    TL_TRY(tl_tiles_point_on(world, grid, point, &xy, error));
    *column = (int)(xy.at[0] / grid->size);
    *row = (int)(xy.at[1] / grid->size);
    return TL_OK;
}

// ---- Single tiles

typedef struct tile_note {
    tl_plane plane;
    uint32_t index;
    uint8_t tile;
} tile_note;

static void restore_tile(tl_world *world, const void *note) {
    const tile_note *old = note;
    world->tiling->grids.items[old->plane]->tiles[old->index] = old->tile;
}

int tl_tiles_get(const tl_world *world, tl_plane plane, int column, int row) {
    const tl_tile_grid *grid = tl_tiles_grid_of(world, plane);
    bool exists = grid != NULL && tl_tiles_have(grid, column, row);
    return exists ? grid->tiles[row * grid->across.at[0] + column] : -1;
}

tl_status tl_tiles_set(tl_world *world, tl_plane plane, int column, int row, uint8_t tile,
                       tl_error *error) {
    static const tl_undo_action action = {restore_tile, NULL};
    const tl_tile_grid *grid = NULL;
    TL_TRY(tl_tiles_require(world, plane, &grid, error));
    if (!tl_tiles_have(grid, column, row)) {
        return TL_FAIL(error, TL_RANGE, "there is no tile %d, %d in a grid of %d by %d", column,
                       row, (int)grid->across.at[0], (int)grid->across.at[1]);
    }
    uint32_t index = (uint32_t)(row * grid->across.at[0] + column);
    tile_note note = {plane, index, grid->tiles[index]};
    if ((tile != note.tile && !list_change(world, plane, index)) ||
        !tl_undo_reserve(world, sizeof note)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_world_touch(world, TL_SUBJECT_PLANE, plane);
    world->tiling->grids.items[plane]->tiles[index] = tile;
    tl_undo_push(world, &action, &note, sizeof note);
    return TL_OK;
}

// ---- Whole grids

typedef struct grid_note {
    tl_plane plane;
    tl_tile_grid *grid; // or NULL
} grid_note;

static void restore_grid(tl_world *world, const void *note) {
    const grid_note *old = note;
    tl_free(world->allocator, world->tiling->grids.items[old->plane]);
    world->tiling->grids.items[old->plane] = old->grid;
}

static void free_old_grid(tl_world *world, const void *note) {
    tl_free(world->allocator, ((const grid_note *)note)->grid);
}

// Takes over the grid, which may be NULL, even on failure.
static tl_status install(tl_world *world, tl_plane plane, tl_tile_grid *grid, tl_error *error) {
    static const tl_undo_action action = {restore_grid, free_old_grid};
    if (world->tiling == NULL) {
        world->tiling = tl_allocate(world->allocator, 1, sizeof *world->tiling);
    }
    grid_note note = {plane, tl_tiles_grid_of(world, plane)};
    if (world->tiling == NULL ||
        !TL_EXTEND(world->allocator, &world->tiling->grids, (size_t)plane + 1) ||
        !list_change(world, plane, TL_WHOLE_GRID) || !tl_undo_reserve(world, sizeof note)) {
        tl_free(world->allocator, grid);
        return TL_OUT_OF_MEMORY(error);
    }
    tl_world_touch(world, TL_SUBJECT_PLANE, plane);
    world->tiling->grids.items[plane] = grid;
    tl_undo_push(world, &action, &note, sizeof note);
    return TL_OK;
}

tl_status tl_tiles_remove(tl_world *world, tl_plane plane, tl_error *error) {
    const tl_tile_grid *grid = NULL;
    TL_TRY(tl_tiles_require(world, plane, &grid, error));
    return install(world, plane, NULL, error);
}

static tl_status lay_out(const tl_world *world, const tl_tiles_options *options, tl_tile_grid *grid,
                         tl_error *error) {
    const tl_schema *schema = world->schema;
    double size = options->size != 0 ? options->size : 1;
    if (!tl_quantise(schema->scale, size, &grid->size) || grid->size < 2 ||
        grid->size > MAX_TILE_STEPS) {
        return TL_FAIL(error, TL_RANGE, "a tile's size is %.14g to %.14g, not %.14g",
                       tl_dequantise(schema->scale, 2),
                       tl_dequantise(schema->scale, MAX_TILE_STEPS), size);
    }
    // Rounding it would shift far tiles by much more than the precision.
    double excess = size / tl_dequantise(schema->scale, grid->size) - 1;
    if (TL_MAX(excess, -excess) > 1e-9) {
        return TL_FAIL(error, TL_RANGE, "a tile's size is a multiple of the precision, %.14g",
                       schema->settings.precision);
    }
    const double corner[2] = {options->x, options->y};
    for (int axis = 0; axis < 2; axis++) {
        int64_t *low = &grid->corner.at[axis];
        if (!tl_quantise(schema->scale, corner[axis], low) || *low < -schema->extent ||
            *low + grid->across.at[axis] * grid->size > schema->extent) {
            return TL_FAIL(error, TL_RANGE, "a grid must lie within the world's extent, %.14g",
                           schema->settings.extent);
        }
    }
    return TL_OK;
}

static tl_status read_legend(const tl_tiles_options *options, tl_tile_grid *grid, tl_error *error) {
    static const tl_tile_type wall = {.tile = '#', .solid = true, .opaque = true};
    const tl_tile_type *legend = options->legend != NULL ? options->legend : &wall;
    int count = options->legend != NULL ? options->legend_count : 1;
    if (count < 0 || count > TL_TILE_TYPES) {
        return TL_FAIL(error, TL_RANGE, "a legend has 0 to %d types, not %d", TL_TILE_TYPES, count);
    }
    for (int i = 0; i < count; i++) {
        tl_tile_type *type = &grid->types[legend[i].tile];
        if (type->cost != 0) {
            return TL_FAIL(error, TL_INVALID, "the legend has tile %d twice", legend[i].tile);
        }
        *type = legend[i];
        type->cost = TL_MAX(type->cost, 1);
    }
    for (int tile = 0; tile < TL_TILE_TYPES; tile++) {
        if (grid->types[tile].cost == 0) {
            grid->types[tile] = (tl_tile_type){.tile = (uint8_t)tile, .cost = 1};
        }
    }
    return TL_OK;
}

// Gives a grid of zeros, for the caller to fill and install.
static tl_status make_grid(tl_world *world, tl_plane plane, tl_xy across,
                           const tl_tiles_options *options, tl_tile_grid **made, tl_error *error) {
    TL_TRY(tl_world_check_plane(world, plane, error));
    if (TL_MIN(across.at[0], across.at[1]) < 1 ||
        TL_MAX(across.at[0], across.at[1]) > TL_MAX_TILES_ACROSS) {
        return TL_FAIL(error, TL_RANGE, "a grid has 1 to %d columns and rows, not %lld by %lld",
                       TL_MAX_TILES_ACROSS, (long long)across.at[0], (long long)across.at[1]);
    }
    TL_TRY(check_sharing(&world->schema->settings, across, error));
    tl_tiles_options given = options != NULL ? *options : (tl_tiles_options){0};
    tl_tile_grid head = {.across = across};
    TL_TRY(lay_out(world, &given, &head, error));
    TL_TRY(read_legend(&given, &head, error));
    *made = tl_allocate(world->allocator, 1, sizeof head + tl_tiles_count(&head));
    if (*made == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    **made = head;
    return TL_OK;
}

tl_status tl_tiles_create(tl_world *world, tl_plane plane, int columns, int rows,
                          const uint8_t *tiles, const tl_tiles_options *options, tl_error *error) {
    tl_tile_grid *grid = NULL;
    TL_TRY(make_grid(world, plane, (tl_xy){{columns, rows}}, options, &grid, error));
    if (tiles != NULL) {
        memcpy(grid->tiles, tiles, tl_tiles_count(grid));
    }
    return install(world, plane, grid, error);
}

// From the end of a line's tiles to the next line, or NULL if that is no end of a line.
static const char *next_line(const char *end) {
    if (end[0] == '\r' && end[1] == '\n') {
        return end + 2;
    }
    return end[0] == '\n' ? end + 1 : end[0] == '\0' ? end : NULL;
}

static tl_status measure_text(const char *text, tl_xy *across, tl_error *error) {
    for (size_t row = 0; *text != '\0'; row++) {
        size_t length = 0;
        while (text[length] >= ' ' && text[length] <= '~') {
            length++;
        }
        text = next_line(text + length);
        if (text == NULL) {
            return TL_FAIL(error, TL_INVALID, "tile %zu of line %zu is not printable ASCII",
                           length + 1, row + 1);
        }
        if (row > 0 && (int64_t)length != across->at[0]) {
            return TL_FAIL(error, TL_INVALID, "line %zu has %zu tiles, but the first has %zu",
                           row + 1, length, (size_t)across->at[0]);
        }
        *across = (tl_xy){{(int64_t)length, (int64_t)row + 1}};
    }
    return TL_OK;
}

tl_status tl_tiles_create_from_text(tl_world *world, tl_plane plane, const char *text,
                                    const tl_tiles_options *options, tl_error *error) {
    if (text == NULL) {
        return TL_FAIL(error, TL_INVALID, "the text of a grid is missing");
    }
    tl_xy across = {0};
    tl_tile_grid *grid = NULL;
    TL_TRY(measure_text(text, &across, error));
    TL_TRY(make_grid(world, plane, across, options, &grid, error));
    size_t columns = (size_t)across.at[0];
    for (size_t at = 0; text != NULL && at < tl_tiles_count(grid); at += columns) {
        memcpy(grid->tiles + at, text, columns);
        text = next_line(text + columns);
    }
    return install(world, plane, grid, error);
}
