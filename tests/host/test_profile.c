// Where the time of ticks goes, and how links are doing, on a clock that the tests turn.
#include "host/gauge.h"
#include "host/profile.h"
#include "support/check.h"

#include <stdio.h>

static tl_profile profile;
static uint64_t now;

static int set_up(void **state) {
    (void)state;
    memset(&profile, 0, sizeof profile);
    now = 1;
    assert_true(tl_profile_remember(&profile, 4));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tl_profile_free(&profile);
    return 0;
}

static void call(const char *type, int number, uint64_t time) {
    char name[16];
    snprintf(name, sizeof name, "h%d", number);
    tl_profile_begin_handler(&profile, (tl_label){type, name}, now);
    tl_profile_end_handler(&profile, now += time);
}

TEST(a_phase_that_comes_again_adds_up_and_a_pause_counts_for_none) {
    tl_profile_phase(&profile, TL_PHASE_INPUT, 100);
    tl_profile_pause(&profile, 130);
    tl_profile_phase(&profile, TL_PHASE_INPUT, 1000);
    tl_profile_phase(&profile, TL_PHASE_FRAMES, 1005);
    tl_profile_end_tick(&profile, 7, 1005 + 300000);
    tl_profile_sent(&profile, 7, 55);

    const tl_tick_cost *cost = tl_profile_tick(&profile, 7);
    assert_int_equal(cost->phases[TL_PHASE_INPUT], 35);
    assert_int_equal(cost->phases[TL_PHASE_FRAMES], 300000);
    assert_int_equal(cost->sending, 55);
    assert_true(profile.ticks_within[0] == 0 && profile.ticks_within[1] == 1);
    assert_null(tl_profile_tick(&profile, 0));
    assert_true(tl_profile_remember(&profile, TL_PROFILE_TICKS));
    tl_profile_end_tick(&profile, 11, 400000);
    assert_int_equal(tl_profile_tick(&profile, 7)->sending, 55);
    tl_profile_end_tick(&profile, 7 + TL_PROFILE_TICKS, 400000);
    assert_null(tl_profile_tick(&profile, 7));
}

TEST(a_tick_names_its_dearest_handlers_and_sums_them_all) {
    for (int i = 1; i <= 20; i++) {
        call("timer", i, (uint64_t)i);
    }
    call("timer", 1, 100);
    call("command", 1, 50);
    tl_profile_end_tick(&profile, 1, now);
    tl_profile_end_tick(&profile, 2, now);

    const tl_tick_cost *cost = tl_profile_tick(&profile, 1);
    const tl_handler_cost *dearest = &profile.handlers.items[cost->dearest[0].handler];
    assert_int_equal(cost->handlers, 210 + 150);
    assert_true(dearest->calls == 2 && dearest->time == 101 && dearest->longest == 100);
    assert_string_equal(profile.handlers.items[cost->dearest[1].handler].type, "command");
    assert_int_equal(cost->dearest[TL_PROFILE_DEAREST - 1].time, 15);
    assert_int_equal(tl_profile_tick(&profile, 2)->dearest[0].time, 0);
}

TEST(handlers_and_failures_beyond_the_limits_take_no_more_room) {
    for (int i = 0; i < 2 * TL_PROFILE_HANDLERS; i++) {
        call("timer", 0, 1);
        tl_profile_failure(&profile, (uint64_t)i + 1, 0, "again");
        call("timer", i + 1, 1);
        tl_profile_failure(&profile, (uint64_t)i, (uint64_t)i + 1, "a line\nand \xff");
    }
    const tl_handler_cost *last = &profile.handlers.items[TL_PROFILE_HANDLERS - 1];
    assert_string_equal(last->name, "other");
    assert_int_equal(last->calls, TL_PROFILE_HANDLERS + 2);
    assert_int_equal(profile.failures.count, TL_PROFILE_FAILURES);
    assert_int_equal(profile.failures.items[0].count, 2 * TL_PROFILE_HANDLERS);
    assert_int_equal(profile.failures.items[0].first_tick, 1);
    assert_string_equal(profile.failures.items[1].message, "a line?and ?");
}

// A second of a link that loses a fifth, and whose client is slow with every other ack.
static void play_second(tl_gauge *gauge, tl_fates *fates, uint32_t trip) {
    for (uint32_t late = 0; late <= 40; late += 40) {
        *fates = (tl_fates){.arrived = fates->arrived + 8, .lost = fates->lost + 2};
        assert_true(tl_gauge_wants_sample(gauge, now += 500));
        (void)tl_gauge_sample(gauge, now, trip + late, *fates);
        assert_false(tl_gauge_wants_sample(gauge, now + 50));
    }
    gauge->sent += 3000;
    tl_gauge_end_second(gauge);
}

TEST(a_gauge_finds_a_link_s_figures_and_follows_them) {
    tl_gauge gauge = {0};
    assert_true(tl_gauge_round_trip(&gauge) < 0 && tl_gauge_loss(&gauge) < 0);
    tl_fates fates = {.arrived = UINT32_MAX - 20, .lost = 1000}; // of the session that it resumes
    play_second(&gauge, &fates, 0);
    assert_true(tl_gauge_round_trip(&gauge) == 0 && gauge.sending == 3000);
    for (int second = 0; second < 8; second++) {
        play_second(&gauge, &fates, 120);
    }
    assert_true(tl_gauge_round_trip(&gauge) == 120 && gauge.sending == 3000);
    assert_true(fabs(tl_gauge_loss(&gauge) - 0.2) < 1e-4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_phase_that_comes_again_adds_up_and_a_pause_counts_for_none),
        FIXTURE_TEST(a_tick_names_its_dearest_handlers_and_sums_them_all),
        FIXTURE_TEST(handlers_and_failures_beyond_the_limits_take_no_more_room),
        FIXTURE_TEST(a_gauge_finds_a_link_s_figures_and_follows_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
