// The delta codec in the midst of a stream, for layouts that are known to be sound.
#ifndef TL_WIRE_DELTA_H
#define TL_WIRE_DELTA_H

#include "wire/bits.h"

#include <tellus/delta.h>

void tl_delta_write(tl_writer *delta, tl_layout layout, tl_bytes old_value, tl_bytes new_value,
                    uint8_t *lane_bits);
void tl_delta_read(tl_reader *delta, tl_layout layout, tl_bytes old_value, tl_writer *new_value);

#endif
