// How far long work has come, on one line of a terminal that is redrawn and at last wiped:
//
//     Replaying  [########............]  41%  12 s left
#ifndef TL_HOST_PROGRESS_H
#define TL_HOST_PROGRESS_H

#include <stdio.h>
#include <tellus/base.h>

// All zero shows nothing, and so does NULL. It is for one thread.
typedef struct tl_progress {
    FILE *terminal;   // or NULL
    const char *task; // ASCII
    double began;     // the task
    double due;       // the next drawing
    bool shown;
} tl_progress;

// Unless `stream` is a terminal, nothing will ever be written. Nor will it in the first moments, or
// for $TELLUS_PROGRESS_DELAY seconds, so short work is quiet.
tl_progress tl_progress_begin(FILE *stream);

// Call it as often as you like. `task` must last: "Replaying". A `total` of zero is an unknown one,
// for which the seconds so far are shown.
void tl_progress_show(tl_progress *progress, const char *task, uint64_t done, uint64_t total);

// Call before anything else is written to the terminal, and at the end.
void tl_progress_wipe(tl_progress *progress);

#endif
