// The spatial index: square cells, found by hashing, so that only places with entities cost memory.
// A cell keeps its entities in chunks of 64 seats. An entity keeps its seat while it stays in the
// cell, so any set of a chunk's entities is a 64-bit mask that means the same from tick to tick.
#ifndef TL_WORLD_GRID_H
#define TL_WORLD_GRID_H

#include "base/memory.h"
#include "base/table.h"

enum {
    TL_SEATS = 64, // a seat's number is its chunk's times this, plus its bit
    TL_RECUTS_LISTED = 32,
    TL_NUDGES_HELD = 64,
};

// Points are kept as the low halves of x and y, and apart from those the high halves. So a short
// move writes one word, and a view test of things nearby reads half the memory.
typedef struct tl_chunk {
    uint64_t occupied;
    uint64_t arrived; // seats taken since the world's changes were last cleared
    uint32_t low[TL_SEATS];
    uint32_t high[TL_SEATS];
    uint32_t entity[TL_SEATS];
} tl_chunk;

static inline uint32_t tl_low_halves(int32_t x, int32_t y) {
    return (uint32_t)y << 16 | (uint16_t)x;
}

static inline void tl_chunk_place(tl_chunk *chunk, uint64_t bit, int32_t x, int32_t y) {
    chunk->low[bit] = tl_low_halves(x, y);
    chunk->high[bit] = tl_low_halves(x >> 16, y >> 16);
}

static inline int32_t tl_chunk_x(const tl_chunk *chunk, uint64_t bit) {
    return (int32_t)(chunk->high[bit] << 16 | (uint16_t)chunk->low[bit]);
}

static inline int32_t tl_chunk_y(const tl_chunk *chunk, uint64_t bit) {
    return (int32_t)(chunk->high[bit] >> 16 << 16 | chunk->low[bit] >> 16);
}

// Apart from the chunks, so that finding those of a place reads little memory.
typedef struct tl_chunk_link {
    uint64_t cell;
    uint32_t next; // a ring of the cell's chunks, those with room first; or the list of spares
    uint32_t previous;
} tl_chunk_link;

// A short move that is yet to be written to its chunk.
typedef struct tl_nudge {
    uint32_t seat;
    uint32_t low;
} tl_nudge;

typedef struct tl_grid {
    const tl_allocator *allocator;
    int shift; // a cell's side is 2 to this power
    int32_t extent;
    tl_table cells;
    TL_ARRAY(tl_chunk) chunks;
    TL_ARRAY(tl_chunk_link) links; // one for each chunk
    uint32_t spare;

    // Cells that have gained or lost a chunk since the caller cleared the count.
    uint64_t recuts;
    uint64_t recut[TL_RECUTS_LISTED]; // the first of them

    // A write that misses the cache holds up all later ones, so these wait while it is fetched.
    size_t nudge_count;
    tl_nudge nudges[TL_NUDGES_HELD];
} tl_grid;

// Cells are a little smaller than the radius that is most asked for.
tl_grid tl_grid_make(const tl_allocator *allocator, int32_t extent, int64_t usual_radius);
void tl_grid_free(tl_grid *grid);

// Brings the chunks' points up to date. Whoever would read them calls this first.
void tl_grid_settle(tl_grid *grid);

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

// Gives the seat that the entity has afterwards. With TL_ABSENT, it has stayed where it was.
uint32_t tl_grid_move(tl_grid *grid, uint32_t seat, uint32_t plane, int32_t x, int32_t y);

// The usual move, between two points (x, y) of one cell, which waits for no memory. Otherwise it
// does nothing and returns false.
static inline bool tl_grid_shuffle(tl_grid *grid, uint32_t seat, const int32_t from[2],
                                   const int32_t to[2]) {
    int32_t differing = (from[0] ^ to[0]) | (from[1] ^ to[1]);
    if (differing >> grid->shift != 0) {
        return false;
    }
    tl_chunk *chunk = &grid->chunks.items[seat / TL_SEATS];
    if (differing >> 16 != 0) {
        chunk->high[seat % TL_SEATS] = tl_low_halves(to[0] >> 16, to[1] >> 16);
    }
    if (grid->nudge_count == TL_NUDGES_HELD) {
        tl_grid_settle(grid);
    }
    tl_prefetch_line(&chunk->low[seat % TL_SEATS]);
    grid->nudges[grid->nudge_count++] = (tl_nudge){seat, tl_low_halves(to[0], to[1])};
    return true;
}

typedef struct tl_box {
    int64_t min_x, min_y, max_x, max_y;
} tl_box;

// A rectangle of cells, which is empty if it is all zero.
typedef struct tl_block {
    uint32_t plane;
    uint32_t column, row; // the first
    uint32_t columns, rows;
} tl_block;

tl_block tl_grid_block(const tl_grid *grid, uint32_t plane, tl_box box); // that covers it

// A box that holds every point that a chunk can.
tl_box tl_grid_bounds(const tl_grid *grid, uint32_t chunk);

// Whether its chunks may have changed since `recuts` was cleared.
bool tl_grid_has_recut(const tl_grid *grid, tl_block block);

// Lists the chunks of a block. False when memory runs out.
bool tl_grid_gather(const tl_grid *grid, tl_block block, tl_indices *chunks);

#endif
