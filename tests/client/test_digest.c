// A replica that has gone wrong is found out by a digest, and is sent its view afresh.
#include "client/client.h"
#include "support/rig.h"

typedef void damage(tl_replica *replica, uint32_t slot);

static tl_copy *copy_in(tl_replica *replica, uint32_t slot) {
    return &replica->copies.items[slot];
}

static tl_cell *cell_of(const tl_copy *copy, const char *name) {
    const tl_column *column = &copy->plan->columns[tl_shape_find(&copy->plan->shape, name)];
    return (tl_cell *)tl_copy_row(copy, column->part) + column->place;
}

static void damage_pose(tl_replica *replica, uint32_t slot) {
    tl_timeline *timeline = &copy_in(replica, slot)->motion;
    timeline->versions[timeline->count - 1].motion.value[2]++;
}

static void damage_public_field(tl_replica *replica, uint32_t slot) {
    cell_of(copy_in(replica, slot), "hp")->word++;
}

static void damage_private_field(tl_replica *replica, uint32_t slot) {
    cell_of(copy_in(replica, slot), "gold")->word++;
}

static void damage_reference(tl_replica *replica, uint32_t slot) {
    cell_of(copy_in(replica, slot), "target")->word = 0;
}

static void lose_entity(tl_replica *replica, uint32_t slot) {
    tl_replica_empty(replica, slot, 0);
}

// In a slot that the server knows to be free.
static void add_ghost(tl_replica *replica, uint32_t slot) {
    const tl_copy *original = copy_in(replica, slot + 1);
    tl_copy *ghost = copy_in(replica, slot + 9);
    const tl_part *part = &original->plan->parts[TL_PART_PUBLIC];
    tl_received row = {
        .row = tl_row_copy(&replica->pool, part, tl_copy_row(original, TL_PART_PUBLIC))};
    *ghost = (tl_copy){.plan = original->plan, .kind = original->kind};
    assert_true(tl_timeline_add(&ghost->motion, &replica->pool, NULL, (tl_received){0}, 0));
    assert_true(tl_timeline_add(&ghost->rows[TL_PART_PUBLIC], &replica->pool, part, row, 0));
    replica->count++;
}

static void pass_on(test_peer *peer, tl_netsim *link, tl_bytes packet) {
    assert_ok(tl_netsim_send(link, packet, peer->rig->now, &error));
}

static void assert_repaired(damage *harm, bool reliable) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, &(peer_options){{.delay = 0.06}, .reliable = reliable});
    peer->tamper = pass_on; // so that the rig does not find the damage first
    tl_entity thing = rig_spawn(rig, THING, 1, 2);
    tl_entity rock = rig_spawn(rig, ROCK, 3, 4);
    set_field(rig->world, thing, TARGET, tl_reference(rock));
    rig_run(rig, 10);
    assert_ok(tl_entity_set_owner(rig->world, thing, peer->player, &error));
    rig_run(rig, 30);
    tl_client *client = peer->client;
    assert_int_equal(tl_client_get_stats(client).mismatches, 0);

    for (uint64_t round = 1; round <= 2; round++) {
        harm(&client->replica, tl_replica_slot(peer_find(peer, thing)));
        rig_run(rig, 80);
        assert_int_equal(tl_client_get_stats(client).mismatches, round);
        assert_int_equal(tl_client_entity_count(client), 2);
        assert_about(tl_client_pose(client, peer_find(peer, thing)).z, 0);
        assert_value(peer_get(peer, thing, HP), tl_number(100));
        assert_value(peer_get(peer, thing, GOLD), tl_number(0));
        assert_value(peer_get(peer, thing, TARGET), tl_reference(peer_find(peer, rock)));
    }
    rig_destroy(rig);
}

static void assert_repaired_on_both_transports(damage *harm) {
    assert_repaired(harm, false);
    assert_repaired(harm, true);
}

TEST(a_wrong_pose_is_repaired) {
    assert_repaired_on_both_transports(damage_pose);
}

TEST(a_wrong_field_is_repaired) {
    assert_repaired_on_both_transports(damage_public_field);
    assert_repaired_on_both_transports(damage_private_field);
    assert_repaired_on_both_transports(damage_reference);
}

TEST(a_missing_entity_is_restored) {
    assert_repaired_on_both_transports(lose_entity);
}

TEST(an_entity_that_should_not_be_there_is_removed) {
    assert_repaired_on_both_transports(add_ghost);
}

static void cry_mismatch(tl_client *client) {
    uint8_t bytes[8];
    tl_writer writer = {.data = bytes, .capacity = sizeof bytes};
    tl_write_count(&writer, TL_SAY_MISMATCH);
    assert_true(tl_channel_post(&client->channel, tl_writer_bytes(&writer)));
}

static void fresh_views_converge(uint64_t seed) {
    tl_conditions bad = {.delay = 0.1, .loss = 0.25, .reordering = 0.2};
    test_rig *rig = rig_create(&(rig_options){.seed = seed});
    test_peer *peers[] = {rig_connect(rig, &(peer_options){bad, .packet_size = 200}),
                          rig_connect(rig, &(peer_options){{.delay = 0.2}, .reliable = true})};
    rig_hold(rig, 1);
    for (int tick = 0; tick < 200; tick++) {
        if (random_chance(&rig->random, 0.1)) {
            cry_mismatch(peers[tick % 2]->client);
        }
        rig_churn(rig, 60, 50);
        rig_run(rig, 1);
    }
    rig_settle(rig);
    assert_true(peer_is_connected(peers[0]) && peer_is_connected(peers[1]));
    rig_destroy(rig);
}

TEST(a_view_can_be_sent_afresh_amid_churn_and_loss) {
    check_seeds(8, fresh_views_converge);
}

TEST(crying_mismatch_earns_one_view_for_each_digest) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, NULL);
    for (int i = 0; i < 100; i++) {
        rig_spawn(rig, ROCK, i % 10, i % 11);
    }
    rig_settle(rig);
    int views = 0;
    for (int tick = 0; tick < 100; tick++) {
        size_t before = peer->bytes;
        cry_mismatch(peer->client);
        rig_run(rig, 1);
        views += peer->bytes - before > 500;
    }
    assert_in_range(views, 5, 6);
    rig_destroy(rig);
}

TEST(crying_mismatch_again_and_again_does_not_make_a_view_grow) {
    test_rig *rig = rig_create(NULL);
    test_peer *peer = rig_connect(rig, NULL);
    tl_entity rock = rig_spawn(rig, ROCK, 0, 0);
    rig_settle(rig);
    for (int tick = 0; tick < 1000; tick++) {
        cry_mismatch(peer->client);
        assert_ok(tl_entity_remove(rig->world, rock, &error));
        rock = rig_spawn(rig, ROCK, 0, 0);
        rig_run(rig, 1);
    }
    rig_settle(rig);
    assert_in_range(peer->client->replica.copies.count, 1, 4 * TL_PAGE_SLOTS);
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_pose_is_repaired),
        cmocka_unit_test(a_wrong_field_is_repaired),
        cmocka_unit_test(a_missing_entity_is_restored),
        cmocka_unit_test(an_entity_that_should_not_be_there_is_removed),
        cmocka_unit_test(a_view_can_be_sent_afresh_amid_churn_and_loss),
        cmocka_unit_test(crying_mismatch_earns_one_view_for_each_digest),
        cmocka_unit_test(crying_mismatch_again_and_again_does_not_make_a_view_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
