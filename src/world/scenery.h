// Scenery: bytes for the clients that see a plane to draw it by. Like what a world shares with
// predictors, it is no state, and is not saved.
#ifndef TL_WORLD_SCENERY_H
#define TL_WORLD_SCENERY_H

#include "base/memory.h"
#include "base/pool.h"

#include <tellus/world.h>

enum {
    TL_MAX_SCENERY = 8 << 20 // bytes, for one plane
};

typedef struct tl_backdrop {
    char plane[TL_MAX_NAME + 1]; // which need not exist yet
    tl_blob *bytes;
    uint64_t hash; // of both, and never zero
} tl_backdrop;

typedef struct tl_scenery {
    TL_ARRAY(tl_backdrop) backdrops;
    uint32_t edition; // zero if there has never been any
} tl_scenery;

// For a plane that has none. Neither its name nor the bytes may be too long.
tl_status tl_scenery_add(tl_world *world, const char *plane, tl_bytes bytes, tl_error *error);
void tl_scenery_clear(tl_world *world);

// Makes it the same as another world's, which costs little if it is already.
tl_status tl_scenery_copy(tl_world *world, const tl_world *original, tl_error *error);

#endif
