// Viewers who see the same share the work of telling them. None may be the worse for it.
#include "support/rig.h"
#include "sync/server.h"

#include <math.h>

enum {
    TICK_RATE = 3, // and so the distance between peers whose digests fall on the same ticks
    PEERS = 2 * TICK_RATE + 1,
    DANCERS = 150,
    THING_SERIAL = 7,
};

static tl_entity any_entity(test_rig *rig) {
    tl_entity entity =
        rig->entities.items[random_int(&rig->random, 1, (int)rig->entities.count - 1)];
    return tl_entity_exists(rig->world, entity) ? entity : 0;
}

// The dancers circle across the borders of cells, and each sits out some of the time.
static void dance(test_rig *rig) {
    uint64_t tick = tl_world_tick(rig->world);
    for (size_t serial = 1; serial <= DANCERS; serial++) {
        tl_entity entity = rig->entities.items[serial];
        double angle = (double)(tick + serial) / 9;
        bool sits = serial % 50 == 0 && (tick + serial) % 100 < 10;
        if (!sits && tl_entity_exists(rig->world, entity)) {
            move_to(rig->world, entity, (double)(serial % 7) + 9 * cos(angle), 9 * sin(angle));
        }
    }
    tl_entity struck = rig->entities.items[1 + tick % DANCERS];
    if (tl_entity_exists(rig->world, struck)) {
        set_field(rig->world, struck, HP, tl_number((double)(tick % 100)));
    }
}

static void pause_twins(test_rig *rig, bool paused) { // of the first peer
    for (size_t i = 0; i < PEERS; i += TICK_RATE) {
        rig->peers.items[i]->paused = paused;
    }
}

static void interrupt(test_rig *rig) {
    tl_entity entity = any_entity(rig);
    int action = random_int(&rig->random, 0, 6);
    if (entity == 0 || action == 0) {
        rig_spawn(rig, ROCK, 3, 3);
    } else if (action == 1 && entity != rig->entities.items[DANCERS + 1]) {
        assert_ok(tl_entity_remove(rig->world, entity, &error));
    } else if (action == 2) {
        set_field(rig->world, rig->entities.items[DANCERS + 1], HP,
                  tl_number(random_int(&rig->random, 0, 99)));
    } else if (action == 3) {
        assert_ok(tl_entity_set_owner(rig->world, entity, rig->peers.items[1]->player, &error));
    } else if (action == 4) {
        move_to(rig->world, entity, 500, 0);
    } else if (action == 5) {
        rig_hit(rig, (tl_audience){.tag = TL_TO_ALL}, entity);
    } else {
        pause_twins(rig, true);
        rig_run(rig, random_int(&rig->random, 1, 4));
        pause_twins(rig, false);
    }
}

// One dancer has an owner, private fields and a reference.
static void use_belongings(test_rig *rig) {
    tl_entity thing = rig->entities.items[THING_SERIAL];
    if (!tl_entity_exists(rig->world, thing)) {
        return;
    }
    if (random_chance(&rig->random, 0.1)) {
        set_field(rig->world, thing, GOLD, tl_number(random_int(&rig->random, 0, 9)));
    } else if (random_chance(&rig->random, 0.05)) {
        set_field(rig->world, thing, TARGET, tl_reference(any_entity(rig)));
    }
}

static bool has_small_packets(uint64_t seed) { // of which a frame takes several
    return seed % 5 == 0;
}

// Links with one seed lose the same packets.
static void connect_crowd(test_rig *rig, uint64_t seed) {
    peer_options options = {.reliable = seed % 4 == 0,
                            .packet_size = has_small_packets(seed) ? 300 : 0};
    options.link.delay = (double)(seed % 3) / TICK_RATE;
    options.link.loss = seed % 2 == 1 ? 0.03 : 0;
    for (int i = 0; i < PEERS; i++) {
        test_peer *peer = rig_connect(rig, &options);
        tl_netsim_destroy(peer->up);
        tl_netsim_destroy(peer->down);
        peer->up = tl_netsim_create(seed, NULL, NULL);
        peer->down = tl_netsim_create(~seed, NULL, NULL);
        peer_set_link(peer, options.link, options.link);
    }
}

typedef struct outcome {
    uint64_t transcript;
    int echoes, coasts; // ticks
} outcome;

static void run_crowd(uint64_t seed, size_t owner, outcome outcomes[PEERS]) {
    test_rig *rig = rig_create(&(rig_options){seed, .settings.tick_rate = TICK_RATE});
    connect_crowd(rig, seed);
    for (int i = 0; i < DANCERS + 70; i++) {
        rig_spawn(rig, i + 1 == THING_SERIAL ? THING : ROCK, i % 10, i % 11);
    }
    rig_settle(rig);
    tl_player player = rig->peers.items[owner]->player;
    assert_ok(tl_entity_set_owner(rig->world, rig->entities.items[THING_SERIAL], player, &error));
    rig->on_tick = dance;
    for (int tick = 0; tick < 150; tick++) {
        if (random_chance(&rig->random, 0.1)) {
            interrupt(rig);
        }
        use_belongings(rig);
        rig_run(rig, 1);
        for (size_t i = 0; i < PEERS; i++) {
            const tl_viewer *viewer =
                tl_server_viewer(rig->server, rig->peers.items[i]->connection);
            outcomes[i].transcript = rig->peers.items[i]->transcript;
            outcomes[i].echoes += viewer->echoed;
            outcomes[i].coasts += tl_is_coasting(&viewer->coast);
        }
    }
    rig->on_tick = NULL;
    rig_settle(rig);
    rig_destroy(rig);
}

// The first peer is served first, and so has nobody to copy from. It and the last swap parts.
static void share_a_view(uint64_t seed) {
    outcome first_owns[PEERS] = {0};
    outcome last_owns[PEERS] = {0};
    run_crowd(seed, 0, first_owns);
    run_crowd(seed, PEERS - 1, last_owns);
    outcome owner = last_owns[PEERS - 1];
    outcome other = first_owns[PEERS - 1];
    assert_int_equal(first_owns[0].echoes + last_owns[0].echoes, 0);
    assert_int_equal(owner.transcript, first_owns[0].transcript);
    assert_int_equal(other.transcript, last_owns[0].transcript);
    assert_int_not_equal(owner.transcript, other.transcript);
    require(other.echoes > 50 && owner.echoes > 20, "%d and %d echoes", other.echoes, owner.echoes);
    require(has_small_packets(seed) || (other.coasts > 20 && owner.coasts > 5), "%d and %d coasts",
            other.coasts, owner.coasts);
}

TEST(those_who_share_a_view_get_the_bytes_that_each_would_alone) {
    check_seeds(5, share_a_view);
}

TEST(one_who_is_cut_off_in_a_crowd_resumes) {
    for (int reliable = 0; reliable < 2; reliable++) {
        test_rig *rig = rig_create(NULL);
        test_peer *peer = NULL;
        for (uint64_t account = 1; account <= 3; account++) {
            peer = rig_connect(rig, &(peer_options){.reliable = reliable, .account = account});
        }
        for (int i = 0; i < DANCERS; i++) {
            rig_spawn(rig, ROCK, 0, 0);
        }
        rig->on_tick = dance;
        rig_run(rig, 30);
        assert_true(tl_is_coasting(&tl_server_viewer(rig->server, peer->connection)->coast));
        peer_cut(peer, reliable);
        rig_run(rig, 5);
        peer_reconnect(peer);
        rig_hold(rig, 30);
        assert_int_equal(peer->joins, 1);
        rig_destroy(rig);
    }
}

TEST(slots_beyond_sixteen_bits_hear_of_their_own_entities) {
    enum {
        MANY = 66000
    };
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, &(peer_options){.reliable = true, .blind = true});
    tl_entity last = 0;
    for (int i = 0; i < MANY; i++) {
        last = spawn_at(rig->world, ROCK, i % 60 - 30, i % 59 - 30);
    }
    rig_run(rig, 2);
    const tl_viewer *viewer = tl_server_viewer(rig->server, peer->connection);
    assert_int_equal(tl_viewer_slot_of(rig->server, viewer, last), MANY - 1);
    move_to(rig->world, last, 35, -35);
    rig_run(rig, 1);
    assert_int_equal(tl_viewer_slot_of(rig->server, viewer, last), MANY - 1);
    assert_int_equal(tl_viewer_slot_of(rig->server, viewer, last - MANY + 1), 0);
    assert_int_equal(viewer->knowledge.held_count, MANY);
    rig_destroy(rig);
}

static uint64_t transcript_beside(bool hidden_event) {
    test_rig *rig = rig_create(NULL);
    test_peer *ann = rig_connect(rig, &(peer_options){.reliable = true});
    test_peer *bo = rig_connect(rig, &(peer_options){.reliable = true});
    rig_run(rig, 5);
    peer_count(ann); // whose answer has a result
    rig_run(rig, 5);
    peer_count(ann); // and this has none
    peer_look(ann, (test_eye){1, 0, 0, 50});
    if (hidden_event) {
        rig_hit(rig, (tl_audience){.tag = TL_TO_PLAYER, .player = bo->player}, 0);
    }
    rig_run(rig, 5);
    uint64_t hash = ann->transcript;
    rig_destroy(rig);
    return hash;
}

TEST(an_event_for_another_changes_no_byte) {
    assert_int_equal(transcript_beside(true), transcript_beside(false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(those_who_share_a_view_get_the_bytes_that_each_would_alone),
        cmocka_unit_test(one_who_is_cut_off_in_a_crowd_resumes),
        cmocka_unit_test(slots_beyond_sixteen_bits_hear_of_their_own_entities),
        cmocka_unit_test(an_event_for_another_changes_no_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
