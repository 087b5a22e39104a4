// The sample world, under rules that use every sort of state, and nothing but the world.
#ifndef TESTS_MEDDLING_H
#define TESTS_MEDDLING_H

#include "support/sample.h"

// With `limits`, the tick rule is now and then stopped, as if by one. Without, a journal says when.
tl_world *meddling_blank(uint64_t seed, tl_random *limits); // for a snapshot to fill
tl_world *meddling_begin(uint64_t seed, tl_random *limits);

// Players come, go and send commands, and the world steps.
void meddling_tick(tl_world *world, tl_random *random);

#endif
