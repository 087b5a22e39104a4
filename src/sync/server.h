// A server from the inside. A tick passes through its files in this order:
//
//   inbox.c     packets from clients: acknowledgements, greetings, commands
//   timing.c    commands that are for a certain tick
//   session.c   leaves, joins and resumptions
//   server.c    the world's step
//   passages.c  who has come from another scene, or gone to one
//   history.c   what changed, once for all viewers
//   movers.c    and how it moved
//   showings.c  which entities are not seen by distance alone, likewise
//   round.c     each viewer in turn, on any worker, for those below
//   fetch.c     memory, a step before it is needed
//   interest.c  which seats it sees
//   slots.c     who has therefore entered or left
//   atlas.c     shared tiles, into each viewer's channel
//   fallbacks.c other servers, likewise
//   post.c      events and answers, likewise
//   freight.c   entities too large for a packet, likewise
//   priority.c  what goes first, when the budget is short
//   frame.c     packets, of messages and sections
//   section.c   a page of slots, from the shared codes or an echo
//   coast.c     or no page at all, in a crowd
//   digest.c    what the client should then hold
//   capture.c   words for every bit of one frame, if that is asked for
#ifndef TL_SYNC_SERVER_H
#define TL_SYNC_SERVER_H

#include "sync/clerk.h"

// The seats of a chunk whose entities had a rule of showing on a tick.
typedef struct tl_ruled_seats {
    uint64_t tick;
    uint64_t seats;
} tl_ruled_seats;

typedef struct tl_visit {
    uint64_t place;
    tl_connection id;
    tl_viewer *viewer;
} tl_visit;

typedef struct tl_fallbacks {
    tl_server_list list;
    uint32_t edition;
    uint64_t next_tick; // on which to ask again
} tl_fallbacks;

struct tl_server {
    tl_world *world;
    const tl_allocator *allocator;
    tl_server_options options;
    tl_circle_test *circle_test;
    tl_writer welcome;
    tl_fallbacks fallbacks;

    TL_ARRAY(tl_viewer *) viewers;
    TL_ARRAY(tl_visit) round; // there is always room for all the viewers
    bool round_is_stale;
    tl_table by_connection;
    tl_table by_player;
    tl_connection last_connection;
    uint32_t open_connections;

    bool restless;        // some viewer may be doing other than just play
    bool short_of_memory; // on this tick
    bool has_strays;      // players who arrived when there was no memory for a viewer

    tl_history history;
    int depth;               // of the history, as the links last asked for it
    uint32_t common_notices; // a list of those for everyone
    tl_grid listeners;
    tl_atlas atlas;

    bool has_showings;              // some entity has a rule of showing, on this tick
    TL_ARRAY(tl_ruled_seats) ruled; // by chunk
    TL_ARRAY(tl_entity) beacons;    // those whose rule for everyone is TL_SHOW_ALWAYS

    tl_clerk *clerks; // one for each worker; the first also serves between rounds
    int next_clerk;   // for output
    size_t next_parcel;
    size_t next_dropped;
    tl_meter meter;
    uint64_t mismatches; // that replicas have reported

    tl_player captive;          // whose frame is to be captured, or zero
    struct tl_capture *capture; // which in a round is only for the worker that serves that player
};

static inline int tl_server_tick_rate(const tl_server *server) {
    return server->world->schema->settings.tick_rate;
}

// Each gives NULL unless the viewer is still being served; the first, over that connection.
tl_viewer *tl_server_viewer(const tl_server *server, tl_connection connection);
tl_viewer *tl_server_viewer_of(const tl_server *server, tl_player player);

// Drops the viewer unless `status` is TL_OK; `viewer->reason` must then have been filled in.
void tl_server_judge(tl_server *server, tl_viewer *viewer, tl_status status);

// Sessions: what comes before the world's step, and what comes after it.
void tl_sessions_turn_over(tl_server *server);
void tl_sessions_dismiss(tl_server *server);
void tl_sessions_free(tl_server *server);

// Begins a session for a player who has arrived, in which its mail waits for its client.
void tl_sessions_await(tl_server *server, tl_player player);

// A client that got here before its player need not wait for another tick.
void tl_sessions_unite(tl_server *server);

// Parts a viewer from a player who has departed.
void tl_sessions_see_off(tl_server *server, tl_viewer *viewer);

// Each of these two gives the status by which the viewer is to be judged.
tl_status tl_viewer_replace(tl_viewer *viewer);
tl_status tl_passages_redirect(tl_viewer *viewer, const char *scene);

size_t tl_passages_write_farewell(const tl_server *server, tl_viewer *viewer); // of a redirect

// For one who has greeted. It fails if the client is to be sent away, and sets `held` if it must
// wait for its account to come or go.
tl_status tl_passages_route(tl_server *server, tl_viewer *viewer, bool *held);
tl_status tl_passages_take_wish(tl_server *server, tl_viewer *viewer, const tl_wish *wish,
                                tl_error *error);

// The tick's passages: before the viewers look about them, and after their mail.
void tl_passages_note(tl_server *server);
void tl_passages_post(tl_server *server);

void tl_fallbacks_update(tl_server *server);

// Takes the messages that wait in a viewer's channel.
tl_status tl_inbox_take_messages(tl_server *server, tl_viewer *viewer, tl_error *error);

// Timing. What a command says of ticks, and so what becomes of it.
typedef struct tl_appointment {
    enum {
        TL_RUN_NOW,
        TL_RUN_LATER,
        TL_RUN_NEVER
    } verdict;
    bool may_be_timed, timed, input, held;
    uint64_t tick;
    tl_claims claims;
} tl_appointment;

tl_appointment tl_timing_read(const tl_server *server, const tl_viewer *viewer, tl_manner manner,
                              tl_reader *reader);
void tl_timing_note(const tl_server *server, tl_viewer *viewer, tl_appointment kept); // once queued
bool tl_timing_skips_answer(const tl_viewer *viewer, uint32_t sequence);

// Adds the mark, if the viewer has need of one. Returns whether that is news.
bool tl_timing_mark(const tl_server *server, tl_viewer *viewer, tl_trailer *trailer);

// A round takes each player through some steps, and drops those for whom one fails. It must have
// been planned on this tick, after the leaves.
typedef tl_status tl_round_step(tl_turn *turn, tl_error *error);
void tl_round_plan(tl_server *server);
void tl_round_make(tl_server *server, tl_round_step *const *steps, size_t count);

// Each asks for memory, and needs what the one before asked for. The first needs the viewer itself.
void tl_fetch_state(const tl_world *world, const tl_viewer *viewer);
tl_round_step tl_fetch_chunks;
tl_round_step tl_fetch_slots;
tl_round_step tl_fetch_news;

// False when memory runs out.
bool tl_showings_gather(tl_server *server);

// Of some seats in a chunk, those that the viewer sees by distance. Only while `has_showings`.
uint64_t tl_showings_by_distance(const tl_server *server, const tl_viewer *viewer, uint32_t chunk,
                                 uint64_t seats);

// Interest. Notices are sorted first; then each viewer goes through these steps, on every tick.
void tl_slots_sort_notices(tl_server *server);
tl_round_step tl_interest_survey;
tl_round_step tl_interest_compare;
tl_round_step tl_slots_settle;

// From then until the world next changes: the slot that an entity holds, or TL_NO_SLOT; and for
// one that holds none, its leaving, or NULL.
uint32_t tl_viewer_slot_of(const tl_server *server, const tl_viewer *viewer, tl_entity entity);
const tl_leaver *tl_viewer_leaver(const tl_viewer *viewer, tl_entity entity);

// References. Notice is taken of each entity that enters or leaves a view, and before a frame those
// that may have changed are worked out anew.
void tl_references_notice(const tl_server *server, tl_viewer *viewer, tl_entity target);
tl_status tl_references_update(tl_clerk *clerk, tl_viewer *viewer, tl_error *error);

// Names entities by their slots in a viewer's knowledge; if so asked, also those that left it on
// this tick.
typedef struct tl_namer {
    const tl_server *server;
    tl_viewer *viewer;
    bool with_parting;
} tl_namer;

tl_naming tl_slot_naming(tl_namer *namer);

// Renewal, after a migration. If it fails, the server is as it was.
tl_status tl_server_write_welcome(const tl_server *server, tl_writer *welcome, tl_error *error);
tl_status tl_server_renew(tl_server *server, tl_error *error);

// Posting. The first gives the clerk's message, with only its type in it.
tl_writer *tl_post_begin(tl_clerk *clerk, tl_server_message type);
tl_status tl_post_fallbacks(tl_clerk *clerk, tl_viewer *viewer, tl_error *error);
tl_status tl_post_welcome(tl_server *server, tl_viewer *viewer, tl_error *error);
tl_status tl_post_status(tl_clerk *clerk, tl_viewer *viewer, tl_error *error);
tl_status tl_post_shared(tl_clerk *clerk, tl_viewer *viewer, tl_error *error);
tl_status tl_post_mail(tl_server *server, tl_error *error);

tl_status tl_post_written(const tl_server *server, tl_viewer *viewer, const tl_writer *message,
                          tl_error *error);

// Freight. A slot is set aside when it proves too large, and shipped on a later tick in its turn.
// False when memory runs out.
bool tl_freight_set_aside(const tl_server *server, tl_viewer *viewer, uint32_t slot);
tl_status tl_freight_run(tl_clerk *clerk, tl_viewer *viewer, tl_notes *notes, tl_error *error);

// Priority. What is due is reckoned in units, each about an entity's update.
typedef struct tl_choice {
    const uint64_t *slots; // by page; NULL for all that is due
    uint64_t units;
    bool partial;
} tl_choice;

// Chooses about as much as `bytes` will carry, or all if `stretch` will. False when memory runs
// out.
bool tl_priority_choose(tl_clerk *clerk, tl_viewer *viewer, double bytes, double stretch,
                        tl_choice *choice);
bool tl_priority_affords(const tl_viewer *viewer, uint64_t units, double stretch); // all, that is
void tl_priority_spend(tl_viewer *viewer, uint32_t page, uint64_t slots); // once sent, if short
void tl_priority_learn(tl_viewer *viewer, const tl_choice *choice, size_t bytes);

static inline bool tl_is_single(uint64_t slots) {
    return (slots & (slots - 1)) == 0;
}

static inline uint64_t tl_page_sendable(const tl_page *page) {
    return page->due & ~page->freight;
}

// Each slot of a roster that is not sent costs a skip, and each that is saves several times that.
static inline bool tl_roster_pays(const tl_page *page, uint64_t sending) {
    uint64_t skipped = page->roster & ~sending;
    return skipped == 0 ||
           __builtin_popcountll(skipped) <= 2 * __builtin_popcountll(page->roster & sending) + 2;
}

// Where one viewer's sections are being written. The first four members are enough for an entity.
typedef struct tl_desk {
    tl_clerk *clerk;
    tl_viewer *viewer;
    tl_writer *out;
    tl_notes *notes; // or NULL
    uint32_t stamp;
    tl_header header;
    tl_sections sections;
    size_t end_bit;
    uint32_t echoed;   // pages
    uint32_t personal; // entities written with something that is this viewer's own
    uint64_t overflow; // the slot at which the last section was given up, or 0
} tl_desk;

static inline tl_mention tl_desk_mention(const tl_desk *desk, uint32_t number, const tl_page *page,
                                         uint64_t sent) {
    return (tl_mention){desk->header.number, sent, sent & page->moving, .page = number,
                        .stamp = desk->stamp};
}

// Of an entity that is moving, and was `age` ticks ago: whether a brief tells all that is public.
bool tl_section_is_brief(tl_clerk *clerk, uint32_t record, uint32_t age);

void tl_section_write_entity(tl_desk *desk, const tl_page *page, uint64_t bit);

// Tells some slots of a page. With several, it may stop at the first that overflows the packet.
void tl_section_write(tl_desk *desk, uint32_t number, uint64_t sending, bool with_roster);

// Tells all that is due of as many pages, from `number` on, as can be copied in one piece from
// another viewer's frame, and records that they are sent. Returns how many that is.
uint32_t tl_section_echo_run(tl_desk *desk, uint32_t number);

uint64_t tl_viewer_digest(tl_clerk *clerk, const tl_viewer *viewer);

tl_round_step tl_frame_write;

#endif
