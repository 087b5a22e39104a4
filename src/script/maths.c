// The math library, with portable functions and the world's random numbers.
#include "script/sandbox.h"

#include "base/maths.h"

#include <lualib.h>

enum {
    STEPS_PER_CALL = 10
};

static int give(lua_State *lua, double result) {
    tl_script_charge(lua, STEPS_PER_CALL);
    lua_pushnumber(lua, result);
    return 1;
}

static int sine(lua_State *lua) {
    return give(lua, tl_sin(luaL_checknumber(lua, 1)));
}

static int cosine(lua_State *lua) {
    return give(lua, tl_cos(luaL_checknumber(lua, 1)));
}

static int tangent(lua_State *lua) {
    return give(lua, tl_tan(luaL_checknumber(lua, 1)));
}

static int arcsine(lua_State *lua) {
    return give(lua, tl_asin(luaL_checknumber(lua, 1)));
}

static int arccosine(lua_State *lua) {
    return give(lua, tl_acos(luaL_checknumber(lua, 1)));
}

static int arctangent(lua_State *lua) {
    double y = luaL_checknumber(lua, 1);
    return give(lua, tl_atan2(y, luaL_optnumber(lua, 2, 1)));
}

static int exponential(lua_State *lua) {
    return give(lua, tl_exp(luaL_checknumber(lua, 1)));
}

static int logarithm(lua_State *lua) {
    double x = luaL_checknumber(lua, 1);
    return give(lua,
                lua_isnoneornil(lua, 2) ? tl_log(x) : tl_log_base(x, luaL_checknumber(lua, 2)));
}

// Lua's own `^` is left only the cases in which it calls __pow, or raises.
int tl_script_power_operator(lua_State *lua) {
    lua_settop(lua, 2);
    if (lua_isnumber(lua, 1) && lua_isnumber(lua, 2)) {
        return give(lua, tl_pow(lua_tonumber(lua, 1), lua_tonumber(lua, 2)));
    }
    lua_arith(lua, LUA_OPPOW);
    return 1;
}

// As Lua's math.random, but drawn from the world's generator.
static int draw(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    tl_script_need_server(lua, "math.random");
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

void tl_script_open_maths(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"sin", sine},       {"cos", cosine},      {"tan", tangent},     {"asin", arcsine},
        {"acos", arccosine}, {"atan", arctangent}, {"exp", exponential}, {"log", logarithm},
        {"random", draw},    {"randomseed", NULL}, {NULL, NULL},
    };
    // Some builds of Lua keep these from older versions.
    static const luaL_Reg outdated[] = {
        {"pow", NULL},  {"atan2", NULL}, {"log10", NULL}, {"sinh", NULL}, {"cosh", NULL},
        {"tanh", NULL}, {"frexp", NULL}, {"ldexp", NULL}, {NULL, NULL},
    };
    tl_script_replace(lua, LUA_MATHLIBNAME, functions);
    tl_script_replace(lua, LUA_MATHLIBNAME, outdated);
}
