// The atlas: the messages that tell of each plane's tile grid, written once for all its viewers.
#ifndef TL_SYNC_ATLAS_H
#define TL_SYNC_ATLAS_H

#include "base/memory.h"
#include "wire/bits.h"

typedef struct tl_chart {
    tl_writer whole; // empty until a viewer needs it, and again when the grid changes
    tl_writer edits; // of the tick `changed`; empty if only the whole will do
    uint64_t changed;
} tl_chart;

typedef TL_ARRAY(tl_chart) tl_atlas; // by plane, as far as has been needed

// The grid that a client holds. All zero is none.
typedef struct tl_charted {
    uint32_t plane; // plus one
    size_t room;    // bytes of edits that it may be sent, before it is sent the whole again
} tl_charted;

struct tl_clerk;
struct tl_server;
struct tl_viewer;

// Takes in the tick's changes, and writes the messages that viewers will need. It comes before any
// viewer's turn, and on every tick.
void tl_atlas_update(struct tl_server *server);

// Brings a viewer up to date, once its eye is.
tl_status tl_atlas_post(struct tl_clerk *clerk, struct tl_viewer *viewer, tl_error *error);

void tl_atlas_free(struct tl_server *server); // which leaves it empty

#endif
