#include "host/key.h"

#include "base/error.h"
#include "link/netcode_token.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DIGITS = 2 * TL_KEY_SIZE
};

tl_status tl_key_generate(tl_key *key, tl_error *error) {
    TL_TRY(tl_netcode_start(error));
    randombytes_buf(key->bytes, sizeof key->bytes);
    return TL_OK;
}

static tl_status read_open_file(tl_key *key, int file, tl_error *error) {
    struct stat facts;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        return TL_FAIL(error, TL_INVALID, "it is not a regular file");
    }
    if ((facts.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
        return TL_FAIL(error, TL_REFUSED, "it is open to other users; run chmod 600 on it");
    }
    uint8_t text[2 * DIGITS];
    ssize_t size = read(file, text, sizeof text);
    tl_status status = size < 0 ? TL_FAIL(error, TL_SYSTEM, "%s", strerror(errno))
                                : tl_key_parse(key, (tl_bytes){text, (size_t)size}, error);
    sodium_memzero(text, sizeof text);
    return status;
}

tl_status tl_key_read(tl_key *key, const char *path, tl_error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    tl_status status = errno == ENOENT ? TL_NOT_FOUND : TL_SYSTEM;
    if (file < 0) {
        tl_error_set(error, status, "%s", strerror(errno));
    } else {
        status = read_open_file(key, file, error);
        close(file);
    }
    if (status != TL_OK) {
        tl_error_prefix(error, "cannot use the key %s", path);
    }
    return status;
}

// A new name survives a power cut only once its folder has been synced. This spoils `path`.
static bool sync_folder_of(char *path) {
    int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        return true; // it may be one that can be written to and not read
    }
    bool synced = fsync(folder) == 0;
    close(folder);
    return synced;
}

tl_status tl_key_write(const tl_key *key, const char *path, tl_error *error) {
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%.*s.XXXXXX", PATH_MAX, path);
    int file = mkstemp(draft);
    if (file < 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot make the key %s: %s", path, strerror(errno));
    }
    char text[DIGITS + 1];
    sodium_bin2hex(text, sizeof text, key->bytes, sizeof key->bytes);
    text[DIGITS] = '\n';
    errno = ENOSPC; // if the write is short
    bool made = write(file, text, sizeof text) == sizeof text && fsync(file) == 0 &&
                (link(draft, path) == 0 || errno == EEXIST);
    int cause = errno;
    sodium_memzero(text, sizeof text);
    close(file);
    unlink(draft);
    if (made && !sync_folder_of(draft)) {
        made = false;
        cause = errno;
    }
    return made ? TL_OK
                : TL_FAIL(error, TL_SYSTEM, "cannot make the key %s: %s", path, strerror(cause));
}

tl_status tl_key_read_or_create(tl_key *key, const char *path, tl_error *error) {
    tl_status status = tl_key_read(key, path, error);
    if (status != TL_NOT_FOUND) {
        return status;
    }
    TL_TRY(tl_key_generate(key, error));
    TL_TRY(tl_key_write(key, path, error));
    return tl_key_read(key, path, error);
}
