// Chooses each axis's mode. A change of mode has to be sent, so an axis keeps its mode until
// another would have saved more than that costs. Receivers do not depend on any of this.
#include "wire/motion.h"

enum {
    SWITCH_BITS = 16,  // about what a change of mode costs
    OUTLIER_BITS = 20, // an error that costs this much beyond its shift is taken for a teleport
    WAKE_TICKS = 4,    // a resting axis wakes when it moves twice within this long
    WAKE_RATIO = 8,    // unless the second move is so many times the first
    STOP_TICKS = 4,    // all rest when none has moved for this long
    DOZE_TICKS = 24,   // one rests, while others move, when it has not moved for this long
    MEAN_SCALE = 8,    // means are kept in eighths, and forget an eighth a tick
    MEAN_LIMIT = UINT16_MAX / MEAN_SCALE,
};

static int axis_bits(tl_motion_layout layout, int axis) {
    return TL_MIN(TL_MAX(layout.bits[axis], 1), 32);
}

tl_tracker tl_tracker_start(tl_motion_layout layout, const int32_t value[TL_AXES]) {
    tl_tracker tracker = {0};
    for (int axis = 0; axis < TL_AXES; axis++) {
        tracker.motion.value[axis] = tl_wrap((uint32_t)value[axis], axis_bits(layout, axis));
        tracker.idle[axis] = DOZE_TICKS;
    }
    return tracker;
}

static uint16_t start_mean(uint32_t sample) {
    return (uint16_t)(TL_MIN(sample, (uint32_t)MEAN_LIMIT) * MEAN_SCALE);
}

static uint16_t update_mean(uint16_t mean, uint32_t sample) {
    uint32_t kept = mean - (mean + MEAN_SCALE / 2U) / MEAN_SCALE;
    return (uint16_t)(kept + TL_MIN(sample, (uint32_t)MEAN_LIMIT));
}

static uint8_t best_mode(const tl_tracker *tracker, int axis) {
    int velocity = tracker->mean_error[axis] < tracker->mean_step[axis];
    uint32_t mean = TL_MIN(tracker->mean_error[axis], tracker->mean_step[axis]);
    int shift = tl_bit_width(mean / MEAN_SCALE | 1) - 1;
    return (uint8_t)(velocity * TL_MODE_VELOCITY | (shift + 1));
}

// `step` and `error` are zig-zagged: what each of the two predictors would have to code.
static inline int cost(uint8_t mode, uint32_t step, uint32_t error) {
    const uint32_t codes[] = {step, error};
    return tl_rice_bits(codes[mode / TL_MODE_VELOCITY], tl_mode_shift(mode));
}

static uint8_t wake(tl_tracker *tracker, int axis, uint32_t step, uint32_t error) {
    uint64_t last_step = tl_zigzag(tracker->last_step[axis]);
    bool teleport = error > WAKE_RATIO * (last_step + WAKE_RATIO);
    if (step == 0 || teleport || tracker->idle[axis] >= WAKE_TICKS) {
        return 0;
    }
    tracker->mean_step[axis] = start_mean(step);
    tracker->mean_error[axis] = start_mean(error);
    tracker->regret[axis] = 0;
    return best_mode(tracker, axis);
}

static uint8_t adapt(tl_tracker *tracker, int axis, uint32_t step, uint32_t error) {
    uint8_t mode = tracker->motion.mode[axis];
    int spent = cost(mode, step, error);
    if (spent > tl_mode_shift(mode) + OUTLIER_BITS) {
        return 0; // as a velocity it would mislead, and give away where the entity came from
    }
    tracker->mean_step[axis] = update_mean(tracker->mean_step[axis], step);
    tracker->mean_error[axis] = update_mean(tracker->mean_error[axis], error);
    uint8_t best = best_mode(tracker, axis);
    if (best == mode) {
        return mode;
    }
    int regret = tracker->regret[axis] + spent - cost(best, step, error);
    bool switching = regret > SWITCH_BITS;
    tracker->regret[axis] = (uint8_t)(TL_MAX(regret, 0) * !switching);
    return switching ? best : mode;
}

static void rest(tl_tracker *tracker, int axis) {
    tracker->motion.mode[axis] = 0;
    tracker->motion.velocity[axis] = 0;
    tracker->idle[axis] = DOZE_TICKS;
}

static inline void follow(tl_tracker *tracker, int axis, int bits, int32_t value) {
    tl_motion *motion = &tracker->motion;
    int32_t step = tl_wrap((uint32_t)value - (uint32_t)motion->value[axis], bits);
    if (tracker->idle[axis] >= DOZE_TICKS - 1 && step == 0) {
        rest(tracker, axis);
        return;
    }
    int32_t error = tl_wrap((uint32_t)step - (uint32_t)tracker->last_step[axis], bits);
    uint32_t step_code = (uint32_t)tl_zigzag(step);
    uint32_t error_code = (uint32_t)tl_zigzag(error);
    uint8_t mode = motion->mode[axis] == 0 ? wake(tracker, axis, step_code, error_code)
                                           : adapt(tracker, axis, step_code, error_code);
    motion->mode[axis] = mode;
    motion->value[axis] = tl_wrap((uint32_t)value, bits);
    motion->velocity[axis] = step * (mode / TL_MODE_VELOCITY);
    tracker->last_step[axis] = step;
    tracker->idle[axis] = (uint8_t)((tracker->idle[axis] + 1) * (step == 0));
}

bool tl_tracker_step(tl_tracker *tracker, tl_motion_layout layout, const int32_t value[TL_AXES]) {
    bool stirring = false;
#pragma GCC unroll 4
    for (int axis = 0; axis < TL_AXES; axis++) {
        follow(tracker, axis, axis_bits(layout, axis), value[axis]);
        stirring |= tracker->idle[axis] < STOP_TICKS;
    }
    for (int axis = 0; axis < TL_AXES && !stirring; axis++) {
        rest(tracker, axis);
    }
    return stirring;
}

bool tl_tracker_advance(tl_tracker *tracker, tl_motion_layout layout, const int32_t value[TL_AXES],
                        tl_brief *brief) {
    tl_motion before = tracker->motion;
    bool stirring = tl_tracker_step(tracker, layout, value);
    *brief = tl_motion_brief(layout, &before, 1, &tracker->motion);
    return stirring;
}
