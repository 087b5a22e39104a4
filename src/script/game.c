// Loading a script, and running its handlers as the rules of a world.
#include "script/sandbox.h"

#include "base/memory.h"
#include "script/bundle.h"
#include "script/maps.h"
#include "script/outside.h"
#include "script/scene.h"
#include "world/journal.h"
#include "world/schema.h"
#include "world/timer.h"
#include "world/undo.h"
#include "world/world.h"

#include <tellus/rewind.h>

#include <stdio.h>
#include <string.h>

enum {
    CHECKS_PER_TICK = 256,      // of the script's variables
    TICKS_PER_SCENE_CHECK = 16, // but for main, since it is much of what a small scene's tick costs
};

// The first argument of a protected function.
typedef struct request {
    tl_hook hook;
    tl_player player;
    int command;
    const tl_value *args;
} request;

static const tl_label unobserved = {0};

// These two run outside a protected call, so they allocate nothing.
tl_label tl_script_hook_label(tl_game *game, tl_hook hook, const char *name) {
    tl_script_push_store(game->lua, TL_STORE_HOOKS);
    bool found = lua_rawgeti(game->lua, -1, hook) != LUA_TNIL;
    lua_pop(game->lua, 2);
    return found ? (tl_label){"on", name} : unobserved;
}

tl_label tl_script_label(tl_game *game, tl_script_store store, tl_label label) {
    lua_State *lua = game->lua;
    int top = lua_gettop(lua);
    bool found = false;
    tl_script_push_store(lua, store);
    for (lua_pushnil(lua); !found && lua_next(lua, top + 1) != 0; lua_pop(lua, 1)) {
        found = lua_type(lua, -2) == LUA_TSTRING && strcmp(lua_tostring(lua, -2), label.name) == 0;
    }
    lua_settop(lua, top);
    return found ? label : unobserved;
}

static const char *run_observed(tl_game *game, tl_label label, lua_CFunction function,
                                const void *argument) {
    const tl_observer *observer = game->world != NULL ? &game->world->observer : NULL;
    if (observer == NULL || observer->begin_handler == NULL || label.name == NULL) {
        return tl_script_protect(game, 1, function, argument);
    }
    observer->begin_handler(observer->context, label);
    const char *failure = tl_script_protect(game, 1, function, argument);
    observer->end_handler(observer->context);
    return failure;
}

// For a handler that is a rule of the world. Where it meets a limit may differ between builds and
// machines, so that goes in the journal, and a replay does not run it at all.
static const char *run_rule(tl_game *game, tl_label label, lua_CFunction function,
                            const void *argument) {
    if (game->world != NULL && tl_world_was_stopped(game->world)) {
        (void)snprintf(game->failure, sizeof game->failure, "a handler ran into a limit here");
        return game->failure;
    }
    const char *failure = run_observed(game, label, function, argument);
    if (game->world != NULL && game->budget.stopped) {
        tl_world_note_stopped(game->world);
    }
    return failure;
}

bool tl_script_run(tl_game *game, tl_label label, lua_CFunction function, const void *argument) {
    if (run_rule(game, label, function, argument) == NULL) {
        return true;
    }
    tl_script_log_failure(game);
    tl_world_fail(game->world);
    return false;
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
    tl_script_call_command(lua, call->player, call->command, call->args);
    tl_script_reply(lua, call->command);
    return 0;
}

static void run_hook(tl_game *game, tl_hook hook, tl_player player) {
    static const char *const names[TL_HOOK_COUNT] = {
        [TL_HOOK_JOIN] = "join", [TL_HOOK_LEAVE] = "leave", [TL_HOOK_TICK] = "tick"};
    tl_script_run(game, tl_script_hook_label(game, hook, names[hook]), call_hook,
                  &(request){.hook = hook, .player = player});
}

static int check_variables(lua_State *lua) {
    tl_script_check_variables(lua, *(const int *)lua_touserdata(lua, 1));
    return 0;
}

static void look_for_unsaved(tl_game *game, int effort) {
    if (tl_script_protect(game, 0, check_variables, &effort) != NULL) {
        tl_script_log_failure(game);
    }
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
    run_hook(context, TL_HOOK_TICK, 0);
    if (tl_world_tick(world) % TICKS_PER_SCENE_CHECK == 0 || tl_scene_describe(world).uid == 0) {
        look_for_unsaved(context, CHECKS_PER_TICK);
    }
}

static void on_timer(void *context, tl_world *world, const tl_timer_call *call) {
    (void)world;
    tl_script_run(context, (tl_label){"timer", call->name}, tl_script_call_timer, call);
}

static const char *on_command(void *context, tl_world *world, tl_player player, int command,
                              const tl_value *args) {
    (void)world;
    tl_game *game = context;
    game->in_command = true;
    tl_label label = {"command", tl_schema_shape(game->schema, TL_COMMAND, command)->name};
    const char *failure = run_rule(game, label, call_command,
                                   &(request){.player = player, .command = command, .args = args});
    game->in_command = false;
    if (failure == NULL || failure == game->refusal.message) {
        return failure;
    }
    // The message may tell of files and hidden fields, so the player does not get it.
    tl_script_log_failure(game);
    return "the game's script failed";
}

static void on_reply(void *context, tl_world *world, const tl_reply *reply) {
    (void)world;
    tl_label label = tl_script_label(context, TL_STORE_REPLIES, (tl_label){"reply", reply->name});
    tl_script_run(context, label, tl_script_call_reply, reply);
}

static tl_status on_call(void *context, tl_world *world, const tl_call *call, tl_error *error) {
    (void)world;
    tl_game *game = context;
    tl_backend_call backend = {call, TL_REFUSED};
    game->in_command = true;
    tl_label label = tl_script_label(game, TL_STORE_BACKEND, (tl_label){"backend", call->name});
    const char *failure = run_rule(game, label, tl_script_call_backend, &backend);
    game->in_command = false;
    if (failure == NULL) {
        return TL_OK;
    }
    if (failure == game->refusal.message) {
        return TL_FAIL(error, backend.refused_as, "%s", failure);
    }
    tl_script_log_failure(game);
    return TL_FAIL(error, TL_INVALID, "the game's script failed");
}

static void open_api(lua_State *lua) {
    tl_script_begin_api(lua);
    tl_script_open_types(lua);
    tl_script_open_declarations(lua);
    tl_script_open_sharing(lua);
    tl_script_open_items(lua);
    tl_script_open_rewind(lua);
    tl_script_open_maps(lua);
    tl_script_open_outside(lua);
    tl_script_open_scenes(lua);
    tl_script_publish_api(lua);
}

static int watch_variables(lua_State *lua) {
    tl_script_watch_variables(lua);
    return 0;
}

static int declare(lua_State *lua) {
    const tl_game_options *options = tl_script_game(lua)->options;
    open_api(lua);
    tl_script_compile(lua, options->name, options->source);
    tl_script_note_file(lua, TL_MAIN_FILE);
    lua_call(lua, 0, 0);
    tl_script_schema(lua);
    tl_script_pack_shared(lua);
    return 0;
}

static tl_status run_top_level(tl_game *game, const tl_game_options *options, tl_error *error) {
    game->log = options->log;
    game->log_trouble = options->log_trouble;
    game->context = options->context;
    if (!tl_script_create_state(game, options)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_bundle_begin(game, options);
    game->options = options;
    tl_status status = tl_script_run_unlogged(game, TL_LOADING_BUDGETS, declare, NULL, error);
    game->options = NULL;
    if (game->bundle.failed || game->shared.failed) {
        return TL_OUT_OF_MEMORY(error);
    }
    return status == TL_OK ? tl_script_run_unlogged(game, 0, watch_variables, NULL, error) : status;
}

// A game with its schema and handlers, but no world yet.
static tl_game *load(const tl_game_options *options, tl_error *error) {
    tl_game *game = tl_allocate(&(tl_allocator){0}, 1, sizeof *game);
    if (game == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    if (run_top_level(game, options, error) != TL_OK) {
        tl_game_destroy(game);
        return NULL;
    }
    return game;
}

static tl_game_options with_defaults(const tl_game_options *options) {
    tl_game_options chosen = options != NULL ? *options : (tl_game_options){0};
    chosen.name = chosen.name != NULL ? chosen.name : "main.lua";
    return chosen;
}

static tl_rules rules_of(tl_game *game) {
    return (tl_rules){.context = game,
                      .join = on_join,
                      .leave = on_leave,
                      .tick = on_tick,
                      .command = on_command,
                      .timer = on_timer,
                      .reply = on_reply,
                      .call = on_call};
}

tl_game *tl_game_create_blank(const tl_game_options *options, tl_error *error) {
    tl_game_options chosen = with_defaults(options);
    tl_game *game = load(&chosen, error);
    if (game == NULL) {
        return NULL;
    }
    tl_error cause;
    tl_world_options world = {.rules = rules_of(game), .seed = chosen.seed};
    game->world = tl_world_create(game->schema, &world, &cause);
    if (game->world == NULL || tl_script_attach_factory(game, &cause) != TL_OK ||
        tl_script_attach_rewind(game, NULL, &cause) != TL_OK ||
        tl_script_attach_maps(game, NULL, &cause) != TL_OK ||
        tl_script_attach_scene(game, &cause) != TL_OK ||
        tl_world_share(game->world, tl_game_shared(game), &cause) != TL_OK) {
        tl_error_set(error, TL_INVALID, "%s: %s", chosen.name, cause.message);
        tl_game_destroy(game);
        return NULL;
    }
    return game;
}

// A transaction like any other handler's, so that tables which it replaces stay readable.
static tl_status start(tl_game *game, const tl_scene_birth *birth, tl_error *error) {
    if (birth->name != NULL && strcmp(birth->name, TL_MAIN_SCENE) != 0) {
        return tl_script_start_scene(game, birth, error);
    }
    tl_savepoint savepoint = tl_undo_begin(game->world);
    request call = {.hook = TL_HOOK_START};
    tl_status status = tl_script_run_unlogged(game, TL_LOADING_BUDGETS, call_hook, &call, error);
    return tl_undo_end(game->world, savepoint, status);
}

tl_game *tl_game_create(const tl_game_options *options, tl_error *error) {
    tl_game *game = tl_game_create_blank(options, error);
    tl_scene_birth birth = with_defaults(options).scene;
    if (game != NULL && start(game, &birth, error) != TL_OK) {
        tl_game_destroy(game);
        return NULL;
    }
    return game;
}

// Whether a timer ends with its entity, because the script no longer declares the kind.
static bool is_doomed(const tl_game *heir, const tl_world *world, tl_timer_call timer) {
    const tl_shape *kind =
        tl_schema_shape(tl_world_schema(world), TL_KIND, tl_entity_kind(world, timer.entity));
    return kind != NULL && tl_schema_find(heir->schema, TL_KIND, kind->name) < 0;
}

// The argument is the world.
static int check_timers(lua_State *lua) {
    const tl_world *world = lua_touserdata(lua, 1);
    tl_script_push_store(lua, TL_STORE_TIMERS);
    tl_timer_call timer;
    for (size_t i = 0; (timer = tl_timers_at(world, i)).name != NULL; i++) {
        if (lua_getfield(lua, -1, timer.name) == LUA_TNIL &&
            !is_doomed(tl_script_game(lua), world, timer)) {
            tl_script_raise(lua,
                            "a timer '%s' is running, but its handler is gone: keep one until "
                            "its timers have ended",
                            timer.name);
        }
        lua_pop(lua, 1);
    }
    return 0;
}

static const char *on_migrate(void *context, tl_world *world, tl_entity entity, const tl_shape *was,
                              const tl_value *values) {
    (void)world;
    if (tl_script_migrate_factory_entity(context, entity)) {
        return NULL;
    }
    return tl_script_protect(context, 1, tl_script_call_migration,
                             &(tl_script_migrant){entity, was, values, 0});
}

static void log_dropped(const tl_game *game, const char *kind, const char *field) {
    char line[2 * TL_MAX_NAME + 80];
    int size =
        field != NULL
            ? snprintf(line, sizeof line, "dropped the field %s.%s and its values", kind, field)
            : snprintf(line, sizeof line, "dropped the kind %s and its entities", kind);
    tl_script_log(game, line, (size_t)size);
}

// A name that is misspelt in a reload loses state for good, so say what went.
static void log_losses(const tl_game *heir, const tl_schema *former) {
    for (int kind = 0; kind < tl_schema_count(former, TL_KIND); kind++) {
        const tl_shape *was = tl_schema_shape(former, TL_KIND, kind);
        const tl_shape *is = tl_schema_shape(heir->schema, TL_KIND,
                                             tl_schema_find(heir->schema, TL_KIND, was->name));
        if (is == NULL) {
            log_dropped(heir, was->name, NULL);
        }
        for (int field = 0; is != NULL && field < was->field_count; field++) {
            if (tl_shape_find(is, was->fields[field].name) < 0) {
                log_dropped(heir, was->name, was->fields[field].name);
            }
        }
    }
}

static tl_status move_world(tl_game *heir, tl_game *game, tl_error *error) {
    tl_migration migration = {heir->schema, rules_of(heir), on_migrate};
    if (!tl_schema_equal(game->schema, heir->schema)) {
        TL_TRY(tl_world_migrate(game->world, &migration, error));
        log_losses(heir, game->schema);
        return TL_OK;
    }
    // Clients need notice nothing. The world points into its own copy, so that is the one to keep.
    TL_TRY(tl_world_set_rules(game->world, &migration.rules, error));
    tl_schema_destroy(heir->schema);
    heir->schema = game->schema;
    game->schema = NULL;
    return TL_OK;
}

// The reload can no longer be taken back, so clients are left with no rules rather than old ones.
static void share_again(tl_game *heir, const tl_game *former) {
    tl_error error;
    if (tl_script_attach_maps(heir, former, &error) != TL_OK) {
        tl_script_log(heir, error.message, strlen(error.message));
    }
    if (tl_world_share(heir->world, tl_game_shared(heir), &error) != TL_OK) {
        tl_script_log_error(heir, error.message);
        (void)tl_world_share(heir->world, (tl_bytes){0}, NULL);
    }
}

static tl_status take_over(tl_game *heir, tl_game *game, tl_error *error) {
    TL_TRY(tl_script_run_unlogged(heir, 0, check_timers, game->world, error));
    TL_TRY(tl_script_run_unlogged(heir, 0, tl_script_check_requests, game->world, error));
    TL_TRY(tl_script_inherit_factory(heir, game, error));
    tl_game_find_unsaved(game); // the last chance to say what is about to be lost
    heir->failures = game->failures;
    heir->world = game->world;
    (void)tl_script_attach_scene(heir, NULL);
    tl_status status = move_world(heir, game, error);
    (void)tl_script_attach_scene(status == TL_OK ? heir : game, NULL);
    if (status == TL_OK) {
        (void)tl_script_attach_factory(heir, NULL); // the schema is its own, and no rule is running
        (void)tl_script_attach_rewind(heir, game, NULL);
        share_again(heir, game);
    }
    tl_game *loser = status == TL_OK ? game : heir;
    loser->world = NULL;
    return status;
}

tl_status tl_game_take_over(tl_game **game, const tl_game_options *options, tl_error *error) {
    tl_game *running = *game;
    tl_game_options chosen = with_defaults(options);
    if (chosen.source.size == 0) { // a valid script, which would remove every entity
        return TL_FAIL(error, TL_INVALID, "%s is empty: save it again", chosen.name);
    }
    tl_game *heir = load(&chosen, error);
    if (heir == NULL) {
        return TL_INVALID;
    }
    tl_status status = take_over(heir, running, error);
    *game = status == TL_OK ? heir : running;
    tl_game_destroy(status == TL_OK ? running : heir);
    return status;
}

tl_status tl_game_reload(tl_game **game, const tl_game_options *options, tl_error *error) {
    const tl_game *running = *game;
    tl_game_options given = with_defaults(options);
    tl_game_options chosen = {
        .log = running->log,
        .log_trouble = running->log_trouble,
        .context = running->context,
        .clock = running->budget.clock,
    };
    tl_bytes bundle = tl_game_bundle(running);
    TL_TRY(tl_bundle_open(&bundle, &chosen, error));
    chosen.name = given.name;
    chosen.source = given.source;
    chosen.read = given.read;
    chosen.files = given.files;
    return tl_game_take_over(game, &chosen, error);
}

void tl_game_destroy(tl_game *game) {
    if (game == NULL) {
        return;
    }
    tl_world_destroy(game->world);
    tl_factory_destroy(game->items.factory);
    tl_rewind_destroy(game->rewinding.rewind);
    tl_schema_destroy(game->schema);
    tl_free(NULL, game->scenes.types.items);
    tl_writer_free(&game->bundle);
    tl_writer_free(&game->shared);
    tl_script_destroy_state(game);
    tl_free(&(tl_allocator){0}, game);
}

void tl_game_collect_garbage(tl_game *game) {
    lua_gc(game->lua, LUA_GCCOLLECT);
}

tl_world *tl_game_world(tl_game *game) {
    return game->world;
}

uint64_t tl_game_failures(const tl_game *game) {
    return game->failures;
}

uint32_t tl_game_find_unsaved(tl_game *game) {
    look_for_unsaved(game, 0);
    return game->watching.reported;
}

bool tl_game_has_unsaved(const tl_game *game) {
    return game->watching.reported > 0;
}
