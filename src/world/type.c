#include "world/type.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

tl_scale tl_scale_of(double step) {
    int64_t per_unit = 0;
    bool whole = tl_quantise((tl_scale){.step = step}, 1, &per_unit) && per_unit > 0 &&
                 1 / (double)per_unit == step;
    return (tl_scale){step, whole ? (double)per_unit : 0};
}

uint64_t tl_name_key(uint64_t seed, const char *name, size_t size) {
    return tl_hash_bytes(seed, name, size);
}

uint64_t tl_packed_word(const tl_format *format, const uint8_t *packed) {
    uint64_t word = 0;
    memcpy(&word, packed, format->packed_size);
    return word;
}

void tl_pack_word(const tl_format *format, uint64_t word, uint8_t *packed) {
    memcpy(packed, &word, format->packed_size);
}

int tl_compare_packed(const tl_format *format, const uint8_t *a, const uint8_t *b) {
    if (format->type.tag == TL_STRING) {
        return strcmp((const char *)a, (const char *)b);
    }
    return TL_COMPARE(tl_packed_word(format, a), tl_packed_word(format, b));
}

// ---- From values

static tl_status expect_tag(tl_value value, tl_value_tag tag, tl_error *error) {
    static const char *const names[] = {"none",      "a boolean", "a number", "a string",
                                        "an entity", "a list",    "a map"};
    if (value.tag == tag) {
        return TL_OK;
    }
    const char *given = (size_t)value.tag < TL_COUNT_OF(names) ? names[value.tag] : "no value";
    return TL_FAIL(error, TL_INVALID, "expected %s, got %s", names[tag], given);
}

static tl_status number_lane(const tl_format *format, double number, uint64_t *lane,
                             tl_error *error) {
    if (!isfinite(number)) {
        return TL_FAIL(error, TL_RANGE, "%s is not allowed", isnan(number) ? "NaN" : "infinity");
    }
    uint32_t heading = 0;
    int64_t steps = 0;
    if (format->type.tag == TL_ANGLE && tl_quantise_angle(number, format->type.limit, &heading)) {
        *lane = heading;
        return TL_OK;
    }
    if (!tl_quantise(format->scale, number, &steps) || steps < format->lowest ||
        steps - format->lowest > format->top) {
        return TL_FAIL(error, TL_RANGE, "%.14g is outside %.14g to %.14g", number,
                       tl_dequantise(format->scale, format->lowest),
                       tl_dequantise(format->scale, format->lowest + format->top));
    }
    *lane = (uint64_t)(steps - format->lowest);
    return TL_OK;
}

static tl_status enum_lane(const tl_format *format, tl_value name, uint64_t *lane,
                           tl_error *error) {
    TL_TRY(expect_tag(name, TL_VALUE_TEXT, error));
    uint32_t index =
        tl_table_get(format->names, tl_name_key(format->names_seed, name.text, name.count));
    if (index > format->top || strlen(format->type.names[index]) != name.count ||
        memcmp(format->type.names[index], name.text, name.count) != 0) {
        return TL_FAIL(error, TL_RANGE, "\"%.*s\" is not among its names, such as \"%s\"",
                       (int)TL_MIN(name.count, 64U), name.text, format->type.names[0]);
    }
    *lane = index;
    return TL_OK;
}

static tl_status make_word(const tl_format *format, tl_value value, uint64_t *word,
                           tl_error *error) {
    if (value.tag == TL_VALUE_NONE) {
        *word = (uint64_t)TL_MIN(TL_MAX(-format->lowest, 0), (int64_t)format->top);
        return TL_OK;
    }
    if (format->type.tag == TL_BOOL) {
        *word = value.number != 0;
        return expect_tag(value, TL_VALUE_BOOL, error);
    }
    if (format->type.tag == TL_ENTITY) {
        *word = value.entity;
        return expect_tag(value, TL_VALUE_ENTITY, error);
    }
    if (format->type.tag == TL_ENUM && value.tag != TL_VALUE_NUMBER) {
        return enum_lane(format, value, word, error);
    }
    TL_TRY(expect_tag(value, TL_VALUE_NUMBER, error));
    return number_lane(format, value.number, word, error);
}

static tl_status check_count(const tl_format *format, uint64_t count, tl_error *error) {
    if (count > format->type.limit) {
        return TL_FAIL(error, TL_RANGE, "%llu %s are more than its limit of %u",
                       (unsigned long long)count, format->item != NULL ? "items" : "bytes",
                       format->type.limit);
    }
    return TL_OK;
}

static tl_status check_text(const tl_format *format, tl_value value, tl_error *error) {
    TL_TRY(expect_tag(value, TL_VALUE_TEXT, error));
    TL_TRY(check_count(format, value.count, error));
    if (!tl_text_is_valid(value.text, value.count)) {
        return TL_FAIL(error, TL_INVALID, "the string is not UTF-8, or holds a zero byte");
    }
    return TL_OK;
}

// `packed` starts as zeros.
static tl_status pack(const tl_format *format, tl_value value, uint8_t *packed, tl_error *error) {
    if (format->type.tag != TL_STRING) {
        uint64_t word = 0;
        TL_TRY(make_word(format, value, &word, error));
        tl_pack_word(format, word, packed);
    } else if (value.tag != TL_VALUE_NONE) {
        TL_TRY(check_text(format, value, error));
        memcpy(packed, value.text, value.count);
    }
    return TL_OK;
}

static tl_status pack_pair(const tl_format *format, tl_value key, tl_value item, uint8_t *packed,
                           tl_error *error) {
    if (format->key != NULL) {
        if (key.tag == TL_VALUE_NONE) {
            return TL_FAIL(error, TL_INVALID, "a key cannot be none");
        }
        TL_TRY(pack(format->key, key, packed, error));
    }
    return pack(format->item, item, packed + tl_item_offset(format), error);
}

static tl_status pack_items(const tl_format *format, tl_value items, uint8_t *packed,
                            tl_error *error) {
    for (uint32_t i = 0; i < items.count; i++, packed += format->stride) {
        TL_TRY(pack_pair(format, tl_value_key(items, i), tl_value_item(items, i), packed, error));
    }
    return TL_OK;
}

// A copy of a sequence in which `insert` zeroed items take the place of `remove` from `index` on.
static tl_status open_gap(tl_pool *pool, const tl_format *format, const tl_blob *old,
                          uint32_t index, uint32_t remove, uint32_t insert, tl_blob **blob,
                          tl_error *error) {
    uint64_t count = (uint64_t)tl_item_count(format, old) - remove + insert;
    TL_TRY(check_count(format, count, error));
    *blob = NULL;
    if (count == 0) {
        return TL_OK;
    }
    *blob = tl_blob_create(pool, NULL, (size_t)count * format->stride);
    if (*blob == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_bytes before = tl_blob_bytes(old);
    size_t head = (size_t)index * format->stride;
    size_t tail = before.size - head - (size_t)remove * format->stride;
    memcpy((*blob)->data, before.data, head);
    memcpy((*blob)->data + (*blob)->size - tail, before.data + before.size - tail, tail);
    return TL_OK;
}

// Hands the blob over to the cell, or releases it after a failure.
static tl_status finish(tl_pool *pool, tl_status status, tl_blob *blob, tl_cell *cell) {
    if (status == TL_OK) {
        *cell = (tl_cell){0};
        cell->blob = blob;
    } else {
        tl_blob_release(pool, blob);
    }
    return status;
}

static int compare_text_keys(const void *a, const void *b) {
    return strcmp(a, b);
}

static int compare_lane_keys(const void *a, const void *b) {
    uint32_t lanes[2];
    memcpy(&lanes[0], a, sizeof *lanes);
    memcpy(&lanes[1], b, sizeof *lanes);
    return TL_COMPARE(lanes[0], lanes[1]);
}

static tl_status fill_map(const tl_format *format, tl_value map, uint8_t *pairs, tl_error *error) {
    TL_TRY(pack_items(format, map, pairs, error));
    tl_sort(pairs, map.count, format->stride,
            format->key->type.tag == TL_STRING ? compare_text_keys : compare_lane_keys);
    for (uint32_t i = 1; i < map.count; i++, pairs += format->stride) {
        if (tl_compare_packed(format->key, pairs, pairs + format->stride) == 0) {
            return TL_FAIL(error, TL_INVALID, "the map has the same key twice");
        }
    }
    return TL_OK;
}

tl_status tl_cell_make(tl_pool *pool, const tl_format *format, tl_value value, tl_cell *cell,
                       tl_error *error) {
    if (format->stride == 0) {
        return make_word(format, value, &cell->word, error);
    }
    if (value.tag == TL_VALUE_NONE) {
        return finish(pool, TL_OK, NULL, cell);
    }
    if (format->type.tag == TL_LIST) {
        return tl_cell_splice(pool, format, (tl_cell){0}, 0, 0, value, cell, error);
    }
    bool text = format->type.tag == TL_STRING;
    TL_TRY(text ? check_text(format, value, error) : expect_tag(value, TL_VALUE_MAP, error));
    tl_blob *blob = NULL;
    tl_status status = open_gap(pool, format, NULL, 0, 0, value.count, &blob, error);
    if (blob != NULL && text) {
        memcpy(blob->data, value.text, value.count);
    } else if (blob != NULL) {
        status = fill_map(format, value, blob->data, error);
    }
    return finish(pool, status, blob, cell);
}

tl_status tl_cell_splice(tl_pool *pool, const tl_format *format, tl_cell list, uint32_t index,
                         uint32_t remove, tl_value insert, tl_cell *cell, tl_error *error) {
    if (format->type.tag != TL_LIST) {
        return TL_FAIL(error, TL_INVALID, "it is not a list");
    }
    insert = insert.tag == TL_VALUE_NONE ? tl_list(NULL, 0) : insert;
    TL_TRY(expect_tag(insert, TL_VALUE_LIST, error));
    uint32_t count = tl_item_count(format, list.blob);
    if (index > count || remove > count - index) {
        return TL_FAIL(error, TL_RANGE, "the edit reaches beyond the list's %u items", count);
    }
    tl_blob *blob = NULL;
    tl_status status = open_gap(pool, format, list.blob, index, remove, insert.count, &blob, error);
    if (blob != NULL) {
        status = pack_items(format, insert, blob->data + (size_t)index * format->stride, error);
    }
    return finish(pool, status, blob, cell);
}

// `key` is valid text, or else its lane is given.
static int compare_with_key(const tl_format *format, const uint8_t *packed, tl_value key,
                            uint64_t lane) {
    if (format->type.tag != TL_STRING) {
        return TL_COMPARE(tl_packed_word(format, packed), lane);
    }
    int order = memcmp(packed, key.text, key.count);
    return order != 0 ? order : packed[key.count];
}

tl_status tl_map_search(const tl_format *format, const uint8_t *pairs, uint32_t count, tl_value key,
                        uint32_t *index, bool *found, tl_error *error) {
    if (key.tag == TL_VALUE_NONE) {
        return TL_FAIL(error, TL_INVALID, "a key cannot be none");
    }
    uint64_t lane = 0;
    TL_TRY(format->key->type.tag == TL_STRING ? check_text(format->key, key, error)
                                              : make_word(format->key, key, &lane, error));
    *index = 0;
    *found = false;
    for (uint32_t end = count; *index < end;) {
        uint32_t middle = *index + (end - *index) / 2;
        int order =
            compare_with_key(format->key, pairs + (size_t)middle * format->stride, key, lane);
        *found |= order == 0;
        if (order < 0) {
            *index = middle + 1;
        } else {
            end = middle;
        }
    }
    return TL_OK;
}

tl_status tl_cell_put(tl_pool *pool, const tl_format *format, tl_cell map, tl_value key,
                      tl_value item, tl_cell *cell, tl_error *error) {
    if (format->type.tag != TL_MAP) {
        return TL_FAIL(error, TL_INVALID, "it is not a map");
    }
    uint32_t index = 0;
    bool found = false;
    TL_TRY(tl_map_search(format, tl_blob_bytes(map.blob).data, tl_item_count(format, map.blob), key,
                         &index, &found, error));
    bool adding = item.tag != TL_VALUE_NONE;
    tl_blob *blob = NULL;
    tl_status status = open_gap(pool, format, map.blob, index, found, adding, &blob, error);
    if (blob != NULL && adding) {
        status = pack_pair(format, key, item, blob->data + (size_t)index * format->stride, error);
    }
    return finish(pool, status, blob, cell);
}

// ---- To values

static tl_value word_value(const tl_format *format, uint64_t word) {
    switch (format->type.tag) {
    case TL_BOOL:
        return tl_bool(word != 0);
    case TL_ENTITY:
        return tl_reference(word);
    case TL_ANGLE:
        return tl_number((double)word * 360 / format->type.limit);
    case TL_ENUM: {
        tl_value name = tl_text(format->type.names[word]);
        name.number = (double)word;
        return name;
    }
    default:
        return tl_number(tl_dequantise(format->scale, format->lowest + (int64_t)word));
    }
}

tl_value tl_packed_value(const tl_format *format, const uint8_t *packed) {
    if (format->type.tag == TL_STRING) {
        return tl_text((const char *)packed);
    }
    return word_value(format, tl_packed_word(format, packed));
}

tl_value tl_cell_value(const tl_format *format, tl_cell cell) {
    if (format->stride == 0) {
        return word_value(format, cell.word);
    }
    tl_bytes bytes = tl_blob_bytes(cell.blob);
    if (format->type.tag == TL_STRING) {
        return tl_text_sized((const char *)bytes.data, bytes.size);
    }
    return (tl_value){
        .tag = format->type.tag == TL_LIST ? TL_VALUE_LIST : TL_VALUE_MAP,
        .count = tl_item_count(format, cell.blob),
        .items = bytes.data,
        .layout = format,
    };
}

// ---- Cells

tl_cell tl_cell_retain(const tl_format *format, tl_cell cell) {
    if (format->stride > 0) {
        tl_blob_retain(cell.blob);
    }
    return cell;
}

void tl_cell_release(tl_pool *pool, const tl_format *format, tl_cell cell) {
    if (format->stride > 0) {
        tl_blob_release(pool, cell.blob);
    }
}

bool tl_cell_equal(const tl_format *format, tl_cell a, tl_cell b) {
    if (format->stride == 0) {
        return a.word == b.word;
    }
    return tl_bytes_equal(tl_blob_bytes(a.blob), tl_blob_bytes(b.blob));
}

uint64_t tl_cell_hash(uint64_t hash, const tl_format *format, tl_cell cell) {
    if (format->stride == 0) {
        return tl_hash_word(hash, cell.word);
    }
    tl_bytes bytes = tl_blob_bytes(cell.blob);
    return tl_hash_bytes(hash, bytes.data, bytes.size);
}
