// A client that runs its commands' rule ahead of the server.
#include "duel.h"

static const tl_conditions far = {.delay = 0.1};
static const tl_conditions rough = {.delay = 0.075, .jitter = 0.02, .loss = 0.05};

// Runs some frames, and gives the longest move that one of them draws.
static double longest_move(duel *game, int kind, double seconds) {
    double longest = 0;
    tl_pose before = duel_drawn(game, kind);
    for (double end = game->now + seconds; game->now < end;) {
        duel_frame(game);
        tl_pose after = duel_drawn(game, kind);
        longest = fmax(longest, hypot(after.x - before.x, after.y - before.y));
        before = after;
    }
    return longest;
}

TEST(the_hero_moves_on_the_next_frame_and_then_evenly) {
    for (int phase = 0; phase < FRAMES; phase++) {
        duel *game = duel_open(1, far, true);
        duel_run(game, (phase + 0.5) / (RATE * FRAMES));
        duel_hold(game, 1, 0);
        assert_true(duel_drawn(game, HERO).x == 0);
        duel_frame(game);
        assert_true(duel_drawn(game, HERO).x > 0);
        assert_int_equal(game->moves_run, 0);
        assert_true(longest_move(game, HERO, 0.3) < 1.6 * STRIDE / FRAMES);
        assert_true(longest_move(game, HERO, 2) < 1.16 * STRIDE / FRAMES);
        duel_hold(game, 0, 0);
        assert_true(longest_move(game, HERO, 2) < 1.16 * STRIDE / FRAMES);
        duel_settle(game);
        assert_int_equal(duel_corrections(game), 0);
        assert_int_equal(game->answers, 0);
        duel_close(game);
    }
}

TEST(without_a_predictor_it_waits_for_the_round_trip) {
    duel *game = duel_open(1, far, true);
    assert_ok(tl_client_predict(game->client, NULL, &error));
    duel_hold(game, 1, 0);
    assert_true(longest_move(game, HERO, 0.2) == 0);
    assert_true(longest_move(game, HERO, 0.3) > 0);
    duel_settle(game);
    assert_int_equal(tl_client_get_stats(game->client).predictions, 0);
    duel_close(game);
}

static void act_at_random(duel *game, tl_random *random) {
    uint64_t choice = tl_random_below(random, 60);
    int x = (int)tl_random_below(random, 3) - 1;
    int y = (int)tl_random_below(random, 3) - 1;
    tl_entity coin = duel_find(game, COIN);
    if (choice < 3) {
        duel_hold(game, x, y);
    } else if (choice == 3) {
        duel_send(game, SHOOT, NULL);
    } else if (choice == 4 && coin != 0) {
        duel_send(game, TAKE, (tl_value[]){tl_reference(coin)});
    } else if (choice == 5 && x == 0) {
        duel_send(game, WALK, (tl_value[]){tl_number(9 * y), tl_number(5)});
    } else if (choice == 6) {
        duel_send(game, PING, NULL);
    }
}

static void restock(duel *game) {
    tl_found bolts;
    assert_ok(
        tl_query_all(game->world, (tl_filter){.one_kind = true, .kind = BOLT}, &bolts, &error));
    if (bolts.count > 12) {
        assert_ok(tl_entity_remove(game->world, bolts.entities[0], &error));
    }
    if (game->frame % 100 == 0) {
        tl_entity_spawn(game->world, COIN, 0, (tl_pose){0}, NULL);
    }
}

TEST(a_minute_of_undisturbed_play_has_no_correction) {
    duel *game = duel_open(2, far, true);
    tl_random random = {2};
    while (game->now < 62) {
        act_at_random(game, &random);
        restock(game);
        duel_frame(game);
    }
    duel_settle(game);
    assert_int_equal(duel_corrections(game), 0);
    assert_true(game->shots_run > 50 && game->moves_run > 1000);
    assert_int_equal(game->matches, game->shots_run);
    assert_int_equal(game->shots_heard, game->shots_run);
    duel_close(game);
}

TEST(loss_and_jitter_cost_a_move_no_correction_and_no_input) {
    for (uint64_t seed = 1; seed <= 4; seed++) {
        duel *game = duel_open(seed, rough, false);
        tl_random random = {seed};
        for (int turn = 0; turn < 60; turn++) {
            duel_hold(game, (int)tl_random_below(&random, 3) - 1, 0);
            double strides = longest_move(game, HERO, 0.3) / STRIDE * FRAMES;
            require(strides < 1.7, "%g times its speed", strides);
        }
        duel_settle(game);
        tl_client_stats stats = tl_client_get_stats(game->client);
        assert_int_equal(stats.corrections, 0);
        assert_int_equal(game->moves_run, stats.predictions);
        require(stats.lead < 0.15 + 0.2, "a lead of %g s", stats.lead);
        duel_close(game);
    }
}

TEST(whatever_goes_wrong_the_game_is_told_of_each_change_and_ends_up_right) {
    for (uint64_t seed = 1; seed <= 30; seed++) {
        duel *game = duel_open(seed, seed % 3 == 0 ? far : rough, seed % 3 == 0);
        tl_random random = {seed};
        if (!game->reliable) {
            duel_set_link(game, link_of_seed(seed % 5 + 1));
        }
        while (game->now < 12) {
            uint64_t trouble = tl_random_below(&random, 400);
            game->vetoes = trouble == 0 || (game->vetoes && trouble > 20);
            game->muted = trouble == 1 || (game->muted && trouble > 10);
            game->wall = trouble == 2 ? (double)tl_random_below(&random, 5) : game->wall;
            if (trouble == 3) {
                duel_predict(game);
            } else if (trouble == 4) {
                assert_ok(tl_world_share(game->world, (tl_bytes){(uint8_t *)"abc", game->frame % 4},
                                         &error));
            }
            act_at_random(game, &random);
            restock(game);
            duel_frame(game);
        }
        game->muted = false;
        duel_set_link(game, far);
        duel_settle(game);
        assert_true(duel_corrections(game) > 0);
        duel_close(game);
    }
}

TEST(a_wrong_move_glides_back_to_the_truth) {
    duel *game = duel_open(3, far, true);
    game->wall = 1;
    duel_hold(game, 1, 0);
    assert_true(longest_move(game, HERO, 0.35) < 0.1);
    assert_true(duel_drawn(game, HERO).x > 1.5);
    duel_hold(game, 0, 0);
    assert_true(longest_move(game, HERO, 1) < 0.1);
    duel_settle(game);
    assert_true(duel_drawn(game, HERO).x == 1 && duel_corrections(game) > 0);
    duel_close(game);
}

TEST(a_spawn_is_one_entity_that_never_jumps_and_its_event_comes_once) {
    duel *game = duel_open(4, far, true);
    duel_send(game, SHOOT, NULL);
    tl_entity guess = duel_find(game, BOLT);
    assert_true(tl_client_owns(game->client, guess));
    assert_true(tl_client_get(game->client, guess, 0).number == 7);
    assert_int_equal(tl_client_get(game->client, duel_find(game, HERO), LAST_BOLT).entity, guess);
    assert_int_equal(game->shots_heard, 1);

    duel_send(game, SHOOT, NULL); // which both sides refuse
    assert_true(longest_move(game, BOLT, 2) < 1.5 * 10 / (RATE * FRAMES));
    assert_true(duel_drawn(game, BOLT).y == 10);
    assert_int_not_equal(duel_find(game, BOLT), guess);
    assert_int_equal(tl_client_get(game->client, duel_find(game, HERO), LAST_BOLT).entity,
                     duel_find(game, BOLT));
    assert_true(game->enters == 2 && game->leaves == 0 && game->matches == 1);
    assert_true(game->shots_heard == 1 && duel_corrections(game) == 0);
    assert_string_equal(game->refusal, "not yet");
    duel_close(game);
}

TEST(despite_loss_each_spawn_is_matched_and_the_event_that_names_it_comes_once) {
    duel *game = duel_open(1, rough, false);
    for (int turn = 0; turn < 200; turn++) {
        duel_hold(game, turn % 2 == 0 ? 1 : -1, 0);
        duel_send(game, SHOOT, NULL);
        duel_run(game, 0.4);
        restock(game);
    }
    duel_settle(game);
    assert_int_equal(game->shots_run, 200);
    assert_int_equal(game->shots_heard, 200);
    assert_int_equal(game->matches, 200);
    duel_close(game);
}

TEST(an_event_that_was_guessed_wrongly_hides_no_later_one) {
    duel *game = duel_open(4, far, true);
    game->imagines = true;
    duel_hold(game, 1, 0); // whose answer never comes
    duel_settle(game);
    assert_int_equal(game->shots_heard, 1);
    assert_ok(tl_world_emit(game->world, (tl_audience){TL_TO_NEARBY, .x = 0}, SHOT,
                            (tl_value[]){tl_reference(game->hero)}, &error));
    duel_run(game, 1);
    assert_int_equal(game->shots_heard, 2);
    duel_close(game);
}

TEST(a_command_that_is_held_up_keeps_its_tick_and_its_step_plays_on) {
    duel *game = duel_open(4, far, true);
    game->muted = true;
    duel_send(game, SHOOT, NULL);
    double ready = tl_client_get(game->client, duel_find(game, HERO), READY).number;
    double longest = longest_move(game, BOLT, 0.3);
    game->muted = false;
    while (game->shots_run == 0) {
        longest = fmax(longest, longest_move(game, BOLT, 0.001));
    }
    assert_true((double)tl_world_tick(game->world) > ready - COOLDOWN + 5);
    assert_true(tl_entity_get(game->world, game->hero, READY).number == ready);
    assert_true(fmax(longest, longest_move(game, BOLT, 2)) < 1.5 * 10 / (RATE * FRAMES));
    assert_int_equal(duel_corrections(game), 0);
    duel_close(game);
}

TEST(a_refusal_takes_back_fields_spawns_and_removals_and_says_why) {
    duel *game = duel_open(5, far, true);
    tl_entity_spawn(game->world, COIN, 0, (tl_pose){0}, NULL);
    duel_run(game, 1);
    tl_entity hero = duel_find(game, HERO);
    game->vetoes = true;
    duel_send(game, TAKE, (tl_value[]){tl_reference(duel_find(game, COIN))});
    duel_send(game, SHOOT, NULL);
    assert_true(duel_find(game, COIN) == 0 && duel_find(game, BOLT) != 0);
    assert_true(tl_client_get(game->client, hero, PURSE).number == 1);
    duel_run(game, 0.4);
    assert_true(duel_find(game, COIN) != 0 && duel_find(game, BOLT) == 0);
    assert_true(tl_client_get(game->client, hero, PURSE).number == 0);
    assert_int_equal(tl_client_get(game->client, hero, LAST_BOLT).tag, TL_VALUE_NONE);
    assert_string_equal(game->refusal, "vetoed");
    assert_int_equal(duel_corrections(game), 1);
    duel_close(game);
}

// Runs some frames, and counts the cues of each type that a playhead gives for the hero.
static void count_cues(duel *game, tl_playhead *playhead, double seconds, int counts[4]) {
    for (double end = game->now + seconds; game->now < end; duel_frame(game)) {
        double tick = tl_client_draw_tick(game->client, game->now);
        const tl_animation *queue =
            tl_client_animation(game->client, duel_find(game, HERO), tick, NULL);
        tl_step step;
        for (tl_cue cue; (cue = tl_playhead_next(playhead, queue, &step)) != TL_CUE_NONE;) {
            counts[cue]++;
        }
    }
}

TEST(a_step_that_was_guessed_right_plays_once) {
    duel *game = duel_open(6, far, true);
    tl_playhead playhead = {0};
    int cues[4] = {0};
    count_cues(game, &playhead, 0.1, cues);
    duel_send(game, WALK, (tl_value[]){tl_number(10), tl_number(0)});
    count_cues(game, &playhead, 0.001, cues);
    assert_int_equal(cues[TL_CUE_PLAY], 1);
    assert_true(duel_drawn(game, HERO).x > 0);
    count_cues(game, &playhead, 0.7, cues);
    duel_send(game, WALK, (tl_value[]){tl_number(0), tl_number(8)});
    count_cues(game, &playhead, 4, cues);
    assert_true(cues[TL_CUE_PLAY] == 2 && cues[TL_CUE_SNAP] == 1 && cues[TL_CUE_REWIND] == 0);
    tl_playhead_reset(&playhead);
    assert_int_equal(duel_corrections(game), 0);
    duel_close(game);
}

TEST(a_step_that_the_server_adds_at_the_end_of_a_guess_plays_from_its_start) {
    duel *game = duel_open(7, far, true);
    duel_send(game, WALK, (tl_value[]){tl_number(10), tl_number(0)});
    double longest = 0;
    while (tl_entity_pose(game->world, game->hero).x < 10) {
        longest = fmax(longest, longest_move(game, HERO, 0.001));
    }
    tl_step onward = step_to(10, 10, 2);
    assert_ok(tl_entity_animate(game->world, game->hero, &onward, &error));
    assert_true(fmax(longest, longest_move(game, HERO, 3)) < 1.5 * 5 / (RATE * FRAMES));
    duel_settle(game);
    assert_int_equal(duel_corrections(game), 0);
    duel_close(game);
}

TEST(what_is_shared_reaches_the_predictor_and_a_failure_only_stops_the_guessing) {
    duel *game = duel_open(8, far, true);
    tl_error why;
    assert_ok(tl_world_share(game->world, (tl_bytes){(const uint8_t *)"broken", 6}, &error));
    duel_hold(game, 1, 0);
    duel_run(game, 1);
    assert_false(tl_client_is_predicting(game->client, &why));
    assert_string_equal(why.message, "these rules are broken");
    assert_ok(tl_world_share(game->world, (tl_bytes){(const uint8_t *)"mended", 6}, &error));
    duel_run(game, 1);
    assert_true(tl_client_is_predicting(game->client, NULL));
    assert_string_equal(game->shared, "mended");
    duel_settle(game);
    assert_fails(TL_RANGE, "at most 1000000 bytes",
                 tl_world_share(game->world, (tl_bytes){NULL, TL_MAX_SHARED + 1}, &error));
    duel_close(game);
}

TEST(a_migration_or_a_new_session_drops_all_guesses) {
    for (int migrates = 0; migrates < 2; migrates++) {
        duel *game = duel_open(9, far, true);
        duel_hold(game, 1, 0);
        duel_send(game, SHOOT, NULL);
        if (migrates) {
            duel_migrate(game);
        } else {
            duel_reconnect(game, false);
        }
        duel_run(game, 1);
        assert_true(duel_find(game, BOLT) == 0 && game->moves_run == 0);
        duel_hold(game, 0, 1);
        duel_frame(game);
        assert_true(duel_drawn(game, HERO).y > 0);
        duel_settle(game);
        duel_close(game);
    }
}

TEST(callbacks_may_send_commands_even_as_the_schema_or_the_session_changes) {
    for (uint64_t seed = 1; seed <= 24; seed++) {
        duel *game = duel_open(seed, seed % 2 == 0 ? far : rough, seed % 2 == 0);
        tl_random random = {seed};
        game->whims = &random;
        while (game->now < 12) {
            uint64_t trouble = tl_random_below(&random, 400);
            game->vetoes = trouble == 0 || (game->vetoes && trouble > 20);
            if (trouble == 1) {
                duel_migrate(game);
            } else if (trouble == 2 || trouble == 3) {
                duel_reconnect(game, trouble == 2 || seed % 3 != 0);
            } else if (trouble == 4) {
                duel_predict(game);
            } else if (trouble < 20) {
                (void)tl_client_send(game->client, SHOOT, NULL, NULL);
            }
            restock(game);
            duel_frame(game);
        }
        game->whims = NULL;
        duel_run(game, 1);
        duel_settle(game);
        assert_int_equal(tl_client_entity_count(game->client), tl_world_entity_count(game->world));
        duel_close(game);
    }
}

TEST(no_rule_is_run_before_the_avatar_has_arrived) {
    duel *game = duel_open(9, far, false);
    duel_migrate(game);
    for (int frame = 0; frame < RATE * FRAMES; frame++) {
        duel_hold(game, 1, 0);
        duel_frame(game);
    }
    assert_int_equal(game->heroless_guesses, 0);
    assert_true(duel_drawn(game, HERO).x > tl_entity_pose(game->world, game->hero).x);
    duel_settle(game);
    duel_close(game);
}

TEST(guessing_for_longer_takes_no_more_memory) {
    duel *game = duel_open(11, far, true);
    size_t blocks = 0;
    for (int turn = 0; turn < 100; turn++) {
        duel_hold(game, turn % 2 == 0 ? 1 : -1, 0);
        duel_send(game, SHOOT, NULL);
        duel_run(game, 0.4);
        restock(game);
        blocks = turn == 49 ? game->heap.blocks : blocks;
    }
    assert_in_range(game->heap.blocks, 1, blocks + 50);
    duel_close(game);
}

TEST(running_out_of_memory_leaks_nothing_and_tells_no_lie) {
    for (size_t granted = 0; granted < 120; granted++) {
        duel *game = duel_open(10, far, true);
        game->troubled = true;
        tl_entity_spawn(game->world, COIN, 0, (tl_pose){0}, NULL);
        duel_run(game, 0.2);
        heap_refuse(&game->heap, granted, 1);
        (void)tl_client_hold_input(game->client, MOVE, (tl_value[]){tl_number(1), tl_number(0)},
                                   NULL);
        (void)tl_client_send(game->client, SHOOT, NULL, NULL);
        (void)tl_client_send(game->client, TAKE, (tl_value[]){tl_reference(duel_find(game, COIN))},
                             NULL);
        duel_run(game, 0.5);
        heap_refuse(&game->heap, 0, 0);
        if (tl_client_ending(game->client) == TL_ENDING_NONE) {
            duel_settle(game);
        }
        duel_close(game);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hero_moves_on_the_next_frame_and_then_evenly),
        cmocka_unit_test(without_a_predictor_it_waits_for_the_round_trip),
        cmocka_unit_test(a_minute_of_undisturbed_play_has_no_correction),
        cmocka_unit_test(loss_and_jitter_cost_a_move_no_correction_and_no_input),
        cmocka_unit_test(whatever_goes_wrong_the_game_is_told_of_each_change_and_ends_up_right),
        cmocka_unit_test(a_wrong_move_glides_back_to_the_truth),
        cmocka_unit_test(a_spawn_is_one_entity_that_never_jumps_and_its_event_comes_once),
        cmocka_unit_test(despite_loss_each_spawn_is_matched_and_the_event_that_names_it_comes_once),
        cmocka_unit_test(an_event_that_was_guessed_wrongly_hides_no_later_one),
        cmocka_unit_test(a_command_that_is_held_up_keeps_its_tick_and_its_step_plays_on),
        cmocka_unit_test(a_refusal_takes_back_fields_spawns_and_removals_and_says_why),
        cmocka_unit_test(a_step_that_was_guessed_right_plays_once),
        cmocka_unit_test(a_step_that_the_server_adds_at_the_end_of_a_guess_plays_from_its_start),
        cmocka_unit_test(
            what_is_shared_reaches_the_predictor_and_a_failure_only_stops_the_guessing),
        cmocka_unit_test(a_migration_or_a_new_session_drops_all_guesses),
        cmocka_unit_test(callbacks_may_send_commands_even_as_the_schema_or_the_session_changes),
        cmocka_unit_test(no_rule_is_run_before_the_avatar_has_arrived),
        cmocka_unit_test(guessing_for_longer_takes_no_more_memory),
        cmocka_unit_test(running_out_of_memory_leaks_nothing_and_tells_no_lie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
