// Two worlds that should stay alike, and the search for what differs. Kinds, fields and planes are
// matched by name, and a field that only one has is no difference.
#ifndef TL_CLI_REPLAY_PAIR_H
#define TL_CLI_REPLAY_PAIR_H

#include "cli/replay_where.h"

typedef struct tl_pair tl_pair;

// The worlds must outlive the pair, and have no other witness.
tl_pair *tl_pair_create(tl_world *first, tl_world *second, tl_error *error);
void tl_pair_destroy(tl_pair *pair);

// Has the next comparison read everything, as the first does. A migration needs that.
void tl_pair_doubt_all(tl_pair *pair);

typedef struct tl_difference {
    uint64_t subjects; // that differ
    uint64_t compared; // subjects that were read
    tl_where where;    // in the first: entities by id, then players, timers, planes and the world
} tl_difference;

// Reads only what either world has written since the last comparison, so it must be called before
// their changes are cleared.
tl_status tl_pair_compare(tl_pair *pair, tl_difference *difference, tl_error *error);

#endif
