// A list or map is either the caller's array of values or, if it has a layout, a stored sequence.
#include "world/type.h"

#include "base/numbers.h"

#include <string.h>

tl_value tl_none(void) {
    return (tl_value){.tag = TL_VALUE_NONE};
}

tl_value tl_bool(bool truth) {
    return (tl_value){.tag = TL_VALUE_BOOL, .number = truth};
}

tl_value tl_number(double number) {
    return (tl_value){.tag = TL_VALUE_NUMBER, .number = number};
}

tl_value tl_text(const char *text) {
    return text != NULL ? tl_text_sized(text, strlen(text)) : tl_none();
}

tl_value tl_text_sized(const char *text, size_t size) {
    // A size that does not fit stays over every limit.
    uint32_t count = text != NULL ? (uint32_t)TL_MIN(size, (size_t)UINT32_MAX) : 0;
    return (tl_value){.tag = TL_VALUE_TEXT, .count = count, .text = text != NULL ? text : ""};
}

tl_value tl_reference(tl_entity entity) {
    return entity != 0 ? (tl_value){.tag = TL_VALUE_ENTITY, .entity = entity} : tl_none();
}

tl_value tl_list(const tl_value *items, uint32_t count) {
    return (tl_value){.tag = TL_VALUE_LIST, .count = count, .items = items};
}

tl_value tl_map(const tl_value *keys_and_items, uint32_t pairs) {
    return (tl_value){.tag = TL_VALUE_MAP, .count = pairs, .items = keys_and_items};
}

static const uint8_t *stored_item(tl_value sequence, uint32_t index) {
    const tl_format *format = sequence.layout;
    return (const uint8_t *)sequence.items + (size_t)index * format->stride;
}

tl_value tl_value_item(tl_value list_or_map, uint32_t index) {
    bool map = list_or_map.tag == TL_VALUE_MAP;
    if ((!map && list_or_map.tag != TL_VALUE_LIST) || index >= list_or_map.count) {
        return tl_none();
    }
    const tl_format *format = list_or_map.layout;
    if (format == NULL) {
        return ((const tl_value *)list_or_map.items)[map ? 2 * (size_t)index + 1 : index];
    }
    return tl_packed_value(format->item, stored_item(list_or_map, index) + tl_item_offset(format));
}

tl_value tl_value_key(tl_value map, uint32_t index) {
    if (map.tag != TL_VALUE_MAP || index >= map.count) {
        return tl_none();
    }
    const tl_format *format = map.layout;
    if (format == NULL) {
        return ((const tl_value *)map.items)[2 * (size_t)index];
    }
    return tl_packed_value(format->key, stored_item(map, index));
}

static bool scalars_equal(tl_value a, tl_value b) {
    if (a.tag != b.tag) {
        return false;
    }
    switch (a.tag) {
    case TL_VALUE_NONE:
        return true;
    case TL_VALUE_BOOL:
    case TL_VALUE_NUMBER:
        return a.number == b.number;
    case TL_VALUE_TEXT:
        return a.count == b.count && memcmp(a.text, b.text, a.count) == 0;
    case TL_VALUE_ENTITY:
        return a.entity == b.entity;
    default:
        return false;
    }
}

tl_value tl_value_find(tl_value map, tl_value key) {
    if (map.tag != TL_VALUE_MAP) {
        return tl_none();
    }
    uint32_t index = 0;
    if (map.layout != NULL) {
        bool found = false;
        (void)tl_map_search(map.layout, map.items, map.count, key, &index, &found, NULL);
        return found ? tl_value_item(map, index) : tl_none();
    }
    while (index < map.count && !scalars_equal(tl_value_key(map, index), key)) {
        index++;
    }
    return tl_value_item(map, index);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the caller has nested them
bool tl_value_equal(tl_value a, tl_value b) {
    if (a.tag != TL_VALUE_LIST && a.tag != TL_VALUE_MAP) {
        return scalars_equal(a, b);
    }
    bool equal = a.tag == b.tag && a.count == b.count;
    for (uint32_t i = 0; equal && i < a.count; i++) {
        equal = scalars_equal(tl_value_key(a, i), tl_value_key(b, i)) &&
                tl_value_equal(tl_value_item(a, i), tl_value_item(b, i));
    }
    return equal;
}
