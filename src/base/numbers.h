// Small arithmetic that gives the same result on every platform.
#ifndef TL_BASE_NUMBERS_H
#define TL_BASE_NUMBERS_H

#include <tellus/base.h>

#define TL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TL_COUNT_OF(array) (sizeof(array) / sizeof *(array))

// -1, 0 or 1, for sorting.
#define TL_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define TL_BIT(index) ((uint64_t)1 << (index))

// Runs a statement with `index` at each set bit of a 64-bit mask, lowest first.
#define TL_EACH_BIT(index, mask)                                                         \
    for (uint64_t index##_rest = (mask), (index) = 0;                                    \
         index##_rest != 0 && ((index) = (uint64_t)__builtin_ctzll(index##_rest), true); \
         index##_rest &= index##_rest - 1)

// The bits needed to write `value`: none for 0.
static inline int tl_bit_width(uint64_t value) {
    return value == 0 ? 0 : 64 - __builtin_clzll(value);
}

// 0, -1, 1, -2... to 0, 1, 2, 3...
static inline uint64_t tl_zigzag(int64_t value) {
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t tl_unzigzag(uint64_t code) {
    return (int64_t)(code >> 1 ^ (0 - (code & 1)));
}

#endif
