// A test's checks, which say what was expected and what was found.
#include "script/sandbox.h"

#include <math.h>

enum {
    MAX_DEPTH = 40 // of tables within tables; data goes less deep
};

static const char *push_quoted(lua_State *lua, int index) {
    const char *text = tl_script_push_text(lua, index);
    return lua_type(lua, index) == LUA_TSTRING ? lua_pushfstring(lua, "\"%s\"", text) : text;
}

static const char *push_path(lua_State *lua, const char *path, int key) {
    const char *format = lua_type(lua, key) == LUA_TSTRING ? "%s.%s" : "%s[%s]";
    return lua_pushfstring(lua, format, path, tl_script_push_text(lua, key));
}

static void compare(lua_State *lua, int actual, int expected, const char *path, int depth);

// NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it
static void compare_items(lua_State *lua, int actual, int expected, const char *path, int depth) {
    int top = lua_gettop(lua);
    // The expected keys first. Those that only `actual` has are then found to be unexpected.
    for (int pass = 0; pass < 2; pass++) {
        int count = tl_script_push_keys(lua, pass == 0 ? expected : actual);
        int keys = lua_gettop(lua);
        for (int i = 1; i <= count; i++) {
            lua_rawgeti(lua, keys, i);
            lua_pushvalue(lua, keys + 1);
            lua_rawget(lua, actual);
            lua_pushvalue(lua, keys + 1);
            if (lua_rawget(lua, expected) == LUA_TNIL || pass == 0) {
                compare(lua, keys + 2, keys + 3, push_path(lua, path, keys + 1), depth + 1);
            }
            lua_settop(lua, keys);
        }
        lua_settop(lua, top);
    }
}

static void compare(lua_State *lua, int actual, int expected, const char *path, int depth) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    tl_script_charge(lua, 1);
    if (lua_rawequal(lua, actual, expected)) {
        return;
    }
    if (depth > MAX_DEPTH) {
        tl_script_raise(lua, "t.equal compares tables at most %d deep", MAX_DEPTH);
    }
    tl_script_flatten(lua, actual);
    tl_script_flatten(lua, expected);
    if (lua_istable(lua, actual) && lua_istable(lua, expected)) {
        compare_items(lua, actual, expected, path, depth);
        return;
    }
    // Steps, tokens and queues are equal by what they hold.
    if (lua_isuserdata(lua, actual) && lua_compare(lua, actual, expected, LUA_OPEQ)) {
        return;
    }
    const char *wanted = push_quoted(lua, expected);
    const char *found = push_quoted(lua, actual);
    luaL_error(lua, "expected %s%s%s, but got %s", wanted, depth > 0 ? " at " : "", path, found);
}
// NOLINTEND(misc-no-recursion)

static int equal(lua_State *lua) {
    if (lua_gettop(lua) != 2) {
        tl_script_raise(lua, "t.equal takes two values: the actual one and the expected one");
    }
    compare(lua, 1, 2, "", 0);
    return 0;
}

static int near(lua_State *lua) {
    double actual = tl_script_number(lua, 1, "the actual value");
    double expected = tl_script_number(lua, 2, "the expected value");
    double tolerance = tl_script_number(lua, 3, "the tolerance");
    if (actual != expected && fabs(actual - expected) > tolerance) {
        tl_script_raise(lua, "expected %.14g to within %g, but got %.14g", expected, tolerance,
                        actual);
    }
    return 0;
}

void tl_script_open_expecting(lua_State *lua) {
    static const luaL_Reg functions[] = {{"equal", equal}, {"near", near}, {NULL, NULL}};
    luaL_setfuncs(lua, functions, 0);
}
