// Worlds written out and read back, and their journals done again.
#include "store/replay.h"
#include "store/snapshot.h"
#include "support/meddling.h"
#include "world/world.h"

#include <stdlib.h>

static const tl_allocator library = {0};

static tl_world *copy_of(const tl_world *world) {
    tl_writer snapshot = {.allocator = &library};
    tl_world *copy = meddling_blank(0, NULL);
    assert_ok(tl_snapshot_write(world, &snapshot, &error));
    assert_ok(tl_snapshot_read(copy, tl_writer_bytes(&snapshot), &error));
    tl_writer_free(&snapshot);
    return copy;
}

static void replay(tl_world *world, const tl_writer *journal) {
    tl_reader reader = {.bytes = tl_writer_bytes(journal)};
    for (tl_journal_entry entry; tl_journal_read(&reader, &entry);) {
        assert_true(tl_replay_take_outcomes(world, &reader));
        assert_ok(tl_replay_apply(world, world->schema, &entry, &error));
        if (entry.type == TL_ENTRY_STEP) {
            tl_world_clear_changes(world);
        }
    }
    assert_false(reader.failed);
}

static void assert_same_ledgers(const tl_world *a, const tl_world *b) {
    for (size_t i = 0; i < a->members.count; i++) {
        const tl_member *ours = &a->members.items[i];
        const tl_member *theirs = &b->members.items[i];
        assert_true(ours->id == theirs->id && ours->session == theirs->session &&
                    ours->ledger.session == theirs->ledger.session &&
                    ours->ledger.last == theirs->ledger.last &&
                    ours->ledger.refused == theirs->ledger.refused);
        assert_string_equal(ours->reason, theirs->reason);
    }
}

// The follower has only the journal, and is now and then replaced by a snapshot of itself.
static void follow(uint64_t seed) {
    tl_random random = {seed};
    tl_world *world = meddling_begin(seed, &random);
    tl_world *follower = copy_of(world);
    tl_writer journal = {.allocator = &library};
    tl_world_keep_journal(world, &journal);
    for (int tick = 0; tick < 400; tick++) {
        tl_writer_clear(&journal);
        meddling_tick(world, &random);
        tl_world_enter(world, (tl_journal_entry){TL_ENTRY_HASH, .word = tl_world_hash(world)});
        tl_world_enter(world, (tl_journal_entry){TL_ENTRY_SAMPLE, .word = tl_world_sample(world)});
        replay(follower, &journal);
        assert_same_ledgers(world, follower);
        if (random_chance(&random, 0.1)) {
            tl_world *copy = copy_of(follower);
            sample_world_destroy(follower);
            follower = copy;
        }
    }
    assert_true(tl_world_entity_count(world) > 20 && world->timers.heap.count > 0 &&
                world->accounts.count > 5 && tl_queue_get_stats(world->queue).pending > 0);
    tl_writer_free(&journal);
    sample_world_destroy(world);
    sample_world_destroy(follower);
}

TEST(a_snapshot_and_the_journal_give_the_same_hash_at_every_tick) {
    check_seeds(12, follow);
}

TEST(a_large_world_comes_back_whole_though_only_a_sample_is_checked) {
    tl_random random = {1};
    tl_world *world = meddling_begin(1, &random);
    for (int tick = 0; tick < 100; tick++) {
        meddling_tick(world, &random);
        for (int i = 0; i < 250; i++) {
            spawn_at(world, i % 2, random_real(&random, -900, 900), tick);
        }
    }
    assert_false(tl_world_is_small(world));
    tl_world *copy = copy_of(world);
    assert_int_equal(tl_world_hash(copy), tl_world_hash(world));
    sample_world_destroy(world);
    sample_world_destroy(copy);
}

TEST(a_world_that_has_gone_another_way_fails_its_hashes) {
    tl_world *world = meddling_begin(1, NULL);
    tl_journal_entry checks[] = {{TL_ENTRY_HASH, .word = tl_world_hash(world)},
                                 {TL_ENTRY_SAMPLE, .word = tl_world_sample(world)}};
    spawn_at(world, ROCK, 0, 0);
    for (size_t i = 0; i < TL_COUNT_OF(checks); i++) {
        assert_fails(TL_STALE, "hash differs",
                     tl_replay_apply(world, world->schema, &checks[i], &error));
    }
    sample_world_destroy(world);
}

TEST(the_data_of_a_player_who_is_away_is_in_the_hash) {
    uint64_t hashes[2];
    for (int i = 0; i < 2; i++) {
        tl_world *world = sample_world(NULL, NULL);
        tl_player player = tl_player_log_in(world, 7, NULL, NULL);
        assert_ok(tl_data_set(world, tl_player_data(world, player, NULL), tl_datum_text("gold"),
                              tl_datum_integer(i), &error));
        assert_ok(tl_player_leave(world, player, &error));
        hashes[i] = tl_world_hash(world);
        sample_world_destroy(world);
    }
    assert_int_not_equal(hashes[0], hashes[1]);
}

// Checksums catch these first. What gets past must still be harmless.
TEST(a_damaged_snapshot_is_refused_or_gives_the_same_hash) {
    tl_random random = {1};
    tl_world *world = meddling_begin(1, &random);
    for (int tick = 0; tick < 60; tick++) {
        meddling_tick(world, &random);
    }
    tl_writer snapshot = {.allocator = &library};
    assert_ok(tl_snapshot_write(world, &snapshot, &error));
    size_t size = tl_writer_bytes(&snapshot).size;
    for (size_t i = 0; i < 2 * size; i++) {
        size_t kept = i < size ? i : size;
        uint8_t *bytes = exact_copy(snapshot.data, kept);
        if (i >= size) {
            bytes[i - size] ^= (uint8_t)TL_BIT(random_int(&random, 0, 7));
        }
        tl_world *copy = meddling_blank(0, NULL);
        tl_status status = tl_snapshot_read(copy, (tl_bytes){bytes, kept}, NULL);
        assert_true(status == TL_MALFORMED || (i >= size && status == TL_OK));
        if (status == TL_OK) {
            assert_int_equal(tl_world_hash(copy), tl_world_hash(world));
            meddling_tick(copy, &random);
        }
        sample_world_destroy(copy);
        free(bytes);
    }
    tl_writer_free(&snapshot);
    sample_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snapshot_and_the_journal_give_the_same_hash_at_every_tick),
        cmocka_unit_test(a_large_world_comes_back_whole_though_only_a_sample_is_checked),
        cmocka_unit_test(a_world_that_has_gone_another_way_fails_its_hashes),
        cmocka_unit_test(the_data_of_a_player_who_is_away_is_in_the_hash),
        cmocka_unit_test(a_damaged_snapshot_is_refused_or_gives_the_same_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
