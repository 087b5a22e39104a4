// tellus replay: runs a saved world again, to verify it or to look into it.
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/replay_compare.h"
#include "cli/replay_dump.h"
#include "cli/replay_tracer.h"
#include "cli/screening.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct request {
    const char *folder;
    tl_pass_options pass;

    // At most one of these.
    bool dump;
    bool hashes;
    const char *history;
    const char *game;
    tl_screening_choices screening;

    tl_where where; // of the history
} request;

static tl_status verify(tl_pass *pass, const request *asked, tl_error *error) {
    TL_TRY(tl_pass_open(pass, &asked->pass, error));
    while (tl_pass_step(pass)) {
    }
    if (asked->pass.json) {
        printf("{");
    }
    // A world that stopped short is not the one that was asked for.
    if (asked->dump && pass->failure.status == TL_OK) {
        (void)tl_dump_world(stdout, pass->world, &pass->failure);
    }
    return tl_pass_conclude(pass, error);
}

static tl_status list_hashes(tl_pass *pass, const request *asked, tl_error *error) {
    TL_TRY(tl_pass_open(pass, &asked->pass, error));
    bool json = asked->pass.json;
    fputs(json ? "{\"hashes\": {" : "", stdout);
    for (const char *comma = ""; tl_pass_step(pass) && !pass->ended; comma = ",") {
        uint64_t tick = tl_world_tick(pass->world);
        uint64_t hash = tl_world_hash(pass->world);
        if (json) {
            printf("%s\n\"%" PRIu64 "\": \"%016" PRIx64 "\"", comma, tick, hash);
        } else {
            printf("tick %" PRIu64 ": %016" PRIx64 "\n", tick, hash);
        }
    }
    fputs(json ? "\n},\n" : "\n", stdout);
    return tl_pass_conclude(pass, error);
}

static void on_entry(void *tracer, const tl_journal_entry *entry) {
    tl_tracer_enter(tracer, entry);
}

static tl_status tell_history(tl_pass *pass, const request *asked, tl_error *error) {
    TL_TRY(tl_pass_open(pass, &asked->pass, error));
    bool json = asked->pass.json;
    fputs(json ? "{\"history\": [" : "", stdout);
    tl_tracer_options options = {&asked->where, stdout, json, .tell_start = true,
                                 .progress = asked->pass.progress};
    tl_tracer *tracer = tl_tracer_create(pass->world, options, &pass->failure);
    tl_status found = TL_OK;
    tl_error lack;
    if (tracer != NULL) {
        pass->options.entry = on_entry;
        pass->options.context = tracer;
        while (tl_pass_step(pass)) {
        }
        found = tl_tracer_finish(tracer, &lack);
        tl_tracer_destroy(tracer);
    }
    fputs(json ? "\n],\n" : "\n", stdout);
    TL_TRY(tl_pass_conclude(pass, error));
    return found == TL_OK ? TL_OK : TL_FAIL(error, found, "%s: %s", asked->history, lack.message);
}

static tl_status screen(const request *asked, tl_error *error) {
    const tl_pass_options *pass = &asked->pass;
    size_t count = 0;
    uint64_t tick = pass->until != TL_NO_TICK  ? pass->until
                    : pass->from != TL_NO_TICK ? pass->from
                                               : tl_archive_snapshots(pass->archive, &count)->tick;
    return tl_screen(pass->archive, tick, &asked->screening, error);
}

static int replay_archive(const tl_usage *usage, const request *asked) {
    tl_error error;
    if (tl_pass_check_range(&asked->pass, &error) != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    if (asked->screening.serve) {
        return screen(asked, &error) == TL_OK ? TL_EXIT_OK
                                              : tl_command_failure(usage, "%s", error.message);
    }
    tl_pass pass = {0};
    tl_status status = asked->game != NULL
                           ? tl_replay_compare(&pass, asked->pass, asked->game, &error)
                       : asked->history != NULL ? tell_history(&pass, asked, &error)
                       : asked->hashes          ? list_hashes(&pass, asked, &error)
                                                : verify(&pass, asked, &error);
    if (status != TL_OK) {
        tl_progress_wipe(asked->pass.progress);
        (void)tl_command_failure(usage, "%s", error.message);
        tl_pass_explain(&pass);
    }
    tl_pass_close(&pass);
    return status == TL_OK ? TL_EXIT_OK : TL_EXIT_FAILURE;
}

static int check_request(const tl_usage *usage, request *asked) {
    const tl_screening_choices *screening = &asked->screening;
    int reports = asked->dump + asked->hashes + (asked->history != NULL) + (asked->game != NULL);
    if (reports > 1) {
        return tl_usage_error(usage, "give only one of --dump, --history, --game and --hashes");
    }
    if (screening->serve && (reports > 0 || asked->pass.log || asked->pass.json)) {
        return tl_usage_error(usage, "--serve prints no report; --page names its game's folder");
    }
    if (!screening->serve &&
        (screening->page != NULL || screening->host != NULL || screening->port != TL_NO_PORT)) {
        return tl_usage_error(usage, "--page, --host and --port go with --serve");
    }
    if (asked->pass.from != TL_NO_TICK && asked->pass.from > asked->pass.until) {
        return tl_usage_error(usage, "--from is later than --until");
    }
    tl_error error;
    if (asked->history != NULL && tl_where_parse(&asked->where, asked->history, &error) != TL_OK) {
        return tl_usage_error(usage, "--history: %s", error.message);
    }
    asked->pass.json |= asked->dump;
    return TL_EXIT_OK;
}

// A torrent of hashes is its own progress, and a list in JSON is always in the middle of a line.
static tl_progress begin_progress(const request *asked) {
    bool streams = asked->hashes || (asked->history != NULL && asked->pass.json);
    return streams && isatty(STDOUT_FILENO) ? (tl_progress){0} : tl_progress_begin(stderr);
}

int tl_cli_replay(int argc, char **argv) {
    request asked = {.pass = {.from = TL_NO_TICK, .until = TL_NO_TICK},
                     .screening.port = TL_NO_PORT};
    const tl_option options[] = {
        {"DIR", NULL, "A world's folder, as --data keeps it", .text = &asked.folder},
        {"--from", "TICK", "Start at the last snapshot up to this tick (the oldest)",
         .whole = &asked.pass.from, .max = 0x1p53},
        {"--until", "TICK", "Stop after this tick (the last)", .whole = &asked.pass.until,
         .max = 0x1p53},
        {"--dump", NULL, "Print the whole world as JSON", .flag = &asked.dump},
        {"--history", "ID.FIELD", "Print each change of an entity's field, and its cause",
         .text = &asked.history},
        {"--game", "GAME", "Run these scripts too, and name the first thing that differs",
         .text = &asked.game},
        {"--hashes", NULL, "Print the world's hash after every tick", .flag = &asked.hashes},
        {"--log", NULL, "Show starts, stops, reloads, joins, leaves and what the scripts print",
         .flag = &asked.pass.log},
        {"--json", NULL, "Print one JSON object", .flag = &asked.pass.json},
        TL_SCREENING_OPTIONS(asked.screening),
    };
    const tl_usage usage = {
        .command = "replay",
        .summary = "Runs a saved world again, and verifies its hashes. The folder stays as it is.",
        .example = "tellus new my-game\n"
                   "tellus run my-game --ticks 2000 --bots 5 --data my-world\n"
                   "tellus replay my-world --until 1200 --history 1.x",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    status = check_request(&usage, &asked);
    if (status != TL_EXIT_OK) {
        return status;
    }
    tl_error error;
    asked.pass.archive = tl_archive_open(asked.folder, &error);
    if (asked.pass.archive == NULL) {
        return tl_command_failure(&usage, "%s", error.message);
    }
    tl_progress progress = begin_progress(&asked);
    asked.pass.progress = &progress;
    status = replay_archive(&usage, &asked);
    (void)tl_archive_close(asked.pass.archive, NULL); // nothing was written
    return status;
}
