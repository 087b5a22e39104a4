// cmocka, and assertions in the terms of Tellus.
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include "base/numbers.h"
#include "base/random.h"

#include <tellus/base.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

// Lists a test that runs between the file's set_up and tear_down.
#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

// Ends the test unless `truth` holds, with a message as for printf.
#define require(truth, ...) ((truth) ? (void)0 : check_fail(__FILE__, __LINE__, __VA_ARGS__))

// In these three, `call` may pass `&error`.
#define assert_ok(call)                                            \
    do {                                                           \
        tl_error error = {0};                                      \
        check_status(call, TL_OK, "", &error, __FILE__, __LINE__); \
    } while (0)

// The call must fail with `status`, and with a message that contains `words`.
#define assert_fails(status, words, call)                              \
    do {                                                               \
        tl_error error = {0};                                          \
        check_status(call, status, words, &error, __FILE__, __LINE__); \
    } while (0)

// The same for a call that fails by returning zero or NULL.
#define assert_gives_nothing(expected, words, call) \
    assert_fails(expected, words, (call) ? TL_OK : error.status)

#define assert_near(actual, expected, tolerance) \
    check_near(actual, expected, tolerance, __FILE__, __LINE__)

// Equal, but for the rounding of decimal fractions.
#define assert_about(actual, expected) assert_near(actual, expected, 1e-9)

_Noreturn void check_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void check_status(tl_status actual, tl_status expected, const char *words, const tl_error *error,
                  const char *file, int line);
void check_near(double actual, double expected, double tolerance, const char *file, int line);

// Runs a property for seeds 1 to `count`. A failure names its seed. $TELLUS_SEED runs that seed
// alone, and $TELLUS_SEEDS replaces the count, for a longer search.
void check_seeds(uint64_t count, void (*property)(uint64_t seed));

// Uniform from `low` to `high`, both included.
static inline int random_int(tl_random *random, int low, int high) {
    return low + (int)tl_random_below(random, (uint64_t)(high - low) + 1);
}

static inline double random_real(tl_random *random, double low, double high) {
    return low + (high - low) * tl_random_unit(random);
}

static inline bool random_chance(tl_random *random, double chance) {
    return tl_random_unit(random) < chance;
}

void random_fill(tl_random *random, void *bytes, size_t size);

// A copy in a block of exactly its size, so that a sanitizer sees any read beyond it. Free it.
uint8_t *exact_copy(const void *bytes, size_t size);

#endif
