// Exponentials and logarithms. A power magnifies the error of its logarithm up to 745 times, so
// the leading terms of each series are summed in wide numbers.
#include "base/maths.h"

#include "base/wide.h"

#include <math.h>
#include <stdbool.h>

#define BEYOND_RANGE 750 // e to this overflows, and e to its negative rounds to zero

static const tl_wide log_of_two = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

// For a finite x above zero. With s = (m - 1) / (m + 1), log m = 2 (s + s^3 / 3 + s^5 / 5 + ...).
static tl_wide logarithm(double x) {
    int exponent = 0;
    double mantissa = frexp(x, &exponent);
    if (mantissa * mantissa < 0.5) {
        mantissa *= 2;
        exponent--;
    }
    tl_wide s = tl_wide_divide(tl_widen(mantissa - 1), tl_exact_sum(mantissa, 1));
    tl_wide square = tl_wide_multiply(s, s);
    double tail = 0;
    for (int k = 29; k > 5; k -= 2) {
        tail = 2.0 / k + square.high * tail;
    }
    tl_wide sum = tl_widen(tail);
    for (int k = 5; k > 0; k -= 2) {
        tl_wide coefficient = tl_wide_divide(tl_widen(2), tl_widen(k));
        sum = tl_wide_add(coefficient, tl_wide_multiply(square, sum));
    }
    return tl_wide_add(tl_wide_multiply(log_of_two, tl_widen(exponent)), tl_wide_multiply(s, sum));
}

// For an x within BEYOND_RANGE of zero.
static double exponential(tl_wide x) {
    double doublings = floor(x.high / log_of_two.high + 0.5);
    tl_wide rest = tl_wide_add(x, tl_wide_multiply(log_of_two, tl_widen(-doublings)));
    double tail = 0;
    for (int k = 16; k > 2; k--) {
        tail = (1 + tail) * (rest.high / k);
    }
    tl_wide sum = tl_exact_sum(0.5, tail / 2);
    sum = tl_wide_add(tl_widen(1), tl_wide_multiply(rest, sum));
    sum = tl_wide_add(tl_widen(1), tl_wide_multiply(rest, sum));
    return ldexp(sum.high, (int)doublings);
}

double tl_exp(double x) {
    if (isnan(x)) {
        return NAN;
    }
    if (fabs(x) > BEYOND_RANGE) {
        return x > 0 ? INFINITY : 0;
    }
    return exponential(tl_widen(x));
}

static bool is_ordinary(double x) {
    return x > 0 && !isinf(x);
}

double tl_log(double x) {
    if (is_ordinary(x)) {
        return logarithm(x).high;
    }
    if (x == 0) {
        return -INFINITY;
    }
    return x > 0 ? INFINITY : NAN;
}

double tl_log_base(double x, double base) {
    if (!is_ordinary(x) || !is_ordinary(base) || base == 1) {
        return tl_log(x) / tl_log(base);
    }
    return tl_wide_divide(logarithm(x), logarithm(base)).high;
}

// For an x that is not negative.
static double power_of_size(double x, double y) {
    if (x == 1) {
        return 1;
    }
    if (is_ordinary(x)) {
        tl_wide log_of_x = logarithm(x);
        if (fabs(log_of_x.high * y) <= BEYOND_RANGE) {
            return exponential(tl_wide_multiply(log_of_x, tl_widen(y)));
        }
    }
    return (x > 1) == (y > 0) ? INFINITY : 0;
}

double tl_pow(double x, double y) {
    if (y == 0 || x == 1) {
        return 1;
    }
    if (isnan(x) || isnan(y) || (is_ordinary(-x) && y != floor(y))) {
        return NAN;
    }
    if (y == 2) {
        return x * x;
    }
    if (y == 0.5 && x > 0) {
        return sqrt(x);
    }
    bool odd = y == floor(y) && y / 2 != floor(y / 2);
    double size = power_of_size(fabs(x), y);
    return odd ? copysign(size, x) : size;
}
