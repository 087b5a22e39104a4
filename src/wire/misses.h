// The misses of four axes at once, where all are likely ones. miss.h has the code.
#ifndef TL_WIRE_MISSES_H
#define TL_WIRE_MISSES_H

#include "wire/miss.h"
#include "wire/quad.h"

// The lowest value of each axis.
static inline tl_quad tl_axes_least(tl_motion_layout layout) {
    return tl_quad_high_bits(tl_quad_from_bytes(layout.bits) - 1);
}

static inline tl_quad tl_axes_wrap(tl_quad value, tl_quad least) {
    tl_quad above = tl_quad_subtract(value, least) & ~tl_quad_shift_up(least, 1);
    return (tl_quad)((tl_quad_unsigned)above + (tl_quad_unsigned)least);
}

// `up` is a mask of the axes on which an error of 1 is likelier than one of -1.
static inline tl_quad tl_misses_rank(tl_quad error, tl_quad up) {
    tl_quad turned = tl_quad_subtract(error ^ up, up);
    return tl_quad_shift_up(turned, 1) ^ turned >> 31;
}

// Not zero for those that are unlikely.
static inline tl_quad tl_misses_excess(tl_quad rank, tl_quad shift) {
    return rank & tl_quad_high_bits(shift + TL_LIKELY_BITS);
}

typedef struct tl_misses {
    tl_quad quotient;
    tl_quad rest;
    tl_quad shift;
} tl_misses;

// `absent` is a mask of those that have no code. Their ranks and shifts are 0.
static inline tl_misses tl_misses_split(tl_quad rank, tl_quad shift, tl_quad absent) {
    tl_quad quotient = tl_quad_scale(tl_quad_magnitude(rank) + 0.5F, -shift);
    return (tl_misses){quotient | (absent & TL_NO_QUOTIENT), rank & ~tl_quad_high_bits(shift),
                       shift};
}

static inline void tl_prepend_miss(tl_code_word *code, const tl_misses *misses, int axis) {
    tl_prepend(code, (tl_code_word){(uint32_t)misses->rest[axis], misses->shift[axis]});
    tl_prepend(code, tl_likely_code((uint32_t)misses->quotient[axis]));
}

#endif
