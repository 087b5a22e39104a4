// A served world goes to and fro between two schemas in which every number means something else.
#include "support/check.h"
#include "support/heap.h"

#include <tellus/client.h>
#include <tellus/netsim.h>
#include <tellus/server.h>

#include <string.h>

enum {
    COWS = 70, // more than a page of slots
    MAX_COMMANDS = 1024,
};

typedef struct farm {
    test_heap heap;
    tl_schema *schema;
    bool second; // of the two schemas
    tl_world *world;
    tl_server *server;
    tl_entity cows[COWS];

    tl_connection_options transport;
    tl_conditions link;
    tl_connection connection;
    tl_client *client;
    tl_netsim *up, *down;
    double now;

    int held; // by the count of callbacks
    int schemas;
    uint32_t sent, answered, refused, heard;
    bool ran[MAX_COMMANDS]; // by sequence, which each command also carries
} farm;

static tl_schema *make_schema(bool second) {
    const tl_field milk = {.name = "milk", .type = {.tag = TL_INT, .max = second ? 9000 : 100}};
    const tl_field name = {.name = "name", .type = {.tag = TL_STRING, .limit = second ? 9 : 4}};
    const tl_field pal = {.name = "pal", .type = {.tag = TL_ENTITY, .kind = "cow"}};
    const tl_field bell = {.name = "bell", .type = {.tag = TL_BOOL}, .initial = tl_bool(true)};
    const tl_field serial = {.name = "serial",
                             .type = {.tag = TL_INT, .min = second ? -7 : 0, .max = MAX_COMMANDS}};
    const tl_field *cow =
        second ? (tl_field[]){bell, pal, name, milk} : (tl_field[]){milk, name, pal};
    tl_schema *schema = tl_schema_create(NULL, NULL, NULL);
    for (tl_category category = TL_KIND; second && category <= TL_EVENT; category++) {
        assert_ok(tl_schema_add(schema, category, &(tl_shape){"hen", &name, 1}, &error));
    }
    assert_ok(tl_schema_add(schema, TL_KIND, &(tl_shape){"cow", cow, second ? 4 : 3}, &error));
    assert_ok(tl_schema_add(schema, TL_COMMAND, &(tl_shape){"count", &serial, 1}, &error));
    assert_ok(tl_schema_add(schema, TL_EVENT, &(tl_shape){"counted", &serial, 1}, &error));
    return schema;
}

static int cow_field(const tl_schema *schema, const char *name) {
    return tl_shape_find(tl_schema_shape(schema, TL_KIND, tl_schema_find(schema, TL_KIND, "cow")),
                         name);
}

static void on_join(void *context, tl_world *world, tl_player player) {
    assert_ok(tl_player_set_avatar(world, player, ((farm *)context)->cows[0], &error));
}

static const char *on_command(void *context, tl_world *world, tl_player player, int command,
                              const tl_value *args) {
    (void)player;
    farm *self = context;
    assert_int_equal(command, self->second);
    assert_in_range(args[0].number, 1, self->sent);
    assert_false(self->ran[(int)args[0].number]);
    self->ran[(int)args[0].number] = true;
    assert_ok(tl_world_emit(world, (tl_audience){0}, self->second, args, &error));
    return NULL;
}

static tl_rules rules_of(farm *self) {
    return (tl_rules){.context = self, .join = on_join, .command = on_command};
}

static void on_ready(void *context) {
    assert_int_equal(((farm *)context)->held, 0);
    ((farm *)context)->schemas++;
}

static void on_enter(void *context, tl_entity entity) {
    (void)entity;
    ((farm *)context)->held++;
}

static void on_leave(void *context, tl_entity entity) {
    assert_true(tl_client_holds(((farm *)context)->client, entity));
    ((farm *)context)->held--;
}

static void on_event(void *context, int event, const tl_value *args) {
    farm *self = context;
    assert_int_equal(event, tl_schema_find(tl_client_schema(self->client), TL_EVENT, "counted"));
    assert_true(self->ran[(int)args[0].number]);
    self->heard++;
}

static void on_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    (void)result;
    farm *self = context;
    assert_int_equal(sequence, ++self->answered);
    assert_int_equal(self->ran[sequence], refusal == NULL);
    if (refusal != NULL) {
        assert_string_equal(refusal, "the game changed while the command was on its way");
        self->refused++;
    }
}

// Whatever was on its way over the last one is lost.
static void open_transport(farm *self, uint64_t seed) {
    tl_netsim_destroy(self->up);
    tl_netsim_destroy(self->down);
    self->connection = tl_server_accept(self->server, &self->transport, NULL);
    self->up = tl_netsim_create(seed, NULL, NULL);
    self->down = tl_netsim_create(~seed, NULL, NULL);
    assert_ok(tl_netsim_set(self->up, &self->link, &error));
    assert_ok(tl_netsim_set(self->down, &self->link, &error));
}

static void open_farm(farm *self, uint64_t seed, bool reliable, tl_conditions link) {
    *self = (farm){.schema = make_schema(false)};
    tl_world_options options = {.rules = rules_of(self), .allocator = heap_allocator(&self->heap)};
    tl_world *world = self->world = tl_world_create(self->schema, &options, NULL);
    for (int i = 0; i < COWS; i++) {
        self->cows[i] = tl_entity_spawn(world, 0, 0, (tl_pose){.x = i}, NULL);
        assert_ok(tl_entity_set(world, self->cows[i], 0, tl_number(i), &error));
        assert_ok(tl_entity_set(world, self->cows[i], 1, tl_text("Bess"), &error));
        assert_ok(tl_entity_set(world, self->cows[i], 2, tl_reference(self->cows[0]), &error));
    }
    tl_server_options server = {.max_budget = seed % 7 > 4 ? 3000 : 0};
    self->server = tl_server_create(world, &server, NULL);
    self->transport = (tl_connection_options){
        .reliable = reliable, .packet_size = seed % 2 ? 16384 : 300, .account = 7};
    self->link = link;
    tl_client_callbacks callbacks = {self,     on_ready, on_enter,           NULL,
                                     on_leave, on_event, .answer = on_answer};
    self->client =
        tl_client_create(&(tl_client_options){.callbacks = callbacks, .reliable = reliable}, NULL);
    open_transport(self, seed);
}

static void close_farm(farm *self) {
    tl_netsim_destroy(self->up);
    tl_netsim_destroy(self->down);
    tl_client_destroy(self->client);
    tl_server_destroy(self->server);
    tl_world_destroy(self->world);
    tl_schema_destroy(self->schema);
    assert_int_equal(self->heap.blocks, 0);
}

static void deliver_up(farm *self) {
    tl_bytes packet;
    while (tl_client_next_packet(self->client, self->now, &packet)) {
        assert_ok(tl_netsim_send(self->up, packet, self->now, &error));
    }
    while (tl_netsim_receive(self->up, self->now, &packet)) {
        assert_ok(tl_server_receive(self->server, self->connection, packet, &error));
    }
}

static void run(farm *self, int ticks) {
    for (; ticks > 0; ticks--) {
        self->now += 0.05;
        deliver_up(self);
        assert_ok(tl_server_tick(self->server, &error));
        for (tl_output output; tl_server_next_output(self->server, &output);) {
            if (output.connection != self->connection) {
                continue;
            }
            require(output.dropped == NULL, "%s", output.dropped);
            assert_ok(tl_netsim_send(self->down, output.packet, self->now, &error));
        }
        for (tl_bytes packet; tl_netsim_receive(self->down, self->now, &packet);) {
            assert_ok(tl_client_receive(self->client, packet, self->now, &error));
        }
    }
}

// Whichever schema is left over is destroyed at once, so that a sanitizer sees any use of it.
static tl_status migrate_to(farm *self, bool second, tl_error *error) {
    tl_schema *next = make_schema(second);
    tl_status status =
        tl_world_migrate(self->world, &(tl_migration){next, rules_of(self), NULL}, error);
    tl_schema_destroy(status == TL_OK ? self->schema : next);
    if (status == TL_OK) {
        self->schema = next;
        self->second = second;
    }
    return status;
}

static void send_count(farm *self) {
    int command = tl_schema_find(tl_client_schema(self->client), TL_COMMAND, "count");
    tl_value serial = tl_number(++self->sent);
    assert_int_equal(tl_client_send(self->client, command, &serial, NULL), self->sent);
}

static void check_replica(const farm *self) {
    const tl_client *client = self->client;
    const tl_schema *schema = tl_client_schema(client);
    assert_int_equal(tl_schema_count(schema, TL_KIND), 1 + self->second);
    assert_int_equal(self->held, COWS);
    assert_int_equal(tl_client_get_stats(client).mismatches, 0);
    assert_true(tl_client_holds(client, tl_client_avatar(client)));
    for (tl_entity id = 0; (id = tl_client_next_entity(client, id)) != 0;) {
        tl_entity cow =
            self->cows[(int)tl_client_get(client, id, cow_field(schema, "milk")).number];
        assert_about(tl_client_pose(client, id).y, tl_entity_pose(self->world, cow).y);
        assert_about(tl_client_pose(client, id).x, tl_entity_pose(self->world, cow).x);
        assert_string_equal(tl_client_get(client, id, cow_field(schema, "name")).text, "Bess");
        assert_int_equal(tl_client_get(client, id, cow_field(schema, "pal")).entity,
                         tl_client_avatar(client));
        assert_about(tl_client_get(client, id, cow_field(schema, "bell")).number, self->second);
    }
}

static void stir(farm *self, tl_random *random) {
    for (int i = 0; i < COWS; i += random_int(random, 1, 3)) {
        tl_pose pose = {.x = i, .y = random_real(random, -1, 1)};
        assert_ok(tl_entity_move(self->world, self->cows[i], pose, &error));
    }
    for (int i = random_int(random, 0, 4); self->schemas > 0 && i > 0; i--) {
        send_count(self);
    }
    deliver_up(self);
    while (random_chance(random, 0.05)) {
        assert_ok(migrate_to(self, !self->second, &error));
    }
}

static void migrate_under_load(uint64_t seed) {
    static const tl_conditions links[] = {
        {0},
        {.delay = 0.1, .jitter = 0.1},
        {.delay = 0.05, .jitter = 0.1, .loss = 0.2, .duplication = 0.1, .reordering = 0.1},
    };
    tl_random random = {seed};
    farm self;
    open_farm(&self, seed, links[seed % 3].loss == 0, links[seed % 3]);
    for (int tick = 0; tick < 150; tick++) {
        stir(&self, &random);
        if (seed % 5 < 3 && self.schemas > 0 && random_chance(&random, 0.08)) {
            assert_ok(tl_client_reconnect(self.client, &error));
            open_transport(&self, tl_random_next(&random));
        }
        run(&self, 1);
    }
    run(&self, 200);
    check_replica(&self);
    assert_int_equal(self.answered, self.sent);
    assert_int_equal(self.heard, self.sent - self.refused);
    uint32_t heard = self.heard;
    send_count(&self);
    run(&self, 100);
    assert_int_equal(self.heard, heard + 1);
    close_farm(&self);
}

TEST(clients_follow_and_each_command_runs_once_or_is_refused) {
    check_seeds(45, migrate_under_load);
}

TEST(over_a_reliable_link_the_view_is_back_on_the_next_tick) {
    farm self;
    open_farm(&self, 1, true, (tl_conditions){0});
    run(&self, 3);
    send_count(&self);
    assert_ok(migrate_to(&self, true, &error));
    run(&self, 1);
    check_replica(&self);
    assert_int_equal(self.schemas, 2);
    assert_int_equal(self.refused, 1);
    close_farm(&self);
}

TEST(a_migration_that_fails_leaves_no_trace) {
    farm self;
    open_farm(&self, 1, true, (tl_conditions){0});
    assert_ok(migrate_to(&self, true, &error));
    for (int i = 0; i < 3; i++) {
        assert_true(tl_entity_spawn(self.world, 0, 0, (tl_pose){.x = 5000}, NULL) != 0);
    }
    run(&self, 3);
    int milk = cow_field(self.schema, "milk");
    assert_ok(tl_entity_set(self.world, self.cows[4], milk, tl_number(101), &error));
    uint64_t hash = tl_world_hash(self.world);
    assert_fails(TL_RANGE, "cow.milk of entity 5 no longer fits", migrate_to(&self, false, &error));
    assert_int_equal(tl_world_hash(self.world), hash);
    assert_ok(tl_entity_set(self.world, self.cows[4], milk, tl_number(4), &error));

    tl_status status = TL_NO_MEMORY;
    for (size_t granted = 0; status != TL_OK; granted++) {
        run(&self, 1);
        check_replica(&self);
        hash = tl_world_hash(self.world);
        heap_refuse(&self.heap, granted, 1);
        status = migrate_to(&self, false, NULL);
        heap_refuse(&self.heap, 0, 0);
        assert_true(status == TL_OK ||
                    (status == TL_NO_MEMORY && tl_world_hash(self.world) == hash));
    }
    assert_true(self.heap.refusals > 10);
    assert_int_equal(self.schemas, 1);
    assert_int_equal(tl_world_entity_count(self.world), COWS);
    close_farm(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clients_follow_and_each_command_runs_once_or_is_refused),
        cmocka_unit_test(over_a_reliable_link_the_view_is_back_on_the_next_tick),
        cmocka_unit_test(a_migration_that_fails_leaves_no_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
