#include "world/scenery.h"

#include "base/error.h"
#include "base/hash.h"
#include "world/world.h"

#include <string.h>

tl_status tl_scenery_add(tl_world *world, const char *plane, tl_bytes bytes, tl_error *error) {
    tl_backdrop backdrop = {.bytes = tl_blob_create(&world->pool, bytes.data, bytes.size)};
    memcpy(backdrop.plane, plane, strlen(plane) + 1);
    backdrop.hash =
        tl_hash_bytes(tl_hash_bytes(0, plane, strlen(plane)), bytes.data, bytes.size) | 1;
    if (backdrop.bytes == NULL || !TL_PUSH(world->allocator, &world->scenery.backdrops, backdrop)) {
        tl_blob_release(&world->pool, backdrop.bytes);
        return TL_OUT_OF_MEMORY(error);
    }
    world->scenery.edition++;
    return TL_OK;
}

void tl_scenery_clear(tl_world *world) {
    tl_scenery *scenery = &world->scenery;
    for (size_t i = 0; i < scenery->backdrops.count; i++) {
        tl_blob_release(&world->pool, scenery->backdrops.items[i].bytes);
    }
    tl_free(world->allocator, scenery->backdrops.items);
    *scenery = (tl_scenery){.edition = scenery->edition + (scenery->backdrops.count > 0)};
}

static bool is_same(const tl_scenery *a, const tl_scenery *b) {
    bool same = a->backdrops.count == b->backdrops.count;
    for (size_t i = 0; same && i < a->backdrops.count; i++) {
        same = a->backdrops.items[i].hash == b->backdrops.items[i].hash;
    }
    return same;
}

tl_status tl_scenery_copy(tl_world *world, const tl_world *original, tl_error *error) {
    if (is_same(&world->scenery, &original->scenery)) {
        return TL_OK;
    }
    tl_scenery_clear(world);
    for (size_t i = 0; i < original->scenery.backdrops.count; i++) {
        const tl_backdrop *backdrop = &original->scenery.backdrops.items[i];
        TL_TRY(tl_scenery_add(world, backdrop->plane, tl_blob_bytes(backdrop->bytes), error));
    }
    return TL_OK;
}
