// The wander workload, the twin of bench/workload.mjs. Lengths are centimetres.
#ifndef TL_CLI_WANDER_H
#define TL_CLI_WANDER_H

#include "cli/bench_check.h"

enum {
    TL_WANDER_TICK_RATE = 20,
    TL_WANDER_HP_VALUES = 1024,
    TL_WANDER_KIND_VALUES = 256,
};

// Entities below `movers` move. Entities below `viewers` also carry a viewer.
typedef struct tl_wander_case {
    const char *name;
    uint32_t entities;
    uint32_t movers;
    uint32_t viewers;
    int32_t side;
    int32_t radius;
    uint32_t bystanders; // further entities, which never change and which nobody sees

    // Ways in which a real game is less kind.
    bool mingled; // the bystanders are spawned among the others, not after them
    bool owned;   // each viewer owns its avatar
    bool unalike; // each first sees only what is near, and so has its own order of slots
} tl_wander_case;

const tl_wander_case *tl_wander_find_case(const char *name); // or NULL

typedef struct tl_wander {
    const tl_wander_case *spec;
    tl_sighting *entities;
    uint32_t *hits; // the entities whose hp changed in the last step
    uint32_t hit_count;

    // Private.
    struct tl_wanderer *movers;
    uint32_t random;
    int32_t cosines[256];
    uint32_t *cell_starts;
    struct tl_spot *spots;
} tl_wander;

// Whether or not this succeeds, call tl_wander_free.
tl_status tl_wander_start(tl_wander *wander, const tl_wander_case *spec, tl_error *error);
void tl_wander_free(tl_wander *wander);

void tl_wander_step(tl_wander *wander);
uint32_t tl_wander_checksum(const tl_wander *wander);

bool tl_wander_sees(const tl_wander *wander, uint32_t viewer, uint32_t entity);

// The movers within the radius of each viewer, summed over the viewers.
uint64_t tl_wander_count_updates(tl_wander *wander);

#endif
