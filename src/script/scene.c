// What a script declares of scenes, and what it asks of them.
#include "script/scene.h"

#include "world/schema.h"

#include <math.h>

enum {
    MOST_TYPES = 1024,
    PUBLIC_CLOSE_AFTER = 60, // seconds, so that clients cannot pile scenes up
    MOST_CLOSE_AFTER = 1000000,
};

// ---- Declarations

static const char *to_declared_name(lua_State *lua, const char *function, tl_script_store store) {
    tl_script_check_loading(lua, function);
    const char *name = tl_script_name(lua, 1, "the name");
    tl_error error;
    tl_script_try(lua, tl_check_name(name, &error), &error);
    tl_script_push_store(lua, store);
    if (lua_getfield(lua, -1, name) != LUA_TNIL) {
        tl_script_raise(lua, "%s has declared '%s' already", function, name);
    }
    lua_pop(lua, 2);
    return name;
}

// Pops a value.
static void keep(lua_State *lua, tl_script_store store, const char *name) {
    tl_script_push_store(lua, store);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, name);
}

static uint32_t to_close_after(lua_State *lua, bool is_public) {
    int index = tl_script_option(lua, 2, "close_after");
    double seconds = is_public ? PUBLIC_CLOSE_AFTER : 0;
    if (index != 0 && lua_isboolean(lua, index) && !lua_toboolean(lua, index)) {
        return 0;
    }
    if (index != 0) {
        seconds = tl_script_number(lua, index, "close_after");
        if (!(seconds > 0 && seconds <= MOST_CLOSE_AFTER)) {
            tl_script_raise(lua, "close_after is above 0 and up to %d seconds, or false (got %g)",
                            MOST_CLOSE_AFTER, seconds);
        }
    }
    return (uint32_t)ceil(seconds * tl_schema_settings(tl_script_schema(lua))->tick_rate);
}

static int declare_type(lua_State *lua) {
    static const char *const allowed[] = {"capacity", "public", "close_after", "start", NULL};
    tl_script_scenes *scenes = &tl_script_game(lua)->scenes;
    const char *name = to_declared_name(lua, "tellus.scene_type", TL_STORE_SCENE_TYPES);
    if (strcmp(name, TL_MAIN_SCENE) == 0) {
        tl_script_raise(lua, "the type 'main' is the main scene's, and needs no declaring");
    }
    if (scenes->types.count == MOST_TYPES) {
        tl_script_raise(lua, "a game has at most %d types of scene", MOST_TYPES);
    }
    tl_script_options(lua, 2, "tellus.scene_type", allowed);
    tl_scene_type type = {.capacity = (uint32_t)tl_script_count_option(lua, 2, "capacity")};
    type.is_public = tl_script_flag_option(lua, 2, "public");
    type.close_after = to_close_after(lua, type.is_public);
    memcpy(type.name, name, strlen(name) + 1);
    int start = tl_script_option(lua, 2, "start");
    if (start == 0) {
        lua_pushboolean(lua, true);
    } else if (!lua_isfunction(lua, start)) {
        tl_script_raise_type(lua, start, "start", "a function");
    }
    keep(lua, TL_STORE_SCENE_TYPES, name);
    if (!TL_PUSH(NULL, &scenes->types, type)) {
        tl_script_raise(lua, "out of memory");
    }
    return 0;
}

static int declare_message(lua_State *lua) {
    const char *name = to_declared_name(lua, "tellus.message", TL_STORE_MESSAGES);
    if (!lua_isfunction(lua, 2)) {
        tl_script_raise_type(lua, 2, "the handler", "a function");
    }
    lua_pushvalue(lua, 2);
    keep(lua, TL_STORE_MESSAGES, name);
    return 0;
}

static int declare_stationary(lua_State *lua) {
    tl_script_check_loading(lua, "tellus.stationary");
    (void)tl_script_schema(lua);
    if (lua_gettop(lua) > 1) {
        tl_script_raise(lua, "tellus.stationary takes one kind: call it for each");
    }
    int kind = tl_script_shape(lua, 1, TL_KIND);
    tl_script_game(lua)->scenes.stationary[kind / 64] |= TL_BIT(kind % 64);
    return 0;
}

bool tl_script_is_stationary(const tl_game *game, int kind) {
    return tl_script_is_factory_kind(game, kind) ||
           (game->scenes.stationary[kind / 64] & TL_BIT(kind % 64)) != 0;
}

bool tl_game_has_scenes(const tl_game *game) {
    return game->scenes.types.count > 0;
}

// Pushes what a store has for a name.
static void push_declared(lua_State *lua, tl_script_store store, const char *function,
                          const char *name) {
    tl_script_push_store(lua, store);
    if (lua_getfield(lua, -1, name) == LUA_TNIL) {
        tl_script_names declared = {.table = lua_gettop(lua) - 1};
        tl_script_raise(lua, "%s has declared no '%s'%s", function, name,
                        tl_script_suggest(lua, name, declared));
    }
    lua_remove(lua, -2);
}

void tl_script_push_message_handler(lua_State *lua, const char *name) {
    push_declared(lua, TL_STORE_MESSAGES, "tellus.message", name);
}

// ---- Asking

static int describe(lua_State *lua) {
    tl_scene_info info = tl_scene_describe(tl_script_world(lua));
    lua_createtable(lua, 0, 4);
    lua_pushstring(lua, info.name);
    lua_setfield(lua, -2, "name");
    lua_pushstring(lua, info.type);
    lua_setfield(lua, -2, "type");
    tl_script_set_number(lua, "players", info.players);
    if (info.capacity > 0) {
        tl_script_set_number(lua, "capacity", info.capacity);
    }
    return 1;
}

// No host carries the letters of a game that has no scenes. One that had may still have some left.
static const char *to_scene(lua_State *lua, int index) {
    tl_scene_info here = tl_scene_describe(tl_script_world(lua));
    const char *name = tl_script_name(lua, index, "the scene's name");
    if (!tl_game_has_scenes(tl_script_game(lua)) && here.uid == 0) {
        tl_script_raise(lua,
                        "this game has no other scenes: declare a type with tellus.scene_type");
    }
    return name;
}

static const char *to_type(lua_State *lua, int index) {
    const char *type = tl_script_name(lua, index, "the scene's type");
    push_declared(lua, TL_STORE_SCENE_TYPES, "tellus.scene_type", type);
    lua_pop(lua, 1);
    return type;
}

static int send_message(lua_State *lua) {
    lua_settop(lua, 3);
    const char *scene = to_scene(lua, 1);
    const char *name = tl_script_name(lua, 2, "the message's name");
    tl_script_push_message_handler(lua, name);
    tl_datum data = tl_script_to_datum(lua, 3);
    tl_error error;
    tl_script_try_copy(lua, tl_scene_send(tl_script_world(lua), scene, name, data, &error), &error);
    return 0;
}

static int open_scene(lua_State *lua) {
    lua_settop(lua, 3);
    const char *scene = to_scene(lua, 1);
    const char *type = to_type(lua, 2);
    tl_datum data = tl_script_to_datum(lua, 3);
    tl_error error;
    tl_script_try_copy(lua, tl_scene_open(tl_script_world(lua), scene, type, data, &error), &error);
    return 0;
}

static int close_scene(lua_State *lua) {
    const char *scene = lua_isnoneornil(lua, 1) ? NULL : to_scene(lua, 1);
    tl_error error;
    tl_script_try(lua, tl_scene_close(tl_script_world(lua), scene, &error), &error);
    return 0;
}

// Leaves what the options point to on the stack.
static void read_entities(lua_State *lua, int list, tl_move_options *options) {
    tl_script_flatten(lua, list);
    if (!lua_istable(lua, list)) {
        tl_script_raise_type(lua, list, "entities", "a list of entities");
    }
    size_t count = (size_t)tl_script_length(lua, list);
    tl_script_charge(lua, count);
    tl_entity *entities = tl_script_scratch(lua, count + 1, sizeof *entities);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, list, (lua_Integer)i + 1);
        entities[i] = tl_script_to_entity(lua, lua_gettop(lua), "each of entities");
        lua_pop(lua, 1);
    }
    options->entities = entities;
    options->entity_count = count;
}

static int move_to(lua_State *lua) {
    static const char *const allowed[] = {"type", "data", "entities", NULL};
    tl_player self = tl_script_to_player(lua, 1, "the self of player:move_to(scene)");
    const char *scene = to_scene(lua, 2);
    tl_script_options(lua, 3, "player:move_to", allowed);
    int type = tl_script_option(lua, 3, "type");
    int data = tl_script_option(lua, 3, "data");
    int entities = tl_script_option(lua, 3, "entities");
    if (data != 0 && type == 0) {
        tl_script_raise(lua, "data is for the start of a new scene, and so needs a type: what a "
                             "player carries goes in player.data");
    }
    tl_move_options options = {.type = type != 0 ? to_type(lua, type) : NULL};
    options.data = data != 0 ? tl_script_to_datum(lua, data) : tl_datum_none();
    if (entities != 0) {
        read_entities(lua, entities, &options);
    }
    tl_world *world = tl_script_world(lua);
    tl_error error;
    tl_status status =
        tl_player_account(world, self) != 0 // which the bots of `tellus run` may lack
            ? tl_player_move(world, self, scene, &options, &error)
            : TL_STALE;
    tl_script_try_copy(lua, status == TL_STALE ? TL_OK : status, &error);
    lua_pushboolean(lua, status == TL_OK);
    return 1;
}

void tl_script_open_scenes(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"scene_type", declare_type},
        {"message", declare_message},
        {"stationary", declare_stationary},
        {"scene", describe},
        {"send", send_message},
        {"open_scene", open_scene},
        {"close_scene", close_scene},
        {NULL, NULL},
    };
    luaL_setfuncs(lua, functions, 0);
    tl_script_game(lua)->scenes.move_to = move_to;
}
