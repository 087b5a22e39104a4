// The view test: which of a chunk's entities lie within two circles about one point. It is exact
// integer arithmetic, so the vector version and its portable twin cannot disagree.
#ifndef TL_WORLD_CIRCLE_H
#define TL_WORLD_CIRCLE_H

#include "base/numbers.h"
#include "world/grid.h"

// No two points are this far apart, and its square fits in 63 bits.
#define TL_MAX_RADIUS INT64_C(3037000499)

typedef struct tl_circles {
    int32_t x, y;
    int64_t inner, outer; // radii
    bool narrow;          // whatever is tested lies within 15 bits of the centre, on each axis
} tl_circles;

typedef struct tl_within {
    uint64_t inner, outer; // occupied seats
} tl_within;

typedef tl_within tl_circle_test(const tl_chunk *chunk, const tl_circles *circles);

// The fastest test that this processor runs, or else the portable one.
tl_circle_test *tl_choose_circle_test(bool portable);

static inline int64_t tl_distance_squared(const tl_circles *circles, int32_t x, int32_t y) {
    int64_t dx = (int64_t)x - circles->x;
    int64_t dy = (int64_t)y - circles->y;
    return dx * dx + dy * dy;
}

static inline int64_t tl_seat_distance_squared(const tl_circles *circles, const tl_chunk *chunk,
                                               uint64_t bit) {
    return tl_distance_squared(circles, tl_chunk_x(chunk, bit), tl_chunk_y(chunk, bit));
}

static inline bool tl_circles_enclose(const tl_circles *circles, tl_box box) { // the inner one
    int64_t dx = TL_MAX(box.max_x - circles->x, circles->x - box.min_x);
    int64_t dy = TL_MAX(box.max_y - circles->y, circles->y - box.min_y);
    return dx * dx + dy * dy <= circles->inner * circles->inner;
}

// Gives the cells that the circles reach into, and readies them for testing only those.
static inline tl_block tl_circles_block(tl_circles *circles, const tl_grid *grid, uint32_t plane) {
    tl_box box = {circles->x - circles->outer, circles->y - circles->outer,
                  circles->x + circles->outer, circles->y + circles->outer};
    circles->narrow = circles->outer + ((int64_t)1 << grid->shift) <= INT16_MAX;
    return tl_grid_block(grid, plane, box);
}

#endif
