// Where entities are at a moment: between ticks, and along steps.
#include "client/client.h"

double tl_client_draw_tick(const tl_client *client, double now) {
    return tl_clock_drawn(&client->clock, now);
}

// ---- Motion

static tl_pose pose_of(const tl_schema *schema, const tl_received *version) {
    return tl_schema_pose(schema, version->motion.value);
}

// Uses no version later than `newest`.
static tl_pose along_motion(const tl_schema *schema, const tl_copy *copy, const tl_received *newest,
                            double tick) {
    const tl_received *from = newest;
    while (from > copy->motion.versions && (double)from->tick > tick &&
           !tl_is_leap(schema, pose_of(schema, from - 1), pose_of(schema, from),
                       from->tick - from[-1].tick)) {
        from--;
    }
    if (from == newest || !(tick > (double)from->tick)) {
        return pose_of(schema, from);
    }
    double part = (tick - (double)from->tick) / (double)(from[1].tick - from->tick);
    return tl_pose_blend(pose_of(schema, from), pose_of(schema, from + 1), part);
}

// ---- Steps

static tl_pose on_step(const tl_schema *schema, const tl_act *act, uint64_t tick) {
    int32_t axes[TL_AXES];
    tl_act_pose(act, tick, axes);
    return tl_schema_pose(schema, axes);
}

tl_pose tl_act_pose_at(const tl_schema *schema, const tl_act *act, double tick) {
    if (!(tick < 0x1p63)) {
        return tl_schema_pose(schema, act->to);
    }
    uint64_t whole = tick > 0 ? (uint64_t)tick : 0;
    double part = TL_MAX(tick - (double)whole, 0);
    return tl_pose_blend(on_step(schema, act, whole), on_step(schema, act, whole + 1), part);
}

// The tick from which a version says where its entity is. A step counts from when it began, even
// if the packet that told of it came later.
static uint64_t in_force_from(const tl_received *version) {
    return tl_act_leads(version->act) ? version->act->began : version->tick;
}

// The pose under one of the public versions. Motions from `until` on belong to a later step.
static tl_pose pose_under(const tl_schema *schema, const tl_copy *copy, const tl_received *version,
                          uint64_t until, double tick) {
    if (tl_act_leads(version->act)) {
        return tl_act_pose_at(schema, version->act, tick);
    }
    const tl_received *newest = tl_timeline_at(&copy->motion, until - 1);
    return along_motion(schema, copy, newest != NULL ? newest : copy->motion.versions, tick);
}

static bool same_plane(const tl_act *a, const tl_act *b) {
    return a == NULL || b == NULL ||
           strcmp(tl_animation_destination(a->queue).plane,
                  tl_animation_destination(b->queue).plane) == 0;
}

tl_pose tl_copy_pose_at(const tl_schema *schema, const tl_copy *copy, double tick) {
    if (tl_copy_act(copy) == NULL) {
        return along_motion(schema, copy, tl_timeline_newest(&copy->motion), tick);
    }
    const tl_timeline *versions = &copy->rows[TL_PART_PUBLIC];
    const tl_received *version = tl_timeline_newest(versions);
    uint64_t until = UINT64_MAX;
    for (; version > versions->versions && (double)in_force_from(version) > tick; version--) {
        double since = (double)in_force_from(version);
        uint64_t earlier_until = tl_act_leads(version->act) ? version->tick : until;
        tl_pose before = pose_under(schema, copy, version - 1, earlier_until, since);
        tl_pose after = pose_under(schema, copy, version, until, since);
        if (tl_is_leap(schema, before, after, 1) || !same_plane(version[-1].act, version->act)) {
            tick = since;
            break;
        }
        until = earlier_until;
    }
    return pose_under(schema, copy, version, until, tick);
}

// ---- What a game asks

// False if no guess has a say. An infinite `tick` asks for the newest.
static bool is_foreseen(const tl_client *client, tl_entity entity, double tick, tl_sight *sight) {
    *sight = (tl_sight){0};
    return !tl_client_holds(client, entity) ||
           (client->overlay != NULL &&
            client->overlay->calls->look(client->overlay, entity, tick, sight));
}

tl_pose tl_client_pose_at(const tl_client *client, tl_entity entity, double tick) {
    tl_sight sight;
    return is_foreseen(client, entity, tick, &sight)
               ? sight.pose
               : tl_copy_pose_at(client->schema, tl_replica_find(&client->replica, entity), tick);
}

tl_pose tl_client_pose(const tl_client *client, tl_entity entity) {
    tl_sight sight;
    if (is_foreseen(client, entity, INFINITY, &sight)) {
        return sight.pose;
    }
    const tl_copy *copy = tl_replica_find(&client->replica, entity);
    if (!tl_act_leads(tl_copy_act(copy))) {
        return pose_of(client->schema, tl_timeline_newest(&copy->motion));
    }
    double guess = tl_clock_heard(&client->clock, client->now);
    uint64_t tick = client->receipts.newest.tick;
    tick = guess > (double)tick && guess < 0x1p63 ? (uint64_t)guess : tick;
    return on_step(client->schema, tl_copy_act(copy), tick);
}

const tl_act *tl_copy_act_at(const tl_copy *copy, double tick) {
    if (tl_copy_act(copy) == NULL) {
        return NULL;
    }
    const tl_timeline *versions = &copy->rows[TL_PART_PUBLIC];
    const tl_received *version = tl_timeline_newest(versions);
    while (version > versions->versions && version->act != NULL &&
           (double)version->act->began > tick) {
        version--;
    }
    return version->act;
}

static tl_sight steps_at(const tl_client *client, tl_entity entity, double tick) {
    tl_sight sight;
    if (!is_foreseen(client, entity, tick, &sight)) {
        sight.act = tl_copy_act_at(tl_replica_find(&client->replica, entity), tick);
        sight.tick = tick;
    }
    return sight;
}

const tl_animation *tl_client_animation(const tl_client *client, tl_entity entity, double tick,
                                        uint64_t *began) {
    return tl_act_queue(steps_at(client, entity, tick).act, began);
}

double tl_client_elapsed(const tl_client *client, tl_entity entity, double tick) {
    tl_sight sight = steps_at(client, entity, tick);
    double ticks = sight.tick - (sight.act != NULL ? (double)sight.act->began : 0);
    return ticks > 0 ? ticks / client->schema->settings.tick_rate : 0;
}
