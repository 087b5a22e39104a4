// Asking the world what is where, and what time it is.
#include "script/script.h"

#include "base/numbers.h"

#include <string.h>

enum {
    STEPS_PER_QUERY = 50,
    STEPS_PER_ENTITY = 4,
};

static const char *const kind_only[] = {"kind", NULL};

// Reads the options, which are the third argument.
static tl_filter to_filter(lua_State *lua, tl_script_place place, const char *function,
                           const char *const *allowed) {
    tl_script_options(lua, 3, function, allowed);
    tl_filter filter = {.plane = place.plane, .except = place.entity};
    int kind = tl_script_option(lua, 3, "kind");
    if (kind != 0) {
        filter.one_kind = true;
        filter.kind = tl_script_shape(lua, kind, TL_KIND);
    }
    return filter;
}

// A plane that has not been made is empty.
static int push_found(lua_State *lua, tl_filter filter, tl_status status, const tl_found *result,
                      const tl_error *error) {
    bool no_plane = filter.plane == TL_ABSENT && status == TL_NOT_FOUND;
    tl_script_try(lua, no_plane ? TL_OK : status, error);
    tl_found found = no_plane ? (tl_found){0} : *result;
    tl_script_charge(lua, STEPS_PER_QUERY + (uint64_t)found.count * STEPS_PER_ENTITY);
    lua_createtable(lua, (int)found.count, 0);
    for (uint32_t i = 0; i < found.count; i++) {
        tl_script_push_entity(lua, found.entities[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int all(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    tl_script_need_server(lua, "tellus.all");
    tl_filter filter = {0};
    if (!lua_isnone(lua, 1)) {
        filter.one_kind = true;
        filter.kind = tl_script_shape(lua, 1, TL_KIND);
    }
    tl_found found;
    tl_error error;
    return push_found(lua, filter, tl_query_all(world, filter, &found, &error), &found, &error);
}

static int nearby(lua_State *lua) {
    static const char *const allowed[] = {"kind", "seen", NULL};
    tl_world *world = tl_script_world(lua);
    tl_script_place place = tl_script_to_place(lua, 1);
    double radius = tl_script_number(lua, 2, "the radius");
    tl_filter filter = to_filter(lua, place, "tellus.nearby", allowed);
    tl_found found;
    tl_error error;
    tl_status status = TL_OK;
    if (tl_script_flag_option(lua, 3, "seen")) {
        tl_script_need_server(lua, "rewound positions");
        const tl_script_rewinding *rewinding = &tl_script_game(lua)->rewinding;
        status = rewinding->find(lua, filter, place.x, place.y, radius, &found, &error);
    } else {
        status = tl_query_radius(world, filter, place.x, place.y, radius, &found, &error);
    }
    return push_found(lua, filter, status, &found, &error);
}

static int nearest(lua_State *lua) {
    static const char *const allowed[] = {"kind", "limit", NULL};
    tl_world *world = tl_script_world(lua);
    tl_script_place place = tl_script_to_place(lua, 1);
    double radius = tl_script_number(lua, 2, "the radius");
    tl_filter filter = to_filter(lua, place, "tellus.nearest", allowed);
    int index = tl_script_option(lua, 3, "limit");
    uint32_t limit = index == 0 ? 1 : (uint32_t)tl_script_count(lua, index, "limit");
    tl_found found;
    tl_error error;
    tl_status status =
        tl_query_nearest(world, filter, place.x, place.y, radius, limit, &found, &error);
    return push_found(lua, filter, status, &found, &error);
}

static int in_box(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    tl_script_place a = tl_script_to_place(lua, 1);
    tl_script_place b = tl_script_to_place(lua, 2);
    if (a.plane != b.plane || (a.plane == TL_ABSENT && strcmp(a.plane_name, b.plane_name) != 0)) {
        tl_script_raise(lua, "the corners of a box must be on one plane");
    }
    tl_filter filter = to_filter(lua, a, "tellus.in_box", kind_only);
    filter.except = 0;
    tl_found found;
    tl_error error;
    tl_status status = tl_query_box(world, filter, TL_MIN(a.x, b.x), TL_MIN(a.y, b.y),
                                    TL_MAX(a.x, b.x), TL_MAX(a.y, b.y), &found, &error);
    return push_found(lua, filter, status, &found, &error);
}

static int tick(lua_State *lua) {
    lua_pushinteger(lua, (lua_Integer)tl_world_tick(tl_script_world(lua)));
    return 1;
}

static int sent_tick(lua_State *lua) {
    lua_pushinteger(lua, (lua_Integer)tl_world_sent_tick(tl_script_world(lua)));
    return 1;
}

void tl_script_open_queries(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"all", all},   {"nearby", nearby},       {"nearest", nearest}, {"in_box", in_box},
        {"tick", tick}, {"sent_tick", sent_tick}, {NULL, NULL},
    };
    luaL_setfuncs(lua, functions, 0);
}
