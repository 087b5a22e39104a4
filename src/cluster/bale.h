// A bale is bytes of any size in the stream of worlds, and is cited by its last chunk and the hash
// of the whole. Each chunk names the one before, so one that was stored twice, or late, does no
// harm.
//
//     chunk   count previous   count offset   count size   u64 hash   aligned bytes
#ifndef TL_CLUSTER_BALE_H
#define TL_CLUSTER_BALE_H

#include "cluster/patience.h"
#include "wire/bits.h"

enum {
    TL_BALE_CHUNK = 256 * 1024
};

// Where something is in the stream, and what must be found there. A sequence alone would not do: a
// NATS 2.9 server that has crashed can have other messages under it. Sequence zero is nothing.
typedef struct tl_citation {
    uint64_t sequence, hash;
} tl_citation;

// All zero is one that is not begun.
typedef struct tl_baling {
    tl_citation bale; // with its last chunk so far
    size_t offset;
} tl_baling;

// Stores the next chunk. The bale is whole once the offset has reached its size.
tl_status tl_bale_put_some(tl_patience *patience, const char *key, tl_bytes bytes,
                           tl_baling *baling, tl_error *error);

tl_status tl_bale_put(tl_patience *patience, const char *key, tl_bytes bytes, tl_citation *bale,
                      tl_error *error);

// Likewise, unless the key's last message ends a bale of the same bytes.
tl_status tl_bale_put_once(tl_patience *patience, const char *key, tl_bytes bytes,
                           tl_citation *bale, tl_error *error);

// The caller frees the bytes' data. TL_MALFORMED: it is damaged, or a part is missing.
tl_status tl_bale_get(tl_patience *patience, tl_citation bale, tl_bytes *bytes, tl_error *error);

// Deletes its last chunk, and cites those that are left. It tries only once.
tl_status tl_bale_delete_some(tl_broker *broker, tl_citation *bale, tl_error *error);

#endif
