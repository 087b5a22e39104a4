// A bale is bytes of any size in the stream of worlds, and is known by the sequence of its last
// chunk. Each chunk names the one before, so one that was stored twice, or late, does no harm.
//
//     chunk   count previous   count offset   count size   u64 hash   aligned bytes
#ifndef TL_CLUSTER_BALE_H
#define TL_CLUSTER_BALE_H

#include "cluster/patience.h"
#include "wire/bits.h"

enum {
    TL_BALE_CHUNK = 256 * 1024
};

// All zero is one that is not begun.
typedef struct tl_baling {
    uint64_t sequence; // of the last chunk so far
    size_t offset;
    uint64_t hash;
} tl_baling;

// Stores the next chunk. The bale is whole once the offset has reached its size.
tl_status tl_bale_put_some(tl_patience *patience, const char *key, tl_bytes bytes,
                           tl_baling *baling, tl_error *error);

tl_status tl_bale_put(tl_patience *patience, const char *key, tl_bytes bytes, uint64_t *bale,
                      tl_error *error);

// Likewise, unless the key's last message ends a bale of the same bytes.
tl_status tl_bale_put_once(tl_patience *patience, const char *key, tl_bytes bytes, uint64_t *bale,
                           tl_error *error);

// The caller frees the bytes' data. TL_MALFORMED: it is damaged, or a part is missing.
tl_status tl_bale_get(tl_patience *patience, uint64_t bale, tl_bytes *bytes, tl_error *error);

// Deletes one chunk, and gives the bale of those before it, or zero. It tries only once.
tl_status tl_bale_delete_some(tl_broker *broker, uint64_t *bale, tl_error *error);

#endif
