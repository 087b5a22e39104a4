// Between two ticks: the rules by which a client draws, and by which a server rewinds.
#ifndef TL_WORLD_BETWEEN_H
#define TL_WORLD_BETWEEN_H

#include "world/schema.h"

static inline tl_pose tl_pose_blend(tl_pose from, tl_pose to, double part) {
    double turn = to.facing - from.facing;
    turn += turn > 180 ? -360 : turn < -180 ? 360 : 0;
    double facing = from.facing + turn * part;
    return (tl_pose){
        .x = from.x + (to.x - from.x) * part,
        .y = from.y + (to.y - from.y) * part,
        .z = from.z + (to.z - from.z) * part,
        .facing = facing + (facing < 0      ? 360
                            : facing >= 360 ? -360
                                            : 0),
    };
}

// The metres that an entity may go in a tick. More is a leap, which is not drawn as a move.
static inline double tl_longest_stride(const tl_schema *schema) {
    return schema->settings.view_radius / 4;
}

static inline bool tl_is_leap(const tl_schema *schema, tl_pose before, tl_pose after,
                              uint64_t ticks) {
    double most = tl_longest_stride(schema) * (double)ticks;
    double dx = after.x - before.x;
    double dy = after.y - before.y;
    return dx * dx + dy * dy > most * most;
}

#endif
