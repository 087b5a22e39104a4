// One pass through a saved world, tick by tick, and the verdict on its hashes.
#ifndef TL_CLI_REPLAY_PASS_H
#define TL_CLI_REPLAY_PASS_H

#include "host/playback.h"

#define TL_NO_TICK UINT64_MAX

typedef struct tl_pass_options {
    tl_archive *archive;
    uint64_t from;  // or TL_NO_TICK, for the oldest snapshot
    uint64_t until; // or TL_NO_TICK, for the end
    bool log;       // notes and the scripts' lines go to standard error
    bool json;
    tl_progress *progress; // wiped when the steps run out, and ended by the verdict

    const tl_game_options *other;                                // optional
    void (*entry)(void *context, const tl_journal_entry *entry); // likewise
    void *context;
} tl_pass_options;

typedef struct tl_pass {
    tl_pass_options options;
    tl_playback *playback;
    tl_world *world;
    uint64_t agreed; // the last tick before any mismatch at which a hash agreed, or the first
    uint64_t verified;
    bool ended;
    tl_error failure; // that ended it early, unless its status is TL_OK
} tl_pass;

// Fails with the range that there is, unless the archive holds both ticks.
tl_status tl_pass_check_range(const tl_pass_options *options, tl_error *error);

// The snapshot that a pass will start from, unless it is damaged.
tl_snapshot_info tl_pass_start(const tl_pass_options *options);

// The pass must stay where it is until it is closed, which is owed even after a failure.
tl_status tl_pass_open(tl_pass *pass, const tl_pass_options *options, tl_error *error);
void tl_pass_close(tl_pass *pass);

// Runs a tick, or at the very end what followed the last. False if it had no more to run.
bool tl_pass_step(tl_pass *pass);

// Writes a line to standard error, after the tick and a label. The world may be NULL.
void tl_pass_log(const tl_pass *pass, const tl_world *world, const char *label, const char *line);

// Prints the tick, the hash and the verdict: as lines, or as the last members of a JSON object,
// which it closes. It fails if the pass did, met a mismatch or had to begin late. The world may go
// on meanwhile.
tl_status tl_pass_conclude(tl_pass *pass, tl_error *error);

// Says on standard error what may be behind a mismatch, if there was one.
void tl_pass_explain(const tl_pass *pass);

#endif
