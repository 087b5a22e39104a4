// The motion coder in the midst of a stream, for layouts and ages that are known to be sound.
#ifndef TL_WIRE_MOTION_H
#define TL_WIRE_MOTION_H

#include "wire/bits.h"

#include <tellus/motion.h>

// A mode is 0, for an axis at rest, or holds a Rice shift plus one in its low bits.
enum {
    TL_MODE_SHIFT_MASK = 15,
    TL_MAX_SHIFT = TL_MODE_SHIFT_MASK - 1,
    TL_MODE_VELOCITY = 16, // predict that the last step repeats, rather than that it stays put

    // Errors of the finest code are mostly those of rounding, which has a step waver between two
    // numbers. So this mode also keeps which way its velocity leans: back to where it last was.
    TL_MODE_LEANING = TL_MODE_VELOCITY | 1,
    TL_MODE_UP = 32,
};

static inline int tl_mode_shift(uint8_t mode) {
    return (mode & TL_MODE_SHIFT_MASK) - 1;
}

static inline uint8_t tl_mode_without_lean(uint8_t mode) {
    return mode & (TL_MODE_UP - 1);
}

static inline bool tl_mode_leans(uint8_t mode) {
    return tl_mode_without_lean(mode) == TL_MODE_LEANING;
}

// The low `bits` bits, as a signed number.
static inline int32_t tl_wrap(uint32_t value, int bits) {
    return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

static inline bool tl_motion_is_moving(const tl_motion *motion) {
    return (motion->mode[0] | motion->mode[1] | motion->mode[2] | motion->mode[3]) != 0;
}

// What has halted mostly stays so, and its next tick has the finest code whatever its shift.
static inline bool tl_motion_has_halted(const tl_motion *motion, int axis) {
    return (motion->mode[axis] >= TL_MODE_VELOCITY) & (motion->velocity[axis] == 0);
}

// For an axis that has its value and mode, one tick after `base`: sets its velocity and lean.
static inline void tl_motion_follow(tl_motion *now, const tl_motion *base, int axis, int bits) {
    int32_t step = tl_wrap((uint32_t)now->value[axis] - (uint32_t)base->value[axis], bits);
    int32_t drift = tl_wrap((uint32_t)step - (uint32_t)base->velocity[axis], bits);
    int up = (drift < 0) | ((drift == 0) & base->mode[axis] / TL_MODE_UP);
    uint8_t mode = tl_mode_without_lean(now->mode[axis]);
    now->velocity[axis] = step * (mode / TL_MODE_VELOCITY);
    now->mode[axis] = (uint8_t)(mode | (tl_mode_leans(mode) & up) * TL_MODE_UP);
}

// A motion is steady if it is moving, and the axes that were at rest still are, where they were.
// Where both sides know that, the advances of the others are enough. A brief is those in one word,
// above a byte that counts their bits; or zero, if the motion is not steady or they do not fit.
typedef uint64_t tl_brief;

tl_brief tl_motion_brief(tl_motion_layout layout, const tl_motion *base, int age,
                         const tl_motion *now);
tl_motion tl_motion_read_steady(tl_reader *reader, tl_motion_layout layout, const tl_motion *base,
                                int age);

// Likewise at an age of 1, but quicker. False, with nothing read and `now` of no use, for
// anything unusual: a change of mode, a huge miss, or bits that are cut short.
bool tl_motion_read_ordinary(tl_reader *reader, tl_motion_layout layout, const tl_motion *base,
                             tl_motion *now);

// A tracker at rest that, unlike a new one, has moved before.
tl_tracker tl_tracker_resume(tl_motion_layout layout, const int32_t value[TL_AXES]);

// Does what tl_tracker_step does, and gives the brief against the motion before the step.
bool tl_tracker_advance(tl_tracker *tracker, tl_motion_layout layout, const int32_t value[TL_AXES],
                        tl_brief *brief);

// Any motion; whole, if `base` is NULL.
void tl_motion_write(tl_writer *writer, tl_motion_layout layout, const tl_motion *base, int age,
                     const tl_motion *now);
tl_motion tl_motion_read(tl_reader *reader, tl_motion_layout layout, const tl_motion *base,
                         int age);

#endif
