// One script taking over from another.
#include "harness.h"

#include <tellus/timer.h>

#define SHAPES                                                                             \
    "tellus.game { name = 'farm' }\n"                                                      \
    "tellus.kind('cow', { milk = tellus.int(0, 100), mood = tellus.enum { 'a', 'b' } })\n" \
    "tellus.kind('hen', { eggs = tellus.list(tellus.int(0, 9), 4) })\n"

#define FARM(word)                                                                        \
    SHAPES "tellus.on('start', function()\n"                                              \
           "  print('start')\n"                                                           \
           "  tellus.data.cow = tellus.spawn('cow', { milk = 7 })\n"                      \
           "  tellus.data.cow:after(0.1, 'moo', { times = 3 })\n"                         \
           "end)\n"                                                                       \
           "tellus.timer('moo', function(cow, data) print('" word "', data.times) end)\n" \
           "tellus.command('milk', {}, function(player)\n"                                \
           "  print('" word "', player.name, tellus.data.cow.milk)\n"                     \
           "end)\n"

static tl_status reload(tl_game **game, const char *source, tl_error *error) {
    tl_game_options options = {.name = "test/main.lua",
                               .source = {(const uint8_t *)source, strlen(source)}};
    return tl_game_reload(game, &options, error);
}

// Leaves a command and a timer waiting, for two ticks to run.
static tl_game *start_farm(transcript *log) {
    tl_game *game = load_game(FARM("old"), 1, log);
    assert_logged(log, "start\n");
    tl_player ann = tl_player_join(tl_game_world(game), "Ann", NULL);
    assert_ok(tl_player_submit(tl_game_world(game), ann, 1, 0, NULL, &error));
    return game;
}

static void step_twice(tl_game *game) {
    assert_ok(tl_world_step(tl_game_world(game), &error));
    assert_ok(tl_world_step(tl_game_world(game), &error));
}

TEST(new_handlers_get_all_the_state_and_what_was_waiting) {
    transcript log;
    tl_game *game = start_farm(&log);
    tl_world *world = tl_game_world(game);
    uint64_t hash = tl_world_hash(world);
    assert_ok(reload(&game, FARM("passing"), &error));
    assert_ok(reload(&game, FARM("new"), &error));
    assert_ptr_equal(tl_game_world(game), world);
    assert_int_equal(tl_world_hash(world), hash);
    step_twice(game);
    assert_logged(&log, "new Ann 7\nnew 3\n");
    tl_game_destroy(game);
}

TEST(a_script_that_is_refused_changes_nothing) {
    transcript log;
    tl_game *game = start_farm(&log);
    uint64_t hash = tl_world_hash(tl_game_world(game));
    assert_fails(TL_INVALID, "test/main.lua:2:", reload(&game, "\nif then", &error));
    assert_fails(TL_INVALID, "test/main.lua is empty", reload(&game, "", &error));
    assert_fails(TL_INVALID, "oops", reload(&game, FARM("new") "error('oops')", &error));
    assert_fails(TL_INVALID, "no world yet",
                 reload(&game, FARM("new") "tellus.spawn('cow')", &error));
    assert_fails(TL_INVALID, "a timer 'moo' is running, but its handler is gone",
                 reload(&game, SHAPES "tellus.command('milk', {}, print)", &error));
    assert_int_equal(tl_world_hash(tl_game_world(game)), hash);
    step_twice(game);
    assert_logged(&log, "old Ann 7\nold 3\n");
    assert_ok(reload(&game, SHAPES "tellus.command('milk', {}, print)", &error));
    tl_game_destroy(game);
}

TEST(players_who_had_the_old_view_radius_get_the_new) {
    tl_game *game =
        load_game("tellus.game { name = 'farm', view_radius = 10 }", 1, &(transcript){0});
    tl_world *world = tl_game_world(game);
    tl_player away = tl_player_log_in(world, 5, NULL, NULL);
    tl_player usual = tl_player_join(world, NULL, NULL);
    tl_player keen = tl_player_join(world, NULL, NULL);
    assert_ok(tl_player_leave(world, away, &error));
    assert_ok(tl_player_set_view_radius(world, keen, 15, &error));
    assert_ok(reload(&game, "tellus.game { name = 'farm', view_radius = 30 }", &error));
    assert_int_equal(tl_player_log_in(world, 5, NULL, NULL), away);
    assert_about(tl_player_view_radius(world, away), 30);
    assert_about(tl_player_view_radius(world, usual), 30);
    assert_about(tl_player_view_radius(world, keen), 15);
    tl_game_destroy(game);
}

TEST(the_limits_stay) {
    tl_game *game = tl_game_create(&(tl_game_options){.budget = 5000}, NULL);
    assert_fails(TL_INVALID, "budget of 50000 steps", reload(&game, "while true do end", &error));
    tl_game_destroy(game);
}

#define COW(fields) "tellus.kind('cow', { " fields " }) "

// Starts with one cow, whose field `a` is of this type and holds this value.
static tl_game *start_cow(const char *type, const char *value, transcript *log) {
    char source[512];
    snprintf(
        source, sizeof source,
        COW("a = tellus.%s") "tellus.kind('hen', {})\n"
                             "tellus.on('start', function()\n"
                             "  local cow = tellus.spawn('cow') tellus.data.cow = cow cow.a = %s\n"
                             "end)",
        type, value);
    return load_game(source, 1, log);
}

static tl_status reload_cow(tl_game **game, const char *type, const char *shown, tl_error *error) {
    char source[512];
    snprintf(source, sizeof source,
             "tellus.kind('hen', {}) " COW("a = tellus.%s") "tellus.on('tick', function() local a "
                                                            "= tellus.data.cow.a print(%s) end)",
             type, shown);
    return reload(game, source, error);
}

TEST(values_that_fit_are_carried_over) {
    static const char *const cases[][5] = {
        {"int(0, 9)", "7", "int(-50, 50)", "a", "7\n"},
        {"int(0, 9)", "7", "fixed(0, 9)", "a == 7", "true\n"},
        {"int(0, 9)", "7", "int(0, 9, { visible = 'server', default = 2 })", "a", "7\n"},
        {"enum { 'x', 'y' }", "'y'", "enum { 'y', 'z', 'x' }", "a", "y\n"},
        {"enum { 'x', 'y' }", "'y'", "string(1)", "a", "y\n"},
        {"fixed(0, 9)", "1.5", "int(0, 9)", "a", "2\n"},
        {"int(0, 9)", "1", "enum { 'x', 'y' }", "a", "y\n"},
        {"entity()", "cow", "entity('cow')", "a == tellus.data.cow", "true\n"},
        {"list(tellus.string(2), 9)", "{ 'p', 'qq' }", "list(tellus.string(5), 2)", "a[1], a[2]",
         "p qq\n"},
        {"map(tellus.enum { 'x', 'y' }, tellus.int(0, 9), 2)", "{ x = 1, y = 2 }",
         "map(tellus.enum { 'y', 'x' }, tellus.int(1, 5), 3)", "a.x, a.y", "1 2\n"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        transcript log;
        tl_game *game = start_cow(cases[i][0], cases[i][1], &log);
        assert_ok(reload_cow(&game, cases[i][2], cases[i][3], &error));
        assert_ok(tl_world_step(tl_game_world(game), &error));
        assert_logged(&log, cases[i][4]);
        tl_game_destroy(game);
    }
}

TEST(a_value_that_no_longer_fits_is_named) {
    static const char *const cases[][3] = {
        {"int(0, 9)", "7", "int(0, 6)"},
        {"int(0, 9)", "1", "bool()"},
        {"fixed(0, 9)", "1.5", "int(0, 1)"},
        {"string(9)", "'long'", "string(3)"},
        {"string(9)", "'long'", "list(tellus.entity(), 9)"},
        {"enum { 'x', 'y' }", "'y'", "enum { 'x', 'z' }"},
        {"entity()", "cow", "entity('hen')"},
        {"list(tellus.int(0, 9), 2)", "{ 1, 2 }", "list(tellus.int(0, 9), 1)"},
        {"list(tellus.int(0, 9), 2)", "{ 1, 2 }", "list(tellus.int(0, 1), 2)"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        transcript log;
        tl_game *game = start_cow(cases[i][0], cases[i][1], &log);
        uint64_t hash = tl_world_hash(tl_game_world(game));
        tl_error error = {0};
        assert_int_not_equal(reload_cow(&game, cases[i][2], "a", &error), TL_OK);
        require(strstr(error.message, "cow.a of entity 1 no longer fits: "), "%s", error.message);
        assert_int_equal(tl_world_hash(tl_game_world(game)), hash);
        tl_game_destroy(game);
    }
}

#define DAIRY(handler)                                                              \
    "tellus.game { name = 'farm' }\n"                                               \
    "tellus.kind('pail', {})\n"                                                     \
    "tellus.kind('cow', { milk = tellus.int(0, 5), cream = tellus.int(0, 9),\n"     \
    "                     legs = tellus.int(0, 9, { default = 4 }) })\n"            \
    "tellus.timer('moo', function(cow) print(cow.milk, cow.cream, cow.legs) end)\n" \
    "tellus.command('churn', {}, error)\n"                                          \
    "tellus.command('milk', {}, function(player) print(player.name) end)\n"         \
    "tellus.migrate(function(cow, old) " handler " end)\n"

TEST(the_migration_handler_deals_with_what_does_not_fit) {
    transcript log;
    tl_game *game = start_farm(&log);
    uint64_t hash = tl_world_hash(tl_game_world(game));
    assert_fails(TL_RANGE, "cow.milk of entity 1 no longer fits",
                 reload(&game, DAIRY("cow.cream = 1 tellus.spawn('pail')"), &error));
    assert_fails(TL_REFUSED, "migrating cow 1: test/main.lua:8: sour",
                 reload(&game, DAIRY("tellus.data.x = 1 cow:remove() error('sour')"), &error));
    assert_int_equal(tl_world_hash(tl_game_world(game)), hash);
    assert_ok(reload(&game, DAIRY("cow.milk = 0 cow.cream = old.milk print(old.mood)"), &error));
    assert_ok(reload(&game, DAIRY("error('no field has changed')"), &error));
    step_twice(game);
    assert_logged(&log, "a\ndropped the field cow.mood and its values\n"
                        "dropped the kind hen and its entities\nAnn\n0 7 4\n");
    tl_game_destroy(game);

    game = start_farm(&log);
    assert_ok(reload(&game, DAIRY("cow:remove()"), &error));
    assert_int_equal(tl_world_entity_count(tl_game_world(game)), 0);
    tl_game_destroy(game);
}

TEST(a_kind_that_goes_takes_its_entities_and_their_timers) {
    transcript log;
    tl_game *game = start_farm(&log);
    assert_fails(TL_REFUSED, "name cannot change from \"farm\" to \"game\"",
                 reload(&game, "-- no settings", &error));
    assert_fails(TL_REFUSED, "tick_rate cannot change from 20 to 30",
                 reload(&game, "tellus.game { name = 'farm', tick_rate = 30 }", &error));
    assert_ok(
        reload(&game, "tellus.game { name = 'farm' } tellus.command('other', {}, print)", &error));
    assert_int_equal(tl_world_entity_count(tl_game_world(game)), 0);
    step_twice(game);
    assert_logged(&log, "dropped the kind cow and its entities\n"
                        "dropped the kind hen and its entities\n");
    tl_game_destroy(game);
}

static void replace_own_rules(void *context, tl_world *world) {
    *(tl_status *)context = tl_world_set_rules(world, NULL, NULL);
}

TEST(rules_in_c_are_not_replaced_under_a_rule_or_a_timer) {
    transcript log;
    tl_game *game = start_farm(&log);
    tl_world *world = tl_game_world(game);
    tl_status inner = TL_OK;
    tl_rules rules = {.context = &inner, .tick = replace_own_rules};
    assert_fails(TL_REFUSED, "no timer rule to run \"moo\"",
                 tl_world_set_rules(world, &rules, &error));
    step_twice(game);
    assert_ok(tl_world_set_rules(world, &rules, &error));
    step_twice(game);
    assert_int_equal(inner, TL_REFUSED);
    tl_game_destroy(game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_handlers_get_all_the_state_and_what_was_waiting),
        cmocka_unit_test(a_script_that_is_refused_changes_nothing),
        cmocka_unit_test(players_who_had_the_old_view_radius_get_the_new),
        cmocka_unit_test(the_limits_stay),
        cmocka_unit_test(values_that_fit_are_carried_over),
        cmocka_unit_test(a_value_that_no_longer_fits_is_named),
        cmocka_unit_test(the_migration_handler_deals_with_what_does_not_fit),
        cmocka_unit_test(a_kind_that_goes_takes_its_entities_and_their_timers),
        cmocka_unit_test(rules_in_c_are_not_replaced_under_a_rule_or_a_timer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
