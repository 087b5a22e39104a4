// What replication costs in bytes and in memory.
#include "support/rig.h"

#include <math.h>
#include <string.h>

static size_t bytes_in(test_peer *peer, int steps) {
    size_t before = peer->bytes;
    rig_run(peer->rig, steps);
    return peer->bytes - before;
}

static void scatter(test_rig *rig, int count) {
    for (int i = 0; i < count; i++) {
        rig_spawn(rig, i % 4 == 0 ? THING : ROCK, i % 20 * 3 - 30, i % 19 * 3 - 30);
    }
}

// Every entity goes round a circle in 40 ticks, in and out of views and cells. Some change fields.
static void dance(test_rig *rig) {
    int beat = (int)(tl_world_tick(rig->world) % 40);
    for (size_t serial = 1; serial < rig->entities.count; serial++) {
        tl_entity entity = rig->entities.items[serial];
        double angle = (beat + (int)serial) % 40 * M_PI / 20;
        move_to(rig->world, entity, (double)(serial % 9) * 10 + 20 * cos(angle), 20 * sin(angle));
        if (serial % 8 == 1) {
            set_field(rig->world, entity, HP, tl_number(beat));
            set_field(rig->world, entity, LABEL, tl_text(beat % 2 == 0 ? "left" : "right"));
            set_field(rig->world, entity, TARGET, tl_reference(rig->entities.items[beat + 1]));
        }
    }
}

TEST(a_still_world_sends_only_a_digest_a_second) {
    for (int reliable = 0; reliable < 2; reliable++) {
        test_rig *rig = rig_create(NULL);
        test_peer *peer = rig_connect(rig, &(peer_options){.reliable = reliable});
        scatter(rig, 200);
        rig_settle(rig);
        size_t packets = peer->packets;
        uint64_t digests = tl_client_get_stats(peer->client).digests_checked;
        size_t bytes = bytes_in(peer, 200);
        digests = tl_client_get_stats(peer->client).digests_checked - digests;
        assert_in_range(digests, 1, 10);
        assert_int_equal(peer->packets - packets, digests);
        assert_true(bytes <= 20 * digests);
        rig_destroy(rig);
    }
}

TEST(a_write_that_changes_nothing_sends_nothing) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, NULL);
    tl_entity thing = rig_spawn(rig, THING, 1, 1);
    rig_settle(rig);
    size_t idle = bytes_in(peer, 40);
    size_t bytes = 0;
    for (int tick = 0; tick < 40; tick++) {
        set_field(rig->world, thing, HP, tl_number(5));
        set_field(rig->world, thing, HP, tl_number(100));
        set_field(rig->world, thing, WEIGHT, tl_number(0.001 * tick));
        move_to(rig->world, thing, 1.001, 1);
        bytes += bytes_in(peer, 1);
    }
    assert_int_equal(bytes, idle);
    rig_destroy(rig);
}

TEST(an_edit_of_a_long_list_costs_a_few_bytes) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, &(peer_options){.link = {.delay = 0.1}});
    tl_entity thing = rig_spawn(rig, THING, 0, 0);
    for (uint32_t i = 0; i < 1900; i++) {
        assert_ok(tl_entity_splice(rig->world, thing, SCORES, i, 0, LIST(tl_number(i * 37 % 1000)),
                                   &error));
    }
    rig_settle(rig);
    assert_true(peer->bytes > 2000);
    static const struct {
        uint32_t index, remove, insert;
    } edits[] = {{0, 1, 0}, {0, 0, 1}, {950, 1, 1}, {950, 0, 1}, {1901, 0, 1}, {1900, 2, 0}};
    size_t idle = bytes_in(peer, 20);
    for (size_t i = 0; i < TL_COUNT_OF(edits); i++) {
        assert_ok(tl_entity_splice(rig->world, thing, SCORES, edits[i].index, edits[i].remove,
                                   tl_list(VALUES(tl_number(1)), edits[i].insert), &error));
        assert_in_range(bytes_in(peer, 20) - idle, 1, 100);
        assert_null(oracle_difference(peer));
    }
    rig_destroy(rig);
}

TEST(a_whole_view_is_sent_on_every_tick_to_one_who_asks) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, &(peer_options){.whole_view = true});
    scatter(rig, 100);
    rig_settle(rig);
    for (int tick = 0; tick < 5; tick++) {
        assert_true(bytes_in(peer, 1) > 100 * 5);
    }
    assert_int_equal(peer->enters, 100);
    assert_int_equal(peer->changes, 0);
    rig_destroy(rig);
}

TEST(frames_are_cut_into_packets_of_the_size_asked_for) {
    static const uint32_t sizes[] = {64, 65, 500, 0};
    for (size_t i = 0; i < TL_COUNT_OF(sizes); i++) {
        test_rig *rig = rig_create(NULL);
        test_peer *peer = rig_connect(rig, &(peer_options){{.loss = 0.1}, .packet_size = sizes[i]});
        rig_settle(rig);
        peer->largest_packet = 0; // the schema is one message, and may be larger
        scatter(rig, 400);
        rig->on_tick = dance;
        for (int tick = 0; tick < 50; tick++) {
            rig_hit(rig, (tl_audience){.tag = TL_TO_ALL}, rig->entities.items[1]);
            rig_run(rig, 1);
        }
        size_t size = sizes[i] != 0 ? sizes[i] : 1200;
        assert_in_range(peer->largest_packet, size / 2, size);
        rig_destroy(rig);
    }
}

static uint64_t transcript_of_churn(bool portable) {
    test_rig *rig = rig_create(
        &(rig_options){.settings = {.view_margin = 1.1}, .server = {.portable = portable}});
    test_peer *peer = rig_connect(rig, &(peer_options){.link = {.delay = 0.1, .loss = 0.1}});
    for (int tick = 0; tick < 60; tick++) {
        rig_churn(rig, 400, 70);
        rig_run(rig, 1);
    }
    assert_true(peer->enters > 100 && peer->leaves > 10);
    uint64_t hash = peer->transcript;
    rig_destroy(rig);
    return hash;
}

TEST(the_portable_view_test_gives_the_same_bytes) {
    assert_int_equal(transcript_of_churn(true), transcript_of_churn(false));
}

TEST(a_steady_tick_allocates_nothing_on_either_side) {
    test_rig *rig = rig_create(NULL);
    test_peer *peers[] = {rig_connect(rig, &(peer_options){.reliable = true}),
                          rig_connect(rig, &(peer_options){.link = {.delay = 0.1}})};
    scatter(rig, 100);
    rig->on_tick = dance;
    rig_run(rig, 10);
    size_t requests[3] = {0};
    for (int tick = 0; tick < 600; tick++) {
        if (tick == 400) {
            requests[0] = peers[0]->heap.requests;
            requests[1] = peers[1]->heap.requests;
            requests[2] = rig->heap.requests;
        }
        peer_count(peers[tick % 2]);
        rig_hit(rig, (tl_audience){.tag = TL_TO_ALL}, rig->entities.items[1]);
        rig_run(rig, 1);
    }
    assert_true(peers[1]->leaves > 500);
    assert_int_equal(peers[0]->heap.requests, requests[0]);
    assert_int_equal(peers[1]->heap.requests, requests[1]);
    assert_int_equal(rig->heap.requests, requests[2]);
    rig_destroy(rig);
}

// Gives the transcript of one who reads, beside `deaf` who greet and then never do.
static uint64_t run_beside(int deaf) {
    test_rig *rig = rig_create(NULL);
    test_peer *reader = rig_connect(rig, NULL);
    for (int i = 0; i < deaf; i++) {
        rig_connect(rig, &(peer_options){.reliable = i % 2 == 0, .blind = true});
    }
    scatter(rig, 50);
    rig->on_tick = dance;
    rig_run(rig, 1);
    for (size_t i = 1; i < rig->peers.count; i++) {
        rig->peers.items[i]->paused = true;
        peer_set_link(rig->peers.items[i], (tl_conditions){.loss = 1}, (tl_conditions){0});
    }
    size_t early_peak = 0;
    for (int tick = 0; tick < 1200; tick++) {
        early_peak = tick < 400 ? rig->heap.peak_bytes : early_peak;
        rig_run(rig, 1);
        assert_null(oracle_difference(reader));
    }
    assert_int_equal(rig->heap.peak_bytes, early_peak);
    assert_true(early_peak < (size_t)(1 + deaf) << 20);
    uint64_t hash = reader->transcript;
    rig_destroy(rig);
    return hash;
}

TEST(scenario_26_two_hundred_who_never_read_cost_bounded_memory_and_go_unnoticed) {
    assert_int_equal(run_beside(200), run_beside(0));
}

TEST(scenario_26_one_who_never_reads_its_events_is_dropped) {
    char speech[4001] = {0};
    memset(speech, 'a', 4000);
    const tl_value *args = VALUES(tl_text(speech));
    test_rig *rig = rig_create(NULL);
    test_peer *reader = rig_connect(rig, NULL);
    test_peer *deaf = rig_connect(rig, NULL);
    rig_settle(rig);
    deaf->paused = true;
    peer_set_link(deaf, (tl_conditions){.loss = 1}, (tl_conditions){0});
    uint64_t spoken = 0;
    for (int tick = 0; tick < 3000 && peer_is_connected(deaf); tick++) {
        assert_ok(tl_world_emit(rig->world, (tl_audience){.tag = TL_TO_ALL}, CHAT, args, &error));
        spoken = tl_hash_word(spoken, hash_value(args[0], false));
        rig_run(rig, 1);
    }
    assert_false(peer_is_connected(deaf));
    assert_true(rig->heap.peak_bytes < 16 << 20);
    rig_settle(rig);
    assert_null(tl_player_name(rig->world, deaf->player));
    assert_int_equal(reader->chat_hash, spoken);
    rig_destroy(rig);
}

TEST(the_meters_show_the_traffic_and_the_field_that_jitters) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, NULL);
    tl_entity thing = rig_spawn(rig, THING, 0, 0);
    size_t bytes = 0;
    for (int tick = 0; tick < 300; tick++) {
        set_field(rig->world, thing, WEIGHT, tl_number(tick % 2));
        size_t sent = bytes_in(peer, 1);
        bytes += tick >= 200 ? sent : 0;
    }
    assert_near(tl_server_rate(rig->server).bytes, (double)bytes / 5, (double)bytes / 50);
    assert_near(tl_server_rate(rig->server).messages, 20, 2);
    assert_near(tl_server_field_rate(rig->server, THING, WEIGHT).messages, 20, 2);
    assert_near(tl_server_field_rate(rig->server, THING, WEIGHT).bytes, 20 * 7 / 8.0, 3);
    assert_about(tl_server_field_rate(rig->server, THING, HP).bytes, 0);
    assert_about(tl_server_field_rate(rig->server, THING, TL_FIELD_POSE).bytes, 0);
    assert_about(tl_server_field_rate(rig->server, ROCK, WEIGHT).bytes, 0);
    assert_about(tl_server_field_rate(rig->server, 9, 0).bytes, 0);
    rig_destroy(rig);
}

TEST(an_event_is_metered_once_however_many_hear_it) {
    test_rig *rig = rig_create(NULL);
    (void)rig_connect(rig, NULL);
    (void)rig_connect(rig, NULL);
    const tl_value *args = VALUES(tl_text("twenty bytes of text"));
    for (int tick = 0; tick < 200; tick++) {
        assert_ok(tl_world_emit(rig->world, (tl_audience){.tag = TL_TO_ALL}, CHAT, args, &error));
        rig_run(rig, 1);
    }
    assert_near(tl_server_event_rate(rig->server, CHAT).messages, 20, 2);
    assert_near(tl_server_event_rate(rig->server, CHAT).bytes, 20 * 23, 50);
    assert_about(tl_server_event_rate(rig->server, CHAT + 1).bytes, 0);
    assert_about(tl_server_event_rate(rig->server, -1).bytes, 0);
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_still_world_sends_only_a_digest_a_second),
        cmocka_unit_test(a_write_that_changes_nothing_sends_nothing),
        cmocka_unit_test(an_edit_of_a_long_list_costs_a_few_bytes),
        cmocka_unit_test(a_whole_view_is_sent_on_every_tick_to_one_who_asks),
        cmocka_unit_test(frames_are_cut_into_packets_of_the_size_asked_for),
        cmocka_unit_test(the_portable_view_test_gives_the_same_bytes),
        cmocka_unit_test(a_steady_tick_allocates_nothing_on_either_side),
        cmocka_unit_test(
            scenario_26_two_hundred_who_never_read_cost_bounded_memory_and_go_unnoticed),
        cmocka_unit_test(scenario_26_one_who_never_reads_its_events_is_dropped),
        cmocka_unit_test(the_meters_show_the_traffic_and_the_field_that_jitters),
        cmocka_unit_test(an_event_is_metered_once_however_many_hear_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
