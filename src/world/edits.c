//   whole sequence   count, items
//   edits            flag "whole", and if not: the change in size, then until that many are made:
//                    items to keep, or all that can be
//                    [items to drop, items to insert, those items]
#include "world/edits.h"

#include "base/numbers.h"
#include "base/text.h"

enum {
    NEAR_ITEMS = 12 // how far each pair of places is tried, in looking for the end of a difference
};

// ---- Items

void tl_write_entity(tl_writer *writer, tl_entity entity, const tl_naming *naming) {
    if (naming != NULL) {
        naming->write(naming->context, writer, entity);
    } else {
        tl_write_64(writer, entity);
    }
}

tl_entity tl_read_entity(tl_reader *reader, const tl_naming *naming) {
    return naming != NULL ? naming->read(naming->context, reader) : tl_read_64(reader);
}

static void write_word(tl_writer *writer, const tl_format *format, uint64_t word,
                       const tl_naming *naming) {
    if (format->refers) {
        tl_write_entity(writer, word, naming);
    } else {
        tl_write(writer, word, format->bits);
    }
}

static uint64_t read_word(tl_reader *reader, const tl_format *format, const tl_naming *naming) {
    if (format->refers) {
        return tl_read_entity(reader, naming);
    }
    uint64_t lane = tl_read(reader, format->bits);
    return tl_expect(reader, lane <= format->top) ? lane : 0;
}

static void write_packed(tl_writer *writer, const tl_format *format, const uint8_t *packed,
                         const tl_naming *naming) {
    if (format->type.tag == TL_STRING) {
        tl_write_sized(writer, (tl_bytes){packed, strlen((const char *)packed)});
    } else {
        write_word(writer, format, tl_packed_word(format, packed), naming);
    }
}

static void read_packed(tl_reader *reader, const tl_format *format, uint8_t *packed,
                        const tl_naming *naming) {
    if (format->type.tag == TL_STRING) {
        size_t size = (size_t)tl_read_count(reader, format->type.limit);
        tl_read_bytes(reader, packed, size);
        tl_expect(reader, tl_text_is_valid((const char *)packed, size));
    } else {
        tl_pack_word(format, read_word(reader, format, naming), packed);
    }
}

static void write_items(tl_writer *writer, const tl_format *format, const uint8_t *items,
                        size_t count, const tl_naming *naming) {
    if (format->item == NULL) {
        tl_write_bits(writer, items, count * 8);
        return;
    }
    for (; count > 0; count--, items += format->stride) {
        if (format->key != NULL) {
            write_packed(writer, format->key, items, naming);
        }
        write_packed(writer, format->item, items + tl_item_offset(format), naming);
    }
}

static void read_items(tl_reader *reader, const tl_format *format, uint8_t *items, size_t count,
                       const tl_naming *naming) {
    if (format->item == NULL) {
        tl_read_bytes(reader, items, count);
        return;
    }
    for (; count > 0 && !reader->failed; count--, items += format->stride) {
        if (format->key != NULL) {
            read_packed(reader, format->key, items, naming);
        }
        read_packed(reader, format->item, items + tl_item_offset(format), naming);
    }
}

// ---- Whole cells

static void write_sequence(tl_writer *writer, const tl_format *format, const tl_blob *blob,
                           const tl_naming *naming) {
    uint32_t count = tl_item_count(format, blob);
    tl_write_count(writer, count);
    write_items(writer, format, tl_blob_bytes(blob).data, count, naming);
}

void tl_cell_write(tl_writer *writer, const tl_format *format, tl_cell cell,
                   const tl_naming *naming) {
    if (format->stride > 0) {
        write_sequence(writer, format, cell.blob, naming);
    } else {
        write_word(writer, format, cell.word, naming);
    }
}

// Reads a count, and gives the cell that many zeroed items.
static bool start_sequence(tl_pool *pool, const tl_format *format, size_t count, tl_cell *cell) {
    *cell = (tl_cell){0};
    cell->blob = count > 0 ? tl_blob_create(pool, NULL, count * format->stride) : NULL;
    return count == 0 || cell->blob != NULL;
}

// Checks the rules that concern a sequence as a whole.
static void check_sequence(tl_reader *reader, const tl_format *format, const tl_blob *blob) {
    if (format->item == NULL) {
        tl_expect(reader, tl_text_is_valid((const char *)blob->data, blob->size));
    }
    for (size_t at = format->stride; format->key != NULL && at < blob->size; at += format->stride) {
        const uint8_t *pair = blob->data + at;
        tl_expect(reader, tl_compare_packed(format->key, pair - format->stride, pair) < 0);
    }
}

bool tl_cell_read(tl_reader *reader, tl_pool *pool, const tl_format *format,
                  const tl_naming *naming, tl_cell *cell) {
    if (format->stride == 0) {
        cell->word = read_word(reader, format, naming);
        return true;
    }
    if (!start_sequence(pool, format, (size_t)tl_read_count(reader, format->type.limit), cell)) {
        return false;
    }
    if (cell->blob != NULL) {
        read_items(reader, format, cell->blob->data, tl_item_count(format, cell->blob), naming);
        check_sequence(reader, format, cell->blob);
    }
    return true;
}

// ---- Edits

// What is left of the two sequences.
typedef struct difference {
    const uint8_t *before;
    const uint8_t *after;
    size_t before_count;
    size_t after_count;
    size_t stride;
    size_t patience; // items that far searches may still try, which keeps the whole linear
} difference;

typedef struct edit {
    size_t drop;
    size_t insert;
} edit;

// How many items are the same, up to `most`, once an edit is made.
static size_t matching(const difference *d, edit e, size_t most) {
    if (e.drop >= d->before_count || e.insert >= d->after_count) {
        return 0;
    }
    most = TL_MIN(most, TL_MIN(d->before_count - e.drop, d->after_count - e.insert));
    size_t count = 0;
    while (count < most && memcmp(d->before + (e.drop + count) * d->stride,
                                  d->after + (e.insert + count) * d->stride, d->stride) == 0) {
        count++;
    }
    return count;
}

// Whether the sequences run together again: for a few items, or to the end of the old one.
static bool rejoins(const difference *d, edit e, size_t run) {
    size_t count = matching(d, e, run);
    return count == run || (count > 0 && e.drop + count == d->before_count);
}

// A short edit after which the sequences agree, or else one that replaces a few items.
static edit next_edit(difference *d) {
    if (d->before_count == 0) {
        return (edit){0, d->after_count};
    }
    for (size_t total = 1; total <= NEAR_ITEMS; total++) {
        for (size_t drop = 0; drop <= total; drop++) {
            if (rejoins(d, (edit){drop, total - drop}, 3)) {
                return (edit){drop, total - drop};
            }
        }
    }
    size_t longest = TL_MAX(d->before_count, d->after_count);
    for (size_t far = NEAR_ITEMS; far < longest && d->patience > 0; far++, d->patience--) {
        const edit tries[] = {{far, 0}, {0, far}, {far, far}};
        for (size_t i = 0; i < TL_COUNT_OF(tries); i++) {
            if (rejoins(d, tries[i], 6)) {
                return tries[i];
            }
        }
    }
    size_t few = TL_MIN(d->after_count, (size_t)NEAR_ITEMS / 2);
    return (edit){TL_MIN(few, d->before_count), few};
}

static void advance(difference *d, edit e) {
    d->before += e.drop * d->stride;
    d->before_count -= e.drop;
    d->after += e.insert * d->stride;
    d->after_count -= e.insert;
}

static void write_script(tl_writer *writer, const tl_format *format, const tl_blob *before,
                         const tl_blob *after) {
    difference d = {
        .before = tl_blob_bytes(before).data,
        .after = tl_blob_bytes(after).data,
        .before_count = tl_item_count(format, before),
        .after_count = tl_item_count(format, after),
        .stride = format->stride,
    };
    d.patience = 2 * (d.before_count + d.after_count);
    tl_write_count(writer, tl_zigzag((int64_t)d.after_count - (int64_t)d.before_count));
    while (d.after_count > 0) {
        size_t keep = matching(&d, (edit){0, 0}, SIZE_MAX);
        bool all = keep == TL_MIN(d.before_count, d.after_count);
        tl_write_flag(writer, all);
        if (!all) {
            tl_write_count(writer, keep);
        }
        advance(&d, (edit){keep, keep});
        if (d.after_count > 0) {
            edit e = next_edit(&d);
            tl_write_count(writer, e.drop);
            tl_write_count(writer, e.insert);
            write_items(writer, format, d.after, e.insert, NULL);
            advance(&d, e);
        }
    }
}

void tl_edits_write(tl_writer *writer, const tl_format *format, const tl_blob *before,
                    const tl_blob *after) {
    // The shorter of the two. Whole, an item takes at least a bit, which often settles it.
    size_t start = writer->bits;
    tl_write_flag(writer, false);
    write_script(writer, format, before, after);
    size_t edited = writer->bits - start;
    if (edited <= tl_item_count(format, after)) {
        return;
    }
    tl_write_flag(writer, true);
    write_sequence(writer, format, after, NULL);
    bool whole_is_shorter = writer->bits - start - edited < edited;
    tl_writer_rewind(writer, whole_is_shorter ? start : start + edited);
    if (whole_is_shorter) {
        tl_write_flag(writer, true);
        write_sequence(writer, format, after, NULL);
    }
}

static void read_script(tl_reader *reader, const tl_format *format, const tl_blob *before,
                        tl_blob *after) {
    const uint8_t *source = tl_blob_bytes(before).data;
    uint8_t *target = after->data;
    size_t old_left = tl_item_count(format, before);
    size_t new_left = tl_item_count(format, after);
    while (new_left > 0 && !reader->failed) {
        size_t most = TL_MIN(old_left, new_left);
        size_t keep = tl_read_flag(reader) ? most : (size_t)tl_read_count(reader, most);
        memcpy(target, source, keep * format->stride);
        target += keep * format->stride;
        new_left -= keep;
        if (new_left > 0) {
            size_t drop = (size_t)tl_read_count(reader, old_left - keep);
            size_t insert = (size_t)tl_read_count(reader, new_left);
            read_items(reader, format, target, insert, NULL);
            source += (keep + drop) * format->stride;
            old_left -= keep + drop;
            target += insert * format->stride;
            new_left -= insert;
        }
    }
}

bool tl_edits_read(tl_reader *reader, tl_pool *pool, const tl_format *format, const tl_blob *before,
                   tl_cell *cell) {
    if (tl_read_flag(reader)) {
        return tl_cell_read(reader, pool, format, NULL, cell);
    }
    uint64_t limit = format->type.limit;
    int64_t count =
        (int64_t)tl_item_count(format, before) + tl_unzigzag(tl_read_count(reader, 2 * limit));
    if (!start_sequence(pool, format,
                        tl_expect(reader, (uint64_t)count <= limit) ? (size_t)count : 0, cell)) {
        return false;
    }
    if (cell->blob != NULL) {
        read_script(reader, format, before, cell->blob);
        check_sequence(reader, format, cell->blob);
    }
    return true;
}
