#include "cluster/bale.h"

#include "base/hash.h"
#include "base/memory.h"
#include "store/archive.h"

#include <inttypes.h>

typedef struct chunk {
    uint64_t previous, offset, size, hash;
    tl_bytes bytes;
} chunk;

static bool read_chunk(tl_bytes body, chunk *read) {
    tl_reader reader = {.bytes = body};
    read->previous = tl_read_count(&reader, INT64_MAX);
    read->offset = tl_read_count(&reader, 2 * TL_MAX_SNAPSHOT);
    read->size = tl_read_count(&reader, 2 * TL_MAX_SNAPSHOT);
    read->hash = tl_read_64(&reader);
    read->bytes = tl_read_aligned(&reader);
    return tl_expect_end(&reader);
}

static tl_status damaged(tl_citation bale, tl_error *error) {
    return TL_FAIL(error, TL_MALFORMED,
                   "what ends at message %" PRIu64 " of the stream of worlds is damaged or missing",
                   bale.sequence);
}

tl_status tl_bale_put_some(tl_patience *patience, const char *key, tl_bytes bytes,
                           tl_baling *baling, tl_error *error) {
    if (baling->offset == 0) {
        baling->bale.hash = tl_hash_bytes(0, bytes.data, bytes.size);
    }
    size_t size = TL_MIN(bytes.size - baling->offset, (size_t)TL_BALE_CHUNK);
    tl_writer body = {.allocator = &(tl_allocator){0}};
    tl_write_count(&body, baling->bale.sequence);
    tl_write_count(&body, baling->offset);
    tl_write_count(&body, bytes.size);
    tl_write_64(&body, baling->bale.hash);
    tl_write_aligned(&body, (tl_bytes){bytes.data + baling->offset, size});
    tl_status status = body.failed ? TL_OUT_OF_MEMORY(error) : TL_OK;
    if (status == TL_OK) {
        TL_PATIENTLY(patience, status,
                     tl_broker_put(patience->broker, TL_WORLDS, key, tl_writer_bytes(&body),
                                   &baling->bale.sequence, error));
    }
    baling->offset += status == TL_OK ? size : 0;
    tl_writer_free(&body);
    return status;
}

tl_status tl_bale_put(tl_patience *patience, const char *key, tl_bytes bytes, tl_citation *bale,
                      tl_error *error) {
    tl_baling baling = {0};
    do {
        TL_TRY(tl_bale_put_some(patience, key, bytes, &baling, error));
    } while (baling.offset < bytes.size);
    *bale = baling.bale;
    return TL_OK;
}

tl_status tl_bale_put_once(tl_patience *patience, const char *key, tl_bytes bytes,
                           tl_citation *bale, tl_error *error) {
    tl_stored last = {0};
    tl_status status = TL_OK;
    TL_PATIENTLY(patience, status,
                 tl_broker_get_last(patience->broker, TL_WORLDS, key, &last, error));
    if (status != TL_OK && status != TL_NOT_FOUND) {
        return status;
    }
    *bale = (tl_citation){last.sequence, tl_hash_bytes(0, bytes.data, bytes.size)};
    chunk end;
    bool is_there = status == TL_OK && read_chunk(last.body, &end) && end.size == bytes.size &&
                    end.offset + end.bytes.size == end.size && end.hash == bale->hash;
    tl_stored_free(&last);
    return is_there ? TL_OK : tl_bale_put(patience, key, bytes, bale, error);
}

// Filled from its end.
typedef struct unbaling {
    uint8_t *data;
    uint64_t size, missing; // in bytes
    uint64_t next;
} unbaling;

static tl_status take_chunk(unbaling *work, tl_bytes body) {
    chunk read;
    if (!read_chunk(body, &read)) {
        return TL_MALFORMED;
    }
    if (work->data == NULL) {
        work->size = read.size;
        work->missing = read.size;
        work->data = tl_allocate(NULL, read.size + 1, 1);
    }
    if (work->data == NULL) {
        return TL_NO_MEMORY;
    }
    if (read.offset + read.bytes.size != work->missing || read.previous >= work->next ||
        (read.previous == 0) != (read.offset == 0)) {
        return TL_MALFORMED;
    }
    memcpy(work->data + read.offset, read.bytes.data, read.bytes.size);
    work->missing = read.offset;
    work->next = read.previous;
    return TL_OK;
}

tl_status tl_bale_get(tl_patience *patience, tl_citation bale, tl_bytes *bytes, tl_error *error) {
    unbaling work = {.next = bale.sequence};
    tl_status status = bale.sequence != 0 ? TL_OK : TL_MALFORMED;
    while (status == TL_OK && work.next != 0) {
        tl_stored stored = {0};
        TL_PATIENTLY(patience, status,
                     tl_broker_get(patience->broker, TL_WORLDS, work.next, &stored, error));
        status = status == TL_OK ? take_chunk(&work, stored.body) : status;
        tl_stored_free(&stored);
    }
    if (status == TL_OK && tl_hash_bytes(0, work.data, work.size) == bale.hash) {
        *bytes = (tl_bytes){work.data, work.size};
        return TL_OK;
    }
    tl_free(NULL, work.data);
    if (status == TL_SYSTEM || status == TL_NO_MEMORY) {
        return status == TL_SYSTEM ? status : TL_OUT_OF_MEMORY(error);
    }
    return damaged(bale, error);
}

tl_status tl_bale_delete_some(tl_broker *broker, tl_citation *bale, tl_error *error) {
    tl_stored stored;
    TL_TRY(tl_broker_get(broker, TL_WORLDS, bale->sequence, &stored, error));
    chunk read;
    bool is_ours =
        read_chunk(stored.body, &read) && read.hash == bale->hash && read.previous < bale->sequence;
    tl_stored_free(&stored);
    if (!is_ours) {
        return damaged(*bale, error);
    }
    TL_TRY(tl_broker_delete(broker, TL_WORLDS, bale->sequence, error));
    bale->sequence = read.previous;
    return TL_OK;
}
