// Entities and their fields. Every write goes through here, and leaves a mark for replication.
#include "world/world.h"

#include "base/error.h"
#include "wire/motion.h"

#include <math.h>

#define SERIAL_MASK (TL_BIT(48) - 1)

// ---- Stores

static const tl_format *format_of(const tl_store *store, int field) {
    return store->plan->columns[field].format;
}

bool tl_stores_create(tl_world *world) {
    for (size_t kind = 0; kind < world->schema->plans[TL_KIND].count; kind++) {
        const tl_plan *plan = world->schema->plans[TL_KIND].items[kind];
        size_t size = sizeof(tl_store) + (size_t)plan->shape.field_count * sizeof(tl_cell);
        tl_store *store = tl_allocate(world->allocator, 1, size);
        if (store == NULL || !TL_PUSH(world->allocator, &world->stores, store)) {
            tl_free(world->allocator, store);
            return false;
        }
        store->plan = plan;
        for (int field = 0; field < plan->shape.field_count; field++) {
            if (tl_cell_make(&world->pool, format_of(store, field),
                             plan->shape.fields[field].initial, &store->initial[field],
                             NULL) != TL_OK) {
                return false;
            }
        }
    }
    return true;
}

void tl_stores_destroy(tl_world *world) {
    for (size_t kind = 0; kind < world->stores.count; kind++) {
        tl_store *store = world->stores.items[kind];
        for (int field = 0; field < store->plan->shape.field_count; field++) {
            const tl_format *format = format_of(store, field);
            tl_cell_release(&world->pool, format, store->initial[field]);
            for (size_t row = 0; row < store->count; row++) {
                tl_cell_release(&world->pool, format,
                                store->cells[(size_t)field * store->capacity + row]);
            }
        }
        tl_free(world->allocator, store->cells);
        tl_free(world->allocator, store->records);
        tl_free(world->allocator, store);
    }
    tl_free(world->allocator, world->stores.items);
}

static bool grow_store(const tl_allocator *allocator, tl_store *store) {
    size_t fields = (size_t)store->plan->shape.field_count;
    size_t capacity = (size_t)store->capacity + store->capacity / 2 + 8;
    uint32_t *records = tl_reallocate(allocator, store->records, capacity * sizeof *records);
    if (records == NULL) {
        return false;
    }
    store->records = records;
    tl_cell *cells = tl_allocate(allocator, capacity, fields * sizeof *cells);
    if (cells == NULL) {
        return false;
    }
    for (size_t field = 0; field < fields && store->count > 0; field++) {
        memcpy(cells + field * capacity, store->cells + field * store->capacity,
               store->count * sizeof *cells);
    }
    tl_free(allocator, store->cells);
    store->cells = cells;
    store->capacity = (uint32_t)capacity;
    return true;
}

void tl_world_gather(const tl_world *world, const tl_record *record, const tl_part *part,
                     tl_cell *row) {
    for (int i = 0; i < part->count; i++) {
        row[i] = *tl_world_cell(world, record, part->fields[i]);
    }
}

// ---- Life

static void mark(tl_world *world, tl_record *record, int changes) {
    if (record->changes == 0) {
        world->changed.items[world->changed.count++] = (uint32_t)(record - world->records.items);
    }
    record->changes |= (uint8_t)changes;
}

static tl_status missing(tl_entity entity, tl_error *error) {
    return TL_FAIL(error, TL_NOT_FOUND, "entity %llu does not exist, or was removed",
                   (unsigned long long)entity);
}

static inline tl_status require(const tl_world *world, tl_entity entity, tl_record **record,
                                tl_error *error) {
    *record = tl_world_record(world, entity);
    return *record != NULL ? TL_OK : missing(entity, error);
}

static inline tl_status quantise_pose(const tl_schema *schema, tl_pose pose, int32_t axes[TL_AXES],
                                      tl_error *error) {
    const double position[] = {pose.x, pose.y, pose.z};
    for (int axis = TL_X; axis <= TL_Z; axis++) {
        int64_t steps = 0;
        if (!tl_quantise(schema->scale, position[axis], &steps) || steps > schema->extent ||
            steps < -schema->extent) {
            return TL_FAIL(error, TL_RANGE, "%c is %.14g, outside the world's extent of %.14g",
                           "xyz"[axis], position[axis], schema -> settings.extent);
        }
        axes[axis] = (int32_t)steps;
    }
    int bits = schema->settings.facing_bits;
    uint32_t heading = 0;
    if (!tl_quantise_angle(pose.facing, 1U << bits, &heading)) {
        return TL_FAIL(error, TL_RANGE, "facing is %s", isnan(pose.facing) ? "NaN" : "infinite");
    }
    axes[TL_FACING] = tl_wrap(heading, bits);
    return TL_OK;
}

// Makes sure of a spare record, and of a row in the store.
static bool make_room(tl_world *world, tl_store *store) {
    if (world->spare_record == TL_ABSENT) {
        if (!TL_RESERVE(world->allocator, &world->changed, world->records.count + 1) ||
            !TL_PUSH(world->allocator, &world->records, (tl_record){.row = TL_ABSENT})) {
            return false;
        }
        world->spare_record = (uint32_t)world->records.count - 1;
    }
    return store->count < store->capacity || grow_store(world->allocator, store);
}

static tl_status spawn(tl_world *world, int kind, tl_plane plane, tl_pose pose, tl_error *error) {
    if ((size_t)kind >= world->stores.count) {
        return TL_FAIL(error, TL_NOT_FOUND, "there is no kind %d", kind);
    }
    if (world->record_of.count == TL_MAX_ENTITIES || (~world->last_entity & SERIAL_MASK) == 0) {
        return TL_FAIL(error, TL_FULL, "a world has at most %d entities", TL_MAX_ENTITIES);
    }
    tl_record made = {.id = world->last_entity + 1, .plane = plane, .kind = (uint16_t)kind};
    TL_TRY(tl_world_check_plane(world, plane, error));
    TL_TRY(quantise_pose(world->schema, pose, made.pose, error));
    tl_store *store = world->stores.items[kind];
    if (!make_room(world, store) ||
        !tl_directory_add(&world->record_of, world->allocator, made.id, world->spare_record)) {
        return TL_OUT_OF_MEMORY(error);
    }
    uint32_t index = world->spare_record;
    made.seat = tl_grid_insert(&world->grid, index, plane, made.pose[TL_X], made.pose[TL_Y]);
    if (made.seat == TL_ABSENT) {
        tl_directory_remove(&world->record_of, made.id);
        return TL_OUT_OF_MEMORY(error);
    }

    tl_record *record = &world->records.items[index];
    world->spare_record = record->row;
    world->last_entity = made.id;
    made.changes = record->changes;
    made.row = store->count++;
    *record = made;
    store->records[made.row] = index;
    for (int field = 0; field < store->plan->shape.field_count; field++) {
        *tl_world_cell(world, record, field) =
            tl_cell_retain(format_of(store, field), store->initial[field]);
    }
    mark(world, record, TL_CHANGED_ENTITY);
    return TL_OK;
}

tl_entity tl_entity_spawn(tl_world *world, int kind, tl_plane plane, tl_pose pose,
                          tl_error *error) {
    return spawn(world, kind, plane, pose, error) == TL_OK ? world->last_entity : 0;
}

tl_status tl_entity_remove(tl_world *world, tl_entity entity, tl_error *error) {
    tl_record *record = NULL;
    TL_TRY(require(world, entity, &record, error));

    // The store's last row fills the hole.
    tl_store *store = world->stores.items[record->kind];
    uint32_t last_index = store->records[--store->count];
    tl_record *last = &world->records.items[last_index];
    for (int field = 0; field < store->plan->shape.field_count; field++) {
        tl_cell *cell = tl_world_cell(world, record, field);
        tl_cell_release(&world->pool, format_of(store, field), *cell);
        *cell = *tl_world_cell(world, last, field);
    }
    last->row = record->row;
    store->records[last->row] = last_index;

    tl_grid_remove(&world->grid, record->seat);
    tl_directory_remove(&world->record_of, entity);
    mark(world, record, TL_CHANGED_ENTITY);
    *record = (tl_record){.row = world->spare_record, .changes = record->changes};
    world->spare_record = (uint32_t)(record - world->records.items);
    return TL_OK;
}

bool tl_entity_exists(const tl_world *world, tl_entity entity) {
    return tl_world_record(world, entity) != NULL;
}

int tl_entity_kind(const tl_world *world, tl_entity entity) {
    const tl_record *record = tl_world_record(world, entity);
    return record != NULL ? record->kind : -1;
}

// ---- Place and owner

tl_pose tl_entity_pose(const tl_world *world, tl_entity entity) {
    const tl_record *record = tl_world_record(world, entity);
    return record != NULL ? tl_schema_pose(world->schema, record->pose) : (tl_pose){0};
}

static inline tl_status reseat(tl_world *world, tl_record *record, tl_plane plane,
                               const int32_t pose[TL_AXES], tl_error *error) {
    if (plane == record->plane && tl_grid_shuffle(&world->grid, record->seat, record->pose, pose)) {
        return TL_OK;
    }
    uint32_t seat = tl_grid_move(&world->grid, record->seat, plane, pose[TL_X], pose[TL_Y]);
    if (seat == TL_ABSENT) {
        return TL_OUT_OF_MEMORY(error);
    }
    record->seat = seat;
    mark(world, record, TL_CHANGED_SEAT);
    return TL_OK;
}

tl_status tl_entity_move(tl_world *world, tl_entity entity, tl_pose pose, tl_error *error) {
    tl_record *record = NULL;
    int32_t axes[TL_AXES] = {0};
    TL_TRY(require(world, entity, &record, error));
    TL_TRY(quantise_pose(world->schema, pose, axes, error));
    if (memcmp(axes, record->pose, sizeof axes) != 0) {
        TL_TRY(reseat(world, record, record->plane, axes, error));
        memcpy(record->pose, axes, sizeof axes);
        mark(world, record, TL_CHANGED_POSE);
    }
    return TL_OK;
}

tl_plane tl_entity_plane(const tl_world *world, tl_entity entity) {
    const tl_record *record = tl_world_record(world, entity);
    return record != NULL ? record->plane : 0;
}

tl_status tl_entity_set_plane(tl_world *world, tl_entity entity, tl_plane plane, tl_error *error) {
    tl_record *record = NULL;
    TL_TRY(require(world, entity, &record, error));
    TL_TRY(tl_world_check_plane(world, plane, error));
    if (plane != record->plane) {
        TL_TRY(reseat(world, record, plane, record->pose, error));
        record->plane = plane;
    }
    return TL_OK;
}

tl_player tl_entity_owner(const tl_world *world, tl_entity entity) {
    const tl_record *record = tl_world_record(world, entity);
    return record != NULL ? record->owner : 0;
}

tl_status tl_entity_set_owner(tl_world *world, tl_entity entity, tl_player owner, tl_error *error) {
    tl_record *record = NULL;
    tl_member *member = NULL;
    TL_TRY(require(world, entity, &record, error));
    if (owner != 0) {
        TL_TRY(tl_world_require_member(world, owner, &member, error));
    }
    record->owner = owner;
    mark(world, record, TL_CHANGED_OWNER);
    return TL_OK;
}

// ---- Fields

static tl_status check_reference(const tl_world *world, const tl_type *type, tl_value value,
                                 tl_reference_rule rule, tl_error *error) {
    if (value.tag != TL_VALUE_ENTITY && rule.sender == 0) {
        return TL_OK;
    }
    // These reach the sender of a command, who must not learn ids.
    const tl_record *record = tl_world_record(world, value.entity);
    if (record == NULL) {
        return rule.allow_removed ? TL_OK : TL_FAIL(error, TL_NOT_FOUND, "the entity is gone");
    }
    const char *kind = tl_world_plan(world, record->kind)->shape.name;
    if (type->kind != NULL && strcmp(type->kind, kind) != 0) {
        return TL_FAIL(error, TL_INVALID, "expected kind \"%s\", got \"%s\"", type->kind, kind);
    }
    if (type->owned && rule.sender != 0 && record->owner != rule.sender) {
        return TL_FAIL(error, TL_REFUSED, "you do not own that entity");
    }
    return TL_OK;
}

tl_status tl_world_check_references(const tl_world *world, const tl_format *format, tl_value value,
                                    tl_reference_rule rule, tl_error *error) {
    if (!format->refers) {
        return TL_OK;
    }
    if (format->item == NULL) {
        return check_reference(world, &format->type, value, rule, error);
    }
    for (uint32_t i = 0; i < TL_MIN(value.count, format->type.limit); i++) {
        TL_TRY(check_reference(world, &format->item->type, tl_value_item(value, i), rule, error));
    }
    return TL_OK;
}

// A field on its way to a new value.
typedef struct field_write {
    tl_record *record;
    const tl_plan *plan;
    int field;
    const tl_format *format;
    tl_cell *stored;
    tl_cell made;
} field_write;

static tl_status blame(const field_write *write, tl_status status, tl_error *error) {
    if (status != TL_OK) {
        const tl_shape *shape = &write->plan->shape;
        tl_error_prefix(error, "%s.%s", shape->name, shape->fields[write->field].name);
    }
    return status;
}

// `incoming` is what the write adds, as a value of the field's type.
static tl_status begin_write(tl_world *world, tl_entity entity, int field, tl_value incoming,
                             field_write *write, tl_error *error) {
    TL_TRY(require(world, entity, &write->record, error));
    write->plan = tl_world_plan(world, write->record->kind);
    if (field < 0 || field >= write->plan->shape.field_count) {
        return TL_FAIL(error, TL_NOT_FOUND, "kind \"%s\" has no field %d", write->plan->shape.name,
                       field);
    }
    write->field = field;
    write->format = write->plan->columns[field].format;
    write->stored = tl_world_cell(world, write->record, field);
    tl_reference_rule rule = {0};
    return blame(write, tl_world_check_references(world, write->format, incoming, rule, error),
                 error);
}

// `status` is that of making the new cell.
static tl_status end_write(tl_world *world, const field_write *write, tl_status status,
                           tl_error *error) {
    TL_TRY(blame(write, status, error));
    int part = write->plan->columns[write->field].part;
    if (part != TL_PART_UNSENT && !tl_cell_equal(write->format, *write->stored, write->made)) {
        mark(world, write->record, 1 << part);
    }
    tl_cell_release(&world->pool, write->format, *write->stored);
    *write->stored = write->made;
    return TL_OK;
}

tl_value tl_entity_get(const tl_world *world, tl_entity entity, int field) {
    const tl_record *record = tl_world_record(world, entity);
    const tl_plan *plan = record != NULL ? tl_world_plan(world, record->kind) : NULL;
    if (plan == NULL || field < 0 || field >= plan->shape.field_count) {
        return tl_none();
    }
    return tl_cell_value(plan->columns[field].format, *tl_world_cell(world, record, field));
}

tl_status tl_entity_set(tl_world *world, tl_entity entity, int field, tl_value value,
                        tl_error *error) {
    field_write write = {0};
    TL_TRY(begin_write(world, entity, field, value, &write, error));
    if (value.tag == TL_VALUE_NONE) {
        value = write.plan->shape.fields[field].initial;
    }
    tl_status status = tl_cell_make(&world->pool, write.format, value, &write.made, error);
    return end_write(world, &write, status, error);
}

tl_status tl_entity_splice(tl_world *world, tl_entity entity, int field, uint32_t index,
                           uint32_t remove, tl_value insert, tl_error *error) {
    field_write write = {0};
    TL_TRY(begin_write(world, entity, field, insert, &write, error));
    tl_status status = tl_cell_splice(&world->pool, write.format, *write.stored, index, remove,
                                      insert, &write.made, error);
    return end_write(world, &write, status, error);
}

tl_status tl_entity_put(tl_world *world, tl_entity entity, int field, tl_value key, tl_value item,
                        tl_error *error) {
    field_write write = {0};
    const tl_value pair[] = {key, item};
    TL_TRY(begin_write(world, entity, field, tl_map(pair, 1), &write, error));
    tl_status status =
        tl_cell_put(&world->pool, write.format, *write.stored, key, item, &write.made, error);
    return end_write(world, &write, status, error);
}
