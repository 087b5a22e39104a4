// Numbers of about 100 bits, each the sum of two doubles, for the steps of maths.h that would
// otherwise lose accuracy. They rely on every operation being rounded, and so on -ffp-contract=off.
#ifndef TL_BASE_WIDE_H
#define TL_BASE_WIDE_H

typedef struct tl_wide {
    double high; // the nearest double
    double low;  // what that leaves out
} tl_wide;

static inline tl_wide tl_widen(double x) {
    return (tl_wide){x, 0};
}

static inline tl_wide tl_exact_sum(double a, double b) {
    double sum = a + b;
    double from_b = sum - a;
    return (tl_wide){sum, (a - (sum - from_b)) + (b - from_b)};
}

// The leading 26 bits, so that the product of two such halves is exact.
static inline double tl_upper_half(double x) {
    double spread = x * (0x1p27 + 1);
    return spread - (spread - x);
}

static inline tl_wide tl_exact_product(double a, double b) {
    double a_high = tl_upper_half(a);
    double b_high = tl_upper_half(b);
    double a_low = a - a_high;
    double b_low = b - b_high;
    double product = a * b;
    double lost = (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low;
    return (tl_wide){product, lost};
}

static inline tl_wide tl_wide_add(tl_wide a, tl_wide b) {
    tl_wide sum = tl_exact_sum(a.high, b.high);
    return tl_exact_sum(sum.high, sum.low + (a.low + b.low));
}

static inline tl_wide tl_wide_multiply(tl_wide a, tl_wide b) {
    tl_wide product = tl_exact_product(a.high, b.high);
    return tl_exact_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

static inline tl_wide tl_wide_divide(tl_wide a, tl_wide b) {
    double guess = a.high / b.high;
    tl_wide left = tl_wide_add(a, tl_wide_multiply(b, tl_widen(-guess)));
    return tl_exact_sum(guess, left.high / b.high);
}

#endif
