// Calling a script's rules, and the API that they have: alike on a server and on a client.
#include "script/sandbox.h"

// The second argument is the function, and the first is for it.
static int call_and_check(lua_State *lua) {
    lua_CFunction function = lua_tocfunction(lua, 2);
    lua_settop(lua, 1);
    function(lua);
    tl_script_check_copies(lua);
    return 0;
}

const char *tl_script_protect(tl_game *game, int budgets, lua_CFunction function,
                              const void *argument) {
    lua_State *lua = game->lua;
    lua_settop(lua, 0);
    tl_script_begin_budget(game, budgets);
    game->failure[0] = '\0';
    lua_pushcfunction(lua, tl_script_note_error);
    lua_pushcfunction(lua, call_and_check);
    lua_pushlightuserdata(lua, (void *)argument);
    lua_pushcfunction(lua, function);
    int status = lua_pcall(lua, 2, 0, 1);
    bool stopped = tl_script_is_stopped(game, status);
    tl_script_forget_loops(game);
    tl_script_forget_copies(lua);
    if (stopped) {
        return game->failure;
    }
    if (status == LUA_OK) {
        return NULL;
    }
    if (lua_touserdata(lua, -1) == &game->refusal) {
        return game->refusal.message;
    }
    if (status != LUA_ERRRUN) { // so the message handler did not finish
        tl_script_note_failure(lua, "the script raised an error that cannot be described");
    }
    return game->failure;
}

tl_status tl_script_run_unlogged(tl_game *game, int budgets, lua_CFunction function,
                                 const void *argument, tl_error *error) {
    const char *failure = tl_script_protect(game, budgets, function, argument);
    return failure == NULL ? TL_OK : TL_FAIL(error, TL_INVALID, "%s", failure);
}

void tl_script_call_command(lua_State *lua, tl_player player, int command, const tl_value *args) {
    tl_script_push_store(lua, TL_STORE_COMMANDS);
    lua_rawgeti(lua, -1, command);
    lua_pushvalue(lua, -1);
    tl_script_push_player(lua, player);
    tl_script_push_arguments(lua, command, args);
    lua_call(lua, 2, 2);
}

static void make_weak(lua_State *lua, tl_script_store store) {
    tl_script_push_store(lua, store);
    lua_createtable(lua, 0, 1);
    lua_pushliteral(lua, "v");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}

static int is_predicting(lua_State *lua) {
    lua_pushboolean(lua, tl_script_game(lua)->predicting);
    return 1;
}

void tl_script_begin_api(lua_State *lua) {
    tl_game *game = tl_script_game(lua);
    for (int store = 0; store < TL_STORE_COUNT; store++) {
        lua_newtable(lua);
        game->stores[store] = luaL_ref(lua, LUA_REGISTRYINDEX);
    }
    make_weak(lua, TL_STORE_ENTITIES);
    make_weak(lua, TL_STORE_PLAYERS);
    make_weak(lua, TL_STORE_VIEWS);
    make_weak(lua, TL_STORE_FIELDS);
    make_weak(lua, TL_STORE_STRUCTURES);
    lua_newtable(lua);
    tl_script_open_library(lua);
    tl_script_open_entities(lua);
    tl_script_open_collections(lua);
    tl_script_open_data(lua);
    tl_script_open_steps(lua);
    tl_script_open_animations(lua);
    tl_script_open_timers(lua);
    tl_script_open_players(lua);
    tl_script_open_queries(lua);
    tl_script_open_tiles(lua);
    tl_script_open_messages(lua);
    lua_pushcfunction(lua, is_predicting);
    lua_setfield(lua, -2, "predicting");
}
