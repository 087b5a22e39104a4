#include "support/check.h"
#include "wire/pen.h"

static void write_noise(tl_writer *a, tl_writer *b, tl_random *random, int bits) {
    for (int i = 0; i < bits; i++) {
        tl_write_flag(b, tl_write_flag(a, random_chance(random, 0.5)));
    }
}

static void assert_same(const tl_writer *a, const tl_writer *b) {
    assert_int_equal(a->bits, b->bits);
    assert_memory_equal(a->data, b->data, tl_writer_bytes(a).size);
}

static void write_alike(uint64_t seed) {
    tl_random random = {seed};
    const tl_allocator usual = {0};
    tl_writer fast = {.allocator = &usual};
    tl_writer plain = {.allocator = &usual};
    write_noise(&fast, &plain, &random, random_int(&random, 1, 500));
    for (int round = 0; round < 10; round++) {
        int count = random_int(&random, 0, TL_WORD_BITS);
        uint64_t value = tl_low_bits(tl_random_next(&random), count);
        assert_true(tl_writer_reserve(&fast, (size_t)count));
        tl_pen pen = tl_pen_lower(&fast);
        tl_pen_write(&pen, value, (unsigned)count);
        tl_pen_lift(pen, &fast);
        tl_write(&plain, value, count);
        assert_same(&fast, &plain);

        size_t start = tl_random_below(&random, fast.bits);
        size_t bits = tl_random_below(&random, fast.bits - start + 1);
        tl_write_copy(&fast, &fast, start, bits);
        for (size_t at = start; at < start + bits; at++) {
            tl_write_flag(&plain, plain.data[at / 8] >> at % 8 & 1);
        }
        assert_same(&fast, &plain);
    }
    tl_writer_free(&fast);
    tl_writer_free(&plain);
}

TEST(a_pen_and_a_copy_write_what_a_writer_would) {
    check_seeds(300, write_alike);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pen_and_a_copy_write_what_a_writer_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
