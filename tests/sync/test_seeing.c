// Who sees what, and which entity is which.
#include "support/rig.h"

#include <math.h>

static const tl_conditions perfect = {0};
static const tl_conditions dark = {.loss = 1};

static test_rig *rig;
static test_peer *ann;

static int set_up(void **state __attribute__((unused))) {
    rig = rig_create(&(rig_options){.settings = {.view_margin = 1.1}});
    ann = rig_connect(rig, NULL);
    rig_hold(rig, 3);
    return 0;
}

static int tear_down(void **state __attribute__((unused))) {
    rig_settle(rig);
    rig_destroy(rig);
    return 0;
}

// Whether ann holds the entity after one more tick, by which time all of her view must be right.
static bool sees_next(tl_entity entity) {
    rig_run(rig, 1);
    const char *wrong = oracle_difference(ann);
    require(wrong == NULL, "%s", wrong);
    return peer_find(ann, entity) != 0;
}

TEST(scenario_1_an_entity_leaves_and_returns_while_the_client_is_paused) {
    test_peer *stream = rig_connect(rig, &(peer_options){.reliable = true});
    tl_entity deer = rig_spawn(rig, THING, 10, 0);
    for (int away = 1; away < 200; away *= 3) {
        rig_hold(rig, 3);
        ann->paused = stream->paused = true;
        peer_set_link(ann, away % 2 == 0 || away > 20 ? dark : perfect, perfect);
        move_to(rig->world, deer, 100, 0);
        rig_run(rig, away);
        move_to(rig->world, deer, 10, away % 7);
        rig_run(rig, 2);
        ann->paused = stream->paused = false;
        peer_set_link(ann, perfect, perfect);
        rig_settle(rig);
        assert_int_equal(tl_client_entity_count(ann->client), 1);
        assert_int_equal(tl_client_entity_count(stream->client), 1);
    }
}

TEST(scenario_2_the_edge_is_crossed_in_eight_directions) {
    tl_entity deer = rig_spawn(rig, ROCK, 0, 0);
    for (int direction = 0; direction < 8; direction++) {
        double dx = cos(direction * M_PI / 4);
        double dy = sin(direction * M_PI / 4);
        for (int step = -20; step <= 20; step++) {
            double distance = 60.5 - fabs((double)step);
            move_to(rig->world, deer, dx * distance, dy * distance);
            assert_int_equal(sees_next(deer), distance < (step < 0 ? 55 : 50));
        }
    }
    assert_int_equal(ann->enters, 9);
    assert_int_equal(ann->leaves, 8);
}

TEST(scenario_2_both_edges_are_exact) {
    tl_entity deer = rig_spawn(rig, ROCK, 30, -40.01);
    assert_false(sees_next(deer));
    move_to(rig->world, deer, 30, -40);
    assert_true(sees_next(deer));
    move_to(rig->world, deer, 33, -44);
    assert_true(sees_next(deer));
    move_to(rig->world, deer, 33, -44.01);
    assert_false(sees_next(deer));
}

TEST(scenario_2_two_players_teleport_change_plane_and_shrink_their_radius) {
    test_peer *bo = rig_connect(rig, NULL);
    rig_hold(rig, 1);
    tl_entity hers = rig_spawn(rig, THING, 0, 0);
    tl_entity his = rig_spawn(rig, THING, 20, 0);
    assert_ok(tl_player_set_avatar(rig->world, ann->player, hers, &error));
    assert_ok(tl_player_set_avatar(rig->world, bo->player, his, &error));
    assert_true(sees_next(his) && peer_find(bo, hers));

    move_to(rig->world, hers, -5000, 7000);
    assert_false(sees_next(his) || peer_find(bo, hers));
    move_to(rig->world, his, -5020, 7000);
    assert_true(sees_next(his) && peer_find(bo, hers));

    assert_ok(tl_entity_set_plane(rig->world, hers, 1, &error));
    assert_false(sees_next(his) || peer_find(bo, hers));
    assert_string_equal(tl_client_plane(ann->client), "cellar");
    assert_ok(tl_entity_set_plane(rig->world, his, 1, &error));
    assert_true(sees_next(his) && peer_find(bo, hers));

    peer_look(ann, (test_eye){.radius = 10});
    assert_true(!sees_next(his) && peer_find(bo, hers));
    peer_look(ann, (test_eye){.radius = 0});
    assert_true(sees_next(hers));
    peer_look(ann, (test_eye){.radius = INFINITY});
    move_to(rig->world, his, 10000, -10000);
    assert_true(sees_next(his) && !peer_find(bo, hers));
}

TEST(a_player_sees_nothing_until_it_has_an_eye_and_after_it_loses_its_avatar) {
    test_peer *bo = rig_connect(rig, &(peer_options){.eyeless = true});
    tl_entity hero = rig_spawn(rig, THING, 0, 0);
    rig_spawn(rig, ROCK, 1, 1);
    rig_settle(rig);
    assert_int_equal(bo->enters, 0);
    assert_string_equal(tl_client_plane(bo->client), "");

    assert_ok(tl_player_set_avatar(rig->world, bo->player, hero, &error));
    rig_run(rig, 1);
    assert_int_equal(tl_client_entity_count(bo->client), 2);
    assert_int_equal(peer_original(bo, tl_client_avatar(bo->client)), hero);

    assert_ok(tl_entity_remove(rig->world, hero, &error));
    rig_run(rig, 1);
    assert_int_equal(tl_client_entity_count(bo->client), 0);
    assert_int_equal(tl_client_avatar(bo->client), 0);
}

static void look_from_every_corner(double extent) {
    test_rig *wide = rig_create(&(rig_options){.settings = {.extent = extent}});
    test_peer *peer = rig_connect(wide, NULL);
    rig_hold(wide, 1);
    for (int pass = 0; pass < 2; pass++) {
        for (int place = 0; place < 9; place++) {
            int column = place % 3 - 1;
            int row = place / 3 - 1;
            if (pass == 0) {
                rig_spawn(wide, ROCK, column * extent, row * extent);
                rig_spawn(wide, ROCK, column * (extent - 1), row * (extent - 1) - (row == 0));
            } else {
                peer_look(peer, (test_eye){0, column * extent, row * extent, 50});
                rig_run(wide, 1);
                assert_null(oracle_difference(peer));
                assert_int_equal(tl_client_entity_count(peer->client), 2);
            }
        }
    }
    rig_destroy(wide);
}

// The second extent fills a coordinate's bits, and the third is the widest there is.
TEST(scenario_3_nothing_appears_from_the_far_side_of_the_world) {
    look_from_every_corner(10000);
    look_from_every_corner(327.67);
    look_from_every_corner(10737418.23);
}

TEST(scenario_4_an_entity_in_a_reused_slot_inherits_nothing) {
    tl_conditions bad = {.delay = 0.1, .loss = 0.4, .reordering = 0.3};
    peer_set_link(ann, bad, bad);
    tl_entity watcher = rig_spawn(rig, THING, 0, 0);
    tl_entity deer = rig_spawn(rig, THING, 5, 5);
    for (int life = 0; life < 60; life++) {
        assert_ok(tl_entity_set_owner(rig->world, deer, ann->player, &error));
        set_field(rig->world, deer, LABEL, tl_text("the elder"));
        set_field(rig->world, deer, GOLD, tl_number(life));
        set_field(rig->world, watcher, TARGET, tl_reference(deer));
        rig_run(rig, 1 + life % 6);
        assert_ok(tl_entity_remove(rig->world, deer, &error));
        deer = rig_spawn(rig, THING, 5, 5);
        rig_run(rig, life % 3);
    }
    rig_settle(rig);
    assert_value(peer_get(ann, deer, LABEL), tl_text(""));
    assert_value(peer_get(ann, deer, GOLD), tl_none());
    assert_value(peer_get(ann, watcher, TARGET), tl_none());
}

static void shoot(test_rig *shooting) {
    tl_entity arrow = rig_spawn(shooting, THING, 3, 3);
    move_to(shooting->world, arrow, 4, 4);
    rig_hit(shooting, (tl_audience){TL_TO_NEARBY, .x = 4, .y = 4}, arrow);
    assert_ok(tl_entity_remove(shooting->world, arrow, &error));
}

TEST(scenario_5_the_hit_of_a_projectile_that_lives_within_a_tick_is_seen_once) {
    tl_conditions bad = {.loss = 0.3, .duplication = 0.5};
    peer_set_link(ann, bad, bad);
    rig->on_tick = shoot;
    rig_run(rig, 20);
    rig->on_tick = NULL;
    rig_settle(rig);
    assert_int_equal(ann->hits_heard, 20);
    assert_int_equal(ann->victim, 0);
    assert_int_equal(ann->enters, 0);
}

// All that one player must not learn of: far entities, another plane, the server's and another
// owner's fields, which hidden entity a field refers to, and others' events and commands.
static void churn_unseen(test_peer *other, tl_entity seen, tl_entity *unseen, tl_random *random) {
    tl_world *world = other->rig->world;
    for (int i = 0; i < 3; i++) {
        tl_entity *chosen = &unseen[random_int(random, 0, 39)];
        if (*chosen != 0 && random_chance(random, 0.5)) {
            assert_ok(tl_entity_remove(world, *chosen, &error));
            *chosen = 0;
            continue;
        }
        *chosen = *chosen != 0 ? *chosen : spawn_at(world, THING, 0, 0);
        tl_plane plane = random_chance(random, 0.5);
        move_to(world, *chosen, random_real(random, plane == 0 ? 56 : 0, 70), 0);
        assert_ok(tl_entity_set_plane(world, *chosen, plane, &error));
        assert_ok(
            scramble_field(world, *chosen, random_int(random, HP, PET), seen, random, &error));
        assert_ok(
            scramble_field(world, seen, random_int(random, SECRET, PET), seen, random, &error));
        set_field(world, seen, TARGET, tl_reference(*chosen));
    }
    rig_hit(other->rig, (tl_audience){TL_TO_PLAYER, .player = other->player}, seen);
    rig_hit(other->rig, (tl_audience){TL_TO_NEARBY, .x = 56}, seen);
    peer_count(other);
}

static uint64_t transcript(peer_options options, bool churning) {
    test_rig *own = rig_create(&(rig_options){.settings = {.view_margin = 1.1}});
    test_peer *watcher = rig_connect(own, &options);
    test_peer *other = rig_connect(own, &(peer_options){.eyeless = true});
    rig_run(own, 40);
    tl_entity seen[12] = {0};
    tl_entity unseen[40] = {0};
    tl_random open = {1};
    tl_random hidden = {2};
    for (int tick = 0; tick < 200; tick++) {
        tl_entity *chosen = &seen[random_int(&open, 0, 11)];
        if (*chosen != 0 && random_chance(&open, 0.2)) {
            assert_ok(tl_entity_remove(own->world, *chosen, &error));
            *chosen = 0;
        }
        *chosen = *chosen != 0 ? *chosen : rig_spawn(own, THING, 0, 0);
        move_to(own->world, *chosen, random_real(&open, -49, 49), 0);
        assert_ok(
            scramble_field(own->world, *chosen, random_int(&open, HP, LABEL), 0, &open, &error));
        for (int i = 0; tick % 20 == 0 && i < 4; i++) {
            rig_spawn(own, ROCK, random_real(&open, -49, 49), 0);
        }
        if (tick % 50 == 49) {
            peer_look(watcher, (test_eye){0, tick % 100 == 49 ? -500 : 0, 0, 50});
        }
        if (churning) {
            assert_ok(
                tl_entity_set_owner(own->world, *chosen, tick % 2 ? other->player : 0, &error));
            churn_unseen(other, *chosen, unseen, &hidden);
        }
        rig_run(own, 1);
    }
    rig_run(own, 40);
    assert_true(watcher->enters > 80);
    uint64_t hash = watcher->transcript;
    rig_destroy(own);
    return hash;
}

TEST(scenario_6_what_is_hidden_changes_no_byte_that_a_client_receives) {
    const peer_options options[] = {
        {.reliable = true},
        {.link = {.delay = 0.1}},
        {.link = {.delay = 0.1, .loss = 0.2}, .packet_size = 64},
        {.whole_view = true},
    };
    for (size_t i = 0; i < TL_COUNT_OF(options); i++) {
        require(transcript(options[i], true) == transcript(options[i], false), "case %zu leaks", i);
    }
}

TEST(scenario_7_an_unchanged_inventory_goes_with_ownership) {
    test_peer *bo = rig_connect(rig, NULL);
    rig_hold(rig, 1);
    tl_entity chest = rig_spawn(rig, THING, 0, 0);
    tl_value bag = MAP(tl_number(1), tl_text("angry"));
    set_field(rig->world, chest, BAG, bag);
    for (int turn = 0; turn < 4; turn++) {
        test_peer *owner = turn % 2 == 0 ? ann : bo;
        test_peer *other = turn % 2 == 0 ? bo : ann;
        assert_ok(tl_entity_set_owner(rig->world, chest, owner->player, &error));
        peer_set_link(other, dark, perfect);
        rig_run(rig, turn);
        peer_set_link(other, perfect, perfect);
        rig_settle(rig);
        assert_value(peer_get(owner, chest, BAG), bag);
        assert_value(peer_get(other, chest, BAG), tl_none());
    }
    assert_int_equal(ann->enters + bo->enters, 2);
}

TEST(scenario_8_a_reference_out_of_view_resolves_when_its_target_is_seen) {
    tl_entity hunter = rig_spawn(rig, THING, 0, 0);
    tl_entity deer = rig_spawn(rig, ROCK, 0, 0);
    set_field(rig->world, hunter, TARGET, tl_reference(deer));
    set_field(rig->world, hunter, FRIENDS, LIST(tl_reference(deer), tl_reference(hunter)));
    for (int turn = 0; turn < 6; turn++) {
        move_to(rig->world, deer, turn % 2 == 0 ? 200 : 20, 0);
        assert_int_equal(sees_next(deer), turn % 2);
        tl_value to_deer = tl_reference(peer_find(ann, deer));
        assert_value(peer_get(ann, hunter, TARGET), to_deer);
        assert_value(peer_get(ann, hunter, FRIENDS),
                     LIST(to_deer, tl_reference(peer_find(ann, hunter))));
    }
}

TEST(scenario_8_a_reference_that_arrives_early_has_the_id_of_its_target) {
    test_peer *bo = rig_connect(rig, &(peer_options){{.loss = 0.4}, .packet_size = 64});
    rig_hold(rig, 1);
    tl_entity ring[40];
    tl_entity promised[40] = {0};
    for (int i = 0; i < 40; i++) {
        ring[i] = rig_spawn(rig, THING, i, 0);
    }
    for (int i = 0; i < 40; i++) {
        set_field(rig->world, ring[i], TARGET, tl_reference(ring[(i + 17) % 40]));
    }
    int early = 0;
    for (int tick = 0; tick < 40; tick++) {
        rig_run(rig, 1);
        for (int i = 0; i < 40; i++) {
            tl_entity id = peer_get(bo, ring[i], TARGET).entity;
            promised[i] = promised[i] != 0 ? promised[i] : id;
            early += id != 0 && !tl_client_holds(bo->client, id);
        }
    }
    rig_settle(rig);
    assert_true(early > 0);
    for (int i = 0; i < 40; i++) {
        assert_true(promised[i] == 0 || promised[i] == peer_find(bo, ring[(i + 17) % 40]));
    }
}

TEST(scenario_9_a_tree_regrows_while_one_watches_and_another_is_away) {
    test_peer *bo = rig_connect(rig, NULL);
    tl_entity tree = rig_spawn(rig, THING, 0, 0);
    set_field(rig->world, tree, FLAG, tl_bool(true));
    rig_hold(rig, 3);
    assert_value(peer_get(bo, tree, FLAG), tl_bool(true));
    peer_look(bo, (test_eye){0, 500, 0, 50});
    rig_run(rig, 5);
    set_field(rig->world, tree, FLAG, tl_bool(false));
    rig_run(rig, 100);
    peer_look(bo, (test_eye){0, 0, 0, 50});
    rig_run(rig, 1);
    assert_value(peer_get(ann, tree, FLAG), tl_bool(false));
    assert_value(peer_get(bo, tree, FLAG), tl_bool(false));
}

TEST(an_event_reaches_its_audience_and_names_only_what_is_seen) {
    test_peer *bo = rig_connect(rig, NULL);
    rig_hold(rig, 1);
    peer_look(bo, (test_eye){0, 100, 0, 50});
    tl_entity deer = rig_spawn(rig, ROCK, 0, 0);
    rig_hit(rig, (tl_audience){TL_TO_PLAYER, .player = bo->player}, deer);
    rig_hit(rig, (tl_audience){TL_TO_NEARBY, .x = 50}, deer);
    rig_hit(rig, (tl_audience){TL_TO_NEARBY, .x = 50.01}, deer);
    rig_hit(rig, (tl_audience){TL_TO_NEARBY, .plane = 1}, deer);
    rig_hit(rig, (tl_audience){.tag = TL_TO_ALL}, deer);
    rig_run(rig, 1);
    assert_int_equal(ann->hits_heard, 2);
    assert_int_equal(bo->hits_heard, 4);
    assert_int_equal(peer_original(ann, ann->victim), deer);
    assert_int_equal(bo->victim, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(scenario_1_an_entity_leaves_and_returns_while_the_client_is_paused),
        FIXTURE_TEST(scenario_2_the_edge_is_crossed_in_eight_directions),
        FIXTURE_TEST(scenario_2_both_edges_are_exact),
        FIXTURE_TEST(scenario_2_two_players_teleport_change_plane_and_shrink_their_radius),
        FIXTURE_TEST(a_player_sees_nothing_until_it_has_an_eye_and_after_it_loses_its_avatar),
        FIXTURE_TEST(scenario_3_nothing_appears_from_the_far_side_of_the_world),
        FIXTURE_TEST(scenario_4_an_entity_in_a_reused_slot_inherits_nothing),
        FIXTURE_TEST(scenario_5_the_hit_of_a_projectile_that_lives_within_a_tick_is_seen_once),
        FIXTURE_TEST(scenario_6_what_is_hidden_changes_no_byte_that_a_client_receives),
        FIXTURE_TEST(scenario_7_an_unchanged_inventory_goes_with_ownership),
        FIXTURE_TEST(scenario_8_a_reference_out_of_view_resolves_when_its_target_is_seen),
        FIXTURE_TEST(scenario_8_a_reference_that_arrives_early_has_the_id_of_its_target),
        FIXTURE_TEST(scenario_9_a_tree_regrows_while_one_watches_and_another_is_away),
        FIXTURE_TEST(an_event_reaches_its_audience_and_names_only_what_is_seen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
