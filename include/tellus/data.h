// Plain data: nested tables on entities, players and the world, which need no declaration and never
// reach a client. They are hashed and undone with the rest of the world, and go with their holder.
#ifndef TELLUS_DATA_H
#define TELLUS_DATA_H

#include <tellus/world.h>

TL_BEGIN_API

enum {
    TL_MAX_DATA_DEPTH = 32,     // tables within tables, below a holder's own
    TL_MAX_DATA_TEXT = 65536,   // bytes in a string
    TL_MAX_DATA_COPY = 1 << 18, // values in one write
};

// A table's handle, or zero. It is no state of the world, so do not store it there. A table that is
// replaced or removed, or whose holder goes, can be read until the running rule returns.
typedef uint64_t tl_data;

typedef enum tl_datum_tag {
    TL_DATUM_NONE = 0,
    TL_DATUM_INTEGER,
    TL_DATUM_FLOAT,
    TL_DATUM_TEXT,
    TL_DATUM_BOOL,
    TL_DATUM_ENTITY, // keeps its id when the entity is removed
    TL_DATUM_TABLE,
    TL_DATUM_PAIRS, // a table spelt out, to be written
} tl_datum_tag;

// A key or a value. It owns nothing: text that was read lasts until its key is next written.
typedef struct tl_datum {
    tl_datum_tag tag;
    uint32_t count; // bytes of text, or pairs
    union {
        int64_t integer;
        double number;
        const char *text; // any bytes. Text that Tellus hands out also ends in a zero byte.
        bool truth;
        tl_entity entity;
        tl_data table;
        const struct tl_datum *pairs; // key, value, key, value...
    };
} tl_datum;

tl_datum tl_datum_none(void);
tl_datum tl_datum_integer(int64_t integer);
tl_datum tl_datum_float(double number);
tl_datum tl_datum_text(const char *text);
tl_datum tl_datum_text_sized(const char *text, size_t size);
tl_datum tl_datum_bool(bool truth);
tl_datum tl_datum_entity(tl_entity entity); // none, if `entity` is zero
tl_datum tl_datum_table(tl_data table);
tl_datum tl_datum_pairs(const tl_datum *keys_and_values, uint32_t pairs);

// Each gives a holder's own table, which starts empty; or zero.
tl_data tl_world_data(tl_world *world, tl_error *error);
tl_data tl_entity_data(tl_world *world, tl_entity entity, tl_error *error);
tl_data tl_player_data(tl_world *world, tl_player player, tl_error *error);

// Whether a table can still be read. One that cannot reads as empty.
bool tl_data_exists(const tl_world *world, tl_data table);

// A key is an integer, a float, text or a boolean. A float that is whole stands for that integer.
tl_datum tl_data_get(const tl_world *world, tl_data table, tl_datum key);

// Setting none removes the key. A table is copied, deeply, unless it is the one already there.
// NaN is neither a key nor a value.
tl_status tl_data_set(tl_world *world, tl_data table, tl_datum key, tl_datum value,
                      tl_error *error);

// Replaces all that a table holds with a copy of a table or of pairs, or with nothing for none.
tl_status tl_data_assign(tl_world *world, tl_data table, tl_datum contents, tl_error *error);

// Steps from `*key`, at first none, to the next key and its value; false at the end. Keys ascend:
// integers, floats, text by its bytes, booleans. The table may be written between steps, but text
// in `*key` must then be the caller's own copy.
bool tl_data_next(const tl_world *world, tl_data table, tl_datum *key, tl_datum *value);

// The greatest positive integer key, or 0: the length of a list whose keys count from 1.
int64_t tl_data_length(const tl_world *world, tl_data table);

TL_END_API

#endif
