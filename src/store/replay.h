// Journal entries, done to a world again.
#ifndef TL_STORE_REPLAY_H
#define TL_STORE_REPLAY_H

#include "world/journal.h"

// Reads the outcomes that follow an entry, and has the world's rules meet them. The world may be
// NULL, to pass over them. False when memory runs out.
bool tl_replay_take_outcomes(tl_world *world, tl_reader *reader);

// Applies a step or whatever entered the world, or checks a hash. `recorded` is the
// schema that the entry was made under. A step leaves its changes for the caller to clear.
// TL_STALE: the world is not as it was, so that the entry cannot be applied or its hash differs.
tl_status tl_replay_apply(tl_world *world, const tl_schema *recorded, const tl_journal_entry *entry,
                          tl_error *error);

#endif
