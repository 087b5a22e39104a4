// tellus map: describes a Tiled map.
#include "maps/map.h"
#include "base/numbers.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "host/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIGITS = 15, // of a number, which is as many as Tiled writes
    MAX_LINE = 512,
};

// The context is where the last file is kept.
static tl_status read_file(void *context, const char *path, tl_bytes *contents, tl_error *error) {
    uint8_t **last = context;
    free(*last);
    *last = tl_file_read(path, TL_MAX_MAP_FILE, &contents->size, error);
    contents->data = *last;
    return *last != NULL ? TL_OK : error->status;
}

static bool has_type(const json_t *layer, const char *type) {
    return strcmp(tl_map_text(layer, "type"), type) == 0;
}

// ---- JSON

static json_t *new_summary(const tl_map_layer *layer) {
    return json_pack("{s:s, s:I, s:I, s:o, s:I}", "name", tl_map_text(layer->tree, "name"), "cells",
                     (json_int_t)layer->cells, "nonzero", (json_int_t)layer->nonzero, "crc32",
                     json_sprintf("%08" PRIx32, layer->crc32), "strays", (json_int_t)layer->strays);
}

static bool print_json(const tl_tiled_map *map) {
    json_t *summaries = json_array();
    bool whole = json_object_set_new(map->tree, "tile_layers", summaries) == 0;
    for (size_t i = 0; whole && i < map->layers.count; i++) {
        const tl_map_layer *layer = &map->layers.items[i];
        whole = !has_type(layer->tree, "tiles") ||
                json_array_append_new(summaries, new_summary(layer)) == 0;
    }
    char *text = whole ? json_dumps(map->tree, JSON_REAL_PRECISION(DIGITS)) : NULL;
    whole = text != NULL;
    if (whole) {
        puts(text);
    }
    free(text);
    return whole;
}

// ---- Text

typedef struct line {
    char text[MAX_LINE];
} line;

TL_PRINTF(2) static void add(line *self, const char *format, ...) {
    size_t used = strlen(self->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->text + used, sizeof self->text - used, format, arguments);
    va_end(arguments);
}

static void add_count(line *self, double count, const char *noun) {
    add(self, "%.0f %s%s", count, noun, count == 1 ? "" : "s");
}

// Ends the line with what any part of a map may have, and prints it.
static void finish(line *self, const json_t *part) {
    if (*tl_map_text(part, "class") != '\0') {
        add(self, ", class %s", tl_map_text(part, "class"));
    }
    add(self, "%s", json_is_false(json_object_get(part, "visible")) ? ", hidden" : "");
    json_t *properties = json_object_get(part, "properties");
    const char *separator = ", with ";
    for (void *at = json_object_iter(properties); at != NULL;
         at = json_object_iter_next(properties, at)) {
        char *value =
            json_dumps(json_object_iter_value(at), JSON_ENCODE_ANY | JSON_REAL_PRECISION(DIGITS));
        add(self, "%s%s = %s", separator, json_object_iter_key(at), value != NULL ? value : "?");
        free(value);
        separator = ", ";
    }
    bool cut = strlen(self->text) + 1 == sizeof self->text;
    tl_text_make_printable(self->text);
    printf("%s%s\n", self->text, cut ? "..." : "");
}

static void print_tileset(const json_t *tileset) {
    line out = {""};
    add(&out, "tileset %s: ", tl_map_text(tileset, "name"));
    add_count(&out, tl_map_number(tileset, "tile_count"), "tile");
    add(&out, " from gid %.0f, in %s", tl_map_number(tileset, "first_gid"),
        *tl_map_text(tileset, "image") != '\0' ? tl_map_text(tileset, "image") : "an image each");
    finish(&out, tileset);
}

static void print_object(const json_t *object) {
    line out = {""};
    const char *name = tl_map_text(object, "name");
    add(&out, "  %.0f%s%s: %s at %g, %g", tl_map_number(object, "id"), *name != '\0' ? " " : "",
        name, tl_map_text(object, "shape"), tl_map_number(object, "x"), tl_map_number(object, "y"));
    finish(&out, object);
}

static void print_layer(const tl_map_layer *layer) {
    const json_t *tree = layer->tree;
    const json_t *objects = json_object_get(tree, "objects");
    line out = {""};
    add(&out, "layer %s: ", tl_map_text(tree, "path"));
    if (has_type(tree, "tiles")) {
        add_count(&out, layer->nonzero, "tile");
        add(&out, " in %" PRIu32 " cells, crc32 %08" PRIx32, layer->cells, layer->crc32);
    } else if (has_type(tree, "objects")) {
        add_count(&out, (double)json_array_size(objects), "object");
    } else {
        const char *image = tl_map_text(tree, "image");
        add(&out, "%s", has_type(tree, "group") ? "a group" : *image != '\0' ? image : "no image");
    }
    if (layer->strays > 0) {
        add(&out, ", %" PRIu32 " IN NO TILESET", layer->strays);
    }
    finish(&out, tree);
    for (size_t i = 0; i < json_array_size(objects); i++) {
        print_object(json_array_get(objects, i));
    }
}

static void print_text(const tl_tiled_map *map) {
    const json_t *tree = map->tree;
    line out = {""};
    add(&out, "%s%s, %.0f by %.0f tiles of %.0f by %.0f pixels", tl_map_text(tree, "orientation"),
        tl_map_flag(tree, "infinite") ? ", infinite" : "", tl_map_number(tree, "columns"),
        tl_map_number(tree, "rows"), tl_map_number(tree, "tile_width"),
        tl_map_number(tree, "tile_height"));
    finish(&out, tree);
    for (size_t i = 0; i < map->tilesets.count; i++) {
        print_tileset(map->tilesets.items[i].tree);
    }
    for (size_t i = 0; i < map->layers.count; i++) {
        print_layer(&map->layers.items[i]);
    }
}

int tl_cli_map(int argc, char **argv) {
    const char *path = NULL;
    uint8_t *last = NULL;
    tl_map_options reading = {.read = read_file, .files = &last};
    bool json = false;
    const tl_option options[] = {
        {"FILE", NULL, "A map of Tiled's, in TMX or JSON", .text = &path},
        {"--project", "FILE", "The Tiled project, for the defaults of classes",
         .text = &reading.project},
        {"--json", NULL, "Print one JSON object, with all that a script would see", .flag = &json},
    };
    const tl_usage usage = {
        .command = "map",
        .summary = "Describes a Tiled map: its tilesets, layers, objects and properties.",
        .example = "tellus map games/arena/maps/arena.tmj",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    tl_error error;
    tl_tiled_map *map = tl_map_read(path, &reading, &error);
    free(last);
    if (map == NULL) {
        return tl_command_failure(&usage, "%s", error.message);
    }
    if (!json) {
        print_text(map);
    } else if (!print_json(map)) {
        status = tl_command_failure(&usage, "out of memory");
    }
    tl_map_destroy(map);
    return status;
}
