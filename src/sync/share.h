// Sharing a loop out among a server's workers.
#ifndef TL_SYNC_SHARE_H
#define TL_SYNC_SHARE_H

#include <tellus/server.h>

typedef void tl_stint(void *job, int worker, size_t first, size_t end);

// Covers 0 to `count` - 1 with stints that each start at a multiple of `grain`. Which worker gets
// which is a matter of chance.
void tl_share_out(const tl_workers *workers, size_t count, size_t grain, tl_stint *stint,
                  void *job);

#endif
