#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tl_hash_bytes(uint64_t seed, const void *data, size_t size) {
    return XXH64(data != NULL ? data : "", data != NULL ? size : 0, seed);
}
