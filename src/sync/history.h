// What viewers may be told of each entity, now and on recent ticks. It is kept once for all of
// them, so a viewer's baseline is no more than a tick.
//
// An entity has three tracks that change apart: its motion, its public row with its act, and its
// private row. When a version is replaced it moves to the log of that tick, and logs are kept for
// as long as the slowest link needs them.
#ifndef TL_SYNC_HISTORY_H
#define TL_SYNC_HISTORY_H

#include "link/frame.h"
#include "sync/referrers.h"
#include "world/act.h"

#include <tellus/meter.h>

enum {
    TL_METER_SECONDS = 5 // the window of every rate that a server reports
};

typedef enum tl_track {
    TL_TRACK_PUBLIC = TL_PART_PUBLIC,
    TL_TRACK_PRIVATE = TL_PART_PRIVATE,
    TL_TRACK_MOTION,
    TL_TRACKS,
} tl_track;

// When a version began, and where the one before it lies in that tick's log.
typedef struct tl_origin {
    uint64_t tick;
    uint32_t previous; // or TL_ABSENT
} __attribute__((packed, aligned(4))) tl_origin;

// The present version of the entity in a record.
typedef struct tl_shown {
    tl_tracker tracker;
    tl_origin origins[TL_TRACKS];
    uint32_t code; // the newest of its codes, if the one there is of this record; see codes.c
    tl_plane plane;
    uint16_t kind;
    bool stirring; // the tracker wants a step on the next tick, moved or not
    bool led;      // by its act, so that the tracker rests at zero
    uint64_t public_hash;
    tl_act *act;
    tl_cell *rows[TL_TRACK_MOTION]; // NULL where the part has no fields
    tl_player owner;
} tl_shown;

typedef struct tl_version {
    tl_origin origin;
    union {
        tl_motion motion;
        uint32_t row; // among the log's rows
    };
} tl_version;

typedef struct tl_old_row {
    const tl_part *part;
    tl_cell *cells;
    tl_act *act;
} tl_old_row;

typedef struct tl_log {
    TL_ARRAY(tl_version) versions;
    TL_ARRAY(tl_old_row) rows;
} tl_log;

// The seats of a chunk whose entities changed on a tick.
typedef struct tl_chunk_news {
    uint64_t tick;
    uint64_t changed; // in a way that all who see them must be told
    uint64_t rewired; // in their references
} tl_chunk_news;

// A change that concerns one player.
typedef struct tl_notice {
    tl_player player;
    uint32_t record;
    bool ownership; // it gained or lost the entity; otherwise the private row changed
} tl_notice;

typedef struct tl_history {
    tl_world *world;
    const tl_schema *schema; // of its rows, even when the world has moved on to another
    uint64_t tick;
    uint64_t oldest; // the first tick whose log is kept
    bool whole;      // all of the world has been taken in, so that its changes are enough

    // By record. The last two are apart from the first because every viewer reads them.
    TL_ARRAY(tl_shown) shown;
    TL_ARRAY(tl_brief) briefs; // against the last tick, for entities that were moving on it
    tl_indices digests;

    tl_log logs[TL_MOTION_MAX_AGE + 1];
    tl_indices stirring;
    TL_ARRAY(tl_chunk_news) chunk_news;
    TL_ARRAY(tl_notice) notices;
    tl_referrers referrers;

    TL_ARRAY(tl_meter) meters; // for each kind: its pose, then its fields
    tl_indices first_meter;
    tl_writer scratch;
} tl_history;

// The history starts as all zero. These return false when memory runs out.
bool tl_history_start(tl_history *history, tl_world *world);
void tl_history_free(tl_history *history);

// Takes in the world's changes as those of its present tick, and keeps baselines up to `depth`
// ticks old. After a failure no viewer's knowledge is of use any more.
bool tl_history_advance(tl_history *history, int depth);

// Seconds since tick zero.
double tl_history_time(const tl_history *history);

// What a viewer holds of a track that it knew on some tick.
typedef struct tl_baseline {
    bool changed; // since then
    int age;      // if so, ticks since that version held good; 0 if it is no longer kept
    const tl_motion *motion;
    const tl_cell *row;
    const tl_act *act;
} tl_baseline;

tl_baseline tl_history_baseline(const tl_history *history, uint32_t record, tl_track track,
                                uint64_t known);

#endif
