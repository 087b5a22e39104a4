// The part of Lua's standard library that a game gets: nothing that reaches outside the world,
// loads code, or shows when the collector runs.
#include "script/sandbox.h"

#include "base/numbers.h"
#include "base/text.h"

#include <lualib.h>
#include <string.h>

enum {
    MAX_LINE = 2048, // bytes
    STEPS_PER_LINE = 200,
};

typedef enum tone {
    PRINTED,
    WARNING,
    FAILURE,
} tone;

static void say(const tl_game *game, tone said, const char *text, size_t size) {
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
    if (said != PRINTED && game->log_trouble != NULL) {
        game->log_trouble(game->context, line, said == FAILURE);
    } else {
        game->log(game->context, line);
    }
}

void tl_script_log(const tl_game *game, const char *text, size_t size) {
    say(game, WARNING, text, size);
}

void tl_script_log_error(const tl_game *game, const char *text) {
    say(game, FAILURE, text, strlen(text));
}

static int print(lua_State *lua) {
    int count = lua_gettop(lua);
    luaL_Buffer line;
    luaL_buffinit(lua, &line);
    for (int i = 1; i <= count && luaL_bufflen(&line) < MAX_LINE; i++) {
        luaL_addstring(&line, i > 1 ? " " : "");
        tl_script_push_text(lua, i);
        luaL_addvalue(&line);
    }
    tl_script_charge(lua, STEPS_PER_LINE + luaL_bufflen(&line));
    say(tl_script_game(lua), PRINTED, luaL_buffaddr(&line), luaL_bufflen(&line));
    return 0;
}

static int set_metatable(lua_State *lua) {
    if (lua_istable(lua, 2) &&
        (tl_script_option(lua, 2, "__gc") != 0 || tl_script_option(lua, 2, "__mode") != 0)) {
        tl_script_raise(lua, "__gc and __mode are not available: they differ from run to run");
    }
    return tl_script_call_original(lua);
}

int tl_script_call_original(lua_State *lua) {
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

void tl_script_replace(lua_State *lua, const char *library, const luaL_Reg *functions) {
    lua_getglobal(lua, library);
    for (const luaL_Reg *function = functions; function->name != NULL; function++) {
        if (function->func == NULL) {
            lua_pushnil(lua);
        } else {
            lua_getfield(lua, -1, function->name);
            lua_pushcclosure(lua, function->func, 1);
        }
        lua_setfield(lua, -2, function->name);
    }
    lua_pop(lua, 1);
}

static int no_such_function(lua_State *lua) {
    const char *name = tl_script_push_text(lua, 2);
    tl_script_raise(lua, "there is no tellus.%s%s", name,
                    tl_script_suggest(lua, name, (tl_script_names){.table = 1}));
}

static int refuse_change(lua_State *lua) {
    tl_script_raise(lua, "tellus.%s cannot be set: keep state in the keys of tellus.data",
                    tl_script_push_text(lua, 2));
}

// The upvalues are the API's table, its names in order, and how many of them have been given.
static int next_name(lua_State *lua) {
    lua_Integer position = lua_tointeger(lua, lua_upvalueindex(3)) + 1;
    lua_pushinteger(lua, position);
    lua_replace(lua, lua_upvalueindex(3));
    lua_rawgeti(lua, lua_upvalueindex(2), position);
    lua_pushvalue(lua, -1);
    lua_rawget(lua, lua_upvalueindex(1));
    return 2;
}

// The global itself is empty, so `pairs` goes over the table behind it.
static int list_names(lua_State *lua) {
    luaL_getmetatable(lua, "api");
    lua_getfield(lua, -1, "__index");
    tl_script_push_keys(lua, lua_gettop(lua));
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_name, 3);
    return 1;
}

void tl_script_publish_api(lua_State *lua) {
    static const luaL_Reg metamethods[] = {
        {"__newindex", refuse_change}, {"__pairs", list_names}, {NULL, NULL}};
    tl_script_add_class(lua, "api", metamethods);
    luaL_getmetatable(lua, "api");
    lua_insert(lua, -2);
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 1);
    lua_newtable(lua);
    luaL_setmetatable(lua, "api");
    lua_setglobal(lua, "tellus");
}

void tl_script_open_library(lua_State *lua) {
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},        {LUA_TABLIBNAME, luaopen_table},
        {LUA_STRLIBNAME, luaopen_string}, {LUA_MATHLIBNAME, luaopen_math},
        {LUA_UTF8LIBNAME, luaopen_utf8},
    };
    static const luaL_Reg base[] = {
        {"print", print},   {"setmetatable", set_metatable},
        {"dofile", NULL},   {"collectgarbage", NULL},
        {"loadfile", NULL}, {"load", NULL},
        {"warn", NULL},     {NULL, NULL},
    };
    static const luaL_Reg metamethods[] = {{"__index", no_such_function}, {NULL, NULL}};
    for (size_t i = 0; i < TL_COUNT_OF(libraries); i++) {
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
        lua_pop(lua, 1);
    }
    // Lua would search these, in no fixed order, for a function's name to put in an error.
    lua_newtable(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);

    tl_script_replace(lua, LUA_GNAME, base);
    tl_script_open_budget(lua);
    tl_script_open_order(lua);
    tl_script_open_tables(lua);
    tl_script_open_strings(lua);
    tl_script_open_search(lua);
    tl_script_open_maths(lua);
    tl_script_open_modules(lua);
    tl_script_add_class(lua, "tellus", metamethods);
    luaL_setmetatable(lua, "tellus");
}
