#include "host/playback.h"

#include "base/error.h"
#include "script/bundle.h"
#include "store/replay.h"
#include "store/snapshot.h"
#include "world/world.h"

#include <inttypes.h>

struct tl_playback {
    tl_playback_options options;
    tl_allocator allocator;
    tl_game *game;
    tl_game *other;
    tl_playback_stats stats;

    tl_writer script;
    tl_writer stretch; // a copy, since the archive may be read by others between two steps
    tl_reader reader;
    tl_stretch in_hand;
    bool stepped; // and the changes are still in the worlds
};

// ---- Scripts

// `bundle` is for the options to point into.
static tl_status recorded_options(tl_playback *self, uint64_t id, tl_bytes *bundle,
                                  tl_game_options *options, tl_error *error) {
    TL_TRY(tl_archive_read_script(self->options.archive, id, &self->script, error));
    *bundle = tl_writer_bytes(&self->script);
    *options = (tl_game_options){
        .log = self->options.log, .context = self->options.context, .replaying = true};
    return tl_bundle_open(bundle, options, error);
}

static tl_status change_scripts(tl_playback *self, uint64_t id, tl_error *error) {
    tl_bytes bundle;
    tl_game_options options;
    TL_TRY(recorded_options(self, id, &bundle, &options, error));
    tl_world *world = tl_game_world(self->game);
    tl_world_clear_changes(world); // as a restart does, or events that wait would bar a migration
    tl_status status = tl_game_take_over(&self->game, &options, error);
    if (status != TL_OK) {
        tl_error_prefix(error, "the scripts that took over after tick %" PRIu64 " now fail to",
                        world->tick);
    }
    return status == TL_NOT_FOUND ? TL_INVALID : status; // which would pass for the journal's end
}

// ---- Opening

static tl_status load_game(tl_playback *self, tl_snapshot_info info, tl_bytes snapshot,
                           tl_game **game, tl_error *error) {
    tl_bytes bundle;
    tl_game_options options;
    TL_TRY(recorded_options(self, info.script, &bundle, &options, error));
    options.log = game == &self->game ? options.log : NULL;
    *game = tl_game_create_blank(&options, error);
    if (*game == NULL) {
        tl_error_prefix(error, "the saved scripts do not load");
        return TL_INVALID;
    }
    return tl_snapshot_read(tl_game_world(*game), snapshot, error);
}

// At a world's very beginning the other scripts make their own, so that their start handler counts.
static tl_status load_other(tl_playback *self, tl_snapshot_info info, tl_bytes snapshot,
                            tl_error *error) {
    tl_game_options options = *self->options.other;
    if (info.tick == 0 && tl_game_world(self->game)->last_player == 0) {
        tl_bytes bundle = tl_game_bundle(self->game);
        tl_game_options recorded;
        TL_TRY(tl_bundle_open(&bundle, &recorded, error));
        options.seed = recorded.seed;
        self->other = tl_game_create(&options, error);
        return self->other != NULL ? TL_OK : TL_INVALID;
    }
    TL_TRY(load_game(self, info, snapshot, &self->other, error));
    return tl_game_take_over(&self->other, &options, error);
}

static tl_status start_from(tl_playback *self, tl_snapshot_info info, tl_error *error) {
    tl_writer snapshot = {.allocator = &self->allocator};
    tl_status status = tl_archive_read_snapshot(self->options.archive, info, &snapshot, error);
    if (status == TL_OK) {
        status = load_game(self, info, tl_writer_bytes(&snapshot), &self->game, error);
    }
    if (status == TL_OK && self->options.other != NULL) {
        status = load_other(self, info, tl_writer_bytes(&snapshot), error);
    }
    tl_writer_free(&snapshot);
    self->stats.start = info;
    self->stats.position = info.position;
    self->in_hand = (tl_stretch){.position = info.position, .last_tick = info.tick};
    return status;
}

static void drop_games(tl_playback *self) {
    tl_game_destroy(self->game);
    tl_game_destroy(self->other);
    self->game = NULL;
    self->other = NULL;
}

// Goes back from the one that is wanted, and then forwards from it.
static tl_status start(tl_playback *self, tl_error *error) {
    size_t count = 0;
    const tl_snapshot_info *snapshots = tl_archive_snapshots(self->options.archive, &count);
    size_t wanted = 0;
    while (wanted + 1 < count && snapshots[wanted + 1].tick <= self->options.from) {
        wanted++;
    }
    for (size_t tried = 0; tried < count; tried++) {
        tl_status status =
            start_from(self, snapshots[tried <= wanted ? wanted - tried : tried], error);
        if (status != TL_MALFORMED && status != TL_STALE) { // the second: it has just been dropped
            return status;
        }
        drop_games(self);
        if (self->stats.damaged_snapshots++ == 0) {
            self->stats.damage = *error;
        }
    }
    return TL_FAIL(error, TL_MALFORMED, "no snapshot is whole: %s", self->stats.damage.message);
}

tl_playback *tl_playback_open(const tl_playback_options *options, tl_error *error) {
    tl_playback *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->options = *options;
    self->script.allocator = &self->allocator;
    self->stretch.allocator = &self->allocator;
    if (start(self, error) != TL_OK) {
        tl_playback_close(self);
        return NULL;
    }
    return self;
}

void tl_playback_close(tl_playback *playback) {
    if (playback != NULL) {
        drop_games(playback);
        tl_writer_free(&playback->script);
        tl_writer_free(&playback->stretch);
        tl_free(NULL, playback);
    }
}

// ---- Playing

static tl_status damaged(const tl_playback *self, tl_error *error) {
    return TL_FAIL(error, TL_MALFORMED, "the journal is damaged at stretch %" PRIu64,
                   self->in_hand.position);
}

// Looks at the next entry of the stretch in hand. If there is none, that has been applied.
static bool peek(tl_playback *self, tl_journal_entry *entry, tl_reader *after) {
    *after = self->reader;
    bool found = tl_journal_read(after, entry);
    if (!found && !after->failed) {
        self->stats.position = self->in_hand.position;
    }
    return found;
}

static tl_status take_stretch(tl_playback *self, tl_error *error) {
    if (self->stats.position != self->in_hand.position ||
        tl_world_tick(tl_game_world(self->game)) != self->in_hand.last_tick) {
        return damaged(self, error);
    }
    tl_stretch next;
    TL_TRY(
        tl_archive_read_stretch(self->options.archive, self->in_hand.position + 1, &next, error));
    tl_writer_clear(&self->stretch);
    tl_write_bits(&self->stretch, next.entries.data, 8 * next.entries.size);
    if (self->stretch.failed) {
        return TL_OUT_OF_MEMORY(error);
    }
    self->in_hand = next;
    self->reader = (tl_reader){.bytes = tl_writer_bytes(&self->stretch)};
    return TL_OK;
}

static bool is_check(tl_entry_type type) {
    return type == TL_ENTRY_HASH || type == TL_ENTRY_SAMPLE;
}

// The other world is given no outcomes, since its scripts may well not meet them.
static tl_status apply(tl_playback *self, const tl_journal_entry *entry, tl_error *error) {
    tl_world *world = tl_game_world(self->game);
    if (self->options.entry != NULL) {
        self->options.entry(self->options.context, entry);
    }
    if (!tl_replay_take_outcomes(world, &self->reader)) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (entry->type == TL_ENTRY_SCRIPT) {
        return change_scripts(self, entry->word, error);
    }
    tl_status status = tl_replay_apply(world, world->schema, entry, error);
    if (status == TL_STALE && self->stats.mismatches++ == 0) {
        self->stats.first_mismatch = world->tick;
    }
    self->stats.verified += status == TL_OK && is_check(entry->type);
    if (status != TL_NO_MEMORY && self->other != NULL && !is_check(entry->type)) {
        status = tl_replay_apply(tl_game_world(self->other), world->schema, entry, error);
    }
    return status == TL_NO_MEMORY ? status : TL_OK;
}

static void clear_changes(tl_playback *self) {
    if (self->stepped) {
        tl_world_clear_changes(tl_game_world(self->game));
    }
    if (self->stepped && self->other != NULL) {
        tl_world_clear_changes(tl_game_world(self->other));
    }
    self->stepped = false;
}

static void show_progress(const tl_playback *self) {
    const tl_playback_options *options = &self->options;
    uint64_t first = self->stats.start.tick;
    uint64_t goal = options->goal != 0 ? options->goal : tl_archive_end(options->archive).last_tick;
    tl_progress_show(options->progress, options->task,
                     tl_world_tick(tl_game_world(self->game)) - first, goal - TL_MIN(goal, first));
}

// Plays up to the end of a tick, or of the stretch at `position`.
static tl_status play(tl_playback *self, uint64_t position, tl_error *error) {
    clear_changes(self);
    if (self->options.progress != NULL) {
        show_progress(self);
    }
    for (;;) {
        tl_journal_entry entry;
        tl_reader after;
        bool found = peek(self, &entry, &after);
        if (self->stepped ? !found || !is_check(entry.type) : self->stats.position >= position) {
            return TL_OK;
        }
        if (found) {
            self->reader = after;
            self->stepped |= entry.type == TL_ENTRY_STEP;
            TL_TRY(apply(self, &entry, error));
        } else {
            TL_TRY(take_stretch(self, error));
        }
    }
}

tl_status tl_playback_step(tl_playback *playback, tl_error *error) {
    return play(playback, UINT64_MAX, error);
}

tl_status tl_playback_run(tl_playback *playback, uint64_t position, bool (*stop)(void *context),
                          tl_error *error) {
    tl_status status = TL_OK;
    while (status == TL_OK && playback->stats.position < position) {
        status = stop != NULL && stop(playback->options.context)
                     ? TL_FAIL(error, TL_REFUSED, "the playback was stopped")
                     : play(playback, position, error);
    }
    clear_changes(playback);
    return status == TL_NOT_FOUND ? TL_OK : status;
}

tl_game *tl_playback_game(const tl_playback *playback) {
    return playback->game;
}

tl_game *tl_playback_other(const tl_playback *playback) {
    return playback->other;
}

tl_playback_stats tl_playback_get_stats(const tl_playback *playback) {
    return playback->stats;
}

// No one is there to hear of what has happened so far.
tl_game *tl_playback_take_over(tl_playback *playback, const tl_game_options *options,
                               tl_error *error) {
    tl_world *world = tl_game_world(playback->game);
    tl_world_clear_changes(world);
    (void)tl_replay_take_outcomes(world, &(tl_reader){0});
    tl_game *game = NULL;
    if (tl_game_take_over(&playback->game, options, error) == TL_OK) {
        game = playback->game;
        playback->game = NULL;
    }
    tl_playback_close(playback);
    return game;
}
