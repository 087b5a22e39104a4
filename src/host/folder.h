// Where a game's parts and the browser client lie on disk.
#ifndef TL_HOST_FOLDER_H
#define TL_HOST_FOLDER_H

#include <tellus/base.h>

#include <limits.h>

enum {
    TL_MAX_SCRIPT_FILE = 16 * 1024 * 1024 // bytes
};

typedef struct tl_game_folder {
    const char *path;
    char script_path[PATH_MAX];
    char public_folder[PATH_MAX]; // which need not exist
    uint8_t *script;
    size_t script_size;
    uint8_t *module; // the last one read
} tl_game_folder;

// Reads the folder's main.lua. After success, tl_game_folder_close is owed, and `path` must last
// until then.
tl_status tl_game_folder_open(tl_game_folder *folder, const char *path, tl_error *error);
void tl_game_folder_close(tl_game_folder *folder);

// As tl_game_folder_open, with another script in the place of main.lua.
tl_status tl_game_folder_open_script(tl_game_folder *folder, const char *path, const char *script,
                                     tl_error *error);

// Reads another script, which must lie inside the folder. `source` lasts until the next call.
tl_status tl_game_folder_read(tl_game_folder *folder, const char *name, tl_bytes *source,
                              tl_error *error);

// Whether a path is a folder or lies in it, once links are followed. Neither need exist yet.
bool tl_path_is_within(const char *path, const char *folder);

// The folder `web` beside the program, or else the one that was installed with it. With neither, it
// is still the first.
tl_status tl_find_web_folder(char folder[PATH_MAX], tl_error *error);

#endif
