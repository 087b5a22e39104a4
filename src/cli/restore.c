// tellus restore: makes a new folder, whose world stands where a saved one once stood.
#include "cli/backup_cut.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "host/playback.h"
#include "script/bundle.h"
#include "store/snapshot.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#define LAST_TICK UINT64_MAX

typedef struct request {
    const tl_usage *usage;
    const char *folder;
    const char *destination;
    uint64_t tick;
    bool alone;
    bool json;
    tl_progress *progress;
} request;

static tl_status check_range(const tl_archive *archive, const request *asked, tl_error *error) {
    size_t count = 0;
    uint64_t first = tl_archive_snapshots(archive, &count)->tick;
    uint64_t last = tl_archive_end(archive).last_tick;
    if (asked->tick < first || asked->tick > last) {
        return TL_FAIL(error, TL_RANGE,
                       "there is no tick %" PRIu64 ": ticks %" PRIu64 " to %" PRIu64
                       " are kept in %s",
                       asked->tick, first, last, asked->folder);
    }
    return TL_OK;
}

// The world at the tick that was asked for.
typedef struct moment {
    tl_writer snapshot;
    tl_writer scripts;
    uint64_t hash;
    bool verified; // it is a snapshot's, or the journal has its hash
} moment;

static tl_status play_to(tl_playback *playback, uint64_t tick, moment *found, tl_error *error) {
    tl_playback_stats stats = tl_playback_get_stats(playback);
    if (stats.start.tick > tick) {
        return TL_FAIL(error, TL_MALFORMED, "no tick before %" PRIu64 " can be restored: %s",
                       stats.start.tick, stats.damage.message);
    }
    const tl_world *world = tl_game_world(tl_playback_game(playback));
    found->verified = true;
    while (tl_world_tick(world) < tick) {
        uint64_t before = tl_playback_get_stats(playback).verified;
        TL_TRY(tl_playback_step(playback, error));
        found->verified = tl_playback_get_stats(playback).verified > before;
    }
    found->hash = tl_world_hash(world);
    tl_bytes scripts = tl_game_bundle(tl_playback_game(playback));
    tl_write_bits(&found->scripts, scripts.data, 8 * scripts.size);
    return found->scripts.failed ? TL_OUT_OF_MEMORY(error)
                                 : tl_snapshot_write(world, &found->snapshot, error);
}

// Between two hashes, only the later can tell. If the journal ends or is damaged before it, which
// is a common reason to restore, the earlier must do.
static tl_status verify(tl_playback *playback, const moment *found, tl_error *error) {
    tl_playback_stats stats = tl_playback_get_stats(playback);
    uint64_t before = stats.verified;
    for (bool more = !found->verified; more && stats.verified == before && stats.mismatches == 0;) {
        more = tl_playback_step(playback, error) == TL_OK;
        stats = tl_playback_get_stats(playback);
    }
    if (stats.mismatches > 0) {
        return TL_FAIL(error, TL_STALE,
                       "by tick %" PRIu64 " the world does not replay as it was played (see tellus "
                       "replay); tick %" PRIu64 " has a snapshot, and can be restored exactly",
                       stats.first_mismatch, stats.start.tick);
    }
    return TL_OK;
}

static void report(const tl_playback *playback, const moment *found, const request *asked) {
    tl_playback_stats stats = tl_playback_get_stats(playback);
    tl_progress_wipe(asked->progress);
    if (stats.damaged_snapshots > 0) {
        (void)tl_command_failure(asked->usage, "went on from an earlier snapshot: %s",
                                 stats.damage.message);
    }
    printf(asked->json ? "{\"tick\": %" PRIu64 ", \"hash\": \"%016" PRIx64 "\"}\n"
                       : "Restored the world at tick %" PRIu64 ", with the hash %016" PRIx64 ".\n",
           asked->tick, found->hash);
}

static tl_status branch(const tl_archive *origin, tl_playback *playback, const request *asked,
                        moment *found, tl_error *error) {
    TL_TRY(play_to(playback, asked->tick, found, error));
    TL_TRY(verify(playback, found, error));
    tl_snapshot_info info = {.tick = asked->tick, .time = (int64_t)time(NULL)};
    tl_archive *made =
        tl_archive_branch(origin, asked->destination, tl_writer_bytes(&found->scripts), info,
                          tl_writer_bytes(&found->snapshot), error);
    TL_TRY(made != NULL ? tl_archive_close(made, error) : error->status);
    report(playback, found, asked);
    return TL_OK;
}

static tl_status restore(tl_archive *archive, request *asked, tl_error *error) {
    if (!asked->alone && tl_world_has_scenes(asked->folder)) {
        return TL_FAIL(error, TL_REFUSED,
                       "the world has other scenes, and players and items that moved would be lost "
                       "or doubled: serve a backup instead. To look at one scene, restore "
                       "DIR/scenes/NAME, or main with --alone");
    }
    if (asked->tick == LAST_TICK) {
        asked->tick = tl_archive_end(archive).last_tick;
    }
    TL_TRY(check_range(archive, asked, error));
    TL_TRY(tl_check_destination(asked->destination, error)); // before a long playback
    tl_playback_options options = {.archive = archive,
                                   .from = asked->tick,
                                   .progress = asked->progress,
                                   .task = "Restoring",
                                   .goal = asked->tick};
    tl_playback *playback = tl_playback_open(&options, error);
    if (playback == NULL) {
        return error->status;
    }
    const tl_allocator library = {0};
    moment found = {.snapshot.allocator = &library, .scripts.allocator = &library};
    tl_status status = branch(archive, playback, asked, &found, error);
    tl_writer_free(&found.snapshot);
    tl_writer_free(&found.scripts);
    tl_playback_close(playback);
    return status;
}

int tl_cli_restore(int argc, char **argv) {
    tl_progress progress = tl_progress_begin(stderr);
    request asked = {.tick = LAST_TICK, .progress = &progress};
    const tl_option options[] = {
        {"DIR", NULL, "A world's folder, which stays as it is", .text = &asked.folder},
        {"DEST", NULL, "A folder that holds no world; it is made if need be",
         .text = &asked.destination},
        {"--tick", "T", "Any tick that is still kept (the last)", .whole = &asked.tick,
         .max = 0x1p53},
        {"--alone", NULL, "Of a world with scenes, take main and leave the others out",
         .flag = &asked.alone},
        {"--json", NULL, "Print one JSON object", .flag = &asked.json},
    };
    const tl_usage usage = {
        .command = "restore",
        .summary = "Makes a new folder, whose world stands where a saved one stood after a tick.",
        .example = "tellus new my-game\n"
                   "tellus run my-game --ticks 2000 --bots 5 --data my-world\n"
                   "tellus restore my-world before-the-raid --tick 1200",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    asked.usage = &usage;
    tl_error error;
    tl_archive *archive = tl_archive_open(asked.folder, &error);
    if (archive == NULL || restore(archive, &asked, &error) != TL_OK) {
        tl_progress_wipe(&progress);
        status = tl_command_failure(&usage, "%s", error.message);
    }
    (void)tl_archive_close(archive, NULL);
    return status;
}
