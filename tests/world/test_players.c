// Players, their commands, and events, in a world with no server.
#include "support/sample.h"

#include <tellus/data.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

static tl_world *world;
static tl_player ann;
static tl_player bo;
static char calls[4096]; // of the rules, since it was last checked

#define NOTE(...) snprintf(calls + strlen(calls), sizeof calls - strlen(calls), __VA_ARGS__)

static void on_join(void *context, tl_world *joined, tl_player player) {
    assert_ptr_equal(context, calls);
    NOTE("+%s ", tl_player_name(joined, player));
}

static void on_leave(void *context, tl_world *left, tl_player player) {
    assert_ptr_equal(context, calls);
    NOTE("-%s ", tl_player_name(left, player));
}

static void on_tick(void *context, tl_world *ticked) {
    assert_ptr_equal(context, calls);
    NOTE("tick%d ", (int)(tl_world_tick(ticked) - UINT32_MAX));
}

// Using a tool on a rock destroys the rock.
static const char *on_command(void *context, tl_world *commanded, tl_player player, int command,
                              const tl_value *args) {
    assert_ptr_equal(context, calls);
    const char *name = tl_player_name(commanded, player);
    if (command == COUNT) {
        NOTE("%s%g ", name, args[0].number);
    } else if (command == SAY) {
        NOTE("%s:%s/%u ", name, args[0].text, args[1].count);
    } else {
        NOTE("%s:use ", name);
        assert_ok(tl_entity_remove(commanded, args[1].entity, &error));
    }
    return NULL;
}

static void assert_calls(const char *expected) {
    assert_string_equal(calls, expected);
    calls[0] = 0;
}

static void step_calls(const char *expected) {
    assert_ok(tl_world_step(world, &error));
    assert_calls(expected);
}

static int set_up(void **state __attribute__((unused))) {
    tl_rules rules = {calls, on_join, on_leave, on_tick, .command = on_command};
    calls[0] = 0;
    world = sample_world(
        NULL, &(tl_world_options){rules, .first_tick = UINT32_MAX, .commands_per_tick = 4});
    ann = tl_player_join(world, "ann", NULL);
    bo = tl_player_join(world, "bo", NULL);
    assert_calls("+ann +bo ");
    return 0;
}

static int tear_down(void **state __attribute__((unused))) {
    sample_world_destroy(world);
    return 0;
}

static tl_status count(tl_player player, uint32_t number, tl_error *error) {
    return tl_player_submit(world, player, number, COUNT, VALUES(tl_number(number)), error);
}

static void use(tl_player player, uint32_t sequence, tl_entity tool, tl_entity on) {
    assert_ok(tl_player_submit(world, player, sequence, USE,
                               VALUES(tl_reference(tool), tl_reference(on)), &error));
}

TEST(a_player_who_leaves_is_forgotten_but_its_entities_stay) {
    tl_entity hero = spawn_at(world, THING, 0, 0);
    assert_ok(tl_entity_set_owner(world, hero, ann, &error));
    assert_int_equal(tl_entity_owner(world, hero), ann);
    assert_ok(count(ann, 1, &error));
    assert_ok(tl_player_leave(world, ann, &error));
    step_calls("-ann tick1 ");

    assert_true(tl_entity_exists(world, hero));
    assert_null(tl_player_name(world, ann));
    assert_string_equal(tl_player_name(world, bo), "bo");
    assert_fails(TL_NOT_FOUND, "player", tl_player_leave(world, ann, &error));
    assert_fails(TL_NOT_FOUND, "player", count(ann, 2, &error));
    assert_true(tl_player_join(world, "ann", NULL) > bo);
}

TEST(a_name_is_utf8_of_at_most_64_bytes) {
    char name[TL_MAX_PLAYER_NAME + 2] = {0};
    memset(name, 'n', TL_MAX_PLAYER_NAME + 1);
    assert_gives_nothing(TL_INVALID, "name", tl_player_join(world, name, &error));
    assert_gives_nothing(TL_INVALID, "name", tl_player_join(world, "\xFF", &error));
    assert_calls("");
    assert_string_equal(tl_player_name(world, tl_player_join(world, name + 1, NULL)), name + 1);
}

TEST(an_avatar_lasts_as_long_as_its_entity) {
    tl_entity hero = spawn_at(world, THING, 0, 0);
    assert_ok(tl_player_set_avatar(world, ann, hero, &error));
    assert_int_equal(tl_player_avatar(world, ann), hero);
    assert_int_equal(tl_player_avatar(world, bo), 0);
    assert_ok(tl_entity_remove(world, hero, &error));
    assert_int_equal(tl_player_avatar(world, ann), 0);

    assert_fails(TL_NOT_FOUND, "avatar", tl_player_set_avatar(world, ann, hero, &error));
    assert_ok(tl_player_set_avatar(world, ann, 0, &error));
    assert_fails(TL_NOT_FOUND, "plane", tl_player_look_from(world, ann, 9, 0, 0, &error));
    assert_fails(TL_RANGE, "", tl_player_look_from(world, ann, 0, NAN, 0, &error));
    assert_fails(TL_RANGE, "radius", tl_player_set_view_radius(world, ann, -1, &error));
    assert_fails(TL_RANGE, "radius", tl_player_set_view_radius(world, ann, NAN, &error));
}

TEST(a_player_has_the_games_view_radius_until_given_its_own) {
    assert_ok(tl_player_set_view_radius(world, ann, 12.5, &error));
    assert_about(tl_player_view_radius(world, ann), 12.5);
    assert_about(tl_player_view_radius(world, bo), 100);
    assert_about(tl_player_view_radius(world, 99), 0);
}

TEST(commands_run_once_by_player_and_in_order_before_the_tick_rule) {
    assert_ok(count(bo, 1, &error));
    assert_ok(count(ann, 2, &error));
    assert_ok(count(bo, 5, &error));
    assert_fails(TL_STALE, "", count(ann, 2, &error));
    assert_fails(TL_STALE, "", count(bo, 4, &error));
    assert_ok(tl_player_submit(
        world, ann, 3, SAY, VALUES(tl_text("hi"), LIST(tl_reference(spawn_at(world, ROCK, 0, 0)))),
        &error));
    step_calls("ann2 ann:hi/1 bo1 bo5 tick1 ");
    assert_fails(TL_STALE, "", count(bo, 5, &error));
    step_calls("tick2 ");
}

TEST(arguments_are_checked_as_they_are_submitted) {
    assert_fails(TL_RANGE, "number", count(ann, 1000000001, &error));
    assert_fails(TL_INVALID, "number",
                 tl_player_submit(world, ann, 1, COUNT, VALUES(tl_text("1")), &error));
    assert_fails(TL_NOT_FOUND, "command", tl_player_submit(world, ann, 1, 3, NULL, &error));
    assert_fails(TL_NOT_FOUND, "command", tl_player_submit(world, ann, 1, -1, NULL, &error));
    assert_ok(count(ann, 1, &error));
    step_calls("ann1 tick1 ");
}

TEST(entities_are_checked_as_a_command_runs) {
    tl_entity axe = spawn_at(world, THING, 0, 0);
    tl_entity loose = spawn_at(world, THING, 0, 0);
    tl_entity rock = spawn_at(world, ROCK, 0, 0);
    assert_ok(tl_entity_set_owner(world, axe, ann, &error));
    assert_ok(tl_entity_set_owner(world, rock, ann, &error));
    use(bo, 1, axe, rock);
    use(ann, 1, loose, rock);
    use(ann, 2, axe, loose);
    use(ann, 3, rock, rock);
    step_calls("tick1 ");

    use(ann, 4, axe, 0);
    use(ann, 5, axe, rock);
    use(bo, 2, axe, rock);
    use(bo, 3, axe, rock);
    assert_ok(tl_entity_set_owner(world, axe, bo, &error));
    step_calls("bo:use tick2 ");
    assert_false(tl_entity_exists(world, rock));
}

TEST(a_full_queue_refuses_without_using_up_the_sequence_number) {
    for (uint32_t i = 1; i <= TL_MAX_WAITING_COMMANDS; i++) {
        assert_ok(count(ann, i, &error));
    }
    assert_fails(TL_FULL, "", count(ann, 65, &error));
    step_calls("ann1 ann2 ann3 ann4 tick1 ");
    assert_ok(count(ann, 65, &error));
}

TEST(players_take_turns_under_the_budget) {
    tl_player cy = tl_player_join(world, "cy", NULL);
    for (uint32_t i = 1; i <= 20; i++) {
        assert_ok(count(ann, i, &error));
        assert_ok(count(bo, i, &error));
        assert_ok(i <= 3 ? count(cy, i, &error) : TL_OK);
    }
    step_calls("+cy ann1 ann2 bo1 cy1 tick1 ");
    step_calls("ann3 bo2 bo3 cy2 tick2 ");
    step_calls("ann4 ann5 bo4 cy3 tick3 ");
}

TEST(an_event_is_checked_as_it_is_emitted) {
    const tl_value *hello = VALUES(tl_text("hello"));
    tl_audience all = {.tag = TL_TO_ALL};
    assert_ok(tl_world_emit(world, all, CHAT, hello, &error));
    assert_fails(TL_INVALID, "text", tl_world_emit(world, all, CHAT, VALUES(tl_number(1)), &error));
    assert_fails(TL_NOT_FOUND, "event", tl_world_emit(world, all, 2, hello, &error));
    assert_fails(
        TL_NOT_FOUND, "player",
        tl_world_emit(world, (tl_audience){TL_TO_PLAYER, .player = 99}, CHAT, hello, &error));
    assert_fails(
        TL_NOT_FOUND, "plane",
        tl_world_emit(world, (tl_audience){TL_TO_NEARBY, .plane = 9}, CHAT, hello, &error));
    assert_fails(TL_RANGE, "",
                 tl_world_emit(world, (tl_audience){TL_TO_NEARBY, .x = NAN}, CHAT, hello, &error));
    assert_fails(
        TL_INVALID, "audience",
        tl_world_emit(world, (tl_audience){.tag = (tl_audience_tag)3}, CHAT, hello, &error));
}

TEST(events_are_limited_in_each_tick) {
    const tl_value *empty = VALUES(tl_text(""));
    tl_audience all = {.tag = TL_TO_ALL};
    int emitted = 0;
    while (emitted <= TL_MAX_EVENTS && tl_world_emit(world, all, CHAT, empty, NULL) == TL_OK) {
        emitted++;
    }
    assert_int_equal(emitted, TL_MAX_EVENTS);
    assert_fails(TL_FULL, "events", tl_world_emit(world, all, CHAT, empty, &error));
    step_calls("tick1 ");
    assert_ok(tl_world_emit(world, all, CHAT, empty, &error));
}

static void try_to_reenter(void *context, tl_world *ticked) {
    assert_fails(TL_REFUSED, "rule", tl_world_step(ticked, &error));
    assert_fails(TL_REFUSED, "rule", tl_player_leave(ticked, *(tl_player *)context, &error));
    assert_gives_nothing(TL_REFUSED, "rule", tl_player_join(ticked, "cy", &error));
    *(tl_player *)context = 0;
}

TEST(a_rule_cannot_step_join_or_leave) {
    tl_player player = 0;
    tl_world *other =
        sample_world(NULL, &(tl_world_options){.rules = {&player, .tick = try_to_reenter}});
    player = tl_player_join(other, "ann", NULL);
    assert_ok(tl_world_step(other, &error));
    assert_int_equal(player, 0);
    sample_world_destroy(other);
}

TEST(the_holder_of_an_account_is_the_same_player_each_time) {
    tl_entity hero = spawn_at(world, THING, 0, 0);
    tl_player cy = tl_player_log_in(world, UINT64_MAX, "cy", NULL);
    assert_ok(tl_player_set_avatar(world, cy, hero, &error));
    assert_ok(tl_entity_show(world, hero, cy, TL_SHOW_ALWAYS, &error));
    tl_data data = tl_player_data(world, cy, NULL);
    tl_error error;
    assert_int_equal(tl_player_log_in(world, UINT64_MAX, "cy", &error), 0);
    assert_non_null(strstr(error.message, "present"));
    assert_int_equal(tl_player_log_in(world, 0, "cy", NULL), 0);
    uint64_t present = tl_world_hash(world);
    assert_int_equal(tl_player_leave(world, cy, NULL), TL_OK);
    assert_null(tl_player_name(world, cy));
    assert_int_not_equal(tl_world_hash(world), present);

    assert_int_equal(tl_player_log_in(world, UINT64_MAX, "cy", NULL), cy);
    assert_int_equal(tl_world_hash(world), present);
    assert_int_equal(tl_player_avatar(world, cy), hero);
    assert_int_equal(tl_entity_showing(world, hero, cy), TL_SHOW_ALWAYS);
    assert_int_equal(tl_player_data(world, cy, NULL), data);
    assert_int_equal(tl_player_account(world, cy), UINT64_MAX);
    assert_int_equal(tl_player_account(world, ann), 0);
    assert_int_equal(tl_player_log_in(world, 1, "di", NULL), cy + 1);
    assert_calls("+cy -cy +cy +di ");
}

TEST(one_who_is_kicked_does_no_more_and_leaves_at_the_end_of_the_tick) {
    assert_ok(tl_player_submit(world, ann, 1, COUNT, VALUES(tl_number(1)), &error));
    assert_ok(tl_player_submit(world, bo, 1, COUNT, VALUES(tl_number(2)), &error));
    assert_fails(TL_INVALID, "a reason is UTF-8", tl_player_kick(world, ann, "\xff", &error));
    assert_ok(tl_player_kick(world, ann, NULL, &error));
    step_calls("bo2 tick1 -ann ");
    assert_fails(TL_NOT_FOUND, "not present", tl_player_kick(world, ann, NULL, &error));
    assert_fails(TL_NOT_FOUND, "no account", tl_player_ban(world, ann, 1, NULL, &error));
}

TEST(a_ban_runs_out_or_is_lifted_and_reaches_one_who_is_away) {
    tl_player cy = tl_player_log_in(world, 5, "cy", NULL);
    assert_fails(TL_RANGE, "zero seconds or more", tl_player_ban(world, cy, NAN, NULL, &error));
    assert_ok(tl_player_ban(world, cy, 0.1, "rude", &error));
    step_calls("+cy tick1 -cy ");
    tl_error error;
    assert_int_equal(tl_player_log_in(world, 5, "cy", &error), 0);
    assert_string_equal(error.message, "banned: rude");
    step_calls("tick2 ");
    assert_int_equal(tl_player_log_in(world, 5, "cy", NULL), cy);
    assert_int_equal(tl_player_leave(world, cy, NULL), TL_OK);

    assert_int_equal(tl_player_ban(world, cy, INFINITY, NULL, NULL), TL_OK);
    assert_int_equal(tl_player_log_in(world, 5, "cy", &error), 0);
    assert_string_equal(error.message, "banned");
    assert_int_equal(tl_player_ban(world, cy, 0, NULL, NULL), TL_OK);
    assert_int_equal(tl_player_log_in(world, 5, "cy", NULL), cy);
    step_calls("+cy -cy +cy tick3 ");
}

static void ban_and_fail(void *context, tl_world *ticked) {
    const tl_player *players = context;
    assert_ok(tl_player_ban(ticked, players[0], 60, "present", &error));
    assert_ok(tl_player_ban(ticked, players[1], 60, "away", &error));
    tl_world_fail(ticked);
}

TEST(a_rule_that_fails_has_banned_no_one) {
    tl_player players[] = {tl_player_log_in(world, 5, "cy", NULL),
                           tl_player_log_in(world, 6, "di", NULL)};
    assert_ok(tl_player_leave(world, players[1], &error));
    assert_ok(tl_world_set_rules(world, &(tl_rules){players, .tick = ban_and_fail}, &error));
    assert_ok(tl_world_step(world, &error));
    assert_non_null(tl_player_name(world, players[0]));
    assert_int_equal(tl_player_log_in(world, 6, "di", NULL), players[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_player_who_leaves_is_forgotten_but_its_entities_stay),
        FIXTURE_TEST(a_name_is_utf8_of_at_most_64_bytes),
        FIXTURE_TEST(an_avatar_lasts_as_long_as_its_entity),
        FIXTURE_TEST(a_player_has_the_games_view_radius_until_given_its_own),
        FIXTURE_TEST(commands_run_once_by_player_and_in_order_before_the_tick_rule),
        FIXTURE_TEST(arguments_are_checked_as_they_are_submitted),
        FIXTURE_TEST(entities_are_checked_as_a_command_runs),
        FIXTURE_TEST(a_full_queue_refuses_without_using_up_the_sequence_number),
        FIXTURE_TEST(players_take_turns_under_the_budget),
        FIXTURE_TEST(an_event_is_checked_as_it_is_emitted),
        FIXTURE_TEST(events_are_limited_in_each_tick),
        FIXTURE_TEST(a_rule_cannot_step_join_or_leave),
        FIXTURE_TEST(the_holder_of_an_account_is_the_same_player_each_time),
        FIXTURE_TEST(one_who_is_kicked_does_no_more_and_leaves_at_the_end_of_the_tick),
        FIXTURE_TEST(a_ban_runs_out_or_is_lifted_and_reaches_one_who_is_away),
        FIXTURE_TEST(a_rule_that_fails_has_banned_no_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
