// The parts of a snapshot, each with its writer and its reader. A reader takes nothing on trust:
// what breaks a rule fails the bit reader, or comes back as an error.
#ifndef TL_STORE_PARTS_H
#define TL_STORE_PARTS_H

#include "base/error.h"
#include "wire/bits.h"
#include "world/data_wire.h"
#include "world/world.h"

static inline void tl_write_signed(tl_writer *writer, int64_t value) {
    tl_write_count(writer, tl_zigzag(value));
}

// Fails beyond `most` either way.
static inline int64_t tl_read_signed(tl_reader *reader, int64_t most) {
    return tl_unzigzag(tl_read_count(reader, tl_zigzag(most)));
}

// Whether an entity or a timer can have this id: one of another scene's, or one that has been
// given.
static inline bool tl_id_is_given(uint64_t id, uint64_t last) {
    return id != 0 && (id <= last || id >> 48 != last >> 48);
}

void tl_save_entities(const tl_world *world, tl_writer *writer);
tl_status tl_load_entities(tl_world *world, tl_reader *reader, tl_error *error);

void tl_save_players(const tl_world *world, tl_writer *writer); // and their waiting commands
tl_status tl_load_players(tl_world *world, tl_reader *reader, tl_error *error);

void tl_save_data(const tl_world *world, tl_writer *writer); // after all that can hold any
tl_status tl_load_data(tl_world *world, tl_reader *reader, tl_error *error);

void tl_save_outside(const tl_world *world, tl_writer *writer); // last, and with its own data
tl_status tl_load_outside(tl_world *world, tl_reader *reader, tl_error *error);

#endif
