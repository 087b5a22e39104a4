// Open addressing with linear probing, at most three quarters full.
#include "base/table.h"

#include "base/memory.h"

#include <string.h>

// The entry that holds the key, or the free one where it belongs.
static tl_table_entry *probe(const tl_table *table, uint64_t key) {
    uint32_t at = tl_table_home(key, table->capacity);
    while (table->entries[at].index != TL_ABSENT && table->entries[at].key != key) {
        at = (at + 1) & (table->capacity - 1);
    }
    return &table->entries[at];
}

bool tl_table_reserve(tl_table *table, const tl_allocator *allocator, size_t count) {
    if (count <= (size_t)table->capacity / 4 * 3) {
        return true;
    }
    if (count > 1U << 27) {
        return false;
    }
    tl_table grown = {.count = table->count, .capacity = 8};
    while ((size_t)grown.capacity / 4 * 3 < count) {
        grown.capacity *= 2;
    }
    grown.entries = tl_allocate(allocator, grown.capacity, sizeof *grown.entries);
    if (grown.entries == NULL) {
        return false;
    }
    memset(grown.entries, 0xFF, grown.capacity * sizeof *grown.entries);
    for (uint32_t i = 0; i < table->capacity; i++) {
        if (table->entries[i].index != TL_ABSENT) {
            *probe(&grown, table->entries[i].key) = table->entries[i];
        }
    }
    tl_free(allocator, table->entries);
    *table = grown;
    return true;
}

bool tl_table_set(tl_table *table, const tl_allocator *allocator, uint64_t key, uint32_t index) {
    if (tl_table_get(table, key) == TL_ABSENT) {
        if (!tl_table_reserve(table, allocator, (size_t)table->count + 1)) {
            return false;
        }
        table->count++;
    }
    *probe(table, key) = (tl_table_entry){key, index};
    return true;
}

void tl_table_remove(tl_table *table, uint64_t key) {
    if (tl_table_get(table, key) == TL_ABSENT) {
        return;
    }
    // Pull later entries back over the hole, so that no tombstone is needed.
    uint32_t mask = table->capacity - 1;
    uint32_t hole = (uint32_t)(probe(table, key) - table->entries);
    for (uint32_t at = (hole + 1) & mask; table->entries[at].index != TL_ABSENT;
         at = (at + 1) & mask) {
        uint32_t home = tl_table_home(table->entries[at].key, table->capacity);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            table->entries[hole] = table->entries[at];
            hole = at;
        }
    }
    table->entries[hole].index = TL_ABSENT;
    table->count--;
}

void tl_table_clear(tl_table *table) {
    if (table->count > 0) {
        memset(table->entries, 0xFF, table->capacity * sizeof *table->entries);
        table->count = 0;
    }
}

void tl_table_free(tl_table *table, const tl_allocator *allocator) {
    tl_free(allocator, table->entries);
    *table = (tl_table){0};
}
