// A map while it is being read.
//
//   files.c        a file, as a tree in Tiled's JSON form: the source
//   xml.c          TMX into that form, so that all the rest has one syntax to deal with
//   members.c      numbers, texts, colours and custom properties, out of a source
//   tilesets.c     layers.c     cells.c     objects.c     the parts
//   classes.c      defaults, from the project
//   map.c          the whole
//
// The first failure sticks. After it, whatever is asked for comes out as zero, empty or NULL, so
// callers look at `failed` only where they loop or would do much work.
#ifndef TL_MAPS_READING_H
#define TL_MAPS_READING_H

#include "base/error.h"
#include "maps/map.h"
#include "maps/path.h"

// What a message begins with.
typedef struct tl_whereabouts {
    const char *file;
    char part[64]; // "layer 'Ground'", or ""
} tl_whereabouts;

typedef struct tl_reading {
    const tl_map_options *options;
    tl_tiled_map *map;
    bool failed;
    tl_error failure;
    tl_whereabouts at;
    json_t *sources;   // by path, each file that has been read
    json_t *templates; // by path, what each makes; or null while it is being read
    json_t *tilesets;  // by path, the first gid of each
    json_t *classes;   // by name, the source of each one's members; or once used, their values
    int template_depth, class_depth;
    uint32_t free_gid; // above those of all tilesets so far
    size_t bytes, nodes, cells;
} tl_reading;

void tl_reading_fail(tl_reading *self, tl_status status, const char *format, ...) TL_PRINTF(3);

// Fails for want of memory unless `enough`, which it returns.
static inline bool tl_reading_got(tl_reading *self, bool enough) {
    if (!enough) {
        tl_reading_fail(self, TL_NO_MEMORY, "out of memory");
    }
    return enough;
}

// Names the part that is being read. Put back what it returns at the end of that.
tl_whereabouts tl_reading_enter(tl_reading *self, const char *format, ...) TL_PRINTF(2);

// Counts towards TL_MAX_MAP_WEIGHT. A tree that two objects share is weighed for each.
void tl_reading_weigh(tl_reading *self, size_t bytes);
void tl_reading_weigh_tree(tl_reading *self, json_t *tree);

// ---- files.c

// From the file that is being read.
void tl_reading_join(tl_reading *self, const char *path, char joined[TL_MAX_MAP_PATH]);

// The source of a "map", "tileset", "template" or "project", which lasts as long as the reading.
json_t *tl_reading_open(tl_reading *self, const char *joined, const char *sort);

// Counts one more element, list or object, at this depth.
void tl_reading_count_node(tl_reading *self, int depth);

// ---- xml.c

json_t *tl_parse_tmx(tl_reading *reading, tl_bytes text);

// ---- members.c. A source may be NULL, and may have a number or a flag as text, as XML does.

// These take over the value, and give it back for as long as the tree lasts; or NULL.
json_t *tl_put(tl_reading *self, json_t *tree, const char *key, json_t *value);
json_t *tl_append(tl_reading *self, json_t *list, json_t *value);

json_t *tl_new_number(double number); // an integer, if it is whole

// The member if it is there. It is a failure if it is not a JSON_STRING, say, as asked.
json_t *tl_get(tl_reading *self, const json_t *source, const char *key, json_type type);
json_t *tl_get_item(tl_reading *self, const json_t *list, size_t index); // a JSON_OBJECT
const char *tl_get_text(tl_reading *self, const json_t *source, const char *key);
double tl_get_number(tl_reading *self, const json_t *source, const char *key);
bool tl_get_flag(tl_reading *self, const json_t *source, const char *key);
int64_t tl_get_whole(tl_reading *self, const json_t *source, const char *key, int64_t least,
                     int64_t most);

typedef enum tl_member_type {
    TL_MEMBER_TEXT,
    TL_MEMBER_NUMBER,
    TL_MEMBER_COUNT, // a whole number from zero
    TL_MEMBER_FLAG,
    TL_MEMBER_COLOUR, // comes out as "#aarrggbb"
    TL_MEMBER_PATH,   // comes out joined
} tl_member_type;

// A member that passes from a source to the tree. A list of them ends with one that has no name.
typedef struct tl_map_member {
    const char *name;
    const char *in_source;
    tl_member_type type;
    const char *fallback; // as XML would have it, or NULL to leave the member out
} tl_map_member;

// What the tree has already, from a template, takes the place of a fallback.
void tl_copy_members(tl_reading *self, json_t *tree, const json_t *source,
                     const tl_map_member *members);

// The value of a custom property, from its type and value.
json_t *tl_new_property(tl_reading *self, const char *name, const json_t *property);

// Gives the tree "properties" of its own: those that it has, and the source's over them.
void tl_copy_properties(tl_reading *self, json_t *tree, const json_t *source);

// ---- classes.c

void tl_read_project(tl_reading *self);

// Adds the members of a class that some values lack.
void tl_fill_class(tl_reading *self, json_t *values, const char *class);

// Does so for the properties of a finished tree and all its parts.
void tl_fill_parts(tl_reading *self, json_t *part);

// ---- tilesets.c

// Reads one of the map's own list, and those come first.
void tl_read_tileset(tl_reading *self, const json_t *entry);

// A template's gid as the map's. `entry` names a tileset, which the map gains if it lacks it.
uint32_t tl_adopt_gid(tl_reading *self, const json_t *entry, uint32_t gid);

// ---- layers.c

void tl_read_layers(tl_reading *self, const json_t *source);

// ---- cells.c

void tl_read_cells(tl_reading *reading, tl_map_layer *layer, const json_t *source);

// ---- objects.c

// Gives the tree the source's "objects". Those of a `layer` have a place, unlike those of a tile.
void tl_read_objects(tl_reading *self, json_t *tree, const json_t *source, bool layer);

#endif
