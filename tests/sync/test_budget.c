// Links that cannot carry all the news: how much is sent, and what goes first.
#include "support/rig.h"

#include <math.h>
#include <string.h>

static test_rig *rig_with_budget(uint64_t seed, uint32_t bytes) {
    return rig_create(&(rig_options){seed, .server = {.min_budget = bytes, .max_budget = bytes}});
}

// The nth of `count` places that cover the view evenly, from its middle outwards.
static tl_pose place_of(size_t n, size_t count) {
    double distance = 49 * sqrt(((double)n + 0.5) / (double)count);
    return (tl_pose){.x = distance * cos(2.4 * (double)n), .y = distance * sin(2.4 * (double)n)};
}

static void spawn_crowd(test_rig *rig, size_t count) {
    for (size_t n = 0; n < count; n++) {
        rig_spawn(rig, ROCK, place_of(n, count).x, place_of(n, count).y);
    }
}

// Each one's hit points tell when it last changed.
static void jostle(test_rig *rig) {
    size_t count = rig->entities.count - 1;
    for (size_t n = 0; n < count; n++) {
        tl_entity rock = rig->entities.items[n + 1];
        tl_pose home = place_of(n, count);
        if (tl_entity_exists(rig->world, rock)) {
            move_to(rig->world, rock, home.x + random_real(&rig->random, 0, 0.5), home.y);
            set_field(rig->world, rock, HP, tl_number((double)(tl_world_tick(rig->world) % 1000)));
        }
    }
}

static int ticks_behind(const test_peer *peer, tl_entity entity) {
    uint64_t then = (uint64_t)peer_get(peer, entity, HP).number;
    return (int)((tl_world_tick(peer->rig->world) - then) % 1000);
}

static void remove_more_than_fits(uint64_t seed) {
    test_rig *rig = rig_with_budget(seed, 1024);
    test_peer *peer = rig_connect(rig, &(peer_options){.link = link_of_seed(seed)});
    spawn_crowd(rig, 800);
    rig_settle(rig);
    rig->on_tick = jostle;
    for (size_t serial = 1; serial <= 800; serial += 2) {
        assert_ok(tl_entity_remove(rig->world, rig->entities.items[serial], &error));
    }
    size_t bytes = peer->bytes;
    rig_run(rig, 2);
    assert_in_range(peer->bytes - bytes, 1, 400);
    for (int waited = 0; peer->leaves < 400; waited++) {
        assert_true(waited < 400);
        rig_run(rig, 1);
    }
    assert_int_equal(tl_client_entity_count(peer->client), 400);
    rig->on_tick = NULL;
    rig_settle(rig);
    rig_destroy(rig);
}

TEST(scenario_15_a_removal_that_does_not_fit_the_budget_is_not_retired_unsent) {
    check_seeds(5, remove_more_than_fits);
}

// ---- A large first view. The rig's oracle would take minutes over this, so it has a plain link.

typedef struct newcomer {
    tl_client *client;
    size_t entered;
    double displacement; // from the order of distance, in all
    double worst;
} newcomer;

// What is lost comes a few round trips late, in which the view grows by some thousands.
static void note_entry(void *context, tl_entity id) {
    newcomer *self = context;
    tl_pose pose = tl_client_pose(self->client, id);
    double rank = (pose.x * pose.x + pose.y * pose.y) / (49 * 49) * 100000;
    double displacement = fabs(rank - (double)self->entered++);
    self->displacement += displacement;
    self->worst = TL_MAX(self->worst, displacement);
}

static void join_a_multitude(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){seed, .server.max_budget = 2 << 20});
    for (size_t n = 0; n < 100000; n++) {
        tl_pose place = place_of(n * 7919 % 100000, 100000);
        spawn_at(rig->world, ROCK, place.x, place.y);
    }
    tl_conditions link = link_of_seed(seed);
    link.bandwidth = 100000;
    tl_netsim *down = tl_netsim_create(seed, NULL, NULL);
    tl_netsim *up = tl_netsim_create(seed + 1, NULL, NULL);
    assert_ok(tl_netsim_set(down, &link, &error));
    assert_ok(tl_netsim_set(up, &link, &error));
    newcomer self = {0};
    self.client =
        tl_client_create(&(tl_client_options){.callbacks = {&self, .enter = note_entry}}, NULL);
    tl_connection connection = tl_server_accept(rig->server, NULL, NULL);
    size_t early_memory = 0;
    for (int tick = 0; self.entered < 100000; tick++) {
        double now = tick * 0.05;
        assert_true(now < 90);
        tl_bytes packet;
        while (tl_client_next_packet(self.client, now, &packet)) {
            assert_ok(tl_netsim_send(up, packet, now, &error));
        }
        while (tl_netsim_receive(up, now, &packet)) {
            assert_ok(tl_server_receive(rig->server, connection, packet, &error));
        }
        assert_ok(tl_server_tick(rig->server, &error));
        for (tl_output output; tl_server_next_output(rig->server, &output);) {
            assert_in_range(output.packet.size, 1, 1200);
            assert_ok(tl_netsim_send(down, output.packet, now, &error));
        }
        while (tl_netsim_receive(down, now, &packet)) {
            assert_ok(tl_client_receive(self.client, packet, now, &error));
        }
        early_memory = self.entered < 25000 ? rig->heap.bytes : early_memory;
    }
    assert_in_range(self.displacement / 100000, 0, 2000);
    assert_in_range(self.worst, 0, 20000);
    assert_in_range(rig->heap.bytes, 0, early_memory + (256 << 10));
    assert_int_equal(tl_client_entity_count(self.client), 100000);
    tl_client_destroy(self.client);
    tl_netsim_destroy(down);
    tl_netsim_destroy(up);
    rig_destroy(rig);
}

TEST(scenario_16_a_view_of_100000_comes_over_a_narrow_link_nearest_first) {
    check_seeds(2, join_a_multitude);
}

// ---- A shortage that never ends

static void never_have_enough(uint64_t seed) {
    enum {
        CROWD = 300,
        TICKS = 900
    };
    test_rig *rig = rig_with_budget(seed, 4000);
    bool reliable = seed % 5 == 2;
    tl_conditions link = reliable ? (tl_conditions){.delay = 0.05} : link_of_seed(seed);
    test_peer *peer = rig_connect(rig, &(peer_options){link, .reliable = reliable});
    spawn_crowd(rig, CROWD);
    const tl_entity *rocks = rig->entities.items + 1;
    enum {
        NEAR,
        FAR,
        FAVOURED,
        SLIGHTED,
        WATCHED
    };
    tl_entity watched[] = {rocks[0], rocks[CROWD - 1], rocks[CROWD - 2], rocks[CROWD - 3]};
    assert_ok(tl_entity_set_priority(rig->world, watched[FAVOURED], 3, &error));
    assert_ok(tl_entity_set_priority(rig->world, watched[SLIGHTED], -2, &error));
    rig_settle(rig);
    rig->on_tick = jostle;
    size_t bytes = peer->bytes;
    int updates[WATCHED] = {0};
    double last[WATCHED] = {0};
    for (int tick = 0; tick < TICKS; tick++) {
        rig_run(rig, 1);
        for (int i = 0; i < WATCHED; i++) {
            updates[i] += peer_get(peer, watched[i], HP).number != last[i];
            last[i] = peer_get(peer, watched[i], HP).number;
        }
    }
    assert_near((double)(peer->bytes - bytes), 4000 * TICKS / 20.0, 2000);
    assert_true(updates[NEAR] > 8 * updates[FAR]);
    assert_true(updates[FAVOURED] > 3 * updates[FAR]);
    assert_true(updates[FAR] > 2 * updates[SLIGHTED]);
    assert_true(updates[SLIGHTED] >= 5);
    for (int n = 0; n < CROWD; n++) {
        assert_in_range(ticks_behind(peer, rocks[n]), 0, 200);
    }
    rig->on_tick = NULL;
    rig_settle(rig);
    rig_destroy(rig);
}

TEST(scenario_19_low_priority_is_late_but_never_starved) {
    check_seeds(5, never_have_enough);
}

static void chatter(test_rig *rig) {
    char speech[1000];
    memset(speech, 'a', sizeof speech);
    tl_value args[] = {tl_text_sized(speech, sizeof speech)};
    assert_ok(tl_world_emit(rig->world, (tl_audience){.tag = TL_TO_ALL}, CHAT, args, &error));
    jostle(rig);
}

TEST(more_events_than_the_budget_carries_do_not_shut_out_state) {
    test_rig *rig = rig_with_budget(1, 4000);
    test_peer *peer = rig_connect(rig, NULL);
    spawn_crowd(rig, 10);
    rig_settle(rig);
    rig->on_tick = chatter;
    rig_run(rig, 200);
    assert_in_range(peer->bytes, 38000, 44000);
    assert_in_range(ticks_behind(peer, rig->entities.items[10]), 0, 10);
    rig_destroy(rig);
}

// ---- Following the link

typedef struct trial {
    double sent;  // bytes a second
    double delay; // seconds by which the newest packet is old, on average
} trial;

static trial measure(test_peer *peer, int settling_seconds) {
    rig_run(peer->rig, 20 * settling_seconds);
    size_t bytes = peer->bytes;
    double delay = 0;
    for (int tick = 0; tick < 200; tick++) {
        rig_run(peer->rig, 1);
        delay += (double)(tl_world_tick(peer->rig->world) - tl_client_tick(peer->client)) / 20;
    }
    return (trial){(double)(peer->bytes - bytes) / 10, delay / 200};
}

static double pipe_bandwidth;
static double pipe_busy_until;

// A reliable transport queues without end, and so is given a link of its own.
static void queue_deeply(test_peer *peer, tl_netsim *link, tl_bytes packet) {
    double now = peer->rig->now;
    if (link == peer->down) {
        pipe_busy_until = TL_MAX(pipe_busy_until, now) + (double)packet.size / pipe_bandwidth;
        now = pipe_busy_until;
    }
    tl_conditions wait = {.delay = 0.05 + now - peer->rig->now};
    assert_ok(tl_netsim_set(link, &wait, &error));
    assert_ok(tl_netsim_send(link, packet, peer->rig->now, &error));
}

static void narrow_to(test_peer *peer, double bandwidth) {
    tl_conditions down = peer->options.link;
    down.bandwidth = peer->options.reliable ? 0 : bandwidth;
    pipe_bandwidth = bandwidth;
    peer_set_link(peer, down, peer->options.link);
}

static void follow_the_link(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){seed, .server.max_budget = 2 << 20});
    bool reliable = seed % 6 == 0;
    tl_conditions link = reliable ? (tl_conditions){0} : link_of_seed(seed);
    test_peer *peer = rig_connect(rig, &(peer_options){link, .reliable = reliable, .blind = true});
    pipe_busy_until = 0;
    peer->tamper = reliable ? queue_deeply : NULL;
    spawn_crowd(rig, 600);
    rig->on_tick = jostle;
    narrow_to(peer, 1e7);
    trial wide = measure(peer, 5);
    assert_true(wide.sent > 25000);

    narrow_to(peer, 10000);
    trial narrow = measure(peer, 10);
    narrow_to(peer, 1e7);
    trial again = measure(peer, 10);
    assert_in_range(narrow.sent, 6000, 11500 / (1 - link.loss));
    assert_true(narrow.delay < 0.5);
    assert_true(again.sent > 0.9 * wide.sent);
    rig_destroy(rig);
}

TEST(the_budget_follows_the_link_whatever_it_loses_by_chance) {
    check_seeds(6, follow_the_link);
}

TEST(a_way_that_becomes_longer_is_not_taken_for_a_queue) {
    test_rig *rig = rig_create(&(rig_options){.server.max_budget = 2 << 20});
    test_peer *peer = rig_connect(rig, &(peer_options){.blind = true});
    spawn_crowd(rig, 500);
    rig->on_tick = jostle;
    trial before = measure(peer, 1);
    peer_set_link(peer, (tl_conditions){.delay = 0.3}, (tl_conditions){0});
    assert_true(measure(peer, 5).sent > 0.9 * before.sent);
    rig_destroy(rig);
}

// Large packets far apart would earn acks too seldom for the link ever to be judged again.
TEST(a_budget_that_has_fallen_recovers_although_messages_are_waiting) {
    test_rig *rig = rig_create(&(rig_options){.server.max_budget = 2 << 20});
    test_peer *peer = rig_connect(rig, &(peer_options){.reliable = true, .packet_size = 16384});
    pipe_busy_until = 0;
    peer->tamper = queue_deeply;
    rig->on_tick = chatter;
    narrow_to(peer, 1e7);
    assert_true(measure(peer, 1).sent > 19000);
    narrow_to(peer, 3000);
    assert_true(measure(peer, 30).sent < 8000);
    narrow_to(peer, 1e7);
    pipe_busy_until = 0;
    assert_true(measure(peer, 30).sent > 19000);
    rig_destroy(rig);
}

// A client cannot tell a long silence from a lost transport.
TEST(one_who_is_paying_off_a_large_entity_still_hears_something_every_second) {
    static tl_value scores[2000];
    for (size_t i = 0; i < TL_COUNT_OF(scores); i++) {
        scores[i] = tl_number((double)(i * 7919 % 1000));
    }
    test_rig *rig = rig_with_budget(1, 1024);
    test_peer *peer = rig_connect(rig, &(peer_options){.reliable = true, .packet_size = 16384});
    rig_settle(rig);
    set_field(rig->world, rig_spawn(rig, THING, 0, 0), SCORES,
              tl_list(scores, TL_COUNT_OF(scores)));
    for (int second = 0; second < 5; second++) {
        size_t packets = peer->packets;
        rig_run(rig, 20);
        assert_true(peer->packets > packets);
    }
    rig_settle(rig);
    rig_destroy(rig);
}

// In a quiet world, the ack that goes with a command is of a packet from long before.
static void click_now_and_then(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){seed, .server.max_budget = 2 << 20});
    bool reliable = seed % 5 == 2;
    tl_conditions link = reliable ? (tl_conditions){.delay = 0.025} : link_of_seed(seed);
    test_peer *peer = rig_connect(rig, &(peer_options){link, .reliable = reliable});
    rig_settle(rig);
    for (int click = 0; click < 30; click++) {
        rig_run(rig, random_int(&rig->random, 10, 30));
        peer_count(peer);
    }
    rig_run(rig, 3);
    size_t bytes = peer->bytes;
    spawn_crowd(rig, 3000);
    rig_run(rig, 5);
    assert_in_range(peer->bytes - bytes, 16 << 10, 64 << 10);
    rig_destroy(rig);
}

TEST(late_acks_on_an_idle_link_do_not_cost_it_its_budget) {
    check_seeds(10, click_now_and_then);
}

TEST(a_budget_out_of_range_is_named) {
    tl_world *world = sample_world(NULL, NULL);
    tl_error error;
    assert_null(tl_server_create(world, &(tl_server_options){.max_budget = 100}, &error));
    assert_non_null(strstr(error.message, "at least 1024"));
    tl_server_options crossed = {.min_budget = 9000, .max_budget = 8000};
    assert_null(tl_server_create(world, &crossed, &error));
    assert_non_null(strstr(error.message, "(9000)"));
    sample_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenario_15_a_removal_that_does_not_fit_the_budget_is_not_retired_unsent),
        cmocka_unit_test(scenario_16_a_view_of_100000_comes_over_a_narrow_link_nearest_first),
        cmocka_unit_test(scenario_19_low_priority_is_late_but_never_starved),
        cmocka_unit_test(more_events_than_the_budget_carries_do_not_shut_out_state),
        cmocka_unit_test(the_budget_follows_the_link_whatever_it_loses_by_chance),
        cmocka_unit_test(a_way_that_becomes_longer_is_not_taken_for_a_queue),
        cmocka_unit_test(a_budget_out_of_range_is_named),
        cmocka_unit_test(late_acks_on_an_idle_link_do_not_cost_it_its_budget),
        cmocka_unit_test(a_budget_that_has_fallen_recovers_although_messages_are_waiting),
        cmocka_unit_test(one_who_is_paying_off_a_large_entity_still_hears_something_every_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
