// Plain data on entities, players and the world.
#include "support/heap.h"
#include "support/sample.h"

#include <tellus/data.h>

#include <math.h>
#include <stdlib.h>

#define INTEGER tl_datum_integer
#define TEXT tl_datum_text
#define DATA(...) ((const tl_datum[]){__VA_ARGS__})
#define PAIRS(...) tl_datum_pairs(DATA(__VA_ARGS__), TL_COUNT_OF(DATA(__VA_ARGS__)) / 2)

static test_heap heap;
static tl_world *world;
static tl_data root;

static int set_up(void **state) {
    (void)state;
    heap = (test_heap){0};
    world = sample_world(NULL, &(tl_world_options){.allocator = heap_allocator(&heap)});
    root = tl_world_data(world, NULL);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    sample_world_destroy(world);
    return heap.blocks != 0;
}

static void set(tl_data table, tl_datum key, tl_datum value) {
    assert_ok(tl_data_set(world, table, key, value, &error));
}

TEST(keys_come_in_one_order_and_whole_floats_are_integers) {
    const tl_datum keys[] = {INTEGER(INT64_MIN),
                             INTEGER(2),
                             tl_datum_float(-0.5),
                             tl_datum_float(0x1p63),
                             TEXT(""),
                             tl_datum_text_sized("\0b", 2),
                             TEXT("a"),
                             TEXT("ab"),
                             tl_datum_bool(false),
                             tl_datum_bool(true)};
    for (int i = 0; i < 10; i++) {
        set(root, keys[i * 3 % 10], INTEGER(i * 3 % 10));
    }
    int count = 0;
    for (tl_datum key = tl_datum_none(), value; tl_data_next(world, root, &key, &value); count++) {
        assert_int_equal(value.integer, count);
        assert_int_equal(key.tag, keys[count].tag);
    }
    assert_int_equal(count, 10);
    assert_int_equal(tl_data_get(world, root, tl_datum_float(2)).integer, 1);
    assert_int_equal(tl_data_get(world, root, tl_datum_float(NAN)).tag, TL_DATUM_NONE);
    assert_int_equal(tl_data_length(world, root), 2);
}

static void table_matches_array(uint64_t seed) {
    tl_random random = {seed};
    int64_t model[200] = {0};
    assert_ok(tl_data_assign(world, root, tl_datum_none(), &error));
    for (int step = 1; step <= 1500; step++) {
        int key = random_int(&random, 1, 199);
        model[key] = random_chance(&random, 0.45) ? 0 : step;
        set(root, INTEGER(key), model[key] != 0 ? INTEGER(step) : tl_datum_none());
    }
    tl_datum key = tl_datum_none();
    tl_datum value;
    for (int i = 1; i < 200; i++) {
        if (model[i] != 0) {
            assert_true(tl_data_next(world, root, &key, &value));
            assert_int_equal(key.integer, i);
            assert_int_equal(value.integer, model[i]);
        }
    }
    assert_false(tl_data_next(world, root, &key, &value));
    assert_int_equal(tl_data_length(world, root), key.integer);

    // A copy is built in another order, so its tree has another shape.
    set(root, TEXT("copy"), tl_datum_table(root));
    uint64_t hash = tl_world_hash(world);
    assert_ok(tl_data_assign(world, root, tl_data_get(world, root, TEXT("copy")), &error));
    set(root, TEXT("copy"), tl_datum_table(root));
    assert_int_equal(tl_world_hash(world), hash);
}

TEST(a_table_holds_what_was_written_whatever_the_order) {
    check_seeds(10, table_matches_array);
}

// An unbalanced tree would overflow the stack.
TEST(a_long_list_is_built_in_order_and_rewritten_with_no_allocation) {
    for (int i = 1; i <= 100000; i++) {
        set(root, INTEGER(tl_data_length(world, root) + 1), INTEGER(i));
    }
    set(root, INTEGER(1), INTEGER(0));
    size_t requests = heap.requests;
    for (int i = 1; i <= 1000; i++) {
        set(root, INTEGER(i), INTEGER(0));
    }
    assert_int_equal(heap.requests, requests);
    assert_int_equal(tl_data_length(world, root), 100000);
}

TEST(the_hash_tells_all_values_and_holders_apart) {
    tl_entity entity = spawn_at(world, ROCK, 0, 0);
    tl_player player = tl_player_join(world, NULL, NULL);
    uint64_t hashes[32] = {tl_world_hash(world)};
    size_t count = 1;
    const tl_data tables[] = {root, tl_entity_data(world, entity, NULL),
                              tl_player_data(world, player, NULL)};
    const tl_datum values[] = {INTEGER(1),
                               tl_datum_float(1),
                               tl_datum_bool(true),
                               TEXT("1"),
                               tl_datum_entity(entity),
                               tl_datum_pairs(NULL, 0),
                               PAIRS(INTEGER(1), INTEGER(2)),
                               PAIRS(INTEGER(2), INTEGER(1))};
    for (size_t i = 0; i < TL_COUNT_OF(tables) * TL_COUNT_OF(values); i++) {
        set(tables[i % 3], TEXT("key"), values[i / 3]);
        hashes[count++] = tl_world_hash(world);
        set(tables[i % 3], TEXT("key"), tl_datum_none());
        assert_int_equal(tl_world_hash(world), hashes[0]);
    }
    for (size_t i = 0; i < count * count; i++) {
        assert_int_equal(hashes[i / count] == hashes[i % count], i / count == i % count);
    }
}

TEST(a_table_is_copied_and_its_handle_ends_with_it) {
    set(root, TEXT("a"), PAIRS(TEXT("n"), INTEGER(1)));
    tl_datum first = tl_data_get(world, root, TEXT("a"));
    set(root, TEXT("a"), first);
    set(root, TEXT("b"), first);
    set(first.table, TEXT("n"), INTEGER(2));
    tl_datum second = tl_data_get(world, root, TEXT("b"));
    assert_int_equal(tl_data_get(world, second.table, TEXT("n")).integer, 1);

    set(root, TEXT("a"), tl_datum_none());
    set(root, TEXT("c"), second);
    assert_false(tl_data_exists(world, first.table));
    assert_int_equal(tl_data_get(world, first.table, TEXT("n")).tag, TL_DATUM_NONE);
    assert_fails(TL_NOT_FOUND, "gone", tl_data_set(world, first.table, INTEGER(1), second, &error));
    assert_fails(TL_NOT_FOUND, "world.data.d: the table to be copied is gone",
                 tl_data_set(world, root, TEXT("d"), first, &error));
    assert_false(tl_data_exists(world, 0));
}

TEST(data_goes_with_its_holder_and_stops_counting_to_the_limit) {
    tl_world *small = sample_world(NULL, &(tl_world_options){.data_limit = 200});
    tl_datum three = PAIRS(INTEGER(1), PAIRS(INTEGER(1), INTEGER(1), INTEGER(2), INTEGER(2)));
    tl_entity entity = spawn_at(small, ROCK, 0, 0);
    tl_player player = tl_player_join(small, NULL, NULL);
    tl_data of_entity = tl_entity_data(small, entity, NULL);
    tl_data of_player = tl_player_data(small, player, NULL);
    assert_ok(tl_data_assign(small, of_entity, three, &error));
    assert_fails(TL_FULL, "player.data[1]: the world's data is at its limit of 200 bytes",
                 tl_data_assign(small, of_player, three, &error));
    assert_ok(tl_entity_remove(small, entity, &error));
    assert_ok(tl_data_assign(small, of_player, three, &error));
    assert_ok(tl_player_leave(small, player, &error));
    assert_ok(tl_data_assign(small, tl_world_data(small, NULL), three, &error));
    assert_false(tl_data_exists(small, of_entity) || tl_data_exists(small, of_player));
    assert_gives_nothing(TL_NOT_FOUND, "removed", tl_entity_data(small, entity, &error));
    assert_gives_nothing(TL_NOT_FOUND, "not present", tl_player_data(small, player, &error));
    sample_world_destroy(small);
}

static void assert_refused(tl_status status, const char *words, tl_datum value) {
    uint64_t hash = tl_world_hash(world);
    assert_fails(status, words, tl_data_set(world, root, TEXT("x"), value, &error));
    assert_int_equal(tl_world_hash(world), hash);
}

TEST(what_cannot_be_stored_is_refused_with_its_place) {
    tl_datum nan = tl_datum_float(NAN);
    set(root, TEXT("x"), INTEGER(1));
    assert_refused(TL_RANGE, "world.data.x[\"a b\"][2]: NaN cannot be stored",
                   PAIRS(INTEGER(1), TEXT("fine"), TEXT("a b"), PAIRS(INTEGER(2), nan)));
    assert_refused(TL_RANGE, "world.data.x: a key cannot be NaN", PAIRS(nan, INTEGER(1)));
    assert_refused(TL_INVALID, "use its id", PAIRS(tl_datum_entity(1), INTEGER(1)));
    assert_refused(TL_INVALID, "a key is a number", PAIRS(tl_datum_none(), INTEGER(1)));
    assert_fails(TL_INVALID, "expected a table", tl_data_assign(world, root, INTEGER(1), &error));

    char *text = calloc(1, TL_MAX_DATA_TEXT + 1);
    assert_refused(TL_RANGE, "at most 65536 bytes",
                   tl_datum_text_sized(text, TL_MAX_DATA_TEXT + 1));
    set(root, TEXT("x"), tl_datum_text_sized(text, TL_MAX_DATA_TEXT));
    free(text);

    tl_datum cycle[2] = {TEXT("a_long_key")};
    cycle[1] = tl_datum_pairs(cycle, 1);
    assert_refused(TL_FULL, "...: tables nest at most 32 deep", cycle[1]);

    tl_datum doubling[25][4] = {0};
    for (int i = 1; i < 25; i++) {
        doubling[i][0] = INTEGER(1);
        doubling[i][2] = INTEGER(2);
        doubling[i][1] = doubling[i][3] = tl_datum_pairs(doubling[i - 1], i > 1 ? 2 : 0);
    }
    assert_refused(TL_FULL, "at most 262144 values", tl_datum_pairs(doubling[24], 2));
}

TEST(a_write_that_runs_out_of_memory_changes_nothing) {
    tl_datum value =
        PAIRS(TEXT("a"), PAIRS(INTEGER(1), TEXT("one")), TEXT("b"), PAIRS(TEXT("c"), INTEGER(3)));
    uint64_t hash = tl_world_hash(world);
    int failures = 0;
    heap_refuse(&heap, 0, SIZE_MAX);
    while (tl_data_set(world, root, TEXT("x"), value, NULL) == TL_NO_MEMORY) {
        assert_int_equal(tl_world_hash(world), hash);
        heap_refuse(&heap, 1, SIZE_MAX);
        failures++;
    }
    assert_true(failures >= 4);
    assert_int_not_equal(tl_world_hash(world), hash);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(keys_come_in_one_order_and_whole_floats_are_integers),
        FIXTURE_TEST(a_table_holds_what_was_written_whatever_the_order),
        FIXTURE_TEST(a_long_list_is_built_in_order_and_rewritten_with_no_allocation),
        FIXTURE_TEST(the_hash_tells_all_values_and_holders_apart),
        FIXTURE_TEST(a_table_is_copied_and_its_handle_ends_with_it),
        FIXTURE_TEST(data_goes_with_its_holder_and_stops_counting_to_the_limit),
        FIXTURE_TEST(what_cannot_be_stored_is_refused_with_its_place),
        FIXTURE_TEST(a_write_that_runs_out_of_memory_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
