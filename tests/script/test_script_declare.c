// Loading a script: what its declarations make, and how its mistakes are reported.
#include "harness.h"

static const tl_field *field_of(const tl_shape *shape, const char *name) {
    int number = tl_shape_find(shape, name);
    require(number >= 0, "there is no field %s", name);
    return &shape->fields[number];
}

TEST(settings_reach_the_schema) {
    transcript log;
    tl_game *game = load_game("tellus.game { name = 'moor', tick_rate = 30, precision = 0.5,"
                              "  extent = 900, facing_bits = 4, view_radius = 7, view_margin = 1 }",
                              1, &log);
    const tl_settings *settings = tl_schema_settings(tl_world_schema(tl_game_world(game)));
    assert_string_equal(settings->name, "moor");
    assert_int_equal(settings->tick_rate, 30);
    assert_about(settings->precision, 0.5);
    assert_about(settings->extent, 900);
    assert_int_equal(settings->facing_bits, 4);
    assert_about(settings->view_radius, 7);
    assert_about(settings->view_margin, 1);
    tl_game_destroy(game);
}

TEST(every_type_reaches_the_schema_in_order_of_name) {
    transcript log;
    tl_game *game = load_game(
        "local names = { 'red', 'green' }\n"
        "local color = tellus.enum(names, { default = 'green' })\n"
        "names[1], names[2] = nil, nil\n"
        "for i = 1, 20000 do local _ = { 'garbage' .. i } end\n"
        "tellus.kind('thing', {\n"
        "  on = tellus.bool { default = true, visible = 'owner' },\n"
        "  hp = tellus.int(-5, 90, { visible = 'server' }),\n"
        "  mass = tellus.fixed(0, 8, { step = 0.25, visible = 'public' }),\n"
        "  aim = tellus.angle { steps = 16 },\n"
        "  color = color,\n"
        "  name = tellus.string(12),\n"
        "  friend = tellus.entity('later'),\n"
        "  log = tellus.list(tellus.int(0, 9), 5, { default = { 4, 2 } }),\n"
        "  bag = tellus.map(tellus.string(4), tellus.bool(), 3, { default = { axe = true } }),\n"
        "})\n"
        "tellus.kind('later', {})\n",
        1, &log);
    const tl_shape *thing = tl_schema_shape(tl_world_schema(tl_game_world(game)), TL_KIND, 0);
    const char *order[] = {"aim", "bag", "color", "friend", "hp", "log", "mass", "name", "on"};
    assert_int_equal(thing->field_count, TL_COUNT_OF(order));
    for (int i = 0; i < thing->field_count; i++) {
        assert_string_equal(thing->fields[i].name, order[i]);
    }
    assert_int_equal(field_of(thing, "on")->visibility, TL_OWNER_ONLY);
    assert_int_equal(field_of(thing, "hp")->visibility, TL_SERVER_ONLY);
    assert_int_equal(field_of(thing, "mass")->visibility, TL_PUBLIC);
    assert_about(field_of(thing, "hp")->type.min, -5);
    assert_about(field_of(thing, "hp")->type.max, 90);
    assert_about(field_of(thing, "mass")->type.step, 0.25);
    assert_int_equal(field_of(thing, "aim")->type.limit, 16);
    assert_string_equal(field_of(thing, "color")->type.names[0], "red");
    assert_string_equal(field_of(thing, "color")->initial.text, "green");
    assert_int_equal(field_of(thing, "name")->type.limit, 12);
    assert_string_equal(field_of(thing, "friend")->type.kind, "later");
    assert_about(tl_value_item(field_of(thing, "log")->initial, 1).number, 2);
    assert_true(tl_value_find(field_of(thing, "bag")->initial, tl_text("axe")).number == 1);
    tl_game_destroy(game);
}

TEST(a_mistake_is_named_with_its_line) {
    static const char *const cases[][2] = {
        {"local = 3", "near '='"},
        {"tellus.knd('a', {})", "there is no tellus.knd"},
        {"tellus.game { tickrate = 5 }", "tellus.game has no option 'tickrate': use name, tick_"},
        {"tellus.game { tick_rate = 0 }", "tick_rate must be a whole number from 1"},
        {"tellus.game { tick_rate = '20' }", "tick_rate must be a number (got string)"},
        {"tellus.game { tick_rate = 999 }", "must be from 1 to 240"},
        {"tellus.game { view_radius = 0 }", "view_radius must be above 0"},
        {"tellus.kind('a', {}) tellus.game {}", "tellus.game comes once, before any kind"},
        {"tellus.kind('a')", "the fields of a must be a table (got nil)"},
        {"tellus.kind('a b', {})", "a name is letters, digits and underscores"},
        {"tellus.kind('a\\0b', {})", "zero byte"},
        {"tellus.kind('a', {}) tellus.kind('a', {})", "declared twice"},
        {"tellus.kind('a', { hp = 5 })", "a.hp must be a field type"},
        {"tellus.kind('a', { on = tellus.bool })", "a.on must be a field type"},
        {"tellus.kind('a', { tellus.bool() })", "a field's name must be a string (got number)"},
        {"tellus.kind('a', { x = tellus.bool() })", "every entity has 'x' already"},
        {"tellus.kind('a', { remove = tellus.bool() })", "every entity has 'remove' already"},
        {"tellus.kind('a', { n = tellus.int(0, 5, { default = 6 }) })", "6 is outside 0 to 5"},
        {"tellus.kind('a', { n = tellus.bool { default = 1 } })", "a.n must be a boolean"},
        {"tellus.kind('a', { e = tellus.entity { owned = true } })", "owned is for the argum"},
        {"tellus.event('e', { b = tellus.bool { visible = 'owner' } })", "visible is for the fi"},
        {"local t = {} for i = 1, 65 do t['f' .. i] = tellus.bool() end tellus.kind('a', t)",
         "a has more than 64 fields"},
        {"tellus.int(0, 5, { defualt = 1 })", "tellus.int has no option 'defualt'"},
        {"tellus.int(0)", "the maximum of tellus.int must be a number (got nil)"},
        {"tellus.fixed(0, 1, 0.1)", "the options of tellus.fixed must be a table"},
        {"tellus.fixed(0, 1, { step = 0 })", "step must be above 0"},
        {"tellus.bool { visible = 'me' }", "visible must be public, owner or server, not 'me'"},
        {"tellus.string()", "the limit of tellus.string must be a number"},
        {"tellus.enum {}", "tellus.enum takes a list of 1 to 4096 names"},
        {"tellus.enum('a', 'b', 'c')", "tellus.enum takes at most 2 arguments"},
        {"tellus.enum { 'a', default = 'a' }", "its options after the list"},
        {"tellus.list(tellus.list(tellus.bool(), 1), 1)", "cannot be a list or a map"},
        {"tellus.list(tellus.bool { visible = 'owner' }, 1)", "give them to the whole field"},
        {"tellus.command('c', {})", "the handler must be a function (got nil)"},
        {"tellus.on('joined', print)",
         "must be start, join, leave, tick, depart, arrive, stay or bounce, not 'joined'"},
        {"tellus.on('tick', print) tellus.on('tick', print)", "already a handler for 'tick'"},
        {"tellus.spawn('a')", "there is no world yet"},
        {"math.random()", "there is no world yet"},
        {"tellus.on('start', function() tellus.kind('a', {}) end)", "belongs at the top level"},
        {"tellus.on('start', function() tellus.refuse('no') end)", "the handler of a command"},
        {"error('no place given', 0)", "no place given"},
        {"error({})", "table"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        char source[256];
        (void)snprintf(source, sizeof source, "-- a first line\n%s", cases[i][0]);
        transcript log;
        tl_error error;
        require(try_game(source, 1, &log, &error) == NULL, "this loaded: %s", source);
        require(strstr(error.message, "test/main.lua:2: ") == error.message &&
                    strstr(error.message, cases[i][1]) != NULL,
                "%s gave: %s", cases[i][0], error.message);
    }
}

TEST(a_kind_that_is_never_declared_is_named) {
    transcript log;
    assert_gives_nothing(
        TL_INVALID, "test/main.lua: a.e: there is no kind \"tre\"",
        try_game("tellus.kind('a', { e = tellus.entity('tre') })", 1, &log, &error));
}

TEST(a_script_is_read_as_editors_save_it) {
    transcript log;
    tl_game_destroy(load_game("", 1, &log));
    tl_game_destroy(load_game("\xEF\xBB\xBFprint('caf\xC3\xA9')\r\nprint(2)\r\n", 1, &log));
    assert_logged(&log, "caf\xC3\xA9\n2\n");
    assert_gives_nothing(TL_INVALID, "main.lua:3: third",
                         try_game("\xEF\xBB\xBF\r\n\r\nerror('third')\r\n", 1, &log, &error));
    assert_gives_nothing(TL_INVALID, "save it as UTF-8", try_game("\xFF\xFEp", 1, &log, &error));
    assert_gives_nothing(TL_INVALID, "bytecode", try_game("\x1BLuaT", 1, &log, &error));
    assert_gives_nothing(TL_INVALID, ":1: the file starts with a terminal's escape code",
                         try_game("\x1B[32m-- green", 1, &log, &error));
    assert_gives_nothing(TL_INVALID, "no curly quote or no-break space",
                         try_game("\xC2\xA0print(1)", 1, &log, &error));
}

TEST(print_logs_one_printable_line) {
    transcript log;
    tl_game_destroy(load_game("print('a\\nb\\0c\\27[0m', 1, nil, 2.5)", 1, &log));
    assert_logged(&log, "a?b?c?[0m 1 nil 2.5\n");
    tl_game_destroy(load_game("print(('x'):rep(100000))", 1, &log));
    assert_int_equal(strlen(log.text), 2048 + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_reach_the_schema),
        cmocka_unit_test(every_type_reaches_the_schema_in_order_of_name),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        cmocka_unit_test(a_kind_that_is_never_declared_is_named),
        cmocka_unit_test(a_script_is_read_as_editors_save_it),
        cmocka_unit_test(print_logs_one_printable_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
