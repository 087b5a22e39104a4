// Writing an archive and reading it back, alone and beside its writer.
#include "support/annals.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LARGE = 700000 // a snapshot of three chunks
};

static const tl_retention least = {0, 0};

static size_t snapshot_count(const tl_archive *archive) {
    size_t count = 0;
    tl_archive_snapshots(archive, &count);
    return count;
}

static void write_some(tl_archive *archive) {
    assert_ok(annals_append(archive, 120, &error));
    assert_ok(annals_snapshot(archive, LARGE, &error));
    assert_ok(annals_append(archive, 30, &error));
}

static void write_and_die(void) {
    write_some(annals_begin("world"));
}

static void write_and_close(void) {
    tl_archive *archive = annals_begin("world");
    write_some(archive);
    assert_ok(tl_archive_close(archive, &error));
}

static void put_key(const char *folder, const char *text) {
    folder_image key = {{{"token.key", (uint8_t *)text, strlen(text)}}, 1};
    image_put(&key, folder);
}

TEST(what_is_written_is_read_back) {
    const char *folder = "odd/a b?c#d%41 é";
    tl_archive *archive = annals_begin(folder);
    write_some(archive);
    assert_ok(annals_snapshot(archive, 0, &error));
    assert_ok(annals_verify(archive, &error));
    assert_ok(tl_archive_close(archive, &error));

    archive = annals_resume(folder);
    assert_int_equal(snapshot_count(archive), 3);
    assert_ok(annals_append(archive, 1, &error));
    tl_stretch stretch;
    assert_fails(TL_NOT_FOUND, "ends at tick 1510",
                 tl_archive_read_stretch(archive, 152, &stretch, &error));
    assert_fails(TL_RANGE, "begins at tick 0",
                 tl_archive_read_stretch(archive, 0, &stretch, &error));
    assert_ok(tl_archive_close(archive, &error));
    assert_int_equal(annals_end(folder), 151);
}

static void look_without_touching(void (*writer)(void)) {
    run_apart(writer);
    folder_image image = image_take("world");
    assert_int_equal(image_file(&image, "world.db-wal") != NULL, writer == write_and_die);
    assert_int_equal(annals_end("world"), 150);
    tl_archive *archive = tl_archive_claim("world", NULL);
    assert_ok(annals_verify(archive, &error));
    assert_fails(TL_INVALID, "not open for writing", annals_append(archive, 1, &error));
    assert_ok(tl_archive_close(archive, &error));
    assert_untouched(&image, "world");
    image_free(&image);
}

TEST(reading_a_closed_world_touches_nothing) {
    look_without_touching(write_and_close);
}

TEST(a_killed_writer_loses_nothing_and_reading_touches_nothing) {
    look_without_touching(write_and_die);
}

TEST(files_are_for_their_owner_alone) {
    mode_t mask = umask(0);
    tl_archive *archive = annals_begin("w");
    umask(mask);
    const char *paths[] = {"w", "w/world.db", "w/world.db-wal", "w/world.db-shm", "w/world.synced"};
    for (size_t i = 0; i < TL_COUNT_OF(paths); i++) {
        struct stat facts;
        assert_int_equal(stat(paths[i], &facts), 0);
        assert_int_equal(facts.st_mode & 077, 0);
    }
    assert_ok(tl_archive_close(archive, &error));
}

TEST(a_folder_without_a_world_is_not_found) {
    assert_gives_nothing(TL_NOT_FOUND, "no folder world", tl_archive_claim("world", &error));
    folder_image image = {{{"token.key", (uint8_t *)"k", 1}, {"world.db.new", (uint8_t *)"x", 1}},
                          2};
    image_put(&image, "world");
    assert_gives_nothing(TL_NOT_FOUND, "holds no world", tl_archive_open("world", &error));
    assert_gives_nothing(TL_NOT_FOUND, "holds no world", tl_archive_claim("world", &error));
    assert_untouched(&image, "world");
    write_and_close();
    assert_gives_nothing(TL_REFUSED, "already holds a world", annals_create("world", &error));
    assert_int_equal(annals_end("world"), 150);
}

static void fail_to_claim(void) {
    assert_gives_nothing(TL_REFUSED, "in use by another server", tl_archive_claim("world", &error));
}

TEST(a_second_claim_is_refused) {
    tl_archive *archive = annals_begin("world");
    fail_to_claim();
    run_apart(fail_to_claim);
    write_some(archive);
    assert_ok(tl_archive_close(archive, &error));
    assert_ok(tl_archive_close(annals_resume("world"), &error));
}

TEST(an_append_is_all_or_nothing) {
    tl_archive *archive = annals_begin("world");
    tl_stretch stretches[] = {{.position = 1}, {.position = 3}};
    assert_fails(TL_INVALID, "3 was appended where 2 is due",
                 tl_archive_append(archive, stretches, 2, &error));
    assert_int_equal(tl_archive_end(archive).position, 0);
    assert_int_equal(annals_end("world"), 0);
    assert_ok(annals_append(archive, 2, &error));
    assert_ok(tl_archive_close(archive, &error));
    assert_int_equal(annals_end("world"), 2);
}

TEST(a_snapshot_counts_once_it_is_whole) {
    tl_archive *archive = annals_begin("world");
    assert_ok(annals_append(archive, 5, &error));
    tl_packed_snapshot *packed = annals_pack(archive, LARGE);
    int steps = 0;
    for (bool done = false; !done; steps++) {
        tl_archive *reader = tl_archive_open("world", NULL);
        assert_int_equal(snapshot_count(reader), 1);
        assert_ok(tl_archive_close(reader, &error));
        assert_ok(annals_append(archive, 1, &error));
        assert_ok(annals_prune(archive, least, &error));
        assert_ok(tl_archive_add_snapshot(archive, packed, &done, &error));
    }
    tl_packed_snapshot_destroy(packed);
    assert_int_equal(steps, 3);
    assert_ok(annals_snapshot(archive, 10, &error));
    assert_ok(annals_snapshot(archive, 20, &error)); // in its place
    assert_int_equal(snapshot_count(archive), 3);
    assert_ok(annals_verify(archive, &error));
    assert_ok(tl_archive_close(archive, &error));
    assert_int_equal(annals_end("world"), 8);
}

TEST(a_reader_outlasts_writers_that_come_and_go) {
    write_and_close();
    tl_archive *early = tl_archive_open("world", NULL);
    tl_archive *writer = annals_resume("world");
    tl_archive *late = tl_archive_open("world", NULL);
    for (int round = 0; round < 3; round++) {
        write_some(writer);
        assert_ok(annals_prune(writer, (tl_retention){UINT64_MAX, UINT64_MAX}, &error));
        assert_ok(tl_archive_close(writer, &error));
        writer = annals_resume("world");
        if (round == 0) {
            assert_ok(annals_verify(early, &error));
            assert_ok(annals_verify(late, &error));
        }
    }
    assert_int_equal(tl_archive_end(early).position, 150);
    assert_int_equal(tl_archive_end(late).position, 150);

    assert_ok(annals_prune(writer, least, &error));
    tl_stretch stretch;
    assert_fails(TL_STALE, "has since dropped", annals_verify(late, &error));
    assert_fails(TL_STALE, "has since dropped", tl_archive_read_stretch(late, 1, &stretch, &error));
    assert_ok(tl_archive_close(early, &error));
    assert_ok(tl_archive_close(late, &error));
    assert_ok(tl_archive_close(writer, &error));
    assert_int_equal(annals_end("world"), 600);
}

// SQLite's shell would take this lock as it closed, and with it would delete the log.
static void fail_to_lock(void) {
    struct flock all = {.l_type = F_WRLCK, .l_start = 0x40000002, .l_len = 510};
    assert_int_equal(fcntl(open("world/world.db", O_RDWR), F_SETLK, &all), -1);
    assert_int_equal(errno, EAGAIN);
}

TEST(closing_a_reader_leaves_the_writer_its_lock) {
    run_apart(write_and_die);
    tl_archive *early = tl_archive_open("world", NULL);
    tl_archive *writer = annals_resume("world");
    assert_ok(tl_archive_close(early, &error));
    assert_int_equal(annals_end("world"), 150);
    run_apart(fail_to_lock);
    assert_ok(tl_archive_close(writer, &error));
    assert_int_equal(access("world/world.db-wal", F_OK), -1);
}

TEST(an_idle_reader_does_not_make_the_log_grow) {
    tl_archive *writer = annals_begin("world");
    write_some(writer);
    tl_archive *reader = tl_archive_open("world", NULL);
    assert_ok(annals_verify(reader, &error));
    for (int second = 0; second < 500; second++) {
        assert_ok(annals_append(writer, 20, &error));
        assert_ok(tl_archive_sync(writer, &error));
    }
    struct stat log;
    assert_int_equal(stat("world/world.db-wal", &log), 0);
    assert_in_range(log.st_size, 1, 5 << 20);
    assert_ok(annals_verify(reader, &error));
    assert_ok(tl_archive_close(reader, &error));
    assert_ok(tl_archive_close(writer, &error));
}

static atomic_bool stopping;

static void *keep_writing(void *unused) {
    while (!stopping) {
        tl_archive *writer = annals_resume("world");
        for (int i = 0; i < 5; i++) {
            assert_ok(annals_append(writer, 20, &error));
            assert_ok(annals_snapshot(writer, 30000, &error));
            assert_ok(annals_prune(writer, (tl_retention){300, UINT64_MAX}, &error));
            assert_ok(tl_archive_sync(writer, &error));
        }
        assert_ok(tl_archive_close(writer, &error));
    }
    return unused;
}

static void keep_reading(void) {
    uint64_t reached = 0;
    for (int round = 0; round < 60; round++) {
        tl_error failure = {0};
        tl_archive *reader = tl_archive_open("world", &failure);
        require(reader != NULL, "%s", failure.message);
        assert_true(tl_archive_end(reader).position >= reached);
        reached = tl_archive_end(reader).position;
        tl_status status = annals_verify(reader, &failure);
        require(status == TL_OK || status == TL_STALE, "%s", failure.message);
        assert_ok(tl_archive_copy(reader, "copy", NULL, &error));
        assert_true(annals_end("copy") >= reached);
        remove_tree("copy");
        assert_ok(tl_archive_close(reader, &error));
    }
}

TEST(readers_work_beside_a_busy_writer_in_another_thread) {
    write_and_close();
    stopping = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_writing, NULL), 0);
    keep_reading();
    stopping = true;
    pthread_join(thread, NULL);
}

static void read_and_kill_a_writer(void) {
    pid_t writer = fork();
    if (writer == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        keep_writing(NULL);
    }
    assert_true(writer > 0);
    keep_reading();
    kill(writer, SIGKILL);
    int status = 0;
    assert_int_equal(waitpid(writer, &status, 0), writer);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

TEST(readers_work_beside_a_busy_writer_in_another_process) {
    write_and_close();
    stopping = false;
    run_apart(read_and_kill_a_writer);
    assert_true(annals_end("world") > 150);
}

TEST(a_copy_takes_the_key_along) {
    put_key("world", "secret");
    write_and_close();
    tl_archive *reader = tl_archive_open("world", NULL);
    assert_ok(tl_archive_copy(reader, "copy", NULL, &error));
    assert_fails(TL_REFUSED, "copy already holds a world",
                 tl_archive_copy(reader, "copy", NULL, &error));
    assert_int_equal(annals_end("copy"), 150);
    folder_image image = image_take("copy");
    assert_int_equal(image.count, 3);
    assert_memory_equal(image_file(&image, "token.key")->data, "secret", 6);
    image_free(&image);
    struct stat facts;
    assert_int_equal(stat("copy/token.key", &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);

    put_key("other", "public");
    image = image_take("other");
    assert_fails(TL_REFUSED, "another token.key", tl_archive_copy(reader, "other", NULL, &error));
    assert_untouched(&image, "other");
    image_free(&image);
    assert_ok(tl_archive_close(reader, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(what_is_written_is_read_back),
        SCRATCH_TEST(reading_a_closed_world_touches_nothing),
        SCRATCH_TEST(a_killed_writer_loses_nothing_and_reading_touches_nothing),
        SCRATCH_TEST(files_are_for_their_owner_alone),
        SCRATCH_TEST(a_folder_without_a_world_is_not_found),
        SCRATCH_TEST(a_second_claim_is_refused),
        SCRATCH_TEST(an_append_is_all_or_nothing),
        SCRATCH_TEST(a_snapshot_counts_once_it_is_whole),
        SCRATCH_TEST(a_reader_outlasts_writers_that_come_and_go),
        SCRATCH_TEST(closing_a_reader_leaves_the_writer_its_lock),
        SCRATCH_TEST(an_idle_reader_does_not_make_the_log_grow),
        SCRATCH_TEST(readers_work_beside_a_busy_writer_in_another_thread),
        SCRATCH_TEST(readers_work_beside_a_busy_writer_in_another_process),
        SCRATCH_TEST(a_copy_takes_the_key_along),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
