// A script's handlers as the rules of a world.
#include "harness.h"

static void submit(tl_world *world, tl_player player, const char *name, const tl_value *args) {
    int command = tl_schema_find(tl_world_schema(world), TL_COMMAND, name);
    run_command(world, player, command, args);
}

TEST(the_cases_written_in_lua_pass) {
    run_cases("tests/script/api.lua");
}

TEST(handlers_run_at_their_moments) {
    transcript log;
    tl_game *game = load_game("tellus.game { tick_rate = 4 }\n"
                              "tellus.kind('hero', {})\n"
                              "tellus.on('start', function() print('start', tellus.tick()) end)\n"
                              "tellus.on('join', function(player)\n"
                              "  player.avatar = tellus.spawn('hero', { owner = player })\n"
                              "  print('join', player.name)\n"
                              "end)\n"
                              "tellus.on('leave', function(p) print('leave', p.avatar.owner) end)\n"
                              "tellus.on('tick', function(dt)\n"
                              "  print('tick', tellus.tick(), dt, tellus.all()[1].owner)\n"
                              "end)\n",
                              1, &log);
    tl_world *world = tl_game_world(game);
    tl_player player = tl_player_join(world, "Ann", NULL);
    assert_int_equal(tl_entity_owner(world, tl_player_avatar(world, player)), player);
    assert_ok(tl_world_step(world, &error));
    assert_ok(tl_player_leave(world, player, &error));
    assert_ok(tl_world_step(world, &error));
    assert_logged(&log, "start 0\njoin Ann\ntick 1 0.25 player 1\n"
                        "leave player 1\ntick 2 0.25 nil\n");
    tl_game_destroy(game);
}

TEST(a_command_gets_its_arguments_and_only_owned_entities) {
    transcript log;
    tl_game *game = load_game(
        "tellus.kind('pet', {})\n"
        "tellus.on('join', function(p) p.avatar = tellus.spawn('pet', { owner = p }) end)\n"
        "tellus.command('feed', {\n"
        "  pet = tellus.entity('pet', { owned = true }),\n"
        "  meals = tellus.list(tellus.int(0, 9), 3),\n"
        "  gently = tellus.bool(),\n"
        "}, function(player, args)\n"
        "  print(player.name, args.pet == player.avatar, table.concat(args.meals), args.gently)\n"
        "end)\n",
        1, &log);
    tl_world *world = tl_game_world(game);
    tl_player ann = tl_player_join(world, "Ann", NULL);
    tl_player bob = tl_player_join(world, "Bob", NULL);
    tl_value meals[] = {tl_number(4), tl_number(2)};
    tl_value args[] = {tl_bool(false), tl_list(meals, 2),
                       tl_reference(tl_player_avatar(world, ann))};
    submit(world, bob, "feed", args);
    submit(world, ann, "feed", args);
    assert_logged(&log, "Ann true 42 false\n");
    tl_game_destroy(game);
}

TEST(an_error_is_logged_and_the_world_goes_on) {
    transcript log;
    tl_game *game = load_game(
        "tellus.on('join', function(player) player.avtar = 1 end)\n"
        "tellus.command('slip', {}, function(_, args) print(args.amont) end)\n"
        "tellus.command('deep', {}, function() local function f() return 1 + f() end f() end)\n"
        "tellus.command('deny', {}, function() tellus.refuse('no') print('went on') end)\n"
        "tellus.on('tick', function() if tellus.tick() == 4 then error('a\\nb') end end)\n"
        "tellus.command('fine', {}, function(player) print(player.name) end)\n",
        1, &log);
    tl_world *world = tl_game_world(game);
    tl_player player = tl_player_join(world, "Ann", NULL);
    assert_non_null(strstr(log.text, "test/main.lua:1: a player's 'avtar' cannot be set"));
    log.text[0] = '\0';
    submit(world, player, "slip", NULL);
    assert_logged(&log, "test/main.lua:2: this command has no argument 'amont'\n");
    submit(world, player, "deep", NULL);
    assert_logged(&log, "test/main.lua:3: stack overflow\n");
    submit(world, player, "deny", NULL);
    assert_logged(&log, "");
    submit(world, player, "fine", NULL);
    assert_logged(&log, "Ann\ntest/main.lua:5: a?b\n");
    tl_game_destroy(game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cases_written_in_lua_pass),
        cmocka_unit_test(handlers_run_at_their_moments),
        cmocka_unit_test(a_command_gets_its_arguments_and_only_owned_entities),
        cmocka_unit_test(an_error_is_logged_and_the_world_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
