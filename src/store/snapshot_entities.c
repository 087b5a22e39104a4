// Entities in a snapshot, by ascending id: first the place of each, so that a reader can look ahead
// to where in the grid it will go, and then the rest. Each is padded to whole bytes, so that those
// which are alike compress well.
#include "base/sort.h"
#include "store/parts.h"

enum {
    PLACE_SIZE = 2 + 4 * TL_AXES,
    FETCH_AHEAD = 8,
};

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

static void save_place(const tl_record *record, tl_writer *writer) {
    tl_write(writer, record->plane, 16);
    for (int axis = 0; axis < TL_AXES; axis++) {
        tl_write(writer, (uint32_t)record->pose[axis], 32);
    }
}

static void save_entity(const tl_world *world, const tl_record *record, tl_entity previous,
                        tl_writer *writer) {
    const tl_plan *plan = tl_world_plan(world, record->kind);
    tl_write_count(writer, record->id - previous - 1);
    tl_write_count(writer, record->kind);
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

typedef struct leaf_key {
    uint64_t key; // first, for tl_compare_keys
    uint32_t leaf;
} leaf_key;

// Ids lie in order within the leaves of their directory, so only those need sorting.
static bool list_by_id(const tl_directory *directory, const tl_allocator *allocator,
                       tl_indices *records) {
    leaf_key *keys = tl_allocate(allocator, (size_t)directory->leaf_of.count + 1, sizeof *keys);
    bool room = keys != NULL && TL_RESERVE(allocator, records, (size_t)directory->count + 1);
    size_t count = 0;
    for (uint32_t i = 0; room && i < directory->leaf_of.capacity; i++) {
        tl_table_entry entry = directory->leaf_of.entries[i];
        if (entry.index != TL_ABSENT) {
            keys[count++] = (leaf_key){entry.key, entry.index};
        }
    }
    tl_sort(keys, count, sizeof *keys, tl_compare_keys);
    for (size_t i = 0; i < count * TL_LEAF_KEYS; i++) {
        uint32_t index =
            directory->leaves.items[keys[i / TL_LEAF_KEYS].leaf].indices[i % TL_LEAF_KEYS];
        if (index != TL_ABSENT) {
            records->items[records->count++] = index;
        }
    }
    tl_free(allocator, keys);
    return room;
}

void tl_save_entities(const tl_world *world, tl_writer *writer) {
    tl_indices order = {0};
    writer->failed |= !list_by_id(&world->record_of, writer->allocator, &order);
    tl_write_64(writer, world->last_entity);
    tl_write_count(writer, order.count);
    tl_write_padding(writer);
    for (size_t i = 0; i < order.count; i++) {
        save_place(&world->records.items[order.items[i]], writer);
    }
    tl_entity previous = 0;
    for (size_t i = 0; i < order.count; i++) {
        save_entity(world, &world->records.items[order.items[i]], previous, writer);
        previous = world->records.items[order.items[i]].id;
    }
    tl_free(writer->allocator, order.items);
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

static tl_record place_at(tl_bytes places, size_t index) {
    tl_record record = {0};
    uint16_t plane = 0;
    memcpy(&plane, places.data + index * PLACE_SIZE, sizeof plane);
    memcpy(record.pose, places.data + index * PLACE_SIZE + sizeof plane, sizeof record.pose);
    record.plane = plane;
    return record;
}

static bool is_in_world(const tl_world *world, const tl_record *record) {
    const tl_schema *schema = world->schema;
    int32_t facing = record->pose[TL_FACING];
    bool fits = record->plane < world->planes.count &&
                facing == tl_wrap((uint32_t)facing, schema->settings.facing_bits);
    for (int axis = TL_X; axis <= TL_Z; axis++) {
        fits &= record->pose[axis] >= -schema->extent && record->pose[axis] <= schema->extent;
    }
    return fits;
}

static tl_status load_entity(tl_world *world, tl_record made, tl_entity last, tl_reader *reader,
                             tl_error *error) {
    made.id = world->last_entity + 1;
    made.id += tl_read_count(reader, UINT64_MAX - 1);
    made.kind = (uint16_t)tl_read_count(reader, TL_MAX_SHAPES);
    made.owner = tl_read_count(reader, world->last_player);
    made.priority = (int8_t)tl_read_signed(reader, TL_MAX_PRIORITY);
    if (!tl_expect(reader, made.id > world->last_entity && tl_id_is_given(made.id, last) &&
                               made.kind < world->stores.count && is_in_world(world, &made))) {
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
    size_t count = (size_t)tl_read_count(reader, TL_MAX_ENTITIES);
    tl_bytes places = tl_read_in_place(reader, count * PLACE_SIZE);
    for (size_t i = 0; i < count && !reader->failed; i++) {
        tl_record later = place_at(places, TL_MIN(i + FETCH_AHEAD, count - 1));
        tl_grid_prefetch_cell(&world->grid, later.plane, later.pose[TL_X], later.pose[TL_Y]);
        TL_TRY(load_entity(world, place_at(places, i), last, reader, error));
    }
    world->last_entity = last;
    return TL_OK;
}
