// The table library. Each function asks for a length once, and pays for its work before doing it.
#include "script/sandbox.h"

#include "base/numbers.h"

#include <limits.h>
#include <lualib.h>

enum {
    STEPS_PER_ITEM = 2,
    STEPS_PER_COMPARISON = 4,
};

// The length of the first argument, which is a table or a view.
static lua_Integer list_length(lua_State *lua) {
    luaL_argexpected(lua, lua_istable(lua, 1) || lua_type(lua, 1) == LUA_TUSERDATA, 1, "table");
    lua_Integer length = tl_script_length(lua, 1);
    luaL_argcheck(lua, length >= 0 && length < LUA_MAXINTEGER, 1, "its length is out of range");
    return length;
}

static void charge_range(lua_State *lua, lua_Integer first, lua_Integer last) {
    if (first <= last) {
        uint64_t span = TL_MIN((uint64_t)last - (uint64_t)first, (uint64_t)1 << 60);
        tl_script_charge(lua, STEPS_PER_ITEM * (span + 1));
    }
}

static void copy_item(lua_State *lua, lua_Integer from, lua_Integer to) {
    lua_geti(lua, 1, from);
    lua_seti(lua, 1, to);
}

static int insert(lua_State *lua) {
    lua_Integer length = list_length(lua);
    int count = lua_gettop(lua);
    if (count != 2 && count != 3) {
        tl_script_raise(lua, "table.insert takes a list, perhaps a position, and a value");
    }
    lua_Integer position = count == 3 ? luaL_checkinteger(lua, 2) : length + 1;
    luaL_argcheck(lua, position >= 1 && position <= length + 1, 2, "position out of bounds");
    charge_range(lua, position, length);
    if (position <= length && lua_isuserdata(lua, 1)) {
        // A view may refuse the value, and must do so before anything has moved.
        lua_pushvalue(lua, count);
        lua_seti(lua, 1, length + 1);
    }
    for (lua_Integer i = length; i >= position; i--) {
        copy_item(lua, i, i + 1);
    }
    lua_seti(lua, 1, position);
    return 0;
}

static int remove_item(lua_State *lua) {
    lua_Integer length = list_length(lua);
    lua_Integer position = luaL_optinteger(lua, 2, length);
    luaL_argcheck(lua, position >= TL_MIN(length, 1) && position <= length + 1, 2,
                  "position out of bounds");
    charge_range(lua, position, length);
    lua_geti(lua, 1, position);
    for (lua_Integer i = position; i < length; i++) {
        copy_item(lua, i + 1, i);
    }
    lua_pushnil(lua);
    lua_seti(lua, 1, TL_MAX(position, length));
    return 1;
}

// Fills in and pays for a range whose ends are the argument `first` and the one after.
static void settle_range(lua_State *lua, int first) {
    lua_settop(lua, first + 1);
    if (lua_isnil(lua, first + 1)) {
        lua_pushinteger(lua, list_length(lua));
        lua_replace(lua, first + 1);
    }
    charge_range(lua, luaL_optinteger(lua, first, 1), luaL_checkinteger(lua, first + 1));
}

static int concatenate(lua_State *lua) {
    settle_range(lua, 3);
    return tl_script_build_string(lua, tl_script_call_original);
}

static int unpack(lua_State *lua) {
    settle_range(lua, 2);
    return tl_script_call_original(lua);
}

static int move(lua_State *lua) {
    charge_range(lua, luaL_checkinteger(lua, 2), luaL_checkinteger(lua, 3));
    return tl_script_call_original(lua);
}

// The stack while sorting. Runs are merged from one scratch table into the other.
enum {
    LIST = 1,
    BEFORE,
    FROM,
    INTO,
    LEFT,
    RIGHT,
};

static bool right_comes_first(lua_State *lua) {
    size_t size = lua_type(lua, RIGHT) == LUA_TSTRING ? lua_rawlen(lua, RIGHT) : 0;
    tl_script_charge(lua, STEPS_PER_COMPARISON + size / TL_BYTES_PER_STEP);
    if (lua_isnil(lua, BEFORE)) {
        return lua_compare(lua, RIGHT, LEFT, LUA_OPLT);
    }
    lua_pushvalue(lua, BEFORE);
    lua_pushvalue(lua, RIGHT);
    lua_pushvalue(lua, LEFT);
    lua_call(lua, 2, 1);
    return lua_toboolean(lua, -1);
}

// Merges the run that starts at `left` with the one from `middle` up to `end`.
static void merge(lua_State *lua, lua_Integer left, lua_Integer middle, lua_Integer end) {
    lua_Integer right = middle;
    for (lua_Integer to = left; to < end; to++) {
        lua_rawgeti(lua, FROM, left);
        lua_rawgeti(lua, FROM, right);
        bool from_right = left == middle || (right < end && right_comes_first(lua));
        lua_settop(lua, from_right ? RIGHT : LEFT);
        lua_rawseti(lua, INTO, to);
        lua_settop(lua, INTO);
        right += from_right;
        left += !from_right;
    }
}

// A merge sort, so equal items keep their order, and a failed comparison leaves the list alone.
static int sort(lua_State *lua) {
    lua_Integer length = list_length(lua);
    lua_settop(lua, BEFORE);
    luaL_argexpected(lua, lua_isnil(lua, BEFORE) || lua_isfunction(lua, BEFORE), 2, "function");
    charge_range(lua, 1, length);
    luaL_argcheck(lua, length < INT_MAX, 1, "it is too long");
    lua_createtable(lua, (int)length, 0);
    lua_createtable(lua, (int)length, 0);
    for (lua_Integer i = 1; i <= length; i++) {
        lua_geti(lua, LIST, i);
        lua_rawseti(lua, FROM, i);
    }
    for (lua_Integer run = 1; run < length; run *= 2) {
        for (lua_Integer i = 1; i <= length; i += 2 * run) {
            merge(lua, i, TL_MIN(i + run, length + 1), TL_MIN(i + 2 * run, length + 1));
        }
        lua_insert(lua, FROM);
    }
    for (lua_Integer i = 1; i <= length; i++) {
        lua_rawgeti(lua, FROM, i);
        lua_seti(lua, LIST, i);
    }
    return 0;
}

void tl_script_open_tables(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"insert", insert}, {"remove", remove_item}, {"concat", concatenate},
        {"unpack", unpack}, {"move", move},          {"sort", sort},
        {NULL, NULL},
    };
    tl_script_replace(lua, LUA_TABLIBNAME, functions);
}
