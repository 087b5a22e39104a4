// Players as Lua objects, one object a player.
#include "script/sandbox.h"

#include <math.h>
#include <string.h>

#define CLASS "player"

static const char *const members[] = {"account",   "avatar",  "ban",  "data",        "id", "kick",
                                      "look_from", "move_to", "name", "view_radius", NULL};

typedef struct object {
    tl_player id;
} object;

void tl_script_push_player(lua_State *lua, tl_player player) {
    if (tl_player_name(tl_script_world(lua), player) == NULL) {
        lua_pushnil(lua);
        return;
    }
    ((object *)tl_script_push_object(lua, TL_STORE_PLAYERS, player, CLASS, sizeof(object)))->id =
        player;
}

tl_player tl_script_to_any_player(lua_State *lua, int index, const char *what) {
    const object *found = luaL_testudata(lua, index, CLASS);
    if (found == NULL) {
        tl_script_raise_type(lua, index, what, "a player");
    }
    return found->id;
}

tl_player tl_script_to_player(lua_State *lua, int index, const char *what) {
    tl_player player = tl_script_to_any_player(lua, index, what);
    if (tl_player_name(tl_script_world(lua), player) == NULL) {
        tl_script_raise(lua, "this player has left");
    }
    return player;
}

void tl_script_renumber_player(lua_State *lua, int index, tl_player player) {
    object *self = lua_touserdata(lua, index);
    tl_script_push_store(lua, TL_STORE_PLAYERS);
    lua_pushnil(lua);
    lua_rawseti(lua, -2, (lua_Integer)self->id);
    self->id = player;
    lua_pushvalue(lua, index);
    lua_rawseti(lua, -2, (lua_Integer)player);
    lua_pop(lua, 1);
}

static int look_from(lua_State *lua) {
    tl_player self = tl_script_to_player(lua, 1, "the self of player:look_from(place)");
    tl_script_place place = tl_script_to_place(lua, 2);
    tl_plane plane =
        place.plane != TL_ABSENT ? place.plane : tl_script_make_plane(lua, place.plane_name);
    tl_error error;
    tl_status status =
        tl_player_look_from(tl_script_world(lua), self, plane, place.x, place.y, &error);
    tl_script_try(lua, status, &error);
    return 0;
}

// ---- Sending away

static const char *to_reason(lua_State *lua, int index) {
    return lua_isnoneornil(lua, index) ? NULL : tl_script_name(lua, index, "the reason");
}

static int kick(lua_State *lua) {
    tl_player self = tl_script_to_player(lua, 1, "the self of player:kick(reason)");
    const char *reason = to_reason(lua, 2);
    tl_error error;
    tl_script_try(lua, tl_player_kick(tl_script_world(lua), self, reason, &error), &error);
    return 0;
}

// The reason and the seconds are the second and third arguments.
static int ban_player(lua_State *lua, tl_player player) {
    const char *reason = to_reason(lua, 2);
    double seconds = lua_isnoneornil(lua, 3) ? INFINITY : tl_script_number(lua, 3, "the seconds");
    if (seconds <= 0) {
        tl_script_raise(lua, "a ban lasts more than zero seconds (got %g)", seconds);
    }
    tl_error error;
    tl_status status = tl_player_ban(tl_script_world(lua), player, seconds, reason, &error);
    tl_script_try(lua, status, &error);
    return 0;
}

static int ban(lua_State *lua) {
    return ban_player(lua, tl_script_to_player(lua, 1, "the self of player:ban(reason, seconds)"));
}

static tl_player to_id(lua_State *lua, int index) {
    return (tl_player)tl_script_count(lua, index, "a player's id");
}

static int ban_by_id(lua_State *lua) {
    tl_script_need_server(lua, "tellus.ban");
    return ban_player(lua, to_id(lua, 1));
}

static int unban(lua_State *lua) {
    tl_script_need_server(lua, "tellus.unban");
    tl_player player = to_id(lua, 1);
    tl_error error;
    tl_script_try(lua, tl_player_ban(tl_script_world(lua), player, 0, NULL, &error), &error);
    return 0;
}

// ---- Members

static const luaL_Reg methods[] = {
    {"look_from", look_from}, {"kick", kick}, {"ban", ban}, {NULL, NULL}};

// A guest's account means nothing outside this server.
static void push_account(lua_State *lua, tl_player player) {
    uint64_t account = tl_player_account(tl_script_world(lua), player);
    if (account != 0 && account < TL_FIRST_GUEST) {
        lua_pushinteger(lua, (lua_Integer)account);
    } else {
        lua_pushnil(lua);
    }
}

static tl_data data_of(lua_State *lua, tl_player player) {
    tl_error error;
    return tl_script_require_data(lua, tl_player_data(tl_script_world(lua), player, &error),
                                  &error);
}

static int get(lua_State *lua) {
    const char *key = tl_script_name(lua, 2, "a field's name");
    if (strcmp(key, "avatar") != 0) {
        tl_script_need_server(lua, "player.%s", key);
    }
    if (strcmp(key, "id") == 0) {
        lua_pushinteger(lua, (lua_Integer)tl_script_to_any_player(lua, 1, "self"));
        return 1;
    }
    tl_player self = tl_script_to_player(lua, 1, "self");
    const tl_world *world = tl_script_world(lua);
    if (strcmp(key, "avatar") == 0) {
        tl_script_push_entity(lua, tl_player_avatar(world, self));
    } else if (strcmp(key, "data") == 0) {
        tl_script_push_data(lua, data_of(lua, self));
    } else if (strcmp(key, "name") == 0) {
        lua_pushstring(lua, tl_player_name(world, self));
    } else if (strcmp(key, "account") == 0) {
        push_account(lua, self);
    } else if (strcmp(key, "view_radius") == 0) {
        lua_pushnumber(lua, tl_player_view_radius(world, self));
    } else if (strcmp(key, "move_to") == 0) {
        lua_pushcfunction(lua, tl_script_game(lua)->scenes.move_to);
    } else if (!tl_script_push_method(lua, methods, key)) {
        tl_script_raise(lua, "a player has no field '%s'%s", key,
                        tl_script_suggest(lua, key, (tl_script_names){.list = members}));
    }
    return 1;
}

static int set(lua_State *lua) {
    tl_player self = tl_script_to_player(lua, 1, "self");
    tl_world *world = tl_script_world(lua);
    const char *key = tl_script_name(lua, 2, "a field's name");
    tl_script_need_server(lua, "setting player.%s", key);
    tl_error error;
    if (strcmp(key, "avatar") == 0) {
        tl_entity avatar = lua_isnil(lua, 3) ? 0 : tl_script_to_entity(lua, 3, key);
        tl_script_try(lua, tl_player_set_avatar(world, self, avatar, &error), &error);
    } else if (strcmp(key, "data") == 0) {
        tl_script_assign_data(lua, data_of(lua, self), 3);
    } else if (strcmp(key, "view_radius") == 0) {
        double radius = tl_script_number(lua, 3, key);
        tl_script_try(lua, tl_player_set_view_radius(world, self, radius, &error), &error);
    } else {
        tl_script_raise(lua, "a player's '%s' cannot be set: only avatar, data and view_radius can",
                        key);
    }
    return 0;
}

static int describe(lua_State *lua) {
    const object *self = lua_touserdata(lua, 1);
    lua_pushfstring(lua, "player %I", (lua_Integer)self->id);
    return 1;
}

void tl_script_open_players(lua_State *lua) {
    static const luaL_Reg metamethods[] = {
        {"__index", get}, {"__newindex", set}, {"__tostring", describe}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"ban", ban_by_id}, {"unban", unban}, {NULL, NULL}};
    tl_script_add_class(lua, CLASS, metamethods);
    luaL_setfuncs(lua, functions, 0);
}
