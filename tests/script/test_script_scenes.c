// Scenes whose scripts change or fail. What else they do is tested by tests/cli/ferry.
#include "script/isles.h"
#include "world/scene_letter.h"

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

TEST(a_field_that_the_handler_reads_can_be_renamed_on_the_way) {
    isles self;
    set_out(&self, first);
    upgrade(&self, "isle", COMMON RENAMED PET NAP);
    run_isles(&self, 3);
    assert_int_equal(field_of(world_of(&self, "isle"), "health"), 700);
    assert_logged(&self.log, "");
    close_isles(&self);
}

TEST(baggage_that_does_not_fit_is_returned_whole) {
    static const char *const cases[][2] = {
        {COMMON PET NAP "tellus.kind('hero', {})",
         "hero.hp does not fit that scene's scripts: it has no such field"},
        {COMMON PET NAP "tellus.kind('hero', { coins = tellus.int(0, 9) })\n"
                        "tellus.migrate(function(e, was) e.coins = was.gold or 1 end)",
         "hero.hp does not fit that scene's scripts: it has no such field"},
        {COMMON PET NAP "tellus.kind('hero', { hp = tellus.int(0, 9) })\n"
                        "tellus.migrate(function(e, was) e.hp = math.min(was.hp, 9) end)",
         "hero.hp does not fit"},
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

static const char inns[] =
    "tellus.scene_type('inn', { public = true }) tellus.scene_type('cave', {})\n"
    "tellus.command('go', {}, function(p) p:move_to('cave', { type = 'cave' }) end)\n"
    "tellus.command('open', {}, function(p) tellus.open_scene('own', 'inn') end)\n"
    "tellus.on('join', function(p) p.data.visits = (p.data.visits or 0) + 1 end)";

static void wish(isles *self, const char *from, const char *to, const char *type) {
    assert_ok(tl_scene_wish(world_of(self, from), 5, "Ann", to, type, &error));
    run_isles(self, 6);
}

static const char *address_in_main(isles *self) {
    const char *elsewhere = TL_MAIN_SCENE;
    (void)tl_scene_locate(world_of(self, "main"), 5, &elsewhere);
    return elsewhere;
}

TEST(a_wish_for_a_type_that_is_not_public_never_leaves_its_scene) {
    isles self;
    open_isles(&self, inns);
    tl_world *world = world_of(&self, "main");
    assert_fails(TL_REFUSED, "no public type of scene \"bogus\"",
                 tl_scene_wish(world, 5, "Ann", "x", "bogus", &error));
    assert_fails(TL_REFUSED, "no public type of scene \"cave\"",
                 tl_scene_wish(world, 5, "Ann", "x", "cave", &error));
    assert_int_equal(tl_scene_count_letters(world), 0);
    close_isles(&self);
}

TEST(a_clients_scene_closes_soon_only_if_all_have_wished_themselves_away) {
    isles self;
    open_isles(&self, inns);
    tl_world *world = world_of(&self, "main");
    assert_ok(tl_player_submit(world, tl_player_log_in(world, 6, "Bob", NULL), 1, 1, NULL, &error));
    wish(&self, "main", "a", "inn");
    assert_ok(tl_player_leave(world_of(&self, "a"), 1, &error));
    run_isles(&self, 40);
    assert_string_equal(address_in_main(&self), "a");
    wish(&self, "a", "own", NULL);
    wish(&self, "own", "b", "inn");
    assert_ok(tl_player_submit(world_of(&self, "b"), 1, 1, 0, NULL, &error));
    run_isles(&self, 40);
    assert_string_equal(address_in_main(&self), "cave");
    assert_null(find_isle(&self, "a"));
    assert_non_null(find_isle(&self, "own"));
    assert_non_null(find_isle(&self, "b"));
    close_isles(&self);
}

TEST(an_account_that_keeps_making_scenes_must_wait) {
    isles self;
    open_isles(&self, inns);
    static const char *const names[] = {"main", "a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
    for (size_t i = 1; i < TL_COUNT_OF(names); i++) {
        wish(&self, names[i - 1], names[i], "inn");
    }
    assert_fails(TL_REFUSED, "too many scenes: try again in 4 s",
                 tl_scene_wish(world_of(&self, "j"), 5, "Ann", "k", "inn", &error));
    wish(&self, "j", "main", NULL);
    assert_fails(TL_REFUSED, "too many scenes",
                 tl_scene_wish(world_of(&self, "main"), 5, "Ann", "k", "inn", &error));
    run_isles(&self, 80);
    wish(&self, "main", "k", "inn");
    assert_string_equal(address_in_main(&self), "k");
    close_isles(&self);
}

// Gives the ticks for which a client that comes back to main is held.
static int come_back(isles *self) {
    int ticks = 0;
    for (; ticks < 1000 && tl_scene_detain(world_of(self, "main"), 5); ticks++) {
        run_isles(self, 1);
    }
    return ticks;
}

TEST(an_account_is_taken_back_from_a_scene_that_is_lost_or_replaced) {
    for (int replaced = 0; replaced < 2; replaced++) {
        isles self;
        open_isles(&self, inns);
        wish(&self, "main", "a", "inn");
        assert_int_equal(come_back(&self), 0);
        assert_int_equal(come_back(&self), 60);
        assert_string_equal(address_in_main(&self), "a");
        sink_isle(find_isle(&self, "a"));
        tl_world *world = world_of(&self, "main");
        if (replaced) {
            assert_ok(tl_scene_wish(world, 6, "Bob", "a", "inn", &error));
        }
        assert_int_equal(come_back(&self), 0);
        assert_in_range(come_back(&self), 41, 45);
        assert_logged(&self.log, "the scene a has been lost, so account 5 starts again in main "
                                 "without its data\n");
        assert_int_not_equal(tl_player_log_in(world, 5, "Ann", NULL), 0);
        close_isles(&self);
    }
}

TEST(an_account_is_not_taken_back_while_its_new_address_is_in_the_post) {
    isles self;
    open_isles(&self, inns);
    wish(&self, "main", "a", "inn");
    assert_ok(tl_scene_wish(world_of(&self, "a"), 5, "Ann", "b", "inn", &error));
    for (int tick = 0; tick < 100; tick++) {
        (void)tl_scene_probe(world_of(&self, "main"), 5, NULL);
        run_isles(&self, 1);
        for (size_t i = self.bag.count; i-- > 0;) {
            tl_parcel parcel;
            tl_bytes bytes = {self.bag.items[i].data, self.bag.items[i].size};
            assert_ok(tl_parcel_open(bytes, &parcel, &error));
            if (strcmp(parcel.from.text, "b") == 0 && strcmp(parcel.to.text, "main") == 0) {
                lose(&self, i);
            }
        }
    }
    assert_null(find_isle(&self, "a"));
    assert_string_equal(address_in_main(&self), "b");
    assert_logged(&self.log, "");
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
        cmocka_unit_test(a_field_that_the_handler_reads_can_be_renamed_on_the_way),
        cmocka_unit_test(a_wish_for_a_type_that_is_not_public_never_leaves_its_scene),
        cmocka_unit_test(a_clients_scene_closes_soon_only_if_all_have_wished_themselves_away),
        cmocka_unit_test(an_account_that_keeps_making_scenes_must_wait),
        cmocka_unit_test(an_account_is_taken_back_from_a_scene_that_is_lost_or_replaced),
        cmocka_unit_test(an_account_is_not_taken_back_while_its_new_address_is_in_the_post),
        cmocka_unit_test(a_reload_changes_what_a_type_allows),
        cmocka_unit_test(declarations_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
