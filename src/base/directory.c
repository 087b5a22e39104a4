#include "base/directory.h"

#include <string.h>

static uint32_t add_leaf(tl_directory *directory, const tl_allocator *allocator, uint64_t key) {
    if (directory->spare == 0) {
        if (!TL_EXTEND(allocator, &directory->leaves, directory->leaves.count + 1)) {
            return TL_ABSENT;
        }
        directory->spare = (uint32_t)directory->leaves.count;
    }
    uint32_t number = directory->spare - 1;
    if (!tl_table_set(&directory->leaf_of, allocator, key / TL_LEAF_KEYS, number)) {
        return TL_ABSENT;
    }
    tl_leaf *leaf = &directory->leaves.items[number];
    directory->spare = leaf->count;
    leaf->count = 0;
    memset(leaf->indices, 0xFF, sizeof leaf->indices);
    return number;
}

bool tl_directory_add(tl_directory *directory, const tl_allocator *allocator, uint64_t key,
                      uint32_t index) {
    uint32_t number = tl_table_get(&directory->leaf_of, key / TL_LEAF_KEYS);
    number = number != TL_ABSENT ? number : add_leaf(directory, allocator, key);
    if (number == TL_ABSENT) {
        return false;
    }
    directory->leaves.items[number].indices[key % TL_LEAF_KEYS] = index;
    directory->leaves.items[number].count++;
    directory->count++;
    return true;
}

void tl_directory_remove(tl_directory *directory, uint64_t key) {
    uint32_t number = tl_table_get(&directory->leaf_of, key / TL_LEAF_KEYS);
    tl_leaf *leaf = &directory->leaves.items[number];
    leaf->indices[key % TL_LEAF_KEYS] = TL_ABSENT;
    directory->count--;
    if (--leaf->count == 0) {
        tl_table_remove(&directory->leaf_of, key / TL_LEAF_KEYS);
        leaf->count = directory->spare;
        directory->spare = number + 1;
    }
}

void tl_directory_free(tl_directory *directory, const tl_allocator *allocator) {
    tl_table_free(&directory->leaf_of, allocator);
    tl_free(allocator, directory->leaves.items);
}
