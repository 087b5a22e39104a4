// Notices when the scripts or maps of a game change. It compares what lies at each path from time
// to time, so it matters neither how an editor saves nor whether the file system sends notices.
#ifndef TL_HOST_WATCHER_H
#define TL_HOST_WATCHER_H

#include <tellus/base.h>

typedef struct tl_watcher {
    const char *folder;
    uint64_t next_look; // nanoseconds
    uint64_t seen;      // a hash of the scripts' paths, sizes and times, at the last look
    uint64_t reported;  // likewise, at the last change
} tl_watcher;

// Start before the scripts are read, so that no edit falls in between. `folder` must last.
tl_watcher tl_watcher_start(const char *folder);

// True once for each change, when two looks in a row agree: a save may take several steps.
bool tl_watcher_poll(tl_watcher *watcher, uint64_t now);

#endif
