// A saved world, run again from a snapshot through its journal, by the scripts that it had.
#ifndef TL_HOST_PLAYBACK_H
#define TL_HOST_PLAYBACK_H

#include "host/progress.h"
#include "script/game.h"
#include "store/archive.h"
#include "world/journal.h"

typedef struct tl_playback tl_playback;

typedef struct tl_playback_options {
    tl_archive *archive; // the caller's, and it must outlive the playback

    // It starts at the newest whole snapshot from no later than this tick, or else at the oldest.
    uint64_t from;

    // Optional: other scripts, for a second world that is given the same commands, joins and
    // leaves.
    const tl_game_options *other;

    // Optional. The first gets what the recorded scripts print, and the second each entry just
    // before it is applied.
    void (*log)(void *context, const char *line);
    void (*entry)(void *context, const tl_journal_entry *entry);
    void *context;

    // Optional. It counts up to the tick `goal`, or if that is zero to the journal's end, and is
    // left for the caller to wipe.
    tl_progress *progress;
    const char *task;
    uint64_t goal;
} tl_playback_options;

typedef struct tl_playback_stats {
    tl_snapshot_info start;
    uint32_t damaged_snapshots; // passed over, for the reason below
    tl_error damage;
    uint64_t position;       // of the last stretch that has been applied whole
    uint64_t verified;       // hashes that agreed
    uint64_t mismatches;     // hashes that did not, and entries that could not be applied
    uint64_t first_mismatch; // its tick
} tl_playback_stats;

tl_playback *tl_playback_open(const tl_playback_options *options, tl_error *error);
void tl_playback_close(tl_playback *playback);

// Runs one tick, with the entries before it and the hashes after it. The tick's changes, events and
// answers stay in the world until the next call. A mismatch is no failure. TL_NOT_FOUND: the
// journal has ended, and whatever followed its last tick has been applied.
tl_status tl_playback_step(tl_playback *playback, tl_error *error);

// Runs to the end of the stretch at a position, or of the journal if that comes first. `stop` may
// be NULL; it is asked before each tick, and true gives TL_REFUSED.
tl_status tl_playback_run(tl_playback *playback, uint64_t position, bool (*stop)(void *context),
                          tl_error *error);

// A game is replaced when its scripts are, but its world stays. The other's is NULL if there is
// none.
tl_game *tl_playback_game(const tl_playback *playback);
tl_game *tl_playback_other(const tl_playback *playback);
tl_playback_stats tl_playback_get_stats(const tl_playback *playback);

// Closes the playback, and gives up its game to go on under some scripts with their own limits and
// log, as a reload would. The caller enters that in the journal. On failure it gives NULL.
tl_game *tl_playback_take_over(tl_playback *playback, const tl_game_options *options,
                               tl_error *error);

#endif
