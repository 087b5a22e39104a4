#include "sync/gaze.h"

_Static_assert(TL_MAX_PAGES *TL_PAGE_SLOTS <= 1 << 24, "a slot is kept in three bytes");

void tl_gaze_free(tl_gaze *gaze, const tl_allocator *allocator) {
    tl_free(allocator, gaze->watches.items);
    tl_free(allocator, gaze->slots.items);
    tl_free(allocator, gaze->high_slots.items);
    tl_table_free(&gaze->watch_of, allocator);
    *gaze = (tl_gaze){0};
}

uint32_t tl_gaze_watch(tl_gaze *gaze, const tl_allocator *allocator, uint32_t chunk) {
    uint32_t number = tl_table_get(&gaze->watch_of, chunk);
    if (number != TL_ABSENT) {
        return number;
    }
    number = (uint32_t)gaze->watches.count;
    if (!TL_RESERVE_GENTLY(allocator, &gaze->watches, (size_t)number + 1) ||
        !tl_table_set(&gaze->watch_of, allocator, chunk, number)) {
        return TL_ABSENT;
    }
    gaze->watches.items[gaze->watches.count++] = (tl_watch){.chunk = chunk, .stray = true};
    gaze->strays++;
    return number;
}

static tl_box join(tl_box a, tl_box b) {
    return (tl_box){TL_MIN(a.min_x, b.min_x), TL_MIN(a.min_y, b.min_y), TL_MAX(a.max_x, b.max_x),
                    TL_MAX(a.max_y, b.max_y)};
}

bool tl_gaze_cover(tl_gaze *gaze, const tl_grid *grid, tl_block block, tl_indices *chunks) {
    if (memcmp(&block, &gaze->block, sizeof block) == 0 && !tl_grid_has_recut(grid, block)) {
        return true;
    }
    if (!tl_grid_gather(grid, block, chunks)) {
        return false;
    }
    for (size_t i = 0; i < gaze->watches.count; i++) {
        gaze->watches.items[i].stray = true;
    }
    gaze->strays = (uint32_t)gaze->watches.count;
    gaze->bounds = chunks->count > 0 ? tl_grid_bounds(grid, chunks->items[0]) : (tl_box){0};
    for (size_t i = 0; i < chunks->count; i++) {
        gaze->bounds = join(gaze->bounds, tl_grid_bounds(grid, chunks->items[i]));
        uint32_t number = tl_gaze_watch(gaze, grid->allocator, chunks->items[i]);
        if (number == TL_ABSENT) {
            return false;
        }
        gaze->watches.items[number].stray = false;
        gaze->strays--;
    }
    gaze->block = block;
    return true;
}

// The last takes its place. Replacing an entry of a table needs no memory.
static void remove_watch(tl_gaze *gaze, size_t number) {
    tl_watch *watches = gaze->watches.items;
    size_t last = --gaze->watches.count;
    (void)tl_table_set(&gaze->watch_of, NULL, watches[last].chunk, (uint32_t)number);
    tl_table_remove(&gaze->watch_of, watches[number].chunk);
    watches[number] = watches[last];
}

void tl_gaze_shed_strays(tl_gaze *gaze) {
    for (size_t i = gaze->watches.count; gaze->strays > 0 && i-- > 0;) {
        if (gaze->watches.items[i].stray && gaze->watches.items[i].seen == 0) {
            remove_watch(gaze, i);
            gaze->strays--;
        }
    }
}

// ---- Seatings

static bool add_seating(tl_gaze *gaze, const tl_allocator *allocator, tl_watch *watch) {
    if (gaze->spare_seating != 0) {
        watch->seating = (gaze->spare_seating - 1) & INT32_MAX;
        memcpy(&gaze->spare_seating, &gaze->slots.items[tl_watch_place(watch, 0)],
               sizeof gaze->spare_seating);
        return true;
    }
    size_t places = gaze->slots.count + TL_SEATS;
    watch->seating = gaze->slots.count / TL_SEATS & INT32_MAX;
    return TL_RESERVE_GENTLY(allocator, &gaze->slots, places) &&
           TL_EXTEND(allocator, &gaze->slots, places);
}

bool tl_gaze_see(tl_gaze *gaze, const tl_allocator *allocator, tl_watch *watch, uint64_t bit,
                 uint32_t slot) {
    if (watch->seen == 0 && !add_seating(gaze, allocator, watch)) {
        return false;
    }
    size_t place = tl_watch_place(watch, bit);
    if (slot > UINT16_MAX || gaze->high_slots.count > 0) {
        if (!TL_EXTEND(allocator, &gaze->high_slots, gaze->slots.count)) {
            return false;
        }
        gaze->high_slots.items[place] = (uint8_t)(slot >> 16);
    }
    gaze->slots.items[place] = (uint16_t)slot;
    watch->seen |= TL_BIT(bit);
    return true;
}

void tl_gaze_narrow(tl_gaze *gaze, tl_watch *watch, uint64_t seats) {
    if (watch->seen != 0 && seats == 0) {
        memcpy(&gaze->slots.items[tl_watch_place(watch, 0)], &gaze->spare_seating,
               sizeof gaze->spare_seating);
        gaze->spare_seating = (uint32_t)watch->seating + 1;
    }
    watch->seen = seats;
}

uint32_t tl_gaze_slot_of_seat(const tl_gaze *gaze, uint32_t seat) {
    uint32_t number = tl_table_get(&gaze->watch_of, seat / TL_SEATS);
    const tl_watch *watch = number != TL_ABSENT ? &gaze->watches.items[number] : NULL;
    bool seen = watch != NULL && (watch->seen & TL_BIT(seat % TL_SEATS)) != 0;
    return seen ? tl_gaze_slot(gaze, watch, seat % TL_SEATS) : TL_NO_SLOT;
}
