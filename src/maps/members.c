#include "maps/reading.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXACT 9007199254740992.0 // 2^53
#define MOST_PIXELS 1e12         // so that no sum or product of them overflows

json_t *tl_put(tl_reading *self, json_t *tree, const char *key, json_t *value) {
    return tl_reading_got(self, json_object_set_new_nocheck(tree, key, value) == 0) ? value : NULL;
}

json_t *tl_append(tl_reading *self, json_t *list, json_t *value) {
    return tl_reading_got(self, json_array_append_new(list, value) == 0) ? value : NULL;
}

json_t *tl_new_number(double number) {
    return number == floor(number) && fabs(number) <= EXACT ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

// ---- One member

static void refuse(tl_reading *self, const char *key, const char *expected, const json_t *value) {
    if (json_is_string(value)) {
        tl_reading_fail(self, TL_MALFORMED, "'%.40s' must be %s, not '%.32s'", key, expected,
                        json_string_value(value));
    } else if (json_is_number(value)) {
        tl_reading_fail(self, TL_MALFORMED, "'%.40s' must be %s, not %.15g", key, expected,
                        json_number_value(value));
    } else {
        tl_reading_fail(self, TL_MALFORMED, "'%.40s' must be %s", key, expected);
    }
}

static json_t *member_of(const json_t *source, const char *key) {
    json_t *value = json_object_get(source, key);
    return json_is_null(value) ? NULL : value;
}

json_t *tl_get(tl_reading *self, const json_t *source, const char *key, json_type type) {
    json_t *value = member_of(source, key);
    if (value != NULL && json_typeof(value) != type) {
        refuse(self, key,
               type == JSON_STRING  ? "text"
               : type == JSON_ARRAY ? "a list"
                                    : "an object",
               value);
    }
    return self->failed ? NULL : value;
}

json_t *tl_get_item(tl_reading *self, const json_t *list, size_t index) {
    json_t *item = json_array_get(list, index);
    if (item != NULL && !json_is_object(item)) {
        tl_reading_fail(self, TL_MALFORMED, "item %zu of a list must be an object", index + 1);
    }
    return self->failed ? NULL : item;
}

const char *tl_get_text(tl_reading *self, const json_t *source, const char *key) {
    const json_t *value = tl_get(self, source, key, JSON_STRING);
    return value != NULL ? json_string_value(value) : "";
}

static double to_number(tl_reading *self, const char *key, const json_t *value) {
    if (value == NULL || json_is_number(value)) {
        return json_number_value(value);
    }
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || end[strspn(end, " ")] != '\0' || !isfinite(number)) {
        refuse(self, key, "a number", value);
        return 0;
    }
    return number;
}

static double to_pixels(tl_reading *self, const char *key, const json_t *value) {
    double number = to_number(self, key, value);
    if (fabs(number) > MOST_PIXELS) {
        refuse(self, key, "within 10^12 of zero", value);
        return 0;
    }
    return number;
}

static int64_t to_whole(tl_reading *self, const char *key, const json_t *value, int64_t least,
                        int64_t most) {
    double number = to_number(self, key, value);
    if (number != floor(number) || number < (double)least || number > (double)most) {
        char expected[80];
        snprintf(expected, sizeof expected, "a whole number from %lld to %lld", (long long)least,
                 (long long)most);
        refuse(self, key, expected, value);
        return least > 0 ? least : 0;
    }
    return (int64_t)number;
}

static bool to_flag(tl_reading *self, const char *key, const json_t *value) {
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    double number = json_is_number(value) ? json_number_value(value) : -1;
    if (json_is_true(value) || strcmp(text, "1") == 0 || strcmp(text, "true") == 0 || number == 1) {
        return true;
    }
    if (value != NULL && !json_is_false(value) && strcmp(text, "0") != 0 &&
        strcmp(text, "false") != 0 && number != 0) {
        refuse(self, key, "true or false", value);
    }
    return false;
}

static json_t *new_colour(tl_reading *self, const char *key, const json_t *value) {
    const char *digits = json_is_string(value) ? json_string_value(value) : "";
    digits += *digits == '#';
    size_t size = strspn(digits, "0123456789abcdefABCDEF");
    if (digits[size] != '\0' || (size != 6 && size != 8)) {
        refuse(self, key, "a colour such as #ff8000", value);
        return NULL;
    }
    return json_sprintf("#%08lx", strtoul(digits, NULL, 16) | (size == 6 ? 0xFF000000UL : 0));
}

double tl_get_number(tl_reading *self, const json_t *source, const char *key) {
    return to_pixels(self, key, member_of(source, key));
}

bool tl_get_flag(tl_reading *self, const json_t *source, const char *key) {
    return to_flag(self, key, member_of(source, key));
}

int64_t tl_get_whole(tl_reading *self, const json_t *source, const char *key, int64_t least,
                     int64_t most) {
    return to_whole(self, key, member_of(source, key), least, most);
}

// ---- Tables of members

static json_t *new_member(tl_reading *self, const tl_map_member *member, json_t *value) {
    const char *key = member->in_source;
    switch (member->type) {
    case TL_MEMBER_NUMBER:
        return tl_new_number(to_pixels(self, key, value));
    case TL_MEMBER_COUNT:
        return json_integer(to_whole(self, key, value, 0, INT32_MAX));
    case TL_MEMBER_FLAG:
        return json_boolean(to_flag(self, key, value));
    case TL_MEMBER_COLOUR:
        return new_colour(self, key, value);
    case TL_MEMBER_PATH:
    case TL_MEMBER_TEXT:
        break;
    }
    if (!json_is_string(value)) {
        refuse(self, key, "text", value);
        return NULL;
    }
    if (member->type == TL_MEMBER_TEXT) {
        return json_incref(value);
    }
    char joined[TL_MAX_MAP_PATH];
    tl_reading_join(self, json_string_value(value), joined);
    return json_string_nocheck(joined);
}

// Empty text says nothing, so an object keeps its template's name, as it does in Tiled.
void tl_copy_members(tl_reading *self, json_t *tree, const json_t *source,
                     const tl_map_member *members) {
    for (const tl_map_member *member = members; member->name != NULL && !self->failed; member++) {
        json_t *value = member_of(source, member->in_source);
        if (value != NULL && !(json_is_string(value) && json_string_length(value) == 0)) {
            tl_put(self, tree, member->name, new_member(self, member, value));
        } else if (member->fallback != NULL && json_object_get(tree, member->name) == NULL) {
            json_t *fallback = json_string(member->fallback);
            tl_reading_got(self, fallback != NULL);
            tl_put(self, tree, member->name, new_member(self, member, fallback));
            json_decref(fallback);
        }
    }
}

// ---- Custom properties. They come out as plain values, since JSON gives a class's members no
// type.

static json_t *new_list(tl_reading *self, const char *name, const json_t *items) {
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(items) && !self->failed; i++) {
        json_t *item = json_array_get(items, i);
        tl_append(self, list,
                  json_is_object(item) ? tl_new_property(self, name, item) : json_incref(item));
    }
    return list;
}

static json_t *new_plain(tl_reading *self, const char *name, json_t *value) {
    if (json_is_array(value)) {
        return new_list(self, name, value);
    }
    if (!json_is_object(value)) {
        return json_is_number(value) ? tl_new_number(json_number_value(value)) : json_incref(value);
    }
    json_t *members = json_object();
    for (void *at = json_object_iter(value); at != NULL; at = json_object_iter_next(value, at)) {
        const char *key = json_object_iter_key(at);
        if (member_of(value, key) != NULL) {
            tl_put(self, members, key, new_plain(self, key, json_object_iter_value(at)));
        }
    }
    return members;
}

// Before Tiled 1.2, JSON had them as an object.
static void add_properties(tl_reading *self, json_t *into, const json_t *source) {
    json_t *given = member_of(source, "properties");
    if (json_is_object(given)) {
        tl_reading_got(self, json_object_update_new(into, new_plain(self, "", given)) == 0);
        return;
    }
    given = tl_get(self, source, "properties", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(given) && !self->failed; i++) {
        const json_t *property = tl_get_item(self, given, i);
        const char *name = tl_get_text(self, property, "name");
        tl_put(self, into, name, tl_new_property(self, name, property));
    }
}

json_t *tl_new_property(tl_reading *self, const char *name, const json_t *property) {
    const char *type = tl_get_text(self, property, "type");
    json_t *value = member_of(property, "value");
    if (strcmp(type, "int") == 0 || strcmp(type, "object") == 0) {
        return json_integer(to_whole(self, name, value, -(int64_t)EXACT, (int64_t)EXACT));
    }
    if (strcmp(type, "float") == 0) {
        return tl_new_number(to_number(self, name, value));
    }
    if (strcmp(type, "bool") == 0) {
        return json_boolean(to_flag(self, name, value));
    }
    if (strcmp(type, "list") == 0) {
        return new_list(self, name, json_is_array(value) ? value : member_of(property, "items"));
    }
    if (strcmp(type, "class") == 0) {
        json_t *members = json_is_object(value) ? new_plain(self, name, value) : json_object();
        add_properties(self, members, property);
        tl_fill_class(self, members, tl_get_text(self, property, "propertytype"));
        return members;
    }
    return value != NULL ? new_plain(self, name, value) : json_string("");
}

void tl_copy_properties(tl_reading *self, json_t *tree, const json_t *source) {
    json_t *inherited = json_object_get(tree, "properties");
    json_t *own = inherited != NULL ? json_copy(inherited) : json_object();
    add_properties(self, tl_put(self, tree, "properties", own), source);
}
