// The spatial index: square cells, found by hashing, so that only places with entities cost memory.
// A cell keeps its entities in chunks of 64 seats. An entity keeps its seat while it stays in the
// cell, so any set of a chunk's entities is a 64-bit mask that means the same from tick to tick.
#ifndef TL_WORLD_GRID_H
#define TL_WORLD_GRID_H

#include "base/memory.h"
#include "base/table.h"

enum {
    TL_SEATS = 64 // a seat's number is its chunk's times this, plus its bit
};

typedef struct tl_chunk {
    uint64_t occupied;
    uint64_t arrived; // seats taken since the world's changes were last cleared
    int32_t x[TL_SEATS];
    int32_t y[TL_SEATS];
    uint32_t entity[TL_SEATS];
} tl_chunk;

// Apart from the chunks, so that finding those of a place reads little memory.
typedef struct tl_chunk_link {
    uint64_t cell;
    uint32_t next; // a ring of the cell's chunks, those with room first; or the list of spares
    uint32_t previous;
} tl_chunk_link;

typedef struct tl_grid {
    const tl_allocator *allocator;
    int shift; // a cell's side is 2 to this power
    int32_t extent;
    tl_table cells;
    TL_ARRAY(tl_chunk) chunks;
    TL_ARRAY(tl_chunk_link) links; // one for each chunk
    uint32_t spare;
} tl_grid;

// Cells are a little smaller than the radius that is most asked for.
tl_grid tl_grid_make(const tl_allocator *allocator, int32_t extent, int64_t usual_radius);
void tl_grid_free(tl_grid *grid);

// Gives the entity's seat, or TL_ABSENT when memory runs out.
uint32_t tl_grid_insert(tl_grid *grid, uint32_t entity, uint32_t plane, int32_t x, int32_t y);
void tl_grid_prefetch_cell(const tl_grid *grid, uint32_t plane, int32_t x, int32_t y); // for that
void tl_grid_remove(tl_grid *grid, uint32_t seat);

// Undoes a removal, once all that came after it has been undone; which needs no memory.
void tl_grid_restore(tl_grid *grid, uint32_t seat, uint32_t entity, uint32_t plane,
                     const int32_t point[2], bool arrived);

static inline bool tl_grid_has_arrived(const tl_grid *grid, uint32_t seat) {
    return (grid->chunks.items[seat / TL_SEATS].arrived >> seat % TL_SEATS & 1) != 0;
}

static inline void tl_grid_prefetch(const tl_grid *grid, uint32_t seat) {
    tl_prefetch_line(&grid->chunks.items[seat / TL_SEATS].x[seat % TL_SEATS]);
    tl_prefetch_line(&grid->chunks.items[seat / TL_SEATS].y[seat % TL_SEATS]);
}

// Gives the seat that the entity has afterwards. With TL_ABSENT, it has stayed where it was.
uint32_t tl_grid_move(tl_grid *grid, uint32_t seat, uint32_t plane, int32_t x, int32_t y);

// The usual move, between two points (x, y) of one cell, which waits for no memory. Otherwise it
// does nothing and returns false.
static inline bool tl_grid_shuffle(tl_grid *grid, uint32_t seat, const int32_t from[2],
                                   const int32_t to[2]) {
    if (((from[0] ^ to[0]) | (from[1] ^ to[1])) >> grid->shift != 0) {
        return false;
    }
    grid->chunks.items[seat / TL_SEATS].x[seat % TL_SEATS] = to[0];
    grid->chunks.items[seat / TL_SEATS].y[seat % TL_SEATS] = to[1];
    return true;
}

typedef struct tl_box {
    int64_t min_x, min_y, max_x, max_y;
} tl_box;

// Lists the chunks that may have entities in the box. False when memory runs out.
bool tl_grid_gather(const tl_grid *grid, uint32_t plane, tl_box box, tl_indices *chunks);

#endif
