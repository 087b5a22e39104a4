#include "world/grid.h"

#include "base/numbers.h"

// A cell's key is its plane, then its row and column in this many bits each.
enum {
    AXIS_BITS = 24,
    AXIS_BIAS = 1 << (AXIS_BITS - 1),
    AXIS_MASK = (1 << AXIS_BITS) - 1,
};

tl_grid tl_grid_make(const tl_allocator *allocator, int32_t extent, int64_t usual_radius) {
    int finest = TL_MAX(tl_bit_width((uint64_t)extent) + 1 - AXIS_BITS, 0);
    int wanted = TL_MIN(tl_bit_width((uint64_t)usual_radius) - 1, 30);
    return (tl_grid){allocator, TL_MAX(finest, wanted), extent, .spare = TL_ABSENT};
}

void tl_grid_free(tl_grid *grid) {
    tl_table_free(&grid->cells, grid->allocator);
    tl_free(grid->allocator, grid->chunks.items);
    tl_free(grid->allocator, grid->links.items);
}

void tl_grid_settle(tl_grid *grid) {
    tl_chunk *chunks = grid->chunks.items;
    for (size_t i = 0; i < grid->nudge_count; i++) {
        tl_nudge nudge = grid->nudges[i];
        chunks[nudge.seat / TL_SEATS].low[nudge.seat % TL_SEATS] = nudge.low;
    }
    grid->nudge_count = 0;
}

// After any nudge of the seat's last holder.
static void place(tl_grid *grid, uint32_t seat, int32_t x, int32_t y) {
    tl_grid_settle(grid);
    tl_chunk_place(&grid->chunks.items[seat / TL_SEATS], seat % TL_SEATS, x, y);
}

static uint32_t line_of(const tl_grid *grid, int64_t coordinate) {
    return (uint32_t)((coordinate >> grid->shift) + AXIS_BIAS);
}

static uint64_t cell_key(uint32_t plane, uint32_t column, uint32_t row) {
    return ((uint64_t)plane << AXIS_BITS | row) << AXIS_BITS | column;
}

static uint64_t cell_at(const tl_grid *grid, uint32_t plane, int32_t x, int32_t y) {
    return cell_key(plane, line_of(grid, x), line_of(grid, y));
}

// The table has the cell already, or room for it.
static void set_first(tl_grid *grid, uint64_t cell, uint32_t chunk) {
    (void)tl_table_set(&grid->cells, grid->allocator, cell, chunk);
}

static void link_first(tl_grid *grid, uint32_t number) {
    tl_chunk_link *links = grid->links.items;
    tl_chunk_link *link = &links[number];
    uint32_t first = tl_table_get(&grid->cells, link->cell);
    link->next = first != TL_ABSENT ? first : number;
    link->previous = first != TL_ABSENT ? links[first].previous : number;
    links[link->previous].next = number;
    links[link->next].previous = number;
    set_first(grid, link->cell, number);
}

static void unlink_chunk(tl_grid *grid, uint32_t number) {
    tl_chunk_link *links = grid->links.items;
    tl_chunk_link *link = &links[number];
    links[link->previous].next = link->next;
    links[link->next].previous = link->previous;
    if (link->next == number) {
        tl_table_remove(&grid->cells, link->cell);
    } else if (tl_table_get(&grid->cells, link->cell) == number) {
        set_first(grid, link->cell, link->next);
    }
}

static void note_recut(tl_grid *grid, uint64_t cell) {
    if (grid->recuts < TL_RECUTS_LISTED) {
        grid->recut[grid->recuts] = cell;
    }
    grid->recuts++;
}

static uint32_t add_chunk(tl_grid *grid, uint64_t cell) {
    if (!tl_table_reserve(&grid->cells, grid->allocator, (size_t)grid->cells.count + 1)) {
        return TL_ABSENT;
    }
    uint32_t number = grid->spare;
    if (number != TL_ABSENT) {
        grid->spare = grid->links.items[number].next;
    } else {
        number = (uint32_t)grid->chunks.count;
        if (number == TL_ABSENT / TL_SEATS ||
            !TL_EXTEND(grid->allocator, &grid->links, (size_t)number + 1) ||
            !TL_EXTEND(grid->allocator, &grid->chunks, (size_t)number + 1)) {
            return TL_ABSENT;
        }
    }
    grid->links.items[number].cell = cell;
    link_first(grid, number);
    note_recut(grid, cell);
    return number;
}

void tl_grid_prefetch_cell(const tl_grid *grid, uint32_t plane, int32_t x, int32_t y) {
    uint32_t number = tl_table_get(&grid->cells, cell_at(grid, plane, x, y));
    if (number != TL_ABSENT) {
        tl_prefetch(&grid->chunks.items[number], sizeof(tl_chunk));
    }
}

uint32_t tl_grid_insert(tl_grid *grid, uint32_t entity, uint32_t plane, int32_t x, int32_t y) {
    uint64_t cell = cell_at(grid, plane, x, y);
    uint32_t number = tl_table_get(&grid->cells, cell);
    if (number == TL_ABSENT || grid->chunks.items[number].occupied == UINT64_MAX) {
        number = add_chunk(grid, cell);
    }
    if (number == TL_ABSENT) {
        return TL_ABSENT;
    }
    tl_chunk *chunk = &grid->chunks.items[number];
    uint32_t bit = (uint32_t)__builtin_ctzll(~chunk->occupied);
    chunk->occupied |= TL_BIT(bit);
    chunk->arrived |= TL_BIT(bit);
    place(grid, number * TL_SEATS + bit, x, y);
    chunk->entity[bit] = entity;
    if (chunk->occupied == UINT64_MAX) {
        set_first(grid, cell, grid->links.items[number].next); // which makes this one the last
    }
    return number * TL_SEATS + bit;
}

void tl_grid_remove(tl_grid *grid, uint32_t seat) {
    uint32_t number = seat / TL_SEATS;
    tl_chunk *chunk = &grid->chunks.items[number];
    bool was_full = chunk->occupied == UINT64_MAX;
    chunk->occupied &= ~TL_BIT(seat % TL_SEATS);
    chunk->arrived &= chunk->occupied;
    if (was_full) {
        unlink_chunk(grid, number);
        link_first(grid, number);
    } else if (chunk->occupied == 0) {
        unlink_chunk(grid, number);
        grid->links.items[number].next = grid->spare;
        grid->spare = number;
        note_recut(grid, grid->links.items[number].cell);
    }
}

void tl_grid_restore(tl_grid *grid, uint32_t seat, uint32_t entity, uint32_t plane,
                     const int32_t point[2], bool arrived) {
    uint32_t number = seat / TL_SEATS;
    uint32_t bit = seat % TL_SEATS;
    tl_chunk *chunk = &grid->chunks.items[number];
    tl_chunk_link *link = &grid->links.items[number];
    if (chunk->occupied == 0) {
        grid->spare = link->next; // spares are a stack, so this one is on top again
        link->cell = cell_at(grid, plane, point[0], point[1]);
        link_first(grid, number);
        note_recut(grid, link->cell);
    }
    chunk->occupied |= TL_BIT(bit);
    chunk->arrived |= arrived ? TL_BIT(bit) : 0;
    place(grid, seat, point[0], point[1]);
    chunk->entity[bit] = entity;
    if (chunk->occupied == UINT64_MAX) {
        unlink_chunk(grid, number);
        link_first(grid, number);
        set_first(grid, link->cell, link->next);
    }
}

uint32_t tl_grid_move(tl_grid *grid, uint32_t seat, uint32_t plane, int32_t x, int32_t y) {
    tl_chunk *chunk = &grid->chunks.items[seat / TL_SEATS];
    if (grid->links.items[seat / TL_SEATS].cell == cell_at(grid, plane, x, y)) {
        place(grid, seat, x, y);
        return seat;
    }
    uint32_t new_seat = tl_grid_insert(grid, chunk->entity[seat % TL_SEATS], plane, x, y);
    if (new_seat != TL_ABSENT) {
        tl_grid_remove(grid, seat);
    }
    return new_seat;
}

// ---- Blocks

tl_block tl_grid_block(const tl_grid *grid, uint32_t plane, tl_box box) {
    box = (tl_box){TL_MAX(box.min_x, -grid->extent), TL_MAX(box.min_y, -grid->extent),
                   TL_MIN(box.max_x, grid->extent), TL_MIN(box.max_y, grid->extent)};
    if (box.min_x > box.max_x || box.min_y > box.max_y) {
        return (tl_block){0};
    }
    uint32_t column = line_of(grid, box.min_x);
    uint32_t row = line_of(grid, box.min_y);
    return (tl_block){plane, column, row, line_of(grid, box.max_x) - column + 1,
                      line_of(grid, box.max_y) - row + 1};
}

tl_box tl_grid_bounds(const tl_grid *grid, uint32_t chunk) {
    uint64_t cell = grid->links.items[chunk].cell;
    int64_t side = (int64_t)1 << grid->shift;
    int64_t x = ((int64_t)(cell & AXIS_MASK) - AXIS_BIAS) * side;
    int64_t y = ((int64_t)(cell >> AXIS_BITS & AXIS_MASK) - AXIS_BIAS) * side;
    return (tl_box){TL_MAX(x, -grid->extent), TL_MAX(y, -grid->extent),
                    TL_MIN(x + side - 1, grid->extent), TL_MIN(y + side - 1, grid->extent)};
}

static bool holds(tl_block block, uint64_t cell) {
    uint32_t column = (uint32_t)cell & AXIS_MASK;
    uint32_t row = (uint32_t)(cell >> AXIS_BITS) & AXIS_MASK;
    return column - block.column < block.columns && row - block.row < block.rows &&
           cell >> 2 * AXIS_BITS == block.plane;
}

bool tl_grid_has_recut(const tl_grid *grid, tl_block block) {
    bool found = grid->recuts > TL_RECUTS_LISTED;
    for (uint64_t i = 0; !found && i < grid->recuts; i++) {
        found = holds(block, grid->recut[i]);
    }
    return found;
}

static bool gather_cell(const tl_grid *grid, uint64_t cell, tl_indices *chunks) {
    uint32_t first = tl_table_get(&grid->cells, cell);
    for (uint32_t number = first; number != TL_ABSENT;) {
        if (!TL_PUSH(grid->allocator, chunks, number)) {
            return false;
        }
        number = grid->links.items[number].next;
        number = number != first ? number : TL_ABSENT;
    }
    return true;
}

// For a block with more cells than the grid has chunks.
static bool gather_by_chunk(const tl_grid *grid, tl_block block, tl_indices *chunks) {
    for (uint32_t number = 0; number < grid->chunks.count; number++) {
        if (holds(block, grid->links.items[number].cell) &&
            grid->chunks.items[number].occupied != 0 && !TL_PUSH(grid->allocator, chunks, number)) {
            return false;
        }
    }
    return true;
}

bool tl_grid_gather(const tl_grid *grid, tl_block block, tl_indices *chunks) {
    chunks->count = 0;
    if ((uint64_t)block.columns * block.rows > grid->chunks.count) {
        return gather_by_chunk(grid, block, chunks);
    }
    for (uint32_t row = block.row; row < block.row + block.rows; row++) {
        for (uint32_t column = block.column; column < block.column + block.columns; column++) {
            if (!gather_cell(grid, cell_key(block.plane, column, row), chunks)) {
                return false;
            }
        }
    }
    return true;
}
