// Where items would enter a factory from outside and where they would leave, for measuring it.
//
// A run is a whole chain of belts and tunnels. It begins or ends at the middle of a splitter, so
// each half of one is part of two runs.
#ifndef TL_ITEMS_ENDS_H
#define TL_ITEMS_ENDS_H

#include <tellus/items.h>

typedef struct tl_end {
    const tl_structure *structure;
    int32_t x, y; // the tile, which for a splitter is that of one half
    const struct tl_piece *piece;
} tl_end;

typedef struct tl_end_list {
    tl_end *items; // by y, then x
    size_t count, capacity;
} tl_end_list;

// All of it is good until a structure is built, removed or rotated.
typedef struct tl_ends {
    tl_factory *factory;
    tl_end_list inputs;  // heads of the runs on which no belt, arm or drill puts anything
    tl_end_list outputs; // ends of the runs that lead nowhere, and from which no arm takes
    uint8_t *marks;
} tl_ends;

// The factory must have had a tick since it was built, and its belts must still be empty. Whether
// or not this succeeds, call tl_ends_free.
tl_status tl_ends_find(tl_ends *ends, tl_factory *factory, tl_error *error);
void tl_ends_free(tl_ends *ends);

// For a machine or a chest.
bool tl_ends_arm_fills(const tl_ends *ends, const tl_structure *structure);
bool tl_ends_arm_empties(const tl_ends *ends, const tl_structure *structure);

// Called after each step, these act as a belt behind an input and one beyond an output would. An
// arm's tl_factory_take would not do: it would clear the last tile, which could then carry more
// than a belt can. Lane 0 is the left.
bool tl_end_feed(tl_end input, int lane, tl_item item); // false if there is no room yet
tl_item tl_end_drain(tl_end output, int lane);          // zero if none has arrived

#endif
