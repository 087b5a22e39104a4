// Entities that are hidden, or shown at any distance. The churn of test_convergence.c has them too.
#include "support/rig.h"

static void show(test_rig *rig, tl_entity entity, tl_player player, tl_showing showing) {
    assert_ok(tl_entity_show(rig->world, entity, player, showing, &error));
}

// A bit for each peer that holds the entity after the next tick.
static int seen_by(test_rig *rig, tl_entity entity) {
    rig_run(rig, 1);
    int peers = 0;
    for (size_t i = 0; i < rig->peers.count; i++) {
        peers |= (peer_find(rig->peers.items[i], entity) != 0) << i;
    }
    return peers;
}

TEST(a_players_own_rule_comes_first_and_an_owner_is_spared) {
    test_rig *rig = rig_create(NULL);
    const test_peer *first = rig_connect(rig, NULL);
    const test_peer *second = rig_connect(rig, NULL);
    tl_entity rogue = rig_spawn(rig, THING, 1, 1);
    rig_settle(rig);
    show(rig, rogue, 0, TL_SHOW_NEVER);
    assert_int_equal(seen_by(rig, rogue), 0);
    assert_ok(tl_entity_set_owner(rig->world, rogue, first->player, &error));
    assert_int_equal(seen_by(rig, rogue), 1);
    show(rig, rogue, first->player, TL_SHOW_NEVER);
    show(rig, rogue, second->player, TL_SHOW_NEARBY);
    assert_int_equal(seen_by(rig, rogue), 2);
    move_to(rig->world, rogue, 5000, 0);
    assert_int_equal(seen_by(rig, rogue), 0);
    show(rig, rogue, first->player, TL_SHOW_UNSET);
    show(rig, rogue, 0, TL_SHOW_ALWAYS);
    assert_int_equal(seen_by(rig, rogue), 1);
    show(rig, rogue, second->player, TL_SHOW_ALWAYS);
    assert_int_equal(seen_by(rig, rogue), 3);
    move_to(rig->world, rogue, 0, 0);
    assert_int_equal(seen_by(rig, rogue), 3);
    assert_int_equal(second->enters, 3);
    assert_ok(tl_entity_set_plane(rig->world, rogue, 1, &error));
    assert_int_equal(seen_by(rig, rogue), 0);
    rig_settle(rig);
    rig_destroy(rig);
}

// Hidden entities crowd in among those that are seen, and so change which seats those get.
static void haunt(test_rig *rig, tl_entity *ghosts, tl_entity seen, tl_random *random) {
    tl_entity *ghost = &ghosts[random_int(random, 0, 149)];
    double x = random_real(random, -40, 40);
    double y = random_real(random, -10, 10);
    if (*ghost == 0) {
        *ghost = spawn_at(rig->world, THING, x, y);
        show(rig, *ghost, tl_random_below(random, 2), TL_SHOW_NEVER);
    } else if (random_chance(random, 0.1)) {
        assert_ok(tl_entity_remove(rig->world, *ghost, &error));
        *ghost = 0;
    } else {
        move_to(rig->world, *ghost, x, y);
        set_field(rig->world, *ghost, HP, tl_number(random_int(random, 0, 99)));
        set_field(rig->world, seen, TARGET, tl_reference(*ghost));
    }
}

static uint64_t transcript(uint64_t seed, bool haunted) {
    test_rig *rig = rig_create(&(rig_options){seed, .settings.view_margin = 1.1});
    const test_peer *peer = rig_connect(rig, &(peer_options){.link = {.delay = 0.1, .loss = 0.1}});
    tl_random random = {seed};
    tl_random haunting = {~seed};
    tl_entity ghosts[150] = {0};
    tl_entity cast[40];
    for (size_t i = 0; i < TL_COUNT_OF(cast); i++) {
        cast[i] = rig_spawn(rig, THING, 0, 0);
    }
    rig_settle(rig);
    for (int tick = 0; tick < 100; tick++) {
        for (int i = 0; i < 10; i++) {
            tl_entity *chosen = &cast[random_int(&random, 0, 39)];
            if (i == 0) {
                assert_ok(tl_entity_remove(rig->world, *chosen, &error));
                *chosen = rig_spawn(rig, THING, 0, 0);
            }
            move_to(rig->world, *chosen, random_real(&random, -70, 70), 0);
            if (haunted) {
                haunt(rig, ghosts, *chosen, &haunting);
            }
        }
        rig_run(rig, 1);
    }
    rig_settle(rig);
    assert_true(peer->enters > 100);
    uint64_t hash = peer->transcript;
    rig_destroy(rig);
    return hash;
}

static void ghosts_change_nothing(uint64_t seed) {
    assert_int_equal(transcript(seed, true), transcript(seed, false));
}

TEST(a_hidden_entity_changes_no_byte_that_a_client_receives) {
    check_seeds(4, ghosts_change_nothing);
}

static uint64_t hash_after_ending(bool with_rules) {
    tl_world *world = sample_world(NULL, &(tl_world_options){.data_limit = 4 * (uint64_t)64});
    tl_entity lasting = spawn_at(world, ROCK, 0, 0);
    for (int round = 0; round < 3; round++) {
        tl_entity entity = spawn_at(world, ROCK, 0, 0);
        tl_player player = tl_player_join(world, NULL, NULL);
        uint64_t hash = tl_world_hash(world);
        if (with_rules) {
            assert_ok(tl_entity_show(world, entity, 0, TL_SHOW_NEVER, &error));
            assert_int_not_equal(tl_world_hash(world), hash);
            assert_ok(tl_entity_show(world, lasting, player, TL_SHOW_ALWAYS, &error));
            assert_fails(TL_FULL, "limit",
                         tl_entity_show(world, lasting, 0, TL_SHOW_NEVER, &error));
        }
        assert_ok(tl_entity_remove(world, entity, &error));
        assert_ok(tl_player_leave(world, player, &error));
        assert_fails(TL_NOT_FOUND, "removed",
                     tl_entity_show(world, entity, 0, TL_SHOW_NEVER, &error));
        assert_fails(TL_NOT_FOUND, "not present",
                     tl_entity_show(world, lasting, player, TL_SHOW_NEVER, &error));
    }
    assert_fails(TL_INVALID, "no showing 9", tl_entity_show(world, lasting, 0, 9, &error));
    uint64_t hash = tl_world_hash(world);
    sample_world_destroy(world);
    return hash;
}

TEST(a_rule_is_hashed_and_ends_with_its_entity_or_its_player) {
    assert_int_equal(hash_after_ending(true), hash_after_ending(false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_players_own_rule_comes_first_and_an_owner_is_spared),
        cmocka_unit_test(a_hidden_entity_changes_no_byte_that_a_client_receives),
        cmocka_unit_test(a_rule_is_hashed_and_ends_with_its_entity_or_its_player),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
