#include "store/snapshot.h"

#include "world/world.h"

enum {
    SMALL_WORLD = 20000 // things: entities, timers, accounts and values of data
};

bool tl_world_is_small(const tl_world *world) {
    return world->record_of.count + world->timers.heap.count + world->accounts.count +
               world->data.weight / TL_DATA_VALUE_WEIGHT <=
           SMALL_WORLD;
}
