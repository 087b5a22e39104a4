#include "cluster/bookkeeper.h"

#include "base/memory.h"
#include "cluster/bale.h"
#include "cluster/ledger.h"
#include "host/schedule.h"
#include "host/scrap.h"
#include "world/journal.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#define SHORT_WAIT (3 * TL_SECOND)

enum {
    MAX_MARKS = 64,
    KEPT = 2, // of the newest snapshots, whatever the retention
    FENCE_ATTEMPTS = 100,
    MOST_LAST_STEPS = 64,
};

static const tl_allocator c_library = {0};

typedef struct known_script {
    uint64_t id;
    tl_ledger_script stored;
} known_script;

struct tl_bookkeeper {
    tl_vault vault;
    tl_patience patience;
    uint64_t uid, fence;
    tl_ledger_end end;

    tl_writer entries; // of the next record
    uint64_t position; // that they reach
    tl_writer message;
    TL_ARRAY(known_script) scripts;
    tl_baling snapshot;

    // Some of the records since the newest snapshot's, oldest first.
    tl_mark marks[MAX_MARKS];
    size_t mark_count;

    // What is left to prune: snapshots that were dropped, and all before the oldest's mark.
    TL_ARRAY(tl_citation) dropped;
    int unswept;    // parts
    uint64_t swept; // the sequence that the first of those has reached
    int last_steps; // that have been taken in a hurry
};

static tl_status superseded(tl_error *error) {
    return TL_FAIL(error, TL_STALE, "another server has taken the scene over");
}

// ---- Records

// When they are full, the one goes that leaves the smallest gap for its age.
static void note_mark(tl_bookkeeper *self) {
    tl_mark *marks = self->marks;
    if (self->mark_count == MAX_MARKS) {
        size_t least = 1;
        double least_loss = 2;
        for (size_t i = 1; i + 1 < MAX_MARKS; i++) {
            double loss = (double)(marks[i + 1].position - marks[i - 1].position) /
                          (double)(self->position - marks[i - 1].position + 1);
            least = loss < least_loss ? i : least;
            least_loss = TL_MIN(loss, least_loss);
        }
        memmove(marks + least, marks + least + 1, (--self->mark_count - least) * sizeof *marks);
    }
    marks[self->mark_count++] = self->end.last;
}

static tl_status add_record(tl_bookkeeper *self, tl_ledger_record_type type, const tl_writer *body,
                            size_t journal_bytes, tl_error *error) {
    tl_ledger_end *end = &self->end;
    tl_mark next = {end->last.sequence, self->position, end->last.written + journal_bytes};
    tl_ledger_record record = {
        .type = type,
        .fence = self->fence,
        .previous = {end->last.sequence, end->hash},
        .shelf = end->shelf_record,
        .position = next.position,
        .written = next.written,
        .body = tl_writer_bytes(body),
    };
    tl_writer_clear(&self->message);
    tl_ledger_write_record(&self->message, &record);
    if (body->failed || self->message.failed) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_ledger_key key = tl_ledger_key_of(self->uid, TL_LEDGER_RECORDS);
    tl_status status = TL_OK;
    TL_PATIENTLY(&self->patience, status,
                 tl_broker_swap(self->patience.broker, TL_WORLDS, key.text,
                                tl_writer_bytes(&self->message), &next.sequence, error));
    TL_TRY(status == TL_STALE ? superseded(error) : status);
    end->last = next;
    end->hash = tl_ledger_hash(tl_writer_bytes(&self->message));
    if (type == TL_RECORD_SHELF) {
        end->shelf_record = (tl_citation){next.sequence, end->hash};
    }
    note_mark(self);
    return TL_OK;
}

static tl_status add_shelf(tl_bookkeeper *self, tl_error *error) {
    tl_writer body = {.allocator = &c_library};
    tl_ledger_write_shelf(&body, &self->end.shelf);
    tl_status status = add_record(self, TL_RECORD_SHELF, &body, 0, error);
    tl_writer_free(&body);
    return status;
}

static tl_status add_entries(tl_bookkeeper *self, tl_error *error) {
    tl_writer *entries = &self->entries;
    tl_bytes bytes = tl_writer_bytes(entries);
    bool is_bulk = bytes.size > TL_BALE_CHUNK && !entries->failed;
    if (is_bulk) {
        tl_citation bale;
        TL_TRY(tl_bale_put(&self->patience, tl_ledger_key_of(self->uid, TL_LEDGER_BALES).text,
                           bytes, &bale, error));
        tl_writer_clear(entries);
        tl_ledger_write_citation(entries, bale);
    }
    TL_TRY(
        add_record(self, is_bulk ? TL_RECORD_BULK : TL_RECORD_ENTRIES, entries, bytes.size, error));
    tl_writer_clear(entries);
    return TL_OK;
}

// ---- The journal

// Its bale is nothing if this has not stored it.
static tl_ledger_script find_script(const tl_bookkeeper *self, uint64_t id) {
    for (size_t i = 0; i < self->scripts.count; i++) {
        if (self->scripts.items[i].id == id) {
            return self->scripts.items[i].stored;
        }
    }
    return (tl_ledger_script){0};
}

static tl_status store_script(tl_bookkeeper *self, tl_bytes script, tl_error *error) {
    known_script known = {.id = tl_archive_script_id(script)};
    if (find_script(self, known.id).bale.sequence != 0) {
        return TL_OK;
    }
    tl_reader reader = {.bytes = script};
    known.stored.seed = tl_read_64(&reader);
    tl_bytes rest = tl_read_in_place(&reader, tl_reader_left(&reader) / 8);
    if (reader.failed) {
        return TL_FAIL(error, TL_MALFORMED, "the world's scripts are cut short");
    }
    char key[TL_MAX_BROKER_KEY];
    snprintf(key, sizeof key, "scripts.%016" PRIx64, tl_archive_script_id(rest));
    TL_TRY(tl_bale_put_once(&self->patience, key, rest, &known.stored.bale, error));
    return TL_PUSH(NULL, &self->scripts, known) ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static tl_status add_script(tl_vault *vault, tl_bytes script, tl_error *error) {
    tl_bookkeeper *self = (tl_bookkeeper *)vault;
    uint64_t id = tl_archive_script_id(script);
    TL_TRY(store_script(self, script, error));
    tl_ledger_write_script(&self->entries, find_script(self, id));
    return TL_OK;
}

static tl_status enter_stretch(tl_bookkeeper *self, tl_stretch stretch, tl_error *error) {
    if (stretch.position != self->position + 1) {
        return TL_FAIL(error, TL_INVALID,
                       "stretch %" PRIu64 " came to the vault where %" PRIu64 " is due",
                       stretch.position, self->position + 1);
    }
    tl_ledger_write_stretch(&self->entries, stretch);
    self->position++;
    return TL_OK;
}

static tl_status append(tl_vault *vault, const tl_stretch *stretches, size_t count,
                        tl_error *error) {
    tl_bookkeeper *self = (tl_bookkeeper *)vault;
    for (size_t i = 0; i < count; i++) {
        TL_TRY(enter_stretch(self, stretches[i], error));
    }
    return add_entries(self, error);
}

// ---- Snapshots

// Once it is done it is on the shelf, which has yet to be written.
static tl_status store_some(tl_bookkeeper *self, const tl_packed_snapshot *packed, bool *done,
                            tl_error *error) {
    tl_snapshot_info info;
    tl_bytes frame = tl_packed_snapshot_frame(packed, &info);
    tl_ledger_script script = find_script(self, info.script);
    if (script.bale.sequence == 0 || info.position > self->position ||
        info.position < self->marks[0].position) {
        return TL_FAIL(error, TL_INVALID, "the vault has no place for a snapshot of tick %" PRIu64,
                       info.tick);
    }
    TL_TRY(tl_bale_put_some(&self->patience, tl_ledger_key_of(self->uid, TL_LEDGER_BALES).text,
                            frame, &self->snapshot, error));
    *done = self->snapshot.offset == frame.size;
    if (*done) {
        size_t mark = self->mark_count - 1;
        while (self->marks[mark].position > info.position) {
            mark--;
        }
        self->mark_count -= mark;
        memmove(self->marks, self->marks + mark, self->mark_count * sizeof *self->marks);
        tl_ledger_shelf *shelf = &self->end.shelf;
        shelf->items[shelf->count++] =
            (tl_shelved){info, self->snapshot.bale, script, self->marks[0]};
        self->snapshot = (tl_baling){0};
    }
    return TL_OK;
}

static bool is_oldest_past(const tl_bookkeeper *self, tl_retention retention) {
    const tl_ledger_shelf *shelf = &self->end.shelf;
    uint64_t bytes = self->end.last.written - shelf->items[0].mark.written;
    for (size_t i = 0; i < shelf->count; i++) {
        bytes += shelf->items[i].info.stored_size;
    }
    int64_t age = (int64_t)time(NULL) - shelf->items[1].info.time;
    return bytes > retention.bytes || (age >= 0 && (uint64_t)age >= retention.seconds);
}

// By the same rules as an archive's. The shelf's count means none.
static size_t choose_to_drop(const tl_bookkeeper *self, tl_retention retention) {
    const tl_ledger_shelf *shelf = &self->end.shelf;
    if (shelf->count > KEPT && is_oldest_past(self, retention)) {
        return 0;
    }
    for (size_t i = 1; i + KEPT < shelf->count; i++) {
        uint64_t after = shelf->items[i + 1].info.tick;
        if (after - shelf->items[i - 1].info.tick <=
            (shelf->items[shelf->count - 1].info.tick - after) / 2) {
            return i;
        }
    }
    return shelf->count == TL_MAX_SHELVED ? 1 : shelf->count;
}

// A failure is final, so nothing is pruned that the stored shelf still has.
static tl_status thin_and_write_shelf(tl_bookkeeper *self, tl_retention retention,
                                      tl_error *error) {
    tl_ledger_shelf *shelf = &self->end.shelf;
    for (size_t at; (at = choose_to_drop(self, retention)) < shelf->count;) {
        if (!TL_PUSH(NULL, &self->dropped, shelf->items[at].bale)) {
            return TL_OUT_OF_MEMORY(error);
        }
        if (at == 0) {
            self->unswept = TL_LEDGER_PARTS;
            self->swept = 0;
        }
        memmove(shelf->items + at, shelf->items + at + 1,
                (--shelf->count - at) * sizeof *shelf->items);
    }
    return add_shelf(self, error);
}

static tl_status add_snapshot(tl_vault *vault, const tl_packed_snapshot *packed,
                              tl_retention retention, bool *done, tl_error *error) {
    tl_bookkeeper *self = (tl_bookkeeper *)vault;
    TL_TRY(store_some(self, packed, done, error));
    return *done ? thin_and_write_shelf(self, retention, error) : TL_OK;
}

// ---- Pruning

static tl_status sweep_some(tl_bookkeeper *self) {
    tl_broker *broker = self->patience.broker;
    tl_ledger_key key = tl_ledger_key_of(self->uid, (tl_ledger_part)(self->unswept - 1));
    tl_stored next = {0};
    tl_status status = tl_broker_get_next(broker, TL_WORLDS, key.text, self->swept, &next, NULL);
    self->swept = next.sequence;
    tl_stored_free(&next);
    if (status == TL_OK && self->swept < self->end.shelf.items[0].mark.sequence) {
        return tl_broker_delete(broker, TL_WORLDS, self->swept, NULL);
    }
    self->unswept--;
    self->swept = 0;
    return status == TL_NOT_FOUND ? TL_OK : status;
}

// What it gives up on is swept up when the oldest snapshot is next dropped.
static bool prune(tl_vault *vault) {
    tl_bookkeeper *self = (tl_bookkeeper *)vault;
    tl_status status = TL_OK;
    if (self->dropped.count > 0) {
        tl_citation *bale = &self->dropped.items[self->dropped.count - 1];
        status = tl_bale_delete_some(self->patience.broker, bale, NULL);
        self->dropped.count -= bale->sequence == 0;
    } else if (self->unswept > 0) {
        status = sweep_some(self);
    }
    bool is_hurried = atomic_load(&self->patience.limit) != UINT64_MAX;
    if (status != TL_OK || (is_hurried && ++self->last_steps >= MOST_LAST_STEPS)) {
        self->dropped.count = 0;
        self->unswept = 0;
    }
    return self->dropped.count == 0 && self->unswept == 0;
}

// ---- A whole world. Until the last record, the last shelf is an empty one.

typedef struct filling {
    tl_bookkeeper *self;
    tl_archive *archive;
    tl_writer bytes;
} filling;

static tl_status copy_snapshot(filling *work, tl_snapshot_info info, tl_error *error) {
    TL_TRY(tl_archive_read_script(work->archive, info.script, &work->bytes, error));
    TL_TRY(store_script(work->self, tl_writer_bytes(&work->bytes), error));
    TL_TRY(tl_archive_read_snapshot(work->archive, info, &work->bytes, error));
    tl_packed_snapshot *packed = tl_snapshot_pack(info, tl_writer_bytes(&work->bytes), error);
    tl_status status = packed != NULL ? TL_OK : error->status;
    for (bool done = false; status == TL_OK && !done;) {
        status = store_some(work->self, packed, &done, error);
    }
    tl_packed_snapshot_destroy(packed);
    return status;
}

// Reading a script ends the life of the stretch's entries, so they are read again after each.
static tl_status copy_stretch(filling *work, uint64_t position, tl_error *error) {
    tl_stretch stretch;
    TL_TRY(tl_archive_read_stretch(work->archive, position, &stretch, error));
    tl_reader reader = {.bytes = stretch.entries};
    for (tl_journal_entry entry; tl_journal_read(&reader, &entry);) {
        if (entry.type == TL_ENTRY_SCRIPT) {
            TL_TRY(tl_archive_read_script(work->archive, entry.word, &work->bytes, error));
            TL_TRY(add_script(&work->self->vault, tl_writer_bytes(&work->bytes), error));
            TL_TRY(tl_archive_read_stretch(work->archive, position, &stretch, error));
            reader.bytes = stretch.entries;
        }
    }
    return enter_stretch(work->self, stretch, error);
}

static tl_status copy_journal(filling *work, uint64_t last, tl_error *error) {
    tl_bookkeeper *self = work->self;
    while (self->position < last) {
        TL_TRY(copy_stretch(work, self->position + 1, error));
        if (self->position == last || self->entries.bits / 8 > TL_BALE_CHUNK / 2) {
            TL_TRY(add_entries(self, error));
        }
    }
    return TL_OK;
}

static tl_status fill(filling *work, tl_error *error) {
    tl_bookkeeper *self = work->self;
    size_t count = 0;
    const tl_snapshot_info *snapshots = tl_archive_snapshots(work->archive, &count);
    if (self->position != snapshots[0].position) {
        self->position = snapshots[0].position;
        self->mark_count = 0;
        TL_TRY(add_shelf(self, error));
    }
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || count - i < TL_MAX_SHELVED - 1) {
            TL_TRY(copy_journal(work, snapshots[i].position, error));
            TL_TRY(copy_snapshot(work, snapshots[i], error));
        }
    }
    TL_TRY(copy_journal(work, tl_archive_end(work->archive).position, error));
    return add_shelf(self, error);
}

void tl_bookkeeper_limit(tl_bookkeeper *bookkeeper, uint64_t limit) {
    uint64_t now = atomic_load(&bookkeeper->patience.limit);
    while (now > limit && !atomic_compare_exchange_weak(&bookkeeper->patience.limit, &now, limit)) {
    }
}

static tl_status begin(tl_vault *vault, tl_archive *archive, tl_error *error) {
    filling work = {(tl_bookkeeper *)vault, archive, {.allocator = &c_library}};
    tl_status status = work.self->end.shelf.count == 0 ? fill(&work, error) : TL_OK;
    tl_writer_free(&work.bytes);
    return status;
}

static void hurry(tl_vault *vault) {
    tl_bookkeeper_limit((tl_bookkeeper *)vault, SHORT_WAIT);
}

// ---- Its life

tl_bookkeeper *tl_bookkeeper_create(tl_broker *broker, uint64_t uid, uint64_t fence) {
    tl_bookkeeper *self = tl_allocate(NULL, 1, sizeof *self);
    if (self != NULL) {
        self->vault = (tl_vault){begin, add_script, append, add_snapshot, prune, hurry};
        self->patience.broker = broker;
        atomic_init(&self->patience.limit, SHORT_WAIT);
        self->uid = uid;
        self->fence = fence;
        self->entries.allocator = &c_library;
        self->message.allocator = &c_library;
    }
    return self;
}

void tl_bookkeeper_destroy(tl_bookkeeper *bookkeeper) {
    if (bookkeeper != NULL) {
        tl_writer_free(&bookkeeper->entries);
        tl_writer_free(&bookkeeper->message);
        tl_free(NULL, bookkeeper->scripts.items);
        tl_free(NULL, bookkeeper->dropped.items);
        tl_free(NULL, bookkeeper);
    }
}

// An earlier holder that is still at work may get a record in between the read and the write.
tl_status tl_bookkeeper_fence(tl_bookkeeper *bookkeeper, tl_error *error) {
    tl_status status = TL_STALE;
    for (int attempt = 0; status == TL_STALE && attempt < FENCE_ATTEMPTS; attempt++) {
        TL_TRY(tl_ledger_find_end(&bookkeeper->patience, bookkeeper->uid, &bookkeeper->end, error));
        if (bookkeeper->end.fence > bookkeeper->fence) {
            return superseded(error);
        }
        bookkeeper->position = bookkeeper->end.last.position;
        status = add_shelf(bookkeeper, error);
    }
    return status;
}

// A damaged snapshot is passed over for the one before it.
tl_status tl_bookkeeper_fetch(tl_bookkeeper *bookkeeper, const char *folder, bool *is_vacant,
                              tl_error *error) {
    size_t from = bookkeeper->end.shelf.count;
    *is_vacant = from == 0;
    tl_status status = *is_vacant ? TL_OK : TL_MALFORMED;
    while (status == TL_MALFORMED && from > 0) {
        status = tl_ledger_copy_out(&bookkeeper->patience, &bookkeeper->end, --from, folder, error);
        if (status != TL_OK) {
            tl_scrap_folder(folder);
        }
    }
    return status;
}

// From here on it waits for ever, unless it has been given less.
tl_vault *tl_bookkeeper_vault(tl_bookkeeper *bookkeeper) {
    uint64_t limit = SHORT_WAIT;
    (void)atomic_compare_exchange_strong(&bookkeeper->patience.limit, &limit, UINT64_MAX);
    return &bookkeeper->vault;
}
