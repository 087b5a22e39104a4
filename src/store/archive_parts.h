// What the files of the archive share.
#ifndef TL_STORE_ARCHIVE_PARTS_H
#define TL_STORE_ARCHIVE_PARTS_H

#include "base/error.h"
#include "base/memory.h"
#include "store/archive.h"
#include "store/archive_tables.h"

// Positions and the ids of chunks stay below this, so that sums of them cannot overflow.
#define TL_MAX_KEY (INT64_C(1) << 62)

// The snapshots that were completed, oldest first, as their rows and as callers see them.
typedef struct tl_shelf {
    TL_ARRAY(tl_row) rows;
    TL_ARRAY(tl_snapshot_info) infos;
} tl_shelf;

struct tl_archive {
    tl_allocator allocator;
    tl_world_folder folder;
    tl_survey survey; // from just before the tables were opened
    tl_tables *tables;
    tl_shelf shelf;
    tl_stretch end;
    bool claimed;
    bool overtaken; // a writer has been at work since this reader was opened

    bool writing;
    bool unsynced;
    tl_error failed_sync;          // after which the disk may hold less than was written
    TL_ARRAY(int64_t) new_scripts; // added since the last append
    int64_t next_chunk;
    int64_t unfinished; // the first chunk of the snapshot that is being added, or 0
};

// Runs a piece of reading. If it fails and a writer may be to blame, it is tried again afresh.
typedef tl_status tl_reading(tl_archive *archive, void *context, tl_error *error);
tl_status tl_archive_attempt(tl_archive *archive, tl_reading *reading, void *context,
                             tl_error *error);

// Reads the shelf and the end, within a transaction.
tl_status tl_archive_take_stock(tl_archive *archive, tl_error *error);

// Reads a row that ought to be there. TL_NOT_FOUND comes with no message.
tl_status tl_archive_fetch(tl_archive *archive, tl_sheet sheet, int64_t key, tl_row *row,
                           tl_error *error);

// Explains why something that ought to be there is not: TL_STALE or TL_MALFORMED.
tl_status tl_archive_missing(const tl_archive *archive, const char *what, uint64_t number,
                             tl_error *error);

// Fails unless the archive may be written to, and notes that it will need a sync.
tl_status tl_archive_touch(tl_archive *archive, tl_error *error);

tl_snapshot_info tl_describe_snapshot(const tl_row *row);

// Keeps the shelf in step with the table. Room must be reserved before a row is placed.
bool tl_shelf_reserve(tl_archive *archive);
void tl_shelf_place(tl_shelf *shelf, const tl_row *row);
void tl_shelf_remove(tl_shelf *shelf, size_t index);

// Reads a chunk of a snapshot, and checks that it is that snapshot's.
tl_status tl_archive_fetch_chunk(tl_archive *archive, const tl_row *snapshot, int64_t id,
                                 tl_row *chunk, tl_error *error);

// Writes a whole snapshot to a draft.
tl_status tl_draft_snapshot(tl_tables *draft, tl_packed_snapshot *packed, tl_error *error);

#endif
