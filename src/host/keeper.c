#include "host/keeper.h"

#include "base/memory.h"
#include "host/darkroom.h"
#include "host/recovery.h"
#include "host/schedule.h"
#include "script/bundle.h"
#include "store/snapshot.h"
#include "world/journal.h"
#include "world/world.h"

#include <inttypes.h>
#include <time.h>

// A world is idle while it has no players and nothing enters it. Its ticks can be had again by
// running them, so it is written only often enough to keep its clock, and a restart short.
enum {
    IDLE_STRETCH_SECONDS = 60,
    IDLE_SNAPSHOT_SECONDS = 3600,
    IDLE_PROCESSOR_SECONDS = 10,
    MAX_OFFLINE_STRETCHES = 256, // that may wait for the disk
};

static const tl_allocator c_library = {0};

struct tl_keeper {
    tl_keeper_options options;
    const tl_game *game; // whose scripts were last entered
    tl_world *world;
    tl_archive *archive;
    tl_scribe *scribe;
    tl_darkroom darkroom;
    bool is_new;
    tl_error failure; // its status is TL_OK until there is one

    tl_writer journal;  // since the last stretch
    size_t bits_seen;   // of that
    uint64_t position;  // of the last stretch
    uint64_t cut_tick;  // when it ended
    uint64_t hash_tick; // when the last hash was entered
    uint64_t script;

    // Whether anything has been going on since each of these.
    struct {
        bool stretch, hash, snapshot;
    } busy_since;

    double snapshot_time; // when the last was begun, on the clock
    double snapshot_work; // seconds of ticks since
    bool owes_snapshot;
    bool replays;        // the darkroom is playing the journal back
    bool replay_differs; // so the next snapshot must be of the world itself
    bool had_unsaved;    // variables since the last, so a replay might differ where none would see

    uint64_t snapshots, snapshots_missed;
    uint64_t developed_tick; // of the last that went to the scribe
    uint64_t written_tick;   // and of the last that it is known to have written
};

static double clock_seconds(void) {
    return (double)uv_hrtime() * 1e-9;
}

static uint64_t ticks_in(const tl_keeper *self, uint64_t seconds) {
    return seconds * (uint64_t)tl_schema_settings(tl_world_schema(self->world))->tick_rate;
}

static bool has_failed(const tl_keeper *self) {
    return self->failure.status != TL_OK;
}

// The first failure stands.
static void fail(tl_keeper *self, const tl_error *cause) {
    if (!has_failed(self)) {
        tl_error_set(&self->failure, cause->status, "cannot keep the world: %s", cause->message);
    }
}

static void hurry(tl_keeper *self) {
    if (self->options.vault != NULL) {
        self->options.vault->hurry(self->options.vault);
    }
}

// ---- The journal

// Whether anything but steps has entered it since the last look.
static bool has_news(tl_keeper *self) {
    tl_reader reader = {.bytes = tl_writer_bytes(&self->journal), .bits = self->bits_seen};
    for (tl_journal_entry entry; tl_journal_read(&reader, &entry);) {
        if (entry.type != TL_ENTRY_STEP) {
            return true;
        }
    }
    return false;
}

static void enter_note(tl_keeper *self, const char *what) {
    char text[64];
    snprintf(text, sizeof text, "%s %s", self->options.purpose, what);
    tl_bytes bytes = {(const uint8_t *)text, strlen(text)};
    tl_world_enter(self->world, (tl_journal_entry){.type = TL_ENTRY_NOTE, .bytes = bytes});
}

static void enter_script(tl_keeper *self, const tl_game *game) {
    tl_bytes bundle = tl_game_bundle(game);
    tl_error error;
    if (tl_scribe_add_script(self->scribe, bundle, &error) != TL_OK) {
        fail(self, &error);
    }
    self->game = game;
    self->script = tl_archive_script_id(bundle);
    tl_world_enter(self->world, (tl_journal_entry){.type = TL_ENTRY_SCRIPT, .word = self->script});
}

static void enter_hash(tl_keeper *self) {
    bool small = tl_world_is_small(self->world);
    tl_journal_entry entry = {
        .type = small ? TL_ENTRY_HASH : TL_ENTRY_SAMPLE,
        .word = small ? tl_world_hash(self->world) : tl_world_sample(self->world),
    };
    tl_world_enter(self->world, entry);
    self->hash_tick = tl_world_tick(self->world);
    self->busy_since.hash = false;
}

static tl_status check_backlog(tl_keeper *self, tl_error *error) {
    if (self->options.offline) {
        uint64_t behind = TL_MIN(self->position, (uint64_t)MAX_OFFLINE_STRETCHES);
        return tl_scribe_await_commit(self->scribe, self->position - behind, error);
    }
    // There is at most a stretch a tick, so a process that was suspended is not thought late.
    tl_scribe_progress progress = tl_scribe_get_progress(self->scribe, NULL);
    if (self->position - progress.committed > ticks_in(self, TL_MAX_UNSAVED_SECONDS) ||
        progress.backlog >> 20 >= TL_MAX_UNSAVED_MEGABYTES) {
        return TL_FAIL(error, TL_FULL, "the %s of %s has fallen %d s or %d MB behind",
                       self->options.vault != NULL ? "vault" : "disk", self->options.folder,
                       TL_MAX_UNSAVED_SECONDS, TL_MAX_UNSAVED_MEGABYTES);
    }
    return TL_OK;
}

static tl_status hand_over(tl_keeper *self, tl_error *error) {
    if (self->journal.failed) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_stretch stretch = {
        .position = self->position,
        .last_tick = self->cut_tick,
        .time = (int64_t)time(NULL),
        .entries = tl_writer_bytes(&self->journal),
    };
    TL_TRY(tl_scribe_append(self->scribe, stretch, error));
    return check_backlog(self, error);
}

// After a failure positions still count up, so that what waits for them waits for ever.
static void cut_stretch(tl_keeper *self) {
    self->position++;
    self->cut_tick = tl_world_tick(self->world);
    tl_error error;
    if (!has_failed(self) && hand_over(self, &error) != TL_OK) {
        fail(self, &error);
    }
    tl_writer_clear(&self->journal);
    self->bits_seen = 0;
    self->busy_since.stretch = false;
}

static bool is_stretch_due(const tl_keeper *self) {
    uint64_t ticks = tl_world_tick(self->world) - self->cut_tick;
    if (!self->busy_since.stretch) {
        return ticks >= ticks_in(self, IDLE_STRETCH_SECONDS);
    }
    return !self->options.offline || ticks >= ticks_in(self, 1);
}

// ---- Snapshots

static bool is_snapshot_due(const tl_keeper *self) {
    if (self->darkroom.busy || has_failed(self)) {
        return false;
    }
    double waited = clock_seconds() - self->snapshot_time;
    if (self->owes_snapshot || waited < self->options.snapshot_seconds) {
        return self->owes_snapshot;
    }
    return self->busy_since.snapshot || waited >= IDLE_SNAPSHOT_SECONDS ||
           self->snapshot_work >= IDLE_PROCESSOR_SECONDS;
}

static void restart_snapshot_clock(tl_keeper *self) {
    self->snapshot_time = clock_seconds();
    self->snapshot_work = 0;
    self->busy_since.snapshot = false;
    self->owes_snapshot = false;
}

// The journal still holds everything, so the game goes on.
static void miss_snapshot(tl_keeper *self, const tl_error *cause) {
    tl_log_warning(self->options.log, "no snapshot was made of tick %" PRIu64 ": %s%s",
                   self->darkroom.info.tick, cause->message,
                   self->replays ? "; pausing to take one directly" : "");
    self->snapshots_missed++;
    self->replay_differs |= self->replays;
    self->owes_snapshot = self->replays;
    self->busy_since.snapshot = true;
}

static void begin_snapshot(tl_keeper *self, bool direct) {
    enter_hash(self);
    cut_stretch(self);
    restart_snapshot_clock(self);
    if (has_failed(self)) {
        return;
    }
    tl_snapshot_info info = {
        .position = self->position,
        .tick = tl_world_tick(self->world),
        .script = self->script,
        .time = (int64_t)time(NULL),
    };
    self->replays = !direct;
    self->replay_differs = false;
    self->had_unsaved = false;
    tl_error error;
    if (tl_darkroom_start(&self->darkroom, direct ? self->world : NULL, info, &error) != TL_OK) {
        miss_snapshot(self, &error);
    }
}

static bool must_be_direct(const tl_keeper *self) {
    if (self->options.offline || self->replay_differs || tl_world_is_small(self->world)) {
        return true;
    }
    if (self->had_unsaved) {
        tl_log_warning(self->options.log, "pausing to take a snapshot directly, because a script "
                                          "keeps state in its variables");
    }
    return self->had_unsaved;
}

static void finish_snapshot(tl_keeper *self) {
    tl_error error;
    if (tl_darkroom_finish(&self->darkroom, &error) == TL_OK) {
        self->snapshots++;
        self->developed_tick = self->darkroom.info.tick;
    } else if (!tl_scribe_get_progress(self->scribe, NULL).failed) {
        miss_snapshot(self, &error);
    }
}

void tl_keeper_ask_for_snapshot(tl_keeper *keeper) {
    keeper->owes_snapshot = true;
}

tl_keeper_progress tl_keeper_get_progress(tl_keeper *keeper) {
    tl_scribe_progress scribe = tl_scribe_get_progress(keeper->scribe, NULL);
    if (!scribe.has_snapshot && !scribe.failed) {
        keeper->written_tick = keeper->developed_tick;
    }
    return (tl_keeper_progress){
        .position = keeper->position,
        .kept = scribe.committed,
        .snapshot_tick = keeper->written_tick,
        .snapshot_under_way = keeper->owes_snapshot || keeper->darkroom.busy || scribe.has_snapshot,
        .snapshots = keeper->snapshots,
        .snapshots_missed = keeper->snapshots_missed,
    };
}

bool tl_keeper_is_taking_snapshot(tl_keeper *keeper) {
    return keeper->darkroom.busy || tl_scribe_get_progress(keeper->scribe, NULL).has_snapshot;
}

// ---- The tick

void tl_keeper_sync_next(tl_keeper *keeper) {
    tl_scribe_sync_next(keeper->scribe);
}

void tl_keeper_count_work(tl_keeper *keeper, double seconds) {
    keeper->snapshot_work += seconds;
}

uint64_t tl_keeper_end_tick(tl_keeper *keeper, bool shown) {
    bool entered = has_news(keeper);
    bool busy = entered || keeper->world->members.count > 0;
    keeper->busy_since.stretch |= entered;
    keeper->busy_since.hash |= busy;
    keeper->busy_since.snapshot |= busy;
    keeper->had_unsaved |= tl_game_has_unsaved(keeper->game);
    if (tl_darkroom_is_done(&keeper->darkroom)) {
        finish_snapshot(keeper);
    }
    if (is_snapshot_due(keeper)) {
        begin_snapshot(keeper, must_be_direct(keeper));
        return keeper->position;
    }
    if (keeper->busy_since.hash &&
        tl_world_tick(keeper->world) - keeper->hash_tick >= ticks_in(keeper, 1)) {
        enter_hash(keeper);
        keeper->busy_since.stretch = true;
    }
    if (shown || is_stretch_due(keeper)) {
        cut_stretch(keeper);
    }
    keeper->bits_seen = keeper->journal.bits;
    return keeper->position;
}

void tl_keeper_note_reload(tl_keeper *keeper, const tl_game *game) {
    enter_note(keeper, "reloaded its scripts");
    enter_script(keeper, game);
}

tl_status tl_keeper_check(tl_keeper *keeper, uint64_t *kept, tl_error *error) {
    tl_error cause;
    tl_scribe_progress progress = tl_scribe_get_progress(keeper->scribe, &cause);
    if (progress.failed) {
        fail(keeper, &cause);
    }
    *kept = progress.committed;
    return has_failed(keeper)
               ? TL_FAIL(error, keeper->failure.status, "%s", keeper->failure.message)
               : TL_OK;
}

void tl_keeper_catch_up(tl_keeper *keeper) {
    hurry(keeper);
    tl_error error;
    if (!has_failed(keeper) &&
        tl_scribe_await_commit(keeper->scribe, keeper->position, &error) != TL_OK) {
        fail(keeper, &error);
    }
}

void tl_keeper_listen(tl_keeper *keeper, void (*news)(void *context), void *context) {
    tl_scribe_listen(keeper->scribe, news, context);
}

// ---- Opening and closing

// Scripts that have just started are entered even if they are the same: their variables are new.
static void begin(tl_keeper *self, const tl_recovery *found) {
    self->darkroom.folder = self->options.folder;
    self->darkroom.scribe = self->scribe;
    self->journal.allocator = &c_library;
    tl_world_keep_journal(self->world, &self->journal);
    enter_note(self, "started");
    enter_script(self, found->game);
    tl_requests_abandon(self->world, found->last_request, TL_FATE_RESTARTED);
    restart_snapshot_clock(self);
    if (found->in_doubt) {
        begin_snapshot(self, true);
    } else {
        cut_stretch(self);
        self->owes_snapshot = found->replayed > 0; // or crash upon crash would lengthen each start
    }
}

tl_keeper *tl_keeper_open(const tl_keeper_options *options, const tl_game_options *scripts,
                          tl_game **game, tl_error *error) {
    tl_keeper *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    tl_recovery found;
    if ((options->as_it_was ? tl_recover_as_it_was : tl_recover)(
            options->folder, scripts, options->log, &found, error) != TL_OK) {
        tl_free(NULL, self);
        return NULL;
    }
    self->options = *options;
    self->world = tl_game_world(found.game);
    self->archive = found.archive;
    self->is_new = found.is_new;
    self->position = tl_archive_end(found.archive).position;
    self->hash_tick = tl_world_tick(self->world);
    tl_scribe_options writing = {found.archive, options->always_sync, options->retention,
                                 options->vault};
    self->scribe = tl_scribe_start(&writing, error);
    if (self->scribe == NULL) {
        (void)tl_archive_close(found.archive, NULL);
        tl_game_destroy(found.game);
        tl_free(NULL, self);
        return NULL;
    }
    begin(self, &found);
    *game = found.game;
    return self;
}

bool tl_keeper_is_new(const tl_keeper *keeper) {
    return keeper->is_new;
}

static void end(tl_keeper *self) {
    hurry(self);
    tl_darkroom_cancel(&self->darkroom);
    (void)tl_darkroom_finish(&self->darkroom, NULL); // a newer snapshot follows
    enter_note(self, "stopped");
    begin_snapshot(self, true);
    finish_snapshot(self);
    tl_world_keep_journal(self->world, NULL);

    tl_error error;
    if (tl_scribe_stop(self->scribe, &error) != TL_OK) {
        fail(self, &error);
    }
    if (tl_archive_close(self->archive, &error) != TL_OK) {
        fail(self, &error);
    }
}

tl_status tl_keeper_close(tl_keeper *keeper, tl_error *error) {
    if (keeper == NULL) {
        return TL_OK;
    }
    end(keeper);
    tl_error failure = keeper->failure;
    tl_writer_free(&keeper->journal);
    tl_free(NULL, keeper);
    return failure.status == TL_OK ? TL_OK : TL_FAIL(error, failure.status, "%s", failure.message);
}
