// A game in C that is predicted: one function, `obey`, is both the server's rule and the client's
// predictor. Over a link of 200 ms, a hero runs into a wall and then opens a box whose coins only
// the server knows. A real program would have sockets and a clock in place of the simulated link.
#include <stdio.h>
#include <stdlib.h>
#include <tellus/netsim.h>
#include <tellus/predict.h>
#include <tellus/server.h>
#include <tellus/tiles.h>

enum {
    HERO = 0,
    BOXES = 0, // its fields
    COINS = 1,
    RUN = 0, // commands
    OPEN = 1,
    TICK_RATE = 20,
    SPEED = 4, // metres a second
};

static tl_error error;

static void must(bool worked) {
    if (!worked) {
        (void)fprintf(stderr, "dash: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

// ---- The rule that both sides run

// An input covers one tick.
static void run(tl_world *world, tl_entity hero, double heading) {
    tl_pose at = tl_entity_pose(world, hero);
    tl_point motion = {heading * SPEED / TICK_RATE, 0};
    tl_slide slide;
    must(tl_tiles_slide(world, tl_entity_plane(world, hero), (tl_body){.radius = 0.5},
                        (tl_point){at.x, at.y}, motion, &slide, &error) == TL_OK);
    must(tl_entity_move(world, hero, (tl_pose){.x = slide.end.x, .y = slide.end.y}, &error) ==
         TL_OK);
}

static const char *open_box(tl_world *world, tl_entity hero) {
    double boxes = tl_entity_get(world, hero, BOXES).number;
    if (boxes == 0) {
        return "there is no box left";
    }
    must(tl_entity_set(world, hero, BOXES, tl_number(boxes - 1), &error) == TL_OK);
    if (tl_world_is_predicted(world)) {
        return NULL; // only the server has the dice
    }
    tl_value coins = tl_number(1 + (double)tl_world_random(world, 99));
    must(tl_entity_set(world, hero, COINS, coins, &error) == TL_OK);
    return NULL;
}

static const char *obey(void *context, tl_world *world, tl_player player, int command,
                        const tl_value *args) {
    (void)context;
    tl_entity hero = tl_player_avatar(world, player);
    if (command == OPEN) {
        return open_box(world, hero);
    }
    if (tl_tiles_get_layout(world, tl_entity_plane(world, hero)).columns > 0) {
        run(world, hero, args[0].number); // a client may not have the grid yet
    }
    return NULL;
}

// ---- The server's alone

static tl_schema *declare(void) {
    const tl_field hero[] = {{"boxes", .type = {TL_INT, .max = 9}, .initial = tl_number(1)},
                             {"coins", .type = {TL_INT, .max = 99}}};
    const tl_field heading = {"heading", .type = {TL_INT, .min = -1, .max = 1}};
    tl_settings settings = {.tick_rate = TICK_RATE, .shared_tiles = true};
    tl_schema *schema = tl_schema_create(&settings, NULL, &error);
    must(schema != NULL);
    must(tl_schema_add(schema, TL_KIND, &(tl_shape){"hero", hero, 2}, &error) == TL_OK);
    must(tl_schema_add(schema, TL_COMMAND, &(tl_shape){"run", &heading, 1}, &error) == TL_OK);
    must(tl_schema_add(schema, TL_COMMAND, &(tl_shape){"open", NULL, 0}, &error) == TL_OK);
    tl_manner manner = {.predicted = true};
    must(tl_schema_set_manner(schema, TL_COMMAND, OPEN, manner, &error) == TL_OK);
    manner.input = true;
    must(tl_schema_set_manner(schema, TL_COMMAND, RUN, manner, &error) == TL_OK);
    return schema;
}

static void on_join(void *context, tl_world *world, tl_player player) {
    (void)context;
    tl_entity hero = tl_entity_spawn(world, HERO, 0, (tl_pose){.x = 0.5, .y = 0.5}, &error);
    must(hero != 0 && tl_entity_set_owner(world, hero, player, &error) == TL_OK);
    must(tl_player_set_avatar(world, player, hero, &error) == TL_OK);
}

// ---- Both ends, and the link between them

typedef struct session {
    tl_world *world;
    tl_server *server;
    tl_connection connection;
    tl_client *client;
    tl_netsim *up, *down;
    double now;
} session;

static tl_netsim *lay_link(void) {
    tl_netsim *link = tl_netsim_create(1, NULL, &error);
    must(link != NULL && tl_netsim_set(link, &(tl_conditions){.delay = 0.1}, &error) == TL_OK);
    return link;
}

static void play(session *self, int ticks) {
    for (tl_bytes packet; ticks > 0; ticks--) {
        self->now += 1.0 / TICK_RATE;
        while (tl_netsim_receive(self->down, self->now, &packet)) {
            must(tl_client_receive(self->client, packet, self->now, &error) == TL_OK);
        }
        while (tl_client_next_packet(self->client, self->now, &packet)) {
            must(tl_netsim_send(self->up, packet, self->now, &error) == TL_OK);
        }
        while (tl_netsim_receive(self->up, self->now, &packet)) {
            must(tl_server_receive(self->server, self->connection, packet, &error) == TL_OK);
        }
        must(tl_server_tick(self->server, &error) == TL_OK);
        for (tl_output output; tl_server_next_output(self->server, &output);) {
            must(tl_netsim_send(self->down, output.packet, self->now, &error) == TL_OK);
        }
    }
}

static void report(const session *self, const char *when) {
    tl_entity shown = tl_client_avatar(self->client);
    tl_entity real =
        tl_player_avatar(self->world, tl_server_player(self->server, self->connection));
    printf("%s: the client has x %g, %g boxes, %g coins; the server x %g, %g boxes.\n", when,
           tl_client_pose(self->client, shown).x, tl_client_get(self->client, shown, BOXES).number,
           tl_client_get(self->client, shown, COINS).number, tl_entity_pose(self->world, real).x,
           tl_entity_get(self->world, real, BOXES).number);
}

int main(void) {
    tl_schema *schema = declare();
    tl_world_options options = {.rules = {.join = on_join, .command = obey}, .seed = 1};
    session self = {tl_world_create(schema, &options, &error), .up = lay_link(),
                    .down = lay_link()};
    must(self.world != NULL);
    must(tl_tiles_create_from_text(self.world, 0, "...#", NULL, &error) == TL_OK);
    self.server = tl_server_create(self.world, NULL, &error);
    must(self.server != NULL);
    self.connection = tl_server_accept(self.server, NULL, &error);
    self.client = tl_client_create(NULL, &error);
    must(self.connection != 0 && self.client != NULL);
    must(tl_client_predict(self.client, &(tl_predictor){.command = obey}, &error) == TL_OK);
    play(&self, 2 * TICK_RATE);

    must(tl_client_hold_input(self.client, RUN, (tl_value[]){tl_number(1)}, &error) == TL_OK);
    report(&self, "Setting off");
    play(&self, TICK_RATE);
    must(tl_client_hold_input(self.client, -1, NULL, &error) == TL_OK);
    must(tl_client_send(self.client, OPEN, NULL, &error) != 0);
    report(&self, "Opening");
    play(&self, TICK_RATE);
    report(&self, "A second later");
    printf("Corrections: %d.\n", (int)tl_client_get_stats(self.client).corrections);

    tl_client_destroy(self.client);
    tl_netsim_destroy(self.up);
    tl_netsim_destroy(self.down);
    tl_server_destroy(self.server);
    tl_world_destroy(self.world);
    tl_schema_destroy(schema);
    return EXIT_SUCCESS;
}
