// Transactions, data and timers in Lua.
#include "harness.h"

#include <tellus/data.h>

static void step(tl_world *world, int count) {
    for (int i = 0; i < count; i++) {
        assert_ok(tl_world_step(world, &error));
    }
}

TEST(the_cases_written_in_lua_pass) {
    run_cases("tests/script/state.lua");
}

TEST(timers_fire_between_commands_and_the_tick_handler) {
    transcript log;
    tl_game *game = load_game("tellus.game { tick_rate = 10 }\n"
                              "tellus.kind('tree', {})\n"
                              "tellus.timer('regrow', function(tree, data)\n"
                              "  print(tellus.tick(), tree, data.height)\n"
                              "end)\n"
                              "tellus.timer('wave', function(nobody, data, timer)\n"
                              "  data.count = (data.count or 0) + 1\n"
                              "  print(tellus.tick(), nobody, data.count)\n"
                              "  if data.count == 2 then tellus.cancel(timer) end\n"
                              "end)\n"
                              "tellus.command('go', {}, function() print('command') end)\n"
                              "tellus.on('tick', function()\n"
                              "  if tellus.tick() == 1 then print('tick') end\n"
                              "end)\n"
                              "tellus.on('start', function()\n"
                              "  tellus.every(0.2, 'wave')\n"
                              "  tellus.spawn('tree'):after(0.37, 'regrow', { height = 5 })\n"
                              "  tellus.after(0, 'regrow')\n"
                              "end)\n",
                              1, &log);
    tl_world *world = tl_game_world(game);
    run_command(world, tl_player_join(world, "Ann", NULL), 0, NULL);
    step(world, 9);
    assert_logged(&log, "command\n1 nil nil\ntick\n2 nil 1\n4 nil 2\n4 tree 1 5\n");
    tl_game_destroy(game);
}

// The hash after a join, two commands, a timer, ticks and a leave, each of which runs `body`.
static uint64_t hash_after_failing(const char *body) {
    char source[2048];
    int size =
        snprintf(source, sizeof source,
                 "tellus.kind('hero', { hp = tellus.int(0, 9) })\n"
                 "tellus.event('hit', {})\n"
                 "local function body() %s end\n"
                 "local function fail() body(); error('oops') end\n"
                 "tellus.command('fail', {}, fail)\n"
                 "tellus.command('refuse', {}, function() body(); tellus.refuse('no') end)\n"
                 "tellus.timer('fail', fail)\n"
                 "for _, hook in ipairs { 'join', 'leave', 'tick' } do\n"
                 "  tellus.on(hook, fail)\n"
                 "end\n"
                 "tellus.on('start', function() tellus.spawn('hero'):after(0, 'fail') end)\n",
                 body);
    assert_in_range(size, 1, sizeof source - 1);
    transcript log;
    tl_game *game = load_game(source, 1, &log);
    tl_world *world = tl_game_world(game);
    tl_player player = tl_player_join(world, "Ann", NULL);
    run_command(world, player, 0, NULL);
    run_command(world, player, 1, NULL);
    assert_ok(tl_player_leave(world, player, &error));
    assert_non_null(strstr(log.text, "main.lua:4: oops"));
    assert_null(strstr(log.text, "main.lua:3: attempt"));
    uint64_t hash = tl_world_hash(world);
    tl_game_destroy(game);
    return hash;
}

TEST(a_handler_of_any_sort_that_fails_leaves_no_trace) {
    const char *body = "local hero = tellus.all()[1]; hero.hp, hero.x = math.random(9), 5; "
                       "tellus.data.made = tellus.spawn('hero', { plane = 'cave' }); "
                       "tellus.every(1, 'fail', { 1 }); hero:remove()";
    assert_int_equal(hash_after_failing(body), hash_after_failing(""));
}

TEST(what_a_script_kept_of_an_undone_spawn_is_not_the_next_entity_with_its_id) {
    transcript log;
    tl_game *game = load_game(
        "tellus.kind('hero', { log = tellus.list(tellus.bool(), 2) })\n"
        "tellus.kind('tree', { name = tellus.string(9) })\n"
        "local hero, list, data\n"
        "tellus.command('first', {}, function()\n"
        "  hero = tellus.spawn('hero')\n"
        "  list, data = hero.log, hero.data\n"
        "  tellus.refuse('no')\n"
        "end)\n"
        "tellus.command('second', {}, function()\n"
        "  local tree = tellus.spawn('tree', { name = 'oak', data = { 1 } })\n"
        "  local function lasts(view) return pcall(function() return #view end) end\n"
        "  print(tree, tree.id == hero.id, hero:exists(), lasts(list) or lasts(data) or 0)\n"
        "end)\n",
        1, &log);
    tl_world *world = tl_game_world(game);
    tl_player player = tl_player_join(world, "Ann", NULL);
    run_command(world, player, 0, NULL);
    run_command(world, player, 1, NULL);
    assert_non_null(strstr(log.text, "tree 1 true false 0\n"));
    tl_game_destroy(game);
}

// Runs the body as a command, and gives the hash of the world afterwards.
static uint64_t run_body(const char *body, transcript *log) {
    char source[1024];
    int size =
        snprintf(source, sizeof source,
                 "tellus.kind('hero', { log = tellus.list(tellus.int(0, 9), 4) })\n"
                 "tellus.timer('ring', function() end); tellus.event('rang', {})\n"
                 "tellus.on('start', function() tellus.spawn('hero', { data = { 1 } }) end)\n"
                 "tellus.command('go', {}, function(player, args)\n"
                 "  local e, t = tellus.all()[1], {}\n"
                 "  %s\n"
                 "end)\n",
                 body);
    assert_in_range(size, 1, sizeof source - 1);
    tl_game *game = load_game(source, 1, log);
    tl_world *world = tl_game_world(game);
    run_command(world, tl_player_join(world, "Ann", NULL), 0, NULL);
    uint64_t hash = tl_world_hash(world);
    tl_game_destroy(game);
    return hash;
}

TEST(a_write_to_a_table_that_was_copied_fails_its_handler) {
    static const char *const bodies[] = {
        "e.data.t = t\n t.x = 1",
        "e.data = t; t[1] = 1",
        "player.data = { a = { t } }; t.x = false",
        "t.x = 1; tellus.data.t = t; t.x = 1.0",
        "t.x = 1; tellus.data.t = t; t.x, t.y = nil, 1",
        "t.x, t.y = 'a', 'b'; e.data.t = t; t.x, t.y = t.y, t.x",
        "t.e = e; e.data.t = t; t.e = tellus.spawn('hero')",
        "e.data.t = t; t.a, t.b = t, t",
        "e.data.a = t; t.x = 1; e.data.b = t",
        "e.data.list = {}; table.insert(e.data.list, t); t.x = 1",
        "e.log = t; t[1] = 1",
        "tellus.spawn('hero', { log = t }); t[1] = 1",
        "tellus.spawn('hero', { data = t }); t.x = 1",
        "e:after(1, 'ring', t); t.x = 1",
        "e.data.t = t; t.x = 1; for i = 1, 70000 do e.data.u = {} end",
    };
    transcript log;
    uint64_t untouched = run_body("", &log);
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++) {
        assert_int_equal(run_body(bodies[i], &log), untouched);
        require(strstr(log.text, "test/main.lua:6: this line copied a table") == log.text, "%s: %s",
                bodies[i], log.text);
    }
}

TEST(a_table_may_be_copied_again_once_it_has_changed) {
    transcript log;
    uint64_t hash = run_body("e.data = { t = { x = 1 } }; e.log = { 2 }", &log);
    assert_int_equal(run_body("e.data = t; t.t = {}; e.data = t; e.data.t.x = 1\n"
                              "local l = {}; e.log = l; l[1] = 2; e.log = l",
                              &log),
                     hash);
    assert_logged(&log, "");
    run_body("for i = 1, 2 do t.n = i; tellus.spawn('hero', { data = t }) end\n"
             "local u = {}; e.data.u = u; u.x = 1; e.data.u = u; e.data.args = args\n"
             "for i = 1, 70000 do e.data.v = {} end",
             &log);
    assert_logged(&log, "");
}

TEST(replacing_all_of_a_holders_data_is_undone_or_kept_whole) {
    transcript log;
    const char *body = "e.data = { 2 }; e.data[2] = {}; e.data = { e.data }; e:remove(); error()";
    assert_int_equal(run_body(body, &log), run_body("", &log));
    assert_int_equal(run_body("e.data = { 2 }; e.data = { 1 }", &log), run_body("", &log));
    assert_int_equal(run_body("e.data = { 2 }; e:remove()", &log), run_body("e:remove()", &log));
}

TEST(reading_by_a_planes_name_does_not_make_it) {
    transcript log;
    uint64_t hash =
        run_body("local p = { x = 0, y = 0, plane = 'mian' }\n"
                 "print(#tellus.nearby(p, 9), #tellus.nearest(p, 9), #tellus.in_box(p, p))\n"
                 "print(e:distance(p), tellus.tiles.layout('mian'), (pcall(tellus.tiles.get, p)))\n"
                 "tellus.emit('rang', {}, { near = p })",
                 &log);
    assert_logged(&log, "0 0 0\ninf nil false\n");
    assert_int_equal(hash, run_body("", &log));
    assert_int_not_equal(hash, run_body("e.plane = 'mian'; e.plane = 'main'", &log));
}

TEST(a_timer_is_declared_once_and_data_waits_for_the_world) {
    transcript log;
    assert_gives_nothing(
        TL_INVALID, "main.lua:1: there is already a timer 'a'",
        try_game("tellus.timer('a', print); tellus.timer('a', print)", 1, &log, &error));
    assert_gives_nothing(TL_INVALID, "main.lua:1:", try_game("tellus.data.x = 1", 1, &log, &error));
}

TEST(copying_data_is_paid_for_from_the_budget) {
    const char *source = "tellus.command('hoard', {}, function()\n"
                         "  tellus.data.text = { ('x'):rep(60000) }\n"
                         "  for _ = 1, 1500 do tellus.data.copy = tellus.data.text end\n"
                         "end)\n";
    transcript log = {0};
    tl_game_options options = {.source = {(const uint8_t *)source, strlen(source)},
                               .budget = TL_DEFAULT_BUDGET / 10,
                               .log = record_line,
                               .context = &log};
    tl_game *game = tl_game_create(&options, NULL);
    assert_non_null(game);
    tl_world *world = tl_game_world(game);
    run_command(world, tl_player_join(world, "Ann", NULL), 0, NULL);
    require(strstr(log.text, "budget") != NULL, "logged: %s", log.text);
    assert_int_equal(tl_data_get(world, tl_world_data(world, NULL), tl_datum_text("text")).tag,
                     TL_DATUM_NONE);
    tl_game_destroy(game);
}

TEST(the_first_example_in_the_docs_does_what_it_says) {
    char page[16384] = {0};
    FILE *file = fopen("docs/state.md", "rb");
    require(file != NULL && fread(page, 1, sizeof page - 1, file) > 0 && fclose(file) == 0,
            "cannot read the page");
    char *source = strstr(page, "```lua\n");
    char *end = strstr(page, "\n```\n");
    require(source != NULL && end != NULL, "the page has no example");
    *end = '\0';

    transcript log;
    tl_game *game = load_game(source + strlen("```lua\n"), 1, &log);
    tl_world *world = tl_game_world(game);
    tl_player player = tl_player_join(world, "Ann", NULL);
    tl_value tree = tl_reference(tl_entity_spawn(world, 0, 0, (tl_pose){0}, NULL));
    assert_ok(tl_player_submit(world, player, 1, 0, &tree, &error));
    assert_ok(tl_player_submit(world, player, 2, 0, &tree, &error));
    step(world, 600);
    tl_data data = tl_player_data(world, player, NULL);
    assert_int_equal(tl_data_get(world, data, tl_datum_text("chopped")).integer, 1);
    assert_logged(&log, "");
    step(world, 1);
    assert_logged(&log, "Ann's stump is a tree again\n");
    tl_game_destroy(game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cases_written_in_lua_pass),
        cmocka_unit_test(timers_fire_between_commands_and_the_tick_handler),
        cmocka_unit_test(a_handler_of_any_sort_that_fails_leaves_no_trace),
        cmocka_unit_test(what_a_script_kept_of_an_undone_spawn_is_not_the_next_entity_with_its_id),
        cmocka_unit_test(a_write_to_a_table_that_was_copied_fails_its_handler),
        cmocka_unit_test(a_table_may_be_copied_again_once_it_has_changed),
        cmocka_unit_test(replacing_all_of_a_holders_data_is_undone_or_kept_whole),
        cmocka_unit_test(reading_by_a_planes_name_does_not_make_it),
        cmocka_unit_test(a_timer_is_declared_once_and_data_waits_for_the_world),
        cmocka_unit_test(copying_data_is_paid_for_from_the_budget),
        cmocka_unit_test(the_first_example_in_the_docs_does_what_it_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
