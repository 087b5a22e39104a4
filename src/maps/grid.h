// An orthogonal map as rows of characters, from which a world makes a tile grid.
#ifndef TL_MAPS_GRID_H
#define TL_MAPS_GRID_H

#include "maps/map.h"

// What marks a cell, and with which ASCII character. Zero is no mark.
typedef struct tl_map_marks {
    uint8_t (*of_class)(void *context, const char *name);
    const uint8_t *of_layers; // by number
    uint8_t empty;

    // Told of work before it is done, a unit being about one cell. It need not return.
    void (*spend)(void *context, uint64_t work);
    void *context;
} tl_map_marks;

// Fills in the map's rows, each with a newline after it. A tile or an object takes the mark of its
// class; or else '#' or none, if it has the property "solid"; or else the mark of its layer, which
// is found likewise, and so up through the groups. The topmost mark wins, hidden or not.
void tl_map_write_rows(const tl_tiled_map *map, const tl_map_marks *marks, uint8_t *rows);

#endif
