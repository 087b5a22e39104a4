// Scenes whose scripts change or fail. What else they do is tested by tests/cli/ferry.
#include "script/isles.h"

#define COMMON                                                                         \
    "tellus.scene_type('isle', {})\n"                                                  \
    "tellus.command('go', {}, function(p) p:move_to('isle', { type = 'isle' }) end)\n" \
    "tellus.on('stay', function(p, _, why) print('stay', why) end)\n"                  \
    "tellus.on('join', function(p) p.avatar = tellus.spawn('hero', { hp = 70 })\n"     \
    "  tellus.spawn('pet', { owner = p }):after(9, 'nap') p.avatar:after(9, 'nap') end)\n"

#define HERO "tellus.kind('hero', { hp = tellus.int(0, 100), old = tellus.bool() })\n"
#define PET "tellus.kind('pet', {})\n"
#define NAP "tellus.timer('nap', print)\n"
#define RENAMED                                               \
    "tellus.kind('hero', { health = tellus.int(0, 1000) })\n" \
    "tellus.migrate(function(e, was) e.health = was.hp * 10 end)\n"

static const char first[] = COMMON HERO PET NAP;

// Runs until the player has left main, and its baggage has yet to reach the isle.
static void set_out(isles *self, const char *source) {
    open_isles(self, source);
    tl_world *world = world_of(self, "main");
    tl_player player = tl_player_log_in(world, 5, "Ann", NULL);
    assert_ok(tl_player_submit(world, player, 1, 0, NULL, &error));
    run_isles(self, 3);
    assert_int_equal(tl_world_entity_count(world), 0);
    assert_int_equal(tl_world_entity_count(world_of(self, "isle")), 0);
}

static void upgrade(isles *self, const char *scene, const char *source) {
    tl_game_options options = isle_options(self, source);
    options.log = NULL;
    assert_ok(tl_game_reload(&find_isle(self, scene)->game, &options, &error));
    self->log.text[0] = '\0';
}

static double field_of(tl_world *world, const char *name) {
    const tl_shape *hero = tl_schema_shape(world->schema, TL_KIND, tl_entity_kind(world, 1));
    assert_non_null(hero);
    return tl_entity_get(world, 1, tl_shape_find(hero, name)).number;
}

TEST(baggage_is_migrated_where_nothing_of_it_is_lost) {
    isles self;
    set_out(&self, first);
    upgrade(&self, "isle",
            COMMON NAP PET "tellus.kind('hero', { armour = tellus.int(0, 99), hp = "
                           "tellus.fixed(0, 500) })\n"
                           "tellus.migrate(function(e, was) e.armour = was.hp // 10 end)");
    run_isles(&self, 3);
    assert_int_equal(field_of(world_of(&self, "isle"), "hp"), 70);
    assert_int_equal(field_of(world_of(&self, "isle"), "armour"), 7);
    assert_logged(&self.log, "");
    close_isles(&self);
}

TEST(baggage_that_does_not_fit_is_returned_whole) {
    static const char *const cases[][2] = {
        {COMMON RENAMED PET NAP, "hero.hp does not fit that scene's scripts: it has no such field"},
        {COMMON PET NAP "tellus.kind('hero', { hp = tellus.int(0, 9) })", "hero.hp does not fit"},
        {COMMON HERO NAP, "that scene's scripts take no kind \"pet\""},
        {COMMON HERO PET NAP "tellus.stationary('pet')", "take no kind \"pet\""},
        {COMMON HERO PET, "that scene's scripts have no timer \"nap\""},
        {COMMON PET NAP "tellus.kind('hero', { hp = tellus.int(0, 99) }) tellus.migrate(error)",
         "that scene could not migrate a hero"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        isles self;
        set_out(&self, first);
        upgrade(&self, "isle", cases[i][0]);
        run_isles(&self, 5);
        require(strstr(self.log.text, cases[i][1]) != NULL, "%s", self.log.text);
        tl_world *world = world_of(&self, "main");
        assert_int_equal(field_of(world, "hp"), 70);
        assert_int_equal(tl_player_avatar(world, 1), 1);
        assert_int_equal(tl_entity_owner(world, 2), 1);
        assert_int_equal(world->timers.heap.count, 2);
        tl_world *other = world_of(&self, "isle");
        assert_int_equal(tl_world_entity_count(other) + other->timers.heap.count, 0);
        assert_int_equal(tl_scene_describe(other).serial, 0);
        assert_true(tl_scene_describe(other).at_rest);
        close_isles(&self);
    }
}

TEST(baggage_that_comes_back_to_new_scripts_is_treated_as_if_it_had_stayed) {
    isles self;
    set_out(&self, first);
    upgrade(&self, "isle", COMMON RENAMED);
    upgrade(&self, "main", COMMON RENAMED);
    run_isles(&self, 5);
    tl_world *world = world_of(&self, "main");
    assert_int_equal(field_of(world, "health"), 700);
    assert_int_equal(tl_world_entity_count(world), 1);
    assert_int_equal(world->timers.heap.count, 0);
    close_isles(&self);
}

TEST(a_scene_whose_start_fails_is_not_made) {
    isles self;
    open_isles(&self, "tellus.scene_type('isle', { start = function() error('no room') end })\n"
                      "tellus.on('start', function() tellus.open_scene('a', 'isle') end)");
    run_isles(&self, 3);
    assert_null(find_isle(&self, "a"));
    assert_logged(&self.log, "a could not be opened: main.lua:1: no room\n");
    close_isles(&self);
}

TEST(a_client_is_not_told_how_a_start_failed) {
    isles self;
    open_isles(&self,
               "tellus.scene_type('a', { public = true, start = function() error('x') end })");
    tl_world *world = world_of(&self, "main");
    assert_ok(tl_scene_wish(world, 5, "Ann", "mine", "a", &error));
    run_isles(&self, 2);
    assert_int_equal(world->passages.count, 1);
    assert_string_equal(world->passages.items[0].reason, "the game's script failed");
    assert_logged(&self.log, "main.lua:1: x\n");
    close_isles(&self);
}

TEST(a_reload_changes_what_a_type_allows) {
    isles self;
    set_out(&self, first);
    upgrade(&self, "isle", HERO "tellus.scene_type('isle', { public = true, capacity = 3 })");
    tl_scene_info info = tl_scene_describe(world_of(&self, "isle"));
    assert_true(info.is_public && info.capacity == 3);
    upgrade(&self, "isle", HERO);
    info = tl_scene_describe(world_of(&self, "isle"));
    assert_true(!info.is_public && info.capacity == 0);
    assert_string_equal(info.type, "isle");
    close_isles(&self);
}

TEST(declarations_are_checked) {
    static const char *const cases[][2] = {
        {"tellus.scene_type('main')", "the type 'main' is the main scene's"},
        {"tellus.scene_type('a') tellus.scene_type('a')", "has declared 'a' already"},
        {"tellus.scene_type('a', { capacity = 0 })", "capacity"},
        {"tellus.scene_type('a', { close_after = 0 })", "close_after is above 0"},
        {"tellus.scene_type('a', { start = 1 })", "start"},
        {"tellus.message('a')", "the handler"},
        {"tellus.stationary('house')", "house"},
        {"tellus.on('start', function() tellus.close_scene('a') end)", "has no other scenes"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        transcript log;
        assert_gives_nothing(TL_INVALID, cases[i][1], try_game(cases[i][0], 1, &log, &error));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(baggage_is_migrated_where_nothing_of_it_is_lost),
        cmocka_unit_test(baggage_that_does_not_fit_is_returned_whole),
        cmocka_unit_test(baggage_that_comes_back_to_new_scripts_is_treated_as_if_it_had_stayed),
        cmocka_unit_test(a_scene_whose_start_fails_is_not_made),
        cmocka_unit_test(a_client_is_not_told_how_a_start_failed),
        cmocka_unit_test(a_reload_changes_what_a_type_allows),
        cmocka_unit_test(declarations_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
