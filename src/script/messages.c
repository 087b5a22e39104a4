// What passes between rules and players: a command's arguments, its refusal, and events.
#include "script/script.h"

#include "world/undo.h"

#include <string.h>

#define CLASS "arguments"

// No argument is ever nil, so reading one that is missing must be a slip.
static int no_such_argument(lua_State *lua) {
    const char *name = tl_script_push_text(lua, 2);
    tl_script_raise(lua, "this command has no argument '%s'%s", name,
                    tl_script_suggest(lua, name, (tl_script_names){.table = 1}));
}

void tl_script_push_arguments(lua_State *lua, int command, const tl_value *args) {
    const tl_shape *shape = tl_schema_shape(tl_script_game(lua)->schema, TL_COMMAND, command);
    lua_createtable(lua, 0, shape->field_count);
    for (int field = 0; field < shape->field_count; field++) {
        tl_script_push_value(lua, &shape->fields[field].type, args[field]);
        lua_setfield(lua, -2, shape->fields[field].name);
    }
    luaL_setmetatable(lua, CLASS);
}

bool tl_script_is_plain(lua_State *lua, int table) {
    if (!lua_getmetatable(lua, table)) {
        return true;
    }
    luaL_getmetatable(lua, CLASS);
    bool plain = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 2);
    return plain;
}

// It raises, so that a rule which forgets to return still stops.
static int refuse(lua_State *lua) {
    tl_game *game = tl_script_game(lua);
    if (!game->in_command) {
        tl_script_raise(lua, "tellus.refuse belongs in the handler of a command");
    }
    tl_error_set(&game->refusal, TL_REFUSED, "%s", tl_script_name(lua, 1, "the reason"));
    lua_pushlightuserdata(lua, &game->refusal);
    return lua_error(lua);
}

static tl_audience to_audience(lua_State *lua, int options) {
    static const char *const allowed[] = {"to", "near", NULL};
    tl_script_options(lua, options, "tellus.emit", allowed);
    int to = tl_script_option(lua, options, "to");
    int near = tl_script_option(lua, options, "near");
    if ((to == 0) == (near == 0)) {
        tl_script_raise(lua, "tellus.emit needs one audience: "
                             "{ to = player }, { to = \"all\" } or { near = place }");
    }
    if (near != 0) {
        tl_script_place place = tl_script_to_place(lua, near);
        return (tl_audience){.tag = TL_TO_NEARBY, .plane = place.plane, .x = place.x, .y = place.y};
    }
    if (lua_type(lua, to) == LUA_TSTRING && strcmp(lua_tostring(lua, to), "all") == 0) {
        return (tl_audience){.tag = TL_TO_ALL};
    }
    tl_player player = tl_script_to_player(lua, to, "'to', unless it is \"all\",");
    return (tl_audience){.tag = TL_TO_PLAYER, .player = player};
}

static int emit(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    lua_settop(lua, 3);
    int event = tl_script_shape(lua, 1, TL_EVENT);
    tl_value args[TL_MAX_FIELDS];
    tl_script_to_fields(lua, 2, tl_schema_shape(tl_world_schema(world), TL_EVENT, event), NULL,
                        args);
    tl_audience audience = to_audience(lua, 3);
    bool unheard = audience.plane == TL_ABSENT;
    audience.plane = unheard ? 0 : audience.plane;
    tl_error error;
    // Nobody is near a plane that does not exist, but a wrong event is wrong all the same.
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status = tl_world_emit(world, audience, event, args, &error);
    (void)tl_undo_end(world, savepoint, unheard ? TL_NOT_FOUND : status);
    tl_script_try(lua, status, &error);
    return 0;
}

void tl_script_open_messages(lua_State *lua) {
    static const luaL_Reg metamethods[] = {{"__index", no_such_argument}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"refuse", refuse}, {"emit", emit}, {NULL, NULL}};
    tl_script_add_class(lua, CLASS, metamethods);
    luaL_setfuncs(lua, functions, 0);
}
