// One lane of a line: its items, front first, each with the gap ahead of it.
//
// In a step every item moves on at the belt's speed, but no further than the lane's end, or than an
// item's length behind the one ahead. One that was squeezed in closer waits until it has that room.
// Movement so changes only the gaps that are closing, and any number of steps can be taken at once.
#ifndef TL_ITEMS_LANE_H
#define TL_ITEMS_LANE_H

#include <tellus/items.h>

typedef struct tl_parcel {
    tl_item item;
    int16_t gap; // negative if it is squeezed. The first's is left as it was, and means nothing
} tl_parcel;

// Positions are those of front edges.
typedef struct tl_belt_lane {
    tl_parcel *parcels; // creeps along the store as items leave
    tl_parcel *store;
    int32_t count, capacity;
    int32_t front, back; // where the first and last are
    int32_t packed;      // no gap before this index is above zero
    bool squeezed;       // some gap may be below zero
} tl_belt_lane;

// A place between two items.
typedef struct tl_cursor {
    int32_t index; // of the one behind it
    int32_t ahead; // the position of the one ahead, if there is one
} tl_cursor;

void tl_lane_move(tl_belt_lane *lane, int32_t distance, int32_t end);
void tl_lane_move_each(tl_belt_lane *lane, int32_t distance, int32_t end); // the same, item by item

// The place behind all that are at or beyond a position.
tl_cursor tl_lane_seek(tl_belt_lane *lane, int32_t position);

// How many at the front have no room to move while the first stands still.
int32_t tl_lane_packed(tl_belt_lane *lane);

// The position of the item behind a cursor, which must have one.
static inline int32_t tl_lane_behind(const tl_belt_lane *lane, tl_cursor at) {
    return at.index == 0 ? lane->front : at.ahead - TL_ITEM_LENGTH - lane->parcels[at.index].gap;
}

static inline tl_cursor tl_lane_pass(const tl_belt_lane *lane, tl_cursor at) {
    return (tl_cursor){at.index + 1, tl_lane_behind(lane, at)};
}

// The position must lie between those of the cursor's items, and the lane must have room.
void tl_lane_insert(tl_belt_lane *lane, tl_cursor at, int32_t position, tl_item item);
void tl_lane_remove(tl_belt_lane *lane, tl_cursor at); // the item behind it

#endif
