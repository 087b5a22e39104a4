// Tile grids, from a server's world into one such as a predictor has.
#include "client/client.h"
#include "predict/tiles.h"
#include "support/rig.h"
#include "sync/server.h"
#include "world/tiles.h"

#include <stdlib.h>

// A client's world, and how far it has been brought.
typedef struct copy {
    test_peer *peer;
    tl_world *world;
    uint64_t version;
} copy;

static test_rig *sharing_rig(uint64_t seed) {
    return rig_create(&(rig_options){.seed = seed, .settings.shared_tiles = true});
}

static copy copy_for(test_peer *peer) {
    return (copy){peer, sample_world(peer->rig->settings, NULL), 0};
}

static void catch_up(copy *self) {
    assert_ok(tl_client_copy_tiles(self->peer->client, self->world, &self->version, &error));
}

static void check_copy(copy *self) {
    const tl_world *original = self->peer->rig->world;
    catch_up(self);
    for (tl_plane plane = 0; plane < original->planes.count; plane++) {
        const tl_tile_grid *due =
            plane == self->peer->eye.plane ? tl_tiles_grid_of(original, plane) : NULL;
        const tl_tile_grid *held = tl_tiles_grid_of(
            self->world, tl_world_find_plane(self->world, tl_world_plane_name(original, plane)));
        require((due == NULL) == (held == NULL), "plane %u has a grid, or lacks one", plane);
        if (due != NULL) {
            assert_memory_equal(held, due, offsetof(tl_tile_grid, tiles) + tl_tiles_count(due));
        }
    }
}

static void lay_random_grid(tl_world *world, tl_plane plane, tl_random *random) {
    uint8_t tiles[40 * 40];
    int variety = random_int(random, 0, 1) ? random_int(random, 1, 5) : 256;
    double change = random_real(random, 0, 1);
    for (size_t i = 0; i < sizeof tiles; i++) {
        bool same = i > 0 && !random_chance(random, change);
        tiles[i] = same ? tiles[i - 1] : (uint8_t)random_int(random, 0, variety - 1);
    }
    tl_tile_type legend[] = {{0, true, false, 1}, {200, false, true, 255}};
    tl_tiles_options options = {random_int(random, -9, 9), -0.25, 0.5, legend, 2};
    assert_ok(tl_tiles_create(world, plane, random_int(random, 1, 40), random_int(random, 1, 40),
                              tiles, &options, &error));
}

// The rule is sometimes undone.
static void meddle(test_rig *rig) {
    tl_random *random = &rig->random;
    for (int left = random_int(random, 0, 6); left > 0; left--) {
        tl_plane plane = (tl_plane)random_int(random, 0, 1);
        tl_tiles_layout layout = tl_tiles_get_layout(rig->world, plane);
        if (random_chance(random, layout.columns == 0 ? 0.3 : 0.02)) {
            lay_random_grid(rig->world, plane, random);
        } else if (layout.columns > 0 && random_chance(random, 0.01)) {
            assert_ok(tl_tiles_remove(rig->world, plane, &error));
        } else if (layout.columns > 0) {
            assert_ok(tl_tiles_set(rig->world, plane, random_int(random, 0, layout.columns - 1),
                                   random_int(random, 0, TL_MIN(layout.rows - 1, 2)),
                                   (uint8_t)random_int(random, 0, 255), &error));
        }
    }
    if (random_chance(random, 0.3)) {
        tl_world_fail(rig->world);
    }
}

static tl_status migrate(test_rig *rig, bool shared_tiles, tl_error *error) {
    tl_settings settings = *rig->settings;
    settings.shared_tiles = shared_tiles;
    tl_schema *old = (tl_schema *)tl_world_schema(rig->world);
    tl_schema *next = sample_schema(&settings);
    tl_status status =
        tl_world_migrate(rig->world, &(tl_migration){next, rig->world->rules, NULL}, error);
    tl_schema_destroy(status == TL_OK ? old : next);
    rig->settings = tl_schema_settings(tl_world_schema(rig->world));
    return status;
}

static void upset(test_rig *rig, test_peer *peer) {
    int dice = random_int(&rig->random, 0, 29);
    if (dice < 2) {
        peer_look(peer, (test_eye){.plane = (tl_plane)dice, .radius = 50});
    } else if (dice == 2) {
        peer_cut(peer, true);
        rig_run(rig, 3);
        peer_reconnect(peer);
    } else if (dice == 3) {
        assert_ok(tl_tiles_create_from_text(rig->world, 1, "#.\n.#", NULL, &error));
    }
}

// The rig waits only for what it can check.
static void drain(const test_peer *peer) {
    const tl_viewer *viewer = tl_server_viewer_of(peer->rig->server, peer->player);
    for (int waited = 0; tl_channel_backlog(&viewer->channel) > 0; waited++) {
        require(waited < 2000, "messages still wait");
        rig_run(peer->rig, 1);
    }
}

static void follows_all_changes(uint64_t seed) {
    test_rig *rig = sharing_rig(seed);
    test_peer *near = rig_connect(rig, NULL);
    peer_options options = {.reliable = seed % 2 == 0, .account = 7};
    options.link = options.reliable ? (tl_conditions){.delay = 0.1} : link_of_seed(seed);
    test_peer *far = rig_connect(rig, &options);
    rig_settle(rig);
    copy copies[] = {copy_for(near), copy_for(far)};
    for (int round = 0; round < 4; round++) {
        rig->on_tick = meddle;
        for (int tick = 0; tick < 50; tick++) {
            upset(rig, far);
            rig_run(rig, 1);
            check_copy(&copies[0]);
            catch_up(&copies[1]);
        }
        rig->on_tick = NULL;
        rig_settle(rig);
        drain(far);
        check_copy(&copies[1]);
    }
    copy late = copy_for(far);
    check_copy(&late);
    sample_world_destroy(late.world);
    sample_world_destroy(copies[0].world);
    sample_world_destroy(copies[1].world);
    rig_destroy(rig);
}

TEST(a_copy_follows_edits_undoing_other_planes_and_lost_transports) {
    check_seeds(10, follows_all_changes);
}

static size_t kept_by(const test_peer *peer) {
    return tl_writer_bytes(&peer->client->tiles.messages).size;
}

static void set_and_fail(test_rig *rig) {
    assert_ok(tl_tiles_set(rig->world, 0, 3, 3, '#', &error));
    assert_ok(tl_tiles_remove(rig->world, 0, &error));
    tl_world_fail(rig->world);
}

TEST(a_plain_grid_and_an_edit_cost_a_few_bytes_and_an_undone_one_none) {
    test_rig *rig = sharing_rig(1);
    test_peer *peer = rig_connect(rig, NULL);
    assert_ok(tl_tiles_create(rig->world, 0, 1000, 1000, NULL, NULL, &error));
    rig_settle(rig);
    size_t whole = kept_by(peer);
    assert_in_range(whole, 1, 24);
    rig->on_tick = set_and_fail;
    rig_run(rig, 2);
    assert_int_equal(kept_by(peer), whole);
    rig->on_tick = NULL;
    assert_ok(tl_tiles_set(rig->world, 0, 999, 999, '#', &error));
    rig_run(rig, 2);
    assert_in_range(kept_by(peer) - whole, 1, 9);
    rig_destroy(rig);
}

TEST(endless_edits_do_not_pile_up_in_a_client) {
    test_rig *rig = sharing_rig(1);
    copy self = copy_for(rig_connect(rig, &(peer_options){.reliable = true}));
    assert_ok(tl_tiles_create(rig->world, 0, 100, 100, NULL, NULL, &error));
    for (int tick = 0; tick < 40; tick++) {
        for (int i = 0; i < 5000; i++) {
            assert_ok(tl_tiles_set(rig->world, 0, i % 100, i / 100, (uint8_t)tick, &error));
        }
        rig_run(rig, 1);
        catch_up(&self);
        assert_true(kept_by(self.peer) < 66000);
    }
    rig_settle(rig);
    check_copy(&self);
    sample_world_destroy(self.world);
    rig_destroy(rig);
}

TEST(the_largest_grid_arrives_even_as_noise_and_a_larger_is_refused) {
    test_rig *rig = sharing_rig(1);
    copy self = copy_for(rig_connect(rig, &(peer_options){.reliable = true}));
    uint8_t *noise = malloc(TL_MAX_SHARED_TILES);
    assert_non_null(noise);
    random_fill(&rig->random, noise, TL_MAX_SHARED_TILES);
    assert_ok(tl_tiles_create(rig->world, 0, 1000, 1000, noise, NULL, &error));
    free(noise);
    assert_fails(TL_RANGE, "at most 1000000 tiles, not 1001 by 1000",
                 tl_tiles_create(rig->world, 0, 1001, 1000, NULL, NULL, &error));
    rig_settle(rig);
    check_copy(&self);
    sample_world_destroy(self.world);
    rig_destroy(rig);
}

TEST(a_migration_sends_the_grid_again_and_may_turn_sharing_on_or_off) {
    test_rig *rig = sharing_rig(1);
    copy self = copy_for(rig_connect(rig, NULL));
    assert_ok(tl_tiles_create_from_text(rig->world, 0, "#.\n.#", NULL, &error));
    rig_settle(rig);
    assert_ok(migrate(rig, true, &error));
    rig_settle(rig);
    check_copy(&self);

    assert_ok(migrate(rig, false, &error));
    assert_ok(tl_tiles_set(rig->world, 0, 0, 0, '~', &error));
    assert_ok(tl_tiles_create(rig->world, 1, 1001, 1000, NULL, NULL, &error));
    rig_settle(rig);
    assert_false(tl_schema_settings(tl_client_schema(self.peer->client))->shared_tiles);
    assert_int_equal(kept_by(self.peer), 0);

    assert_fails(TL_RANGE, "at most 1000000 tiles", migrate(rig, true, &error));
    assert_ok(tl_tiles_remove(rig->world, 1, &error));
    assert_ok(migrate(rig, true, &error));
    rig_settle(rig);
    check_copy(&self);
    sample_world_destroy(self.world);
    rig_destroy(rig);
}

TEST(damaged_messages_give_a_sound_grid_or_an_error_and_none) {
    test_rig *rig = sharing_rig(1);
    copy self = copy_for(rig_connect(rig, NULL));
    assert_ok(tl_tiles_create_from_text(rig->world, 0, "####\n#..#\n#.~#\n####", NULL, &error));
    rig_settle(rig);
    assert_ok(tl_tiles_set(rig->world, 0, 2, 2, '.', &error));
    rig_settle(rig);
    tl_writer *log = &self.peer->client->tiles.messages;
    int refused = 0;
    for (size_t bit = 0; bit < log->bits; bit++) {
        log->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        tl_status status =
            tl_client_copy_tiles(self.peer->client, self.world, &(uint64_t){0}, NULL);
        assert_true(status == TL_OK ||
                    (status == TL_MALFORMED && tl_tiles_grid_of(self.world, 0) == NULL));
        refused += status != TL_OK;
        log->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    assert_true(refused > 50);
    check_copy(&self);
    sample_world_destroy(self.world);
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_follows_edits_undoing_other_planes_and_lost_transports),
        cmocka_unit_test(a_plain_grid_and_an_edit_cost_a_few_bytes_and_an_undone_one_none),
        cmocka_unit_test(endless_edits_do_not_pile_up_in_a_client),
        cmocka_unit_test(the_largest_grid_arrives_even_as_noise_and_a_larger_is_refused),
        cmocka_unit_test(a_migration_sends_the_grid_again_and_may_turn_sharing_on_or_off),
        cmocka_unit_test(damaged_messages_give_a_sound_grid_or_an_error_and_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
