// A quick way to the brief that a slow link mostly needs: against an older baseline, with no change
// of mode. It does what motion.c would, to four axes at once and with two rare branches.
#include "wire/misses.h"

enum {
    SMALL_BITS = 16, // of a drift or a change, so that floats divide them exactly
};

static inline tl_quad rank_of(tl_quad number, tl_quad guess) {
    tl_quad nearest = (guess + TL_GUESS_ONE / 2) >> TL_GUESS_BITS;
    return tl_misses_rank(number - nearest, guess > nearest * TL_GUESS_ONE);
}

// Not zero for those that are not small.
static inline tl_quad excess_of(tl_quad number) {
    return (number ^ number >> 31) >> SMALL_BITS;
}

tl_brief tl_motion_aged_brief(tl_motion_layout layout, const tl_motion *base, int age,
                              const tl_motion *now) {
    tl_quad least = tl_axes_least(layout);
    tl_quad before = tl_quad_from_bytes(base->mode);
    tl_quad after = tl_quad_from_bytes(now->mode);
    tl_quad resting = before == 0;
    tl_quad has_velocity = before > TL_MODE_SHIFT_MASK;
    tl_quad leans = (before & ~TL_MODE_UP) == TL_MODE_LEANING;

    tl_quad velocity = tl_quad_load(base->velocity);
    tl_quad way = tl_quad_subtract(tl_quad_load(now->value), tl_quad_load(base->value));
    tl_quad coasted = (tl_quad)((tl_quad_unsigned)velocity * (uint32_t)age);
    tl_quad drift = tl_axes_wrap(tl_quad_subtract(way, coasted), least);
    tl_quad change = tl_axes_wrap(tl_quad_subtract(tl_quad_load(now->velocity), velocity), least);
    if (tl_quad_any(((before ^ after) & ~TL_MODE_UP) | (resting & drift) | excess_of(drift) |
                    excess_of(change))) {
        return 0;
    }

    tl_quad down = leans & (TL_MODE_UP > before);
    tl_quad lean = ((leans & TL_LEAN) ^ down) - down;
    tl_quad drift_guess = ((leans & (TL_LEAN * age)) ^ down) - down;
    tl_quad surprise = 3 * (drift * TL_GUESS_ONE - drift_guess);
    tl_quad_float nudge = __builtin_convertvector(surprise, tl_quad_float) / (float)(2 * age + 1);
    tl_quad guess = lean + __builtin_convertvector(nudge, tl_quad);
    guess += leans & (guess + TL_GUESS_ONE / 2);
    change += leans & (change - (after > TL_MODE_UP));

    tl_quad growth = tl_quad_choose(leans, (tl_quad){0} + tl_growth_leaning(age),
                                    (has_velocity & tl_growth_with_velocity(age)) |
                                        (~has_velocity & tl_growth_without_velocity(age)));
    tl_quad shift = (before & TL_MODE_SHIFT_MASK) - 1;
    tl_quad drift_shift = (shift + growth) & ~resting;
    tl_quad drift_rank = rank_of(drift, drift_guess);
    tl_quad change_shift = shift & has_velocity;
    tl_quad change_rank = rank_of(change, guess) & has_velocity;
    if (tl_quad_any(tl_misses_excess(drift_rank, drift_shift) |
                    tl_misses_excess(change_rank, change_shift))) {
        return 0;
    }

    tl_misses drifts = tl_misses_split(drift_rank, drift_shift, resting);
    tl_misses changes = tl_misses_split(change_rank, change_shift, ~has_velocity);
    tl_code_word code = {0};
#pragma GCC unroll 4
    for (int axis = TL_AXES - 1; axis >= 0; axis--) {
        tl_prepend_miss(&code, &changes, axis);
        tl_prepend_miss(&code, &drifts, axis);
    }
    return tl_brief_of(code);
}
