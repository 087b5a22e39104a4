// The motion coder in the midst of a stream, for layouts and ages that are known to be sound.
#ifndef TL_WIRE_MOTION_H
#define TL_WIRE_MOTION_H

#include "wire/bits.h"

#include <tellus/motion.h>

// A mode is 0, for an axis at rest, or holds a Rice shift plus one in its low bits.
enum {
    TL_MODE_SHIFT_MASK = 15,
    TL_MODE_VELOCITY = 16, // predict that the last step repeats, rather than that it stays put
    TL_MODE_BITS = 5,
};

static inline int tl_mode_shift(uint8_t mode) {
    return (mode & TL_MODE_SHIFT_MASK) - 1;
}

// The low `bits` bits, as a signed number.
static inline int32_t tl_wrap(uint32_t value, int bits) {
    return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

static inline bool tl_motion_is_moving(const tl_motion *motion) {
    return (motion->mode[0] | motion->mode[1] | motion->mode[2] | motion->mode[3]) != 0;
}

// A motion is steady if every axis has kept its mode, and those at rest have not moved. Where both
// sides know that, its steps are enough. A brief is those in one word, above a byte that counts
// their bits; or zero, if the motion is not steady or they do not fit.
typedef uint64_t tl_brief;

tl_brief tl_motion_brief(tl_motion_layout layout, const tl_motion *base, int age,
                         const tl_motion *now);
tl_motion tl_motion_read_steady(tl_reader *reader, tl_motion_layout layout, const tl_motion *base,
                                int age);

// Does what tl_tracker_step does, and gives the brief against the motion before the step.
bool tl_tracker_advance(tl_tracker *tracker, tl_motion_layout layout, const int32_t value[TL_AXES],
                        tl_brief *brief);

// Any motion; whole, if `base` is NULL.
void tl_motion_write(tl_writer *writer, tl_motion_layout layout, const tl_motion *base, int age,
                     const tl_motion *now);
tl_motion tl_motion_read(tl_reader *reader, tl_motion_layout layout, const tl_motion *base,
                         int age);

#endif
