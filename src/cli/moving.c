// tellus import and tellus export: copy a saved world into a cluster, and out of one.
#include "cluster/moving.h"

#include "base/numbers.h"
#include "cli/clustering.h"
#include "cli/commands.h"

#include <inttypes.h>
#include <stdio.h>

static bool parse(const tl_usage *usage, const tl_moving *moving, int argc, char **argv,
                  int *status) {
    tl_error error;
    if (!tl_options_parse(usage, argc, argv, status)) {
        return false;
    }
    if (tl_broker_check_options(&moving->nats, &error) != TL_OK) {
        *status = tl_usage_error(usage, "%s", error.message);
    }
    return *status == TL_EXIT_OK;
}

static int report(const tl_usage *usage, const tl_moving *moving, bool json, tl_status status,
                  const tl_error *error) {
    tl_progress_wipe(moving->progress);
    if (status != TL_OK) {
        return tl_command_failure(usage, "%s", error->message);
    }
    if (json) {
        printf("{\"tick\": %" PRIu64 ", \"scenes\": %" PRIu64 "}\n", moving->tick, moving->scenes);
    } else {
        printf("Copied the world at tick %" PRIu64 ", with %" PRIu64 " scene%s.\n", moving->tick,
               moving->scenes, moving->scenes == 1 ? "" : "s");
    }
    return TL_EXIT_OK;
}

#define IMPORT_EXAMPLE                                           \
    "tellus new my-game\n"                                       \
    "tellus run my-game --ticks 2000 --bots 5 --data my-world\n" \
    "tellus import my-world --cluster nats://localhost:4222"

int tl_cli_import(int argc, char **argv) {
    tl_progress progress = tl_progress_begin(stderr);
    tl_moving moving = {TL_NATS_DEFAULTS, .progress = &progress};
    tl_option_sources sources = {0};
    const char *key_path = NULL;
    bool json = false;
    const tl_option options[] = {
        {"DIR", NULL, "A world's folder, which stays as it is", .text = &moving.folder},
        TL_NATS_OPTIONS(moving.nats, true),
        {"--token-key", "FILE", "The world's key for tokens (DIR/token.key)", .text = &key_path},
        {"--json", NULL, "Print one JSON object", .flag = &json},
    };
    const tl_usage usage = {
        .command = "import",
        .summary = "Copies a saved world, with its scenes and its key, into a new cluster.",
        .example = IMPORT_EXAMPLE,
        .options = options,
        .option_count = TL_COUNT_OF(options),
        .sources = &sources,
    };
    int status = TL_EXIT_OK;
    if (!parse(&usage, &moving, argc, argv, &status)) {
        return status;
    }
    tl_error error;
    return report(&usage, &moving, json, tl_cluster_import(&moving, key_path, &error), &error);
}

int tl_cli_export(int argc, char **argv) {
    tl_progress progress = tl_progress_begin(stderr);
    tl_moving moving = {TL_NATS_DEFAULTS, .progress = &progress};
    tl_option_sources sources = {0};
    bool json = false;
    const tl_option options[] = {
        {"DIR", NULL, "A folder that is empty, or does not exist", .text = &moving.folder},
        TL_NATS_OPTIONS(moving.nats, true),
        {"--json", NULL, "Print one JSON object", .flag = &json},
    };
    const tl_usage usage = {
        .command = "export",
        .summary = "Copies the world of a cluster whose servers have stopped into a folder.",
        .example = IMPORT_EXAMPLE "\ntellus export my-copy --cluster nats://localhost:4222",
        .options = options,
        .option_count = TL_COUNT_OF(options),
        .sources = &sources,
    };
    int status = TL_EXIT_OK;
    if (!parse(&usage, &moving, argc, argv, &status)) {
        return status;
    }
    tl_error error;
    return report(&usage, &moving, json, tl_cluster_export(&moving, &error), &error);
}
