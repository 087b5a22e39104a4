// Tile grids: walls, lines of sight and paths, on a plane of a world. A grid is part of the world's
// state, so it is hashed, and a rule that fails leaves it as it was. With the setting
// `shared_tiles`, a client's predictor has the grid of the plane that its player sees.
//
// Lengths are in metres. They are rounded to the world's precision, and all else is exact.
// A function that needs a grid is TL_NOT_FOUND on a plane that has none.
#ifndef TELLUS_TILES_H
#define TELLUS_TILES_H

#include <tellus/world.h>

TL_BEGIN_API

enum {
    TL_MAX_TILES_ACROSS = 4096,    // columns or rows of a grid
    TL_MAX_SHARED_TILES = 1000000, // in a grid, if grids are shared
    TL_MAX_BODY_TILES = 16,        // the width or height of a body
    TL_MAX_SLIDE_TILES = 256,      // one move, in x or in y
    TL_DEFAULT_SEARCH = 65536,     // tiles
    TL_MAX_SEARCH = 1 << 20,
};

// A tile is a byte, such as a letter, and this is what one means.
typedef struct tl_tile_type {
    uint8_t tile;
    bool solid;   // stops bodies and paths
    bool opaque;  // stops sight
    uint8_t cost; // of a path into it; 1
} tl_tile_type;

typedef struct tl_tiles_options {
    double x, y; // the corner of tile 0, 0. Columns run towards +x, and rows towards +y
    double size; // of a tile, 2 to 65,536 steps of the world's precision; 1

    // Tiles that are not listed are open floor. If it is NULL, '#' is solid and opaque.
    const tl_tile_type *legend;
    int legend_count;
} tl_tiles_options;

// Gives a plane a grid, in place of any that it has. It must lie within the world's extent.
// `tiles` has a row after a row, or is NULL for all zeros.
tl_status tl_tiles_create(tl_world *world, tl_plane plane, int columns, int rows,
                          const uint8_t *tiles, const tl_tiles_options *options, tl_error *error);

// The same from lines of equal length, in which each character of printable ASCII is a tile.
// Lines end in LF or CRLF, though the last need not.
tl_status tl_tiles_create_from_text(tl_world *world, tl_plane plane, const char *text,
                                    const tl_tiles_options *options, tl_error *error);
tl_status tl_tiles_remove(tl_world *world, tl_plane plane, tl_error *error);

typedef struct tl_tiles_layout {
    int columns, rows;
    double x, y;
    double size;
} tl_tiles_layout;

// All zero if the plane has no grid.
tl_tiles_layout tl_tiles_get_layout(const tl_world *world, tl_plane plane);

typedef struct tl_point {
    double x, y;
} tl_point;

// Finds the tile that holds a point, which includes its lower edges. TL_RANGE: off the grid.
tl_status tl_tiles_locate(const tl_world *world, tl_plane plane, tl_point point, int *column,
                          int *row, tl_error *error);

int tl_tiles_get(const tl_world *world, tl_plane plane, int column, int row); // or -1
tl_status tl_tiles_set(tl_world *world, tl_plane plane, int column, int row, uint8_t tile,
                       tl_error *error);

// ---- Queries, which change nothing that lasts. All beyond a grid is solid. In each result, `work`
// counts the tiles looked at, for a caller that keeps a budget.

// A circle, or an upright box, about a point. All zero is the smallest circle: one step in radius.
typedef struct tl_body {
    double radius;
    double width, height;
} tl_body;

typedef struct tl_slide {
    tl_point end;
    bool blocked; // a wall stopped it or turned it
    uint64_t work;
} tl_slide;

// Moves a body from a point on the grid by `motion`, sliding along the walls that it meets. It may
// touch walls, and passes through none at any speed. One that starts in a wall may only leave it.
tl_status tl_tiles_slide(const tl_world *world, tl_plane plane, tl_body body, tl_point from,
                         tl_point motion, tl_slide *slide, tl_error *error);

typedef struct tl_line_of_sight {
    bool
        clear; // both points are on the grid, and the line touches no opaque tile, even at a corner
    uint64_t work;
} tl_line_of_sight;

tl_status tl_tiles_sight(const tl_world *world, tl_plane plane, tl_point from, tl_point to,
                         tl_line_of_sight *sight, tl_error *error);

typedef struct tl_path_options {
    tl_body body;   // that must fit along every leg
    bool four_way;  // takes no diagonal steps between tiles
    bool smooth;    // joins waypoints by straight lines where it can, in place of one a tile
    uint32_t limit; // tiles to search; TL_DEFAULT_SEARCH
} tl_path_options;

typedef enum tl_path_outcome {
    TL_PATH_FOUND = 0,
    TL_PATH_UNREACHABLE,
    TL_PATH_TOO_FAR, // the limit came first
} tl_path_outcome;

typedef struct tl_path {
    tl_path_outcome outcome;
    const tl_point *points; // the world's own memory, valid until the next path
    uint32_t count;         // at least 1, if it was found
    uint64_t cost;          // of each tile entered, times 70, or 99 on a diagonal
    uint64_t work;
} tl_path;

// Finds a cheapest way from a point on the grid, and always the same one. It cuts no corners. The
// waypoints leave out `from`, and end at `to`, or at the centre of its tile if the body cannot.
tl_status tl_tiles_path(tl_world *world, tl_plane plane, tl_point from, tl_point to,
                        const tl_path_options *options, tl_path *path, tl_error *error);

TL_END_API

#endif
