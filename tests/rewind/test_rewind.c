// Remembering where entities were, checked against a client that draws them.
#include "rewind/rewind.h"
#include "support/rig.h"

#include <math.h>

enum {
    WINDOW = 10, // ticks
    CROWD = 12,
};

static tl_rewind *attach(tl_world *world, tl_allocator allocator) {
    tl_rewind_options options = {(const char *[]){"thing"}, 1, .allocator = allocator};
    tl_rewind *rewind = tl_rewind_create(&options, NULL);
    assert_non_null(rewind);
    assert_ok(tl_rewind_attach(rewind, world, &error));
    return rewind;
}

// As if a command's rule were running.
static void claim(tl_world *world, double tick) {
    world->claims.seen = (uint64_t)(tick * TL_SEEN_PARTS);
}

static void walk(tl_world *world, tl_entity entity, tl_pose to, double seconds) {
    tl_step step = {0};
    assert_ok(tl_step_set(&step, "xyz", tl_step_vector(to.x, to.y, to.z), &error));
    assert_ok(tl_step_set(&step, "facing", tl_step_number(to.facing), &error));
    assert_ok(tl_step_set(&step, "duration", tl_step_number(seconds), &error));
    assert_ok(tl_entity_animate(world, entity, &step, &error));
}

static bool has_rested(const tl_world *world, tl_entity entity) {
    return !tl_act_is_under_way(tl_cast_act(&world->cast, entity), world->tick - 1);
}

// Even serials are moved and odd ones walk. Either may rest, go too slowly to tell, or teleport.
static void roam(test_rig *rig) {
    tl_random *random = &rig->random;
    for (size_t serial = 1; serial < rig->entities.count; serial++) {
        tl_entity entity = rig->entities.items[serial];
        tl_pose pose = tl_entity_pose(rig->world, entity);
        bool leaps = random_chance(random, 0.03);
        double stride = random_chance(random, 0.2) ? 0.03 : 2;
        pose.x =
            leaps ? copysign(20, -pose.x) : pose.x * 0.95 + random_real(random, -stride, stride);
        pose.z = random_real(random, 0, stride);
        pose.facing = random_real(random, 0, 360);
        if (serial % 2 == 0 && random_chance(random, 0.6)) {
            assert_ok(tl_entity_move(rig->world, entity, pose, &error));
        } else if (serial % 2 == 1 && random_chance(random, 0.15)) {
            bool hops = has_rested(rig->world, entity) && random_chance(random, 0.5);
            walk(rig->world, entity, pose, leaps || hops ? 0 : 0.6);
        }
    }
}

static void compare_with_drawing(const test_peer *peer, const tl_rewind *rewind, double tick) {
    const test_rig *rig = peer->rig;
    claim(rig->world, tick);
    for (size_t serial = 1; serial < rig->entities.count; serial++) {
        tl_entity entity = rig->entities.items[serial];
        tl_pose drawn = tl_client_pose_at(peer->client, peer_find(peer, entity), tick);
        tl_pose seen;
        assert_true(tl_rewind_pose(rewind, entity, &seen));
        require(fabs(seen.x - drawn.x) + fabs(seen.z - drawn.z) + fabs(seen.facing - drawn.facing) <
                    1e-9,
                "%zu at %g of %d: drawn %g, %g, %g; seen %g, %g, %g", serial, tick,
                (int)rig->world->tick, drawn.x, drawn.z, drawn.facing, seen.x, seen.z, seen.facing);
    }
    rig->world->claims.seen = TL_SEEN_NOW;
}

static void agrees_with_a_client(uint64_t seed) {
    test_rig *rig = rig_create(&(rig_options){.seed = seed});
    tl_rewind *rewind = attach(rig->world, (tl_allocator){0});
    test_peer *peer = rig_connect(rig, NULL);
    for (int serial = 1; serial <= CROWD; serial++) {
        tl_entity entity = rig_spawn(rig, THING, 0, serial);
        if (serial % 2 == 1) {
            walk(rig->world, entity, (tl_pose){.x = 1, .y = serial}, 0.1);
        }
    }
    rig_run(rig, 2 * WINDOW);
    rig->on_tick = roam;
    for (int i = 0; i < 100; i++) {
        rig_run(rig, 1);
        for (int quarters = 0; quarters < 4 * (WINDOW - 1); quarters++) {
            compare_with_drawing(peer, rewind, (double)rig->world->tick - quarters / 4.0);
        }
    }
    rig_destroy(rig);
    tl_rewind_destroy(rewind);
}

TEST(an_entity_is_seen_just_where_a_client_draws_it) {
    check_seeds(5, agrees_with_a_client);
}

// ---- In a world where everything happens

static void churn(test_rig *rig) {
    rig_churn(rig, 40, 30);
}

static void check_query(test_rig *rig, tl_rewind *rewind, tl_random *random) {
    tl_world *world = rig->world;
    double x = random_int(random, -30, 30);
    double radius = random_int(random, 0, 15);
    claim(world, fmax((double)world->tick - random_real(random, 0, WINDOW), 0));
    tl_found found;
    assert_ok(tl_rewind_query_radius(rewind, (tl_filter){0}, x, 0, radius, &found, &error));
    uint32_t next = 0;
    for (size_t serial = 1; serial < rig->entities.count; serial++) {
        tl_entity entity = rig->entities.items[serial];
        tl_pose pose;
        bool there = tl_rewind_pose(rewind, entity, &pose) && tl_entity_plane(world, entity) == 0;
        bool listed = next < found.count && found.entities[next] == entity;
        double beyond = there ? hypot(pose.x - x, pose.y) - radius : INFINITY;
        require(listed ? beyond < 0.01 : beyond > -0.01, "%zu is %g beyond", serial, beyond);
        next += listed;
    }
    assert_int_equal(next, found.count);
    world->claims.seen = TL_SEEN_NOW;
}

// Puts in its place one that has loaded what it saves, and knows of no change since.
static tl_rewind *save_and_load(tl_world *world, tl_rewind *rewind) {
    tl_system saved = world->systems.items[0];
    tl_rewind *loaded = attach(world, (tl_allocator){0});
    assert_ok(tl_system_copy(&world->systems.items[0], &saved, &error));
    tl_rewind_destroy(rewind);
    return loaded;
}

static void keeps_up_with_churn(uint64_t seed) {
    test_rig *rigs[2];
    tl_rewind *rewinds[2];
    for (int i = 0; i < 2; i++) {
        rigs[i] = rig_create(&(rig_options){.seed = seed});
        rigs[i]->on_tick = churn;
        rewinds[i] = attach(rigs[i]->world, (tl_allocator){0});
    }
    tl_random random = {seed};
    for (int tick = 0; tick < 300; tick++) {
        rewinds[1] = save_and_load(rigs[1]->world, rewinds[1]);
        for (int i = 0; i < 2; i++) {
            check_query(rigs[i], rewinds[i], &random);
            rig_run(rigs[i], 1);
        }
        assert_int_equal(tl_world_hash(rigs[0]->world), tl_world_hash(rigs[1]->world));
        assert_int_equal(tl_world_sample(rigs[0]->world), tl_world_sample(rigs[1]->world));
    }
    for (int i = 0; i < 2; i++) {
        rig_destroy(rigs[i]);
        tl_rewind_destroy(rewinds[i]);
    }
}

TEST(queries_find_all_that_was_there_and_a_loaded_memory_goes_on_alike) {
    check_seeds(5, keeps_up_with_churn);
}

// ---- Small cases

static void step(tl_world *world, int ticks) {
    for (int i = 0; i < ticks; i++) {
        assert_ok(tl_world_step(world, &error));
    }
}

static double x_seen(const tl_rewind *rewind, tl_entity entity, double tick) {
    tl_pose pose;
    claim(rewind->world, tick);
    bool existed = tl_rewind_pose(rewind, entity, &pose);
    rewind->world->claims.seen = TL_SEEN_NOW;
    return existed ? pose.x : -1;
}

TEST(nothing_is_seen_before_its_birth_or_on_another_plane_or_of_a_kind_not_kept) {
    tl_world *world = sample_world(NULL, NULL);
    tl_rewind *rewind = attach(world, (tl_allocator){0});
    step(world, 3);
    tl_entity thing = spawn_at(world, THING, 1, 0);
    tl_entity rock = spawn_at(world, ROCK, 1, 0);
    step(world, 1);
    move_to(world, thing, 2, 0);
    move_to(world, rock, 2, 0);
    step(world, 2);
    assert_about(x_seen(rewind, thing, 3.5), -1);
    assert_about(x_seen(rewind, thing, 4.25), 1.25);
    assert_about(x_seen(rewind, rock, 3), 2);
    assert_ok(tl_entity_set_plane(world, thing, plane_named(world, "cellar"), &error));
    assert_about(x_seen(rewind, thing, 4), 2);
    step(world, 1);
    assert_about(x_seen(rewind, thing, 4), 2);
    assert_ok(tl_entity_remove(world, thing, &error));
    assert_about(x_seen(rewind, thing, 4), -1);
    sample_world_destroy(world);
    tl_rewind_destroy(rewind);
}

static void drop_the_flag(void *context, tl_world *world, tl_player player) {
    (void)player;
    move_to(world, *(tl_entity *)context, 5, 0);
}

TEST(what_a_kicked_players_leave_moves_is_noted_on_that_tick) {
    tl_entity flag = 0;
    tl_world_options options = {.rules = {.context = &flag, .leave = drop_the_flag}};
    tl_world *world = sample_world(NULL, &options);
    tl_rewind *rewind = attach(world, (tl_allocator){0});
    flag = spawn_at(world, THING, 1, 0);
    step(world, 2);
    assert_ok(tl_player_kick(world, tl_player_join(world, "Ann", NULL), NULL, &error));
    step(world, 3);
    assert_about(x_seen(rewind, flag, 2), 1);
    assert_about(x_seen(rewind, flag, 3), 5);
    sample_world_destroy(world);
    tl_rewind_destroy(rewind);
}

TEST(what_rests_or_was_removed_costs_no_work_and_no_growing_memory) {
    test_heap heap = {0};
    tl_world *world = sample_world(NULL, NULL);
    tl_rewind *rewind = attach(world, heap_allocator(&heap));
    for (int i = 0; i < 1000; i++) {
        spawn_at(world, THING, i, 0);
    }
    for (int i = 0; i < 5000; i++) {
        tl_entity spark = spawn_at(world, THING, 0, 0);
        step(world, 1);
        move_to(world, spark, 1, 0);
        step(world, 1);
        assert_int_equal(rewind->memory.fresh.count, 1);
        assert_ok(tl_entity_remove(world, spark, &error));
    }
    assert_in_range(rewind->memory.trails.count, 1000, 2100);
    sample_world_destroy(world);
    tl_rewind_destroy(rewind);
    assert_int_equal(heap.blocks, 0);
}

TEST(a_want_of_memory_is_reported_and_forgotten_with_the_window) {
    for (size_t granted = 0, refusals = 1; refusals > 0; granted++) {
        test_heap heap = {0};
        tl_world *world = sample_world(NULL, NULL);
        tl_rewind *rewind = attach(world, heap_allocator(&heap));
        heap_refuse(&heap, granted, 1);
        tl_entity things[3 * WINDOW];
        size_t failures = 0;
        for (int tick = 0; tick < 3 * WINDOW; tick++) {
            things[tick] = tick < WINDOW ? spawn_at(world, THING, 0, 0) : 0;
            for (int i = 0; i <= TL_MIN(tick, WINDOW - 1); i++) {
                move_to(world, things[i], tick + 1, 0);
            }
            failures += tl_world_step(world, NULL) == TL_NO_MEMORY;
        }
        refusals = heap.refusals;
        assert_int_equal(failures, refusals);
        for (int i = 0; i < WINDOW; i++) {
            assert_about(x_seen(rewind, things[i], 3 * WINDOW - 2.5), 3 * WINDOW - 2.5);
        }
        sample_world_destroy(world);
        tl_rewind_destroy(rewind);
        assert_int_equal(heap.blocks, 0);
    }
}

TEST(a_damaged_stream_is_refused_or_harmless) {
    test_rig *rig = rig_create(&(rig_options){.seed = 1});
    tl_rewind *rewind = attach(rig->world, (tl_allocator){0});
    rig->on_tick = churn;
    rig_run(rig, 30);
    tl_writer stream = {.allocator = &(tl_allocator){0}};
    tl_system_write(&rig->world->systems.items[0], &stream);
    tl_rewind_destroy(rewind);
    int refused = 0;
    for (size_t bit = 0; bit < stream.bits; bit += 3) {
        rewind = attach(rig->world, (tl_allocator){0});
        stream.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        tl_reader reader = {.bytes = tl_writer_bytes(&stream)};
        if (tl_system_read(&rig->world->systems.items[0], &reader, NULL) == TL_OK) {
            check_query(rig, rewind, &rig->random);
            assert_ok(tl_rewind_note_tick(rewind, &error));
        } else {
            refused++;
        }
        stream.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        tl_rewind_destroy(rewind);
    }
    assert_true(refused > 0);
    tl_writer_free(&stream);
    rig_destroy(rig);
}

TEST(bad_options_are_named) {
    const char *kinds[] = {"ghost", "ghost"};
    assert_gives_nothing(TL_RANGE, "1 to 32 kinds", tl_rewind_create(NULL, &error));
    assert_gives_nothing(TL_INVALID, "twice",
                         tl_rewind_create(&(tl_rewind_options){kinds, 2, .seconds = 0}, &error));
    assert_gives_nothing(TL_RANGE, "up to 2 seconds",
                         tl_rewind_create(&(tl_rewind_options){kinds, 1, .seconds = NAN}, &error));
    tl_world *world = sample_world(NULL, NULL);
    tl_rewind *rewind = tl_rewind_create(&(tl_rewind_options){kinds, 1, .seconds = 2}, NULL);
    assert_fails(TL_NOT_FOUND, "\"ghost\"", tl_rewind_attach(rewind, world, &error));
    tl_player ann = tl_player_join(world, "Ann", NULL);
    assert_fails(TL_INVALID, "does not rewind",
                 tl_player_submit_seen(world, ann, 1, COUNT, NULL, 0, &error));
    sample_world_destroy(world);
    tl_rewind_destroy(rewind);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entity_is_seen_just_where_a_client_draws_it),
        cmocka_unit_test(queries_find_all_that_was_there_and_a_loaded_memory_goes_on_alike),
        cmocka_unit_test(
            nothing_is_seen_before_its_birth_or_on_another_plane_or_of_a_kind_not_kept),
        cmocka_unit_test(what_a_kicked_players_leave_moves_is_noted_on_that_tick),
        cmocka_unit_test(what_rests_or_was_removed_costs_no_work_and_no_growing_memory),
        cmocka_unit_test(a_want_of_memory_is_reported_and_forgotten_with_the_window),
        cmocka_unit_test(a_damaged_stream_is_refused_or_harmless),
        cmocka_unit_test(bad_options_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
