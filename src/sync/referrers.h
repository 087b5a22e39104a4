// For each entity, the entities that refer to it in fields that are sent. When one enters or leaves
// a view, only these have to be looked at again.
#ifndef TL_SYNC_REFERRERS_H
#define TL_SYNC_REFERRERS_H

#include "world/world.h"

// One reference. Links are named by one more than their index, so that 0 is none.
typedef struct tl_backlink {
    tl_entity target;
    uint32_t record; // that holds the reference
    uint32_t next;   // with the same target
    uint32_t previous;
    uint32_t sibling; // the record's next; or the next spare link
} tl_backlink;

// All zero is empty.
typedef struct tl_referrers {
    TL_ARRAY(tl_backlink) links;
    tl_table first_to;     // by target
    tl_indices first_from; // by record
    uint32_t spare;
} tl_referrers;

// Takes in the references that a record now holds. False when memory runs out.
bool tl_referrers_update(tl_referrers *referrers, const tl_world *world, uint32_t record);
void tl_referrers_free(tl_referrers *referrers, const tl_allocator *allocator);

// The first link to a target, or the one after `previous`; or NULL.
const tl_backlink *tl_referrers_next(const tl_referrers *referrers, tl_entity target,
                                     const tl_backlink *previous);

#endif
