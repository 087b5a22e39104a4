// What a game declares: its settings, and the shapes of its kinds, commands and events.
// A world is built from a schema, and a client learns it on connecting.
#ifndef TELLUS_SCHEMA_H
#define TELLUS_SCHEMA_H

#include <tellus/value.h>

TL_BEGIN_API

enum {
    TL_MAX_NAME = 63,           // bytes in the name of a game, shape, field, plane or enum member
    TL_MAX_SHAPES = 4096,       // of each category
    TL_MAX_FIELDS = 64,         // in one shape
    TL_MAX_ENUM = 4096,         // members of one enum
    TL_MAX_ITEMS = 16384,       // bytes in a string, items in a list, pairs in a map
    TL_MAX_SHAPE_SIZE = 131072, // bytes in one shape with every field at its fullest
};

typedef enum tl_type_tag {
    TL_BOOL = 1,
    TL_INT,    // whole numbers from `min` to `max`, at most 2^32 of them
    TL_FIXED,  // `min` to `max` in steps of `step` (0.01), at most 2^32 of them
    TL_ANGLE,  // degrees, wrapping, in `limit` (256) equal steps
    TL_ENUM,   // one of `limit` `names`
    TL_STRING, // UTF-8 of at most `limit` bytes
    TL_ENTITY, // an entity or none; of one `kind`, if that is named
    TL_LIST,   // at most `limit` of `item`, which is no list or map
    TL_MAP,    // at most `limit` pairs; `key` is an integer, an enum or a string
} tl_type_tag;

typedef struct tl_type {
    tl_type_tag tag;
    uint32_t limit;
    double min, max, step;
    const char *const *names;
    const char *kind;
    bool owned; // an entity in a command, which its sender must own
    const struct tl_type *key;
    const struct tl_type *item;
} tl_type;

typedef enum tl_visibility {
    TL_PUBLIC = 0,
    TL_OWNER_ONLY,
    TL_SERVER_ONLY, // a client's schema does not even list it
} tl_visibility;

typedef struct tl_field {
    const char *name;
    tl_type type;
    tl_visibility visibility; // of a kind's fields only
    tl_value initial;         // none: false, the number nearest 0, the first name, or empty
} tl_field;

typedef enum tl_category {
    TL_KIND = 0,
    TL_COMMAND,
    TL_EVENT,
} tl_category;

// A name and its fields. Shapes and fields are numbered from 0 in the order of declaration.
typedef struct tl_shape {
    const char *name;
    const tl_field *fields;
    int field_count;
} tl_shape;

typedef struct tl_settings {
    const char *name;   // "game"
    int tick_rate;      // ticks a second, 1 to 240; 20
    double precision;   // of positions, in metres; 0.01
    double extent;      // x, y and z lie within plus and minus this; 10,000; under 2^30 steps
    int facing_bits;    // 2^n headings, 1 to 16; 8
    double view_radius; // in x and y; 100
    double view_margin; // hysteresis: what is seen stays so out to this many radii, 1 to 1.15; 1.1

    // Of the spatial index, about; the view radius. Lower it if queries are far smaller than views.
    double cell_size;

    bool shared_tiles; // each viewer is sent the tile grid of its plane, for its predictor
} tl_settings;

typedef struct tl_schema tl_schema;

tl_schema *tl_schema_create(const tl_settings *settings, const tl_allocator *allocator,
                            tl_error *error);
void tl_schema_destroy(tl_schema *schema);

// Adds a shape, whose number is the category's count before the call. Names are letters, digits
// and underscores, and do not start with a digit. A type may name a kind that is added later.
// Nothing may be added once a world uses the schema.
tl_status tl_schema_add(tl_schema *schema, tl_category category, const tl_shape *shape,
                        tl_error *error);

// How a command or an event travels. All zero is the usual way.
typedef struct tl_manner {
    uint16_t number; // by which it goes on the wire, in place of its own, and so whatever is added

    // Of commands only.
    bool predicted; // see predict.h. The server runs it on the tick for which it was predicted
    bool input;     // a player's inputs run at most once for each tick; see tl_client_hold_input
    bool rewinds;   // it tells the moment that its sender saw; see tl_world_seen_tick
} tl_manner;

// Likewise before a world uses the schema. No two commands, or events, may go by one number.
tl_status tl_schema_set_manner(tl_schema *schema, tl_category category, int number,
                               tl_manner manner, tl_error *error);
tl_manner tl_schema_manner(const tl_schema *schema, tl_category category, int number);

// These describe the schema with its defaults filled in. What they return lives as long as it.
const tl_settings *tl_schema_settings(const tl_schema *schema);
int tl_schema_count(const tl_schema *schema, tl_category category);
const tl_shape *tl_schema_shape(const tl_schema *schema, tl_category category, int number);

// Each gives a number, or -1.
int tl_schema_find(const tl_schema *schema, tl_category category, const char *name);
int tl_shape_find(const tl_shape *shape, const char *field_name);

TL_END_API

#endif
