// A file is known by what it holds, never by its extension.
#include "maps/reading.h"

#include "base/hash.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

void tl_reading_join(tl_reading *self, const char *path, char joined[TL_MAX_MAP_PATH]) {
    if (!tl_map_path_join(joined, self->at.file, path)) {
        tl_reading_fail(self, TL_FULL, "a path is over %d bytes long", TL_MAX_MAP_PATH - 1);
        joined[0] = '\0';
    }
}

void tl_reading_count_node(tl_reading *self, int depth) {
    if (depth > TL_MAX_MAP_DEPTH) {
        tl_reading_fail(self, TL_FULL, "it is nested over %d deep", TL_MAX_MAP_DEPTH);
    } else if (++self->nodes > TL_MAX_MAP_NODES) {
        tl_reading_fail(self, TL_FULL, "the map has over %d elements, lists and objects",
                        TL_MAX_MAP_NODES);
    }
}

// Before it is parsed, since a bracket then takes a hundred times the memory.
static void count_json_nodes(tl_reading *self, tl_bytes text) {
    bool quoted = false;
    int depth = 0;
    for (size_t i = 0; i < text.size && !self->failed; i++) {
        uint8_t letter = text.data[i];
        if (quoted) {
            quoted = letter != '"';
            i += letter == '\\';
        } else if (letter == '"') {
            quoted = true;
        } else if (letter == '{' || letter == '[') {
            tl_reading_count_node(self, ++depth);
        } else if (letter == '}' || letter == ']') {
            depth--;
        }
    }
}

static json_t *parse_json(tl_reading *self, tl_bytes text) {
    count_json_nodes(self, text);
    if (self->failed) {
        return NULL;
    }
    json_error_t fault;
    json_t *source =
        json_loadb((const char *)text.data, text.size, JSON_DECODE_INT_AS_REAL, &fault);
    if (source == NULL &&
        tl_reading_got(self, json_error_code(&fault) != json_error_out_of_memory)) {
        tl_reading_fail(self, TL_MALFORMED, "line %d: %s", fault.line, fault.text);
    }
    return source;
}

static bool begins_with(tl_bytes text, const char *start) {
    return text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

static tl_bytes skip(tl_bytes text, size_t size) {
    return (tl_bytes){text.data + size, text.size - size};
}

// The first letter of some text, whether that is in UTF-8 or UTF-16; or zero.
static uint8_t first_letter(tl_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        if (strchr(" \t\r\n\xFE\xFF", text.data[i]) == NULL) {
            return text.data[i];
        }
    }
    return 0;
}

static json_t *parse(tl_reading *self, tl_bytes text) {
    if (begins_with(text, BYTE_ORDER_MARK)) {
        text = skip(text, strlen(BYTE_ORDER_MARK));
    }
    uint8_t first = first_letter(text);
    if (first == '<') {
        return tl_parse_tmx(self, text);
    }
    if (first != '{') {
        tl_reading_fail(self, TL_MALFORMED, "it is %s",
                        first == 0 ? "empty" : "neither Tiled's XML nor its JSON");
    } else if (text.size > 2 && memchr(text.data, 0, 3 + (text.size > 3)) != NULL) {
        tl_reading_fail(self, TL_MALFORMED, "it is in UTF-16: save JSON as UTF-8");
    }
    return self->failed ? NULL : parse_json(self, text);
}

// A failure here is the fault of the file that names this one.
static tl_bytes fetch(tl_reading *self, const char *path, const char *sort) {
    tl_bytes text = {0};
    tl_error cause = {TL_NOT_FOUND, "there are no files"};
    const tl_map_options *options = self->options;
    if (options->confined && !tl_map_path_is_inside(path)) {
        tl_reading_fail(self, TL_REFUSED, "the %s %.100s is outside the game's folder, or hidden",
                        sort, path);
    } else if (json_object_size(self->sources) == TL_MAX_MAP_FILES) {
        tl_reading_fail(self, TL_FULL, "the map has over %d files", TL_MAX_MAP_FILES);
    } else if (options->read == NULL ||
               options->read(options->files, path, &text, &cause) != TL_OK) {
        tl_reading_fail(self, cause.status, "no %s: %s", sort, cause.message);
        self->failure = json_object_size(self->sources) == 0 ? cause : self->failure;
    }
    return text;
}

static json_t *load(tl_reading *self, const char *path, const char *sort) {
    tl_bytes text = fetch(self, path, sort);
    tl_whereabouts before = self->at;
    self->at = (tl_whereabouts){.file = path};
    self->bytes += text.size;
    if (text.size > TL_MAX_MAP_FILE || self->bytes > TL_MAX_MAP_BYTES) {
        tl_reading_fail(self, TL_FULL, "a file has at most %d MiB, and a map %d MiB in all",
                        TL_MAX_MAP_FILE >> 20, TL_MAX_MAP_BYTES >> 20);
    }
    json_t *source = NULL;
    if (!self->failed) {
        self->map->hash = tl_hash_bytes(self->map->hash, text.data, text.size);
        source = tl_put(self, self->sources, path, parse(self, text));
    }
    self->at = before;
    return source;
}

json_t *tl_reading_open(tl_reading *self, const char *joined, const char *sort) {
    json_t *source = json_object_get(self->sources, joined);
    if (source == NULL && !self->failed) {
        source = load(self, joined, sort);
    }
    const char *type = tl_map_text(source, "type"); // which JSON of before Tiled 1.0 lacks
    if (*type != '\0' && strcmp(type, sort) != 0) {
        self->at = (tl_whereabouts){.file = joined};
        tl_reading_fail(self, TL_MALFORMED, "it is no %s, but says that it is a '%.32s'", sort,
                        type);
        self->at.file = "";
    }
    return self->failed ? NULL : source;
}
