// An archive's journal, and the scripts that it names.
#include "base/hash.h"
#include "store/archive_parts.h"

// ---- Scripts

uint64_t tl_archive_script_id(tl_bytes script) {
    return tl_hash_bytes(0, script.data, script.size);
}

tl_status tl_archive_read_script(tl_archive *archive, uint64_t id, tl_writer *script,
                                 tl_error *error) {
    tl_row row;
    tl_status status = tl_archive_fetch(archive, TL_SCRIPTS, (int64_t)id, &row, error);
    TL_TRY(status == TL_NOT_FOUND ? tl_archive_missing(archive, "script", id, error) : status);
    tl_writer_clear(script);
    tl_write_bits(script, row.bytes.data, row.bytes.size * 8);
    return script->failed ? TL_OUT_OF_MEMORY(error) : TL_OK;
}

tl_status tl_archive_add_script(tl_archive *archive, tl_bytes script, tl_error *error) {
    TL_TRY(tl_archive_touch(archive, error));
    if (!TL_RESERVE(&archive->allocator, &archive->new_scripts, archive->new_scripts.count + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_row row = {
        .script = {(int64_t)tl_archive_script_id(script), (int64_t)archive->end.position + 1},
        .bytes = script,
    };
    TL_TRY(tl_tables_put(archive->tables, TL_SCRIPTS, &row, error));
    archive->new_scripts.items[archive->new_scripts.count++] = row.key;
    return TL_OK;
}

// Any of the stretches that are appended next may name a new script.
static tl_status prolong_new_scripts(tl_archive *archive, int64_t position, tl_error *error) {
    for (size_t i = 0; i < archive->new_scripts.count; i++) {
        int64_t id = archive->new_scripts.items[i];
        tl_row row;
        tl_status status = tl_tables_get(archive->tables, TL_SCRIPTS, id, &row, error);
        if (status == TL_NOT_FOUND) {
            return tl_archive_missing(archive, "script", (uint64_t)id, error);
        }
        TL_TRY(status);
        if (row.script.named_by < position) {
            row.script.named_by = position;
            TL_TRY(tl_tables_put(archive->tables, TL_SCRIPTS, &row, error));
        }
    }
    return TL_OK;
}

// ---- Stretches

tl_stretch tl_archive_end(const tl_archive *archive) {
    return archive->end;
}

// The journal is dropped from its start, so a gap after that is damage even beside a writer.
static tl_status explain_gap(tl_archive *archive, uint64_t position, tl_error *error) {
    int64_t first = 0;
    TL_TRY(tl_tables_next_key(archive->tables, TL_JOURNAL, 0, &first, error));
    if (first < (int64_t)position) {
        return TL_DAMAGED(&archive->folder, error, "stretch %llu is missing",
                          (unsigned long long)position);
    }
    return tl_archive_missing(archive, "stretch", position, error);
}

tl_status tl_archive_read_stretch(tl_archive *archive, uint64_t position, tl_stretch *stretch,
                                  tl_error *error) {
    if (position > archive->end.position) {
        return TL_FAIL(error, TL_NOT_FOUND, "the journal of %s ends at tick %llu",
                       archive->folder.name, (unsigned long long)archive->end.last_tick);
    }
    const tl_snapshot_info *oldest = archive->shelf.infos.items;
    if (position <= oldest->position) {
        return TL_FAIL(error, TL_RANGE, "the journal of %s begins at tick %llu",
                       archive->folder.name, (unsigned long long)oldest->tick);
    }
    tl_row row;
    tl_status status = tl_archive_fetch(archive, TL_JOURNAL, (int64_t)position, &row, error);
    TL_TRY(status == TL_NOT_FOUND ? explain_gap(archive, position, error) : status);
    *stretch = (tl_stretch){position, (uint64_t)row.stretch.last_tick, row.stretch.time, row.bytes};
    return TL_OK;
}

static tl_status put_stretches(tl_archive *archive, const tl_stretch *stretches, size_t count,
                               tl_error *error) {
    for (size_t i = 0; i < count; i++) {
        const tl_stretch *stretch = &stretches[i];
        uint64_t due = archive->end.position + 1 + i;
        if (stretch->position != due) {
            return TL_FAIL(error, TL_INVALID, "stretch %llu was appended where %llu is due",
                           (unsigned long long)stretch->position, (unsigned long long)due);
        }
        tl_row row = {.stretch = {(int64_t)due, (int64_t)stretch->last_tick, stretch->time},
                      .bytes = stretch->entries};
        TL_TRY(tl_tables_put(archive->tables, TL_JOURNAL, &row, error));
    }
    return prolong_new_scripts(archive, (int64_t)(archive->end.position + count), error);
}

tl_status tl_archive_append(tl_archive *archive, const tl_stretch *stretches, size_t count,
                            tl_error *error) {
    if (count == 0) {
        return TL_OK;
    }
    TL_TRY(tl_archive_touch(archive, error));
    TL_TRY(tl_tables_begin(archive->tables, error));
    TL_TRY(tl_tables_end(archive->tables, put_stretches(archive, stretches, count, error), error));
    archive->new_scripts.count = 0;
    archive->end = stretches[count - 1];
    archive->end.entries = (tl_bytes){0};
    return TL_OK;
}
