// Entities in a snapshot, by ascending id. Each is padded to whole bytes, so that those which are
// alike compress well.
#include "base/sort.h"
#include "store/parts.h"

static void save_act(const tl_act *act, tl_writer *writer) {
    tl_write_flag(writer, act->leads);
    tl_write_count(writer, act->began);
    tl_write_aligned(writer, tl_animation_serialise(act->queue));
}

static tl_status load_act(tl_world *world, tl_entity entity, tl_reader *reader, tl_error *error) {
    bool leads = tl_read_flag(reader);
    uint64_t began = tl_read_count(reader, world->tick);
    tl_bytes bytes = tl_read_aligned(reader);
    const tl_animation *queue = tl_animation_deserialise(bytes, world->allocator, error);
    return queue != NULL
               ? tl_cast_impose(world, tl_world_record(world, entity), queue, began, leads, error)
               : error->status;
}

static void save_entity(const tl_world *world, const tl_record *record, tl_entity previous,
                        tl_writer *writer) {
    const tl_plan *plan = tl_world_plan(world, record->kind);
    for (int axis = 0; axis < TL_AXES; axis++) {
        tl_write(writer, (uint32_t)record->pose[axis], 32);
    }
    tl_write_count(writer, record->id - previous - 1);
    tl_write_count(writer, record->kind);
    tl_write_count(writer, record->plane);
    tl_write_count(writer, record->owner);
    tl_write_signed(writer, record->priority);
    for (int field = 0; field < plan->shape.field_count; field++) {
        tl_cell_write(writer, plan->columns[field].format, *tl_world_cell(world, record, field),
                      NULL);
    }
    const tl_act *act = tl_cast_act(&world->cast, record->id);
    if (tl_write_flag(writer, act != NULL)) {
        save_act(act, writer);
    }
    tl_write_padding(writer);
}

typedef struct leaf_place {
    uint64_t key; // first, for tl_compare_keys
    uint32_t leaf;
} leaf_place;

// Ids lie in order within the leaves of their directory, so only those need sorting.
void tl_save_entities(const tl_world *world, tl_writer *writer) {
    const tl_directory *directory = &world->record_of;
    leaf_place *places =
        tl_allocate(writer->allocator, directory->leaf_of.count + 1, sizeof *places);
    if (places == NULL) {
        writer->failed = true;
        return;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < directory->leaf_of.capacity; i++) {
        tl_table_entry entry = directory->leaf_of.entries[i];
        if (entry.index != TL_ABSENT) {
            places[count++] = (leaf_place){entry.key, entry.index};
        }
    }
    tl_sort(places, count, sizeof *places, tl_compare_keys);
    tl_write_64(writer, world->last_entity);
    tl_write_count(writer, directory->count);
    tl_write_padding(writer);
    tl_entity previous = 0;
    for (size_t i = 0; i < count; i++) {
        for (int key = 0; key < TL_LEAF_KEYS; key++) {
            uint32_t index = directory->leaves.items[places[i].leaf].indices[key];
            if (index != TL_ABSENT) {
                save_entity(world, &world->records.items[index], previous, writer);
                previous = world->records.items[index].id;
            }
        }
    }
    tl_free(writer->allocator, places);
}

static tl_status load_cells(tl_world *world, const tl_record *record, tl_reader *reader,
                            tl_error *error) {
    const tl_plan *plan = tl_world_plan(world, record->kind);
    for (int field = 0; field < plan->shape.field_count; field++) {
        const tl_format *format = plan->columns[field].format;
        tl_cell *cell = tl_world_cell(world, record, field);
        tl_cell_release(&world->pool, format, *cell);
        if (!tl_cell_read(reader, &world->pool, format, NULL, cell)) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    return TL_OK;
}

static void load_pose(const tl_schema *schema, tl_reader *reader, int32_t pose[TL_AXES]) {
    for (int axis = 0; axis < TL_AXES; axis++) {
        pose[axis] = (int32_t)tl_read(reader, 32);
        int64_t value = pose[axis];
        bool fits = axis == TL_FACING
                        ? value == tl_wrap((uint32_t)value, schema->settings.facing_bits)
                        : value >= -schema->extent && value <= schema->extent;
        pose[axis] = tl_expect(reader, fits) ? pose[axis] : 0;
    }
}

static tl_status load_entity(tl_world *world, tl_entity last, tl_reader *reader, tl_error *error) {
    tl_record made = {.id = world->last_entity + 1};
    load_pose(world->schema, reader, made.pose);
    made.id += tl_read_count(reader, last - TL_MIN(last, made.id));
    made.kind = (uint16_t)tl_read_count(reader, TL_MAX_SHAPES);
    made.plane = (tl_plane)tl_read_count(reader, world->planes.count - 1);
    made.owner = tl_read_count(reader, world->last_player);
    made.priority = (int8_t)tl_read_signed(reader, TL_MAX_PRIORITY);
    if (!tl_expect(reader, world->last_entity < last && made.kind < world->stores.count)) {
        return TL_OK;
    }
    TL_TRY(tl_world_add_entity(world, made, error));
    TL_TRY(load_cells(world, tl_world_record(world, made.id), reader, error));
    if (tl_read_flag(reader)) {
        TL_TRY(load_act(world, made.id, reader, error));
    }
    tl_read_padding(reader);
    return TL_OK;
}

tl_status tl_load_entities(tl_world *world, tl_reader *reader, tl_error *error) {
    tl_entity last = tl_read_64(reader);
    world->last_entity = 0;
    uint64_t count = tl_read_count(reader, TL_MAX_ENTITIES);
    tl_read_padding(reader);
    for (; count > 0 && !reader->failed; count--) {
        TL_TRY(load_entity(world, last, reader, error));
    }
    world->last_entity = last;
    return TL_OK;
}
