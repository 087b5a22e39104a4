#include "support/check.h"
#include "world/schema.h"

#include <math.h>

// On a step, half way to the next, or a hair to either side of those; and often at a limit. Half
// are anywhere instead, since one awkward number is enough to send a whole pose the slow way.
static double awkward(tl_random *random, double step, int limit) {
    if (random_chance(random, 0.5)) {
        return random_int(random, -1000, 1000) / 1000.0 * limit * step;
    }
    int steps = random_chance(random, 0.3) ? limit : random_int(random, 0, limit);
    double number = (steps + 0.5 * random_int(random, -1, 1)) * step;
    number = nextafter(number, number + random_int(random, -1, 1));
    return random_chance(random, 0.5) ? number : -number;
}

static void quantise_alike(uint64_t seed) {
    static const double precisions[] = {0.01, 0.3, 0.7, 1, 2.5};
    tl_random random = {seed};
    tl_settings settings = {.precision = precisions[seed % TL_COUNT_OF(precisions)], .extent = 750};
    settings.extent =
        seed % 3 == 0 ? settings.precision * (TL_MAX_COORDINATE - 1) : settings.extent;
    settings.facing_bits = random_int(&random, 1, 16);
    tl_schema *schema = tl_schema_create(&settings, NULL, NULL);
    assert_non_null(schema);
    int headings = 1 << settings.facing_bits;
    for (int round = 0; round < 2000; round++) {
        double numbers[TL_AXES];
        int32_t expected[TL_AXES];
        bool within = true;
        for (int axis = TL_X; axis <= TL_Z; axis++) {
            int64_t steps = 0;
            numbers[axis] = awkward(&random, settings.precision, schema->extent);
            assert_true(tl_quantise(schema->scale, numbers[axis], &steps));
            within &= steps >= -schema->extent && steps <= schema->extent;
            expected[axis] = (int32_t)steps;
        }
        uint32_t heading = 0;
        double facing = awkward(&random, 360.0 / headings, headings * (1 + round % 2));
        assert_true(tl_quantise_angle(facing, (uint32_t)headings, &heading));
        expected[TL_FACING] = tl_wrap(heading, settings.facing_bits);

        int32_t axes[TL_AXES] = {0};
        tl_pose pose = {numbers[TL_X], numbers[TL_Y], numbers[TL_Z], facing};
        assert_int_equal(tl_schema_axes(schema, pose, axes, NULL), within ? TL_OK : TL_RANGE);
        if (within) {
            assert_memory_equal(axes, expected, sizeof axes);
        }
    }
    tl_schema_destroy(schema);
}

TEST(a_pose_is_rounded_as_each_of_its_numbers_would_be) {
    check_seeds(30, quantise_alike);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pose_is_rounded_as_each_of_its_numbers_would_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
