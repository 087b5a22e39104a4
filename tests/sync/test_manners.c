// What a client that behaves well can count on, and what it must not learn along the way.
#include "support/rig.h"

#include <string.h>

static tl_value long_text(char text[4000]) {
    memset(text, 'a', 3999);
    text[3999] = '\0';
    return tl_text(text);
}

TEST(a_client_paces_its_packets_below_a_flood) {
    test_rig *rig = rig_create(&(rig_options){.server.packets_per_second = 8});
    test_peer *peer = rig_connect(rig, &(peer_options){.reliable = true});
    rig_run(rig, 2);
    for (int tick = 0; tick < 200; tick++) {
        peer_count(peer);
        rig_run(rig, 1);
    }
    rig_run(rig, 20);
    assert_true(peer_is_connected(peer));
    assert_int_equal(peer->commands_answered, 200);
    rig_destroy(rig);
}

TEST(a_client_paces_its_bytes_below_a_flood) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, &(peer_options){.reliable = true});
    char text[4000];
    rig_run(rig, 2);
    for (int i = 0; i < 500; i++) {
        peer_send(peer, SAY, VALUES(long_text(text), tl_none()));
    }
    rig_run(rig, 400);
    assert_true(peer_is_connected(peer));
    assert_int_equal(peer->commands_answered, 500);
    rig_destroy(rig);
}

TEST(a_burst_of_events_drops_no_client_that_keeps_up) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, &(peer_options){.reliable = true});
    char text[4000];
    uint64_t expected = 0;
    rig_run(rig, 100); // so quiet that it has yet to acknowledge anything
    for (int tick = 0; tick < 60; tick++) {
        for (int i = 0; i < (tick == 0 ? 1000 : 1); i++) {
            assert_ok(
                tl_world_emit(rig->world, (tl_audience){0}, CHAT, VALUES(long_text(text)), &error));
            expected = tl_hash_word(expected, hash_value(long_text(text), false));
        }
        rig_run(rig, 1);
    }
    assert_true(peer_is_connected(peer));
    assert_int_equal(peer->chat_hash, expected);
    rig_destroy(rig);
}

TEST(an_event_can_name_an_entity_that_is_removed_on_its_tick) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, NULL);
    tl_entity rock = rig_spawn(rig, ROCK, 1, 1);
    rig_settle(rig);
    tl_entity id = peer_find(peer, rock);
    assert_int_not_equal(id, 0);
    rig_hit(rig, (tl_audience){0}, rock);
    assert_ok(tl_entity_remove(rig->world, rock, &error));
    rig_run(rig, 1);
    assert_int_equal(peer->victim, id);
    assert_int_equal(peer->leaves, 1);
    rig_destroy(rig);
}

// An entity walks a few steps out of sight, and then appears at the origin.
static uint64_t transcript_of_arrival(const char *plane, double from, int steps) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, NULL);
    tl_entity rock = rig_spawn(rig, ROCK, from, 0);
    assert_ok(tl_entity_set_plane(rig->world, rock, plane_named(rig->world, plane), &error));
    rig_run(rig, 5);
    for (int i = 1; i <= steps; i++) {
        move_to(rig->world, rock, from + 0.1 * i, 0);
        rig_run(rig, 1);
    }
    move_to(rig->world, rock, 0, 0);
    assert_ok(tl_entity_set_plane(rig->world, rock, 0, &error));
    rig_run(rig, 10);
    assert_int_equal(peer->enters, 1);
    uint64_t transcript = peer->transcript;
    rig_destroy(rig);
    return transcript;
}

TEST(an_entity_that_teleports_into_view_does_not_tell_where_from) {
    for (int steps = 0; steps < 5; steps++) {
        assert_int_equal(transcript_of_arrival("main", -80, steps),
                         transcript_of_arrival("main", -95, steps));
        assert_int_equal(transcript_of_arrival("cave", -0.7, steps),
                         transcript_of_arrival("cave", -1, steps));
    }
}

TEST(a_teleport_is_not_interpolated) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, NULL);
    tl_entity rock = rig_spawn(rig, ROCK, -20, 0);
    rig_hold(rig, 5);
    move_to(rig->world, rock, 20, 0);
    rig_run(rig, 1);
    double tick = (double)tl_world_tick(rig->world) - 0.5;
    assert_about(tl_client_pose_at(peer->client, peer_find(peer, rock), tick).x, 20);
    rig_destroy(rig);
}

TEST(a_command_with_a_missing_entity_in_a_list_is_refused) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, NULL);
    tl_entity rocks[] = {rig_spawn(rig, ROCK, 1, 1), rig_spawn(rig, ROCK, 2, 2)};
    rig_settle(rig);
    tl_value both =
        LIST(tl_reference(peer_find(peer, rocks[0])), tl_reference(peer_find(peer, rocks[1])));
    move_to(rig->world, rocks[1], 500, 0);
    rig_run(rig, 1);
    peer_send(peer, SAY, VALUES(tl_text("hi"), both));
    rig_run(rig, 1);
    assert_non_null(strstr(peer->refusal, "the entity is gone"));
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_paces_its_packets_below_a_flood),
        cmocka_unit_test(a_client_paces_its_bytes_below_a_flood),
        cmocka_unit_test(a_burst_of_events_drops_no_client_that_keeps_up),
        cmocka_unit_test(an_event_can_name_an_entity_that_is_removed_on_its_tick),
        cmocka_unit_test(an_entity_that_teleports_into_view_does_not_tell_where_from),
        cmocka_unit_test(a_teleport_is_not_interpolated),
        cmocka_unit_test(a_command_with_a_missing_entity_in_a_list_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
