// Guessing which name a script meant.
#include "script/script.h"

#include "base/numbers.h"

#include <string.h>

typedef struct guess {
    const char *word;
    const char *best;
    size_t edits; // from the word to the best, or the most that are allowed while there is none
} guess;

static bool is_same_letter(char a, char b) {
    return a == b || ((a | 0x20) == (b | 0x20) && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

// Whether `edits` are enough to turn one into the other. An edit adds, drops or changes a letter,
// or swaps two neighbours.
static bool is_within(const char *a, const char *b, size_t edits) {
    while (*a != '\0' && is_same_letter(*a, *b)) {
        a++;
        b++;
    }
    if (*a == '\0' || *b == '\0') {
        return strlen(a) + strlen(b) <= edits;
    }
    if (edits == 0) {
        return false;
    }
    bool swapped = is_same_letter(a[0], b[1]) && is_same_letter(a[1], b[0]);
    return is_within(a + 1, b + 1, edits - 1) || is_within(a + 1, b, edits - 1) ||
           is_within(a, b + 1, edits - 1) || (swapped && is_within(a + 2, b + 2, edits - 1));
}

// Ties go to the first in the alphabet, so the order of the offers does not matter.
static void offer(guess *self, const char *name) {
    for (size_t edits = 0; edits <= self->edits && strcmp(name, self->word) != 0; edits++) {
        if (is_within(self->word, name, edits)) {
            if (self->best == NULL || edits < self->edits || strcmp(name, self->best) < 0) {
                self->best = name;
                self->edits = edits;
            }
            return;
        }
    }
}

const char *tl_script_suggest(lua_State *lua, const char *word, tl_script_names names) {
    size_t size = strlen(word);
    if (size < 2 || size > TL_MAX_NAME) {
        return "";
    }
    guess self = {.word = word, .edits = size < 6 ? 1 : 2};
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    for (int i = 0; names.list != NULL && names.list[i] != NULL; i++) {
        offer(&self, names.list[i]);
    }
    for (int i = 0; names.shape != NULL && i < names.shape->field_count; i++) {
        offer(&self, names.shape->fields[i].name);
    }
    for (int i = 0; names.schema != NULL && i < tl_schema_count(names.schema, names.category);
         i++) {
        offer(&self, tl_schema_shape(names.schema, names.category, i)->name);
    }
    if (names.table != 0) {
        for (lua_pushnil(lua); lua_next(lua, names.table) != 0; lua_pop(lua, 1)) {
            if (lua_type(lua, -2) == LUA_TSTRING) {
                offer(&self, lua_tostring(lua, -2));
            }
        }
    }
    return self.best != NULL ? lua_pushfstring(lua, " (did you mean '%s'?)", self.best) : "";
}
