// Small arithmetic, hashes and the random generator.
#include "base/hash.h"
#include "support/check.h"

TEST(zigzag_interleaves_the_signs) {
    static const int64_t values[] = {0, -1, 1, -2, 2, INT64_MAX, INT64_MIN};
    static const uint64_t codes[] = {0, 1, 2, 3, 4, UINT64_MAX - 1, UINT64_MAX};
    for (size_t i = 0; i < TL_COUNT_OF(values); i++) {
        assert_int_equal(tl_zigzag(values[i]), codes[i]);
        assert_int_equal(tl_unzigzag(codes[i]), values[i]);
    }
}

TEST(bits_are_counted_and_walked) {
    assert_int_equal(tl_bit_width(0), 0);
    assert_int_equal(tl_bit_width(255), 8);
    assert_int_equal(tl_bit_width(256), 9);
    assert_int_equal(tl_bit_width(UINT64_MAX), 64);

    uint64_t digits = 1;
    TL_EACH_BIT (bit, TL_BIT(0) | TL_BIT(12) | TL_BIT(63)) {
        digits = digits * 100 + bit;
    }
    assert_int_equal(digits, 1001263);
}

TEST(the_generator_is_splitmix64) {
    tl_random random = {0};
    assert_int_equal(tl_random_next(&random), 0xE220A8397B1DCDAFU);
    assert_int_equal(tl_random_next(&random), 0x6E789E6AA1B965F4U);
    assert_int_equal(tl_random_next(&random), 0x06C45D188009454FU);
}

// With this bound, a plain remainder would put half of all draws in the first third.
TEST(bounded_draws_are_even) {
    tl_random random = {7};
    int thirds[4] = {0};
    for (int i = 0; i < 30000; i++) {
        thirds[tl_random_below(&random, 3 * TL_BIT(62)) >> 62]++;
    }
    for (int i = 0; i < 3; i++) {
        assert_in_range(thirds[i], 9600, 10400);
    }
    assert_int_equal(thirds[3], 0);
    assert_int_equal(tl_random_below(&random, 1), 0);
}

TEST(unit_draws_stay_below_one) {
    tl_random random = {7};
    double sum = 0;
    for (int i = 0; i < 30000; i++) {
        double drawn = tl_random_unit(&random);
        assert_true(drawn >= 0 && drawn < 1);
        sum += drawn;
    }
    assert_near(sum / 30000, 0.5, 0.01);
}

TEST(a_hash_depends_on_every_bit_and_on_order) {
    uint8_t bytes[40] = {0};
    uint64_t plain = tl_hash_bytes(0, bytes, sizeof bytes);
    assert_int_not_equal(tl_hash_bytes(1, bytes, sizeof bytes), plain);
    assert_int_not_equal(tl_hash_bytes(0, bytes, sizeof bytes - 1), plain);
    for (size_t bit = 0; bit < 8 * sizeof bytes; bit++) {
        bytes[bit / 8] = (uint8_t)TL_BIT(bit % 8);
        assert_int_not_equal(tl_hash_bytes(0, bytes, sizeof bytes), plain);
        bytes[bit / 8] = 0;
    }
    assert_int_not_equal(tl_hash_word(tl_hash_word(0, 1), 2), tl_hash_word(tl_hash_word(0, 2), 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zigzag_interleaves_the_signs),
        cmocka_unit_test(bits_are_counted_and_walked),
        cmocka_unit_test(the_generator_is_splitmix64),
        cmocka_unit_test(bounded_draws_are_even),
        cmocka_unit_test(unit_draws_stay_below_one),
        cmocka_unit_test(a_hash_depends_on_every_bit_and_on_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
