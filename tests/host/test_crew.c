// A server on several threads.
#include "host/crew.h"
#include "support/rig.h"

#include "base/hash.h"

enum {
    PEERS = 40,
    HERD = 2500, // enough movers to be shared out
};

static void drive_herd(test_rig *rig, const tl_entity *herd, int tick) {
    for (int i = 0; i < HERD; i++) {
        if ((i + tick) % 40 > 5) {
            move_to(rig->world, herd[i], 200 + i % 50 + tick * 0.1, (i * 7 + tick * tick) % 90);
        }
    }
}

// Nothing is expected of a peer that does this, which saves the time of checking it.
static void pass_on(test_peer *peer, tl_netsim *link, tl_bytes packet) {
    assert_ok(tl_netsim_send(link, packet, peer->rig->now, &error));
}

// Every sixteenth peer is checked, and the others only answer. One of those watches the herd.
static uint64_t transcript_on(int threads, uint64_t seed) {
    tl_crew *crew = tl_crew_create(threads, NULL);
    assert_non_null(crew);
    test_rig *rig = rig_create(
        &(rig_options){seed, .settings.view_margin = 1.1, .server.workers = tl_crew_workers(crew)});
    for (int i = 0; i < PEERS; i++) {
        peer_options options = {
            .reliable = i % 3 == 0, .blind = i % 16 != 0, .account = (uint64_t)i + 1};
        options.link = options.reliable ? (tl_conditions){0} : link_of_seed((uint64_t)i % 8 + 2);
        rig_connect(rig, &options)->tamper = options.blind ? pass_on : NULL;
    }
    tl_entity herd[HERD];
    for (int i = 0; i < HERD; i++) {
        herd[i] = spawn_at(rig->world, ROCK, 200, 0);
    }
    for (int tick = 0; tick < 60; tick++) {
        if (rig->peers.items[1]->player != 0) {
            peer_look(rig->peers.items[1], (test_eye){0, 220, 40, 50});
        }
        drive_herd(rig, herd, tick);
        rig_churn(rig, HERD + 200, 70);
        rig_run(rig, 1);
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < PEERS; i++) {
        assert_true(rig->peers.items[i]->packets > 10);
        hash = tl_hash_word(hash, rig->peers.items[i]->transcript);
    }
    hash =
        tl_hash_word(hash, (uint64_t)tl_server_field_rate(rig->server, ROCK, TL_FIELD_POSE).bytes);
    rig_destroy(rig);
    tl_crew_destroy(crew);
    return hash;
}

static void send_the_same(uint64_t seed) {
    uint64_t alone = transcript_on(1, seed);
    assert_int_equal(transcript_on(2, seed), alone);
    assert_int_equal(transcript_on(5, seed), alone);
}

TEST(any_number_of_threads_sends_the_same_bytes) {
    check_seeds(2, send_the_same);
}

TEST(workers_that_cannot_be_had_are_refused) {
    assert_gives_nothing(TL_RANGE, "1 to 64 threads, not 0", tl_crew_create(0, &error));
    assert_gives_nothing(TL_RANGE, "not 65", tl_crew_create(TL_MAX_WORKERS + 1, &error));
    tl_world *world = sample_world(NULL, NULL);
    assert_gives_nothing(
        TL_RANGE, "at most 64 workers",
        tl_server_create(world, &(tl_server_options){.workers.count = 65}, &error));
    assert_gives_nothing(TL_INVALID, "need a function",
                         tl_server_create(world, &(tl_server_options){.workers.count = 2}, &error));
    sample_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_threads_sends_the_same_bytes),
        cmocka_unit_test(workers_that_cannot_be_had_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
