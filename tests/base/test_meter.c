#include "support/check.h"

#include <math.h>
#include <tellus/meter.h>

static void assert_rate(const tl_meter *meter, double now, double bytes, double messages) {
    tl_rate rate = tl_meter_read(meter, now);
    assert_near(rate.bytes, bytes, 1e-6);
    assert_near(rate.messages, messages, 1e-6);
}

TEST(a_steady_rate_reads_exactly_from_the_first_tick) {
    tl_meter meter = tl_meter_start(5, 1000);
    assert_rate(&meter, 1000, 0, 0);
    for (int tick = 1; tick <= 1000; tick++) {
        double now = 1000 + tick * 0.05;
        tl_meter_add(&meter, now, 12.5, 2);
        assert_rate(&meter, now, 250, 40);
    }
}

TEST(a_burst_counts_for_one_window) {
    tl_meter meter = tl_meter_start(2, -10);
    tl_meter_add(&meter, 0, 100, 4);
    assert_rate(&meter, 0, 50, 2);
    assert_rate(&meter, 1.9, 50, 2);
    assert_rate(&meter, 2, 0, 0);
    tl_meter_add(&meter, 2, 6, 2);
    assert_rate(&meter, 2, 3, 1);
}

TEST(an_earlier_time_counts_as_the_last) {
    tl_meter meter = tl_meter_start(1, 0);
    tl_meter_add(&meter, 10, 1, 1);
    tl_meter_add(&meter, 3, 2, 1);
    tl_meter_add(&meter, -INFINITY, 4, 1);
    tl_meter_add(&meter, NAN, 8, 1);
    assert_rate(&meter, 10.5, 15, 4);
    assert_rate(&meter, 11, 0, 0);
}

TEST(a_senseless_window_is_one_second) {
    const double windows[] = {0, -3, NAN, INFINITY};
    for (size_t i = 0; i < TL_COUNT_OF(windows); i++) {
        tl_meter meter = tl_meter_start(windows[i], 0);
        tl_meter_add(&meter, 5, 7, 1);
        assert_rate(&meter, 5.5, 7, 1);
    }
}

TEST(a_long_silence_empties_the_window) {
    tl_meter meter = tl_meter_start(1, 0);
    tl_meter_add(&meter, 0.5, 1000, 1000);
    assert_rate(&meter, 1e300, 0, 0);
    tl_meter_add(&meter, 1e12, 3, 1);
    assert_rate(&meter, 1e12, 3, 1);
}

// The window's far edge moves in steps, so the mean is over a span up to one step short.
static void stays_within_a_step_of_the_true_mean(uint64_t seed) {
    tl_random random = {seed};
    double window = random_real(&random, 0.1, 10);
    double shortest = window - window / TL_METER_BUCKETS;
    double times[300];
    double now = window;
    tl_meter meter = tl_meter_start(window, 0);
    for (size_t count = 0; count < TL_COUNT_OF(times); count++) {
        now += window * random_real(&random, 0, random_chance(&random, 0.03) ? 2 : 0.05);
        times[count] = now;
        tl_meter_add(&meter, now, 0, 1);
        double least = 0;
        double most = 0;
        for (size_t i = 0; i <= count; i++) {
            least += times[i] > now - shortest ? 1 / window : 0;
            most += times[i] > now - window ? 1 / shortest : 0;
        }
        double rate = tl_meter_read(&meter, now).messages;
        require(rate >= least - 1e-6 && rate <= most + 1e-6, "%g is not in %g to %g", rate, least,
                most);
    }
}

TEST(matches_a_list_of_all_that_was_added) {
    check_seeds(50, stays_within_a_step_of_the_true_mean);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_rate_reads_exactly_from_the_first_tick),
        cmocka_unit_test(a_burst_counts_for_one_window),
        cmocka_unit_test(an_earlier_time_counts_as_the_last),
        cmocka_unit_test(a_senseless_window_is_one_second),
        cmocka_unit_test(a_long_silence_empties_the_window),
        cmocka_unit_test(matches_a_list_of_all_that_was_added),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
