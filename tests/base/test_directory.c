#include "base/directory.h"
#include "base/random.h"
#include "support/check.h"

enum {
    KEYS = 700
};

static void agrees_with_an_array_and_reuses_its_leaves(void **state) {
    (void)state;
    const uint64_t first = ((uint64_t)7 << 48) - 100;
    tl_directory directory = {0};
    tl_random random = {1};
    bool present[KEYS] = {0};
    for (uint32_t round = 0; round < 40; round++) {
        uint64_t share = round % 2 == 0 ? 90 : 3; // so that leaves fill, and then empty
        uint32_t count = 0;
        for (uint32_t i = 0; i < KEYS; i++) {
            bool wanted = tl_random_below(&random, 100) < share;
            if (wanted && !present[i]) {
                assert_true(tl_directory_add(&directory, NULL, first + i, i));
            } else if (!wanted && present[i]) {
                tl_directory_remove(&directory, first + i);
            }
            present[i] = wanted;
            count += wanted;
        }
        for (uint32_t i = 0; i < KEYS; i++) {
            assert_int_equal(tl_directory_get(&directory, first + i), present[i] ? i : TL_ABSENT);
        }
        assert_int_equal(directory.count, count);
    }
    assert_in_range(directory.leaves.count, 1, KEYS / TL_LEAF_KEYS + 2);
    tl_directory_free(&directory, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_an_array_and_reuses_its_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
