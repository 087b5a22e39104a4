// Scenery: the part of a map that clients may see, packed for them. It is a zlib stream of
//
//   u32     the size of the JSON, which spaces pad to a multiple of 4
//   JSON    the map's tree, cut down. Each tile layer has the number of its "pages"
//   pages   of each in turn:  i32 column,  i32 row,  16 by 16 u32 gids
//
// Numbers have their lowest byte first.
#ifndef TL_MAPS_SCENERY_H
#define TL_MAPS_SCENERY_H

#include "maps/map.h"

#define TL_PUBLIC_FOLDER "public/" // of a game, which is where a page finds images

typedef TL_ARRAY(uint8_t) tl_packed_map;

// Packs the layers that are `shown`, by number, with their visible objects, and what the tilesets
// say of the tiles that those use. Groups and the map's own properties are left out. It fails if
// that is over `most` bytes, or uses an image that is not public. Free `packed` either way.
tl_status tl_map_pack(const tl_tiled_map *map, const bool *shown, size_t most,
                      tl_packed_map *packed, tl_error *error);

#endif
