#include "items/scout.h"

#include "items/line.h"

enum {
    CACHE_LINE = 64,
    UNIT_SIZE = 4 * CACHE_LINE, // which most do not pass
};

// GCC discards a loop that does nothing but prefetch, unless it has a side effect.
static inline void fetch(const void *block, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE) {
        __builtin_prefetch((const char *)block + at);
        __asm__ volatile("");
    }
}

static inline const tl_line *line_of(const tl_unit *unit) {
    return unit != NULL && unit->self.type->handler->track != NULL ? unit->pieces->line : NULL;
}

static inline void fetch_line(const tl_line *line) {
    if (line != NULL) {
        fetch(line, offsetof(tl_line, district));
    }
}

static inline void fetch_items(const tl_line *line) {
    for (int side = 0; line != NULL && side < TL_LANES; side++) {
        const tl_belt_lane *lane = &line->ways[side].lane;
        if (lane->count > 0) {
            fetch(lane->parcels, 1);
            fetch(lane->parcels + lane->count, 1);
        }
    }
}

// A track that acts has to do with its own line and the next, and others with their neighbours.
static void fetch_link(const tl_unit *unit, int link) {
    const tl_line *own = line_of(unit);
    if (own != NULL) {
        fetch_line(link == 0 ? own : link == 1 ? own->next : NULL);
        fetch_items(link == 1 ? own : link == 2 ? own->next : NULL);
        return;
    }
    for (int i = 0; unit != NULL && i < unit->self.type->port_count; i++) {
        const tl_unit *other = unit->ports[i].other;
        if (link == 0 && other != NULL) {
            fetch(other, UNIT_SIZE);
        } else if (link == 1) {
            fetch_line(line_of(other));
        } else if (link == 2) {
            fetch_items(line_of(other));
        }
    }
}

static uint32_t next_awake(tl_scout *scout) {
    const tl_factory *factory = scout->factory;
    while (scout->bits == 0) {
        if (scout->word * 64 >= factory->slot_count) {
            return UINT32_MAX;
        }
        scout->bits = factory->agenda.awake[scout->word++];
    }
    uint32_t slot = (uint32_t)(scout->word - 1) * 64 + (uint32_t)__builtin_ctzll(scout->bits);
    scout->bits &= scout->bits - 1;
    return slot;
}

static const tl_unit *unit_ahead(const tl_scout *scout, uint32_t turns) {
    uint32_t slot = scout->slots[(scout->oldest + turns) % TL_SCOUTED];
    return slot < scout->factory->slot_count ? scout->factory->units[slot] : NULL;
}

void tl_scout_advance(tl_scout *scout) {
    uint32_t slot = next_awake(scout);
    scout->slots[scout->oldest] = slot;
    scout->oldest = (scout->oldest + 1) % TL_SCOUTED;
    if (slot != UINT32_MAX) {
        fetch(&scout->factory->units[slot], 1);
    }
    const tl_unit *unit = unit_ahead(scout, 12);
    if (unit != NULL) {
        fetch(unit, UNIT_SIZE);
    }
    fetch_link(unit_ahead(scout, 8), 0);
    fetch_link(unit_ahead(scout, 4), 1);
    fetch_link(unit_ahead(scout, 1), 2);
}

tl_scout tl_scout_start(const tl_factory *factory) {
    tl_scout scout = {.factory = factory};
    for (int i = 0; i < TL_SCOUTED; i++) {
        scout.slots[i] = next_awake(&scout);
    }
    return scout;
}
