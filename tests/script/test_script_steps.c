// Steps, animation queues and the playhead in Lua.
#include "harness.h"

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
        cmocka_unit_test(a_queue_or_playhead_that_a_handler_keeps_is_reported),
        cmocka_unit_test(queues_count_against_the_scripts_memory_while_it_holds_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
