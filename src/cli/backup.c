// tellus backup: copies a saved world with all its scenes, even while a server is running it.
#include "base/error.h"
#include "cli/backup_cut.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "host/local_registry.h"
#include "host/progress.h"
#include "host/scrap.h"
#include "store/archive_folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    ATTEMPTS = 3 // since a server may drop what a cut needs before it is copied
};

typedef struct backup {
    const char *folder;
    const char *destination;
    bool json;
    tl_progress progress;
    tl_cut cut;
    uint64_t first_tick; // of main
    size_t snapshots;
} backup;

// ---- Scenes

// One that closes meanwhile is renamed, and is then tried again where it has gone.
static tl_status copy_scene(const backup *self, const tl_cut_scene *scene, tl_error *error) {
    char to[PATH_MAX];
    TL_TRY(tl_path_in_world(to, self->destination, "scenes", scene->card.scene.name, error));
    char from[PATH_MAX];
    char tried[PATH_MAX] = "";
    tl_status status = tl_cut_locate(scene, self->folder, from, error);
    while (status == TL_OK && strcmp(from, tried) != 0) {
        tl_archive *archive = tl_archive_open(from, error);
        tl_status copied = archive != NULL
                               ? tl_archive_copy_until(archive, scene->end, to, NULL, error)
                               : error->status;
        (void)tl_archive_close(archive, NULL);
        if (copied == TL_OK) {
            return TL_OK;
        }
        memcpy(tried, from, sizeof tried);
        status = tl_cut_locate(scene, self->folder, from, error);
    }
    return error->status;
}

// Those that are awake go first, as they may not be there for long.
static tl_status fill_registry(backup *self, tl_registry *registry, tl_error *error) {
    const tl_cut *cut = &self->cut;
    TL_TRY(tl_local_registry_spend(registry, cut->spent_serial, error));
    uint64_t copied = 0;
    for (int awake = 1; awake >= 0; awake--) {
        for (size_t i = 0; i < cut->scenes.count; i++) {
            const tl_cut_scene *scene = &cut->scenes.items[i];
            if (scene->card.awake == awake) {
                tl_progress_show(&self->progress, "Copying scenes", copied++, cut->scenes.count);
                TL_TRY(tl_local_registry_enter(registry, &scene->card, error));
                TL_TRY(copy_scene(self, scene, error));
            }
        }
    }
    return TL_OK;
}

static tl_status copy_scenes(backup *self, tl_error *error) {
    tl_registry *registry = tl_local_registry_open(self->destination, UINT64_MAX, error);
    if (registry == NULL) {
        return error->status;
    }
    tl_status status = fill_registry(self, registry, error);
    registry->destroy(registry);
    return status;
}

// ---- The whole

static void on_copied(void *progress, uint64_t rows, uint64_t total) {
    tl_progress_show(progress, "Copying", rows, total);
}

static tl_status copy_main(backup *self, tl_error *error) {
    tl_archive *archive = tl_archive_open(self->folder, error);
    if (archive == NULL) {
        return error->status;
    }
    tl_copy_watcher watcher = {on_copied, &self->progress};
    tl_status status =
        tl_archive_copy_until(archive, self->cut.main, self->destination, &watcher, error);
    if (status == TL_OK) {
        self->first_tick = tl_archive_snapshots(archive, &self->snapshots)->tick;
    }
    (void)tl_archive_close(archive, NULL);
    return status;
}

// Main goes last, since the folder holds no world until it has that.
static tl_status copy_scenes_and_main(backup *self, tl_world_folder *scenes, tl_error *error) {
    TL_TRY(tl_world_folder_claim(scenes, error));
    TL_TRY(tl_check_destination(self->destination, error)); // another may have been quicker
    tl_status status = copy_scenes(self, error);
    status = status == TL_OK ? copy_main(self, error) : status;
    if (status != TL_OK) {
        tl_scrap_folder(scenes->path);
    }
    return status;
}

static tl_status attempt(backup *self, tl_error *error) {
    tl_cut_free(&self->cut);
    TL_TRY(tl_cut_take(&self->cut, self->folder, error));
    TL_TRY(tl_check_destination(self->destination, error));
    if (!self->cut.has_registry) {
        return copy_main(self, error);
    }
    char path[PATH_MAX];
    TL_TRY(tl_path_in_world(path, self->destination, "scenes", "", error));
    tl_world_folder scenes;
    tl_status status = tl_world_folder_make(&scenes, path, error);
    status = status == TL_OK ? copy_scenes_and_main(self, &scenes, error) : status;
    tl_world_folder_close(&scenes);
    return status;
}

static void report(const backup *self, const tl_usage *usage) {
    const tl_cut *cut = &self->cut;
    if (cut->missing > 0) {
        (void)tl_command_failure(usage, "left out %zu scene(s) whose folders have been deleted",
                                 cut->missing);
    }
    if (self->json) {
        printf("{\"first_tick\": %" PRIu64 ", \"tick\": %" PRIu64 ", \"snapshots\": %zu",
               self->first_tick, cut->main.last_tick, self->snapshots);
        if (cut->has_registry) {
            printf(", \"scenes\": %zu, \"standstill_ms\": %.1f", cut->scenes.count,
                   cut->standstill * 1000);
        }
        printf("}\n");
        return;
    }
    printf("Copied the world at tick %" PRIu64 ", with its history from tick %" PRIu64,
           cut->main.last_tick, self->first_tick);
    if (cut->has_registry) {
        printf(", and %zu other scene%s", cut->scenes.count, cut->scenes.count == 1 ? "" : "s");
    }
    printf(".\n");
}

int tl_cli_backup(int argc, char **argv) {
    backup self = {.progress = tl_progress_begin(stderr)};
    const tl_option options[] = {
        {"DIR", NULL, "A world's folder, as --data keeps it", .text = &self.folder},
        {"DEST", NULL, "A folder that holds no world; it is made if need be",
         .text = &self.destination},
        {"--json", NULL, "Print one JSON object", .flag = &self.json},
    };
    const tl_usage usage = {
        .command = "backup",
        .summary =
            "Copies a saved world with its scenes and history, even while a server is running it.",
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
    tl_status copied = TL_STALE;
    for (int i = 0; i < ATTEMPTS && copied == TL_STALE; i++) {
        copied = attempt(&self, &error);
    }
    tl_progress_wipe(&self.progress);
    if (copied == TL_OK) {
        report(&self, &usage);
    } else {
        status = tl_command_failure(&usage, "%s", error.message);
    }
    tl_cut_free(&self.cut);
    return status;
}
