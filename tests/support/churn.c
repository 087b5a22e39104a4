#include "rig.h"

// A living entity, or zero with bad luck.
static tl_entity any_entity(test_rig *rig) {
    for (int tries = 0; tries < 20; tries++) {
        tl_entity entity = rig->entities.items[tl_random_below(&rig->random, rig->entities.count)];
        if (tl_entity_exists(rig->world, entity)) {
            return entity;
        }
    }
    return 0;
}

// A peer whose player is present, or NULL.
static test_peer *any_peer(test_rig *rig) {
    if (rig->peers.count == 0) {
        return NULL;
    }
    test_peer *peer = rig->peers.items[tl_random_below(&rig->random, rig->peers.count)];
    return tl_player_name(rig->world, peer->player) != NULL ? peer : NULL;
}

static tl_pose any_pose(test_rig *rig, double reach) {
    int centimetres = (int)(100 * reach);
    tl_pose pose = {0};
    pose.x = random_int(&rig->random, -centimetres, centimetres) / 100.0;
    pose.y = random_int(&rig->random, -centimetres, centimetres) / 100.0;
    pose.z = random_chance(&rig->random, 0.2) ? random_real(&rig->random, -9000, 9000) : 0;
    pose.facing = random_real(&rig->random, 0, 360);
    return pose;
}

// Each entity keeps a course, or stands, for some ticks at a time.
static void walk(test_rig *rig, size_t serial, double reach) {
    tl_entity entity = rig->entities.items[serial];
    tl_random course = {serial << 32 | (uint32_t)((tl_world_tick(rig->world) + serial) / 24)};
    if (!tl_entity_exists(rig->world, entity) || random_chance(&course, 0.6)) {
        return;
    }
    tl_pose pose = tl_entity_pose(rig->world, entity);
    pose.x += random_real(&course, -0.6, 0.6) - pose.x / reach / 10;
    pose.y += random_real(&course, -0.6, 0.6) - pose.y / reach / 10;
    pose.facing += random_real(&course, -5, 5);
    assert_ok_or_starved(rig, tl_entity_move(rig->world, entity, pose, &error));
}

// A walk, an action on the spot, or a step to another place or plane.
static void animate(test_rig *rig, tl_entity entity, double reach) {
    tl_random *random = &rig->random;
    tl_pose to = any_pose(rig, reach);
    tl_step step;
    assert_ok(
        tl_step_parse(&step, random_chance(random, 0.2) ? "open=true" : "action:walk", &error));
    if (random_chance(random, 0.7)) {
        assert_ok(tl_step_set(&step, "xyz", tl_step_vector(to.x, to.y, to.z), &error));
        assert_ok(tl_step_set(&step, "facing", tl_step_auto(), &error));
    }
    if (random_chance(random, 0.7)) {
        assert_ok(
            tl_step_set(&step, "duration", tl_step_number(random_real(random, 0, 1)), &error));
    }
    if (random_chance(random, 0.1)) {
        const char *plane = random_chance(random, 0.3) ? "cellar" : "main";
        assert_ok(tl_step_set(&step, "plane", tl_step_string(plane), &error));
    }
    assert_ok_or_starved(rig, tl_entity_animate(rig->world, entity, &step, &error));
}

static void rewrite_steps(test_rig *rig, tl_entity entity) {
    const tl_animation *queue = tl_entity_animation(rig->world, entity, NULL);
    tl_step step;
    tl_animation_step(queue, 0, TL_ALL_PAIRS, &step);
    assert_ok(tl_step_set(&step, "take", tl_step_number(random_int(&rig->random, 0, 1)), &error));
    int action = random_int(&rig->random, 0, 2);
    queue = action == 0 ? tl_animation_replace(queue, &step, NULL, NULL)
            : action == 1
                ? tl_animation_clear(queue, &step, NULL, NULL)
                : tl_animation_set_limit(queue, random_int(&rig->random, 1, 3), NULL, NULL);
    assert_non_null(queue);
    assert_ok_or_starved(rig, tl_entity_set_animation(rig->world, entity, queue, &error));
    tl_animation_release(queue);
}

static void disturb(test_rig *rig, tl_entity entity, double reach) {
    tl_world *world = rig->world;
    tl_random *random = &rig->random;
    int action = random_int(random, 0, 30);
    if (action >= 29) {
        rewrite_steps(rig, entity);
    } else if (action >= 24) {
        animate(rig, entity, reach);
    } else if (action == 0) {
        assert_ok_or_starved(rig, tl_entity_remove(world, entity, &error));
    } else if (action == 1) {
        assert_ok_or_starved(rig, tl_entity_move(world, entity, any_pose(rig, reach), &error));
    } else if (action == 2) {
        tl_plane plane = random_chance(random, 0.3);
        assert_ok_or_starved(rig, tl_entity_set_plane(world, entity, plane, &error));
    } else if (action <= 4) {
        const test_peer *peer = any_peer(rig);
        assert_ok_or_starved(
            rig, tl_entity_set_owner(world, entity, peer != NULL ? peer->player : 0, &error));
    } else if (action >= 20) {
        const test_peer *peer = random_chance(random, 0.6) ? any_peer(rig) : NULL;
        tl_player player = peer != NULL ? peer->player : 0;
        tl_showing showing = (tl_showing)random_int(random, TL_SHOW_UNSET, TL_SHOW_ALWAYS);
        assert_ok_or_starved(rig, tl_entity_show(world, entity, player, showing, &error));
    } else {
        bool is_thing = tl_entity_kind(world, entity) == THING;
        for (int fields = is_thing ? random_int(random, 1, 6) : 1; fields > 0; fields--) {
            int field = is_thing ? random_int(random, HP, FIELD_COUNT - 1) : HP;
            tl_entity other = any_entity(rig);
            assert_ok_or_starved(rig, scramble_field(world, entity, field, other, random, &error));
        }
    }
}

static void involve(test_peer *peer, double reach) {
    test_rig *rig = peer->rig;
    tl_random *random = &rig->random;
    tl_entity entity = any_entity(rig);
    tl_pose pose = any_pose(rig, reach / 2);
    tl_plane plane = random_chance(random, 0.15);
    int action = random_int(random, 0, 39);
    if (action == 0) {
        double radius = rig->settings->view_radius * random_int(random, 2, 6) / 4;
        peer_look(peer, (test_eye){plane, pose.x, pose.y, radius});
    } else if (action <= 2) {
        assert_ok(tl_player_set_avatar(rig->world, peer->player, action == 1 ? entity : 0, &error));
    } else if (action <= 20 && entity != 0) {
        tl_audience_tag tag = (tl_audience_tag)random_int(random, TL_TO_ALL, TL_TO_NEARBY);
        rig_hit(rig, (tl_audience){tag, peer->player, plane, pose.x, pose.y}, entity);
    } else if (peer_is_connected(peer) && peer->tamper == NULL &&
               tl_client_schema(peer->client) != NULL) {
        for (int count = action == 39 ? 20 : 1; count > 0; count--) {
            peer_count(peer);
        }
    }
}

void rig_churn(test_rig *rig, int population, double reach) {
    for (int count = (int)tl_world_entity_count(rig->world); count < population; count++) {
        tl_pose pose = any_pose(rig, reach);
        rig_spawn(rig, random_chance(&rig->random, 0.25) ? THING : ROCK, pose.x, pose.y);
    }
    for (size_t serial = 1; serial < rig->entities.count; serial++) {
        walk(rig, serial, reach);
    }
    for (int count = 4 + population / 20; count > 0; count--) {
        tl_entity entity = any_entity(rig);
        if (entity != 0) {
            disturb(rig, entity, reach);
        }
    }
    for (int count = 0; count < 2; count++) {
        test_peer *peer = any_peer(rig);
        if (peer != NULL) {
            involve(peer, reach);
        }
    }
}
