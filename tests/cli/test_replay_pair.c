// Comparing two worlds: each kind of difference is found on its tick, by reading little else.
#include "cli/replay_pair.h"
#include "script/harness.h"

#include <stdlib.h>

enum {
    CROWD = 20000
};

// Entities 1 and 2 are pawns, timer 1 runs, player 1 is present and player 2 is away.
static const char prelude[] =
    "tellus.kind('rock', {})\n"
    "tellus.timer('bell', function() end)\n"
    "tellus.on('start', function()\n"
    "  for _ = 1, 2 do tellus.spawn('pawn', { data = { deep = { 1, 2 } }, bag = { a = 1, b = 2 } "
    "}) end\n"
    "  for _ = 1, %d do tellus.spawn('rock', {}) end\n"
    "  tellus.every(99, 'bell')\n"
    "  tellus.tiles.create({ '...', '...' }, { plane = 'cave' })\n"
    "end)\n"
    "tellus.kind('pawn', { hp = tellus.int(0, 9), secret = tellus.int(0, 9, { visible = 'server' "
    "}),\n"
    "  bag = tellus.map(tellus.enum { %s }, tellus.int(0, 9), 2), %s = tellus.bool() })\n"
    "tellus.command('act', {}, function(player)\n"
    "  local a, b = table.unpack(tellus.all('pawn'))\n"
    "  %s\n"
    "end)\n";

static tl_game *load_side(int side, int crowd, const char *action, transcript *log) {
    char source[2048];
    snprintf(source, sizeof source, prelude, crowd, side == 0 ? "'a', 'b'" : "'b', 'a'",
             side == 0 ? "only_here" : "only_there", action);
    tl_game *game = load_game(source, 1, log);
    tl_world *world = tl_game_world(game);
    assert_int_equal(tl_player_log_in(world, 10, "Ann", NULL), 1);
    assert_ok(tl_player_leave(world, tl_player_log_in(world, 20, "Bob", NULL), &error));
    return game;
}

// Gives what differs after each world has run its own action, or "".
static tl_difference compare_actions(int crowd, const char *const actions[2], char where[128]) {
    transcript logs[2];
    tl_game *games[] = {load_side(0, crowd, actions[0], &logs[0]),
                        load_side(1, crowd, actions[1], &logs[1])};
    tl_pair *pair = tl_pair_create(tl_game_world(games[0]), tl_game_world(games[1]), NULL);
    tl_difference difference;
    assert_ok(tl_pair_compare(pair, &difference, &error));
    assert_int_equal(difference.subjects, 0);
    assert_true(difference.compared > (uint64_t)crowd);
    for (int i = 0; i < 2; i++) {
        tl_world *world = tl_game_world(games[i]);
        tl_world_clear_changes(world);
        assert_ok(tl_player_submit(world, 1, 1, 0, NULL, &error));
        assert_ok(tl_world_advance(world, &error));
        assert_string_equal(logs[i].text, "");
    }
    assert_ok(tl_pair_compare(pair, &difference, &error));
    where[0] = '\0';
    FILE *out = fmemopen(where, 128, "w");
    if (difference.subjects > 0) {
        tl_where_write(out, &difference.where);
    }
    fclose(out);
    tl_pair_destroy(pair);
    tl_game_destroy(games[0]);
    tl_game_destroy(games[1]);
    return difference;
}

TEST(each_kind_of_difference_is_named_from_either_side) {
    static const char *const cases[][3] = {
        {"a.only_here = true", "a.only_there = true", ""},
        {"a.hp = 1", "a.hp = 2 a.hp = 1", ""},
        {"",
         "a.hp = 1 a.data.x = 1 math.random() tellus.spawn('rock', {plane = 'new'}) "
         "tellus.tiles.create({'.'}, {plane = 'new'}) tellus.refuse('no')",
         ""},
        {"", "a.data.x = 1 a.data.x = nil", ""},
        {"", "b.hp = 1", "2.hp"},
        {"", "b.hp = 1 a.secret = 1", "1.secret"},
        {"", "a.bag.b = 3", "1.bag"},
        {"", "a.x = 0.01", "1.x"},
        {"", "a.facing = 90", "1.facing"},
        {"", "a.plane = 'cave'", "1.plane"},
        {"", "a.owner = player", "1.owner"},
        {"", "a:prioritise(2)", "1.priority"},
        {"", "a:show('never', player)", "1.showing"},
        {"", "a:animate { action = 'wave' }", "1.steps"},
        {"a:animate { action = 'bow' }", "a:animate { action = 'wave' }", "1.steps"},
        {"", "b:remove()", "2"},
        {"", "tellus.spawn('rock', {})", "3"},
        {"tellus.spawn('pawn', {})", "tellus.spawn('rock', {})", "3.kind"},
        {"", "tellus.spawn('rock', {}):remove()", "world.last_entity"},
        {"", "a.data.deep[2] = 2.0", "1.data.deep[2]"},
        {"", "a.data.deep[1] = nil", "1.data.deep[1]"},
        {"", "a.data.deep = 7", "1.data.deep"},
        {"", "a.data = { deep = { 1, 2 }, ['two words'] = a }", "1.data[\"two words\"]"},
        {"", "a.data[('k'):rep(5000)] = 1", "1.data"},
        {"", "player.data.seen = true", "player:1.data.seen"},
        {"", "player.avatar = a", "player:1.avatar"},
        {"", "player.view_radius = 5", "player:1.view_radius"},
        {"player:look_from(a)", "player:look_from { x = 0, y = 3 }", "player:1.lookout_y"},
        {"", "player:kick()", "player:1.present"},
        {"tellus.ban(2, 'x', 1)", "tellus.ban(2, 'x', 2)", "player:2.banned_until"},
        {"", "tellus.cancel(1)", "timer:1"},
        {"a:after(1, 'bell')", "a:after(2, 'bell')", "timer:2.due"},
        {"a:after(1, 'bell')", "a:every(1, 'bell')", "timer:2.period"},
        {"a:after(1, 'bell')", "a:after(1, 'bell', { n = 1 })", "timer:2.data.n"},
        {"", "tellus.tiles.set({ x = 2, y = 1, plane = 'cave' }, '#')", "plane:cave.tiles[2][1]"},
        {"", "tellus.tiles.create { '.' }", "plane:main.tiles"},
        {"", "tellus.tiles.create({ '.' }, { plane = 'loft' })", "plane:loft"},
        {"", "tellus.data.day = 2", "world.data.day"},
        {"", "math.random()", "world.random"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        for (int swapped = 0; swapped <= (i > 0); swapped++) {
            const char *const actions[] = {cases[i][swapped], cases[i][!swapped]};
            char where[128];
            (void)compare_actions(0, actions, where);
            require(strcmp(where, cases[i][2]) == 0, "'%s' beside '%s' gave '%s'", actions[0],
                    actions[1], where);
        }
    }
}

TEST(only_what_was_written_is_read) {
    const char *const actions[] = {"a.hp = 1 b.x = 1", "a.hp = 2 b.x = 2 tellus.data.x = 1"};
    char where[128];
    tl_difference difference = compare_actions(CROWD, actions, where);
    assert_string_equal(where, "1.hp");
    assert_int_equal(difference.subjects, 3);
    assert_int_equal(difference.compared, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_difference_is_named_from_either_side),
        cmocka_unit_test(only_what_was_written_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
