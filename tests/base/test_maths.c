// The portable functions, against the C library's.
#include "base/maths.h"
#include "support/check.h"

#include <float.h>
#include <math.h>

static const struct {
    const char *name;
    double (*ours)(double);
    double (*theirs)(double);
    double units;
} functions[] = {
    {"sin", tl_sin, sin, 1},    {"cos", tl_cos, cos, 1},    {"tan", tl_tan, tan, 3},
    {"asin", tl_asin, asin, 3}, {"acos", tl_acos, acos, 3}, {"exp", tl_exp, exp, 1},
    {"log", tl_log, log, 1},
};

static bool is_within(double ours, double theirs, double units) {
    if (isnan(theirs)) {
        return isnan(ours);
    }
    if (theirs == 0 || isinf(theirs)) {
        return ours == theirs && !signbit(ours) == !signbit(theirs);
    }
    return fabs(ours - theirs) <= units * (fabs(theirs) - nextafter(fabs(theirs), 0));
}

static void compare_at(double x, double y) {
    for (size_t i = 0; i < TL_COUNT_OF(functions); i++) {
        double ours = functions[i].ours(x);
        require(is_within(ours, functions[i].theirs(x), functions[i].units), "%s(%a) gave %a",
                functions[i].name, x, ours);
    }
    require(is_within(tl_atan2(y, x), atan2(y, x), 2), "atan2(%a, %a)", y, x);
    require(is_within(tl_pow(x, y), pow(x, y), 1), "pow(%a, %a)", x, y);
    require(is_within(tl_log_base(x, 2), log2(x), 1), "log2(%a)", x);
}

static void agree_at_random(uint64_t seed) {
    tl_random random = {seed};
    for (int i = 0; i < 1000; i++) {
        double small = random_real(&random, -1, 1);
        double near_one = 1 + ldexp(small, -random_int(&random, 0, 50));
        compare_at(small, random_real(&random, -1, 1));
        compare_at(random_real(&random, -750, 750), random_int(&random, -99, 99));
        compare_at(ldexp(small, random_int(&random, -1074, 1023)), random_real(&random, -2, 2));
        compare_at(near_one, random_real(&random, -700, 700) / log(near_one));
        compare_at(random_int(&random, 1, 1000000) * M_PI_2, small);
    }
}

TEST(they_agree_with_the_c_library) {
    check_seeds(20, agree_at_random);
}

TEST(they_agree_at_the_edges) {
    static const double edges[] = {0,    DBL_TRUE_MIN, DBL_MIN,  0.5,    1,      2,
                                   3,    M_PI_4,       M_PI,     709.78, 745.13, 0x1p53,
                                   1e22, DBL_MAX,      INFINITY, NAN};
    for (size_t i = 0; i < 2 * TL_COUNT_OF(edges); i++) {
        for (size_t j = 0; j < 2 * TL_COUNT_OF(edges); j++) {
            compare_at(i % 2 ? -edges[i / 2] : edges[i / 2], j % 2 ? -edges[j / 2] : edges[j / 2]);
        }
    }
}

TEST(whole_powers_and_their_logarithms_are_exact) {
    for (int base = 2; base <= 1000; base++) {
        int exponent = 0;
        for (uint64_t power = 1; power <= TL_BIT(53); power *= (uint64_t)base) {
            require(tl_pow(base, exponent) == (double)power, "%d^%d", base, exponent);
            require(tl_log_base((double)power, base) == exponent, "log %d^%d", base, exponent);
            exponent++;
        }
    }
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        require(tl_pow(2, exponent) == ldexp(1, exponent), "2^%d", exponent);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_agree_with_the_c_library),
        cmocka_unit_test(they_agree_at_the_edges),
        cmocka_unit_test(whole_powers_and_their_logarithms_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
