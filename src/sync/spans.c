#include "sync/spans.h"

#include "base/numbers.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *tl_spending_name(tl_spending spending) {
    static const char *const names[] = {
        [TL_ON_HEADERS] = "headers",     [TL_ON_ACKNOWLEDGEMENTS] = "acknowledgements",
        [TL_ON_MESSAGES] = "messages",   [TL_ON_ADDRESSING] = "addressing",
        [TL_ON_MOTION] = "motion",       [TL_ON_FIELDS] = "fields",
        [TL_ON_ANIMATION] = "animation", [TL_ON_CHECKS] = "checks",
        [TL_ON_PADDING] = "padding",     [TL_ON_UNEXPLAINED] = "unexplained",
    };
    return names[spending];
}

// ---- Words

void tl_words_add(tl_words *words, const char *format, ...) {
    static const char ellipsis[] = "\xE2\x80\xA6";
    if (words->full) {
        return;
    }
    size_t room = sizeof words->text - words->size;
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(words->text + words->size, room, format, arguments);
    va_end(arguments);
    words->full = size >= room;
    if (words->full) {
        words->size = tl_text_fit(words->text, sizeof words->text - sizeof ellipsis);
        memcpy(words->text + words->size, ellipsis, sizeof ellipsis);
    }
    words->size += words->full ? sizeof ellipsis - 1 : size;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the words are long
void tl_words_add_value(tl_words *words, tl_value value) {
    if (value.tag == TL_VALUE_NONE) {
        tl_words_add(words, "none");
    } else if (value.tag == TL_VALUE_BOOL) {
        tl_words_add(words, "%s", value.number != 0 ? "true" : "false");
    } else if (value.tag == TL_VALUE_NUMBER) {
        tl_words_add(words, "%.14g", value.number);
    } else if (value.tag == TL_VALUE_TEXT) {
        tl_words_add(words, "\"%.*s\"", (int)value.count, value.text);
    } else if (value.tag == TL_VALUE_ENTITY && value.entity == TL_FORGOTTEN_ENTITY) {
        tl_words_add(words, "an entity that has since left");
    } else if (value.tag == TL_VALUE_ENTITY) {
        tl_words_add(words, "entity %" PRIu64, value.entity);
    } else {
        bool map = value.tag == TL_VALUE_MAP;
        tl_words_add(words, "%c", map ? '{' : '[');
        for (uint32_t i = 0; i < value.count && !words->full; i++) {
            tl_words_add(words, "%s", i > 0 ? ", " : "");
            if (map) {
                tl_words_add_value(words, tl_value_key(value, i));
                tl_words_add(words, ": ");
            }
            tl_words_add_value(words, tl_value_item(value, i));
        }
        tl_words_add(words, "%c", map ? '}' : ']');
    }
}

// ---- Sheets

void tl_sheet_free(tl_sheet *sheet) {
    tl_free(sheet->allocator, sheet->spans.items);
    tl_free(sheet->allocator, sheet->text.items);
}

void tl_sheet_clear(tl_sheet *sheet, uint64_t start) {
    sheet->spans.count = 0;
    sheet->text.count = 0;
    sheet->end = start;
    sheet->failed = false;
}

static size_t keep_text(tl_sheet *sheet, const char *text) {
    size_t at = sheet->text.count;
    size_t size = strlen(text) + 1;
    sheet->failed |= !TL_EXTEND(sheet->allocator, &sheet->text, at + size);
    if (!sheet->failed) {
        memcpy(sheet->text.items + at, text, size);
    }
    return at;
}

// Drops the last spans, while they start at the sheet's end or later and are this deep.
static void drop_empty(tl_sheet *sheet, int depth) {
    for (; sheet->spans.count > 0; sheet->spans.count--) {
        const tl_span *last = &sheet->spans.items[sheet->spans.count - 1];
        if (last->start < sheet->end || last->depth < depth) {
            return;
        }
        sheet->text.count = last->label;
    }
}

void tl_sheet_add(tl_sheet *sheet, tl_span span, const char *label, const char *value) {
    drop_empty(sheet, span.depth);
    span.start = sheet->end;
    span.label = keep_text(sheet, label);
    span.value = keep_text(sheet, value);
    sheet->failed = sheet->failed || !TL_PUSH(sheet->allocator, &sheet->spans, span);
}

void tl_sheet_fill(tl_sheet *sheet, tl_span span, uint64_t end, const char *label,
                   const char *value) {
    if (end > sheet->end) {
        tl_sheet_add(sheet, span, label, value);
        sheet->end = end;
    }
}

void tl_sheet_copy(tl_sheet *sheet, const tl_sheet *other, uint64_t start, uint64_t end) {
    uint64_t origin = sheet->end - start;
    sheet->failed |= other->failed;
    for (size_t i = 0; i < other->spans.count && other->spans.items[i].start < end; i++) {
        tl_span span = other->spans.items[i];
        sheet->end = origin + TL_MAX(span.start, start);
        tl_sheet_add(sheet, span, other->text.items + span.label, other->text.items + span.value);
    }
    sheet->end = origin + end;
}

void tl_sheet_rewind(tl_sheet *sheet, uint64_t end) {
    sheet->end = end;
    drop_empty(sheet, 0);
}
