#include "host/tap.h"

#include "sync/capture.h"

#include <inttypes.h>
#include <sodium.h>

tl_status tl_tap_request(tl_server *server, tl_player player, tl_error *error) {
    return tl_capture_request(server, player, error);
}

void tl_tap_cancel(tl_server *server) {
    tl_capture_cancel(server);
}

// A way through a frame's spans. Each function below gives NULL when memory runs out.
typedef struct walk {
    const tl_captured *frame;
    const tl_sheet *sheet;
    size_t next;
    uint64_t packet; // where the one in hand starts
} walk;

static uint64_t next_start(const walk *w) {
    return w->next < w->sheet->spans.count ? w->sheet->spans.items[w->next].start : w->sheet->end;
}

static json_t *decimal(uint64_t number) {
    return json_sprintf("%" PRIu64, number);
}

// Takes over the value.
static json_t *with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

// The next spans, for as long as they are this deep.
static json_t *take_all(walk *w, int depth, json_t *(*take)(walk *)) {
    json_t *array = json_array();
    while (w->next < w->sheet->spans.count && w->sheet->spans.items[w->next].depth >= depth) {
        if (json_array_append_new(array, take(w)) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

static json_t *take_span(walk *w) {
    const tl_span *span = &w->sheet->spans.items[w->next++];
    const char *text = w->sheet->text.items;
    bool has_parts = span->spending == TL_ON_PARTS;
    json_t *within = has_parts ? take_all(w, span->depth + 1, take_span)
                               : json_string(tl_spending_name(span->spending));
    json_t *object =
        json_pack("{sI sI ss}", "start", (json_int_t)(span->start - w->packet), "bits",
                  (json_int_t)(next_start(w) - span->start), "label", text + span->label);
    if (text[span->value] != '\0') {
        object = with(object, "value", json_string(text + span->value));
    }
    if (span->entity != 0) {
        object = with(object, "entity", decimal(span->entity));
    }
    return with(object, has_parts ? "spans" : "category", within);
}

static json_t *hex_of(const uint8_t *bytes, size_t size) {
    char *text = tl_allocate(NULL, 2 * size + 1, 1);
    json_t *hex =
        text != NULL ? json_string(sodium_bin2hex(text, 2 * size + 1, bytes, size)) : NULL;
    tl_free(NULL, text);
    return hex;
}

static json_t *take_packet(walk *w) {
    w->packet = w->sheet->spans.items[w->next++].start;
    json_t *spans = take_all(w, TL_DEPTH_SECTION, take_span);
    json_t *hex = hex_of(w->frame->bytes.items + (w->packet - w->frame->origin) / 8,
                         (size_t)(next_start(w) - w->packet) / 8);
    return with(with(json_object(), "hex", hex), "spans", spans);
}

json_t *tl_tap_take(tl_server *server) {
    const tl_captured *frame = tl_capture_result(server);
    if (frame == NULL) {
        return NULL;
    }
    walk w = {frame, .sheet = &frame->sheet};
    json_t *object = with(json_object(), "tick", decimal(frame->tick));
    object = with(object, "player", decimal(frame->player));
    object = with(object, "packets", take_all(&w, TL_DEPTH_PACKET, take_packet));
    object = with(object, "packets_left_out", json_integer((json_int_t)frame->packets_left_out));
    if (object != NULL) {
        tl_capture_cancel(server);
    }
    return object;
}
