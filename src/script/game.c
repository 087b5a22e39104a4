// Loading a script, and running its handlers as the rules of a world.
#include "script/script.h"

#include "base/memory.h"

#include <string.h>

// The first argument of a protected function is one of these, or the game's options.
typedef struct request {
    tl_hook hook;
    tl_player player;
    int command;
    const tl_value *args;
} request;

// Gives every error a file and a line, even one raised with none, or from within the library.
static int locate_error(lua_State *lua) {
    if (lua_touserdata(lua, 1) == &tl_script_game(lua)->refusal) {
        return 1;
    }
    const char *message = luaL_tolstring(lua, 1, NULL);
    lua_Debug frame;
    for (int level = 1; lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        if (frame.currentline > 0) {
            if (strncmp(message, frame.short_src, strlen(frame.short_src)) != 0) {
                lua_pushfstring(lua, "%s:%d: %s", frame.short_src, frame.currentline, message);
            }
            break;
        }
    }
    return 1;
}

// Every use of Lua that can raise goes through here. Returns NULL, or what was raised: a message
// that lasts until the next call, or the game's refusal.
static const char *protect(tl_game *game, lua_CFunction function, const void *argument) {
    lua_State *lua = game->lua;
    lua_settop(lua, 0);
    lua_pushcfunction(lua, locate_error);
    lua_pushcfunction(lua, function);
    lua_pushlightuserdata(lua, (void *)argument);
    if (lua_pcall(lua, 1, 0, 1) == LUA_OK) {
        return NULL;
    }
    return lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : game->refusal.message;
}

static void log_failure(const tl_game *game, const char *failure) {
    if (failure != NULL) {
        tl_script_log(game, failure, strlen(failure));
    }
}

static int call_hook(lua_State *lua) {
    const request *call = lua_touserdata(lua, 1);
    tl_script_push_store(lua, TL_STORE_HOOKS);
    if (lua_rawgeti(lua, -1, call->hook) == LUA_TNIL) {
        return 0;
    }
    if (call->hook == TL_HOOK_TICK) {
        lua_pushnumber(lua, 1.0 / tl_schema_settings(tl_script_game(lua)->schema)->tick_rate);
    } else if (call->hook != TL_HOOK_START) {
        tl_script_push_player(lua, call->player);
    }
    lua_call(lua, call->hook == TL_HOOK_START ? 0 : 1, 0);
    return 0;
}

static int call_command(lua_State *lua) {
    const request *call = lua_touserdata(lua, 1);
    tl_script_push_store(lua, TL_STORE_COMMANDS);
    lua_rawgeti(lua, -1, call->command);
    tl_script_push_player(lua, call->player);
    tl_script_push_arguments(lua, call->command, call->args);
    lua_call(lua, 2, 0);
    return 0;
}

static void run_hook(tl_game *game, tl_hook hook, tl_player player) {
    log_failure(game, protect(game, call_hook, &(request){.hook = hook, .player = player}));
}

static void on_join(void *context, tl_world *world, tl_player player) {
    (void)world;
    run_hook(context, TL_HOOK_JOIN, player);
}

static void on_leave(void *context, tl_world *world, tl_player player) {
    (void)world;
    run_hook(context, TL_HOOK_LEAVE, player);
}

static void on_tick(void *context, tl_world *world) {
    (void)world;
    run_hook(context, TL_HOOK_TICK, 0);
}

static const char *on_command(void *context, tl_world *world, tl_player player, int command,
                              const tl_value *args) {
    (void)world;
    tl_game *game = context;
    game->in_command = true;
    const char *failure =
        protect(game, call_command, &(request){.player = player, .command = command, .args = args});
    game->in_command = false;
    if (failure == NULL || failure == game->refusal.message) {
        return failure;
    }
    // The message may tell of files and hidden fields, so the player does not get it.
    log_failure(game, failure);
    return "the game's script failed";
}

static void make_weak(lua_State *lua, tl_script_store store) {
    tl_script_push_store(lua, store);
    lua_createtable(lua, 0, 1);
    lua_pushliteral(lua, "v");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}

static void open_api(lua_State *lua) {
    tl_game *game = tl_script_game(lua);
    for (int store = 0; store < TL_STORE_COUNT; store++) {
        lua_newtable(lua);
        game->stores[store] = luaL_ref(lua, LUA_REGISTRYINDEX);
    }
    make_weak(lua, TL_STORE_ENTITIES);
    make_weak(lua, TL_STORE_PLAYERS);
    lua_newtable(lua);
    tl_script_open_library(lua);
    tl_script_open_types(lua);
    tl_script_open_declarations(lua);
    tl_script_open_entities(lua);
    tl_script_open_collections(lua);
    tl_script_open_players(lua);
    tl_script_open_queries(lua);
    tl_script_open_messages(lua);
    lua_setglobal(lua, "tellus");
}

static bool starts_with(tl_bytes source, const char *prefix) {
    return source.size >= strlen(prefix) && memcmp(source.data, prefix, strlen(prefix)) == 0;
}

static void push_script(lua_State *lua, const char *name, tl_bytes source) {
    if (starts_with(source, "\xEF\xBB\xBF")) {
        source = (tl_bytes){source.data + 3, source.size - 3};
    } else if (starts_with(source, "\xFF\xFE") || starts_with(source, "\xFE\xFF")) {
        tl_script_raise(lua, "%s: the file is UTF-16: save it as UTF-8", name);
    } else if (starts_with(source, LUA_SIGNATURE)) {
        tl_script_raise(lua, "%s: the file is bytecode: give the source", name);
    }
    const char *chunk_name = lua_pushfstring(lua, "@%s", name);
    if (luaL_loadbufferx(lua, (const char *)source.data, source.size, chunk_name, "t") != LUA_OK) {
        lua_error(lua);
    }
}

static int load(lua_State *lua) {
    const tl_game_options *options = lua_touserdata(lua, 1);
    const char *name = options->name != NULL ? options->name : "main.lua";
    open_api(lua);
    push_script(lua, name, options->source);
    lua_call(lua, 0, 0);

    tl_game *game = tl_script_game(lua);
    tl_world_options world = {.rules = {.context = game,
                                        .join = on_join,
                                        .leave = on_leave,
                                        .tick = on_tick,
                                        .command = on_command},
                              .seed = options->seed};
    tl_error error;
    game->world = tl_world_create(tl_script_schema(lua), &world, &error);
    if (game->world == NULL) {
        tl_script_raise(lua, "%s: %s", name, error.message);
    }
    return 0;
}

static tl_status start(tl_game *game, const tl_game_options *options, tl_error *error) {
    game->log = options->log;
    game->context = options->context;
    game->lua = luaL_newstate();
    if (game->lua == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    *(tl_game **)lua_getextraspace(game->lua) = game;
    const char *failure = protect(game, load, options);
    if (failure == NULL) {
        failure = protect(game, call_hook, &(request){.hook = TL_HOOK_START});
    }
    return failure == NULL ? TL_OK : TL_FAIL(error, TL_INVALID, "%s", failure);
}

tl_game *tl_game_create(const tl_game_options *options, tl_error *error) {
    tl_game *game = tl_allocate(&(tl_allocator){0}, 1, sizeof *game);
    if (game == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    if (start(game, options != NULL ? options : &(tl_game_options){0}, error) != TL_OK) {
        tl_game_destroy(game);
        return NULL;
    }
    return game;
}

void tl_game_destroy(tl_game *game) {
    if (game == NULL) {
        return;
    }
    tl_world_destroy(game->world);
    tl_schema_destroy(game->schema);
    if (game->lua != NULL) {
        lua_close(game->lua);
    }
    tl_free(&(tl_allocator){0}, game);
}

tl_world *tl_game_world(tl_game *game) {
    return game->world;
}
