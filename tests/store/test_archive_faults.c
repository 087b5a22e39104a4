// An archive on a disk that fails it, and in a folder that has been meddled with.
#include "base/hash.h"
#include "support/annals.h"

#include <errno.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGE = 700000,
    NOBODY = 65534,
};

// 20 stretches are synced, and 10 more are not.
static tl_archive *write_some(void) {
    tl_archive *archive = annals_begin("world");
    assert_ok(annals_append(archive, 20, &error));
    assert_ok(annals_snapshot(archive, 5000, &error));
    assert_ok(tl_archive_sync(archive, &error));
    assert_ok(annals_append(archive, 10, &error));
    return archive;
}

static void write_and_die(void) {
    write_some();
}

static void write_and_close(void) {
    assert_ok(tl_archive_close(write_some(), &error));
}

static void assert_refused(tl_status status, const char *words) {
    folder_image image = image_take("world");
    assert_gives_nothing(status, words, tl_archive_open("world", &error));
    assert_gives_nothing(status, words, tl_archive_claim("world", &error));
    assert_null(annals_create("world", NULL));
    assert_untouched(&image, "world");
    image_free(&image);
}

// ---- Files that are missing or changed

TEST(an_empty_or_missing_database_is_damage) {
    run_apart(write_and_die);
    assert_int_equal(truncate("world/world.db", 0), 0);
    assert_refused(TL_MALFORMED, "world/world.db is damaged: it is cut short, at 0 bytes");
    const char *files[] = {"world/world.db", "world/world.db-wal", "world/world.db-shm"};
    for (size_t i = 0; i < TL_COUNT_OF(files); i++) {
        assert_int_equal(unlink(files[i]), 0);
        assert_refused(TL_MALFORMED, "world/world.db is missing");
    }
}

TEST(a_log_that_has_lost_what_was_synced_is_damage) {
    run_apart(write_and_die);
    assert_int_equal(truncate("world/world.db-wal", 20000), 0);
    assert_refused(TL_MALFORMED, "world/world.db-wal is damaged or cut short");
    assert_int_equal(unlink("world/world.db-wal"), 0);
    assert_refused(TL_MALFORMED, "world/world.db-wal is missing");
    assert_int_equal(unlink("world/world.synced"), 0); // as the message says
    assert_int_equal(annals_end("world"), 0);
}

TEST(a_damaged_or_missing_mark_alone_does_no_harm) {
    write_and_close();
    for (int size = 17; size >= -1; size--) {
        const char *mark = "world/world.synced";
        FILE *file = fopen(mark, "w");
        fprintf(file, "%.*s", TL_MAX(size, 0), "no position at all");
        fclose(file);
        assert_true(size >= 0 || unlink(mark) == 0);
        assert_ok(tl_archive_close(annals_resume("world"), &error));
        assert_int_equal(annals_end("world"), 30);
    }
}

static void meddle(const char *sql) {
    sqlite3 *database = NULL;
    assert_int_equal(sqlite3_open("world/world.db", &database), SQLITE_OK);
    require(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK, "%s",
            sqlite3_errmsg(database));
    sqlite3_close(database);
}

TEST(a_newer_version_is_named_whatever_its_tables_are) {
    write_and_close();
    meddle("PRAGMA user_version = 2; DROP TABLE snapshots; PRAGMA writable_schema = ON;"
           "UPDATE sqlite_schema SET sql = 'CREATE MARVEL journal' WHERE name = 'journal'");
    assert_refused(TL_REFUSED, "newer Tellus: its format is version 2");
}

TEST(another_program_s_database_is_refused) {
    assert_int_equal(mkdir("world", 0700), 0);
    meddle("CREATE TABLE recipes (name)");
    assert_refused(TL_MALFORMED, "is not a Tellus world");
}

TEST(nothing_in_a_database_is_run) {
    const char *traps[] = {
        ("DROP TABLE journal; CREATE VIEW journal AS WITH RECURSIVE n(i) AS "
         "(SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i AS rowid FROM n"),
        "CREATE TRIGGER t AFTER INSERT ON journal BEGIN DELETE FROM chunks; END",
        "ALTER TABLE journal ADD COLUMN large AS (zeroblob(1e9))",
    };
    for (size_t i = 0; i < TL_COUNT_OF(traps); i++) {
        remove_tree("world");
        write_and_close();
        meddle(traps[i]);
        assert_refused(TL_MALFORMED, "its tables are not those of a world");
    }
}

TEST(a_checksum_covers_every_column) {
    const char *changes[] = {
        "UPDATE journal SET last_tick = 0 WHERE position = 5",
        "UPDATE journal SET time = 0 WHERE position = 5",
        "DELETE FROM journal WHERE position = 5",
        ("UPDATE OR REPLACE journal SET position = 6 WHERE position = 5; "
         "INSERT INTO journal SELECT 5, last_tick, time, checksum, bytes FROM journal WHERE rowid "
         "= 6"),
        "UPDATE scripts SET named_by = 9",
        "DELETE FROM scripts",
        "UPDATE snapshots SET tick = 7 WHERE position = 20",
        "UPDATE snapshots SET size = 4e9",
        "UPDATE chunks SET id = -id; UPDATE chunks SET id = 3 + id",
        "DELETE FROM chunks WHERE id = 2",
    };
    for (size_t i = 0; i < TL_COUNT_OF(changes); i++) {
        remove_tree("world");
        write_and_close();
        meddle(changes[i]);
        tl_error failure = {0};
        tl_archive *archive = tl_archive_open("world", &failure);
        if (archive != NULL) {
            assert_int_equal(annals_verify(archive, &failure), TL_MALFORMED);
            assert_fails(TL_MALFORMED, "damaged", tl_archive_copy(archive, "copy", NULL, &error));
            assert_int_equal(access("copy", F_OK), -1);
        }
        require(strstr(failure.message, "world/world.db is damaged") != NULL, "%s", changes[i]);
        assert_ok(tl_archive_close(archive, &error));
    }
}

// Forges the checksum too, as docs/format.md describes it.
static void state_size(int64_t size) {
    sqlite3 *database = NULL;
    sqlite3_stmt *row = NULL;
    sqlite3_open("world/world.db", &database);
    sqlite3_prepare_v2(database, "SELECT * FROM snapshots WHERE position = 20", -1, &row, NULL);
    assert_int_equal(sqlite3_step(row), SQLITE_ROW);
    int64_t numbers[9];
    for (int i = 0; i < 9; i++) {
        numbers[i] = i == 4 ? size : sqlite3_column_int64(row, i);
    }
    sqlite3_finalize(row);
    sqlite3_close(database);
    char sql[128];
    snprintf(sql, sizeof sql, "UPDATE snapshots SET size = %lld, checksum = %lld WHERE rowid = 20",
             (long long)size,
             (long long)tl_hash_bytes(tl_hash_bytes(2, numbers, sizeof numbers), NULL, 0));
    meddle(sql);
}

TEST(a_false_size_allocates_nothing) {
    write_and_close();
    const int64_t sizes[] = {0, 4999, 5001, (int64_t)TL_MAX_SNAPSHOT};
    for (size_t i = 0; i < TL_COUNT_OF(sizes); i++) {
        state_size(sizes[i]);
        tl_archive *archive = tl_archive_open("world", NULL);
        tl_writer read = {.allocator = &(tl_allocator){0}};
        assert_fails(
            TL_MALFORMED, "snapshot of tick 200 does not unpack",
            tl_archive_read_snapshot(archive, (tl_snapshot_info){.position = 20}, &read, &error));
        assert_in_range(read.capacity, 0, 1 << 20);
        tl_writer_free(&read);
        assert_ok(tl_archive_close(archive, &error));
    }
    state_size(-1);
    assert_refused(TL_MALFORMED, "makes no sense");
}

TEST(only_regular_files_are_opened) {
    write_and_close();
    assert_int_equal(mkfifo("world/world.db-wal", 0600), 0);
    assert_gives_nothing(TL_REFUSED, "wal is not a regular file", tl_archive_open("world", &error));
    assert_gives_nothing(TL_SYSTEM, "Not a directory", tl_archive_open("world/world.db", &error));
    assert_gives_nothing(TL_SYSTEM, "Not a directory", annals_create("world/world.db/a", &error));
}

// ---- A read-only folder

// Root may write anywhere, so it first becomes someone else.
static void use_without_writing(void) {
    assert_true(geteuid() != 0 || (setgid(NOBODY) == 0 && setuid(NOBODY) == 0));
    assert_int_equal(annals_end("world"), 30);
    assert_gives_nothing(TL_REFUSED, "world is read-only", tl_archive_claim("world", &error));
    assert_gives_nothing(TL_SYSTEM, "cannot make the folder world/inner: Permission denied",
                         annals_create("world/inner", &error));
}

TEST(a_read_only_folder_can_be_read_and_not_claimed) {
    void (*writers[])(void) = {write_and_close, write_and_die};
    for (size_t i = 0; i < TL_COUNT_OF(writers); i++) {
        run_apart(writers[i]);
        folder_image image = image_take("world");
        for (size_t j = 0; j < image.count; j++) {
            char path[64];
            snprintf(path, sizeof path, "world/%s", image.files[j].name);
            assert_int_equal(chmod(path, 0444), 0);
        }
        assert_int_equal(chmod("world", 0555), 0);
        run_apart(use_without_writing);
        assert_untouched(&image, "world");
        image_free(&image);
        assert_int_equal(chmod("world", 0700), 0);
        remove_tree("world");
    }
}

// ---- A full disk

static int writes_left = -1; // before the disk is full; below zero, it never is

static ssize_t write_sparingly(int file, const void *data, size_t size, off_t offset) {
    if (writes_left == 0) {
        errno = ENOSPC;
        return -1;
    }
    writes_left -= writes_left > 0;
    return pwrite(file, data, size, offset);
}

static int ration_writes(void **state) {
    (void)state;
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    system->xSetSystemCall(system, "pwrite", (sqlite3_syscall_ptr)write_sparingly);
    system->xSetSystemCall(system, "pwrite64", (sqlite3_syscall_ptr)write_sparingly);
    return 0;
}

static void assert_full(const tl_error *failure) {
    require(failure->status == TL_FULL && strstr(failure->message, "the disk is full") != NULL,
            "with a full disk: %s", failure->message);
}

static tl_status work(tl_archive *archive, tl_error *error) {
    tl_status status = tl_archive_begin_writing(archive, error);
    for (int i = 0; i < 2 && status == TL_OK; i++) {
        bool worked = annals_append(archive, 3, error) == TL_OK &&
                      annals_snapshot(archive, 9000, error) == TL_OK &&
                      annals_prune(archive, (tl_retention){0, 0}, error) == TL_OK;
        status = worked ? tl_archive_sync(archive, error) : error->status;
    }
    return status;
}

TEST(a_disk_that_fills_at_any_write_is_named_and_loses_nothing) {
    write_and_close();
    folder_image image = image_take("world");
    int failures = 0;
    for (bool failed = true; failed; failures += failed) {
        image_put(&image, "world");
        tl_archive *archive = tl_archive_claim("world", NULL);
        tl_error failure = {0};
        writes_left = failures;
        failed = work(archive, &failure) != TL_OK;
        if (failed) {
            assert_full(&failure);
        }
        if (failures % 2 == 0) { // room is made, and the same writer goes on
            writes_left = -1;
            assert_ok(work(archive, &error));
        }
        uint64_t end = tl_archive_end(archive).position;
        assert_ok(tl_archive_close(archive, &error));
        assert_int_equal(annals_end("world"), end);
        writes_left = -1;
        assert_ok(tl_archive_close(annals_resume("world"), &error));
    }
    assert_true(failures > 50);
    image_free(&image);
}

TEST(a_new_folder_is_whole_or_holds_no_world) {
    write_and_close();
    for (int copying = 0; copying < 2; copying++) {
        tl_error failure = {.status = TL_FULL};
        for (int allowed = 0; failure.status != TL_OK; allowed++) {
            tl_archive *archive = copying ? tl_archive_open("world", NULL) : NULL;
            writes_left = allowed;
            bool made = copying ? tl_archive_copy(archive, "new", NULL, &failure) == TL_OK
                                : (archive = annals_create("new", &failure)) != NULL;
            writes_left = -1;
            assert_ok(tl_archive_close(archive, &error));
            if (made) {
                assert_true(allowed > 5);
                failure.status = TL_OK;
            } else {
                assert_full(&failure);
            }
            if (made || access("new", F_OK) == 0) {
                assert_int_equal(annals_end("new"), copying ? 30 : 0);
            }
            remove_tree("new");
        }
    }
}

static void outgrow_a_limit(void) {
    signal(SIGXFSZ, SIG_IGN);
    tl_archive *archive = write_some();
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGE, LARGE}), 0);
    assert_fails(TL_FULL, "File too large", annals_snapshot(archive, LARGE, &error));
    assert_fails(TL_FULL, "File too large", annals_append(archive, 1000, &error));
    uint64_t end = tl_archive_end(archive).position;
    assert_ok(tl_archive_close(archive, &error));
    assert_int_equal(annals_end("world"), end);
}

TEST(a_limit_on_the_size_of_files_is_named) {
    run_apart(outgrow_a_limit);
    assert_true(annals_end("world") >= 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(an_empty_or_missing_database_is_damage),
        SCRATCH_TEST(a_log_that_has_lost_what_was_synced_is_damage),
        SCRATCH_TEST(a_damaged_or_missing_mark_alone_does_no_harm),
        SCRATCH_TEST(a_newer_version_is_named_whatever_its_tables_are),
        SCRATCH_TEST(another_program_s_database_is_refused),
        SCRATCH_TEST(nothing_in_a_database_is_run),
        SCRATCH_TEST(a_checksum_covers_every_column),
        SCRATCH_TEST(a_false_size_allocates_nothing),
        SCRATCH_TEST(only_regular_files_are_opened),
        SCRATCH_TEST(a_read_only_folder_can_be_read_and_not_claimed),
        SCRATCH_TEST(a_disk_that_fills_at_any_write_is_named_and_loses_nothing),
        SCRATCH_TEST(a_new_folder_is_whole_or_holds_no_world),
        SCRATCH_TEST(a_limit_on_the_size_of_files_is_named),
    };
    return cmocka_run_group_tests(tests, ration_writes, NULL);
}
