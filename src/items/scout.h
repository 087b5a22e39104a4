// A large factory does not fit in the cache, and each act follows a chain of pointers: from its
// slot to its structure, the neighbours, their lines and the items on them. So a scout goes ahead
// of the acts, and fetches one link of that chain for each of several that are still to come.
#ifndef TL_ITEMS_SCOUT_H
#define TL_ITEMS_SCOUT_H

#include "items/factory.h"

enum {
    TL_SCOUTED = 32 // slots ahead
};

typedef struct tl_scout {
    const tl_factory *factory;
    size_t word;
    uint64_t bits;              // of that word, which it has yet to visit
    uint32_t slots[TL_SCOUTED]; // a ring of those that it has, or UINT32_MAX beyond the last
    uint32_t oldest;
} tl_scout;

tl_scout tl_scout_start(const tl_factory *factory);
void tl_scout_advance(tl_scout *scout);

// Call it before a slot acts.
static inline void tl_scout_keep_ahead(tl_scout *scout, uint32_t slot) {
    while (scout->slots[scout->oldest] <= slot) {
        tl_scout_advance(scout);
    }
}

#endif
