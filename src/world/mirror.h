// A mirror: a world with no rules of its own, which shows all its viewers what one player of
// another world sees. Its ticks go steadily on, however the original's pause, hurry or jump.
//
// Entities and planes have the ids that they have in the original. Steps never lead here: poses
// are copied, so that a walk goes at the original's pace and not at the viewer's.
#ifndef TL_WORLD_MIRROR_H
#define TL_WORLD_MIRROR_H

#include <tellus/world.h>

typedef struct tl_mirror tl_mirror;

// A mirror keeps nothing of the original's, which may be replaced after tl_mirror_lose_track.
// `first_tick` should be no less than any tick of the original, so that steps can be dated.
tl_mirror *tl_mirror_create(const tl_schema *schema, uint64_t first_tick, tl_error *error);
void tl_mirror_destroy(tl_mirror *mirror);

// The world to serve. It refuses every command.
tl_world *tl_mirror_world(const tl_mirror *mirror);

// A player who is present; or zero, for what anyone would see from where the last one stood.
void tl_mirror_follow(tl_mirror *mirror, tl_player player);

// Must be called when the original has migrated, or has had ticks that the mirror did not take.
// After this, a failure or a change of player, viewers lose every entity and are told afresh.
void tl_mirror_lose_track(tl_mirror *mirror);

// Takes in the changes and events of the tick that the original has just had.
tl_status tl_mirror_take_tick(tl_mirror *mirror, const tl_world *original, tl_error *error);

// Call before each tick of the mirror's world, after any number of the original's. Walks are shown
// a `fraction` of a tick further on, which is from 0 to 1.
tl_status tl_mirror_settle(tl_mirror *mirror, const tl_world *original, double fraction,
                           tl_error *error);

#endif
