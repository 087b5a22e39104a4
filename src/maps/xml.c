// TMX, TSX and TX as the tree that Tiled would have written in JSON. Numbers and flags stay text,
// and so do cells that are not in base64. Unknown elements are passed over, as the format advises.
#include "maps/reading.h"

#include "base/numbers.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

// What becomes of an element.
typedef enum fate {
    IGNORED = 0,
    ROOT,
    LAYER,   // an item of "layers", whose "type" is the rule's key
    ITEM,    // an item of the list under the key
    MEMBER,  // an object under the key
    WRAPPER, // nothing: what it holds belongs to its parent
    MARK,    // true, under the key
    POINTS,  // a list of them, under the key
    IMAGE,   // members of its parent
    DATA,    // likewise
    CELL,    // one more number in its parent's text
} fate;

typedef struct rule {
    const char *name;
    const char *parents; // each between spaces
    fate fate;
    const char *key;
    const char *text_key; // under which the text in it goes, if that counts
} rule;

// The commonest come first.
static const rule rules[] = {
    {"tile", " data chunk ", CELL, NULL, NULL},
    {"object", " objectgroup ", ITEM, "objects", NULL},
    {"property", " properties ", ITEM, "properties", "value"},
    {"properties", " map tileset tile layer objectgroup imagelayer group object property item ",
     WRAPPER, NULL, NULL},
    {"item", " property item ", ITEM, "items", "value"},
    {"chunk", " data ", ITEM, "chunks", "data"},
    {"data", " layer ", DATA, NULL, "data"},
    {"layer", " map group ", LAYER, "tilelayer", NULL},
    {"objectgroup", " map group ", LAYER, "objectgroup", NULL},
    {"imagelayer", " map group ", LAYER, "imagelayer", NULL},
    {"group", " map group ", LAYER, "group", NULL},
    {"ellipse", " object ", MARK, "ellipse", NULL},
    {"capsule", " object ", MARK, "capsule", NULL},
    {"point", " object ", MARK, "point", NULL},
    {"polygon", " object ", POINTS, "polygon", NULL},
    {"polyline", " object ", POINTS, "polyline", NULL},
    {"text", " object ", MEMBER, "text", "text"},
    {"tileset", " map ", ITEM, "tilesets", NULL},
    {"tileoffset", " tileset ", MEMBER, "tileoffset", NULL},
    {"tile", " tileset ", ITEM, "tiles", NULL},
    {"image", " tileset tile imagelayer ", IMAGE, NULL, NULL},
    {"objectgroup", " tile ", MEMBER, "objectgroup", NULL},
    {"animation", " tile ", WRAPPER, NULL, NULL},
    {"frame", " animation ", ITEM, "animation", NULL},
    {"tileset", " template ", MEMBER, "tileset", NULL},
    {"object", " template ", MEMBER, "object", NULL},
};

static const rule ignored = {"", "", IGNORED, NULL, NULL};

static const rule roots[] = {
    {"map", "", ROOT, NULL, NULL},
    {"tileset", "", ROOT, NULL, NULL},
    {"template", "", ROOT, NULL, NULL},
};

typedef struct element {
    const rule *rule;
    json_t *node; // to which its children belong
} element;

typedef struct parsing {
    tl_reading *reading;
    XML_Parser parser;
    json_t *root;
    int depth;
    element open[TL_MAX_MAP_DEPTH + 1]; // from 1
    TL_ARRAY(char) text;                // since the last tag, other than a cell's
    bool has_cells;                     // in that
} parsing;

static bool is_listed(const char *list, const char *name) {
    size_t size = strlen(name);
    for (const char *at = list; size > 0 && (at = strstr(at, name)) != NULL; at++) {
        if (at[-1] == ' ' && at[size] == ' ') {
            return true;
        }
    }
    return false;
}

static const rule *find_rule(parsing *self, const char *name) {
    if (self->depth == 0) {
        for (size_t i = 0; i < TL_COUNT_OF(roots); i++) {
            if (strcmp(roots[i].name, name) == 0) {
                return &roots[i];
            }
        }
        tl_reading_fail(self->reading, TL_MALFORMED, "it is not Tiled's: it begins with <%.32s>",
                        name);
        return &ignored;
    }
    const char *parent = self->open[self->depth].rule->name;
    for (size_t i = 0; i < TL_COUNT_OF(rules); i++) {
        if (strcmp(rules[i].name, name) == 0 && is_listed(rules[i].parents, parent)) {
            return &rules[i];
        }
    }
    return &ignored;
}

static const char *attribute(const char **attributes, const char *name) {
    for (; *attributes != NULL; attributes += 2) {
        if (strcmp(*attributes, name) == 0) {
            return attributes[1];
        }
    }
    return NULL;
}

static json_t *new_node(parsing *self, const char **attributes) {
    json_t *node = json_object();
    for (; *attributes != NULL; attributes += 2) {
        tl_put(self->reading, node, attributes[0], json_string(attributes[1]));
    }
    return node;
}

static json_t *add_item(parsing *self, json_t *parent, const char *key, json_t *item) {
    json_t *list = json_object_get(parent, key);
    list = json_is_array(list) ? list : tl_put(self->reading, parent, key, json_array());
    return tl_append(self->reading, list, item);
}

// `names` are pairs: of an attribute, and of the member that it becomes.
static void lift(parsing *self, json_t *parent, const char **attributes, const char *const *names) {
    for (; *names != NULL; names += 2) {
        const char *value = attribute(attributes, names[0]);
        if (value != NULL) {
            tl_put(self->reading, parent, names[1], json_string(value));
        }
    }
}

// "0,0 16,8"
static void add_points(parsing *self, json_t *list, const char *text) {
    tl_reading *reading = self->reading;
    while (text != NULL && *(text += strspn(text, " ")) != '\0' && !reading->failed) {
        size_t size = strcspn(text, " ");
        size_t comma = strcspn(text, ", ");
        size_t second = TL_MIN(comma + 1, size);
        tl_reading_count_node(reading, self->depth);
        json_t *point = tl_append(reading, list, json_object());
        tl_put(reading, point, "x", json_stringn(text, comma));
        tl_put(reading, point, "y", json_stringn(text + second, size - second));
        text += size;
    }
}

static void keep_text(parsing *self, const char *text, size_t size) {
    if (size > 0 &&
        tl_reading_got(self->reading, TL_RESERVE(NULL, &self->text, self->text.count + size))) {
        memcpy(self->text.items + self->text.count, text, size);
        self->text.count += size;
    }
}

static void add_cell(parsing *self, const char *gid) {
    if (gid != NULL && (*gid == '\0' || gid[strspn(gid, "0123456789")] != '\0')) {
        tl_reading_fail(self->reading, TL_MALFORMED, "a tile has the gid '%.32s'", gid);
    }
    gid = gid != NULL ? gid : "0";
    keep_text(self, ",", self->has_cells ? 1 : 0);
    keep_text(self, gid, strlen(gid));
    self->has_cells = true;
}

// Returns the node to which the element's children belong.
static json_t *convert(parsing *self, const rule *how, json_t *parent, const char **attributes) {
    static const char *const of_image[] = {"source", "image",       "width", "imagewidth",
                                           "height", "imageheight", "trans", "transparentcolor",
                                           NULL};
    static const char *const of_data[] = {"encoding", "encoding", "compression", "compression",
                                          NULL};
    tl_reading *reading = self->reading;
    json_t *node = parent;
    switch (how->fate) {
    case ROOT:
        node = self->root = new_node(self, attributes);
        tl_put(reading, node, "type", json_string(how->name));
        break;
    case LAYER:
        node = add_item(self, parent, "layers", new_node(self, attributes));
        tl_put(reading, node, "type", json_string(how->key));
        break;
    case ITEM:
        return add_item(self, parent, how->key, new_node(self, attributes));
    case MEMBER:
        return tl_put(reading, parent, how->key, new_node(self, attributes));
    case MARK:
        tl_put(reading, parent, how->key, json_true());
        break;
    case POINTS:
        add_points(self, tl_put(reading, parent, how->key, json_array()),
                   attribute(attributes, "points"));
        break;
    case IMAGE:
    case DATA:
        lift(self, parent, attributes, how->fate == IMAGE ? of_image : of_data);
        break;
    case CELL:
        add_cell(self, attribute(attributes, "gid"));
        break;
    case WRAPPER:
    case IGNORED:
        break;
    }
    return node;
}

static void forget_text(parsing *self) {
    self->text.count = 0;
    self->has_cells = false;
}

// Expat may call a few more handlers after this.
static bool has_stopped(parsing *self) {
    if (self->reading->failed) {
        XML_StopParser(self->parser, XML_FALSE);
    }
    return self->reading->failed;
}

static void on_start(void *context, const char *name, const char **attributes) {
    parsing *self = context;
    const rule *how = find_rule(self, name);
    if (how->fate != CELL || self->depth == TL_MAX_MAP_DEPTH) {
        tl_reading_count_node(self->reading, self->depth + 1);
    }
    if (has_stopped(self)) {
        return;
    }
    if (how->fate != CELL && how->fate != IGNORED) {
        forget_text(self);
    }
    json_t *node = convert(self, how, self->open[self->depth].node, attributes);
    self->open[++self->depth] = (element){how, node};
}

static void on_text(void *context, const char *text, int size) {
    parsing *self = context;
    if (!has_stopped(self) && self->open[self->depth].rule->text_key != NULL) {
        keep_text(self, text, (size_t)size);
    }
}

static void on_end(void *context, const char *name) {
    (void)name;
    parsing *self = context;
    if (has_stopped(self)) {
        return;
    }
    element ended = self->open[self->depth--];
    const char *key = ended.rule->text_key;
    if (key == NULL) {
        return;
    }
    if (json_object_get(ended.node, key) == NULL && self->text.count > 0) {
        tl_put(self->reading, ended.node, key, json_stringn(self->text.items, self->text.count));
    }
    forget_text(self);
}

// Old maps name a DTD, which is not fetched. Only one within the file could declare entities.
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_declarations) {
    (void)name;
    (void)system;
    (void)public;
    parsing *self = context;
    if (has_declarations) {
        tl_reading_fail(self->reading, TL_REFUSED,
                        "its DOCTYPE has declarations, and XML entities are not expanded");
        has_stopped(self);
    }
}

json_t *tl_parse_tmx(tl_reading *reading, tl_bytes text) {
    parsing self = {
        .reading = reading, .parser = XML_ParserCreate(NULL), .open = {{&ignored, NULL}}};
    if (!tl_reading_got(reading, self.parser != NULL)) {
        return NULL;
    }
    XML_SetUserData(self.parser, &self);
    XML_SetElementHandler(self.parser, on_start, on_end);
    XML_SetCharacterDataHandler(self.parser, on_text);
    XML_SetStartDoctypeDeclHandler(self.parser, on_doctype);
    if (XML_Parse(self.parser, (const char *)text.data, (int)text.size, XML_TRUE) !=
        XML_STATUS_OK) {
        enum XML_Error fault = XML_GetErrorCode(self.parser);
        tl_reading_got(reading, fault != XML_ERROR_NO_MEMORY);
        tl_reading_fail(reading, TL_MALFORMED, "line %lu: %s",
                        (unsigned long)XML_GetCurrentLineNumber(self.parser),
                        fault == XML_ERROR_NO_ELEMENTS ? "it is cut short"
                                                       : XML_ErrorString(fault));
    }
    XML_ParserFree(self.parser);
    tl_free(NULL, self.text.items);
    return self.root;
}
