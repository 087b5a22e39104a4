// Words for reliable messages. One may have been written long before it is sent, or sent again, so
// they are read back from the viewer's stream. What that does not account for is shown as such.
#include "sync/capture.h"

#include "world/result.h"

#include <inttypes.h>

static const tl_span a_part = {.depth = TL_DEPTH_ENTITY, .spending = TL_ON_MESSAGES};

// The reader's bytes start with the message's size, and so do the sheet's bits.
static void fill(tl_reading *reading, const char *label, const char *value) {
    if (!reading->reader.failed) {
        tl_sheet_fill(reading->sheet, a_part, reading->reader.bits, label, value);
    }
}

// The span of the whole message, which comes once enough has been read to name it.
static void name(tl_reading *reading, const char *label, const char *value) {
    tl_sheet_add(reading->sheet, (tl_span){.depth = TL_DEPTH_SECTION}, label, value);
    fill(reading, "size, and which message", "");
}

static void take_rest(tl_reading *reading, const char *label, const char *rest) {
    name(reading, label, "");
    reading->reader.bits = 8 * reading->reader.bytes.size;
    fill(reading, rest, "");
}

static void take_tick(tl_reading *reading) {
    tl_words value = {0};
    reading->tick = tl_read_count(&reading->reader, UINT64_MAX);
    tl_words_add(&value, "%" PRIu64, reading->tick);
    fill(reading, "tick", value.text);
}

static void take_text(tl_reading *reading, const char *label) {
    char text[sizeof((tl_error *)NULL)->message];
    tl_read_text(&reading->reader, text, sizeof text - 1);
    fill(reading, label, text);
}

static void take_result(tl_reading *reading) {
    tl_pool *pool = &reading->capture->pool;
    tl_naming naming = tl_reading_naming(reading);
    tl_value result = tl_none();
    tl_blob *block = NULL;
    tl_words value = {0};
    tl_status status = tl_result_read(&reading->reader, pool, &naming, &result, &block, NULL);
    reading->sheet->failed |= status == TL_NO_MEMORY;
    if (status == TL_OK) {
        tl_words_add_value(&value, result);
        fill(reading, "result", value.text);
    }
    tl_blob_release(pool, block);
}

static void take_answer(tl_reading *reading) {
    tl_words label = {0};
    tl_words_add(&label, "answer to command %" PRIu64, tl_read_count(&reading->reader, UINT64_MAX));
    bool refused = tl_read_flag(&reading->reader);
    bool has_result = !refused && tl_read_flag(&reading->reader);
    name(reading, label.text, refused ? "refused" : "carried out");
    if (refused) {
        take_text(reading, "reason");
    } else if (has_result) {
        take_tick(reading);
        take_result(reading);
    }
}

static void take_event(tl_reading *reading) {
    const tl_schema *schema = reading->capture->desk->clerk->server->world->schema;
    int event = tl_schema_from_wire(schema, TL_EVENT, tl_read_count(&reading->reader, UINT16_MAX));
    const tl_plan *plan = tl_schema_plan(schema, TL_EVENT, event);
    tl_words label = {0};
    tl_words_add(&label, "event %s", plan != NULL ? plan->shape.name : "of no known sort");
    name(reading, label.text, "");
    if (plan == NULL) {
        return;
    }
    if (plan->parts[TL_PART_MESSAGE].refers) {
        take_tick(reading);
    }
    tl_reading_take_row(reading, plan, TL_PART_MESSAGE);
}

static void take_status(tl_reading *reading) {
    tl_words value = {0};
    name(reading, "player's status", "");
    take_tick(reading);
    tl_words_add_value(&value,
                       tl_reference(tl_reading_naming(reading).read(reading, &reading->reader)));
    fill(reading, "avatar", value.text);
    take_text(reading, "plane");
}

// Its entity rests on baselines that may be gone, and has spans only if it was written under this
// capture. `origin` is where the message lies among the bits of the stream.
static void take_freight(tl_reading *reading, uint64_t origin) {
    const tl_capture *capture = reading->capture;
    name(reading, "an entity too large for a packet", "");
    take_tick(reading);
    tl_entity entity = tl_reading_naming(reading).read(reading, &reading->reader);
    fill(reading, "which slot", "");
    uint64_t start = reading->reader.bits;
    reading->reader.bits = 8 * reading->reader.bytes.size;
    if (capture->freight.spans.count > 0 && origin + start >= capture->freight.spans.items->start) {
        tl_sheet_copy(reading->sheet, &capture->freight, origin + start,
                      origin + reading->reader.bits);
        return;
    }
    tl_words label = {0};
    tl_span span = {.depth = TL_DEPTH_ENTITY,
                    .spending = TL_ON_FIELDS,
                    .entity = entity != TL_FORGOTTEN_ENTITY ? entity : 0};
    tl_words_add(&label, "%s as of an earlier tick", tl_capture_kind(capture, entity));
    tl_sheet_fill(reading->sheet, span, reading->reader.bits, label.text, "");
}

void tl_capture_keep_freight(tl_capture *capture) {
    tl_sheet *message = &capture->message;
    uint64_t end = 8 * tl_writer_bytes(capture->out).size;
    tl_span padding = {.depth = TL_DEPTH_ENTITY, .spending = TL_ON_PADDING};
    tl_sheet_fill(message, padding, end, "padding", "");
    if (!message->failed) {
        uint64_t start = message->spans.items->start;
        capture->freight.end = 8 * capture->desk->viewer->channel.posted - (end - start);
        tl_sheet_copy(&capture->freight, message, start, end);
    }
    capture->frame.sheet.failed |= message->failed || capture->freight.failed;
}

static void take_message(tl_reading *reading, uint64_t start, tl_run body) {
    uint64_t type = tl_read_count(&reading->reader, TL_SAY_FALLBACKS);
    if (type == TL_SAY_WELCOME) {
        take_rest(reading, "welcome", "limits, and the game's kinds, commands and events");
    } else if (type == TL_SAY_SHARED) {
        take_rest(reading, "shared scripts", "their bytes");
    } else if (type == TL_SAY_TILES) {
        take_rest(reading, "tiles", "a grid, or edits to it");
    } else if (type == TL_SAY_SCENERY) {
        take_rest(reading, "map", "a piece of it");
    } else if (type == TL_SAY_DEPARTURE) {
        take_rest(reading, "departure", "the scene to which the player has gone, and its server");
    } else if (type == TL_SAY_VERDICT) {
        take_rest(reading, "answer to a wish for a scene", "the reason, if it is refused");
    } else if (type == TL_SAY_FALLBACKS) {
        take_rest(reading, "other servers", "their URLs");
    } else if (body.end < reading->capture->desk->viewer->welcome_end) {
        take_rest(reading, "a message from before the reload", "in the old game's terms");
    } else if (type == TL_SAY_FREIGHT) {
        take_freight(reading, 8 * start);
    } else if (type == TL_SAY_STATUS) {
        take_status(reading);
    } else if (type == TL_SAY_EVENT) {
        take_event(reading);
    } else {
        take_answer(reading);
    }
}

// Fills the capture's sheet for a message.
static void describe(tl_capture *capture, uint64_t start, tl_run body) {
    tl_bytes bytes = tl_channel_posted(&capture->desk->viewer->channel, (tl_run){start, body.end});
    tl_reading reading = {capture,
                          {bytes, .bits = 8 * (size_t)(body.start - start)},
                          capture->frame.tick,
                          &capture->message,
                          a_part};
    tl_sheet_clear(reading.sheet, 0);
    take_message(&reading, start, body);
    tl_spending spending = tl_expect_end(&reading.reader) ? TL_ON_PADDING : TL_ON_UNEXPLAINED;
    tl_sheet_fill(reading.sheet, (tl_span){.depth = TL_DEPTH_ENTITY, .spending = spending},
                  8 * bytes.size, tl_spending_name(spending), "");
}

void tl_capture_fragment(tl_capture *capture, uint64_t position) {
    const tl_viewer *viewer = capture->desk->viewer;
    uint64_t end = position + (capture->out->bits - capture->sheet->end) / 8;

    // Fragments mostly come in order, so the search for the next goes on from the last.
    if (capture->bookmark < viewer->mail.kept || capture->bookmark > position) {
        capture->bookmark = viewer->mail.kept;
    }
    while (position < end) {
        uint64_t start = capture->bookmark;
        tl_run body = tl_channel_message_at(&viewer->channel, start);
        if (body.end > position) {
            describe(capture, start, body);
            tl_sheet_copy(capture->sheet, &capture->message, 8 * (position - start),
                          8 * (TL_MIN(body.end, end) - start));
            position = body.end;
        }
        capture->bookmark = body.end <= end ? body.end : start;
    }
}
