// From a folder to a running game: a new one, or the one that it holds, at its journal's end.
#ifndef TL_HOST_RECOVERY_H
#define TL_HOST_RECOVERY_H

#include "host/log.h"
#include "script/game.h"
#include "store/archive.h"

typedef struct tl_recovery {
    tl_archive *archive; // claimed, and ready for writing
    tl_game *game;       // under the scripts that were given
    bool is_new;
    uint64_t replayed;     // ticks
    uint64_t last_request; // that an earlier run made, and so may have sent
    bool in_doubt; // a snapshot was damaged, or the replay differed: the world needs a new one
} tl_recovery;

// After success the archive and the game are the caller's. A refusal leaves the files untouched.
tl_status tl_recover(const char *folder, const tl_game_options *scripts, tl_log *log,
                     tl_recovery *recovery, tl_error *error);

// Likewise, but a world that is there goes on under its own scripts. Of those given, only the
// limits and the log then count.
tl_status tl_recover_as_it_was(const char *folder, const tl_game_options *scripts, tl_log *log,
                               tl_recovery *recovery, tl_error *error);

#endif
