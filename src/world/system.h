// A world's native systems, and the streams in which they are saved.
#ifndef TL_WORLD_SYSTEM_H
#define TL_WORLD_SYSTEM_H

#include "wire/bits.h"

#include <tellus/system.h>

typedef struct tl_systems {
    tl_system items[TL_MAX_SYSTEMS]; // by name
    int count;
} tl_systems;

tl_status tl_systems_tick(const tl_systems *systems, tl_error *error);

// Returns the last failure, or else the tick's `outcome` so far.
tl_status tl_systems_review(const tl_systems *systems, tl_status outcome, tl_error *error);

// These fold the systems into a hash, which they leave as it is if there are none.
uint64_t tl_systems_hash(const tl_systems *systems, uint64_t hash);
uint64_t tl_systems_sample(const tl_systems *systems, uint64_t hash);
uint64_t tl_systems_weigh(const tl_systems *systems);

// One system's state, in whole bytes.
void tl_system_write(const tl_system *system, tl_writer *writer);
tl_status tl_system_read(const tl_system *system, tl_reader *reader, tl_error *error);

#endif
