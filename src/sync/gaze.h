// What one viewer sees, and in which slots. It watches each chunk of the grid about it, and keeps a
// mask of the seats that it sees there, so that entering, leaving and changing are found 64
// entities at a time.
#ifndef TL_SYNC_GAZE_H
#define TL_SYNC_GAZE_H

#include "link/frame.h"
#include "world/grid.h"

typedef struct tl_watch {
    uint64_t seen; // seats
    uint32_t chunk;
    uint32_t seating : 31; // while it sees any
    uint32_t stray : 1;    // outside the block, and watched only while something there is seen
} tl_watch;

// All zero sees nothing. A seating is the slots of a watch's seats, where they are seen.
typedef struct tl_gaze {
    tl_block block; // all of whose chunks are watched
    uint32_t strays;
    tl_box bounds; // of those chunks
    TL_ARRAY(tl_watch) watches;
    TL_ARRAY(uint16_t) slots;     // of all seatings: the low bits
    TL_ARRAY(uint8_t) high_slots; // and the rest, once a view is so large as to need them
    uint32_t spare_seating;       // one more than the first of a list, or 0
    tl_table watch_of;            // by chunk
} tl_gaze;

void tl_gaze_free(tl_gaze *gaze, const tl_allocator *allocator); // which leaves it all zero

// Watches the chunks that a block has now. `chunks` is scratch. False when memory runs out.
bool tl_gaze_cover(tl_gaze *gaze, const tl_grid *grid, tl_block block, tl_indices *chunks);

// The watch of a chunk, a stray if there was none; or TL_ABSENT when memory runs out.
uint32_t tl_gaze_watch(tl_gaze *gaze, const tl_allocator *allocator, uint32_t chunk);

void tl_gaze_shed_strays(tl_gaze *gaze); // that see nothing

// Sees one more of a watch's seats. False when memory runs out.
bool tl_gaze_see(tl_gaze *gaze, const tl_allocator *allocator, tl_watch *watch, uint64_t bit,
                 uint32_t slot);

// Sees only these of those that it did.
void tl_gaze_narrow(tl_gaze *gaze, tl_watch *watch, uint64_t seats);

static inline size_t tl_watch_place(const tl_watch *watch, uint64_t bit) { // among the slots
    return (size_t)watch->seating * TL_SEATS + bit;
}

static inline uint32_t tl_gaze_slot(const tl_gaze *gaze, const tl_watch *watch, uint64_t bit) {
    size_t place = tl_watch_place(watch, bit);
    uint32_t high = gaze->high_slots.count > 0 ? gaze->high_slots.items[place] : 0;
    return high << 16 | gaze->slots.items[place];
}

uint32_t tl_gaze_slot_of_seat(const tl_gaze *gaze, uint32_t seat); // or TL_NO_SLOT

#endif
