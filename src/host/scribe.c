#include "host/scribe.h"

#include "base/error.h"
#include "base/memory.h"
#include "host/schedule.h"

#include <time.h>
#include <uv.h>

// After the first write that is not synced. It leaves the sync itself a part of the second.
#define SYNC_DELAY (750 * TL_MILLISECOND)

// What was handed over while the last lot was being written. Its pieces lie end to end in their
// buffers, which move as they grow, so until it is written they have only sizes.
typedef struct batch {
    TL_ARRAY(tl_stretch) stretches;
    TL_ARRAY(size_t) script_sizes;
    struct buffer {
        uint8_t *items;
        size_t count;
        size_t capacity;
    } entries, scripts;
    bool must_sync;
} batch;

struct tl_scribe {
    tl_scribe_options options;
    uv_thread_t thread;

    // The thread's own.
    batch writing;
    tl_packed_snapshot *adding;
    bool is_in_archive; // so only the vault has yet to get it
    bool pruning;
    uint64_t sync_at; // zero while all is synced

    uv_mutex_t lock;    // over all below
    uv_cond_t work;     // for the thread
    uv_cond_t progress; // for those who await it
    batch waiting;
    bool sync_next;
    tl_packed_snapshot *offered;
    tl_scribe_progress state;
    tl_error failure;
    bool stopping;
    void (*news)(void *context);
    void *context;
};

// ---- Batches

static bool add_bytes(struct buffer *buffer, tl_bytes bytes) {
    if (!TL_RESERVE(NULL, buffer, buffer->count + bytes.size + 1)) {
        return false;
    }
    if (bytes.size > 0) {
        memcpy(buffer->items + buffer->count, bytes.data, bytes.size);
    }
    buffer->count += bytes.size;
    return true;
}

static void clear_batch(batch *lot) {
    lot->stretches.count = 0;
    lot->script_sizes.count = 0;
    lot->entries.count = 0;
    tl_free(NULL, lot->scripts.items); // they are large, and come only with a reload
    lot->scripts = (struct buffer){0};
    lot->must_sync = false;
}

static void free_batch(batch *lot) {
    tl_free(NULL, lot->stretches.items);
    tl_free(NULL, lot->script_sizes.items);
    tl_free(NULL, lot->entries.items);
    tl_free(NULL, lot->scripts.items);
}

static tl_status write_batch(tl_archive *archive, tl_vault *vault, batch *lot, tl_error *error) {
    const uint8_t *next = lot->scripts.items;
    for (size_t i = 0; i < lot->script_sizes.count; i++) {
        tl_bytes script = {next, lot->script_sizes.items[i]};
        TL_TRY(tl_archive_add_script(archive, script, error));
        TL_TRY(vault != NULL ? vault->add_script(vault, script, error) : TL_OK);
        next += script.size;
    }
    next = lot->entries.items;
    for (size_t i = 0; i < lot->stretches.count; i++) {
        lot->stretches.items[i].entries.data = next;
        next += lot->stretches.items[i].entries.size;
    }
    TL_TRY(tl_archive_append(archive, lot->stretches.items, lot->stretches.count, error));
    return vault != NULL ? vault->append(vault, lot->stretches.items, lot->stretches.count, error)
                         : TL_OK;
}

// ---- The thread

// With the lock held.
static void tell(tl_scribe *self) {
    uv_cond_broadcast(&self->progress);
    if (self->news != NULL) {
        self->news(self->context);
    }
}

static void note_write(tl_scribe *self) {
    self->sync_at = self->sync_at != 0 ? self->sync_at : uv_hrtime() + SYNC_DELAY;
}

static tl_status sync_now(tl_scribe *self, tl_error *error) {
    self->sync_at = 0;
    return tl_archive_sync(self->options.archive, error);
}

static tl_status commit(tl_scribe *self, tl_error *error) {
    batch *lot = &self->writing;
    if (lot->stretches.count == 0) {
        return TL_OK;
    }
    note_write(self);
    TL_TRY(write_batch(self->options.archive, self->options.vault, lot, error));
    if (self->options.vault == NULL && (self->options.always_sync || lot->must_sync)) {
        TL_TRY(sync_now(self, error));
    }
    uv_mutex_lock(&self->lock);
    self->state.committed = lot->stretches.items[lot->stretches.count - 1].position;
    self->state.backlog -= lot->entries.count;
    tell(self);
    uv_mutex_unlock(&self->lock);
    clear_batch(lot);
    return TL_OK;
}

static tl_status add_some(tl_scribe *self, tl_error *error) {
    bool done = false;
    tl_vault *vault = self->options.vault;
    if (self->is_in_archive) {
        TL_TRY(vault->add_snapshot(vault, self->adding, self->options.retention, &done, error));
    } else {
        TL_TRY(tl_archive_add_snapshot(self->options.archive, self->adding, &self->is_in_archive,
                                       error));
        done = self->is_in_archive && vault == NULL;
    }
    if (done) {
        self->is_in_archive = false;
        tl_packed_snapshot_destroy(self->adding);
        self->adding = NULL;
        self->pruning = true;
        uv_mutex_lock(&self->lock);
        self->state.has_snapshot = false;
        uv_cond_broadcast(&self->progress);
        uv_mutex_unlock(&self->lock);
    }
    return TL_OK;
}

static tl_status prune_some(tl_scribe *self, tl_error *error) {
    bool done = false;
    // A working copy needs no past.
    tl_retention retention =
        self->options.vault == NULL ? self->options.retention : (tl_retention){0};
    TL_TRY(tl_archive_prune(self->options.archive, retention, (int64_t)time(NULL), &done, error));
    tl_vault *vault = self->options.vault;
    self->pruning = !done || (vault != NULL && !vault->prune(vault));
    return TL_OK;
}

// The journal comes first, and then one short step of whatever else there is.
static tl_status take_turn(tl_scribe *self, tl_error *error) {
    TL_TRY(commit(self, error));
    if (self->sync_at != 0 && uv_hrtime() >= self->sync_at) {
        return sync_now(self, error);
    }
    if (self->adding == NULL && !self->pruning) {
        return TL_OK;
    }
    note_write(self);
    return self->adding != NULL ? add_some(self, error) : prune_some(self, error);
}

// With the lock held.
static bool has_work(const tl_scribe *self, uint64_t now) {
    return self->waiting.stretches.count > 0 || self->state.has_snapshot || self->pruning ||
           (self->sync_at != 0 && now >= self->sync_at);
}

// False when it is time to end.
static bool await_work(tl_scribe *self) {
    uv_mutex_lock(&self->lock);
    uint64_t now = uv_hrtime();
    for (; !has_work(self, now) && !self->stopping; now = uv_hrtime()) {
        if (self->sync_at != 0) {
            (void)uv_cond_timedwait(&self->work, &self->lock, self->sync_at - now);
        } else {
            uv_cond_wait(&self->work, &self->lock);
        }
    }
    bool found = has_work(self, now);
    if (self->waiting.stretches.count > 0) {
        batch empty = self->writing;
        self->writing = self->waiting;
        self->waiting = empty;
    }
    if (self->offered != NULL) {
        self->adding = self->offered;
        self->offered = NULL;
    }
    uv_mutex_unlock(&self->lock);
    return found;
}

static tl_status work(tl_scribe *self, tl_error *error) {
    tl_vault *vault = self->options.vault;
    TL_TRY(vault != NULL ? vault->begin(vault, self->options.archive, error) : TL_OK);
    while (await_work(self)) {
        TL_TRY(take_turn(self, error));
    }
    return sync_now(self, error);
}

static void run(void *argument) {
    tl_scribe *self = argument;
    tl_error error;
    if (work(self, &error) != TL_OK) {
        uv_mutex_lock(&self->lock);
        self->state.failed = true;
        self->failure = error;
        tell(self);
        uv_mutex_unlock(&self->lock);
    }
}

// ---- Its life

static bool make_locks(tl_scribe *self) {
    if (uv_mutex_init(&self->lock) != 0) {
        return false;
    }
    if (uv_cond_init(&self->work) == 0) {
        if (uv_cond_init(&self->progress) == 0) {
            return true;
        }
        uv_cond_destroy(&self->work);
    }
    uv_mutex_destroy(&self->lock);
    return false;
}

static void destroy(tl_scribe *self) {
    uv_cond_destroy(&self->progress);
    uv_cond_destroy(&self->work);
    uv_mutex_destroy(&self->lock);
    tl_packed_snapshot_destroy(self->adding);
    tl_packed_snapshot_destroy(self->offered);
    free_batch(&self->writing);
    free_batch(&self->waiting);
    tl_free(NULL, self);
}

tl_scribe *tl_scribe_start(const tl_scribe_options *options, tl_error *error) {
    tl_scribe *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL || !make_locks(self)) {
        tl_free(NULL, self);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->options = *options;
    self->pruning = true; // the retention may be shorter than it was
    self->state.committed = tl_archive_end(options->archive).position;
    int status = uv_thread_create(&self->thread, run, self);
    if (status != 0) {
        tl_error_set(error, TL_SYSTEM, "cannot start a thread: %s", uv_strerror(status));
        destroy(self);
        return NULL;
    }
    return self;
}

// With the lock held, or the thread ended.
static tl_status verdict(const tl_scribe *self, tl_error *error) {
    return self->state.failed ? TL_FAIL(error, self->failure.status, "%s", self->failure.message)
                              : TL_OK;
}

tl_status tl_scribe_stop(tl_scribe *scribe, tl_error *error) {
    uv_mutex_lock(&scribe->lock);
    scribe->stopping = true;
    uv_cond_signal(&scribe->work);
    uv_mutex_unlock(&scribe->lock);
    uv_thread_join(&scribe->thread);
    tl_status status = verdict(scribe, error);
    destroy(scribe);
    return status;
}

// ---- Handing over

void tl_scribe_listen(tl_scribe *scribe, void (*news)(void *context), void *context) {
    uv_mutex_lock(&scribe->lock);
    scribe->news = news;
    scribe->context = context;
    uv_mutex_unlock(&scribe->lock);
}

tl_status tl_scribe_add_script(tl_scribe *scribe, tl_bytes script, tl_error *error) {
    uv_mutex_lock(&scribe->lock);
    batch *lot = &scribe->waiting;
    bool added = TL_RESERVE(NULL, &lot->script_sizes, lot->script_sizes.count + 1) &&
                 add_bytes(&lot->scripts, script);
    if (added) {
        lot->script_sizes.items[lot->script_sizes.count++] = script.size;
    }
    uv_mutex_unlock(&scribe->lock);
    return added ? TL_OK : TL_OUT_OF_MEMORY(error);
}

tl_status tl_scribe_append(tl_scribe *scribe, tl_stretch stretch, tl_error *error) {
    uv_mutex_lock(&scribe->lock);
    batch *lot = &scribe->waiting;
    bool added = TL_RESERVE(NULL, &lot->stretches, lot->stretches.count + 1) &&
                 add_bytes(&lot->entries, stretch.entries);
    if (added) {
        lot->stretches.items[lot->stretches.count++] = stretch;
        lot->must_sync |= scribe->sync_next;
        scribe->sync_next = false;
        scribe->state.backlog += stretch.entries.size;
    }
    uv_mutex_unlock(&scribe->lock);
    uv_cond_signal(&scribe->work);
    return added ? TL_OK : TL_OUT_OF_MEMORY(error);
}

void tl_scribe_sync_next(tl_scribe *scribe) {
    uv_mutex_lock(&scribe->lock);
    scribe->sync_next = true;
    uv_mutex_unlock(&scribe->lock);
}

void tl_scribe_add_snapshot(tl_scribe *scribe, tl_packed_snapshot *snapshot) {
    uv_mutex_lock(&scribe->lock);
    scribe->offered = snapshot;
    scribe->state.has_snapshot = true;
    uv_mutex_unlock(&scribe->lock);
    uv_cond_signal(&scribe->work);
}

// ---- Watching

tl_scribe_progress tl_scribe_get_progress(tl_scribe *scribe, tl_error *error) {
    uv_mutex_lock(&scribe->lock);
    tl_scribe_progress state = scribe->state;
    (void)verdict(scribe, error);
    uv_mutex_unlock(&scribe->lock);
    return state;
}

static tl_status await(tl_scribe *self, uint64_t position, bool snapshot, tl_error *error) {
    uv_mutex_lock(&self->lock);
    const tl_scribe_progress *state = &self->state;
    while (!state->failed && (state->committed < position || (snapshot && state->has_snapshot))) {
        uv_cond_wait(&self->progress, &self->lock);
    }
    tl_status status = verdict(self, error);
    uv_mutex_unlock(&self->lock);
    return status;
}

tl_status tl_scribe_await_commit(tl_scribe *scribe, uint64_t position, tl_error *error) {
    return await(scribe, position, false, error);
}

tl_status tl_scribe_await_snapshot(tl_scribe *scribe, tl_error *error) {
    return await(scribe, 0, true, error);
}
