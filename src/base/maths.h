// The functions of <math.h> whose last bits differ from one C library to the next. These use only
// operations that IEEE 754 defines exactly, so they give the same bits everywhere. Each is within
// 4 units in the last place, and treats zeros, infinities and NaN as its namesake does.
#ifndef TL_BASE_MATHS_H
#define TL_BASE_MATHS_H

double tl_sin(double x);
double tl_cos(double x);
double tl_tan(double x);
double tl_asin(double x);
double tl_acos(double x);
double tl_atan2(double y, double x);

// These are within 1 unit, and exact when a double can hold the answer: 10^3, or its logarithm.
double tl_exp(double x);
double tl_log(double x);
double tl_log_base(double x, double base);
double tl_pow(double x, double y);

#endif
