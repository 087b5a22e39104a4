// The wander workload, played into a world.
#ifndef TL_CLI_WANDER_WORLD_H
#define TL_CLI_WANDER_WORLD_H

#include "cli/wander.h"

#include <tellus/world.h>

typedef struct tl_wander_world {
    tl_wander wander;
    tl_schema *schema;
    tl_world *world;
    tl_entity first;
    uint32_t stride; // from the id of one of the workload's entities to the next
} tl_wander_world;

static inline tl_entity tl_wander_entity(const tl_wander_world *self, uint64_t index) {
    return self->first + index * self->stride;
}

// Whether or not this succeeds, call tl_wander_world_free. `error` may not be NULL.
tl_status tl_wander_world_start(tl_wander_world *self, const tl_wander_case *spec, tl_error *error);
void tl_wander_world_free(tl_wander_world *self);

// Writes what the workload's last step changed.
tl_status tl_wander_world_write(tl_wander_world *self, tl_error *error);

#endif
