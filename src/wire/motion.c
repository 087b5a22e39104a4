// The motion coder's format. What modes to use is the tracker's business.
//
//   whole     for each axis:  flag [value]  flag [mode]  [velocity]  [lean]
//   change    flag [steady | for each axis:  flag [mode  advance | advance, unless it was at rest]]
//   steady    for each axis that was not at rest:  [escape  mode]  advance
//   advance   the miss of the value;  then, from a baseline older than a tick, that of the velocity
#include "wire/motion.h"

#include "base/error.h"
#include "wire/miss.h"

enum {
    JUMP_SHIFT = 5,     // for a move from rest, of which nothing is known
    VELOCITY_SHIFT = 3, // and likewise for a whole velocity
};

// ---- Modes

static inline int lean_of(uint8_t mode) {
    return tl_mode_leans(mode) * (mode & TL_MODE_UP ? TL_LEAN : -TL_LEAN);
}

static bool is_mode(uint8_t mode) {
    return mode == 0 || mode == (TL_MODE_LEANING | TL_MODE_UP) ||
           (mode < TL_MODE_UP && tl_mode_shift(mode) >= 0);
}

// flag [flag velocity  count shift | at rest]
static inline tl_code_word new_mode_code(uint8_t mode) {
    tl_code_word code = {mode != 0, 1};
    if (mode != 0) {
        tl_append(&code, (tl_code_word){(mode & TL_MODE_VELOCITY) != 0, 1});
        tl_append(&code, tl_count_code((uint64_t)tl_mode_shift(mode)));
    }
    return code;
}

static uint8_t read_new_mode(tl_reader *reader) {
    if (!tl_read_flag(reader)) {
        return 0;
    }
    uint64_t velocity = tl_read(reader, 1) * TL_MODE_VELOCITY;
    return (uint8_t)(velocity | (tl_read_count(reader, TL_MAX_SHIFT) + 1));
}

// After rest, a new mode. After any other: flag [a new mode | flag "a wider shift, not a
// narrower"].
static tl_code_word mode_code(uint8_t before, uint8_t after) {
    int change = tl_mode_without_lean(after) - tl_mode_without_lean(before);
    if (before != 0 && after != 0 && (change == 1 || change == -1)) {
        return (tl_code_word){change == 1 ? 2 : 0, 2};
    }
    tl_code_word code = {before != 0, before != 0};
    tl_append(&code, new_mode_code(after));
    return code;
}

static uint8_t read_mode(tl_reader *reader, uint8_t before) {
    if (before == 0 || tl_read_flag(reader)) {
        return read_new_mode(reader);
    }
    int shift = tl_mode_shift(before) + (tl_read_flag(reader) ? 1 : -1);
    bool sound = tl_expect(reader, shift >= 0 && shift <= TL_MAX_SHIFT);
    return sound ? (uint8_t)((before & TL_MODE_VELOCITY) | (shift + 1)) : 0;
}

// ---- Guesses

static inline int64_t nearest(int64_t guess) {
    return (guess + TL_GUESS_ONE / 2) >> TL_GUESS_BITS;
}

// Negates `error` if the next likeliest number is the one above.
static inline int64_t orient(int64_t error, int64_t guess) {
    int64_t up = -(int64_t)(guess > nearest(guess) * TL_GUESS_ONE);
    return (error ^ up) - up;
}

static inline uint64_t rank_of(int64_t number, int64_t guess) {
    return tl_zigzag(orient(number - nearest(guess), guess));
}

static inline int64_t number_of(uint64_t rank, int64_t guess) {
    return nearest(guess) + orient(tl_unzigzag(rank), guess);
}

// ---- Advances. An axis's drift is how far it is from where its velocity would have taken it.

static inline uint32_t coast(const tl_motion *base, int axis, int age) {
    return (uint32_t)base->value[axis] + (uint32_t)base->velocity[axis] * (uint32_t)age;
}

static inline int64_t guess_drift(uint8_t before, int age) {
    return (int64_t)lean_of(before) * age;
}

static inline int drift_shift(const tl_motion *base, int axis, uint8_t after, int age) {
    if (base->mode[axis] == 0) {
        return JUMP_SHIFT;
    }
    int growth = tl_growth_without_velocity(age);
    if (base->mode[axis] & TL_MODE_VELOCITY) {
        growth = tl_mode_leans(after) ? tl_growth_leaning(age) : tl_growth_with_velocity(age);
    }
    bool still = (after == 0) | (tl_motion_has_halted(base, axis) & (age == 1));
    return (tl_mode_shift(after) + growth) * !still;
}

// The change of a velocity is in steps; or if it now leans, in half steps, odd for a lean up.
static inline int64_t guess_change(uint8_t before, uint8_t after, int age, int32_t drift) {
    int64_t surprise = (int64_t)drift * TL_GUESS_ONE - guess_drift(before, age);
    int64_t change = lean_of(before) + 3 * surprise / (2 * age + 1);
    return tl_mode_leans(after) ? 2 * change + TL_GUESS_ONE / 2 : change;
}

typedef struct advance {
    tl_miss value;
    bool has_velocity;
    tl_miss velocity;
} advance;

TL_ALWAYS_INLINE advance advance_of(int bits, const tl_motion *base, int age, const tl_motion *now,
                                    int axis) {
    uint8_t before = base->mode[axis];
    uint8_t after = now->mode[axis];
    int32_t drift = tl_wrap((uint32_t)now->value[axis] - coast(base, axis, age), bits);
    advance misses = {
        .value = {rank_of(drift, guess_drift(before, age)), drift_shift(base, axis, after, age)},
        .has_velocity = age > 1 && (after & TL_MODE_VELOCITY) != 0,
    };
    if (misses.has_velocity) {
        int64_t change =
            tl_wrap((uint32_t)now->velocity[axis] - (uint32_t)base->velocity[axis], bits);
        change = change * (1 + tl_mode_leans(after)) + after / TL_MODE_UP;
        misses.velocity.rank = rank_of(change, guess_change(before, after, age, drift));
        misses.velocity.shift = tl_mode_shift(after);
    }
    return misses;
}

// For an axis that has its mode.
TL_ALWAYS_INLINE void read_advance(tl_reader *reader, int bits, const tl_motion *base, int age,
                                   tl_motion *now, int axis) {
    uint8_t before = base->mode[axis];
    uint8_t after = tl_mode_without_lean(now->mode[axis]);
    uint64_t rank = tl_read_miss(reader, drift_shift(base, axis, after, age));
    int32_t drift = tl_wrap((uint32_t)number_of(rank, guess_drift(before, age)), bits);
    now->value[axis] = tl_wrap(coast(base, axis, age) + (uint32_t)drift, bits);
    if (age == 1 || !(after & TL_MODE_VELOCITY)) {
        tl_motion_follow(now, base, axis, bits);
        return;
    }
    rank = tl_read_miss(reader, tl_mode_shift(after));
    int64_t change = number_of(rank, guess_change(before, after, age, drift));
    uint32_t steps = (uint32_t)(change >> tl_mode_leans(after));
    now->velocity[axis] = tl_wrap((uint32_t)base->velocity[axis] + steps, bits);
    now->mode[axis] = (uint8_t)(after | (change & tl_mode_leans(after)) * TL_MODE_UP);
}

// ---- Steady motions

// Whether an axis has changed its mode, or moved while at rest.
static inline bool has_news(const tl_motion *base, const tl_motion *now, int axis) {
    return tl_mode_without_lean(base->mode[axis] ^ now->mode[axis]) != 0 ||
           (now->mode[axis] == 0 && base->value[axis] != now->value[axis]);
}

static tl_brief any_brief(tl_motion_layout layout, const tl_motion *base, int age,
                          const tl_motion *now) {
    tl_code_word code = {0};
    for (int axis = 0; axis < TL_AXES; axis++) {
        if (base->mode[axis] == 0) {
            if (has_news(base, now, axis)) {
                return 0;
            }
            continue;
        }
        if (has_news(base, now, axis)) {
            tl_append(&code, tl_escape_code());
            tl_append(&code, mode_code(base->mode[axis], now->mode[axis]));
        }
        advance misses = advance_of(layout.bits[axis], base, age, now, axis);
        tl_append(&code, tl_miss_code(misses.value));
        if (misses.has_velocity) {
            tl_append(&code, tl_miss_code(misses.velocity));
        }
    }
    return tl_motion_is_moving(now) ? tl_brief_of(code) : 0;
}

tl_brief tl_motion_brief(tl_motion_layout layout, const tl_motion *base, int age,
                         const tl_motion *now) {
    tl_brief brief = age > 1 ? tl_motion_aged_brief(layout, base, age, now) : 0;
    return brief != 0 ? brief : any_brief(layout, base, age, now);
}

static inline tl_motion read_change(tl_reader *reader, tl_motion_layout layout,
                                    const tl_motion *base, int age, bool steady) {
    tl_motion now = *base;
    for (int axis = 0; axis < TL_AXES; axis++) {
        bool rested = base->mode[axis] == 0;
        if (steady ? !rested && tl_read_escape(reader) : tl_read_flag(reader)) {
            now.mode[axis] = read_mode(reader, base->mode[axis]);
        } else if (rested) {
            continue;
        }
        read_advance(reader, layout.bits[axis], base, age, &now, axis);
    }
    return now;
}

tl_motion tl_motion_read_steady(tl_reader *reader, tl_motion_layout layout, const tl_motion *base,
                                int age) {
    return read_change(reader, layout, base, age, true);
}

// ---- Any motion

static inline void write_code(tl_writer *writer, tl_code_word code) {
    tl_write(writer, code.word, code.length);
}

static void write_whole(tl_writer *writer, tl_motion_layout layout, const tl_motion *now) {
    for (int axis = 0; axis < TL_AXES; axis++) {
        int bits = layout.bits[axis];
        uint8_t mode = now->mode[axis];
        bool placed = now->value[axis] != 0;
        tl_code_word code = {tl_low_bits((uint32_t)now->value[axis], bits) << 1 | placed,
                             1 + bits * placed};
        tl_append(&code, new_mode_code(mode));
        write_code(writer, code);
        if (mode & TL_MODE_VELOCITY) {
            tl_write_rice(writer, (uint32_t)tl_zigzag(now->velocity[axis]), VELOCITY_SHIFT);
        }
        if (tl_mode_leans(mode)) {
            tl_write_flag(writer, mode >= TL_MODE_UP);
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
        now.mode[axis] = read_new_mode(reader);
        if (now.mode[axis] & TL_MODE_VELOCITY) {
            int64_t velocity = tl_unzigzag(tl_read_rice(reader, VELOCITY_SHIFT));
            now.velocity[axis] = tl_wrap((uint32_t)velocity, bits);
        }
        if (tl_mode_leans(now.mode[axis]) && tl_read_flag(reader)) {
            now.mode[axis] |= TL_MODE_UP;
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
    tl_brief brief = age > 1 ? tl_motion_aged_brief(layout, base, age, now) : 0;
    if (brief != 0) {
        tl_write_flag(writer, true);
        tl_write(writer, brief >> 8, (uint8_t)brief);
        return;
    }
    bool news[TL_AXES];
    bool any_news = false;
    for (int axis = 0; axis < TL_AXES; axis++) {
        news[axis] = has_news(base, now, axis);
        any_news |= news[axis];
    }
    tl_write_flag(writer, !any_news);
    for (int axis = 0; axis < TL_AXES; axis++) {
        if (any_news && tl_write_flag(writer, news[axis])) {
            write_code(writer, mode_code(base->mode[axis], now->mode[axis]));
        } else if (base->mode[axis] == 0) {
            continue;
        }
        advance misses = advance_of(layout.bits[axis], base, age, now, axis);
        tl_write_miss(writer, misses.value);
        if (misses.has_velocity) {
            tl_write_miss(writer, misses.velocity);
        }
    }
}

tl_motion tl_motion_read(tl_reader *reader, tl_motion_layout layout, const tl_motion *base,
                         int age) {
    return base != NULL ? read_change(reader, layout, base, age, tl_read_flag(reader))
                        : read_whole(reader, layout);
}

// ---- The public functions, which check what they are given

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
        tl_motion next = *now;
        tl_motion_follow(&next, base, axis, layout.bits[axis]);
        if (memcmp(&next, now, sizeof next) != 0) {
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
