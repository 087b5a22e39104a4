#include "world/result.h"

#include "base/error.h"
#include "base/text.h"

#include <tellus/world.h>

enum {
    TAG_BITS = 3,
    VALUE_SIZE = 16, // as the limit counts it
};

static bool is_key(tl_value value) {
    return value.tag == TL_VALUE_NUMBER || value.tag == TL_VALUE_TEXT;
}

// NOLINTBEGIN(misc-no-recursion): to a depth of TL_MAX_RESULT_DEPTH

static tl_status check(tl_value value, int depth, uint64_t *size, tl_error *error) {
    *size += VALUE_SIZE + (uint64_t)(value.tag == TL_VALUE_TEXT ? value.count : 0);
    if (*size > TL_MAX_RESULT_SIZE) {
        return TL_FAIL(error, TL_FULL, "a result has at most %d bytes, and each value counts as %d",
                       TL_MAX_RESULT_SIZE, VALUE_SIZE);
    }
    if ((unsigned)value.tag > TL_VALUE_MAP) {
        return TL_FAIL(error, TL_INVALID, "there is no sort of value %d", (int)value.tag);
    }
    if (value.tag == TL_VALUE_NUMBER && !isfinite(value.number)) {
        return TL_FAIL(error, TL_RANGE, "a result cannot hold NaN or infinity");
    }
    if (value.tag == TL_VALUE_TEXT && !tl_text_is_valid(value.text, value.count)) {
        return TL_FAIL(error, TL_INVALID, "a result's text must be UTF-8 with no zero byte");
    }
    if (value.tag >= TL_VALUE_LIST && depth == TL_MAX_RESULT_DEPTH) {
        return TL_FAIL(error, TL_FULL, "a result nests at most %d deep", TL_MAX_RESULT_DEPTH);
    }
    for (uint32_t i = 0; value.tag >= TL_VALUE_LIST && i < value.count; i++) {
        if (value.tag == TL_VALUE_MAP && !is_key(tl_value_key(value, i))) {
            return TL_FAIL(error, TL_INVALID, "a key in a result is a number or text");
        }
        if (value.tag == TL_VALUE_MAP) {
            TL_TRY(check(tl_value_key(value, i), depth + 1, size, error));
        }
        TL_TRY(check(tl_value_item(value, i), depth + 1, size, error));
    }
    return TL_OK;
}

tl_status tl_result_check(tl_value value, tl_error *error) {
    uint64_t size = 0;
    return check(value, 0, &size, error);
}

static void write_number(tl_writer *writer, double number) {
    bool whole = number > -0x1p53 && number < 0x1p53 && number == (double)(int64_t)number;
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    if (tl_write_flag(writer, whole)) {
        tl_write_count(writer, tl_zigzag((int64_t)number));
    } else {
        tl_write_64(writer, bits);
    }
}

void tl_result_write(tl_writer *writer, tl_value value, const tl_naming *naming) {
    tl_write(writer, value.tag, TAG_BITS);
    if (value.tag == TL_VALUE_BOOL) {
        tl_write_flag(writer, value.number != 0);
    } else if (value.tag == TL_VALUE_NUMBER) {
        write_number(writer, value.number);
    } else if (value.tag == TL_VALUE_TEXT) {
        tl_write_sized(writer, (tl_bytes){(const uint8_t *)value.text, value.count});
    } else if (value.tag == TL_VALUE_ENTITY) {
        tl_write_entity(writer, value.entity, naming);
    } else if (value.tag != TL_VALUE_NONE) {
        tl_write_count(writer, value.count);
    }
    for (uint32_t i = 0; value.tag >= TL_VALUE_LIST && i < value.count; i++) {
        if (value.tag == TL_VALUE_MAP) {
            tl_result_write(writer, tl_value_key(value, i), naming);
        }
        tl_result_write(writer, tl_value_item(value, i), naming);
    }
}

// ---- Reading, into one block: first the values, then their text.

typedef struct parser {
    tl_reader *reader;
    const tl_naming *naming;
    tl_value *values;
    size_t values_left;
    char *text;
    size_t size; // so far, as the limit counts it
} parser;

static bool has_room(parser *p, size_t size) {
    p->size += size;
    return tl_expect(p->reader, p->size <= TL_MAX_RESULT_SIZE);
}

static tl_value read_number(tl_reader *reader) {
    if (tl_read_flag(reader)) {
        return tl_number((double)tl_unzigzag(tl_read_count(reader, TL_BIT(54))));
    }
    uint64_t bits = tl_read_64(reader);
    double number = 0;
    memcpy(&number, &bits, sizeof number);
    return tl_expect(reader, isfinite(number)) ? tl_number(number) : tl_none();
}

static tl_value read_text(parser *p) {
    size_t size = (size_t)tl_read_count(p->reader, tl_reader_left(p->reader) / 8);
    if (!has_room(p, size)) {
        return tl_none();
    }
    char *text = p->text;
    p->text += size + 1;
    tl_read_bytes(p->reader, text, size);
    text[size] = '\0';
    tl_expect(p->reader, tl_text_is_valid(text, size));
    return tl_text_sized(text, size);
}

static tl_value read_value(parser *p, int depth);

static tl_value read_items(parser *p, tl_value_tag tag, int depth) {
    size_t each = tag == TL_VALUE_MAP ? 2 : 1;
    size_t count = (size_t)tl_read_count(p->reader, p->values_left / each);
    if (!tl_expect(p->reader, depth < TL_MAX_RESULT_DEPTH) ||
        !has_room(p, each * count * VALUE_SIZE)) {
        return tl_none();
    }
    tl_value *items = p->values;
    p->values += each * count;
    p->values_left -= each * count;
    for (size_t i = 0; i < each * count; i++) {
        items[i] = read_value(p, depth + 1);
        tl_expect(p->reader, each == 1 || i % 2 == 1 || is_key(items[i]));
    }
    return (tl_value){.tag = tag, .count = (uint32_t)count, .items = items};
}

static tl_value read_value(parser *p, int depth) {
    tl_value_tag tag = (tl_value_tag)tl_read(p->reader, TAG_BITS);
    switch (tag) {
    case TL_VALUE_BOOL:
        return tl_bool(tl_read_flag(p->reader));
    case TL_VALUE_NUMBER:
        return read_number(p->reader);
    case TL_VALUE_TEXT:
        return read_text(p);
    case TL_VALUE_ENTITY:
        return tl_reference(tl_read_entity(p->reader, p->naming));
    case TL_VALUE_LIST:
    case TL_VALUE_MAP:
        return read_items(p, tag, depth);
    default:
        tl_expect(p->reader, tag == TL_VALUE_NONE);
        return tl_none();
    }
}

// NOLINTEND(misc-no-recursion)

_Static_assert(offsetof(tl_blob, data) % _Alignof(tl_value) == 0, "a blob can hold values");

tl_status tl_result_read(tl_reader *reader, tl_pool *pool, const tl_naming *naming, tl_value *value,
                         tl_blob **block, tl_error *error) {
    // Every value takes a tag's bits, and its text a byte for each byte.
    size_t bits = TL_MIN(tl_reader_left(reader), (size_t)8 * TL_MAX_RESULT_SIZE);
    size_t values = TL_MIN(bits / TAG_BITS, (size_t)TL_MAX_RESULT_SIZE / VALUE_SIZE) + 1;
    *block = tl_blob_create(pool, NULL, values * sizeof(tl_value) + values + 1 + bits / 8);
    if (*block == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_value *first = (void *)(*block)->data;
    parser p = {reader, naming, first, values, (char *)(first + values), VALUE_SIZE};
    *value = read_value(&p, 0);
    if (reader->failed) {
        tl_blob_release(pool, *block);
        *block = NULL;
        return TL_FAIL(error, TL_MALFORMED, "malformed result");
    }
    return TL_OK;
}
