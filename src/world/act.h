// An act: an entity's animation queue, with when its newest step began and whether that step says
// where the entity is. The server and its clients work out the same pose from it, so a walk needs
// no telling once it has begun. On the wire, from an older act or from none:
//
//   flag "leads"  flag "other steps" [count: ticks since the newest began,  the steps]
#ifndef TL_WORLD_ACT_H
#define TL_WORLD_ACT_H

#include "world/schema.h"

#include <tellus/animation.h>

// Shared, and never changed once made. NULL stands for an entity that has had no step.
typedef struct tl_act {
    uint32_t references;
    bool leads;
    const tl_animation *queue;
    uint64_t began;

    // The newest step's course.
    int32_t from[TL_AXES];
    int32_t to[TL_AXES];
    double ticks;
} tl_act;

// Takes over a reference to the queue, even on failure. TL_RANGE: the course leaves the world.
tl_status tl_act_create(tl_pool *pool, const tl_schema *schema, const tl_animation *queue,
                        uint64_t began, bool leads, tl_act **act, tl_error *error);
tl_act *tl_act_retain(tl_act *act);
void tl_act_release(tl_pool *pool, tl_act *act);

static inline bool tl_act_leads(const tl_act *act) {
    return act != NULL && act->leads;
}

const tl_animation *tl_act_queue(const tl_act *act, uint64_t *began); // `began` may be NULL

// Whether the newest step has yet to bring the entity to its end.
bool tl_act_is_under_way(const tl_act *act, uint64_t tick);
void tl_act_pose(const tl_act *act, uint64_t tick, int32_t pose[TL_AXES]);

// Whether both have the same newest step, begun on the same tick, and the same limit.
bool tl_act_same_steps(const tl_act *a, const tl_act *b);

// Covers only what every viewer is told, which leaves out the older steps. Zero for none.
uint64_t tl_act_digest(const tl_act *act);

// The first is for a viewer who has not followed the entity. Both are read alike.
void tl_act_write_whole(tl_writer *writer, const tl_act *act, uint64_t tick);
void tl_act_write(tl_writer *writer, const tl_act *before, const tl_act *act, uint64_t tick);
tl_status tl_act_read(tl_reader *reader, tl_pool *pool, const tl_schema *schema,
                      const tl_act *before, uint64_t tick, tl_act **act, tl_error *error);

#endif
