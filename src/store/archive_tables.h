// A world's database, as four tables of checksummed rows. All that knows of SQLite is behind this.
#ifndef TL_STORE_ARCHIVE_TABLES_H
#define TL_STORE_ARCHIVE_TABLES_H

#include "store/archive_folder.h"

typedef enum tl_sheet {
    TL_JOURNAL,
    TL_SCRIPTS,
    TL_SNAPSHOTS,
    TL_CHUNKS,
    TL_SHEET_COUNT,
} tl_sheet;

// The numbers of a row are its table's columns, in order.
typedef struct tl_row {
    union {
        int64_t key;
        int64_t numbers[9];
        struct {
            int64_t position, last_tick, time;
        } stretch;
        struct {
            int64_t id, named_by; // no stretch after this position names it
        } script;
        struct {
            int64_t position, tick, script, time, size, stored_size, hash, first_chunk, last_chunk;
        } snapshot;
        struct {
            int64_t id, hash; // that of its snapshot
        } chunk;
    };
    tl_bytes bytes; // of a row that was read, until the next is
} tl_row;

typedef enum tl_access {
    TL_AT_REST,       // reads a database with no log, and touches nothing
    TL_AS_LEFT,       // reads a database and its log, and touches nothing
    TL_BESIDE_WRITER, // reads, and shares the writer's index of the log
    TL_WRITING,
    TL_DRAFTING, // makes the tables in an empty draft, and cannot roll back
} tl_access;

typedef struct tl_tables tl_tables;

// The folder must outlive them. It checks the version first, and then the tables' shape.
tl_status tl_tables_open(tl_tables **tables, const tl_world_folder *folder, tl_access access,
                         tl_error *error);
void tl_tables_close(tl_tables *tables);

// Ending commits if `status` is TL_OK, and otherwise rolls back and returns it. Outside a
// transaction each call is one of its own.
tl_status tl_tables_begin(tl_tables *tables, tl_error *error);
tl_status tl_tables_end(tl_tables *tables, tl_status status, tl_error *error);

// TL_NOT_FOUND, with no message, if there is no such row. `next` finds the first from a key on.
tl_status tl_tables_get(tl_tables *tables, tl_sheet sheet, int64_t key, tl_row *row,
                        tl_error *error);
tl_status tl_tables_next(tl_tables *tables, tl_sheet sheet, int64_t from, tl_row *row,
                         tl_error *error);
tl_status tl_tables_last(tl_tables *tables, tl_sheet sheet, tl_row *row, tl_error *error);

// The first key from one on, or INT64_MAX, and the last key, or 0. Their rows are not checked.
tl_status tl_tables_next_key(tl_tables *tables, tl_sheet sheet, int64_t from, int64_t *key,
                             tl_error *error);
tl_status tl_tables_last_key(tl_tables *tables, tl_sheet sheet, int64_t *key, tl_error *error);

tl_status tl_tables_put(tl_tables *tables, tl_sheet sheet, const tl_row *row, tl_error *error);
tl_status tl_tables_drop(tl_tables *tables, tl_sheet sheet, int64_t first, int64_t last,
                         tl_error *error);

// Checks the structure of every page, which a write relies on and no checksum covers.
tl_status tl_tables_check(tl_tables *tables, tl_error *error);

// Makes a draft fit to be a world's database.
tl_status tl_tables_finish_draft(tl_tables *tables, tl_error *error);

// Puts the log on the disk, and folds it into the database if it has grown long.
tl_status tl_tables_sync(tl_tables *tables, tl_error *error);

// In bytes. Shrinking gives a little of the spare room back to the disk.
tl_status tl_tables_measure(tl_tables *tables, uint64_t *used, uint64_t *spare, tl_error *error);
tl_status tl_tables_shrink(tl_tables *tables, tl_error *error);

// `return TL_DAMAGED(folder, error, "...")`
#define TL_DAMAGED(folder, error, ...)                                             \
    (tl_error_set(error, TL_MALFORMED, __VA_ARGS__),                               \
     tl_error_prefix(error, "%s/%s is damaged", (folder)->name, TL_DATABASE_FILE), \
     (tl_status)TL_MALFORMED)

#endif
