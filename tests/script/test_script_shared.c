// What a game shares, and what its shared files do on a client. The client's world is made by hand
// here; tests/shared has real ones.
#include "harness.h"

#include "script/guess.h"
#include "world/schema.h"
#include "world/world.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): scripts are joined from pieces

// ---- A game of several files, held as paths and texts in turn

static tl_status read_listed(void *files, const char *path, tl_bytes *source, tl_error *error) {
    for (const char *const *file = files; *file != NULL; file += 2) {
        if (strcmp(file[0], path) == 0) {
            *source = (tl_bytes){(const uint8_t *)file[1], strlen(file[1])};
            return TL_OK;
        }
    }
    tl_error_set(error, TL_NOT_FOUND, "there is no %s", path);
    return TL_NOT_FOUND;
}

#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})

static tl_game_options options_for(const char *const *files) {
    tl_game_options options = {
        .name = "/srv/private/main.lua", .read = read_listed, .files = (void *)files};
    assert_ok(read_listed(options.files, "main.lua", &options.source, &error));
    return options;
}

static tl_game *serve(const char *const *files) {
    tl_game_options options = options_for(files);
    tl_error error;
    tl_game *game = tl_game_create(&options, &error);
    require(game != NULL, "%s", error.message);
    return game;
}

static void assert_unloadable(const char *const *files, const char *expected) {
    tl_game_options options = options_for(files);
    tl_error error;
    assert_null(tl_game_create(&options, &error));
    require(strstr(error.message, expected) != NULL, "%s", error.message);
}

static bool has(tl_bytes bytes, const char *text) {
    return bytes.size > 0 && memmem(bytes.data, bytes.size, text, strlen(text)) != NULL;
}

static tl_bytes sent_by(tl_game *game) {
    return tl_blob_bytes(tl_game_world(game)->shared);
}

// ---- A client of it, with a hero of its own at the origin and another's beside it

typedef struct client {
    tl_schema *schema;
    tl_world *world;
    tl_guesser *guesser;
    tl_player player;
    tl_entity hero;
    transcript log;
    tl_error error;
} client;

static void open_world(client *self, tl_game *game) {
    *self = (client){0};
    tl_writer wire = {.allocator = &(tl_allocator){0}};
    tl_schema_write(&wire, tl_world_schema(tl_game_world(game)));
    self->schema = tl_schema_read(&(tl_reader){.bytes = tl_writer_bytes(&wire)}, NULL, NULL);
    tl_writer_free(&wire);
    self->world = tl_world_create(self->schema, NULL, NULL);
    self->player = tl_player_join(self->world, "Ann", NULL);
    self->hero = tl_entity_spawn(self->world, 0, 0, (tl_pose){0}, NULL);
    assert_ok(tl_entity_set_owner(self->world, self->hero, self->player, &error));
    assert_ok(tl_player_set_avatar(self->world, self->player, self->hero, &error));
    assert_true(tl_entity_spawn(self->world, 0, 0, (tl_pose){.y = 1}, NULL) != 0);
}

static tl_guesser *try_parcel(client *self, tl_bytes parcel) {
    tl_game_options options = {.log = record_line, .context = &self->log};
    return tl_guesser_create(self->world, parcel, &options, &self->error);
}

static void open_client(client *self, const char *const *files) {
    tl_game *game = serve(files);
    open_world(self, game);
    self->guesser = try_parcel(self, sent_by(game));
    tl_game_destroy(game);
}

static void close_client(client *self) {
    tl_world_destroy(self->world);
    tl_guesser_destroy(self->guesser);
    tl_schema_destroy(self->schema);
}

#define HERO                                             \
    "tellus.kind('hero', { hp = tellus.int(0, 9),"       \
    "  purse = tellus.int(0, 9, { visible = 'owner' })," \
    "  luck = tellus.int(0, 9, { visible = 'server' }) })"
#define GO "tellus.command('go', {}, function() end, { predict = true })"

// The body is line 2 of a handler that sets the hero's x to 1 before it, and to 2 after it.
static void assert_guess(const char *body, tl_guess_outcome expected, const char *message) {
    char rules[2048];
    (void)snprintf(
        rules, sizeof rules,
        "tellus.shared() local secret = require 'secret' local kept = secret.odds.best * 2 "
        "tellus.command('go', {}, function(player) local hero = player.avatar "
        "local other = tellus.nearby(hero, 1)[1] hero.x = 1\n%s\n"
        "hero.x = 2 end, { predict = true })",
        body);
    const char *main_file =
        HERO "require 'rules' tellus.items.declare { items = { coal = {} }, structures = {"
             "belt = { handler = 'belt', speed = 8 },"
             "fork = { handler = 'splitter', speed = 8 } } }";
    client self;
    open_client(&self, FILES("main.lua", main_file, "rules.lua", rules, "secret.lua",
                             "return { odds = { best = 3 } }"));
    require(self.guesser != NULL, "%s", self.error.message);
    for (int run = 0; run < 2; run++) {
        const char *said = NULL;
        assert_ok(tl_entity_move(self.world, self.hero, (tl_pose){0}, &error));
        tl_savepoint before = tl_undo_begin(self.world);
        tl_guess_outcome outcome = tl_guesser_run(self.guesser, self.player, 0, NULL, &said);
        said = said != NULL ? said : "";
        require(outcome == expected && strstr(said, message) == said, "%s: %d, %s", body, outcome,
                said);
        assert_int_equal(tl_entity_pose(self.world, self.hero).x,
                         expected == TL_GUESS_WHOLE ? 2 : 1);
        tl_undo_roll_back(self.world, before);
    }
    const char *first_line = strchr(self.log.text, '\n');
    require(expected == TL_GUESS_FAILED ? first_line != NULL && first_line[1] == '\0'
                                        : first_line == NULL,
            "%s logged: %s", body, self.log.text);
    close_client(&self);
}

// ---- The server

TEST(only_files_that_say_so_are_sent_and_under_their_paths_in_the_game) {
    tl_game *game = serve(FILES("main.lua", "require 'rules.walk' require 'loot' -- MAIN",
                                "rules/walk.lua", "tellus.shared() require 'odds' " GO " -- WALK",
                                "odds.lua", "-- ODDS", "loot.lua", "-- LOOT"));
    tl_bytes sent = sent_by(game);
    assert_true(has(sent, "-- WALK") && tl_bytes_equal(sent, tl_game_shared(game)));
    assert_false(has(sent, "MAIN") || has(sent, "ODDS") || has(sent, "LOOT"));
    tl_game_destroy(game);

    client self;
    open_client(&self, FILES("main.lua", "tellus.shared() " HERO GO
                                         "if tellus.predicting() then error('here') end"));
    assert_string_equal(self.error.message, "main.lua:1: here");
    close_client(&self);
}

TEST(a_game_that_predicts_nothing_shares_nothing) {
    tl_game *game = serve(FILES("main.lua", "tellus.shared() assert(not tellus.predicting())"
                                            "tellus.command('go', {}, print)"));
    assert_int_equal(sent_by(game).size, 0);
    tl_game_destroy(game);
}

TEST(a_predicted_command_must_be_declared_where_a_client_gets_to) {
    assert_unloadable(FILES("main.lua", GO),
                      "call tellus.shared() at the top of /srv/private/main.lua");
    assert_unloadable(FILES("main.lua", "require('rules')()", "rules.lua",
                            "tellus.shared() return function() " GO " end"),
                      "at the top of /srv/private/main.lua");
    assert_unloadable(FILES("main.lua", "tellus.shared() require('rules')()", "rules.lua",
                            "return function() " GO " end"),
                      "at the top of /srv/private/rules.lua");
    assert_unloadable(FILES("main.lua", "require('rules')()", "rules.lua",
                            "return function() tellus.shared() end"),
                      "tellus.shared belongs at the top level of a file");
    assert_unloadable(FILES("main.lua", "tellus.shared('rules')"), "takes no arguments");
}

TEST(too_much_to_share_is_refused) {
    char *text = test_malloc(TL_MAX_SHARED + 1);
    memset(text, ' ', TL_MAX_SHARED);
    text[TL_MAX_SHARED] = '\0';
    memcpy(text, "tellus.shared()" GO, strlen("tellus.shared()" GO));
    assert_unloadable(FILES("main.lua", text),
                      "a game shares at most 1024 files and 1000000 bytes");
    test_free(text);
}

static tl_status reload(tl_game **game, const char *source) {
    tl_game_options options = options_for(FILES("main.lua", source));
    return tl_game_reload(game, &options, NULL);
}

TEST(a_reload_shares_anew_unless_it_fails) {
    tl_game *game = serve(FILES("main.lua", "tellus.shared() " GO " -- FIRST"));
    assert_int_equal(reload(&game, "tellus.shared() " GO " -- SECOND"), TL_OK);
    assert_true(has(sent_by(game), "SECOND") && !has(sent_by(game), "FIRST"));
    assert_int_not_equal(reload(&game, "tellus.shared() tellus.game { tick_rate = 5 }" GO), TL_OK);
    assert_true(has(sent_by(game), "SECOND"));
    assert_int_equal(reload(&game, "tellus.command('go', {}, print)"), TL_OK);
    assert_int_equal(sent_by(game).size, 0);
    tl_game_destroy(game);
}

// ---- The client

TEST(shared_files_run_once_each_in_the_order_in_which_they_began) {
    client self;
    open_client(&self, FILES("main.lua", HERO "require 'b' require 'hidden'", "b.lua",
                             "tellus.shared() print('b') require 'c' print('b ends')" GO, "c.lua",
                             "tellus.shared() print('c', tellus.predicting())", "hidden.lua",
                             "print('hidden') require 'rules.a' require 'c'", "rules/a.lua",
                             "tellus.shared() print('a') require 'c'"));
    assert_logged(&self.log, "b\nc true\nb ends\na\n");
    close_client(&self);
}

TEST(each_unknowable_stops_a_guess_and_nothing_catches_that) {
    static const char *const cases[][2] = {
        {"local _ = hero.data", "hero.data"},
        {"local _ = tellus.data.score", "tellus.data"},
        {"tellus.data.score = 1", "tellus.data"},
        {"for _ in pairs(tellus.data) do end", "tellus.data"},
        {"local _ = player.data", "player.data"},
        {"local _ = hero.luck", "hero.luck"},
        {"local _ = other.purse", "hero.purse of an entity that is not the player's"},
        {"local _ = other.owner", "hero.owner of an entity that is not the player's"},
        {"local _ = hero.id", "hero.id"},
        {"local _ = player.id", "player.id"},
        {"local _ = player.account", "player.account"},
        {"player.avatar = other", "setting player.avatar"},
        {"player:kick()", "player.kick"},
        {"tellus.ban(1)", "tellus.ban"},
        {"tellus.unban(1)", "tellus.unban"},
        {"math.random()", "math.random"},
        {"tellus.all()", "tellus.all"},
        {"hero:showing()", "entity:showing"},
        {"hero:priority()", "entity:priority"},
        {"tellus.seen(other)", "tellus.seen"},
        {"tellus.seen_tick()", "tellus.seen_tick"},
        {"tellus.nearby(hero, 5, { seen = true })", "rewound positions"},
        {"tellus.tiles.slide(hero, 1, 0)", "tiles that are not shared"},
        {"tellus.tiles.layout('cellar')", "tiles that are not shared"},
        {"tellus.tiles.create { '#' }", "tellus.tiles.create"},
        {"local _ = secret.odds", "the unshared file secret.lua"},
        {"local _ = 1 < kept", "the unshared file secret.lua"},
        {"hero.hp = kept", "the unshared file secret.lua"},
        {"require('secret')()", "the unshared file secret.lua"},
        {"hero.hp = hero:after(1, 'heal')", "a timer's id"},
        {"tellus.items.made('coal')", "tellus.items.made"},
        {"tellus.items.build { type = 'belt', x = 5, y = 5 }:contents()", "structure.contents"},
        {"local _ = tellus.items.build { type = 'belt', x = 5, y = 5 }:remove().coal",
         "what a removed structure held"},
    };
    static const char *const catchers[][2] = {
        {"", ""},
        {"pcall(function() ", " end)"},
        {"xpcall(function() ", " end, function() hero.x = 3 end)"},
        {"local _ <close> = setmetatable({}, { __close = function() hero.x = 3 end }) do ", " end"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(cases) * TL_COUNT_OF(catchers); i++) {
        const char *const *catcher = catchers[i / TL_COUNT_OF(cases)];
        const char *const *stop = cases[i % TL_COUNT_OF(cases)];
        char body[256];
        char message[128];
        (void)snprintf(body, sizeof body, "%s%s%s", catcher[0], stop[0], catcher[1]);
        (void)snprintf(message, sizeof message, "rules.lua:2: %s", stop[1]);
        assert_guess(body, TL_GUESS_STOPPED, message);
    }
}

TEST(what_a_client_would_not_see_is_skipped) {
    assert_guess(
        "tellus.cancel(hero:after(1, 'heal')) tellus.every(1, 'rain')"
        "hero:show('never') hero:prioritise(2) hero.luck = 3 other.purse = 3 hero.data = {}"
        "hero.purse = 4 assert(hero.purse == 4 and hero.owner == player and other.hp == 0)"
        "assert(tellus.spawn('hero', { hp = 5, luck = 1, data = { a = 1 } }).hp == 5)",
        TL_GUESS_WHOLE, "");
}

TEST(a_refusal_is_no_failure_and_a_failure_is_logged_once) {
    assert_guess("tellus.refuse('Not now.')", TL_GUESS_REFUSED, "Not now.");
    assert_guess("hero.hp = 10", TL_GUESS_FAILED, "rules.lua:2: hero.hp");
    assert_guess("while true do end", TL_GUESS_FAILED,
                 "rules.lua:2: ran past the budget of 1000000 steps");
}

TEST(structures_are_found_built_and_turned_by_their_entities) {
    assert_guess(
        "local build, at = tellus.items.build, tellus.items.at "
        "local fork = build { type = 'fork', x = -3, y = 4, direction = 'west', input = 'left' }"
        "assert(at { x = -2.5, y = 5.9 } == fork and at { x = -2, y = 4 } == nil)"
        "assert(fork.x == -3 and fork.y == 4 and fork.width == 1 and fork.height == 2)"
        "assert(fork.type == 'fork' and fork.handler == 'splitter' and fork.direction == 'west')"
        "local e = fork.entity assert(e.x == -2.5 and e.y == 5 and e.facing == 180 and e.input == "
        "'left')"
        "assert(tellus.items.find(e) == fork and tellus.items.find(hero) == nil)"
        "assert(not build { type = 'belt', x = -3, y = 5 })"
        "assert(fork:rotate('north') and e.x == -2 and at { x = -2, y = 4 } == fork)"
        "assert(build { type = 'belt', x = -3, y = 5 } and not fork:rotate('east'))",
        TL_GUESS_WHOLE, "");
}

TEST(a_top_level_that_must_know_an_unshared_value_fails_to_load) {
    client self;
    open_client(&self, FILES("main.lua",
                             "tellus.shared()" HERO GO "for _ in ipairs(require 'list') do end",
                             "list.lua", "return {}"));
    assert_null(self.guesser);
    assert_string_equal(self.error.message, "main.lua:1: a client cannot load this file, whose top "
                                            "level needs the unshared file list.lua");
    close_client(&self);
}

TEST(a_damaged_parcel_is_refused_or_harmless) {
    tl_game *game =
        serve(FILES("main.lua",
                    HERO "require 'r' tellus.items.declare { items = { coal = {} }, structures = "
                         "{ box = { handler = 'chest', stacks = 1 } } }",
                    "r.lua", "tellus.shared()" GO));
    client self;
    open_world(&self, game);
    uint8_t bytes[256];
    size_t size = sent_by(game).size;
    assert_in_range(size, 1, sizeof bytes - 1);
    memcpy(bytes, sent_by(game).data, size);
    bytes[size] = 1;
    for (size_t cut = 0; cut <= size + 1; cut++) {
        tl_guesser *guesser = try_parcel(&self, (tl_bytes){bytes, cut});
        require(cut == size ? guesser != NULL
                            : guesser == NULL && self.error.status == TL_MALFORMED,
                "%zu bytes: %s", cut, self.error.message);
        tl_guesser_destroy(guesser);
    }
    int refused = 0;
    for (size_t bit = 0; bit < 8 * 16; bit++) { // all that comes before the source
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        tl_guesser *guesser = try_parcel(&self, (tl_bytes){bytes, size});
        refused += guesser == NULL;
        tl_guesser_destroy(guesser);
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    assert_true(refused > 64);
    close_client(&self);
    tl_game_destroy(game);
}

// NOLINTEND(bugprone-suspicious-missing-comma)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_files_that_say_so_are_sent_and_under_their_paths_in_the_game),
        cmocka_unit_test(a_game_that_predicts_nothing_shares_nothing),
        cmocka_unit_test(a_predicted_command_must_be_declared_where_a_client_gets_to),
        cmocka_unit_test(too_much_to_share_is_refused),
        cmocka_unit_test(a_reload_shares_anew_unless_it_fails),
        cmocka_unit_test(shared_files_run_once_each_in_the_order_in_which_they_began),
        cmocka_unit_test(each_unknowable_stops_a_guess_and_nothing_catches_that),
        cmocka_unit_test(what_a_client_would_not_see_is_skipped),
        cmocka_unit_test(a_refusal_is_no_failure_and_a_failure_is_logged_once),
        cmocka_unit_test(structures_are_found_built_and_turned_by_their_entities),
        cmocka_unit_test(a_top_level_that_must_know_an_unshared_value_fails_to_load),
        cmocka_unit_test(a_damaged_parcel_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
