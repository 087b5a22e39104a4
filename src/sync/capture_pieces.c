// Words for each piece of a frame, as its writers note them.
#include "sync/capture.h"

#include <inttypes.h>

static const char *const track_names[] = {[TL_TRACK_PUBLIC] = "fields",
                                          [TL_TRACK_PRIVATE] = "owner's fields",
                                          [TL_TRACK_MOTION] = "motion"};

// Accounts for all that has been written since the last note.
static void fill(tl_capture *capture, int depth, tl_spending spending, const char *label,
                 const char *value) {
    tl_sheet_fill(capture->sheet, (tl_span){.depth = depth, .spending = spending},
                  capture->out->bits, label, value);
}

// Where all should be accounted for already.
static void fill_gap(tl_capture *capture, int depth) {
    fill(capture, depth, TL_ON_UNEXPLAINED, "unexplained", "");
}

// ---- The entity in hand

typedef struct subject {
    const tl_history *history;
    const tl_page *page;
    uint64_t bit;
    uint32_t record;
    const tl_plan *plan;
    uint64_t known; // the tick as of which the viewer holds it
} subject;

// Of a slot that is held.
static subject subject_of(const tl_capture *capture) {
    const tl_viewer *viewer = capture->desk->viewer;
    const tl_server *server = capture->desk->clerk->server;
    const tl_page *page = tl_page_of(&viewer->knowledge, capture->slot);
    uint64_t bit = capture->slot % TL_PAGE_SLOTS;
    uint32_t record = page->slots->tag[bit];
    return (subject){&server->history,
                     page,
                     bit,
                     record,
                     tl_world_plan(server->world, server->history.shown.items[record].kind),
                     viewer->first_tick + tl_page_known(page, bit)};
}

static void add_pose(tl_words *words, const subject *it) {
    if (tl_act_leads(tl_history_extras(it->history, it->record)->act)) {
        tl_words_add(words, "none: its animation moves it");
        return;
    }
    tl_motion motion = tl_history_motion(it->history, it->record);
    tl_pose pose = tl_schema_pose(it->history->schema, motion.value);
    tl_words_add(words, "x %.14g, y %.14g, z %.14g, facing %.14g", pose.x, pose.y, pose.z,
                 pose.facing);
}

static void add_step(tl_words *words, const tl_act *act) {
    tl_step step;
    char text[sizeof words->text + 1] = "none"; // too long for the words, if it is cut short
    if (act != NULL && tl_animation_step(act->queue, 0, TL_ALL_PAIRS, &step)) {
        tl_step_print(&step, text, sizeof text);
    }
    tl_words_add(words, "%s", text);
}

// Says why an entity is sent in full, and returns the verb for that.
static const char *explain_whole(const tl_capture *capture, tl_words *value) {
    subject it = subject_of(capture);
    if (!(it.page->fresh & TL_BIT(it.bit))) {
        tl_words_add(value, "its baseline, tick %" PRIu64 ", is too old", it.known);
        return "in full";
    }
    if (it.page->slots->at[it.bit].born != capture->desk->stamp &&
        (it.page->exposed & TL_BIT(it.bit))) {
        tl_words_add(value, "its entering or change of owner is not yet acknowledged");
        return "in full";
    }
    tl_words_add(value, "no baseline");
    return "enters";
}

// Says what the client is to make of a slot, and returns the verb for that.
static const char *explain(const tl_capture *capture, tl_piece piece, tl_words *value) {
    if (piece == TL_PIECE_WHOLE) {
        return explain_whole(capture, value);
    }
    if (piece == TL_PIECE_SKIP) {
        tl_words_add(value, "it was moving, and this packet has no news of it");
        return "is skipped";
    }
    if (piece == TL_PIECE_LEAVE) {
        tl_words_add(value, "out of view, or removed");
        return "leaves";
    }
    subject it = subject_of(capture);
    if (piece == TL_PIECE_UPDATE) {
        tl_words_add(value, "against tick %" PRIu64, it.known);
        return "changes";
    }
    add_pose(value, &it);
    tl_words_add(value, "; against tick %" PRIu64,
                 capture->desk->viewer->first_tick + it.page->stamp);
    return "moves on";
}

static void note_entity(tl_capture *capture, tl_piece piece, uint64_t bit) {
    capture->slot = capture->slot / TL_PAGE_SLOTS * TL_PAGE_SLOTS + (uint32_t)bit;
    tl_entity entity = tl_capture_holder(capture, capture->slot, capture->frame.tick);
    tl_span span = {.depth = TL_DEPTH_ENTITY, .entity = entity != TL_FORGOTTEN_ENTITY ? entity : 0};
    tl_words label = {0};
    tl_words value = {0};
    tl_words_add(&label, "%s %s", tl_capture_kind(capture, entity),
                 explain(capture, piece, &value));
    tl_words_add(&value, "; slot %" PRIu32, capture->slot);
    if (piece == TL_PIECE_WHOLE || piece == TL_PIECE_UPDATE) {
        fill_gap(capture, TL_DEPTH_ENTITY);
        tl_sheet_add(capture->sheet, span, label.text, value.text);
    } else {
        span.spending = piece == TL_PIECE_STEADY ? TL_ON_MOTION : TL_ON_ADDRESSING;
        tl_sheet_fill(capture->sheet, span, capture->out->bits, label.text, value.text);
    }
}

// ---- Its fields

static const tl_span a_field = {.depth = TL_DEPTH_FIELD, .spending = TL_ON_FIELDS};

static void read_back(tl_capture *capture, const subject *it, int part_name) {
    tl_reading reading = {capture,
                          {tl_writer_bytes(capture->out), .bits = (size_t)capture->sheet->end},
                          capture->frame.tick,
                          capture->sheet,
                          a_field};
    tl_reading_take_row(&reading, it->plan, part_name);
}

static void note_references(tl_capture *capture, const subject *it) {
    read_back(capture, it, TL_PART_PUBLIC_REFERENCES);
    if (it->page->owned & TL_BIT(it->bit)) {
        read_back(capture, it, TL_PART_PRIVATE_REFERENCES);
    }
    if (capture->out->bits - capture->sheet->end < 8) {
        fill(capture, TL_DEPTH_FIELD, TL_ON_PADDING, "padding", "");
    }
}

// Each field's cost includes its flag. Those of lanes come first, and sequences follow the lanes.
static void note_delta(tl_capture *capture, const subject *it, tl_track track) {
    const tl_part *part = &it->plan->parts[track];
    const tl_cell *row = tl_history_row(it->history, it->record, track)->cells;
    tl_sheet *sheet = capture->sheet;
    tl_span flags = {.depth = TL_DEPTH_FIELD, .spending = TL_ON_ADDRESSING};
    tl_sheet_fill(sheet, flags, sheet->end + part->lanes.count, "which fields changed", "");
    for (int i = 0; i < part->count; i++) {
        if (part->formats[i]->stride == 0) {
            tl_capture_field(sheet, a_field, sheet->end + capture->costs[i] - 1, it->plan,
                             part->fields[i], row[i]);
        }
    }
    for (int i = 0; i < part->count; i++) {
        if (part->formats[i]->stride > 0 && capture->costs[i] > 1) {
            tl_capture_field(sheet, a_field, sheet->end + capture->costs[i], it->plan,
                             part->fields[i], row[i]);
        } else if (part->formats[i]->stride > 0) {
            tl_words label = {0};
            tl_words_add(&label, "%s unchanged", it->plan->shape.fields[part->fields[i]].name);
            tl_sheet_fill(sheet, flags, sheet->end + 1, label.text, "");
        }
    }
}

static void note_rows(tl_capture *capture, tl_piece piece, tl_track track) {
    subject it = subject_of(capture);
    if (piece == TL_PIECE_REFERENCES) {
        note_references(capture, &it);
    } else if (piece == TL_PIECE_DELTA) {
        note_delta(capture, &it, track);
    } else {
        read_back(capture, &it, (int)track);
    }
    fill_gap(capture, TL_DEPTH_FIELD);
}

// ---- Its other pieces

static void note_of_entity(tl_capture *capture, tl_piece piece, uint64_t number) {
    subject it = subject_of(capture);
    tl_spending spending = TL_ON_ADDRESSING;
    tl_words label = {0};
    tl_words value = {0};
    if (piece == TL_PIECE_OP) {
        tl_words_add(&label, "what follows");
        tl_words_add(&value, "%s",
                     number == TL_OP_WHOLE  ? "all of it"
                     : number == TL_OP_STEP ? "changes, with an animation step"
                                            : "changes");
    } else if (piece == TL_PIECE_KIND) {
        tl_words_add(&label, "kind");
        tl_words_add(&value, "%s", it.plan->shape.name);
    } else if (piece == TL_PIECE_UNCHANGED) {
        tl_words_add(&label, "%s unchanged", track_names[number]);
    } else if (piece == TL_PIECE_BASELINE) {
        int age = tl_history_baseline(it.history, it.record, (tl_track)number, it.known).age;
        tl_words_add(&label, "baseline of %s", track_names[number]);
        tl_words_add(&value, "tick %" PRIu64, it.history->tick - (uint64_t)age);
    } else if (piece == TL_PIECE_MOTION) {
        spending = TL_ON_MOTION;
        tl_words_add(&label, "motion");
        add_pose(&value, &it);
    } else if (piece == TL_PIECE_ACT) {
        spending = TL_ON_ANIMATION;
        tl_words_add(&label, "animation");
        add_step(&value, tl_history_extras(it.history, it.record)->act);
    } else if (piece == TL_PIECE_OWNED) {
        tl_words_add(&label, "%s by this player", number != 0 ? "owned" : "not owned");
    } else {
        tl_words_add(&label, "references %s", number != 0 ? "changed" : "unchanged");
    }
    fill(capture, TL_DEPTH_FIELD, spending, label.text, value.text);
}

// ---- Packets and sections

static void begin_packet(tl_capture *capture) {
    const tl_captured *frame = &capture->frame;
    capture->full = frame->sheet.end - frame->origin >= 8 * (uint64_t)TL_CAPTURE_BYTES ||
                    frame->sheet.spans.count >= TL_CAPTURE_SPANS;
    if (!capture->full) {
        tl_sheet_add(capture->sheet, (tl_span){.depth = TL_DEPTH_PACKET}, "packet", "");
    }
}

static void begin_section(tl_capture *capture, uint32_t page) {
    tl_words value = {0};
    capture->slot = page * TL_PAGE_SLOTS;
    tl_words_add(&value, "slots %" PRIu32 " to %" PRIu32, capture->slot,
                 capture->slot + TL_PAGE_SLOTS - 1);
    fill_gap(capture, TL_DEPTH_SECTION);
    tl_sheet_add(capture->sheet, (tl_span){.depth = TL_DEPTH_SECTION}, "entities", value.text);
}

static void add_roster(tl_words *words, const tl_capture *capture, uint64_t roster) {
    const tl_page *page = tl_page_of(&capture->desk->viewer->knowledge, capture->slot);
    if (roster == 0) {
        tl_words_add(words, "none is taken to be moving");
    } else {
        tl_words_add(words, "%d taken to be moving, as in packet %" PRIu64,
                     __builtin_popcountll(roster), page->message);
    }
}

static void add_header(tl_words *words, tl_header header) {
    tl_words_add(words, "packet %" PRIu64 ", tick %" PRIu64, header.number, header.tick);
    if (header.settled != 0) {
        tl_words_add(words, "; relies on packet %" PRIu64, header.settled);
    }
}

// Those that are always called the same, and have nothing within them.
static void note_plain(tl_capture *capture, tl_piece piece, uint64_t number) {
    static const struct {
        int depth;
        tl_spending spending;
        const char *label;
    } plain[] = {
        [TL_PIECE_ADMISSION] = {TL_DEPTH_SECTION, TL_ON_HEADERS, "admission to the session"},
        [TL_PIECE_HEADER] = {TL_DEPTH_SECTION, TL_ON_HEADERS, "header"},
        [TL_PIECE_ACK] = {TL_DEPTH_SECTION, TL_ON_ACKNOWLEDGEMENTS, "acknowledgement"},
        [TL_PIECE_FRAGMENT_HEAD] = {TL_DEPTH_SECTION, TL_ON_MESSAGES, "reliable messages follow"},
        [TL_PIECE_LEAD] = {TL_DEPTH_ENTITY, TL_ON_ADDRESSING, "which slots, and their movers"},
        [TL_PIECE_EXCEPTIONS] = {TL_DEPTH_ENTITY, TL_ON_ADDRESSING, "which do more than move on"},
        [TL_PIECE_TRAILER] = {TL_DEPTH_SECTION, TL_ON_CHECKS, "trailer"},
        [TL_PIECE_DIGEST] = {TL_DEPTH_SECTION, TL_ON_CHECKS, "digest of the whole view"},
        [TL_PIECE_MARK] = {TL_DEPTH_SECTION, TL_ON_CHECKS, "mark for prediction"},
        [TL_PIECE_NO_MARK] = {TL_DEPTH_SECTION, TL_ON_CHECKS, "no mark for prediction"},
        [TL_PIECE_PADDING] = {TL_DEPTH_SECTION, TL_ON_PADDING, "padding"},
    };
    tl_words value = {0};
    if (piece == TL_PIECE_HEADER) {
        add_header(&value, capture->desk->header);
    } else if (piece == TL_PIECE_ACK) {
        tl_words_add(&value, "%" PRIu64 " bytes of the player's commands have arrived", number);
    } else if (piece == TL_PIECE_FRAGMENT_HEAD) {
        tl_words_add(&value, "from byte %" PRIu64 " of their stream%s", number,
                     number < capture->desk->viewer->channel.sent ? ", sent again" : "");
    } else if (piece == TL_PIECE_LEAD) {
        add_roster(&value, capture, number);
    } else if (piece == TL_PIECE_EXCEPTIONS) {
        tl_words_add(&value, "%d of them", __builtin_popcountll(number));
    } else if (piece == TL_PIECE_DIGEST) {
        tl_words_add(&value, "0x%08" PRIx64, number);
    } else if (piece == TL_PIECE_MARK) {
        tl_words_add(&value, "command %" PRIu64 " has run%s", number >> 1,
                     number & 1 ? "; nothing is held back" : "");
    }
    fill(capture, plain[piece].depth, plain[piece].spending, plain[piece].label, value.text);
}

// ---- Freight, whose spans wait in a sheet of their own until its message is sent

static void begin_freight(tl_capture *capture, uint32_t slot) {
    capture->slot = slot;
    capture->out = &capture->desk->clerk->message;
    capture->sheet = &capture->message;
    tl_sheet_clear(capture->sheet, capture->out->bits);
}

static void end_freight(tl_capture *capture) {
    fill_gap(capture, TL_DEPTH_FIELD);
    tl_capture_keep_freight(capture);
    capture->out = capture->desk->out;
    capture->sheet = &capture->frame.sheet;
}

void tl_capture_take(tl_notes *notes, tl_piece piece, uint64_t number) {
    tl_capture *capture = (tl_capture *)notes;
    capture->frame.sheet.failed |= capture->out->failed || capture->sheet->failed;
    if (capture->full || capture->frame.sheet.failed) {
        return;
    }
    switch (piece) {
    case TL_PIECE_PACKET:
        begin_packet(capture);
        break;
    case TL_PIECE_SECTION:
        begin_section(capture, (uint32_t)number);
        break;
    case TL_PIECE_FREIGHT:
        begin_freight(capture, (uint32_t)number);
        break;
    case TL_PIECE_SHIPPED:
        end_freight(capture);
        break;
    case TL_PIECE_REWOUND:
        tl_sheet_rewind(capture->sheet, capture->out->bits);
        break;
    case TL_PIECE_FRAGMENT:
        tl_capture_fragment(capture, number);
        break;
    case TL_PIECE_CHANNEL:
        fill(capture, TL_DEPTH_SECTION, TL_ON_HEADERS,
             number != 0 ? "no more reliable messages" : "no reliable messages", "");
        break;
    case TL_PIECE_WHOLE:
    case TL_PIECE_UPDATE:
    case TL_PIECE_SKIP:
    case TL_PIECE_LEAVE:
    case TL_PIECE_STEADY:
        note_entity(capture, piece, number);
        break;
    case TL_PIECE_ROW:
    case TL_PIECE_DELTA:
    case TL_PIECE_REFERENCES:
        note_rows(capture, piece, (tl_track)number);
        break;
    case TL_PIECE_OP:
    case TL_PIECE_KIND:
    case TL_PIECE_UNCHANGED:
    case TL_PIECE_BASELINE:
    case TL_PIECE_MOTION:
    case TL_PIECE_ACT:
    case TL_PIECE_OWNED:
    case TL_PIECE_REWIRED:
        note_of_entity(capture, piece, number);
        break;
    case TL_PIECE_ADMISSION:
    case TL_PIECE_HEADER:
    case TL_PIECE_ACK:
    case TL_PIECE_FRAGMENT_HEAD:
    case TL_PIECE_LEAD:
    case TL_PIECE_EXCEPTIONS:
    case TL_PIECE_TRAILER:
    case TL_PIECE_DIGEST:
    case TL_PIECE_MARK:
    case TL_PIECE_NO_MARK:
    case TL_PIECE_PADDING:
        note_plain(capture, piece, number);
        break;
    }
}
