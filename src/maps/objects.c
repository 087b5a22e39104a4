// Objects. Each is its template's with its own members over those, and a tile object gets from its
// tile the class, size and properties that it still lacks.
#include "maps/reading.h"

#include "base/numbers.h"
#include "maps/shape.h"

// Tiled 1.9 alone wrote "class" for "type".
static const tl_map_member of_object[] = {
    {"id", "id", TL_MEMBER_COUNT, "0"},
    {"name", "name", TL_MEMBER_TEXT, ""},
    {"class", "type", TL_MEMBER_TEXT, ""},
    {"class", "class", TL_MEMBER_TEXT, NULL},
    {"x", "x", TL_MEMBER_NUMBER, "0"},
    {"y", "y", TL_MEMBER_NUMBER, "0"},
    {"width", "width", TL_MEMBER_NUMBER, "0"},
    {"height", "height", TL_MEMBER_NUMBER, "0"},
    {"rotation", "rotation", TL_MEMBER_NUMBER, "0"},
    {"opacity", "opacity", TL_MEMBER_NUMBER, "1"},
    {"visible", "visible", TL_MEMBER_FLAG, "1"},
    {0},
};

static const tl_map_member of_text[] = {
    {"text", "text", TL_MEMBER_TEXT, ""},
    {"font", "fontfamily", TL_MEMBER_TEXT, "sans-serif"},
    {"size", "pixelsize", TL_MEMBER_NUMBER, "16"},
    {"color", "color", TL_MEMBER_COLOUR, "000000"},
    {"wrap", "wrap", TL_MEMBER_FLAG, "0"},
    {"bold", "bold", TL_MEMBER_FLAG, "0"},
    {"italic", "italic", TL_MEMBER_FLAG, "0"},
    {"underline", "underline", TL_MEMBER_FLAG, "0"},
    {"strikeout", "strikeout", TL_MEMBER_FLAG, "0"},
    {"kerning", "kerning", TL_MEMBER_FLAG, "1"},
    {"halign", "halign", TL_MEMBER_TEXT, "left"},
    {"valign", "valign", TL_MEMBER_TEXT, "top"},
    {0},
};

static void set_shape(tl_reading *self, json_t *object, const char *shape) {
    json_object_del(object, "points");
    json_object_del(object, "text");
    tl_put(self, object, "shape", json_string(shape));
}

static void read_points(tl_reading *self, json_t *object, const json_t *given) {
    json_t *points = tl_put(self, object, "points", json_array());
    for (size_t i = 0; i < json_array_size(given) && !self->failed; i++) {
        const json_t *source = tl_get_item(self, given, i);
        json_t *point = tl_append(self, points, json_object());
        tl_put(self, point, "x", tl_new_number(tl_get_number(self, source, "x")));
        tl_put(self, point, "y", tl_new_number(tl_get_number(self, source, "y")));
    }
}

static void read_shape(tl_reading *self, json_t *object, const json_t *source) {
    static const char *const marked[] = {"ellipse", "capsule", "point"};
    static const char *const pointed[] = {"polygon", "polyline"};
    if (json_object_get(object, "shape") == NULL) {
        set_shape(self, object, "rectangle");
    }
    for (size_t i = 0; i < TL_COUNT_OF(marked); i++) {
        if (tl_get_flag(self, source, marked[i])) {
            set_shape(self, object, marked[i]);
        }
    }
    for (size_t i = 0; i < TL_COUNT_OF(pointed); i++) {
        const json_t *points = tl_get(self, source, pointed[i], JSON_ARRAY);
        if (points != NULL) {
            set_shape(self, object, pointed[i]);
            read_points(self, object, points);
        }
    }
    const json_t *text = tl_get(self, source, "text", JSON_OBJECT);
    if (text != NULL) {
        set_shape(self, object, "text");
        tl_copy_members(self, tl_put(self, object, "text", json_object()), text, of_text);
    }
}

static void set_gid(tl_reading *self, json_t *object, uint32_t gid) {
    set_shape(self, object, "tile");
    tl_put(self, object, "gid", json_integer(gid));
}

static uint32_t gid_of(tl_reading *self, const json_t *source) {
    return (uint32_t)tl_get_whole(self, source, "gid", 0, UINT32_MAX);
}

// ---- Templates

static json_t *new_object(tl_reading *self, const json_t *source, bool tiled);

static json_t *new_template(tl_reading *self, const char *path, bool tiled) {
    const json_t *file = tl_reading_open(self, path, "template");
    tl_whereabouts before = self->at;
    self->at = (tl_whereabouts){.file = path};
    const json_t *source = tl_get(self, file, "object", JSON_OBJECT);
    if (source == NULL) {
        tl_reading_fail(self, TL_MALFORMED, "the template has no object");
    }
    json_t *object = new_object(self, source, tiled);
    uint32_t gid = gid_of(self, source);
    if (gid != 0 && !tiled) {
        tl_reading_fail(self, TL_MALFORMED, "a tile's collision shape cannot be a tile");
    } else if (gid != 0) {
        set_gid(self, object, tl_adopt_gid(self, tl_get(self, file, "tileset", JSON_OBJECT), gid));
    }
    self->at = before;
    return object;
}

static json_t *find_template(tl_reading *self, const char *file, bool tiled) {
    char path[TL_MAX_MAP_PATH];
    tl_reading_join(self, file, path);
    json_t *object = json_object_get(self->templates, path);
    if (json_is_null(object)) {
        tl_reading_fail(self, TL_MALFORMED, "templates form a cycle, back to %.100s", path);
    } else if (object == NULL && self->template_depth == TL_MAX_MAP_TEMPLATES) {
        tl_reading_fail(self, TL_FULL, "templates rest on one another over %d deep",
                        TL_MAX_MAP_TEMPLATES);
    } else if (object == NULL && tl_put(self, self->templates, path, json_null()) != NULL) {
        self->template_depth++;
        object = tl_put(self, self->templates, path, new_template(self, path, tiled));
        tl_reading_weigh_tree(self, object);
        self->template_depth--;
    }
    return self->failed ? NULL : object;
}

// All but the source's own gid, whose meaning depends on its file. A tile's objects are not
// `tiled`: they can have no tile, so a tileset never leads to another.
static json_t *new_object(tl_reading *self, const json_t *source, bool tiled) {
    const char *file = tl_get_text(self, source, "template");
    json_t *object = *file != '\0' ? json_copy(find_template(self, file, tiled)) : json_object();
    json_object_del(object, "id");
    tl_copy_members(self, object, source, of_object);
    read_shape(self, object, source);
    tl_copy_properties(self, object, source);
    return object;
}

// ---- On a layer

static void fill_size(tl_reading *self, json_t *object, tl_map_tile tile, const char *key,
                      const char *of_image, const char *of_tileset) {
    const double sizes[] = {tl_map_number(object, key), tl_map_number(tile.tree, key),
                            tl_map_number(tile.tree, of_image),
                            tl_map_number(tile.tileset->tree, of_tileset)};
    size_t first = 0;
    while (sizes[first] == 0 && first + 1 < TL_COUNT_OF(sizes)) {
        first++;
    }
    tl_put(self, object, key, tl_new_number(sizes[first]));
}

static void inherit_from_tile(tl_reading *self, json_t *object) {
    tl_map_tile tile = tl_map_find_tile(self->map, (uint32_t)tl_map_number(object, "gid"));
    if (tile.tileset == NULL || self->failed) {
        return;
    }
    fill_size(self, object, tile, "width", "image_width", "tile_width");
    fill_size(self, object, tile, "height", "image_height", "tile_height");
    if (tile.tree == NULL) {
        return;
    }
    if (*tl_map_text(object, "class") == '\0') {
        tl_put(self, object, "class", json_incref(json_object_get(tile.tree, "class")));
    }
    tl_reading_got(self, json_object_update_missing(json_object_get(object, "properties"),
                                                    json_object_get(tile.tree, "properties")) == 0);
}

static void place(tl_reading *self, const json_t *layer, json_t *object) {
    tl_map_outline outline = tl_outline_of(self->map, layer, object);
    tl_map_point centre = tl_outline_centre(&outline);
    tl_map_locate(self->map, &centre.x, &centre.y);
    json_t *tree = tl_put(self, object, "place", json_object());
    tl_put(self, tree, "x", tl_new_number(centre.x));
    tl_put(self, tree, "y", tl_new_number(centre.y));
    tl_put(self, tree, "plane", json_incref(json_object_get(self->map->tree, "plane")));
}

void tl_read_objects(tl_reading *self, json_t *tree, const json_t *source, bool layer) {
    const json_t *given = tl_get(self, source, "objects", JSON_ARRAY);
    json_t *objects = tl_put(self, tree, "objects", json_array());
    for (size_t i = 0; i < json_array_size(given) && !self->failed; i++) {
        const json_t *entry = tl_get_item(self, given, i);
        tl_whereabouts before =
            tl_reading_enter(self, "object %.0f", tl_get_number(self, entry, "id"));
        json_t *object = tl_append(self, objects, new_object(self, entry, layer));
        uint32_t gid = layer ? gid_of(self, entry) : 0;
        if (gid != 0) {
            set_gid(self, object, gid);
        }
        if (layer && !self->failed) {
            inherit_from_tile(self, object);
            place(self, tree, object);
        }
        tl_reading_weigh_tree(self, object);
        self->at = before;
    }
}
