#include "sync/share.h"

#include "base/numbers.h"

#include <stdatomic.h>

typedef struct sharing {
    atomic_size_t taken;
    size_t count;
    size_t grain;
    size_t parts; // into which what is left is cut
    tl_stint *stint;
    void *job;
} sharing;

// Long stints keep neighbours on one core, and short ones at the end let all finish together.
static void work(void *job, int worker) {
    sharing *loop = job;
    size_t first = atomic_load(&loop->taken);
    while (first < loop->count) {
        size_t grains = (loop->count - first) / loop->parts / loop->grain + 1;
        size_t end = TL_MIN(first + grains * loop->grain, loop->count);
        if (atomic_compare_exchange_weak(&loop->taken, &first, end)) {
            loop->stint(loop->job, worker, first, end);
            first = atomic_load(&loop->taken);
        }
    }
}

void tl_share_out(const tl_workers *workers, size_t count, size_t grain, tl_stint *stint,
                  void *job) {
    if (workers->count > 1 && count > grain) {
        sharing loop = {0, count, grain, 2 * (size_t)workers->count, stint, job};
        workers->run(workers->context, work, &loop);
    } else if (count > 0) {
        stint(job, 0, 0, count);
    }
}
