// Rewinding: a world remembers where the entities of some kinds have lately been, so that the rule
// of a command can judge a shot by what its sender was drawing. That memory is a native system,
// hashed and saved with the world.
#ifndef TELLUS_REWIND_H
#define TELLUS_REWIND_H

#include <tellus/world.h>

TL_BEGIN_API

enum {
    TL_MAX_REWIND_SECONDS = 2,
    TL_MAX_REWOUND_KINDS = 32,
};

typedef struct tl_rewind tl_rewind;

typedef struct tl_rewind_options {
    const char *const *kinds; // by name
    int kind_count;
    double seconds; // the window, which is rounded up to whole ticks; 0.5
    tl_allocator allocator;
} tl_rewind_options;

tl_rewind *tl_rewind_create(const tl_rewind_options *options, tl_error *error);

// Destroy its world first, or remove the system "rewind" from that.
void tl_rewind_destroy(tl_rewind *rewind);

// Makes it a world's system "rewind", once and between ticks. It remembers from the next tick on.
tl_status tl_rewind_attach(tl_rewind *rewind, tl_world *world, tl_error *error);

// Has one that was just attached take over what another of the same world remembers, as when a game
// is reloaded. If their kinds differ, it starts with nothing instead.
void tl_rewind_inherit(tl_rewind *heir, tl_rewind *former);

// ---- For one that is attached

bool tl_rewind_keeps(const tl_rewind *rewind, int kind);

// tl_world_seen_tick, clamped to the window and to what has been remembered.
double tl_rewind_tick(const tl_rewind *rewind);

// Where an entity was at that moment, as clients draw it: between ticks and along steps, but never
// from before a teleport or on another plane. One of a kind that is not kept is where it is now.
// False if it did not exist then, or does not now.
bool tl_rewind_pose(const tl_rewind *rewind, tl_entity entity, tl_pose *pose);

// As tl_query_radius, by those poses.
tl_status tl_rewind_query_radius(tl_rewind *rewind, tl_filter filter, double x, double y,
                                 double radius, tl_found *found, tl_error *error);

// For tests: as tl_player_submit, from a sender who was drawing the moment `seen`, in ticks.
// TL_INVALID unless the command rewinds.
tl_status tl_player_submit_seen(tl_world *world, tl_player player, uint32_t sequence, int command,
                                const tl_value *args, double seen, tl_error *error);

TL_END_API

#endif
