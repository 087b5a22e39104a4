// Shared tiles, from what a client was told into its predictor's world.
#ifndef TL_PREDICT_TILES_H
#define TL_PREDICT_TILES_H

#include <tellus/predict.h>

// Applies what has come since `*version`, which is zero for a new world, and moves that on. It is
// quick when nothing has. Not within a transaction. After a failure the world has no grid.
tl_status tl_client_copy_tiles(const tl_client *client, tl_world *world, uint64_t *version,
                               tl_error *error);

#endif
