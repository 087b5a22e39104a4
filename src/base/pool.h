// Recycled blocks for things that come and go, so that a steady state allocates nothing.
#ifndef TL_BASE_POOL_H
#define TL_BASE_POOL_H

#include <tellus/base.h>

enum {
    TL_POOL_CLASSES = 28 // blocks are powers of two in size, up to 128 MiB
};

// Set the allocator, and leave the rest zero.
typedef struct tl_pool {
    tl_allocator allocator;
    void *spare[TL_POOL_CLASSES];
    size_t lent; // bytes, in the blocks that have been taken and not given back

    // For a pool of very many small blocks, which then come many to an allocation.
    bool carves;
    void *slabs; // a list

    // Or NULL. It takes and keeps every block in this one's stead, and must outlive it. Pools that
    // share blocks need this, or one would hoard all that the other allocates.
    struct tl_pool *source;
} tl_pool;

static inline size_t tl_pool_lent(const tl_pool *pool) {
    return pool->source != NULL ? pool->source->lent : pool->lent;
}

// A block that is not zeroed, or NULL. Give it back with the size that it was taken with.
void *tl_pool_take(tl_pool *pool, size_t size);
void tl_pool_give(tl_pool *pool, void *block, size_t size);

// Frees the blocks that were given back; but those that were carved, only if all have been.
void tl_pool_free(tl_pool *pool);

// Shared bytes that do not change once filled in. NULL stands for the empty blob.
typedef struct tl_blob {
    uint32_t references;
    uint32_t size;
    uint8_t data[]; // followed by a zero byte
} tl_blob;

// A blob of `size` bytes with one reference, copied from `data`, or zeroed if that is NULL.
// Returns NULL only when memory runs out.
tl_blob *tl_blob_create(tl_pool *pool, const void *data, size_t size);
tl_blob *tl_blob_retain(tl_blob *blob);
void tl_blob_release(tl_pool *pool, tl_blob *blob);
tl_bytes tl_blob_bytes(const tl_blob *blob); // `data` is never NULL
bool tl_bytes_equal(tl_bytes a, tl_bytes b);

#endif
