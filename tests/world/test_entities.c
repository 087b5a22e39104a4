// Ids, planes, the tick and the hash.
#include "support/heap.h"
#include "support/sample.h"

#include <stdio.h>

TEST(an_id_holds_the_scene_and_a_serial_that_is_never_reused) {
    tl_world *world = sample_world(NULL, &(tl_world_options){.scene = 0xBEEF});
    tl_entity last = 0;
    for (int i = 0; i < 100; i++) {
        tl_entity entity = spawn_at(world, i % 2, 0, 0);
        assert_int_equal(entity >> 48, 0xBEEF);
        assert_true(entity > last);
        assert_false(tl_entity_exists(world, last));
        assert_false(tl_entity_exists(world, entity ^ TL_BIT(48)));
        assert_int_equal(tl_entity_kind(world, entity), i % 2);
        assert_int_equal(tl_world_entity_count(world), 1);
        assert_ok(tl_entity_remove(world, entity, &error));
        assert_ok(i % 3 == 0 ? tl_world_step(world, &error) : TL_OK);
        last = entity;
    }
    sample_world_destroy(world);
}

TEST(what_does_not_exist_reads_as_nothing_and_cannot_be_written) {
    tl_world *world = sample_world(NULL, NULL);
    tl_entity gone = spawn_at(world, THING, 5, 5);
    assert_ok(tl_entity_remove(world, gone, &error));
    tl_entity rock = spawn_at(world, ROCK, 5, 5);
    assert_int_equal(tl_entity_kind(world, gone), -1);
    assert_int_equal(tl_entity_owner(world, gone), 0);
    assert_about(tl_entity_pose(world, gone).x, 0);
    assert_value(tl_entity_get(world, gone, HP), tl_none());
    assert_value(tl_entity_get(world, rock, FLAG), tl_none());
    assert_value(tl_entity_get(world, rock, -1), tl_none());

    tl_pose pose = {0};
    assert_fails(TL_NOT_FOUND, "entity", tl_entity_remove(world, gone, &error));
    assert_fails(TL_NOT_FOUND, "entity", tl_entity_move(world, 0, pose, &error));
    assert_fails(TL_NOT_FOUND, "entity", tl_entity_set(world, gone, HP, tl_none(), &error));
    assert_fails(TL_NOT_FOUND, "field", tl_entity_set(world, rock, FLAG, tl_none(), &error));
    assert_fails(TL_NOT_FOUND, "plane", tl_entity_set_plane(world, rock, 1, &error));
    assert_fails(TL_NOT_FOUND, "player", tl_entity_set_owner(world, rock, 1, &error));
    assert_gives_nothing(TL_NOT_FOUND, "kind", tl_entity_spawn(world, 2, 0, pose, &error));
    assert_gives_nothing(TL_NOT_FOUND, "plane", tl_entity_spawn(world, ROCK, 1, pose, &error));
    assert_gives_nothing(TL_RANGE, "",
                         tl_entity_spawn(world, ROCK, 0, (tl_pose){.y = 1e9}, &error));
    assert_int_equal(tl_world_entity_count(world), 1);
    sample_world_destroy(world);
}

TEST(removing_entities_disturbs_no_other_and_leaves_nothing_to_inherit) {
    tl_world *world = sample_world(NULL, NULL);
    tl_random random = {1};
    tl_entity things[40] = {0};
    for (int round = 0; round < 1000; round++) {
        tl_entity *chosen = &things[tl_random_below(&random, TL_COUNT_OF(things))];
        if (*chosen != 0) {
            assert_int_equal(tl_entity_get(world, *chosen, SERIAL).number, *chosen);
            assert_value(tl_entity_get(world, *chosen, FRIENDS), LIST(tl_reference(*chosen)));
            assert_int_equal(tl_entity_pose(world, *chosen).x, *chosen);
            assert_ok(tl_entity_remove(world, *chosen, &error));
        }
        *chosen = spawn_at(world, THING, 0, 0);
        assert_int_equal(tl_entity_get(world, *chosen, SERIAL).number, 0);
        assert_int_equal(tl_entity_get(world, *chosen, FRIENDS).count, 0);
        set_field(world, *chosen, SERIAL, tl_number((double)*chosen));
        set_field(world, *chosen, FRIENDS, LIST(tl_reference(*chosen)));
        move_to(world, *chosen, (double)*chosen, 0);
        assert_ok(round % 7 == 0 ? tl_world_step(world, &error) : TL_OK);
    }
    sample_world_destroy(world);
}

TEST(planes_are_made_by_name_up_to_a_limit) {
    tl_world *world = sample_world(NULL, NULL);
    assert_int_equal(plane_named(world, "main"), 0);
    tl_plane cellar = plane_named(world, "cellar");
    assert_int_equal(plane_named(world, "cellar"), cellar);
    assert_string_equal(tl_world_plane_name(world, cellar), "cellar");
    assert_null(tl_world_plane_name(world, cellar + 1));
    assert_fails(TL_INVALID, "name", tl_world_plane(world, "", &cellar, &error));

    tl_entity rock = spawn_at(world, ROCK, 3, 4);
    assert_ok(tl_entity_set_plane(world, rock, cellar, &error));
    assert_int_equal(tl_entity_plane(world, rock), cellar);
    assert_about(tl_entity_pose(world, rock).y, 4);

    for (int i = 2; i < TL_MAX_PLANES; i++) {
        char name[20];
        sprintf(name, "room%d", i);
        assert_int_equal(plane_named(world, name), i);
    }
    assert_fails(TL_FULL, "65536", tl_world_plane(world, "attic", &cellar, &error));
    sample_world_destroy(world);
}

TEST(the_generator_follows_the_seed) {
    tl_world *worlds[] = {sample_world(NULL, &(tl_world_options){.seed = 1}),
                          sample_world(NULL, &(tl_world_options){.seed = 1}),
                          sample_world(NULL, &(tl_world_options){.seed = 2})};
    uint64_t drawn = tl_world_random(worlds[0], 0);
    assert_int_equal(tl_world_random(worlds[1], 0), drawn);
    assert_int_not_equal(tl_world_random(worlds[2], 0), drawn);
    uint64_t faces = 0;
    for (int i = 0; i < 200; i++) {
        faces |= TL_BIT(tl_world_random(worlds[0], 6));
    }
    assert_int_equal(faces, 0x3F);
    for (size_t i = 0; i < 3; i++) {
        sample_world_destroy(worlds[i]);
    }
}

// ---- The hash.

// One random call. A call that fails for want of memory is made again with the same arguments.
static tl_status act(tl_world *world, tl_random random, tl_error *error) {
    tl_entity entity = 1 + tl_random_below(&random, 30);
    tl_entity other = 1 + tl_random_below(&random, 30);
    tl_plane plane = 0;
    tl_pose pose = {0};
    pose.x = random_real(&random, -500, 500);
    pose.facing = random_real(&random, 0, 360);
    int action = random_int(&random, 0, 39);
    if (tl_entity_kind(world, entity) != THING || !tl_entity_exists(world, other)) {
        return tl_entity_spawn(world, action % 8 == 0, 0, pose, error) != 0 ? TL_OK : error->status;
    }
    switch (action) {
    case 0:
        return tl_entity_remove(world, entity, error);
    case 1:
        return tl_world_plane(world, "cellar", &plane, error);
    case 2:
        return tl_entity_set_plane(world, entity, tl_world_plane_name(world, 1) != NULL, error);
    case 3:
        return tl_player_join(world, "ann", error) != 0 ? TL_OK : error->status;
    case 4:
        return tl_entity_move(world, entity, pose, error);
    case 5:
        return tl_world_step(world, error);
    default:
        return scramble_field(world, entity, action % FIELD_COUNT, other, &random, error);
    }
}

static uint64_t hash_of_history(test_heap *heap) {
    tl_schema *schema = sample_schema(NULL);
    tl_world_options options = {.seed = 7, .allocator = heap_allocator(heap)};
    tl_world *world = tl_world_create(schema, &options, NULL);
    world = world != NULL ? world : tl_world_create(schema, &options, NULL);
    tl_random random = {11};
    for (int round = 0; round < 400; round++) {
        tl_error failure = {0};
        tl_random action = {tl_random_next(&random)};
        if (act(world, action, &failure) != TL_OK) {
            require(failure.status == TL_NO_MEMORY, "%s", failure.message);
            assert_ok(act(world, action, &error));
        }
    }
    uint64_t hash = tl_world_hash(world);
    sample_world_destroy(world);
    assert_int_equal(heap->blocks, 0);
    return hash;
}

// The same on every compiler and platform. A change here breaks the replay of saved worlds.
TEST(a_known_history_has_a_known_hash) {
    assert_int_equal(hash_of_history(&(test_heap){0}), 0x5F2C14DE9602F5E5U);
}

TEST(a_call_that_runs_out_of_memory_changes_nothing) {
    test_heap plenty = {0};
    uint64_t expected = hash_of_history(&plenty);
    for (size_t granted = 0; granted < plenty.requests; granted++) {
        test_heap heap = {.refuse_after = granted, .refuse_count = 1};
        require(hash_of_history(&heap) == expected, "refusing request %zu left a trace", granted);
        assert_int_equal(heap.refusals, 1);
    }
}

#define assert_changes_hash(world, statement)               \
    do {                                                    \
        uint64_t before = tl_world_hash(world);             \
        statement;                                          \
        assert_int_not_equal(tl_world_hash(world), before); \
    } while (0)

TEST(the_hash_covers_all_that_lasts) {
    tl_world *world = sample_world(NULL, NULL);
    tl_entity rock = spawn_at(world, ROCK, 0, 0);
    tl_entity thing = spawn_at(world, THING, 0, 0);
    tl_player ann = tl_player_join(world, "ann", NULL);
    assert_changes_hash(world, tl_world_step(world, NULL));
    assert_changes_hash(world, tl_world_random(world, 2));
    assert_changes_hash(world, plane_named(world, "cellar"));
    assert_changes_hash(world, tl_entity_remove(world, spawn_at(world, ROCK, 0, 0), NULL));
    assert_changes_hash(world, tl_entity_set_plane(world, thing, 1, NULL));
    assert_changes_hash(world, tl_entity_set_owner(world, thing, ann, NULL));
    assert_changes_hash(world, tl_entity_move(world, thing, (tl_pose){0.01, 0, 0, 0}, NULL));
    assert_changes_hash(world, tl_entity_move(world, thing, (tl_pose){0, 0.01, 0, 0}, NULL));
    assert_changes_hash(world, tl_entity_move(world, thing, (tl_pose){0, 0.01, 1, 0}, NULL));
    assert_changes_hash(world, tl_entity_move(world, thing, (tl_pose){0, 0.01, 1, 2}, NULL));
    assert_changes_hash(world, tl_player_look_from(world, ann, 0, 0, 0, NULL));
    assert_changes_hash(world, tl_player_look_from(world, ann, 0, 0, 1, NULL));
    assert_changes_hash(world, tl_player_look_from(world, ann, 1, 0, 1, NULL));
    assert_changes_hash(world, tl_player_set_avatar(world, ann, thing, NULL));
    assert_changes_hash(world, tl_player_set_view_radius(world, ann, 5, NULL));
    assert_changes_hash(world, tl_player_leave(world, tl_player_join(world, "bo", NULL), NULL));

    // A field changes the hash exactly when it changes.
    tl_entity twin = spawn_at(world, THING, 0, 0);
    tl_random random = {5};
    for (int round = 0; round < 20 * FIELD_COUNT; round++) {
        int field = round % FIELD_COUNT;
        set_field(world, twin, field, tl_entity_get(world, thing, field));
        uint64_t before = tl_world_hash(world);
        assert_ok(scramble_field(world, thing, field, rock, &random, &error));
        assert_int_equal(
            tl_world_hash(world) == before,
            tl_value_equal(tl_entity_get(world, thing, field), tl_entity_get(world, twin, field)));
    }
    sample_world_destroy(world);
}

static uint64_t hash_after_removing(tl_entity first, tl_entity second, double detour) {
    tl_world *world = sample_world(NULL, NULL);
    for (int i = 0; i < 5; i++) {
        move_to(world, spawn_at(world, THING, detour, 0), i, 0);
    }
    assert_ok(tl_entity_remove(world, first, &error));
    assert_ok(tl_entity_remove(world, second, &error));
    assert_ok(tl_world_step(world, &error));
    spawn_at(world, THING, 0, 0);
    uint64_t hash = tl_world_hash(world);
    sample_world_destroy(world);
    return hash;
}

TEST(the_hash_does_not_depend_on_how_a_state_was_reached) {
    assert_int_equal(hash_after_removing(1, 3, 0), hash_after_removing(3, 1, 900));
    assert_int_not_equal(hash_after_removing(1, 3, 0), hash_after_removing(1, 4, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_id_holds_the_scene_and_a_serial_that_is_never_reused),
        cmocka_unit_test(what_does_not_exist_reads_as_nothing_and_cannot_be_written),
        cmocka_unit_test(removing_entities_disturbs_no_other_and_leaves_nothing_to_inherit),
        cmocka_unit_test(planes_are_made_by_name_up_to_a_limit),
        cmocka_unit_test(the_generator_follows_the_seed),
        cmocka_unit_test(a_known_history_has_a_known_hash),
        cmocka_unit_test(a_call_that_runs_out_of_memory_changes_nothing),
        cmocka_unit_test(the_hash_covers_all_that_lasts),
        cmocka_unit_test(the_hash_does_not_depend_on_how_a_state_was_reached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
