#include "host/files.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int fail_with_errno(const char *path, tl_error *error) {
    bool absent = errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG;
    tl_error_set(error, absent ? TL_NOT_FOUND : TL_SYSTEM, "cannot read %s: %s", path,
                 strerror(errno));
    return -1;
}

// Looks before it opens, since merely opening a pipe or a device can block or have effects.
static int open_regular(const char *path, int flags, struct stat *facts, tl_error *error) {
    if (stat(path, facts) != 0) {
        return fail_with_errno(path, error);
    }
    if (S_ISREG(facts->st_mode)) {
        int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags);
        if (file < 0) {
            return fail_with_errno(path, error);
        }
        if (fstat(file, facts) == 0 && S_ISREG(facts->st_mode)) {
            return file;
        }
        close(file);
    }
    tl_error_set(error, TL_NOT_FOUND, "cannot read %s: it is not a regular file", path);
    return -1;
}

// A dot after a slash also catches "..".
static bool is_plain(const char *path) {
    return path[0] == '/' && strstr(path, "/.") == NULL;
}

static int refuse(const char *folder, tl_error *error) {
    tl_error_set(error, TL_NOT_FOUND, "no such file in %s", folder);
    return -1;
}

int tl_file_open_inside(const char *folder, const char *path, struct stat *facts, tl_error *error) {
    char root[PATH_MAX];
    if (realpath(folder, root) == NULL) {
        return fail_with_errno(folder, error);
    }
    char joined[PATH_MAX];
    int size = snprintf(joined, sizeof joined, "%s%s", root, path);
    char resolved[PATH_MAX];
    if (!is_plain(path) || size < 0 || (size_t)size >= sizeof joined ||
        realpath(joined, resolved) == NULL) {
        return refuse(folder, error);
    }
    size_t root_size = strlen(root);
    if (strncmp(resolved, root, root_size) != 0 || !is_plain(resolved + root_size)) {
        return refuse(folder, error);
    }
    return open_regular(resolved, O_NOFOLLOW, facts, error);
}

static uint8_t *read_all(int file, const char *path, size_t size, tl_error *error) {
    uint8_t *data = malloc(size + 1);
    if (data == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got = read(file, data + done, size - done);
        if (got <= 0) {
            tl_error_set(error, TL_SYSTEM, "cannot read %s: %s", path,
                         got < 0 ? strerror(errno) : "it changed meanwhile");
            free(data);
            return NULL;
        }
        done += (size_t)got;
    }
    return data;
}

// Takes what an open function returned.
static uint8_t *read_and_close(int file, const struct stat *facts, const char *path, size_t limit,
                               size_t *size, tl_error *error) {
    if (file < 0) {
        return NULL;
    }
    uint8_t *data = NULL;
    if ((uint64_t)facts->st_size > limit) {
        tl_error_set(error, TL_FULL, "%s is larger than the limit of %zu bytes", path, limit);
    } else {
        *size = (size_t)facts->st_size;
        data = read_all(file, path, *size, error);
    }
    close(file);
    return data;
}

uint8_t *tl_file_read(const char *path, size_t limit, size_t *size, tl_error *error) {
    struct stat facts;
    int file = open_regular(path, 0, &facts, error);
    return read_and_close(file, &facts, path, limit, size, error);
}

uint8_t *tl_file_read_inside(const char *folder, const char *path, size_t limit, size_t *size,
                             tl_error *error) {
    struct stat facts;
    int file = tl_file_open_inside(folder, path, &facts, error);
    return read_and_close(file, &facts, path + 1, limit, size, error);
}
