#include "maps/reading.h"

#include "base/numbers.h"

#include <inttypes.h>

static const tl_map_member of_image[] = {
    {"image", "image", TL_MEMBER_PATH, NULL},
    {"image_width", "imagewidth", TL_MEMBER_COUNT, NULL},
    {"image_height", "imageheight", TL_MEMBER_COUNT, NULL},
    {0},
};

static const tl_map_member of_tileset[] = {
    {"name", "name", TL_MEMBER_TEXT, ""},
    {"class", "class", TL_MEMBER_TEXT, ""},
    {"tile_width", "tilewidth", TL_MEMBER_COUNT, "0"},
    {"tile_height", "tileheight", TL_MEMBER_COUNT, "0"},
    {"tile_count", "tilecount", TL_MEMBER_COUNT, "0"},
    {"columns", "columns", TL_MEMBER_COUNT, "0"},
    {"margin", "margin", TL_MEMBER_COUNT, "0"},
    {"spacing", "spacing", TL_MEMBER_COUNT, "0"},
    {"alignment", "objectalignment", TL_MEMBER_TEXT, "unspecified"},
    {"render_size", "tilerendersize", TL_MEMBER_TEXT, "tile"},
    {"fill_mode", "fillmode", TL_MEMBER_TEXT, "stretch"},
    {"transparent", "transparentcolor", TL_MEMBER_COLOUR, NULL},
    {0},
};

static const tl_map_member of_offset[] = {
    {"offset_x", "x", TL_MEMBER_NUMBER, "0"},
    {"offset_y", "y", TL_MEMBER_NUMBER, "0"},
    {0},
};

// Tiled 1.9 alone wrote "class" for "type".
static const tl_map_member of_tile[] = {
    {"class", "type", TL_MEMBER_TEXT, ""},
    {"class", "class", TL_MEMBER_TEXT, NULL},
    {"probability", "probability", TL_MEMBER_NUMBER, "1"},
    {"x", "x", TL_MEMBER_COUNT, NULL},
    {"y", "y", TL_MEMBER_COUNT, NULL},
    {"width", "width", TL_MEMBER_COUNT, NULL},
    {"height", "height", TL_MEMBER_COUNT, NULL},
    {0},
};

static const tl_map_member of_frame[] = {
    {"id", "tileid", TL_MEMBER_COUNT, "0"},
    {"milliseconds", "duration", TL_MEMBER_COUNT, "0"},
    {0},
};

// Returns its id.
static uint32_t read_tile(tl_reading *self, json_t *tile, const json_t *source) {
    uint32_t id = (uint32_t)tl_get_whole(self, source, "id", 0, TL_GID_TILE);
    tl_whereabouts before = tl_reading_enter(self, "tile %" PRIu32, id);
    tl_put(self, tile, "id", json_integer(id));
    tl_copy_members(self, tile, source, of_tile);
    tl_copy_members(self, tile, source, of_image);
    tl_copy_properties(self, tile, source);
    const json_t *frames = tl_get(self, source, "animation", JSON_ARRAY);
    json_t *animation = tl_put(self, tile, "animation", json_array());
    for (size_t i = 0; i < json_array_size(frames) && !self->failed; i++) {
        tl_copy_members(self, tl_append(self, animation, json_object()),
                        tl_get_item(self, frames, i), of_frame);
    }
    tl_reading_weigh_tree(self, tile);
    tl_read_objects(self, tile, tl_get(self, source, "objectgroup", JSON_OBJECT), false);
    self->at = before;
    return id;
}

static int64_t tiles_across(const json_t *tree, const char *image_size, const char *tile_size) {
    int64_t spacing = (int64_t)tl_map_number(tree, "spacing");
    int64_t stride = (int64_t)tl_map_number(tree, tile_size) + spacing;
    int64_t room = (int64_t)(tl_map_number(tree, image_size) - tl_map_number(tree, "margin"));
    return stride > 0 ? TL_MAX(room + spacing, 0) / stride : 0;
}

// Old files leave the counts to be worked out from the image.
static uint32_t cut_image(tl_reading *self, json_t *tree) {
    if (json_object_get(tree, "image") == NULL) {
        return 0;
    }
    if (tl_map_number(tree, "columns") == 0) {
        tl_put(self, tree, "columns",
               json_integer(tiles_across(tree, "image_width", "tile_width")));
    }
    double count = tl_map_number(tree, "tile_count");
    if (count == 0) {
        count = tl_map_number(tree, "columns") *
                (double)tiles_across(tree, "image_height", "tile_height");
    }
    if (count > TL_GID_TILE) {
        tl_reading_fail(self, TL_RANGE, "a tileset has %.0f tiles, more than gids can name", count);
        return 0;
    }
    tl_put(self, tree, "tile_count", tl_new_number(count));
    return (uint32_t)count;
}

static void fill_in(tl_reading *self, tl_map_tileset *tileset, const json_t *source) {
    json_t *tree = tileset->tree;
    tl_put(self, tree, "first_gid", json_integer(tileset->first_gid));
    tl_copy_members(self, tree, source, of_tileset);
    tl_copy_members(self, tree, source, of_image);
    tl_copy_members(self, tree, tl_get(self, source, "tileoffset", JSON_OBJECT), of_offset);
    tl_copy_properties(self, tree, source);
    tileset->tile_count = cut_image(self, tree);
    tl_reading_weigh_tree(self, tree);

    uint32_t ids = TL_MAX(tileset->tile_count, 1U);
    const json_t *given = tl_get(self, source, "tiles", JSON_ARRAY);
    tileset->tiles = tl_put(self, tree, "tiles", json_array());
    for (size_t i = 0; i < json_array_size(given) && !self->failed; i++) {
        json_t *tile = tl_append(self, tileset->tiles, json_object());
        uint32_t id = read_tile(self, tile, tl_get_item(self, given, i));
        tl_reading_got(self, tl_table_set(&tileset->by_id, NULL, id, (uint32_t)i));
        ids = TL_MAX(ids, id + 1);
    }
    self->free_gid = TL_MAX(self->free_gid, tileset->first_gid + ids);
}

// `path` is that of its own file, or NULL if the entry is all of it.
static void add_tileset(tl_reading *self, uint32_t first_gid, const json_t *entry,
                        const char *path) {
    const json_t *source = path != NULL ? tl_reading_open(self, path, "tileset") : entry;
    tl_tiled_map *map = self->map;
    json_t *tree = tl_append(self, json_object_get(map->tree, "tilesets"), json_object());
    tl_map_tileset blank = {.tree = tree, .first_gid = first_gid};
    if (self->failed || !tl_reading_got(self, TL_PUSH(NULL, &map->tilesets, blank))) {
        return;
    }
    tl_map_tileset *tileset = &map->tilesets.items[map->tilesets.count - 1];
    tl_whereabouts before = self->at;
    if (path != NULL) {
        if (json_object_get(self->tilesets, path) != NULL) {
            // A file counts once among the map's bytes, but this reads it all over again.
            tl_reading_weigh_tree(self, json_object_get(self->sources, path));
        }
        self->at = (tl_whereabouts){.file = path};
        tl_put(self, self->tilesets, path, json_integer(first_gid));
    }
    fill_in(self, tileset, source);
    self->at = before;
}

void tl_read_tileset(tl_reading *self, const json_t *entry) {
    const tl_tiled_map *map = self->map;
    uint32_t last =
        map->tilesets.count > 0 ? map->tilesets.items[map->tilesets.count - 1].first_gid : 0;
    // One that has no tiles shares its first gid with the next.
    int64_t first_gid = tl_get_whole(self, entry, "firstgid", TL_MAX(last, 1U), TL_GID_TILE);
    const char *file = tl_get_text(self, entry, "source");
    char path[TL_MAX_MAP_PATH];
    tl_reading_join(self, file, path);
    add_tileset(self, (uint32_t)first_gid, entry, *file != '\0' ? path : NULL);
}

uint32_t tl_adopt_gid(tl_reading *self, const json_t *entry, uint32_t gid) {
    const char *file = tl_get_text(self, entry, "source");
    if (*file == '\0') {
        tl_reading_fail(self, TL_MALFORMED,
                        "its object has a tile, but it names no tileset's file");
    }
    int64_t id = (gid & TL_GID_TILE) - tl_get_whole(self, entry, "firstgid", 1, gid & TL_GID_TILE);
    char path[TL_MAX_MAP_PATH];
    tl_reading_join(self, file, path);
    if (json_object_get(self->tilesets, path) == NULL) {
        add_tileset(self, self->free_gid, entry, path);
    }
    int64_t adopted = (int64_t)tl_map_number(self->tilesets, path) + id;
    if (adopted > TL_GID_TILE) {
        tl_reading_fail(self, TL_RANGE, "the map has more tiles than gids can name");
    }
    return self->failed ? 0 : (gid & ~TL_GID_TILE) | (uint32_t)adopted;
}

tl_map_tile tl_map_find_tile(const tl_tiled_map *map, uint32_t gid) {
    gid &= TL_GID_TILE;
    size_t low = 0;
    for (size_t high = map->tilesets.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (map->tilesets.items[middle].first_gid <= gid) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == 0) {
        return (tl_map_tile){0};
    }
    const tl_map_tileset *tileset = &map->tilesets.items[low - 1];
    uint32_t id = gid - tileset->first_gid;
    tl_map_tile tile = {tileset, id,
                        json_array_get(tileset->tiles, tl_table_get(&tileset->by_id, id))};
    return tile.tree != NULL || tile.id < tileset->tile_count ? tile : (tl_map_tile){0};
}
