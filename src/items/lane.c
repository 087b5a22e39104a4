#include "items/lane.h"

#include <string.h>

static int32_t lesser(int32_t a, int32_t b) {
    return a < b ? a : b;
}

void tl_lane_move_each(tl_belt_lane *lane, int32_t distance, int32_t end) {
    if (lane->count == 0) {
        return;
    }
    int32_t moved = lesser(distance, end - lane->front);
    lane->front += moved;
    lane->squeezed = false;
    for (int32_t i = 1; i < lane->count; i++) {
        int32_t room = lane->parcels[i].gap + moved;
        moved = room > 0 ? lesser(room, distance) : 0;
        lane->parcels[i].gap = (int16_t)(room - moved);
        lane->squeezed |= room < 0;
    }
    lane->back += moved;
}

void tl_lane_move(tl_belt_lane *lane, int32_t distance, int32_t end) {
    if (lane->squeezed || lane->count == 0) {
        tl_lane_move_each(lane, distance, end);
        return;
    }
    int32_t moved = lesser(distance, end - lane->front);
    lane->front += moved;
    while (moved < distance && tl_lane_packed(lane) < lane->count) {
        tl_parcel *loose = &lane->parcels[lane->packed];
        int32_t closed = lesser(loose->gap, distance - moved);
        loose->gap = (int16_t)(loose->gap - closed);
        moved += closed;
    }
    lane->back += moved;
}

int32_t tl_lane_packed(tl_belt_lane *lane) {
    while (lane->packed < lane->count &&
           (lane->packed == 0 || lane->parcels[lane->packed].gap <= 0)) {
        lane->packed++;
    }
    return lane->packed;
}

// From whichever end is nearer. Those that are packed at the front lie evenly, and are skipped.
tl_cursor tl_lane_seek(tl_belt_lane *lane, int32_t position) {
    if (lane->count == 0 || lane->back >= position) {
        return (tl_cursor){lane->count, lane->back};
    }
    if (lane->front < position) {
        return (tl_cursor){0};
    }
    int32_t skipped = lane->squeezed ? 0
                                     : lesser(tl_lane_packed(lane) - 1,
                                              (lane->front - position) / TL_ITEM_LENGTH);
    tl_cursor at = {skipped + 1, lane->front - skipped * TL_ITEM_LENGTH};
    if (at.ahead - position <= position - lane->back) {
        while (tl_lane_behind(lane, at) >= position) {
            at = tl_lane_pass(lane, at);
        }
        return at;
    }
    at = (tl_cursor){lane->count, lane->back};
    while (at.ahead < position) {
        at.ahead += TL_ITEM_LENGTH + lane->parcels[--at.index].gap;
    }
    return at;
}

static void set_gap(tl_belt_lane *lane, int32_t index, int32_t ahead, int32_t position) {
    lane->parcels[index].gap = (int16_t)(ahead - TL_ITEM_LENGTH - position);
    lane->squeezed |= lane->parcels[index].gap < 0;
    lane->packed = lesser(lane->packed, index);
}

void tl_lane_insert(tl_belt_lane *lane, tl_cursor at, int32_t position, tl_item item) {
    if (lane->parcels + lane->count == lane->store + lane->capacity) {
        memmove(lane->store, lane->parcels, (size_t)lane->count * sizeof(tl_parcel));
        lane->parcels = lane->store;
    }
    tl_parcel *parcel = &lane->parcels[at.index];
    if (at.index < lane->count) {
        int32_t behind = tl_lane_behind(lane, at);
        memmove(parcel + 1, parcel, (size_t)(lane->count - at.index) * sizeof *parcel);
        set_gap(lane, at.index + 1, position, behind);
    } else {
        lane->back = position;
    }
    *parcel = (tl_parcel){.item = item};
    lane->count++;
    if (at.index > 0) {
        set_gap(lane, at.index, at.ahead, position);
    } else {
        lane->front = position;
    }
}

void tl_lane_remove(tl_belt_lane *lane, tl_cursor at) {
    bool last = at.index == lane->count - 1;
    int32_t behind = last ? 0 : tl_lane_behind(lane, tl_lane_pass(lane, at));
    lane->count--;
    if (at.index == 0) {
        lane->front = behind;
        lane->parcels++;
        lane->packed -= lane->packed > 0;
    } else if (last) {
        lane->back = at.ahead;
        lane->packed = lesser(lane->packed, lane->count);
    } else {
        tl_parcel *parcel = &lane->parcels[at.index];
        memmove(parcel, parcel + 1, (size_t)(lane->count - at.index) * sizeof *parcel);
        set_gap(lane, at.index, at.ahead, behind);
    }
}
