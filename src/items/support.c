// Memory and notes for undoing, over the public API.
#include "items/factory.h"

#include <stdlib.h>
#include <string.h>

static void *resize(const tl_factory *factory, void *block, size_t size) {
    const tl_allocator *allocator = &factory->allocator;
    return allocator->resize != NULL ? allocator->resize(allocator->context, block, size)
                                     : realloc(block, size);
}

void *tl_factory_allocate(const tl_factory *factory, size_t size) {
    void *block = resize(factory, NULL, size > 0 ? size : 1);
    return block != NULL ? memset(block, 0, size) : NULL;
}

void tl_factory_free(const tl_factory *factory, void *block) {
    if (factory->allocator.resize == NULL) {
        free(block);
    } else if (block != NULL) {
        resize(factory, block, 0);
    }
}

bool tl_factory_reserve(const tl_factory *factory, void *items_pointer, size_t *capacity,
                        size_t wanted, size_t size) {
    if (wanted <= *capacity) {
        return true;
    }
    size_t larger = wanted + wanted / 2 + 8;
    char *items = NULL;
    memcpy(&items, items_pointer, sizeof items);
    items = wanted < SIZE_MAX / 2 / size ? resize(factory, items, larger * size) : NULL;
    if (items == NULL) {
        return false;
    }
    memset(items + *capacity * size, 0, (larger - *capacity) * size);
    memcpy(items_pointer, &items, sizeof items);
    *capacity = larger;
    return true;
}

bool tl_factory_note(tl_factory *factory, const tl_remedy *remedy, const void *note, size_t size) {
    if (tl_world_note(factory->world, remedy, note, size, NULL) != TL_OK) {
        tl_world_fail(factory->world);
        return false;
    }
    return true;
}
