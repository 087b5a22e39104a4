// Makes one snapshot at a time for a scribe, on a thread of its own.
//
// Given a world's bytes, it only packs them. Given none, it gets the world by playing the archive
// back from its last snapshot, so a world of any size is saved with no pause of the tick. A fork
// would be quicker, but the page faults that follow it hold a busy tick up for far longer.
#ifndef TL_HOST_DARKROOM_H
#define TL_HOST_DARKROOM_H

#include "host/scribe.h"

#include <stdatomic.h>
#include <tellus/world.h>
#include <uv.h>

// The caller fills in the first two members, zeroes the rest, and keeps it in place.
typedef struct tl_darkroom {
    const char *folder;
    tl_scribe *scribe;

    bool busy; // from a start until its finish
    uv_thread_t thread;
    atomic_bool done;
    atomic_bool cancelled;
    tl_snapshot_info info;
    tl_writer bytes;
    tl_status status;
    tl_error error;
} tl_darkroom;

// Writes the world now, unless it is NULL, and starts the thread. The scribe must have been handed
// the stretch at the snapshot's position.
tl_status tl_darkroom_start(tl_darkroom *darkroom, const tl_world *world, tl_snapshot_info info,
                            tl_error *error);

bool tl_darkroom_is_done(tl_darkroom *darkroom);

// Has a playback give up. A finish is still owed.
void tl_darkroom_cancel(tl_darkroom *darkroom);

// Waits for the thread, if it is busy. TL_OK: the scribe has been handed the snapshot.
tl_status tl_darkroom_finish(tl_darkroom *darkroom, tl_error *error);

#endif
