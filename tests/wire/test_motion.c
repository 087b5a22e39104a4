#include "base/hash.h"
#include "support/check.h"
#include "wire/motion.h"

#include <tellus/motion.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TICKS = 200
};

static const tl_motion_layout usual = {{21, 21, 21, 8}};

static int32_t wrap(int64_t value, int bits) {
    uint64_t half = TL_BIT(bits - 1);
    return (int32_t)((int64_t)(((uint64_t)value + half) & (2 * half - 1)) - (int64_t)half);
}

// Gives the bits of the code, having seen that it decodes to `now`.
static size_t round_trip(tl_motion_layout layout, const tl_motion *base, int age,
                         const tl_motion *now) {
    uint8_t code[TL_MOTION_MAX_BYTES];
    size_t bits = 0;
    memset(code, 0xFF, sizeof code);
    assert_ok(tl_motion_encode(layout, base, age, now, code, sizeof code, &bits, &error));
    assert_true(bits % 8 == 0 || code[bits / 8] >> bits % 8 == 0);

    tl_motion decoded;
    size_t read = 0;
    memset(&decoded, 0xFF, sizeof decoded);
    assert_ok(tl_motion_decode(layout, base, age, (tl_bytes){code, (bits + 7) / 8}, &decoded, &read,
                               &error));
    assert_int_equal(read, bits);
    assert_memory_equal(&decoded, now, sizeof decoded);
    return bits;
}

typedef enum gait {
    STILL,
    STEADY,
    SMOOTH,
    NOISY,
    JUMPY,
    SPINNING, // wraps every few ticks
    EXTREME,
    GAIT_COUNT,
} gait;

typedef struct walker {
    gait gait;
    int64_t place;
    int64_t speed;
} walker;

// One axis, which now and then takes up another gait.
static int32_t walk(walker *axis, int bits, tl_random *random) {
    int64_t half = (int64_t)TL_BIT(bits - 1);
    if (random_chance(random, 0.03)) {
        axis->gait = (gait)random_int(random, 0, GAIT_COUNT - 1);
        axis->speed = random_int(random, -300, 300);
    }
    const int64_t extremes[] = {-half, half - 1, 0, -1};
    const int64_t steps[GAIT_COUNT] = {
        [STEADY] = axis->speed,
        [SMOOTH] = axis->speed,
        [NOISY] = random_int(random, -20, 20),
        [JUMPY] = random_chance(random, 0.3) ? (uint32_t)tl_random_next(random) : 0,
        [SPINNING] = half / 2 + axis->speed,
        [EXTREME] = extremes[random_int(random, 0, 3)] - axis->place,
    };
    axis->speed += axis->gait == SMOOTH ? random_int(random, -2, 2) : 0;
    axis->place += steps[axis->gait];
    return wrap(axis->place, 32);
}

// Follows a random path, and gives its layout. The tracker's own briefs must be the usual ones.
static tl_motion_layout record(tl_random *random, tl_motion history[TICKS]) {
    tl_motion_layout layout;
    walker axes[TL_AXES];
    int32_t value[TL_AXES];
    for (int axis = 0; axis < TL_AXES; axis++) {
        layout.bits[axis] = (uint8_t)(random_chance(random, 0.3) ? 32 : random_int(random, 1, 32));
        value[axis] = wrap((uint32_t)tl_random_next(random), 32);
        axes[axis] = (walker){(gait)random_int(random, 0, GAIT_COUNT - 1), value[axis], 25};
    }
    tl_tracker tracker = tl_tracker_start(layout, value);
    for (int tick = 0; tick < TICKS; tick++) {
        history[tick] = tracker.motion;
        for (int axis = 0; axis < TL_AXES; axis++) {
            assert_int_equal(tracker.motion.value[axis], wrap(value[axis], layout.bits[axis]));
            value[axis] = walk(&axes[axis], layout.bits[axis], random);
        }
        tl_tracker twin = tracker;
        tl_brief brief = 0;
        assert_int_equal(tl_tracker_advance(&tracker, layout, value, &brief),
                         tl_tracker_step(&twin, layout, value));
        assert_memory_equal(&tracker, &twin, sizeof twin);
        assert_int_equal(brief, tl_motion_brief(layout, &history[tick], 1, &tracker.motion));
    }
    return layout;
}

static void path_is_lossless(uint64_t seed) {
    tl_motion history[TICKS];
    tl_motion_layout layout = record(&(tl_random){seed}, history);
    for (int tick = 0; tick < TICKS; tick++) {
        round_trip(layout, NULL, 0, &history[tick]);
        for (int age = 1; age <= TL_MIN(tick, TL_MOTION_MAX_AGE); age++) {
            round_trip(layout, &history[tick - age], age, &history[tick]);
        }
    }
}

TEST(any_motion_decodes_exactly_whole_and_against_every_age) {
    check_seeds(60, path_is_lossless);
}

// A change here is a change to docs/encoding.md, or to the tracker's choices.
TEST(the_codes_are_the_same_with_every_compiler) {
    uint64_t hash = 0;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        tl_motion history[TICKS];
        tl_motion_layout layout = record(&(tl_random){seed}, history);
        for (int tick = 8; tick < TICKS; tick++) {
            int age = tick % 8;
            uint8_t code[TL_MOTION_MAX_BYTES];
            size_t bits = 0;
            assert_ok(tl_motion_encode(layout, age > 0 ? &history[tick - age] : NULL, age,
                                       &history[tick], code, sizeof code, &bits, &error));
            hash = tl_hash_bytes(hash, code, (bits + 7) / 8);
        }
    }
    assert_int_equal(hash, 0x680D92E132F74E98);
}

static void briefs_are_lossless(uint64_t seed) {
    tl_motion history[TICKS];
    tl_motion_layout layout = record(&(tl_random){seed}, history);
    int briefs = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        for (int age = 1; age <= TL_MIN(tick, TL_MOTION_MAX_AGE); age++) {
            const tl_motion *base = &history[tick - age];
            tl_brief brief = tl_motion_brief(layout, base, age, &history[tick]);
            if (brief == 0) {
                continue;
            }
            uint64_t word = brief >> 8 | UINT64_MAX << (uint8_t)brief; // as if more followed
            tl_reader reader = {.bytes = {(const uint8_t *)&word, sizeof word}};
            tl_motion decoded = tl_motion_read_steady(&reader, layout, base, age);
            assert_false(reader.failed);
            assert_int_equal(reader.bits, (uint8_t)brief);
            assert_memory_equal(&decoded, &history[tick], sizeof decoded);
            assert_true(tl_motion_is_moving(&decoded));
            briefs++;
        }
    }
    assert_true(briefs > 0);
}

// The quick reader may decline, but what it takes it must read as the other does.
static void noise_is_read_alike(uint64_t seed) {
    tl_random random = {seed};
    tl_motion history[TICKS];
    tl_motion_layout layout = record(&random, history);
    int taken = 0;
    for (int round = 0; round < 20 * TICKS; round++) {
        const tl_motion *base = &history[round % TICKS];
        uint64_t noise[2] = {tl_random_next(&random), tl_random_next(&random)};
        for (int pass = 0; pass < round % 3; pass++) {
            noise[0] |= tl_random_next(&random); // ones make small misses, and zeros large
        }
        noise[0] <<= round % 2 == 0 ? 0 : random_int(&random, 0, 40);
        size_t size = (size_t)random_int(&random, 1, sizeof noise);
        tl_reader quick = {.bytes = {(const uint8_t *)noise, size}, .bits = (size_t)round % 8};
        tl_reader slow = quick;
        tl_motion now;
        if (tl_motion_read_ordinary(&quick, layout, base, &now)) {
            tl_motion expected = tl_motion_read_steady(&slow, layout, base, 1);
            assert_false(slow.failed);
            assert_memory_equal(&now, &expected, sizeof now);
            taken++;
        }
        assert_int_equal(quick.bits, slow.bits);
    }
    assert_in_range(taken, TICKS, 19 * TICKS);
}

TEST(the_quick_reader_agrees_with_the_usual_one_on_any_bits) {
    check_seeds(60, noise_is_read_alike);
}

TEST(a_brief_decodes_exactly_to_a_motion_that_is_still_moving) {
    check_seeds(60, briefs_are_lossless);
}

// The mean bits of its briefs, once it is under way. Every tick must have one.
static double bits_of_briefs(int32_t (*place)(int tick)) {
    tl_tracker tracker = tl_tracker_start(usual, (int32_t[TL_AXES]){place(0)});
    size_t bits = 0;
    for (int tick = 1; tick < 10 + TICKS; tick++) {
        tl_brief brief = 0;
        tl_tracker_advance(&tracker, usual, (int32_t[TL_AXES]){place(tick)}, &brief);
        assert_true(tick < 10 || brief != 0);
        bits += tick < 10 ? 0 : (uint8_t)brief;
    }
    return (double)bits / TICKS;
}

static int32_t between_two_speeds(int tick) {
    return 47 * tick / 2;
}

// The errors are 1 and -1 by turns, which with no lean would take 2 and 3 bits.
TEST(a_step_that_wavers_between_two_numbers_costs_two_bits) {
    assert_true(bits_of_briefs(between_two_speeds) <= 2);
}

static int32_t shaken_for_a_while(int tick) {
    return 30 * tick + (tick > 40 && tick < 60 ? tick * tick * tick % 41 : 0);
}

TEST(a_change_of_mode_fits_in_a_brief_and_is_undone_when_calm_returns) {
    assert_true(bits_of_briefs(shaken_for_a_while) < 2.5);
}

TEST(a_lone_move_leaves_it_at_rest_and_a_teleport_leaves_no_velocity) {
    tl_tracker tracker = tl_tracker_start(usual, (int32_t[TL_AXES]){0});
    for (int32_t tick = 0; tick < 100; tick++) {
        tl_tracker_step(&tracker, usual, (int32_t[TL_AXES]){tick / 10 * 100});
        assert_false(tl_motion_is_moving(&tracker.motion));
    }
    for (int32_t tick = 0; tick < 10; tick++) {
        tl_tracker_step(&tracker, usual, (int32_t[TL_AXES]){900 + 20 * tick});
    }
    assert_int_equal(tracker.motion.velocity[0], 20);
    tl_tracker_step(&tracker, usual, (int32_t[TL_AXES]){9000});
    assert_int_equal(tracker.motion.velocity[0], 0);
}

// The mean bits a tick of going round a circle of 50 m at `speed` centimetres a tick.
static double bits_on_a_circle(double speed) {
    tl_tracker tracker = tl_tracker_start(usual, (int32_t[TL_AXES]){5000});
    size_t bits = 0;
    for (int tick = 1; tick <= TICKS; tick++) {
        double angle = tick * speed / 5000;
        int32_t value[TL_AXES] = {(int32_t)lround(5000 * cos(angle)),
                                  (int32_t)lround(5000 * sin(angle))};
        tl_motion base = tracker.motion;
        assert_true(tl_tracker_step(&tracker, usual, value));
        bits += round_trip(usual, &base, 1, &tracker.motion);
    }
    return (double)bits / TICKS;
}

// The delta codec would spend 24 bits on these steps.
TEST(smooth_motion_costs_under_a_byte_a_tick) {
    assert_true(bits_on_a_circle(25) < 8);
    assert_true(bits_on_a_circle(60) < 8);
}

static void path_comes_to_rest(uint64_t seed) {
    tl_random random = {seed};
    int32_t value[TL_AXES] = {0};
    walker axes[TL_AXES] = {{SMOOTH, 0, 30}, {STEADY, 0, -7}, {JUMPY, 0, 0}, {SPINNING, 0, 1}};
    tl_tracker tracker = tl_tracker_start(usual, value);
    for (int tick = random_int(&random, 1, 100); tick > 0; tick--) {
        for (int axis = 0; axis < TL_AXES; axis++) {
            value[axis] = walk(&axes[axis], usual.bits[axis], &random);
        }
        tl_tracker_step(&tracker, usual, value);
    }
    for (int ticks = 0; tl_tracker_step(&tracker, usual, value); ticks++) {
        assert_true(ticks < TL_MOTION_MAX_AGE);
    }
    tl_tracker fresh = tl_tracker_start(usual, value);
    for (int tick = 0; tick < 300; tick++) {
        assert_memory_equal(&tracker.motion, &fresh.motion, sizeof fresh.motion);
        assert_false(tl_tracker_step(&tracker, usual, value));
    }
    assert_in_range(round_trip(usual, &fresh.motion, 1, &tracker.motion), 0, 2);
}

TEST(a_value_that_stops_comes_to_rest_and_stays_there) {
    check_seeds(200, path_comes_to_rest);
}

static void a_byte_less_fails(uint64_t seed) {
    tl_motion history[TICKS];
    tl_motion_layout layout = record(&(tl_random){seed}, history);
    const tl_motion *base = seed % 2 == 0 ? &history[100] : NULL;
    uint8_t code[TL_MOTION_MAX_BYTES];
    size_t bits = 0;
    assert_ok(tl_motion_encode(layout, base, 9, &history[109], code, sizeof code, &bits, &error));
    for (size_t size = 0, whole = (bits + 7) / 8; size < whole; size++) {
        uint8_t *start = exact_copy(code, size);
        tl_motion decoded;
        assert_fails(
            TL_MALFORMED, "",
            tl_motion_decode(layout, base, 9, (tl_bytes){start, size}, &decoded, &bits, &error));
        assert_fails(TL_FULL, "",
                     tl_motion_encode(layout, base, 9, &history[109], start, size, &bits, &error));
        free(start);
    }
}

TEST(short_input_and_full_output_are_reported) {
    check_seeds(100, a_byte_less_fails);
}

TEST(a_bad_layout_or_age_is_refused) {
    static const struct {
        tl_motion_layout layout;
        int age;
    } cases[] = {
        {{{0, 8, 8, 8}}, 1},
        {{{8, 8, 8, 33}}, 1},
        {{{8, 8, 8, 8}}, 0},
        {{{8, 8, 8, 8}}, TL_MOTION_MAX_AGE + 1},
    };
    const tl_motion rest = {0};
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        uint8_t code[TL_MOTION_MAX_BYTES] = {0};
        size_t bits = 0;
        tl_motion decoded;
        assert_fails(TL_INVALID, "",
                     tl_motion_encode(cases[i].layout, &rest, cases[i].age, &rest, code,
                                      sizeof code, &bits, &error));
        assert_fails(TL_INVALID, "",
                     tl_motion_decode(cases[i].layout, &rest, cases[i].age,
                                      (tl_bytes){code, sizeof code}, &decoded, &bits, &error));
    }
}

TEST(a_motion_that_no_tracker_gives_is_refused) {
    tl_tracker tracker = tl_tracker_start(usual, (int32_t[TL_AXES]){0});
    for (int32_t tick = 1; tick < 9; tick++) {
        tl_tracker_step(&tracker, usual, (int32_t[TL_AXES]){50 * tick});
    }
    const tl_motion rest = {0};
    const tl_motion too_wide = {.value[3] = 128};
    uint8_t code[TL_MOTION_MAX_BYTES];
    size_t bits = 0;
    assert_fails(TL_INVALID, "axis 3",
                 tl_motion_encode(usual, NULL, 0, &too_wide, code, sizeof code, &bits, &error));
    assert_fails(
        TL_INVALID, "baseline",
        tl_motion_encode(usual, &rest, 1, &tracker.motion, code, sizeof code, &bits, &error));
}

// Whatever garbage decodes to serves as the next baseline, as it would in a client.
static void garbage_is_survived(uint64_t seed) {
    tl_random random = {seed};
    tl_motion history[TICKS];
    tl_motion_layout layout = record(&random, history);
    tl_motion base = history[TICKS - 1];
    for (int round = 0; round < 500; round++) {
        uint8_t noise[TL_MOTION_MAX_BYTES];
        random_fill(&random, noise, sizeof noise);
        memset(noise + random_int(&random, 0, 40), round % 2 == 0 ? 0 : 0xFF, (size_t)round % 20);
        size_t size = (size_t)random_int(&random, 0, sizeof noise);
        uint8_t *code = exact_copy(noise, size);
        tl_motion decoded;
        size_t bits = 0;
        tl_status status = tl_motion_decode(layout, round % 5 == 0 ? NULL : &base,
                                            random_int(&random, 1, TL_MOTION_MAX_AGE),
                                            (tl_bytes){code, size}, &decoded, &bits, NULL);
        free(code);
        assert_true(status == TL_OK || status == TL_MALFORMED);
        if (status == TL_OK) {
            assert_true(bits <= 8 * size);
            for (int axis = 0; axis < TL_AXES; axis++) {
                assert_int_equal(decoded.value[axis], wrap(decoded.value[axis], layout.bits[axis]));
            }
            base = decoded;
        }
    }
}

TEST(garbage_decodes_to_values_on_their_axes_or_is_malformed) {
    check_seeds(100, garbage_is_survived);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_motion_decodes_exactly_whole_and_against_every_age),
        cmocka_unit_test(the_codes_are_the_same_with_every_compiler),
        cmocka_unit_test(a_brief_decodes_exactly_to_a_motion_that_is_still_moving),
        cmocka_unit_test(the_quick_reader_agrees_with_the_usual_one_on_any_bits),
        cmocka_unit_test(a_step_that_wavers_between_two_numbers_costs_two_bits),
        cmocka_unit_test(a_change_of_mode_fits_in_a_brief_and_is_undone_when_calm_returns),
        cmocka_unit_test(a_lone_move_leaves_it_at_rest_and_a_teleport_leaves_no_velocity),
        cmocka_unit_test(smooth_motion_costs_under_a_byte_a_tick),
        cmocka_unit_test(a_value_that_stops_comes_to_rest_and_stays_there),
        cmocka_unit_test(short_input_and_full_output_are_reported),
        cmocka_unit_test(a_bad_layout_or_age_is_refused),
        cmocka_unit_test(a_motion_that_no_tracker_gives_is_refused),
        cmocka_unit_test(garbage_decodes_to_values_on_their_axes_or_is_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
