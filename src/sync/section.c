// A section: one page of a viewer's slots, brought up to date. See link/frame.h.
#include "sync/server.h"

#include "wire/pen.h"

// ---- Entities

TL_ALWAYS_INLINE void write_references(tl_desk *desk, const tl_page *page, uint64_t bit,
                                       tl_notes *notes) {
    tl_bytes references = tl_page_value(page, bit);
    tl_write_bits(desk->out, references.data, 8 * references.size);
    tl_note(notes, TL_PIECE_REFERENCES, 0);
}

TL_ALWAYS_INLINE void write_whole(tl_desk *desk, const tl_page *page, uint64_t bit,
                                  tl_notes *notes) {
    const tl_history *history = &desk->clerk->server->history;
    uint32_t record = page->slots->tag[bit];
    desk->personal += ((page->owned | page->refers) & TL_BIT(bit)) != 0;
    tl_note(notes, TL_PIECE_WHOLE, bit);
    if (notes == NULL) {
        tl_codes_write_whole(&desk->clerk->codes, desk->out, record);
    } else {
        tl_write_whole_noting(desk->out, history, record, notes);
    }
    bool owned = tl_write_flag(desk->out, (page->owned & TL_BIT(bit)) != 0);
    tl_note(notes, TL_PIECE_OWNED, owned);
    if (owned) {
        tl_row_write(desk->out, tl_history_part(history, record, TL_TRACK_PRIVATE),
                     tl_history_extras(history, record)->private_row.cells, NULL);
        tl_note(notes, TL_PIECE_ROW, TL_TRACK_PRIVATE);
    }
    if (page->refers & TL_BIT(bit)) {
        write_references(desk, page, bit, notes);
    }
}

// False, with nothing written, if a baseline is no longer kept.
TL_ALWAYS_INLINE bool write_update(tl_desk *desk, const tl_page *page, uint64_t bit,
                                   tl_notes *notes) {
    const tl_history *history = &desk->clerk->server->history;
    uint32_t record = page->slots->tag[bit];
    uint64_t known = desk->viewer->first_tick + tl_page_known(page, bit);
    bool owned = (page->owned & TL_BIT(bit)) != 0;
    tl_baseline private_row = {0};
    if (owned) {
        private_row = tl_history_baseline(history, record, TL_TRACK_PRIVATE, known);
    }
    tl_note(notes, TL_PIECE_UPDATE, bit);
    if (tl_baseline_is_lost(private_row) ||
        !(notes == NULL ? tl_codes_write_update(&desk->clerk->codes, desk->out, record, known)
                        : tl_write_update_noting(desk->out, history, record, known, notes))) {
        return false;
    }
    desk->personal += ((page->owned | page->altered) & TL_BIT(bit)) != 0;
    if (owned) {
        tl_write_track(desk->out, history, record, TL_TRACK_PRIVATE, private_row, notes);
    }
    if (page->refers & TL_BIT(bit)) {
        bool altered = tl_write_flag(desk->out, (page->altered & TL_BIT(bit)) != 0);
        tl_note(notes, TL_PIECE_REWIRED, altered);
        if (altered) {
            write_references(desk, page, bit, notes);
        }
    }
    return true;
}

TL_ALWAYS_INLINE void write_entity(tl_desk *desk, const tl_page *page, uint64_t bit,
                                   tl_notes *notes) {
    if ((page->fresh & TL_BIT(bit)) || !write_update(desk, page, bit, notes)) {
        write_whole(desk, page, bit, notes);
    }
}

// Compiled twice over, so that without notes there is no asking after them.
void tl_section_write_entity(tl_desk *desk, const tl_page *page, uint64_t bit) {
    if (desk->notes == NULL) {
        write_entity(desk, page, bit, NULL);
    } else {
        write_entity(desk, page, bit, desk->notes);
    }
}

// Unless only one is being sent, it stops at the first that overflows the packet, and notes it.
static void write_exceptions(tl_desk *desk, const tl_page *page, uint64_t exceptions,
                             uint64_t sending) {
    // A slot that was known on the last tick, and has nothing of the viewer's own, is due only
    // because its entity has changed on this one.
    const tl_bulletin *bulletins = desk->clerk->server->history.bulletins.items;
    uint64_t special = page->fresh | page->gone | page->behind | page->owned | page->refers;
    uint64_t current =
        page->known + 1 == desk->stamp && desk->notes == NULL ? sending & ~special : 0;
    tl_write_exceptions(desk->out, exceptions);
    tl_note(desk->notes, TL_PIECE_EXCEPTIONS, exceptions);
    TL_EACH_BIT (bit, exceptions) {
        tl_bulletin bulletin = current & TL_BIT(bit) ? bulletins[page->slots->tag[bit]] : 0;
        if (bulletin & TL_BULLETIN_UPDATE) {
            tl_write(desk->out, bulletin >> 8, (uint8_t)bulletin - TL_BULLETIN_UPDATE);
        } else if (!(sending & TL_BIT(bit))) {
            tl_write_op(desk->out, TL_OP_SKIP);
            tl_note(desk->notes, TL_PIECE_SKIP, bit);
        } else if (page->gone & TL_BIT(bit)) {
            tl_write_op(desk->out, TL_OP_LEAVE);
            tl_note(desk->notes, TL_PIECE_LEAVE, bit);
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
    tl_brief briefs[TL_PAGE_SLOTS + 3];
    size_t count;
} briefing;

bool tl_section_is_brief(tl_clerk *clerk, uint32_t record, uint32_t age) {
    const tl_brief *ready = tl_history_briefs(&clerk->server->history, age);
    return (int8_t)(ready != NULL ? ready[record]
                                  : tl_codes_brief(&clerk->codes, record, (int)age)) > 0;
}

static bool has_private_news(const tl_history *history, uint32_t record, uint32_t age) {
    return tl_history_extras(history, record)->private_row.origin.tick + age > history->tick;
}

// Looks up the briefs of some slots, and returns those that have one.
static uint64_t find_briefs(tl_desk *desk, const tl_page *page, uint64_t slots, briefing *found) {
    int age = (int)(desk->stamp - page->stamp);
    const tl_history *history = &desk->clerk->server->history;
    const uint32_t *records = page->slots->tag;
    TL_EACH_BIT (bit, slots & page->owned) {
        if (has_private_news(history, records[bit], (uint32_t)age)) {
            slots &= ~TL_BIT(bit);
        }
    }
    tl_brief *next = found->briefs;
    const tl_brief *ready = tl_history_briefs(history, (uint32_t)age);
    desk->clerk->briefs_taken[age <= TL_READY_AGES ? age : 0] +=
        (uint64_t)__builtin_popcountll(slots);
    if (ready != NULL) {
        TL_EACH_BIT (bit, slots) {
            *next = ready[records[bit]];
            if ((int8_t)*next > 0) {
                next++;
            } else {
                slots ^= TL_BIT(bit);
            }
        }
    } else {
        TL_EACH_BIT (bit, slots) {
            *next = tl_codes_brief(&desk->clerk->codes, records[bit], age);
            slots ^= (uint64_t)(*next == 0) << bit;
            next += *next != 0;
        }
    }
    found->count = (size_t)(next - found->briefs);
    return slots;
}

// Four briefs nearly always fit in a word, and joining them is quicker than writing each.
static void write_briefs(tl_writer *out, briefing *found) {
    if (found->count == 0 || !tl_writer_reserve(out, found->count * TL_WORD_BITS)) {
        return;
    }
    const tl_brief *end = found->briefs + found->count;
    memset(found->briefs + found->count, 0, 3 * sizeof(tl_brief));
    tl_pen pen = tl_pen_lower(out);
    for (const tl_brief *four = found->briefs; four < end; four += 4) {
        unsigned bits = (uint8_t)(four[0] + four[1] + four[2] + four[3]);
        if (bits <= TL_WORD_BITS) {
            uint64_t word = four[3] >> 8 << four[2] % 64 | four[2] >> 8;
            word = word << four[1] % 64 | four[1] >> 8;
            tl_pen_write(&pen, word << four[0] % 64 | four[0] >> 8, bits);
            continue;
        }
        for (int i = 0; i < 4; i++) {
            tl_pen_write(&pen, four[i] >> 8, (uint8_t)four[i]);
        }
    }
    tl_pen_lift(pen, out);
}

static void write_briefs_noting(tl_desk *desk, const briefing *found, uint64_t slots) {
    for (size_t i = 0; i < found->count; i++, slots &= slots - 1) {
        tl_write(desk->out, found->briefs[i] >> 8, (uint8_t)found->briefs[i]);
        tl_note(desk->notes, TL_PIECE_STEADY, (uint64_t)__builtin_ctzll(slots));
    }
}

// ---- Sections

// All of a section but its lead.
static void write_body(tl_desk *desk, const tl_page *page, uint64_t sending, uint64_t roster) {
    briefing found;
    found.count = 0;
    uint64_t plain = sending & roster & page->moving & ~(page->fresh | page->altered);
    uint64_t steady = plain != 0 ? find_briefs(desk, page, plain, &found) : 0;
    write_exceptions(desk, page, (sending | roster) & ~steady, sending);
    if (desk->notes == NULL) {
        write_briefs(desk->out, &found);
    } else {
        write_briefs_noting(desk, &found, steady);
    }
}

// An entity that the viewer owns is told to it as to others, so long as a brief is all that it
// needs.
static bool can_echo(tl_desk *desk, const tl_page *page, uint64_t sending, uint64_t roster) {
    uint64_t plain = roster & page->moving & ~page->fresh;
    uint64_t personal = (page->owned & ~plain) | page->altered | (page->behind & ~page->fresh);
    bool can = (sending & personal) == 0 && __builtin_popcountll(sending) >= TL_ECHO_SLOTS;
    uint32_t age = desk->stamp - page->stamp;
    TL_EACH_BIT (bit, can ? sending & page->owned : 0) {
        uint32_t record = page->slots->tag[bit];
        can &= !has_private_news(&desk->clerk->server->history, record, age) &&
               tl_section_is_brief(desk->clerk, record, age);
    }
    return can;
}

// One that would overflow is written anew, so that the place where it does is found alike.
static void echo_body(tl_desk *desk, uint32_t number, size_t lead, uint64_t sending,
                      uint64_t roster) {
    const tl_page *page = &desk->viewer->knowledge.pages.items[number];
    tl_gist gist = tl_gist_of(page, desk->header.tick, desk->stamp, sending, roster);
    tl_echo *echo = tl_echo_of(&desk->clerk->echoes, number, page, desk->stamp);
    tl_writer *out = desk->out;
    size_t body = out->bits;
    uint32_t personal = desk->personal;
    if (tl_gist_equal(&echo->gist, &gist) && body + (echo->end - echo->body) <= desk->end_bit) {
        tl_write_copy(out, out, echo->body, echo->end - echo->body);
        desk->echoed++;
    } else {
        write_body(desk, page, sending, roster);
    }
    if (out->bits <= desk->end_bit && desk->personal == personal && tl_writer_reserve(out, 0) &&
        !out->failed) {
        *echo = (tl_echo){gist, lead, body, out->bits};
    }
}

static bool is_roster_usable(const tl_desk *desk, const tl_page *page) {
    return desk->stamp - page->stamp <= TL_MOTION_MAX_AGE && desk->header.settled != 0;
}

void tl_section_write(tl_desk *desk, uint32_t number, uint64_t sending, bool with_roster) {
    const tl_page *page = &desk->viewer->knowledge.pages.items[number];
    uint64_t roster = with_roster && is_roster_usable(desk, page) ? page->roster : 0;

    // With no roster, any packet that gives none will do, and the last one named is the cheapest.
    // But a client forgets the rosters before the one named, and this page's may yet be wanted.
    uint64_t basis = page->message;
    if (roster == 0) {
        bool gives_none = desk->sections.basis + (page->roster == 0) > page->message;
        basis = gives_none && with_roster ? desk->sections.basis : 0;
    }
    bool follows_on = number == desk->sections.page && basis == desk->sections.basis;
    size_t lead = desk->out->bits;
    tl_note(desk->notes, TL_PIECE_SECTION, number);
    tl_write_section_lead(desk->out, &desk->sections, number, basis);
    tl_note(desk->notes, TL_PIECE_LEAD, roster);
    if (desk->notes == NULL && can_echo(desk, page, sending, roster)) {
        echo_body(desk, number, follows_on ? lead : desk->out->bits, sending, roster);
    } else {
        write_body(desk, page, sending, roster);
    }
}

// Whether a page has nothing to tell but that its roster moves on, just as in an echo.
static inline bool is_steady_echo(const tl_desk *desk, const tl_page *page, const tl_echo *echo,
                                  uint64_t ages) {
    const tl_gist *gist = &echo->gist;
    uint64_t unusual = page->fresh | page->gone | page->altered | page->behind | page->owned |
                       gist->fresh | gist->gone;
    return ((unusual & page->due) | page->freight | (page->due ^ page->roster) |
            (page->due ^ gist->sending) | (page->due ^ gist->roster) | (page->cast ^ gist->cast) |
            (desk->header.tick ^ gist->tick) | (ages ^ gist->ages) |
            (page->message ^ desk->sections.basis) | (page->known ^ page->stamp)) == 0;
}

// The pages have one basis, and so one stamp.
uint32_t tl_section_echo_run(tl_desk *desk, uint32_t number) {
    tl_knowledge *knowledge = &desk->viewer->knowledge;
    tl_page *pages = knowledge->pages.items;
    uint32_t count = (uint32_t)knowledge->pages.count;
    if (number != desk->sections.page || !is_roster_usable(desk, &pages[number]) ||
        !TL_RESERVE(&knowledge->pool->allocator, &knowledge->in_flight,
                    knowledge->in_flight.count + count - number)) {
        return 0;
    }
    const tl_desk at = *desk;
    uint64_t age = at.stamp - pages[number].stamp;
    size_t start = tl_echo_of(&at.clerk->echoes, number, &pages[number], at.stamp)->lead;
    size_t limit = start + at.end_bit - TL_MIN(at.out->bits, at.end_bit);
    size_t end = start;
    tl_mention *mention = knowledge->in_flight.items + knowledge->in_flight.count;
    uint32_t next = number;
    for (; next < count; next++) {
        tl_page *page = &pages[next];
        const tl_echo *echo = tl_echo_of(&at.clerk->echoes, next, page, at.stamp);
        if (!is_steady_echo(&at, page, echo, age << 32 | age) || echo->lead != end ||
            echo->body == end || echo->end > limit) {
            break;
        }
        end = echo->end;
        *mention++ = tl_desk_mention(&at, next, page, page->due);
        page->due = 0;
        page->in_flight++;
    }
    if (next > number) {
        tl_write_copy(desk->out, desk->out, start, end - start);
        knowledge->in_flight.count += next - number;
        desk->sections.page = next;
        desk->echoed += next - number;
    }
    return next - number;
}
