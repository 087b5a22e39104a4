// The tick schedule, on a made-up clock.
#include "host/schedule.h"
#include "support/check.h"

#define DAY (24 * 60 * 60 * TL_SECOND)

static uint64_t take_all(tl_schedule *schedule, uint64_t now) {
    uint64_t count = 0;
    while (tl_schedule_take(schedule, now)) {
        count++;
    }
    return count;
}

TEST(a_tick_is_due_exactly_when_the_wait_is_over) {
    for (int rate = 1; rate <= 240; rate++) {
        uint64_t now = 30 * DAY;
        tl_schedule schedule = tl_schedule_start(rate, now);
        for (int tick = 0; tick < 2 * rate; tick++) {
            now += tl_schedule_wait(&schedule, now);
            assert_false(tl_schedule_take(&schedule, now - 1));
            assert_int_equal(take_all(&schedule, now), 1);
        }
        assert_int_equal(now, 30 * DAY + 2 * TL_SECOND);
    }
}

// Each tick takes half its period on average, and the timer is up to 2 ms late.
static void an_hour_at_half_load(uint64_t seed) {
    tl_random random = {seed};
    int rate = random_int(&random, 1, 240);
    uint64_t start = tl_random_below(&random, 1000 * DAY);
    tl_schedule schedule = tl_schedule_start(rate, start);
    uint64_t end = start + 3600 * TL_SECOND;
    uint64_t ticks = 0;
    for (uint64_t now = start; now < end;) {
        if (tl_schedule_take(&schedule, now)) {
            ticks++;
            now += tl_random_below(&random, TL_SECOND / (uint64_t)rate);
        }
        now += tl_schedule_wait(&schedule, now) + tl_random_below(&random, 2 * TL_MILLISECOND);
    }
    assert_int_equal(ticks + take_all(&schedule, end), 3600 * rate);
    assert_int_equal(schedule.skipped, 0);
}

TEST(at_half_load_the_count_of_ticks_matches_the_clock) {
    check_seeds(10, an_hour_at_half_load);
}

TEST(a_short_stall_is_made_up_in_full) {
    tl_schedule schedule = tl_schedule_start(20, 0);
    assert_int_equal(tl_schedule_wait(&schedule, 500 * TL_MILLISECOND), 0);
    assert_int_equal(take_all(&schedule, 500 * TL_MILLISECOND), 10);
    assert_int_equal(schedule.skipped, 0);
}

TEST(after_a_long_stall_catching_up_is_bounded_and_the_beat_is_kept) {
    tl_schedule schedule = tl_schedule_start(20, 0);
    uint64_t now = 600 * TL_SECOND + 10 * TL_MILLISECOND;
    assert_int_equal(take_all(&schedule, now), 10);
    assert_int_equal(schedule.skipped, 600 * 20 - 10);
    assert_int_equal(tl_schedule_wait(&schedule, now), 40 * TL_MILLISECOND);
}

TEST(lasting_overload_builds_no_debt) {
    tl_schedule schedule = tl_schedule_start(20, 0);
    uint64_t now = 50 * TL_MILLISECOND;
    for (int tick = 0; tick < 10000; tick++) {
        assert_true(tl_schedule_take(&schedule, now));
        now += 150 * TL_MILLISECOND;
    }
    assert_int_equal(take_all(&schedule, now), 10);
}

TEST(the_slowest_game_ticks_after_a_stall_and_the_fastest_after_a_century) {
    tl_schedule slow = tl_schedule_start(1, 0);
    assert_int_equal(take_all(&slow, 10 * TL_SECOND), 1);

    tl_schedule fast = tl_schedule_start(240, 0);
    assert_int_equal(take_all(&fast, 36500 * DAY), 120);
    assert_int_equal(tl_schedule_wait(&fast, 36500 * DAY), TL_SECOND / 240 + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tick_is_due_exactly_when_the_wait_is_over),
        cmocka_unit_test(at_half_load_the_count_of_ticks_matches_the_clock),
        cmocka_unit_test(a_short_stall_is_made_up_in_full),
        cmocka_unit_test(after_a_long_stall_catching_up_is_bounded_and_the_beat_is_kept),
        cmocka_unit_test(lasting_overload_builds_no_debt),
        cmocka_unit_test(the_slowest_game_ticks_after_a_stall_and_the_fastest_after_a_century),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
