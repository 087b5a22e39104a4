// A viewer: all that a server keeps for one session.
#ifndef TL_SYNC_VIEWER_H
#define TL_SYNC_VIEWER_H

#include "link/budget.h"
#include "link/channel.h"
#include "link/greeting.h"
#include "sync/atlas.h"
#include "sync/coast.h"
#include "sync/gaze.h"
#include "sync/history.h"
#include "sync/scenery.h"

typedef enum tl_stage {
    TL_STAGE_ACCEPTED,
    TL_STAGE_GREETED,
    TL_STAGE_PLAYING,
    TL_STAGE_DROPPED, // by the server, and the client has yet to be sent the reason
    TL_STAGE_PARTED,  // and the caller has yet to hear of it
    TL_STAGE_ENDED,
} tl_stage;

// An entity that has left a view, and whose slot the client is not yet known to have emptied.
typedef struct tl_leaver {
    tl_entity id;
    uint32_t slot;
    uint32_t stamp;
} tl_leaver;

// What a client may still send before it counts as flooding.
typedef struct tl_allowance {
    double packets;
    double bytes;
    double commands;
    uint64_t tick;
} tl_allowance;

// How pressing a slot's news is.
typedef struct tl_urgency {
    float built_up;
    float spent; // on the last sending, and to be had back twice if that is lost
} tl_urgency;

// A slot that waits to go as freight, or is on its way.
typedef struct tl_shipment {
    uint32_t slot;
    uint32_t stamp;
    uint64_t end; // of its message in the channel
} tl_shipment;

// Of a client's commands that are for a certain tick.
typedef struct tl_timing {
    uint64_t last_input;    // the tick that it was for
    uint64_t last_sent;     // likewise, of any that could have been late
    uint64_t held;          // by sequence modulo 64: inputs that want no answer
    uint32_t marked;        // the last command of which a mark has told
    uint64_t marked_packet; // that first did
    uint64_t marked_until;  // a tick
} tl_timing;

// In order of use: by every packet that arrives, by every tick, and by few.
typedef struct tl_viewer {
    tl_connection id;
    tl_stage stage;
    bool suspended; // it has no transport
    bool stalled;   // a command waits in the channel, for its tick or for room in the world
    bool faulted;   // in the round in hand
    bool departed;  // its player has gone to another scene, and its client has yet to follow
    tl_allowance allowance;
    tl_flight flight;
    tl_channel channel;
    tl_landmarks mail; // in that, so that a capture can tell its messages apart

    tl_connection_options options;
    tl_player player;
    uint64_t first_tick; // its knowledge is stamped in ticks since this one

    // Interest.
    tl_knowledge knowledge;
    tl_coast coast;
    tl_gaze gaze;
    TL_ARRAY(tl_leaver) leavers; // by id
    tl_spot eye;
    bool has_eye;
    bool rewired;     // since references were last worked out, some may have changed
    bool recheck_all; // too many to tell which
    int64_t radius;
    tl_entity avatar;
    uint32_t member;        // where it was last found in the world, and so may be fetched from
    uint32_t avatar_record; // likewise
    bool echoed;      // most of its last frame was copied, so that its entities need no fetching
    uint32_t notices; // a list of this tick's

    // As the client was last told them.
    tl_entity last_avatar;
    uint32_t avatar_slot;
    uint32_t plane;
    uint32_t sharings;  // the world's
    uint32_t fallbacks; // the server's edition

    // Frames.
    bool owes_admission;
    bool renewing;        // sections of a later schema have yet to start
    bool may_mismatch;    // it has been sent a digest since its view was last sent afresh
    uint64_t welcome_end; // in the channel; sections wait until the client has that much
    uint64_t next_digest;
    tl_budget budget;

    // Bytes that a unit of news has cost, in frames that held it all and in those that did not.
    float costs[2];
    uint32_t ticks_short;           // on end
    TL_ARRAY(tl_urgency) urgencies; // by slot; empty unless it is short
    TL_ARRAY(tl_shipment) freight;  // in order
    tl_timing timing;

    size_t shipped;        // of the freight
    size_t links_followed; // in finding what is rewired
    uint32_t ear;          // its seat in the server's grid of listeners, or TL_ABSENT
    tl_charted charted;
    tl_delivery delivery;
    tl_pool pool;                  // of its knowledge
    uint32_t welcomes_unconfirmed; // while there are any, its commands are of an earlier schema
    uint32_t last_command;
    uint32_t mismatches;
    uint64_t suspended_at;
    bool adopted; // it only holds a player's place, and is told nothing
    bool heir;    // it took such a place, with no join
    bool awaited; // its player has come from another scene, and its client has yet to
    bool wishing; // its client has asked for another scene
    uint64_t departed_at;
    char destination[TL_MAX_GREETING_SCENE + 1];
    bool named; // by the caller
    tl_greeting greeting;
    tl_admission admission;
    tl_error reason;  // for which it was dropped
    tl_ending ending; // if that has a name of its own
    bool superseded;
    uint8_t farewell[TL_MAX_FAREWELL];
} tl_viewer;

static inline uint32_t tl_viewer_stamp(const tl_viewer *viewer, uint64_t tick) {
    return (uint32_t)(tick - viewer->first_tick);
}

static inline void tl_viewer_stop_coasting(tl_viewer *viewer) {
    if (tl_is_coasting(&viewer->coast)) {
        tl_coast_end(&viewer->coast, &viewer->knowledge);
    }
}

// A tl_fate_callback.
static inline void tl_viewer_take_fate(void *context, uint64_t message, bool arrived) {
    tl_viewer *viewer = context;
    tl_coast_settle(&viewer->coast, &viewer->knowledge, message, arrived);
}

// Passes on to its slot any news of one of a chunk's seats.
static inline void tl_viewer_take_news(tl_viewer *viewer, uint32_t slot, const tl_chunk_news *news,
                                       uint64_t bit) {
    if (((news->changed | news->rewired) >> bit & 1) == 0) {
        return;
    }
    tl_viewer_stop_coasting(viewer);
    tl_page *page = tl_page_of(&viewer->knowledge, slot);
    page->due |= (news->changed >> bit & 1) << slot % TL_PAGE_SLOTS;
    page->moving ^= (news->toggled >> bit & 1) << slot % TL_PAGE_SLOTS;
    if (news->rewired >> bit & 1) {
        page->recheck |= tl_slot_bit(slot);
        viewer->rewired = true;
    }
}

#endif
