// Belts and tunnels. Each is a piece of a line, and only says where on it a contact falls.
#include "items/handlers.h"
#include "items/line.h"

enum {
    EDGE = TL_HALF_TILE - 8,                     // a contact beyond this comes from the next tile
    CENTRED = TL_HALF_TILE + TL_ITEM_LENGTH / 2, // the position of an item in the middle of a tile
};

typedef struct spot {
    tl_line *line; // NULL if nothing can be placed there
    int side;
    int32_t position;
} spot;

// In a bend, the inner lane is the one nearer to the corner that it turns about.
static int side_of(const tl_structure *self, tl_offset at) {
    switch (self->numbers[0]) {
    case TL_BEND_LEFT:
        return at.x + at.y >= 0;
    case TL_BEND_RIGHT:
        return at.x - at.y >= 0;
    default:
        return at.x >= 0;
    }
}

// Nothing comes in head on. A tunnel's hood covers the half of its tile that is towards the other
// end, so of a belt that meets its side only one lane gets on.
static bool is_open(const tl_structure *self, tl_contact contact) {
    if (contact.by != TL_BY_BELT) {
        return true;
    }
    bool hooded = self->type->handler->track->role == TL_TRACK_TUNNEL &&
                  (contact.at.y > 0) == self->setup.exit;
    return contact.at.y > -EDGE && !hooded;
}

static spot spot_of(const tl_structure *self, tl_contact contact) {
    const tl_piece *piece = tl_unit_of(self)->pieces;
    int32_t along = CENTRED - contact.at.y;
    int32_t position = contact.by == TL_BY_BELT && contact.at.y > EDGE
                           ? tl_piece_entry(piece)
                           : piece->start + (along < TL_TILE ? along : TL_TILE);
    return (spot){is_open(self, contact) ? piece->line : NULL, side_of(self, contact.at), position};
}

static bool accepts(tl_structure *self, tl_contact contact, tl_item item) {
    (void)item;
    spot at = spot_of(self, contact);
    return at.line != NULL && tl_line_admits(at.line, at.side, at.position, self->factory->asking);
}

static bool accept(tl_structure *self, tl_contact contact, tl_item item) {
    spot at = spot_of(self, contact);
    return tl_line_put(at.line, at.side, at.position, item);
}

static tl_item offer(tl_structure *self, tl_contact contact, const tl_item_set *wanted) {
    return tl_piece_offer(tl_unit_of(self)->pieces, side_of(self, contact.at), wanted);
}

static bool give(tl_structure *self, tl_contact contact, tl_item item) {
    return tl_piece_give(tl_unit_of(self)->pieces, side_of(self, contact.at), item);
}

// ---- Belts

static tl_status prepare_belt(tl_structure_type *type, const tl_catalogue *catalogue,
                              tl_error *error) {
    (void)catalogue;
    int reach = type->handler->track->role == TL_TRACK_TUNNEL ? TL_REACH : 0;
    if (tl_type_fix_size(type, 1, 1, error) != TL_OK ||
        tl_type_check_figures(type, TL_SPEED | reach, error) != TL_OK) {
        return TL_INVALID;
    }
    tl_type_add_lane_ports(type, 0);
    type->stacks = 0;
    return tl_type_check_belt_speed(type, error);
}

static uint64_t act_as_belt(tl_structure *self) {
    tl_piece_hand_on(tl_unit_of(self)->pieces, 0, true);
    return TL_NEVER;
}

static void show_belt(const tl_structure *self, tl_value *values) {
    values[0] = tl_number((double)self->numbers[0]);
}

static const char *const bends[] = {"straight", "left", "right"};
static const tl_field belt_fields[] = {{"bend", .type = {TL_ENUM, 3, .names = bends}}};
static const tl_track_handler belt_track = {TL_TRACK_BELT, 1};

const tl_handler tl_belt_handler = {
    .name = "belt",
    .agent = TL_BY_BELT,
    TL_FIELDS(belt_fields),
    .prepare = prepare_belt,
    .accepts = accepts,
    .accept = accept,
    .offer = offer,
    .give = give,
    .act = act_as_belt,
    .show = show_belt,
    .track = &belt_track,
};

// ---- Tunnels

static tl_status prepare_tunnel(tl_structure_type *type, const tl_catalogue *catalogue,
                                tl_error *error) {
    if (type->reach < 1) {
        return TL_ITEMS_FAIL(error, TL_RANGE, "a tunnel needs a reach");
    }
    return prepare_belt(type, catalogue, error);
}

static uint64_t act_as_tunnel(tl_structure *self) {
    tl_piece_hand_on(tl_unit_of(self)->pieces, 0, self->setup.exit);
    return TL_NEVER;
}

static void show_tunnel(const tl_structure *self, tl_value *values) {
    values[0] = tl_bool(self->setup.exit);
}

static const tl_field tunnel_fields[] = {{"exit", .type.tag = TL_BOOL}};
static const tl_track_handler tunnel_track = {TL_TRACK_TUNNEL, 1};

const tl_handler tl_tunnel_handler = {
    .name = "tunnel",
    .agent = TL_BY_BELT,
    TL_FIELDS(tunnel_fields),
    .prepare = prepare_tunnel,
    .accepts = accepts,
    .accept = accept,
    .offer = offer,
    .give = give,
    .act = act_as_tunnel,
    .show = show_tunnel,
    .track = &tunnel_track,
};
