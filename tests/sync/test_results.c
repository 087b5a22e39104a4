// The results of commands: their bytes, their limits, and what a sender is told.
#include "support/sample.h"

#include "world/result.h"

#include <math.h>
#include <stdlib.h>
#include <tellus/client.h>
#include <tellus/server.h>

// NOLINTBEGIN(misc-no-recursion): as deep as a result

static void assert_same(tl_value actual, tl_value expected) {
    assert_int_equal(actual.tag, expected.tag);
    assert_int_equal(actual.count, expected.count);
    if (expected.tag < TL_VALUE_LIST) {
        assert_value(actual, expected);
        assert_true(actual.tag != TL_VALUE_TEXT || actual.text[actual.count] == '\0');
    }
    for (uint32_t i = 0; expected.tag >= TL_VALUE_LIST && i < expected.count; i++) {
        assert_same(tl_value_key(actual, i), tl_value_key(expected, i));
        assert_same(tl_value_item(actual, i), tl_value_item(expected, i));
    }
}

// NOLINTEND(misc-no-recursion)

// Whatever can be read must be fit to be a result. `expected` may be NULL.
static tl_status read_back(tl_bytes bytes, const tl_value *expected) {
    uint8_t *copy = exact_copy(bytes.data, bytes.size);
    tl_reader reader = {.bytes = {copy, bytes.size}};
    tl_pool pool = {0};
    tl_value value;
    tl_blob *block = NULL;
    tl_status status = tl_result_read(&reader, &pool, NULL, &value, &block, NULL);
    free(copy);
    assert_int_equal(block != NULL, status == TL_OK);
    if (status == TL_OK) {
        assert_ok(tl_result_check(value, &error));
        assert_same(value, expected != NULL ? *expected : value);
    }
    tl_blob_release(&pool, block);
    assert_int_equal(pool.lent, 0);
    tl_pool_free(&pool);
    return status;
}

static tl_status send_unchecked(tl_value value) {
    tl_writer writer = {.allocator = &(tl_allocator){0}};
    tl_result_write(&writer, value, NULL);
    assert_false(writer.failed);
    tl_status status = read_back(tl_writer_bytes(&writer), &value);
    tl_writer_free(&writer);
    return status;
}

static void assert_fit(tl_value value) {
    assert_ok(tl_result_check(value, &error));
    assert_int_equal(send_unchecked(value), TL_OK);
}

// The sender's check and the receiver's must agree.
static void assert_unfit(tl_status status, const char *words, tl_value value) {
    assert_fails(status, words, tl_result_check(value, &error));
    assert_int_equal(send_unchecked(value), TL_MALFORMED);
}

#define MEDLEY                                                                                    \
    MAP(tl_text("found"), LIST(tl_text("žluť"), tl_text(""), tl_none(), tl_list(NULL, 0)),        \
        tl_number(-2.5), MAP(tl_number(7), tl_bool(true), tl_text("no"), tl_bool(false)),         \
        tl_text("by"), tl_reference(UINT64_MAX), tl_text("empty"), tl_map(NULL, 0), tl_number(0), \
        LIST(tl_number(0x1p53 - 1), tl_number(1 - 0x1p53), tl_number(0x1p53), tl_number(-1e300),  \
             tl_number(5e-324)))

TEST(nested_values_of_every_sort_come_back) {
    assert_fit(MEDLEY);
    assert_fit(tl_none());
    assert_fit(tl_number(-1));
}

TEST(a_result_may_reach_each_limit_but_not_pass_it) {
    static char text[TL_MAX_RESULT_SIZE];
    static tl_value nones[TL_MAX_RESULT_SIZE / 16];
    memset(text, 'a', sizeof text);
    assert_fit(tl_text_sized(text, sizeof text - 16));
    assert_unfit(TL_FULL, "at most 65536 bytes", tl_text_sized(text, sizeof text - 15));
    assert_fit(tl_list(nones, TL_COUNT_OF(nones) - 1));
    assert_unfit(TL_FULL, "at most 65536 bytes", tl_list(nones, TL_COUNT_OF(nones)));
    assert_fit(MAP(tl_text_sized(text, 40000), tl_text_sized(text, 25488)));
    assert_unfit(TL_FULL, "at most", MAP(tl_text_sized(text, 40000), tl_text_sized(text, 25489)));

    tl_value nest[TL_MAX_RESULT_DEPTH + 2] = {tl_number(1)};
    for (size_t depth = 1; depth < TL_COUNT_OF(nest); depth++) {
        nest[depth] = tl_list(&nest[depth - 1], 1);
    }
    assert_fit(nest[TL_MAX_RESULT_DEPTH]);
    assert_unfit(TL_FULL, "16 deep", nest[TL_MAX_RESULT_DEPTH + 1]);
}

TEST(what_is_no_result_is_refused_at_both_ends) {
    assert_unfit(TL_RANGE, "NaN", LIST(tl_number(NAN)));
    assert_unfit(TL_RANGE, "infinity", MAP(tl_number(INFINITY), tl_none()));
    assert_unfit(TL_INVALID, "UTF-8", tl_text("\xC3"));
    assert_unfit(TL_INVALID, "zero byte", tl_text_sized("a\0b", 3));
    assert_unfit(TL_INVALID, "a key", MAP(tl_bool(true), tl_number(1)));
    assert_unfit(TL_INVALID, "a key", MAP(LIST(tl_number(1)), tl_number(1)));
    assert_unfit(TL_INVALID, "no sort of value 7", (tl_value){.tag = (tl_value_tag)7});
}

static void survives_damage(uint64_t seed) {
    tl_random random = {seed};
    uint8_t bytes[256] = {0};
    tl_writer writer = {.data = bytes, .capacity = sizeof bytes};
    tl_result_write(&writer, MEDLEY, NULL);
    size_t size = tl_writer_bytes(&writer).size;
    assert_int_equal(read_back((tl_bytes){bytes, seed % size}, NULL), TL_MALFORMED);
    for (int flips = 0; flips < 20; flips++) {
        bytes[tl_random_below(&random, size)] ^= (uint8_t)(1 << random_int(&random, 0, 7));
        tl_status status = read_back((tl_bytes){bytes, size}, NULL);
        assert_true(status == TL_OK || status == TL_MALFORMED);
    }
    random_fill(&random, bytes, sizeof bytes);
    tl_status status = read_back((tl_bytes){bytes, sizeof bytes}, NULL);
    assert_true(status == TL_OK || status == TL_MALFORMED);
}

TEST(bytes_cut_short_are_refused_and_damaged_ones_do_no_harm) {
    check_seeds(500, survives_damage);
}

// ---- From a rule to a client

enum {
    NEAR,
    FAR,
    HIDDEN,
    REMOVED,
    SPAWNED, // by the command itself
    ROCKS,
};

typedef struct stage {
    tl_value rocks[ROCKS];
    tl_client *client;
    uint32_t answers;
} stage;

static void look_from_origin(void *context, tl_world *world, tl_player player) {
    (void)context;
    assert_ok(tl_player_look_from(world, player, 0, 0, 0, &error));
}

// The first command has a result, the second is refused, and the third takes its result back.
static const char *reply(void *context, tl_world *world, tl_player player, int command,
                         const tl_value *args) {
    (void)player;
    (void)command;
    stage *self = context;
    self->rocks[SPAWNED] = tl_reference(spawn_at(world, ROCK, 4, 0));
    assert_ok(tl_world_reply(world, tl_text("an earlier call"), &error));
    assert_ok(tl_world_reply(world, MAP(tl_text("rocks"), tl_list(self->rocks, ROCKS)), &error));
    assert_fails(TL_RANGE, "NaN", tl_world_reply(world, tl_number(NAN), &error));
    if (args[0].number == 3) {
        assert_ok(tl_world_reply(world, tl_none(), &error));
    }
    return args[0].number == 2 ? "no" : NULL;
}

static void check_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    stage *self = context;
    assert_int_equal(sequence, ++self->answers);
    assert_int_equal(refusal != NULL, sequence == 2);
    if (sequence > 1) {
        assert_int_equal(result.tag, TL_VALUE_NONE);
        return;
    }
    tl_value rocks = tl_value_find(result, tl_text("rocks"));
    assert_int_equal(rocks.count, ROCKS);
    assert_about(tl_client_pose(self->client, tl_value_item(rocks, NEAR).entity).x, 1);
    assert_about(tl_client_pose(self->client, tl_value_item(rocks, SPAWNED).entity).x, 4);
    for (uint32_t rock = FAR; rock <= REMOVED; rock++) {
        assert_int_equal(tl_value_item(rocks, rock).tag, TL_VALUE_NONE);
    }
}

static void exchange(tl_server *server, tl_connection connection, tl_client *client, double now) {
    for (tl_bytes packet; tl_client_next_packet(client, now, &packet);) {
        assert_ok(tl_server_receive(server, connection, packet, &error));
    }
    assert_ok(tl_server_tick(server, &error));
    for (tl_output output; tl_server_next_output(server, &output);) {
        assert_ok(tl_client_receive(client, output.packet, now, &error));
    }
}

TEST(a_sender_gets_the_last_reply_with_only_the_entities_that_it_sees) {
    stage self = {0};
    tl_rules rules = {.context = &self, .join = look_from_origin, .command = reply};
    tl_world *world = sample_world(NULL, &(tl_world_options){.rules = rules});
    for (int rock = NEAR; rock <= REMOVED; rock++) {
        self.rocks[rock] = tl_reference(spawn_at(world, ROCK, rock == FAR ? 900 : 1 + rock, 0));
    }
    assert_ok(tl_entity_show(world, self.rocks[HIDDEN].entity, 0, TL_SHOW_NEVER, &error));
    assert_ok(tl_entity_remove(world, self.rocks[REMOVED].entity, &error));
    assert_fails(TL_REFUSED, "only a command's rule", tl_world_reply(world, tl_none(), &error));

    tl_server *server = tl_server_create(world, NULL, NULL);
    tl_connection connection = tl_server_accept(server, NULL, NULL);
    tl_client_callbacks callbacks = {.context = &self, .answer = check_answer};
    self.client = tl_client_create(&(tl_client_options){.callbacks = callbacks}, NULL);
    for (int tick = -10; tick < 20; tick++) {
        if (tick >= 1 && tick <= 3) {
            assert_true(tl_client_send(self.client, COUNT, VALUES(tl_number(tick)), NULL) != 0);
        }
        exchange(server, connection, self.client, 1 + tick / 20.0);
    }
    assert_int_equal(self.answers, 3);
    tl_client_destroy(self.client);
    tl_server_destroy(server);
    sample_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_values_of_every_sort_come_back),
        cmocka_unit_test(a_result_may_reach_each_limit_but_not_pass_it),
        cmocka_unit_test(what_is_no_result_is_refused_at_both_ends),
        cmocka_unit_test(bytes_cut_short_are_refused_and_damaged_ones_do_no_harm),
        cmocka_unit_test(a_sender_gets_the_last_reply_with_only_the_entities_that_it_sees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
