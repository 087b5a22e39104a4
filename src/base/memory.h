// Allocation, and the growing array.
#ifndef TL_BASE_MEMORY_H
#define TL_BASE_MEMORY_H

#include <tellus/base.h>

// Zeroed memory for `count` things, or NULL.
void *tl_allocate(const tl_allocator *allocator, size_t count, size_t size);

// As realloc, for a size above zero.
void *tl_reallocate(const tl_allocator *allocator, void *block, size_t size);

// The allocator may lie inside the block.
void tl_free(const tl_allocator *allocator, void *block);

// GCC discards a loop or function that does nothing but prefetch, unless it has a side effect.
static inline void tl_prefetch_line(const void *address) {
    __builtin_prefetch(address, 0, 2);
    __asm__ volatile("");
}

// Asks for a block, or the start of a large one, to be brought into the cache. It may be NULL.
static inline void tl_prefetch(const void *block, size_t size) {
    enum {
        LINE = 64,
        MOST = 16384
    };
    if (block == NULL || size == 0) {
        return;
    }
    size = size < MOST ? size : MOST;
    const char *last = (const char *)block + size - 1;
#pragma GCC unroll 4
    for (size_t at = 0; at < size - 1; at += LINE) {
        tl_prefetch_line((const char *)block + at);
    }
    tl_prefetch_line(last);
}

// All zero is an empty array. It keeps its memory when `count` falls.
#define TL_ARRAY(type)   \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

typedef TL_ARRAY(uint32_t) tl_indices;

bool tl_grow(const tl_allocator *allocator, void *items_pointer, size_t *capacity, size_t wanted,
             size_t size);
bool tl_grow_gently(const tl_allocator *allocator, void *items_pointer, size_t *capacity,
                    size_t wanted, size_t size);

// These are false when memory runs out, and may evaluate their arguments more than once.
// NOLINTBEGIN(bugprone-sizeof-expression): an item may well be a pointer
#define TL_RESERVE(allocator, array, wanted) \
    ((wanted) <= (array)->capacity ||        \
     tl_grow(allocator, &(array)->items, &(array)->capacity, wanted, sizeof *(array)->items))

// Leaves an eighth to spare rather than a half, for arrays that are many and hardly vary.
#define TL_RESERVE_GENTLY(allocator, array, wanted)                         \
    ((wanted) <= (array)->capacity ||                                       \
     tl_grow_gently(allocator, &(array)->items, &(array)->capacity, wanted, \
                    sizeof *(array)->items))

#define TL_PUSH(allocator, array, item)                  \
    (TL_RESERVE(allocator, array, (array)->count + 1) && \
     ((array)->items[(array)->count++] = (item), true))

// Lengthens the array to at least `wanted`, with items that are all zero.
#define TL_EXTEND(allocator, array, wanted)   \
    ((wanted) <= (array)->count ||            \
     (TL_RESERVE(allocator, array, wanted) && \
      tl_extend((array)->items, &(array)->count, wanted, sizeof *(array)->items)))
// NOLINTEND(bugprone-sizeof-expression)

bool tl_extend(void *items, size_t *count, size_t wanted, size_t size);

#endif
