// A cut: a place in the journal of each of a world's scenes, such that all agree with one another.
#ifndef TL_CLI_BACKUP_CUT_H
#define TL_CLI_BACKUP_CUT_H

#include "base/memory.h"
#include "host/registry.h"
#include "store/archive.h"

typedef struct tl_cut_scene {
    tl_scene_card card;
    tl_stretch end;
    uint64_t inode; // of its folder, which is renamed when it closes
    uint64_t stamp; // of its files, if nobody was writing them; or zero
} tl_cut_scene;

typedef struct tl_cut {
    tl_stretch main;
    bool has_registry; // so the world has, or has had, other scenes
    TL_ARRAY(tl_cut_scene) scenes;
    uint64_t spent_serial;
    size_t missing;    // scenes that the registry lists as saved, and whose folders are gone
    double standstill; // seconds for which a server would have been held up
} tl_cut;

// Free it even if this fails.
tl_status tl_cut_take(tl_cut *cut, const char *folder, tl_error *error);
void tl_cut_free(tl_cut *cut);

// Where a scene's world is now, though it may have closed since. TL_STALE: it has been deleted.
tl_status tl_cut_locate(const tl_cut_scene *scene, const char *folder, char path[PATH_MAX],
                        tl_error *error);

// Fills in the path of a part of a world's folder, such as "scenes", or of a name within that.
tl_status tl_path_in_world(char path[PATH_MAX], const char *folder, const char *part,
                           const char *name, tl_error *error);

// Whether it has, or has had, scenes beside main.
bool tl_world_has_scenes(const char *folder);

// Refuses a folder that holds a world, or scenes that would pass for a new world's own.
tl_status tl_check_destination(const char *folder, tl_error *error);

#endif
