// A world, its server and one client in a single loop. A real game would put sockets where this
// hands packets across, and a clock where it counts ticks.
#include <stdio.h>
#include <tellus/tellus.h>

enum {
    HERO = 0,  // the first kind
    STEPS = 0, // its first field
    STEP = 0,  // the first command
};

typedef struct game {
    tl_schema *schema;
    tl_world *world;
    tl_server *server;
    tl_connection connection;
    tl_client *client;
} game;

static void on_join(void *context, tl_world *world, tl_player player) {
    (void)context;
    tl_entity hero = tl_entity_spawn(world, HERO, 0, (tl_pose){0}, NULL);
    tl_entity_set_owner(world, hero, player, NULL);
    tl_player_set_avatar(world, player, hero, NULL);
}

static const char *on_command(void *context, tl_world *world, tl_player player, int command,
                              const tl_value *args) {
    (void)context;
    (void)command;
    tl_entity hero = tl_player_avatar(world, player);
    tl_pose pose = tl_entity_pose(world, hero);
    pose.x += args[0].number;
    tl_value steps = tl_number(tl_entity_get(world, hero, STEPS).number + 1);
    bool done = tl_entity_move(world, hero, pose, NULL) == TL_OK &&
                tl_entity_set(world, hero, STEPS, steps, NULL) == TL_OK;
    return done ? NULL : "you can go no further";
}

static bool start(game *g, tl_error *error) {
    const tl_field steps = {"steps", {TL_INT, .max = 9999}, .visibility = TL_OWNER_ONLY};
    const tl_field dx = {"dx", .type = {TL_FIXED, .min = -1, .max = 1}};
    g->schema = tl_schema_create(NULL, NULL, error);
    if (g->schema == NULL ||
        tl_schema_add(g->schema, TL_KIND, &(tl_shape){"hero", &steps, 1}, error) != TL_OK ||
        tl_schema_add(g->schema, TL_COMMAND, &(tl_shape){"step", &dx, 1}, error) != TL_OK) {
        return false;
    }
    tl_world_options options = {.rules = {.join = on_join, .command = on_command}};
    g->world = tl_world_create(g->schema, &options, error);
    g->server = g->world != NULL ? tl_server_create(g->world, NULL, error) : NULL;
    g->connection = g->server != NULL ? tl_server_accept(g->server, NULL, error) : 0;
    g->client = g->connection != 0 ? tl_client_create(NULL, error) : NULL;
    return g->client != NULL;
}

static bool run_tick(const game *g, double now, tl_error *error) {
    for (tl_bytes packet; tl_client_next_packet(g->client, now, &packet);) {
        if (tl_server_receive(g->server, g->connection, packet, error) != TL_OK) {
            return false;
        }
    }
    if (tl_server_tick(g->server, error) != TL_OK) {
        return false;
    }
    for (tl_output output; tl_server_next_output(g->server, &output);) {
        if (output.dropped != NULL) {
            (void)snprintf(error->message, sizeof error->message, "%s", output.dropped);
            return false;
        }
        if (tl_client_receive(g->client, output.packet, now, error) != TL_OK) {
            return false;
        }
    }
    return true;
}

int main(void) {
    game g = {0};
    tl_error error = {0};
    bool ok = start(&g, &error);
    for (int tick = 0; ok && tick < 20; tick++) {
        tl_value dx = tl_number(0.25);
        ok = (tick < 10 || tl_client_send(g.client, STEP, &dx, &error) != 0) &&
             run_tick(&g, tick / 20.0, &error);
    }
    if (ok) {
        tl_entity hero = tl_client_avatar(g.client);
        printf("The client sees its hero at x = %g, after %g steps.\n",
               tl_client_pose(g.client, hero).x, tl_client_get(g.client, hero, STEPS).number);
    } else {
        (void)fprintf(stderr, "embed: %s\n", error.message);
    }
    tl_client_destroy(g.client);
    tl_server_destroy(g.server);
    tl_world_destroy(g.world);
    tl_schema_destroy(g.schema);
    return ok ? 0 : 1;
}
