#include "sync/capture.h"

#include "base/error.h"

#include <inttypes.h>

tl_status tl_capture_request(tl_server *server, tl_player player, tl_error *error) {
    const tl_viewer *viewer = tl_server_viewer_of(server, player);
    if (viewer == NULL || viewer->suspended) {
        return TL_FAIL(error, TL_NOT_FOUND, "player %" PRIu64 " has no connection",
                       (uint64_t)player);
    }
    const tl_allocator *allocator = server->allocator;
    tl_capture *capture = tl_allocate(allocator, 1, sizeof *capture);
    if (capture == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    capture->notes = (tl_notes){tl_capture_take, capture->costs};
    capture->frame.player = player;
    capture->frame.sheet.allocator = allocator;
    capture->freight.allocator = allocator;
    capture->message.allocator = allocator;
    capture->pool.allocator = *allocator;
    tl_capture_cancel(server);
    server->capture = capture;
    server->captive = player;
    return TL_OK;
}

void tl_capture_cancel(tl_server *server) {
    tl_capture *capture = server->capture;
    if (capture == NULL) {
        return;
    }
    tl_free(server->allocator, capture->frame.bytes.items);
    tl_sheet_free(&capture->frame.sheet);
    tl_sheet_free(&capture->freight);
    tl_sheet_free(&capture->message);
    tl_table_free(&capture->leavers, server->allocator);
    tl_pool_free(&capture->pool);
    tl_free(server->allocator, capture);
    server->capture = NULL;
    server->captive = 0;
}

const tl_captured *tl_capture_result(const tl_server *server) {
    return server->capture != NULL && server->capture->done ? &server->capture->frame : NULL;
}

// ---- A frame

static bool list_leavers(tl_capture *capture, const tl_viewer *viewer) {
    bool room = true;
    tl_table_clear(&capture->leavers);
    for (uint32_t i = 0; room && i < viewer->leavers.count; i++) {
        room = tl_table_set(&capture->leavers, &capture->pool.allocator,
                            viewer->leavers.items[i].slot, i);
    }
    return room;
}

tl_notes *tl_capture_begin(const tl_desk *desk) {
    const tl_server *server = desk->clerk->server;
    tl_capture *capture = server->capture;
    if (capture->done || !list_leavers(capture, desk->viewer)) {
        return NULL;
    }
    tl_viewer_stop_coasting(desk->viewer);
    desk->viewer->echoed = false;
    capture->frame.tick = server->history.tick;
    capture->frame.origin = desk->out->bits;
    tl_sheet_clear(&capture->frame.sheet, desk->out->bits);
    tl_sheet_clear(&capture->freight, 0);
    capture->desk = desk;
    capture->first_parcel = desk->clerk->parcels.count;
    capture->full = false;
    capture->bookmark = 0;
    capture->out = desk->out;
    capture->sheet = &capture->frame.sheet;
    return &capture->notes;
}

void tl_capture_end(tl_notes *notes) {
    tl_capture *capture = (tl_capture *)notes;
    tl_captured *frame = &capture->frame;
    const tl_clerk *clerk = capture->desk->clerk;
    size_t size = (size_t)(frame->sheet.end - frame->origin) / 8;
    if (size == 0 || frame->sheet.failed ||
        !TL_EXTEND(&capture->pool.allocator, &frame->bytes, size)) {
        return;
    }
    memcpy(frame->bytes.items, clerk->outbox.data + frame->origin / 8, size);
    for (size_t i = capture->first_parcel; i < clerk->parcels.count; i++) {
        frame->packets_left_out += clerk->parcels.items[i].letter.start >= frame->sheet.end / 8;
    }
    capture->done = true;
}

// ---- Entities

tl_entity tl_capture_holder(const tl_capture *capture, uint32_t slot, uint64_t tick) {
    const tl_viewer *viewer = capture->desk->viewer;
    if (slot / TL_PAGE_SLOTS >= viewer->knowledge.pages.count) {
        return slot == TL_NO_SLOT ? 0 : TL_FORGOTTEN_ENTITY;
    }
    const tl_page *page = tl_page_of(&viewer->knowledge, slot);
    if (viewer->first_tick + page->slots->at[slot % TL_PAGE_SLOTS].born > tick) {
        return TL_FORGOTTEN_ENTITY;
    }
    if (tl_page_held(page) & tl_slot_bit(slot)) {
        const tl_history *history = &capture->desk->clerk->server->history;
        return history->shown.items[*tl_tag_of(&viewer->knowledge, slot)].id;
    }
    uint32_t leaver = tl_table_get(&capture->leavers, slot);
    return leaver != TL_ABSENT ? viewer->leavers.items[leaver].id : TL_FORGOTTEN_ENTITY;
}

const char *tl_capture_kind(const tl_capture *capture, tl_entity entity) {
    const tl_world *world = capture->desk->clerk->server->world;
    const tl_record *record = entity != TL_FORGOTTEN_ENTITY ? tl_world_record(world, entity) : NULL;
    return record != NULL ? tl_world_plan(world, record->kind)->shape.name : "entity";
}

// ---- Fields

void tl_capture_field(tl_sheet *sheet, tl_span like, uint64_t end, const tl_plan *plan, int field,
                      tl_cell cell) {
    tl_words label = {0};
    tl_words value = {0};
    tl_words_add(&label, "%s.%s", plan->shape.name, plan->shape.fields[field].name);
    tl_words_add_value(&value, tl_cell_value(plan->columns[field].format, cell));
    tl_sheet_fill(sheet, like, end, label.text, value.text);
}

static tl_entity read_holder(void *context, tl_reader *reader) {
    const tl_reading *reading = context;
    return tl_capture_holder(reading->capture, tl_read_slot(reader), reading->tick);
}

tl_naming tl_reading_naming(tl_reading *reading) {
    return (tl_naming){.context = reading, .read = read_holder};
}

void tl_reading_take_row(tl_reading *reading, const tl_plan *plan, int part_name) {
    const tl_part *part = &plan->parts[part_name];
    tl_pool *pool = &reading->capture->pool;
    tl_naming naming = tl_reading_naming(reading);
    for (int i = 0; i < part->count && !reading->sheet->failed; i++) {
        tl_cell cell = {0};
        if (!tl_cell_read(&reading->reader, pool, part->formats[i], &naming, &cell)) {
            reading->sheet->failed = true;
        } else if (!reading->reader.failed) {
            tl_capture_field(reading->sheet, reading->like, reading->reader.bits, plan,
                             part->fields[i], cell);
        }
        tl_cell_release(pool, part->formats[i], cell);
    }
}
