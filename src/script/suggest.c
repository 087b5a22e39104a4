// Guessing which name a script meant.
#include "script/script.h"

#include "base/guess.h"

#include <string.h>

const char *tl_script_suggest(lua_State *lua, const char *word, tl_script_names names) {
    size_t size = strlen(word);
    if (size < 2 || size > TL_MAX_NAME) {
        return "";
    }
    tl_word_guess self = tl_guess_begin(word);
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    for (int i = 0; names.list != NULL && names.list[i] != NULL; i++) {
        tl_guess_offer(&self, names.list[i]);
    }
    for (int i = 0; names.shape != NULL && i < names.shape->field_count; i++) {
        tl_guess_offer(&self, names.shape->fields[i].name);
    }
    for (int i = 0; names.schema != NULL && i < tl_schema_count(names.schema, names.category);
         i++) {
        tl_guess_offer(&self, tl_schema_shape(names.schema, names.category, i)->name);
    }
    if (names.table != 0) {
        for (lua_pushnil(lua); lua_next(lua, names.table) != 0; lua_pop(lua, 1)) {
            if (lua_type(lua, -2) == LUA_TSTRING) {
                tl_guess_offer(&self, lua_tostring(lua, -2));
            }
        }
    }
    return self.best != NULL ? lua_pushfstring(lua, " (did you mean '%s'?)", self.best) : "";
}
