// Reliable messages, from one channel to another.
#include "base/pool.h"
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
    end opened = {{&library, .least_patience = 0.05, .most = 2000},
                  .link = tl_netsim_create(seed, NULL, NULL)};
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
        uint8_t bytes[1200];
        size_t size = (size_t)random_int(random, 24, 1200);
        tl_writer writer = {.data = bytes, .capacity = size};
        assert_true(tl_channel_write(&from->channel, &writer, 8 * size, UINT64_MAX));
        assert_false(writer.failed);
        assert_ok(tl_netsim_send(from->link, tl_writer_bytes(&writer), now, &error));
    }
    for (tl_reader reader = {0}; tl_netsim_receive(from->link, now, &reader.bytes);
         reader.bits = 0) {
        assert_true(tl_channel_read(&to->channel, &reader));
        assert_true(tl_expect_end(&reader));
    }
    tl_bytes message;
    while (tl_channel_peek(&to->channel, &message) == TL_OK && !random_chance(random, 0.001)) {
        uint8_t room[2000];
        tl_bytes expected = message_of(to->taken++, room);
        assert_int_equal(message.size, expected.size);
        assert_memory_equal(message.data, expected.data, message.size);
        tl_channel_take(&to->channel, message);
    }
}

static void messages_arrive(uint64_t seed) {
    tl_random random = {seed};
    tl_conditions bad = {0.05, 0.05, 0.1 * (double)(seed % 5), 0.2, 0.2, 0};
    end a = open_end(2 * seed, bad);
    end b = open_end(2 * seed + 1, bad);
    for (int tick = 0; a.posted < 70000 || b.taken < a.posted || a.taken < b.posted; tick++) {
        assert_true(tick < 50000);
        if (a.posted < 70000 && a.posted - b.taken < 6000) {
            post(&a, random_chance(&random, 0.002) ? 5000 : random_int(&random, 0, 60));
            post(&b, random_int(&random, 0, 2));
        }
        exchange(&a, &b, tick * 0.05, &random);
        exchange(&b, &a, tick * 0.05, &random);
    }
    close_end(&a);
    close_end(&b);
}

TEST(messages_arrive_once_and_in_order_in_both_directions) {
    check_seeds(5, messages_arrive);
}

// Returns the bytes that it takes to move so many, in messages of a megabyte.
static size_t move(end *from, end *to, size_t megabytes, uint64_t seed) {
    static uint8_t large[1 << 20];
    tl_random random = {seed};
    size_t spent = 0;
    to->channel.most = sizeof large;
    for (int tick = 0; to->taken < megabytes; tick++) {
        double now = tick * 0.05;
        assert_true(now < 30.0 * (double)megabytes);
        if (from->posted == to->taken) {
            random_fill(&random, large, sizeof large);
            assert_true(tl_channel_post(&from->channel, (tl_bytes){large, sizeof large}));
            from->posted++;
        }
        for (int turn = 0; turn < 2; turn++) {
            end *sender = turn == 0 ? from : to;
            end *receiver = turn == 0 ? to : from;
            while (tl_channel_poll(&sender->channel, now, UINT64_MAX) || sender->channel.owes_ack) {
                uint8_t bytes[1200];
                tl_writer writer = {.data = bytes, .capacity = sizeof bytes};
                assert_true(tl_channel_write(&sender->channel, &writer, 8 * 1200, UINT64_MAX));
                assert_ok(tl_netsim_send(sender->link, tl_writer_bytes(&writer), now, &error));
                spent += writer.bits / 8;
            }
            for (tl_reader reader = {0}; tl_netsim_receive(sender->link, now, &reader.bytes);
                 reader.bits = 0) {
                assert_true(tl_channel_read(&receiver->channel, &reader));
            }
        }
        tl_bytes message;
        if (tl_channel_peek(&to->channel, &message) == TL_OK) {
            assert_true(tl_bytes_equal(message, (tl_bytes){large, sizeof large}));
            tl_channel_take(&to->channel, message);
            to->taken++;
        }
    }
    return spent;
}

// Offsets on the wire wrap at 16 MiB.
TEST(only_what_is_lost_is_sent_again_however_long_the_stream) {
    end a = open_end(1, (tl_conditions){.delay = 0.05, .loss = 0.2});
    end b = open_end(2, (tl_conditions){.delay = 0.05});
    assert_in_range(move(&a, &b, 20, 1), 24 << 20, 26 << 20); // 20 / 0.8, give or take
    close_end(&a);
    close_end(&b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_arrive_once_and_in_order_in_both_directions),
        cmocka_unit_test(only_what_is_lost_is_sent_again_however_long_the_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
