// The defaults of classes. A map has only the members that were set, and the rest are in the file
// of its Tiled project.
#include "maps/reading.h"

#include <string.h>

enum {
    MAX_CLASS_DEPTH = 32,
    MEMBER_WEIGHT = 16, // for one that is only looked at
};

void tl_read_project(tl_reading *self) {
    char path[TL_MAX_MAP_PATH];
    if (!tl_map_path_join(path, "", self->options->project)) {
        tl_reading_fail(self, TL_FULL, "the path of its project is too long");
    }
    const json_t *source = self->failed ? NULL : tl_reading_open(self, path, "project");
    tl_whereabouts before = self->at;
    self->at = (tl_whereabouts){.file = path};
    const json_t *types = tl_get(self, source, "propertyTypes", JSON_ARRAY);
    if (types == NULL) {
        tl_reading_fail(self, TL_MALFORMED, "it has no propertyTypes, as a Tiled project would");
    }
    for (size_t i = 0; i < json_array_size(types) && !self->failed; i++) {
        const json_t *type = tl_get_item(self, types, i);
        json_t *members = tl_get(self, type, "members", JSON_ARRAY);
        if (members != NULL) {
            tl_put(self, self->classes, tl_get_text(self, type, "name"), json_incref(members));
        }
    }
    self->at = before;
}

// What is there already may be shared, so a class within a class is filled in a copy.
static void fill_missing(tl_reading *self, json_t *values, json_t *defaults) {
    for (void *at = json_object_iter(defaults); at != NULL && !self->failed;
         at = json_object_iter_next(defaults, at)) {
        const char *name = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        json_t *own = json_object_get(values, name);
        tl_reading_weigh(self, MEMBER_WEIGHT + strlen(name));
        if (own == NULL) {
            tl_reading_weigh_tree(self, value);
            tl_put(self, values, name, json_incref(value));
        } else if (json_is_object(own) && json_is_object(value)) {
            fill_missing(self, tl_put(self, values, name, json_copy(own)), value);
        }
    }
}

static json_t *new_defaults(tl_reading *self, const json_t *members) {
    json_t *defaults = json_object();
    for (size_t i = 0; i < json_array_size(members) && !self->failed; i++) {
        const json_t *member = tl_get_item(self, members, i);
        const char *name = tl_get_text(self, member, "name");
        json_t *value = tl_put(self, defaults, name, tl_new_property(self, name, member));
        if (strcmp(tl_get_text(self, member, "type"), "class") == 0) {
            tl_fill_class(self, value, tl_get_text(self, member, "propertyType"));
        }
    }
    return defaults;
}

// A class is worked out once, when it is first used. NULL if the project lacks it.
static json_t *find_defaults(tl_reading *self, const char *class) {
    json_t *known = json_object_get(self->classes, class);
    if (!json_is_array(known)) {
        return known;
    }
    if (self->class_depth == MAX_CLASS_DEPTH) {
        tl_reading_fail(self, TL_MALFORMED,
                        "its project has the class '%.40s' within itself, or over %d deep", class,
                        MAX_CLASS_DEPTH);
        return NULL;
    }
    self->class_depth++;
    json_t *defaults = new_defaults(self, known);
    self->class_depth--;
    return tl_put(self, self->classes, class, defaults);
}

void tl_fill_class(tl_reading *self, json_t *values, const char *class) {
    fill_missing(self, values, find_defaults(self, class));
}

void tl_fill_parts(tl_reading *self, json_t *part) {
    static const char *const lists[] = {"tilesets", "tiles", "layers", "objects", NULL};
    tl_fill_class(self, json_object_get(part, "properties"), tl_map_text(part, "class"));
    for (const char *const *key = lists; *key != NULL; key++) {
        const json_t *parts = json_object_get(part, *key);
        for (size_t i = 0; i < json_array_size(parts) && !self->failed; i++) {
            tl_fill_parts(self, json_array_get(parts, i));
        }
    }
}
