// Values as text, with no addresses, and the price of the string functions that use no pattern.
// Making a long string is charged where it is allocated.
#include "script/sandbox.h"

#include "base/numbers.h"

#include <lualib.h>
#include <math.h>
#include <string.h>

enum {
    STEPS_PER_CONVERSION = 8
};

// The sign of a NaN differs between processors.
static bool is_nan(lua_State *lua, int index) {
    return lua_type(lua, index) == LUA_TNUMBER && isnan(lua_tonumber(lua, index));
}

const char *tl_script_push_text(lua_State *lua, int index) {
    index = lua_absindex(lua, index);
    if (is_nan(lua, index)) {
        return lua_pushliteral(lua, "nan");
    }
    if (lua_isstring(lua, index) || lua_isboolean(lua, index) || lua_isnil(lua, index)) {
        return luaL_tolstring(lua, index, NULL);
    }
    int top = lua_gettop(lua);
    if (luaL_getmetafield(lua, index, "__tostring") != LUA_TNIL) {
        lua_settop(lua, top);
        return luaL_tolstring(lua, index, NULL);
    }
    if (luaL_getmetafield(lua, index, "__name") != LUA_TSTRING) {
        lua_settop(lua, top);
        lua_pushstring(lua, luaL_typename(lua, index));
    }
    return lua_tostring(lua, -1);
}

static int to_string(lua_State *lua) {
    luaL_checkany(lua, 1);
    tl_script_push_text(lua, 1);
    return 1;
}

static void charge_bytes(lua_State *lua, int index) {
    if (lua_type(lua, index) == LUA_TSTRING) {
        tl_script_charge(lua, lua_rawlen(lua, index) / TL_BYTES_PER_STEP);
    }
}

static void prepare_conversion(lua_State *lua, char conversion, int argument) {
    if (conversion == 'p') {
        tl_script_raise(lua, "%%p is not available: addresses differ from run to run");
    }
    tl_script_charge(lua, STEPS_PER_CONVERSION);
    if (argument > lua_gettop(lua)) {
        return;
    }
    if (conversion == 's') {
        tl_script_push_text(lua, argument);
        lua_replace(lua, argument);
    } else if (is_nan(lua, argument)) {
        lua_pushnumber(lua, NAN);
        lua_replace(lua, argument);
    }
    charge_bytes(lua, argument);
}

static int format(lua_State *lua) {
    size_t size = 0;
    const char *text = luaL_checklstring(lua, 1, &size);
    charge_bytes(lua, 1);
    int argument = 1;
    for (size_t at = 0; at < size; at++) {
        if (text[at] == '%' && text[++at] != '%') {
            at += strspn(text + at, "0123456789.+-# ");
            prepare_conversion(lua, text[at], ++argument);
        }
    }
    return tl_script_build_string(lua, tl_script_call_original);
}

// Copies of an empty string take time but no memory.
static int repeat(lua_State *lua) {
    lua_Integer copies = luaL_checkinteger(lua, 2);
    tl_script_charge(lua, (uint64_t)TL_MAX(copies, 0) / 2);
    return tl_script_build_string(lua, tl_script_call_original);
}

static int pay_for_results(lua_State *lua) {
    int results = tl_script_call_original(lua);
    luaL_checkstack(lua, 1, NULL);
    tl_script_charge(lua, (uint64_t)results);
    return results;
}

static int pay_for_subject(lua_State *lua) {
    charge_bytes(lua, 1);
    return pay_for_results(lua);
}

// The upvalue is the iterator of utf8.codes, which skips any run of continuation bytes.
static int next_code(lua_State *lua) {
    size_t size = 0;
    luaL_checklstring(lua, 1, &size);
    uint64_t from = TL_MIN((uint64_t)lua_tointeger(lua, 2), size);
    const char *text = lua_tostring(lua, 1);
    uint64_t to = from;
    while (to < size && (text[to] & 0xC0) == 0x80) {
        to++;
    }
    tl_script_charge(lua, (to - from) / TL_BYTES_PER_STEP);
    return tl_script_call_original(lua);
}

static int codes(lua_State *lua) {
    int results = tl_script_call_original(lua);
    lua_pushvalue(lua, -results);
    lua_pushcclosure(lua, next_code, 1);
    lua_replace(lua, -results - 1);
    return results;
}

void tl_script_open_strings(lua_State *lua) {
    static const luaL_Reg base[] = {
        {"tostring", to_string}, {"tonumber", pay_for_subject}, {NULL, NULL}};
    static const luaL_Reg string[] = {
        {"format", format}, {"rep", repeat},  {"byte", pay_for_results}, {"dump", NULL},
        {"pack", NULL},     {"unpack", NULL}, {"packsize", NULL},        {NULL, NULL},
    };
    static const luaL_Reg utf8[] = {
        {"len", pay_for_subject},
        {"offset", pay_for_subject},
        {"codepoint", pay_for_results},
        {"codes", codes},
        {NULL, NULL},
    };
    tl_script_replace(lua, LUA_GNAME, base);
    tl_script_replace(lua, LUA_STRLIBNAME, string);
    tl_script_replace(lua, LUA_UTF8LIBNAME, utf8);

    lua_pushliteral(lua, "");
    lua_getmetatable(lua, -1);
    lua_pushliteral(lua, "string");
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 2);
}
