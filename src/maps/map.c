#include "maps/reading.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define MOST_METRES 1e9

static const tl_map_member of_map[] = {
    {"class", "class", TL_MEMBER_TEXT, ""},
    {"orientation", "orientation", TL_MEMBER_TEXT, "orthogonal"},
    {"render_order", "renderorder", TL_MEMBER_TEXT, "right-down"},
    {"infinite", "infinite", TL_MEMBER_FLAG, "0"},
    {"background", "backgroundcolor", TL_MEMBER_COLOUR, NULL},
    {"hex_side", "hexsidelength", TL_MEMBER_NUMBER, NULL},
    {"stagger_axis", "staggeraxis", TL_MEMBER_TEXT, NULL},
    {"stagger_index", "staggerindex", TL_MEMBER_TEXT, NULL},
    {"skew_x", "skewx", TL_MEMBER_NUMBER, NULL},
    {"skew_y", "skewy", TL_MEMBER_NUMBER, NULL},
    {"parallax_origin_x", "parallaxoriginx", TL_MEMBER_NUMBER, "0"},
    {"parallax_origin_y", "parallaxoriginy", TL_MEMBER_NUMBER, "0"},
    {0},
};

static void check_orientation(tl_reading *self) {
    static const char *const known[] = {"orthogonal", "isometric", "staggered", "hexagonal",
                                        "oblique"};
    const char *orientation = tl_map_text(self->map->tree, "orientation");
    for (size_t i = 0; i < TL_COUNT_OF(known); i++) {
        if (strcmp(orientation, known[i]) == 0) {
            return;
        }
    }
    tl_reading_fail(self, TL_MALFORMED, "Tiled has no orientation '%.32s'", orientation);
}

static void put_in_world(tl_reading *self) {
    const tl_map_options *options = self->options;
    const char *plane = options->plane != NULL ? options->plane : "main";
    const double where[] = {options->x, options->y, options->size != 0 ? options->size : 1};
    static const char *const keys[] = {"x", "y", "size"};
    if (!tl_text_is_valid(plane, strlen(plane))) {
        tl_reading_fail(self, TL_INVALID, "the name of its plane is not UTF-8");
    }
    tl_put(self, self->map->tree, "plane", json_string(plane));
    for (size_t i = 0; i < TL_COUNT_OF(keys); i++) {
        if (!(fabs(where[i]) <= MOST_METRES)) {
            tl_reading_fail(self, TL_RANGE, "its %s must be within 10^9 metres", keys[i]);
        }
        tl_put(self, self->map->tree, keys[i], tl_new_number(where[i]));
    }
    self->map->hash = tl_hash_bytes(self->map->hash, plane, strlen(plane));
    self->map->hash = tl_hash_bytes(self->map->hash, where, sizeof where);
}

static void read_head(tl_reading *self, const json_t *source) {
    json_t *tree = self->map->tree;
    if (json_object_get(source, "type") == NULL && json_object_get(source, "layers") == NULL) {
        tl_reading_fail(self, TL_MALFORMED, "it is JSON, but no map of Tiled's");
    }
    tl_put(self, tree, "file", json_string(self->at.file));
    tl_copy_members(self, tree, source, of_map);
    check_orientation(self);
    tl_put(self, tree, "tile_width",
           json_integer(tl_get_whole(self, source, "tilewidth", 1, INT32_MAX)));
    tl_put(self, tree, "tile_height",
           json_integer(tl_get_whole(self, source, "tileheight", 1, INT32_MAX)));
    put_in_world(self);
    tl_copy_properties(self, tree, source);
    tl_reading_weigh_tree(self, tree);
}

// An infinite map's own size means nothing, so it is given that of all its chunks.
static void measure_axis(tl_reading *self, const json_t *source, const char *in_source,
                         const char *first_key, const char *count_key) {
    tl_tiled_map *map = self->map;
    bool infinite = tl_map_flag(map->tree, "infinite");
    double first = 0;
    double end = infinite ? 0 : (double)tl_get_whole(self, source, in_source, 0, TL_MAX_MAP_REACH);
    for (size_t i = 0; infinite && i < map->layers.count; i++) {
        double from = tl_map_number(map->layers.items[i].tree, first_key);
        double to = from + tl_map_number(map->layers.items[i].tree, count_key);
        bool alone = first == end;
        if (to > from) {
            first = alone ? from : TL_MIN(first, from);
            end = alone ? to : TL_MAX(end, to);
        }
    }
    tl_put(self, map->tree, first_key, tl_new_number(first));
    tl_put(self, map->tree, count_key, tl_new_number(end - first));
}

static void read_map(tl_reading *self, const char *path) {
    const json_t *source = tl_reading_open(self, path, "map");
    self->at.file = path;
    if (self->options->project != NULL) {
        tl_read_project(self);
    }
    read_head(self, source);
    tl_put(self, self->map->tree, "tilesets", json_array());
    tl_put(self, self->map->tree, "layers", json_array());
    const json_t *tilesets = tl_get(self, source, "tilesets", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(tilesets) && !self->failed; i++) {
        tl_read_tileset(self, tl_get_item(self, tilesets, i));
    }
    tl_read_layers(self, source);
    tl_fill_parts(self, self->map->tree);
    measure_axis(self, source, "width", "first_column", "columns");
    measure_axis(self, source, "height", "first_row", "rows");
}

tl_tiled_map *tl_map_read(const char *path, const tl_map_options *options, tl_error *error) {
    char joined[TL_MAX_MAP_PATH];
    if (!tl_map_path_join(joined, "", path) || !tl_text_is_valid(joined, strlen(joined))) {
        tl_error_set(error, TL_INVALID, "a map's path is UTF-8, of at most %d bytes",
                     TL_MAX_MAP_PATH - 1);
        return NULL;
    }
    tl_reading self = {.options = options,
                       .map = tl_allocate(NULL, 1, sizeof(tl_tiled_map)),
                       .at = {.file = joined},
                       .sources = json_object(),
                       .templates = json_object(),
                       .tilesets = json_object(),
                       .classes = json_object(),
                       .free_gid = 1};
    if (tl_reading_got(&self, self.map != NULL)) {
        self.map->tree = json_object();
        read_map(&self, joined);
    }
    json_decref(self.sources);
    json_decref(self.templates);
    json_decref(self.tilesets);
    json_decref(self.classes);
    if (self.failed) {
        tl_error_set(error, self.failure.status, "%s", self.failure.message);
        tl_map_destroy(self.map);
        return NULL;
    }
    return self.map;
}

void tl_map_destroy(tl_tiled_map *map) {
    if (map == NULL) {
        return;
    }
    for (size_t i = 0; i < map->layers.count; i++) {
        tl_free(NULL, map->layers.items[i].pages.items);
    }
    for (size_t i = 0; i < map->tilesets.count; i++) {
        tl_table_free(&map->tilesets.items[i].by_id, NULL);
    }
    tl_free(NULL, map->layers.items);
    tl_free(NULL, map->tilesets.items);
    json_decref(map->tree);
    tl_free(NULL, map);
}

// Along an isometric grid, Tiled counts a tile's height in both directions.
void tl_map_locate(const tl_tiled_map *map, double *x, double *y) {
    const json_t *tree = map->tree;
    bool isometric = strcmp(tl_map_text(tree, "orientation"), "isometric") == 0;
    double size = tl_map_number(tree, "size");
    *x = tl_map_number(tree, "x") +
         *x / tl_map_number(tree, isometric ? "tile_height" : "tile_width") * size;
    *y = tl_map_number(tree, "y") + *y / tl_map_number(tree, "tile_height") * size;
}
