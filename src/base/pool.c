#include "base/pool.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

// Under AddressSanitizer a spare block is out of bounds, as a freed one would be; and none is
// carved, so that each has bounds of its own.
#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define MAY_CARVE false
#else
#define MAY_CARVE true
#define ASAN_POISON_MEMORY_REGION(block, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(block, size) ((void)0)
#endif

enum {
    LARGEST_CARVED = 5, // of the classes; the allocator's own overhead would double the smallest
    SLAB_SIZE = 2048,
    SLAB_HEADER = 16,
};

static int class_of(size_t size) {
    return size <= 16 ? 4 : tl_bit_width(size - 1);
}

static void *pop_spare(tl_pool *pool, int size_class) {
    void *block = pool->spare[size_class];
    ASAN_UNPOISON_MEMORY_REGION(block, (size_t)1 << size_class);
    memcpy(&pool->spare[size_class], block, sizeof block);
    return block;
}

static void push_spare(tl_pool *pool, int size_class, void *block) {
    memcpy(block, &pool->spare[size_class], sizeof block);
    pool->spare[size_class] = block;
    ASAN_POISON_MEMORY_REGION(block, (size_t)1 << size_class);
}

static bool is_carved(const tl_pool *pool, int size_class) {
    return MAY_CARVE && pool->carves && size_class <= LARGEST_CARVED;
}

// Makes at least one block spare. False when memory runs out.
static bool stock(tl_pool *pool, int size_class) {
    size_t size = (size_t)1 << size_class;
    bool carved = is_carved(pool, size_class);
    char *memory = tl_reallocate(&pool->allocator, NULL, carved ? SLAB_HEADER + SLAB_SIZE : size);
    if (memory == NULL) {
        return false;
    }
    if (!carved) {
        push_spare(pool, size_class, memory);
        return true;
    }
    memcpy(memory, &pool->slabs, sizeof pool->slabs);
    pool->slabs = memory;
    for (size_t end = SLAB_SIZE; end > 0; end -= size) {
        push_spare(pool, size_class, memory + SLAB_HEADER + end - size);
    }
    return true;
}

void *tl_pool_take(tl_pool *pool, size_t size) {
    pool = pool->source != NULL ? pool->source : pool;
    int size_class = class_of(size);
    if (size_class >= TL_POOL_CLASSES ||
        (pool->spare[size_class] == NULL && !stock(pool, size_class))) {
        return NULL;
    }
    pool->lent += (size_t)1 << size_class;
    return pop_spare(pool, size_class);
}

void tl_pool_give(tl_pool *pool, void *block, size_t size) {
    pool = pool->source != NULL ? pool->source : pool;
    if (block != NULL) {
        int size_class = class_of(size);
        push_spare(pool, size_class, block);
        pool->lent -= (size_t)1 << size_class;
    }
}

void tl_pool_free(tl_pool *pool) {
    for (int size_class = 0; size_class < TL_POOL_CLASSES; size_class++) {
        bool carved = is_carved(pool, size_class);
        while (pool->spare[size_class] != NULL && (!carved || pool->lent == 0)) {
            void *block = pop_spare(pool, size_class);
            tl_free(&pool->allocator, carved ? NULL : block);
        }
    }
    while (pool->slabs != NULL && pool->lent == 0) {
        void *slab = pool->slabs;
        memcpy(&pool->slabs, slab, sizeof slab);
        tl_free(&pool->allocator, slab);
    }
}

tl_blob *tl_blob_create(tl_pool *pool, const void *data, size_t size) {
    tl_blob *blob = size < INT32_MAX ? tl_pool_take(pool, sizeof *blob + size + 1) : NULL;
    if (blob == NULL) {
        return NULL;
    }
    blob->references = 1;
    blob->size = (uint32_t)size;
    if (data != NULL) {
        memcpy(blob->data, data, size);
    } else {
        memset(blob->data, 0, size);
    }
    blob->data[size] = 0;
    return blob;
}

tl_blob *tl_blob_retain(tl_blob *blob) {
    if (blob != NULL) {
        blob->references++;
    }
    return blob;
}

void tl_blob_release(tl_pool *pool, tl_blob *blob) {
    if (blob != NULL && --blob->references == 0) {
        tl_pool_give(pool, blob, sizeof *blob + blob->size + 1);
    }
}

tl_bytes tl_blob_bytes(const tl_blob *blob) {
    return blob != NULL ? (tl_bytes){blob->data, blob->size} : (tl_bytes){(const uint8_t *)"", 0};
}

bool tl_bytes_equal(tl_bytes a, tl_bytes b) {
    return a.size == b.size &&
           (a.size == 0 || a.data == b.data || memcmp(a.data, b.data, a.size) == 0);
}
