// tellus restore: makes a new folder, whose world stands where a saved one once stood.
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
    bool json;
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

static tl_status play_to(tl_playback *playback, uint64_t tick, tl_error *error) {
    const tl_world *world = tl_game_world(tl_playback_game(playback));
    while (tl_world_tick(world) < tick) {
        TL_TRY(tl_playback_step(playback, error));
    }
    tl_playback_stats stats = tl_playback_get_stats(playback);
    if (stats.start.tick > tick) {
        return TL_FAIL(error, TL_MALFORMED, "no tick before %" PRIu64 " can be restored: %s",
                       stats.start.tick, stats.damage.message);
    }
    if (stats.mismatches > 0) {
        return TL_FAIL(error, TL_STALE,
                       "by tick %" PRIu64 " the world does not replay as it was played; tick "
                       "%" PRIu64 " has a snapshot, and tellus replay tells more",
                       stats.first_mismatch, stats.start.tick);
    }
    return TL_OK;
}

static tl_status save(const tl_archive *origin, tl_game *game, const request *asked,
                      tl_error *error) {
    tl_writer snapshot = {.allocator = &(tl_allocator){0}};
    tl_status status = tl_snapshot_write(tl_game_world(game), &snapshot, error);
    if (status == TL_OK) {
        tl_snapshot_info info = {.tick = asked->tick, .time = (int64_t)time(NULL)};
        tl_archive *made = tl_archive_branch(origin, asked->destination, tl_game_bundle(game), info,
                                             tl_writer_bytes(&snapshot), error);
        status = made != NULL ? tl_archive_close(made, error) : error->status;
    }
    tl_writer_free(&snapshot);
    return status;
}

static void report(const tl_playback *playback, const request *asked) {
    tl_playback_stats stats = tl_playback_get_stats(playback);
    if (stats.damaged_snapshots > 0) {
        (void)tl_command_failure(asked->usage, "went on from an earlier snapshot: %s",
                                 stats.damage.message);
    }
    const tl_world *world = tl_game_world(tl_playback_game(playback));
    printf(asked->json ? "{\"tick\": %" PRIu64 ", \"hash\": \"%016" PRIx64 "\"}\n"
                       : "Restored the world at tick %" PRIu64 ", with the hash %016" PRIx64 ".\n",
           asked->tick, tl_world_hash(world));
}

static tl_status restore(tl_archive *archive, request *asked, tl_error *error) {
    if (asked->tick == LAST_TICK) {
        asked->tick = tl_archive_end(archive).last_tick;
    }
    TL_TRY(check_range(archive, asked, error));
    TL_TRY(tl_archive_check_vacant(asked->destination, error)); // before a long playback
    tl_playback *playback =
        tl_playback_open(&(tl_playback_options){.archive = archive, .from = asked->tick}, error);
    if (playback == NULL) {
        return error->status;
    }
    tl_status status = play_to(playback, asked->tick, error);
    if (status == TL_OK) {
        status = save(archive, tl_playback_game(playback), asked, error);
    }
    if (status == TL_OK) {
        report(playback, asked);
    }
    tl_playback_close(playback);
    return status;
}

int tl_cli_restore(int argc, char **argv) {
    request asked = {.tick = LAST_TICK};
    const tl_option options[] = {
        {"DIR", NULL, "A world's folder, which stays as it is", .text = &asked.folder},
        {"DEST", NULL, "A folder that holds no world; it is made if need be",
         .text = &asked.destination},
        {"--tick", "T", "Any tick that is still kept (the last)", .whole = &asked.tick,
         .max = 0x1p53},
        {"--json", NULL, "Print one JSON object", .flag = &asked.json},
    };
    const tl_usage usage = {
        .command = "restore",
        .summary = "Makes a new folder, whose world stands where a saved one stood after a tick.",
        .example = "tellus restore my-world before-the-raid --tick 72000",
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
        status = tl_command_failure(&usage, "%s", error.message);
    }
    (void)tl_archive_close(archive, NULL);
    return status;
}
