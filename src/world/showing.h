// Rules of showing: which entities are hidden from which players, or shown at any distance.
#ifndef TL_WORLD_SHOWING_H
#define TL_WORLD_SHOWING_H

#include "world/data.h"

// What holds for a player in the end: never TL_SHOW_UNSET.
tl_showing tl_showing_of(const tl_world *world, tl_entity entity, tl_player player);

// Steps through the entities with a rule for any player; `*cursor` starts at 0. Zero at the end.
tl_entity tl_showing_next_ruled(const tl_world *world, uint32_t *cursor);

// The next entity by id that has a rule for this very player, or zero.
tl_entity tl_showing_next_for(const tl_world *world, tl_player player, tl_entity after);

// Whether each rule is a proper one, and is listed for both its entity and its player.
bool tl_showings_are_sound(const tl_world *world);

// For an entity or a player that is gone for good.
void tl_showing_forget(tl_world *world, tl_holder holder);

#endif
