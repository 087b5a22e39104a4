// Reading what a script passes, and telling it what was wrong.
#include "script/script.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void tl_script_raise(lua_State *lua, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    luaL_error(lua, "%s", message);
    abort(); // not reached
}

void tl_script_raise_type(lua_State *lua, int index, const char *what, const char *expected) {
    tl_script_stop_at_stand_in(lua, index);
    const char *found = lua_isnone(lua, index) ? "nil" : luaL_typename(lua, index);
    if (lua_isuserdata(lua, index) && luaL_getmetafield(lua, index, "__name") == LUA_TSTRING) {
        found = lua_tostring(lua, -1);
    }
    tl_script_raise(lua, "%s must be %s (got %s)", what, expected, found);
}

void tl_script_try(lua_State *lua, tl_status status, const tl_error *error) {
    if (status != TL_OK) {
        tl_script_raise(lua, "%s", error->message);
    }
    tl_script_weigh_writes(lua);
}

tl_world *tl_script_world(lua_State *lua) {
    tl_world *world = tl_script_game(lua)->world;
    if (world == NULL) {
        tl_script_raise(lua, "there is no world yet: do this in tellus.on(\"start\", ...)");
    }
    return world;
}

void tl_script_check_loading(lua_State *lua, const char *function) {
    if (tl_script_game(lua)->world != NULL) {
        tl_script_raise(lua, "%s belongs at the top level of the script, not in a handler",
                        function);
    }
}

const char *tl_script_name(lua_State *lua, int index, const char *what) {
    if (lua_type(lua, index) != LUA_TSTRING) {
        tl_script_raise_type(lua, index, what, "a string");
    }
    size_t size = 0;
    const char *name = lua_tolstring(lua, index, &size);
    if (strlen(name) != size) {
        tl_script_raise(lua, "%s has a zero byte in it", what);
    }
    return name;
}

double tl_script_number(lua_State *lua, int index, const char *what) {
    if (lua_type(lua, index) != LUA_TNUMBER) {
        tl_script_raise_type(lua, index, what, "a number");
    }
    double number = lua_tonumber(lua, index);
    if (isnan(number)) {
        tl_script_raise(lua, "%s must be a number (got NaN)", what);
    }
    return number;
}

int tl_script_count(lua_State *lua, int index, const char *what) {
    double number = tl_script_number(lua, index, what);
    if (number < 1 || number > INT_MAX || number != floor(number)) {
        tl_script_raise(lua, "%s must be a whole number from 1 to %d (got %g)", what, INT_MAX,
                        number);
    }
    return (int)number;
}

tl_bytes tl_script_bytes(lua_State *lua, int index, const char *what) {
    if (lua_type(lua, index) != LUA_TSTRING) {
        tl_script_raise_type(lua, index, what, "a string");
    }
    tl_script_charge(lua, lua_rawlen(lua, index));
    return (tl_bytes){(const uint8_t *)lua_tostring(lua, index), lua_rawlen(lua, index)};
}

static int position_of(const char *name, const char *const *names) {
    for (int i = 0; names[i] != NULL; i++) {
        if (strcmp(name, names[i]) == 0) {
            return i;
        }
    }
    return -1;
}

static const char *push_joined(lua_State *lua, const char *const *names) {
    luaL_Buffer joined;
    luaL_buffinit(lua, &joined);
    for (int i = 0; names[i] != NULL; i++) {
        if (i > 0) {
            luaL_addstring(&joined, names[i + 1] == NULL ? " or " : ", ");
        }
        luaL_addstring(&joined, names[i]);
    }
    luaL_pushresult(&joined);
    return lua_tostring(lua, -1);
}

int tl_script_choice(lua_State *lua, int index, const char *what, const char *const *choices) {
    const char *name = tl_script_name(lua, index, what);
    int position = position_of(name, choices);
    if (position < 0) {
        tl_script_raise(lua, "%s must be %s, not '%s'%s", what, push_joined(lua, choices), name,
                        tl_script_suggest(lua, name, (tl_script_names){.list = choices}));
    }
    return position;
}

int tl_script_shape(lua_State *lua, int index, tl_category category) {
    static const char *const nouns[] = {
        [TL_KIND] = "kind", [TL_COMMAND] = "command", [TL_EVENT] = "event"};
    const char *noun = nouns[category];
    const char *name = tl_script_name(lua, index, noun);
    int number = tl_schema_find(tl_script_game(lua)->schema, category, name);
    if (number < 0) {
        tl_script_names known = {.schema = tl_script_game(lua)->schema, .category = category};
        tl_script_raise(lua, "there is no %s '%s'%s", noun, name,
                        tl_script_suggest(lua, name, known));
    }
    return number;
}

static bool is_allowed(lua_State *lua, int key, const char *const *allowed) {
    return lua_type(lua, key) == LUA_TSTRING && position_of(lua_tostring(lua, key), allowed) >= 0;
}

// Of several wrong keys, names the same one in every run.
_Noreturn static void refuse_option(lua_State *lua, int table, const char *what,
                                    const char *const *allowed) {
    tl_script_push_keys(lua, table);
    for (int i = 1; lua_rawgeti(lua, -1, i) != LUA_TNIL && is_allowed(lua, -1, allowed); i++) {
        lua_pop(lua, 1);
    }
    const char *key = tl_script_push_text(lua, -1);
    const char *hint = tl_script_suggest(lua, key, (tl_script_names){.list = allowed});
    tl_script_raise(lua, "%s has no option '%s': use %s%s", what, key, push_joined(lua, allowed),
                    hint);
}

void tl_script_options(lua_State *lua, int index, const char *what, const char *const *allowed) {
    if (lua_gettop(lua) < index) {
        lua_settop(lua, index);
    }
    if (lua_isnil(lua, index)) {
        lua_newtable(lua);
        lua_replace(lua, index);
    }
    if (!lua_istable(lua, index)) {
        tl_script_raise_type(lua, index, lua_pushfstring(lua, "the options of %s", what),
                             "a table");
    }
    for (lua_pushnil(lua); lua_next(lua, index) != 0; lua_pop(lua, 1)) {
        if (!is_allowed(lua, -2, allowed)) {
            refuse_option(lua, index, what, allowed);
        }
    }
}

int tl_script_option(lua_State *lua, int table, const char *key) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    lua_pushstring(lua, key);
    if (lua_rawget(lua, table) == LUA_TNIL) {
        lua_pop(lua, 1);
        return 0;
    }
    return lua_gettop(lua);
}

double tl_script_number_option(lua_State *lua, int table, const char *key) {
    int index = tl_script_option(lua, table, key);
    return index != 0 ? tl_script_number(lua, index, key) : 0;
}

int tl_script_count_option(lua_State *lua, int table, const char *key) {
    int index = tl_script_option(lua, table, key);
    return index != 0 ? tl_script_count(lua, index, key) : 0;
}

bool tl_script_flag_option(lua_State *lua, int table, const char *key) {
    int index = tl_script_option(lua, table, key);
    if (index != 0 && !lua_isboolean(lua, index)) {
        tl_script_raise_type(lua, index, key, "a boolean");
    }
    return index != 0 && lua_toboolean(lua, index);
}

void *tl_script_scratch(lua_State *lua, size_t count, size_t size) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    return memset(lua_newuserdatauv(lua, count * size, 0), 0, count * size);
}

void *tl_script_push_object(lua_State *lua, tl_script_store store, uint64_t id,
                            const char *class_name, size_t size) {
    luaL_checkstack(lua, 3, NULL);
    tl_script_push_store(lua, store);
    if (lua_rawgeti(lua, -1, (lua_Integer)id) == LUA_TNIL) {
        lua_pop(lua, 1);
        lua_newuserdatauv(lua, size, 1);
        luaL_setmetatable(lua, class_name);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, (lua_Integer)id);
    }
    lua_remove(lua, -2);
    return lua_touserdata(lua, -1);
}

void tl_script_push_number(lua_State *lua, double number) {
    lua_Integer whole = 0;
    if (number == floor(number) && lua_numbertointeger(number, &whole)) {
        lua_pushinteger(lua, whole);
    } else {
        lua_pushnumber(lua, number);
    }
}

void tl_script_set_number(lua_State *lua, const char *key, double number) {
    lua_pushnumber(lua, number);
    lua_setfield(lua, -2, key);
}

bool tl_script_push_method(lua_State *lua, const luaL_Reg *methods, const char *name) {
    for (const luaL_Reg *method = methods; method->name != NULL; method++) {
        if (strcmp(method->name, name) == 0) {
            lua_pushcfunction(lua, method->func);
            return true;
        }
    }
    return false;
}

void tl_script_add_class(lua_State *lua, const char *name, const luaL_Reg *methods) {
    luaL_newmetatable(lua, name);
    luaL_setfuncs(lua, methods, 0);
    lua_pushstring(lua, name);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 1);
}

// The upvalue is the module's name.
static int no_such_function(lua_State *lua) {
    const char *name = tl_script_push_text(lua, 2);
    tl_script_raise(lua, "there is no tellus.%s.%s%s", lua_tostring(lua, lua_upvalueindex(1)), name,
                    tl_script_suggest(lua, name, (tl_script_names){.table = 1}));
}

void tl_script_push_module(lua_State *lua, const char *name, const luaL_Reg *functions) {
    lua_newtable(lua);
    luaL_setfuncs(lua, functions, 0);
    tl_script_add_class(lua, name, (const luaL_Reg[]){{NULL, NULL}});
    luaL_getmetatable(lua, name);
    lua_pushstring(lua, name);
    lua_pushcclosure(lua, no_such_function, 1);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}
