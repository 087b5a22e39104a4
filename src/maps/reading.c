#include "maps/reading.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    VALUE_WEIGHT = 64,
    TABLE_WEIGHT = 128,
    SHOWN_PATH = 90, // bytes, so that a deep folder leaves room in a message for the cause
};

void tl_reading_fail(tl_reading *self, tl_status status, const char *format, ...) {
    if (self->failed) {
        return;
    }
    char cause[sizeof self->failure.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *part = self->at.part;
    size_t size = strlen(self->at.file);
    size_t cut = size > SHOWN_PATH ? size - SHOWN_PATH : 0;
    tl_error_set(&self->failure, status, "%s%s: %s%s%s", cut > 0 ? "..." : "", self->at.file + cut,
                 part, *part != '\0' ? ": " : "", cause);
    self->failed = true;
}

tl_whereabouts tl_reading_enter(tl_reading *self, const char *format, ...) {
    tl_whereabouts before = self->at;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->at.part, sizeof self->at.part, format, arguments);
    va_end(arguments);
    return before;
}

void tl_reading_weigh(tl_reading *self, size_t bytes) {
    self->map->weight += bytes;
    if (self->map->weight > TL_MAX_MAP_WEIGHT) {
        tl_reading_fail(self, TL_FULL, "the map takes over %d MiB once it is read",
                        TL_MAX_MAP_WEIGHT >> 20);
    }
}

void tl_reading_weigh_tree(tl_reading *self, json_t *tree) {
    bool table = json_is_object(tree) || json_is_array(tree);
    tl_reading_weigh(self, (table ? TABLE_WEIGHT : VALUE_WEIGHT) + json_string_length(tree));
    for (size_t i = 0; i < json_array_size(tree) && !self->failed; i++) {
        tl_reading_weigh_tree(self, json_array_get(tree, i));
    }
    for (void *at = json_object_iter(tree); at != NULL && !self->failed;
         at = json_object_iter_next(tree, at)) {
        tl_reading_weigh(self, strlen(json_object_iter_key(at)));
        tl_reading_weigh_tree(self, json_object_iter_value(at));
    }
}
