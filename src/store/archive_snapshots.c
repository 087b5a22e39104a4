// An archive's snapshots. Each is one zstd frame, cut into chunks with consecutive ids, and a row
// that is written after the last of them.
#include "base/hash.h"
#include "store/archive_parts.h"

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    CHUNK_SIZE = 256 * 1024,
    LEVEL = 1,
};

struct tl_packed_snapshot {
    tl_row row; // whose chunks are numbered once it is being added
    int64_t next_chunk;
    uint8_t frame[];
};

// ---- Packing and adding

tl_packed_snapshot *tl_snapshot_pack(tl_snapshot_info info, tl_bytes snapshot, tl_error *error) {
    if (snapshot.size > TL_MAX_SNAPSHOT) {
        tl_error_set(error, TL_FULL, "a snapshot of %zu bytes is over the limit of %llu",
                     snapshot.size, (unsigned long long)TL_MAX_SNAPSHOT);
        return NULL;
    }
    if (info.position >= TL_MAX_KEY) {
        tl_error_set(error, TL_RANGE, "a snapshot's position is out of range");
        return NULL;
    }
    size_t room = ZSTD_compressBound(snapshot.size);
    tl_packed_snapshot *packed = malloc(sizeof *packed + room);
    size_t size = 0;
    if (packed != NULL) {
        size = ZSTD_compress(packed->frame, room, snapshot.data, snapshot.size, LEVEL);
    }
    if (packed == NULL || ZSTD_isError(size)) {
        free(packed);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    packed->next_chunk = 0;
    packed->row = (tl_row){.snapshot = {
                               .position = (int64_t)info.position,
                               .tick = (int64_t)info.tick,
                               .script = (int64_t)info.script,
                               .time = info.time,
                               .size = (int64_t)snapshot.size,
                               .stored_size = (int64_t)size,
                               .hash = (int64_t)tl_hash_bytes(0, packed->frame, size),
                           }};
    return packed;
}

void tl_packed_snapshot_destroy(tl_packed_snapshot *packed) {
    free(packed);
}

tl_bytes tl_packed_snapshot_frame(const tl_packed_snapshot *packed, tl_snapshot_info *info) {
    *info = tl_describe_snapshot(&packed->row);
    return (tl_bytes){packed->frame, info->stored_size};
}

static void number_chunks(tl_packed_snapshot *packed, int64_t first) {
    packed->row.snapshot.first_chunk = first;
    packed->row.snapshot.last_chunk = first + (packed->row.snapshot.stored_size - 1) / CHUNK_SIZE;
    packed->next_chunk = first;
}

// The last chunk brings the snapshot's row with it.
static tl_status put_chunk(tl_tables *tables, const tl_packed_snapshot *packed, tl_error *error) {
    const tl_row *row = &packed->row;
    int64_t start = (packed->next_chunk - row->snapshot.first_chunk) * CHUNK_SIZE;
    int64_t size = TL_MIN(row->snapshot.stored_size - start, (int64_t)CHUNK_SIZE);
    tl_row chunk = {.chunk = {packed->next_chunk, row->snapshot.hash},
                    .bytes = {packed->frame + start, (size_t)size}};
    TL_TRY(tl_tables_put(tables, TL_CHUNKS, &chunk, error));
    bool is_last = packed->next_chunk == row->snapshot.last_chunk;
    return is_last ? tl_tables_put(tables, TL_SNAPSHOTS, row, error) : TL_OK;
}

tl_status tl_draft_snapshot(tl_tables *draft, tl_packed_snapshot *packed, tl_error *error) {
    for (number_chunks(packed, 1); packed->next_chunk <= packed->row.snapshot.last_chunk;
         packed->next_chunk++) {
        TL_TRY(put_chunk(draft, packed, error));
    }
    return TL_OK;
}

tl_status tl_archive_add_snapshot(tl_archive *archive, tl_packed_snapshot *packed, bool *done,
                                  tl_error *error) {
    *done = false;
    TL_TRY(tl_archive_touch(archive, error));
    const tl_row *row = &packed->row;
    if (row->key > (int64_t)archive->end.position || row->key < archive->shelf.rows.items[0].key) {
        return TL_FAIL(error, TL_INVALID, "a snapshot at stretch %lld lies outside the journal",
                       (long long)row->key);
    }
    if (!tl_shelf_reserve(archive)) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (archive->unfinished == 0 || archive->unfinished != row->snapshot.first_chunk) {
        number_chunks(packed, archive->next_chunk);
        archive->unfinished = row->snapshot.first_chunk;
        archive->next_chunk = row->snapshot.last_chunk + 1;
    }
    TL_TRY(tl_tables_begin(archive->tables, error));
    tl_status status =
        tl_tables_end(archive->tables, put_chunk(archive->tables, packed, error), error);
    *done = status == TL_OK && packed->next_chunk++ == row->snapshot.last_chunk;
    if (*done) {
        tl_shelf_place(&archive->shelf, row);
    }
    if (*done || status != TL_OK) {
        archive->unfinished = 0; // so that pruning can win back the room of one that failed
    }
    return status;
}

// ---- Reading

tl_status tl_archive_fetch_chunk(tl_archive *archive, const tl_row *snapshot, int64_t id,
                                 tl_row *chunk, tl_error *error) {
    tl_status status = tl_archive_fetch(archive, TL_CHUNKS, id, chunk, error);
    if (status == TL_NOT_FOUND ||
        (status == TL_OK && chunk->chunk.hash != snapshot->snapshot.hash)) {
        return tl_archive_missing(archive, "part of the snapshot of tick",
                                  (uint64_t)snapshot->snapshot.tick, error);
    }
    return status;
}

typedef struct unpacking {
    ZSTD_DCtx *stream;
    tl_writer *output;
    size_t size; // as stated
    bool ended;
} unpacking;

// Room follows what has really come out, so a false size cannot make it allocate.
static bool make_room(const unpacking *work) {
    tl_writer *output = work->output;
    size_t filled = output->bits / 8;
    if (filled < output->capacity) {
        return true;
    }
    size_t capacity = TL_MIN(TL_MAX(filled * 4, (size_t)CHUNK_SIZE), work->size + 8);
    uint8_t *data = tl_reallocate(output->allocator, output->data, capacity);
    if (data != NULL) {
        output->data = data;
        output->capacity = capacity;
    }
    return data != NULL;
}

static tl_status unpack_chunk(unpacking *work, tl_bytes chunk) {
    tl_writer *output = work->output;
    ZSTD_inBuffer from = {chunk.data, chunk.size, 0};
    bool filled = false;
    while (!work->ended && (from.pos < from.size || filled)) {
        if (!make_room(work)) {
            return TL_NO_MEMORY;
        }
        ZSTD_outBuffer to = {output->data, output->capacity, output->bits / 8};
        size_t result = ZSTD_decompressStream(work->stream, &to, &from);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) {
            return TL_NO_MEMORY;
        }
        if (ZSTD_isError(result) || to.pos > work->size) {
            return TL_MALFORMED;
        }
        output->bits = to.pos * 8;
        filled = to.pos == to.size;
        work->ended = result == 0;
    }
    return from.pos == from.size ? TL_OK : TL_MALFORMED;
}

static tl_status unpack(tl_archive *archive, const tl_row *row, unpacking *work, tl_error *error) {
    tl_status status = TL_OK;
    for (int64_t id = row->snapshot.first_chunk; id <= row->snapshot.last_chunk && status == TL_OK;
         id++) {
        tl_row chunk;
        TL_TRY(tl_archive_fetch_chunk(archive, row, id, &chunk, error));
        status = unpack_chunk(work, chunk.bytes);
    }
    if (status == TL_NO_MEMORY) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (status != TL_OK || !work->ended || work->output->bits / 8 != work->size) {
        return TL_DAMAGED(&archive->folder, error, "the snapshot of tick %llu does not unpack",
                          (unsigned long long)row->snapshot.tick);
    }
    return TL_OK;
}

tl_status tl_archive_read_snapshot(tl_archive *archive, tl_snapshot_info info, tl_writer *snapshot,
                                   tl_error *error) {
    const tl_row *row = NULL;
    for (size_t i = 0; i < archive->shelf.rows.count; i++) {
        if (archive->shelf.infos.items[i].position == info.position) {
            row = &archive->shelf.rows.items[i];
        }
    }
    if (row == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "%s has no snapshot of tick %llu", archive->folder.name,
                       (unsigned long long)info.tick);
    }
    tl_writer_clear(snapshot);
    unpacking work = {ZSTD_createDCtx(), snapshot, (size_t)row->snapshot.size, false};
    if (work.stream == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_status status = unpack(archive, row, &work, error);
    ZSTD_freeDCtx(work.stream);
    return status;
}
