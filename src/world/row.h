// A row: one cell for each field of a part, such as an entity's public fields or a command's
// arguments. A row holds a reference to each of its blobs.
#ifndef TL_WORLD_ROW_H
#define TL_WORLD_ROW_H

#include "world/edits.h"
#include "world/schema.h"

// The arguments of a message, from a value for each. None is a field's initial value.
tl_status tl_row_make(tl_pool *pool, const tl_plan *plan, const tl_value *values, tl_cell *row,
                      tl_error *error);
void tl_row_values(const tl_part *part, const tl_cell *row, tl_value *values);
void tl_row_release(tl_pool *pool, const tl_part *part, const tl_cell *row);

// A row of its own, from the pool, that shares the blobs of `row`; or NULL.
tl_cell *tl_row_copy(tl_pool *pool, const tl_part *part, const tl_cell *row);
void tl_row_destroy(tl_pool *pool, const tl_part *part, tl_cell *copy);

// A bit for each field that differs, by its number in the shape.
uint64_t tl_row_differences(const tl_part *part, const tl_cell *a, const tl_cell *b);
uint64_t tl_row_hash(const tl_part *part, const tl_cell *row);

void tl_row_write(tl_writer *writer, const tl_part *part, const tl_cell *row,
                  const tl_naming *naming);

// For a part without references. `costs`, unless NULL, gets the bits of each place in the row.
void tl_row_write_delta(tl_writer *writer, const tl_part *part, const tl_cell *before,
                        const tl_cell *after, uint32_t *costs);

// After a failure there is nothing to release.
tl_status tl_row_read(tl_reader *reader, tl_pool *pool, const tl_part *part,
                      const tl_naming *naming, tl_cell *row, tl_error *error);
tl_status tl_row_read_delta(tl_reader *reader, tl_pool *pool, const tl_part *part,
                            const tl_cell *before, tl_cell *row, tl_error *error);

#endif
