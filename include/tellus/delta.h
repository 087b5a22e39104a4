// The delta codec: stateless and lossless, over values packed least significant bit first.
//
// A delta is a mask of one "changed" bit a lane, then each changed lane. A narrow or unmarked lane
// is written whole. Any other has a selector: 0, 1 or 2 for a zig-zagged difference of 4, 8 or 16
// bits, or 3 for the whole value.
#ifndef TELLUS_DELTA_H
#define TELLUS_DELTA_H

#include <tellus/base.h>

TL_BEGIN_API

enum {
    TL_DELTA_SELECTOR_BITS = 2,
    TL_DELTA_MIN_WIDTH = 9, // the narrowest lane that is written as a difference
};

typedef struct tl_lane {
    uint8_t width;    // 1 to 32 bits
    bool subtractive; // the difference of two values means something
} tl_lane;

typedef struct tl_layout {
    const tl_lane *lanes;
    size_t count;
} tl_layout;

size_t tl_layout_bits(tl_layout layout); // of one packed value
size_t tl_delta_bound(tl_layout layout); // no delta has more bits

// The bits that follow a selector on this lane, or 0 if the lane never uses that selector.
int tl_delta_selector_width(tl_lane lane, int selector);

// Writes the delta from `old_value` to `new_value`, padded with zeros to a whole byte, and gives
// its length in `bits`. `lane_bits`, unless NULL, gets each lane's cost with its mask bit.
// TL_INVALID: a bad lane. TL_MALFORMED: a value is too short. TL_FULL: so is the output.
tl_status tl_delta_encode(tl_layout layout, tl_bytes old_value, tl_bytes new_value, uint8_t *delta,
                          size_t capacity, size_t *bits, uint8_t *lane_bits, tl_error *error);

// Writes the new value, which must not overlap the inputs, and gives the bits of `delta` that were
// read. Fails as above; a difference that leaves its lane is TL_MALFORMED. After a failure of
// either function, its output holds nothing of use.
tl_status tl_delta_decode(tl_layout layout, tl_bytes old_value, tl_bytes delta, uint8_t *new_value,
                          size_t capacity, size_t *bits, tl_error *error);

TL_END_API

#endif
