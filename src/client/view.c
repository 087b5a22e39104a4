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
        if (replica->copies.items[slot].plan != NULL) {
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
