// Rewinding from the inside.
//
//   rewind.c   its life
//   trails.c   what it notes as each tick ends
//   recall.c   what a rule asks of it
//   saving.c   its state, as a stream
#ifndef TL_REWIND_REWIND_H
#define TL_REWIND_REWIND_H

#include "world/world.h"

#include <tellus/rewind.h>

// How clients draw the tick that leads up to a footprint. These numbers are in files.
typedef enum tl_gait {
    TL_GAIT_GLIDE, // all of the pose is blended
    TL_GAIT_STEP,  // along a step, which turns at once
    TL_GAIT_HOP,   // by a step that takes no time
} tl_gait;

// A pose that an entity had when a tick ended, and had not on the tick before.
typedef struct tl_footprint {
    uint64_t tick;
    int32_t pose[TL_AXES];
    tl_gait gait;
} tl_footprint;

typedef struct tl_trail {
    tl_entity entity; // first, for tl_compare_keys
    uint64_t born;    // the first tick that it ended
    tl_plane plane;
    bool fresh;                    // it is listed among the fresh ones
    int32_t start[TL_AXES];        // as the window opens, or after its last leap
    TL_ARRAY(tl_footprint) prints; // since then, oldest first
} tl_trail;

typedef struct tl_memory {
    uint64_t oldest;           // the first tick that is remembered
    TL_ARRAY(tl_trail) trails; // by entity. Those of removed ones linger, and count for nothing
    tl_table trail_of;
    TL_ARRAY(tl_entity) fresh; // those that have footprints, or a step under way
} tl_memory;

struct tl_rewind {
    tl_allocator allocator;
    char kinds[TL_MAX_REWOUND_KINDS][TL_MAX_NAME + 1];
    int kind_count;
    double seconds;

    tl_world *world;
    uint64_t window; // in ticks
    tl_memory memory;

    // No state: these only save work.
    bool in_step;      // the world's list of changes holds all that has not been noted
    int64_t drift;     // no trail is longer than this
    size_t footprints; // in all
};

static inline tl_trail *tl_trail_find(const tl_memory *memory, tl_entity entity) {
    uint32_t index = tl_table_get(&memory->trail_of, entity);
    return index != TL_ABSENT ? &memory->trails.items[index] : NULL;
}

// Adds a blank trail after the others. NULL when memory runs out.
tl_trail *tl_trail_add(tl_memory *memory, const tl_allocator *allocator, tl_entity entity);

// Makes the footprint that a record would leave now. False if it has leapt from its trail.
bool tl_trail_follow(const tl_world *world, const tl_trail *trail, const tl_record *record,
                     tl_footprint *print);

int64_t tl_trail_length(const tl_trail *trail); // in steps along x, plus steps along y

void tl_memory_free(tl_memory *memory, const tl_allocator *allocator);

// The system's functions.
tl_status tl_rewind_note_tick(void *context, tl_error *error);
void tl_rewind_save(const void *context, tl_saver *saver);
tl_status tl_rewind_load(void *context, tl_loader *loader, tl_error *error);
uint64_t tl_rewind_weigh(const void *context);
uint64_t tl_rewind_sample(const void *context);

#endif
