// Closing any descriptor of a file drops the locks that SQLite holds on it for the whole process,
// so the log's index is never opened here, and the database only by its writer.
#include "store/archive_folder.h"

#include "base/error.h"
#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define INDEX_FILE "world.db-shm"
#define ROLLBACK_FILE "world.db-journal"
#define KEY_FILE "token.key"
#define KEY_DRAFT_FILE "token.key.new"

enum {
    LEAST_DATABASE = 4096, // one page
    MOST_KEY = 256,
    SHARED_LOCK_AT = 0x40000002, // the bytes that SQLite locks to show that a database is in use
    SHARED_LOCK_SIZE = 510,
    OWN_FILE = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
};

static const char *const world_files[] = {TL_DATABASE_FILE, TL_LOG_FILE, INDEX_FILE, TL_MARK_FILE};

tl_status tl_world_folder_fail(const tl_world_folder *folder, const char *verb, const char *file,
                               int cause, tl_error *error) {
    bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    const char *text = cause == ENOSPC ? "the disk is full" : strerror(cause);
    return TL_FAIL(error, full ? TL_FULL : TL_SYSTEM, "cannot %s %s%s%s: %s", verb, folder->name,
                   *file == '\0' ? "" : "/", file, text);
}

// ---- Opening

static void name_folder(tl_world_folder *folder, const char *path) {
    *folder = (tl_world_folder){.file = -1, .mark = -1, .guard = -1};
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/') {
        size--;
    }
    size_t room = sizeof folder->name - sizeof "...";
    size_t skipped = size > room ? size - room : 0;
    (void)snprintf(folder->name, sizeof folder->name, "%s%.*s", skipped > 0 ? "..." : "",
                   (int)(size - skipped), path + skipped);
}

tl_status tl_world_folder_open(tl_world_folder *folder, const char *path, tl_error *error) {
    name_folder(folder, path);
    folder->file = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->file < 0 && errno == ENOENT) {
        return TL_FAIL(error, TL_NOT_FOUND, "there is no folder %s", folder->name);
    }
    folder->path = folder->file < 0 ? NULL : realpath(path, NULL);
    if (folder->path == NULL) {
        int cause = errno;
        if (folder->file >= 0) {
            close(folder->file);
        }
        return tl_world_folder_fail(folder, "open the folder", "", cause, error);
    }
    return TL_OK;
}

// Gives an errno. A new folder survives a power cut only once its parent has been synced.
static int make_one(const char *path, bool *made) {
    *made = mkdir(path, S_IRWXU) == 0;
    if (!*made) {
        return errno == EEXIST ? 0 : errno;
    }
    char above[PATH_MAX + sizeof "/.."];
    (void)snprintf(above, sizeof above, "%s/..", path);
    int parent = open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0) {
        return 0; // it may be one that can be written to and not read
    }
    int cause = fsync(parent) == 0 ? 0 : errno;
    close(parent);
    return cause;
}

tl_status tl_world_folder_make(tl_world_folder *folder, const char *path, tl_error *error) {
    char part[PATH_MAX];
    size_t size = strlen(path);
    int cause = size < sizeof part ? 0 : ENAMETOOLONG;
    bool made = false;
    for (size_t end = 1; end <= size && cause == 0; end++) {
        if ((end == size || path[end] == '/') && path[end - 1] != '/') {
            memcpy(part, path, end);
            part[end] = '\0';
            cause = make_one(part, &made);
        }
    }
    if (cause != 0) {
        name_folder(folder, path);
        return tl_world_folder_fail(folder, "make the folder", "", cause, error);
    }
    TL_TRY(tl_world_folder_open(folder, path, error));
    folder->made = made;
    return TL_OK;
}

void tl_world_folder_close(tl_world_folder *folder) {
    if (folder->path == NULL) {
        return;
    }
    tl_world_folder_let_go(folder);
    if (folder->made) {
        (void)rmdir(folder->path);
    }
    close(folder->file);
    free(folder->path);
    folder->path = NULL;
}

tl_status tl_world_folder_claim(tl_world_folder *folder, tl_error *error) {
    if (flock(folder->file, LOCK_EX | LOCK_NB) != 0) {
        folder->made = false;
        return errno == EWOULDBLOCK
                   ? TL_FAIL(error, TL_REFUSED, "%s is in use by another server", folder->name)
                   : tl_world_folder_fail(folder, "lock", "", errno, error);
    }
    if (faccessat(folder->file, ".", W_OK, AT_EACCESS) != 0) {
        return TL_FAIL(error, TL_REFUSED, "the folder %s is read-only: %s", folder->name,
                       strerror(errno));
    }
    for (size_t i = 0; i < sizeof world_files / sizeof *world_files; i++) {
        if (faccessat(folder->file, world_files[i], W_OK, AT_EACCESS) != 0 && errno != ENOENT) {
            return TL_FAIL(error, TL_REFUSED, "%s/%s is read-only: %s", folder->name,
                           world_files[i], strerror(errno));
        }
    }
    return TL_OK;
}

// ---- The mark. It is never synced itself, since an older one only vouches for less.

typedef struct mark {
    uint64_t position;
    uint64_t checksum;
} mark;

static mark mark_of(uint64_t position) {
    return (mark){position, tl_hash_bytes(0, &position, sizeof position)};
}

static void read_mark(const tl_world_folder *folder, tl_survey *survey) {
    int file = openat(folder->file, TL_MARK_FILE, O_RDONLY | OWN_FILE);
    if (file < 0) {
        return;
    }
    mark found;
    if (read(file, &found, sizeof found) == sizeof found &&
        found.checksum == mark_of(found.position).checksum) {
        survey->synced = found.position;
    }
    survey->has_writer = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
}

// Gives an errno.
static int write_whole(int file, const void *data, size_t size) {
    ssize_t written = pwrite(file, data, size, 0);
    if (written < 0) {
        return errno;
    }
    return (size_t)written == size ? 0 : ENOSPC;
}

// Doubles SQLite's own lock with one that only this descriptor can drop, where the system has such.
// A reader in this process that was opened before the writer closes its file with no such care.
static void guard_database(tl_world_folder *folder) {
#ifdef F_OFD_SETLK
    struct flock shared = {.l_type = F_RDLCK, .l_start = SHARED_LOCK_AT, .l_len = SHARED_LOCK_SIZE};
    folder->guard = openat(folder->file, TL_DATABASE_FILE, O_RDONLY | OWN_FILE);
    (void)fcntl(folder->guard, F_OFD_SETLK, &shared);
#else
    (void)folder;
#endif
}

tl_status tl_world_folder_mark(tl_world_folder *folder, uint64_t synced, tl_error *error) {
    if (folder->mark < 0) {
        folder->mark = openat(folder->file, TL_MARK_FILE, O_RDWR | O_CREAT | OWN_FILE, 0600);
        if (folder->mark < 0) {
            return tl_world_folder_fail(folder, "open", TL_MARK_FILE, errno, error);
        }
        guard_database(folder);
        // A survey holds the lock for an instant.
        while (flock(folder->mark, LOCK_EX) != 0 && errno == EINTR) {
        }
    }
    mark made = mark_of(synced);
    int cause = write_whole(folder->mark, &made, sizeof made);
    return cause == 0 ? TL_OK : tl_world_folder_fail(folder, "write", TL_MARK_FILE, cause, error);
}

void tl_world_folder_let_go(tl_world_folder *folder) {
    if (folder->mark >= 0) {
        close(folder->mark);
        folder->mark = -1;
    }
    if (folder->guard >= 0) {
        close(folder->guard);
        folder->guard = -1;
    }
}

// ---- Surveying

// A missing file has a mode of 0.
static tl_status look_at(const tl_world_folder *folder, const char *file, struct stat *facts,
                         tl_error *error) {
    if (fstatat(folder->file, file, facts, AT_SYMLINK_NOFOLLOW) != 0) {
        *facts = (struct stat){0};
        return errno == ENOENT ? TL_OK : tl_world_folder_fail(folder, "read", file, errno, error);
    }
    if (!S_ISREG(facts->st_mode)) {
        return TL_FAIL(error, TL_REFUSED, "%s/%s is not a regular file", folder->name, file);
    }
    if (faccessat(folder->file, file, R_OK, AT_EACCESS) != 0 && errno != ENOENT) {
        return tl_world_folder_fail(folder, "read", file, errno, error);
    }
    return TL_OK;
}

static uint64_t stamp_of(uint64_t stamp, const struct stat *facts) {
    int64_t words[] = {facts->st_size, facts->st_mtim.tv_sec, facts->st_mtim.tv_nsec};
    return tl_hash_bytes(stamp, words, sizeof words);
}

tl_status tl_world_folder_survey(const tl_world_folder *folder, tl_survey *survey,
                                 tl_error *error) {
    struct stat marked;
    struct stat index;
    struct stat rollback;
    struct stat log;
    struct stat database;
    TL_TRY(look_at(folder, TL_MARK_FILE, &marked, error));
    TL_TRY(look_at(folder, INDEX_FILE, &index, error));
    TL_TRY(look_at(folder, ROLLBACK_FILE, &rollback, error));
    TL_TRY(look_at(folder, TL_LOG_FILE, &log, error));
    TL_TRY(look_at(folder, TL_DATABASE_FILE, &database, error));
    *survey =
        (tl_survey){.has_log = log.st_mode != 0, .stamp = stamp_of(stamp_of(0, &database), &log)};
    read_mark(folder, survey);

    if ((marked.st_mode | index.st_mode | log.st_mode | database.st_mode) == 0) {
        return TL_FAIL(error, TL_NOT_FOUND, "%s holds no world", folder->name);
    }
    if (database.st_mode == 0) {
        return TL_FAIL(error, TL_MALFORMED, "%s/%s is missing, though the folder has held a world",
                       folder->name, TL_DATABASE_FILE);
    }
    if (database.st_size < LEAST_DATABASE) {
        return TL_FAIL(error, TL_MALFORMED, "%s/%s is damaged: it is cut short, at %lld bytes",
                       folder->name, TL_DATABASE_FILE, (long long)database.st_size);
    }
    if (rollback.st_mode != 0) { // SQLite would play it over the database
        return TL_FAIL(error, TL_REFUSED, "%s/%s shows that another program is changing the world",
                       folder->name, ROLLBACK_FILE);
    }
    return TL_OK;
}

// What a new volume comes with, a key that was put ready, or a draft that was cut short.
static bool is_harmless(const char *name) {
    static const char *const patterns[] = {".*", "lost+found", "*.key*", TL_DRAFT_FILE "*"};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        if (fnmatch(patterns[i], name, 0) == 0) {
            return true;
        }
    }
    return false;
}

tl_status tl_world_folder_check_bare(const tl_world_folder *folder, tl_error *error) {
    DIR *listing = opendir(folder->path);
    if (listing == NULL) {
        return tl_world_folder_fail(folder, "list", "", errno, error);
    }
    const struct dirent *entry = readdir(listing);
    while (entry != NULL && is_harmless(entry->d_name)) {
        entry = readdir(listing);
    }
    tl_status status = TL_OK;
    if (entry != NULL) {
        status = TL_FAIL(error, TL_REFUSED,
                         "%s holds no world, but has other things (such as %.60s): name a "
                         "world's own folder, or a new one",
                         folder->name, entry->d_name);
    }
    closedir(listing);
    return status;
}

tl_status tl_world_folder_check_files(const tl_world_folder *folder, tl_error *error) {
    static const char *const vital[] = {TL_DATABASE_FILE, TL_LOG_FILE};
    for (size_t i = 0; i < sizeof vital / sizeof *vital; i++) {
        if (faccessat(folder->file, vital[i], F_OK, 0) != 0 && errno == ENOENT) {
            return TL_FAIL(error, TL_SYSTEM, "%s/%s was deleted while in use", folder->name,
                           vital[i]);
        }
    }
    return TL_OK;
}

// ---- Drafts

// Gives an errno.
static int write_draft(const tl_world_folder *folder, const char *draft, tl_bytes bytes) {
    (void)unlinkat(folder->file, draft, 0);
    int file = openat(folder->file, draft, O_WRONLY | O_CREAT | O_EXCL | OWN_FILE, 0600);
    if (file < 0) {
        return errno;
    }
    int cause = bytes.size == 0 ? 0 : write_whole(file, bytes.data, bytes.size);
    close(file);
    return cause;
}

static tl_status publish(const tl_world_folder *folder, const char *draft, const char *name,
                         tl_error *error) {
    int file = openat(folder->file, draft, O_RDWR | OWN_FILE);
    int cause = file >= 0 && fsync(file) == 0 ? 0 : errno;
    if (file >= 0) {
        close(file);
    }
    if (cause == 0 &&
        (renameat(folder->file, draft, folder->file, name) != 0 || fsync(folder->file) != 0)) {
        cause = errno;
    }
    return cause == 0 ? TL_OK : tl_world_folder_fail(folder, "write", name, cause, error);
}

tl_status tl_world_folder_begin_draft(const tl_world_folder *folder, tl_error *error) {
    tl_world_folder_discard_draft(folder);
    int cause = write_draft(folder, TL_DRAFT_FILE, (tl_bytes){0});
    return cause == 0 ? TL_OK : tl_world_folder_fail(folder, "make", TL_DRAFT_FILE, cause, error);
}

tl_status tl_world_folder_publish_draft(const tl_world_folder *folder, tl_error *error) {
    return publish(folder, TL_DRAFT_FILE, TL_DATABASE_FILE, error);
}

void tl_world_folder_discard_draft(const tl_world_folder *folder) {
    (void)unlinkat(folder->file, TL_DRAFT_FILE, 0);
    (void)unlinkat(folder->file, TL_DRAFT_FILE "-wal", 0);
    (void)unlinkat(folder->file, TL_DRAFT_FILE "-shm", 0);
}

// ---- The key

typedef struct key {
    bool found;
    size_t size;
    uint8_t text[MOST_KEY];
} key;

static tl_status read_key(const tl_world_folder *folder, key *out, tl_error *error) {
    int file = openat(folder->file, KEY_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return errno == ENOENT ? TL_OK
                               : tl_world_folder_fail(folder, "read", KEY_FILE, errno, error);
    }
    ssize_t size = read(file, out->text, sizeof out->text);
    int cause = errno;
    close(file);
    if (size < 0) {
        return tl_world_folder_fail(folder, "read", KEY_FILE, cause, error);
    }
    if (size == MOST_KEY) {
        return TL_FAIL(error, TL_MALFORMED, "%s/%s is too long for a key", folder->name, KEY_FILE);
    }
    out->found = true;
    out->size = (size_t)size;
    return TL_OK;
}

static tl_status place_key(const tl_world_folder *folder, const key *wanted, key *there,
                           tl_error *error) {
    TL_TRY(read_key(folder, there, error));
    if (there->found) {
        return there->size == wanted->size && memcmp(there->text, wanted->text, there->size) == 0
                   ? TL_OK
                   : TL_FAIL(error, TL_REFUSED, "%s holds another %s", folder->name, KEY_FILE);
    }
    int cause = write_draft(folder, KEY_DRAFT_FILE, (tl_bytes){wanted->text, wanted->size});
    tl_status status = cause == 0 ? publish(folder, KEY_DRAFT_FILE, KEY_FILE, error)
                                  : tl_world_folder_fail(folder, "write", KEY_FILE, cause, error);
    (void)unlinkat(folder->file, KEY_DRAFT_FILE, 0);
    return status;
}

tl_status tl_world_folder_copy_key(const tl_world_folder *from, const tl_world_folder *to,
                                   tl_error *error) {
    key keys[2] = {0};
    tl_status status = read_key(from, &keys[0], error);
    if (status == TL_OK && keys[0].found) {
        status = place_key(to, &keys[0], &keys[1], error);
    }
    explicit_bzero(keys, sizeof keys);
    return status;
}
