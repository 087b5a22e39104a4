// Inputs and the clocks: one move a tick, whatever is sent.
#include "duel.h"

#include "client/client.h"

static const tl_conditions near = {.delay = 0.02};

static void assert_no_faster(const duel *game, uint64_t since, int spare) {
    int ticks = (int)(tl_world_tick(game->world) - since);
    require(game->moves_run <= ticks + spare, "%d moves in %d ticks", game->moves_run, ticks);
}

TEST(a_held_input_runs_once_on_each_tick) {
    duel *game = duel_open(1, (tl_conditions){.delay = 0.1, .jitter = 0.015}, false);
    duel_hold(game, 1, 0);
    duel_run(game, 3);
    for (int tick = 0; tick < 300; tick++) {
        int before = game->moves_run;
        duel_run(game, 1.01 / RATE);
        assert_int_equal(game->moves_run, before + 1);
    }
    duel_close(game);
}

TEST(sending_more_inputs_gains_nothing_and_is_refused) {
    duel *game = duel_open(2, near, true);
    uint64_t since = tl_world_tick(game->world);
    for (int frame = 0; frame < 3 * RATE * FRAMES; frame++) {
        duel_send(game, MOVE, (tl_value[]){tl_number(1), tl_number(0)});
        duel_frame(game);
        assert_no_faster(game, since, 0);
    }
    duel_settle(game);
    assert_in_range(game->moves_run, 3 * RATE - 1, 3 * RATE + 2);
    assert_int_equal(game->answers, 3 * RATE * FRAMES);
    assert_string_equal(game->refusal, "too many inputs: one a tick, and near its own tick");
    duel_close(game);
}

TEST(forged_ticks_gain_no_more_than_was_saved_up) {
    for (uint64_t seed = 1; seed <= 12; seed++) {
        duel *game = duel_open(seed, near, true);
        assert_ok(tl_client_predict(game->client, NULL, &error));
        tl_random random = {seed};
        uint64_t since = tl_world_tick(game->world);
        double forged = -60;
        for (int frame = 0; frame < 4 * RATE * FRAMES; frame++) {
            tl_clock honest = game->client->clock;
            forged = seed % 2 == 0 ? forged + 1 : (double)tl_random_below(&random, 100) - 50;
            game->client->clock.ahead += seed % 3 == 0 ? forged * 1000 : forged;
            (void)tl_client_send(game->client, MOVE, (tl_value[]){tl_number(1), tl_number(0)},
                                 NULL);
            game->client->clock = honest;
            duel_frame(game);
            assert_no_faster(game, since, RATE / 2);
        }
        duel_close(game);
    }
}

TEST(forged_ticks_shorten_no_cooldown) {
    duel *game = duel_open(2, near, true);
    tl_random random = {2};
    uint64_t since = tl_world_tick(game->world);
    for (int frame = 0; frame < 8 * RATE * FRAMES; frame++) {
        tl_clock honest = game->client->clock;
        game->client->clock.ahead -= (double)tl_random_below(&random, 50);
        (void)tl_client_send(game->client, SHOOT, NULL, NULL);
        game->client->clock = honest;
        duel_frame(game);
    }
    uint64_t ticks = tl_world_tick(game->world) - since;
    assert_in_range(game->shots_run, ticks / COOLDOWN / 2, (ticks + RATE / 2) / COOLDOWN + 1);
    duel_close(game);
}

TEST(a_client_that_was_asleep_sends_no_burst) {
    duel *game = duel_open(3, near, true);
    duel_hold(game, 1, 0);
    duel_run(game, 1);
    uint32_t sent = game->client->last_command;
    tl_client_advance(game->client, game->now + 600);
    assert_in_range(game->client->last_command - sent, 1, RATE / 4 + 2);
    duel_close(game);
}

TEST(packets_that_come_in_a_burst_after_a_stall_leave_the_clocks_as_they_were) {
    for (int tenths = 6; tenths <= 16; tenths++) {
        duel *game = duel_open(3, (tl_conditions){.delay = 0.1}, true);
        duel_hold(game, 1, 0);
        duel_run(game, 2);
        double lead = tl_client_get_stats(game->client).lead;
        game->deaf = true;
        duel_run(game, tenths / 10.0);
        game->deaf = false;
        for (int tick = 0; tick < 3 * RATE; tick++) {
            int before = game->moves_run;
            duel_run(game, 1.01 / RATE);
            double change = tl_client_get_stats(game->client).lead - lead;
            require(fabs(change) < 1.5 / RATE, "the lead has changed by %g s", change);
            assert_int_equal(game->moves_run, before + 1);
        }
        duel_close(game);
    }
}

TEST(commands_that_wait_for_the_window_do_not_lengthen_the_lead) {
    duel *game = duel_open(3, (tl_conditions){.delay = 0.1}, true);
    double lead = tl_client_get_stats(game->client).lead;
    for (int i = 0; i < 400; i++) {
        duel_send(game, WALK, (tl_value[]){tl_number(i % 20), tl_number(0)});
    }
    while (game->answers < 400) {
        duel_frame(game);
    }
    duel_run(game, 1);
    double change = tl_client_get_stats(game->client).lead - lead;
    require(fabs(change) < 1.5 / RATE, "the lead has changed by %g s", change);
    duel_close(game);
}

TEST(inputs_are_repeated_so_that_a_lost_packet_holds_up_none) {
    duel *game = duel_open(4, (tl_conditions){.delay = 0.075, .loss = 0.05}, false);
    duel_hold(game, 1, 0);
    duel_run(game, 3);
    int idle = 0;
    for (int tick = 0; tick < 1000; tick++) {
        int before = game->moves_run;
        duel_run(game, 1.01 / RATE);
        idle += game->moves_run == before;
    }
    require(idle <= 5, "%d ticks of 1000 had no input", idle);
    duel_close(game);
}

TEST(the_delay_and_the_lead_follow_the_jitter_and_time_never_runs_back) {
    duel *game = duel_open(5, (tl_conditions){.delay = 0.05}, false);
    duel_hold(game, 1, 0);
    tl_client_stats stats[3];
    for (int part = 0; part < 3; part++) {
        duel_set_link(game, (tl_conditions){.delay = 0.05, .jitter = part == 1 ? 0.12 : 0});
        for (int frame = 0; frame < 20 * RATE * FRAMES; frame++) {
            double present = tl_clock_present(&game->client->clock, game->now);
            duel_hold(game, frame / 100 % 2 == 0 ? 1 : -1, 0);
            duel_frame(game);
            assert_true(tl_clock_present(&game->client->clock, game->now) > present);
        }
        stats[part] = tl_client_get_stats(game->client);
    }
    for (int part = 0; part < 3; part += 2) {
        assert_true(fabs(stats[part].delay - 2.0 / RATE) < 1e-9);
        require(stats[part].lead > 0.1 && stats[part].lead < 0.1 + 2.0 / RATE, "%g",
                stats[part].lead);
        require(stats[1].delay > stats[part].delay + 0.02, "%g", stats[1].delay);
        require(stats[1].lead > stats[part].lead + 0.1, "%g", stats[1].lead);
    }
    assert_int_equal(stats[2].corrections, 0);
    duel_close(game);
}

TEST(a_command_that_rewinds_tells_the_moment_that_was_drawn) {
    duel *game = duel_open(6, (tl_conditions){.delay = 0.1}, true);
    duel_hold(game, 1, 0);
    duel_run(game, 1.01);
    double drawn = tl_client_draw_tick(game->client, game->now);
    duel_send(game, SHOOT, NULL);
    duel_run(game, 1);
    require(fabs(game->seen - drawn) <= 0.5 / TL_SEEN_PARTS, "%g for %g", game->seen, drawn);
    assert_true(tl_world_seen_tick(game->world) == (double)tl_world_tick(game->world));
    assert_fails(TL_INVALID, "shoot is no input",
                 tl_client_hold_input(game->client, SHOOT, NULL, &error));
    duel_close(game);
}

TEST(no_two_messages_of_a_sort_go_by_one_number) {
    tl_schema *schema = duel_schema();
    assert_int_equal(tl_schema_wire_number(schema, TL_COMMAND, SHOOT), 0x0401);
    assert_int_equal(tl_schema_from_wire(schema, TL_COMMAND, SHOOT), -1);
    assert_fails(
        TL_INVALID, "\"shoot\" goes by the number 0x0401",
        tl_schema_set_manner(schema, TL_COMMAND, PING, (tl_manner){.number = 0x0401}, &error));
    assert_fails(
        TL_INVALID, "\"walk\" goes by",
        tl_schema_set_manner(schema, TL_COMMAND, PING, (tl_manner){.number = WALK}, &error));
    assert_fails(TL_INVALID, "only a command",
                 tl_schema_set_manner(schema, TL_EVENT, SHOT, (tl_manner){.input = true}, &error));
    assert_ok(
        tl_schema_set_manner(schema, TL_COMMAND, PING, (tl_manner){.number = PING + 1}, &error));
    assert_fails(TL_INVALID, "fix a higher one",
                 tl_schema_add(schema, TL_COMMAND, &(tl_shape){.name = "next"}, &error));
    tl_schema_destroy(schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_held_input_runs_once_on_each_tick),
        cmocka_unit_test(sending_more_inputs_gains_nothing_and_is_refused),
        cmocka_unit_test(forged_ticks_gain_no_more_than_was_saved_up),
        cmocka_unit_test(forged_ticks_shorten_no_cooldown),
        cmocka_unit_test(a_client_that_was_asleep_sends_no_burst),
        cmocka_unit_test(packets_that_come_in_a_burst_after_a_stall_leave_the_clocks_as_they_were),
        cmocka_unit_test(commands_that_wait_for_the_window_do_not_lengthen_the_lead),
        cmocka_unit_test(inputs_are_repeated_so_that_a_lost_packet_holds_up_none),
        cmocka_unit_test(the_delay_and_the_lead_follow_the_jitter_and_time_never_runs_back),
        cmocka_unit_test(a_command_that_rewinds_tells_the_moment_that_was_drawn),
        cmocka_unit_test(no_two_messages_of_a_sort_go_by_one_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
