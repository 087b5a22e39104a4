// Running a script's handlers as the rules of a scene.
#include "script/scene.h"

#include "script/sandbox.h"
#include "world/world.h"

#include <inttypes.h>
#include <stdio.h>

// ---- Players

typedef struct passing {
    tl_hook hook;
    tl_player player;
    const char *scene;
    const char *reason; // or NULL
} passing;

static bool push_hook(lua_State *lua, tl_hook hook) {
    tl_script_push_store(lua, TL_STORE_HOOKS);
    return lua_rawgeti(lua, -1, hook) != LUA_TNIL;
}

// Logs the string on top of the stack, of a setback that the script has no handler for.
static int warn(lua_State *lua) {
    tl_script_log(tl_script_game(lua), lua_tostring(lua, -1), lua_rawlen(lua, -1));
    return 0;
}

static int call_passing(lua_State *lua) {
    const passing *call = lua_touserdata(lua, 1);
    if (push_hook(lua, call->hook)) {
        tl_script_push_player(lua, call->player);
        lua_pushstring(lua, call->scene);
        lua_pushstring(lua, call->reason);
        lua_call(lua, 3, 0);
    } else if (call->reason != NULL) {
        lua_pushfstring(lua, "player %I could not move to %s: %s", (lua_Integer)call->player,
                        call->scene, call->reason);
        return warn(lua);
    }
    return 0;
}

static void on_depart(void *game, tl_world *world, tl_player player, const char *to) {
    (void)world;
    tl_script_run(game, tl_script_hook_label(game, TL_HOOK_DEPART, "depart"), call_passing,
                  &(passing){TL_HOOK_DEPART, player, to, NULL});
}

static void on_arrive(void *game, tl_world *world, tl_player player, const char *from) {
    (void)world;
    tl_script_run(game, tl_script_hook_label(game, TL_HOOK_ARRIVE, "arrive"), call_passing,
                  &(passing){TL_HOOK_ARRIVE, player, from, NULL});
}

static void on_stay(void *game, tl_world *world, tl_player player, const char *to,
                    const char *reason) {
    (void)world;
    tl_script_run(game, tl_script_hook_label(game, TL_HOOK_STAY, "stay"), call_passing,
                  &(passing){TL_HOOK_STAY, player, to, reason});
}

static void on_reclaim(void *game, uint64_t account, const char *scene) {
    char line[TL_MAX_SCENE_NAME + 128];
    (void)snprintf(line, sizeof line,
                   "the scene %s has been lost, so account %" PRIu64
                   " starts again in main without its data",
                   scene, account);
    tl_script_log(game, line, strlen(line));
}

// ---- Messages

static void push_data(lua_State *lua, const tl_message *message) {
    tl_error error;
    tl_data table = tl_message_data(tl_script_world(lua), message, &error);
    tl_script_try_copy(lua, table != 0 ? TL_OK : error.status, &error);
    tl_script_push_data(lua, table);
}

static int call_message(lua_State *lua) {
    const tl_message *message = lua_touserdata(lua, 1);
    tl_script_push_message_handler(lua, message->name);
    push_data(lua, message);
    lua_pushstring(lua, message->scene);
    lua_call(lua, 2, 0);
    return 0;
}

static int call_bounce(lua_State *lua) {
    const tl_message *message = lua_touserdata(lua, 1);
    const char *name = message->name[0] != '\0' ? message->name : NULL;
    if (push_hook(lua, TL_HOOK_BOUNCE)) {
        lua_pushstring(lua, message->scene);
        lua_pushstring(lua, message->reason);
        lua_pushstring(lua, name);
        push_data(lua, message);
        lua_call(lua, 4, 0);
        return 0;
    }
    if (name != NULL) {
        lua_pushfstring(lua, "the message '%s' to %s has bounced: %s", name, message->scene,
                        message->reason);
    } else {
        lua_pushfstring(lua, "%s could not be opened: %s", message->scene, message->reason);
    }
    return warn(lua);
}

static void on_message(void *game, tl_world *world, const tl_message *message) {
    (void)world;
    tl_script_run(game, (tl_label){"message", message->name}, call_message, message);
}

static void on_bounce(void *game, tl_world *world, const tl_message *message) {
    (void)world;
    tl_script_run(game, tl_script_hook_label(game, TL_HOOK_BOUNCE, "bounce"), call_bounce, message);
}

// ---- Baggage

// The __index of a table of old fields. Its upvalues are the strays, and a set of the keys read.
static int read_stray(lua_State *lua) {
    lua_settop(lua, 2);
    if (lua_type(lua, 2) == LUA_TSTRING) {
        lua_pushvalue(lua, 2);
        lua_pushboolean(lua, true);
        lua_rawset(lua, lua_upvalueindex(2));
    }
    lua_rawget(lua, lua_upvalueindex(1));
    return 1;
}

// Those of a migrant's fields that have a bit.
static void push_fields(lua_State *lua, const tl_script_migrant *call, uint64_t fields) {
    lua_createtable(lua, 0, call->was->field_count);
    for (int i = 0; i < call->was->field_count; i++) {
        if (fields & TL_BIT(i)) {
            tl_script_push_value(lua, &call->was->fields[i].type, call->values[i]);
            lua_setfield(lua, -2, call->was->fields[i].name);
        }
    }
}

// A handler that asks for a stray by name knows of it, so its scripts are the newer.
int tl_script_call_migration(lua_State *lua) {
    tl_script_migrant *call = lua_touserdata(lua, 1);
    if (call->strays != 0) {
        lua_newtable(lua);
    }
    int keys_read = lua_gettop(lua);
    tl_script_push_store(lua, TL_STORE_HOOKS);
    if (lua_getfield(lua, -1, "migrate") == LUA_TNIL) {
        return 0;
    }
    tl_script_push_entity(lua, call->entity);
    push_fields(lua, call, ~call->strays);
    if (call->strays != 0) {
        lua_createtable(lua, 0, 1);
        push_fields(lua, call, call->strays);
        lua_pushvalue(lua, keys_read);
        lua_pushcclosure(lua, read_stray, 2);
        lua_setfield(lua, -2, "__index");
        lua_setmetatable(lua, -2);
    }
    lua_call(lua, 2, 0);
    uint64_t strays = call->strays;
    TL_EACH_BIT (field, strays) {
        if (lua_getfield(lua, keys_read, call->was->fields[field].name) != LUA_TNIL) {
            call->strays &= ~TL_BIT(field);
        }
        lua_pop(lua, 1);
    }
    return 0;
}

static void on_migrate(void *game, tl_world *world, tl_entity entity, const tl_shape *was,
                       const tl_value *values, uint64_t *strays) {
    (void)world;
    tl_script_migrant call = {entity, was, values, *strays};
    tl_script_run(game, tl_script_label(game, TL_STORE_HOOKS, (tl_label){"on", "migrate"}),
                  tl_script_call_migration, &call);
    *strays = call.strays;
}

static bool is_stationary(void *game, int kind) {
    return tl_script_is_stationary(game, kind);
}

typedef struct timer_search {
    const char *name;
    bool is_lacking;
} timer_search;

static int find_timer(lua_State *lua) {
    timer_search *search = lua_touserdata(lua, 1);
    tl_script_push_store(lua, TL_STORE_TIMERS);
    search->is_lacking = lua_getfield(lua, -1, search->name) == LUA_TNIL;
    return 0;
}

static bool lacks_timer(void *game, const char *name) {
    timer_search search = {name, false};
    (void)tl_script_protect(game, 0, find_timer, &search);
    return search.is_lacking;
}

// ---- The whole

tl_status tl_script_attach_scene(tl_game *game, tl_error *error) {
    tl_scene_rules rules = {.context = game,
                            .types = game->scenes.types.items,
                            .type_count = game->scenes.types.count,
                            .depart = on_depart,
                            .arrive = on_arrive,
                            .stay = on_stay,
                            .message = on_message,
                            .bounce = on_bounce,
                            .migrate = on_migrate,
                            .reclaim = on_reclaim,
                            .is_stationary = is_stationary,
                            .lacks_timer = lacks_timer};
    return tl_scene_set_rules(game->world, &rules, error);
}

static int call_start(lua_State *lua) {
    tl_scene_info info = tl_scene_describe(tl_script_world(lua));
    tl_script_push_store(lua, TL_STORE_SCENE_TYPES);
    if (lua_getfield(lua, -1, info.type) == LUA_TFUNCTION) {
        push_data(lua, lua_touserdata(lua, 1));
        lua_call(lua, 1, 0);
    }
    return 0;
}

tl_status tl_script_start_scene(tl_game *game, const tl_scene_birth *birth, tl_error *error) {
    tl_message start;
    TL_TRY(tl_scene_begin(game->world, birth, &start, error));
    tl_savepoint savepoint = tl_undo_begin(game->world);
    tl_status status = tl_script_run_unlogged(game, TL_LOADING_BUDGETS, call_start, &start, error);
    if (tl_undo_end(game->world, savepoint, status) != TL_OK && start.by_client) {
        tl_script_log_failure(game); // which may tell of files, so the client does not get it
        return TL_FAIL(error, status, "the game's script failed");
    }
    tl_data_forget(game->world, (tl_holder){TL_HELD_BY_MESSAGE, 0});
    return status;
}
