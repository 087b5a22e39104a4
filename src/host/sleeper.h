// A scene that is unloaded where nothing is kept on disk: its scripts and a snapshot, in memory.
#ifndef TL_HOST_SLEEPER_H
#define TL_HOST_SLEEPER_H

#include "script/game.h"
#include "wire/bits.h"

// Adds to the writer, which must have an allocator.
tl_status tl_sleeper_write(tl_writer *sleeper, tl_game *game, tl_error *error);

// Gives the game as it was. Of the options, only the limits and the log count.
tl_game *tl_sleeper_wake(tl_bytes sleeper, const tl_game_options *scripts, tl_error *error);

#endif
