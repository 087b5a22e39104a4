// Maps made with Tiled, in TMX or JSON. Nothing here reads a file itself.
//
// Whatever its syntax, a map comes out as one tree of JSON, which docs/maps.md describes, with its
// tilesets and templates taken in and every default filled in. Only the cells lie beside the tree.
#ifndef TL_MAPS_MAP_H
#define TL_MAPS_MAP_H

#include "base/table.h"

#include <jansson.h>

enum {
    TL_MAX_MAP_FILE = 16 << 20,  // bytes
    TL_MAX_MAP_BYTES = 32 << 20, // in all the files of a map
    TL_MAX_MAP_FILES = 1024,
    TL_MAX_MAP_NODES = 500000, // XML elements, or JSON lists and objects, in all of them
    TL_MAX_MAP_DEPTH = 100,    // of those
    TL_MAX_MAP_TEMPLATES = 16, // each resting on the next
    TL_MAX_MAP_CELLS = 1 << 25,
    TL_MAX_MAP_REACH = 1 << 20,    // columns or rows from the origin
    TL_MAX_MAP_WEIGHT = 256 << 20, // bytes, about, that a map takes once it is read
    TL_PAGE_SIDE = 16,             // cells
};

// A cell is a gid, whose high bits flip its tile. Zero is no tile.
#define TL_GID_FLIP_X UINT32_C(0x80000000)
#define TL_GID_FLIP_Y UINT32_C(0x40000000)
#define TL_GID_FLIP_DIAGONAL UINT32_C(0x20000000)
#define TL_GID_TURN_120 UINT32_C(0x10000000)
#define TL_GID_TILE UINT32_C(0x0FFFFFFF)

typedef struct tl_map_page {
    int32_t column, row; // of its first cell, each a multiple of its side
    uint32_t gids[TL_PAGE_SIDE * TL_PAGE_SIDE];
} tl_map_page;

typedef struct tl_map_layer {
    json_t *tree;                // the map's
    size_t parent;               // the number of its group plus one, or zero
    TL_ARRAY(tl_map_page) pages; // those that have a tile, row by row

    // Of a tile layer's cells, as the file has them. Strays name a tile that no tileset has.
    uint32_t cells, nonzero, strays, crc32;
} tl_map_layer;

typedef struct tl_map_tileset {
    json_t *tree;
    uint32_t first_gid;
    uint32_t tile_count; // cut from one image; zero for a collection
    json_t *tiles;       // those that it describes
    tl_table by_id;      // into them
} tl_map_tileset;

typedef struct tl_tiled_map {
    json_t *tree;
    TL_ARRAY(tl_map_layer) layers;     // from the bottom up, each group before what it holds
    TL_ARRAY(tl_map_tileset) tilesets; // by first gid
    size_t weight;
    uint64_t hash; // of its files and of where it lies
} tl_tiled_map;

typedef struct tl_map_options {
    // `contents` must last until the next call.
    tl_status (*read)(void *files, const char *path, tl_bytes *contents, tl_error *error);
    void *files;
    const char *project; // the file with the defaults of its classes, or NULL
    bool confined;       // asks for no path that is absolute, climbs out, or has a hidden name

    // Where it lies in a world: the corner of cell 0, 0, and the metres of a cell.
    const char *plane; // "main"
    double x, y;
    double size; // 1
} tl_map_options;

// An error begins with the file that is at fault.
tl_tiled_map *tl_map_read(const char *path, const tl_map_options *options, tl_error *error);
void tl_map_destroy(tl_tiled_map *map);

uint32_t tl_map_gid(const tl_map_layer *layer, int64_t column, int64_t row);

// The next cell that has a tile, row by row. A walk starts from all zero.
typedef struct tl_map_walk {
    size_t band, page; // the first page that has this row, and the present one
    int down, across;  // within that
    int32_t column, row;
    uint32_t gid;
} tl_map_walk;

bool tl_map_next_cell(const tl_map_layer *layer, tl_map_walk *walk);

typedef struct tl_map_tile {
    const tl_map_tileset *tileset; // NULL if none has it
    uint32_t id;
    json_t *tree; // NULL if the tileset says nothing of it
} tl_map_tile;

tl_map_tile tl_map_find_tile(const tl_tiled_map *map, uint32_t gid);

// Whether a layer has this name, or this path through its groups: "Decor/Trees".
bool tl_map_layer_is(const tl_map_layer *layer, const char *name);

// A point in Tiled's pixels as metres in the world.
void tl_map_locate(const tl_tiled_map *map, double *x, double *y);

// ---- Members of the tree, which are "", zero or false if they are absent.

static inline const char *tl_map_text(const json_t *tree, const char *key) {
    const char *text = json_string_value(json_object_get(tree, key));
    return text != NULL ? text : "";
}

static inline double tl_map_number(const json_t *tree, const char *key) {
    return json_number_value(json_object_get(tree, key));
}

static inline bool tl_map_flag(const json_t *tree, const char *key) {
    return json_is_true(json_object_get(tree, key));
}

#endif
