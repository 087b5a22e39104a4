#include "cluster/ledger.h"

#include "base/hash.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <zstd.h>

enum {
    MOST_HELD = 64 << 20 // bytes of records that are kept on the way back, and so read only once
};

tl_ledger_key tl_ledger_key_of(uint64_t uid, tl_ledger_part part) {
    tl_ledger_key key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64 ".%s", uid,
             part == TL_LEDGER_RECORDS ? "records" : "bales");
    return key;
}

// ---- The format

static uint64_t read_number(tl_reader *reader) {
    return tl_read_count(reader, INT64_MAX);
}

static tl_status damaged(uint64_t sequence, tl_error *error) {
    return TL_FAIL(error, TL_MALFORMED,
                   "message %" PRIu64 " of the stream of worlds is damaged or missing", sequence);
}

uint64_t tl_ledger_hash(tl_bytes record) {
    return tl_hash_bytes(0, record.data, record.size);
}

void tl_ledger_write_citation(tl_writer *writer, tl_citation citation) {
    tl_write_count(writer, citation.sequence);
    tl_write_64(writer, citation.hash);
}

static tl_citation read_citation(tl_reader *reader) {
    uint64_t sequence = read_number(reader);
    return (tl_citation){sequence, tl_read_64(reader)};
}

void tl_ledger_write_record(tl_writer *writer, const tl_ledger_record *record) {
    tl_write_count(writer, record->type);
    tl_write_count(writer, record->fence);
    tl_ledger_write_citation(writer, record->previous);
    tl_ledger_write_citation(writer, record->shelf);
    tl_write_count(writer, record->position);
    tl_write_count(writer, record->written);
    tl_write_aligned(writer, record->body);
}

static tl_status read_record(const tl_stored *stored, tl_ledger_record *record, tl_error *error) {
    tl_reader reader = {.bytes = stored->body};
    record->type = (tl_ledger_record_type)tl_read_count(&reader, TL_RECORD_SHELF);
    record->fence = read_number(&reader);
    record->previous = read_citation(&reader);
    record->shelf = read_citation(&reader);
    tl_expect(&reader, record->previous.sequence < stored->sequence);
    record->position = read_number(&reader);
    record->written = read_number(&reader);
    record->body = tl_read_aligned(&reader);
    return tl_expect_end(&reader) ? TL_OK : damaged(stored->sequence, error);
}

static void write_script(tl_writer *body, tl_ledger_script script) {
    tl_write_64(body, script.seed);
    tl_ledger_write_citation(body, script.bale);
}

static tl_ledger_script read_script(tl_reader *reader) {
    uint64_t seed = tl_read_64(reader);
    return (tl_ledger_script){seed, read_citation(reader)};
}

void tl_ledger_write_shelf(tl_writer *body, const tl_ledger_shelf *shelf) {
    tl_write_count(body, shelf->count);
    for (const tl_shelved *one = shelf->items; one < shelf->items + shelf->count; one++) {
        tl_write_count(body, one->info.position);
        tl_write_count(body, one->info.tick);
        tl_write_64(body, one->info.script);
        tl_write_64(body, (uint64_t)one->info.time);
        tl_write_count(body, one->info.stored_size);
        tl_ledger_write_citation(body, one->bale);
        write_script(body, one->script);
        tl_write_count(body, one->mark.sequence);
        tl_write_count(body, one->mark.written);
    }
}

static bool read_shelf(tl_bytes body, tl_ledger_shelf *shelf) {
    tl_reader reader = {.bytes = body};
    shelf->count = tl_read_count(&reader, TL_MAX_SHELVED - 1);
    for (tl_shelved *one = shelf->items; one < shelf->items + shelf->count; one++) {
        one->info.position = read_number(&reader);
        one->info.tick = read_number(&reader);
        one->info.script = tl_read_64(&reader);
        one->info.time = (int64_t)tl_read_64(&reader);
        one->info.stored_size = read_number(&reader);
        one->bale = read_citation(&reader);
        one->script = read_script(&reader);
        one->mark.sequence = read_number(&reader);
        one->mark.written = read_number(&reader);
    }
    return tl_expect_end(&reader);
}

void tl_ledger_write_script(tl_writer *body, tl_ledger_script script) {
    tl_write_flag(body, true);
    tl_write_flag(body, false);
    write_script(body, script);
}

void tl_ledger_write_stretch(tl_writer *body, tl_stretch stretch) {
    tl_write_flag(body, true);
    tl_write_flag(body, true);
    tl_write_count(body, stretch.position);
    tl_write_count(body, stretch.last_tick);
    tl_write_64(body, (uint64_t)stretch.time);
    tl_write_aligned(body, stretch.entries);
}

// ---- Finding records

// A record of the chain, whose message may have yet to be fetched.
typedef struct chain_link {
    tl_citation cited;
    tl_stored stored;
} chain_link;

static bool is_as_cited(const chain_link *link) {
    return tl_ledger_hash(link->stored.body) == link->cited.hash;
}

static tl_status fetch(tl_patience *patience, chain_link *link, tl_error *error) {
    uint64_t sequence = link->cited.sequence;
    if (sequence == 0) {
        return damaged(sequence, error);
    }
    if (tl_broker_glance(patience->broker, TL_WORLDS, sequence, &link->stored) &&
        is_as_cited(link)) {
        return TL_OK;
    }
    tl_stored_free(&link->stored);
    tl_status status = TL_OK;
    TL_PATIENTLY(patience, status,
                 tl_broker_get(patience->broker, TL_WORLDS, sequence, &link->stored, error));
    bool is_amiss = status == TL_NOT_FOUND || (status == TL_OK && !is_as_cited(link));
    return is_amiss ? damaged(sequence, error) : status;
}

// The message must be freed even if this fails.
static tl_status get_record(tl_patience *patience, chain_link *link, tl_ledger_record *record,
                            tl_error *error) {
    if (link->stored.own == NULL) {
        TL_TRY(fetch(patience, link, error));
    }
    return read_record(&link->stored, record, error);
}

// The link begins with the last record's message, and ends with the last shelf's.
static tl_status take_end(tl_patience *patience, chain_link *link, tl_ledger_end *end,
                          tl_error *error) {
    tl_ledger_record record;
    TL_TRY(read_record(&link->stored, &record, error));
    end->last = (tl_mark){link->stored.sequence, record.position, record.written};
    end->hash = tl_ledger_hash(link->stored.body);
    end->fence = record.fence;
    link->cited = (tl_citation){end->last.sequence, end->hash};
    if (record.type != TL_RECORD_SHELF) {
        tl_stored_free(&link->stored);
        link->cited = record.shelf;
        TL_TRY(get_record(patience, link, &record, error));
    }
    end->shelf_record = link->cited;
    return record.type == TL_RECORD_SHELF && read_shelf(record.body, &end->shelf)
               ? TL_OK
               : damaged(link->cited.sequence, error);
}

tl_status tl_ledger_find_end(tl_patience *patience, uint64_t uid, tl_ledger_end *end,
                             tl_error *error) {
    *end = (tl_ledger_end){0};
    tl_ledger_key key = tl_ledger_key_of(uid, TL_LEDGER_RECORDS);
    chain_link link = {0};
    tl_status status = TL_OK;
    TL_PATIENTLY(patience, status,
                 tl_broker_get_last(patience->broker, TL_WORLDS, key.text, &link.stored, error));
    if (status != TL_OK) {
        return status == TL_NOT_FOUND ? TL_OK : status;
    }
    status = take_end(patience, &link, end, error);
    tl_stored_free(&link.stored);
    return status;
}

// ---- Copying out

typedef struct copying {
    tl_patience *patience;
    tl_archive *archive;
    const tl_shelved *next, *beyond; // snapshots that are still to be added
    TL_ARRAY(chain_link) records;    // newest first
} copying;

static void free_bytes(tl_bytes bytes) {
    tl_free(NULL, (void *)bytes.data);
}

static tl_status unpack(tl_bytes frame, uint64_t bale, tl_bytes *world, tl_error *error) {
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (size > TL_MAX_SNAPSHOT) {
        return damaged(bale, error);
    }
    uint8_t *data = tl_allocate(NULL, size + 1, 1);
    *world = (tl_bytes){data, size};
    if (data == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    return ZSTD_decompress(data, size, frame.data, frame.size) == size ? TL_OK
                                                                       : damaged(bale, error);
}

static tl_status get_script(copying *self, tl_ledger_script script, tl_bytes *whole,
                            tl_error *error) {
    tl_bytes rest;
    TL_TRY(tl_bale_get(self->patience, script.bale, &rest, error));
    uint8_t *data = tl_allocate(NULL, sizeof script.seed + rest.size, 1);
    if (data != NULL) {
        memcpy(data, &script.seed, sizeof script.seed);
        memcpy(data + sizeof script.seed, rest.data, rest.size);
        *whole = (tl_bytes){data, sizeof script.seed + rest.size};
    }
    free_bytes(rest);
    return data != NULL ? TL_OK : TL_OUT_OF_MEMORY(error);
}

// Both must be freed even if this fails.
static tl_status get_snapshot(copying *self, const tl_shelved *shelved, tl_bytes *script,
                              tl_bytes *world, tl_error *error) {
    tl_bytes frame = {0};
    TL_TRY(get_script(self, shelved->script, script, error));
    TL_TRY(tl_bale_get(self->patience, shelved->bale, &frame, error));
    tl_status status = unpack(frame, shelved->bale.sequence, world, error);
    free_bytes(frame);
    return status;
}

static tl_status add_snapshot(tl_archive *archive, tl_snapshot_info info, tl_bytes world,
                              tl_error *error) {
    tl_packed_snapshot *packed = tl_snapshot_pack(info, world, error);
    tl_status status = packed != NULL ? TL_OK : error->status;
    for (bool done = false; status == TL_OK && !done;) {
        status = tl_archive_add_snapshot(archive, packed, &done, error);
    }
    tl_packed_snapshot_destroy(packed);
    return status;
}

// The first makes the folder.
static tl_status copy_snapshot(copying *self, const char *folder, tl_error *error) {
    const tl_shelved *shelved = self->next++;
    tl_bytes script = {0};
    tl_bytes world = {0};
    tl_status status = get_snapshot(self, shelved, &script, &world, error);
    if (status == TL_OK && self->archive == NULL) {
        self->archive = tl_archive_create(folder, script, shelved->info, world, error);
        status = self->archive != NULL ? TL_OK : error->status;
    } else if (status == TL_OK) {
        status = add_snapshot(self->archive, shelved->info, world, error);
    }
    free_bytes(script);
    free_bytes(world);
    return status;
}

static tl_status copy_script(copying *self, tl_reader *reader, tl_error *error) {
    tl_bytes script;
    TL_TRY(get_script(self, read_script(reader), &script, error));
    tl_status status = tl_archive_add_script(self->archive, script, error);
    free_bytes(script);
    return status;
}

static tl_status copy_entries(copying *self, tl_bytes body, uint64_t sequence, tl_error *error) {
    tl_reader reader = {.bytes = body};
    while (!tl_reader_is_at_end(&reader) && tl_expect(&reader, tl_read_flag(&reader))) {
        if (!tl_read_flag(&reader)) {
            TL_TRY(copy_script(self, &reader, error));
            continue;
        }
        tl_stretch stretch;
        stretch.position = read_number(&reader);
        stretch.last_tick = read_number(&reader);
        stretch.time = (int64_t)tl_read_64(&reader);
        stretch.entries = tl_read_aligned(&reader);
        if (!reader.failed && stretch.position > tl_archive_end(self->archive).position) {
            TL_TRY(tl_archive_append(self->archive, &stretch, 1, error));
        }
    }
    return reader.failed ? damaged(sequence, error) : TL_OK;
}

static tl_status copy_record(copying *self, chain_link *link, tl_error *error) {
    tl_ledger_record record;
    TL_TRY(get_record(self->patience, link, &record, error));
    if (record.type == TL_RECORD_ENTRIES) {
        return copy_entries(self, record.body, link->cited.sequence, error);
    }
    tl_bytes bulk;
    TL_TRY(tl_bale_get(self->patience, read_citation(&(tl_reader){.bytes = record.body}), &bulk,
                       error));
    tl_status status = copy_entries(self, bulk, link->cited.sequence, error);
    free_bytes(bulk);
    return status;
}

// Each record names the one before, so NATS never has to search among other scenes' messages.
static tl_status walk_back(copying *self, const tl_ledger_end *end, uint64_t position,
                           tl_error *error) {
    size_t held = 0;
    tl_ledger_record record = {.previous = {end->last.sequence, end->hash},
                               .position = end->last.position};
    while (record.position > position) {
        chain_link link = {.cited = record.previous};
        tl_status status = TL_RESERVE(NULL, &self->records, self->records.count + 1)
                               ? get_record(self->patience, &link, &record, error)
                               : TL_OUT_OF_MEMORY(error);
        bool is_needed =
            status == TL_OK && record.position > position && record.type != TL_RECORD_SHELF;
        held += link.stored.body.size + 512;
        if (!is_needed || held > MOST_HELD) {
            tl_stored_free(&link.stored);
        }
        TL_TRY(status);
        if (is_needed) {
            self->records.items[self->records.count++] = link;
        }
    }
    return TL_OK;
}

static tl_status copy_out(copying *self, const tl_ledger_end *end, const char *folder,
                          tl_error *error) {
    tl_mark last = end->last;
    TL_TRY(walk_back(self, end, self->next->info.position, error));
    TL_TRY(copy_snapshot(self, folder, error));
    for (; self->records.count > 0; self->records.count--) {
        chain_link *oldest = &self->records.items[self->records.count - 1];
        TL_TRY(copy_record(self, oldest, error));
        tl_stored_free(&oldest->stored);
        while (self->next < self->beyond &&
               self->next->info.position <= tl_archive_end(self->archive).position) {
            TL_TRY(copy_snapshot(self, folder, error));
        }
        if (self->records.count % 4096 == 0) { // so that the database's log stays short
            TL_TRY(tl_archive_sync(self->archive, error));
        }
    }
    return tl_archive_end(self->archive).position == last.position ? TL_OK
                                                                   : damaged(last.sequence, error);
}

tl_status tl_ledger_copy_out(tl_patience *patience, const tl_ledger_end *end, size_t from,
                             const char *folder, tl_error *error) {
    const tl_ledger_shelf *shelf = &end->shelf;
    copying self = {patience, .next = shelf->items + from, .beyond = shelf->items + shelf->count};
    tl_status status = copy_out(&self, end, folder, error);
    for (size_t i = 0; i < self.records.count; i++) {
        tl_stored_free(&self.records.items[i].stored);
    }
    tl_free(NULL, self.records.items);
    tl_status closed = tl_archive_close(self.archive, status == TL_OK ? error : NULL);
    return status == TL_OK ? closed : status;
}
