// A server from the inside. A tick passes through its files in this order:
//
//   inbox.c     packets from clients: acknowledgements, greetings, commands
//   server.c    leaves, joins and the world's step
//   history.c   what changed, once for all viewers
//   showings.c  which entities are not seen by distance alone, likewise
//   round.c     each viewer in turn, for the three below
//   interest.c  who sees it
//   post.c      events and answers, into each viewer's channel
//   frame.c     packets, from what each viewer is due and the shared codes
#ifndef TL_SYNC_SERVER_H
#define TL_SYNC_SERVER_H

#include "link/channel.h"
#include "link/flight.h"
#include "sync/codes.h"
#include "sync/knowledge.h"

#include <tellus/server.h>

typedef enum tl_stage {
    TL_STAGE_ACCEPTED,
    TL_STAGE_GREETED,
    TL_STAGE_PLAYING,
    TL_STAGE_DROPPED, // by the server, and the caller has yet to hear of it
    TL_STAGE_ENDED,
} tl_stage;

// A chunk of the grid in which a viewer sees something.
typedef struct tl_watch {
    uint64_t seen;    // seats
    uint64_t staying; // those of them that the scan in hand has found again
    uint32_t chunk;
} tl_watch;

// The slot of each seat of a watch that is seen. Most are not read on most ticks.
typedef struct tl_seating {
    uint32_t slots[TL_SEATS];
} tl_seating;

// What a client may still send before it counts as flooding.
typedef struct tl_allowance {
    double packets;
    double bytes;
    uint64_t tick;
} tl_allowance;

typedef struct tl_viewer {
    tl_connection id;
    tl_connection_options options;
    tl_stage stage;
    tl_player player;
    uint64_t first_tick; // its knowledge is stamped in ticks since this one

    // Interest.
    tl_knowledge *knowledge;
    TL_ARRAY(tl_watch) watches;
    TL_ARRAY(tl_seating) seatings; // one for each watch
    bool has_eye;
    tl_spot eye;
    int64_t radius;
    tl_entity avatar;
    bool rewired;          // since references were last worked out, some may have changed
    bool recheck_all;      // too many to tell which
    size_t links_followed; // in finding them
    uint32_t ear;          // its seat in the server's grid of listeners, or TL_ABSENT

    // As the client was last told them.
    tl_entity last_avatar;
    uint32_t avatar_slot;
    uint32_t plane;

    tl_flight flight;
    tl_channel channel;
    uint64_t renewed_by;           // sections wait until the client has this many messages; or 0
    uint32_t welcomes_unconfirmed; // while there are any, its commands are of an earlier schema
    uint64_t next_digest;
    bool may_mismatch; // it has been sent a digest since its view was last sent afresh
    uint32_t last_command;
    tl_allowance allowance;

    char name[TL_MAX_PLAYER_NAME + 1];
    tl_error reason; // for which it was dropped
} tl_viewer;

// An entity that has taken a seat within a viewer's sight.
typedef struct tl_arrival {
    tl_entity id;
    uint32_t record;
    uint32_t seat;
    bool inner; // within the radius itself, not just its margin
} tl_arrival;

// The seats of a chunk whose entities had a rule of showing on a tick.
typedef struct tl_ruled_seats {
    uint64_t tick;
    uint64_t seats;
} tl_ruled_seats;

typedef struct tl_visit {
    uint64_t place;
    tl_viewer *viewer;
} tl_visit;

// A packet in the outbox.
typedef struct tl_parcel {
    const tl_viewer *viewer;
    tl_letter letter;
} tl_parcel;

struct tl_server {
    tl_world *world;
    const tl_allocator *allocator;
    tl_server_options options;
    tl_circle_test *circle_test;
    tl_writer welcome;

    TL_ARRAY(tl_viewer *) viewers;
    TL_ARRAY(tl_visit) round; // there is always room for all the viewers
    bool round_is_stale;
    tl_table by_connection;
    tl_table by_player;
    tl_connection last_connection;
    uint32_t open_connections;

    bool short_of_memory; // on this tick

    tl_told *told;
    tl_history history;
    int depth; // of the history, as the links last asked for it
    tl_codes codes;
    tl_grid listeners;

    bool has_showings;              // some entity has a rule of showing, on this tick
    TL_ARRAY(tl_ruled_seats) ruled; // by chunk
    TL_ARRAY(tl_entity) beacons;    // those whose rule for everyone is TL_SHOW_ALWAYS

    tl_writer outbox;
    TL_ARRAY(tl_parcel) parcels;
    size_t next_parcel;
    size_t next_dropped;
    tl_meter meter;

    // Scratch.
    tl_indices chunks;
    tl_indices watch_of; // by chunk: one more than the watch of the viewer in hand, or 0
    tl_indices departures;
    TL_ARRAY(tl_arrival) arrivals;
    tl_writer message;
};

static inline uint32_t tl_viewer_stamp(const tl_viewer *viewer, uint64_t tick) {
    return (uint32_t)(tick - viewer->first_tick);
}

// Each gives NULL unless the viewer is still being served.
tl_viewer *tl_server_viewer(const tl_server *server, tl_connection connection);
tl_viewer *tl_server_viewer_of(const tl_server *server, tl_player player);

// Drops the viewer unless `status` is TL_OK; `viewer->reason` must then have been filled in.
void tl_server_judge(tl_server *server, tl_viewer *viewer, tl_status status);

// A round runs a step for each player, and drops those for whom it fails. It must have been planned
// on this tick, after the leaves.
typedef tl_status tl_viewer_step(tl_server *server, tl_viewer *viewer, tl_error *error);
void tl_round_plan(tl_server *server);
void tl_round_make(tl_server *server, tl_viewer_step *step);

// False when memory runs out.
bool tl_showings_gather(tl_server *server);

// Of some seats in a chunk, those that the viewer sees by distance. Only while `has_showings`.
uint64_t tl_showings_by_distance(const tl_server *server, const tl_viewer *viewer, uint32_t chunk,
                                 uint64_t seats);

// Interest. Notices are applied first; then each viewer is brought up to date, on every tick.
void tl_interest_apply_notices(tl_server *server);
tl_status tl_interest_update(tl_server *server, tl_viewer *viewer, tl_error *error);

// References. Notice is taken of each entity that enters or leaves a view, and before a frame those
// that may have changed are worked out anew.
void tl_references_notice(const tl_server *server, tl_viewer *viewer, tl_entity target);
tl_status tl_references_update(tl_server *server, tl_viewer *viewer, tl_error *error);

// Names entities by their slots in a viewer's knowledge; if so asked, also those that left it on
// this tick.
tl_naming tl_slot_naming(tl_viewer *viewer, bool with_parting);

// Renewal, after a migration. If it fails, the server is as it was.
tl_status tl_server_write_welcome(const tl_server *server, tl_writer *welcome, tl_error *error);
tl_status tl_server_renew(tl_server *server, tl_error *error);

// Posting.
tl_status tl_post_welcome(tl_server *server, tl_viewer *viewer, tl_error *error);
tl_status tl_post_status(tl_server *server, tl_viewer *viewer, tl_error *error);
bool tl_post_names_entities(const tl_server *server); // or may, in this tick's mail
tl_status tl_post_mail(tl_server *server, tl_error *error);

tl_status tl_frame_write(tl_server *server, tl_viewer *viewer, tl_error *error);

#endif
