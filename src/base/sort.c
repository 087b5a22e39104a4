// Heapsort: no memory, and no input that makes it slow.
#include "base/sort.h"

#include "base/numbers.h"

#include <string.h>

typedef struct heap {
    char *items;
    size_t count;
    size_t size;
    int (*compare)(const void *, const void *);
} heap;

static void swap(char *a, char *b, size_t size) {
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, a + at, sizeof word);
        memcpy(a + at, b + at, sizeof word);
        memcpy(b + at, &word, sizeof word);
    }
    for (; at < size; at++) {
        char byte = a[at];
        a[at] = b[at];
        b[at] = byte;
    }
}

static void sift_down(const heap *h, size_t parent) {
    for (size_t child = 2 * parent + 1; child < h->count; child = 2 * parent + 1) {
        char *larger = h->items + child * h->size;
        if (child + 1 < h->count && h->compare(larger, larger + h->size) < 0) {
            larger += h->size;
            child++;
        }
        if (h->compare(h->items + parent * h->size, larger) >= 0) {
            return;
        }
        swap(h->items + parent * h->size, larger, h->size);
        parent = child;
    }
}

static bool is_sorted(const heap *h) {
    for (size_t i = 1; i < h->count; i++) {
        if (h->compare(h->items + (i - 1) * h->size, h->items + i * h->size) > 0) {
            return false;
        }
    }
    return true;
}

void tl_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    heap h = {items, count, size, compare};
    if (is_sorted(&h)) {
        return;
    }
    for (size_t parent = count / 2; parent > 0; parent--) {
        sift_down(&h, parent - 1);
    }
    while (h.count > 1) {
        h.count--;
        swap(h.items, h.items + h.count * size, size);
        sift_down(&h, 0);
    }
}

int tl_compare_keys(const void *a, const void *b) {
    return TL_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}
