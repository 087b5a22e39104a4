// Who a player is, and what becomes of its session when its transport is lost.
#include "link/greeting.h"
#include "support/rig.h"

#include <stdlib.h>
#include <string.h>

// Every fifth seed has a reliable transport.
static peer_options options_of(uint64_t seed, uint64_t account) {
    bool reliable = seed % 5 == 2;
    tl_conditions link = reliable ? (tl_conditions){.delay = 0.1} : link_of_seed(seed);
    return (peer_options){link, .reliable = reliable, .account = account};
}

static test_peer *log_in(test_rig *rig, uint64_t seed, uint64_t account) {
    peer_options options = options_of(seed, account);
    test_peer *peer = rig_connect(rig, &options);
    rig_hold(rig, 1);
    return peer;
}

static bool is_present(const test_peer *peer) {
    return tl_player_name(peer->rig->world, peer->player) != NULL;
}

static void assert_sent_away(test_peer *peer, tl_ending ending, const char *reason) {
    assert_int_equal(tl_client_ending(peer->client), ending);
    assert_string_equal(peer->dropped.message, reason);
    assert_string_equal(peer->farewell.message, reason);
    assert_false(tl_client_is_connected(peer->client));
    assert_fails(TL_REFUSED, reason, tl_client_reconnect(peer->client, &error));
}

// The world stands in for one that has been loaded by a new process.
static void restart(test_rig *rig) {
    tl_server_destroy(rig->server);
    rig->server = tl_server_create(rig->world, NULL, NULL);
    assert_ok(tl_server_adopt(rig->server, &error));
}

static void churn(test_rig *rig) {
    rig_churn(rig, 30, 50);
}

// The rig checks that each command runs once and in turn, that each event is heard so, and that no
// entity enters twice.
static void reconnect_often(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){seed, .server.max_budget = 1 << 20});
    test_peer *peer = log_in(rig, seed, 7);
    rig->on_tick = churn;
    for (int round = 0; round < 100; round++) {
        for (int tick = random_int(&rig->random, 0, 30); tick > 0; tick--) {
            peer_count(peer);
            rig_run(rig, 1);
        }
        while (peer->commands_sent - peer->commands_answered > 500) {
            rig_run(rig, 1);
        }
        peer_cut(peer, random_chance(&rig->random, 0.5));
        peer_count(peer);
        rig_run(rig, random_int(&rig->random, 0, 5));
        peer_reconnect(peer);
    }
    rig->on_tick = NULL;
    rig_settle(rig);
    tl_client_stats stats = tl_client_get_stats(peer->client);
    assert_true(peer_is_connected(peer) && stats.resumptions > 40 && peer->hits_heard > 100);
    assert_int_equal(stats.sessions, 1);
    assert_int_equal(peer->joins, 1);
    assert_int_equal(peer->counts_run, peer->counts_sent);
    rig_destroy(rig);
}

TEST(scenario_18_a_hundred_reconnections_double_nothing) {
    check_seeds(10, reconnect_often);
}

// Over a reliable transport, the server has taken the lost packets to have arrived.
static void keep_what_stayed(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){.seed = seed});
    tl_entity stays = rig_spawn(rig, THING, 1, 0);
    tl_entity goes = rig_spawn(rig, THING, 2, 0);
    test_peer *peer = log_in(rig, seed, 7);
    rig_settle(rig);
    tl_entity id = peer_find(peer, stays);
    peer_cut(peer, false);
    assert_ok(tl_entity_remove(rig->world, goes, &error));
    rig_run(rig, 3);
    tl_entity heir = rig_spawn(rig, ROCK, 3, 0);
    rig_hit(rig, (tl_audience){.tag = TL_TO_ALL}, heir);
    assert_ok(tl_player_set_avatar(rig->world, peer->player, stays, &error));
    rig_run(rig, 3);
    peer_reconnect(peer);
    rig_settle(rig);
    assert_int_equal(peer_find(peer, stays), id);
    assert_int_equal(tl_client_avatar(peer->client), id);
    assert_int_equal(peer->enters, 3);
    assert_int_equal(peer->leaves, 1);
    rig_destroy(rig);
}

TEST(an_entity_keeps_its_id_through_a_resumption_and_a_reused_slot_does_not) {
    check_seeds(5, keep_what_stayed);
}

// The rig checks that a victim which the client holds is the one that was hit.
TEST(an_event_that_was_lost_does_not_name_the_heir_of_a_slot_that_the_client_never_had) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = log_in(rig, 2, 7);
    peer_cut(peer, false);
    tl_entity victim = rig_spawn(rig, ROCK, 1, 0);
    rig_hit(rig, (tl_audience){.tag = TL_TO_ALL}, victim);
    rig_run(rig, 1);
    assert_ok(tl_entity_remove(rig->world, victim, &error));
    rig_run(rig, 1);
    rig_spawn(rig, ROCK, 2, 0);
    rig_run(rig, 1);
    peer_reconnect(peer);
    rig_settle(rig);
    assert_int_equal(peer->hits_heard, 1);
    assert_int_equal(peer->victim, 0);
    rig_destroy(rig);
}

static void replace_a_rock(test_rig *rig) {
    (void)tl_entity_remove(rig->world, rig->entities.items[rig->entities.count - 1], NULL);
    rig_spawn(rig, ROCK, 1, 0);
}

TEST(the_hundredth_resumption_costs_no_more_than_the_first) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = log_in(rig, 2, 7);
    rig->on_tick = replace_a_rock;
    for (int round = 0; round < 100; round++) {
        size_t bytes = peer->bytes;
        peer_cut(peer, true);
        peer_reconnect(peer);
        rig_run(rig, 6);
        assert_in_range(peer->bytes - bytes, 1, 400);
    }
    assert_int_equal(tl_client_get_stats(peer->client).resumptions, 100);
    rig_destroy(rig);
}

// A transport that the client has given up may yet deliver its greeting.
static void greet_late(int ticks_late, bool restarted) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = log_in(rig, 2, 7);
    peer_cut(peer, true);
    if (restarted) {
        restart(rig);
    }
    assert_ok(tl_client_reconnect(peer->client, &error));
    tl_bytes greeting;
    assert_true(tl_client_next_packet(peer->client, rig->now, &greeting));
    uint8_t *kept = exact_copy(greeting.data, greeting.size);
    peer_reconnect(peer);
    for (int tick = 0; tick < ticks_late; tick++) {
        peer_count(peer);
        rig_run(rig, 1);
    }
    tl_connection_options options = {.user = peer, .reliable = true, .account = 7};
    tl_connection late = tl_server_accept(rig->server, &options, NULL);
    assert_ok(tl_server_receive(rig->server, late, (tl_bytes){kept, greeting.size}, &error));
    free(kept);
    rig_run(rig, 1);
    tl_server_suspend(rig->server, late);
    if (!peer_is_connected(peer)) {
        peer_reconnect(peer);
    }
    rig_settle(rig);
    assert_true(peer_is_connected(peer));
    assert_int_equal(peer->joins, 1);
    rig_destroy(rig);
}

TEST(a_greeting_that_comes_late_over_an_abandoned_transport_does_not_end_the_session) {
    for (int restarted = 0; restarted < 2; restarted++) {
        greet_late(4, restarted);
        greet_late(40, restarted);
    }
}

// The rig checks what the client is told of each command against what became of it.
static void come_back_late(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){.seed = seed});
    rig_spawn(rig, THING, 0, 0);
    test_peer *peer = log_in(rig, seed, 7);
    tl_player player = peer->player;
    peer_set_link(peer, (tl_conditions){.loss = 1}, peer->options.link);
    for (int i = 0; i < 100; i++) {
        peer_count(peer);
    }
    rig_run(rig, 60);
    peer_cut(peer, true);
    rig_run(rig, 30 * 20);
    assert_true(is_present(peer));
    rig_run(rig, 570 * 20);
    assert_false(is_present(peer));
    peer_count(peer);
    uint32_t ran = peer->counts_run;
    assert_in_range(ran, 1, 64);

    // The first answer to its return is lost too.
    peer_reconnect(peer);
    peer_set_link(peer, (tl_conditions){.loss = 1}, (tl_conditions){0});
    rig_run(rig, 3);
    peer_cut(peer, false);
    peer_reconnect(peer);
    rig_settle(rig);
    assert_int_equal(tl_server_player(rig->server, peer->connection), player);
    assert_int_equal(peer->counts_run, ran);
    assert_int_equal(peer->counts_given_up, 101 - ran);
    peer_count(peer);
    rig_settle(rig);
    assert_int_equal(peer->counts_run, ran + 1);
    rig_destroy(rig);
}

TEST(scenario_27_one_who_is_away_for_ten_minutes_returns_with_no_burst_of_old_input) {
    check_seeds(5, come_back_late);
}

static void read_nothing_for_long(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){seed, .server.max_budget = 1 << 20});
    test_peer *peer = log_in(rig, seed, 7);
    rig_settle(rig); // or the welcome may be unacknowledged, and be sent again and again
    tl_entity deer = rig_spawn(rig, ROCK, 0, 0);
    peer->paused = true;
    size_t bytes = peer->bytes;
    for (int tick = 0; tick < 600 * 20; tick++) {
        move_to(rig->world, deer, tick % 40, 0);
        rig_run(rig, 1);
    }
    assert_in_range(peer->bytes - bytes, 1, 64 * 1024);
    peer->paused = false;
    rig_run(rig, 60);
    assert_null(oracle_difference(peer));
    assert_int_equal(peer->joins, 1);
    rig_destroy(rig);
}

TEST(scenario_27_one_who_reads_nothing_for_ten_minutes_is_then_told_the_present) {
    check_seeds(5, read_nothing_for_long);
}

static void command_at_leisure(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){seed, .server.max_budget = 1 << 20});
    tl_conditions link = {.delay = 0.075, .loss = 0.4};
    test_peer *peer = rig_connect(rig, &(peer_options){.link = link});
    rig_settle(rig);
    uint64_t start = tl_world_tick(rig->world);
    while (peer->commands_sent < 200) {
        peer_count(peer);
        rig_hold(rig, 1);
    }
    assert_in_range(tl_world_tick(rig->world) - start, 4 * 200, 7 * 200);
    rig_destroy(rig);
}

// With no loss it would take four ticks.
TEST(at_40_percent_loss_a_command_is_answered_in_under_two_round_trips_on_average) {
    check_seeds(3, command_at_leisure);
}

static void outlive_the_server(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){.seed = seed});
    rig_spawn(rig, THING, 0, 0);
    test_peer *peers[] = {log_in(rig, seed, 7), log_in(rig, seed, 8), log_in(rig, seed, 0)};
    for (int tick = 0; tick < 20; tick++) {
        peer_count(peers[0]);
        rig_run(rig, 1);
    }
    for (int i = 0; i < 3; i++) {
        peer_cut(peers[i], false);
    }
    restart(rig);
    assert_false(is_present(peers[2]));
    rig_run(rig, 10);
    peer_reconnect(peers[0]);
    rig_settle(rig);
    peer_count(peers[0]);
    rig_settle(rig);
    assert_int_equal(peers[0]->last_count, 21);
    assert_true(peers[0]->joins == 1 && is_present(peers[1]));
    rig_run(rig, 30 * 20);
    assert_true(is_present(peers[0]) && !is_present(peers[1]));
    rig_destroy(rig);
}

TEST(a_new_server_holds_players_places_and_a_client_takes_its_own_with_no_join) {
    check_seeds(5, outlive_the_server);
}

static void miss_the_admission(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){.seed = seed});
    test_peer *peer = log_in(rig, seed, 7);
    peer_count(peer);
    rig_settle(rig);
    peer_cut(peer, false);
    restart(rig);
    for (int attempt = 0; attempt < 3; attempt++) {
        peer_reconnect(peer);
        peer_set_link(peer, (tl_conditions){.loss = 1}, (tl_conditions){0});
        rig_run(rig, 3);
        assert_int_equal(tl_server_player(rig->server, peer->connection), peer->player);
        peer_cut(peer, attempt == 1);
    }
    peer_reconnect(peer);
    rig_settle(rig);
    peer_count(peer);
    rig_settle(rig);
    assert_int_equal(peer->counts_run, 2);
    assert_int_equal(peer->joins, 1);

    // Another login is not that client again.
    assert_int_equal(log_in(rig, 2, 7)->joins, 1);
    rig_destroy(rig);
}

TEST(a_place_is_taken_with_no_join_though_the_first_admissions_are_lost) {
    check_seeds(5, miss_the_admission);
}

// ---- Crowds and limits

static void catch_up(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){seed, .server.max_budget = 1 << 20});
    test_peer *bystander = rig_connect(rig, NULL);
    test_peer *peer = log_in(rig, seed, 7);
    peer_cut(peer, true);
    for (int i = 0; i < 400; i++) {
        peer_count(peer);
    }
    peer_reconnect(peer);
    while (peer->commands_answered < 400) {
        assert_true(tl_world_tick(rig->world) < 600);
        peer_count(bystander);
        rig_run(rig, 1);
        assert_int_equal(bystander->commands_answered, bystander->commands_sent);
    }
    assert_int_equal(peer->counts_run, 400);
    assert_true(peer_is_connected(peer));
    rig_destroy(rig);
}

TEST(scenario_28_four_hundred_commands_at_once_slow_no_one_else) {
    check_seeds(5, catch_up);
}

// To the server, a slow rule is a long wait between ticks, in which connections pile up.
static void surge(uint64_t seed) {
    test_rig *rig =
        rig_create(&(rig_options){seed, .server = {.max_connections = 50, .max_budget = 1 << 20}});
    rig_spawn(rig, THING, 0, 0);
    test_peer *first = log_in(rig, seed, 1);
    peer_cut(first, true);
    size_t refused = 0;
    for (uint64_t account = 2; account <= 200; account++) {
        peer_options options = options_of(seed + account, account);
        refused += rig_connect(rig, &options)->dropped.status == TL_FULL;
    }
    assert_int_equal(refused, 150);
    peer_reconnect(first);
    rig_settle(rig);
    for (size_t i = 0; i < 50; i++) {
        assert_true(peer_is_connected(rig->peers.items[i]) && rig->peers.items[i]->joins == 1);
    }
    rig_destroy(rig);
}

TEST(scenario_29_a_surge_of_joins_waits_or_is_refused_and_takes_no_one_s_place) {
    check_seeds(5, surge);
}

static void send_about_the_limit(uint64_t seed) {
    static char speech[4000];
    memset(speech, 'a', sizeof speech);
    test_rig *rig = rig_create(&(rig_options){seed, .server.max_command = 3000});
    test_peer *peer = log_in(rig, seed, 7);
    uint32_t longest = 3000;
    tl_error error;
    while (tl_client_send(peer->client, SAY, VALUES(tl_text_sized(speech, longest), tl_none()),
                          &error) == 0) {
        assert_int_equal(error.status, TL_RANGE);
        longest--;
    }
    peer->commands_sent++;
    assert_string_equal(error.message, "say takes 3001 bytes, over the server's limit of 3000");
    peer_send(peer, SAY, VALUES(tl_text_sized(speech, longest - 1), tl_none()));
    rig_settle(rig);
    peer_send(peer, SAY, VALUES(tl_text("and on it goes"), tl_none()));
    rig_settle(rig);
    assert_int_equal(peer->commands_run, 3);
    assert_true(peer_is_connected(peer));
    rig_destroy(rig);
}

TEST(scenario_17_commands_under_and_at_the_limit_run_and_one_over_it_is_refused) {
    check_seeds(5, send_about_the_limit);
}

TEST(commands_beyond_their_rate_are_refused_in_turn) {
    test_rig *rig = rig_create(&(rig_options){.server.commands_per_second = 10});
    test_peer *peer = log_in(rig, 2, 7);
    for (int i = 0; i < 30; i++) {
        peer_send(peer, SAY, VALUES(tl_text("hello"), tl_none()));
    }
    rig_settle(rig);
    assert_int_equal(peer->commands_run, 20);
    assert_non_null(strstr(peer->refusal, "too many commands"));
    peer_send(peer, SAY, VALUES(tl_text("hello"), tl_none()));
    rig_settle(rig);
    assert_int_equal(peer->commands_run, 21);
    rig_destroy(rig);
}

// ---- Being sent away

TEST(a_second_login_replaces_the_first_which_cannot_come_back) {
    test_rig *rig = rig_create(NULL);
    test_peer *first = log_in(rig, 2, 7);
    test_peer *second = log_in(rig, 1, 7);
    assert_sent_away(first, TL_ENDING_REPLACED, "the player has logged in elsewhere");
    assert_int_equal(second->player, first->player);
    assert_string_equal(tl_player_name(rig->world, second->player), second->name);

    // This one misses its farewell.
    peer_cut(second, false);
    test_peer *third = log_in(rig, 2, 7);
    peer_reconnect(second);
    rig_run(rig, 40);
    assert_sent_away(second, TL_ENDING_REPLACED, "the player has logged in elsewhere");
    assert_true(peer_is_connected(third));
    rig_destroy(rig);
}

TEST(one_whose_player_has_played_elsewhere_since_is_told_that_its_command_may_have_run) {
    test_rig *rig = rig_create(NULL);
    test_peer *first = log_in(rig, 2, 7);
    peer_send(first, SAY, VALUES(tl_text("hello"), tl_none()));
    rig_run(rig, 1);
    peer_cut(first, true);
    test_peer *second = log_in(rig, 2, 7);
    peer_count(second);
    rig_settle(rig);
    peer_disconnect(second);
    peer_reconnect(first);
    rig_settle(rig);
    assert_string_equal(first->refusal, "the connection was lost, and the command may have run");
    rig_destroy(rig);
}

TEST(a_kick_ends_a_session_and_a_ban_keeps_an_account_out) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = log_in(rig, 2, 7);
    assert_ok(tl_player_kick(rig->world, peer->player, "be nice", &error));
    rig_run(rig, 1);
    assert_false(is_present(peer));
    assert_sent_away(peer, TL_ENDING_KICKED, "kicked: be nice");

    peer = log_in(rig, 2, 7);
    peer_cut(peer, true);
    assert_ok(tl_player_kick(rig->world, peer->player, NULL, &error));
    rig_run(rig, 2);
    peer_reconnect(peer);
    rig_run(rig, 10);
    assert_sent_away(peer, TL_ENDING_KICKED, "kicked");

    peer = log_in(rig, 2, 7);
    assert_ok(tl_player_ban(rig->world, peer->player, 5, "cheating", &error));
    rig_run(rig, 1);
    assert_sent_away(peer, TL_ENDING_BANNED, "banned: cheating");
    assert_sent_away(log_in(rig, 2, 7), TL_ENDING_BANNED, "banned: cheating");
    rig_run(rig, 100);
    assert_true(peer_is_connected(log_in(rig, 2, 7)));
    rig_destroy(rig);
}

TEST(a_reason_is_cut_between_characters_to_fit_the_packet) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, &(peer_options){.packet_size = 64});
    rig_hold(rig, 1);
    assert_ok(tl_player_kick(rig->world, peer->player, "éééééééééééééééééééééééééééééééé", &error));
    rig_run(rig, 1);
    assert_string_equal(peer->farewell.message, "kicked: éééééééééééééééééééééééééé");
    rig_destroy(rig);
}

TEST(a_client_of_another_version_is_told_so) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, NULL);
    static const uint8_t greeting[] = {0, 1, TL_PROTOCOL_VERSION + 1, 0, 'n', 'e', 'w'};
    assert_fails(TL_REFUSED, "protocol",
                 tl_server_receive(rig->server, peer->connection,
                                   (tl_bytes){greeting, sizeof greeting}, &error));
    peer->paused = true;
    rig_run(rig, 1);
    assert_sent_away(peer, TL_ENDING_FAILED, "the client speaks protocol 2, and this server 1");
    rig_destroy(rig);
}

TEST(one_who_is_dropped_for_falling_behind_may_come_back) {
    static char speech[4000];
    memset(speech, 'a', sizeof speech);
    test_rig *rig = rig_create(NULL);
    test_peer *peer = log_in(rig, 2, 7);
    peer->paused = true;
    while (peer_is_connected(peer)) {
        assert_true(tl_world_tick(rig->world) < 1000);
        assert_ok(tl_world_emit(rig->world, (tl_audience){.tag = TL_TO_ALL}, CHAT,
                                VALUES(tl_text_sized(speech, sizeof speech)), &error));
        rig_run(rig, 1);
    }
    assert_non_null(strstr(peer->farewell.message, "too far behind"));
    peer->paused = false;
    peer_reconnect(peer);
    rig_settle(rig);
    assert_true(peer_is_connected(peer) && peer->joins == 2);
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenario_18_a_hundred_reconnections_double_nothing),
        cmocka_unit_test(an_entity_keeps_its_id_through_a_resumption_and_a_reused_slot_does_not),
        cmocka_unit_test(
            scenario_27_one_who_is_away_for_ten_minutes_returns_with_no_burst_of_old_input),
        cmocka_unit_test(
            scenario_27_one_who_reads_nothing_for_ten_minutes_is_then_told_the_present),
        cmocka_unit_test(
            at_40_percent_loss_a_command_is_answered_in_under_two_round_trips_on_average),
        cmocka_unit_test(a_new_server_holds_players_places_and_a_client_takes_its_own_with_no_join),
        cmocka_unit_test(a_place_is_taken_with_no_join_though_the_first_admissions_are_lost),
        cmocka_unit_test(scenario_28_four_hundred_commands_at_once_slow_no_one_else),
        cmocka_unit_test(scenario_29_a_surge_of_joins_waits_or_is_refused_and_takes_no_one_s_place),
        cmocka_unit_test(
            scenario_17_commands_under_and_at_the_limit_run_and_one_over_it_is_refused),
        cmocka_unit_test(commands_beyond_their_rate_are_refused_in_turn),
        cmocka_unit_test(a_second_login_replaces_the_first_which_cannot_come_back),
        cmocka_unit_test(
            one_whose_player_has_played_elsewhere_since_is_told_that_its_command_may_have_run),
        cmocka_unit_test(a_kick_ends_a_session_and_a_ban_keeps_an_account_out),
        cmocka_unit_test(a_reason_is_cut_between_characters_to_fit_the_packet),
        cmocka_unit_test(a_client_of_another_version_is_told_so),
        cmocka_unit_test(one_who_is_dropped_for_falling_behind_may_come_back),
        cmocka_unit_test(
            an_event_that_was_lost_does_not_name_the_heir_of_a_slot_that_the_client_never_had),
        cmocka_unit_test(the_hundredth_resumption_costs_no_more_than_the_first),
        cmocka_unit_test(
            a_greeting_that_comes_late_over_an_abandoned_transport_does_not_end_the_session),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
