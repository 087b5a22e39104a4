// The cast: the entities that have had a step, each with its act.
#ifndef TL_WORLD_CAST_H
#define TL_WORLD_CAST_H

#include "world/act.h"

#include <tellus/world.h>

typedef struct tl_actor {
    tl_entity entity;
    tl_act *act;
    uint64_t round; // in which it was last moved
    bool walking;   // it is among the walkers
} tl_actor;

// All zero is empty.
typedef struct tl_cast {
    TL_ARRAY(tl_actor) actors;
    tl_table actor_of;
    TL_ARRAY(tl_entity) walkers; // all whose step is under way, and some whose step was
    uint64_t round;              // of moving those
    size_t weight;               // bytes, in the queues that actors and notes for undoing hold
} tl_cast;

static inline tl_act *tl_cast_act(const tl_cast *cast, tl_entity entity) {
    uint32_t index = tl_table_get(&cast->actor_of, entity);
    return index != TL_ABSENT ? cast->actors.items[index].act : NULL;
}

// Moves each entity whose step is under way to where it is on the world's present tick.
tl_status tl_cast_advance(tl_world *world, tl_error *error);

// Puts an entity whose steps lead it somewhere else, and takes the lead from them.
tl_status tl_cast_overrule(tl_world *world, tl_entity entity, tl_plane plane,
                           const int32_t pose[TL_AXES], tl_error *error);

// Gives an entity steps as they are given, and leaves it where it is. Takes over the reference to
// the queue, even on failure.
struct tl_record;
tl_status tl_cast_impose(tl_world *world, struct tl_record *record, const tl_animation *queue,
                         uint64_t began, bool leads, tl_error *error);

void tl_cast_forget(tl_world *world, tl_entity entity);
void tl_cast_destroy(tl_world *world);

#endif
