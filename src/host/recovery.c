#include "host/recovery.h"

#include "host/playback.h"
#include "script/bundle.h"
#include "store/snapshot.h"
#include "world/world.h"

#include <inttypes.h>
#include <time.h>

static const char *name_of(tl_game *game) {
    return tl_schema_settings(tl_world_schema(tl_game_world(game)))->name;
}

// A cause may be long, so it is the cause that is cut short, and not what to do about it.
static tl_status advise(tl_error *error, const char *advice) {
    tl_error cause = *error;
    int room = (int)(sizeof cause.message - strlen(advice) - sizeof "; ");
    return TL_FAIL(error, cause.status, "%.*s; %s", room, cause.message, advice);
}

static tl_status advise_on_files(tl_error *error) {
    return error->status == TL_MALFORMED ? advise(error, "nothing was changed: restore a backup")
                                         : error->status;
}

static tl_status create(const char *folder, const tl_game_options *scripts, tl_recovery *self,
                        tl_error *error) {
    TL_TRY(tl_archive_check_bare(folder, error));
    self->is_new = true;
    self->game = tl_game_create(scripts, error);
    if (self->game == NULL) {
        return error->status;
    }
    const tl_world *world = tl_game_world(self->game);
    tl_bytes bundle = tl_game_bundle(self->game);
    tl_snapshot_info info = {
        .tick = tl_world_tick(world),
        .script = tl_archive_script_id(bundle),
        .time = (int64_t)time(NULL),
    };
    tl_writer snapshot = {.allocator = &(tl_allocator){0}};
    if (tl_snapshot_write(world, &snapshot, error) == TL_OK) {
        self->archive = tl_archive_create(folder, bundle, info, tl_writer_bytes(&snapshot), error);
    }
    tl_writer_free(&snapshot);
    return self->archive != NULL ? TL_OK : error->status;
}

static void report(const tl_playback_stats *stats, tl_log *log) {
    if (stats->damaged_snapshots > 0) {
        tl_log_warning(log,
                       "passed over %" PRIu32
                       " damaged snapshot(s), and replayed from tick %" PRIu64 " instead: %s",
                       stats->damaged_snapshots, stats->start.tick, stats->damage.message);
    }
    if (stats->mismatches > 0) {
        tl_log_error(log,
                     "WARNING: the replay differs from what was played, by tick %" PRIu64 ", and "
                     "the world goes on from the replay. Most likely a script keeps state in its "
                     "variables (`tellus check` names them), or this is another version of tellus",
                     stats->first_mismatch);
    }
}

// Many games go by the default name, or by the starter's.
static bool would_lose_all(const tl_world *world, const tl_schema *schema) {
    for (size_t kind = 0; kind < world->stores.count; kind++) {
        if (tl_schema_find(schema, TL_KIND, tl_world_plan(world, (int)kind)->shape.name) >= 0) {
            return false;
        }
    }
    return tl_world_entity_count(world) > 0;
}

static tl_status check_same_game(const char *folder, tl_game *saved, const tl_game_options *scripts,
                                 tl_error *error) {
    tl_game_options quiet = *scripts;
    quiet.log = NULL;
    tl_game *given = tl_game_create_blank(&quiet, error);
    if (given == NULL) {
        return error->status;
    }
    tl_status status = TL_OK;
    if (strcmp(name_of(saved), name_of(given)) != 0) {
        tl_error_set(error, TL_REFUSED, "%s holds a world of the game \"%s\", not of \"%s\"",
                     folder, name_of(saved), name_of(given));
        status = advise(error, "give each game a folder of its own");
    } else if (would_lose_all(tl_game_world(saved), tl_world_schema(tl_game_world(given)))) {
        tl_error_set(error, TL_REFUSED,
                     "%s seems to hold a world of another game that is named \"%s\": these "
                     "scripts declare none of its kinds, so all its entities would be removed",
                     folder, name_of(saved));
        status = advise(error, "give each game a folder of its own");
    }
    tl_game_destroy(given);
    return status;
}

static tl_status resume(const char *folder, const tl_game_options *scripts, bool as_it_was,
                        tl_log *log, tl_recovery *self, tl_error *error) {
    tl_playback_options options = {.archive = self->archive,
                                   .from = UINT64_MAX,
                                   .progress = log->progress,
                                   .task = "Recovering the world"};
    tl_playback *playback = tl_playback_open(&options, error);
    if (playback == NULL) {
        return advise_on_files(error);
    }
    tl_status played = tl_playback_run(playback, UINT64_MAX, NULL, error);
    tl_progress_wipe(log->progress);
    if (played != TL_OK ||
        check_same_game(folder, tl_playback_game(playback), scripts, error) != TL_OK) {
        tl_playback_close(playback);
        return advise_on_files(error);
    }
    tl_playback_stats stats = tl_playback_get_stats(playback);
    self->last_request = tl_game_world(tl_playback_game(playback))->outside.last;
    tl_bytes own = tl_game_bundle(tl_playback_game(playback));
    tl_game_options heirs = as_it_was ? tl_bundle_in_place_of(&own, scripts) : *scripts;
    self->game = tl_playback_take_over(playback, &heirs, error);
    if (self->game == NULL) {
        return advise(error,
                      "the saved world is untouched: mend the scripts, or go back to the old");
    }
    report(&stats, log);
    self->replayed = tl_world_tick(tl_game_world(self->game)) - stats.start.tick;
    self->in_doubt = stats.damaged_snapshots > 0 || stats.mismatches > 0;
    return tl_archive_begin_writing(self->archive, error);
}

static tl_status recover(const char *folder, const tl_game_options *scripts, bool as_it_was,
                         tl_log *log, tl_recovery *recovery, tl_error *error) {
    *recovery = (tl_recovery){.archive = tl_archive_claim(folder, error)};
    if (recovery->archive == NULL && error->status != TL_NOT_FOUND) {
        return advise_on_files(error);
    }
    tl_status status = recovery->archive != NULL
                           ? resume(folder, scripts, as_it_was, log, recovery, error)
                           : create(folder, scripts, recovery, error);
    if (status != TL_OK) {
        tl_game_destroy(recovery->game);
        if (recovery->archive != NULL) {
            (void)tl_archive_close(recovery->archive, NULL);
        }
    }
    return status;
}

tl_status tl_recover(const char *folder, const tl_game_options *scripts, tl_log *log,
                     tl_recovery *recovery, tl_error *error) {
    return recover(folder, scripts, false, log, recovery, error);
}

tl_status tl_recover_as_it_was(const char *folder, const tl_game_options *scripts, tl_log *log,
                               tl_recovery *recovery, tl_error *error) {
    return recover(folder, scripts, true, log, recovery, error);
}
