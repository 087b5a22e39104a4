// Loading a bot script into the sandbox, and giving it turns.
#include "script/bot_parts.h"

#include "base/memory.h"
#include "script/maps.h"
#include "world/world.h"

enum {
    FUNCTION = 1,         // its key in TL_STORE_HOOKS
    CHECKS_PER_TURN = 32, // of the script's variables
};

static int no_api(lua_State *lua) {
    tl_script_raise(lua, "a bot has no tellus.%s: it knows and acts only through its argument",
                    tl_script_push_text(lua, 2));
}

static int do_nothing(lua_State *lua) {
    (void)lua;
    return 0;
}

static void open_sandbox(lua_State *lua) {
    static const luaL_Reg absent[] = {{"__index", no_api}, {"__newindex", no_api}, {NULL, NULL}};
    tl_game *game = tl_script_game(lua);
    for (int store = 0; store < TL_STORE_COUNT; store++) {
        lua_newtable(lua);
        game->stores[store] = luaL_ref(lua, LUA_REGISTRYINDEX);
    }
    lua_newtable(lua);
    tl_script_open_library(lua);
    tl_script_open_maps(lua);
    lua_pushcfunction(lua, do_nothing); // so that a bot can require what the rules share
    lua_setfield(lua, -2, "shared");
    tl_script_add_class(lua, "absent", absent);
    luaL_setmetatable(lua, "absent");
    lua_setglobal(lua, "tellus");
    tl_bot_open_entities(lua);
    tl_bot_open_self(lua);
}

// Left alone, math.random would advise a start handler.
static int draw_too_early(lua_State *lua) {
    if (tl_bot_script_of(lua)->turn == NULL) {
        tl_script_raise(lua, "a bot has random numbers only in its function, not at the top level");
    }
    return tl_script_call_original(lua);
}

static int run_top_level(lua_State *lua) {
    static const luaL_Reg maths[] = {{"random", draw_too_early}, {NULL, NULL}};
    const tl_game_options *options = tl_script_game(lua)->options;
    open_sandbox(lua);
    tl_script_replace(lua, "math", maths);
    tl_script_push_store(lua, TL_STORE_HOOKS);
    tl_script_compile(lua, options->name, options->source);
    lua_call(lua, 0, 1);
    if (!lua_isfunction(lua, -1)) {
        tl_script_raise(lua, "%s must end with `return function(bot) ... end`", options->name);
    }
    lua_rawseti(lua, -2, FUNCTION);
    return 0;
}

static int watch_variables(lua_State *lua) {
    tl_script_watch_variables(lua);
    return 0;
}

static int check_variables(lua_State *lua) {
    tl_script_check_variables(lua, CHECKS_PER_TURN);
    return 0;
}

static tl_status run_unlogged(tl_game *game, int budgets, lua_CFunction function, tl_error *error) {
    lua_settop(game->lua, 0);
    tl_script_begin_budget(game, budgets);
    lua_pushcfunction(game->lua, tl_script_note_error);
    lua_pushcfunction(game->lua, function);
    int status = lua_pcall(game->lua, 0, 0, 1);
    if (tl_script_is_stopped(game, status) || status == LUA_ERRRUN) {
        return TL_FAIL(error, TL_INVALID, "%s", game->failure);
    }
    if (status != LUA_OK) {
        return TL_FAIL(error, TL_INVALID, "the script raised an error that cannot be described");
    }
    return TL_OK;
}

static tl_status load(tl_game *game, const tl_game_options *options, tl_error *error) {
    game->log = options->log;
    game->context = options->context;
    if (!tl_script_create_state(game, options)) {
        return TL_OUT_OF_MEMORY(error);
    }
    game->options = options;
    tl_status status = run_unlogged(game, TL_LOADING_BUDGETS, run_top_level, error);
    game->options = NULL;
    TL_TRY(status);
    TL_TRY(run_unlogged(game, 0, watch_variables, error));
    game->schema = tl_schema_create(NULL, NULL, error);
    game->world = game->schema != NULL ? tl_world_create(game->schema, NULL, error) : NULL;
    return game->world != NULL ? TL_OK : TL_NO_MEMORY;
}

tl_bot_script *tl_bot_script_create(const tl_game_options *options, tl_error *error) {
    tl_bot_script *script = tl_allocate(NULL, 1, sizeof *script);
    if (script == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    if (load(&script->game, options, error) != TL_OK) {
        tl_bot_script_destroy(script);
        return NULL;
    }
    return script;
}

void tl_bot_script_destroy(tl_bot_script *script) {
    tl_game_destroy((tl_game *)script);
}

// Each client has ids of its own, so no object of one turn is handed out in another.
static int call_function(lua_State *lua) {
    lua_newtable(lua);
    lua_rawseti(lua, LUA_REGISTRYINDEX, tl_script_game(lua)->stores[TL_STORE_ENTITIES]);
    tl_script_push_store(lua, TL_STORE_HOOKS);
    lua_rawgeti(lua, -1, FUNCTION);
    tl_bot_push_self(lua);
    lua_call(lua, 1, 0);
    return 0;
}

void tl_bot_script_play(tl_bot_script *script, const tl_bot_turn *turn) {
    tl_game *game = &script->game;
    tl_schema *own = game->schema;
    game->schema = (tl_schema *)turn->senses->schema;
    game->world->random.state = turn->seed;
    script->turn = turn;
    script->sends = 0;
    tl_script_run(game, (tl_label){"bot", "turn"}, call_function, NULL);
    script->turn = NULL;
    game->schema = own;
    tl_script_run(game, (tl_label){"bot", "check"}, check_variables, NULL);
}

uint64_t tl_bot_script_failures(const tl_bot_script *script) {
    return tl_game_failures(&script->game);
}

uint32_t tl_bot_script_find_state(tl_bot_script *script) {
    return tl_game_find_unsaved(&script->game);
}
