// Tile grids in Lua.
#include "harness.h"

#include <tellus/tiles.h>

TEST(the_cases_written_in_lua_pass) {
    run_cases("tests/script/tiles.lua");
}

TEST(searches_spend_the_budget_and_the_failed_handler_is_undone) {
    transcript log;
    tl_game_options options = {.budget = 100000, .log = record_line, .context = &log};
    const char *source = "tellus.on('start', function()\n"
                         "  tellus.tiles.create((('.'):rep(999) .. '\\n'):rep(2))\n"
                         "end)\n"
                         "tellus.command('search', {}, function()\n"
                         "  tellus.tiles.set({ x = 900, y = 0 }, '#')\n"
                         "  tellus.tiles.set({ x = 900, y = 1 }, '#')\n"
                         "  for _ = 1, 10 do\n"
                         "    tellus.tiles.path({ x = 0, y = 0 }, { x = 950, y = 0 })\n"
                         "  end\n"
                         "end)\n";
    options.source = (tl_bytes){(const uint8_t *)source, strlen(source)};
    log.text[0] = '\0';
    tl_game *game = tl_game_create(&options, NULL);
    assert_non_null(game);
    tl_world *world = tl_game_world(game);
    run_command(world, tl_player_join(world, "Ann", NULL), 0, NULL);
    require(strstr(log.text, "main.lua:8") != NULL && strstr(log.text, "budget") != NULL, "%s",
            log.text);
    assert_int_equal(tl_tiles_get(world, 0, 900, 0), '.');
    tl_game_destroy(game);
}

static tl_game *load_example(transcript *log) {
    char page[16384] = {0};
    FILE *file = fopen("docs/tiles.md", "rb");
    require(file != NULL, "cannot open docs/tiles.md");
    size_t size = fread(page, 1, sizeof page - 1, file);
    require(fclose(file) == 0 && size > 0, "cannot read docs/tiles.md");
    char *start = strstr(page, "```lua\n");
    char *end = start != NULL ? strstr(start, "\n```\n") : NULL;
    require(end != NULL, "docs/tiles.md has no example");
    *end = '\0';
    return load_game(start + strlen("```lua\n"), 1, log);
}

TEST(the_example_in_the_docs_plays) {
    transcript log;
    tl_game *game = load_example(&log);
    tl_world *world = tl_game_world(game);
    tl_player player = tl_player_join(world, "Ann", NULL);
    tl_entity hero = tl_player_avatar(world, player);
    const tl_value east[] = {tl_number(1), tl_number(0)};
    run_command(world, player, 0, (tl_value[]){tl_number(1), tl_number(1)});
    run_command(world, player, 0, east);
    assert_about(tl_entity_pose(world, hero).x, 2.6);
    run_command(world, player, 1, NULL);
    run_command(world, player, 0, east);
    assert_about(tl_entity_pose(world, hero).x, 3.6);
    assert_logged(&log, "");
    tl_game_destroy(game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cases_written_in_lua_pass),
        cmocka_unit_test(searches_spend_the_budget_and_the_failed_handler_is_undone),
        cmocka_unit_test(the_example_in_the_docs_plays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
