// Splitters. Two lines end at a splitter's middle and two begin there, and it moves items across.
// For each lane it remembers whose turn it is among the ways in, and among the ways out.
#include "items/handlers.h"
#include "items/line.h"

enum {
    WAYS_OUT = 2,       // the first such piece
    WAITING_PORTS = 4,  // the first of those by which it waits for room on its own ways out
    DROP_POSITION = 32, // on a way in
};

enum {
    TURN_IN = 1,
    TURN_OUT = 2,
};

static tl_status prepare(tl_structure_type *type, const tl_catalogue *catalogue, tl_error *error) {
    (void)catalogue;
    if (tl_type_fix_size(type, 2, 1, error) != TL_OK ||
        tl_type_check_figures(type, TL_SPEED, error) != TL_OK) {
        return TL_INVALID;
    }
    tl_type_add_lane_ports(type, -TL_HALF_TILE);
    tl_type_add_lane_ports(type, TL_HALF_TILE);
    while (type->port_count < 2 * WAITING_PORTS) {
        type->ports[type->port_count++] = (tl_offset){0};
    }
    type->stacks = 0;
    return tl_type_check_belt_speed(type, error);
}

// ---- Contacts

static tl_piece *way_in_at(tl_structure *self, tl_contact contact) {
    return &tl_unit_of(self)->pieces[contact.at.x >= 0];
}

static int side_at(tl_contact contact) {
    return contact.at.x >= (contact.at.x >= 0 ? TL_HALF_TILE : -TL_HALF_TILE);
}

static int32_t position_at(const tl_piece *piece, tl_contact contact) {
    return contact.by == TL_BY_BELT ? tl_piece_entry(piece) : piece->start + DROP_POSITION;
}

// Belts come in only from behind.
static bool accepts(tl_structure *self, tl_contact contact, tl_item item) {
    (void)item;
    tl_piece *piece = way_in_at(self, contact);
    return piece->line != NULL && (contact.by != TL_BY_BELT || contact.at.y > TL_HALF_TILE - 8) &&
           tl_line_admits(piece->line, side_at(contact), position_at(piece, contact),
                          self->factory->asking);
}

static bool accept(tl_structure *self, tl_contact contact, tl_item item) {
    tl_piece *piece = way_in_at(self, contact);
    return tl_line_put(piece->line, side_at(contact), position_at(piece, contact), item);
}

// From the way out, since an item on the way in soon gets there, or waits behind others that have.
static tl_item offer(tl_structure *self, tl_contact contact, const tl_item_set *wanted) {
    return tl_piece_offer(way_in_at(self, contact) + WAYS_OUT, side_at(contact), wanted);
}

static bool give(tl_structure *self, tl_contact contact, tl_item item) {
    return tl_piece_give(way_in_at(self, contact) + WAYS_OUT, side_at(contact), item);
}

// ---- Splitting

static int first_choice(tl_side priority, int64_t turns, int turn) {
    return priority != TL_EITHER ? priority == TL_RIGHT : (turns & turn) != 0;
}

static void pass_turn(int64_t *turns, int turn, int taken) {
    *turns = taken == 0 ? *turns | turn : *turns & ~turn;
}

// What goes round a loop is not held to its room, as what joins it is.
static bool send_out(tl_structure *self, tl_line *from, int side, tl_item item) {
    tl_unit *unit = tl_unit_of(self);
    tl_setup setup = self->setup;
    int first = setup.item != 0 ? (setup.output == TL_RIGHT) == (item == setup.item)
                                : first_choice(setup.output, self->numbers[side], TURN_OUT);
    for (int i = 0; i < (setup.item != 0 ? 1 : 2); i++) {
        int half = first ^ i;
        tl_line *line = unit->pieces[WAYS_OUT + half].line;
        tl_portal *waiter = &unit->ports[WAITING_PORTS + TL_LANES * half + side];
        if (from->closed && from->onward == line
                ? tl_line_pass_on(from, side, item, waiter)
                : tl_line_admits(line, side, 0, waiter) && tl_line_put(line, side, 0, item)) {
            pass_turn(&self->numbers[side], TURN_OUT, half);
            return true;
        }
    }
    return false;
}

static void split_lane(tl_structure *self, int side) {
    int first = first_choice(self->setup.input, self->numbers[side], TURN_IN);
    for (int i = 0; i < 2; i++) {
        tl_line *line = tl_unit_of(self)->pieces[first ^ i].line;
        tl_item item = tl_line_leaving(line, side);
        if (item == 0) {
            continue;
        }
        bool went = send_out(self, line, side, item);
        tl_line_report(line, side, went);
        if (went) {
            pass_turn(&self->numbers[side], TURN_IN, first ^ i);
        }
    }
}

static uint64_t act(tl_structure *self) {
    for (int half = 0; half < 2; half++) {
        tl_piece_hand_on(&tl_unit_of(self)->pieces[WAYS_OUT + half], TL_LANES * half, true);
    }
    for (int side = 0; side < TL_LANES; side++) {
        split_lane(self, side);
    }
    return TL_NEVER;
}

static void show(const tl_structure *self, tl_value *values) {
    values[0] = tl_number(self->setup.input);
    values[1] = tl_number(self->setup.output);
    values[2] = tl_number(self->setup.item);
}

static const char *const sides[] = {"either", "left", "right"};
static const tl_field fields[] = {
    {"input", .type = {TL_ENUM, 3, .names = sides}},
    {"output", .type = {TL_ENUM, 3, .names = sides}},
    {"filter", .type = TL_ITEM_ENUM},
};
static const tl_track_handler track = {TL_TRACK_SPLITTER, 4};

const tl_handler tl_splitter_handler = {
    .name = "splitter",
    .agent = TL_BY_BELT,
    TL_FIELDS(fields),
    .prepare = prepare,
    .accepts = accepts,
    .accept = accept,
    .offer = offer,
    .give = give,
    .act = act,
    .show = show,
    .track = &track,
};
