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

TEST(the_limits_stay) {
    tl_game *game = tl_game_create(&(tl_game_options){.budget = 5000}, NULL);
    assert_fails(TL_INVALID, "budget of 50000 steps", reload(&game, "while true do end", &error));
    tl_game_destroy(game);
}

#define COW(fields) "tellus.kind('cow', { " fields " }) "

TEST(a_changed_schema_is_refused_by_name) {
    static const char *const cases[][3] = {
        {"", "tellus.game { name = 'b' }", "name changed from \"game\" to \"b\""},
        {"", "tellus.game { tick_rate = 30 }", "tick_rate changed from 20 to 30"},
        {"", COW(""), "the kind cow was added"},
        {"tellus.event('moo', {})", "", "the event moo was removed"},
        {"tellus.command('a', {}, print) tellus.command('b', {}, print)",
         "tellus.command('b', {}, print) tellus.command('a', {}, print)",
         "the command b is now declared before a"},
        {COW("b = tellus.bool()"), COW("a = tellus.bool(), b = tellus.bool()"), "cow.a was added"},
        {COW("a = tellus.bool(), b = tellus.bool()"), COW("b = tellus.bool()"),
         "cow.a was removed"},
        {COW("a = tellus.bool()"), COW("a = tellus.int(0, 1)"), "cow.a changed its type"},
        {COW("a = tellus.int(0, 2)"), COW("a = tellus.int(0, 1)"), "cow.a changed its range"},
        {COW("a = tellus.string(2)"), COW("a = tellus.string(3)"), "cow.a changed its limit"},
        {COW("a = tellus.enum { 'x' }"), COW("a = tellus.enum { 'y' }"), "cow.a changed its names"},
        {COW("a = tellus.entity()"), COW("a = tellus.entity('cow')"), "cow.a changed its kind"},
        {COW("a = tellus.list(tellus.int(0, 1), 2)"), COW("a = tellus.list(tellus.int(0, 2), 2)"),
         "cow.a changed its items"},
        {COW("a = tellus.bool()"), COW("a = tellus.bool { visible = 'owner' }"),
         "cow.a changed its visibility"},
        {COW("a = tellus.string(2, { default = 'x' })"),
         COW("a = tellus.string(2, { default = 'y' })"), "cow.a changed its default"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        transcript log;
        tl_game *game = load_game(cases[i][0], 1, &log);
        assert_fails(TL_REFUSED, cases[i][2], reload(&game, cases[i][1], &error));
        assert_ok(reload(&game, cases[i][0], &error));
        tl_game_destroy(game);
    }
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
        cmocka_unit_test(the_limits_stay),
        cmocka_unit_test(a_changed_schema_is_refused_by_name),
        cmocka_unit_test(rules_in_c_are_not_replaced_under_a_rule_or_a_timer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
