// A small game in C whose one rule runs on a server and on a client, over a simulated link.
//
// Every frame checks that the client's callbacks have told of all that its getters now say.
#ifndef TESTS_DUEL_H
#define TESTS_DUEL_H

#include "support/check.h"
#include "support/rig.h"

#include <tellus/predict.h>

#include <math.h>
#include <string.h>

enum {
    RATE = 30,
    FRAMES = 4, // a tick
    COOLDOWN = 10,
    MOST_HELD = 256,
};

enum {
    HERO,
    BOLT,
    COIN
};
enum {
    READY,
    PURSE,
    LAST_BOLT,
    BOLTS
}; // a hero's fields
enum {
    MOVE,
    WALK,
    SHOOT,
    TAKE,
    PING
}; // commands
enum {
    SHOT
}; // events

#define STRIDE 0.2

typedef struct sighting {
    tl_entity id;
    uint64_t hash;
} sighting;

typedef struct duel {
    test_heap heap; // the client's
    tl_schema *schema;
    tl_world *world;
    tl_server *server;
    tl_connection connection;
    tl_client *client;
    tl_netsim *up, *down;
    tl_conditions link;
    bool reliable;
    uint64_t frame;
    double now;
    bool muted;       // the client's packets wait
    bool deaf;        // the server's do
    bool troubled;    // memory may run out, and packets may be altered
    bool imagines;    // a guessed move emits an event that the server's does not
    tl_random *whims; // or NULL; by which callbacks send commands

    // What the server alone knows, and what it has seen.
    tl_entity hero;
    double wall; // that stops moves, if above zero
    bool vetoes;
    int moves_run, shots_run;
    double seen;

    // What the client has been told.
    sighting held[MOST_HELD];
    int held_count;
    int enters, leaves, matches, shots_heard, answers, worlds, heroless_guesses;
    char refusal[64];
    char shared[16];
} duel;

// ---- The rule

static inline tl_step step_to(double x, double y, double seconds) {
    tl_step step = {0};
    assert_ok(tl_step_set(&step, "xyz", tl_step_vector(x, y, 0), &error));
    assert_ok(tl_step_set(&step, "duration", tl_step_number(seconds), &error));
    return step;
}

static inline void check(tl_world *world, tl_status status) {
    if (status != TL_OK) {
        tl_world_fail(world);
    }
}

static inline const char *shoot(tl_world *world, tl_player player, tl_entity hero) {
    double tick = (double)tl_world_sent_tick(world);
    tl_pose pose = tl_entity_pose(world, hero);
    if (tick < tl_entity_get(world, hero, READY).number) {
        return "not yet";
    }
    tl_entity bolt = tl_entity_spawn(world, BOLT, 0, pose, NULL);
    if (bolt == 0) {
        return "no memory";
    }
    tl_step flight = step_to(pose.x, pose.y + 10, 1);
    check(world, tl_entity_set_owner(world, bolt, player, NULL));
    check(world, tl_entity_animate(world, bolt, &flight, NULL));
    check(world, tl_entity_set(world, hero, READY, tl_number(tick + COOLDOWN), NULL));
    check(world, tl_entity_set(world, hero, LAST_BOLT, tl_reference(bolt), NULL));
    check(world,
          tl_entity_set(world, hero, BOLTS, tl_list((tl_value[]){tl_reference(bolt)}, 1), NULL));
    check(world, tl_world_emit(world, (tl_audience){TL_TO_NEARBY, .x = pose.x, .y = pose.y}, SHOT,
                               (tl_value[]){tl_reference(bolt)}, NULL));
    return NULL;
}

static inline const char *rule(void *context, tl_world *world, tl_player player, int command,
                               const tl_value *args) {
    duel *game = context;
    bool knows = !tl_world_is_predicted(world);
    tl_entity hero = tl_player_avatar(world, player);
    tl_pose pose = tl_entity_pose(world, hero);
    game->heroless_guesses += hero == 0 && !knows;
    if (hero == 0 || (knows && game->vetoes)) {
        return "vetoed";
    }
    if (command == MOVE) {
        pose.x += args[0].number * STRIDE;
        pose.y += args[1].number * STRIDE;
        pose.x = knows && game->wall > 0 ? fmin(pose.x, game->wall) : pose.x;
        check(world, tl_entity_move(world, hero, pose, NULL));
        game->moves_run += knows;
        if (game->imagines && !knows) {
            check(world, tl_world_emit(world, (tl_audience){TL_TO_NEARBY, .x = pose.x, .y = pose.y},
                                       SHOT, (tl_value[]){tl_reference(hero)}, NULL));
        }
    } else if (command == WALK) {
        tl_step walk = step_to(args[0].number, args[1].number, 2);
        check(world, tl_entity_animate(world, hero, &walk, NULL));
    } else if (command == SHOOT) {
        const char *refusal = shoot(world, player, hero);
        game->shots_run += knows && refusal == NULL;
        game->seen = knows ? tl_world_seen_tick(world) : game->seen;
        return refusal;
    } else if (command == TAKE) {
        double gold = tl_entity_get(world, hero, PURSE).number;
        check(world, tl_entity_remove(world, args[0].entity, NULL));
        check(world, tl_entity_set(world, hero, PURSE, tl_number(gold + 1), NULL));
    }
    return NULL;
}

static inline void on_join(void *context, tl_world *world, tl_player player) {
    duel *game = context;
    game->hero = tl_entity_spawn(world, HERO, 0, (tl_pose){0}, NULL);
    assert_ok(tl_entity_set_owner(world, game->hero, player, &error));
    assert_ok(tl_player_set_avatar(world, player, game->hero, &error));
}

static inline void declare(tl_schema *schema, tl_category category, tl_shape shape,
                           tl_manner manner) {
    assert_ok(tl_schema_add(schema, category, &shape, &error));
    assert_ok(tl_schema_set_manner(schema, category, tl_schema_count(schema, category) - 1, manner,
                                   &error));
}

static inline tl_schema *duel_schema(void) {
    const tl_type any = {.tag = TL_ENTITY};
    const tl_field hero[] = {
        {"ready", .type = {TL_INT, .max = 1e9}},
        {"gold", {TL_INT, .max = 1e6}, .visibility = TL_OWNER_ONLY},
        {"target", .type = any},
        {"bolts", .type = {TL_LIST, 4, .item = &any}},
    };
    const tl_field power = {"power", {TL_INT, .max = 9}, .initial = tl_number(7)};
    const tl_field way[] = {{"x", .type = {TL_INT, .min = -1, .max = 1}},
                            {"y", .type = {TL_INT, .min = -1, .max = 1}}};
    const tl_field place[] = {{"x", .type = {TL_INT, .min = -20, .max = 20}},
                              {"y", .type = {TL_INT, .min = -20, .max = 20}}};
    const tl_field thing = {"thing", .type = any};
    const tl_manner usual = {0};
    const tl_manner predicted = {.predicted = true};
    tl_schema *schema =
        tl_schema_create(&(tl_settings){.tick_rate = RATE, .view_radius = 500}, NULL, NULL);
    declare(schema, TL_KIND, (tl_shape){"hero", hero, 4}, usual);
    declare(schema, TL_KIND, (tl_shape){"bolt", &power, 1}, usual);
    declare(schema, TL_KIND, (tl_shape){"coin", NULL, 0}, usual);
    declare(schema, TL_COMMAND, (tl_shape){"move", way, 2},
            (tl_manner){.predicted = true, .input = true});
    declare(schema, TL_COMMAND, (tl_shape){"walk", place, 2}, predicted);
    declare(schema, TL_COMMAND, (tl_shape){"shoot", NULL, 0},
            (tl_manner){0x0401, .predicted = true, .rewinds = true});
    declare(schema, TL_COMMAND, (tl_shape){"take", &thing, 1}, predicted);
    declare(schema, TL_COMMAND, (tl_shape){"ping", NULL, 0}, usual);
    declare(schema, TL_EVENT, (tl_shape){"shot", &thing, 1}, (tl_manner){.number = 0x0402});
    return schema;
}

// ---- What the client is told

static inline uint64_t hash_seen(const duel *game, tl_entity id) {
    const tl_client *client = game->client;
    uint64_t began = 0;
    const tl_animation *queue = tl_client_animation(client, id, INFINITY, &began);
    uint64_t hash = hash_steps(queue, began);
    for (int field = 0; field <= BOLTS; field++) {
        hash = hash * 31 + hash_value(tl_client_get(client, id, field), true);
    }
    return hash;
}

static inline sighting *sighting_of(duel *game, tl_entity id) {
    for (int i = 0; i < game->held_count; i++) {
        if (game->held[i].id == id) {
            return &game->held[i];
        }
    }
    return NULL;
}

static inline void meddle(duel *game, tl_entity id) {
    uint64_t whim = game->whims != NULL ? tl_random_below(game->whims, 40) : UINT64_MAX;
    const tl_value way[] = {tl_number(whim % 2 == 0 ? 1 : -1), tl_number(0)};
    if (whim < 2) {
        (void)tl_client_hold_input(game->client, MOVE, way, NULL);
    } else if (whim == 2) {
        (void)tl_client_hold_input(game->client, -1, NULL, NULL);
    } else if (whim < 5) {
        (void)tl_client_send(game->client, whim == 3 ? SHOOT : WALK, whim == 3 ? NULL : way, NULL);
    } else if (whim < 10 && tl_client_kind(game->client, id) > HERO) {
        (void)tl_client_send(game->client, TAKE, (tl_value[]){tl_reference(id)}, NULL);
    }
}

static inline void on_enter(void *context, tl_entity id) {
    duel *game = context;
    require(sighting_of(game, id) == NULL && game->held_count < MOST_HELD, "it entered twice");
    assert_true(tl_client_holds(game->client, id));
    game->held[game->held_count++] = (sighting){id, hash_seen(game, id)};
    game->enters++;
    meddle(game, id);
}

static inline void on_change(void *context, tl_entity id, tl_change change) {
    sighting *seen = sighting_of(context, id);
    require(seen != NULL, "something changed that had not entered");
    seen->hash = change.fields != 0 || change.animation ? hash_seen(context, id) : seen->hash;
    meddle(context, id);
}

static inline void on_leave(void *context, tl_entity id) {
    duel *game = context;
    sighting *seen = sighting_of(game, id);
    require(seen != NULL && tl_client_holds(game->client, id), "something left that was not there");
    *seen = game->held[--game->held_count];
    game->leaves++;
    meddle(game, id);
}

static inline void on_match(void *context, tl_entity guess, tl_entity id) {
    duel *game = context;
    require(sighting_of(game, guess) != NULL && sighting_of(game, id) == NULL, "a bad match");
    sighting_of(game, guess)->id = id;
    game->matches++;
    meddle(game, id);
}

static inline void on_event(void *context, int event, const tl_value *args) {
    (void)event, (void)args;
    ((duel *)context)->shots_heard++;
    meddle(context, 0);
}

static inline void on_answer(void *context, uint32_t sequence, const char *refusal,
                             tl_value result) {
    (void)sequence, (void)result;
    duel *game = context;
    game->answers++;
    strncpy(game->refusal, refusal != NULL ? refusal : "", sizeof game->refusal - 1);
    meddle(game, 0);
}

static inline tl_status on_begin(void *context, tl_world *world, tl_bytes shared, tl_error *error) {
    duel *game = context;
    assert_true(tl_world_is_predicted(world));
    memset(game->shared, 0, sizeof game->shared);
    memcpy(game->shared, shared.data, TL_MIN(shared.size, sizeof game->shared - 1));
    if (strcmp(game->shared, "broken") == 0) {
        tl_error_set(error, TL_INVALID, "these rules are broken");
        return TL_INVALID;
    }
    game->worlds++;
    return TL_OK;
}

static inline void on_end(void *context) {
    ((duel *)context)->worlds--;
}

static inline void check_told(duel *game) {
    assert_int_equal(tl_client_entity_count(game->client), game->held_count);
    for (int i = 0; i < game->held_count; i++) {
        require(game->held[i].hash == hash_seen(game, game->held[i].id),
                "frame %d: a change to a %d went untold", (int)game->frame,
                tl_client_kind(game->client, game->held[i].id));
    }
}

// ---- Running

static inline void duel_predict(duel *game) {
    tl_predictor predictor = {game, on_begin, rule, .end = on_end};
    assert_ok(tl_client_predict(game->client, &predictor, &error));
}

static inline void duel_set_link(duel *game, tl_conditions link) {
    game->link = link;
    assert_ok(tl_netsim_set(game->up, &link, &error));
    assert_ok(tl_netsim_set(game->down, &link, &error));
}

static inline void duel_flush(duel *game) {
    for (tl_bytes packet;
         !game->muted && tl_client_next_packet(game->client, game->now, &packet);) {
        assert_ok(tl_netsim_send(game->up, packet, game->now, &error));
    }
}

static inline void duel_frame(duel *game) {
    duel_flush(game);
    game->now = (double)++game->frame / (RATE * FRAMES);
    for (tl_bytes packet; tl_netsim_receive(game->up, game->now, &packet);) {
        tl_error error;
        tl_status status = tl_server_receive(game->server, game->connection, packet, &error);
        require(status == TL_OK || game->troubled, "%s", error.message);
    }
    if (game->frame % FRAMES == 0) {
        assert_ok(tl_server_tick(game->server, &error));
        for (tl_output output; tl_server_next_output(game->server, &output);) {
            require(output.dropped == NULL || game->troubled, "%s", output.dropped);
            if (output.dropped == NULL) {
                assert_ok(tl_netsim_send(game->down, output.packet, game->now, &error));
            }
        }
    }
    for (tl_bytes packet; !game->deaf && tl_netsim_receive(game->down, game->now, &packet);) {
        tl_error error;
        tl_status status = tl_client_receive(game->client, packet, game->now, &error);
        require(status == TL_OK || game->troubled, "%s", error.message);
    }
    tl_client_advance(game->client, game->now);
    if (tl_client_ending(game->client) == TL_ENDING_NONE) {
        check_told(game);
    }
}

static inline void duel_run(duel *game, double seconds) {
    for (int frames = (int)(seconds * RATE * FRAMES); frames > 0; frames--) {
        duel_frame(game);
    }
}

static inline duel *duel_open(uint64_t seed, tl_conditions link, bool reliable) {
    duel *game = test_calloc(1, sizeof *game);
    game->schema = duel_schema();
    game->world = tl_world_create(
        game->schema, &(tl_world_options){.rules = {game, on_join, .command = rule}}, NULL);
    game->server = tl_server_create(game->world, NULL, NULL);
    game->connection = tl_server_accept(
        game->server, &(tl_connection_options){.reliable = reliable, .account = 1}, NULL);
    tl_client_options options = {.reliable = reliable,
                                 .allocator = heap_allocator(&game->heap),
                                 .callbacks = {game, NULL, on_enter, on_change, on_leave, on_event,
                                               on_answer, .match = on_match}};
    game->reliable = reliable;
    game->client = tl_client_create(&options, NULL);
    game->up = tl_netsim_create(seed, NULL, NULL);
    game->down = tl_netsim_create(~seed, NULL, NULL);
    duel_set_link(game, link);
    duel_predict(game);
    duel_run(game, 2);
    assert_int_not_equal(tl_client_avatar(game->client), 0);
    return game;
}

static inline void duel_close(duel *game) {
    assert_true(tl_client_get_stats(game->client).mismatches == 0 || game->troubled);
    tl_client_destroy(game->client);
    assert_int_equal(game->heap.blocks, 0);
    assert_int_equal(game->worlds, 0);
    tl_netsim_destroy(game->up);
    tl_netsim_destroy(game->down);
    tl_server_destroy(game->server);
    tl_world_destroy(game->world);
    tl_schema_destroy(game->schema);
    test_free(game);
}

static inline void duel_migrate(duel *game) {
    tl_schema *old_schema = game->schema;
    tl_migration migration = {game->schema = duel_schema(), .rules = {game, .command = rule}};
    assert_ok(tl_world_migrate(game->world, &migration, &error));
    tl_schema_destroy(old_schema);
}

// Loses what is on its way, and dials again.
static inline void duel_reconnect(duel *game, bool resumes) {
    assert_ok(tl_world_set_rules(game->world, &(tl_rules){game, .command = rule}, &error));
    (resumes ? tl_server_suspend : tl_server_disconnect)(game->server, game->connection);
    for (tl_bytes packet;
         tl_netsim_receive(game->up, 99, &packet) || tl_netsim_receive(game->down, 99, &packet);) {
    }
    tl_connection_options options = {.reliable = game->reliable, .account = 1};
    game->connection = tl_server_accept(game->server, &options, NULL);
    assert_ok(tl_client_reconnect(game->client, &error));
}

static inline void duel_hold(duel *game, int x, int y) {
    const tl_value way[] = {tl_number(x), tl_number(y)};
    assert_ok(tl_client_hold_input(game->client, x != 0 || y != 0 ? MOVE : -1, way, &error));
}

static inline void duel_send(duel *game, int command, const tl_value *args) {
    assert_int_not_equal(tl_client_send(game->client, command, args, NULL), 0);
    check_told(game);
}

static inline tl_entity duel_find(const duel *game, int kind) {
    tl_entity id = tl_client_next_entity(game->client, 0);
    while (id != 0 && tl_client_kind(game->client, id) != kind) {
        id = tl_client_next_entity(game->client, id);
    }
    return id;
}

static inline tl_pose duel_drawn(const duel *game, int kind) {
    return tl_client_pose_at(game->client, duel_find(game, kind),
                             tl_client_draw_tick(game->client, game->now));
}

static inline uint64_t duel_corrections(const duel *game) {
    return tl_client_get_stats(game->client).corrections;
}

// Once all is quiet, the hero is drawn just where the server has it.
static inline void duel_settle(duel *game) {
    duel_hold(game, 0, 0);
    duel_run(game, 4);
    tl_pose drawn = duel_drawn(game, HERO);
    tl_pose pose = tl_entity_pose(game->world, game->hero);
    require(drawn.x == pose.x && drawn.y == pose.y, "drawn at %g, %g but is at %g, %g", drawn.x,
            drawn.y, pose.x, pose.y);
    assert_int_equal(game->held_count, tl_world_entity_count(game->world));
    assert_true(tl_client_get(game->client, duel_find(game, HERO), PURSE).number ==
                tl_entity_get(game->world, game->hero, PURSE).number);
}

#endif
