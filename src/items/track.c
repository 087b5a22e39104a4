// How belts, tunnels and splitters join up, from their tiles and directions alone.
#include "items/line.h"

static bool is_entrance(const tl_unit *unit) {
    return tl_unit_has_role(unit, TL_TRACK_TUNNEL) && !unit->self.setup.exit;
}

static bool is_exit(const tl_unit *unit) {
    return tl_unit_has_role(unit, TL_TRACK_TUNNEL) && unit->self.setup.exit;
}

static tl_offset ahead_of(tl_offset point, tl_direction direction, int32_t distance) {
    tl_offset way = tl_turn((tl_offset){0, -distance}, direction);
    return (tl_offset){point.x + way.x, point.y + way.y};
}

tl_offset tl_piece_centre(const tl_piece *piece) {
    int32_t across = tl_piece_part(piece) % 2 == 0 ? -TL_HALF_TILE : TL_HALF_TILE;
    return tl_structure_point(
        &piece->unit->self,
        (tl_offset){tl_unit_has_role(piece->unit, TL_TRACK_SPLITTER) ? across : 0, 0});
}

// The piece by which items enter the tile of a point, or leave it; or NULL.
static tl_piece *piece_at(const tl_unit *near, tl_offset point, bool leaving) {
    tl_unit *unit =
        tl_map_near(near, tl_divide_down(point.x, TL_TILE), tl_divide_down(point.y, TL_TILE));
    if (tl_unit_has_role(unit, TL_TRACK_SPLITTER)) {
        return &unit->pieces[2 * leaving + (tl_structure_relate(&unit->self, point).x > 0)];
    }
    bool open =
        tl_unit_has_role(unit, TL_TRACK_BELT) || (leaving ? is_exit(unit) : is_entrance(unit));
    return open ? unit->pieces : NULL;
}

// The piece whose items come onto this one's tile with some heading.
static tl_piece *feeder_of(const tl_piece *piece, tl_direction heading) {
    tl_piece *feeder =
        piece_at(piece->unit, ahead_of(tl_piece_centre(piece), heading, -TL_TILE), true);
    return feeder != NULL && feeder->unit->self.direction == heading ? feeder : NULL;
}

// The nearest tunnel in reach of the same type and direction decides.
static tl_piece *other_end(const tl_piece *piece, int *tiles) {
    const tl_structure *self = &piece->unit->self;
    for (*tiles = 1; *tiles <= self->type->reach; ++*tiles) {
        tl_offset tile = ahead_of((tl_offset){self->x, self->y}, self->direction,
                                  self->setup.exit ? -*tiles : *tiles);
        tl_unit *other = tl_map_near(piece->unit, tile.x, tile.y);
        if (other != NULL && other->self.type == self->type &&
            other->self.direction == self->direction) {
            return other->self.setup.exit != self->setup.exit ? other->pieces : NULL;
        }
    }
    return NULL;
}

tl_piece *tl_piece_before(const tl_piece *piece) {
    const tl_unit *unit = piece->unit;
    if (is_exit(unit)) {
        return other_end(piece, &(int){0});
    }
    if (tl_piece_part(piece) >= 2) {
        return NULL;
    }
    tl_direction direction = unit->self.direction;
    tl_piece *behind = feeder_of(piece, direction);
    if (behind != NULL || !tl_unit_has_role(unit, TL_TRACK_BELT)) {
        return behind;
    }
    tl_piece *from_left = feeder_of(piece, (tl_direction)((direction + 1) % 4));
    tl_piece *from_right = feeder_of(piece, (tl_direction)((direction + 3) % 4));
    return from_left == NULL ? from_right : from_right == NULL ? from_left : NULL;
}

tl_piece *tl_piece_after(const tl_piece *piece) {
    const tl_unit *unit = piece->unit;
    if (is_entrance(unit)) {
        return other_end(piece, &(int){0});
    }
    if (tl_unit_has_role(unit, TL_TRACK_SPLITTER) && tl_piece_part(piece) < 2) {
        return NULL;
    }
    tl_piece *ahead =
        piece_at(unit, ahead_of(tl_piece_centre(piece), unit->self.direction, TL_TILE), false);
    return ahead != NULL && tl_piece_before(ahead) == piece ? ahead : NULL;
}

static bool meets_ground(const tl_piece *piece) {
    tl_offset ahead = ahead_of(tl_piece_centre(piece), piece->unit->self.direction, TL_TILE);
    return tl_map_near(piece->unit, tl_divide_down(ahead.x, TL_TILE),
                       tl_divide_down(ahead.y, TL_TILE)) == NULL;
}

tl_piece *tl_piece_across(const tl_piece *piece) {
    if (!tl_unit_has_role(piece->unit, TL_TRACK_SPLITTER) || tl_piece_part(piece) >= 2) {
        return NULL;
    }
    tl_piece *ways_out = piece->unit->pieces + 2;
    return meets_ground(&ways_out[0]) ? &ways_out[1] : meets_ground(&ways_out[1]) ? ways_out : NULL;
}

tl_piece_shape tl_piece_get_shape(const tl_piece *piece) {
    const tl_unit *unit = piece->unit;
    tl_direction direction = unit->self.direction;
    tl_piece_shape shape = {.heading = direction, .length = TL_TILE};
    int tiles = 0;
    if (tl_unit_has_role(unit, TL_TRACK_SPLITTER)) {
        shape.length = TL_HALF_TILE;
    } else if (is_entrance(unit)) {
        shape.length = other_end(piece, &tiles) != NULL ? tiles * TL_TILE : TL_TILE;
    } else {
        const tl_piece *before = tl_piece_before(piece);
        shape.heading = before != NULL ? before->unit->self.direction : direction;
    }
    if (shape.heading != direction) {
        shape.bend = (shape.heading + 1) % 4 == direction ? TL_BEND_RIGHT : TL_BEND_LEFT;
    }
    shape.entry = ahead_of(tl_piece_centre(piece), shape.heading,
                           tl_piece_part(piece) < 2 ? -TL_HALF_TILE : 0);
    return shape;
}
