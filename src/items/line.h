// Lines: the belts, tunnels and splitters of a run, simulated as one.
//
// A run is cut into lines at each change of speed or district, and every 32 tiles, which bounds
// what any search, edit or message costs. An item is offered to whatever comes next in the step
// before it would pass its line's end, and waits at the end if it is refused.
#ifndef TL_ITEMS_LINE_H
#define TL_ITEMS_LINE_H

#include "items/factory.h"
#include "items/lane.h"

enum {
    TL_MAX_BELT_SPEED = 32,
    TL_LINE_TILES = 32,
    TL_MAX_LINE_LENGTH = (TL_LINE_TILES + TL_MAX_REACH) * TL_TILE, // it may end with a tunnel
    TL_MAX_PATH = 63,                                              // letters
    TL_LANES = 2,                                                  // left, then right
};

// A lane with what its line knows of it.
typedef struct tl_way {
    tl_belt_lane lane;
    uint64_t step; // up to which it has been moved
    tl_bell room;
    bool held;  // its first item has been refused
    bool flows; // viewers take it that items go on from its end
    bool stale; // what they were told is no longer true
} tl_way;

// All that a viewer needs in order to draw a line.
typedef struct tl_course {
    tl_offset middle;     // where its entity stands
    tl_direction heading; // at its start
    char path[TL_MAX_PATH + 1];
} tl_course;

struct tl_line {
    tl_factory *factory;
    tl_line *next;   // of the same run, or NULL
    tl_line *onward; // that, or the one way out of the splitter at its end, or NULL
    int32_t length, speed;
    uint32_t actor; // the slot of the structure at its end, which hands items on
    bool closed;    // going onward leads back to it
    tl_bell more;
    tl_way ways[TL_LANES];

    tl_district *district;
    uint32_t number;        // within that
    tl_piece *first, *last; // good only just after it has been laid
    uint64_t walk;          // in which `closed` was last worked out
    tl_entity entity;
    tl_course course;
    tl_parcel parcels[];
};

static inline tl_pose tl_pose_at(tl_offset point, tl_direction direction) {
    return (tl_pose){(double)point.x / TL_TILE, (double)point.y / TL_TILE,
                     .facing = (direction + 3) % 4 * 90};
}

// ---- track.c: how pieces join

typedef enum tl_track_role {
    TL_TRACK_BELT,
    TL_TRACK_TUNNEL,
    TL_TRACK_SPLITTER, // its pieces are the left and right ways in, then the left and right out
} tl_track_role;

typedef struct tl_track_handler {
    tl_track_role role;
    int piece_count;
} tl_track_handler;

typedef enum tl_bend {
    TL_BEND_NONE,
    TL_BEND_LEFT,
    TL_BEND_RIGHT,
} tl_bend;

static inline int tl_piece_count(const tl_structure_type *type) {
    return type->handler->track != NULL ? type->handler->track->piece_count : 0;
}

// `unit` may be NULL.
static inline bool tl_unit_has_role(const tl_unit *unit, tl_track_role role) {
    const tl_track_handler *track = unit != NULL ? unit->self.type->handler->track : NULL;
    return track != NULL && track->role == role;
}

// Its number among its structure's pieces.
static inline int tl_piece_part(const tl_piece *piece) {
    return (int)(piece - piece->unit->pieces);
}

tl_offset tl_piece_centre(const tl_piece *piece); // of the tile that it lies on

typedef struct tl_piece_shape {
    tl_offset entry;      // the point of the plane at which its centre line begins
    tl_direction heading; // there
    tl_bend bend;
    int32_t length;
} tl_piece_shape;

// These follow from the map alone. Side-loading is no joint, and nor is the middle of a splitter.
tl_piece *tl_piece_before(const tl_piece *piece);
tl_piece *tl_piece_after(const tl_piece *piece);
tl_piece *tl_piece_across(const tl_piece *piece); // of a way in, if one way out meets bare ground
tl_piece_shape tl_piece_get_shape(const tl_piece *piece);

// ---- laying.c. The three are called in turn, each for all the districts that were edited.

// Keeps the lines that are as they should be, and moves the items of the others to new ones.
tl_status tl_lines_lay(tl_factory *factory, tl_district *district, tl_error *error);
void tl_lines_join(tl_factory *factory, const tl_district *district);
void tl_lines_find_loops(tl_factory *factory, const tl_district *district);

// ---- line.c: traffic

// An empty line with room for at least this many items on each lane; or NULL.
tl_line *tl_line_create(tl_factory *factory, tl_district *district, int32_t length, int32_t speed,
                        const int32_t counts[TL_LANES]);

tl_belt_lane *tl_line_lane(tl_line *line, int side); // as it is now
void tl_line_mark_stale(tl_line *line, int side);
void tl_line_ring(tl_line *line); // all its bells

// Where an item from behind gets on a piece that has a line. The very start would count as the end
// of the piece before, and be lost with that if it had just been removed.
static inline int32_t tl_piece_entry(const tl_piece *piece) {
    return piece->start > 0 ? piece->start + piece->line->speed : 0;
}

// Whether an item could be put on at a position. If not, `waiter` is woken when it may be.
bool tl_line_admits(tl_line *line, int side, int32_t position, tl_portal *waiter);
bool tl_line_put(tl_line *line, int side, int32_t position, tl_item item); // where it admits one

// The foremost wanted item on a piece, above ground, on one side or else the other; or zero.
tl_item tl_piece_offer(const tl_piece *piece, int side, const tl_item_set *wanted);
bool tl_piece_give(const tl_piece *piece, int side, tl_item item);

// For the structure at a line's end: the item that is to be handed on now, or zero. It must then
// say whether that went.
tl_item tl_line_leaving(tl_line *line, int side);
void tl_line_report(tl_line *line, int side, bool went);

// Puts an item that is leaving a line on the one onward, if it can.
bool tl_line_pass_on(tl_line *line, int side, tl_item item, tl_portal *waiter);

// Does all that for a piece, if it is its line's last: on to the next line or, if its end is open,
// to what lies at the structure's ports from `port` on, one for each lane.
void tl_piece_hand_on(tl_piece *piece, int port, bool open);

// The items on a piece are those from the cursor on, and before the index in `end`.
tl_cursor tl_piece_items(const tl_piece *piece, int side, int32_t *end);
void tl_piece_count_items(const tl_piece *piece, tl_stock *stock);
bool tl_piece_clear(tl_piece *piece, tl_stock *spill); // false as for tl_structure_touch

// ---- line_entity.c

tl_status tl_line_declare(const tl_catalogue *catalogue, tl_schema *schema, tl_error *error);
tl_status tl_line_spawn(tl_line *line, tl_error *error);
tl_status tl_line_show(tl_line *line, tl_error *error); // those of its lanes that are stale

#endif
