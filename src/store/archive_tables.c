#include "store/archive_tables.h"

#include "base/error.h"
#include "base/hash.h"
#include "store/archive.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>

enum {
    APPLICATION_ID = 0x546C7573, // "Tlus"
    PAGE_SIZE = 4096,
    PAGE_SIZE_AT = 16, // in the header, before the modes of writing and reading
    WAL_MODE = 2,
    LONG_LOG = 1024,     // pages, at which a sync folds the log in
    OVERLONG_LOG = 4096, // pages, at which a commit does not wait for a sync to do so
    PATIENCE = 5000,     // milliseconds, for a lock
};

typedef struct shape {
    const char *name;
    const char *row; // what a message calls one
    int numbers;     // then come the checksum and the bytes
    const char *definition;
} shape;

static const shape shapes[TL_SHEET_COUNT] = {
    [TL_JOURNAL] = {"journal", "stretch", 3,
                    "CREATE TABLE journal (position INTEGER PRIMARY KEY, last_tick, time, "
                    "checksum, bytes)"},
    [TL_SCRIPTS] = {"scripts", "script", 2,
                    "CREATE TABLE scripts (id INTEGER PRIMARY KEY, named_by, checksum, bytes)"},
    [TL_SNAPSHOTS] = {"snapshots", "snapshot", 9,
                      "CREATE TABLE snapshots (position INTEGER PRIMARY KEY, tick, script, time, "
                      "size, stored_size, hash, first_chunk, last_chunk, checksum, bytes)"},
    [TL_CHUNKS] = {"chunks", "snapshot chunk", 2,
                   "CREATE TABLE chunks (id INTEGER PRIMARY KEY, hash, checksum, bytes)"},
};

typedef enum verb {
    GET,
    NEXT,
    LAST,
    NEXT_KEY,
    LAST_KEY,
    PUT,
    DROP,
    VERB_COUNT,
} verb;

// Each is given a table's name, and a place for each of its columns.
static const char *const verbs[VERB_COUNT] = {
    [GET] = "SELECT * FROM %s WHERE rowid = ?",
    [NEXT] = "SELECT * FROM %s WHERE rowid >= ? ORDER BY rowid LIMIT 1",
    [LAST] = "SELECT * FROM %s ORDER BY rowid DESC LIMIT 1",
    [NEXT_KEY] = "SELECT rowid FROM %s WHERE rowid >= ? ORDER BY rowid LIMIT 1",
    [LAST_KEY] = "SELECT rowid FROM %s ORDER BY rowid DESC LIMIT 1",
    [PUT] = "INSERT OR REPLACE INTO %s VALUES (%.*s?, ?)",
    [DROP] = "DELETE FROM %s WHERE rowid BETWEEN ? AND ?",
};

struct tl_tables {
    sqlite3 *database;
    const tl_world_folder *folder;
    bool writes;
    int log_pages;
    sqlite3_stmt *statements[TL_SHEET_COUNT][VERB_COUNT]; // prepared when first used
    uint8_t *bytes;                                       // of the last row read
    size_t capacity;
};

// ---- Statements

static tl_status explain(const tl_tables *tables, int code, tl_error *error) {
    const tl_world_folder *folder = tables->folder;
    const char *action = tables->writes ? "write" : "read";
    int cause = sqlite3_system_errno(tables->database);
    switch (code & 0xFF) {
    case SQLITE_NOMEM:
        return TL_OUT_OF_MEMORY(error);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_TOOBIG:
    case SQLITE_ERROR: // our statements are sound, so the file is not
        return TL_DAMAGED(folder, error, "%s", sqlite3_errmsg(tables->database));
    case SQLITE_FULL:
        return tl_world_folder_fail(folder, action, TL_DATABASE_FILE, ENOSPC, error);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        cause = cause != 0 ? cause : errno;
        if (cause != 0) {
            return tl_world_folder_fail(folder, action, TL_DATABASE_FILE, cause, error);
        }
        break;
    default:
        break;
    }
    return TL_FAIL(error, TL_SYSTEM, "cannot %s %s/%s: %s", action, folder->name, TL_DATABASE_FILE,
                   sqlite3_errstr(code));
}

static tl_status check(const tl_tables *tables, int code, tl_error *error) {
    bool good = code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE;
    return good ? TL_OK : explain(tables, code, error);
}

static tl_status run(tl_tables *tables, const char *sql, tl_error *error) {
    errno = 0;
    return check(tables, sqlite3_exec(tables->database, sql, NULL, NULL, NULL), error);
}

// Steps to the first row of an answer. The caller finalises the statement, even after a failure.
static tl_status ask(tl_tables *tables, const char *sql, sqlite3_stmt **answer, tl_error *error) {
    errno = 0;
    TL_TRY(check(tables, sqlite3_prepare_v2(tables->database, sql, -1, answer, NULL), error));
    return check(tables, sqlite3_step(*answer), error);
}

static tl_status ask_number(tl_tables *tables, const char *sql, int64_t *number, tl_error *error) {
    sqlite3_stmt *answer = NULL;
    tl_status status = ask(tables, sql, &answer, error);
    *number = status == TL_OK ? sqlite3_column_int64(answer, 0) : 0;
    sqlite3_finalize(answer);
    return status;
}

// Readies a statement, with its first parameters bound.
static tl_status prepare(tl_tables *tables, tl_sheet sheet, verb what, const int64_t *numbers,
                         int count, sqlite3_stmt **statement, tl_error *error) {
    sqlite3_stmt **kept = &tables->statements[sheet][what];
    errno = 0;
    if (*kept == NULL) {
        char sql[128];
        sqlite3_snprintf(sizeof sql, sql, verbs[what], shapes[sheet].name,
                         shapes[sheet].numbers * 2, "?,?,?,?,?,?,?,?,?,");
        TL_TRY(check(tables, sqlite3_prepare_v2(tables->database, sql, -1, kept, NULL), error));
    }
    for (int i = 0; i < count; i++) {
        sqlite3_bind_int64(*kept, i + 1, numbers[i]);
    }
    *statement = *kept;
    return TL_OK;
}

static tl_status finish(tl_tables *tables, sqlite3_stmt *statement, tl_error *error) {
    tl_status status = check(tables, sqlite3_step(statement), error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return status;
}

tl_status tl_tables_begin(tl_tables *tables, tl_error *error) {
    return run(tables, tables->writes ? "BEGIN IMMEDIATE" : "BEGIN", error);
}

tl_status tl_tables_end(tl_tables *tables, tl_status status, tl_error *error) {
    if (status == TL_OK) {
        status = run(tables, "COMMIT", error);
    }
    if (!sqlite3_get_autocommit(tables->database)) {
        (void)run(tables, "ROLLBACK", NULL);
    }
    return status;
}

// ---- Rows

static int64_t checksum_of(tl_sheet sheet, const tl_row *row) {
    size_t size = (size_t)shapes[sheet].numbers * sizeof *row->numbers;
    uint64_t seed = tl_hash_bytes((uint64_t)sheet, row->numbers, size);
    return (int64_t)tl_hash_bytes(seed, row->bytes.data, row->bytes.size);
}

static tl_status take_row(tl_tables *tables, tl_sheet sheet, sqlite3_stmt *answer, tl_row *row,
                          tl_error *error) {
    int count = shapes[sheet].numbers;
    *row = (tl_row){0};
    for (int i = 0; i < count; i++) {
        row->numbers[i] = sqlite3_column_int64(answer, i);
    }
    const void *data = sqlite3_column_blob(answer, count + 1);
    size_t size = data == NULL ? 0 : (size_t)sqlite3_column_bytes(answer, count + 1);
    if (data == NULL && sqlite3_errcode(tables->database) == SQLITE_NOMEM) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (size > tables->capacity) {
        uint8_t *grown = realloc(tables->bytes, size);
        if (grown == NULL) {
            return TL_OUT_OF_MEMORY(error);
        }
        tables->bytes = grown;
        tables->capacity = size;
    }
    if (size > 0) {
        memcpy(tables->bytes, data, size);
    }
    row->bytes = (tl_bytes){tables->bytes, size};
    if (sqlite3_column_int64(answer, count) != checksum_of(sheet, row)) {
        return TL_DAMAGED(tables->folder, error, "%s %llu fails its checksum", shapes[sheet].row,
                          (unsigned long long)row->key);
    }
    return TL_OK;
}

// Of a row that is found by a verb for keys, it gives only the key.
static tl_status find(tl_tables *tables, tl_sheet sheet, verb what, int64_t key, tl_row *row,
                      tl_error *error) {
    bool keyed = what != LAST && what != LAST_KEY;
    sqlite3_stmt *answer = NULL;
    TL_TRY(prepare(tables, sheet, what, &key, keyed, &answer, error));
    int code = sqlite3_step(answer);
    tl_status status = code == SQLITE_DONE ? TL_NOT_FOUND : check(tables, code, error);
    if (status == TL_OK && (what == NEXT_KEY || what == LAST_KEY)) {
        row->key = sqlite3_column_int64(answer, 0);
    } else if (status == TL_OK) {
        status = take_row(tables, sheet, answer, row, error);
    }
    sqlite3_reset(answer);
    if (status == TL_OK && keyed && (what == GET ? row->key != key : row->key < key)) {
        return TL_DAMAGED(tables->folder, error, "the table %s is out of order",
                          shapes[sheet].name);
    }
    return status;
}

tl_status tl_tables_get(tl_tables *tables, tl_sheet sheet, int64_t key, tl_row *row,
                        tl_error *error) {
    return find(tables, sheet, GET, key, row, error);
}

tl_status tl_tables_next(tl_tables *tables, tl_sheet sheet, int64_t from, tl_row *row,
                         tl_error *error) {
    return find(tables, sheet, NEXT, from, row, error);
}

tl_status tl_tables_last(tl_tables *tables, tl_sheet sheet, tl_row *row, tl_error *error) {
    return find(tables, sheet, LAST, 0, row, error);
}

tl_status tl_tables_next_key(tl_tables *tables, tl_sheet sheet, int64_t from, int64_t *key,
                             tl_error *error) {
    tl_row row = {.key = INT64_MAX};
    tl_status status = find(tables, sheet, NEXT_KEY, from, &row, error);
    *key = row.key;
    return status == TL_NOT_FOUND ? TL_OK : status;
}

tl_status tl_tables_last_key(tl_tables *tables, tl_sheet sheet, int64_t *key, tl_error *error) {
    tl_row row = {.key = 0};
    tl_status status = find(tables, sheet, LAST_KEY, 0, &row, error);
    *key = row.key;
    return status == TL_NOT_FOUND ? TL_OK : status;
}

tl_status tl_tables_put(tl_tables *tables, tl_sheet sheet, const tl_row *row, tl_error *error) {
    if (row->bytes.size > TL_MAX_ROW) {
        return TL_FAIL(error, TL_FULL, "a %s of %zu bytes is over the limit of %d",
                       shapes[sheet].row, row->bytes.size, TL_MAX_ROW);
    }
    int count = shapes[sheet].numbers;
    sqlite3_stmt *statement = NULL;
    TL_TRY(prepare(tables, sheet, PUT, row->numbers, count, &statement, error));
    sqlite3_bind_int64(statement, count + 1, checksum_of(sheet, row));
    sqlite3_bind_blob(statement, count + 2, row->bytes.data, (int)row->bytes.size, SQLITE_STATIC);
    return finish(tables, statement, error);
}

tl_status tl_tables_drop(tl_tables *tables, tl_sheet sheet, int64_t first, int64_t last,
                         tl_error *error) {
    sqlite3_stmt *statement = NULL;
    TL_TRY(prepare(tables, sheet, DROP, (int64_t[]){first, last}, 2, &statement, error));
    return finish(tables, statement, error);
}

// ---- The log, and room

// A fold that fails loses nothing: the log only grows, until a commit fails and says why.
static void fold_log(tl_tables *tables) {
    (void)sqlite3_wal_checkpoint_v2(tables->database, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

static int note_commit(void *context, sqlite3 *database, const char *name, int pages) {
    (void)database;
    (void)name;
    tl_tables *tables = context;
    if (pages / OVERLONG_LOG > tables->log_pages / OVERLONG_LOG) {
        fold_log(tables);
    }
    tables->log_pages = pages;
    return SQLITE_OK;
}

// An idle world may not be written again for a minute, and a server may hold thousands.
static void shed_memory(tl_tables *tables) {
    (void)sqlite3_db_release_memory(tables->database);
    free(tables->bytes);
    tables->bytes = NULL;
    tables->capacity = 0;
}

tl_status tl_tables_sync(tl_tables *tables, tl_error *error) {
    sqlite3_file *log = NULL;
    sqlite3_file_control(tables->database, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    errno = EBADF;
    if (log == NULL || log->pMethods == NULL ||
        log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) != SQLITE_OK) {
        return tl_world_folder_fail(tables->folder, "sync", TL_LOG_FILE, errno, error);
    }
    if (tables->log_pages >= LONG_LOG) {
        fold_log(tables);
    }
    shed_memory(tables);
    return TL_OK;
}

tl_status tl_tables_measure(tl_tables *tables, uint64_t *used, uint64_t *spare, tl_error *error) {
    int64_t pages = 0;
    int64_t free_pages = 0;
    TL_TRY(ask_number(tables, "PRAGMA page_count", &pages, error));
    TL_TRY(ask_number(tables, "PRAGMA freelist_count", &free_pages, error));
    if (free_pages < 0 || free_pages > pages) {
        return TL_DAMAGED(tables->folder, error, "its count of free pages is wrong");
    }
    *used = (uint64_t)(pages - free_pages) * PAGE_SIZE;
    *spare = (uint64_t)free_pages * PAGE_SIZE;
    return TL_OK;
}

tl_status tl_tables_shrink(tl_tables *tables, tl_error *error) {
    return run(tables, "PRAGMA incremental_vacuum(64)", error);
}

// ---- Checks

static tl_status check_version(tl_tables *tables, tl_error *error) {
    const char *name = tables->folder->name;
    int64_t application = 0;
    int64_t version = 0;
    TL_TRY(ask_number(tables, "PRAGMA application_id", &application, error));
    TL_TRY(ask_number(tables, "PRAGMA user_version", &version, error));
    if (application != APPLICATION_ID || version < 1) {
        return TL_FAIL(error, TL_MALFORMED, "%s/%s is damaged, or is not a Tellus world", name,
                       TL_DATABASE_FILE);
    }
    if (version > TL_FORMAT_VERSION) {
        return TL_FAIL(error, TL_REFUSED,
                       "%s/%s is from a newer Tellus: its format is version %lld, and this one "
                       "reads up to version %d",
                       name, TL_DATABASE_FILE, (long long)version, TL_FORMAT_VERSION);
    }
    return TL_OK;
}

// SQLite would read on with another journal mode here, and fail only at the first write.
static tl_status check_header(tl_tables *tables, tl_error *error) {
    static const uint8_t expected[] = {PAGE_SIZE >> 8, PAGE_SIZE & 0xFF, WAL_MODE, WAL_MODE, 0};
    uint8_t found[sizeof expected];
    sqlite3_file *file = NULL;
    sqlite3_file_control(tables->database, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    TL_TRY(check(tables, file->pMethods->xRead(file, found, sizeof found, PAGE_SIZE_AT), error));
    if (memcmp(found, expected, sizeof found) != 0) {
        return TL_DAMAGED(tables->folder, error, "its header has the wrong page size or mode");
    }
    return TL_OK;
}

// No view, trigger or computed column can then run on our behalf.
static tl_status check_shapes(tl_tables *tables, tl_error *error) {
    sqlite3_stmt *answer = NULL;
    tl_status status = ask(tables, "SELECT sql FROM sqlite_schema ORDER BY rowid", &answer, error);
    bool same = true;
    for (int i = 0; i < TL_SHEET_COUNT && status == TL_OK && same; i++) {
        const char *found = (const char *)sqlite3_column_text(answer, 0);
        same = found != NULL && strcmp(found, shapes[i].definition) == 0 &&
               sqlite3_step(answer) == (i + 1 < TL_SHEET_COUNT ? SQLITE_ROW : SQLITE_DONE);
    }
    sqlite3_finalize(answer);
    return same ? status : TL_DAMAGED(tables->folder, error, "its tables are not those of a world");
}

tl_status tl_tables_check(tl_tables *tables, tl_error *error) {
    sqlite3_stmt *answer = NULL;
    tl_status status = ask(tables, "PRAGMA quick_check(1)", &answer, error);
    const char *verdict = status == TL_OK ? (const char *)sqlite3_column_text(answer, 0) : NULL;
    if (verdict != NULL && strcmp(verdict, "ok") != 0) {
        const char *line = strrchr(verdict, '\n');
        status = TL_DAMAGED(tables->folder, error, "%s", line != NULL ? line + 1 : verdict);
    }
    sqlite3_finalize(answer);
    return status;
}

// ---- Opening

static const struct {
    const char *query;
    const char *pragmas;
} accesses[] = {
    [TL_AT_REST] = {"mode=ro&immutable=1", ""},
    // With a lock that is its own and yet no lock, SQLite keeps its index of the log in memory.
    [TL_AS_LEFT] = {"mode=ro&vfs=unix-none", "PRAGMA locking_mode = EXCLUSIVE"},
    [TL_BESIDE_WRITER] = {"mode=ro", ""},
    // A writer seldom reads, and the usual 2 MB of cache would be most of what a scene costs.
    [TL_WRITING] = {"mode=rw", "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;"
                               "PRAGMA journal_size_limit = 8388608; PRAGMA cache_size = 32"},
    [TL_DRAFTING] = {"mode=rw", "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = MEMORY;"
                                "PRAGMA synchronous = OFF; PRAGMA page_size = 4096;"
                                "PRAGMA auto_vacuum = INCREMENTAL"},
};

static tl_status connect_to(tl_tables *tables, tl_access access, tl_error *error) {
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, "file:");
    for (const char *at = tables->folder->path; *at != '\0'; at++) {
        sqlite3_str_appendf(text, *at == '/' ? "/" : "%%%02X", (unsigned char)*at);
    }
    sqlite3_str_appendf(text, "/%s?%s", access == TL_DRAFTING ? TL_DRAFT_FILE : TL_DATABASE_FILE,
                        accesses[access].query);
    char *uri = sqlite3_str_finish(text);
    if (uri == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    int code = sqlite3_open_v2(uri, &tables->database, flags, NULL);
    sqlite3_free(uri);
    return check(tables, code, error);
}

static void distrust(sqlite3 *database) {
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, TL_MAX_ROW + PAGE_SIZE);
    sqlite3_limit(database, SQLITE_LIMIT_SQL_LENGTH, PAGE_SIZE);
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
}

static tl_status make_tables(tl_tables *tables, tl_error *error) {
    char sql[128];
    sqlite3_snprintf(sizeof sql, sql, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                     APPLICATION_ID, TL_FORMAT_VERSION);
    TL_TRY(run(tables, sql, error));
    for (int i = 0; i < TL_SHEET_COUNT; i++) {
        TL_TRY(run(tables, shapes[i].definition, error));
    }
    return TL_OK;
}

tl_status tl_tables_finish_draft(tl_tables *tables, tl_error *error) {
    return run(tables, "PRAGMA journal_mode = WAL", error);
}

static tl_status set_up(tl_tables *tables, tl_access access, tl_error *error) {
    TL_TRY(connect_to(tables, access, error));
    distrust(tables->database);
    sqlite3_busy_timeout(tables->database, PATIENCE);
    TL_TRY(run(tables, accesses[access].pragmas, error));
    if (access == TL_DRAFTING) {
        return make_tables(tables, error);
    }
    TL_TRY(check_version(tables, error));
    TL_TRY(check_header(tables, error));
    TL_TRY(run(tables, "PRAGMA cell_size_check = ON; PRAGMA mmap_size = 0", error));
    TL_TRY(check_shapes(tables, error));
    if (access == TL_WRITING) {
        sqlite3_wal_hook(tables->database, note_commit, tables);
        sqlite3_db_config(tables->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    }
    return TL_OK;
}

tl_status tl_tables_open(tl_tables **tables, const tl_world_folder *folder, tl_access access,
                         tl_error *error) {
    tl_tables *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    made->folder = folder;
    made->writes = access == TL_WRITING || access == TL_DRAFTING;
    tl_status status = set_up(made, access, error);
    if (status != TL_OK) {
        tl_tables_close(made);
        return status;
    }
    *tables = made;
    return TL_OK;
}

void tl_tables_close(tl_tables *tables) {
    if (tables == NULL) {
        return;
    }
    for (int sheet = 0; sheet < TL_SHEET_COUNT; sheet++) {
        for (int what = 0; what < VERB_COUNT; what++) {
            sqlite3_finalize(tables->statements[sheet][what]);
        }
    }
    sqlite3_close(tables->database);
    free(tables->bytes);
    free(tables);
}
