// How each type of field is stored: already quantised, so that every copy holds the same numbers.
#ifndef TL_WORLD_TYPE_H
#define TL_WORLD_TYPE_H

#include "base/pool.h"
#include "base/table.h"

#include <math.h>
#include <tellus/schema.h>

// Converts between numbers and whole steps. Where a unit is a whole number of steps it multiplies
// and divides by that, so that 29 steps of 0.01 come back as exactly the number written 0.29.
typedef struct tl_scale {
    double step;
    double per_unit; // or 0
} tl_scale;

tl_scale tl_scale_of(double step);

// Rounds to the nearest step, ties upwards. False for NaN, and from 2^53 steps on.
static inline bool tl_quantise(tl_scale scale, double number, int64_t *steps) {
    double exact = scale.per_unit > 0 ? number * scale.per_unit : number / scale.step;
    if (!(exact > -0x1p53 && exact < 0x1p53)) {
        return false;
    }
    int64_t whole = (int64_t)exact;
    double rest = exact - (double)whole;
    *steps = whole + (rest >= 0.5) - (rest < -0.5);
    return true;
}

static inline double tl_dequantise(tl_scale scale, int64_t steps) {
    return scale.per_unit > 0 ? (double)steps / scale.per_unit : (double)steps * scale.step;
}

// Rounds any finite angle to one of `headings`.
static inline bool tl_quantise_angle(double degrees, uint32_t headings, uint32_t *heading) {
    if (!(degrees >= 0 && degrees < 360)) {
        degrees = fmod(degrees, 360); // which is exact, and so the same everywhere
    }
    int64_t steps = 0;
    if (!tl_quantise((tl_scale){.step = 360}, degrees * headings, &steps)) {
        return false;
    }
    *heading = (uint32_t)(steps < 0 ? steps + headings : steps == headings ? 0 : steps);
    return true;
}

// One stored value. A boolean, number or enum is a lane, from 0 to its format's `top`, and an
// entity is its id. A string, list or map is a sequence: a blob of items of one size, which are
// bytes, packed items, or packed keys each followed by its packed item, in order of key.
// Packed, a lane takes 4 bytes, an id 8, and a string its limit plus one, filled with zeros.
typedef union tl_cell {
    uint64_t word;
    tl_blob *blob;
} tl_cell;

// A declared type with all that follows from it.
typedef struct tl_format {
    tl_type type;
    tl_scale scale;
    int64_t lowest; // the steps that lane 0 stands for
    uint32_t top;
    int bits;              // of a lane
    uint32_t packed_size;  // as a key or item
    uint32_t stride;       // of a sequence; 0 for anything else
    bool refers;           // it is an entity, or has entities as items
    const tl_table *names; // an enum's members, by tl_name_key(names_seed, name)
    uint64_t names_seed;
    const struct tl_format *key;
    const struct tl_format *item;
} tl_format;

uint64_t tl_name_key(uint64_t seed, const char *name, size_t size);

// Where an item lies within its stride.
static inline uint32_t tl_item_offset(const tl_format *format) {
    return format->key != NULL ? format->key->packed_size : 0;
}

static inline uint32_t tl_item_count(const tl_format *format, const tl_blob *blob) {
    return blob != NULL ? blob->size / format->stride : 0;
}

// The lane or id of a packed key or item that is no string.
uint64_t tl_packed_word(const tl_format *format, const uint8_t *packed);
void tl_pack_word(const tl_format *format, uint64_t word, uint8_t *packed);
int tl_compare_packed(const tl_format *format, const uint8_t *a, const uint8_t *b);

// Checks a value against its format, and stores it. None is the format's zero.
tl_status tl_cell_make(tl_pool *pool, const tl_format *format, tl_value value, tl_cell *cell,
                       tl_error *error);
tl_value tl_cell_value(const tl_format *format, tl_cell cell);
tl_value tl_packed_value(const tl_format *format, const uint8_t *packed);

// These make a new cell from a list or map, as tl_entity_splice and tl_entity_put describe.
tl_status tl_cell_splice(tl_pool *pool, const tl_format *format, tl_cell list, uint32_t index,
                         uint32_t remove, tl_value insert, tl_cell *cell, tl_error *error);
tl_status tl_cell_put(tl_pool *pool, const tl_format *format, tl_cell map, tl_value key,
                      tl_value item, tl_cell *cell, tl_error *error);

// Finds a key in a stored map: its index, or else the index where it belongs.
tl_status tl_map_search(const tl_format *format, const uint8_t *pairs, uint32_t count, tl_value key,
                        uint32_t *index, bool *found, tl_error *error);

tl_cell tl_cell_retain(const tl_format *format, tl_cell cell);
void tl_cell_release(tl_pool *pool, const tl_format *format, tl_cell cell);
bool tl_cell_equal(const tl_format *format, tl_cell a, tl_cell b);
uint64_t tl_cell_hash(uint64_t hash, const tl_format *format, tl_cell cell);

#endif
