// Moving a world to another schema, all or nothing.
//
// New stores are filled beside the old ones, which stay as they are, so giving up is a matter of
// pointing the records back. Meanwhile the old stores lie past the end of the world's array.
// Entities of a kind that has gone live there just long enough to be removed like any other,
// undoably.
#include "world/world.h"

#include "base/error.h"
#include "base/sort.h"
#include "world/queue.h"
#include "world/tiles.h"

// An entity whose kind has changed.
typedef struct migrant {
    tl_entity id; // first, for tl_compare_keys
    const tl_store *source;
    uint32_t row;
    uint64_t misfits; // a bit for each new field that its old value did not fit
} migrant;

typedef struct move {
    tl_world *world;
    const tl_migration *migration;
    const tl_schema *old_schema;
    tl_rules old_rules;
    tl_stores old_stores;
    TL_ARRAY(migrant) migrants;
} move;

static void point_records_at(tl_world *world, const tl_store *store, size_t kind) {
    for (uint32_t row = 0; row < store->count; row++) {
        tl_record *record = &world->records.items[store->records[row]];
        record->kind = (uint16_t)kind;
        record->row = row;
    }
}

static tl_value value_at(const tl_store *store, uint32_t row, int field) {
    tl_cell cell = store->cells[(size_t)field * store->capacity + row];
    return tl_cell_value(store->plan->columns[field].format, cell);
}

// ---- Entities

// Gives the entities of an old kind rows of initial values in the new kind of its name, if any.
static tl_status rehouse(const move *self, size_t old_kind, tl_error *error) {
    tl_world *world = self->world;
    const tl_store *source = self->old_stores.items[old_kind];
    int kind = tl_schema_find(world->schema, TL_KIND, source->plan->shape.name);
    if (kind < 0) {
        point_records_at(world, source, world->stores.count + old_kind);
        while (source->count > 0) {
            const tl_record *last = &world->records.items[source->records[source->count - 1]];
            TL_TRY(tl_entity_remove(world, last->id, error));
        }
    }
    for (uint32_t row = 0; row < source->count; row++) {
        if (!tl_store_make_room(world, world->stores.items[kind])) {
            return TL_OUT_OF_MEMORY(error);
        }
        tl_record *record = &world->records.items[source->records[row]];
        record->kind = (uint16_t)kind;
        tl_store_add_row(world, record, NULL);
    }
    return TL_OK;
}

// Needs no note for undoing, since the new stores are thrown away if anything fails.
static tl_status carry(tl_world *world, const tl_record *record, int field, tl_value value,
                       tl_error *error) {
    const tl_format *format = tl_world_plan(world, record->kind)->columns[field].format;
    tl_reference_rule rule = {.allow_removed = true};
    if (value.tag == TL_VALUE_NONE) {
        return TL_OK;
    }
    tl_cell made;
    TL_TRY(tl_world_check_references(world, format, value, rule, error));
    TL_TRY(tl_cell_make(&world->pool, format, value, &made, error));
    tl_cell *stored = tl_world_cell(world, record, field);
    tl_cell_release(&world->pool, format, *stored);
    *stored = made;
    return TL_OK;
}

static tl_status carry_kind(move *self, const tl_store *source, tl_error *error) {
    tl_world *world = self->world;
    if (source->count == 0) {
        return TL_OK;
    }
    const tl_plan *plan = tl_world_plan(world, world->records.items[source->records[0]].kind);
    bool changed = !tl_plan_equal(source->plan, plan);
    int origins[TL_MAX_FIELDS];
    int field_count = plan->shape.field_count;
    for (int field = 0; field < field_count; field++) {
        origins[field] = tl_shape_find(&source->plan->shape, plan->shape.fields[field].name);
    }
    for (uint32_t row = 0; row < source->count; row++) {
        const tl_record *record = &world->records.items[source->records[row]];
        migrant entity = {record->id, source, row, 0};
        for (int field = 0; field < field_count; field++) {
            tl_value value =
                origins[field] >= 0 ? value_at(source, row, origins[field]) : tl_none();
            tl_status status = carry(world, record, field, value, NULL);
            if (status == TL_NO_MEMORY) {
                return TL_OUT_OF_MEMORY(error);
            }
            entity.misfits |= status != TL_OK ? TL_BIT(field) : 0;
        }
        if (changed && !TL_PUSH(world->allocator, &self->migrants, entity)) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    return TL_OK;
}

static tl_status call_rule(const move *self, const migrant *entity, tl_error *error) {
    tl_world *world = self->world;
    const tl_shape *was = &entity->source->plan->shape;
    tl_value values[TL_MAX_FIELDS];
    for (int field = 0; field < was->field_count; field++) {
        values[field] = value_at(entity->source, entity->row, field);
    }
    const char *reason =
        self->migration->migrate(world->rules.context, world, entity->id, was, values);
    if (reason != NULL || world->rule_failed) {
        return TL_FAIL(error, TL_REFUSED, "migrating %s %llu: %s", was->name,
                       (unsigned long long)entity->id, reason != NULL ? reason : "the rule failed");
    }
    return TL_OK;
}

// Tries once more with each value that the rule has not replaced, this time to say what is wrong.
static tl_status check_misfits(tl_world *world, const migrant *entity, tl_error *error) {
    const tl_record *record = tl_world_record(world, entity->id);
    TL_EACH_BIT (field, record != NULL ? entity->misfits & ~world->fields_written : 0) {
        const tl_shape *shape = &tl_world_plan(world, record->kind)->shape;
        const char *name = shape->fields[field].name;
        int origin = tl_shape_find(&entity->source->plan->shape, name);
        tl_status status =
            carry(world, record, (int)field, value_at(entity->source, entity->row, origin), error);
        if (status != TL_OK) {
            tl_error_prefix(error, "%s.%s of entity %llu no longer fits", shape->name, name,
                            (unsigned long long)entity->id);
            return status;
        }
    }
    return TL_OK;
}

static tl_status move_entities(move *self, tl_error *error) {
    tl_world *world = self->world;
    for (size_t kind = 0; kind < self->old_stores.count; kind++) {
        TL_TRY(rehouse(self, kind, error));
    }
    for (size_t kind = 0; kind < self->old_stores.count; kind++) {
        TL_TRY(carry_kind(self, self->old_stores.items[kind], error));
    }
    tl_sort(self->migrants.items, self->migrants.count, sizeof(migrant), tl_compare_keys);
    for (size_t i = 0; i < self->migrants.count; i++) {
        const migrant *entity = &self->migrants.items[i];
        world->migrant = entity->id;
        world->fields_written = 0;
        if (self->migration->migrate != NULL && tl_entity_exists(world, entity->id)) {
            TL_TRY(call_rule(self, entity, error));
        }
        TL_TRY(check_misfits(world, entity, error));
    }
    return TL_OK;
}

// ---- The whole

static tl_status make_move(move *self, tl_error *error) {
    tl_world *world = self->world;
    const tl_stores *old = &self->old_stores;
    if (!tl_stores_create(world) ||
        !TL_RESERVE(world->allocator, &world->stores, world->stores.count + old->count)) {
        return TL_OUT_OF_MEMORY(error);
    }
    for (size_t kind = 0; kind < old->count; kind++) {
        world->stores.items[world->stores.count + kind] = old->items[kind];
    }
    TL_TRY(move_entities(self, error));
    return world->server != NULL ? world->renew_server(world->server, error) : TL_OK;
}

// A command keeps its bytes, so it can run only if it is declared as it was.
uint16_t tl_schema_follow_command(const tl_schema *schema, const tl_plan *command) {
    int number = tl_schema_find(schema, TL_COMMAND, command->shape.name);
    const tl_plan *plan = tl_schema_plan(schema, TL_COMMAND, number);
    return plan != NULL && tl_plan_equal(command, plan) ? (uint16_t)number : TL_OUTDATED_COMMAND;
}

// Players who had the game's radius get the new one.
static void follow_radius(tl_world *world, const tl_schema *old_schema) {
    int64_t before = 0;
    int64_t after = 0;
    (void)tl_world_radius(world, old_schema->settings.view_radius, &before, NULL);
    (void)tl_world_radius(world, world->schema->settings.view_radius, &after, NULL);
    for (size_t i = 0; i < world->members.count + world->accounts.count; i++) {
        tl_member *member = i < world->members.count
                                ? &world->members.items[i]
                                : &world->accounts.items[i - world->members.count];
        member->radius = member->radius == before ? after : member->radius;
    }
}

static void renumber_commands(tl_world *world, const tl_schema *old_schema) {
    uint16_t numbers[TL_MAX_SHAPES];
    size_t count = old_schema->plans[TL_COMMAND].count;
    for (size_t i = 0; i < count; i++) {
        numbers[i] =
            tl_schema_follow_command(world->schema, old_schema->plans[TL_COMMAND].items[i]);
    }
    tl_queue_renumber(world->queue, numbers, count);
}

static void go_back(const move *self) {
    tl_world *world = self->world;
    tl_stores_destroy(world, &world->stores);
    world->schema = self->old_schema;
    world->rules = self->old_rules;
    world->stores = self->old_stores;
    for (size_t kind = 0; kind < world->stores.count; kind++) {
        point_records_at(world, world->stores.items[kind], kind);
    }
}

tl_status tl_world_migrate(tl_world *world, const tl_migration *migration, tl_error *error) {
    if (migration == NULL || migration->schema == NULL) {
        return TL_FAIL(error, TL_INVALID, "a migration needs a schema");
    }
    TL_TRY(tl_settings_match(&world->schema->settings, &migration->schema->settings, error));
    TL_TRY(tl_world_check_schema(migration->schema, error));
    TL_TRY(tl_tiling_check_sharing(world, &migration->schema->settings, error));
    if (world->events.count > 0) {
        return TL_FAIL(error, TL_REFUSED, "events are waiting: try again after the next tick");
    }
    move self = {world, migration, world->schema, world->rules, world->stores, {0}};
    TL_TRY(tl_world_set_rules(world, &migration->rules, error));
    world->schema = migration->schema;
    world->stores = (tl_stores){0};

    tl_savepoint savepoint = tl_world_begin_rule(world);
    tl_status status = make_move(&self, error);
    world->migrant = 0;
    world->rule_failed = status != TL_OK;
    if (tl_world_end_rule(world, savepoint)) {
        renumber_commands(world, self.old_schema);
        follow_radius(world, self.old_schema);
        tl_stores_destroy(world, &self.old_stores);
    } else {
        go_back(&self);
    }
    tl_free(world->allocator, self.migrants.items);
    return status;
}
