// A command's result: a value that no schema describes, and so describes itself.
//
//   3: tl_value_tag,  then   boolean   flag
//                            number    flag "whole" [count: zig-zagged | else 64: the double]
//                            text      sized
//                            entity    as the stream names them
//                            list      count, items
//                            map       count, each key and its item
#ifndef TL_WORLD_RESULT_H
#define TL_WORLD_RESULT_H

#include "world/edits.h"

// Whether a value is fit to be a result, and within the limits.
tl_status tl_result_check(tl_value value, tl_error *error);
void tl_result_write(tl_writer *writer, tl_value value, const tl_naming *naming);

// The value lies in `*block`, which the caller must release. After a failure that is NULL.
tl_status tl_result_read(tl_reader *reader, tl_pool *pool, const tl_naming *naming, tl_value *value,
                         tl_blob **block, tl_error *error);

#endif
