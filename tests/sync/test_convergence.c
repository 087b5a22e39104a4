// Whatever the world and the network do, each replica ends as its player's view, and never holds
// what it may not. The rig checks both.
#include "support/rig.h"

static peer_options random_options(tl_random *random, bool budgeted) {
    static const uint32_t packet_sizes[] = {64, 200, 0, 0, 65536};
    peer_options options = {.reliable = random_chance(random, 0.25)};
    options.packet_size = packet_sizes[tl_random_below(random, TL_COUNT_OF(packet_sizes))];
    // A whole view that never fits in a frame would never get to its digest.
    options.whole_view = random_chance(random, 0.4) && options.packet_size == 65536 && !budgeted;
    options.eyeless = random_chance(random, 0.1);
    options.link.delay = random_real(random, 0, 0.25);
    options.link.jitter = random_real(random, 0, 0.1);
    if (!options.reliable) {
        options.link.loss = random_int(random, 0, 4) / 10.0;
        options.link.duplication = random_int(random, 0, 2) / 10.0;
        options.link.reordering = random_int(random, 0, 3) / 10.0;
        bool narrow =
            random_chance(random, 0.3) && options.packet_size < 65536 && !options.whole_view;
        options.link.bandwidth = narrow ? random_real(random, 6000, 30000) : 0;
    }
    return options;
}

static void mend(test_peer *peer) {
    peer->paused = false;
    peer_set_link(peer, peer->options.link, peer->options.link);
    if (peer->cut) {
        peer_reconnect(peer);
    }
}

// Now and then a client stops, its link goes dark in one direction, or its transport is lost, for a
// few seconds. Some come back in time to resume, and some do not.
static void upset(test_peer *peer) {
    tl_random *random = &peer->rig->random;
    tl_conditions link = peer->options.link;
    tl_conditions dark = {.loss = 1};
    int action = random_int(random, 0, 399);
    if (action < 2) {
        peer->paused = true;
    } else if (action < 4 && !peer->options.reliable) {
        peer_set_link(peer, action == 2 ? dark : link, action == 2 ? link : dark);
    } else if (action < 14) {
        mend(peer);
    } else if (action < 17 && peer->options.account != 0) {
        peer_cut(peer, action > 14);
    }
}

// Some things grow too large for a packet, and some matter more than others.
static void exaggerate(test_rig *rig) {
    static tl_value scores[2000];
    tl_random *random = &rig->random;
    tl_entity entity = rig->entities.items[tl_random_below(random, rig->entities.count)];
    if (!tl_entity_exists(rig->world, entity)) {
        return;
    }
    int priority = random_int(random, -TL_MAX_PRIORITY, TL_MAX_PRIORITY);
    assert_ok(tl_entity_set_priority(rig->world, entity, priority, &error));
    if (tl_entity_kind(rig->world, entity) == THING && random_chance(random, 0.1)) {
        uint32_t count = (uint32_t)random_int(random, 500, TL_COUNT_OF(scores));
        for (uint32_t i = 0; i < count; i++) {
            scores[i] = tl_number(random_int(random, 0, 999));
        }
        set_field(rig->world, entity, SCORES, tl_list(scores, count));
    }
}

static void churn_crowd(test_rig *rig) {
    rig_churn(rig, 500, 50);
}

static void churn_few(test_rig *rig) {
    rig_churn(rig, 30, 50);
}

// A digest can be checked only when no packet before it is missing, so this mends the links.
static void assert_digests_agree(test_rig *rig) {
    for (size_t i = 0; i < rig->peers.count; i++) {
        peer_set_link(rig->peers.items[i], (tl_conditions){0}, (tl_conditions){0});
    }
    rig_run(rig, 2 * rig->settings->tick_rate);
    rig_settle(rig);
    for (size_t i = 0; i < rig->peers.count; i++) {
        const test_peer *peer = rig->peers.items[i];
        require(peer_is_connected(peer), "%s was dropped: %s", peer->name, peer->dropped.message);
        require(tl_client_get_stats(peer->client).digests_checked > 0, "%s checked no digest",
                peer->name);
    }
}

// Even seeds change the world in the tick rule, and odd ones between ticks.
static void converge(uint64_t seed, void (*churn)(test_rig *), int ticks) {
    static const double margins[] = {1, 1.1, 1.15};
    static const int rates[] = {20, 20, 60, 5, 120};
    tl_settings settings = {.tick_rate = rates[seed % 5],
                            .facing_bits = (int)(seed % 17),
                            .view_margin = margins[seed % 3]};
    static const tl_server_options budgets[] = {{0},
                                                {.max_budget = 1 << 20},
                                                {.max_budget = 12000},
                                                {.min_budget = 1024, .max_budget = 3000}};
    tl_server_options server = budgets[seed / 2 % 4];
    server.linger = 2;
    test_rig *rig = rig_create(&(rig_options){seed, .settings = settings, .server = server});
    rig->on_tick = seed % 2 == 0 ? churn : NULL;
    for (int tick = 0; tick < ticks; tick++) {
        if (tick % 10 == 0 && rig->peers.count < 3) {
            peer_options options = random_options(&rig->random, server.max_budget != 0);
            options.account = rig->peers.count;
            rig_connect(rig, &options);
        }
        for (size_t i = 0; i < rig->peers.count; i++) {
            if (rig->peers.items[i]->player != 0) {
                upset(rig->peers.items[i]);
            }
        }
        exaggerate(rig);
        if (rig->on_tick == NULL) {
            churn(rig);
        }
        rig_run(rig, 1);
    }
    rig->on_tick = NULL;
    for (size_t i = 0; i < rig->peers.count; i++) {
        mend(rig->peers.items[i]);
    }
    rig_hold(rig, 1);
    assert_digests_agree(rig);
    rig_destroy(rig);
}

static void few_converge(uint64_t seed) {
    converge(seed, churn_few, 400);
}

static void crowds_converge(uint64_t seed) {
    converge(seed, churn_crowd, 150);
}

TEST(replicas_of_a_few_busy_entities_converge) {
    check_seeds(32, few_converge);
}

TEST(replicas_of_hundreds_of_entities_converge) {
    check_seeds(6, crowds_converge);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replicas_of_a_few_busy_entities_converge),
        cmocka_unit_test(replicas_of_hundreds_of_entities_converge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
