#include "maps/scenery.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    SLICE = 1 << 16, // bytes of room that the stream is given at a time
    DIGITS = 15,
};

typedef struct packing {
    const tl_tiled_map *map;
    tl_table used;       // gids
    bool *used_tilesets; // by number
    bool starved;
    const char *private_image; // the first, or NULL
} packing;

// These two take over the value.
static json_t *put(packing *self, json_t *tree, const char *key, json_t *value) {
    bool done = json_object_set_new(tree, key, value) == 0;
    self->starved |= !done;
    return done ? value : NULL;
}

static void append(packing *self, json_t *list, json_t *value) {
    self->starved |= json_array_append_new(list, value) != 0;
}

// A copy that shares its members. But the path of its image is from the public folder, and it has
// no hidden objects.
static json_t *new_public(packing *self, json_t *part) {
    json_t *copy = json_copy(part);
    const json_t *objects = json_object_get(part, "objects");
    json_t *visible = objects != NULL ? put(self, copy, "objects", json_array()) : NULL;
    for (size_t i = 0; i < json_array_size(objects); i++) {
        if (tl_map_flag(json_array_get(objects, i), "visible")) {
            append(self, visible, json_incref(json_array_get(objects, i)));
        }
    }
    const char *image = tl_map_text(part, "image");
    if (strncmp(image, TL_PUBLIC_FOLDER, strlen(TL_PUBLIC_FOLDER)) == 0) {
        put(self, copy, "image", json_string(image + strlen(TL_PUBLIC_FOLDER)));
    } else if (*image != '\0' && self->private_image == NULL) {
        self->private_image = image;
    }
    return copy;
}

// ---- Layers

// Frames are drawn too, but their own animations are not played.
static void use(packing *self, uint32_t gid) {
    enum {
        AS_FRAME,
        WHOLLY
    };
    gid &= TL_GID_TILE;
    if (tl_table_get(&self->used, gid) == WHOLLY) {
        return;
    }
    tl_map_tile tile = tl_map_find_tile(self->map, gid);
    if (tile.tileset != NULL) {
        self->used_tilesets[tile.tileset - self->map->tilesets.items] = true;
    }
    if (tile.tree == NULL) {
        return;
    }
    const json_t *frames = json_object_get(tile.tree, "animation");
    for (size_t i = 0; i < json_array_size(frames); i++) {
        uint32_t frame = gid - tile.id + (uint32_t)tl_map_number(json_array_get(frames, i), "id");
        if (tl_table_get(&self->used, frame) == TL_ABSENT) {
            self->starved |= !tl_table_set(&self->used, NULL, frame, AS_FRAME);
        }
    }
    self->starved |= !tl_table_set(&self->used, NULL, gid, WHOLLY);
}

static json_t *new_layer(packing *self, const tl_map_layer *layer) {
    json_t *copy = new_public(self, layer->tree);
    const json_t *objects = json_object_get(copy, "objects");
    for (size_t i = 0; i < json_array_size(objects); i++) {
        use(self, (uint32_t)tl_map_number(json_array_get(objects, i), "gid"));
    }
    uint32_t last = 0;
    for (tl_map_walk walk = {0}; tl_map_next_cell(layer, &walk); last = walk.gid) {
        if (walk.gid != last) {
            use(self, walk.gid);
        }
    }
    put(self, copy, "pages", json_integer((json_int_t)layer->pages.count));
    return copy;
}

static json_t *new_tileset(packing *self, const tl_map_tileset *tileset) {
    json_t *copy = new_public(self, tileset->tree);
    json_t *tiles = put(self, copy, "tiles", json_array());
    for (size_t i = 0; i < json_array_size(tileset->tiles); i++) {
        json_t *tile = json_array_get(tileset->tiles, i);
        uint32_t gid = tileset->first_gid + (uint32_t)tl_map_number(tile, "id");
        if (tl_table_get(&self->used, gid) != TL_ABSENT) {
            append(self, tiles, new_public(self, tile));
        }
    }
    return copy;
}

static json_t *new_tree(packing *self, const bool *shown) {
    const tl_tiled_map *map = self->map;
    json_t *tree = json_copy(map->tree);
    json_object_del(tree, "file");
    json_object_del(tree, "properties");
    json_t *layers = put(self, tree, "layers", json_array());
    for (size_t i = 0; i < map->layers.count; i++) {
        if (shown[i] && strcmp(tl_map_text(map->layers.items[i].tree, "type"), "group") != 0) {
            append(self, layers, new_layer(self, &map->layers.items[i]));
        }
    }
    json_t *tilesets = put(self, tree, "tilesets", json_array());
    for (size_t i = 0; i < map->tilesets.count; i++) {
        if (self->used_tilesets[i]) {
            append(self, tilesets, new_tileset(self, &map->tilesets.items[i]));
        }
    }
    return tree;
}

// ---- The stream

typedef struct stream {
    z_stream zlib;
    tl_packed_map *packed;
    size_t most;
    bool starved;
} stream;

static bool is_open(const stream *self) {
    return !self->starved && self->packed->count <= self->most;
}

static void write_bytes(stream *self, const void *bytes, size_t size, int flush) {
    tl_packed_map *packed = self->packed;
    self->zlib.next_in = (Bytef *)bytes;
    self->zlib.avail_in = (uInt)size;
    for (bool full = true; full && is_open(self); full = self->zlib.avail_out == 0) {
        self->starved = !TL_RESERVE(NULL, packed, packed->count + SLICE);
        if (!self->starved) {
            self->zlib.next_out = packed->items + packed->count;
            self->zlib.avail_out = SLICE;
            (void)deflate(&self->zlib, flush); // which can only find nothing to do
            packed->count = self->zlib.total_out;
        }
    }
}

static void write_words(stream *self, const uint32_t *words, size_t count) {
    uint8_t bytes[4 * TL_PAGE_SIDE * TL_PAGE_SIDE];
    for (size_t i = 0; i < 4 * count; i++) {
        bytes[i] = (uint8_t)(words[i / 4] >> 8 * (i % 4));
    }
    write_bytes(self, bytes, 4 * count, Z_NO_FLUSH);
}

static void write_all(stream *self, const tl_tiled_map *map, const bool *shown, const char *json) {
    size_t size = strlen(json);
    size_t padding = (4 - size % 4) % 4;
    write_words(self, &(uint32_t){(uint32_t)(size + padding)}, 1);
    write_bytes(self, json, size, Z_NO_FLUSH);
    write_bytes(self, "   ", padding, Z_NO_FLUSH);
    for (size_t i = 0; i < map->layers.count; i++) {
        const tl_map_layer *layer = &map->layers.items[i];
        for (size_t j = 0; shown[i] && j < layer->pages.count && is_open(self); j++) {
            const tl_map_page *page = &layer->pages.items[j];
            write_words(self, (uint32_t[]){(uint32_t)page->column, (uint32_t)page->row}, 2);
            write_words(self, page->gids, TL_PAGE_SIDE * TL_PAGE_SIDE);
        }
    }
    write_bytes(self, NULL, 0, Z_FINISH);
}

// Most are far smaller than a slice, and each scene keeps its own.
static void trim(tl_packed_map *packed) {
    uint8_t *exact = packed->count > 0 ? tl_reallocate(NULL, packed->items, packed->count) : NULL;
    if (exact != NULL) {
        packed->items = exact;
        packed->capacity = packed->count;
    }
}

static tl_status deflate_all(stream *self, const tl_tiled_map *map, const bool *shown,
                             const char *json, tl_error *error) {
    if (json == NULL || deflateInit(&self->zlib, Z_DEFAULT_COMPRESSION) != Z_OK) {
        return TL_OUT_OF_MEMORY(error);
    }
    write_all(self, map, shown, json);
    deflateEnd(&self->zlib);
    trim(self->packed);
    if (self->packed->count > self->most) {
        return TL_FAIL(error, TL_FULL,
                       "%s: what it shows takes over %zu bytes to send: show fewer layers, or "
                       "split it among planes",
                       tl_map_text(map->tree, "file"), self->most);
    }
    return self->starved ? TL_OUT_OF_MEMORY(error) : TL_OK;
}

tl_status tl_map_pack(const tl_tiled_map *map, const bool *shown, size_t most,
                      tl_packed_map *packed, tl_error *error) {
    packing self = {.map = map,
                    .used_tilesets = tl_allocate(NULL, map->tilesets.count + 1, sizeof(bool))};
    json_t *tree = self.used_tilesets != NULL ? new_tree(&self, shown) : NULL;
    char *json = self.starved ? NULL : json_dumps(tree, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS));
    json_decref(tree);
    tl_table_free(&self.used, NULL);
    tl_free(NULL, self.used_tilesets);
    tl_status status =
        self.private_image != NULL
            ? TL_FAIL(error, TL_REFUSED,
                      "%s: it shows the image %s, which a page cannot fetch: move that "
                      "into " TL_PUBLIC_FOLDER,
                      tl_map_text(map->tree, "file"), self.private_image)
            : deflate_all(&(stream){.packed = packed, .most = most}, map, shown, json, error);
    free(json);
    return status;
}
