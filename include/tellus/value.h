// Values as they cross the API: of fields, and of the arguments of commands and events.
#ifndef TELLUS_VALUE_H
#define TELLUS_VALUE_H

#include <tellus/base.h>

TL_BEGIN_API

// Zero is no entity. In a world, the scene is in the high 16 bits and a serial that is never
// reused in the low 48. A client has ids of its own, which tell nothing about the world's.
typedef uint64_t tl_entity;

typedef enum tl_value_tag {
    TL_VALUE_NONE = 0, // no entity, a missing item, or "use the default"
    TL_VALUE_BOOL,     // `number` is 0 or 1
    TL_VALUE_NUMBER,   // an integer, a fixed-point number, or an angle in degrees
    TL_VALUE_TEXT,     // a string, or an enum's name; a stored enum has its index in `number`
    TL_VALUE_ENTITY,
    TL_VALUE_LIST,
    TL_VALUE_MAP,
} tl_value_tag;

// A view, which owns nothing. One that was read from a field is valid until that field is next
// written or its entity goes; one passed to a callback, until the callback returns.
typedef struct tl_value {
    tl_value_tag tag;
    uint32_t count; // bytes of text, items of a list, or pairs of a map
    double number;
    tl_entity entity;
    const char *text; // UTF-8. Text that Tellus hands out also ends in a zero byte.

    // Private: read lists and maps through tl_value_item, tl_value_key and tl_value_find.
    const void *items;
    const void *layout;
} tl_value;

tl_value tl_none(void);
tl_value tl_bool(bool truth);
tl_value tl_number(double number);
tl_value tl_text(const char *text);
tl_value tl_text_sized(const char *text, size_t size);
tl_value tl_reference(tl_entity entity); // none, if `entity` is zero
tl_value tl_list(const tl_value *items, uint32_t count);
tl_value tl_map(const tl_value *keys_and_items, uint32_t pairs); // key, item, key, item...

// Each gives none where there is no such thing. A stored map is in ascending order of key.
tl_value tl_value_item(tl_value list_or_map, uint32_t index);
tl_value tl_value_key(tl_value map, uint32_t index);
tl_value tl_value_find(tl_value map, tl_value key);

// Compares deeply. Maps are equal if they have equal pairs in the same order.
bool tl_value_equal(tl_value a, tl_value b);

// Where an entity is, in metres, and which way it faces, in degrees from +x towards +y.
typedef struct tl_pose {
    double x, y, z;
    double facing;
} tl_pose;

TL_END_API

#endif
