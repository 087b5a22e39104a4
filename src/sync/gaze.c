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
    size_t places = ((size_t)number + 1) * TL_SEATS;
    if (!TL_RESERVE(allocator, &gaze->watches, (size_t)number + 1) ||
        !TL_EXTEND(allocator, &gaze->slots, places) ||
        (gaze->high_slots.count > 0 && !TL_EXTEND(allocator, &gaze->high_slots, places)) ||
        !tl_table_set(&gaze->watch_of, allocator, chunk, number)) {
        return TL_ABSENT;
    }
    gaze->watches.items[gaze->watches.count++] = (tl_watch){.chunk = chunk, .stray = true};
    gaze->strays++;
    return number;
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
    for (size_t i = 0; i < chunks->count; i++) {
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
    memmove(&gaze->slots.items[number * TL_SEATS], &gaze->slots.items[last * TL_SEATS],
            TL_SEATS * sizeof *gaze->slots.items);
    if (gaze->high_slots.count > 0) {
        memmove(&gaze->high_slots.items[number * TL_SEATS],
                &gaze->high_slots.items[last * TL_SEATS], TL_SEATS);
    }
}

void tl_gaze_shed_strays(tl_gaze *gaze) {
    for (size_t i = gaze->watches.count; gaze->strays > 0 && i-- > 0;) {
        if (gaze->watches.items[i].stray && gaze->watches.items[i].seen == 0) {
            remove_watch(gaze, i);
            gaze->strays--;
        }
    }
}

bool tl_gaze_set_slot(tl_gaze *gaze, const tl_allocator *allocator, size_t place, uint32_t slot) {
    if (slot > UINT16_MAX || gaze->high_slots.count > 0) {
        if (!TL_EXTEND(allocator, &gaze->high_slots, gaze->slots.count)) {
            return false;
        }
        gaze->high_slots.items[place] = (uint8_t)(slot >> 16);
    }
    gaze->slots.items[place] = (uint16_t)slot;
    gaze->watches.items[place / TL_SEATS].seen |= TL_BIT(place % TL_SEATS);
    return true;
}

uint32_t tl_gaze_slot_of_seat(const tl_gaze *gaze, uint32_t seat) {
    uint32_t number = tl_table_get(&gaze->watch_of, seat / TL_SEATS);
    if (number == TL_ABSENT || !(gaze->watches.items[number].seen & TL_BIT(seat % TL_SEATS))) {
        return TL_NO_SLOT;
    }
    return tl_gaze_slot(gaze, (size_t)number * TL_SEATS + seat % TL_SEATS);
}
