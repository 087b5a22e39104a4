// The workload of `tellus bench factory`: copies of one block, which docs/benchmarks.md draws.
#ifndef TL_CLI_MEGABASE_H
#define TL_CLI_MEGABASE_H

#include "host/progress.h"

#include <tellus/items.h>
#include <tellus/tiles.h>

enum {
    TL_MEGABASE_VIEWPOINTS = 3, // over the furnaces, the long belts and the assemblers
    TL_MEGABASE_VIEW = 64,      // tiles
};

typedef struct tl_megabase {
    tl_schema *schema;
    tl_factory *factory;
    tl_world *world;
    int blocks;
    tl_item circuit;
} tl_megabase;

// Builds enough blocks to have so many machines and arms, and runs them until all is steady.
// Free it even after a failure. `error` may not be NULL.
tl_status tl_megabase_start(tl_megabase *base, uint32_t structures, tl_progress *progress,
                            tl_error *error);
void tl_megabase_free(tl_megabase *base);

// In a block near the middle.
tl_point tl_megabase_viewpoint(const tl_megabase *base, int number);

#endif
