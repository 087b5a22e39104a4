// The thread that writes a world's archive, so that the tick never waits for the disk. It commits
// the journal in order, syncs it, and adds snapshots and prunes in between. Its first failure is
// its last write.
#ifndef TL_HOST_SCRIBE_H
#define TL_HOST_SCRIBE_H

#include "host/vault.h"

typedef struct tl_scribe tl_scribe;

typedef struct tl_scribe_options {
    tl_archive *archive; // ready for writing; nothing else may use it until the scribe has stopped
    bool always_sync;    // a stretch is not committed until it would survive a power cut
    tl_retention retention;
    tl_vault *vault; // or NULL; nothing is committed until this has it too
} tl_scribe_options;

typedef struct tl_scribe_progress {
    uint64_t committed; // a position
    size_t backlog;     // bytes that are not yet
    bool has_snapshot;  // that it is still adding
    bool failed;
} tl_scribe_progress;

tl_scribe *tl_scribe_start(const tl_scribe_options *options, tl_error *error);

// Writes all that it was handed, and ends. It gives its failure, if it had one.
tl_status tl_scribe_stop(tl_scribe *scribe, tl_error *error);

// Any thread may call the rest.

// `news` is called on the scribe's thread after each commit, and on failure. It may be NULL, and
// must not call the scribe. Once this returns, the one before is called no more.
void tl_scribe_listen(tl_scribe *scribe, void (*news)(void *context), void *context);

// These copy the bytes, and fail only for want of memory.
tl_status tl_scribe_add_script(tl_scribe *scribe, tl_bytes script, tl_error *error);
tl_status tl_scribe_append(tl_scribe *scribe, tl_stretch stretch, tl_error *error);

// The next stretch is not committed until it would survive a power cut.
void tl_scribe_sync_next(tl_scribe *scribe);

// Takes a snapshot over. It must have been handed its stretch, and have no other snapshot.
void tl_scribe_add_snapshot(tl_scribe *scribe, tl_packed_snapshot *snapshot);

// Fills in the error if it has failed.
tl_scribe_progress tl_scribe_get_progress(tl_scribe *scribe, tl_error *error);

// Each waits until it is so, or the scribe has failed.
tl_status tl_scribe_await_commit(tl_scribe *scribe, uint64_t position, tl_error *error);
tl_status tl_scribe_await_snapshot(tl_scribe *scribe, tl_error *error);

#endif
