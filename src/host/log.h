// Lines for the operator. They are rationed, so that no client or script can fill a disk.
#ifndef TL_HOST_LOG_H
#define TL_HOST_LOG_H

#include "base/error.h"

#include <stdio.h>

enum {
    TL_LOG_BURST = 1000,
    TL_LOG_LINES_PER_SECOND = 50,
};

typedef struct tl_log {
    FILE *stream;
    bool unrationed; // for a run with an end, whose every line matters
    uint32_t spent;  // of the burst
    uint64_t left_out;
} tl_log;

// Writes the time and one line of printable text, whatever went into it.
void tl_log_line(tl_log *log, const char *format, ...) TL_PRINTF(2);

// Call once a second, and before letting go of the log. Says how many lines were left out.
void tl_log_replenish(tl_log *log);

#endif
