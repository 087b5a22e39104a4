// Tile grids from the inside. Lengths are in steps of the world's precision, and points are
// measured from the grid's corner. A grid spans at most 2^28 steps, so products fit in 64 bits.
#ifndef TL_WORLD_TILES_H
#define TL_WORLD_TILES_H

#include "world/world.h"

#include <tellus/tiles.h>

enum {
    TL_TILE_TYPES = 256,
    TL_DEAREST_TILE = 255,
};

// An array, so that what holds for x and y alike is written once.
typedef struct tl_xy {
    int64_t at[2];
} tl_xy;

typedef struct tl_tile_grid {
    tl_xy corner;
    tl_xy across; // columns and rows
    int64_t size;
    tl_tile_type types[TL_TILE_TYPES];
    uint8_t tiles[];
} tl_tile_grid;

// A tile that a search has reached.
typedef struct tl_path_node {
    uint64_t cost;
    uint32_t tile;   // row * columns + column
    uint32_t parent; // a node, or TL_ABSENT
} tl_path_node;

typedef struct tl_path_lead {
    uint64_t estimate; // of the whole path
    uint32_t rest;     // the part of that which is still to go
    uint32_t node;
} tl_path_lead;

// A change is a plane in its high half, and in its low half a tile's index or else this.
#define TL_WHOLE_GRID UINT32_MAX

typedef struct tl_tiling {
    TL_ARRAY(tl_tile_grid *) grids; // by plane; NULL where there is none
    TL_ARRAY(uint64_t) changes;     // since they were last cleared, if a server shares the grids

    // Scratch, for paths.
    TL_ARRAY(tl_path_node) nodes;
    tl_table node_of; // by tile
    TL_ARRAY(tl_path_lead) leads;
    TL_ARRAY(tl_xy) route;
    TL_ARRAY(tl_point) points;
} tl_tiling;

// ---- tiles.c

void tl_tiling_destroy(tl_world *world);

// Folds the grids into the world's hash, which stays as it is if there are none.
uint64_t tl_tiling_hash(const tl_world *world, uint64_t hash);

// Whether every grid could be shared, if the settings ask for that.
tl_status tl_tiling_check_sharing(const tl_world *world, const tl_settings *settings,
                                  tl_error *error);

static inline tl_tile_grid *tl_tiles_grid_of(const tl_world *world, tl_plane plane) {
    const tl_tiling *tiling = world->tiling;
    return tiling != NULL && plane < tiling->grids.count ? tiling->grids.items[plane] : NULL;
}

static inline size_t tl_tiles_count(const tl_tile_grid *grid) {
    return (size_t)(grid->across.at[0] * grid->across.at[1]);
}

tl_status tl_tiles_require(const tl_world *world, tl_plane plane, const tl_tile_grid **grid,
                           tl_error *error);

// Takes any point that the world could. The second form takes only those on the grid.
tl_status tl_tiles_point_in(const tl_world *world, const tl_tile_grid *grid, tl_point point,
                            tl_xy *xy, tl_error *error);
tl_status tl_tiles_point_on(const tl_world *world, const tl_tile_grid *grid, tl_point point,
                            tl_xy *xy, tl_error *error);
tl_point tl_tiles_point_out(const tl_world *world, const tl_tile_grid *grid, tl_xy xy);

static inline bool tl_xy_equal(tl_xy a, tl_xy b) {
    return a.at[0] == b.at[0] && a.at[1] == b.at[1];
}

static inline bool tl_tiles_hold(const tl_tile_grid *grid, tl_xy point) {
    return point.at[0] >= 0 && point.at[0] < grid->across.at[0] * grid->size && point.at[1] >= 0 &&
           point.at[1] < grid->across.at[1] * grid->size;
}

static inline bool tl_tiles_have(const tl_tile_grid *grid, int64_t column, int64_t row) {
    return column >= 0 && column < grid->across.at[0] && row >= 0 && row < grid->across.at[1];
}

static inline tl_tile_type tl_tile_type_at(const tl_tile_grid *grid, int64_t column, int64_t row) {
    return tl_tiles_have(grid, column, row)
               ? grid->types[grid->tiles[row * grid->across.at[0] + column]]
               : (tl_tile_type){.solid = true};
}

// ---- tile_wire.c

void tl_tiles_write_grid(tl_writer *writer, const tl_tile_grid *grid);

// `changes` are to single tiles of the grid, ascending and each once.
void tl_tiles_write_edits(tl_writer *writer, const tl_tile_grid *grid, const uint64_t *changes,
                          size_t count);

// Bytes that break the format fail the reader, and perhaps not the call.
tl_status tl_tiles_read_grid(tl_reader *reader, tl_world *world, tl_plane plane, tl_error *error);
tl_status tl_tiles_read_edits(tl_reader *reader, tl_world *world, tl_plane plane, tl_error *error);

// ---- tile_sweep.c

// Something that is moved in straight lines over a grid.
typedef struct tl_sweeper {
    const tl_tile_grid *grid;
    tl_xy half; // of its width and height
    bool round;
    bool sight;  // it is a point, and opaque tiles stop it at a touch
    int dearest; // tiles that cost more stop it, as walls do
    uint64_t work;
} tl_sweeper;

tl_status tl_sweeper_make(const tl_world *world, const tl_tile_grid *grid, tl_body body,
                          tl_sweeper *sweeper, tl_error *error);

// Whether nothing stops it on the way from a point on the grid.
bool tl_sweep_is_clear(tl_sweeper *sweeper, tl_xy from, tl_xy to);

// The way to `from` from the nearest point of whatever stops it, or zero if nothing does.
tl_xy tl_sweep_normal(tl_sweeper *sweeper, tl_xy from, tl_xy to);

#endif
