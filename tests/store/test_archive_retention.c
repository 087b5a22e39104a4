// What pruning keeps, and that an archive's files stop growing.
#include "support/annals.h"

enum {
    SNAPSHOT = 300000, // bytes
    MEGABYTE = 1 << 20,
};

static const tl_retention unlimited = {UINT64_MAX, UINT64_MAX};

static const tl_snapshot_info *oldest(const tl_archive *archive) {
    return tl_archive_snapshots(archive, &(size_t){0});
}

static void live(tl_archive *archive, uint64_t seconds, size_t size, tl_retention retention) {
    assert_ok(annals_append(archive, seconds, &error));
    assert_ok(annals_snapshot(archive, size, &error));
    assert_ok(annals_prune(archive, retention, &error));
    assert_ok(tl_archive_sync(archive, &error));
}

static uint64_t size_when_closed(tl_archive *archive) {
    assert_ok(annals_verify(archive, &error));
    assert_ok(tl_archive_close(archive, &error));
    return folder_size("world");
}

TEST(snapshots_thin_out_with_age_and_no_history_is_lost) {
    tl_archive *archive = annals_begin("world");
    for (int i = 0; i < 2000; i++) {
        live(archive, 1, 10, unlimited);
    }
    size_t count = 0;
    const tl_snapshot_info *infos = tl_archive_snapshots(archive, &count);
    assert_in_range(count, 12, 36);
    assert_int_equal(infos[0].position, 0);
    for (size_t i = 1; i < count; i++) {
        uint64_t gap = infos[i].position - infos[i - 1].position;
        assert_in_range(gap, 1, TL_MAX((2000 - infos[i].position) / 2, 1U));
    }
    size_when_closed(archive);
}

TEST(history_goes_back_as_far_as_its_age_says_and_not_much_further) {
    tl_archive *archive = annals_begin("world");
    for (uint64_t now = 10; now <= 5000; now += 10) {
        live(archive, 10, 10, (tl_retention){600, UINT64_MAX});
        assert_in_range(now - oldest(archive)->position, TL_MIN(now, 600U), 900);
        if (now % 250 == 0) {
            assert_ok(annals_verify(archive, &error));
        }
    }
    tl_writer script = {.allocator = &(tl_allocator){0}};
    assert_fails(TL_MALFORMED, "is missing",
                 tl_archive_read_script(archive, annals_script_id(3000), &script, &error));
    assert_in_range(size_when_closed(archive), 1, MEGABYTE / 2);
}

TEST(a_script_lasts_as_long_as_any_stretch_of_the_append_after_it) {
    tl_archive *archive = annals_begin("world");
    tl_bytes script = {(const uint8_t *)"brief", 5};
    tl_stretch stretches[] = {{.position = 1}, {.position = 2}, {.position = 3}, {.position = 4}};
    assert_ok(tl_archive_add_script(archive, script, &error));
    assert_ok(tl_archive_append(archive, stretches, 4, &error));
    tl_writer read = {.allocator = &(tl_allocator){0}};
    for (uint64_t position = 1; position <= 4; position++) {
        tl_packed_snapshot *packed =
            tl_snapshot_pack((tl_snapshot_info){.position = position}, script, NULL);
        assert_ok(tl_archive_add_snapshot(archive, packed, &(bool){false}, &error));
        tl_packed_snapshot_destroy(packed);
        assert_ok(annals_prune(archive, (tl_retention){0, 0}, &error));
    }
    assert_int_equal(oldest(archive)->position, 3);
    assert_ok(tl_archive_read_script(archive, tl_archive_script_id(script), &read, &error));
    tl_writer_free(&read);
    assert_ok(tl_archive_close(archive, &error));
}

// Beyond the limit come the snapshot that is being added, and a log of at most 8 MiB.
TEST(disk_use_stays_within_its_limit) {
    tl_archive *archive = annals_begin("world");
    for (int i = 0; i < 300; i++) {
        live(archive, 50, SNAPSHOT, (tl_retention){UINT64_MAX, 3 * MEGABYTE});
        assert_in_range(folder_size("world"), 1, (3 + 8) * MEGABYTE + SNAPSHOT);
    }
    assert_true(tl_archive_end(archive).position - oldest(archive)->position >= 200);
    assert_in_range(size_when_closed(archive), MEGABYTE, 3 * MEGABYTE + 65536);
}

TEST(a_lower_limit_gives_room_back_but_keeps_two_snapshots) {
    tl_archive *archive = annals_begin("world");
    for (int i = 0; i < 30; i++) {
        live(archive, 50, SNAPSHOT, unlimited);
    }
    assert_true(size_when_closed(archive) > 10 * SNAPSHOT);
    archive = annals_resume("world");
    assert_ok(annals_prune(archive, (tl_retention){UINT64_MAX, 0}, &error));
    assert_int_equal(oldest(archive)->position, 29 * 50);
    assert_in_range(size_when_closed(archive), 2 * SNAPSHOT, 2 * SNAPSHOT + 150000);
}

static void die_within_a_snapshot(void) {
    tl_archive *archive = annals_resume("world");
    assert_ok(annals_append(archive, 1, &error));
    tl_packed_snapshot *packed = annals_pack(archive, 4 * MEGABYTE);
    for (int i = 0; i < 10; i++) {
        assert_ok(tl_archive_add_snapshot(archive, packed, &(bool){false}, &error));
    }
}

TEST(what_is_left_of_an_unfinished_snapshot_is_cleared) {
    size_when_closed(annals_begin("world"));
    run_apart(die_within_a_snapshot);
    assert_true(folder_size("world") > 2 * MEGABYTE);
    tl_archive *archive = annals_resume("world");
    live(archive, 1, 10, unlimited);
    assert_in_range(size_when_closed(archive), 1, 150000);
}

TEST(the_log_is_bounded_even_if_no_one_syncs) {
    tl_archive *archive = annals_begin("world");
    assert_ok(annals_append(archive, 15000, &error));
    assert_in_range(folder_size("world"), 1, 21 * MEGABYTE);
    size_when_closed(archive);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(snapshots_thin_out_with_age_and_no_history_is_lost),
        SCRATCH_TEST(history_goes_back_as_far_as_its_age_says_and_not_much_further),
        SCRATCH_TEST(a_script_lasts_as_long_as_any_stretch_of_the_append_after_it),
        SCRATCH_TEST(disk_use_stays_within_its_limit),
        SCRATCH_TEST(a_lower_limit_gives_room_back_but_keeps_two_snapshots),
        SCRATCH_TEST(what_is_left_of_an_unfinished_snapshot_is_cleared),
        SCRATCH_TEST(the_log_is_bounded_even_if_no_one_syncs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
