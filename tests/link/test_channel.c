// Reliable messages, from one channel to another.
#include "link/channel.h"
#include "support/check.h"

#include <tellus/netsim.h>

static const tl_allocator library = {0};

typedef struct end {
    tl_channel channel;
    tl_netsim *link; // outwards
    uint32_t posted;
    uint32_t taken;
} end;

static end open_end(uint64_t seed, tl_conditions conditions) {
    end opened = {{&library, .patience = 0.2}, .link = tl_netsim_create(seed, NULL, NULL)};
    assert_ok(tl_netsim_set(opened.link, &conditions, &error));
    return opened;
}

static void close_end(end *closing) {
    tl_channel_free(&closing->channel);
    tl_netsim_destroy(closing->link);
}

// A message's bytes follow from its number. Some are empty, and some larger than a packet.
static tl_bytes message_of(uint32_t number, uint8_t room[2000]) {
    tl_random random = {number};
    size_t size = tl_random_below(&random, number % 1000 == 7 ? 2000 : 6);
    random_fill(&random, room, size);
    return (tl_bytes){room, size};
}

static void post(end *from, int count) {
    uint8_t room[2000];
    for (int i = 0; i < count; i++) {
        assert_true(tl_channel_post(&from->channel, message_of(from->posted++, room)));
    }
}

// The receiver now and then has no room for a message, and leaves it to come again.
static void exchange(end *from, end *to, double now, tl_random *random) {
    while (tl_channel_poll(&from->channel, now, UINT64_MAX) || from->channel.owes_ack) {
        uint8_t bytes[2100];
        tl_writer writer = {.data = bytes, .capacity = sizeof bytes};
        assert_true(tl_channel_write(&from->channel, &writer, 8 * 1200, UINT64_MAX));
        assert_false(writer.failed);
        assert_ok(tl_netsim_send(from->link, tl_writer_bytes(&writer), now, &error));
    }
    for (tl_reader reader = {0}; tl_netsim_receive(from->link, now, &reader.bytes);
         reader.bits = 0) {
        tl_delivery delivery = tl_channel_read(&to->channel, &reader);
        assert_true(tl_expect_end(&reader));
        tl_bytes message;
        while (tl_channel_peek(&to->channel, &delivery, &message) &&
               !random_chance(random, 0.001)) {
            uint8_t room[2000];
            tl_bytes expected = message_of(to->taken++, room);
            assert_int_equal(message.size, expected.size);
            assert_memory_equal(message.data, expected.data, message.size);
            tl_channel_take(&to->channel);
        }
    }
}

// There are more messages than their numbers on the wire can count.
static void messages_arrive(uint64_t seed) {
    tl_random random = {seed};
    tl_conditions bad = {0.05, 0.05, 0.1 * (double)(seed % 4), 0.2, 0.2, 0};
    end a = open_end(2 * seed, bad);
    end b = open_end(2 * seed + 1, bad);
    for (int tick = 0;
         a.posted < 70000 || tl_channel_backlog(&a.channel) + tl_channel_backlog(&b.channel) > 0;
         tick++) {
        assert_true(tick < 50000);
        if (a.posted < 70000 && a.posted - b.taken < 6000) {
            post(&a, random_chance(&random, 0.002) ? 5000 : random_int(&random, 0, 60));
            post(&b, random_int(&random, 0, 2));
        }
        exchange(&a, &b, tick * 0.05, &random);
        exchange(&b, &a, tick * 0.05, &random);
    }
    assert_int_equal(b.taken, a.posted);
    assert_int_equal(a.taken, b.posted);
    close_end(&a);
    close_end(&b);
}

TEST(messages_arrive_once_and_in_order_in_both_directions) {
    check_seeds(4, messages_arrive);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_arrive_once_and_in_order_in_both_directions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
