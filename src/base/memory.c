#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void *tl_reallocate(const tl_allocator *allocator, void *block, size_t size) {
    if (allocator != NULL && allocator->resize != NULL) {
        return allocator->resize(allocator->context, block, size);
    }
    return realloc(block, size);
}

void *tl_allocate(const tl_allocator *allocator, size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total)) {
        return NULL;
    }
    void *block = tl_reallocate(allocator, NULL, total > 0 ? total : 1);
    return block != NULL ? memset(block, 0, total) : NULL;
}

void tl_free(const tl_allocator *allocator, void *block) {
    if (block == NULL) {
        return;
    }
    if (allocator != NULL && allocator->resize != NULL) {
        allocator->resize(allocator->context, block, 0);
    } else {
        free(block);
    }
}

static bool grow_by(const tl_allocator *allocator, void *items_pointer, size_t *capacity,
                    size_t wanted, size_t spare, size_t size) {
    if (wanted > SIZE_MAX / 4 / size) {
        return false;
    }
    void *items = NULL;
    memcpy(&items, items_pointer, sizeof items);
    items = tl_reallocate(allocator, items, (wanted + spare) * size);
    if (items == NULL) {
        return false;
    }
    memcpy(items_pointer, &items, sizeof items);
    *capacity = wanted + spare;
    return true;
}

bool tl_grow(const tl_allocator *allocator, void *items_pointer, size_t *capacity, size_t wanted,
             size_t size) {
    return grow_by(allocator, items_pointer, capacity, wanted, wanted / 2 + 2, size);
}

bool tl_grow_gently(const tl_allocator *allocator, void *items_pointer, size_t *capacity,
                    size_t wanted, size_t size) {
    return grow_by(allocator, items_pointer, capacity, wanted, wanted / 8, size);
}

bool tl_extend(void *items, size_t *count, size_t wanted, size_t size) {
    memset((char *)items + *count * size, 0, (wanted - *count) * size);
    *count = wanted;
    return true;
}
