#include "maps/path.h"

#include <string.h>

#define SLASHES "/\\"

static bool is_absolute(const char *path) {
    return strspn(path, SLASHES) > 0 || (path[0] != '\0' && path[1] == ':');
}

static bool is_name(const char *text, size_t size, const char *name) {
    return size == strlen(name) && memcmp(text, name, size) == 0;
}

// Takes off the last name, unless there is none or it is "..".
static bool go_up(char *joined) {
    char *slash = strrchr(joined, '/');
    char *last = slash != NULL ? slash + 1 : joined;
    if (*last == '\0' || strcmp(last, "..") == 0) {
        return false;
    }
    *(last - joined > 1 ? slash : last) = '\0';
    return true;
}

bool tl_map_path_join(char joined[TL_MAX_MAP_PATH], const char *from, const char *path) {
    const char *slash = is_absolute(path) ? NULL : strrchr(from, '/');
    size_t kept = slash == NULL ? 0 : slash == from ? 1 : (size_t)(slash - from);
    if (kept >= TL_MAX_MAP_PATH) {
        return false;
    }
    memcpy(joined, from, kept);
    if (strspn(path, SLASHES) > 0) {
        joined[kept++] = '/';
    }
    joined[kept] = '\0';
    for (size_t size = 0; *(path += strspn(path, SLASHES)) != '\0'; path += size) {
        size = strcspn(path, SLASHES);
        if (is_name(path, size, ".") || (is_name(path, size, "..") && go_up(joined))) {
            continue;
        }
        size_t end = strlen(joined);
        if (end + 1 + size >= TL_MAX_MAP_PATH) {
            return false;
        }
        if (end > 0 && joined[end - 1] != '/') {
            joined[end++] = '/';
        }
        memcpy(joined + end, path, size);
        joined[end + size] = '\0';
    }
    return true;
}

bool tl_map_path_is_inside(const char *joined) {
    return !is_absolute(joined) && joined[0] != '.' && strstr(joined, "/.") == NULL;
}
