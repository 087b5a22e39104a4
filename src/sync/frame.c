// One viewer's frame: what it is due and its budget allows, cut into packets in the outbox.
#include "sync/server.h"

#include "base/error.h"
#include "sync/capture.h"
#include "wire/pen.h"

enum {
    PROBES_PER_SECOND = 5, // to a client whose last packets may have been lost
    LEAST_CREDIT = 64,     // bytes; with less, a frame would be mostly header
};

typedef struct frame {
    const tl_server *server;
    tl_desk desk;
    uint64_t tick;
    uint64_t message_limit; // in the channel
    double floor;           // of the credit, below which no further packet is begun

    // The packet in hand.
    size_t start_bit;
    bool has_news;
    tl_trailer trailer; // which only the last has anything in, but for a mark
} frame;

typedef enum outcome {
    OUT_OF_MEMORY,
    CUT_SHORT, // by the window or the budget, and no packet is in hand
    ALL_WRITTEN,
} outcome;

// ---- Packets

static void begin_packet(frame *f) {
    tl_desk *desk = &f->desk;
    f->start_bit = desk->out->bits;
    desk->end_bit = f->start_bit + 8 * (size_t)desk->viewer->options.packet_size - TL_TRAILER_BITS;
    tl_note(desk->notes, TL_PIECE_PACKET, 0);
    desk->header = tl_flight_write_header(&desk->viewer->flight, desk->out, f->tick);
    tl_note(desk->notes, TL_PIECE_HEADER, 0);
    desk->sections = (tl_sections){.settled = desk->header.settled, .basis = desk->header.settled};
    f->has_news = tl_channel_write_noting(&desk->viewer->channel, desk->out, desk->end_bit,
                                          f->message_limit, desk->notes);
    tl_note(desk->notes, TL_PIECE_CHANNEL, f->has_news);
}

// Puts what was written from `start_bit` on in the outbox. False when memory runs out.
static bool hand_over(const frame *f, size_t start_bit) {
    tl_writer *out = f->desk.out;
    tl_write_padding(out);
    tl_note(f->desk.notes, TL_PIECE_PADDING, 0);
    tl_parcel parcel = {f->desk.viewer->id,
                        f->desk.viewer->options.user,
                        {start_bit / 8, (out->bits - start_bit) / 8}};
    f->desk.viewer->budget.credit -= (double)parcel.letter.size;
    return !out->failed && TL_PUSH(f->server->allocator, &f->desk.clerk->parcels, parcel);
}

static bool send_packet(frame *f) {
    tl_viewer *viewer = f->desk.viewer;
    if (f->trailer.has_digest || f->trailer.has_mark) {
        tl_write_trailer(f->desk.out, f->trailer, f->desk.notes);
    }
    size_t size = (f->desk.out->bits - f->start_bit + 7) / 8;
    tl_sent sent = {f->desk.header.number, f->tick, (uint32_t)size, .probe = !f->has_news};
    if (!tl_flight_send(&viewer->flight, sent) || !hand_over(f, f->start_bit)) {
        return false;
    }
    if (viewer->options.reliable) {
        tl_viewer_take_fate(viewer, sent.number, true);
    }
    return true;
}

static outcome next_packet(frame *f) {
    const tl_viewer *viewer = f->desk.viewer;
    if (!send_packet(f)) {
        return OUT_OF_MEMORY;
    }
    if (!tl_flight_is_open(&viewer->flight) || viewer->budget.credit < f->floor) {
        return CUT_SHORT;
    }
    begin_packet(f);
    return ALL_WRITTEN;
}

// The credit that will be left once the packet in hand is sent.
static double credit_left(const frame *f) {
    return f->desk.viewer->budget.credit - (double)(f->desk.out->bits - f->start_bit) / 8;
}

// The loss of the last packets shows only when a later one is acknowledged. A reliable transport
// loses none, but its client would take the silence of a long debt for a lost connection.
static bool needs_probe(const frame *f) {
    const tl_viewer *viewer = f->desk.viewer;
    const tl_flight *flight = &viewer->flight;
    uint64_t rate = (uint64_t)tl_server_tick_rate(f->server);
    uint64_t silence = f->tick - flight->last.tick;
    if (flight->reliable) {
        return viewer->budget.credit < LEAST_CREDIT && tl_flight_is_open(flight) && silence >= rate;
    }
    bool waiting = flight->news > 0 || !tl_flight_is_open(flight);
    return waiting && silence >= TL_MAX(rate / PROBES_PER_SECOND, 1U);
}

// A reliable transport's packets counted as arrived when they were sent, so a slot may have passed
// to another entity without the client's knowing. It keeps only those that cannot have.
static bool send_admission(const frame *f) {
    tl_viewer *viewer = f->desk.viewer;
    tl_admission *admission = &viewer->admission;
    const tl_knowledge *knowledge = &viewer->knowledge;
    size_t start_bit = f->desk.out->bits;
    admission->pages = admission->sifts ? (uint32_t)knowledge->pages.count : 0;
    tl_note(f->desk.notes, TL_PIECE_PACKET, 0);
    tl_write_admission(f->desk.out, admission);
    for (uint32_t i = 0; i < admission->pages; i++) {
        const tl_page *page = &knowledge->pages.items[i];
        uint64_t kept = 0;
        TL_EACH_BIT (bit, tl_page_held(page)) {
            uint64_t born = viewer->first_tick + page->slots->at[bit].born;
            kept |= (uint64_t)(born < viewer->greeting.tick) << bit;
        }
        tl_write_64(f->desk.out, kept);
    }
    tl_note(f->desk.notes, TL_PIECE_ADMISSION, 0);
    viewer->owes_admission = false;
    return hand_over(f, start_bit);
}

// ---- Pages

// Fewer slots to try: those before the overflow, or else half; but at least one.
static uint64_t fewer(uint64_t slots, uint64_t overflow) {
    if (overflow != 0 && (slots & ~(overflow - 1)) != 0) {
        return (slots & (overflow - 1)) | (slots & (0 - slots));
    }
    for (int left = __builtin_popcountll(slots) / 2; left > 0 && slots != 0; left--) {
        slots &= ~TL_BIT(tl_bit_width(slots) - 1);
    }
    return slots;
}

// Writes as much of some slots as belongs in the packet in hand. They are split only if they do not
// fit in a packet of their own. False when memory runs out.
static bool write_page(frame *f, uint32_t number, uint64_t sending) {
    tl_desk *desk = &f->desk;
    tl_viewer *viewer = desk->viewer;
    const tl_page *page = &viewer->knowledge.pages.items[number];
    size_t start_bit = desk->out->bits;
    tl_sections sections = desk->sections;
    for (;; sending = fewer(sending, desk->overflow)) {
        bool last_chance = tl_is_single(sending) && !f->has_news;
        desk->overflow = 0;
        tl_section_write(desk, number, sending, tl_roster_pays(page, sending));
        if (desk->out->bits <= desk->end_bit || (last_chance && viewer->options.reliable)) {
            f->has_news = true;
            if (viewer->urgencies.count > 0) {
                tl_priority_spend(viewer, number, sending);
            }
            return tl_knowledge_send(&viewer->knowledge,
                                     tl_desk_mention(desk, number, page, sending));
        }
        tl_writer_rewind(desk->out, start_bit);
        tl_note(desk->notes, TL_PIECE_REWOUND, 0);
        desk->sections = sections;
        if (f->has_news) {
            return true;
        }
        if (last_chance) {
            uint32_t slot = number * TL_PAGE_SLOTS + (uint32_t)__builtin_ctzll(sending);
            return tl_freight_set_aside(f->server, viewer, slot);
        }
    }
}

static outcome write_pages(frame *f, const uint64_t *chosen) {
    tl_knowledge *knowledge = &f->desk.viewer->knowledge;
    uint32_t count = (uint32_t)knowledge->pages.count;
    bool may_run = f->desk.viewer->echoed && chosen == NULL && knowledge->first_owed == 0;
    for (uint32_t i = 0, number = knowledge->first_owed; i < count; i++, number++) {
        number = number < count ? number : 0;
        const tl_page *page = &knowledge->pages.items[number];
        if (may_run && page->due != 0 && tl_section_echo_run(&f->desk, number) > 0) {
            f->has_news = true;
            i += f->desk.sections.page - number - 1;
            number = f->desk.sections.page - 1;
            continue;
        }
        uint64_t wanted = chosen != NULL ? chosen[number] : UINT64_MAX;
        while ((wanted &= tl_page_sendable(page)) != 0) {
            if (!write_page(f, number, wanted)) {
                return OUT_OF_MEMORY;
            }
            bool full = f->has_news && (wanted & tl_page_sendable(page)) != 0;
            outcome result = full ? next_packet(f) : ALL_WRITTEN;
            if (result != ALL_WRITTEN) {
                knowledge->first_owed = i > 0 ? number : number + 1;
                return result;
            }
        }
    }
    knowledge->first_owed = 0;
    f->desk.viewer->echoed = f->desk.echoed > count / 2;
    return ALL_WRITTEN;
}

// ---- Coasting

static tl_wake *wake_of(const tl_desk *desk, uint32_t age) {
    return &desk->clerk->wakes[(desk->viewer->coast.view + age) % TL_COUNT_OF(desk->clerk->wakes)];
}

// Copies the sections that the viewer would have had written, if another has had them.
static bool coast_on(frame *f) {
    tl_desk *desk = &f->desk;
    tl_coast *coast = &desk->viewer->coast;
    uint32_t age = desk->stamp - coast->stamp;
    const tl_wake *wake = wake_of(desk, age);
    bool alike = age <= TL_MOTION_MAX_AGE;
    for (uint32_t i = 0; alike && i < coast->owned_count; i++) {
        alike = tl_section_is_brief(desk->clerk, coast->owned[i], age);
    }
    if (!alike || wake->view != coast->view || wake->tick != f->tick || wake->age != age ||
        coast->message != desk->header.settled ||
        desk->out->bits + (wake->end - wake->start) > desk->end_bit ||
        !tl_coast_send(coast, &desk->viewer->knowledge, desk->header.number)) {
        return false;
    }
    tl_write_copy(desk->out, desk->out, wake->start, wake->end - wake->start);
    f->has_news = true;
    return true;
}

// After sections that began at `start`, in the packet that is still in hand.
static void try_coasting(frame *f, size_t start) {
    tl_desk *desk = &f->desk;
    tl_viewer *viewer = desk->viewer;
    tl_coast_begin(&viewer->coast, &viewer->knowledge, desk->header.settled);
    if (tl_is_coasting(&viewer->coast) && tl_writer_reserve(desk->out, 0) && !desk->out->failed) {
        uint32_t age = desk->stamp - viewer->coast.stamp;
        *wake_of(desk, age) = (tl_wake){viewer->coast.view, f->tick, age, start, desk->out->bits};
    }
}

// ---- State

static outcome write_sections(frame *f, double share, double stretch, tl_choice *choice) {
    tl_viewer *viewer = f->desk.viewer;
    bool in_company = viewer->echoed;
    tl_viewer_stop_coasting(viewer);
    if (!tl_priority_choose(f->desk.clerk, viewer, share, stretch, choice)) {
        return OUT_OF_MEMORY;
    }
    size_t start = f->desk.out->bits;
    uint64_t packet = f->desk.header.number;
    bool in_order = choice->slots == NULL && viewer->knowledge.first_owed == 0;
    outcome result = write_pages(f, choice->slots);
    if (result == ALL_WRITTEN && (in_company || viewer->echoed) && in_order &&
        packet == f->desk.header.number && f->desk.personal == 0 && !viewer->options.whole_view) {
        try_coasting(f, start);
    }
    return result;
}

// State has the credit that messages left, and at least half as much as they took. All that is due
// is far cheaper in one frame than in two, so for that it may borrow from the next tick.
static outcome write_state(frame *f, double taken_by_messages, bool *whole) {
    tl_viewer *viewer = f->desk.viewer;
    if (viewer->options.whole_view) {
        tl_knowledge_renew_all(&viewer->knowledge);
    }
    double before = credit_left(f);
    double share = TL_MAX(before, taken_by_messages / 2);
    double loan = 2 * viewer->budget.rate / tl_server_tick_rate(f->server);
    double stretch = TL_MAX(share, loan);
    tl_choice choice = {.units = viewer->coast.movers};
    bool coasted = tl_is_coasting(&viewer->coast) &&
                   tl_priority_affords(viewer, choice.units, stretch) && coast_on(f);
    outcome result = coasted ? ALL_WRITTEN : write_sections(f, share, stretch, &choice);
    if (result == OUT_OF_MEMORY) {
        return result;
    }
    double after = result == ALL_WRITTEN ? credit_left(f) : viewer->budget.credit;
    tl_priority_learn(viewer, &choice, (size_t)(before - after));
    *whole = !choice.partial && viewer->freight.count == 0;
    viewer->budget.limited |= choice.partial;
    return result;
}

// ---- The frame

static outcome write_messages(frame *f) {
    tl_channel *channel = &f->desk.viewer->channel;
    double now = tl_history_time(&f->server->history);
    channel->wary_until = f->desk.viewer->budget.limited ? 0 : channel->wary_until;

    // A reliable transport's packet may hold seconds' worth, and acks come by the packet.
    uint64_t affordable = channel->sent + (uint64_t)f->desk.viewer->budget.credit;
    f->message_limit = channel->sure ? affordable : UINT64_MAX;
    (void)tl_channel_poll(channel, now, UINT64_MAX);
    begin_packet(f);
    outcome result = ALL_WRITTEN;
    while (result == ALL_WRITTEN && credit_left(f) > 0 &&
           tl_channel_poll(channel, now, f->message_limit)) {
        result = next_packet(f);
    }
    f->message_limit = 0;
    return result;
}

static outcome write_frame(frame *f) {
    tl_viewer *viewer = f->desk.viewer;
    double credit = viewer->budget.credit;
    bool new_mark = tl_timing_mark(f->server, viewer, &f->trailer);
    outcome result = write_messages(f);

    // Sections mean nothing to a client that does not have the schema, its first message.
    // It reads them before a packet's messages, so those of a later schema start a new packet.
    bool welcomed = tl_channel_assured(&viewer->channel) >= viewer->welcome_end;
    if (result == ALL_WRITTEN && welcomed && viewer->renewing) {
        viewer->renewing = false;
        result = f->has_news ? next_packet(f) : result;
    }
    bool whole = false;
    if (result == ALL_WRITTEN && welcomed) {
        result = write_state(f, credit - credit_left(f), &whole);
    }
    if (result != ALL_WRITTEN) {
        return result;
    }
    bool digest_due = whole && f->tick >= viewer->next_digest;
    if (digest_due) {
        f->trailer.has_digest = true;
        f->trailer.digest = tl_viewer_digest(f->desk.clerk, viewer);
        viewer->next_digest = f->tick + (uint64_t)tl_server_tick_rate(f->server);
        viewer->may_mismatch = true;
    }
    f->trailer.whole = whole;
    f->has_news |= new_mark;
    if (f->has_news || digest_due || needs_probe(f)) {
        return send_packet(f) ? ALL_WRITTEN : OUT_OF_MEMORY;
    }
    tl_writer_rewind(f->desk.out, f->start_bit);
    tl_note(f->desk.notes, TL_PIECE_REWOUND, 0);
    return ALL_WRITTEN;
}

tl_status tl_frame_write(tl_turn *turn, tl_error *error) {
    tl_clerk *clerk = turn->clerk;
    tl_viewer *viewer = turn->viewer;
    if (viewer->suspended) {
        tl_viewer_stop_coasting(viewer);
        return TL_OK;
    }
    tl_budget *budget = &viewer->budget;
    const tl_server *server = clerk->server;
    uint64_t tick = server->history.tick;
    frame f = {server,
               {clerk, viewer, &clerk->outbox, .stamp = tl_viewer_stamp(viewer, tick)},
               .tick = tick};
    f.floor = -tl_budget_burst(budget, tl_server_tick_rate(server)) - viewer->options.packet_size;
    bool captive = server->captive != 0 && viewer->player == server->captive;
    f.desk.notes = captive ? tl_capture_begin(&f.desk) : NULL;
    bool written = !viewer->owes_admission || send_admission(&f);
    if (written && tl_flight_is_open(&viewer->flight) && budget->credit >= LEAST_CREDIT) {
        TL_TRY(tl_references_update(clerk, viewer, error));
        TL_TRY(tl_freight_run(clerk, viewer, f.desk.notes, error));
        written = write_frame(&f) != OUT_OF_MEMORY;
    } else if (written && needs_probe(&f)) {
        begin_packet(&f);
        written = send_packet(&f);
    }
    if (viewer->coast.owed != 0) {
        tl_viewer_stop_coasting(viewer);
    }
    budget->limited |= budget->credit < LEAST_CREDIT;
    if (!written || clerk->outbox.failed) {
        tl_write_padding(&clerk->outbox);
        clerk->outbox.failed = false;
        return TL_OUT_OF_MEMORY(error);
    }
    if (f.desk.notes != NULL) {
        tl_capture_end(f.desk.notes);
    }
    return TL_OK;
}
