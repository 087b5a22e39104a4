// Runs long enough, or late enough, that every counter on the wire wraps.
#include "support/rig.h"

// Another entity keeps the packets' numbers going. On a perfect link a change takes no longer for
// having waited.
static void change_after_idling(uint64_t seed) {
    static const int idles[] = {63, 64, 255, 256, 4095, 4096, 65535, 65536};
    test_rig *rig = rig_create(&(rig_options){.seed = seed});
    test_peer *direct = rig_connect(rig, NULL);
    test_peer *lossy = rig_connect(rig, &(peer_options){.link = link_of_seed(seed)});
    tl_entity sleeper = rig_spawn(rig, THING, 0, 0);
    tl_entity deer = rig_spawn(rig, ROCK, 0, 0);
    for (size_t i = 0; i < TL_COUNT_OF(idles); i++) {
        uint64_t end = tl_world_tick(rig->world) + (uint64_t)idles[i] - 1;
        rig_hold(rig, 1);
        while (tl_world_tick(rig->world) < end) {
            move_to(rig->world, deer, (double)(tl_world_tick(rig->world) % 40), 0);
            rig_run(rig, 1);
        }
        set_field(rig->world, sleeper, HP, tl_number((double)i));
        move_to(rig->world, sleeper, (double)i, 1);
        rig_run(rig, 1);
        assert_null(oracle_difference(direct));
    }
    rig_settle(rig);
    assert_true(lossy->packets > 2 * 65536 && peer_is_connected(lossy));
    rig_destroy(rig);
}

TEST(scenario_20_an_entity_idles_until_every_counter_has_wrapped) {
    check_seeds(2, change_after_idling);
}

static void speak_after_silence(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){.seed = seed});
    test_peer *peer = rig_connect(rig, &(peer_options){.link = link_of_seed(seed)});
    tl_entity deer = rig_spawn(rig, ROCK, 0, 0);
    for (int round = 0; round < 2; round++) {
        for (int tick = 0; tick < round * 70000; tick++) {
            move_to(rig->world, deer, tick % 40, 0);
            rig_run(rig, 1);
        }
        rig_settle(rig);
        peer_count(peer);
        rig_hit(rig, (tl_audience){.tag = TL_TO_ALL}, deer);
        rig_settle(rig);
    }
    assert_true(peer->packets > 70000 && peer_is_connected(peer));
    assert_int_equal(peer->hits_heard + peer->commands_answered, 4);
    rig_destroy(rig);
}

TEST(scenario_21_messages_arrive_after_70000_packets_without_one) {
    check_seeds(3, speak_after_silence);
}

// Returns a hash of all that the players were told of the world. It leaves out the bytes, since a
// tick is sometimes sent in full.
static uint64_t play_from(uint64_t seed, uint64_t first_tick, double start_time) {
    test_rig *rig = rig_create(&(rig_options){seed, .server.max_budget = 1 << 20,
                                              .first_tick = first_tick, .start_time = start_time});
    peer_options options = {.link = link_of_seed(seed), .account = 1};
    test_peer *lossy = rig_connect(rig, &options);
    test_peer *direct = rig_connect(rig, &(peer_options){.reliable = true});
    tl_entity deer = rig_spawn(rig, ROCK, 0, 0);
    rig_hold(rig, 1);
    rig_run(rig, (int)(first_tick + 200 - tl_world_tick(rig->world)));
    size_t changes = direct->changes;
    for (int tick = 0; tick < 150; tick++) {
        if (tick == 60) {
            peer_cut(lossy, true);
        } else if (tick == 80) {
            peer_reconnect(lossy);
        }
        move_to(rig->world, deer, tick % 40, 0);
        rig_hit(rig, (tl_audience){.tag = TL_TO_ALL}, rig_spawn(rig, ROCK, tick % 70, 0));
        peer_count(lossy);
        rig_run(rig, 1);
        assert_null(oracle_difference(direct));
        assert_int_equal(tl_client_tick(direct->client), first_tick + (uint64_t)tick + 201);
    }
    rig_hold(rig, 1);
    peer_set_link(lossy, (tl_conditions){0}, (tl_conditions){0});
    rig_settle(rig);
    assert_true(tl_client_get_stats(lossy->client).digests_checked > 0);
    assert_int_equal(tl_client_get_stats(lossy->client).resumptions, 1);
    uint64_t told[] = {lossy->enters,  lossy->hits_heard,         lossy->counts_run,
                       direct->enters, direct->changes - changes, direct->hits_heard};
    rig_destroy(rig);
    return tl_hash_bytes(0, told, sizeof told);
}

static void start_late(uint64_t seed) {
    uint64_t usual = play_from(seed, 0, 0);
    assert_int_equal(play_from(seed, UINT32_MAX - 270, 30 * 86400), usual);
    assert_int_equal(play_from(seed, TL_BIT(48) - 270, -1000), usual);
}

TEST(scenario_22_the_tick_may_pass_2_to_the_32_and_the_clock_start_at_30_days) {
    check_seeds(5, start_late);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenario_20_an_entity_idles_until_every_counter_has_wrapped),
        cmocka_unit_test(scenario_21_messages_arrive_after_70000_packets_without_one),
        cmocka_unit_test(scenario_22_the_tick_may_pass_2_to_the_32_and_the_clock_start_at_30_days),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
