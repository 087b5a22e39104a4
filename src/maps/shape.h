// The ground that an object covers, in the pixels of its map.
#ifndef TL_MAPS_SHAPE_H
#define TL_MAPS_SHAPE_H

#include "maps/map.h"

typedef struct tl_map_point {
    double x, y;
} tl_map_point;

// A box in an object's own frame, and how that frame lies on the map.
typedef struct tl_map_outline {
    tl_map_point least, most;
    tl_map_point origin;
    double cosine, sine;
} tl_map_outline;

tl_map_outline tl_outline_of(const tl_tiled_map *map, const json_t *layer, const json_t *object);

tl_map_point tl_outline_to_map(const tl_map_outline *outline, tl_map_point own);
tl_map_point tl_outline_from_map(const tl_map_outline *outline, tl_map_point point);
tl_map_point tl_outline_centre(const tl_map_outline *outline); // on the map

#endif
