// A seeded generator (SplitMix64), whose whole state is one word.
#ifndef TL_BASE_RANDOM_H
#define TL_BASE_RANDOM_H

#include "base/hash.h"

typedef struct tl_random {
    uint64_t state; // any seed will do
} tl_random;

static inline uint64_t tl_random_next(tl_random *random) {
    uint64_t drawn = tl_hash_word(random->state, 0);
    random->state += 0x9E3779B97F4A7C15U;
    return drawn;
}

// Uniform in 0 to `bound` - 1, for a bound above zero.
static inline uint64_t tl_random_below(tl_random *random, uint64_t bound) {
    uint64_t biased = (0 - bound) % bound;
    uint64_t drawn = tl_random_next(random);
    while (drawn < biased) {
        drawn = tl_random_next(random);
    }
    return drawn % bound;
}

// Uniform from 0 up to, but not including, 1.
static inline double tl_random_unit(tl_random *random) {
    return (double)(tl_random_next(random) >> 11) * 0x1p-53;
}

#endif
