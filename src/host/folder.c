#include "host/folder.h"

#include "base/error.h"
#include "host/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

// From the installed program's folder. cmake/install.cmake defines it to suit the layout.
#ifndef TL_INSTALLED_WEB
#define TL_INSTALLED_WEB "../share/tellus/web"
#endif

static tl_status join(char joined[PATH_MAX], const char *folder, const char *name,
                      tl_error *error) {
    size_t kept = strlen(folder);
    while (kept > 0 && folder[kept - 1] == '/') {
        kept--;
    }
    int size = snprintf(joined, PATH_MAX, "%.*s/%s", (int)kept, folder, name);
    if (size < 0 || size >= PATH_MAX) {
        return TL_FAIL(error, TL_FULL, "the path is too long: %s", folder);
    }
    return TL_OK;
}

tl_status tl_game_folder_open(tl_game_folder *folder, const char *path, tl_error *error) {
    return tl_game_folder_open_script(folder, path, "main.lua", error);
}

tl_status tl_game_folder_open_script(tl_game_folder *folder, const char *path, const char *script,
                                     tl_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0) {
        return TL_FAIL(error, TL_NOT_FOUND, "there is no game at %s: %s", path, strerror(errno));
    }
    if (!S_ISDIR(facts.st_mode)) {
        return TL_FAIL(error, TL_INVALID, "%s is not a folder; a game is a folder with a main.lua",
                       path);
    }
    folder->path = path;
    folder->module = NULL;
    TL_TRY(join(folder->script_path, path, script, error));
    TL_TRY(join(folder->public_folder, path, "public", error));
    folder->script =
        tl_file_read(folder->script_path, TL_MAX_SCRIPT_FILE, &folder->script_size, error);
    return folder->script != NULL ? TL_OK : TL_NOT_FOUND;
}

void tl_game_folder_close(tl_game_folder *folder) {
    free(folder->script);
    free(folder->module);
    folder->script = NULL;
    folder->module = NULL;
}

tl_status tl_game_folder_read(tl_game_folder *folder, const char *name, tl_bytes *source,
                              tl_error *error) {
    char path[PATH_MAX];
    TL_TRY(join(path, "", name, error));
    free(folder->module);
    folder->module =
        tl_file_read_inside(folder->path, path, TL_MAX_SCRIPT_FILE, &source->size, error);
    source->data = folder->module;
    if (folder->module == NULL && error->status == TL_NOT_FOUND) {
        return TL_FAIL(error, TL_NOT_FOUND, "there is no file %s inside %s", name, folder->path);
    }
    return folder->module != NULL ? TL_OK : error->status;
}

// As realpath, but a name that does not exist is taken for a folder that is still to be made.
static bool resolve(const char *path, char resolved[PATH_MAX]) {
    if (realpath(path[0] == '/' ? "/" : ".", resolved) == NULL) {
        return false;
    }
    while (*(path += strspn(path, "/")) != '\0') {
        int size = (int)strcspn(path, "/");
        char longer[PATH_MAX];
        if (snprintf(longer, sizeof longer, "%s/%.*s", resolved, size, path) >= PATH_MAX) {
            return false;
        }
        if (realpath(longer, resolved) == NULL) {
            char *name = strrchr(longer, '/');
            if (strcmp(name, "/..") == 0) {
                *name = '\0';
                *strrchr(longer, '/') = '\0';
            } else if (strcmp(name, "/.") == 0) {
                *name = '\0';
            }
            memcpy(resolved, longer, sizeof longer);
        }
        path += size;
    }
    return true;
}

bool tl_path_is_within(const char *path, const char *folder) {
    char inner[PATH_MAX];
    char outer[PATH_MAX];
    if (!resolve(path, inner) || !resolve(folder, outer)) {
        return false;
    }
    size_t size = strlen(outer);
    return strncmp(inner, outer, size) == 0 && (inner[size] == '/' || inner[size] == '\0');
}

static bool is_folder(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

tl_status tl_find_web_folder(char folder[PATH_MAX], tl_error *error) {
    char program[PATH_MAX];
    size_t size = sizeof program;
    char *slash = uv_exepath(program, &size) == 0 ? strrchr(program, '/') : NULL;
    if (slash == NULL) {
        return TL_FAIL(error, TL_SYSTEM, "cannot tell where the program itself lies");
    }
    *slash = '\0';
    TL_TRY(join(folder, program, "web", error));
    char installed[PATH_MAX];
    if (!is_folder(folder) && join(installed, program, TL_INSTALLED_WEB, NULL) == TL_OK &&
        is_folder(installed)) {
        snprintf(folder, PATH_MAX, "%s", installed);
    }
    return TL_OK;
}
