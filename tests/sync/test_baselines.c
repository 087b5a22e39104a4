// Changes that are coded against what a client has acknowledged, when packets go astray.
#include "support/rig.h"

static const tl_conditions perfect = {0};
static const tl_conditions dark = {.loss = 1};
static const tl_conditions bad = {
    .delay = 0.15, .loss = 0.3, .duplication = 0.2, .reordering = 0.4};

static test_rig *rig;
static test_peer *ann;
static tl_entity thing;

static int set_up(void **state __attribute__((unused))) {
    rig = rig_create(NULL);
    ann = rig_connect(rig, NULL);
    thing = rig_spawn(rig, THING, 0, 0);
    rig_hold(rig, 3);
    return 0;
}

static int tear_down(void **state __attribute__((unused))) {
    rig_settle(rig);
    assert_true(peer_is_connected(ann));
    rig_destroy(rig);
    return 0;
}

static void run_with(tl_conditions down, tl_conditions up, int steps) {
    peer_set_link(ann, down, up);
    rig_run(rig, steps);
    peer_set_link(ann, perfect, perfect);
}

TEST(scenario_10_a_list_shifts_while_some_of_it_is_unacknowledged) {
    for (uint32_t tick = 0; tick < 200; tick++) {
        uint32_t count = tl_entity_get(rig->world, thing, SCORES).count;
        assert_ok(tl_entity_splice(rig->world, thing, SCORES, count, 0,
                                   LIST(tl_number(tick % 7), tl_number(tick)), &error));
        assert_ok(tl_entity_splice(rig->world, thing, SCORES, 0, tick % 3, tl_none(), &error));
        run_with(bad, bad, 1);
    }
    rig_settle(rig);
    assert_int_equal(peer_get(ann, thing, SCORES).count, 201);
    assert_value(peer_get(ann, thing, SCORES), tl_entity_get(rig->world, thing, SCORES));
}

TEST(scenario_11_a_client_joins_on_every_tick_and_starts_from_a_whole_view) {
    for (size_t tick = 0; tick < 80; tick++) {
        test_peer *stream = rig_connect(rig, &(peer_options){.reliable = true});
        test_peer *datagrams = rig_connect(rig, NULL);
        rig_churn(rig, 60, 50);
        rig_run(rig, 1);
        assert_true(stream->enters > 20);
        assert_null(oracle_difference(stream));

        // Where packets can be lost, the view waits until the schema has been acknowledged.
        assert_int_equal(datagrams->enters, 0);
        assert_null(oracle_difference(rig->peers.items[2 * tick]));
        if (tick >= 8) {
            peer_disconnect(rig->peers.items[2 * tick - 7]);
            peer_disconnect(rig->peers.items[2 * tick - 6]);
        }
    }
}

TEST(scenario_12_two_fields_change_in_turn_under_loss_and_reordering) {
    assert_ok(tl_entity_set_owner(rig->world, thing, ann->player, &error));
    static const int fields[] = {HP, WEIGHT, HP, GOLD};
    for (int tick = 0; tick < 300; tick++) {
        int field = fields[tick % 4];
        double step = field == WEIGHT ? -0.5 : 3;
        set_field(rig->world, thing, field,
                  tl_number(tl_entity_get(rig->world, thing, field).number + step));
        run_with(bad, bad, 1);
    }
    rig_settle(rig);
    assert_value(peer_get(ann, thing, HP), tl_number(550));
    assert_value(peer_get(ann, thing, WEIGHT), tl_number(-37.5));
    assert_value(peer_get(ann, thing, GOLD), tl_number(225));
}

// Every run of lost packets that starts near the stop, of any length up to eight.
TEST(scenario_13_the_packet_in_which_an_entity_stops_is_lost) {
    for (int first = 8; first < 16; first++) {
        for (int lost = 1; lost <= 8; lost++) {
            for (int tick = 0; tick < first + lost; tick++) {
                move_to(rig->world, thing, 0.25 * TL_MIN(tick, 10), lost);
                run_with(tick >= first ? dark : perfect, perfect, 1);
            }
            double stop = tl_entity_pose(rig->world, thing).x;
            rig_hold(rig, 10);
            tl_entity id = peer_find(ann, thing);
            assert_about(tl_client_pose(ann->client, id).x, stop);
            assert_about(tl_client_pose_at(ann->client, id, (double)tl_world_tick(rig->world)).x,
                         stop);
        }
    }
}

// Each bit of `losses` loses one of the three frames or one of the three acknowledgements.
TEST(scenario_14_a_value_goes_a_b_a_whatever_is_lost) {
    for (int losses = 0; losses < 64; losses++) {
        for (int turn = 0; turn < 3; turn++) {
            set_field(rig->world, thing, HP, tl_number(turn == 0 ? 7 : 100));
            set_field(rig->world, thing, LABEL, tl_text(turn == 0 ? "B" : ""));
            move_to(rig->world, thing, turn == 0, 0);
            run_with(losses >> turn & 1 ? dark : perfect, losses >> turn & 8 ? dark : perfect, 1);
        }
        rig_hold(rig, 10);
        assert_value(peer_get(ann, thing, HP), tl_number(100));
        assert_value(peer_get(ann, thing, LABEL), tl_text(""));
    }
    assert_true(ann->changes >= 64);
}

TEST(an_outage_of_any_length_in_either_direction_is_made_good) {
    static const int lengths[] = {15, 31, 32, 62, 63, 64, 65, 130, 260};
    for (size_t i = 0; i < 2 * TL_COUNT_OF(lengths); i++) {
        for (int tick = 0; tick < lengths[i / 2]; tick++) {
            rig_churn(rig, 10, 30);
            run_with(i % 2 == 0 ? dark : perfect, i % 2 == 0 ? perfect : dark, 1);
        }
        rig_settle(rig);
    }
}

TEST(a_value_larger_than_a_packet_arrives_whole) {
    static tl_value scores[2000];
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < TL_COUNT_OF(scores); i++) {
            scores[i] = tl_number(random_int(&rig->random, 0, 999));
        }
        set_field(rig->world, thing, SCORES, tl_list(scores, TL_COUNT_OF(scores)));
        run_with(bad, bad, 5);
    }
    rig_settle(rig);
    assert_value(peer_get(ann, thing, SCORES), tl_list(scores, TL_COUNT_OF(scores)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(scenario_10_a_list_shifts_while_some_of_it_is_unacknowledged),
        FIXTURE_TEST(scenario_11_a_client_joins_on_every_tick_and_starts_from_a_whole_view),
        FIXTURE_TEST(scenario_12_two_fields_change_in_turn_under_loss_and_reordering),
        FIXTURE_TEST(scenario_13_the_packet_in_which_an_entity_stops_is_lost),
        FIXTURE_TEST(scenario_14_a_value_goes_a_b_a_whatever_is_lost),
        FIXTURE_TEST(an_outage_of_any_length_in_either_direction_is_made_good),
        FIXTURE_TEST(a_value_larger_than_a_packet_arrives_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
