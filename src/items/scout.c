#include "items/scout.h"

#include "items/line.h"

enum {
    CACHE_LINE = 64,
    UNIT_SIZE = sizeof(tl_unit) + 2 * sizeof(tl_portal) + sizeof(tl_piece), // most are no larger
};

// Turns ahead at which each link of the chain is fetched.
enum {
    UNIT_AHEAD = 18,
    NEIGHBOURS_AHEAD = 12,
    LINES_AHEAD = 7,
    ITEMS_AHEAD = 2,
};

// GCC discards a function that does nothing but prefetch, unless it has a side effect.
static inline void fetch_byte(const void *byte) {
    __builtin_prefetch(byte);
    __asm__ volatile("");
}

// A block seldom starts where a cache line does, so its last byte may lie in one more.
static inline void fetch(const void *block, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE) {
        fetch_byte((const char *)block + at);
    }
    fetch_byte((const char *)block + size - 1);
}

static inline const tl_line *line_of(const tl_unit *unit) {
    return unit != NULL && unit->self.type->handler->track != NULL ? unit->pieces->line : NULL;
}

static inline void fetch_line(const tl_line *line) {
    if (line != NULL) {
        fetch(line, offsetof(tl_line, district));
    }
}

typedef enum stretch {
    FRONT,
    BACK,
    WHOLE,
} stretch;

static inline void fetch_items(const tl_line *line, stretch part) {
    for (int side = 0; line != NULL && side < TL_LANES; side++) {
        const tl_belt_lane *lane = &line->ways[side].lane;
        if (lane->count > 0 && part == WHOLE) {
            fetch(lane->parcels, (size_t)lane->count * sizeof(tl_parcel));
        } else if (lane->count > 0) {
            fetch_byte(lane->parcels + (part == BACK ? lane->count : 0));
        }
    }
}

static inline void fetch_waiter(const tl_bell *bell) {
    if (bell->first != NULL) {
        fetch_byte(bell->first);
    }
}

static inline void fetch_for_track(const tl_line *own, int link) {
    if (link == 0) {
        fetch_line(own);
    } else if (link == 1) {
        fetch_items(own, FRONT);
        fetch_line(own->next);
    } else if (own->next != NULL) {
        fetch_items(own->next, BACK);
        fetch_waiter(&own->next->more);
    }
}

static inline void fetch_neighbour(const tl_unit *other, int link) {
    const tl_line *line = link > 0 ? line_of(other) : NULL;
    if (link == 0) {
        fetch(other, UNIT_SIZE);
    } else if (link == 1) {
        fetch_line(line);
        fetch_waiter(&other->more);
        fetch_waiter(&other->room);
    } else if (line != NULL) {
        fetch_items(line, WHOLE);
        fetch_waiter(&line->more);
    }
}

// A track that acts has to do with its own line and the next, and others with their neighbours.
static inline void fetch_link(const tl_unit *unit, int link) {
    const tl_line *own = line_of(unit);
    if (own != NULL) {
        fetch_for_track(own, link);
        return;
    }
    if (unit != NULL && link == 0) {
        fetch_waiter(&unit->more);
        fetch_waiter(&unit->room);
    }
    for (int i = 0; unit != NULL && i < unit->self.type->port_count; i++) {
        if (unit->ports[i].other != NULL) {
            fetch_neighbour(unit->ports[i].other, link);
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
        fetch_byte(&scout->factory->units[slot]);
    }
    const tl_unit *unit = unit_ahead(scout, UNIT_AHEAD);
    if (unit != NULL) {
        fetch(unit, UNIT_SIZE);
    }
    fetch_link(unit_ahead(scout, NEIGHBOURS_AHEAD), 0);
    fetch_link(unit_ahead(scout, LINES_AHEAD), 1);
    fetch_link(unit_ahead(scout, ITEMS_AHEAD), 2);
}

tl_scout tl_scout_start(const tl_factory *factory) {
    tl_scout scout = {.factory = factory};
    for (int i = 0; i < TL_SCOUTED; i++) {
        scout.slots[i] = next_awake(&scout);
    }
    return scout;
}
