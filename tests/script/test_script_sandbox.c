// What a script cannot do: differ between runs, outstay its limits, or lose state unnoticed.
#include "harness.h"

#include "base/error.h"
#include "base/maths.h"

#include <math.h>

static const char *const files[][2] = {
    {"rules/combat.lua", "\xEF\xBB\xBFprint('loading', ...)\r\nreturn { reach = 2^3 }\r\n"},
    {"quiet.lua", ""},
    {"a.lua", "require 'b'"},
    {"b.lua", "require 'a'"},
    {"broken.lua", "\nlocal = 1"},
    {"tally.lua", "local total = 0\nreturn { add = function() total = total + 1 end }"},
};

static tl_status read_file(void *context, const char *path, tl_bytes *source, tl_error *error) {
    (void)context;
    for (size_t i = 0; i < TL_COUNT_OF(files); i++) {
        if (strcmp(path, files[i][0]) == 0) {
            *source = (tl_bytes){(const uint8_t *)files[i][1], strlen(files[i][1])};
            return TL_OK;
        }
    }
    return TL_FAIL(error, TL_NOT_FOUND, "no %s", path);
}

static tl_game *try_limited(const char *source, uint32_t budget, transcript *log, tl_error *error) {
    log->text[0] = '\0';
    tl_game_options options = {.name = "g/main.lua",
                               .source = {(const uint8_t *)source, strlen(source)},
                               .budget = budget,
                               .megabytes = 4,
                               .log = record_line,
                               .context = log,
                               .read = read_file};
    return tl_game_create(&options, error);
}

static tl_game *load_limited(const char *source, uint32_t budget, transcript *log) {
    tl_error error;
    tl_game *game = try_limited(source, budget, log, &error);
    require(game != NULL, "%s", error.message);
    return game;
}

static void step(tl_game *game, int ticks) {
    for (int i = 0; i < ticks; i++) {
        assert_ok(tl_world_step(tl_game_world(game), &error));
    }
}

// Runs `body` on line 2 of a handler, and then sees that the next handler is unharmed.
static void run_body(const char *body, uint32_t budget, transcript *log) {
    char source[2048];
    snprintf(source, sizeof source,
             "tellus.kind('hero', {}) tellus.on('join', function(player)\n%s\nend)\n"
             "tellus.on('tick', function() for i = 1, 2000 do local _ = { i } end end)",
             body);
    tl_game *game = load_limited(source, budget, log);
    assert_true(tl_player_join(tl_game_world(game), "Ann", NULL) != 0);
    uint64_t failures = tl_game_failures(game);
    step(game, 1);
    assert_int_equal(tl_game_failures(game), failures);
    tl_game_destroy(game);
}

static void assert_prints(const char *body, const char *expected) {
    transcript log;
    run_body(body, 0, &log);
    assert_logged(&log, expected);
}

// The failure must be all that is logged.
static void assert_stopped(const char *body, uint32_t budget, const char *words) {
    transcript log;
    run_body(body, budget, &log);
    require(strstr(log.text, words) != NULL && strchr(log.text, '\n')[1] == '\0', "%s\ngave: %s",
            body, log.text);
}

static void assert_does_not_load(const char *source, const char *words) {
    transcript log;
    assert_gives_nothing(TL_INVALID, words, try_limited(source, 50000, &log, &error));
}

TEST(keys_come_in_one_order) {
    assert_prints(
        "local a, b = tellus.spawn('hero'), tellus.spawn('hero')\n"
        "local keys = { -math.huge, -1, 0.5, 2, 1 << 53, (1 << 53) + 1, math.maxinteger, 2^63,\n"
        "  '', 'B', 'a', 'a\\0', 'ab', '\\xE9', false, true, a, b, player }\n"
        "local t = {} for i = #keys, 1, -1 do t[keys[i]] = i end\n"
        "local n = 0 for _, i in pairs(t) do n = n + 1 assert(i == n) end\n"
        "local m = 0 for _, i in next, t do m = m + 1 assert(i == m) end\n"
        "print(n, m, next({}), next(t, 'a0'))",
        "19 19 nil ab 13\n");
    assert_stopped("for _ in pairs { [{}] = 1 } do end", 0,
                   "main.lua:2: this table's keys have no");
    assert_stopped("next { [print] = 1 }", 0, "main.lua:2: this table's keys have no order");
}

TEST(a_loop_may_clear_keys_and_nest) {
    assert_prints("for _, each in ipairs { pairs, function(t) return next, t end } do\n"
                  "  local t, seen = { a = 1, b = 2, c = 3, d = 4 }, ''\n"
                  "  for k in each(t) do\n"
                  "    t[k], t.c = nil, nil\n"
                  "    seen = seen .. k:upper() for j in each(t) do seen = seen .. j end\n"
                  "  end print(seen)\n"
                  "end",
                  "AbdBdD\nAbdBdD\n");
}

TEST(length_follows_from_the_items_alone) {
    assert_prints(
        "local a, b = { 1, nil, 3 }, { [3] = 3, [1] = 1 }\n"
        "print(#a, #b, rawlen(a), select('#', table.unpack(a)), table.concat(a))\n"
        "table.insert(a, 2) print(#a, #setmetatable({}, { __len = function() return 7 end }))",
        "1 1 1 1 1\n3 7\n");
}

TEST(sorting_is_stable_and_survives_a_bad_order) {
    assert_prints("local t = {} for i = 1, 999 do t[i] = i end\n"
                  "table.sort(t, function(a, b) return a % 3 < b % 3 end)\n"
                  "for i = 2, 999 do assert(t[i] == t[i - 1] + 3 or i % 333 == 1) end\n"
                  "table.sort(t, function() return true end) table.sort(t) print(t[1], t[999])\n"
                  "t = { 2, 1, 'x' } print((pcall(table.sort, t)), table.concat(t))",
                  "1 999\nfalse 21x\n");
}

TEST(no_address_is_shown) {
    assert_prints("print({}, print, tellus.bool(), tostring(function() end), 0/0, -(0/0))\n"
                  "print(('%%p %5s %s %f'):format({}, player, -(0/0)), ('%f'):format(0/0))",
                  "table function field type function nan nan\n%p table player 1 nan nan\n");
    assert_stopped("local _ = ('%-9p'):format({})", 0, "main.lua:2: %p is not available");
    assert_prints("error({})", "g/main.lua:2: table\n");
    assert_prints("print(math.pow, math.log10, string.pack, getmetatable(''))",
                  "nil nil nil string\n");
    assert_does_not_load("local class = {} class.__mode = 'k'", "__mode is not available");
    assert_does_not_load("local __power", "reserved");
}

TEST(a_power_is_ours_even_when_it_is_constant) {
    tl_random random = {1};
    double x = 0;
    for (int tries = 0; tries < 100000 && tl_pow(x, 1.7) == pow(x, 1.7); tries++) {
        x = random_real(&random, 1, 9);
    }
    require(tl_pow(x, 1.7) != pow(x, 1.7), "no case tells the two apart");
    char body[128];
    snprintf(body, sizeof body, "local x = %a print(x^1.7 == %a, %a^1.7 == x^1.7)", x,
             tl_pow(x, 1.7), x);
    assert_prints(body, "true true\n");
}

#define SPIN "function() while true do end end"
#define LIAR "setmetatable({}, { __len = function() return 1 << 60 end, __index = rawlen })"

TEST(the_budget_cannot_be_escaped) {
    static const char *const bodies[] = {
        "while true do end",
        "local function f() return f() end f()",
        "while true do pcall(" SPIN ") print('caught') end",
        "return pcall(pcall, " SPIN ")",
        "xpcall(" SPIN ", " SPIN ")",
        "xpcall(error, " SPIN ") print('caught')",
        "local _ <close> = setmetatable({}, { __close = " SPIN " }) while true do end",
        "local _ <close> = setmetatable({}, { __close = function() error('x') end }) while 1 do "
        "end",
        "error(setmetatable({}, { __tostring = " SPIN " }))",
        "string.rep('', 1 << 62)",
        "table.concat(" LIAR ")",
        "table.move({}, 1, 1 << 62, 2)",
        "table.insert(" LIAR ", 1, 0)",
        "table.remove(" LIAR ", 1)",
        "table.sort(" LIAR ")",
        "table.unpack({}, math.mininteger, math.maxinteger)",
        "string.find(('a'):rep(40), ('a*'):rep(40) .. 'b')",
        "string.match(('a'):rep(40), ('a?'):rep(40) .. ('a'):rep(40) .. 'b')",
        "string.gsub(('('):rep(9000), '%b()', '')",
        "for _ in ('a'):rep(9000):gmatch('.-b') do end",
        "string.find(('a'):rep(20000), ('a'):rep(9000) .. 'b', 1, true)",
        "local s = ('a'):rep(20000) for _ = 1, 200 do local _ = s .. s end",
        "local s = ('a'):rep(20000) for _ = 1, 200 do utf8.len(s) end",
        "local t = {} for i = 1, 999 do t[i] = i end for _ = 1, 200 do pairs(t) end",
    };
    for (size_t i = 0; i < TL_COUNT_OF(bodies); i++) {
        assert_stopped(bodies[i], 50000, "g/main.lua:2: ran past the budget of 50000 steps");
    }
    assert_does_not_load("while true do end", "main.lua:1: ran past the budget of 500000 steps");
    assert_does_not_load("tellus.on('start', " SPIN ")", "main.lua:1: ran past the budget");
}

static double add_a_second(void *seconds) {
    return ++*(double *)seconds;
}

TEST(slow_steps_are_stopped_by_the_clock) {
    const char *source = "for _ = 1, 50 do pcall(function() for _ = 1, 9999 do end end) end";
    double seconds = 0;
    tl_game_options options = {.source = {(const uint8_t *)source, strlen(source)},
                               .clock = add_a_second,
                               .context = &seconds};
    assert_gives_nothing(TL_INVALID, "main.lua:1: ran for too long",
                         tl_game_create(&options, &error));
    assert_near(seconds, 102.5, 1);
}

TEST(the_clock_stops_a_loop_that_runs_no_instruction) {
    const char *source = "string.gsub(('a'):rep(1 << 20), '.', string.upper)";
    double seconds = 0;
    tl_game_options options = {.source = {(const uint8_t *)source, strlen(source)},
                               .clock = add_a_second,
                               .context = &seconds};
    assert_gives_nothing(TL_INVALID, "main.lua:1: ran for too long",
                         tl_game_create(&options, &error));
}

TEST(a_merge_is_paid_for_by_its_size) {
    assert_stopped("local pairs = {} for i = 1, 99 do pairs['k' .. i] = true end "
                   "local step = tellus.step(nil, pairs) for _ = 1, 200 do step:merged(step) end",
                   50000, "g/main.lua:2: ran past the budget");
}

TEST(a_handler_cannot_pile_up_memory_in_the_world) {
    static const char *const loops[] = {
        "hero.text = long",
        "hero.list = zeros hero.list[1] = 1 hero.data.apart = true hero:animate {}",
        "tellus.emit('said', { text = long }, { to = 'all' })",
        "tellus.spawn('hero', { text = long })",
        "tellus.spawn('hero'):remove()",
        "hero.data.text = long",
        "hero.x = 1 hero.x = 2",
        "hero:animate { xyz = { 9, 9 }, duration = 1, text = long:sub(1, 800) } hero.x = 1",
        "pcall(function() hero.text = long end)",
    };
    for (size_t i = 0; i < TL_COUNT_OF(loops); i++) {
        char source[1024];
        snprintf(source, sizeof source,
                 "local long, zeros = ('a'):rep(9000), {} for i = 1, 999 do zeros[i] = 0 end "
                 "local text, list = tellus.string(9000), tellus.list(tellus.int(0, 1), 999) "
                 "tellus.kind('hero', { text = text, list = list }) "
                 "tellus.event('said', { text = text }) tellus.on('tick', function() "
                 "local hero = tellus.spawn('hero') "
                 "for _ = 1, tellus.tick() == 1 and 1 << 17 or 3 do\n%s end end)",
                 loops[i]);
        transcript log;
        tl_game *game = load_limited(source, 0, &log);
        step(game, 400);
        require(strstr(log.text, "g/main.lua:2: wrote over 4 MB to the world") != NULL &&
                    tl_game_failures(game) == 1,
                "%s\ngave: %s", loops[i], log.text);
        tl_game_destroy(game);
    }
}

TEST(the_memory_limit_cannot_be_escaped) {
    static const char *const bodies[] = {
        "local t = {} while true do t = { t } end",
        "local t = {} for i = 1, 1 << 40 do t[i] = i end",
        "local s = 'a' while true do s = s .. s end",
        "pcall(string.rep, ('a'):rep(999), 99999) print('caught')",
        "pcall(function() local t while true do t = { t } end end) print('caught')",
        "table.concat({ 1, 2, 3, 4, 5, 6, 7, 8, 9 }, ('ab'):rep(1 << 20))",
        ("pcall(function() local _ <close> = setmetatable({}, { __close = error })"
         " string.rep('abcdefghijk', 1 << 20) end) print('caught')"),
    };
    for (size_t i = 0; i < TL_COUNT_OF(bodies); i++) {
        assert_stopped(bodies[i], 0, "g/main.lua:2: ran out of memory: a script may hold 4 MB");
    }
    assert_prints(
        "local s = ('ab'):rep(1 << 16) for i = 1, 400 do local _ = s .. i end print('ok')", "ok\n");
}

TEST(a_failure_is_undone_and_logged_with_its_callers_but_seldom) {
    transcript log;
    tl_game *game = load_limited("tellus.kind('hero', {})\n"
                                 "local function inner() error('at ' .. tellus.tick()) end\n"
                                 "local function outer() inner() end\n"
                                 "tellus.on('tick', function() tellus.spawn('hero') outer() end)",
                                 0, &log);
    step(game, 150);
    assert_logged(
        &log, "g/main.lua:2: at 1; called from g/main.lua:3, g/main.lua:4\n"
              "g/main.lua:2: at 10; called from g/main.lua:3, g/main.lua:4 (10 times so far)\n"
              "g/main.lua:2: at 100; called from g/main.lua:3, g/main.lua:4 (100 times so far)\n");
    assert_int_equal(tl_game_failures(game), 150);
    assert_int_equal(tl_world_entity_count(tl_game_world(game)), 0);
    tl_game_destroy(game);
}

TEST(a_module_runs_once) {
    transcript log;
    tl_game *game = load_limited("local combat = require 'rules.combat'\n"
                                 "print(combat.reach, require 'quiet', (pcall(require, 'a')))\n"
                                 "tellus.on('tick', function()\n"
                                 "  print(require 'rules/combat' == combat) require 'tally'\n"
                                 "end)",
                                 0, &log);
    step(game, 1);
    assert_logged(&log, "loading rules.combat\n8.0 true false\ntrue\ng/main.lua:4: require 'tally' "
                        "at the top level first: a handler loads no file\n");
    tl_game_destroy(game);
}

TEST(a_bad_module_is_named) {
    assert_does_not_load("require 'a'", "g/b.lua:1: modules require each other in a cycle: "
                                        "a.lua -> b.lua -> a.lua");
    assert_does_not_load("require 'main'", "cycle: main.lua -> main.lua");
    assert_does_not_load("require 'c.d'", "g/main.lua:1: cannot require 'c.d': no c/d.lua");
    assert_does_not_load("require 'quiet.lua'", "leave out the .lua");
    assert_does_not_load("require 'broken'", "g/broken.lua:2: <name> expected");
    assert_does_not_load("require '../a'", "is no module's name");
    assert_does_not_load("require '/a'", "is no module's name");
    assert_does_not_load("require 'a\\\\b'", "is no module's name");
    assert_does_not_load("require ''", "is no module's name");
}

TEST(a_near_match_is_suggested) {
    assert_stopped("tellus.spawn('hreo')", 0, "no kind 'hreo' (did you mean 'hero'?)");
    assert_stopped("tellus.spawn('Heros')", 0, "no kind 'Heros' (did you mean 'hero'?)");
    assert_stopped("tellus.spawn('tree')", 0, "no kind 'tree'\n");
    assert_stopped("tellus.neerest()", 0, "tellus.neerest (did you mean 'nearest'?)");
    assert_does_not_load("tellus.game { tickrate = 1, zz = 1 }", "(did you mean 'tick_rate'?)");
    assert_does_not_load("tellus.on('jion', print)", "(did you mean 'join'?)");
}

static void assert_unsaved(const char *top, const char *handler, const char *words) {
    char source[1024];
    snprintf(source, sizeof source, "%s\ntellus.on('tick', function() %s end)", top, handler);
    for (int ticks = 1; ticks <= 100; ticks += 99) { // found by the last look, then by the ticks
        transcript log;
        tl_game *game = load_limited(source, 0, &log);
        step(game, ticks);
        require(ticks == 1 || log.text[0] != '\0', "the ticks missed: %s", source);
        require(tl_game_find_unsaved(game) == 1 && strstr(log.text, words) != NULL &&
                    strstr(log.text, "is not saved: keep what changes in a field") != NULL,
                "%s\ngave: %s", source, log.text);
        tl_game_destroy(game);
    }
}

TEST(state_that_would_not_be_saved_is_reported_once) {
    assert_stopped("tellus.data = {}", 0, "main.lua:2: tellus.data cannot be set");
    assert_unsaved("", "score = tellus.tick()", "the global 'score'");
    assert_unsaved("score = 0", "score = nil", "the global 'score'");
    assert_unsaved("local n = 0", "n = n + 1",
                   "the local 'n' (used by the function at g/main.lua:2)");
    assert_unsaved("local n = 0 local function f() n = n + 1 end", "f() assert(n)", "local 'n'");
    assert_unsaved("local all = {}", "table.insert(all, 1)", "'all[1]'");
    assert_unsaved("local t = { a = { { hp = 1 } } } t.t = t", "t.a[1].hp = nil", "'t.a[1].hp'");
    assert_unsaved("local t = {} for i = 1, 5000 do t[i] = i end", "t[4321] = 0", "'t[4321]'");
    assert_unsaved("local t = {}", "setmetatable(t, {})", "the metatable of 't'");
    assert_unsaved("local t = setmetatable({}, { __index = {} })", "getmetatable(t).__index.a = 1",
                   "'getmetatable(t).__index.a'");
    assert_unsaved("", "rawset(math, 'pi', 3)", "'math.pi'");
    assert_unsaved("local word = ('a b'):gmatch('%a')", "word()", "the iterator 'word'");
    assert_unsaved("local tally = require 'tally'", "tally.add()", "function at g/tally.lua:2");
    assert_unsaved("require 'rules.combat'", "require('rules.combat').reach = 1",
                   "combat.lua).reach");
}

TEST(constants_and_what_is_put_back_are_not_reported) {
    transcript log;
    tl_game *game = load_limited("local t, nan = { 0/0 }, 0/0\n"
                                 "for i = 1, 900 do t['k' .. i] = {} end\n"
                                 "tellus.on('tick', function()\n"
                                 "  for i = 1, 200 do t[tellus.tick() .. '.' .. i] = nan end\n"
                                 "  for i = 1, 200 do t[tellus.tick() .. '.' .. i] = nil end\n"
                                 "end)",
                                 0, &log);
    step(game, 100);
    assert_int_equal(tl_game_find_unsaved(game), 0);
    assert_logged(&log, "");
    tl_game_destroy(game);
}

// The hash is the same with every compiler and on every machine. It changes when golden.lua does,
// or what tl_world_hash covers.
TEST(the_golden_script_has_one_hash) {
    transcript log;
    tl_game *game = load_file("tests/script/golden.lua", 1, &log);
    step(game, 100);
    assert_logged(&log, "");
    assert_int_equal(tl_world_hash(tl_game_world(game)), 0x9C821DBCA6347849);
    tl_game_destroy(game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_come_in_one_order),
        cmocka_unit_test(a_loop_may_clear_keys_and_nest),
        cmocka_unit_test(length_follows_from_the_items_alone),
        cmocka_unit_test(sorting_is_stable_and_survives_a_bad_order),
        cmocka_unit_test(no_address_is_shown),
        cmocka_unit_test(a_power_is_ours_even_when_it_is_constant),
        cmocka_unit_test(the_budget_cannot_be_escaped),
        cmocka_unit_test(slow_steps_are_stopped_by_the_clock),
        cmocka_unit_test(the_clock_stops_a_loop_that_runs_no_instruction),
        cmocka_unit_test(a_merge_is_paid_for_by_its_size),
        cmocka_unit_test(a_handler_cannot_pile_up_memory_in_the_world),
        cmocka_unit_test(the_memory_limit_cannot_be_escaped),
        cmocka_unit_test(a_failure_is_undone_and_logged_with_its_callers_but_seldom),
        cmocka_unit_test(a_module_runs_once),
        cmocka_unit_test(a_bad_module_is_named),
        cmocka_unit_test(a_near_match_is_suggested),
        cmocka_unit_test(state_that_would_not_be_saved_is_reported_once),
        cmocka_unit_test(constants_and_what_is_put_back_are_not_reported),
        cmocka_unit_test(the_golden_script_has_one_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
