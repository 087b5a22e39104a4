// Tile grids as the world's state.
#include "support/heap.h"
#include "support/sample.h"

#include <tellus/tiles.h>

#include <math.h>

static tl_status from_text(tl_world *world, const char *text, tl_tiles_options options,
                           tl_error *error) {
    return tl_tiles_create_from_text(world, 0, text, &options, error);
}

TEST(text_becomes_tiles_in_their_places) {
    tl_world *world = sample_world(NULL, NULL);
    assert_ok(from_text(world, "ab#\r\n d.\n", (tl_tiles_options){-3, 10, 0.5, NULL, 0}, &error));
    tl_tiles_layout layout = tl_tiles_get_layout(world, 0);
    assert_int_equal(layout.columns, 3);
    assert_int_equal(layout.rows, 2);
    assert_about(layout.x, -3);
    assert_about(layout.size, 0.5);
    assert_int_equal(tl_tiles_get(world, 0, 2, 0), '#');
    assert_int_equal(tl_tiles_get(world, 0, 1, 1), 'd');
    assert_int_equal(tl_tiles_get(world, 0, 3, 0), -1);
    assert_int_equal(tl_tiles_get(world, 0, 0, -1), -1);
    assert_int_equal(tl_tiles_get(world, 7, 0, 0), -1);

    int column = 0;
    int row = 0;
    assert_ok(tl_tiles_locate(world, 0, (tl_point){-2, 10.99}, &column, &row, &error));
    assert_int_equal(column, 2);
    assert_int_equal(row, 1);
    assert_fails(TL_RANGE, "-1.5, 10 is off the tile grid",
                 tl_tiles_locate(world, 0, (tl_point){-1.5, 10}, &column, &row, &error));
    assert_ok(tl_tiles_remove(world, 0, &error));
    assert_int_equal(tl_tiles_get_layout(world, 0).columns, 0);
    assert_fails(TL_NOT_FOUND, "\"main\" has no tile grid", tl_tiles_remove(world, 0, &error));
    sample_world_destroy(world);
}

TEST(a_bad_grid_is_refused_and_the_old_one_stays) {
    tl_world *world = sample_world(NULL, NULL);
    const tl_tiles_options none = {0};
    const tl_tile_type twice[] = {{.tile = 7}, {.tile = 7}};
    assert_ok(from_text(world, "..", none, &error));
    uint64_t hash = tl_world_hash(world);
    assert_fails(TL_INVALID, "line 2 has 1 tiles", from_text(world, "..\n.", none, &error));
    assert_fails(TL_INVALID, "tile 2 of line 1", from_text(world, ".é", none, &error));
    assert_fails(TL_INVALID, "tile 2 of line 1", from_text(world, ".\r.", none, &error));
    assert_fails(TL_INVALID, "missing", from_text(world, NULL, none, &error));
    assert_fails(TL_RANGE, "not 0 by 0", from_text(world, "", none, &error));
    assert_fails(TL_RANGE, "not 4097 by 1", tl_tiles_create(world, 0, 4097, 1, NULL, NULL, &error));
    assert_fails(TL_NOT_FOUND, "no plane 3", tl_tiles_create(world, 3, 1, 1, NULL, NULL, &error));
    assert_fails(TL_RANGE, "size is 0.02 to 655.36",
                 from_text(world, ".", (tl_tiles_options){.size = 0.01}, &error));
    assert_fails(TL_RANGE, "multiple of the precision",
                 from_text(world, ".", (tl_tiles_options){.size = 0.125}, &error));
    assert_fails(TL_RANGE, "extent", from_text(world, "..", (tl_tiles_options){.x = 9999}, &error));
    assert_fails(TL_RANGE, "extent", from_text(world, ".", (tl_tiles_options){.y = NAN}, &error));
    assert_fails(TL_INVALID, "tile 7 twice",
                 from_text(world, ".", (tl_tiles_options){0, 0, 1, twice, 2}, &error));
    assert_fails(TL_RANGE, "no tile 2, 0", tl_tiles_set(world, 0, 2, 0, '#', &error));
    assert_int_equal(tl_world_hash(world), hash);
    sample_world_destroy(world);
}

TEST(the_hash_covers_all_of_a_grid_and_nothing_of_its_past) {
    tl_world *world = sample_world(NULL, NULL);
    tl_plane cave = plane_named(world, "cave");
    const tl_tile_type glass = {.tile = '#', .solid = true};
    const tl_tiles_options options[] = {{.size = 1}, {.x = 1}, {.size = 2}, {0, 0, 1, &glass, 1}};
    uint64_t hashes[8] = {tl_world_hash(world)};
    assert_ok(tl_tiles_create_from_text(world, cave, ".#", NULL, &error));
    hashes[1] = tl_world_hash(world);
    assert_ok(tl_tiles_remove(world, cave, &error));
    assert_int_equal(tl_world_hash(world), hashes[0]);
    for (int i = 0; i < 4; i++) {
        assert_ok(from_text(world, ".#", options[i], &error));
        hashes[2 + i] = tl_world_hash(world);
    }
    assert_ok(from_text(world, ".\n#", options[0], &error));
    hashes[6] = tl_world_hash(world);
    assert_ok(from_text(world, "..", options[0], &error));
    hashes[7] = tl_world_hash(world);
    for (int i = 0; i < 8; i++) {
        for (int j = 0; j < i; j++) {
            assert_int_not_equal(hashes[i], hashes[j]);
        }
    }
    assert_ok(tl_tiles_set(world, 0, 1, 0, '#', &error));
    assert_int_equal(tl_world_hash(world), hashes[2]);
    sample_world_destroy(world);
}

typedef struct edits {
    tl_random random;
    bool fail;
} edits;

static void edit_at_random(void *context, tl_world *world) {
    edits *plan = context;
    for (int i = random_int(&plan->random, 1, 8); i > 0; i--) {
        tl_plane plane = (tl_plane)random_int(&plan->random, 0, 1);
        int choice = random_int(&plan->random, 0, 5);
        int number = random_int(&plan->random, 1, 3);
        if (choice == 0 || tl_tiles_get_layout(world, plane).rows == 0) {
            assert_ok(tl_tiles_create(world, plane, 3, number, NULL, NULL, &error));
        } else if (choice == 1) {
            assert_ok(tl_tiles_remove(world, plane, &error));
        } else {
            assert_ok(tl_tiles_set(world, plane, number - 1, 0, (uint8_t)choice, &error));
        }
    }
    if (plan->fail) {
        tl_world_fail(world);
    }
}

// The twin makes only the edits that last, and makes them outside any rule.
static void failed_rules_leave_no_trace(uint64_t seed) {
    edits plan = {.random = {seed}};
    tl_world_options options = {.rules = {.context = &plan, .tick = edit_at_random}};
    tl_world *world = sample_world(NULL, &options);
    tl_world *twin = sample_world(NULL, NULL);
    plane_named(world, "cave");
    plane_named(twin, "cave");
    for (int tick = 0; tick < 20; tick++) {
        plan.fail = random_chance(&plan.random, 0.5);
        edits same = plan;
        if (!same.fail) {
            edit_at_random(&same, twin);
        }
        assert_ok(tl_world_step(world, &error));
        assert_ok(tl_world_step(twin, &error));
        assert_int_equal(tl_world_hash(world), tl_world_hash(twin));
    }
    sample_world_destroy(world);
    sample_world_destroy(twin);
}

TEST(grids_change_in_transactions) {
    check_seeds(30, failed_rules_leave_no_trace);
}

static tl_status make_and_search(tl_world *world, tl_path *path) {
    uint64_t hash = tl_world_hash(world);
    tl_status status = tl_tiles_create_from_text(world, 0, ".#...\n.#.#.\n...#.", NULL, NULL);
    if (status != TL_OK) {
        assert_int_equal(tl_world_hash(world), hash);
        return status;
    }
    return tl_tiles_path(world, 0, (tl_point){0.5, 0.5}, (tl_point){4.5, 2.5}, NULL, path, NULL);
}

TEST(running_out_of_memory_does_no_harm_and_a_steady_search_needs_none) {
    tl_status status = TL_NO_MEMORY;
    for (size_t granted = 0; status != TL_OK; granted++) {
        test_heap heap = {0};
        tl_world_options options = {.allocator = heap_allocator(&heap)};
        tl_world *world = sample_world(NULL, &options);
        tl_path path = {0};
        heap_refuse(&heap, granted, 1);
        status = make_and_search(world, &path);
        assert_int_equal(status, heap.refusals > 0 ? TL_NO_MEMORY : TL_OK);

        heap_refuse(&heap, 0, 0);
        assert_int_equal(make_and_search(world, &path), TL_OK);
        size_t requests = heap.requests;
        assert_ok(tl_tiles_path(world, 0, (tl_point){0.5, 0.5}, (tl_point){4.5, 2.5}, NULL, &path,
                                &error));
        assert_int_equal(path.count, 10);
        assert_int_equal(heap.requests, requests);
        sample_world_destroy(world);
        assert_int_equal(heap.blocks, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_becomes_tiles_in_their_places),
        cmocka_unit_test(a_bad_grid_is_refused_and_the_old_one_stays),
        cmocka_unit_test(the_hash_covers_all_of_a_grid_and_nothing_of_its_past),
        cmocka_unit_test(grids_change_in_transactions),
        cmocka_unit_test(running_out_of_memory_does_no_harm_and_a_steady_search_needs_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
