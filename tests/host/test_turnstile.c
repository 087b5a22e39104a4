// The pace at which a surge of greetings reaches a server.
#include "host/turnstile.h"
#include "support/check.h"

enum {
    TICK_RATE = 20,
    LEAST = TL_LEAST_JOIN_RATE / TICK_RATE,
    FIRST = TL_FIRST_JOIN_RATE / TICK_RATE,
};

#define IDLE 0.1
#define BUSY 0.7
#define LATE 1.5

static struct {
    tl_turnstile turnstile;
    tl_line_id came;
    tl_line_id last; // to pass
    uint32_t passed;
    bool odd_ones_left;
} rig;

static int set_up(void **state) {
    (void)state;
    memset(&rig, 0, sizeof rig);
    rig.turnstile = tl_turnstile_start(TICK_RATE);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tl_turnstile_free(&rig.turnstile);
    return 0;
}

static bool pass(void *context, tl_line_id line, tl_bytes greeting) {
    (void)context;
    assert_int_equal(line, ++rig.last);
    assert_int_equal(greeting.size, sizeof line);
    assert_memory_equal(greeting.data, &line, sizeof line);
    bool there = !rig.odd_ones_left || line % 2 == 0;
    rig.passed += there;
    return there;
}

// Each returns how many passed.
static uint32_t greet(int count) {
    rig.passed = 0;
    for (int i = 0; i < count; i++) {
        tl_line_id line = ++rig.came;
        tl_bytes greeting = {(const uint8_t *)&line, sizeof line};
        if (!tl_turnstile_holds(&rig.turnstile, line, greeting)) {
            pass(NULL, line, greeting);
        }
    }
    return rig.passed;
}

static uint32_t tick(double load) {
    rig.passed = 0;
    tl_turnstile_turn(&rig.turnstile, load, pass, NULL);
    return rig.passed;
}

TEST(a_few_at_a_time_never_wait_even_on_a_late_server) {
    for (int i = 0; i < 10; i++) {
        assert_int_equal(greet(LEAST), LEAST);
        assert_int_equal(tick(LATE), 0);
    }
}

TEST(a_surge_passes_in_order_at_a_pace_that_follows_the_ticks) {
    uint32_t pace = greet(2000);
    assert_int_equal(pace, FIRST);
    for (int i = 0; i < 10; i++) {
        uint32_t before = pace;
        pace = tick(IDLE);
        assert_in_range(pace, before + 1, before + LEAST);
        assert_int_equal(greet(1), 0);
    }
    assert_int_equal(tick(BUSY), pace);
    assert_int_equal(tick(LATE), pace / 2);
    while (rig.last < rig.came) {
        assert_true(tick(LATE) >= LEAST || rig.last == rig.came);
    }
    assert_int_equal(tick(IDLE), 0);
    assert_int_equal(greet(1000), FIRST);
}

TEST(those_who_have_left_use_up_no_turn) {
    greet(1000);
    rig.odd_ones_left = true;
    assert_int_equal(tick(BUSY), FIRST);
    assert_in_range(rig.last, 3 * FIRST - 1, 3 * FIRST);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_few_at_a_time_never_wait_even_on_a_late_server),
        FIXTURE_TEST(a_surge_passes_in_order_at_a_pace_that_follows_the_ticks),
        FIXTURE_TEST(those_who_have_left_use_up_no_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
