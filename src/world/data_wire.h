// A table of plain data as whole bytes, for snapshots and for letters. docs/format.md has the
// layout.
#ifndef TL_WORLD_DATA_WIRE_H
#define TL_WORLD_DATA_WIRE_H

#include "wire/bits.h"

#include <tellus/data.h>

// The table may be zero for none. The stream must be at a whole byte.
void tl_save_table(const tl_world *world, tl_data table, tl_writer *writer);

// Adds to the table. What breaks a rule fails the reader, or comes back as an error.
tl_status tl_load_table(tl_world *world, tl_data table, tl_reader *reader, tl_error *error);

#endif
