// A quick way to read the commonest motion by far: steady, a tick on from its baseline, and with no
// change of mode. It gives what motion.c would, from one word.
#include "wire/miss.h"

// The bits still to be read, and how many have been. Once that is over TL_WORD_BITS, they are of no
// use.
typedef struct cursor {
    uint64_t word;
    int length;
} cursor;

static inline uint32_t take(cursor *at, int count) {
    uint64_t bits = tl_low_bits(at->word, count);
    at->word >>= count;
    at->length += count;
    return (uint32_t)bits;
}

// Gives TL_ESCAPE for an escape, and the quotients beyond it as one more than they are.
static inline uint32_t take_quotient(cursor *at) {
    int zeros = __builtin_ctzll(at->word | TL_BIT(TL_WORD_BITS / 2 + 2)); // too many for a word
    int tail = TL_MAX(zeros - TL_UNARY, 0);
    take(at, zeros + 1);
    return (uint32_t)TL_MIN(zeros, TL_UNARY) + (1U << tail) - 1 + take(at, tail);
}

bool tl_motion_read_ordinary(tl_reader *reader, tl_motion_layout layout, const tl_motion *base,
                             tl_motion *now) {
    cursor at = {tl_peek(reader), 0};
    *now = *base;
#pragma GCC unroll 4
    for (int axis = 0; axis < TL_AXES; axis++) {
        uint8_t mode = base->mode[axis];
        if (mode == 0) {
            continue;
        }
        int bits = layout.bits[axis];
        int shift = tl_motion_has_halted(base, axis) ? 0 : tl_mode_shift(mode);
        uint64_t quotient = take_quotient(&at);
        uint64_t rank = (quotient - (quotient > TL_ESCAPE)) << shift | take(&at, shift);
        bool may_wrap = (rank + 1) >> bits != 0;
        if (quotient == TL_ESCAPE || may_wrap) {
            return false;
        }

        // A miss of odd rank goes the way of the lean, and so turns it.
        uint32_t up = mode / TL_MODE_UP;
        uint32_t drift = ((uint32_t)tl_unzigzag(rank) ^ (0 - up)) + up;
        uint32_t step = (uint32_t)base->velocity[axis] + drift;
        now->value[axis] = tl_wrap((uint32_t)base->value[axis] + step, bits);
        now->velocity[axis] = mode & TL_MODE_VELOCITY ? tl_wrap(step, bits) : 0;
        now->mode[axis] = (uint8_t)(mode ^ (rank & tl_mode_leans(mode)) * TL_MODE_UP);
    }
    if (at.length > TL_WORD_BITS || (size_t)at.length > tl_reader_left(reader)) {
        return false;
    }
    reader->bits += (size_t)at.length;
    return true;
}
