#include "script/placement.h"

#include <math.h>

const char *const tl_script_directions[] = {"north", "east", "south", "west", NULL};

void tl_script_push_structure_of(lua_State *lua, tl_entity entity) {
    tl_script_push_store(lua, TL_STORE_STRUCTURES);
    tl_script_push_entity(lua, entity); // the key, since an undone id is used again
    lua_pushvalue(lua, -1);
    if (lua_rawget(lua, -3) == LUA_TNIL) {
        lua_pop(lua, 1);
        *(tl_entity *)lua_newuserdatauv(lua, sizeof(tl_entity), 1) = entity;
        luaL_setmetatable(lua, TL_STRUCTURE_CLASS);
        lua_pushvalue(lua, -2);
        lua_setiuservalue(lua, -2, 1);
        lua_pushvalue(lua, -2);
        lua_pushvalue(lua, -2);
        lua_rawset(lua, -5);
    }
    lua_replace(lua, -3);
    lua_pop(lua, 1);
}

tl_entity tl_script_structure_entity(lua_State *lua, int index, const char *what) {
    if (luaL_testudata(lua, index, TL_STRUCTURE_CLASS) == NULL) {
        tl_script_raise_type(lua, index, what, "a structure");
    }
    lua_getiuservalue(lua, index, 1);
    tl_entity entity = tl_script_living_entity(lua, lua_gettop(lua));
    lua_pop(lua, 1);
    return entity;
}

tl_direction tl_script_to_direction(lua_State *lua, int index) {
    return (tl_direction)tl_script_choice(lua, index, "direction", tl_script_directions);
}

static int32_t to_tile(lua_State *lua, const char *key) {
    int index = tl_script_option(lua, 1, key);
    if (index == 0) {
        tl_script_raise(lua, "a placement needs both x and y");
    }
    double number = tl_script_number(lua, index, key);
    if (number != floor(number)) {
        tl_script_raise(lua, "%s must be a whole number of tiles (got %g)", key, number);
    }
    return (int32_t)fmin(fmax(number, INT32_MIN / 2), INT32_MAX / 2);
}

int tl_script_read_placement(lua_State *lua, tl_build *order) {
    static const char *const allowed[] = {"type",  "x",           "y", "direction",
                                          "plane", TL_SETUP_KEYS, NULL};
    lua_settop(lua, 1);
    tl_script_flatten(lua, 1);
    tl_script_options(lua, 1, "tellus.items.build", allowed);
    int type = tl_script_option(lua, 1, "type");
    int direction = tl_script_option(lua, 1, "direction");
    int plane = tl_script_option(lua, 1, "plane");
    if (type == 0) {
        tl_script_raise(lua, "a placement needs a type");
    }
    *order = (tl_build){0};
    order->x = to_tile(lua, "x");
    order->y = to_tile(lua, "y");
    order->direction = direction != 0 ? tl_script_to_direction(lua, direction) : TL_NORTH;
    order->plane = plane != 0 ? tl_script_make_plane(lua, tl_script_name(lua, plane, "plane")) : 0;
    return type;
}
