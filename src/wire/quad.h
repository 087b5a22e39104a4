// Four 32-bit numbers at once, in the vectors that gcc and clang have for every processor.
// A comparison gives a mask: all ones where it holds.
//
// Not every processor can shift each number by its own count, or find its width. But all can turn
// four of them into floats and back, exactly, and a float's exponent does both jobs.
#ifndef TL_WIRE_QUAD_H
#define TL_WIRE_QUAD_H

#include <tellus/base.h>

#include <string.h>

typedef int32_t tl_quad __attribute__((vector_size(16)));
typedef uint32_t tl_quad_unsigned __attribute__((vector_size(16)));
typedef float tl_quad_float __attribute__((vector_size(16)));

enum {
    TL_FLOAT_FRACTION_BITS = 23,
    TL_FLOAT_BIAS = 127,
};

static inline tl_quad tl_quad_load(const int32_t four[4]) {
    tl_quad quad;
    memcpy(&quad, four, sizeof quad);
    return quad;
}

static inline void tl_quad_store(int32_t four[4], tl_quad quad) {
    memcpy(four, &quad, sizeof quad);
}

static inline tl_quad tl_quad_from_bytes(const uint8_t four[4]) {
    return (tl_quad){four[0], four[1], four[2], four[3]};
}

// The numbers must be from 0 to 255.
static inline void tl_quad_to_bytes(uint8_t four[4], tl_quad quad) {
    uint64_t halves[2];
    memcpy(halves, &quad, sizeof halves);
    uint64_t pairs = halves[0] | halves[1] << 16;
    uint32_t bytes = (uint32_t)(pairs | pairs >> 24);
    memcpy(four, &bytes, sizeof bytes);
}

static inline bool tl_quad_any(tl_quad mask) {
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}

static inline tl_quad tl_quad_choose(tl_quad mask, tl_quad yes, tl_quad no) {
    return (mask & yes) | (~mask & no);
}

// These two wrap.
static inline tl_quad tl_quad_subtract(tl_quad a, tl_quad b) {
    return (tl_quad)((tl_quad_unsigned)a - (tl_quad_unsigned)b);
}

static inline tl_quad tl_quad_shift_up(tl_quad quad, int count) {
    return (tl_quad)((tl_quad_unsigned)quad << count);
}

static inline tl_quad_float tl_quad_magnitude(tl_quad quad) {
    return (tl_quad_float)((tl_quad) __builtin_convertvector(quad, tl_quad_float) & INT32_MAX);
}

// Times 2^`exponent`, rounded towards zero, which must fit. No number may be zero.
static inline tl_quad tl_quad_scale(tl_quad_float quad, tl_quad exponent) {
    tl_quad scaled = (tl_quad)quad + tl_quad_shift_up(exponent, TL_FLOAT_FRACTION_BITS);
    return __builtin_convertvector((tl_quad_float)scaled, tl_quad);
}

// All but the low `count` bits, for counts from 0 to 31.
static inline tl_quad tl_quad_high_bits(tl_quad count) {
    return tl_quad_scale((tl_quad_float){-1, -1, -1, -1}, count);
}

// Of positive numbers, in units of 2^-`bits`. It is exact at powers of two, and straight between.
static inline tl_quad tl_quad_log2(tl_quad_float quad, int bits) {
    return ((tl_quad)quad >> (TL_FLOAT_FRACTION_BITS - bits)) - (TL_FLOAT_BIAS << bits);
}

#endif
