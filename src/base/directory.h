// A table for keys that are handed out in sequence, such as ids. Neighbouring keys share a leaf, so
// it is a fraction of the size of a hash table, and going through keys in order stays in the cache.
#ifndef TL_BASE_DIRECTORY_H
#define TL_BASE_DIRECTORY_H

#include "base/memory.h"
#include "base/table.h"

enum {
    TL_LEAF_KEYS = 32
};

typedef struct tl_leaf {
    uint32_t indices[TL_LEAF_KEYS];
    uint32_t count; // or, while the leaf is spare, one more than the next spare one
} tl_leaf;

// All zero is an empty directory.
typedef struct tl_directory {
    tl_table leaf_of;
    TL_ARRAY(tl_leaf) leaves;
    uint32_t spare; // one more than a leaf, or 0
    uint32_t count;
} tl_directory;

// The key's index, or TL_ABSENT.
static inline uint32_t tl_directory_get(const tl_directory *directory, uint64_t key) {
    if (key % TL_LEAF_KEYS == 0) {
        tl_table_prefetch(&directory->leaf_of, key / TL_LEAF_KEYS + 1); // keys often come in order
    }
    uint32_t leaf = tl_table_get(&directory->leaf_of, key / TL_LEAF_KEYS);
    return leaf != TL_ABSENT ? directory->leaves.items[leaf].indices[key % TL_LEAF_KEYS]
                             : TL_ABSENT;
}

// Adds a key that is absent. False when memory runs out.
bool tl_directory_add(tl_directory *directory, const tl_allocator *allocator, uint64_t key,
                      uint32_t index);

// Removes a key that is present.
void tl_directory_remove(tl_directory *directory, uint64_t key);
void tl_directory_free(tl_directory *directory, const tl_allocator *allocator);

#endif
