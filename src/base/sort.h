// Sorting that, unlike qsort, never allocates and is the same on every platform.
#ifndef TL_BASE_SORT_H
#define TL_BASE_SORT_H

#include <tellus/base.h>

// As qsort. It is not stable, so break ties in `compare`.
void tl_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

// Compares things that begin with a uint64_t, by that.
int tl_compare_keys(const void *a, const void *b);

#endif
