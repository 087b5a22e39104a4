// The moment to draw, and poses between ticks.
#include "support/rig.h"

#include <math.h>

static test_rig *rig;
static test_peer *ann;
static tl_entity deer;

static int set_up(void **state __attribute__((unused))) {
    rig = rig_create(&(rig_options){.first_tick = TL_BIT(32) - 50, .start_time = 30 * 86400});
    ann = rig_connect(rig, NULL);
    deer = rig_spawn(rig, ROCK, 0, 0);
    rig_hold(rig, 5);
    return 0;
}

static int tear_down(void **state __attribute__((unused))) {
    rig_destroy(rig);
    return 0;
}

static double tick_now(void) {
    return (double)tl_world_tick(rig->world);
}

static void step_to(tl_pose pose) {
    assert_ok(tl_entity_move(rig->world, deer, pose, &error));
    rig_run(rig, 1);
}

static tl_pose pose_ago(double ticks) {
    return tl_client_pose_at(ann->client, peer_find(ann, deer), tick_now() - ticks);
}

TEST(a_pose_lies_on_the_line_between_ticks_and_never_beyond_the_newest) {
    for (int i = 1; i <= 60; i++) {
        step_to((tl_pose){0.5 * i, -0.25 * i, i, 0});
    }
    for (int quarters = 0; quarters <= 4 * 20; quarters++) {
        double progress = 60 - quarters / 4.0;
        tl_pose pose = pose_ago(quarters / 4.0);
        assert_about(pose.x, 0.5 * progress);
        assert_about(pose.y, -0.25 * progress);
        assert_about(pose.z, progress);
    }
    assert_about(pose_ago(-3).x, 30);
    assert_about(pose_ago(-INFINITY).x, 30);
    assert_in_range(pose_ago(1000).x, 0, 20);
    assert_in_range(pose_ago(INFINITY).x, 0, 20);
    assert_true(isfinite(pose_ago(NAN).x));
}

TEST(facing_turns_the_short_way) {
    step_to((tl_pose){.facing = 337.5});
    step_to((tl_pose){.facing = 22.5});
    assert_about(pose_ago(0.75).facing, 348.75);
    assert_about(pose_ago(0.25).facing, 11.25);
    step_to((tl_pose){.facing = 157.5});
    step_to((tl_pose){.facing = 202.5});
    assert_about(pose_ago(0.5).facing, 180);
}

TEST(an_entity_that_stood_still_sets_off_when_it_really_did) {
    rig_run(rig, 33);
    step_to((tl_pose){.x = 1});
    assert_about(pose_ago(5).x, 0);
    assert_about(pose_ago(1).x, 0);
    assert_about(pose_ago(0.5).x, 0.5);
    rig_run(rig, 12);
    assert_about(pose_ago(11.5).x, 1);
}

TEST(the_gap_of_a_lost_packet_is_bridged) {
    for (int i = 1; i <= 20; i++) {
        peer_set_link(ann, (tl_conditions){.loss = i == 16 || i == 17}, (tl_conditions){0});
        step_to((tl_pose){.x = i});
    }
    for (int halves = 0; halves < 16; halves++) {
        assert_about(pose_ago(halves / 2.0).x, 20 - halves / 2.0);
    }
}

TEST(a_newcomer_is_not_drawn_on_the_path_of_one_who_left) {
    for (int life = 0; life < 40; life++) {
        step_to((tl_pose){.x = -20});
        assert_ok(tl_entity_remove(rig->world, deer, &error));
        deer = rig_spawn(rig, ROCK, 20, 0);
        rig_run(rig, 1);
        assert_about(pose_ago(0.5).x, 20);
        assert_about(pose_ago(10).x, 20);
    }
}

TEST(drawing_trails_the_server_by_the_delay) {
    test_peer *slow = rig_connect(rig, &(peer_options){.delay = 0.4});
    for (int i = 0; i < 100; i++) {
        step_to((tl_pose){.x = i % 2});
    }
    assert_near(tl_client_draw_tick(ann->client, rig->now), tick_now() - 2, 0.05);
    assert_near(tl_client_draw_tick(ann->client, rig->now + 0.025), tick_now() - 1.5, 0.05);
    assert_near(tl_client_draw_tick(slow->client, rig->now), tick_now() - 8, 0.05);

    rig_run(rig, 215);
    assert_near(tl_client_draw_tick(ann->client, rig->now), tick_now() - 2, 0.05);
}

TEST(the_moment_to_draw_advances_evenly_through_jitter) {
    peer_set_link(ann, (tl_conditions){.delay = 0.05, .jitter = 0.08, .loss = 0.1},
                  (tl_conditions){0});
    double last = 0;
    for (int i = 0; i < 600; i++) {
        step_to((tl_pose){.x = i % 2});
        double moment = tl_client_draw_tick(ann->client, rig->now);
        if (i > 200) {
            assert_near(moment - last, 1, 0.25);
            assert_near(moment, tick_now() - 4.5, 1.5);
        }
        last = moment;
    }
}

TEST(the_moment_to_draw_follows_a_server_that_stalled) {
    rig->now += 5;
    for (int i = 0; i < 60; i++) {
        step_to((tl_pose){.x = i % 2});
    }
    assert_near(tl_client_draw_tick(ann->client, rig->now), tick_now() - 2, 0.5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_pose_lies_on_the_line_between_ticks_and_never_beyond_the_newest),
        FIXTURE_TEST(facing_turns_the_short_way),
        FIXTURE_TEST(an_entity_that_stood_still_sets_off_when_it_really_did),
        FIXTURE_TEST(the_gap_of_a_lost_packet_is_bridged),
        FIXTURE_TEST(a_newcomer_is_not_drawn_on_the_path_of_one_who_left),
        FIXTURE_TEST(drawing_trails_the_server_by_the_delay),
        FIXTURE_TEST(the_moment_to_draw_advances_evenly_through_jitter),
        FIXTURE_TEST(the_moment_to_draw_follows_a_server_that_stalled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
