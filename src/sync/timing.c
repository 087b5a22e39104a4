// Commands that are for a certain tick: inputs, and those that a client has predicted.
//
// One that comes early waits in its channel, which is the buffer against jitter: the client sees
// from its acknowledgements how early it is, and keeps that small. An input that comes late runs at
// once, so that its sender's guess stands. Each is for a tick of its own and none runs before its
// tick, so nothing is gained by sending more.
#include "sync/server.h"

enum {
    ANSWER_EVERY = 8 // held inputs, which keeps the client's window open
};

#define EARLIEST_SECONDS 1.0
#define LATEST_SECONDS 0.5 // and so the most that a cheat can save up
#define MARKING_SECONDS 1

// The number nearest to `near` that has these low bits, but none below zero.
static uint64_t read_near(tl_reader *reader, int bits, uint64_t near) {
    uint64_t ahead = tl_low_bits(tl_read(reader, bits) - near, bits);
    uint64_t behind = TL_BIT(bits) - ahead;
    return ahead < behind ? near + ahead : near - TL_MIN(behind, near);
}

tl_appointment tl_timing_read(const tl_server *server, const tl_viewer *viewer, tl_manner manner,
                              tl_reader *reader) {
    uint64_t next = server->world->tick + 1;
    tl_appointment when = {.input = manner.input, .tick = next, .claims = TL_NO_CLAIMS};
    when.may_be_timed = manner.predicted || manner.input;
    when.timed = when.may_be_timed && tl_read_flag(reader);
    if (when.timed) {
        when.tick = read_near(reader, TL_STAMP_BITS, next);
    }
    when.held = manner.input && tl_read_flag(reader);
    if (manner.rewinds && tl_read_flag(reader)) {
        when.claims.seen = read_near(reader, TL_SEEN_BITS, next * TL_SEEN_PARTS);
    }

    double early = (double)(int64_t)(when.tick - next) / tl_server_tick_rate(server);
    bool spent = when.tick <= TL_MAX(viewer->timing.last_input, viewer->first_tick);
    if (when.input && (spent || early > EARLIEST_SECONDS || -early > LATEST_SECONDS)) {
        when.verdict = TL_RUN_NEVER;
    } else if (early > 0 && early <= EARLIEST_SECONDS) {
        when.verdict = TL_RUN_LATER;
    }
    uint64_t grace = (uint64_t)(LATEST_SECONDS * tl_server_tick_rate(server));
    uint64_t earliest = TL_MAX(next - TL_MIN(grace, next - 1), viewer->timing.last_sent);
    uint64_t sent = TL_MAX(TL_MAX(when.tick, earliest), viewer->first_tick + 1);
    when.claims.sent = sent < next ? sent : 0;
    return when;
}

static void keep_marking(const tl_server *server, tl_timing *timing) {
    timing->marked_until =
        server->world->tick + 2 + MARKING_SECONDS * (uint64_t)tl_server_tick_rate(server);
}

void tl_timing_note(const tl_server *server, tl_viewer *viewer, tl_appointment kept) {
    tl_timing *timing = &viewer->timing;
    uint64_t bit = TL_BIT(viewer->last_command % 64);
    timing->held = kept.held ? timing->held | bit : timing->held & ~bit;
    if (kept.input && kept.verdict == TL_RUN_NOW) {
        timing->last_input = kept.tick;
    }
    if (kept.may_be_timed && kept.verdict == TL_RUN_NOW) {
        timing->last_sent = kept.claims.sent != 0 ? kept.claims.sent : server->world->tick + 1;
    }
    if (kept.timed) {
        keep_marking(server, timing);
    }
}

bool tl_timing_skips_answer(const tl_viewer *viewer, uint32_t sequence) {
    return (viewer->timing.held & TL_BIT(sequence % 64)) != 0 && sequence % ANSWER_EVERY != 0;
}

// Marks go on until a while after the client is known to have had the newest.
bool tl_timing_mark(const tl_server *server, tl_viewer *viewer, tl_trailer *trailer) {
    tl_timing *timing = &viewer->timing;
    if (timing->marked_until == 0 || viewer->departed) {
        return false;
    }
    const tl_member *member = tl_world_member(server->world, viewer->player);
    uint32_t ran = member->ledger.session == member->session ? member->ledger.last : 0;
    bool news = ran != timing->marked;
    if (news) {
        timing->marked = ran;
        timing->marked_packet = viewer->flight.last.number + 1;
    }
    if (viewer->flight.settled.number < timing->marked_packet || ran != viewer->last_command) {
        keep_marking(server, timing);
    }
    trailer->has_mark = true;
    trailer->ran = ran;
    if (server->world->tick >= timing->marked_until) {
        timing->marked_until = 0;
    }
    return news;
}
