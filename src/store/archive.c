// Opening and closing an archive, and passing from reading it to writing it.
//
// A reader holds no transaction between calls, so it never keeps the writer's log from being
// folded in. It can do without one because a row that it knows of is never changed, only dropped,
// and carries a checksum over its key: whatever is read successfully is right.
#include "store/archive_parts.h"

enum {
    ATTEMPTS = 8,
    MOST_SNAPSHOTS = 1 << 20,
    MOST_CHECKED = 256 << 20, // bytes, or a long history would hold up every start
};

// ---- The shelf

bool tl_shelf_reserve(tl_archive *archive) {
    tl_shelf *shelf = &archive->shelf;
    return TL_RESERVE(&archive->allocator, &shelf->rows, shelf->rows.count + 1) &&
           TL_RESERVE(&archive->allocator, &shelf->infos, shelf->rows.count + 1);
}

// Moves the snapshots from an index on to another.
static void shift(tl_shelf *shelf, size_t from, size_t to) {
    size_t count = shelf->rows.count - from;
    memmove(shelf->rows.items + to, shelf->rows.items + from, count * sizeof(tl_row));
    memmove(shelf->infos.items + to, shelf->infos.items + from, count * sizeof(tl_snapshot_info));
    shelf->rows.count = to + count;
    shelf->infos.count = to + count;
}

tl_snapshot_info tl_describe_snapshot(const tl_row *row) {
    return (tl_snapshot_info){
        .position = (uint64_t)row->snapshot.position,
        .tick = (uint64_t)row->snapshot.tick,
        .script = (uint64_t)row->snapshot.script,
        .time = row->snapshot.time,
        .stored_size = (uint64_t)row->snapshot.stored_size,
    };
}

void tl_shelf_place(tl_shelf *shelf, const tl_row *row) {
    size_t at = shelf->rows.count;
    while (at > 0 && shelf->rows.items[at - 1].key >= row->key) {
        at--;
    }
    if (at == shelf->rows.count || shelf->rows.items[at].key != row->key) {
        shift(shelf, at, at + 1);
    }
    shelf->rows.items[at] = *row;
    shelf->rows.items[at].bytes = (tl_bytes){0};
    shelf->infos.items[at] = tl_describe_snapshot(row);
}

void tl_shelf_remove(tl_shelf *shelf, size_t index) {
    shift(shelf, index + 1, index);
}

const tl_snapshot_info *tl_archive_snapshots(const tl_archive *archive, size_t *count) {
    *count = archive->shelf.infos.count;
    return archive->shelf.infos.items;
}

static bool is_sensible(const tl_row *row) {
    return row->key >= 0 && row->key < TL_MAX_KEY && row->snapshot.first_chunk > 0 &&
           row->snapshot.first_chunk <= row->snapshot.last_chunk &&
           row->snapshot.last_chunk < TL_MAX_KEY && (uint64_t)row->snapshot.size <= TL_MAX_SNAPSHOT;
}

static tl_status read_shelf(tl_archive *archive, tl_error *error) {
    tl_shelf *shelf = &archive->shelf;
    shelf->rows.count = 0;
    shelf->infos.count = 0;
    tl_row row;
    tl_status status = tl_tables_next(archive->tables, TL_SNAPSHOTS, INT64_MIN, &row, error);
    while (status == TL_OK) {
        if (!is_sensible(&row) || shelf->rows.count == MOST_SNAPSHOTS) {
            return TL_DAMAGED(&archive->folder, error, "its list of snapshots makes no sense");
        }
        if (!tl_shelf_reserve(archive)) {
            return TL_OUT_OF_MEMORY(error);
        }
        tl_shelf_place(shelf, &row);
        status = tl_tables_next(archive->tables, TL_SNAPSHOTS, row.key + 1, &row, error);
    }
    if (status != TL_NOT_FOUND) {
        return status;
    }
    return shelf->rows.count > 0 ? TL_OK
                                 : TL_DAMAGED(&archive->folder, error, "it holds no snapshot");
}

static tl_status report_loss(const tl_archive *archive, tl_error *error) {
    return TL_FAIL(error, TL_MALFORMED,
                   "%s/%s is %s: the journal ends at tick %llu, before what was saved; to accept "
                   "the loss, remove %s",
                   archive->folder.name, TL_LOG_FILE,
                   archive->survey.has_log ? "damaged or cut short"
                                           : "missing, or " TL_DATABASE_FILE " is old or damaged",
                   (unsigned long long)archive->end.last_tick, TL_MARK_FILE);
}

tl_status tl_archive_take_stock(tl_archive *archive, tl_error *error) {
    TL_TRY(read_shelf(archive, error));
    tl_snapshot_info newest = archive->shelf.infos.items[archive->shelf.infos.count - 1];
    archive->end = (tl_stretch){newest.position, newest.tick, newest.time, {0}};

    tl_row last;
    tl_status status = tl_tables_last(archive->tables, TL_JOURNAL, &last, error);
    if (status != TL_OK && status != TL_NOT_FOUND) {
        return status;
    }
    if (status == TL_OK && last.key >= TL_MAX_KEY) {
        return TL_DAMAGED(&archive->folder, error, "its journal's end makes no sense");
    }
    if (status == TL_OK && last.key >= (int64_t)newest.position) {
        archive->end = (tl_stretch){
            (uint64_t)last.key, (uint64_t)last.stretch.last_tick, last.stretch.time, {0}};
    }
    return archive->end.position < archive->survey.synced ? report_loss(archive, error) : TL_OK;
}

// ---- Reading beside a writer that may come and go

static tl_status open_for_reading(tl_archive *archive, tl_error *error) {
    tl_survey *survey = &archive->survey;
    TL_TRY(tl_world_folder_survey(&archive->folder, survey, error));
    archive->overtaken = archive->overtaken || survey->has_writer;
    tl_access quiet = survey->has_log ? TL_AS_LEFT : TL_AT_REST;
    return tl_tables_open(&archive->tables, &archive->folder,
                          survey->has_writer ? TL_BESIDE_WRITER : quiet, error);
}

// Whether a writer has come or gone since the tables were opened.
static bool is_disturbed(const tl_archive *archive) {
    tl_survey now;
    if (archive->claimed || tl_world_folder_survey(&archive->folder, &now, NULL) != TL_OK) {
        return false;
    }
    return now.has_writer != archive->survey.has_writer ||
           (!now.has_writer && now.stamp != archive->survey.stamp);
}

tl_status tl_archive_attempt(tl_archive *archive, tl_reading *reading, void *context,
                             tl_error *error) {
    for (int attempt = 1;; attempt++) {
        tl_status status = archive->tables == NULL ? open_for_reading(archive, error) : TL_OK;
        if (status == TL_OK) {
            status = reading(archive, context, error);
        }
        if (status == TL_OK || attempt == ATTEMPTS || !is_disturbed(archive)) {
            return status;
        }
        archive->overtaken = true;
        tl_tables_close(archive->tables);
        archive->tables = NULL;
    }
}

typedef struct fetching {
    tl_sheet sheet;
    int64_t key;
    tl_row *row;
} fetching;

static tl_status fetch(tl_archive *archive, void *context, tl_error *error) {
    const fetching *wanted = context;
    return tl_tables_get(archive->tables, wanted->sheet, wanted->key, wanted->row, error);
}

tl_status tl_archive_fetch(tl_archive *archive, tl_sheet sheet, int64_t key, tl_row *row,
                           tl_error *error) {
    return tl_archive_attempt(archive, fetch, &(fetching){sheet, key, row}, error);
}

tl_status tl_archive_missing(const tl_archive *archive, const char *what, uint64_t number,
                             tl_error *error) {
    if (archive->overtaken) {
        return TL_FAIL(error, TL_STALE, "the server on %s has since dropped %s %llu",
                       archive->folder.name, what, (unsigned long long)number);
    }
    return TL_DAMAGED(&archive->folder, error, "%s %llu is missing", what,
                      (unsigned long long)number);
}

// ---- Opening and closing

static tl_status take_first_stock(tl_archive *archive, void *context, tl_error *error) {
    (void)context;
    TL_TRY(tl_tables_begin(archive->tables, error));
    TL_TRY(tl_tables_end(archive->tables, tl_archive_take_stock(archive, error), error));
    if (!archive->survey.has_writer && is_disturbed(archive)) {
        return TL_FAIL(error, TL_STALE, "%s keeps changing", archive->folder.name);
    }
    return TL_OK;
}

static tl_status open_folder(tl_archive *archive, const char *folder, tl_error *error) {
    TL_TRY(tl_world_folder_open(&archive->folder, folder, error));
    if (archive->claimed) {
        TL_TRY(tl_world_folder_claim(&archive->folder, error));
    }
    return tl_archive_attempt(archive, take_first_stock, NULL, error);
}

static tl_archive *open_archive(const char *folder, bool claimed, tl_error *error) {
    tl_archive *archive = tl_allocate(&(tl_allocator){0}, 1, sizeof *archive);
    if (archive == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    archive->claimed = claimed;
    if (open_folder(archive, folder, error) != TL_OK) {
        (void)tl_archive_close(archive, NULL);
        return NULL;
    }
    return archive;
}

tl_archive *tl_archive_open(const char *folder, tl_error *error) {
    return open_archive(folder, false, error);
}

tl_archive *tl_archive_claim(const char *folder, tl_error *error) {
    return open_archive(folder, true, error);
}

tl_status tl_archive_close(tl_archive *archive, tl_error *error) {
    if (archive == NULL) {
        return TL_OK;
    }
    tl_status status = tl_archive_sync(archive, error);
    if (archive->writing) {
        tl_world_folder_let_go(&archive->folder); // before the log goes, which readers would remake
    }
    tl_tables_close(archive->tables);
    tl_world_folder_close(&archive->folder);
    tl_free(&archive->allocator, archive->shelf.rows.items);
    tl_free(&archive->allocator, archive->shelf.infos.items);
    tl_free(&archive->allocator, archive->new_scripts.items);
    tl_free(&archive->allocator, archive);
    return status;
}

// ---- Writing

static tl_status open_for_writing(tl_archive *archive, tl_error *error) {
    TL_TRY(tl_tables_open(&archive->tables, &archive->folder, TL_WRITING, error));
    TL_TRY(tl_archive_take_stock(archive, error));
    TL_TRY(tl_tables_sync(archive->tables, error));
    return tl_world_folder_mark(&archive->folder, archive->end.position, error);
}

static tl_status check_for_writing(tl_archive *archive, void *context, tl_error *error) {
    (void)context;
    uint64_t used = 0;
    uint64_t spare = 0;
    TL_TRY(tl_tables_measure(archive->tables, &used, &spare, error));
    if (used <= MOST_CHECKED) {
        TL_TRY(tl_tables_check(archive->tables, error));
    }
    int64_t last = 0;
    TL_TRY(tl_tables_last_key(archive->tables, TL_CHUNKS, &last, error));
    if (last >= TL_MAX_KEY) {
        return TL_DAMAGED(&archive->folder, error, "its chunks' ids make no sense");
    }
    for (size_t i = 0; i < archive->shelf.rows.count; i++) {
        last = TL_MAX(last, archive->shelf.rows.items[i].snapshot.last_chunk);
    }
    archive->next_chunk = last + 1;
    return TL_OK;
}

tl_status tl_archive_begin_writing(tl_archive *archive, tl_error *error) {
    if (!archive->claimed) {
        return TL_FAIL(error, TL_INVALID, "%s has not been claimed", archive->folder.name);
    }
    if (archive->writing) {
        return TL_OK;
    }
    TL_TRY(tl_archive_attempt(archive, check_for_writing, NULL, error));
    tl_tables_close(archive->tables);
    archive->tables = NULL;
    tl_status status = open_for_writing(archive, error);
    if (status != TL_OK) {
        tl_world_folder_let_go(&archive->folder);
        tl_tables_close(archive->tables);
        archive->tables = NULL;
    }
    archive->writing = status == TL_OK;
    return status;
}

static tl_status repeat_failed_sync(const tl_archive *archive, tl_error *error) {
    if (archive->failed_sync.status != TL_OK && error != NULL) {
        *error = archive->failed_sync;
    }
    return archive->failed_sync.status;
}

tl_status tl_archive_touch(tl_archive *archive, tl_error *error) {
    if (!archive->writing) {
        return TL_FAIL(error, TL_INVALID, "%s is not open for writing", archive->folder.name);
    }
    archive->unsynced = true;
    return repeat_failed_sync(archive, error);
}

tl_status tl_archive_sync(tl_archive *archive, tl_error *error) {
    if (!archive->unsynced) {
        return TL_OK;
    }
    // The system may have thrown away what it failed to write, so a second try would prove nothing.
    if (archive->failed_sync.status != TL_OK ||
        tl_tables_sync(archive->tables, &archive->failed_sync) != TL_OK ||
        tl_world_folder_check_files(&archive->folder, &archive->failed_sync) != TL_OK) {
        return repeat_failed_sync(archive, error);
    }
    TL_TRY(tl_world_folder_mark(&archive->folder, archive->end.position, error));
    archive->unsynced = false;
    return TL_OK;
}
