// Games in Lua, predicted by a real client over a simulated link.
#include "../script/harness.h"

#include <tellus/netsim.h>
#include <tellus/server.h>
#include <tellus/shared.h>

#define FRAME 0.01 // seconds

enum {
    FRAMES_PER_TICK = 5
};

typedef struct session {
    transcript log; // of both sides, with each place at which a guess was cut short
    tl_game *game;
    tl_server *server;
    tl_client *client;
    tl_connection connection;
    tl_netsim *up, *down;
    uint64_t frames;
    int refusals;
    int matches;
} session;

static double now_of(const session *self) {
    return (double)self->frames * FRAME;
}

static void play(session *self, double seconds) {
    for (int left = (int)(seconds / FRAME + 0.5); left > 0; left--) {
        double now = now_of(self);
        tl_bytes packet;
        while (tl_client_next_packet(self->client, now, &packet)) {
            assert_ok(tl_netsim_send(self->up, packet, now, &error));
        }
        while (tl_netsim_receive(self->up, now, &packet)) {
            assert_ok(tl_server_receive(self->server, self->connection, packet, &error));
        }
        if (self->frames++ % FRAMES_PER_TICK == 0) {
            assert_ok(tl_server_tick(self->server, &error));
        }
        for (tl_output output; tl_server_next_output(self->server, &output);) {
            assert_ok(tl_netsim_send(self->down, output.packet, now, &error));
        }
        while (tl_netsim_receive(self->down, now, &packet)) {
            assert_ok(tl_client_receive(self->client, packet, now, &error));
        }
        tl_client_advance(self->client, now_of(self));
    }
}

static void on_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    (void)sequence;
    (void)result;
    ((session *)context)->refusals += refusal != NULL;
}

static void on_match(void *context, tl_entity guess, tl_entity entity) {
    (void)guess;
    (void)entity;
    ((session *)context)->matches++;
}

static void on_cut_short(void *log, int command, bool failed, const char *where) {
    (void)command;
    if (!failed && strstr(((transcript *)log)->text, where) == NULL) {
        record_line(log, where);
    }
}

// The round trip is 200 ms.
static void join(session *self, tl_game *game) {
    self->game = game;
    self->server = tl_server_create(tl_game_world(game), NULL, NULL);
    self->connection = tl_server_accept(self->server, NULL, NULL);
    tl_client_options options = {.callbacks = {self, .answer = on_answer, .match = on_match}};
    self->client = tl_client_create(&options, NULL);
    tl_lua_options lua = {&self->log, .log = record_line, .cut_short = on_cut_short};
    assert_ok(tl_client_predict_lua(self->client, &lua, &error));
    self->up = tl_netsim_create(1, NULL, NULL);
    self->down = tl_netsim_create(2, NULL, NULL);
    tl_conditions link = {.delay = 0.1, .jitter = 0.01};
    assert_ok(tl_netsim_set(self->up, &link, &error));
    assert_ok(tl_netsim_set(self->down, &link, &error));
    play(self, 6);
}

static void leave(session *self) {
    assert_logged(&self->log, "");
    assert_int_equal(tl_client_get_stats(self->client).mismatches, 0);
    tl_netsim_destroy(self->up);
    tl_netsim_destroy(self->down);
    tl_client_destroy(self->client);
    tl_server_destroy(self->server);
    tl_game_destroy(self->game);
}

static void send(session *self, const char *name, const tl_value *args) {
    int command = tl_schema_find(tl_client_schema(self->client), TL_COMMAND, name);
    tl_error error;
    require(tl_client_send(self->client, command, args, &error) != 0, "%s", error.message);
}

static tl_entity hero_on_server(const session *self) {
    return tl_player_avatar(tl_game_world(self->game),
                            tl_server_player(self->server, self->connection));
}

static tl_pose drawn_hero(const session *self) {
    double tick = tl_client_draw_tick(self->client, now_of(self));
    return tl_client_pose_at(self->client, tl_client_avatar(self->client), tick);
}

static void assert_exact(session *self, uint64_t predictions) {
    play(self, 1);
    tl_client_stats stats = tl_client_get_stats(self->client);
    assert_int_equal(stats.predictions, predictions);
    assert_int_equal(stats.corrections, 0);
}

// Sets out at once, turns at random for some 20 s, and ends where the server has it.
static void steer_about(session *self, const char *command) {
    tl_random random = {7};
    double x = drawn_hero(self).x;
    send(self, command, (tl_value[]){tl_number(1), tl_number(0)});
    play(self, 0.09);
    assert_true(drawn_hero(self).x > x);
    for (int i = 0; i < 60; i++) {
        send(self, command,
             (tl_value[]){tl_number(random_int(&random, -1, 1)),
                          tl_number(random_int(&random, -1, 1))});
        play(self, random_real(&random, 0, 0.7));
    }
    send(self, command, (tl_value[]){tl_number(0), tl_number(0)});
    assert_exact(self, 62);
    tl_pose truth = tl_entity_pose(tl_game_world(self->game), hero_on_server(self));
    assert_about(drawn_hero(self).x, truth.x);
    assert_about(drawn_hero(self).y, truth.y);
}

// ---- The games

TEST(walking_in_meadow_needs_no_correction) {
    session self = {0};
    join(&self, load_file("games/meadow/main.lua", 1, &self.log));
    steer_about(&self, "steer");
    for (int i = 0; i < 10; i++) {
        send(&self, "walk", (tl_value[]){tl_number(i * 7 % 11 - 5), tl_number(i * 0.37)});
        play(&self, 0.3 * i);
    }
    assert_exact(&self, 72);
    leave(&self);
}

TEST(so_does_walking_by_the_tiles_of_its_cellar) {
    session self = {0};
    join(&self, load_file("games/meadow/main.lua", 1, &self.log));
    tl_world *world = tl_game_world(self.game);
    tl_plane cellar = 0;
    assert_ok(tl_world_plane(world, "cellar", &cellar, &error));
    assert_ok(tl_entity_set_plane(world, hero_on_server(&self), cellar, &error));
    assert_ok(tl_entity_move(world, hero_on_server(&self), (tl_pose){.x = 3.5, .y = 2.5}, &error));
    play(&self, 1);
    send(&self, "steer", (tl_value[]){tl_number(1), tl_number(0)});
    play(&self, 0.09);
    assert_true(drawn_hero(&self).x > 3.5);
    assert_exact(&self, 1);
    assert_near(drawn_hero(&self).x, 7 - 0.35, 0.02);
    send(&self, "walk", (tl_value[]){tl_number(9.5), tl_number(1.5)}); // round a wall
    play(&self, 2);
    assert_exact(&self, 2);
    assert_about(drawn_hero(&self).x, 9.5);
    leave(&self);
}

TEST(walking_in_foundry_needs_no_correction) {
    session self = {0};
    join(&self, load_file("games/foundry/main.lua", 1, &self.log));
    steer_about(&self, "move");
    leave(&self);
}

// Returns how many entities the client gains at once.
static int build_with(session *self, const char *type, int x, int y, const char *direction,
                      const char *recipe) {
    const tl_schema *schema = tl_client_schema(self->client);
    const tl_shape *shape =
        tl_schema_shape(schema, TL_COMMAND, tl_schema_find(schema, TL_COMMAND, "build"));
    const char *const names[] = {"type", "x", "y", "direction", "recipe"};
    const tl_value cells[] = {tl_text(type), tl_number(x), tl_number(y), tl_text(direction),
                              tl_text(recipe)};
    tl_value args[TL_MAX_FIELDS] = {0};
    for (size_t i = 0; i < TL_COUNT_OF(names); i++) {
        args[tl_shape_find(shape, names[i])] = tl_list(&cells[i], 1);
    }
    int before = (int)tl_client_entity_count(self->client);
    send(self, "build", args);
    int gained = (int)tl_client_entity_count(self->client) - before;
    play(self, 0.07);
    return gained;
}

static int build(session *self, const char *type, int x, int y, const char *direction) {
    return build_with(self, type, x, y, direction, "none");
}

TEST(building_in_foundry_needs_no_correction) {
    session self = {0};
    join(&self, load_file("games/foundry/main.lua", 1, &self.log));
    for (int x = 0; x < 4; x++) {
        assert_int_equal(build(&self, "transport-belt", x, 9, "east"), 1);
    }
    assert_int_equal(build(&self, "transport-belt", 4, 9, "south"), 1); // which the server bends
    assert_int_equal(build(&self, "stone-furnace", 0, 11, "north"), 1);
    assert_int_equal(build(&self, "inserter", 0, 10, "south"), 1);
    assert_int_equal(build(&self, "iron-chest", 1, 12, "north"), 0);    // on the furnace
    assert_int_equal(build(&self, "iron-chest", 40, 12, "north"), 0);   // out of reach
    assert_int_equal(build(&self, "splitter", 6, 12, "north"), 0);      // which it has none of
    assert_int_equal(build(&self, "transport-belt", 3, 9, "north"), 0); // which turns one
    play(&self, 1);
    send(&self, "rotate", (tl_value[]){tl_bool(false), tl_number(0), tl_number(10)});
    uint32_t count = tl_client_entity_count(self.client);
    send(&self, "remove", (tl_value[]){tl_number(1), tl_number(12)});
    assert_int_equal(tl_client_entity_count(self.client), count - 1);
    assert_exact(&self, 13);
    assert_int_equal(self.matches, 7);
    assert_int_equal(self.refusals, 3);
    leave(&self);
}

static void give(session *self, const char *item) {
    tl_world *world = tl_game_world(self->game);
    tl_entity hero = hero_on_server(self);
    const tl_shape *kind =
        tl_schema_shape(tl_world_schema(world), TL_KIND, tl_entity_kind(world, hero));
    assert_ok(tl_entity_put(world, hero, tl_shape_find(kind, "inventory"), tl_text(item),
                            tl_number(4), &error));
}

TEST(nor_do_oblong_structures_recipes_and_faster_belts) {
    static const char *const directions[] = {"north", "east", "south", "west"};
    session self = {0};
    join(&self, load_file("games/foundry/main.lua", 1, &self.log));
    give(&self, "splitter");
    give(&self, "assembling-machine-1");
    give(&self, "fast-transport-belt");
    play(&self, 1);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(build(&self, "splitter", 3 * i - 6, 9, directions[i]), 1);
    }
    assert_int_equal(build_with(&self, "assembling-machine-1", 0, 12, "north", "iron-gear-wheel"),
                     1);
    assert_int_equal(build_with(&self, "assembling-machine-1", 4, 12, "north", "express-splitter"),
                     0); // locked
    assert_int_equal(build(&self, "transport-belt", -4, 13, "east"), 1);
    play(&self, 1);
    assert_int_equal(build(&self, "fast-transport-belt", -4, 13, "east"), 0); // in its place
    assert_exact(&self, 8);
    assert_int_equal(self.matches, 7);
    assert_int_equal(self.refusals, 1);
    leave(&self);
}

// ---- Stopping and reloading

#define HOPPER(fields, body)                                                            \
    "tellus.shared() tellus.kind('hero', { " fields " })"                               \
    "tellus.on('join', function(p) p.avatar = tellus.spawn('hero', { owner = p }) end)" \
    "tellus.command('hop', {}, function(player) local hero = player.avatar " body       \
    " end, { predict = true })"

// Returns how far the client has the hero go at once.
static double hop(session *self) {
    tl_entity hero = tl_client_avatar(self->client);
    double before = tl_client_pose(self->client, hero).x;
    send(self, "hop", NULL);
    double guess = tl_client_pose(self->client, hero).x - before;
    play(self, 1);
    return guess;
}

static tl_status reload(session *self, const char *source) {
    tl_game_options options = {.source = {(const uint8_t *)source, strlen(source)}};
    tl_status status = tl_game_reload(&self->game, &options, NULL);
    play(self, 1);
    return status;
}

TEST(a_reload_reaches_the_client) {
    session self = {0};
    join(&self, load_game(HOPPER("", "hero.x = hero.x + 1"), 1, &self.log));
    assert_about(hop(&self), 1);
    assert_int_equal(reload(&self, HOPPER("", "hero.x = hero.x + 2")), TL_OK);
    assert_about(hop(&self), 2);
    assert_int_not_equal(reload(&self, HOPPER("", "hero.x = hero.x + ")), TL_OK);
    assert_about(hop(&self), 2);
    assert_int_equal(reload(&self, HOPPER("leap = tellus.int(0, 9, { default = 3 })",
                                          "hero.x = hero.x + hero.leap")),
                     TL_OK);
    assert_about(hop(&self), 3);
    assert_exact(&self, 4);

    assert_int_equal(reload(&self, "tellus.kind('hero', { leap = tellus.int(0, 9) }) "
                                   "tellus.command('hop', {}, function() end)"),
                     TL_OK);
    assert_fails(TL_NOT_FOUND, "shares no scripts",
                 tl_client_is_predicting(self.client, &error) ? TL_OK : error.status);
    leave(&self);
}

TEST(a_guess_that_stops_stands_and_one_that_fails_is_undone) {
    session self = {0};
    join(&self, load_game(HOPPER("", "hero.x = hero.x + 1 pcall(math.random) hero.x = hero.x + 1"),
                          1, &self.log));
    assert_about(hop(&self), 1);
    assert_logged(&self.log, "main.lua:1: math.random\n");
    assert_about(drawn_hero(&self).x, 2);

    assert_int_equal(
        reload(&self, HOPPER("", "hero.x = hero.x + 1 assert(not tellus.predicting(), 'no')")),
        TL_OK);
    assert_about(hop(&self), 0);
    assert_logged(&self.log, "main.lua:1: no\n");
    assert_about(tl_client_pose(self.client, tl_client_avatar(self.client)).x, 3);
    leave(&self);
}

TEST(a_client_may_go_with_spawns_still_guessed) {
    session self = {0};
    join(&self, load_game(HOPPER("", "tellus.spawn('hero')"), 1, &self.log));
    send(&self, "hop", NULL);
    assert_int_equal(tl_client_entity_count(self.client), 2);
    assert_int_equal(reload(&self, HOPPER("", "tellus.spawn('hero', { x = 1 })")), TL_OK);
    send(&self, "hop", NULL);
    assert_int_equal(tl_client_entity_count(self.client), 3);
    leave(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walking_in_meadow_needs_no_correction),
        cmocka_unit_test(so_does_walking_by_the_tiles_of_its_cellar),
        cmocka_unit_test(walking_in_foundry_needs_no_correction),
        cmocka_unit_test(building_in_foundry_needs_no_correction),
        cmocka_unit_test(nor_do_oblong_structures_recipes_and_faster_belts),
        cmocka_unit_test(a_reload_reaches_the_client),
        cmocka_unit_test(a_guess_that_stops_stands_and_one_that_fails_is_undone),
        cmocka_unit_test(a_client_may_go_with_spawns_still_guessed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
