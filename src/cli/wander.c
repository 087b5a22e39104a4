#include "cli/wander.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <math.h>
#include <string.h>

enum {
    FINE = 256, // parts of a centimetre in which a mover keeps its place
    ENTITIES_PER_HIT = 200,
};

typedef struct tl_wanderer {
    int32_t fine_x, fine_y;
    int32_t speed; // a second
} tl_wanderer;

typedef struct tl_spot {
    int32_t x, y;
} tl_spot;

static const tl_wander_case cases[] = {
    {"small", 10000, 2000, 100, 204800, .radius = 10000},
    {"large", 100000, 20000, 1000, 204800, .radius = 10000},
    {"huge", 1000000, 200000, 10000, 647600, .radius = 10000},
    {"crowd", 1000, 1000, 1000, 10000, .radius = 15000},
};

const tl_wander_case *tl_wander_find_case(const char *name) {
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        if (strcmp(name, cases[i].name) == 0) {
            return &cases[i];
        }
    }
    return NULL;
}

// xorshift32, reduced to 0 to `bound` - 1.
static int32_t draw(tl_wander *wander, int32_t bound) {
    wander->random ^= wander->random << 13;
    wander->random ^= wander->random >> 17;
    wander->random ^= wander->random << 5;
    return (int32_t)(wander->random % (uint32_t)bound);
}

// For counting, the world is cut into cells as wide as the radius, with a border of empty ones.
static size_t columns_of(const tl_wander_case *spec) {
    return (size_t)(spec->side / spec->radius) + 3;
}

static size_t cell_of(const tl_wander_case *spec, const tl_sighting *entity) {
    size_t row = (size_t)(entity->y / spec->radius) + 1;
    size_t column = (size_t)(entity->x / spec->radius) + 1;
    return row * columns_of(spec) + column;
}

static void place(tl_wander *wander, uint32_t index) {
    tl_sighting *entity = &wander->entities[index];
    entity->x = draw(wander, wander->spec->side);
    entity->y = draw(wander, wander->spec->side);
    entity->facing = (uint8_t)draw(wander, 256);
    entity->hp = (uint16_t)draw(wander, TL_WANDER_HP_VALUES);
    entity->kind = (uint8_t)draw(wander, TL_WANDER_KIND_VALUES);
    if (index < wander->spec->movers) {
        wander->movers[index] = (tl_wanderer){
            .fine_x = entity->x * FINE + FINE / 2,
            .fine_y = entity->y * FINE + FINE / 2,
            .speed = 150 + draw(wander, 451),
        };
    }
}

tl_status tl_wander_start(tl_wander *wander, const tl_wander_case *spec, tl_error *error) {
    size_t cells = columns_of(spec) * columns_of(spec);
    *wander = (tl_wander){
        .spec = spec,
        .entities = tl_allocate(NULL, spec->entities, sizeof(tl_sighting)),
        .hits = tl_allocate(NULL, spec->entities / ENTITIES_PER_HIT, sizeof(uint32_t)),
        .hit_count = spec->entities / ENTITIES_PER_HIT,
        .movers = tl_allocate(NULL, spec->movers, sizeof(tl_wanderer)),
        .random = 12345,
        .cell_starts = tl_allocate(NULL, cells + 1, sizeof(uint32_t)),
        .spots = tl_allocate(NULL, spec->movers, sizeof(tl_spot)),
    };
    if (wander->entities == NULL || wander->hits == NULL || wander->movers == NULL ||
        wander->cell_starts == NULL || wander->spots == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    for (int facing = 0; facing < 256; facing++) {
        wander->cosines[facing] = (int32_t)floor(FINE * cos(facing * M_PI / 128) + 0.5);
    }
    for (uint32_t i = 0; i < spec->entities; i++) {
        place(wander, i);
    }
    return TL_OK;
}

void tl_wander_free(tl_wander *wander) {
    tl_free(NULL, wander->entities);
    tl_free(NULL, wander->hits);
    tl_free(NULL, wander->movers);
    tl_free(NULL, wander->cell_starts);
    tl_free(NULL, wander->spots);
}

// A mover veers a little and walks on, or turns round at the edge.
static void walk(tl_wander *wander, tl_sighting *entity, tl_wanderer *mover) {
    int32_t edge = wander->spec->side * FINE;
    int32_t facing = (entity->facing + draw(wander, 7) - 3) & 255;
    int32_t cosine = wander->cosines[facing];
    int32_t sine = wander->cosines[(facing - 64) & 255];
    int32_t x = mover->fine_x + mover->speed * cosine / TL_WANDER_TICK_RATE;
    int32_t y = mover->fine_y + mover->speed * sine / TL_WANDER_TICK_RATE;
    if (x < 0 || x >= edge || y < 0 || y >= edge) {
        entity->facing = (uint8_t)(facing + 128);
        return;
    }
    mover->fine_x = x;
    mover->fine_y = y;
    entity->facing = (uint8_t)facing;
    entity->x = x / FINE;
    entity->y = y / FINE;
}

void tl_wander_step(tl_wander *wander) {
    for (uint32_t i = 0; i < wander->spec->movers; i++) {
        walk(wander, &wander->entities[i], &wander->movers[i]);
    }
    for (uint32_t i = 0; i < wander->hit_count; i++) {
        wander->hits[i] = (uint32_t)draw(wander, (int32_t)wander->spec->entities);
        tl_sighting *hit = &wander->entities[wander->hits[i]];
        int32_t hp = hit->hp + 1 + draw(wander, TL_WANDER_HP_VALUES - 1);
        hit->hp = (uint16_t)(hp % TL_WANDER_HP_VALUES);
    }
}

uint32_t tl_wander_checksum(const tl_wander *wander) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < wander->spec->entities; i++) {
        const tl_sighting *entity = &wander->entities[i];
        sum =
            sum * 31 + (uint32_t)(entity->x + entity->y * 3 + entity->facing * 5 + entity->hp * 7);
    }
    return sum;
}

static bool is_within(const tl_sighting *viewer, int32_t x, int32_t y, int64_t radius) {
    int64_t across = x - viewer->x;
    int64_t along = y - viewer->y;
    return across * across + along * along <= radius * radius;
}

bool tl_wander_sees(const tl_wander *wander, uint32_t viewer, uint32_t entity) {
    const tl_sighting *seen = &wander->entities[entity];
    return is_within(&wander->entities[viewer], seen->x, seen->y, wander->spec->radius);
}

static void sort_movers_into_cells(tl_wander *wander) {
    const tl_wander_case *spec = wander->spec;
    size_t cells = columns_of(spec) * columns_of(spec);
    uint32_t *starts = wander->cell_starts;
    memset(starts, 0, (cells + 1) * sizeof *starts);
    for (uint32_t i = 0; i < spec->movers; i++) {
        starts[cell_of(spec, &wander->entities[i])]++;
    }
    for (size_t cell = 1; cell <= cells; cell++) {
        starts[cell] += starts[cell - 1];
    }
    for (uint32_t i = 0; i < spec->movers; i++) {
        const tl_sighting *mover = &wander->entities[i];
        wander->spots[--starts[cell_of(spec, mover)]] = (tl_spot){mover->x, mover->y};
    }
}

uint64_t tl_wander_count_updates(tl_wander *wander) {
    const tl_wander_case *spec = wander->spec;
    size_t columns = columns_of(spec);
    uint64_t updates = 0;
    sort_movers_into_cells(wander);
    for (uint32_t i = 0; i < spec->viewers; i++) {
        const tl_sighting *viewer = &wander->entities[i];
        size_t home = cell_of(spec, viewer);
        for (size_t middle = home - columns; middle <= home + columns; middle += columns) {
            uint32_t end = wander->cell_starts[middle + 2];
            for (uint32_t at = wander->cell_starts[middle - 1]; at < end; at++) {
                updates +=
                    is_within(viewer, wander->spots[at].x, wander->spots[at].y, spec->radius);
            }
        }
    }
    return updates;
}
