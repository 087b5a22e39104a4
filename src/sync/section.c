// A section: one page of a viewer's slots, brought up to date. See link/frame.h.
#include "sync/server.h"

// ---- Entities

static void write_references(tl_desk *desk, const tl_page *page, uint64_t bit) {
    tl_bytes references = tl_page_value(page, bit);
    tl_write_bits(desk->out, references.data, 8 * references.size);
}

static void write_whole(tl_desk *desk, const tl_page *page, uint64_t bit) {
    uint32_t record = page->slots->tag[bit];
    tl_write_op(desk->out, TL_OP_WHOLE);
    tl_codes_write_whole(&desk->server->codes, desk->out, record);
    if (tl_write_flag(desk->out, (page->owned & TL_BIT(bit)) != 0)) {
        const tl_shown *shown = &desk->server->history.shown.items[record];
        const tl_part *part =
            &tl_world_plan(desk->server->world, shown->kind)->parts[TL_PART_PRIVATE];
        tl_row_write(desk->out, part, shown->rows[TL_TRACK_PRIVATE], NULL);
    }
    write_references(desk, page, bit);
}

// False, with nothing written, if a baseline is no longer kept.
static bool write_update(tl_desk *desk, const tl_page *page, uint64_t bit) {
    static const tl_track order[] = {TL_TRACK_MOTION, TL_TRACK_PUBLIC, TL_TRACK_PRIVATE};
    int tracks = page->owned & TL_BIT(bit) ? 3 : 2;
    uint32_t record = page->slots->tag[bit];
    uint64_t known = desk->viewer->first_tick + tl_page_known(page, bit);
    tl_baseline baselines[TL_TRACKS];
    for (int i = 0; i < tracks; i++) {
        baselines[i] = tl_history_baseline(&desk->server->history, record, order[i], known);
    }
    const tl_shown *shown = &desk->server->history.shown.items[record];
    baselines[0].changed &= !shown->led;
    for (int i = 0; i < tracks; i++) {
        if (baselines[i].changed && baselines[i].age == 0) {
            return false;
        }
    }
    bool steps = baselines[1].changed && baselines[1].act != shown->act;
    tl_write_op(desk->out, steps ? TL_OP_STEP : TL_OP_UPDATE);
    for (int i = 0; i < tracks; i++) {
        if (tl_write_flag(desk->out, baselines[i].changed)) {
            tl_codes_write_change(&desk->server->codes, desk->out, record, order[i], baselines[i]);
        }
    }
    if ((page->refers & TL_BIT(bit)) &&
        tl_write_flag(desk->out, (page->altered & TL_BIT(bit)) != 0)) {
        write_references(desk, page, bit);
    }
    return true;
}

static inline void write_entity(tl_desk *desk, const tl_page *page, uint64_t bit) {
    if ((page->fresh & TL_BIT(bit)) || !write_update(desk, page, bit)) {
        write_whole(desk, page, bit);
    }
}

void tl_section_write_entity(tl_desk *desk, const tl_page *page, uint64_t bit) {
    write_entity(desk, page, bit);
}

// Returns those of the slots that it leaves moving. Unless only one is being sent, it stops at the
// first that overflows the packet, and notes it.
static uint64_t write_exceptions(tl_desk *desk, const tl_page *page, uint64_t exceptions,
                                 uint64_t sending) {
    uint64_t moving = 0;
    tl_write_exceptions(desk->out, exceptions);
    TL_EACH_BIT (bit, exceptions) {
        if (!(sending & TL_BIT(bit))) {
            tl_write_op(desk->out, TL_OP_SKIP);
        } else if (page->gone & TL_BIT(bit)) {
            tl_write_op(desk->out, TL_OP_LEAVE);
        } else {
            write_entity(desk, page, bit);
            const tl_shown *shown = &desk->server->history.shown.items[page->slots->tag[bit]];
            moving |= (uint64_t)tl_motion_is_moving(&shown->tracker.motion) << bit;
        }
        if (desk->out->bits > desk->end_bit && !tl_is_single(sending)) {
            desk->overflow = TL_BIT(bit);
            break;
        }
    }
    return moving;
}

// The hot loop. Looks up the briefs of some slots, and returns those that have one.
static uint64_t find_briefs(tl_desk *desk, const tl_page *page, uint64_t slots, int age,
                            tl_brief briefs[TL_PAGE_SLOTS], size_t *count) {
    const tl_history *history = &desk->server->history;
    const uint32_t *records = page->slots->tag;
    TL_EACH_BIT (bit, slots & page->owned) {
        if (history->shown.items[records[bit]].origins[TL_TRACK_PRIVATE].tick + (uint64_t)age >
            desk->server->history.tick) {
            slots &= ~TL_BIT(bit);
        }
    }
    const tl_brief *newest = history->briefs.items;
    size_t found = 0;
    TL_EACH_BIT (bit, slots) {
        tl_brief brief = age == 1 ? newest[records[bit]]
                                  : tl_codes_brief(&desk->server->codes, records[bit], age);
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

tl_mention tl_section_write(tl_desk *desk, uint32_t number, uint64_t sending, bool with_roster) {
    const tl_page *page = &desk->viewer->knowledge->pages.items[number];
    uint32_t stamp = tl_viewer_stamp(desk->viewer, desk->server->history.tick);
    uint32_t age = stamp - page->stamp;
    bool usable = with_roster && age <= TL_MOTION_MAX_AGE && desk->header.settled != 0;
    uint64_t roster = usable ? page->roster : 0;

    // With no roster, any packet that gives none will do, and the last one named is the cheapest.
    // But a client forgets the rosters before the one named, and this page's may yet be wanted.
    uint64_t basis = page->message;
    if (roster == 0) {
        bool gives_none = desk->sections.basis + (page->roster == 0) > page->message;
        basis = gives_none && with_roster ? desk->sections.basis : 0;
    }
    tl_write_section_lead(desk->out, &desk->sections, number, basis);

    tl_brief briefs[TL_PAGE_SLOTS];
    size_t count = 0;
    uint64_t plain = sending & roster & ~(page->fresh | page->gone | page->altered);
    uint64_t steady = find_briefs(desk, page, plain, (int)age, briefs, &count);
    uint64_t moving = write_exceptions(desk, page, (sending | roster) & ~steady, sending);
    write_briefs(desk->out, briefs, count);
    return (tl_mention){desk->header.number, sending, steady | moving, number, stamp};
}

// What each due slot needs lies far from what the last one did, so all is asked for at once.
void tl_section_fetch(const tl_desk *desk) {
    const tl_knowledge *knowledge = desk->viewer->knowledge;
    for (size_t i = 0; i < knowledge->pages.count; i++) {
        const tl_page *page = &knowledge->pages.items[i];
        TL_EACH_BIT (bit, page->due & ~page->roster & ~page->gone) {
            tl_prefetch_line(&page->slots->at[bit]);
            tl_prefetch(&desk->server->history.shown.items[page->slots->tag[bit]],
                        sizeof(tl_shown));
        }
        TL_EACH_BIT (bit, page->due & page->roster) {
            tl_prefetch_line(&desk->server->history.briefs.items[page->slots->tag[bit]]);
        }
    }
}
