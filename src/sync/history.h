// What viewers may be told of each entity, now and on recent ticks. It is kept once for all of
// them, so a viewer's baseline is no more than a tick.
//
// An entity has three tracks that change apart: its motion, its public row with its act, and its
// private row. When a version is replaced it moves to the log of that tick, and logs are kept for
// as long as the slowest link needs them. history.c has the rows, and movers.c the motions.
#ifndef TL_SYNC_HISTORY_H
#define TL_SYNC_HISTORY_H

#include "link/frame.h"
#include "sync/referrers.h"
#include "world/act.h"

#include <tellus/meter.h>
#include <tellus/server.h>

enum {
    TL_METER_SECONDS = 5, // the window of every rate that a server reports
    TL_READY_AGES = 16,   // briefs against older baselines than this are never made in advance
};

typedef enum tl_track {
    TL_TRACK_PUBLIC = TL_PART_PUBLIC,
    TL_TRACK_PRIVATE = TL_PART_PRIVATE,
    TL_TRACK_MOTION,
} tl_track;

// When a version began, and where the one before it lies in that tick's log.
typedef struct tl_origin {
    uint64_t tick;
    uint32_t previous; // or TL_ABSENT
} __attribute__((packed, aligned(4))) tl_origin;

typedef struct tl_shown_row {
    tl_cell *cells; // NULL where the part has no fields
    tl_origin origin;
} __attribute__((packed, aligned(4))) tl_shown_row;

// The present version of the entity in a record. Its motion is here only while it is no mover.
typedef struct tl_shown {
    tl_entity id;
    tl_shown_row public_row;
    tl_origin motion_origin;
    int32_t pose[TL_AXES];
    uint16_t kind;
    uint16_t plane;
    uint32_t extras;
} tl_shown;

// What most entities have none of. They share the first, which is all zero.
typedef struct tl_extras {
    tl_act *act;
    tl_player owner;
    tl_shown_row private_row;
    uint32_t next_spare;
} tl_extras;

// An entity whose tracker wants a step on every tick, with all else that the step needs.
typedef struct tl_mover {
    tl_tracker tracker;
    tl_origin origin;
    uint32_t record;
    uint32_t seat;  // as last noted, or TL_ABSENT
    uint32_t plane; // TL_ABSENT starts the tracker afresh
    uint64_t public_hash;
    uint16_t kind;
    bool led;        // by its act, so that the tracker rests at zero
    uint8_t row_age; // ticks since its public row changed, up to UINT8_MAX

    // What its step left for history to see to.
    bool stirring;
    bool was_moving;
} tl_mover;

// What to tell of an entity that has changed on this tick, to those who knew it on the last. It is
// a brief; or with TL_BULLETIN_UPDATE in its count, the op of an update and its public tracks; or
// zero, if it is not so simple.
typedef uint64_t tl_bulletin;

enum {
    TL_BULLETIN_UPDATE = 0x80
};

typedef struct tl_old_motion {
    tl_origin origin;
    tl_motion motion;
} tl_old_motion;

typedef struct tl_old_row {
    tl_origin origin;
    const tl_part *part;
    tl_cell *cells;
    tl_act *act;
} tl_old_row;

typedef struct tl_log {
    TL_ARRAY(tl_old_motion) motions; // as the movers lay on its tick; the count is not kept
    TL_ARRAY(tl_old_row) rows;
} tl_log;

// The seats of a chunk of which there is news on this tick. That what was moving has changed is
// none: viewers take it for granted.
typedef struct tl_chunk_news {
    uint64_t changed; // in a way that all who see them must be told
    uint64_t toggled; // they have begun to move, or ceased to
    uint64_t rewired; // in their references
    uint64_t vacated; // by a mover that was in them on the last tick, and has gone to another
} tl_chunk_news;

// A change that concerns one player.
typedef struct tl_notice {
    tl_player player;
    uint32_t record;
    bool ownership; // it gained or lost the entity; otherwise the private row changed
    uint32_t next;  // the caller's
} tl_notice;

typedef struct tl_ended {
    tl_entity id;
    uint32_t record;
} tl_ended;

// What the poses of one kind have cost, on its way to their meter.
typedef struct tl_pose_cost {
    uint64_t bits;
    uint64_t changes;
} tl_pose_cost;

typedef struct tl_history {
    tl_world *world;
    const tl_schema *schema; // of its rows, even when the world has moved on to another
    uint64_t tick;
    uint64_t oldest; // the first tick whose log is kept
    bool whole;      // all of the world has been taken in, so that its changes are enough

    // By record. The rest are apart from the first because they are read far more often.
    TL_ARRAY(tl_shown) shown;
    tl_indices mover_of; // one more than its mover, or 0
    TL_ARRAY(tl_bulletin) bulletins;
    tl_indices digests;

    // By age from 2, and then by record: the briefs of what is moving, for the ages that are ready.
    TL_ARRAY(tl_brief) briefs[TL_READY_AGES + 1];
    uint32_t ready_ages; // a bit for each

    TL_ARRAY(tl_extras) extras;
    uint32_t spare_extras; // or 0
    TL_ARRAY(tl_mover) movers;
    TL_ARRAY(uint64_t) remarkable; // a bit for each mover that did more than move on
    tl_log logs[TL_MOTION_MAX_AGE + 1];
    tl_referrers referrers;

    // Of this tick.
    TL_ARRAY(tl_chunk_news) chunk_news;
    tl_indices newsworthy; // the chunks that have any; there is room for all
    TL_ARRAY(tl_notice) notices;
    tl_table ended_in; // by record, among
    TL_ARRAY(tl_ended) ended;
    tl_table vacaters; // their records, by seat

    TL_ARRAY(tl_meter) meters; // for each kind: its pose, then its fields; then each event
    tl_indices first_meter;
    size_t first_event_meter;
    TL_ARRAY(tl_pose_cost) pose_costs; // for each worker, by kind
    tl_writer scratch;
} tl_history;

// The history starts as all zero. These return false when memory runs out.
bool tl_history_start(tl_history *history, tl_world *world);
void tl_history_free(tl_history *history);

// Takes in the world's changes as those of its present tick, and keeps baselines up to `depth`
// ticks old. After a failure no viewer's knowledge is of use any more.
bool tl_history_advance(tl_history *history, int depth, const tl_workers *workers);

// Says how many briefs of each age viewers took on this tick. One that is made in advance costs a
// fraction of one that is made when first wanted, so the next tick does that for popular ages.
void tl_history_expect(tl_history *history, const uint64_t taken[TL_READY_AGES + 1]);

// Of an entity that is moving, and was `age` ticks ago: its brief, if that is all there is to tell.
tl_brief tl_history_brief(const tl_history *history, uint32_t record, int age);

// Seconds since tick zero.
double tl_history_time(const tl_history *history);

static inline const tl_extras *tl_history_extras(const tl_history *history, uint32_t record) {
    return &history->extras.items[history->shown.items[record].extras];
}

static inline tl_shown_row *tl_history_row(const tl_history *history, uint32_t record,
                                           tl_track track) {
    tl_shown *shown = &history->shown.items[record];
    return track == TL_TRACK_PUBLIC ? &shown->public_row
                                    : &history->extras.items[shown->extras].private_row;
}

static inline const tl_part *tl_history_part(const tl_history *history, uint32_t record,
                                             tl_track track) {
    return &history->schema->plans[TL_KIND].items[history->shown.items[record].kind]->parts[track];
}

// By record, for what is moving; or NULL if that age is not ready. Each is a brief only if the low
// byte, as a signed number, is above zero.
static inline const tl_brief *tl_history_briefs(const tl_history *history, uint32_t age) {
    bool ready = age <= TL_READY_AGES && (history->ready_ages >> age & 1) != 0;
    return age == 1 ? history->bulletins.items : ready ? history->briefs[age].items : NULL;
}

// The entity that had a record on the last tick.
static inline tl_entity tl_history_former(const tl_history *history, uint32_t record) {
    uint32_t index = tl_table_get(&history->ended_in, record);
    return index != TL_ABSENT ? history->ended.items[index].id : history->shown.items[record].id;
}

// The entity that has vacated a seat.
static inline tl_entity tl_history_vacater(const tl_history *history, uint32_t seat) {
    return history->shown.items[tl_table_get(&history->vacaters, seat)].id;
}

static inline tl_mover *tl_history_mover(const tl_history *history, uint32_t record) { // or NULL
    uint32_t number = history->mover_of.items[record];
    return number != 0 ? &history->movers.items[number - 1] : NULL;
}

static inline bool tl_history_is_moving(const tl_history *history, uint32_t record) {
    const tl_mover *mover = tl_history_mover(history, record);
    return mover != NULL && tl_motion_is_moving(&mover->tracker.motion);
}

tl_motion tl_history_motion(const tl_history *history, uint32_t record);

// What a viewer holds of a track that it knew on some tick.
typedef struct tl_baseline {
    bool changed; // since then
    int age;      // if so, ticks since that version held good; 0 if it is no longer kept
    const tl_motion *motion;
    const tl_cell *row;
    const tl_act *act;
} tl_baseline;

static inline bool tl_baseline_is_lost(tl_baseline baseline) {
    return baseline.changed && baseline.age == 0;
}

tl_baseline tl_history_baseline(const tl_history *history, uint32_t record, tl_track track,
                                uint64_t known);

// ---- Between history.c and movers.c

static inline size_t tl_log_place(uint64_t tick) {
    return (size_t)(tick % (TL_MOTION_MAX_AGE + 1));
}

tl_chunk_news *tl_history_news(tl_history *history, uint32_t seat); // in which to set a bit
void tl_history_meter(tl_history *history, int kind, int field, uint64_t bits, uint64_t changes);
uint64_t tl_history_public_hash(const tl_history *history, uint32_t record);

// For an update to one track, given the bits of its change.
tl_bulletin tl_update_bulletin(tl_track track, const tl_writer *change);

// Makes a record's entity a mover, if it is none. NULL when memory runs out.
tl_mover *tl_movers_add(tl_history *history, uint32_t record);
void tl_movers_remove(tl_history *history, uint32_t record); // if it is one

// Steps them all, once the rows have been taken in. False when memory runs out.
bool tl_movers_step(tl_history *history, const tl_workers *workers);

#endif
