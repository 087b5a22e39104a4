// The part of Lua's standard library that a game gets: nothing that reaches outside the world,
// loads code, or shows when the collector runs.
#include "script/script.h"

#include "base/numbers.h"
#include "base/text.h"

#include <lualib.h>
#include <string.h>

enum {
    MAX_LINE = 2048 // bytes
};

void tl_script_log(const tl_game *game, const char *text, size_t size) {
    if (game->log == NULL) {
        return;
    }
    char line[MAX_LINE + 1];
    size = TL_MIN(size, MAX_LINE);
    memcpy(line, text, size);
    line[size] = '\0';
    for (char *zero = memchr(line, 0, size); zero != NULL; zero = memchr(line, 0, size)) {
        *zero = '?';
    }
    tl_text_make_printable(line);
    game->log(game->context, line);
}

static int print(lua_State *lua) {
    int count = lua_gettop(lua);
    luaL_Buffer line;
    luaL_buffinit(lua, &line);
    for (int i = 1; i <= count; i++) {
        luaL_addstring(&line, i > 1 ? " " : "");
        luaL_tolstring(lua, i, NULL);
        luaL_addvalue(&line);
    }
    tl_script_log(tl_script_game(lua), luaL_buffaddr(&line), luaL_bufflen(&line));
    return 0;
}

// As Lua's math.random, but drawn from the world's generator.
static int draw(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    int count = lua_gettop(lua);
    if (count == 0) {
        lua_pushnumber(lua, (double)(tl_world_random(world, 0) >> 11) * 0x1p-53);
        return 1;
    }
    luaL_argcheck(lua, count <= 2, 3, "too many arguments");
    lua_Integer low = count == 1 ? 1 : luaL_checkinteger(lua, 1);
    lua_Integer high = luaL_checkinteger(lua, count);
    luaL_argcheck(lua, low <= high, count, "interval is empty");
    uint64_t drawn = (uint64_t)low + tl_world_random(world, (uint64_t)high - (uint64_t)low + 1);
    lua_pushinteger(lua, (lua_Integer)drawn);
    return 1;
}

// The original is the upvalue.
static int set_metatable(lua_State *lua) {
    if (lua_istable(lua, 2) &&
        (tl_script_option(lua, 2, "__gc") != 0 || tl_script_option(lua, 2, "__mode") != 0)) {
        tl_script_raise(lua, "__gc and __mode are not available: they differ from run to run");
    }
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

static void replace(lua_State *lua, const char *library, const char *name, lua_CFunction with) {
    lua_getglobal(lua, library);
    if (with == NULL) {
        lua_pushnil(lua);
    } else {
        lua_getfield(lua, -1, name);
        lua_pushcclosure(lua, with, 1);
    }
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}

static int no_such_function(lua_State *lua) {
    tl_script_raise(lua, "there is no tellus.%s", luaL_tolstring(lua, 2, NULL));
}

void tl_script_open_library(lua_State *lua) {
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},        {LUA_TABLIBNAME, luaopen_table},
        {LUA_STRLIBNAME, luaopen_string}, {LUA_MATHLIBNAME, luaopen_math},
        {LUA_UTF8LIBNAME, luaopen_utf8},
    };
    static const char *const removed[] = {"collectgarbage", "dofile", "load", "loadfile", "warn"};
    static const luaL_Reg metamethods[] = {{"__index", no_such_function}, {NULL, NULL}};
    for (size_t i = 0; i < TL_COUNT_OF(libraries); i++) {
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
        lua_pop(lua, 1);
    }
    for (size_t i = 0; i < TL_COUNT_OF(removed); i++) {
        replace(lua, LUA_GNAME, removed[i], NULL);
    }
    replace(lua, LUA_STRLIBNAME, "dump", NULL);
    replace(lua, LUA_MATHLIBNAME, "randomseed", NULL);
    replace(lua, LUA_MATHLIBNAME, "random", draw);
    replace(lua, LUA_GNAME, "print", print);
    replace(lua, LUA_GNAME, "setmetatable", set_metatable);
    tl_script_add_class(lua, "tellus", metamethods);
    luaL_setmetatable(lua, "tellus");
}
