// Each function brings its argument near zero, and sums a Taylor series there.
#include "base/maths.h"

#include "base/numbers.h"
#include "base/wide.h"

#include <math.h>

static const tl_wide quarter_turn = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};

// The binary digits of 2 / pi, with 64 zeros before the point.
static const uint32_t quarters_per_radian[] = {
    0x00000000, 0x00000000, 0xA2F9836E, 0x4E441529, 0xFC2757D1, 0xF534DDC0, 0xDB629599, 0x3C439041,
    0xFE5163AB, 0xDEBBC561, 0xB7246E3A, 0x424DD2E0, 0x06492EEA, 0x09D1921C, 0xFE1DEB1C, 0xB129A73E,
    0xE88235F5, 0x2EBB4484, 0xE99C7026, 0xB45F7E41, 0x3991D639, 0x835339F4, 0x9C845F8B, 0xBDF9283B,
    0x1FF897FF, 0xDE05980F, 0xEF2F118B, 0x5A0A6D1F, 0x6D367ECF, 0x27CB09B7, 0x4F463F66, 0x9E5FEA2D,
    0x7527BAC7, 0xEBE5F17B, 0x3D0739F7, 0x8A5292EA, 0x6BFB5FB1, 0x1F8D5D08, 0x56033046, 0xFC7B6BAB,
};

enum {
    WORDS = 6 // enough for the double that lies nearest to a multiple of pi / 2
};

// Whole quarter turns, and the radians left over: at most pi / 4 either way.
typedef struct angle {
    uint32_t quarters;
    tl_wide rest;
} angle;

static uint32_t digits_at(int position) {
    const uint32_t *word = &quarters_per_radian[position / 32];
    return (uint32_t)(((uint64_t)word[0] << 32 | word[1]) >> (32 - position % 32));
}

// Writes x * 2 / pi, modulo 4, with two bits before the point and the highest word first. Earlier
// digits of 2 / pi would only add whole turns, so a huge x costs no more than a small one.
static void count_quarters(double x, uint32_t product[WORDS]) {
    int exponent = 0;
    uint64_t mantissa = (uint64_t)(frexp(x, &exponent) * 0x1p53);
    int first = 64 + (exponent - 53) - 2;
    uint64_t carry = 0;
    for (int i = WORDS - 1; i >= 0; i--) {
        uint64_t digits = digits_at(first + 32 * i);
        uint64_t low = digits * (uint32_t)mantissa + (uint32_t)carry;
        product[i] = (uint32_t)low;
        carry = digits * (mantissa >> 32) + (carry >> 32) + (low >> 32);
    }
}

// For a finite x that is not negative.
static angle reduce(double x) {
    if (x <= quarter_turn.high / 2) {
        return (angle){0, tl_widen(x)};
    }
    uint32_t product[WORDS];
    count_quarters(x, product);
    uint32_t rounds_up = product[0] >> 29 & 1;
    tl_wide fraction = {0, 0};
    double unit = rounds_up ? -0x1p-30 : 0x1p-30;
    for (int i = 0; i < WORDS; i++) {
        uint32_t word = rounds_up ? ~product[i] : product[i];
        fraction = tl_wide_add(fraction, tl_widen(unit * (i == 0 ? word & 0x3FFFFFFF : word)));
        unit *= 0x1p-32;
    }
    return (angle){(product[0] >> 30) + rounds_up, tl_wide_multiply(fraction, quarter_turn)};
}

// 1 - square / (n (n + 1)) + square^2 / (n (n + 1) (n + 2) (n + 3)) - ...
static double series_from(int n, double square) {
    double sum = 1;
    for (int k = n + 14; k >= n; k -= 2) {
        sum = 1 - sum * (square / (k * (k + 1)));
    }
    return sum;
}

static double small_sine(tl_wide x) {
    double square = x.high * x.high;
    return x.high + (x.low * (1 - square / 2) - x.high * square / 6 * series_from(4, square));
}

static double small_cosine(tl_wide x) {
    tl_wide square = tl_wide_multiply(x, x);
    tl_wide start = tl_exact_sum(1, -square.high / 2);
    double rest = square.high * square.high / 24 * series_from(5, square.high);
    return start.high + (start.low - square.low / 2 + rest);
}

static double sine_of(uint32_t quarters, tl_wide rest) {
    double size = quarters & 1 ? small_cosine(rest) : small_sine(rest);
    return quarters & 2 ? -size : size;
}

double tl_sin(double x) {
    if (!isfinite(x)) {
        return NAN;
    }
    angle reduced = reduce(fabs(x));
    return sine_of(reduced.quarters + (signbit(x) ? 2 : 0), reduced.rest);
}

double tl_cos(double x) {
    if (!isfinite(x)) {
        return NAN;
    }
    angle reduced = reduce(fabs(x));
    return sine_of(reduced.quarters + 1, reduced.rest);
}

double tl_tan(double x) {
    if (!isfinite(x)) {
        return NAN;
    }
    angle reduced = reduce(fabs(x));
    double sine = sine_of(reduced.quarters + (signbit(x) ? 2 : 0), reduced.rest);
    return sine / sine_of(reduced.quarters + 1, reduced.rest);
}

// For a slope of at most 1/2 either way.
static tl_wide small_arctangent(tl_wide slope) {
    double square = slope.high * slope.high;
    double sum = 0;
    for (int k = 53; k >= 3; k -= 2) {
        sum = 1.0 / k - square * sum;
    }
    return tl_exact_sum(slope.high, slope.low / (1 + square) - slope.high * square * sum);
}

// For a slope from 0 to 1. A steep one is measured from the diagonal.
static tl_wide arctangent(double slope) {
    if (slope <= 0.5) {
        return small_arctangent(tl_widen(slope));
    }
    tl_wide diagonal = {quarter_turn.high / 2, quarter_turn.low / 2};
    tl_wide turned = tl_wide_divide(tl_widen(slope - 1), tl_exact_sum(slope, 1));
    return tl_wide_add(diagonal, small_arctangent(turned));
}

static tl_wide back_from(double quarters, tl_wide turn) {
    tl_wide whole = {quarters * quarter_turn.high, quarters * quarter_turn.low};
    return tl_wide_add(whole, (tl_wide){-turn.high, -turn.low});
}

double tl_atan2(double y, double x) {
    if (isnan(x) || isnan(y)) {
        return NAN;
    }
    double least = TL_MIN(fabs(x), fabs(y));
    double most = TL_MAX(fabs(x), fabs(y));
    double slope = isinf(least) ? 1 : 0;
    if (least > 0 && !isinf(least)) {
        slope = least / most;
    }
    tl_wide turn = arctangent(slope);
    if (fabs(y) > fabs(x)) {
        turn = back_from(1, turn);
    }
    if (signbit(x)) {
        turn = back_from(2, turn);
    }
    return copysign(turn.high, y);
}

double tl_asin(double x) {
    return tl_atan2(x, sqrt((1 - x) * (1 + x)));
}

double tl_acos(double x) {
    return tl_atan2(sqrt((1 - x) * (1 + x)), x);
}
