// Lines for the operator. They are rationed, so that no client or script can fill a disk.
#ifndef TL_HOST_LOG_H
#define TL_HOST_LOG_H

#include "base/error.h"
#include "host/progress.h"

#include <stdio.h>

enum {
    TL_LOG_BURST = 1000,
    TL_LOG_LINES_PER_SECOND = 50,
};

typedef struct tl_log {
    FILE *stream;
    bool json;             // each line is an object, with "time", "level", "source" and "message"
    const char *source;    // one lower-case word; NULL is "server"
    const char *scene;     // that the lines are of, unless that is main; it must last
    tl_progress *progress; // optional: one on the same stream and thread, to be wiped for each line
    bool unrationed;       // for a run with an end, whose every line matters
    uint32_t spent;        // of the burst
    uint64_t left_out;
} tl_log;

// A log with the same stream, format and scene, and a full ration of its own. Each thread needs
// one.
tl_log tl_log_branch(const tl_log *log, const char *source);

// Each writes the time and one line of printable text, whatever went into it. Only JSON shows the
// level, which for the first is "info".
void tl_log_line(tl_log *log, const char *format, ...) TL_PRINTF(2);
void tl_log_warning(tl_log *log, const char *format, ...) TL_PRINTF(2);
void tl_log_error(tl_log *log, const char *format, ...) TL_PRINTF(2);

// Call once a second, and before letting go of the log. Says how many lines were left out.
void tl_log_replenish(tl_log *log);

#endif
