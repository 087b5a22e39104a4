// A game's scripts and limits in one run of bytes, so that a saved world keeps the rules that it
// ran by. See docs/format.md.
#ifndef TL_SCRIPT_BUNDLE_H
#define TL_SCRIPT_BUNDLE_H

#include "script/game.h"

// All that a game was loaded from. The bytes last as long as the game.
tl_bytes tl_game_bundle(const tl_game *game);

// Sets the name, source, seed, limits and files of some options, and leaves the rest. They point
// into `*bundle`, which must last while they are used.
tl_status tl_bundle_open(const tl_bytes *bundle, tl_game_options *options, tl_error *error);

// Gives the options with a sound bundle's scripts and seed in place of their own, likewise.
tl_game_options tl_bundle_in_place_of(const tl_bytes *bundle, const tl_game_options *options);

// Whether two sound bundles differ in nothing but their seeds and limits.
bool tl_bundles_are_alike(tl_bytes a, tl_bytes b);

// Goes through a sound bundle's files in the order in which they began. The first has no path.
void tl_bundle_visit(tl_bytes bundle,
                     void (*visit)(void *context, const char *path, tl_bytes source),
                     void *context);

#endif
