// An allocator that counts, and fails on demand.
#ifndef TESTS_HEAP_H
#define TESTS_HEAP_H

#include <tellus/base.h>

// All zero is a heap that never fails.
typedef struct test_heap {
    size_t requests; // for memory, granted or not
    size_t refusals;
    size_t blocks; // live now
    size_t bytes;
    size_t peak_bytes;
    size_t refuse_after; // this many requests,
    size_t refuse_count; // refuse this many
} test_heap;

// The heap must outlive all that is allocated from it.
tl_allocator heap_allocator(test_heap *heap);

// Grants the next `granted` requests, refuses `refused` of them, and then grants all again.
void heap_refuse(test_heap *heap, size_t granted, size_t refused);

#endif
