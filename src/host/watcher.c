#include "host/watcher.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "host/schedule.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <uv.h>

enum {
    LOOK_MILLISECONDS = 200,
    MAX_DEPTH = 100, // of folders; no name that `require` takes goes deeper
};

// Scripts, and Tiled's maps, tilesets, templates and projects.
static bool is_script(const char *name) {
    static const char *const endings[] = {".lua", ".tmx", ".tmj", ".tsx",  ".tsj",
                                          ".tx",  ".tj",  ".xml", ".json", ".tiled-project"};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending != NULL && i < TL_COUNT_OF(endings); i++) {
        if (strcasecmp(ending, endings[i]) == 0) {
            return true;
        }
    }
    return false;
}

// Zero for a file that has gone.
static uint64_t hash_script(const char *path) {
    uv_fs_t request;
    uint64_t hash = 0;
    if (uv_fs_stat(NULL, &request, path, NULL) == 0) {
        const uv_stat_t *facts = &request.statbuf;
        uint64_t words[] = {facts->st_ino,
                            facts->st_size,
                            (uint64_t)facts->st_mtim.tv_sec,
                            (uint64_t)facts->st_mtim.tv_nsec,
                            (uint64_t)facts->st_ctim.tv_sec,
                            (uint64_t)facts->st_ctim.tv_nsec};
        hash = tl_hash_bytes(tl_hash_bytes(0, path, strlen(path)), words, sizeof words);
    }
    uv_fs_req_cleanup(&request);
    return hash;
}

// A link is not followed: it leads in a circle, out of the game, or to a folder seen anyway.
static bool is_folder(const char *path, uv_dirent_type_t type) {
    struct stat facts;
    return type == UV_DIRENT_DIR ||
           (type == UV_DIRENT_UNKNOWN && lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode));
}

// The folder is the first `size` bytes of `path`, whose rest is scratch.
static uint64_t hash_folder(char path[PATH_MAX], size_t size, int depth) {
    uv_fs_t request;
    uv_dirent_t entry;
    uint64_t sum = 0;
    bool listed = uv_fs_scandir(NULL, &request, path, 0, NULL) >= 0;
    while (listed && uv_fs_scandir_next(&request, &entry) == 0) {
        size_t longer = size + 1 + strlen(entry.name);
        if (entry.name[0] == '.' || strcmp(entry.name, "node_modules") == 0 || longer >= PATH_MAX) {
            continue;
        }
        snprintf(path + size, PATH_MAX - size, "/%s", entry.name);
        if (is_folder(path, entry.type)) {
            sum += depth < MAX_DEPTH ? hash_folder(path, longer, depth + 1) : 0;
        } else if (is_script(entry.name)) {
            sum += hash_script(path);
        }
    }
    uv_fs_req_cleanup(&request);
    return sum;
}

static uint64_t look(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folder);
    return hash_folder(path, strlen(path), 0);
}

tl_watcher tl_watcher_start(const char *folder) {
    uint64_t seen = look(folder);
    return (tl_watcher){.folder = folder, .seen = seen, .reported = seen};
}

bool tl_watcher_poll(tl_watcher *watcher, uint64_t now) {
    if (now < watcher->next_look) {
        return false;
    }
    watcher->next_look = now + (uint64_t)LOOK_MILLISECONDS * TL_MILLISECOND;
    uint64_t seen = look(watcher->folder);
    bool settled = seen == watcher->seen;
    watcher->seen = seen;
    if (!settled || seen == watcher->reported) {
        return false;
    }
    watcher->reported = seen;
    return true;
}
