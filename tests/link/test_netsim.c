#include "base/hash.h"
#include "support/check.h"
#include "support/heap.h"

#include <math.h>
#include <string.h>
#include <tellus/netsim.h>

enum {
    PACKETS = 4000,
    PACKET_SIZE = 100,
};

#define INTERVAL 0.001

typedef struct outcome {
    int arrivals;
    int distinct;
    int overtaken;
    double least_delay;
    double most_delay;
    uint64_t history; // a hash of what arrived when
} outcome;

static test_heap heap;

static tl_netsim *make_link(uint64_t seed, tl_conditions conditions) {
    heap = (test_heap){0};
    tl_allocator allocator = heap_allocator(&heap);
    tl_netsim *link = tl_netsim_create(seed, &allocator, NULL);
    assert_non_null(link);
    assert_ok(tl_netsim_set(link, &conditions, &error));
    return link;
}

static void destroy_link(tl_netsim *link) {
    tl_netsim_destroy(link);
    assert_int_equal(heap.blocks, 0);
}

static tl_status send_number(tl_netsim *link, int number, double now) {
    uint8_t packet[PACKET_SIZE];
    memset(packet, number & 255, sizeof packet);
    memcpy(packet, &number, sizeof number);
    return tl_netsim_send(link, (tl_bytes){packet, sizeof packet}, now, NULL);
}

// The number in the next packet, or -1.
static int receive_number(tl_netsim *link, double now) {
    tl_bytes packet;
    int number = -1;
    if (tl_netsim_receive(link, now, &packet)) {
        assert_int_equal(packet.size, PACKET_SIZE);
        memcpy(&number, packet.data, sizeof number);
        assert_int_equal(packet.data[PACKET_SIZE - 1], number & 255);
    }
    return number;
}

// Sends a packet each INTERVAL, and listens as often until a second after the last.
static outcome observe(uint64_t seed, tl_conditions conditions) {
    tl_netsim *link = make_link(seed, conditions);
    outcome seen = {.least_delay = INFINITY};
    bool arrived[PACKETS] = {0};
    int highest = 0;
    for (int step = 0; step < PACKETS + 1000; step++) {
        double now = step * INTERVAL;
        if (step < PACKETS) {
            assert_int_equal(send_number(link, step, now), TL_OK);
        }
        for (int number = receive_number(link, now); number >= 0;
             number = receive_number(link, now)) {
            seen.arrivals++;
            seen.distinct += !arrived[number];
            seen.overtaken += number < highest;
            seen.least_delay = fmin(seen.least_delay, (step - number) * INTERVAL);
            seen.most_delay = fmax(seen.most_delay, (step - number) * INTERVAL);
            seen.history = tl_hash_word(seen.history, (uint64_t)step << 32 | (uint64_t)number);
            arrived[number] = true;
            highest = TL_MAX(highest, number);
        }
    }
    destroy_link(link);
    return seen;
}

static void assert_all_in_order(outcome seen) {
    assert_int_equal(seen.arrivals, PACKETS);
    assert_int_equal(seen.distinct, PACKETS);
    assert_int_equal(seen.overtaken, 0);
}

TEST(a_perfect_link_delivers_at_once) {
    outcome seen = observe(1, (tl_conditions){0});
    assert_all_in_order(seen);
    assert_about(seen.most_delay, 0);
}

TEST(delay_is_exact) {
    outcome seen = observe(1, (tl_conditions){.delay = 0.05});
    assert_all_in_order(seen);
    assert_about(seen.least_delay, 0.05);
    assert_about(seen.most_delay, 0.05);
}

TEST(jitter_adds_delay_and_keeps_the_order) {
    outcome seen = observe(1, (tl_conditions){.delay = 0.05, .jitter = 0.01});
    assert_all_in_order(seen);
    assert_near(seen.least_delay, 0.0525, 0.0025);
    assert_about(seen.most_delay, 0.06);
}

TEST(loss_and_duplication_follow_their_chances) {
    outcome lossy = observe(1, (tl_conditions){.loss = 0.25});
    assert_near(lossy.distinct, PACKETS * 0.75, 110);
    assert_int_equal(lossy.arrivals, lossy.distinct);
    assert_int_equal(observe(1, (tl_conditions){.loss = 1}).arrivals, 0);

    outcome doubled = observe(1, (tl_conditions){.duplication = 0.25});
    assert_int_equal(doubled.distinct, PACKETS);
    assert_near(doubled.arrivals, PACKETS * 1.25, 110);
}

TEST(reordering_holds_some_packets_back) {
    outcome seen = observe(1, (tl_conditions){.reordering = 0.25});
    assert_int_equal(seen.distinct, PACKETS);
    assert_near(seen.overtaken, PACKETS * 0.25, 110);
    assert_near(seen.most_delay, 0.195, 0.0051);
}

TEST(a_narrow_line_queues_and_then_drops) {
    double offered = PACKET_SIZE / INTERVAL;
    assert_all_in_order(observe(1, (tl_conditions){.bandwidth = offered}));

    outcome seen = observe(1, (tl_conditions){.bandwidth = offered / 4});
    assert_near(seen.arrivals, (PACKETS + 0.25 / INTERVAL) / 4, 2);
    assert_about(seen.least_delay, 4 * INTERVAL);
    assert_about(seen.most_delay, 0.25 + 4 * INTERVAL);
    assert_int_equal(seen.overtaken, 0);
}

TEST(the_seed_decides_everything) {
    tl_conditions bad = {0.1, 0.05, 0.1, 0.1, 0.1, 90000};
    assert_int_equal(observe(7, bad).history, observe(7, bad).history);
    assert_int_not_equal(observe(7, bad).history, observe(8, bad).history);
}

TEST(senseless_figures_are_refused_and_change_nothing) {
    tl_netsim *link = make_link(1, (tl_conditions){.delay = 1});
    assert_fails(TL_RANGE, "delay", tl_netsim_set(link, &(tl_conditions){.delay = -1}, &error));
    assert_fails(TL_RANGE, "jitter", tl_netsim_set(link, &(tl_conditions){.jitter = NAN}, &error));
    assert_fails(TL_RANGE, "loss", tl_netsim_set(link, &(tl_conditions){.loss = 5}, &error));
    assert_int_equal(tl_netsim_set(link, &(tl_conditions){.duplication = NAN}, NULL), TL_RANGE);
    assert_int_equal(tl_netsim_set(link, &(tl_conditions){.reordering = -1}, NULL), TL_RANGE);
    assert_int_equal(tl_netsim_set(link, &(tl_conditions){.bandwidth = INFINITY}, NULL), TL_RANGE);
    assert_int_equal(send_number(link, 1, NAN), TL_RANGE);
    assert_int_equal(send_number(link, 2, -5), TL_OK);
    assert_int_equal(receive_number(link, -4.5), -1);
    assert_int_equal(receive_number(link, -4), 2);
    destroy_link(link);
}

TEST(a_received_packet_outlasts_later_sends) {
    tl_netsim *link = make_link(1, (tl_conditions){0});
    tl_bytes packet;
    assert_ok(tl_netsim_send(link, (tl_bytes){0}, 0, &error));
    assert_true(tl_netsim_receive(link, 0, &packet));
    assert_int_equal(packet.size, 0);
    assert_int_equal(send_number(link, 1, 0), TL_OK);
    assert_true(tl_netsim_receive(link, 0, &packet));
    assert_int_equal(send_number(link, 2, 0), TL_OK);
    assert_int_equal(packet.data[PACKET_SIZE - 1], 1);
    destroy_link(link);
}

TEST(memory_may_run_out_and_a_steady_link_needs_none) {
    for (size_t granted = 0; granted < 2; granted++) {
        tl_netsim *link = make_link(1, (tl_conditions){0});
        heap_refuse(&heap, granted, 1);
        assert_int_equal(send_number(link, 0, 0), TL_NO_MEMORY);
        size_t requests = 0;
        for (int number = 1; number < 100; number++) {
            requests = number < 10 ? heap.requests : requests;
            assert_int_equal(send_number(link, number, 0), TL_OK);
            assert_int_equal(receive_number(link, 0), number);
        }
        assert_int_equal(heap.requests, requests);
        destroy_link(link);
    }
    tl_allocator allocator = heap_allocator(&heap);
    heap_refuse(&heap, 0, 1);
    assert_gives_nothing(TL_NO_MEMORY, "memory", tl_netsim_create(1, &allocator, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_perfect_link_delivers_at_once),
        cmocka_unit_test(delay_is_exact),
        cmocka_unit_test(jitter_adds_delay_and_keeps_the_order),
        cmocka_unit_test(loss_and_duplication_follow_their_chances),
        cmocka_unit_test(reordering_holds_some_packets_back),
        cmocka_unit_test(a_narrow_line_queues_and_then_drops),
        cmocka_unit_test(the_seed_decides_everything),
        cmocka_unit_test(senseless_figures_are_refused_and_change_nothing),
        cmocka_unit_test(a_received_packet_outlasts_later_sends),
        cmocka_unit_test(memory_may_run_out_and_a_steady_link_needs_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
