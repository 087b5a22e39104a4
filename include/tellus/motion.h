// The motion coder: lossless, for integers that move smoothly, such as position and facing.
//
// A motion is a value with what is needed to predict it. The sender follows the value tick by tick
// with a tracker, which adapts each axis's predictor and code. Any later motion can be coded
// against any earlier one, and decoding gives it back whole, so coding depends on the baseline
// alone.
#ifndef TELLUS_MOTION_H
#define TELLUS_MOTION_H

#include <tellus/base.h>

TL_BEGIN_API

enum {
    TL_AXES = 4,
    TL_MOTION_MAX_AGE = 63,   // ticks from a baseline
    TL_MOTION_MAX_BYTES = 96, // of one code
};

// Each axis is a signed integer of 1 to 32 bits that wraps, so that an angle is an axis too.
typedef struct tl_motion_layout {
    uint8_t bits[TL_AXES];
} tl_motion_layout;

// All zero is at rest at the origin. Equal motions are equal byte for byte.
typedef struct tl_motion {
    int32_t value[TL_AXES];
    int32_t velocity[TL_AXES]; // the last step, on axes that are predicted from it
    uint8_t mode[TL_AXES];     // predictor, code and lean; 0 is at rest, and costs nothing
} tl_motion;

typedef struct tl_tracker {
    tl_motion motion;

    // Private: the sender's statistics, which the receiver never needs.
    int32_t means[TL_AXES];
    int32_t recent[TL_AXES];
} tl_tracker;

// A tracker at rest. Here and below, values are wrapped to their axes.
tl_tracker tl_tracker_start(tl_motion_layout layout, const int32_t value[TL_AXES]);

// Follows the value for one tick. Returns false once it is at rest; until the value changes again,
// further steps would leave the motion as it is, and may be left out.
bool tl_tracker_step(tl_tracker *tracker, tl_motion_layout layout, const int32_t value[TL_AXES]);

// Codes `now` against the same tracker's motion `age` ticks before, padded with zeros to a whole
// byte, and gives the length in `bits`. With a NULL `base` it is coded whole, and `age` is unused.
tl_status tl_motion_encode(tl_motion_layout layout, const tl_motion *base, int age,
                           const tl_motion *now, uint8_t *code, size_t capacity, size_t *bits,
                           tl_error *error);
tl_status tl_motion_decode(tl_motion_layout layout, const tl_motion *base, int age, tl_bytes code,
                           tl_motion *now, size_t *bits, tl_error *error);

TL_END_API

#endif
