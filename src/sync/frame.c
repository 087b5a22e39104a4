// One viewer's frame: what it is due, cut into packets in the outbox. See link/frame.h.
#include "sync/server.h"

#include "base/error.h"

enum {
    DIGEST_ROOM = 40,      // bits left free in every packet, so that a digest always fits
    PROBES_PER_SECOND = 5, // to a client whose last packets may have been lost
};

typedef struct frame {
    tl_server *server;
    tl_viewer *viewer;
    tl_writer *out;
    uint64_t tick;

    // The packet in hand.
    tl_header header;
    tl_sections sections;
    size_t start_bit;
    size_t end_bit;
    bool has_news;
    uint64_t overflow; // the slot at which the last section was given up, or 0
} frame;

// ---- Packets

static void begin_packet(frame *f) {
    f->start_bit = f->out->bits;
    f->end_bit = f->start_bit + 8 * (size_t)f->viewer->options.packet_size - DIGEST_ROOM;
    f->header = tl_flight_write_header(&f->viewer->flight, f->out, f->tick);
    f->sections = (tl_sections){.settled = f->header.settled, .basis = f->header.settled};
    f->has_news = false;
}

static void begin_packet_with_messages(frame *f) {
    begin_packet(f);
    f->has_news = tl_channel_write(&f->viewer->channel, f->out, f->end_bit, UINT64_MAX);
}

static void discard_packet(frame *f) {
    tl_writer_rewind(f->out, f->start_bit);
}

// False when memory runs out.
static bool send_packet(frame *f) {
    tl_write_padding(f->out);
    tl_parcel parcel = {f->viewer, {f->start_bit / 8, (f->out->bits - f->start_bit) / 8}};
    tl_sent sent = {f->header.number, f->tick, (uint32_t)parcel.letter.size, .probe = !f->has_news};
    if (f->out->failed || !tl_flight_send(&f->viewer->flight, sent) ||
        !TL_PUSH(f->server->allocator, &f->server->parcels, parcel)) {
        return false;
    }
    if (f->viewer->options.reliable) {
        tl_knowledge_settle(f->viewer->knowledge, sent.number, true);
    }
    return true;
}

// The loss of the last packets shows only when a later one is acknowledged.
static bool needs_probe(const frame *f) {
    const tl_flight *flight = &f->viewer->flight;
    int rate = f->server->world->schema->settings.tick_rate;
    bool waiting = flight->news > 0 || !tl_flight_is_open(flight);
    return !flight->reliable && waiting &&
           f->tick - flight->last.tick >= (uint64_t)TL_MAX(rate / PROBES_PER_SECOND, 1);
}

// ---- Entities

static bool is_single(uint64_t slots) {
    return (slots & (slots - 1)) == 0;
}

static void write_references(frame *f, const tl_page *page, uint64_t bit) {
    tl_bytes references = tl_page_value(page, bit);
    tl_write_bits(f->out, references.data, 8 * references.size);
}

static void write_whole(frame *f, const tl_page *page, uint64_t bit) {
    uint32_t record = page->slots->tag[bit];
    tl_write_op(f->out, TL_OP_WHOLE);
    tl_codes_write_whole(&f->server->codes, f->out, record);
    if (tl_write_flag(f->out, (page->owned & TL_BIT(bit)) != 0)) {
        const tl_shown *shown = &f->server->history.shown.items[record];
        const tl_part *part = &tl_world_plan(f->server->world, shown->kind)->parts[TL_PART_PRIVATE];
        tl_row_write(f->out, part, shown->rows[TL_TRACK_PRIVATE], NULL);
    }
    write_references(f, page, bit);
}

// False, with nothing written, if a baseline is no longer kept.
static bool write_update(frame *f, const tl_page *page, uint64_t bit) {
    static const tl_track order[] = {TL_TRACK_MOTION, TL_TRACK_PUBLIC, TL_TRACK_PRIVATE};
    int tracks = page->owned & TL_BIT(bit) ? 3 : 2;
    uint32_t record = page->slots->tag[bit];
    uint64_t known = f->viewer->first_tick + tl_page_known(page, bit);
    tl_baseline baselines[TL_TRACKS];
    for (int i = 0; i < tracks; i++) {
        baselines[i] = tl_history_baseline(&f->server->history, record, order[i], known);
    }
    const tl_shown *shown = &f->server->history.shown.items[record];
    baselines[0].changed &= !shown->led;
    for (int i = 0; i < tracks; i++) {
        if (baselines[i].changed && baselines[i].age == 0) {
            return false;
        }
    }
    bool steps = baselines[1].changed && baselines[1].act != shown->act;
    tl_write_op(f->out, steps ? TL_OP_STEP : TL_OP_UPDATE);
    for (int i = 0; i < tracks; i++) {
        if (tl_write_flag(f->out, baselines[i].changed)) {
            tl_codes_write_change(&f->server->codes, f->out, record, order[i], baselines[i]);
        }
    }
    if ((page->refers & TL_BIT(bit)) && tl_write_flag(f->out, (page->altered & TL_BIT(bit)) != 0)) {
        write_references(f, page, bit);
    }
    return true;
}

// Returns those of the slots that it leaves moving. Unless only one is being sent, it stops at the
// first that overflows the packet, and notes it.
static uint64_t write_exceptions(frame *f, const tl_page *page, uint64_t exceptions,
                                 uint64_t sending) {
    uint64_t moving = 0;
    tl_write_exceptions(f->out, exceptions);
    TL_EACH_BIT (bit, exceptions) {
        if (!(sending & TL_BIT(bit))) {
            tl_write_op(f->out, TL_OP_SKIP);
        } else if (page->gone & TL_BIT(bit)) {
            tl_write_op(f->out, TL_OP_LEAVE);
        } else {
            if ((page->fresh & TL_BIT(bit)) || !write_update(f, page, bit)) {
                write_whole(f, page, bit);
            }
            const tl_shown *shown = &f->server->history.shown.items[page->slots->tag[bit]];
            moving |= (uint64_t)tl_motion_is_moving(&shown->tracker.motion) << bit;
        }
        if (f->out->bits > f->end_bit && !is_single(sending)) {
            f->overflow = TL_BIT(bit);
            break;
        }
    }
    return moving;
}

// The hot loop. Looks up the briefs of some slots, and returns those that have one.
static uint64_t find_briefs(frame *f, const tl_page *page, uint64_t slots, int age,
                            tl_brief briefs[TL_PAGE_SLOTS], size_t *count) {
    const tl_history *history = &f->server->history;
    const uint32_t *records = page->slots->tag;
    TL_EACH_BIT (bit, slots & page->owned) {
        if (history->shown.items[records[bit]].origins[TL_TRACK_PRIVATE].tick + (uint64_t)age >
            f->tick) {
            slots &= ~TL_BIT(bit);
        }
    }
    const tl_brief *newest = history->briefs.items;
    size_t found = 0;
    TL_EACH_BIT (bit, slots) {
        tl_brief brief =
            age == 1 ? newest[records[bit]] : tl_codes_brief(&f->server->codes, records[bit], age);
        if (brief != 0) {
            briefs[found++] = brief;
        } else {
            slots &= ~TL_BIT(bit);
        }
    }
    *count = found;
    return slots;
}

static void write_briefs(tl_writer *out, const tl_brief *briefs, size_t count) {
    uint64_t word = 0;
    int bits = 0;
    for (size_t i = 0; i < count; i++) {
        int length = (uint8_t)briefs[i];
        if (bits + length > TL_WORD_BITS) {
            tl_write(out, word, bits);
            word = 0;
            bits = 0;
        }
        word |= briefs[i] >> 8 << bits;
        bits += length;
    }
    tl_write(out, word, bits);
}

// ---- Sections

static tl_mention write_section(frame *f, uint32_t number, uint64_t sending) {
    const tl_page *page = &f->viewer->knowledge->pages.items[number];
    uint32_t stamp = tl_viewer_stamp(f->viewer, f->tick);
    uint32_t age = stamp - page->stamp;
    uint64_t roster = age <= TL_MOTION_MAX_AGE && f->header.settled != 0 ? page->roster : 0;

    // With no roster, any packet that gives none will do, and the last one named is the cheapest.
    uint64_t basis = page->message;
    if (roster == 0) {
        bool gives_none = f->sections.basis + (page->roster == 0) > page->message;
        basis = gives_none ? f->sections.basis : 0;
    }
    tl_write_section_lead(f->out, &f->sections, number, basis);

    tl_brief briefs[TL_PAGE_SLOTS];
    size_t count = 0;
    uint64_t plain = sending & roster & ~(page->fresh | page->gone | page->altered);
    uint64_t steady = find_briefs(f, page, plain, (int)age, briefs, &count);
    uint64_t moving = write_exceptions(f, page, (sending | roster) & ~steady, sending);
    write_briefs(f->out, briefs, count);
    return (tl_mention){f->header.number, sending, steady | moving, number, stamp};
}

// Fewer slots to try: those before the overflow, or else half; but at least one.
static uint64_t fewer(uint64_t slots, uint64_t overflow) {
    if (overflow != 0 && (slots & ~(overflow - 1)) != 0) {
        return (slots & (overflow - 1)) | (slots & (0 - slots));
    }
    for (int left = __builtin_popcountll(slots) / 2; left > 0; left--) {
        slots &= ~TL_BIT(tl_bit_width(slots) - 1);
    }
    return slots;
}

// Writes as much of a page as belongs in the packet in hand. A page is split only if it does not
// fit in a packet of its own. False when memory runs out.
static bool write_page(frame *f, uint32_t number) {
    size_t start_bit = f->out->bits;
    tl_sections sections = f->sections;
    for (uint64_t sending = f->viewer->knowledge->pages.items[number].due;;
         sending = fewer(sending, f->overflow)) {
        f->overflow = 0;
        tl_mention mention = write_section(f, number, sending);
        if (f->out->bits <= f->end_bit || (is_single(sending) && !f->has_news)) {
            f->has_news = true;
            return tl_knowledge_send(f->viewer->knowledge, mention);
        }
        tl_writer_rewind(f->out, start_bit);
        f->sections = sections;
        if (f->has_news) {
            return true;
        }
    }
}

typedef enum outcome {
    OUT_OF_MEMORY,
    WINDOW_CLOSED, // and no packet is in hand
    ALL_WRITTEN,
} outcome;

static outcome next_packet(frame *f) {
    if (!send_packet(f)) {
        return OUT_OF_MEMORY;
    }
    if (!tl_flight_is_open(&f->viewer->flight)) {
        return WINDOW_CLOSED;
    }
    begin_packet_with_messages(f);
    return ALL_WRITTEN;
}

// What each due slot needs lies far from what the last one did, so all is asked for at once.
static void fetch_due(const frame *f) {
    const tl_knowledge *knowledge = f->viewer->knowledge;
    for (size_t i = 0; i < knowledge->pages.count; i++) {
        const tl_page *page = &knowledge->pages.items[i];
        TL_EACH_BIT (bit, page->due & ~page->roster & ~page->gone) {
            tl_prefetch_line(&page->slots->at[bit]);
            tl_prefetch(&f->server->history.shown.items[page->slots->tag[bit]], sizeof(tl_shown));
        }
        TL_EACH_BIT (bit, page->due & page->roster) {
            tl_prefetch_line(&f->server->history.briefs.items[page->slots->tag[bit]]);
        }
    }
}

static outcome write_pages(frame *f) {
    fetch_due(f);
    tl_knowledge *knowledge = f->viewer->knowledge;
    uint32_t count = (uint32_t)knowledge->pages.count;
    for (uint32_t i = 0, number = knowledge->first_owed; i < count; i++, number++) {
        number = number < count ? number : 0;
        tl_page *page = &knowledge->pages.items[number];
        if (f->viewer->options.whole_view) {
            tl_knowledge_renew(page, tl_page_held(page));
        }
        while (page->due != 0) {
            if (!write_page(f, number)) {
                return OUT_OF_MEMORY;
            }
            outcome result = page->due != 0 ? next_packet(f) : ALL_WRITTEN;
            if (result != ALL_WRITTEN) {
                knowledge->first_owed = i > 0 ? number : number + 1;
                return result;
            }
        }
    }
    knowledge->first_owed = 0;
    return ALL_WRITTEN;
}

// ---- The digest

static uint64_t personal_digest(const frame *f, const tl_page *page, uint64_t bit) {
    const tl_shown *shown = &f->server->history.shown.items[page->slots->tag[bit]];
    const tl_part *part = &tl_world_plan(f->server->world, shown->kind)->parts[TL_PART_PRIVATE];
    bool owned = (page->owned & TL_BIT(bit)) != 0;
    uint64_t private_hash = owned ? tl_row_hash(part, shown->rows[TL_TRACK_PRIVATE]) : 0;
    return tl_digest_personal(owned, private_hash, tl_page_value(page, bit));
}

static void write_digest(frame *f) {
    const tl_knowledge *knowledge = f->viewer->knowledge;
    const uint32_t *digests = f->server->history.digests.items;
    uint64_t digest = 0;
    for (uint32_t i = 0; i < knowledge->pages.count; i++) {
        const tl_page *page = &knowledge->pages.items[i];
        TL_EACH_BIT (bit, tl_page_held(page)) {
            tl_prefetch_line(&digests[page->slots->tag[bit]]);
        }
        TL_EACH_BIT (bit, tl_page_held(page)) {
            bool personal = ((page->owned | page->refers) & TL_BIT(bit)) != 0;
            digest +=
                tl_digest_slot(i * TL_PAGE_SLOTS + (uint32_t)bit, digests[page->slots->tag[bit]],
                               personal ? personal_digest(f, page, bit) : 0);
        }
    }
    tl_write_digest(f->out, digest);
    f->viewer->next_digest = f->tick + (uint64_t)f->server->world->schema->settings.tick_rate;
    f->viewer->may_mismatch = true;
}

// ---- The frame

static bool write_frame(frame *f) {
    tl_viewer *viewer = f->viewer;
    double now = tl_history_time(&f->server->history);
    (void)tl_channel_poll(&viewer->channel, now, UINT64_MAX);
    begin_packet_with_messages(f);
    outcome result = ALL_WRITTEN;
    while (result == ALL_WRITTEN && tl_channel_poll(&viewer->channel, now, UINT64_MAX)) {
        result = next_packet(f);
    }

    // Sections mean nothing to a client that does not have the schema, its first message.
    // It reads them before a packet's messages, so those of a later schema start a new packet.
    bool welcomed = viewer->channel.acknowledged >= TL_MAX(viewer->renewed_by, 1U);
    if (result == ALL_WRITTEN && welcomed && viewer->renewed_by != 0) {
        viewer->renewed_by = 0;
        result = f->has_news ? next_packet(f) : result;
    }
    if (result == ALL_WRITTEN && welcomed) {
        result = write_pages(f);
    }
    if (result != ALL_WRITTEN) {
        return result == WINDOW_CLOSED;
    }
    bool digest_due = welcomed && f->tick >= viewer->next_digest;
    if (digest_due) {
        write_digest(f);
    }
    if (f->has_news || digest_due || needs_probe(f)) {
        return send_packet(f);
    }
    discard_packet(f);
    return true;
}

tl_status tl_frame_write(tl_server *server, tl_viewer *viewer, tl_error *error) {
    frame f = {
        .server = server, .viewer = viewer, .out = &server->outbox, .tick = server->history.tick};
    bool written = true;
    if (tl_flight_is_open(&viewer->flight)) {
        TL_TRY(tl_references_update(server, viewer, error));
        written = write_frame(&f);
    } else if (needs_probe(&f)) {
        begin_packet(&f);
        tl_write_flag(f.out, false); // no channel
        written = send_packet(&f);
    }
    if (!written || f.out->failed) {
        tl_write_padding(f.out);
        f.out->failed = false;
        return TL_OUT_OF_MEMORY(error);
    }
    return TL_OK;
}
