// What a rule asks: where entities were at the moment that its sender was drawing.
#include "rewind/rewind.h"

#include "base/error.h"
#include "world/between.h"

#include <math.h>

double tl_rewind_tick(const tl_rewind *rewind) {
    uint64_t now = rewind->world->tick;
    uint64_t oldest = TL_MAX(rewind->memory.oldest, now - TL_MIN(now, rewind->window));
    double claimed = tl_world_seen_tick(rewind->world);
    return TL_MAX(claimed, (double)TL_MIN(oldest, now));
}

// `from` is the pose on the last tick that is no later than `tick`, and `next` came after that.
static tl_pose on_the_way(const tl_schema *schema, const int32_t *from, const tl_footprint *next,
                          double tick) {
    tl_pose start = tl_schema_pose(schema, from);
    double part = tick - (double)(next->tick - 1);
    if (part <= 0 || next->gait == TL_GAIT_HOP) {
        return start;
    }
    tl_pose pose = tl_pose_blend(start, tl_schema_pose(schema, next->pose), part);
    pose.facing = next->gait == TL_GAIT_STEP ? start.facing : pose.facing;
    return pose;
}

// For a moment before the present, which counts as the trail's last footprint.
static tl_pose along(const tl_world *world, const tl_trail *trail, const tl_record *record,
                     double tick) {
    tl_footprint present;
    if (!tl_trail_follow(world, trail, record, &present)) {
        return tl_schema_pose(world->schema, record->pose);
    }
    const int32_t *from = trail->start;
    for (size_t i = 0; i < trail->prints.count; i++) {
        const tl_footprint *print = &trail->prints.items[i];
        if ((double)print->tick > tick) {
            return on_the_way(world->schema, from, print, tick);
        }
        from = print->pose;
    }
    return on_the_way(world->schema, from, &present, tick);
}

bool tl_rewind_pose(const tl_rewind *rewind, tl_entity entity, tl_pose *pose) {
    const tl_world *world = rewind->world;
    const tl_record *record = tl_world_record(world, entity);
    double tick = tl_rewind_tick(rewind);
    *pose = (tl_pose){0};
    if (record == NULL) {
        return false;
    }
    if (tick >= (double)world->tick || !tl_rewind_keeps(rewind, record->kind)) {
        *pose = tl_schema_pose(world->schema, record->pose);
        return true;
    }
    const tl_trail *trail = tl_trail_find(&rewind->memory, entity);
    if (trail == NULL || tick < (double)trail->born) {
        return false;
    }
    *pose = along(world, trail, record, tick);
    return true;
}

// In whole steps, as any query measures, so that both agree about the present.
static bool lies_within(const tl_world *world, tl_pose pose, tl_spot centre, int64_t radius) {
    tl_spot spot = {0};
    tl_circles circle = {centre.x, centre.y, .inner = radius};
    return tl_world_spot(world, centre.plane, pose.x, pose.y, &spot, NULL) == TL_OK &&
           tl_distance_squared(&circle, spot.x, spot.y) <= radius * radius;
}

// No entity is further from where it was than its trail is long, and its stride on this tick.
tl_status tl_rewind_query_radius(tl_rewind *rewind, tl_filter filter, double x, double y,
                                 double radius, tl_found *found, tl_error *error) {
    tl_world *world = rewind->world;
    tl_spot centre = {0};
    int64_t reach = 0;
    TL_TRY(tl_world_spot(world, filter.plane, x, y, &centre, error));
    TL_TRY(tl_world_radius(world, radius, &reach, error));
    double slack =
        tl_dequantise(world->schema->scale, rewind->drift + 4) + tl_longest_stride(world->schema);
    TL_TRY(tl_query_radius(world, filter, x, y, radius + slack, found, error));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < found->count; i++) {
        tl_pose pose;
        if (tl_rewind_pose(rewind, found->entities[i], &pose) &&
            lies_within(world, pose, centre, reach)) {
            world->found.items[kept++] = found->entities[i];
        }
    }
    found->count = kept;
    return TL_OK;
}

tl_status tl_player_submit_seen(tl_world *world, tl_player player, uint32_t sequence, int command,
                                const tl_value *args, double seen, tl_error *error) {
    const tl_plan *plan = NULL;
    TL_TRY(tl_schema_require(world->schema, TL_COMMAND, command, &plan, error));
    if (!plan->manner.rewinds) {
        return TL_FAIL(error, TL_INVALID, "the command \"%s\" does not rewind", plan->shape.name);
    }
    if (isnan(seen)) {
        return TL_FAIL(error, TL_RANGE, "the moment seen is NaN");
    }
    double parts = TL_MAX(seen, 0) * TL_SEEN_PARTS + 0.5;
    tl_claims claims = {.seen = parts < 0x1p63 ? (uint64_t)parts : TL_SEEN_NOW};
    return tl_world_submit_values(world, player, sequence, command, args, claims, error);
}
