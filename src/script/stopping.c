// Where a client's knowledge ends. A handler that goes past it is stopped as at a limit, so nothing
// can catch that, but what it has done is kept.
#include "script/sandbox.h"

#include <stdarg.h>
#include <stdio.h>

#define CLASS "stand-in"

void tl_script_need_server(lua_State *lua, const char *what, ...) {
    tl_game *game = tl_script_game(lua);
    if (!game->predicting) {
        return;
    }
    char noun[256];
    va_list arguments;
    va_start(arguments, what);
    (void)vsnprintf(noun, sizeof noun, what, arguments);
    va_end(arguments);
    if (game->world == NULL) {
        tl_script_raise(lua, "a client cannot load this file, whose top level needs %s", noun);
    }
    game->budget.needs_server |= !game->budget.stopped;
    tl_script_stop(lua, noun);
}

// ---- Stand-ins. The user value of one says what it stands for.

void tl_script_stop_at_stand_in(lua_State *lua, int index) {
    if (luaL_testudata(lua, index, CLASS) != NULL) {
        lua_getiuservalue(lua, index, 1);
        tl_script_need_server(lua, "%s", lua_tostring(lua, -1));
    }
}

// Either operand may be the stand-in.
static int stop(lua_State *lua) {
    tl_script_stop_at_stand_in(lua, 1);
    tl_script_stop_at_stand_in(lua, 2);
    return 0;
}

// At the top level, what is made from a stand-in is a stand-in.
static int spread(lua_State *lua) {
    if (tl_script_game(lua)->world != NULL) {
        return stop(lua);
    }
    lua_pushvalue(lua, luaL_testudata(lua, 1, CLASS) != NULL ? 1 : 2);
    return 1;
}

// A loop over its items would never end.
static int get(lua_State *lua) {
    return lua_type(lua, 2) == LUA_TNUMBER ? stop(lua) : spread(lua);
}

static void push_class(lua_State *lua) {
    static const char *const spreading[] = {
        "__newindex", "__call", "__len", "__concat", "__unm", "__add",  "__sub", "__mul", "__div",
        "__idiv",     "__mod",  "__pow", "__band",   "__bor", "__bxor", "__shl", "__shr", "__bnot",
    };
    static const luaL_Reg metamethods[] = {{"__index", get}, {"__pairs", stop},    {"__lt", stop},
                                           {"__le", stop},   {"__tostring", stop}, {NULL, NULL}};
    if (luaL_getmetatable(lua, CLASS) != LUA_TNIL) {
        return;
    }
    lua_pop(lua, 1);
    tl_script_add_class(lua, CLASS, metamethods);
    luaL_getmetatable(lua, CLASS);
    for (size_t i = 0; i < TL_COUNT_OF(spreading); i++) {
        lua_pushcfunction(lua, spread);
        lua_setfield(lua, -2, spreading[i]);
    }
}

void tl_script_push_stand_in(lua_State *lua, const char *what) {
    lua_newuserdatauv(lua, 0, 1);
    lua_pushstring(lua, what);
    lua_setiuservalue(lua, -2, 1);
    push_class(lua);
    lua_setmetatable(lua, -2);
}
