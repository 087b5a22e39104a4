// The growing array, the table, the sort and the pool.
#include "base/memory.h"
#include "base/pool.h"
#include "base/sort.h"
#include "base/table.h"
#include "support/check.h"
#include "support/heap.h"

#include <stdlib.h>
#include <string.h>

TEST(an_array_keeps_its_items_when_it_grows_or_cannot) {
    test_heap heap = {0};
    tl_allocator allocator = heap_allocator(&heap);
    TL_ARRAY(size_t) array = {0};
    while (array.count < 10000) {
        size_t next = array.count;
        require(TL_PUSH(&allocator, &array, next), "out of memory");
    }
    assert_in_range(heap.requests, 1, 30);

    heap_refuse(&heap, 0, 1);
    assert_false(TL_EXTEND(&allocator, &array, 50000));
    assert_int_equal(array.count, 10000);
    assert_true(TL_EXTEND(&allocator, &array, 50000));
    for (size_t i = 0; i < 50000; i++) {
        assert_int_equal(array.items[i], i < 10000 ? i : 0);
    }
    tl_free(&allocator, array.items);
    assert_int_equal(heap.blocks, 0);
}

TEST(a_size_that_overflows_is_never_asked_for) {
    test_heap heap = {0};
    tl_allocator allocator = heap_allocator(&heap);
    TL_ARRAY(uint64_t) array = {0};
    assert_null(tl_allocate(&allocator, SIZE_MAX / 2, 3));
    assert_false(TL_RESERVE(&allocator, &array, SIZE_MAX / 8));
    assert_int_equal(heap.requests, 0);
}

// Few keys make a small table, in which runs often wrap round the end.
static void table_follows_model(uint64_t seed) {
    tl_random random = {seed};
    uint64_t keys[300] = {0, UINT64_MAX};
    uint32_t model[300];
    random_fill(&random, keys + 2, sizeof keys - 2 * sizeof *keys);
    memset(model, 0xFF, sizeof model);
    int key_count = random_int(&random, 3, seed % 2 == 0 ? 12 : 300);
    tl_table table = {0};
    for (uint32_t step = 0; step < 1000; step++) {
        int chosen = random_int(&random, 0, key_count - 1);
        model[chosen] = random_chance(&random, 0.6) ? step : TL_ABSENT;
        if (model[chosen] == TL_ABSENT) {
            tl_table_remove(&table, keys[chosen]);
        } else {
            assert_true(tl_table_set(&table, NULL, keys[chosen], step));
        }
        uint32_t present = 0;
        for (int i = 0; i < key_count; i++) {
            assert_int_equal(tl_table_get(&table, keys[i]), model[i]);
            present += model[i] != TL_ABSENT;
        }
        assert_int_equal(table.count, present);
    }
    tl_table_free(&table, NULL);
}

TEST(a_table_agrees_with_a_plain_array) {
    check_seeds(20, table_follows_model);
}

TEST(a_table_needs_no_memory_for_keys_that_were_reserved) {
    test_heap heap = {0};
    tl_allocator allocator = heap_allocator(&heap);
    tl_table table = {0};
    assert_true(tl_table_reserve(&table, &allocator, 96));
    heap_refuse(&heap, 0, SIZE_MAX);
    uint32_t count = 0;
    while (tl_table_set(&table, &allocator, count, count)) {
        count++;
    }
    assert_true(count >= 96);
    assert_int_equal(table.count, count);
    assert_true(tl_table_set(&table, &allocator, 5, 55));
    assert_int_equal(tl_table_get(&table, 5), 55);

    tl_table_clear(&table);
    assert_int_equal(tl_table_get(&table, 5), TL_ABSENT);
    assert_true(tl_table_set(&table, &allocator, 1000, 1));
    tl_table_free(&table, &allocator);
    assert_int_equal(heap.blocks, 0);
}

enum {
    ODD_SIZE = 11 // a word and a few bytes
};

static int compare_odd(const void *a, const void *b) {
    return memcmp(a, b, ODD_SIZE);
}

TEST(sorting_agrees_with_qsort) {
    tl_random random = {1};
    for (size_t count = 0; count <= 200; count++) {
        uint8_t ours[200 * ODD_SIZE];
        uint8_t theirs[sizeof ours];
        for (size_t i = 0; i < sizeof ours; i++) {
            ours[i] = theirs[i] = (uint8_t)random_int(&random, 0, 1);
        }
        qsort(theirs, count, ODD_SIZE, compare_odd);
        for (int pass = 0; pass < 2; pass++) {
            tl_sort(ours, count, ODD_SIZE, compare_odd);
            assert_memory_equal(ours, theirs, sizeof ours);
        }
    }
}

TEST(keys_sort_as_unsigned_words) {
    uint64_t keys[] = {UINT64_MAX, TL_BIT(32), 1, TL_BIT(63), 0};
    uint64_t sorted[] = {0, 1, TL_BIT(32), TL_BIT(63), UINT64_MAX};
    tl_sort(keys, TL_COUNT_OF(keys), sizeof *keys, tl_compare_keys);
    assert_memory_equal(keys, sorted, sizeof keys);
}

TEST(a_pool_hands_out_again_what_was_given_back) {
    test_heap heap = {0};
    tl_pool pool = {.allocator = heap_allocator(&heap)};
    static const size_t sizes[] = {0, 1, 16, 17, 17, 1024, 1025, 100000};
    for (int round = 0; round < 3; round++) {
        void *blocks[TL_COUNT_OF(sizes)];
        for (size_t i = 0; i < TL_COUNT_OF(sizes); i++) {
            blocks[i] = memset(tl_pool_take(&pool, sizes[i]), round, sizes[i]);
        }
        for (size_t i = 0; i < TL_COUNT_OF(sizes); i++) {
            tl_pool_give(&pool, blocks[i], sizes[i]);
        }
        assert_int_equal(heap.requests, TL_COUNT_OF(sizes));
    }
    assert_null(tl_pool_take(&pool, ((size_t)128 << 20) + 1));
    tl_pool_free(&pool);
    assert_int_equal(heap.blocks, 0);
}

TEST(a_pool_that_carves_gives_distinct_blocks_and_frees_them_all) {
    test_heap heap = {0};
    tl_pool pool = {heap_allocator(&heap), .carves = true};
    uint8_t *blocks[600];
    for (size_t i = 0; i < TL_COUNT_OF(blocks); i++) {
        blocks[i] = tl_pool_take(&pool, 1 + i % 40);
        assert_non_null(blocks[i]);
        memset(blocks[i], (uint8_t)i, 1 + i % 40);
    }
    for (size_t i = 0; i < TL_COUNT_OF(blocks); i++) {
        assert_int_equal(blocks[i][0], (uint8_t)i);
        assert_int_equal(blocks[i][i % 40], (uint8_t)i);
        tl_pool_give(&pool, blocks[i], 1 + i % 40);
        tl_pool_free(&pool);
    }
    assert_int_equal(heap.blocks, 0);
}

TEST(keyed_sorting_keeps_each_item_whole) {
    static const size_t counts[] = {0, 1, 2, 7, 8, 100, 4096, 4097};
    static uint64_t items[4097][3];
    tl_random random = {1};
    for (size_t round = 0; round < TL_COUNT_OF(counts); round++) {
        uint64_t sum = 0;
        for (size_t i = 0; i < counts[round]; i++) {
            items[i][0] = tl_random_next(&random);
            items[i][2] = ~items[i][0];
            sum += items[i][0];
        }
        tl_sort_keyed(items, counts[round], sizeof *items);
        for (size_t i = 0; i < counts[round]; i++) {
            assert_true(items[i][2] == ~items[i][0] && (i == 0 || items[i - 1][0] < items[i][0]));
            sum -= items[i][0];
        }
        assert_int_equal(sum, 0);
    }
}

TEST(a_blob_lasts_until_its_last_reference_goes) {
    test_heap heap = {0};
    tl_pool pool = {.allocator = heap_allocator(&heap)};
    tl_blob *blob = tl_blob_retain(tl_blob_create(&pool, "meadow", 4));
    tl_blob_release(&pool, blob);
    tl_blob *zeroed = tl_blob_create(&pool, NULL, 4);
    assert_string_equal((const char *)tl_blob_bytes(blob).data, "mead");
    assert_memory_equal(tl_blob_bytes(zeroed).data, "\0\0\0\0", 5);
    assert_false(tl_bytes_equal(tl_blob_bytes(blob), tl_blob_bytes(zeroed)));
    assert_true(tl_bytes_equal(tl_blob_bytes(blob), (tl_bytes){(const uint8_t *)"mead", 4}));
    assert_true(tl_bytes_equal(tl_blob_bytes(NULL), (tl_bytes){0}));

    heap_refuse(&heap, 0, 1);
    assert_null(tl_blob_create(&pool, "x", 1));
    tl_blob_release(&pool, blob);
    tl_blob_release(&pool, zeroed);
    tl_pool_free(&pool);
    assert_int_equal(heap.blocks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_keeps_its_items_when_it_grows_or_cannot),
        cmocka_unit_test(a_size_that_overflows_is_never_asked_for),
        cmocka_unit_test(a_table_agrees_with_a_plain_array),
        cmocka_unit_test(a_table_needs_no_memory_for_keys_that_were_reserved),
        cmocka_unit_test(sorting_agrees_with_qsort),
        cmocka_unit_test(keys_sort_as_unsigned_words),
        cmocka_unit_test(a_pool_hands_out_again_what_was_given_back),
        cmocka_unit_test(a_pool_that_carves_gives_distinct_blocks_and_frees_them_all),
        cmocka_unit_test(keyed_sorting_keeps_each_item_whole),
        cmocka_unit_test(a_blob_lasts_until_its_last_reference_goes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
