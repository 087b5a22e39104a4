// The motion coder's format. What modes to use is the tracker's business.
//
//   whole    for each axis: flag [value]  flag [mode]  [velocity]
//   change   flag "steady", then for each axis: [flag [mode]] unless steady, then its step
//   step     error of the prediction, unless the axis rests throughout;
//            then, from a baseline older than a tick, the error of the velocity that this implies
#include "wire/motion.h"

#include "base/error.h"

enum {
    JUMP_SHIFT = 3 // for distances about which nothing is known
};

static void write_signed(tl_writer *writer, int32_t value, int shift) {
    tl_write_rice(writer, (uint32_t)tl_zigzag(value), shift);
}

static int32_t read_signed(tl_reader *reader, int shift) {
    return (int32_t)tl_unzigzag(tl_read_rice(reader, shift));
}

// The shift for an error after `age` ticks. Under random nudges, the error of a position grows as
// the square root of the age, and as its 3/2 power if it is the velocity that is nudged.
static int error_shift(uint8_t mode, int age) {
    if (mode == 0) {
        return JUMP_SHIFT;
    }
    int growth = mode & TL_MODE_VELOCITY ? age * age * age : age;
    return tl_mode_shift(mode) + tl_bit_width((uint64_t)growth) / 2;
}

static uint32_t predict_value(const tl_motion *base, int axis, int age) {
    return (uint32_t)base->value[axis] + (uint32_t)base->velocity[axis] * (uint32_t)age;
}

// The likeliest velocity, given the error of the value. After one tick it is exact.
static uint32_t predict_velocity(const tl_motion *base, int axis, int age, int32_t error) {
    if (age == 1) {
        return (uint32_t)base->velocity[axis] + (uint32_t)error;
    }
    int64_t divisor = 2 * (int64_t)age + 1;
    int64_t nudge = (3 * (int64_t)error + (error < 0 ? -age : age)) / divisor;
    return (uint32_t)base->velocity[axis] + (uint32_t)nudge;
}

// One number of a step, zig-zagged, and the shift of its code.
typedef struct miss {
    uint32_t size;
    int shift;
} miss;

static inline miss value_miss(int bits, const tl_motion *base, int age, const tl_motion *now,
                              int axis) {
    int32_t error = tl_wrap((uint32_t)now->value[axis] - predict_value(base, axis, age), bits);
    return (miss){(uint32_t)tl_zigzag(error), error_shift(base->mode[axis], age)};
}

static bool has_velocity_miss(const tl_motion *now, int age, int axis) {
    return age > 1 && (now->mode[axis] & TL_MODE_VELOCITY) != 0;
}

static miss velocity_miss(int bits, const tl_motion *base, int age, const tl_motion *now,
                          int axis) {
    int32_t error = (int32_t)tl_unzigzag(value_miss(bits, base, age, now, axis).size);
    uint32_t wrong = (uint32_t)now->velocity[axis] - predict_velocity(base, axis, age, error);
    return (miss){(uint32_t)tl_zigzag(tl_wrap(wrong, bits)), tl_mode_shift(now->mode[axis])};
}

static void write_step(tl_writer *writer, int bits, const tl_motion *base, int age,
                       const tl_motion *now, int axis) {
    miss value = value_miss(bits, base, age, now, axis);
    tl_write_rice(writer, value.size, value.shift);
    if (has_velocity_miss(now, age, axis)) {
        miss velocity = velocity_miss(bits, base, age, now, axis);
        tl_write_rice(writer, velocity.size, velocity.shift);
    }
}

static inline void read_step(tl_reader *reader, int bits, const tl_motion *base, int age,
                             tl_motion *now, int axis) {
    int32_t error = read_signed(reader, error_shift(base->mode[axis], age));
    now->value[axis] = tl_wrap(predict_value(base, axis, age) + (uint32_t)error, bits);
    uint32_t velocity = 0;
    if (now->mode[axis] & TL_MODE_VELOCITY) {
        velocity = predict_velocity(base, axis, age, error);
        if (age > 1) {
            velocity += (uint32_t)read_signed(reader, tl_mode_shift(now->mode[axis]));
        }
    }
    now->velocity[axis] = tl_wrap(velocity, bits);
}

static bool axis_is_steady(const tl_motion *base, const tl_motion *now, int axis) {
    return base->mode[axis] == now->mode[axis] &&
           (now->mode[axis] != 0 || base->value[axis] == now->value[axis]);
}

static bool is_steady(const tl_motion *base, const tl_motion *now) {
    bool steady = true;
    for (int axis = 0; axis < TL_AXES; axis++) {
        steady &= axis_is_steady(base, now, axis);
    }
    return steady;
}

// Once `length` passes 64, the word is of no use.
static inline void append(uint64_t *word, int *length, miss m) {
    *word |= tl_rice_code(m.size, m.shift) << *length % 64;
    *length += tl_rice_bits(m.size, m.shift);
}

tl_brief tl_motion_brief(tl_motion_layout layout, const tl_motion *base, int age,
                         const tl_motion *now) {
    uint64_t word = 0;
    int length = 0;
    for (int axis = 0; axis < TL_AXES; axis++) {
        if (!axis_is_steady(base, now, axis)) {
            return 0;
        }
        if (base->mode[axis] != 0) {
            append(&word, &length, value_miss(layout.bits[axis], base, age, now, axis));
        }
        if (has_velocity_miss(now, age, axis)) {
            append(&word, &length, velocity_miss(layout.bits[axis], base, age, now, axis));
        }
    }
    return length <= TL_WORD_BITS ? word << 8 | (uint64_t)length : 0;
}

tl_motion tl_motion_read_steady(tl_reader *reader, tl_motion_layout layout, const tl_motion *base,
                                int age) {
    tl_motion now = *base;
    for (int axis = 0; axis < TL_AXES; axis++) {
        if (base->mode[axis] != 0) {
            read_step(reader, layout.bits[axis], base, age, &now, axis);
        }
    }
    return now;
}

static bool is_mode(uint8_t mode) {
    return mode == 0 || (mode >> TL_MODE_BITS == 0 && tl_mode_shift(mode) >= 0);
}

static uint8_t read_mode(tl_reader *reader) {
    uint8_t mode = (uint8_t)tl_read(reader, TL_MODE_BITS);
    return tl_expect(reader, is_mode(mode)) ? mode : 0;
}

static void write_whole(tl_writer *writer, tl_motion_layout layout, const tl_motion *now) {
    for (int axis = 0; axis < TL_AXES; axis++) {
        int bits = layout.bits[axis];
        if (tl_write_flag(writer, now->value[axis] != 0)) {
            tl_write(writer, tl_low_bits((uint32_t)now->value[axis], bits), bits);
        }
        if (tl_write_flag(writer, now->mode[axis] != 0)) {
            tl_write(writer, now->mode[axis], TL_MODE_BITS);
        }
        if (now->mode[axis] & TL_MODE_VELOCITY) {
            write_signed(writer, now->velocity[axis], JUMP_SHIFT);
        }
    }
}

static tl_motion read_whole(tl_reader *reader, tl_motion_layout layout) {
    tl_motion now = {0};
    for (int axis = 0; axis < TL_AXES; axis++) {
        int bits = layout.bits[axis];
        if (tl_read_flag(reader)) {
            now.value[axis] = tl_wrap((uint32_t)tl_read(reader, bits), bits);
        }
        if (tl_read_flag(reader)) {
            now.mode[axis] = read_mode(reader);
        }
        if (now.mode[axis] & TL_MODE_VELOCITY) {
            now.velocity[axis] = tl_wrap((uint32_t)read_signed(reader, JUMP_SHIFT), bits);
        }
    }
    return now;
}

void tl_motion_write(tl_writer *writer, tl_motion_layout layout, const tl_motion *base, int age,
                     const tl_motion *now) {
    if (base == NULL) {
        write_whole(writer, layout, now);
        return;
    }
    bool steady = tl_write_flag(writer, is_steady(base, now));
    for (int axis = 0; axis < TL_AXES; axis++) {
        bool unsteady = !steady && tl_write_flag(writer, !axis_is_steady(base, now, axis));
        if (unsteady) {
            tl_write(writer, now->mode[axis], TL_MODE_BITS);
        }
        if (unsteady || base->mode[axis] != 0) {
            write_step(writer, layout.bits[axis], base, age, now, axis);
        }
    }
}

tl_motion tl_motion_read(tl_reader *reader, tl_motion_layout layout, const tl_motion *base,
                         int age) {
    if (base == NULL) {
        return read_whole(reader, layout);
    }
    if (tl_read_flag(reader)) {
        return tl_motion_read_steady(reader, layout, base, age);
    }
    tl_motion now = *base;
    for (int axis = 0; axis < TL_AXES; axis++) {
        bool unsteady = tl_read_flag(reader);
        if (unsteady) {
            now.mode[axis] = read_mode(reader);
        }
        if (unsteady || base->mode[axis] != 0) {
            read_step(reader, layout.bits[axis], base, age, &now, axis);
        }
    }
    return now;
}

static tl_status check_motion(tl_motion_layout layout, const tl_motion *motion, tl_error *error) {
    for (int axis = 0; axis < TL_AXES; axis++) {
        int bits = layout.bits[axis];
        if (bits < 1 || bits > 32) {
            return TL_FAIL(error, TL_INVALID, "axis %d has %d bits, not 1 to 32", axis, bits);
        }
        int32_t velocity = motion->mode[axis] & TL_MODE_VELOCITY ? motion->velocity[axis] : 0;
        if (!is_mode(motion->mode[axis]) ||
            motion->value[axis] != tl_wrap((uint32_t)motion->value[axis], bits) ||
            motion->velocity[axis] != tl_wrap((uint32_t)velocity, bits)) {
            return TL_FAIL(error, TL_INVALID, "axis %d is not as a tracker leaves it", axis);
        }
    }
    return TL_OK;
}

static tl_status check_base(tl_motion_layout layout, const tl_motion *base, int age,
                            tl_error *error) {
    if (base != NULL && (age < 1 || age > TL_MOTION_MAX_AGE)) {
        return TL_FAIL(error, TL_INVALID, "a baseline is 1 to %d ticks old, not %d",
                       TL_MOTION_MAX_AGE, age);
    }
    return check_motion(layout, base != NULL ? base : &(tl_motion){0}, error);
}

tl_status tl_motion_encode(tl_motion_layout layout, const tl_motion *base, int age,
                           const tl_motion *now, uint8_t *code, size_t capacity, size_t *bits,
                           tl_error *error) {
    TL_TRY(check_base(layout, base, age, error));
    TL_TRY(check_motion(layout, now, error));
    for (int axis = 0; base != NULL && age == 1 && axis < TL_AXES; axis++) {
        uint32_t step = (uint32_t)now->value[axis] - (uint32_t)base->value[axis];
        if ((now->mode[axis] & TL_MODE_VELOCITY) &&
            now->velocity[axis] != tl_wrap(step, layout.bits[axis])) {
            return TL_FAIL(error, TL_INVALID, "the baseline is not the motion of a tick before");
        }
    }
    tl_writer writer = {.data = code, .capacity = capacity};
    tl_motion_write(&writer, layout, base, age, now);
    if (writer.failed) {
        return TL_FAIL(error, TL_FULL, "the motion does not fit in %zu bytes", capacity);
    }
    *bits = writer.bits;
    return TL_OK;
}

tl_status tl_motion_decode(tl_motion_layout layout, const tl_motion *base, int age, tl_bytes code,
                           tl_motion *now, size_t *bits, tl_error *error) {
    TL_TRY(check_base(layout, base, age, error));
    tl_reader reader = {.bytes = code};
    tl_motion decoded = tl_motion_read(&reader, layout, base, age);
    if (reader.failed) {
        return TL_FAIL(error, TL_MALFORMED, "the motion is cut short or damaged");
    }
    *now = decoded;
    *bits = reader.bits;
    return TL_OK;
}
