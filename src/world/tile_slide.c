// Sliding along walls. A body only ever takes moves that a sweep has found clear.
#include "world/tiles.h"

#include "base/error.h"

static tl_xy plus(tl_xy a, tl_xy b) {
    return (tl_xy){{a.at[0] + b.at[0], a.at[1] + b.at[1]}};
}

static tl_xy minus(tl_xy a, tl_xy b) {
    return (tl_xy){{a.at[0] - b.at[0], a.at[1] - b.at[1]}};
}

static tl_xy share(tl_xy motion, int64_t parts, int64_t whole) {
    return (tl_xy){{motion.at[0] * parts / whole, motion.at[1] * parts / whole}};
}

static int64_t longer_side(tl_xy motion) {
    return TL_MAX(TL_MAX(motion.at[0], -motion.at[0]), TL_MAX(motion.at[1], -motion.at[1]));
}

// Goes along a line until something is in the way.
static tl_xy advance(tl_sweeper *body, tl_xy from, tl_xy motion) {
    int64_t whole = longer_side(motion);
    if (whole == 0 || tl_sweep_is_clear(body, from, plus(from, motion))) {
        return plus(from, motion);
    }
    int64_t clear = 0;
    int64_t blocked = whole;
    while (blocked - clear > 1) {
        // A body that is already against a wall is the usual case, so 1 is tried first.
        int64_t middle = clear == 0 ? 1 : (clear + blocked) / 2;
        if (tl_sweep_is_clear(body, from, plus(from, share(motion, middle, whole)))) {
            clear = middle;
        } else {
            blocked = middle;
        }
    }
    return plus(from, share(motion, clear, whole));
}

// To the nearest, and alike in both directions.
static int64_t divide_rounding(int64_t value, int64_t divisor) {
    return (value + (value < 0 ? -1 : 1) * ((divisor - 1) / 2)) / divisor;
}

// The part of a motion that is square to a normal.
static tl_xy tangent(tl_xy motion, tl_xy normal) {
    int64_t x = normal.at[0];
    int64_t y = normal.at[1];
    int64_t along = motion.at[1] * x - motion.at[0] * y;
    int64_t length = x * x + y * y; // squared
    return (tl_xy){{divide_rounding(-y * along, length), divide_rounding(x * along, length)}};
}

static tl_xy slide_a_little(tl_sweeper *body, tl_xy from, tl_xy motion) {
    tl_xy at = advance(body, from, motion);
    tl_xy rest = minus(motion, minus(at, from));
    int first = 0;
    if (body->round && longer_side(rest) > 0) {
        tl_xy normal = tl_sweep_normal(body, at, plus(at, rest));
        if (normal.at[0] != 0 && normal.at[1] != 0) {
            // It rolls round a corner, outwards first so that rounding cannot catch it there.
            rest = tangent(rest, normal);
            first = rest.at[1] * normal.at[1] > 0;
        }
    }
    for (int i = 0; i < 2; i++) {
        int axis = (first + i) % 2;
        tl_xy part = {0};
        part.at[axis] = rest.at[axis];
        at = advance(body, at, part);
    }
    return at;
}

// A quarter of a tile at a time, so that a body turns where a wall ends, not where its move does.
static tl_xy slide_along(tl_sweeper *body, tl_xy at, tl_xy motion) {
    int64_t stride = (body->grid->size + 3) / 4;
    int64_t pieces = (longer_side(motion) + stride - 1) / stride;
    for (int64_t i = 0; i < pieces; i++) {
        tl_xy piece = minus(share(motion, i + 1, pieces), share(motion, i, pieces));
        at = slide_a_little(body, at, piece);
    }
    return at;
}

tl_status tl_tiles_slide(const tl_world *world, tl_plane plane, tl_body body, tl_point from,
                         tl_point motion, tl_slide *slide, tl_error *error) {
    const tl_tile_grid *grid = NULL;
    tl_sweeper sweeper = {0};
    tl_xy start = {0};
    tl_xy steps = {0};
    TL_TRY(tl_tiles_require(world, plane, &grid, error));
    TL_TRY(tl_sweeper_make(world, grid, body, &sweeper, error));
    TL_TRY(tl_tiles_point_on(world, grid, from, &start, error));
    if (!tl_quantise(world->schema->scale, motion.x, &steps.at[0]) ||
        !tl_quantise(world->schema->scale, motion.y, &steps.at[1]) ||
        longer_side(steps) > TL_MAX_SLIDE_TILES * grid->size) {
        return TL_FAIL(error, TL_RANGE, "a move is at most %d tiles in x and y, not %.14g, %.14g m",
                       TL_MAX_SLIDE_TILES, motion.x, motion.y);
    }
    tl_xy wanted = plus(start, steps);
    bool blocked = !tl_sweep_is_clear(&sweeper, start, wanted);
    tl_xy end = blocked ? slide_along(&sweeper, start, steps) : wanted;
    *slide = (tl_slide){tl_tiles_point_out(world, grid, end), blocked, sweeper.work};
    return TL_OK;
}
