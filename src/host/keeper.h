// Keeps a running game in a folder: what is journalled when, and when a snapshot is due. All of it
// is for whoever ticks, who never waits for the disk unless it asks to.
#ifndef TL_HOST_KEEPER_H
#define TL_HOST_KEEPER_H

#include "host/log.h"
#include "host/vault.h"
#include "script/game.h"
#include "store/archive.h"

// A keeper fails if the disk falls further behind than this.
enum {
    TL_MAX_UNSAVED_SECONDS = 30,
    TL_MAX_UNSAVED_MEGABYTES = 512,
};

typedef struct tl_keeper tl_keeper;

// All that is named here must outlive the keeper.
typedef struct tl_keeper_options {
    const char *folder;
    const char *purpose; // for the journal's notes: "serve"
    tl_log *log;
    double snapshot_seconds; // between snapshots, while there is anything going on
    tl_retention retention;
    bool always_sync; // a tick is not kept until it would survive a power cut
    bool offline;     // nobody is watching: it writes in larger lots, and waits for a slow disk
    bool as_it_was;   // a world that is there goes on under its own scripts
    tl_vault *vault;  // or NULL; the folder is its working copy, and a tick is kept once it has it
} tl_keeper_options;

// Gives a new game, or else the folder's, now under these scripts. The game is the caller's, and
// its world must outlive the keeper. A refusal leaves the files untouched.
tl_keeper *tl_keeper_open(const tl_keeper_options *options, const tl_game_options *scripts,
                          tl_game **game, tl_error *error);

// Takes a last snapshot, and waits until all is on the disk. If the keeper has ever failed, this
// says why. It does not wait long for a vault that is out of reach. It may be NULL.
tl_status tl_keeper_close(tl_keeper *keeper, tl_error *error);

// Whether the folder held no world before.
bool tl_keeper_is_new(const tl_keeper *keeper);

// Call when a reload has succeeded.
void tl_keeper_note_reload(tl_keeper *keeper, const tl_game *game);

// Call right after each step. If anything is to be `shown` of the tick, it must wait until the
// position that this returns has been kept.
uint64_t tl_keeper_end_tick(tl_keeper *keeper, bool shown);

// Call before that, for a tick that sends something to another scene. Each scene has its own files,
// and a power cut must not leave one of them knowing what the other has forgotten.
void tl_keeper_sync_next(tl_keeper *keeper);

// Adds to the processor time that ticks have taken, and that a restart would take again.
void tl_keeper_count_work(tl_keeper *keeper, double seconds);

// Gives the last position that has been kept. After a failure, no later one ever will be.
tl_status tl_keeper_check(tl_keeper *keeper, uint64_t *kept, tl_error *error);

// Waits until every position so far has been kept, or the keeper has failed.
void tl_keeper_catch_up(tl_keeper *keeper);

// Has `news` called, on another thread, whenever a check would have some. NULL ends that.
void tl_keeper_listen(tl_keeper *keeper, void (*news)(void *context), void *context);

// Has one begun at the end of the next tick, or as soon after as the last is done.
void tl_keeper_ask_for_snapshot(tl_keeper *keeper);

typedef struct tl_keeper_progress {
    uint64_t position; // the last that was given out
    uint64_t kept;
    uint64_t snapshot_tick;  // of the last on the disk, since the keeper was opened; or zero
    bool snapshot_under_way; // or owed
    uint64_t snapshots, snapshots_missed;
} tl_keeper_progress;

tl_keeper_progress tl_keeper_get_progress(tl_keeper *keeper);

// Whether a snapshot is on its way to the disk.
bool tl_keeper_is_taking_snapshot(tl_keeper *keeper);

#endif
