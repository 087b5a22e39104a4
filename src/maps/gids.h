// The encodings of a run of cells.
#ifndef TL_MAPS_GIDS_H
#define TL_MAPS_GIDS_H

#include "maps/reading.h"

// Decodes the "data" of a layer, or of one of its chunks, as the layer says. It fails unless there
// are `columns` by `rows` gids. Whatever the data holds, it takes no more memory than those need.
void tl_decode_gids(tl_reading *self, const json_t *layer, const json_t *data, uint32_t *gids,
                    size_t columns, size_t rows);

#endif
