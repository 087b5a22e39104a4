#include "cli/backup_cut.h"

#include "base/error.h"
#include "base/table.h"
#include "host/local_registry.h"
#include "host/standstill.h"
#include "store/archive_folder.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

// ---- Folders

tl_status tl_path_in_world(char path[PATH_MAX], const char *folder, const char *part,
                           const char *name, tl_error *error) {
    return snprintf(path, PATH_MAX, "%s/%s/%s", folder, part, name) < PATH_MAX
               ? TL_OK
               : TL_FAIL(error, TL_RANGE, "the folder's path is too long");
}

bool tl_world_has_scenes(const char *folder) {
    char path[PATH_MAX];
    DIR *listing =
        tl_path_in_world(path, folder, "scenes", "", NULL) == TL_OK ? opendir(path) : NULL;
    if (listing == NULL) {
        return access(path, F_OK) == 0;
    }
    const struct dirent *entry = readdir(listing);
    while (entry != NULL && entry->d_name[0] == '.') {
        entry = readdir(listing);
    }
    bool found = entry != NULL;
    closedir(listing);
    return found;
}

tl_status tl_check_destination(const char *folder, tl_error *error) {
    TL_TRY(tl_archive_check_vacant(folder, error));
    return tl_world_has_scenes(folder)
               ? TL_FAIL(error, TL_REFUSED,
                         "%s already holds scenes, perhaps of a backup that was cut short", folder)
               : TL_OK;
}

static uint64_t inode_of(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? facts.st_ino : 0;
}

tl_status tl_cut_locate(const tl_cut_scene *scene, const char *folder, char path[PATH_MAX],
                        tl_error *error) {
    const char *name = scene->card.scene.name;
    TL_TRY(tl_path_in_world(path, folder, "scenes", name, error));
    if (inode_of(path) == scene->inode) {
        return TL_OK;
    }
    TL_TRY(tl_path_in_world(path, folder, "closed", "", error));
    DIR *closed = opendir(path);
    bool found = false;
    for (const struct dirent *entry; closed != NULL && !found && (entry = readdir(closed));) {
        const char *dash = strchr(entry->d_name, '-');
        found = dash != NULL && strcmp(dash + 1, name) == 0 &&
                tl_path_in_world(path, folder, "closed", entry->d_name, NULL) == TL_OK &&
                inode_of(path) == scene->inode;
    }
    if (closed != NULL) {
        closedir(closed);
    }
    return found
               ? TL_OK
               : TL_FAIL(error, TL_STALE, "the scene %s has since closed, and been deleted", name);
}

// ---- Ends

static tl_status read_end(const char *path, tl_stretch *end, tl_error *error) {
    tl_archive *archive = tl_archive_open(path, error);
    if (archive == NULL) {
        return error->status;
    }
    *end = tl_archive_end(archive);
    return tl_archive_close(archive, error);
}

static uint64_t stamp_of(const char *path) {
    tl_world_folder folder;
    tl_survey survey;
    bool is_still = tl_world_folder_open(&folder, path, NULL) == TL_OK &&
                    tl_world_folder_survey(&folder, &survey, NULL) == TL_OK && !survey.has_writer &&
                    !survey.has_log;
    tl_world_folder_close(&folder);
    return is_still ? survey.stamp ^ survey.synced : 0;
}

// A scene that has stirred may have letters to send, whatever its card said a moment ago.
static tl_status read_scene(tl_cut_scene *scene, const tl_cut_scene *before, const char *folder,
                            tl_error *error) {
    char path[PATH_MAX];
    TL_TRY(tl_path_in_world(path, folder, "scenes", scene->card.scene.name, error));
    scene->inode = inode_of(path);
    scene->stamp = stamp_of(path);
    if (before != NULL && before->stamp != 0 && before->stamp == scene->stamp) {
        scene->end = before->end;
        return TL_OK;
    }
    TL_TRY(read_end(path, &scene->end, error));
    scene->card.awake |= scene->stamp == 0 || scene->stamp != stamp_of(path);
    return TL_OK;
}

typedef struct listing {
    tl_cut *cut;
    bool only_sleepers;
    bool failed;
} listing;

static void add_card(void *context, const tl_scene_card *card) {
    listing *self = context;
    if (!self->only_sleepers || !card->awake) {
        self->failed |= !TL_PUSH(NULL, &self->cut->scenes, (tl_cut_scene){.card = *card});
    }
}

static tl_status read_cards(listing list, const char *folder, tl_error *error) {
    tl_registry *registry = tl_local_registry_open(folder, UINT64_MAX, error);
    if (registry == NULL) {
        return error->status;
    }
    registry->list(registry, add_card, &list);
    list.cut->spent_serial = tl_local_registry_spent_serial(registry);
    registry->destroy(registry);
    return list.failed ? TL_OUT_OF_MEMORY(error) : TL_OK;
}

// ---- The cut. Scenes that are asleep are read beforehand, so that the standstill is short.

typedef struct rehearsal {
    tl_cut cut;
    tl_table index_of; // by uid
} rehearsal;

// What fails here is read again.
static tl_status rehearse(rehearsal *self, const char *folder, tl_error *error) {
    (void)read_cards((listing){&self->cut, .only_sleepers = true}, folder, error);
    for (uint32_t i = 0; i < self->cut.scenes.count; i++) {
        tl_cut_scene *scene = &self->cut.scenes.items[i];
        if (read_scene(scene, NULL, folder, error) == TL_OK && !scene->card.awake &&
            !tl_table_set(&self->index_of, NULL, scene->card.scene.uid, i)) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    return TL_OK;
}

// One that has yet to store its world has sent nothing, and will be asked for again.
static tl_status read_all(tl_cut *cut, const rehearsal *earlier, const char *folder,
                          tl_error *error) {
    cut->has_registry = tl_world_has_scenes(folder);
    TL_TRY(read_cards((listing){.cut = cut}, folder, error));
    size_t kept = 0;
    for (size_t i = 0; i < cut->scenes.count; i++) {
        tl_cut_scene scene = cut->scenes.items[i];
        uint32_t index = tl_table_get(&earlier->index_of, scene.card.scene.uid);
        const tl_cut_scene *before = index != TL_ABSENT ? &earlier->cut.scenes.items[index] : NULL;
        tl_status status = read_scene(&scene, before, folder, error);
        if (status == TL_OK) {
            cut->scenes.items[kept++] = scene;
        } else if (status != TL_NOT_FOUND) {
            return status;
        }
        cut->missing += status == TL_NOT_FOUND && !scene.card.awake;
    }
    cut->scenes.count = kept;
    return read_end(folder, &cut->main, error);
}

// Main's end comes first, so that it holds if there then proves to be no other scene.
tl_status tl_cut_take(tl_cut *cut, const char *folder, tl_error *error) {
    *cut = (tl_cut){0};
    TL_TRY(read_end(folder, &cut->main, error));
    rehearsal earlier = {0};
    tl_standstill standstill = {.folder = folder};
    tl_status status = rehearse(&earlier, folder, error);
    status = status == TL_OK ? tl_standstill_impose(&standstill, error) : status;
    if (status == TL_OK) {
        uint64_t began = uv_hrtime();
        status = read_all(cut, &earlier, folder, error);
        cut->standstill = (double)(uv_hrtime() - began) * 1e-9;
    } else if (status == TL_NOT_FOUND) {
        status = TL_OK;
    }
    tl_standstill_close(&standstill);
    tl_table_free(&earlier.index_of, NULL);
    tl_cut_free(&earlier.cut);
    return status;
}

void tl_cut_free(tl_cut *cut) {
    tl_free(NULL, cut->scenes.items);
    *cut = (tl_cut){0};
}
