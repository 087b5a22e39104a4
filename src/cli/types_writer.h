// A schema as TypeScript: each value as the web client gives it, or takes it.
#ifndef TL_CLI_TYPES_WRITER_H
#define TL_CLI_TYPES_WRITER_H

#include <stdio.h>
#include <tellus/schema.h>

// Writes a module that imports nothing. The caller checks the stream at the end.
tl_status tl_write_types(FILE *out, const tl_schema *schema, tl_error *error);

#endif
