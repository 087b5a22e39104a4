// The exact test of a straight move against tiles, on which sight, sliding and paths all rest.
#include "world/tiles.h"

#include "base/error.h"

__extension__ typedef __int128 wide_product;

// A move, and the low corner of a tile as seen from the move's start.
typedef struct encounter {
    int64_t dx, dy;
    int64_t x, y;
    int64_t size;
} encounter;

static int64_t magnitude(int64_t value) {
    return value < 0 ? -value : value;
}

static int64_t floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

// Whether the line enters the tile, once that is grown on each side. With a `touch` of 1, meeting
// its edge counts. Only x, y and the line's own normal could separate the two.
static bool enters_box(encounter at, int64_t grow_x, int64_t grow_y, int64_t touch) {
    int64_t width = at.size + 2 * grow_x;
    int64_t height = at.size + 2 * grow_y;
    int64_t centre_x = 2 * at.x + at.size; // doubled, as are the distances below
    int64_t centre_y = 2 * at.y + at.size;
    if (magnitude(centre_x - at.dx) >= width + magnitude(at.dx) + touch ||
        magnitude(centre_y - at.dy) >= height + magnitude(at.dy) + touch) {
        return false;
    }
    int64_t reach = width * magnitude(at.dy) + height * magnitude(at.dx);
    return reach == 0 || magnitude(at.dx * centre_y - at.dy * centre_x) < reach + touch;
}

// Whether the line comes nearer than `radius` to a point.
static bool enters_disc(encounter at, int64_t x, int64_t y, int64_t radius) {
    int64_t length = at.dx * at.dx + at.dy * at.dy; // squared
    int64_t along = at.dx * x + at.dy * y;
    if (along <= 0) {
        return x * x + y * y < radius * radius;
    }
    if (along >= length) {
        return (x - at.dx) * (x - at.dx) + (y - at.dy) * (y - at.dy) < radius * radius;
    }
    wide_product aside = at.dx * y - at.dy * x;
    return aside * aside < (wide_product)radius * radius * length;
}

static bool enters(const tl_sweeper *sweeper, encounter at) {
    if (!enters_box(at, sweeper->half.at[0], sweeper->half.at[1], sweeper->sight)) {
        return false;
    }
    int64_t radius = sweeper->half.at[0];
    if (!sweeper->round || enters_box(at, radius, 0, 0) || enters_box(at, 0, radius, 0)) {
        return true;
    }
    for (int corner = 0; corner < 4; corner++) {
        if (enters_disc(at, at.x + corner % 2 * at.size, at.y + corner / 2 * at.size, radius)) {
            return true;
        }
    }
    return false;
}

// The way to the start from the nearest point of the tile, whose far edges are `inset`.
static tl_xy away_from(encounter at, int64_t inset) {
    return (tl_xy){{-TL_MAX(at.x, TL_MIN(0, at.x + at.size - inset)),
                    -TL_MAX(at.y, TL_MIN(0, at.y + at.size - inset))}};
}

static bool stops(const tl_sweeper *sweeper, tl_tile_type type, encounter at) {
    if (sweeper->sight) {
        return type.opaque && enters(sweeper, at);
    }
    if ((!type.solid && type.cost <= sweeper->dearest) || !enters(sweeper, at)) {
        return false;
    }
    // A tile that the body is already in stops only a move that goes deeper. The inset makes that
    // way zero for the one tile that holds the body's centre.
    tl_xy away = away_from(at, 1);
    bool inside = enters(sweeper, (encounter){0, 0, at.x, at.y, at.size});
    return !inside || at.dx * away.at[0] + at.dy * away.at[1] < 0;
}

typedef struct range {
    int64_t first, last;
} range;

// The columns or rows within the body's reach of a span, and no more than one beyond the grid.
static range tiles_near(const tl_sweeper *sweeper, int axis, int64_t a, int64_t b) {
    const tl_tile_grid *grid = sweeper->grid;
    int64_t margin = sweeper->half.at[axis] + 1; // the 1 covers rounding, and touching
    int64_t first = floor_divide(TL_MIN(a, b) - margin, grid->size);
    int64_t last = floor_divide(TL_MAX(a, b) + margin, grid->size);
    return (range){TL_MAX(first, -1), TL_MIN(last, grid->across.at[axis])};
}

static range columns_near(const tl_sweeper *sweeper, tl_xy from, tl_xy to, int64_t row) {
    int64_t dx = to.at[0] - from.at[0];
    int64_t dy = to.at[1] - from.at[1];
    if (dy == 0) {
        return tiles_near(sweeper, 0, from.at[0], to.at[0]);
    }
    int64_t top = row * sweeper->grid->size - from.at[1];
    int64_t low = TL_MAX(top - sweeper->half.at[1], TL_MIN(dy, 0));
    int64_t high = TL_MIN(top + sweeper->grid->size + sweeper->half.at[1], TL_MAX(dy, 0));
    return tiles_near(sweeper, 0, from.at[0] + dx * low / dy, from.at[0] + dx * high / dy);
}

// Without a `normal` to fill in, it returns at the first tile that stops it.
static bool sweep(tl_sweeper *sweeper, tl_xy from, tl_xy to, tl_xy *normal) {
    int64_t size = sweeper->grid->size;
    int64_t nearest = INT64_MAX;
    range rows = tiles_near(sweeper, 1, from.at[1], to.at[1]);
    for (int64_t row = rows.first; row <= rows.last; row++) {
        range columns = columns_near(sweeper, from, to, row);
        for (int64_t column = columns.first; column <= columns.last; column++) {
            encounter at = {to.at[0] - from.at[0], to.at[1] - from.at[1],
                            column * size - from.at[0], row * size - from.at[1], size};
            sweeper->work++;
            if (!stops(sweeper, tl_tile_type_at(sweeper->grid, column, row), at)) {
                continue;
            }
            if (normal == NULL) {
                return false;
            }
            tl_xy away = away_from(at, 0);
            int64_t distance = away.at[0] * away.at[0] + away.at[1] * away.at[1];
            *normal = distance < nearest ? away : *normal;
            nearest = TL_MIN(distance, nearest);
        }
    }
    return nearest == INT64_MAX;
}

bool tl_sweep_is_clear(tl_sweeper *sweeper, tl_xy from, tl_xy to) {
    return sweep(sweeper, from, to, NULL);
}

tl_xy tl_sweep_normal(tl_sweeper *sweeper, tl_xy from, tl_xy to) {
    tl_xy normal = {0};
    sweep(sweeper, from, to, &normal);
    return normal;
}

tl_status tl_sweeper_make(const tl_world *world, const tl_tile_grid *grid, tl_body body,
                          tl_sweeper *sweeper, tl_error *error) {
    bool round = body.width == 0 && body.height == 0;
    if (!round && (body.radius != 0 || body.width == 0 || body.height == 0)) {
        return TL_FAIL(error, TL_INVALID, "a body has either a radius, or a width and a height");
    }
    *sweeper = (tl_sweeper){.grid = grid, .round = round, .dearest = TL_DEAREST_TILE};
    const double sides[2] = {body.width, body.height};
    for (int axis = 0; axis < 2; axis++) {
        double half = round ? body.radius : sides[axis] / 2;
        int64_t steps = 0;
        if (half < 0 || !tl_quantise(world->schema->scale, half, &steps) ||
            2 * steps > TL_MAX_BODY_TILES * grid->size) {
            return TL_FAIL(error, TL_RANGE, "a body is 0 to %d tiles across, not %.14g m",
                           TL_MAX_BODY_TILES, 2 * half);
        }
        sweeper->half.at[axis] = TL_MAX(steps, 1);
    }
    return TL_OK;
}

tl_status tl_tiles_sight(const tl_world *world, tl_plane plane, tl_point from, tl_point to,
                         tl_line_of_sight *sight, tl_error *error) {
    tl_sweeper eye = {.sight = true};
    tl_xy start = {0};
    tl_xy end = {0};
    TL_TRY(tl_tiles_require(world, plane, &eye.grid, error));
    TL_TRY(tl_tiles_point_in(world, eye.grid, from, &start, error));
    TL_TRY(tl_tiles_point_in(world, eye.grid, to, &end, error));
    sight->clear = tl_tiles_hold(eye.grid, start) && tl_tiles_hold(eye.grid, end) &&
                   tl_sweep_is_clear(&eye, start, end);
    sight->work = eye.work;
    return TL_OK;
}
