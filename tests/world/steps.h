// Steps for tests: from notation, and at random.
#ifndef TESTS_WORLD_STEPS_H
#define TESTS_WORLD_STEPS_H

#include "support/check.h"

#include <tellus/step.h>

#include <string.h>

static inline tl_step parsed(const char *text) {
    tl_step step;
    assert_ok(tl_step_parse(&step, text, &error));
    return step;
}

static inline void assert_step(const tl_step *step, const char *expected) {
    char text[TL_MAX_STEP_TEXT];
    assert_int_equal(tl_step_print(step, text, sizeof text), strlen(expected));
    assert_string_equal(text, expected);
}

static inline bool same_step(const tl_step *a, const tl_step *b) {
    tl_bytes first = tl_step_encode(a);
    tl_bytes second = tl_step_encode(b);
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

#define RANDOM_ITEM(random, array) (array)[tl_random_below(random, TL_COUNT_OF(array))]

static inline double random_number(tl_random *random) {
    static const double sizes[] = {0, 0.01, 1, 100, 1e6, 1e12};
    double size = RANDOM_ITEM(random, sizes);
    return random_chance(random, 0.3) ? size * random_int(random, -1, 1)
                                      : random_real(random, -size, size);
}

static inline tl_step_value random_vector(tl_random *random) {
    double x = random_number(random);
    double y = random_number(random);
    return tl_step_vector(x, y, random_number(random));
}

static inline tl_step_value random_value(tl_random *random) {
    static const char *const tokens[] = {"walk", "chop", "true", "auto", "_9"};
    static const char *const strings[] = {"",      "walk",      "true",     "auto",  "1,2,3",
                                          "-.5e3", "two words", "a=b:c",    "'a'",   "\"quoted\"",
                                          "\\",    "\\ \\x",    "\n\t\x7f", "größe", "x-ray"};
    switch (random_int(random, 0, 4)) {
    case 0:
        return tl_step_bool(random_chance(random, 0.5));
    case 1:
        return tl_step_number(random_number(random));
    case 2:
        return random_vector(random);
    case 3:
        return tl_step_token(RANDOM_ITEM(random, tokens));
    default:
        return tl_step_string(RANDOM_ITEM(random, strings));
    }
}

// One that is fit for a queue.
static inline tl_step random_step(tl_random *random) {
    static const char *const keys[] = {"a", "action", "from", "hp", "open", "Z", "_", "xyzzy"};
    tl_step step = {0};
    for (int i = random_int(random, 0, 6); i > 0; i--) {
        const char *key = RANDOM_ITEM(random, keys);
        assert_ok(tl_step_set(&step, key, random_value(random), &error));
        if (random_chance(random, 0.4)) {
            assert_ok(tl_step_persist(&step, key, &error));
        }
    }
    if (random_chance(random, 0.7)) {
        assert_ok(tl_step_set(&step, "xyz", random_vector(random), &error));
    }
    assert_ok(tl_step_fill_defaults(&step, NULL, &error));
    return step;
}

// Changes a few bytes, and may cut the end off. Returns the new size.
static inline size_t mutate(tl_random *random, uint8_t *bytes, size_t size) {
    for (int i = random_int(random, 1, 3); i > 0 && size > 0; i--) {
        uint8_t *byte = &bytes[tl_random_below(random, size)];
        *byte ^= (uint8_t)(random_chance(random, 0.5) ? 1 << random_int(random, 0, 7)
                                                      : random_int(random, 1, 255));
    }
    return random_chance(random, 0.2) ? (size_t)tl_random_below(random, size + 1) : size;
}

#endif
