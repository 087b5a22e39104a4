// The benchmark's comparison must notice a wrong replica, or its count of mismatches means nothing.
#include "cli/bench.h"
#include "support/check.h"

static const tl_sighting truth[] = {
    {.x = 100, .y = -250, .z = 3, .facing = 255},
    {.x = 7, .y = 7},
    {.x = 7, .y = 7},
};

static uint64_t mismatches(const tl_client *replica, const tl_sighting *expected, size_t count) {
    tl_checker checker = {0};
    for (size_t i = 0; i < count; i++) {
        assert_ok(tl_checker_expect(&checker, &expected[i], &error));
    }
    assert_ok(tl_checker_compare(&checker, replica, &error));
    tl_checker_free(&checker);
    return checker.mismatches;
}

TEST(counts_what_is_missing_extra_or_wrong) {
    tl_schema *schema = tl_schema_create(NULL, NULL, NULL);
    assert_ok(tl_schema_add(schema, TL_KIND, &(tl_shape){.name = "body"}, &error));
    tl_world *world = tl_world_create(schema, NULL, NULL);
    for (size_t i = 0; i < TL_COUNT_OF(truth); i++) {
        assert_true(tl_entity_spawn(world, 0, 0, tl_sighting_pose(&truth[i]), NULL));
    }
    tl_rig *rig = tl_rig_create(world, 1, &(tl_rig_options){0}, NULL);
    const tl_client *replica = tl_rig_replica(rig, 0);
    assert_int_equal(mismatches(replica, truth, 3), 3);

    assert_ok(tl_player_look_from(world, tl_rig_player(rig, 0), 0, 0, 0, &error));
    assert_ok(tl_rig_settle(rig, &error));
    assert_int_equal(mismatches(replica, truth, 3), 0);
    assert_int_equal(mismatches(replica, truth, 2), 1);
    const tl_sighting wrong[] = {
        {.x = 8, .y = 7},
        {.x = 7, .y = 6},
        {.x = 7, .y = 7, .z = 1},
        {.x = 7, .y = 7, .hp = 1},
        {.x = 7, .y = 7, .kind = 1},
        {.x = 7, .y = 7, .facing = 1},
    };
    for (size_t i = 0; i < TL_COUNT_OF(wrong); i++) {
        assert_int_equal(mismatches(replica, (tl_sighting[]){truth[0], wrong[i], truth[2]}, 3), 2);
    }
    tl_rig_destroy(rig);
    tl_world_destroy(world);
    tl_schema_destroy(schema);
}

// The huge case is too slow to play in a test, but its workload is not.
TEST(the_huge_workload_has_its_checksum) {
    tl_wander wander;
    assert_ok(tl_wander_start(&wander, tl_wander_find_case("huge"), &error));
    for (int tick = 0; tick < 10; tick++) {
        tl_wander_step(&wander);
    }
    assert_int_equal(tl_wander_checksum(&wander), 403483535);
    tl_wander_free(&wander);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_what_is_missing_extra_or_wrong),
        cmocka_unit_test(the_huge_workload_has_its_checksum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
