// Snapshots, and the stretches of a journal that follow them, as if their checksums were forged.
//
// Any world that comes of them can be played on, and survives being saved and loaded.
#include "script.h"

#include "store/replay.h"
#include "store/snapshot.h"
#include "support/meddling.h"
#include "world/world.h"

#include <stdlib.h>

enum {
    SNAPSHOT,
    STRETCH,
    OPS,
};

enum {
    WHOLE_AT = 8, // bytes into a snapshot
    HASH_AT = 9,
    MOST_ENTRIES = 200 // of a stretch, since a step is a single bit
};

static const tl_allocator library = {0};
static const char wrong_hash[] =
    "the snapshot cannot be read: it does not give the world that was saved";

// NULL if it is refused. `hash` is that of whatever was read.
static tl_world *load(tl_bytes snapshot, uint64_t *hash, tl_error *error) {
    tl_world *world = meddling_blank(0, NULL);
    if (succeeded(tl_snapshot_read(world, snapshot, error), error)) {
        return world;
    }
    assert_int_equal(error->status, TL_MALFORMED);
    *hash = strcmp(error->message, wrong_hash) == 0 ? tl_world_hash(world) : 0;
    sample_world_destroy(world);
    return NULL;
}

// A snapshot ends by checking the world's hash, which a forger would have put right.
static tl_world *load_forged(tl_bytes snapshot) {
    tl_error error;
    uint64_t hash = 0;
    tl_world *world = load(snapshot, &hash, &error);
    if (hash != 0) {
        uint8_t *forged = exact_copy(snapshot.data, snapshot.size);
        forged[WHOLE_AT] = 1;
        memcpy(forged + HASH_AT, &hash, sizeof hash);
        world = load((tl_bytes){forged, snapshot.size}, &hash, &error);
        require(world != NULL, "the same bytes gave another world: %s", error.message);
        free(forged);
    }
    return world;
}

static void replay(tl_world *world, tl_bytes stretch) {
    tl_reader reader = {.bytes = stretch};
    tl_journal_entry entry;
    for (int count = 0; count < MOST_ENTRIES && tl_journal_read(&reader, &entry); count++) {
        tl_error error;
        assert_true(tl_replay_take_outcomes(world, &reader));
        (void)succeeded(tl_replay_apply(world, world->schema, &entry, &error), &error);
        if (entry.type == TL_ENTRY_STEP) {
            tl_world_clear_changes(world);
        }
    }
}

static void check_and_destroy(tl_world *world) {
    assert_ok(tl_world_step(world, &error));
    tl_writer snapshot = {.allocator = &library};
    assert_ok(tl_snapshot_write(world, &snapshot, &error));
    tl_world *copy = meddling_blank(0, NULL);
    assert_ok(tl_snapshot_read(copy, tl_writer_bytes(&snapshot), &error));
    assert_ok(tl_world_step(world, &error));
    assert_ok(tl_world_step(copy, &error));
    assert_int_equal(tl_world_hash(copy), tl_world_hash(world));
    tl_writer_free(&snapshot);
    sample_world_destroy(copy);
    sample_world_destroy(world);
}

void fuzz_run(tl_bytes input) {
    tl_world *world = meddling_blank(0, NULL);
    for (script_record next = {0}; script_next(&input, OPS, &next);) {
        tl_world *loaded = next.op == SNAPSHOT ? load_forged(next.bytes) : NULL;
        if (loaded != NULL) {
            sample_world_destroy(world);
            world = loaded;
        } else if (next.op == STRETCH) {
            replay(world, next.bytes);
        }
    }
    assert_true(tl_replay_take_outcomes(world, &(tl_reader){0}));
    check_and_destroy(world);
}

static void add_written(script *seed, int op, tl_writer *writer) {
    script_add(seed, op, writer->data, tl_writer_bytes(writer).size);
    tl_writer_clear(writer);
}

void fuzz_make_seeds(void) {
    for (uint64_t seed = 1; seed <= 8; seed++) {
        tl_random random = {seed};
        tl_world *world = meddling_begin(seed, &random);
        for (uint64_t tick = 0; tick < 8 * seed; tick++) {
            meddling_tick(world, &random);
        }
        script made = {0};
        tl_writer writer = {.allocator = &library};
        assert_ok(tl_snapshot_write(world, &writer, &error));
        writer.data[HASH_AT] ^= 1; // which holds that forging works
        tl_world *forged = load_forged(tl_writer_bytes(&writer));
        assert_non_null(forged);
        sample_world_destroy(forged);
        add_written(&made, SNAPSHOT, &writer);
        tl_world_keep_journal(world, &writer);
        for (int tick = 0; tick < 4; tick++) {
            meddling_tick(world, &random);
        }
        tl_world_enter(world, (tl_journal_entry){TL_ENTRY_HASH, .word = tl_world_hash(world)});
        tl_world_enter(world, (tl_journal_entry){TL_ENTRY_SAMPLE, .word = tl_world_sample(world)});
        add_written(&made, STRETCH, &writer);
        fuzz_save_seed(&made);
        sample_world_destroy(world);
        tl_writer_free(&writer);
    }
}
