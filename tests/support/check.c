#include "check.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check_fail(const char *file, int line, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_error("%s:%d: %s\n", file, line, message);
    _fail(file, line);
    abort();
}

void check_status(tl_status actual, tl_status expected, const char *words, const tl_error *error,
                  const char *file, int line) {
    if (actual != expected) {
        check_fail(file, line, "expected %s, but got %s: %s", tl_status_name(expected),
                   tl_status_name(actual), error->message);
    }
    if (expected == TL_OK) {
        return;
    }
    if (error->status != expected || error->message[0] == 0) {
        check_fail(file, line, "the error was not filled in");
    }
    if (strstr(error->message, words) == NULL) {
        check_fail(file, line, "\"%s\" does not mention \"%s\"", error->message, words);
    }
}

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
    if (!(fabs(actual - expected) <= tolerance)) {
        check_fail(file, line, "expected %.17g within %g, but got %.17g", expected, tolerance,
                   actual);
    }
}

static uint64_t number_from_environment(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text != NULL ? strtoull(text, NULL, 10) : otherwise;
}

// A failed assertion leaves by longjmp, so the seed that it leaves here is reported at exit.
static uint64_t running_seed;

static void report_unfinished_seed(void) {
    if (running_seed != 0) {
        print_error("A property failed. To repeat it, set TELLUS_SEED=%" PRIu64 "\n", running_seed);
    }
}

void check_seeds(uint64_t count, void (*property)(uint64_t seed)) {
    static bool registered;
    registered = registered || atexit(report_unfinished_seed) == 0;
    report_unfinished_seed();

    uint64_t first = number_from_environment("TELLUS_SEED", 1);
    uint64_t last =
        number_from_environment("TELLUS_SEED", number_from_environment("TELLUS_SEEDS", count));
    for (running_seed = first; running_seed <= last; running_seed++) {
        property(running_seed);
    }
    running_seed = 0;
}

void random_fill(tl_random *random, void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)bytes)[i] = (uint8_t)tl_random_next(random);
    }
}

uint8_t *exact_copy(const void *bytes, size_t size) {
    uint8_t *copy = malloc(TL_MAX(size, 1));
    require(copy != NULL, "out of memory");
    return size > 0 ? memcpy(copy, bytes, size) : copy;
}
