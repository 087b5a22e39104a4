#include "host/card_file.h"

#include "base/error.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_SERIAL ((INT64_C(1) << 48) - 1)

enum {
    PATIENCE_MILLISECONDS = 1000 // with a backup that is reading it
};

static tl_status fail(const tl_card_file *self, tl_error *error) {
    int code = sqlite3_errcode(self->database);
    return TL_FAIL(error,
                   code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? TL_MALFORMED : TL_SYSTEM,
                   "cannot use %s: %s", self->path, sqlite3_errmsg(self->database));
}

static tl_status execute(tl_card_file *self, const char *sql, tl_error *error) {
    if (sql == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (sqlite3_exec(self->database, sql, NULL, NULL, NULL) == SQLITE_OK) {
        return TL_OK;
    }
    tl_status status = fail(self, error);
    (void)sqlite3_exec(self->database, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

void tl_card_file_close(tl_card_file *file) {
    (void)sqlite3_close(file->database); // all has been synced
    file->database = NULL;
}

static tl_status open_database(tl_card_file *self, tl_error *error) {
    if (self->database != NULL) {
        return TL_OK;
    }
    int made = open(self->path, O_CREAT | O_RDONLY | O_CLOEXEC, 0600); // SQLite would use 0644
    if (made >= 0) {
        close(made);
    }
    tl_status status =
        sqlite3_open_v2(self->path, &self->database, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK
            ? TL_OK
            : fail(self, error);
    if (status == TL_OK) {
        (void)sqlite3_busy_timeout(self->database, PATIENCE_MILLISECONDS);
        status = execute(self,
                         "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; BEGIN;"
                         "CREATE TABLE IF NOT EXISTS scenes (name TEXT PRIMARY KEY, type, uid,"
                         "  number, serial, capacity, public, awake);"
                         "CREATE TABLE IF NOT EXISTS spent (id INTEGER PRIMARY KEY, serial);"
                         "COMMIT",
                         error);
    }
    if (status != TL_OK) {
        tl_card_file_close(self);
    }
    return status;
}

// ---- Reading

static bool read_text(sqlite3_stmt *row, int column, char *text, size_t room) {
    const char *found = (const char *)sqlite3_column_text(row, column);
    return found != NULL && (size_t)snprintf(text, room, "%s", found) < room;
}

static bool read_card(sqlite3_stmt *row, tl_scene_card *card) {
    int64_t number = sqlite3_column_int64(row, 3);
    int64_t serial = sqlite3_column_int64(row, 4);
    *card = (tl_scene_card){
        .scene = {.uid = (uint64_t)sqlite3_column_int64(row, 2),
                  .number = (uint16_t)number,
                  .serial = (uint64_t)serial,
                  .capacity = (uint32_t)sqlite3_column_int64(row, 5),
                  .is_public = sqlite3_column_int(row, 6) != 0},
        .awake = sqlite3_column_int(row, 7) != 0,
    };
    tl_scene_info *scene = &card->scene;
    return read_text(row, 0, scene->name, sizeof scene->name) &&
           read_text(row, 1, scene->type, sizeof scene->type) &&
           tl_scene_check_name(scene->name, NULL) == TL_OK && number > 0 && number <= UINT16_MAX &&
           serial >= 0 && serial <= MAX_SERIAL;
}

static tl_status read_spent(tl_card_file *self, uint64_t *spent_serial, tl_error *error) {
    sqlite3_stmt *row = NULL;
    bool read = sqlite3_prepare_v2(self->database, "SELECT max(serial) FROM spent", -1, &row,
                                   NULL) == SQLITE_OK &&
                sqlite3_step(row) == SQLITE_ROW;
    tl_status status = read ? TL_OK : fail(self, error);
    *spent_serial = read ? (uint64_t)(sqlite3_column_int64(row, 0) & MAX_SERIAL) : 0;
    (void)sqlite3_finalize(row);
    return status;
}

tl_status tl_card_file_read(tl_card_file *file, uint64_t *spent_serial,
                            tl_status (*take)(void *context, const tl_scene_card *card,
                                              tl_error *error),
                            void *context, tl_error *error) {
    if (access(file->path, F_OK) != 0) {
        return TL_FAIL(error, TL_NOT_FOUND, "%s is missing", file->path);
    }
    TL_TRY(open_database(file, error));
    TL_TRY(read_spent(file, spent_serial, error));
    sqlite3_stmt *row = NULL;
    int step = sqlite3_prepare_v2(file->database,
                                  "SELECT name, type, uid, number, serial, capacity, public, awake "
                                  "FROM scenes",
                                  -1, &row, NULL);
    tl_status status = step == SQLITE_OK ? TL_OK : fail(file, error);
    while (status == TL_OK && (step = sqlite3_step(row)) != SQLITE_DONE) {
        tl_scene_card card;
        status = step != SQLITE_ROW ? fail(file, error)
                 : read_card(row, &card)
                     ? take(context, &card, error)
                     : TL_FAIL(error, TL_MALFORMED, "%s is damaged", file->path);
    }
    (void)sqlite3_finalize(row);
    return status;
}

// ---- Writing. %Q quotes.

static tl_status write_and_free(tl_card_file *self, char *sql, tl_error *error) {
    tl_status status = open_database(self, error);
    status = status == TL_OK ? execute(self, sql, error) : status;
    sqlite3_free(sql);
    return status;
}

tl_status tl_card_file_put(tl_card_file *file, const tl_scene_card *card, tl_error *error) {
    const tl_scene_info *scene = &card->scene;
    char *sql =
        sqlite3_mprintf("REPLACE INTO scenes VALUES (%Q, %Q, %lld, %d, %lld, %u, %d, %d)",
                        scene->name, scene->type, (long long)scene->uid, scene->number,
                        (long long)scene->serial, scene->capacity, scene->is_public, card->awake);
    return write_and_free(file, sql, error);
}

tl_status tl_card_file_strike(tl_card_file *file, const char *name, uint64_t spent_serial,
                              tl_error *error) {
    char *sql = sqlite3_mprintf("BEGIN; DELETE FROM scenes WHERE name = %Q;"
                                "REPLACE INTO spent VALUES (0, %lld); COMMIT",
                                name, (long long)spent_serial);
    return write_and_free(file, sql, error);
}
