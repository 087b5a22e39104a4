// From Lua to JSON, and the module tellus.json.
#include "script/json.h"

#include "base/text.h"
#include "script/sandbox.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What Lua has no value for. Its user value is its JSON.
#define LITERAL "JSON literal"

// The text is a userdata at a fixed index, for a luaL_Buffer would need the top of the stack.
typedef struct printer {
    lua_State *lua;
    const char *what;
    int index;
    char *text;
    size_t size;
    size_t capacity;
    int depth;
    int keys[TL_MAX_JSON_DEPTH]; // the index of the key that each open table has reached
} printer;

static _Noreturn void refuse(const printer *self, const char *reason) {
    char path[160] = "";
    for (size_t i = 0, used = 0; i < (size_t)self->depth && used < sizeof path; i++) {
        bool named = lua_type(self->lua, self->keys[i]) == LUA_TSTRING;
        used += (size_t)snprintf(path + used, sizeof path - used, named ? ".%.64s" : "[%s]",
                                 tl_script_push_text(self->lua, self->keys[i]));
        lua_pop(self->lua, 1);
    }
    tl_script_raise(self->lua, "%s%s%s: %s", self->what, path[0] != '\0' ? " at " : "", path,
                    reason);
}

static void put_sized(printer *self, const char *text, size_t size) {
    tl_script_charge(self->lua, 1 + size / 4);
    if (size > self->capacity - self->size) {
        self->capacity = 2 * (self->size + size);
        self->text =
            memcpy(lua_newuserdatauv(self->lua, self->capacity, 0), self->text, self->size);
        lua_replace(self->lua, self->index);
    }
    memcpy(self->text + self->size, text, size);
    self->size += size;
}

static void put(printer *self, const char *text) {
    put_sized(self, text, strlen(text));
}

// ---- Scalars

static void put_integer(printer *self, lua_Integer integer) {
    char numeral[24];
    (void)snprintf(numeral, sizeof numeral, "%lld", (long long)integer);
    put(self, numeral);
}

// With as few digits as read back the same.
static void put_float(printer *self, double number) {
    if (!isfinite(number)) {
        refuse(self, "JSON has no NaN and no infinity");
    }
    char numeral[32];
    for (int digits = 15; digits <= 17; digits++) {
        tl_script_charge(self->lua, 8 * TL_STEPS_PER_JSON_VALUE);
        (void)snprintf(numeral, sizeof numeral, "%.*g", digits, number);
        if (strtod(numeral, NULL) == number) {
            break;
        }
    }
    put(self, numeral);
}

static void put_escape(printer *self, char byte) {
    static const char bytes[] = "\"\\\n\r\t";
    const char *found = byte != '\0' ? strchr(bytes, byte) : NULL;
    char escape[8];
    if (found != NULL) {
        (void)snprintf(escape, sizeof escape, "\\%c", "\"\\nrt"[found - bytes]);
    } else {
        (void)snprintf(escape, sizeof escape, "\\u%04x", (uint8_t)byte);
    }
    tl_script_charge(self->lua, TL_STEPS_PER_JSON_VALUE);
    put(self, escape);
}

static void put_string(printer *self, int index) {
    size_t size = 0;
    const char *at = lua_tolstring(self->lua, index, &size);
    put(self, "\"");
    for (const char *end = at + size; at < end;) {
        const char *run = at;
        while (at < end && (uint8_t)*at >= ' ' && *at != '"' && *at != '\\') {
            at++;
        }
        put_sized(self, run, (size_t)(at - run));
        if (!tl_text_is_valid(run, (size_t)(at - run))) {
            refuse(self, "a string must be UTF-8");
        }
        if (at < end) {
            put_escape(self, *at++);
        }
    }
    put(self, "\"");
}

static void put_object(printer *self, int index) {
    lua_State *lua = self->lua;
    if (luaL_testudata(lua, index, LITERAL) != NULL) {
        lua_getiuservalue(lua, index, 1);
        put(self, lua_tostring(lua, -1));
    } else if (!tl_script_is_entity(lua, index)) {
        refuse(self, "only numbers, strings, booleans, entities and tables can be JSON");
    } else if (tl_script_living_entity(lua, index) != 0) {
        put_integer(self, (lua_Integer)tl_script_living_entity(lua, index));
    } else {
        put(self, "null");
    }
}

// ---- Tables

// Whether the keys, which are in order, are 1, 2, 3...
static bool is_list(const printer *self, int keys, int count) {
    bool counted = true;
    for (int i = 1; i <= count; i++) {
        bool named = lua_rawgeti(self->lua, keys, i) == LUA_TSTRING;
        if (!named && !lua_isinteger(self->lua, -1)) {
            refuse(self, "a key is a string or an integer");
        }
        counted = counted && !named && lua_tointeger(self->lua, -1) == i;
        lua_pop(self->lua, 1);
    }
    return counted;
}

static void put_key(printer *self, int key) {
    if (lua_isinteger(self->lua, key)) {
        put(self, "\"");
        put_integer(self, lua_tointeger(self->lua, key));
        put(self, "\"");
    } else {
        put_string(self, key);
    }
    put(self, ":");
}

// NOLINTBEGIN(misc-no-recursion): TL_MAX_JSON_DEPTH bounds it

static void put_value(printer *self, int index);

static void put_table(printer *self, int table) {
    lua_State *lua = self->lua;
    if (self->depth == TL_MAX_JSON_DEPTH) {
        self->depth = 0;
        refuse(self, "a table contains itself, or tables nest too deep");
    }
    if (!tl_script_is_plain(lua, table)) {
        refuse(self, "a table with a metatable cannot be JSON");
    }
    int count = tl_script_push_keys(lua, table);
    int keys = lua_gettop(lua);
    bool list = is_list(self, keys, count);
    put(self, list ? "[" : "{");
    for (int i = 1; i <= count; i++) {
        put(self, i > 1 ? "," : "");
        lua_rawgeti(lua, keys, i);
        if (!list) {
            put_key(self, keys + 1);
        }
        lua_pushvalue(lua, keys + 1);
        lua_rawget(lua, table);
        self->keys[self->depth++] = keys + 1;
        put_value(self, keys + 2);
        self->depth--;
        lua_settop(lua, keys);
    }
    put(self, list ? "]" : "}");
}

static void put_value(printer *self, int index) {
    lua_State *lua = self->lua;
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    tl_script_charge(lua, TL_STEPS_PER_JSON_VALUE);
    tl_script_flatten(lua, index);
    if (lua_isnil(lua, index)) {
        put(self, "null");
    } else if (lua_isboolean(lua, index)) {
        put(self, lua_toboolean(lua, index) ? "true" : "false");
    } else if (lua_isinteger(lua, index)) {
        put_integer(self, lua_tointeger(lua, index));
    } else if (lua_type(lua, index) == LUA_TNUMBER) {
        put_float(self, lua_tonumber(lua, index));
    } else if (lua_type(lua, index) == LUA_TSTRING) {
        put_string(self, index);
    } else if (lua_istable(lua, index)) {
        put_table(self, index);
    } else {
        put_object(self, index);
    }
}

// NOLINTEND(misc-no-recursion)

tl_bytes tl_script_encode_json(lua_State *lua, int index, const char *what) {
    printer self = {.lua = lua, .what = what, .capacity = 256};
    self.text = tl_script_scratch(lua, self.capacity, 1);
    self.index = lua_gettop(lua);
    lua_pushvalue(lua, index);
    put_value(&self, self.index + 1);
    const char *json = lua_pushlstring(lua, self.text, self.size);
    lua_replace(lua, self.index);
    lua_settop(lua, self.index);
    return (tl_bytes){(const uint8_t *)json, self.size};
}

// ---- The module

static int encode(lua_State *lua) {
    lua_settop(lua, 1);
    (void)tl_script_encode_json(lua, 1, "tellus.json.encode");
    return 1;
}

static int decode(lua_State *lua) {
    if (lua_type(lua, 1) != LUA_TSTRING) {
        tl_script_raise_type(lua, 1, "the JSON", "a string");
    }
    tl_bytes text = {(const uint8_t *)lua_tostring(lua, 1), lua_rawlen(lua, 1)};
    if (tl_script_decode_json(lua, text)) {
        return 1;
    }
    lua_pushnil(lua);
    lua_insert(lua, -2);
    return 2;
}

static void add_literal(lua_State *lua, const char *name, const char *json) {
    lua_newuserdatauv(lua, 0, 1);
    lua_pushstring(lua, json);
    lua_setiuservalue(lua, -2, 1);
    luaL_setmetatable(lua, LITERAL);
    lua_setfield(lua, -2, name);
}

void tl_script_open_json(lua_State *lua) {
    static const luaL_Reg functions[] = {{"encode", encode}, {"decode", decode}, {NULL, NULL}};
    tl_script_add_class(lua, LITERAL, (const luaL_Reg[]){{NULL, NULL}});
    tl_script_push_module(lua, "json", functions);
    add_literal(lua, "null", "null");
    add_literal(lua, "empty_object", "{}");
    lua_setfield(lua, -2, "json");
}
