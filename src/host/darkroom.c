#include "host/darkroom.h"

#include "base/error.h"
#include "host/playback.h"
#include "store/snapshot.h"

#include <inttypes.h>

static const tl_allocator c_library = {0};

static bool is_cancelled(void *context) {
    tl_darkroom *self = context;
    return atomic_load(&self->cancelled);
}

static tl_status play_and_write(tl_darkroom *self, tl_playback *playback, tl_error *error) {
    TL_TRY(tl_playback_run(playback, self->info.position, is_cancelled, error));
    tl_playback_stats stats = tl_playback_get_stats(playback);
    const tl_world *world = tl_game_world(tl_playback_game(playback));
    if (stats.mismatches > 0) {
        return TL_FAIL(error, TL_STALE,
                       "its replay differs by tick %" PRIu64 ", most likely because a script "
                       "keeps state in its variables",
                       stats.first_mismatch);
    }
    if (stats.position != self->info.position || tl_world_tick(world) != self->info.tick) {
        return TL_FAIL(error, TL_MALFORMED, "the journal does not lead to tick %" PRIu64,
                       self->info.tick);
    }
    return tl_snapshot_write(world, &self->bytes, error);
}

static tl_status reconstruct(tl_darkroom *self, tl_error *error) {
    TL_TRY(tl_scribe_await_commit(self->scribe, self->info.position, error));
    tl_archive *archive = tl_archive_open(self->folder, error);
    if (archive == NULL) {
        return error->status;
    }
    tl_playback_options options = {.archive = archive, .from = self->info.tick, .context = self};
    tl_playback *playback = tl_playback_open(&options, error);
    tl_status status = playback != NULL ? play_and_write(self, playback, error) : error->status;
    tl_playback_close(playback);
    (void)tl_archive_close(archive, NULL); // a reader has written nothing
    return status;
}

static tl_status develop(tl_darkroom *self, tl_error *error) {
    TL_TRY(tl_scribe_await_snapshot(self->scribe, error));
    if (self->bytes.bits == 0) {
        TL_TRY(reconstruct(self, error));
    }
    tl_packed_snapshot *packed = tl_snapshot_pack(self->info, tl_writer_bytes(&self->bytes), error);
    if (packed == NULL) {
        return error->status;
    }
    tl_scribe_add_snapshot(self->scribe, packed);
    return TL_OK;
}

static void run(void *argument) {
    tl_darkroom *self = argument;
    self->status = develop(self, &self->error);
    tl_writer_free(&self->bytes);
    atomic_store(&self->done, true);
}

static tl_status start_thread(tl_darkroom *self, tl_error *error) {
    atomic_store(&self->done, false);
    atomic_store(&self->cancelled, false);
    int status = uv_thread_create(&self->thread, run, self);
    return status == 0
               ? TL_OK
               : TL_FAIL(error, TL_SYSTEM, "cannot start a thread: %s", uv_strerror(status));
}

tl_status tl_darkroom_start(tl_darkroom *darkroom, const tl_world *world, tl_snapshot_info info,
                            tl_error *error) {
    darkroom->info = info;
    darkroom->bytes = (tl_writer){.allocator = &c_library};
    tl_status status = world != NULL ? tl_snapshot_write(world, &darkroom->bytes, error) : TL_OK;
    status = status == TL_OK ? start_thread(darkroom, error) : status;
    darkroom->busy = status == TL_OK;
    if (!darkroom->busy) {
        tl_writer_free(&darkroom->bytes);
    }
    return status;
}

bool tl_darkroom_is_done(tl_darkroom *darkroom) {
    return darkroom->busy && atomic_load(&darkroom->done);
}

void tl_darkroom_cancel(tl_darkroom *darkroom) {
    atomic_store(&darkroom->cancelled, true);
}

tl_status tl_darkroom_finish(tl_darkroom *darkroom, tl_error *error) {
    if (!darkroom->busy) {
        return TL_OK;
    }
    uv_thread_join(&darkroom->thread);
    darkroom->busy = false;
    return darkroom->status == TL_OK
               ? TL_OK
               : TL_FAIL(error, darkroom->status, "%s", darkroom->error.message);
}
