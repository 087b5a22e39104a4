// Chooses each axis's mode. A change of mode has to be sent, so an axis keeps its mode until
// another is clearly better. Receivers do not depend on any of this.
//
// It runs for every mover on every tick. So it observes the four axes at once, with no branch, and
// reviews them one by one only on the few ticks when something is out of the ordinary.
#include "wire/misses.h"

#include <stdlib.h>

enum {
    WAKE_TICKS = 4,  // a resting axis wakes when it moves twice within this long
    WAKE_RATIO = 8,  // unless the second move is so many times the first
    GENTLE_STEP = 8, // and may wake on a first move that is no longer than this
    STOP_TICKS = 4,  // all rest when none has moved for this long
    DOZE_TICKS = 24, // one rests, while others move, when it has not moved for this long
    NEVER_MOVED = DOZE_TICKS + 1,
    LEAP_BITS = 8,    // a miss that is so much wider than its shift is taken for a teleport
    MEMORY_SHIFT = 3, // a mean forgets an eighth a tick
};

// The size of n is log2(2|n| + 1), in fractions of a bit. It tells what n costs to send, and an
// outlier does not swamp a mean of it.
enum {
    BIT_SHIFT = 8,
    BIT = 1 << BIT_SHIFT,
    HEADROOM = BIT / 4,        // a shift suits mean sizes from this far above it, for a bit
    SHIFT_SLACK = 3 * BIT / 4, // and is kept for those that are no further outside
    VELOCITY_COST = BIT / 4,   // for having to be sent against older baselines
    VELOCITY_SLACK = BIT,      // what the other predictor must save to take over
};

// The tracker's private words, unpacked.
typedef struct record {
    tl_quad mean_step;  // the size of what a mode with no velocity has to code
    tl_quad mean_error; // and one with
    tl_quad last_step;  // its low 24 bits
    tl_quad idle;       // ticks since it moved
} record;

static inline record unpack(const tl_tracker *tracker) {
    tl_quad means = tl_quad_load(tracker->means);
    tl_quad recent = tl_quad_load(tracker->recent);
    return (record){means & 0xFFFF, means >> 16, recent >> 8, recent & 0xFF};
}

static inline void pack(tl_tracker *tracker, const record *r) {
    tl_quad_store(tracker->means, r->mean_step | r->mean_error << 16);
    tl_quad_store(tracker->recent, tl_quad_shift_up(r->last_step, 8) | r->idle);
}

// ---- Observing

// What one tick brought, and what the present modes make of it.
typedef struct sighting {
    tl_quad value;
    tl_quad step;
    tl_quad error; // of the last step, as a guess at this one
    tl_quad mode;
    tl_quad has_velocity; // a mask
    tl_quad shift;        // -1 at rest
    tl_quad miss_shift;   // the same, or 0 at rest and where it has halted
    tl_quad rank;         // of the miss
} sighting;

static inline tl_quad size_of(tl_quad number) {
    return tl_quad_log2(tl_quad_magnitude(number) + 0.5F, BIT_SHIFT) + BIT;
}

static inline tl_quad update_mean(tl_quad mean, tl_quad number, tl_quad ignored) {
    return mean + ((size_of(number) - mean) >> MEMORY_SHIFT & ~ignored);
}

TL_ALWAYS_INLINE sighting observe(record *r, const tl_motion *motion, tl_motion_layout layout,
                                  const int32_t value[TL_AXES]) {
    tl_quad least = tl_axes_least(layout);
    tl_quad velocity = tl_quad_load(motion->velocity);
    sighting seen = {.value = tl_axes_wrap(tl_quad_load(value), least)};
    seen.step = tl_axes_wrap(tl_quad_subtract(seen.value, tl_quad_load(motion->value)), least);
    seen.mode = tl_quad_from_bytes(motion->mode);
    seen.has_velocity = seen.mode > TL_MODE_SHIFT_MASK;
    seen.shift = (seen.mode & TL_MODE_SHIFT_MASK) - 1;
    seen.error = tl_axes_wrap(
        tl_quad_subtract(seen.step, velocity | (r->last_step & ~seen.has_velocity)), least);

    tl_quad halted = seen.has_velocity & (velocity == 0);
    seen.miss_shift = seen.shift & ~(halted | (seen.mode == 0));
    tl_quad miss = tl_quad_choose(seen.has_velocity, seen.error, seen.step);
    seen.rank = tl_misses_rank(miss, seen.mode > TL_MODE_UP);

    // A pause costs the same under any shift, and tells nothing of the motion that will follow it.
    tl_quad pausing = halted & (seen.step == 0);
    r->mean_step = update_mean(r->mean_step, seen.step, pausing);
    r->mean_error = update_mean(r->mean_error, seen.error, pausing);
    r->last_step = seen.step;
    r->idle = (r->idle - (DOZE_TICKS > r->idle)) & (seen.step == 0);
    return seen;
}

// ---- Reviewing

// The moving axes for which another mode is clearly better.
static inline tl_quad is_ill_suited(const record *r, const sighting *seen) {
    tl_quad with = seen->has_velocity;
    tl_quad saving = r->mean_step - r->mean_error - VELOCITY_COST;
    tl_quad mean = tl_quad_choose(with, r->mean_error, r->mean_step);
    tl_quad excess = mean - HEADROOM - seen->shift * BIT;
    return ((saving ^ with) > VELOCITY_SLACK) | (-SHIFT_SLACK > excess) |
           (excess > BIT + SHIFT_SLACK);
}

static uint8_t best_mode(const record *r, int axis) {
    bool with_velocity = r->mean_error[axis] + VELOCITY_COST < r->mean_step[axis];
    int mean = with_velocity ? r->mean_error[axis] : r->mean_step[axis];
    int shift = TL_MIN(TL_MAX(mean - HEADROOM, 0) / BIT, TL_MAX_SHIFT);
    return (uint8_t)(with_velocity * TL_MODE_VELOCITY | (shift + 1));
}

// A lone move leaves an axis at rest, since that costs less than to wake and stop again.
static uint8_t wake(record *r, const record *before, const sighting *seen, int axis) {
    int64_t step = llabs(seen->step[axis]);
    int64_t last_step = llabs(before->last_step[axis]);
    if (before->idle[axis] < WAKE_TICKS && step <= WAKE_RATIO * last_step + GENTLE_STEP) {
        r->mean_step[axis] = size_of(seen->step)[axis];
        r->mean_error[axis] = TL_MAX(size_of(seen->error)[axis] - BIT, 0); // it is setting off
        return best_mode(r, axis);
    }
    if (step <= GENTLE_STEP && (before->idle[axis] == NEVER_MOVED || tl_quad_any(seen->mode))) {
        r->mean_step[axis] = size_of(seen->step)[axis];
        r->mean_error[axis] = 3 * BIT / 2; // about the size of 1
        return TL_MODE_LEANING;
    }
    return 0;
}

static uint8_t review(record *r, const record *before, const sighting *seen, int axis) {
    if (seen->mode[axis] == 0) {
        return seen->step[axis] != 0 ? wake(r, before, seen, axis) : 0;
    }

    // As a velocity a leap would mislead, and give away where the entity came from.
    bool leapt = (uint32_t)seen->rank[axis] >> (seen->shift[axis] + LEAP_BITS) != 0;
    if (leapt || r->idle[axis] >= DOZE_TICKS) {
        return 0;
    }
    return is_ill_suited(r, seen)[axis] ? best_mode(r, axis) : (uint8_t)seen->mode[axis];
}

static inline bool is_stirring(const record *r) {
    return tl_quad_any(STOP_TICKS > r->idle);
}

// The long way through a tick, which may change modes.
__attribute__((noinline)) static bool advance_with_review(tl_tracker *tracker,
                                                          tl_motion_layout layout,
                                                          const int32_t value[TL_AXES],
                                                          tl_brief *brief) {
    const tl_motion base = tracker->motion;
    const record before = unpack(tracker);
    record r = before;
    sighting seen = observe(&r, &base, layout, value);
    bool stirring = is_stirring(&r);
    tl_motion *now = &tracker->motion;
    tl_quad_store(now->value, seen.value);
    for (int axis = 0; axis < TL_AXES; axis++) {
        now->mode[axis] = stirring ? review(&r, &before, &seen, axis) : 0;
        tl_motion_follow(now, &base, axis, layout.bits[axis]);
    }
    pack(tracker, &r);
    *brief = tl_motion_brief(layout, &base, 1, now);
    return stirring;
}

// ---- The ordinary tick

// Whether every mode stays, and every miss is a likely one.
static inline bool is_ordinary(const record *r, const sighting *seen) {
    tl_quad unlikely = tl_misses_excess(seen->rank, seen->miss_shift);
    tl_quad restless = is_ill_suited(r, seen) | (r->idle > DOZE_TICKS - 1) | unlikely;
    return !tl_quad_any(tl_quad_choose(seen->mode == 0, seen->step, restless)) && is_stirring(r);
}

// What tl_motion_brief gives.
static inline tl_brief brief_of(const sighting *seen) {
    tl_misses misses = tl_misses_split(seen->rank, seen->miss_shift, seen->mode == 0);
    tl_code_word code = {0};
#pragma GCC unroll 4
    for (int axis = TL_AXES - 1; axis >= 0; axis--) {
        tl_prepend_miss(&code, &misses, axis);
    }
    return tl_brief_of(code);
}

bool tl_tracker_advance(tl_tracker *tracker, tl_motion_layout layout, const int32_t value[TL_AXES],
                        tl_brief *brief) {
    tl_motion *motion = &tracker->motion;
    record r = unpack(tracker);
    sighting seen = observe(&r, motion, layout, value);
    if (!is_ordinary(&r, &seen)) {
        return advance_with_review(tracker, layout, value, brief);
    }
    pack(tracker, &r);

    // What tl_motion_follow does. A miss of odd rank went the way of the lean, and so turns it.
    tl_quad turns = ((seen.mode & ~TL_MODE_UP) == TL_MODE_LEANING) & -(seen.rank & 1);
    tl_quad_to_bytes(motion->mode, seen.mode ^ (turns & TL_MODE_UP));
    tl_quad_store(motion->value, seen.value);
    tl_quad_store(motion->velocity, seen.step & seen.has_velocity);
    *brief = brief_of(&seen);
    return true;
}

// A caller of the public functions may have any layout.
static uint8_t axis_bits(tl_motion_layout layout, int axis) {
    return (uint8_t)TL_MIN(TL_MAX(layout.bits[axis], 1), 32);
}

bool tl_tracker_step(tl_tracker *tracker, tl_motion_layout layout, const int32_t value[TL_AXES]) {
    for (int axis = 0; axis < TL_AXES; axis++) {
        layout.bits[axis] = axis_bits(layout, axis);
    }
    tl_brief unused = 0;
    return tl_tracker_advance(tracker, layout, value, &unused);
}

tl_tracker tl_tracker_start(tl_motion_layout layout, const int32_t value[TL_AXES]) {
    tl_tracker tracker = {0};
    for (int axis = 0; axis < TL_AXES; axis++) {
        tracker.motion.value[axis] = tl_wrap((uint32_t)value[axis], axis_bits(layout, axis));
    }
    pack(&tracker, &(record){.idle = (tl_quad){0} + NEVER_MOVED});
    return tracker;
}

tl_tracker tl_tracker_resume(tl_motion_layout layout, const int32_t value[TL_AXES]) {
    tl_tracker tracker = tl_tracker_start(layout, value);
    pack(&tracker, &(record){.idle = (tl_quad){0} + DOZE_TICKS});
    return tracker;
}
