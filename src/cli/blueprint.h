// Reads the blueprints and books of Factorio 0.15 to 2.0 as things to build. Foundry's page has a
// reader of its own, and tests/web/blueprint.test.mjs holds the two to the same results.
#ifndef TL_CLI_BLUEPRINT_H
#define TL_CLI_BLUEPRINT_H

#include "base/memory.h"

#include <tellus/handler.h>

enum {
    TL_MAX_BLUEPRINT_ENTITIES = 100000, // in all pages together
    TL_MAX_BLUEPRINT_TILES = 1000000,   // from the origin
    TL_MAX_BOOK_DEPTH = 16,
};

typedef struct tl_skipped {
    const char *name; // of an entity, tile or module; or such as "recipe rail" or "filter rail"
    uint64_t count;
} tl_skipped;

// Its names and its label are a stranger's UTF-8.
typedef struct tl_blueprint {
    const char *label;
    int32_t width, height;        // in tiles, from 0
    TL_ARRAY(tl_build) builds;    // in the blueprint's order; no two overlap
    TL_ARRAY(tl_skipped) skipped; // what the catalogue lacks, by name
} tl_blueprint;

typedef struct tl_book {
    TL_ARRAY(tl_blueprint) pages; // at least one, those of inner books in their turn
    struct json_t *texts;         // that the pages point into
} tl_book;

// Takes what tl_blueprint_unpack does. Whether or not this succeeds, call tl_book_free.
tl_status tl_book_read(tl_book *book, const char *text, const tl_catalogue *catalogue,
                       tl_error *error);
void tl_book_free(tl_book *book);

// Whether a type has the built-in handler of this name.
static inline bool tl_type_is(const tl_structure_type *type, const char *handler) {
    return type->handler == tl_handler_named(handler);
}

#endif
