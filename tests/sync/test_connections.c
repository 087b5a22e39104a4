// Joining and leaving, and clients whose packets are not what they should be.
#include "support/rig.h"

#include <stdlib.h>
#include <string.h>

static test_rig *rig;
static test_peer *ann; // who behaves, and must not notice the others

static int set_up(void **state __attribute__((unused))) {
    rig = rig_create(&(rig_options){.server = {.max_connections = 4}});
    ann = rig_connect(rig, NULL);
    rig_spawn(rig, THING, 0, 0);
    rig_hold(rig, 1);
    return 0;
}

static int tear_down(void **state __attribute__((unused))) {
    peer_count(ann);
    rig_settle(rig);
    assert_true(peer_is_connected(ann));
    rig_destroy(rig);
    return 0;
}

static tl_status receive(test_peer *peer, const void *data, size_t size, tl_error *error) {
    return tl_server_receive(rig->server, peer->connection, (tl_bytes){data, size}, error);
}

static void assert_ended(test_peer *peer) {
    assert_int_equal(tl_server_player(rig->server, peer->connection), 0);
    peer_disconnect(peer);
    rig_run(rig, 1);
    assert_null(tl_player_name(rig->world, peer->player));
    assert_fails(TL_NOT_FOUND, "connection", receive(peer, "x", 1, &error));
}

static test_peer *joined(void) {
    test_peer *peer = rig_connect(rig, NULL);
    rig_run(rig, 2);
    assert_string_equal(tl_player_name(rig->world, tl_server_player(rig->server, peer->connection)),
                        peer->name);
    return peer;
}

TEST(connections_are_limited_and_their_numbers_never_reused) {
    test_peer *peers[] = {joined(), joined(), joined()};
    assert_gives_nothing(TL_FULL, "4", tl_server_accept(rig->server, NULL, &error));
    peer_disconnect(peers[1]);
    assert_ended(peers[1]);
    test_peer *next = joined();
    assert_int_not_equal(next->connection, peers[1]->connection);
    tl_server_disconnect(rig->server, peers[1]->connection);
    assert_int_equal(tl_server_player(rig->server, next->connection), next->player);
}

TEST(a_served_world_has_one_server_and_no_other_stepper) {
    assert_gives_nothing(TL_REFUSED, "server", tl_server_create(rig->world, NULL, &error));
    assert_fails(TL_REFUSED, "server", tl_world_step(rig->world, &error));
    assert_gives_nothing(
        TL_RANGE, "63",
        tl_server_accept(rig->server, &(tl_connection_options){.packet_size = 63}, &error));
    assert_gives_nothing(
        TL_RANGE, "65537",
        tl_server_accept(rig->server, &(tl_connection_options){.packet_size = 65537}, &error));
}

TEST(one_who_never_greets_is_dropped_after_ten_seconds) {
    test_peer *mute = rig_connect(rig, NULL);
    mute->paused = true;
    rig_run(rig, 195);
    assert_true(peer_is_connected(mute));
    rig_run(rig, 10);
    assert_non_null(strstr(mute->dropped.message, "greet"));
    assert_int_equal(mute->bytes + mute->player, 0);
}

TEST(one_who_leaves_between_greeting_and_tick_never_joins) {
    test_peer *brief = rig_connect(rig, NULL);
    tl_bytes greeting;
    assert_true(tl_client_next_packet(brief->client, rig->now, &greeting));
    assert_ok(receive(brief, greeting.data, greeting.size, &error));
    peer_disconnect(brief);
    rig_run(rig, 2);
    assert_int_equal(brief->player, 0);
}

TEST(a_player_who_is_made_to_leave_loses_its_connection) {
    test_peer *bo = joined();
    peer_count(bo);
    assert_ok(tl_player_leave(rig->world, bo->player, &error));
    rig_run(rig, 1);
    assert_false(peer_is_connected(bo));
    assert_int_equal(bo->commands_run, 0);

    test_peer *cy = joined();
    assert_ok(tl_player_leave(rig->world, cy->player, &error));
    rig_run(rig, 1);
    assert_non_null(strstr(cy->dropped.message, "leave"));
}

static void tick_again(test_rig *ticking) {
    assert_fails(TL_REFUSED, "rule", tl_server_tick(ticking->server, &error));
    ticking->on_tick = NULL;
}

TEST(a_rule_cannot_tick_the_server) {
    rig->on_tick = tick_again;
    rig_run(rig, 1);
    assert_true(rig->on_tick == NULL);
}

TEST(the_outputs_of_an_ended_connection_are_skipped) {
    test_peer *bo = joined();
    rig_spawn(rig, ROCK, 1, 1);
    assert_ok(tl_server_tick(rig->server, &error));
    oracle_record(ann);
    peer_disconnect(bo);
    tl_output output;
    assert_true(tl_server_next_output(rig->server, &output));
    assert_ptr_equal(output.user, ann);
    assert_false(tl_server_next_output(rig->server, &output));
}

TEST(a_malformed_or_oversized_packet_ends_its_connection) {
    static const char request[] = "GET / HTTP/1.1\r\n\r\n";
    uint8_t *huge = calloc(TL_MAX_CLIENT_PACKET + 1, 1);
    for (int greeted = 0; greeted < 2; greeted++) {
        test_peer *peer = greeted ? joined() : rig_connect(rig, NULL);
        assert_fails(TL_MALFORMED, "", receive(peer, NULL, 0, &error));
        assert_ended(peer);
        peer = greeted ? joined() : rig_connect(rig, NULL);
        assert_fails(TL_MALFORMED, "", receive(peer, request, sizeof request, &error));
        assert_ended(peer);
        peer = greeted ? joined() : rig_connect(rig, NULL);
        assert_fails(TL_RANGE, "too large", receive(peer, huge, TL_MAX_CLIENT_PACKET + 1, &error));
        assert_ended(peer);
    }
    free(huge);
}

// Repeats one of the peer's packets, so many times a tick, and gives how many were taken.
static int flood(test_peer *peer, int per_tick, int ticks) {
    tl_bytes packet;
    assert_true(tl_client_next_packet(peer->client, rig->now, &packet));
    uint8_t *copy = exact_copy(packet.data, packet.size);
    int taken = 0;
    while (taken < per_tick * ticks && receive(peer, copy, packet.size, &peer->dropped) == TL_OK) {
        rig_run(rig, ++taken % per_tick == 0);
    }
    free(copy);
    return taken;
}

TEST(a_flood_of_packets_ends_its_connection_and_the_allowed_rate_does_not) {
    test_peer *busy = joined();
    peer_count(busy);
    assert_int_equal(flood(busy, 45, 200), 45 * 200);

    test_peer *flooder = joined();
    peer_count(flooder);
    assert_in_range(flood(flooder, 5000, 1), 1990, 2000);
    assert_int_equal(flooder->dropped.status, TL_REFUSED);
    assert_non_null(strstr(flooder->dropped.message, "packets"));
    assert_ended(flooder);
    assert_int_equal(busy->counts_run, 1);
}

TEST(a_flood_of_bytes_ends_its_connection) {
    char speech[4000];
    memset(speech, 'a', sizeof speech);
    test_peer *flooder = joined();
    peer_send(flooder, SAY, VALUES(tl_text_sized(speech, sizeof speech), tl_none()));
    assert_in_range(flood(flooder, 1000, 1), 2 * 256 * 1024 / 1200, 2 * 256 * 1024 / 1190);
    assert_non_null(strstr(flooder->dropped.message, "bytes"));
    assert_ended(flooder);
}

TEST(a_burst_of_commands_runs_in_order_and_delays_no_one_else) {
    test_peer *peers[] = {rig_connect(rig, &(peer_options){.reliable = true}),
                          rig_connect(rig, &(peer_options){.link = {.loss = 0.2}})};
    rig_settle(rig);
    for (int i = 0; i < 2 * TL_MAX_UNANSWERED_COMMANDS; i++) {
        peer_count(peers[i % 2]);
    }
    peer_count(ann);
    rig_run(rig, 1);
    assert_int_equal(ann->commands_answered, 1);
    rig_settle(rig);
    assert_int_equal(peers[0]->counts_run, TL_MAX_UNANSWERED_COMMANDS);
    assert_int_equal(peers[1]->counts_run, TL_MAX_UNANSWERED_COMMANDS);
}

// ---- Damage to valid packets.

static bool damage_upwards;

static void damage(test_peer *peer, tl_netsim *link, tl_bytes packet) {
    tl_random *random = &peer->rig->random;
    uint8_t *bytes = calloc(packet.size + 16, 1);
    require(bytes != NULL, "out of memory");
    memcpy(bytes, packet.data, packet.size);
    size_t size = packet.size;
    bool chosen = (link == peer->up) == damage_upwards && random_chance(random, 0.12);
    for (int blows = chosen ? random_int(random, 1, 3) : 0; blows > 0 && size > 0; blows--) {
        size_t at = tl_random_below(random, size);
        int blow = random_int(random, 0, 9);
        if (blow == 0) {
            size = at;
        } else if (blow == 1) {
            size += (size_t)random_int(random, 1, 5);
        } else if (blow == 2) {
            memset(bytes + at, random_chance(random, 0.5) ? 0xFF : 0, TL_MIN(size - at, 6));
        } else if (blow == 3) {
            random_fill(random, bytes + at, size - at);
        } else {
            bytes[at] ^= (uint8_t)TL_BIT(random_int(random, 0, 7));
        }
    }
    assert_ok(tl_netsim_send(link, (tl_bytes){bytes, size}, peer->rig->now, &error));
    free(bytes);
}

static test_peer *connect_victim(test_rig *own) {
    bool reliable = random_chance(&own->random, 0.5);
    test_peer *peer =
        rig_connect(own, &(peer_options){{.delay = 0.06}, reliable, .packet_size = 300});
    peer->tamper = damage;
    return peer;
}

// A schema that was damaged on its way may give a command any number of fields.
static void chatter(test_peer *peer) {
    tl_value held = tl_reference(tl_client_next_entity(peer->client, 0));
    tl_value use[TL_MAX_FIELDS] = {held, held};
    tl_value say[TL_MAX_FIELDS] = {tl_text("héllo"), LIST(held, tl_none())};
    tl_client_send(peer->client, USE, use, NULL);
    tl_client_send(peer->client, SAY, say, NULL);
}

// A victim is replaced as soon as either side gives up on it.
static void damage_is_contained(uint64_t seed) {
    test_rig *own = rig_create(&(rig_options){.seed = seed});
    test_peer *bystander = rig_connect(own, &(peer_options){.reliable = true});
    test_peer *victims[] = {connect_victim(own), connect_victim(own), connect_victim(own)};
    for (int tick = 0; tick < 200; tick++) {
        for (size_t i = 0; i < 3; i++) {
            if (!peer_is_connected(victims[i])) {
                assert_true(victims[i]->dropped.message[0] != 0 ||
                            victims[i]->failed.message[0] != 0);
                peer_disconnect(victims[i]);
                victims[i] = connect_victim(own);
            }
            chatter(victims[i]);
        }
        rig_churn(own, 20, 40);
        rig_run(own, 1);
        assert_null(oracle_difference(bystander));
    }
    assert_true(own->peers.count > 6);
    rig_settle(own);
    assert_true(peer_is_connected(bystander));
    rig_destroy(own);
}

TEST(damaged_packets_from_clients_harm_no_one_else) {
    damage_upwards = true;
    check_seeds(25, damage_is_contained);
}

TEST(damaged_packets_from_the_server_never_crash_a_client) {
    damage_upwards = false;
    check_seeds(25, damage_is_contained);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(connections_are_limited_and_their_numbers_never_reused),
        FIXTURE_TEST(a_served_world_has_one_server_and_no_other_stepper),
        FIXTURE_TEST(one_who_never_greets_is_dropped_after_ten_seconds),
        FIXTURE_TEST(one_who_leaves_between_greeting_and_tick_never_joins),
        FIXTURE_TEST(a_player_who_is_made_to_leave_loses_its_connection),
        FIXTURE_TEST(a_rule_cannot_tick_the_server),
        FIXTURE_TEST(the_outputs_of_an_ended_connection_are_skipped),
        FIXTURE_TEST(a_malformed_or_oversized_packet_ends_its_connection),
        FIXTURE_TEST(a_flood_of_packets_ends_its_connection_and_the_allowed_rate_does_not),
        FIXTURE_TEST(a_flood_of_bytes_ends_its_connection),
        FIXTURE_TEST(a_burst_of_commands_runs_in_order_and_delays_no_one_else),
        FIXTURE_TEST(damaged_packets_from_clients_harm_no_one_else),
        FIXTURE_TEST(damaged_packets_from_the_server_never_crash_a_client),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
