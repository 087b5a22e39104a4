// Spans: runs of bits, each with words for what it is, that nest and leave no gap.
#ifndef TL_SYNC_SPANS_H
#define TL_SYNC_SPANS_H

#include "base/memory.h"

#include <tellus/value.h>

// What bits are spent on.
typedef enum tl_spending {
    TL_ON_PARTS, // the span has others within it
    TL_ON_HEADERS,
    TL_ON_ACKNOWLEDGEMENTS,
    TL_ON_MESSAGES,
    TL_ON_ADDRESSING, // which entity, what of it, and against which baseline
    TL_ON_MOTION,
    TL_ON_FIELDS,
    TL_ON_ANIMATION,
    TL_ON_CHECKS,
    TL_ON_PADDING,
    TL_ON_UNEXPLAINED, // a writer has left out a note
} tl_spending;

const char *tl_spending_name(tl_spending spending);

// A label or value in the making: UTF-8, which is cut short with an ellipsis. It starts as zeros.
typedef struct tl_words {
    size_t size;
    bool full;
    char text[256];
} tl_words;

// An entity that was named by its slot, and has since given that up.
#define TL_FORGOTTEN_ENTITY UINT64_MAX

void tl_words_add(tl_words *words, const char *format, ...) __attribute__((format(printf, 2, 3)));
void tl_words_add_value(tl_words *words, tl_value value);

// It ends where the next that is no deeper starts.
typedef struct tl_span {
    uint64_t start;
    int depth;
    tl_spending spending;
    tl_entity entity;    // or zero
    size_t label, value; // in the text; a value may be empty
} tl_span;

// Spans in order, each before those within it. Set the allocator, and leave the rest zero.
typedef struct tl_sheet {
    const tl_allocator *allocator;
    TL_ARRAY(tl_span) spans;
    TL_ARRAY(char) text;
    uint64_t end; // of the bits that are accounted for
    bool failed;  // memory ran out
} tl_sheet;

void tl_sheet_free(tl_sheet *sheet);
void tl_sheet_clear(tl_sheet *sheet, uint64_t start);

// Adds a span from the sheet's end on. Any that it leaves with no bits are dropped.
void tl_sheet_add(tl_sheet *sheet, tl_span span, const char *label, const char *value);

// Likewise one that has none within it, and reaches to `end`; unless that gives it no bits.
void tl_sheet_fill(tl_sheet *sheet, tl_span span, uint64_t end, const char *label,
                   const char *value);

// Adds what another sheet says of some of its bits.
void tl_sheet_copy(tl_sheet *sheet, const tl_sheet *other, uint64_t start, uint64_t end);

void tl_sheet_rewind(tl_sheet *sheet, uint64_t end);

#endif
