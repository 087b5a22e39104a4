// Stores: the fields of each kind, in columns. The order of their rows is no state.
#include "world/world.h"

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

void tl_stores_destroy(tl_world *world, const tl_stores *stores) {
    for (size_t kind = 0; kind < stores->count; kind++) {
        tl_store *store = stores->items[kind];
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
    tl_free(world->allocator, stores->items);
}

static bool grow(const tl_allocator *allocator, tl_store *store) {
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

bool tl_store_make_room(tl_world *world, tl_store *store) {
    return store->count < store->capacity || grow(world->allocator, store);
}

void tl_store_add_row(tl_world *world, tl_record *record, const tl_cell *cells) {
    tl_store *store = world->stores.items[record->kind];
    record->row = store->count++;
    store->records[record->row] = (uint32_t)(record - world->records.items);
    for (int field = 0; field < store->plan->shape.field_count; field++) {
        *tl_world_cell(world, record, field) =
            cells != NULL ? cells[field]
                          : tl_cell_retain(format_of(store, field), store->initial[field]);
    }
}

void tl_store_take_row(tl_world *world, const tl_record *record, tl_cell *cells) {
    // The last row fills the hole.
    tl_store *store = world->stores.items[record->kind];
    uint32_t last_index = store->records[--store->count];
    tl_record *last = &world->records.items[last_index];
    for (int field = 0; field < store->plan->shape.field_count; field++) {
        tl_cell *cell = tl_world_cell(world, record, field);
        cells[field] = *cell;
        *cell = *tl_world_cell(world, last, field);
    }
    last->row = record->row;
    store->records[last->row] = last_index;
}

void tl_store_release_row(tl_world *world, int kind, const tl_cell *cells) {
    const tl_store *store = world->stores.items[kind];
    for (int field = 0; field < store->plan->shape.field_count; field++) {
        tl_cell_release(&world->pool, format_of(store, field), cells[field]);
    }
}

void tl_world_gather(const tl_world *world, const tl_record *record, const tl_part *part,
                     tl_cell *row) {
    for (int i = 0; i < part->count; i++) {
        row[i] = *tl_world_cell(world, record, part->fields[i]);
    }
}
