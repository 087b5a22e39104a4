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
    const tl_clock *clock = &client->clock;
    tl_client_stats stats = client->stats;
    if (clock->rate > 0) {
        stats.delay = clock->delay / clock->rate;
        stats.lead = (clock->ahead - clock->offset) / clock->rate;
    }
    return stats;
}

// ---- Entities

static const tl_guess *guess_of(const tl_client *client, tl_entity entity) {
    return client->overlay != NULL ? client->overlay->calls->find(client->overlay, entity) : NULL;
}

uint32_t tl_client_entity_count(const tl_client *client) {
    if (client->overlay == NULL) {
        return client->replica.count;
    }
    uint32_t count = 0;
    for (tl_entity entity = 0; (entity = tl_client_next_entity(client, entity)) != 0;) {
        count++;
    }
    return count;
}

// The ids of guessed spawns have slots beyond any of the replica's.
tl_entity tl_client_next_entity(const tl_client *client, tl_entity previous) {
    const tl_replica *replica = &client->replica;
    for (uint32_t slot = tl_replica_slot(previous) + 1; slot < replica->copies.count; slot++) {
        if (replica->copies.items[slot].plan != NULL &&
            tl_client_holds(client, tl_replica_id(replica, slot))) {
            return tl_replica_id(replica, slot);
        }
    }
    return client->overlay != NULL ? client->overlay->calls->next(client->overlay, previous) : 0;
}

bool tl_client_holds(const tl_client *client, tl_entity entity) {
    return tl_client_kind(client, entity) >= 0;
}

bool tl_client_owns(const tl_client *client, tl_entity entity) {
    const tl_guess *guess = guess_of(client, entity);
    if (guess != NULL && (guess->gone || guess->spawned)) {
        return !guess->gone && guess->owned;
    }
    const tl_copy *copy = tl_replica_find(&client->replica, entity);
    return copy != NULL && copy->owned;
}

int tl_client_kind(const tl_client *client, tl_entity entity) {
    const tl_guess *guess = guess_of(client, entity);
    if (guess != NULL) {
        return guess->gone ? -1 : guess->kind;
    }
    const tl_copy *copy = tl_replica_find(&client->replica, entity);
    return copy != NULL ? copy->kind : -1;
}

tl_value tl_client_get(const tl_client *client, tl_entity entity, int field) {
    int kind = tl_client_kind(client, entity);
    const tl_plan *plan = kind >= 0 ? tl_schema_plan(client->schema, TL_KIND, kind) : NULL;
    if (plan == NULL || field < 0 || field >= plan->shape.field_count) {
        return tl_none();
    }
    const tl_cell *cell =
        tl_guess_cell(guess_of(client, entity), tl_replica_find(&client->replica, entity), field);
    return cell != NULL ? tl_cell_value(plan->columns[field].format, *cell) : tl_none();
}
