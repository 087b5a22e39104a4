// A world's folder on disk: snapshots, the journal between them, and the scripts that both name.
// It knows nothing of what is in any of them. docs/format.md describes the files.
//
// One thread uses an archive at a time, and any number of readers may be open beside the writer.
// TL_MALFORMED always means damage. An error names the file and the cause.
#ifndef TL_STORE_ARCHIVE_H
#define TL_STORE_ARCHIVE_H

#include "wire/bits.h"

enum {
    TL_FORMAT_VERSION = 1,
    TL_MAX_ROW = 256 << 20, // bytes of a script, or of a stretch's entries
};

#define TL_MAX_SNAPSHOT (UINT64_C(4) << 30) // bytes, before it is packed

typedef struct tl_archive tl_archive;

// A stretch of the journal. It never begins or ends between an entry and its outcomes.
typedef struct tl_stretch {
    uint64_t position;  // one more than that of the stretch before
    uint64_t last_tick; // that the world has reached at its end
    int64_t time;       // seconds since 1970
    tl_bytes entries;
} tl_stretch;

typedef struct tl_snapshot_info {
    uint64_t position; // of the last stretch that it includes, or 0
    uint64_t tick;
    uint64_t script; // the id of the scripts then running
    int64_t time;
    uint64_t stored_size;
} tl_snapshot_info;

// ---- Opening. Neither changes a byte of the world's files, whether it succeeds or fails.
// TL_NOT_FOUND: the folder is missing, or has never held a world.

// A reader sees the world as it was when it was opened, even beside a running server. It does not
// hold the server back, so reading what the retention has since dropped gives TL_STALE.
tl_archive *tl_archive_open(const char *folder, tl_error *error);

// As that, and also keeps any other from claiming the folder until this is closed.
tl_archive *tl_archive_claim(const char *folder, tl_error *error);

// Makes and claims a world's folder, ready for writing, with a script and a first snapshot. Either
// all of that is there afterwards or none is. It refuses a folder that holds a world.
tl_archive *tl_archive_create(const char *folder, tl_bytes script, tl_snapshot_info info,
                              tl_bytes snapshot, tl_error *error);

// As that, for a world that goes on from another's past, and so takes along its token.key.
tl_archive *tl_archive_branch(const tl_archive *origin, const char *folder, tl_bytes script,
                              tl_snapshot_info info, tl_bytes snapshot, tl_error *error);

// Fails as those would if a folder holds a world, even a damaged one. It makes nothing.
tl_status tl_archive_check_vacant(const char *folder, tl_error *error);

// Refuses a folder that has files of some other purpose, as a path that is mistyped may well have.
tl_status tl_archive_check_bare(const char *folder, tl_error *error);

// Fails if what was written could not be made safe.
tl_status tl_archive_close(tl_archive *archive, tl_error *error);

// ---- Reading. Everything is checked against its checksum.

// Those that were completed, oldest first; at least one. They last until the next write.
const tl_snapshot_info *tl_archive_snapshots(const tl_archive *archive, size_t *count);

// These replace what the writer holds, and it must have an allocator.
tl_status tl_archive_read_snapshot(tl_archive *archive, tl_snapshot_info info, tl_writer *snapshot,
                                   tl_error *error);
tl_status tl_archive_read_script(tl_archive *archive, uint64_t id, tl_writer *script,
                                 tl_error *error);

// The entries last until the next call on the archive. TL_NOT_FOUND: it lies beyond the journal's
// end. TL_RANGE: the oldest snapshot includes it. Any other that is not there is damage.
tl_status tl_archive_read_stretch(tl_archive *archive, uint64_t position, tl_stretch *stretch,
                                  tl_error *error);

// The last stretch, without its entries; or as much of it as the newest snapshot tells.
tl_stretch tl_archive_end(const tl_archive *archive);

uint64_t tl_archive_script_id(tl_bytes script);

// ---- Writing. What a call has written survives the end of the process once it returns.

// For an archive that was claimed, once its world has been found whole. It first checks the
// structure of a database of up to 256 MiB, and touches nothing if that is damaged.
tl_status tl_archive_begin_writing(tl_archive *archive, tl_error *error);

// Add a script before each append that names it, even if it has been added before: that is how
// pruning knows until when it is needed.
tl_status tl_archive_add_script(tl_archive *archive, tl_bytes script, tl_error *error);

// All or nothing.
tl_status tl_archive_append(tl_archive *archive, const tl_stretch *stretches, size_t count,
                            tl_error *error);

// Makes all that has been written survive a power cut too. It costs nothing if nothing was. Once
// the disk has failed a sync, every later write fails too.
tl_status tl_archive_sync(tl_archive *archive, tl_error *error);

// A snapshot is added in short steps, so that the journal need not wait for it. Packing compresses
// it and needs no archive, so any thread may do that. It replaces one of the same position,
// which must have been appended. A step that fails, or a step of another snapshot, starts it over.
typedef struct tl_packed_snapshot tl_packed_snapshot;
tl_packed_snapshot *tl_snapshot_pack(tl_snapshot_info info, tl_bytes snapshot, tl_error *error);
void tl_packed_snapshot_destroy(tl_packed_snapshot *packed);
tl_status tl_archive_add_snapshot(tl_archive *archive, tl_packed_snapshot *packed, bool *done,
                                  tl_error *error);

// One zstd frame, which states its size. It lasts as long as the snapshot.
tl_bytes tl_packed_snapshot_frame(const tl_packed_snapshot *packed, tl_snapshot_info *info);

// How far back a world can be taken. The newest two snapshots, and all since, are always kept.
// Zero keeps no more than that, and UINT64_MAX is no limit.
typedef struct tl_retention {
    uint64_t seconds;
    uint64_t bytes;
} tl_retention;

// Takes one short step of thinning out old snapshots, and of dropping what is past its retention.
tl_status tl_archive_prune(tl_archive *archive, tl_retention retention, int64_t now, bool *done,
                           tl_error *error);

// Hears of each row that is copied. The count starts again if the copy does.
typedef struct tl_copy_watcher {
    void (*copied)(void *context, uint64_t rows, uint64_t total);
    void *context;
} tl_copy_watcher;

// Copies the world and its token.key to a folder that holds no world, checking it on the way. A
// reader first catches up with its writer. After a failure the archive is fit only to be closed.
// The watcher may be NULL.
tl_status tl_archive_copy(tl_archive *archive, const char *folder, const tl_copy_watcher *watcher,
                          tl_error *error);

// As that, but only as far as an earlier tl_archive_end. TL_STALE: that is no longer to be had.
tl_status tl_archive_copy_until(tl_archive *archive, tl_stretch end, const char *folder,
                                const tl_copy_watcher *watcher, tl_error *error);

#endif
