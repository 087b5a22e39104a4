// Steps, animation queues and the playhead in Lua.
#include "harness.h"

#include "world/world.h"

#define HERO                                                             \
    "tellus.game { tick_rate = 2 }; tellus.kind('hero', {})\n"           \
    "tellus.on('start', function()\n"                                    \
    "  local hero = tellus.spawn('hero')\n"                              \
    "  hero:animate { action = 'walk', xyz = { 8, 0 }, duration = 2 }\n" \
    "  hero.animation = hero.animation:limited(4)\n"                     \
    "end)\n"

TEST(the_cases_written_in_lua_pass) {
    run_cases("tests/script/steps.lua");
}

TEST(a_walk_goes_on_through_a_reload) {
    const char *source = HERO "tellus.on('tick', function()\n"
                              "  local hero = tellus.all()[1]\n"
                              "  print(hero.x, hero.progress, hero.animation.limit)\n"
                              "end)\n";
    tl_game_options options = {.source = {(const uint8_t *)source, strlen(source)}};
    transcript log;
    tl_game *game = load_game(source, 1, &log);
    for (int tick = 0; tick < 5; tick++) {
        assert_ok(tl_world_step(tl_game_world(game), &error));
        assert_ok(tl_game_reload(&game, &options, &error));
    }
    assert_logged(&log, "2.0 0.25 4\n4.0 0.5 4\n6.0 0.75 4\n8.0 1.0 4\n8.0 1.0 4\n");
    tl_game_destroy(game);
}

static void arrives_by_its_timer(uint64_t seed) {
    tl_random random = {seed};
    char source[768];
    snprintf(source, sizeof source,
             "tellus.game { tick_rate = %d }; tellus.kind('hero', {})\n"
             "tellus.timer('arrive', function(hero, walk)\n"
             "  assert(hero.x == 9 and hero.progress == 1, walk.seconds)\n"
             "  assert(hero.step.duration > walk.seconds - 0.002 - walk.half_a_tick)\n"
             "  hero:remove()\n"
             "  if #tellus.all() == 0 then print('all there') end\n"
             "end)\n"
             "tellus.on('tick', function(dt) for _ = 1, tellus.tick() == 1 and 200 or 0 do\n"
             "  local hero, seconds = tellus.spawn('hero'), math.random()\n"
             "  hero:animate { xyz = { 9, 0 }, duration = seconds }\n"
             "  hero:after(seconds, 'arrive', { seconds = seconds, half_a_tick = dt / 2 })\n"
             "end end)",
             seed == 1 ? 20 : random_int(&random, 1, 240));
    transcript log;
    tl_game *game = load_game(source, seed, &log);
    for (int tick = 0; tick < 242; tick++) {
        assert_ok(tl_world_step(tl_game_world(game), &error));
    }
    assert_logged(&log, "all there\n");
    tl_game_destroy(game);
}

TEST(a_walk_has_arrived_when_a_timer_of_its_seconds_fires) {
    check_seeds(30, arrives_by_its_timer);
}

TEST(a_walker_is_listed_once_though_spawns_of_its_id_were_undone) {
    transcript log;
    tl_game *game = load_game("tellus.kind('arrow', {})\n"
                              "tellus.timer('shoot', function(_, shot)\n"
                              "  tellus.spawn('arrow'):animate 'xyz=9,0,0 duration:9'\n"
                              "  assert(shot.last)\n"
                              "end)\n"
                              "tellus.on('start', function()\n"
                              "  for i = 1, 5 do tellus.after(0, 'shoot', { last = i == 5 }) end\n"
                              "end)",
                              1, &log);
    tl_world *world = tl_game_world(game);
    assert_ok(tl_world_step(world, &error));
    assert_ok(tl_world_step(world, &error));
    assert_int_equal(tl_game_failures(game), 4);
    assert_int_equal(world->cast.walkers.count, 1);
    tl_game_destroy(game);
}

TEST(a_queue_or_playhead_that_a_handler_keeps_is_reported) {
    transcript log;
    tl_game *game = load_game(HERO "local queue, playhead = tellus.animation(), tellus.playhead()\n"
                                   "tellus.on('tick', function()\n"
                                   "  queue = tellus.all()[1].animation; playhead:next(queue)\n"
                                   "end)\n",
                              1, &log);
    assert_ok(tl_world_step(tl_game_world(game), &error));
    assert_int_equal(tl_game_find_unsaved(game), 2);
    assert_non_null(strstr(log.text, "a handler changed the local 'queue'"));
    assert_non_null(strstr(log.text, "a handler changed 'playhead."));
    tl_game_destroy(game);
}

// Makes 20 MB of queues, with 4 MB allowed.
#define HOARD(keep)                                                        \
    "local step = tellus.step { text = ('x'):rep(900) }:with_defaults()\n" \
    "local queue, kept = tellus.animation(), {}\n"                         \
    "for i = 1, 2000 do queue = queue:added(step); kept[" keep "] = queue end"

static tl_game *try_within_4_megabytes(const char *source, tl_error *error) {
    tl_game_options options = {.source = {(const uint8_t *)source, strlen(source)}, .megabytes = 4};
    return tl_game_create(&options, error);
}

TEST(queues_count_against_the_scripts_memory_while_it_holds_them) {
    assert_gives_nothing(TL_INVALID, "main.lua:3: ran out of memory",
                         try_within_4_megabytes(HOARD("i"), &error));
    tl_game *game = try_within_4_megabytes(HOARD("1"), NULL);
    assert_non_null(game);
    tl_game_destroy(game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cases_written_in_lua_pass),
        cmocka_unit_test(a_walk_goes_on_through_a_reload),
        cmocka_unit_test(a_walk_has_arrived_when_a_timer_of_its_seconds_fires),
        cmocka_unit_test(a_walker_is_listed_once_though_spawns_of_its_id_were_undone),
        cmocka_unit_test(a_queue_or_playhead_that_a_handler_keeps_is_reported),
        cmocka_unit_test(queues_count_against_the_scripts_memory_while_it_holds_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
