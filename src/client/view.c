// What a game reads from its client.
#include "client/client.h"

const tl_schema *tl_client_schema(const tl_client *client) {
    return client->schema;
}

uint64_t tl_client_tick(const tl_client *client) {
    return client->receipts.newest.tick;
}

const char *tl_client_plane(const tl_client *client) {
    return client->plane;
}

tl_entity tl_client_avatar(const tl_client *client) {
    return tl_client_holds(client, client->avatar) ? client->avatar : 0;
}

tl_client_stats tl_client_get_stats(const tl_client *client) {
    return client->stats;
}

// ---- Entities

uint32_t tl_client_entity_count(const tl_client *client) {
    return client->replica.count;
}

tl_entity tl_client_next_entity(const tl_client *client, tl_entity previous) {
    const tl_replica *replica = &client->replica;
    for (uint32_t slot = tl_replica_slot(previous) + 1; slot < replica->copies.count; slot++) {
        if (replica->copies.items[slot].motion.count > 0) {
            return tl_replica_id(replica, slot);
        }
    }
    return 0;
}

bool tl_client_holds(const tl_client *client, tl_entity entity) {
    return tl_replica_find(&client->replica, entity) != NULL;
}

bool tl_client_owns(const tl_client *client, tl_entity entity) {
    const tl_copy *copy = tl_replica_find(&client->replica, entity);
    return copy != NULL && copy->owned;
}

int tl_client_kind(const tl_client *client, tl_entity entity) {
    const tl_copy *copy = tl_replica_find(&client->replica, entity);
    return copy != NULL ? copy->kind : -1;
}

tl_value tl_client_get(const tl_client *client, tl_entity entity, int field) {
    const tl_copy *copy = tl_replica_find(&client->replica, entity);
    if (copy == NULL || field < 0 || field >= copy->plan->shape.field_count) {
        return tl_none();
    }
    const tl_column *column = &copy->plan->columns[field];
    const tl_cell *row = tl_copy_row(copy, column->part);
    return row != NULL ? tl_cell_value(column->format, row[column->place]) : tl_none();
}

tl_pose tl_client_pose(const tl_client *client, tl_entity entity) {
    const tl_copy *copy = tl_replica_find(&client->replica, entity);
    if (copy == NULL) {
        return (tl_pose){0};
    }
    return tl_schema_pose(client->schema, tl_timeline_newest(&copy->motion)->motion.value);
}

// ---- Interpolation

// A packet can be late but never early, so the estimate follows early packets quickly and late
// ones slowly, unless they are so late that the server must have stalled.
void tl_client_observe_clock(tl_client *client, uint64_t tick, double now) {
    double rate = client->schema->settings.tick_rate;
    double error = (double)tick - now * rate - client->clock_offset;
    bool far = !client->has_clock || error > rate / 2 || error < -rate / 2;
    client->clock_offset += error * (far ? 1 : error > 0 ? 0.25 : 0.02);
    client->has_clock = true;
}

double tl_client_draw_tick(const tl_client *client, double now) {
    if (!client->has_clock) {
        return 0;
    }
    double rate = client->schema->settings.tick_rate;
    double delay = client->options.delay > 0 ? client->options.delay * rate : 2;
    return now * rate + client->clock_offset - delay;
}

static tl_pose blend(tl_pose from, tl_pose to, double part) {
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

// Whether a version and the next lie further apart than a quarter of the view's radius a tick.
static bool is_leap(const tl_schema *schema, const tl_received *from) {
    tl_pose before = tl_schema_pose(schema, from[0].motion.value);
    tl_pose after = tl_schema_pose(schema, from[1].motion.value);
    double most = schema->settings.view_radius / 4 * (double)(from[1].tick - from[0].tick);
    double dx = after.x - before.x;
    double dy = after.y - before.y;
    return dx * dx + dy * dy > most * most;
}

tl_pose tl_client_pose_at(const tl_client *client, tl_entity entity, double tick) {
    const tl_copy *copy = tl_replica_find(&client->replica, entity);
    if (copy == NULL) {
        return (tl_pose){0};
    }
    const tl_received *newest = tl_timeline_newest(&copy->motion);
    const tl_received *from = newest;
    while (from > copy->motion.versions && (double)from->tick > tick &&
           !is_leap(client->schema, from - 1)) {
        from--;
    }
    tl_pose pose = tl_schema_pose(client->schema, from->motion.value);
    if (from == newest || !(tick > (double)from->tick)) {
        return pose;
    }
    const tl_received *to = from + 1;
    double part = (tick - (double)from->tick) / (double)(to->tick - from->tick);
    return blend(pose, tl_schema_pose(client->schema, to->motion.value), part);
}
