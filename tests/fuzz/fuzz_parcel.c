// Parcels for two scenes, of which each has a player on its way to the other, and snapshots of
// them.
//
// What is refused changes nothing. Whatever is taken, a scene can be played on, sends only parcels
// that can be read, and survives being saved and loaded.
#include "script.h"

#include "store/snapshot.h"
#include "support/strait.h"
#include "world/world.h"

enum {
    PARCEL,
    TICK,
    STATE, // of the isle, as in a snapshot
    OPS,
};

static const tl_allocator library = {0};

static void check_parcel(void *context, tl_bytes parcel) {
    (void)context;
    assert_ok(tl_parcel_read(parcel, &(tl_envelope){0}, &error));
}

static void set_out(tl_world *worlds[2], uint64_t seed) {
    tl_random random = {seed};
    worlds[0] = strait_blank(NULL);
    worlds[1] = strait_isle(NULL);
    tl_datum pair[] = {tl_datum_integer(1), tl_datum_text("word")};
    tl_move_options options = {STRAIT_ISLE, .data = tl_datum_pairs(pair, 1)};
    tl_player player = strait_outfit(worlds[0], 1, &random);
    assert_ok(tl_player_move(worlds[0], player, STRAIT_ISLE, &options, &error));
    assert_ok(tl_scene_wish(worlds[0], 2, "Bob", STRAIT_ISLE, NULL, &error));
    assert_ok(tl_scene_send(worlds[1], TL_MAIN_SCENE, "word", options.data, &error));
}

static void deliver(tl_world *worlds[2], tl_bytes parcel) {
    tl_error error;
    tl_envelope envelope = {0};
    bool is_sound = succeeded(tl_parcel_read(parcel, &envelope, &error), &error);
    tl_parcel_bounce(parcel, NULL, check_parcel, NULL);
    tl_world *world = worlds[strcmp(envelope.to, STRAIT_ISLE) == 0];
    uint64_t before = tl_world_hash(world);
    if (succeeded(tl_scene_deliver(world, parcel, &error), &error)) {
        assert_true(is_sound);
    } else {
        assert_int_equal(tl_world_hash(world), before);
    }
}

static void tick(tl_world *worlds[2], tl_post_callback *post, void *context) {
    for (int i = 0; i < 2; i++) {
        assert_ok(tl_world_step(worlds[i], &error));
        tl_scene_collect(worlds[i], post, context);
    }
}

static void check_and_destroy(tl_world *world) {
    tl_writer snapshot = {.allocator = &library};
    assert_ok(tl_snapshot_write(world, &snapshot, &error));
    tl_world *copy = strait_blank(NULL);
    assert_ok(tl_snapshot_read(copy, tl_writer_bytes(&snapshot), &error));
    assert_ok(tl_world_step(world, &error));
    assert_ok(tl_world_step(copy, &error));
    assert_int_equal(tl_world_hash(copy), tl_world_hash(world));
    tl_writer_free(&snapshot);
    sample_world_destroy(copy);
    sample_world_destroy(world);
}

static void load_state(tl_bytes state) {
    tl_world *world = strait_blank(NULL);
    world->tick = 100;
    tl_reader reader = {.bytes = state};
    assert_ok(tl_scene_load(world, &reader, &error));
    for (int i = 0; i < 2 && !reader.failed; i++) {
        assert_ok(tl_world_step(world, &error));
        tl_scene_collect(world, check_parcel, NULL);
    }
    sample_world_destroy(world);
}

void fuzz_run(tl_bytes input) {
    tl_world *worlds[2];
    set_out(worlds, 1);
    for (script_record next = {0}; script_next(&input, OPS, &next);) {
        if (next.op == PARCEL) {
            deliver(worlds, next.bytes);
        } else if (next.op == TICK) {
            tick(worlds, check_parcel, NULL);
        } else {
            load_state(next.bytes);
        }
    }
    check_and_destroy(worlds[0]);
    check_and_destroy(worlds[1]);
}

static void add_parcel(void *bag, tl_bytes parcel) {
    tl_write_aligned(bag, parcel);
}

// Each seed goes further than the last: there and, once the isle is closed, back again.
void fuzz_make_seeds(void) {
    for (int ticks = 2; ticks <= 14; ticks += 2) {
        tl_world *worlds[2];
        set_out(worlds, 1);
        script made = {0};
        tl_writer bag = {.allocator = &library};
        for (int i = 0; i < ticks; i++) {
            if (i == 5) {
                assert_ok(tl_scene_close(worlds[0], STRAIT_ISLE, &error));
            }
            tick(worlds, add_parcel, &bag);
            script_add(&made, TICK, "", 0);
            for (tl_reader reader = {.bytes = tl_writer_bytes(&bag)};
                 !tl_reader_is_at_end(&reader);) {
                tl_bytes parcel = tl_read_aligned(&reader);
                deliver(worlds, parcel);
                script_add(&made, PARCEL, parcel.data, parcel.size);
            }
            tl_writer_clear(&bag);
        }
        tl_scene_save(worlds[ticks % 4 == 0], &bag);
        script_add(&made, STATE, bag.data, tl_writer_bytes(&bag).size);
        fuzz_save_seed(&made);
        tl_writer_free(&bag);
        sample_world_destroy(worlds[0]);
        sample_world_destroy(worlds[1]);
    }
}
