// Steps on entities: how rules and viewers see one on its way, and what that costs.
#include "support/rig.h"

#include <math.h>

static tl_status animate(tl_world *world, tl_entity entity, const char *text, tl_error *error) {
    tl_step step;
    assert_int_equal(tl_step_parse(&step, text, NULL), TL_OK);
    return tl_entity_animate(world, entity, &step, error);
}

static void assert_newest(const tl_animation *queue, const char *expected) {
    tl_step step;
    char text[TL_MAX_STEP_TEXT];
    assert_true(tl_animation_step(queue, 0, TL_ALL_PAIRS, &step));
    tl_step_print(&step, text, sizeof text);
    assert_string_equal(text, expected);
}

static uint32_t count_near(tl_world *world, double x, double y) {
    tl_found found;
    assert_ok(tl_query_radius(world, (tl_filter){0}, x, y, 1, &found, &error));
    return found.count;
}

TEST(rules_queries_and_viewers_see_an_entity_on_its_way) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, NULL);
    tl_entity rock = rig_spawn(rig, ROCK, -100, 0);
    rig_run(rig, 5);
    assert_ok(animate(rig->world, rock, "xyz=100,0,0 facing=auto duration:10", &error));
    for (int tick = 1; tick <= 210; tick++) {
        rig_run(rig, 1);
        double x = TL_MIN(tick, 200) - 100;
        assert_about(tl_entity_pose(rig->world, rock).x, x);
        assert_int_equal(count_near(rig->world, x, 0), 1);
        assert_int_equal(count_near(rig->world, 100, 0), x >= 99);
        tl_entity id = peer_find(peer, rock);
        assert_int_equal(id != 0, fabs(x) <= 50);
        if (id != 0) {
            double now = (double)tl_world_tick(rig->world);
            assert_about(tl_client_pose_at(peer->client, id, now - 0.5).x, x - 0.5);
            assert_near(tl_client_pose(peer->client, id).x, x - 0.5, 0.5);
        }
    }
    rig_settle(rig);
    rig_destroy(rig);
}

TEST(a_step_or_a_move_interrupts_from_the_point_reached) {
    tl_world *world = sample_world(NULL, NULL);
    tl_entity rock = spawn_at(world, ROCK, 2, 0);
    assert_ok(animate(world, rock, "action:walk xyz=22.004,0,0 duration:1 lit=true", &error));
    for (int tick = 0; tick < 5; tick++) {
        assert_ok(tl_world_step(world, &error));
    }
    assert_ok(animate(world, rock, "xyz=7,10,0 facing=auto duration:0.5", &error));
    uint64_t began = 0;
    assert_newest(tl_entity_animation(world, rock, &began),
                  "bp=\"\" duration:0.5 facing=90 from:7,0,0 lit=true plane=main xyz=7,10,0");
    assert_int_equal(began, 5);
    assert_ok(tl_world_step(world, &error));
    assert_about(tl_entity_pose(world, rock).y, 1);

    move_to(world, rock, 3, 3);
    assert_newest(tl_entity_animation(world, rock, NULL),
                  "bp=\"\" facing=0 lit=true plane=main xyz=3,3,0");
    assert_ok(tl_world_step(world, &error));
    assert_about(tl_entity_pose(world, rock).y, 3);

    assert_ok(animate(world, rock, "plane=cellar xyz=9,9,0 duration:5", &error));
    assert_string_equal(tl_world_plane_name(world, tl_entity_plane(world, rock)), "cellar");
    assert_about(tl_entity_pose(world, rock).x, 9);
    sample_world_destroy(world);
}

TEST(a_bad_step_names_its_fault_and_changes_nothing) {
    tl_world *world = sample_world(NULL, NULL);
    tl_entity rock = spawn_at(world, ROCK, 2, 0);
    assert_ok(animate(world, rock, "lit=true xyz=5,5,0 duration:1", &error));
    uint64_t hash = tl_world_hash(world);
    assert_fails(TL_RANGE, "x is 20000", animate(world, rock, "xyz=20000,0,0", &error));
    assert_fails(TL_RANGE, "y is", animate(world, rock, "from:0,1e9,0 duration:1", &error));
    assert_fails(TL_INVALID, "lit", animate(world, rock, "lit:3", &error));
    assert_fails(TL_INVALID, "name", animate(world, rock, "plane=\"\" xyz=1,1,1", &error));
    assert_fails(TL_NOT_FOUND, "removed", animate(world, rock + 1, "action:hop", &error));
    assert_int_equal(animate(world, rock, "duration:-1", NULL), TL_RANGE);
    assert_int_equal(tl_world_hash(world), hash);
    assert_ok(animate(world, rock, "action:hop", &error));
    assert_int_not_equal(tl_world_hash(world), hash);
    sample_world_destroy(world);
}

static size_t bytes_in(test_peer *peer, int ticks) {
    size_t before = peer->bytes;
    rig_run(peer->rig, ticks);
    return peer->bytes - before;
}

TEST(a_ten_second_walk_costs_a_viewer_at_most_32_bytes) {
    enum {
        HEADER_BYTES = 2 // the least that a packet's header takes
    };
    static const char *const walks[] = {
        "action:walk xyz=-21.37,-30.11,0 facing=auto duration:10", // the entity's first step
        "action:walk xyz=18.93,2.06,0 facing=auto duration:10",
    };
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, &(peer_options){.reliable = true});
    tl_entity rock = rig_spawn(rig, ROCK, 12.34, -5.67);
    rig_settle(rig);
    size_t still = bytes_in(peer, 240);
    for (size_t i = 0; i < TL_COUNT_OF(walks); i++) {
        assert_ok(animate(rig->world, rock, walks[i], &error));
        size_t cost = bytes_in(peer, 240) - still - HEADER_BYTES;
        print_message("walk %zu: %zu bytes\n", i + 1, cost);
        assert_in_range(cost, 10, 32);
    }
    rig_settle(rig);
    rig_destroy(rig);
}

TEST(a_newcomer_is_told_no_history_but_how_far_along_the_step_is) {
    test_rig *rig = rig_create(NULL);
    tl_entity rock = rig_spawn(rig, ROCK, 0, 0);
    assert_ok(animate(rig->world, rock, "action:steal", &error));
    assert_ok(animate(rig->world, rock, "xyz=10,0,0", &error));
    assert_ok(animate(rig->world, rock, "xyz=10,20,0 duration:10", &error));
    rig_run(rig, 50);
    test_peer *early = rig_connect(rig, NULL);
    rig_run(rig, 50);
    uint64_t began = 9;
    tl_entity id = peer_find(early, rock);
    assert_int_equal(tl_animation_count(tl_client_animation(early->client, id, 100, &began)), 2);
    assert_int_equal(began, 0);
    assert_about(tl_client_pose_at(early->client, id, 100).y, 10);

    rig_run(rig, 100);
    test_peer *late = rig_connect(rig, NULL);
    rig_settle(rig);
    id = peer_find(late, rock);
    assert_int_equal(tl_animation_count(tl_client_animation(late->client, id, INFINITY, NULL)), 1);
    rig_destroy(rig);
}

static void plays_each_step_once(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){.seed = seed});
    test_peer *peer = rig_connect(rig, NULL);
    tl_entity rock = rig_spawn(rig, ROCK, 0, 0);
    rig_settle(rig);
    tl_conditions link = {.delay = 0.05, .loss = 0.2, .reordering = 0.1};
    peer_set_link(peer, link, link);
    tl_entity id = peer_find(peer, rock);
    tl_playhead playhead = {0};
    tl_step step;
    assert_int_equal(tl_playhead_next(&playhead, tl_animation_blank(), &step), TL_CUE_SNAP);
    int made = 0;
    int played = 0;
    for (int tick = 0; tick < 300; tick++) {
        if (tick < 200 && tick % 5 == 0) {
            step = (tl_step){0};
            assert_ok(tl_step_set(&step, "count", tl_step_number(++made), &error));
            assert_ok(tl_entity_animate(rig->world, rock, &step, &error));
        }
        rig_run(rig, 1);
        double moment = tl_client_draw_tick(peer->client, rig->now);
        const tl_animation *queue = tl_client_animation(peer->client, id, moment, NULL);
        for (tl_cue cue; (cue = tl_playhead_next(&playhead, queue, &step)) != TL_CUE_NONE;) {
            assert_int_equal(cue, TL_CUE_PLAY);
            assert_int_equal(tl_step_get(&step, "count").value.number, ++played);
        }
    }
    assert_int_equal(played, made);
    tl_playhead_reset(&playhead);
    rig_destroy(rig);
}

TEST(a_playhead_plays_each_step_once_under_loss) {
    check_seeds(20, plays_each_step_once);
}

// An entity is moved by hand, walks, and is moved by hand again, always a metre a tick.
TEST(drawing_is_smooth_as_steps_take_the_lead_and_lose_it) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, NULL);
    tl_entity rock = rig_spawn(rig, ROCK, 5, 7);
    rig_settle(rig);
    tl_entity id = peer_find(peer, rock);
    for (int tick = 1; tick <= 30; tick++) {
        if (tick == 11) {
            assert_ok(animate(rig->world, rock, "xyz=35,7,0 duration:1", &error));
        } else if (tick < 11 || tick > 20) {
            move_to(rig->world, rock, 5 + tick, 7);
        }
        rig_run(rig, 1);
        tl_pose drawn =
            tl_client_pose_at(peer->client, id, (double)tl_world_tick(rig->world) - 2.5);
        assert_about(drawn.x, TL_MAX(2.5 + tick, 5));
        assert_about(drawn.y, 7);
    }
    rig_settle(rig);
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_queries_and_viewers_see_an_entity_on_its_way),
        cmocka_unit_test(a_step_or_a_move_interrupts_from_the_point_reached),
        cmocka_unit_test(a_bad_step_names_its_fault_and_changes_nothing),
        cmocka_unit_test(a_ten_second_walk_costs_a_viewer_at_most_32_bytes),
        cmocka_unit_test(a_newcomer_is_told_no_history_but_how_far_along_the_step_is),
        cmocka_unit_test(a_playhead_plays_each_step_once_under_loss),
        cmocka_unit_test(drawing_is_smooth_as_steps_take_the_lead_and_lose_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
