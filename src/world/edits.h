// Single cells on the wire: whole, or for a sequence, as edits to an older one.
#ifndef TL_WORLD_EDITS_H
#define TL_WORLD_EDITS_H

#include "wire/bits.h"
#include "world/type.h"

// How entities are named in a stream, which depends on whom it is for. Where a function takes
// NULL instead, they are named by their ids.
typedef struct tl_naming {
    void *context;
    void (*write)(void *context, tl_writer *writer, tl_entity entity);
    tl_entity (*read)(void *context, tl_reader *reader);
} tl_naming;

void tl_write_entity(tl_writer *writer, tl_entity entity, const tl_naming *naming);
tl_entity tl_read_entity(tl_reader *reader, const tl_naming *naming);

void tl_cell_write(tl_writer *writer, const tl_format *format, tl_cell cell,
                   const tl_naming *naming);
void tl_edits_write(tl_writer *writer, const tl_format *format, const tl_blob *before,
                    const tl_blob *after);

// These return false when memory runs out. Whatever breaks the format's rules fails the reader.
// Either way the cell is left fit to be released.
bool tl_cell_read(tl_reader *reader, tl_pool *pool, const tl_format *format,
                  const tl_naming *naming, tl_cell *cell);
bool tl_edits_read(tl_reader *reader, tl_pool *pool, const tl_format *format, const tl_blob *before,
                   tl_cell *cell);

#endif
