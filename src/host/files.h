// Reading files, with no way out of a folder for a path that a client chose.
#ifndef TL_HOST_FILES_H
#define TL_HOST_FILES_H

#include <tellus/base.h>

#include <sys/stat.h>

// Opens the regular file at `path`, which starts with a slash, and returns it or -1. Links are
// followed, but the file must lie inside `folder`, and no name on the way may start with a dot.
// The error is TL_NOT_FOUND unless the fault is the server's.
int tl_file_open_inside(const char *folder, const char *path, struct stat *facts, tl_error *error);

// Reads a whole regular file of at most `limit` bytes. The caller frees what is returned.
uint8_t *tl_file_read(const char *path, size_t limit, size_t *size, tl_error *error);

// The same for a file that tl_file_open_inside would open.
uint8_t *tl_file_read_inside(const char *folder, const char *path, size_t limit, size_t *size,
                             tl_error *error);

#endif
