// A game in C, in a loop of its own: a hero walks round a wall and digs up a hidden gem. Each power
// used here is one that a Lua game has. A real program would put sockets where this hands packets
// across, and a clock where it counts ticks.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tellus/tellus.h>

// Shapes are numbered in the order of their declaration, as are fields.
enum {
    HERO = 0,
    GEM = 1,
    WALK = 0,
    FOUND = 0,
    CARATS = 0,
    TICK_RATE = 20,
    TICKS_PER_METRE = 5,
};

static const char yard[] = ".#.\n"
                           ".#.\n"
                           "...\n";

// Where a real game would recover, or call tl_world_fail to have the rule undone, this one stops.
static tl_error error;

static void must(bool worked) {
    if (!worked) {
        (void)fprintf(stderr, "embed: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

// ---- The rules

static tl_schema *declare(void) {
    const tl_field carats = {"carats", .type = {TL_INT, .max = 99}};
    const tl_field gem = {"gem", .type = {TL_ENTITY, .kind = "gem"}};
    const tl_field place[] = {{"x", .type = {TL_FIXED, .max = 2.99}},
                              {"y", .type = {TL_FIXED, .max = 2.99}}};
    tl_schema *schema = tl_schema_create(&(tl_settings){.tick_rate = TICK_RATE}, NULL, &error);
    must(schema != NULL);
    must(tl_schema_add(schema, TL_KIND, &(tl_shape){"hero", NULL, 0}, &error) == TL_OK);
    must(tl_schema_add(schema, TL_KIND, &(tl_shape){"gem", &carats, 1}, &error) == TL_OK);
    must(tl_schema_add(schema, TL_COMMAND, &(tl_shape){"walk", place, 2}, &error) == TL_OK);
    must(tl_schema_add(schema, TL_EVENT, &(tl_shape){"found", &gem, 1}, &error) == TL_OK);
    return schema;
}

static void furnish(tl_world *world) {
    must(tl_tiles_create_from_text(world, 0, yard, NULL, &error) == TL_OK);
    tl_entity gem = tl_entity_spawn(world, GEM, 0, (tl_pose){.x = 2.5, .y = 0.5}, &error);
    must(gem != 0);
    tl_value carats = tl_number(1 + (double)tl_world_random(world, 99));
    must(tl_entity_set(world, gem, CARATS, carats, &error) == TL_OK);
    must(tl_entity_show(world, gem, 0, TL_SHOW_NEVER, &error) == TL_OK);
}

static void on_join(void *context, tl_world *world, tl_player player) {
    (void)context;
    tl_entity hero = tl_entity_spawn(world, HERO, 0, (tl_pose){.x = 0.5, .y = 0.5}, &error);
    must(hero != 0 && tl_entity_set_owner(world, hero, player, &error) == TL_OK);
    must(tl_player_set_avatar(world, player, hero, &error) == TL_OK);
}

// An entity's data needs no declaration, and reaches no client.
static void remember(tl_world *world, tl_entity hero, const char *key, tl_datum value) {
    tl_data data = tl_entity_data(world, hero, &error);
    must(data != 0 && tl_data_set(world, data, tl_datum_text(key), value, &error) == TL_OK);
}

static tl_datum recall(tl_world *world, tl_entity hero, const char *key) {
    return tl_data_get(world, tl_entity_data(world, hero, &error), tl_datum_text(key));
}

static tl_path find_way(tl_world *world, tl_entity hero) {
    tl_point goal = {recall(world, hero, "x").number, recall(world, hero, "y").number};
    tl_pose at = tl_entity_pose(world, hero);
    tl_path path;
    must(tl_tiles_path(world, 0, (tl_point){at.x, at.y}, goal, NULL, &path, &error) == TL_OK);
    return path;
}

// A leg is one step, of which viewers are told once, and a timer for its end.
static void walk_leg(tl_world *world, tl_entity hero, tl_path path) {
    tl_pose at = tl_entity_pose(world, hero);
    tl_point to = path.points[0];
    double ticks = 1 + floor((fabs(to.x - at.x) + fabs(to.y - at.y)) * TICKS_PER_METRE);
    tl_step step = {0};
    must(tl_step_set(&step, "xyz", tl_step_vector(to.x, to.y, 0), &error) == TL_OK);
    must(tl_step_set(&step, "duration", tl_step_number(ticks / TICK_RATE), &error) == TL_OK);
    must(tl_entity_animate(world, hero, &step, &error) == TL_OK);
    tl_timer_options timer = {path.count > 1 ? "walk" : "dig", (uint32_t)ticks, .entity = hero};
    tl_datum started = tl_datum_integer((int64_t)tl_timer_start(world, &timer, &error));
    must(started.integer != 0);
    remember(world, hero, "timer", started);
}

static void dig(tl_world *world, tl_entity hero) {
    tl_pose at = tl_entity_pose(world, hero);
    tl_filter gems = {.one_kind = true, .kind = GEM};
    tl_found found;
    must(tl_query_nearest(world, gems, at.x, at.y, 0.5, 1, &found, &error) == TL_OK);
    if (found.count > 0) {
        tl_value gem = tl_reference(found.entities[0]);
        must(tl_entity_show(world, gem.entity, 0, TL_SHOW_NEARBY, &error) == TL_OK);
        must(tl_world_emit(world, (tl_audience){.tag = TL_TO_ALL}, FOUND, &gem, &error) == TL_OK);
    }
}

static void on_timer(void *context, tl_world *world, const tl_timer_call *call) {
    (void)context;
    if (strcmp(call->name, "dig") == 0) {
        dig(world, call->entity);
    } else {
        walk_leg(world, call->entity, find_way(world, call->entity));
    }
}

// A refusal undoes all that the rule did, so the hero then goes on as it was.
static const char *on_walk(void *context, tl_world *world, tl_player player, int command,
                           const tl_value *args) {
    (void)context;
    (void)command;
    tl_entity hero = tl_player_avatar(world, player);
    tl_timer_cancel(world, (tl_timer)recall(world, hero, "timer").integer, NULL); // if it has one
    remember(world, hero, "x", tl_datum_float(args[0].number));
    remember(world, hero, "y", tl_datum_float(args[1].number));
    tl_path path = find_way(world, hero);
    if (path.outcome != TL_PATH_FOUND) {
        return "there is no way there";
    }
    walk_leg(world, hero, path);
    must(tl_world_reply(world, tl_number(path.count), &error) == TL_OK);
    return NULL;
}

// ---- The player. The context of each callback is where the client is kept.

static void on_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    const tl_client *client = *(tl_client **)context;
    if (refusal != NULL) {
        printf("Walk %u is refused: %s.\n", sequence, refusal);
    } else {
        printf("Walk %u has %g legs. Entities in view: %u.\n", sequence, result.number,
               tl_client_entity_count(client));
    }
}

static void on_found(void *context, int event, const tl_value *args) {
    (void)event;
    const tl_client *client = *(tl_client **)context;
    tl_pose at = tl_client_pose(client, tl_client_avatar(client));
    printf("At %g, %g lies a gem of %g carats.\n", at.x, at.y,
           tl_client_get(client, args[0].entity, CARATS).number);
}

static void send_walk(tl_client *client, double x, double y) {
    must(tl_client_send(client, WALK, (tl_value[]){tl_number(x), tl_number(y)}, &error) != 0);
}

// ---- The loop

static void run_tick(tl_server *server, tl_connection connection, tl_client *client, double now) {
    for (tl_bytes packet; tl_client_next_packet(client, now, &packet);) {
        must(tl_server_receive(server, connection, packet, &error) == TL_OK);
    }
    must(tl_server_tick(server, &error) == TL_OK);
    for (tl_output output; tl_server_next_output(server, &output);) {
        if (output.dropped != NULL) {
            printf("The client is dropped: %s.\n", output.dropped);
        } else {
            must(tl_client_receive(client, output.packet, now, &error) == TL_OK);
        }
    }
}

int main(void) {
    tl_schema *schema = declare();
    tl_rules rules = {.join = on_join, .command = on_walk, .timer = on_timer};
    tl_world *world = tl_world_create(schema, &(tl_world_options){rules, .seed = 1}, &error);
    must(world != NULL);
    furnish(world);

    tl_server *server = tl_server_create(world, NULL, &error);
    must(server != NULL);
    tl_connection connection = tl_server_accept(server, NULL, &error);
    tl_client *client = NULL;
    tl_client_callbacks callbacks = {&client, .event = on_found, .answer = on_answer};
    client = tl_client_create(&(tl_client_options){.callbacks = callbacks}, &error);
    must(connection != 0 && client != NULL);

    for (int tick = 0; tick < 4 * TICK_RATE; tick++) {
        if (tick == TICK_RATE / 2) {
            send_walk(client, 1.5, 0.5); // into the wall
            send_walk(client, 2.5, 0.5);
        }
        run_tick(server, connection, client, (double)tick / TICK_RATE);
    }
    tl_client_destroy(client);
    tl_server_destroy(server);
    tl_world_destroy(world);
    tl_schema_destroy(schema);
    return EXIT_SUCCESS;
}
