// A section: one page of a viewer's slots, brought up to date. See link/frame.h.
#include "sync/server.h"

#include "wire/pen.h"

// ---- Entities

static void write_references(tl_desk *desk, const tl_page *page, uint64_t bit) {
    tl_bytes references = tl_page_value(page, bit);
    tl_write_bits(desk->out, references.data, 8 * references.size);
}

static void write_whole(tl_desk *desk, const tl_page *page, uint64_t bit) {
    const tl_server *server = desk->clerk->server;
    uint32_t record = page->slots->tag[bit];
    tl_codes_write_whole(&desk->clerk->codes, desk->out, record);
    if (tl_write_flag(desk->out, (page->owned & TL_BIT(bit)) != 0)) {
        const tl_shown *shown = &server->history.shown.items[record];
        const tl_part *part = &tl_world_plan(server->world, shown->kind)->parts[TL_PART_PRIVATE];
        tl_row_write(desk->out, part, shown->rows[TL_TRACK_PRIVATE], NULL);
    }
    if (page->refers & TL_BIT(bit)) {
        write_references(desk, page, bit);
    }
}

// False, with nothing written, if a baseline is no longer kept.
static bool write_update(tl_desk *desk, const tl_page *page, uint64_t bit) {
    const tl_history *history = &desk->clerk->server->history;
    uint32_t record = page->slots->tag[bit];
    uint64_t known = desk->viewer->first_tick + tl_page_known(page, bit);
    bool owned = (page->owned & TL_BIT(bit)) != 0;
    tl_baseline private_row = {0};
    if (owned) {
        private_row = tl_history_baseline(history, record, TL_TRACK_PRIVATE, known);
    }
    if (tl_baseline_is_lost(private_row) ||
        !tl_codes_write_update(&desk->clerk->codes, desk->out, record, known)) {
        return false;
    }
    if (owned) {
        tl_write_track(desk->out, history, record, TL_TRACK_PRIVATE, private_row);
    }
    if ((page->refers & TL_BIT(bit)) &&
        tl_write_flag(desk->out, (page->altered & TL_BIT(bit)) != 0)) {
        write_references(desk, page, bit);
    }
    return true;
}

void tl_section_write_entity(tl_desk *desk, const tl_page *page, uint64_t bit) {
    if ((page->fresh & TL_BIT(bit)) || !write_update(desk, page, bit)) {
        write_whole(desk, page, bit);
    }
}

// Unless only one is being sent, it stops at the first that overflows the packet, and notes it.
static void write_exceptions(tl_desk *desk, const tl_page *page, uint64_t exceptions,
                             uint64_t sending) {
    // A slot that was known on the last tick, and has nothing of the viewer's own, is due only
    // because its entity has changed on this one.
    const tl_bulletin *bulletins = desk->clerk->server->history.bulletins.items;
    uint64_t special = page->fresh | page->gone | page->behind | page->owned | page->refers;
    uint64_t current = page->known + 1 == desk->stamp ? sending & ~special : 0;
    tl_write_exceptions(desk->out, exceptions);
    TL_EACH_BIT (bit, exceptions) {
        tl_bulletin bulletin = current & TL_BIT(bit) ? bulletins[page->slots->tag[bit]] : 0;
        if (bulletin & TL_BULLETIN_UPDATE) {
            tl_write(desk->out, bulletin >> 8, (uint8_t)bulletin - TL_BULLETIN_UPDATE);
        } else if (!(sending & TL_BIT(bit))) {
            tl_write_op(desk->out, TL_OP_SKIP);
        } else if (page->gone & TL_BIT(bit)) {
            tl_write_op(desk->out, TL_OP_LEAVE);
        } else {
            tl_section_write_entity(desk, page, bit);
        }
        if (desk->out->bits > desk->end_bit && !tl_is_single(sending)) {
            desk->overflow = TL_BIT(bit);
            return;
        }
    }
}

// ---- Briefs: the hot loops

typedef struct briefing {
    tl_brief briefs[TL_PAGE_SLOTS];
    size_t count;
} briefing;

// Looks up the briefs of some slots, and returns those that have one.
static uint64_t find_briefs(tl_desk *desk, const tl_page *page, uint64_t slots, int age,
                            briefing *found) {
    const tl_history *history = &desk->clerk->server->history;
    const uint32_t *records = page->slots->tag;
    TL_EACH_BIT (bit, slots & page->owned) {
        if (history->shown.items[records[bit]].origins[TL_TRACK_PRIVATE].tick + (uint64_t)age >
            history->tick) {
            slots &= ~TL_BIT(bit);
        }
    }
    const tl_bulletin *newest = history->bulletins.items;
    size_t count = 0;
    TL_EACH_BIT (bit, slots) {
        tl_brief brief = age == 1 ? newest[records[bit]]
                                  : tl_codes_brief(&desk->clerk->codes, records[bit], age);
        bool steady = (int8_t)brief > 0;
        found->briefs[count] = brief;
        count += steady;
        slots ^= (uint64_t)!steady << bit;
    }
    found->count = count;
    return slots;
}

static void write_briefs(tl_writer *out, const briefing *found) {
    if (!tl_writer_reserve(out, found->count * TL_WORD_BITS)) {
        return;
    }
    tl_pen pen = tl_pen_lower(out);
    for (size_t i = 0, count = found->count; i < count; i++) {
        tl_pen_write(&pen, found->briefs[i] >> 8, (uint8_t)found->briefs[i]);
    }
    tl_pen_lift(pen, out);
}

// ---- Sections

// All of a section but its lead.
static void write_body(tl_desk *desk, const tl_page *page, uint64_t sending, uint64_t roster,
                       int age) {
    briefing found;
    uint64_t plain = sending & roster & ~(page->fresh | page->gone | page->altered);
    uint64_t steady = find_briefs(desk, page, plain, age, &found);
    write_exceptions(desk, page, (sending | roster) & ~steady, sending);
    write_briefs(desk->out, &found);
}

// A body is the same for all who hold the same entities in the same slots, and have been told as
// much of them, unless it has something that is one viewer's own. In a crowd, most are.
static bool is_worth_echoing(const tl_page *page, uint64_t sending) {
    uint64_t personal = page->owned | page->refers | page->altered | (page->behind & ~page->fresh);
    return __builtin_popcountll(sending) >= TL_PAGE_SLOTS / 4 && (sending & personal) == 0;
}

static bool is_same_gist(const tl_gist *a, const tl_gist *b) {
    return ((a->cast ^ b->cast) | (a->tick ^ b->tick) | (a->ages ^ b->ages) |
            (a->sending ^ b->sending) | (a->roster ^ b->roster) | (a->fresh ^ b->fresh) |
            (a->gone ^ b->gone)) == 0;
}

// One that would overflow is written anew, so that the place where it does is found alike.
static void echo_body(tl_desk *desk, const tl_page *page, uint64_t sending, uint64_t roster,
                      int age) {
    uint32_t known_age = (sending & ~page->fresh) != 0 ? desk->stamp - page->known : 1;
    tl_gist gist = {page->cast,
                    desk->header.tick,
                    (uint64_t)known_age << 32 | (uint32_t)age,
                    sending,
                    roster,
                    page->fresh & sending,
                    page->gone & sending};
    tl_writer *out = desk->out;
    size_t start = out->bits;
    tl_echo *echo = &desk->clerk->echoes[(gist.cast + known_age - 1) % TL_ECHOES];
    if (is_same_gist(&echo->gist, &gist) && start + echo->bits <= desk->end_bit) {
        tl_write_copy(out, out, echo->start, echo->bits);
        return;
    }
    write_body(desk, page, sending, roster, age);
    if (out->bits <= desk->end_bit && !out->failed) {
        *echo = (tl_echo){gist, start, out->bits - start};
    }
}

void tl_section_write(tl_desk *desk, uint32_t number, uint64_t sending, bool with_roster) {
    const tl_page *page = &desk->viewer->knowledge.pages.items[number];
    uint32_t age = desk->stamp - page->stamp;
    bool usable = with_roster && age <= TL_MOTION_MAX_AGE && desk->header.settled != 0;
    uint64_t roster = usable ? page->roster : 0;

    // With no roster, any packet that gives none will do, and the last one named is the cheapest.
    // But a client forgets the rosters before the one named, and this page's may yet be wanted.
    uint64_t basis = page->message;
    if (roster == 0) {
        bool gives_none = desk->sections.basis + (page->roster == 0) > page->message;
        basis = gives_none && with_roster ? desk->sections.basis : 0;
        age = 0;
    }
    tl_write_section_lead(desk->out, &desk->sections, number, basis);
    if (is_worth_echoing(page, sending)) {
        echo_body(desk, page, sending, roster, (int)age);
    } else {
        write_body(desk, page, sending, roster, (int)age);
    }
}
