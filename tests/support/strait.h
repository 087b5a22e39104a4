// Two scenes of the sample game, with rules in C: main, and the isle.
#ifndef TESTS_STRAIT_H
#define TESTS_STRAIT_H

#include "support/sample.h"

#include <tellus/scene.h>

#define STRAIT_ISLE "isle"

// With the rules of both, for a snapshot to fill or to be main. The allocator may be NULL.
tl_world *strait_blank(const tl_allocator *allocator);
tl_world *strait_isle(const tl_allocator *allocator);

// Logs an account in, with an avatar and a rock that have every sort of state.
tl_player strait_outfit(tl_world *world, uint64_t account, tl_random *random);

#endif
