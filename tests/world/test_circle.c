#include "base/random.h"
#include "support/check.h"
#include "world/circle.h"
#include "world/schema.h"

// Near a coordinate: at about the radius, at the edge of 16 bits, or anywhere in the world.
static int32_t near(tl_random *random, int32_t centre, int64_t radius, int64_t reach) {
    const int64_t distances[] = {0,
                                 radius,
                                 radius * 3 / 5,
                                 radius * 4 / 5,
                                 INT16_MAX,
                                 65536,
                                 (int64_t)tl_random_below(random, UINT32_MAX)};
    int64_t distance = distances[tl_random_below(random, TL_COUNT_OF(distances))];
    distance += (int64_t)tl_random_below(random, 3) - 1;
    distance = TL_MIN(distance, reach);
    int64_t place = centre + (tl_random_below(random, 2) ? distance : -distance);
    return (int32_t)TL_MIN(TL_MAX(place, -TL_MAX_COORDINATE), TL_MAX_COORDINATE);
}

static void the_fastest_test_agrees_with_the_portable_one(void **state) {
    (void)state;
    const int64_t radii[] = {0, 5, 10000, 32765, 32766, 32767, 46345, 1 << 30, TL_MAX_RADIUS};
    tl_random random = {1};
    uint64_t in_margin = 0;
    for (size_t round = 0; round < 20000; round++) {
        int64_t radius = radii[round % TL_COUNT_OF(radii)];
        tl_circles circles = {near(&random, 0, 0, INT64_MAX), near(&random, 0, 0, INT64_MAX),
                              radius * 4 / 5, radius,
                              .narrow = radius <= INT16_MAX && round % 2 == 0};
        int64_t reach = circles.narrow ? INT16_MAX : INT64_MAX;
        tl_chunk chunk = {.occupied = tl_random_next(&random) >> tl_random_below(&random, 64)};
        for (int seat = 0; seat < TL_SEATS; seat++) {
            tl_chunk_place(&chunk, (uint64_t)seat, near(&random, circles.x, radius, reach),
                           near(&random, circles.y, radius, reach));
        }
        tl_within fast = tl_choose_circle_test(false)(&chunk, &circles);
        tl_within portable = tl_choose_circle_test(true)(&chunk, &circles);
        assert_int_equal(fast.inner, portable.inner);
        assert_int_equal(fast.outer, portable.outer);
        in_margin += portable.outer != portable.inner;
    }
    assert_true(in_margin > 5000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_test_agrees_with_the_portable_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
