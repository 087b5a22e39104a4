// Entities and their fields. Every write goes through here, and leaves a mark for replication
// and a note for undoing. Undoing takes back the marks too, so that no viewer learns of it.
#include "world/world.h"

#include "base/error.h"
#include "world/showing.h"

#define SERIAL_MASK (TL_BIT(48) - 1)

// ---- Life

static uint32_t index_of(const tl_world *world, const tl_record *record) {
    return (uint32_t)(record - world->records.items);
}

static void note_owner(tl_world *world, const tl_record *record) {
    if (world->scene != NULL && record->owner != 0) {
        world->scene_hooks->own(world, index_of(world, record));
    }
}

// A record as it was.
typedef struct record_note {
    tl_record record;
    uint32_t index;
    bool arrived;
} record_note;

static record_note note_record(const tl_world *world, const tl_record *record) {
    return (record_note){*record, index_of(world, record),
                         record->id != 0 && tl_grid_has_arrived(&world->grid, record->seat)};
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

// Makes sure of a spare record, and of a row in the store.
static bool make_room(tl_world *world, tl_store *store) {
    if (world->spare_record == TL_ABSENT) {
        if (!TL_RESERVE(world->allocator, &world->changed, world->records.count + 1) ||
            !TL_PUSH(world->allocator, &world->records, (tl_record){.row = TL_ABSENT})) {
            return false;
        }
        world->spare_record = (uint32_t)world->records.count - 1;
    }
    return tl_store_make_room(world, store);
}

// Makes a record spare, and hands over its cells.
static void vacate(tl_world *world, tl_record *record, tl_cell *cells) {
    tl_store_take_row(world, record, cells);
    tl_grid_remove(&world->grid, record->seat);
    tl_directory_remove(&world->record_of, record->id);
    *record = (tl_record){.row = world->spare_record, .changes = record->changes};
    world->spare_record = index_of(world, record);
}

static void forget_belongings(tl_world *world, tl_entity entity) {
    tl_holder holder = {TL_HELD_BY_ENTITY, entity};
    tl_data_forget(world, holder);
    tl_showing_forget(world, holder);
    tl_timers_forget(world, entity);
    tl_cast_forget(world, entity);
}

static void undo_spawn(tl_world *world, const void *note) {
    const record_note *was = note;
    tl_record *record = &world->records.items[was->index];
    int kind = record->kind;
    forget_belongings(world, record->id);
    tl_cell cells[TL_MAX_FIELDS];
    vacate(world, record, cells);
    tl_store_release_row(world, kind, cells);
    tl_world_unmark(world, record, was->record.changes);
    world->last_entity--;
}

tl_status tl_world_add_entity(tl_world *world, tl_record made, tl_error *error) {
    static const tl_undo_action spawning = {undo_spawn, NULL};
    tl_store *store = world->stores.items[made.kind];
    if (!tl_undo_reserve(world, sizeof(record_note)) || !make_room(world, store) ||
        !tl_directory_add(&world->record_of, world->allocator, made.id, world->spare_record)) {
        return TL_OUT_OF_MEMORY(error);
    }
    uint32_t index = world->spare_record;
    made.seat = tl_grid_insert(&world->grid, index, made.plane, made.pose[TL_X], made.pose[TL_Y]);
    if (made.seat == TL_ABSENT) {
        tl_directory_remove(&world->record_of, made.id);
        return TL_OUT_OF_MEMORY(error);
    }

    tl_record *record = &world->records.items[index];
    record_note note = note_record(world, record);
    world->spare_record = record->row;
    world->last_entity = made.id;
    made.changes = record->changes;
    *record = made;
    tl_store_add_row(world, record, NULL);
    tl_undo_push(world, &spawning, &note, sizeof note);
    tl_world_mark(world, record, TL_CHANGED_ENTITY);
    return TL_OK;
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
    TL_TRY(tl_schema_axes(world->schema, pose, made.pose, error));
    return tl_world_add_entity(world, made, error);
}

tl_entity tl_entity_spawn(tl_world *world, int kind, tl_plane plane, tl_pose pose,
                          tl_error *error) {
    return spawn(world, kind, plane, pose, error) == TL_OK ? world->last_entity : 0;
}

typedef struct removal_note {
    record_note was;
    tl_cell cells[TL_MAX_FIELDS]; // only those of its kind are logged
} removal_note;

// Spare records are a stack, so its own is on top again; and each container has held it before.
static void undo_removal(tl_world *world, const void *note) {
    const record_note *was = note;
    tl_record *record = &world->records.items[was->index];
    world->spare_record = record->row;
    tl_world_unmark(world, record, was->record.changes);
    *record = was->record;
    tl_store_add_row(world, record, (const tl_cell *)(was + 1));
    (void)tl_directory_add(&world->record_of, world->allocator, record->id, was->index);
    tl_grid_restore(&world->grid, record->seat, was->index, record->plane, record->pose,
                    was->arrived);
    note_owner(world, record);
}

static void keep_removal(tl_world *world, const void *note) {
    const record_note *was = note;
    tl_store_release_row(world, was->record.kind, (const tl_cell *)(was + 1));
    forget_belongings(world, was->record.id);
}

tl_status tl_entity_remove(tl_world *world, tl_entity entity, tl_error *error) {
    static const tl_undo_action removing = {undo_removal, keep_removal};
    tl_record *record = NULL;
    TL_TRY(require(world, entity, &record, error));
    size_t fields = (size_t)tl_world_plan(world, record->kind)->shape.field_count;
    size_t size = offsetof(removal_note, cells) + fields * sizeof(tl_cell);
    if (!tl_undo_reserve(world, size)) {
        return TL_OUT_OF_MEMORY(error);
    }
    removal_note note;
    note.was = note_record(world, record);
    tl_world_mark(world, record, TL_CHANGED_ENTITY);
    tl_world_touch(world, TL_SUBJECT_ENTITY, entity);
    vacate(world, record, note.cells);
    tl_undo_push(world, &removing, &note, size);
    return TL_OK;
}

bool tl_entity_exists(const tl_world *world, tl_entity entity) {
    return tl_world_record(world, entity) != NULL;
}

tl_status tl_world_check_entity(const tl_world *world, tl_entity entity, tl_error *error) {
    return tl_entity_exists(world, entity) ? TL_OK : missing(entity, error);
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

typedef struct move_note {
    int32_t pose[TL_AXES];
    tl_plane plane;
    uint32_t index;
    uint32_t seat;
    uint8_t changes;
    bool arrived; // noted only if the seat changes
} move_note;

static void undo_move(tl_world *world, const void *note) {
    const move_note *was = note;
    tl_record *record = &world->records.items[was->index];
    if (record->seat == was->seat) {
        tl_grid_shuffle(&world->grid, record->seat, record->pose, was->pose);
    } else {
        // The new seat was taken before the old one was left.
        tl_grid_restore(&world->grid, was->seat, was->index, was->plane, was->pose, was->arrived);
        tl_grid_remove(&world->grid, record->seat);
    }
    memcpy(record->pose, was->pose, sizeof record->pose);
    record->plane = was->plane;
    record->seat = was->seat;
    tl_world_unmark(world, record, was->changes);
}

static move_note note_move(const tl_world *world, const tl_record *record) {
    move_note note = {.plane = record->plane,
                      .index = index_of(world, record),
                      .seat = record->seat,
                      .changes = record->changes};
    memcpy(note.pose, record->pose, sizeof note.pose);
    return note;
}

static tl_status place(tl_world *world, tl_record *record, tl_plane plane,
                       const int32_t pose[TL_AXES], tl_error *error) {
    static const tl_undo_action moving = {undo_move, NULL};
    move_note note = note_move(world, record);
    if (!tl_undo_reserve(world, sizeof note)) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (plane != record->plane ||
        !tl_grid_shuffle(&world->grid, record->seat, record->pose, pose)) {
        note.arrived = tl_grid_has_arrived(&world->grid, record->seat);
        uint32_t seat = tl_grid_move(&world->grid, record->seat, plane, pose[TL_X], pose[TL_Y]);
        if (seat == TL_ABSENT) {
            return TL_OUT_OF_MEMORY(error);
        }
        record->seat = seat;
        record->plane = plane;
        tl_world_mark(world, record, TL_CHANGED_SEAT);
    }
    tl_undo_push(world, &moving, &note, sizeof note);
    return TL_OK;
}

static inline tl_status put(tl_world *world, tl_record *record, tl_plane plane,
                            const int32_t pose[TL_AXES], int changes, tl_error *error) {
    if (plane == record->plane && memcmp(pose, record->pose, sizeof record->pose) == 0) {
        return TL_OK;
    }
    bool needs_no_note = world->undo.depth == 0 && plane == record->plane;
    if (!needs_no_note || !tl_grid_shuffle(&world->grid, record->seat, record->pose, pose)) {
        TL_TRY(place(world, record, plane, pose, error));
    }
    memmove(record->pose, pose, sizeof record->pose);
    tl_world_mark(world, record, changes);
    return TL_OK;
}

tl_status tl_world_put(tl_world *world, tl_record *record, tl_plane plane,
                       const int32_t pose[TL_AXES], int changes, tl_error *error) {
    return put(world, record, plane, pose, changes, error);
}

static inline tl_status relocate(tl_world *world, tl_record *record, tl_plane plane,
                                 const int32_t pose[TL_AXES], tl_error *error) {
    if (tl_act_leads(tl_cast_act(&world->cast, record->id))) {
        return tl_cast_overrule(world, record->id, plane, pose, error);
    }
    return put(world, record, plane, pose, TL_CHANGED_POSE, error);
}

tl_status tl_entity_move(tl_world *world, tl_entity entity, tl_pose pose, tl_error *error) {
    tl_record *record = NULL;
    int32_t axes[TL_AXES] = {0};
    TL_TRY(require(world, entity, &record, error));
    TL_TRY(tl_schema_axes(world->schema, pose, axes, error));
    return relocate(world, record, record->plane, axes, error);
}

tl_plane tl_entity_plane(const tl_world *world, tl_entity entity) {
    const tl_record *record = tl_world_record(world, entity);
    return record != NULL ? record->plane : 0;
}

tl_status tl_entity_set_plane(tl_world *world, tl_entity entity, tl_plane plane, tl_error *error) {
    tl_record *record = NULL;
    TL_TRY(require(world, entity, &record, error));
    TL_TRY(tl_world_check_plane(world, plane, error));
    return relocate(world, record, plane, record->pose, error);
}

tl_player tl_entity_owner(const tl_world *world, tl_entity entity) {
    const tl_record *record = tl_world_record(world, entity);
    return record != NULL ? record->owner : 0;
}

static void undo_owner(tl_world *world, const void *note) {
    const record_note *was = note;
    tl_record *record = &world->records.items[was->index];
    record->owner = was->record.owner;
    note_owner(world, record);
    tl_world_unmark(world, record, was->record.changes);
}

tl_status tl_entity_set_owner(tl_world *world, tl_entity entity, tl_player owner, tl_error *error) {
    static const tl_undo_action giving = {undo_owner, NULL};
    tl_record *record = NULL;
    tl_member *member = NULL;
    TL_TRY(require(world, entity, &record, error));
    if (owner != 0) {
        TL_TRY(tl_world_require_member(world, owner, &member, error));
    }
    record_note note = note_record(world, record);
    if (!tl_undo_reserve(world, sizeof note)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_undo_push(world, &giving, &note, sizeof note);
    record->owner = owner;
    note_owner(world, record);
    tl_world_mark(world, record, TL_CHANGED_OWNER);
    return TL_OK;
}

typedef struct priority_note {
    tl_entity entity;
    int8_t priority;
} priority_note;

static void undo_priority(tl_world *world, const void *note) {
    const priority_note *was = note;
    tl_world_record(world, was->entity)->priority = was->priority;
}

int tl_entity_priority(const tl_world *world, tl_entity entity) {
    const tl_record *record = tl_world_record(world, entity);
    return record != NULL ? record->priority : 0;
}

tl_status tl_entity_set_priority(tl_world *world, tl_entity entity, int priority, tl_error *error) {
    static const tl_undo_action ranking = {undo_priority, NULL};
    tl_record *record = NULL;
    TL_TRY(require(world, entity, &record, error));
    if (priority < -TL_MAX_PRIORITY || priority > TL_MAX_PRIORITY) {
        return TL_FAIL(error, TL_RANGE, "a priority is from %d to %d, not %d", -TL_MAX_PRIORITY,
                       TL_MAX_PRIORITY, priority);
    }
    priority_note note = {entity, record->priority};
    if (!tl_undo_reserve(world, sizeof note)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_undo_push(world, &ranking, &note, sizeof note);
    tl_world_touch(world, TL_SUBJECT_ENTITY, entity);
    record->priority = (int8_t)priority;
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
    if (type->owned && rule.sender != 0 && !tl_owner_is(record->owner, rule.sender)) {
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

typedef struct write_note {
    uint32_t index;
    uint8_t field;
    uint8_t changes;
    const tl_format *format; // NULL if an earlier note has the value to go back to
    tl_cell cell;
} write_note;

static void undo_write(tl_world *world, const void *note) {
    const write_note *was = note;
    tl_record *record = &world->records.items[was->index];
    if (was->format != NULL) {
        tl_cell *stored = tl_world_cell(world, record, was->field);
        tl_cell_release(&world->pool, was->format, *stored);
        *stored = was->cell;
    }
    tl_world_unmark(world, record, was->changes);
}

static void keep_write(tl_world *world, const void *note) {
    const write_note *was = note;
    if (was->format != NULL) {
        tl_cell_release(&world->pool, was->format, was->cell);
    }
}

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
    if (!tl_undo_reserve(world, sizeof(write_note))) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_world_touch(world, TL_SUBJECT_ENTITY, entity);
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
    static const tl_undo_action writing = {undo_write, keep_write};
    TL_TRY(blame(write, status, error));
    write_note note = {index_of(world, write->record), (uint8_t)write->field,
                       write->record->changes, write->format, *write->stored};
    int part = write->plan->columns[write->field].part;
    if (part != TL_PART_UNSENT && !tl_cell_equal(write->format, *write->stored, write->made)) {
        tl_world_mark(world, write->record, 1 << part);
    }
    if (write->record->id == world->migrant) {
        world->fields_written |= TL_BIT(write->field);
    }
    *write->stored = write->made;

    // A list that is built item by item must not leave a copy behind for each.
    tl_type_tag tag = write->plan->shape.fields[write->field].type.tag;
    if ((tag == TL_LIST || tag == TL_MAP || tag == TL_STRING) &&
        tl_undo_has_recent(world, &writing, &note, offsetof(write_note, changes))) {
        keep_write(world, &note);
        note.format = NULL;
    }
    tl_undo_push(world, &writing, &note, sizeof note);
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
