// Following one thing in a world, and saying which rule made each change. It stands between the
// world and its rules, and looks between one and the next, so it never sees what was undone.
#ifndef TL_CLI_REPLAY_TRACER_H
#define TL_CLI_REPLAY_TRACER_H

#include "cli/replay_where.h"
#include "host/progress.h"
#include "world/journal.h"

typedef struct tl_tracer tl_tracer;

typedef struct tl_tracer_options {
    const tl_where *where; // must outlive the tracer
    FILE *out;             // gets a line for each change
    bool json;             // the lines are the items of a list
    bool tell_start;       // the first tells of the value that there is already
    tl_progress *progress; // optional; wiped before each line
} tl_tracer_options;

// The world must outlive the tracer, and have no other witness.
tl_tracer *tl_tracer_create(tl_world *world, tl_tracer_options options, tl_error *error);
void tl_tracer_destroy(tl_tracer *tracer);

// Call it before each entry of a journal is applied.
void tl_tracer_enter(tl_tracer *tracer, const tl_journal_entry *entry);

// Tells of the last rule's change. TL_NOT_FOUND: the thing was never there, and the error says why.
tl_status tl_tracer_finish(tl_tracer *tracer, tl_error *error);

#endif
