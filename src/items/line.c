// What gets on and off a line, and when it is worth asking again.
//
// Whoever is refused is told the soonest step at which the lane's own movement could change that,
// and waits on a bell for all else: an item that is put on, one that is taken off, or a jam that
// clears. Items that flow off the end ring nothing.
#include "items/line.h"

// ---- Lanes

static int32_t usual_count(int32_t length) {
    return length / TL_ITEM_LENGTH;
}

// Squeezing in cannot take a lane past this, though editing can.
static int32_t most_items(int32_t length) {
    return 2 * usual_count(length) + 2;
}

tl_line *tl_line_create(tl_factory *factory, tl_district *district, int32_t length, int32_t speed,
                        const int32_t counts[TL_LANES]) {
    int32_t capacity = most_items(length);
    for (int side = 0; side < TL_LANES; side++) {
        capacity = counts[side] > capacity ? counts[side] : capacity;
    }
    tl_line *line = tl_factory_allocate(factory, sizeof *line + (size_t)capacity * TL_LANES *
                                                                    sizeof(tl_parcel));
    if (line == NULL) {
        return NULL;
    }
    *line = (tl_line){.factory = factory, .length = length, .speed = speed, .district = district};
    for (int side = 0; side < TL_LANES; side++) {
        tl_parcel *store = line->parcels + side * capacity;
        line->ways[side] = (tl_way){{store, store, .capacity = capacity}, .step = factory->now};
    }
    return line;
}

tl_belt_lane *tl_line_lane(tl_line *line, int side) {
    tl_way *way = &line->ways[side];
    uint64_t steps = line->factory->now - way->step;
    if (steps > 0) {
        int32_t distance = line->speed * (int32_t)(steps < UINT16_MAX ? steps : UINT16_MAX);
        (line->factory->plain ? tl_lane_move_each : tl_lane_move)(&way->lane, distance,
                                                                  line->length);
        way->step = line->factory->now;
    }
    return &way->lane;
}

void tl_line_mark_stale(tl_line *line, int side) {
    if (!line->ways[side].stale) {
        line->ways[side].stale = true;
        line->district->has_stale = true;
    }
}

void tl_line_ring(tl_line *line) {
    tl_bell_ring(line->factory, &line->more);
    for (int side = 0; side < TL_LANES; side++) {
        tl_bell_ring(line->factory, &line->ways[side].room);
    }
}

// The first step at which an item that moves freely will have passed a position.
static uint64_t step_beyond(const tl_line *line, int32_t from, int32_t position) {
    return line->factory->now +
           (from > position ? 0 : (uint64_t)(position - from) / (uint64_t)line->speed + 1);
}

static uint64_t step_of_leaving(const tl_line *line, const tl_belt_lane *lane) {
    return step_beyond(line, lane->front, line->length - line->speed);
}

static bool is_leaving(const tl_line *line, const tl_belt_lane *lane) {
    return lane->count > 0 && lane->front > line->length - line->speed;
}

// How many items will stand still until one is taken off.
static int32_t jammed_count(tl_line *line, int side) {
    tl_way *way = &line->ways[side];
    return way->held && way->lane.front == line->length ? tl_lane_packed(&way->lane) : 0;
}

// ---- Undoing

// A whole lane would be a long note, so this is of one item, by its index.
typedef struct parcel_note {
    tl_line *line;
    int side;
    tl_cursor at;
    int32_t position;
    tl_item item;  // that was taken off; or zero, for one that was put on
    int16_t first; // the gap that the first had
    bool held, flows, stale;
} parcel_note;

static void undo_parcel(const void *note) {
    const parcel_note *was = note;
    tl_way *way = &was->line->ways[was->side];
    if (was->item != 0) {
        tl_lane_insert(&way->lane, was->at, was->position, was->item);
    } else {
        tl_lane_remove(&way->lane, was->at);
    }
    if (way->lane.count > 0) {
        way->lane.parcels[0].gap = was->first;
    }
    way->held = was->held;
    way->flows = was->flows;
    way->stale = was->stale;
}

static bool note_parcel(tl_line *line, int side, tl_cursor at, bool taking) {
    static const tl_remedy remedy = {undo_parcel, NULL};
    if (!tl_world_in_transaction(line->factory->world)) {
        return true;
    }
    const tl_way *way = &line->ways[side];
    const tl_belt_lane *lane = &way->lane;
    parcel_note note = {
        line, side, at, .held = way->held, .flows = way->flows, .stale = way->stale};
    if (lane->count > 0) {
        note.first = lane->parcels[0].gap;
    }
    if (taking) {
        note.position = tl_lane_behind(lane, at);
        note.item = lane->parcels[at.index].item;
    }
    return tl_factory_note(line->factory, &remedy, &note, sizeof note);
}

// ---- Getting on

// How many more items a loop's lane has than it has room for.
static int32_t excess_of_loop(const tl_line *start, int side) {
    int32_t excess = 0;
    const tl_line *line = start;
    do {
        excess += line->ways[side].lane.count - usual_count(line->length);
        line = line->onward;
    } while (line != start);
    return excess;
}

// An item goes at the position, or as close behind the one ahead as a step's movement allows. It
// may overlap the one behind, so that any gap will do.
static int32_t landing(tl_cursor at, int32_t position) {
    int32_t behind = at.ahead - TL_ITEM_LENGTH;
    return at.index > 0 && behind < position ? behind : position;
}

static bool has_gap(tl_line *line, int side, int32_t position, tl_portal *waiter) {
    tl_factory *factory = line->factory;
    tl_belt_lane *lane = tl_line_lane(line, side);
    tl_cursor at = tl_lane_seek(lane, position);
    int32_t spot = landing(at, position);
    if (spot > position - line->speed &&
        (at.index == lane->count || tl_lane_behind(lane, at) < spot)) {
        if (lane->count < most_items(line->length)) {
            return true;
        }
        tl_factory_expect(factory, factory->now + 1);
        return false;
    }
    if (factory->plain) {
        return false;
    }
    if (at.index < lane->packed && !lane->squeezed) {
        at = (tl_cursor){lane->packed, lane->front - (lane->packed - 1) * TL_ITEM_LENGTH};
    }
    while (at.index < lane->count && lane->parcels[at.index].gap <= 0) {
        at = tl_lane_pass(lane, at);
    }
    if (at.index > jammed_count(line, side)) {
        tl_factory_expect(factory,
                          step_beyond(line, at.ahead - TL_ITEM_LENGTH, position - line->speed));
    }
    tl_bell_await(factory, &line->ways[side].room, waiter);
    return false;
}

// Near the end, the item ahead may have left the line, and a full belt would seem to have a gap.
static int32_t clear_of_end(const tl_line *line, int32_t position) {
    int32_t last = line->length - line->speed - TL_ITEM_LENGTH;
    return position < last ? position : last;
}

// Squeezing more into a loop than it has room for would slow it down.
bool tl_line_admits(tl_line *line, int side, int32_t position, tl_portal *waiter) {
    if (!has_gap(line, side, clear_of_end(line, position), waiter)) {
        return false;
    }
    if (line->closed && line->factory->stepping && excess_of_loop(line, side) >= 0) {
        tl_factory_expect(line->factory, line->factory->now + 1);
        return false;
    }
    return true;
}

static bool put_at(tl_line *line, int side, tl_cursor at, int32_t position, tl_item item) {
    tl_belt_lane *lane = &line->ways[side].lane;
    if (!note_parcel(line, side, at, false)) {
        return false;
    }
    tl_lane_insert(lane, at, position, item);
    tl_line_mark_stale(line, side);
    tl_bell_ring(line->factory, &line->more);
    if (at.index == 0) {
        tl_agenda_set(line->factory, line->actor, step_of_leaving(line, lane));
    }
    return true;
}

bool tl_line_put(tl_line *line, int side, int32_t position, tl_item item) {
    position = clear_of_end(line, position);
    tl_cursor at = tl_lane_seek(tl_line_lane(line, side), position);
    return put_at(line, side, at, landing(at, position), item);
}

// ---- Getting off

static int32_t least_of(int32_t from) {
    return from > 0 ? from + 1 : INT16_MIN;
}

static tl_item offer(tl_line *line, int side, int32_t from, int32_t to, const tl_item_set *wanted) {
    tl_factory *factory = line->factory;
    tl_belt_lane *lane = tl_line_lane(line, side);
    tl_cursor at = tl_lane_seek(lane, to + 1);
    while (at.index < lane->count && !tl_item_set_has(wanted, lane->parcels[at.index].item)) {
        if (factory->plain && tl_lane_behind(lane, at) < least_of(from)) {
            return 0;
        }
        at = tl_lane_pass(lane, at);
    }
    if (at.index < lane->count && tl_lane_behind(lane, at) >= least_of(from)) {
        return lane->parcels[at.index].item;
    }
    if (at.index < lane->count && at.index >= jammed_count(line, side)) {
        tl_factory_expect(factory, step_beyond(line, tl_lane_behind(lane, at), from));
    }
    return 0;
}

static bool take_at(tl_line *line, int side, tl_cursor at) {
    tl_way *way = &line->ways[side];
    if (!note_parcel(line, side, at, true)) {
        return false;
    }
    tl_lane_remove(&way->lane, at);
    tl_line_mark_stale(line, side);
    tl_bell_ring(line->factory, &way->room);
    if (way->held) {
        tl_bell_ring(line->factory, &line->more);
    }
    if (at.index == 0) {
        way->held = false;
        way->flows &= !is_leaving(line, &way->lane);
        tl_agenda_wake(line->factory, line->actor);
    }
    return true;
}

static bool give(tl_line *line, int side, int32_t from, int32_t to, tl_item item) {
    tl_belt_lane *lane = tl_line_lane(line, side);
    tl_cursor at = tl_lane_seek(lane, to + 1);
    for (; at.index < lane->count && tl_lane_behind(lane, at) >= least_of(from);
         at = tl_lane_pass(lane, at)) {
        if (lane->parcels[at.index].item == item) {
            return take_at(line, side, at);
        }
    }
    return false;
}

static int32_t end_above_ground(const tl_piece *piece) {
    return piece->start + (piece->length < TL_TILE ? piece->length : TL_TILE);
}

tl_item tl_piece_offer(const tl_piece *piece, int side, const tl_item_set *wanted) {
    tl_item item = 0;
    for (int i = 0; i < TL_LANES && item == 0 && piece->line != NULL; i++) {
        item = offer(piece->line, side ^ i, piece->start, end_above_ground(piece), wanted);
    }
    if (item == 0 && piece->line != NULL) {
        tl_bell_await(piece->line->factory, &piece->line->more, piece->line->factory->asking);
    }
    return item;
}

bool tl_piece_give(const tl_piece *piece, int side, tl_item item) {
    return give(piece->line, side, piece->start, end_above_ground(piece), item) ||
           give(piece->line, side ^ 1, piece->start, end_above_ground(piece), item);
}

// ---- The end

tl_item tl_line_leaving(tl_line *line, int side) {
    const tl_belt_lane *lane = tl_line_lane(line, side);
    if (is_leaving(line, lane)) {
        return lane->parcels[0].item;
    }
    if (lane->count > 0) {
        tl_factory_expect(line->factory, step_of_leaving(line, lane));
    }
    return 0;
}

// A lane is said to flow again only once an item has left without waiting, since in a jam that
// creeps each one waits, and viewers would have to be told twice.
void tl_line_report(tl_line *line, int side, bool went) {
    tl_way *way = &line->ways[side];
    if (way->flows != went) {
        tl_line_mark_stale(line, side);
    }
    way->flows = went && !way->held;
    if (went && way->held) {
        tl_bell_ring(line->factory, &way->room);
        tl_bell_ring(line->factory, &line->more);
    }
    way->held = !went;
    if (!went) {
        return;
    }
    tl_belt_lane *lane = &way->lane;
    tl_lane_remove(lane, (tl_cursor){0});
    if (lane->count > 0) {
        tl_factory_expect(line->factory, step_of_leaving(line, lane));
    }
    if (lane->count > 0 && lane->parcels[0].gap < 0) { // viewers would still hold that one back
        way->flows &= !is_leaving(line, lane);
        tl_line_mark_stale(line, side);
    }
}

// Editing can leave a loop with more than it has room for. It keeps moving with them squeezed.
bool tl_line_pass_on(tl_line *line, int side, tl_item item, tl_portal *waiter) {
    tl_line *next = line->onward;
    if (has_gap(next, side, 0, waiter)) {
        return tl_line_put(next, side, 0, item);
    }
    if (!line->closed) {
        return false;
    }
    tl_factory_expect(line->factory, line->factory->now + 1);
    const tl_belt_lane *lane = &next->ways[side].lane;
    return lane->count < most_items(next->length) && excess_of_loop(line, side) > 0 &&
           put_at(next, side, (tl_cursor){lane->count, lane->back}, lane->back < 0 ? lane->back : 0,
                  item);
}

void tl_piece_hand_on(tl_piece *piece, int port, bool open) {
    tl_line *line = piece->line;
    if (piece->start + piece->length < line->length) {
        return;
    }
    tl_unit *unit = piece->unit;
    for (int side = 0; side < TL_LANES; side++) {
        tl_stack leaving = {tl_line_leaving(line, side), 1};
        if (leaving.item == 0) {
            continue;
        }
        tl_portal *waiter = &unit->ports[port + side];
        bool went = line->next != NULL
                        ? tl_line_pass_on(line, side, leaving.item, waiter)
                        : open && tl_structure_place(&unit->self, port + side, &leaving);
        tl_line_report(line, side, went);
    }
}

// ---- Pieces

tl_cursor tl_piece_items(const tl_piece *piece, int side, int32_t *end) {
    *end = 0;
    if (piece->line == NULL) {
        return (tl_cursor){0};
    }
    tl_belt_lane *lane = tl_line_lane(piece->line, side);
    *end = tl_lane_seek(lane, least_of(piece->start)).index;
    return tl_lane_seek(lane, piece->start + piece->length + 1);
}

void tl_piece_count_items(const tl_piece *piece, tl_stock *stock) {
    for (int side = 0; side < TL_LANES; side++) {
        int32_t end = 0;
        for (int32_t i = tl_piece_items(piece, side, &end).index; i < end; i++) {
            stock->counts[piece->line->ways[side].lane.parcels[i].item]++;
        }
    }
}

bool tl_piece_clear(tl_piece *piece, tl_stock *spill) {
    for (int side = 0; side < TL_LANES; side++) {
        int32_t end = 0;
        for (tl_cursor at = tl_piece_items(piece, side, &end); at.index < end; end--) {
            tl_item item = piece->line->ways[side].lane.parcels[at.index].item;
            if (!take_at(piece->line, side, at)) {
                return false;
            }
            spill->counts[item]++;
        }
    }
    return true;
}
