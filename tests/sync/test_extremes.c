// Schemas, views and runs at the ends of what is allowed.
#include "support/rig.h"

#include <stdio.h>

// A client of any schema, on a perfect link, with no rig.
typedef struct duet {
    tl_world *world;
    tl_server *server;
    tl_client *client;
    tl_connection connection;
    tl_player player;
} duet;

static void exchange(duet *d, int ticks) {
    for (int tick = 0; tick < ticks; tick++) {
        double now = (double)tl_world_tick(d->world) / 20;
        for (tl_bytes packet; tl_client_next_packet(d->client, now, &packet);) {
            assert_ok(tl_server_receive(d->server, d->connection, packet, &error));
        }
        assert_ok(tl_server_tick(d->server, &error));
        for (tl_output output; tl_server_next_output(d->server, &output);) {
            require(output.dropped == NULL, "%s", output.dropped);
            assert_ok(tl_client_receive(d->client, output.packet, now, &error));
        }
    }
}

static duet open_duet(tl_schema *schema, const tl_world_options *options) {
    duet d = {.world = tl_world_create(schema, options, NULL)};
    d.server = tl_server_create(d.world, NULL, NULL);
    d.client = tl_client_create(NULL, NULL);
    d.connection = tl_server_accept(d.server, NULL, NULL);
    exchange(&d, 2);
    d.player = tl_server_player(d.server, d.connection);
    assert_ok(tl_player_look_from(d.world, d.player, 0, 0, 0, &error));
    return d;
}

static void close_duet(duet *d) {
    uint64_t checked = tl_client_get_stats(d->client).digests_checked;
    exchange(d, 25);
    assert_true(tl_client_get_stats(d->client).digests_checked > checked);
    assert_int_equal(tl_client_get_stats(d->client).mismatches, 0);
    tl_client_destroy(d->client);
    tl_server_destroy(d->server);
    sample_world_destroy(d->world);
}

static tl_schema *schema_of(tl_category category, const tl_field *fields, int count) {
    tl_schema *schema = tl_schema_create(NULL, NULL, NULL);
    assert_ok(tl_schema_add(schema, category, &(tl_shape){"only", fields, count}, &error));
    return schema;
}

TEST(a_game_may_declare_nothing) {
    duet d = open_duet(tl_schema_create(NULL, NULL, NULL), NULL);
    assert_int_equal(tl_schema_count(tl_client_schema(d.client), TL_KIND), 0);
    close_duet(&d);
}

TEST(a_view_of_100000_entities_arrives_and_leaves) {
    duet d = open_duet(schema_of(TL_KIND, NULL, 0), NULL);
    for (int i = 0; i < 100000; i++) {
        spawn_at(d.world, 0, i % 317 * 0.2, i % 331 * -0.2);
    }
    exchange(&d, 30);
    assert_int_equal(tl_client_entity_count(d.client), 100000);
    assert_ok(tl_player_look_from(d.world, d.player, 0, 1000, 0, &error));
    exchange(&d, 5);
    assert_int_equal(tl_client_entity_count(d.client), 0);
    close_duet(&d);
}

// Every width of lane, each either public or private, jumping between its bounds.
static void wide_kind_replicates(uint64_t seed) {
    tl_random random = {seed};
    char names[TL_MAX_FIELDS][16];
    tl_field fields[TL_MAX_FIELDS];
    for (int i = 0; i < TL_MAX_FIELDS; i++) {
        double min = random_int(&random, -1000, 1000);
        sprintf(names[i], "f%d", i);
        fields[i] = (tl_field){names[i],
                               {TL_INT, .min = min, .max = min + (double)(TL_BIT(i % 33) - 1)},
                               .visibility = seed % 3 == 2 ? (tl_visibility)(i % 2)
                                                           : (tl_visibility)(seed % 3)};
    }
    duet d = open_duet(schema_of(TL_KIND, fields, TL_MAX_FIELDS), NULL);
    tl_entity entity = spawn_at(d.world, 0, 0, 0);
    assert_ok(tl_entity_set_owner(d.world, entity, d.player, &error));
    for (int tick = 0; tick < 20; tick++) {
        for (int i = 0; i < TL_MAX_FIELDS; i++) {
            tl_type type = fields[i].type;
            set_field(d.world, entity, i,
                      tl_number(random_chance(&random, 0.5) ? type.min : type.max));
        }
        exchange(&d, 1);
        for (int i = 0; i < TL_MAX_FIELDS; i++) {
            assert_value(tl_client_get(d.client, tl_client_next_entity(d.client, 0), i),
                         tl_entity_get(d.world, entity, i));
        }
    }
    close_duet(&d);
}

TEST(a_kind_of_64_fields_of_every_width_replicates) {
    check_seeds(3, wide_kind_replicates);
}

static const char *store_args(void *context, tl_world *world, tl_player player, int command,
                              const tl_value *args) {
    assert_true(player != 0 && command == 0);
    for (int i = 0; i < 8; i++) {
        set_field(world, *(tl_entity *)context, i, args[i]);
    }
    return NULL;
}

TEST(the_largest_command_goes_up_and_the_largest_entity_comes_down) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    static char letters[TL_MAX_ITEMS + 8];
    tl_random random = {1};
    for (size_t i = 0; i < sizeof letters; i++) {
        letters[i] = (char)random_int(&random, 1, 127);
    }
    tl_field fields[8];
    tl_value args[8];
    for (int i = 0; i < 8; i++) {
        fields[i] = (tl_field){names[i], .type = {TL_STRING, .limit = TL_MAX_ITEMS}};
        args[i] = tl_text_sized(letters + i, TL_MAX_ITEMS);
    }
    tl_schema *schema = schema_of(TL_KIND, fields, 8);
    assert_ok(tl_schema_add(schema, TL_COMMAND, &(tl_shape){"write", fields, 8}, &error));
    tl_entity book = 0;
    duet d = open_duet(schema, &(tl_world_options){.rules = {&book, .command = store_args}});
    book = spawn_at(d.world, 0, 0, 0);
    assert_int_equal(tl_client_send(d.client, 0, args, NULL), 1);
    exchange(&d, 20); // 32 KB, within the budget of a new link
    for (int i = 0; i < 8; i++) {
        assert_value(tl_client_get(d.client, tl_client_next_entity(d.client, 0), i), args[i]);
    }
    close_duet(&d);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_game_may_declare_nothing),
        cmocka_unit_test(a_view_of_100000_entities_arrives_and_leaves),
        cmocka_unit_test(a_kind_of_64_fields_of_every_width_replicates),
        cmocka_unit_test(the_largest_command_goes_up_and_the_largest_entity_comes_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
