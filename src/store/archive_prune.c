// Retention. A snapshot is dropped by its row alone, and what that leaves unused is swept up in
// later steps, so the archive is whole between any two.
#include "store/archive_parts.h"

enum {
    KEPT = 2,            // of the newest snapshots, whatever the retention
    STRETCHES = 256,     // dropped in one step
    LEAST_SPARE = 65536, // bytes that are not worth giving back
};

typedef struct pruning {
    tl_archive *archive;
    tl_retention retention;
    int64_t now;
    uint64_t used; // bytes
    uint64_t spare;
    bool acted;
} pruning;

static tl_status drop(pruning *work, tl_sheet sheet, int64_t first, int64_t last, tl_error *error) {
    work->acted = true;
    TL_TRY(tl_archive_touch(work->archive, error));
    return tl_tables_drop(work->archive->tables, sheet, first, last, error);
}

// The last chunk of the snapshot that a chunk belongs to, or 0.
static int64_t end_of_owner(const tl_archive *archive, int64_t chunk) {
    for (size_t i = 0; i < archive->shelf.rows.count; i++) {
        const tl_row *row = &archive->shelf.rows.items[i];
        if (row->snapshot.first_chunk <= chunk && chunk <= row->snapshot.last_chunk) {
            return row->snapshot.last_chunk;
        }
    }
    return 0;
}

static tl_status sweep_chunks(pruning *work, tl_error *error) {
    const tl_archive *archive = work->archive;
    int64_t limit = archive->unfinished != 0 ? archive->unfinished : INT64_MAX;
    for (int64_t from = INT64_MIN;;) {
        int64_t chunk = 0;
        TL_TRY(tl_tables_next_key(archive->tables, TL_CHUNKS, from, &chunk, error));
        if (chunk >= limit) {
            return TL_OK;
        }
        int64_t end = end_of_owner(archive, chunk);
        if (end == 0) {
            return drop(work, TL_CHUNKS, chunk, chunk, error);
        }
        from = end + 1;
    }
}

static tl_status sweep_journal(pruning *work, tl_error *error) {
    int64_t oldest = work->archive->shelf.rows.items[0].key;
    int64_t first = 0;
    TL_TRY(tl_tables_next_key(work->archive->tables, TL_JOURNAL, 0, &first, error));
    if (first > oldest) {
        return TL_OK;
    }
    return drop(work, TL_JOURNAL, first, TL_MIN(first + STRETCHES - 1, oldest), error);
}

static bool is_on_shelf(const tl_archive *archive, int64_t script) {
    for (size_t i = 0; i < archive->shelf.rows.count; i++) {
        if (archive->shelf.rows.items[i].snapshot.script == script) {
            return true;
        }
    }
    return false;
}

// Scripts lag one snapshot behind the journal, so that they need only be read when one is dropped.
static tl_status sweep_scripts(pruning *work, tl_error *error) {
    const tl_archive *archive = work->archive;
    for (int64_t from = INT64_MIN;;) {
        int64_t id = 0;
        TL_TRY(tl_tables_next_key(archive->tables, TL_SCRIPTS, from, &id, error));
        if (id == INT64_MAX) {
            return TL_OK;
        }
        tl_row row;
        // A damaged one is left, for whoever needs it to report.
        if (!is_on_shelf(archive, id) &&
            tl_tables_get(archive->tables, TL_SCRIPTS, id, &row, NULL) == TL_OK &&
            row.script.named_by <= archive->shelf.rows.items[0].key) {
            TL_TRY(drop(work, TL_SCRIPTS, id, id, error));
        }
        from = id + 1;
    }
}

static tl_status drop_snapshot(pruning *work, size_t index, tl_error *error) {
    tl_shelf *shelf = &work->archive->shelf;
    int64_t position = shelf->rows.items[index].key;
    TL_TRY(drop(work, TL_SNAPSHOTS, position, position, error));
    tl_shelf_remove(shelf, index);
    return TL_OK;
}

// A snapshot goes if the gap that it leaves is at most half as many ticks as have passed since.
static tl_status thin(pruning *work, tl_error *error) {
    const tl_snapshot_info *infos = work->archive->shelf.infos.items;
    size_t count = work->archive->shelf.infos.count;
    for (size_t i = 1; i + KEPT < count; i++) {
        uint64_t gap = infos[i + 1].tick - infos[i - 1].tick;
        if (gap <= (infos[count - 1].tick - infos[i + 1].tick) / 2) {
            return drop_snapshot(work, i, error);
        }
    }
    return TL_OK;
}

// The oldest is needed for as long as the next is younger than the retention.
static tl_status expire(pruning *work, tl_error *error) {
    const tl_shelf *shelf = &work->archive->shelf;
    TL_TRY(tl_tables_measure(work->archive->tables, &work->used, &work->spare, error));
    if (shelf->infos.count <= KEPT) {
        return TL_OK;
    }
    int64_t then = shelf->infos.items[1].time;
    bool too_old =
        then <= work->now && (uint64_t)work->now - (uint64_t)then >= work->retention.seconds;
    if (!too_old && work->used <= work->retention.bytes) {
        return TL_OK;
    }
    TL_TRY(sweep_scripts(work, error));
    return drop_snapshot(work, 0, error);
}

// Spare room is soon used again, so it is given back only if there is much of it, or too much.
static tl_status shrink(pruning *work, tl_error *error) {
    bool too_large = work->used + work->spare > work->retention.bytes;
    if (work->spare <= LEAST_SPARE || (!too_large && work->spare <= work->used / 2)) {
        return TL_OK;
    }
    uint64_t before = work->spare;
    TL_TRY(tl_archive_touch(work->archive, error));
    TL_TRY(tl_tables_shrink(work->archive->tables, error));
    TL_TRY(tl_tables_measure(work->archive->tables, &work->used, &work->spare, error));
    work->acted = work->spare < before;
    return TL_OK;
}

tl_status tl_archive_prune(tl_archive *archive, tl_retention retention, int64_t now, bool *done,
                           tl_error *error) {
    static tl_status (*const steps[])(pruning *, tl_error *) = {
        sweep_chunks, sweep_journal, thin, expire, shrink,
    };
    *done = false;
    if (!archive->writing) {
        return tl_archive_touch(archive, error);
    }
    pruning work = {.archive = archive, .retention = retention, .now = now};
    for (size_t i = 0; i < sizeof steps / sizeof *steps && !work.acted; i++) {
        TL_TRY(steps[i](&work, error));
    }
    *done = !work.acted;
    return TL_OK;
}
