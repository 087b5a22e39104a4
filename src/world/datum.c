// Making keys and values, and naming their places in messages.
#include "world/world.h"

#include "base/error.h"

#include <ctype.h>
#include <stdio.h>

tl_datum tl_datum_none(void) {
    return (tl_datum){.tag = TL_DATUM_NONE};
}

tl_datum tl_datum_integer(int64_t integer) {
    return (tl_datum){.tag = TL_DATUM_INTEGER, .integer = integer};
}

tl_datum tl_datum_float(double number) {
    return (tl_datum){.tag = TL_DATUM_FLOAT, .number = number};
}

tl_datum tl_datum_text(const char *text) {
    return tl_datum_text_sized(text, text != NULL ? strlen(text) : 0);
}

tl_datum tl_datum_text_sized(const char *text, size_t size) {
    uint32_t count = text != NULL ? (uint32_t)TL_MIN(size, UINT32_MAX) : 0;
    return (tl_datum){.tag = TL_DATUM_TEXT, .count = count, .text = text != NULL ? text : ""};
}

tl_datum tl_datum_bool(bool truth) {
    return (tl_datum){.tag = TL_DATUM_BOOL, .truth = truth};
}

tl_datum tl_datum_entity(tl_entity entity) {
    return (tl_datum){.tag = entity != 0 ? TL_DATUM_ENTITY : TL_DATUM_NONE, .entity = entity};
}

tl_datum tl_datum_table(tl_data table) {
    return (tl_datum){.tag = TL_DATUM_TABLE, .table = table};
}

tl_datum tl_datum_pairs(const tl_datum *keys_and_values, uint32_t pairs) {
    return (tl_datum){.tag = TL_DATUM_PAIRS, .count = pairs, .pairs = keys_and_values};
}

// ---- Places

enum {
    SHOWN_KEY = 32 // bytes
};

static bool is_word(tl_datum key) {
    bool word = key.count > 0 && key.count <= SHOWN_KEY && !isdigit((unsigned char)key.text[0]);
    for (uint32_t i = 0; word && i < key.count; i++) {
        unsigned char letter = (unsigned char)key.text[i];
        word = letter == '_' || (letter < 128 && isalnum(letter));
    }
    return word;
}

static void append_key(tl_data_place *place, tl_datum key) {
    size_t used = strlen(place->text);
    char *end = place->text + used;
    size_t room = sizeof place->text - used;
    int size = 0;
    if (key.tag == TL_DATUM_INTEGER) {
        size = snprintf(end, room, "[%lld]", (long long)key.integer);
    } else if (key.tag == TL_DATUM_FLOAT) {
        size = snprintf(end, room, "[%.14g]", key.number);
    } else if (key.tag == TL_DATUM_BOOL) {
        size = snprintf(end, room, "[%s]", key.truth ? "true" : "false");
    } else if (key.tag == TL_DATUM_TEXT && is_word(key)) {
        size = snprintf(end, room, ".%.*s", (int)key.count, key.text);
    } else if (key.tag == TL_DATUM_TEXT) {
        size = snprintf(end, room, "[\"%.*s%s\"]", (int)TL_MIN(key.count, SHOWN_KEY), key.text,
                        key.count > SHOWN_KEY ? "..." : "");
    }
    if ((size_t)size >= room) {
        memcpy(place->text + sizeof place->text - sizeof "...", "...", sizeof "...");
    }
}

static const char *holder_name(const tl_world *world, tl_holder holder) {
    static const char *const names[TL_HOLDER_TAGS] = {"world",   "entity",  "player",  "timer",
                                                      "showing", "showing", "request", "message"};
    int kind = holder.tag == TL_HELD_BY_ENTITY ? tl_entity_kind(world, holder.id) : -1;
    return kind >= 0 ? tl_world_plan(world, kind)->shape.name : names[holder.tag];
}

tl_data_place tl_data_place_of(const tl_world *world, uint32_t index, tl_datum key) {
    const tl_data_table *table = &world->data.tables.items[index];
    tl_data_place place;
    if (table->place != NULL) {
        place = tl_data_place_of(world, table->parent, table->place->key);
    } else {
        (void)snprintf(place.text, sizeof place.text, "%s.data", holder_name(world, table->holder));
    }
    append_key(&place, key);
    return place;
}
