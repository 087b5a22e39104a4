// New folders: a world's first, and copies. Each is written as a draft and then given its name.
#include "store/archive_parts.h"

typedef tl_status filling(tl_tables *draft, void *context, tl_error *error);

static tl_status check_vacant(const tl_world_folder *folder, tl_error *error) {
    tl_survey survey;
    tl_status status = tl_world_folder_survey(folder, &survey, error);
    if (status == TL_OK || status == TL_MALFORMED) {
        return TL_FAIL(error, TL_REFUSED, "%s already holds a world", folder->name);
    }
    return status == TL_NOT_FOUND ? TL_OK : status;
}

// A folder that does not exist passes.
static tl_status inspect(const char *path, tl_status (*check)(const tl_world_folder *, tl_error *),
                         tl_error *error) {
    tl_world_folder folder;
    tl_status status = tl_world_folder_open(&folder, path, error);
    if (status == TL_OK) {
        status = check(&folder, error);
    }
    tl_world_folder_close(&folder);
    return status == TL_NOT_FOUND ? TL_OK : status;
}

tl_status tl_archive_check_vacant(const char *folder, tl_error *error) {
    return inspect(folder, check_vacant, error);
}

tl_status tl_archive_check_bare(const char *folder, tl_error *error) {
    return inspect(folder, tl_world_folder_check_bare, error);
}

static tl_status claim_vacant(tl_world_folder *folder, const char *path, tl_error *error) {
    TL_TRY(tl_world_folder_make(folder, path, error));
    TL_TRY(check_vacant(folder, error));
    TL_TRY(tl_world_folder_claim(folder, error));
    return check_vacant(folder, error); // another may have been quicker
}

static tl_status fill_draft(tl_tables *draft, filling *fill, void *context, tl_error *error) {
    TL_TRY(tl_tables_begin(draft, error));
    TL_TRY(tl_tables_end(draft, fill(draft, context, error), error));
    return tl_tables_finish_draft(draft, error);
}

static tl_status write_draft(const tl_world_folder *folder, filling *fill, void *context,
                             tl_error *error) {
    TL_TRY(tl_world_folder_begin_draft(folder, error));
    tl_tables *draft = NULL;
    TL_TRY(tl_tables_open(&draft, folder, TL_DRAFTING, error));
    tl_status status = fill_draft(draft, fill, context, error);
    tl_tables_close(draft);
    return status;
}

// Publishes the draft if all has gone well. The key goes first, since a world needs it.
static tl_status conclude(const tl_world_folder *folder, const tl_archive *origin, tl_status status,
                          tl_error *error) {
    if (status == TL_OK && origin != NULL) {
        status = tl_world_folder_copy_key(&origin->folder, folder, error);
    }
    if (status == TL_OK) {
        status = tl_world_folder_publish_draft(folder, error);
    }
    tl_world_folder_discard_draft(folder);
    return status;
}

// ---- A first snapshot

typedef struct beginning {
    tl_bytes script;
    tl_snapshot_info info;
    tl_bytes snapshot;
} beginning;

static tl_status fill_beginning(tl_tables *draft, void *context, tl_error *error) {
    const beginning *first = context;
    tl_row script = {.script = {(int64_t)first->info.script, (int64_t)first->info.position},
                     .bytes = first->script};
    TL_TRY(tl_tables_put(draft, TL_SCRIPTS, &script, error));
    tl_error failure;
    tl_packed_snapshot *packed = tl_snapshot_pack(first->info, first->snapshot, &failure);
    if (packed == NULL) {
        return TL_FAIL(error, failure.status, "%s", failure.message);
    }
    tl_status status = tl_draft_snapshot(draft, packed, error);
    tl_packed_snapshot_destroy(packed);
    return status;
}

static tl_status take_stock(tl_archive *archive, void *context, tl_error *error) {
    (void)context;
    return tl_archive_take_stock(archive, error);
}

static tl_status found(tl_archive *archive, const char *path, const tl_archive *origin,
                       beginning *first, tl_error *error) {
    const tl_world_folder *folder = &archive->folder;
    TL_TRY(claim_vacant(&archive->folder, path, error));
    archive->claimed = true;
    TL_TRY(conclude(folder, origin, write_draft(folder, fill_beginning, first, error), error));
    TL_TRY(tl_archive_attempt(archive, take_stock, NULL, error));
    return tl_archive_begin_writing(archive, error);
}

tl_archive *tl_archive_branch(const tl_archive *origin, const char *folder, tl_bytes script,
                              tl_snapshot_info info, tl_bytes snapshot, tl_error *error) {
    tl_archive *archive = tl_allocate(&(tl_allocator){0}, 1, sizeof *archive);
    if (archive == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    info.script = tl_archive_script_id(script);
    if (found(archive, folder, origin, &(beginning){script, info, snapshot}, error) != TL_OK) {
        (void)tl_archive_close(archive, NULL);
        return NULL;
    }
    return archive;
}

tl_archive *tl_archive_create(const char *folder, tl_bytes script, tl_snapshot_info info,
                              tl_bytes snapshot, tl_error *error) {
    return tl_archive_branch(NULL, folder, script, info, snapshot, error);
}

// ---- A copy

typedef struct copying {
    tl_archive *archive;
    tl_world_folder folder;
    const tl_stretch *until; // or NULL
    const tl_copy_watcher *watcher;
    uint64_t rows, total;
} copying;

static tl_status copy_row(copying *self, tl_tables *draft, tl_sheet sheet, int64_t key, tl_row *row,
                          tl_error *error) {
    static const char *const names[TL_SHEET_COUNT] = {
        [TL_JOURNAL] = "stretch", [TL_SCRIPTS] = "script", [TL_CHUNKS] = "snapshot chunk"};
    tl_archive *archive = self->archive;
    if (self->watcher != NULL) {
        self->watcher->copied(self->watcher->context, self->rows++, self->total);
    }
    tl_status status = tl_tables_get(archive->tables, sheet, key, row, error);
    if (status == TL_NOT_FOUND) {
        return TL_DAMAGED(&archive->folder, error, "%s %llu is missing", names[sheet],
                          (unsigned long long)key);
    }
    TL_TRY(status);
    return tl_tables_put(draft, sheet, row, error);
}

static tl_status copy_snapshots(copying *self, tl_tables *draft, tl_error *error) {
    const tl_archive *archive = self->archive;
    for (size_t i = 0; i < archive->shelf.rows.count; i++) {
        const tl_row *snapshot = &archive->shelf.rows.items[i];
        tl_row row;
        TL_TRY(copy_row(self, draft, TL_SCRIPTS, snapshot->snapshot.script, &row, error));
        for (int64_t id = snapshot->snapshot.first_chunk; id <= snapshot->snapshot.last_chunk;
             id++) {
            TL_TRY(copy_row(self, draft, TL_CHUNKS, id, &row, error));
        }
        TL_TRY(tl_tables_put(draft, TL_SNAPSHOTS, snapshot, error));
    }
    return TL_OK;
}

static tl_status copy_scripts(tl_archive *archive, tl_tables *draft, tl_error *error) {
    tl_row row;
    tl_status status = tl_tables_next(archive->tables, TL_SCRIPTS, INT64_MIN, &row, error);
    while (status == TL_OK) {
        TL_TRY(tl_tables_put(draft, TL_SCRIPTS, &row, error));
        status = row.key == INT64_MAX
                     ? TL_NOT_FOUND
                     : tl_tables_next(archive->tables, TL_SCRIPTS, row.key + 1, &row, error);
    }
    return status == TL_NOT_FOUND ? TL_OK : status;
}

static uint64_t count_rows(const tl_archive *archive) {
    uint64_t rows = archive->end.position - (uint64_t)archive->shelf.rows.items[0].key;
    for (size_t i = 0; i < archive->shelf.rows.count; i++) {
        const tl_row *row = &archive->shelf.rows.items[i];
        uint64_t chunks =
            (uint64_t)row->snapshot.last_chunk - (uint64_t)row->snapshot.first_chunk + 1;
        rows += chunks + 1; // and its script
    }
    return rows;
}

// Has a reader know nothing past an earlier end, which must be this very world's.
static tl_status look_back(tl_archive *archive, tl_stretch end, tl_error *error) {
    tl_shelf *shelf = &archive->shelf;
    bool is_there =
        shelf->infos.items[0].position <= end.position && end.position <= archive->end.position;
    if (is_there && shelf->infos.items[0].position < end.position) {
        tl_row row;
        tl_status status =
            tl_tables_get(archive->tables, TL_JOURNAL, (int64_t)end.position, &row, error);
        TL_TRY(status == TL_NOT_FOUND ? TL_OK : status); // which the copy will find to be damage
        is_there = status == TL_NOT_FOUND || (row.stretch.time == end.time &&
                                              (uint64_t)row.stretch.last_tick == end.last_tick);
    }
    if (!is_there) {
        return TL_FAIL(error, TL_STALE, "the server on %s has since dropped tick %llu",
                       archive->folder.name, (unsigned long long)end.last_tick);
    }
    while (shelf->infos.items[shelf->infos.count - 1].position > end.position) {
        tl_shelf_remove(shelf, shelf->infos.count - 1);
    }
    archive->end = end;
    return TL_OK;
}

static tl_status fill_copy(tl_tables *draft, void *context, tl_error *error) {
    copying *self = context;
    tl_archive *archive = self->archive;
    TL_TRY(tl_archive_take_stock(archive, error));
    TL_TRY(self->until != NULL ? look_back(archive, *self->until, error) : TL_OK);
    self->rows = 0;
    self->total = count_rows(archive);
    TL_TRY(copy_scripts(archive, draft, error));
    TL_TRY(copy_snapshots(self, draft, error));
    for (int64_t position = archive->shelf.rows.items[0].key + 1;
         position <= (int64_t)archive->end.position; position++) {
        tl_row row;
        TL_TRY(copy_row(self, draft, TL_JOURNAL, position, &row, error));
    }
    return TL_OK;
}

// In one transaction, so that a writer can drop nothing meanwhile.
static tl_status draft_copy(tl_archive *archive, void *context, tl_error *error) {
    copying *self = context;
    TL_TRY(tl_tables_begin(archive->tables, error));
    return tl_tables_end(archive->tables, write_draft(&self->folder, fill_copy, self, error),
                         error);
}

static tl_status copy(copying *self, const char *path, tl_error *error) {
    tl_archive *archive = self->archive;
    TL_TRY(claim_vacant(&self->folder, path, error));
    TL_TRY(conclude(&self->folder, archive, tl_archive_attempt(archive, draft_copy, self, error),
                    error));
    return tl_world_folder_mark(&self->folder, archive->end.position, error);
}

tl_status tl_archive_copy(tl_archive *archive, const char *folder, const tl_copy_watcher *watcher,
                          tl_error *error) {
    copying self = {.archive = archive, .watcher = watcher};
    tl_status status = copy(&self, folder, error);
    tl_world_folder_close(&self.folder);
    return status;
}

tl_status tl_archive_copy_until(tl_archive *archive, tl_stretch end, const char *folder,
                                const tl_copy_watcher *watcher, tl_error *error) {
    copying self = {.archive = archive, .until = &end, .watcher = watcher};
    tl_status status = copy(&self, folder, error);
    tl_world_folder_close(&self.folder);
    return status;
}
