// Requests that have not ended, and calls that wait. A world that has had neither leaves this part
// out.
#include "store/parts.h"

enum {
    MARK = 1 // a whole byte, since the end of a snapshot is told by its padding
};

static void save_request(const tl_world *world, const tl_errand *errand, tl_writer *writer) {
    tl_write_text(writer, errand->name);
    tl_write_text(writer, errand->to);
    tl_write_count(writer, errand->id);
    tl_write_count(writer, errand->due - world->tick);
    tl_write_aligned(writer, tl_blob_bytes(errand->message));
    tl_save_table(world, tl_data_find(world, (tl_holder){TL_HELD_BY_REQUEST, errand->id}), writer);
    if (tl_write_flag(writer, errand->settled)) {
        tl_write_count(writer, errand->fate);
        tl_write_aligned(writer, tl_blob_bytes(errand->reply));
    }
}

void tl_save_outside(const tl_world *world, tl_writer *writer) {
    const tl_outside *outside = &world->outside;
    if (outside->last == 0 && outside->visitors.count == outside->answered) {
        return;
    }
    tl_write(writer, MARK, 8);
    tl_write_count(writer, outside->last);
    tl_write_count(writer, outside->errands.count);
    for (size_t i = 0; i < outside->errands.count; i++) {
        save_request(world, outside->errands.items[i], writer);
    }
    tl_write_count(writer, outside->visitors.count - outside->answered);
    for (size_t i = outside->answered; i < outside->visitors.count; i++) {
        tl_write_text(writer, outside->visitors.items[i].name);
        tl_write_aligned(writer, tl_blob_bytes(outside->visitors.items[i].message));
    }
}

static tl_status load_request(tl_world *world, tl_request_id last, tl_reader *reader,
                              tl_error *error) {
    char name[TL_MAX_NAME + 1];
    char to[TL_MAX_NAME + 1];
    tl_read_text(reader, name, TL_MAX_NAME);
    tl_read_text(reader, to, TL_MAX_NAME);
    tl_request_id id = tl_read_count(reader, last);
    tl_request_options options = {.name = name, .to = to};
    options.timeout = (uint32_t)tl_read_count(reader, UINT32_MAX);
    options.message = tl_read_aligned(reader);
    if (!tl_expect(reader, id > world->outside.last)) {
        return TL_OK;
    }
    world->outside.last = id - 1;
    if (tl_request_start(world, &options, error) == 0) {
        return error->status;
    }
    tl_data table = tl_request_data(world, id, error);
    TL_TRY(table != 0 ? tl_load_table(world, table, reader, error) : TL_NO_MEMORY);
    if (!tl_read_flag(reader)) {
        return TL_OK;
    }
    tl_fate fate = (tl_fate)tl_read_count(reader, TL_FATE_OFFLINE);
    return tl_request_settle(world, id, fate, tl_read_aligned(reader), error);
}

tl_status tl_load_outside(tl_world *world, tl_reader *reader, tl_error *error) {
    if (tl_reader_is_at_end(reader) || !tl_expect(reader, tl_read(reader, 8) == MARK)) {
        return TL_OK;
    }
    tl_request_id last = tl_read_count(reader, INT64_MAX);
    for (uint64_t left = tl_read_count(reader, TL_MAX_OUTSIDE_WAITING); left > 0 && !reader->failed;
         left--) {
        TL_TRY(load_request(world, last, reader, error));
    }
    world->outside.last = last;
    for (uint64_t left = tl_read_count(reader, TL_MAX_OUTSIDE_WAITING); left > 0 && !reader->failed;
         left--) {
        char name[TL_MAX_NAME + 1];
        tl_read_text(reader, name, TL_MAX_NAME);
        TL_TRY(tl_world_call(world, &(tl_call){name, tl_read_aligned(reader)}, 0, error));
    }
    return TL_OK;
}
