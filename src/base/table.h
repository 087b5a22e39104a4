// A hash table from 64-bit keys to 32-bit indices.
#ifndef TL_BASE_TABLE_H
#define TL_BASE_TABLE_H

#include "base/memory.h"

#define TL_ABSENT UINT32_MAX

typedef struct tl_table_entry {
    uint64_t key;
    uint32_t index; // TL_ABSENT where the entry is free
} __attribute__((packed, aligned(4))) tl_table_entry;

// All zero is an empty table. It keeps its memory when keys are removed.
typedef struct tl_table {
    tl_table_entry *entries;
    uint32_t count;
    uint32_t capacity; // a power of two
} tl_table;

static inline uint32_t tl_table_home(uint64_t key, uint32_t capacity) {
    uint64_t mixed = (key ^ key >> 29) * 0x9E3779B97F4A7C15U;
    return (uint32_t)((mixed >> 32) * capacity >> 32);
}

// The key's index, or TL_ABSENT.
static inline uint32_t tl_table_get(const tl_table *table, uint64_t key) {
    if (table->count == 0) {
        return TL_ABSENT;
    }
    uint32_t at = tl_table_home(key, table->capacity);
    while (table->entries[at].index != TL_ABSENT && table->entries[at].key != key) {
        at = (at + 1) & (table->capacity - 1);
    }
    return table->entries[at].index;
}

static inline void tl_table_prefetch(const tl_table *table, uint64_t key) {
    if (table->count > 0) {
        tl_prefetch_line(&table->entries[tl_table_home(key, table->capacity)]);
    }
}

// Makes room for `count` keys, so that setting them cannot fail.
bool tl_table_reserve(tl_table *table, const tl_allocator *allocator, size_t count);

// Adds or replaces. False when memory runs out, which replacing never does.
bool tl_table_set(tl_table *table, const tl_allocator *allocator, uint64_t key, uint32_t index);

void tl_table_remove(tl_table *table, uint64_t key);
void tl_table_clear(tl_table *table);
void tl_table_free(tl_table *table, const tl_allocator *allocator);

#endif
