// Layers, in one list. Each has its groups' offset, opacity, parallax, tint and hiding worked in.
#include "maps/reading.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const tl_map_member of_layer[] = {
    {"id", "id", TL_MEMBER_COUNT, "0"},
    {"name", "name", TL_MEMBER_TEXT, ""},
    {"class", "class", TL_MEMBER_TEXT, ""},
    {"visible", "visible", TL_MEMBER_FLAG, "1"},
    {"opacity", "opacity", TL_MEMBER_NUMBER, "1"},
    {"offset_x", "offsetx", TL_MEMBER_NUMBER, "0"},
    {"offset_y", "offsety", TL_MEMBER_NUMBER, "0"},
    {"parallax_x", "parallaxx", TL_MEMBER_NUMBER, "1"},
    {"parallax_y", "parallaxy", TL_MEMBER_NUMBER, "1"},
    {"tint", "tintcolor", TL_MEMBER_COLOUR, "ffffff"},
    {"blend", "mode", TL_MEMBER_TEXT, "normal"},
    {0},
};

static const tl_map_member of_objects[] = {
    {"draw_order", "draworder", TL_MEMBER_TEXT, "topdown"},
    {"color", "color", TL_MEMBER_COLOUR, NULL},
    {0},
};

// Not the image's size, which JSON lacked before Tiled 1.11.1.
static const tl_map_member of_image[] = {
    {"image", "image", TL_MEMBER_PATH, NULL},
    {"transparent", "transparentcolor", TL_MEMBER_COLOUR, NULL},
    {"repeat_x", "repeatx", TL_MEMBER_FLAG, "0"},
    {"repeat_y", "repeaty", TL_MEMBER_FLAG, "0"},
    {0},
};

static json_t *new_tint(const char *a, const char *b) {
    unsigned long first = strtoul(a + 1, NULL, 16);
    unsigned long second = strtoul(b + 1, NULL, 16);
    unsigned long product = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        product |= ((first >> shift & 255) * (second >> shift & 255) + 127) / 255 << shift;
    }
    return json_sprintf("#%08lx", product);
}

static void inherit(tl_reading *self, json_t *tree, const json_t *group) {
    static const char *const sums[] = {"offset_x", "offset_y"};
    static const char *const products[] = {"opacity", "parallax_x", "parallax_y"};
    for (size_t i = 0; i < 2; i++) {
        tl_put(self, tree, sums[i],
               tl_new_number(tl_map_number(tree, sums[i]) + tl_map_number(group, sums[i])));
    }
    for (size_t i = 0; i < 3; i++) {
        double product = tl_map_number(tree, products[i]) * tl_map_number(group, products[i]);
        if (!isfinite(product)) {
            tl_reading_fail(self, TL_RANGE, "with its groups', its %s is infinite", products[i]);
        }
        tl_put(self, tree, products[i], tl_new_number(product));
    }
    tl_put(self, tree, "visible",
           json_boolean(tl_map_flag(tree, "visible") && tl_map_flag(group, "visible")));
    tl_put(self, tree, "tint", new_tint(tl_map_text(tree, "tint"), tl_map_text(group, "tint")));
    tl_put(self, tree, "path",
           json_sprintf("%s/%s", tl_map_text(group, "path"), tl_map_text(tree, "name")));
}

static void read_group(tl_reading *self, const json_t *source, size_t parent);

// The layer is the map's last.
static void read_contents(tl_reading *self, json_t *tree, const json_t *source) {
    const char *type = tl_get_text(self, source, "type");
    size_t count = self->map->layers.count;
    if (strcmp(type, "tilelayer") == 0) {
        tl_put(self, tree, "type", json_string("tiles"));
        tl_read_cells(self, &self->map->layers.items[count - 1], source);
    } else if (strcmp(type, "objectgroup") == 0) {
        tl_put(self, tree, "type", json_string("objects"));
        tl_copy_members(self, tree, source, of_objects);
        tl_read_objects(self, tree, source, true);
    } else if (strcmp(type, "imagelayer") == 0) {
        tl_put(self, tree, "type", json_string("image"));
        tl_copy_members(self, tree, source, of_image);
    } else if (strcmp(type, "group") == 0) {
        tl_put(self, tree, "type", json_string("group"));
        read_group(self, source, count);
    } else {
        tl_reading_fail(self, TL_MALFORMED, "no layer is of the type '%.32s'", type);
    }
}

static void read_layer(tl_reading *self, const json_t *source, size_t parent) {
    tl_tiled_map *map = self->map;
    tl_whereabouts before = tl_reading_enter(self, "layer '%.48s'", tl_map_text(source, "name"));
    json_t *tree = tl_append(self, json_object_get(map->tree, "layers"), json_object());
    tl_copy_members(self, tree, source, of_layer);
    tl_copy_properties(self, tree, source);
    tl_put(self, tree, "path", json_incref(json_object_get(tree, "name")));
    if (parent > 0 && !self->failed) {
        inherit(self, tree, map->layers.items[parent - 1].tree);
    }
    tl_reading_weigh_tree(self, tree);
    tl_map_layer layer = {.tree = tree, .parent = parent};
    if (!self->failed && tl_reading_got(self, TL_PUSH(NULL, &map->layers, layer))) {
        read_contents(self, tree, source);
    }
    self->at = before;
}

static void read_group(tl_reading *self, const json_t *source, size_t parent) {
    const json_t *layers = tl_get(self, source, "layers", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(layers) && !self->failed; i++) {
        read_layer(self, tl_get_item(self, layers, i), parent);
    }
}

void tl_read_layers(tl_reading *self, const json_t *source) {
    read_group(self, source, 0);
}

bool tl_map_layer_is(const tl_map_layer *layer, const char *name) {
    return strcmp(tl_map_text(layer->tree, "name"), name) == 0 ||
           strcmp(tl_map_text(layer->tree, "path"), name) == 0;
}
