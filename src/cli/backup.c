// tellus backup: copies a saved world, even while a server is running it.
#include "cli/commands.h"
#include "cli/options.h"
#include "host/progress.h"
#include "store/archive.h"

#include <inttypes.h>
#include <stdio.h>

static void report(const tl_archive *archive, bool json) {
    size_t count = 0;
    uint64_t first = tl_archive_snapshots(archive, &count)->tick;
    uint64_t last = tl_archive_end(archive).last_tick;
    if (json) {
        printf("{\"first_tick\": %" PRIu64 ", \"tick\": %" PRIu64 ", \"snapshots\": %zu}\n", first,
               last, count);
    } else {
        printf("Copied the world at tick %" PRIu64 ", with its history from tick %" PRIu64 ".\n",
               last, first);
    }
}

static void on_copied(void *progress, uint64_t rows, uint64_t total) {
    tl_progress_show(progress, "Copying", rows, total);
}

static tl_status copy(tl_archive *archive, const char *destination, tl_error *error) {
    tl_progress progress = tl_progress_begin(stderr);
    tl_status status =
        tl_archive_copy(archive, destination, &(tl_copy_watcher){on_copied, &progress}, error);
    tl_progress_wipe(&progress);
    return status;
}

int tl_cli_backup(int argc, char **argv) {
    const char *folder = NULL;
    const char *destination = NULL;
    bool json = false;
    const tl_option options[] = {
        {"DIR", NULL, "A world's folder, as --data keeps it", .text = &folder},
        {"DEST", NULL, "A folder that holds no world; it is made if need be", .text = &destination},
        {"--json", NULL, "Print one JSON object", .flag = &json},
    };
    const tl_usage usage = {
        .command = "backup",
        .summary = "Copies a saved world with its history, even while a server is running it.",
        .example = "tellus new my-game\n"
                   "tellus run my-game --ticks 2000 --bots 5 --data my-world\n"
                   "tellus backup my-world backups/monday",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    tl_error error;
    tl_archive *archive = tl_archive_open(folder, &error);
    if (archive != NULL && copy(archive, destination, &error) == TL_OK) {
        report(archive, json);
    } else {
        status = tl_command_failure(&usage, "%s", error.message);
    }
    (void)tl_archive_close(archive, NULL);
    return status;
}
