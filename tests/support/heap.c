#include "heap.h"

#include "check.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef union header {
    size_t size;
    max_align_t alignment;
} header;

// New memory is dirty and a resized block always moves, so that nothing works by luck.
static void *take(test_heap *heap, size_t size) {
    size_t earlier = heap->requests++;
    if (earlier >= heap->refuse_after && earlier - heap->refuse_after < heap->refuse_count) {
        heap->refusals++;
        return NULL;
    }
    header *head = malloc(sizeof *head + size);
    require(head != NULL, "the machine has no %zu bytes", size);
    head->size = size;
    heap->blocks++;
    heap->bytes += size;
    heap->peak_bytes = TL_MAX(heap->peak_bytes, heap->bytes);
    return memset(head + 1, 0xA5, size);
}

static void *move(test_heap *heap, void *block, size_t size) {
    void *moved = size > 0 ? take(heap, size) : NULL;
    if (block == NULL || (size > 0 && moved == NULL)) {
        return moved;
    }
    header *head = (header *)block - 1;
    if (moved != NULL) {
        memcpy(moved, block, TL_MIN(size, head->size));
    }
    heap->blocks--;
    heap->bytes -= head->size;
    free(head);
    return moved;
}

// A server's workers allocate side by side.
static void *resize(void *context, void *block, size_t size) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    void *moved = move(context, block, size);
    pthread_mutex_unlock(&lock);
    return moved;
}

tl_allocator heap_allocator(test_heap *heap) {
    return (tl_allocator){resize, heap};
}

void heap_refuse(test_heap *heap, size_t granted, size_t refused) {
    heap->refuse_after = heap->requests + granted;
    heap->refuse_count = refused;
}
