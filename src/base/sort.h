// Sorting that, unlike qsort, never allocates and is the same on every platform.
#ifndef TL_BASE_SORT_H
#define TL_BASE_SORT_H

#include <string.h>
#include <tellus/base.h>

// As qsort. It is not stable, so break ties in `compare`.
void tl_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

// Compares things that begin with a uint64_t, by that.
int tl_compare_keys(const void *a, const void *b);

// The same order, for things of up to 32 bytes. A short list is Shell sorted, with no calls.
static inline void tl_sort_keyed(void *items, size_t count, size_t size) {
    enum {
        SHORT = 4096
    };
    if (count > SHORT) {
        tl_sort(items, count, size, tl_compare_keys);
        return;
    }
    char *first = items;
    for (size_t gap = count; gap > 1;) {
        gap = gap < 8 ? 1 : gap * 4 / 11 | 1;
        for (size_t i = gap; i < count; i++) {
            uint64_t held[4];
            memcpy(held, first + i * size, size);
            size_t at = i;
            for (; at >= gap && *(const uint64_t *)(first + (at - gap) * size) > held[0];
                 at -= gap) {
                memcpy(first + at * size, first + (at - gap) * size, size);
            }
            memcpy(first + at * size, held, size);
        }
    }
}

#endif
