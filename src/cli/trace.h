// A recording of things that move, read from CSV as people and spreadsheets save it.
// docs/benchmarks.md describes the format.
#ifndef TL_CLI_TRACE_H
#define TL_CLI_TRACE_H

#include "base/memory.h"

enum {
    TL_TRACE_MAX_METRES = 10000000, // from the origin, along each axis
};

typedef struct tl_trace_row {
    int64_t tick;
    const char *id; // not terminated
    uint32_t id_size;
    uint32_t line;
    int32_t x, y, z; // centimetres
    int32_t facing;  // 256ths of a turn
} tl_trace_row;

typedef struct tl_trace {
    TL_ARRAY(tl_trace_row) rows; // at least one; by tick, then by id, and no two alike in both
    uint64_t gaps;               // places where the tick rises by more than one
    char *text;                  // that the ids point into
} tl_trace;

// Whether or not this succeeds, call tl_trace_free. An error names the line, but not the file.
tl_status tl_trace_load(tl_trace *trace, const char *path, tl_error *error);
void tl_trace_free(tl_trace *trace);

// Shorter ids come first, which puts whole numbers in their order.
int tl_trace_compare_ids(const tl_trace_row *a, const tl_trace_row *b);

#endif
