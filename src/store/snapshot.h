// All of a world's state as bytes, which are the same on every platform. See docs/format.md.
#ifndef TL_STORE_SNAPSHOT_H
#define TL_STORE_SNAPSHOT_H

#include "wire/bits.h"

#include <tellus/world.h>

// Between ticks. It replaces what the writer holds, which must have an allocator.
tl_status tl_snapshot_write(const tl_world *world, tl_writer *snapshot, tl_error *error);

// Into a world that is new, and has the schema of the one that was written. No rule runs. After a
// failure the world is fit only to be destroyed.
tl_status tl_snapshot_read(tl_world *world, tl_bytes snapshot, tl_error *error);

// Whether writing or hashing all of a world takes no more than a few milliseconds.
bool tl_world_is_small(const tl_world *world);

#endif
