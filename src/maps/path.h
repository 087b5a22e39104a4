// The paths by which the files of a map name one another.
#ifndef TL_MAPS_PATH_H
#define TL_MAPS_PATH_H

#include <tellus/base.h>

enum {
    TL_MAX_MAP_PATH = 1024 // bytes, with the zero
};

// Finds `path` from the folder of the file `from`, by names alone, as Tiled does. Backslashes
// become slashes, and ".." is left only at the front. False if the result is too long.
bool tl_map_path_join(char joined[TL_MAX_MAP_PATH], const char *from, const char *path);

// Whether a joined path stays in the folder that it starts from, and has no hidden name in it.
bool tl_map_path_is_inside(const char *joined);

#endif
