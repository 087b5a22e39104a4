// Loading a parcel of shared files on a client, and running their predicted commands.
#include "script/guess_parts.h"

#include "base/memory.h"
#include "script/parcel.h"

#include <string.h>

// ---- The parcel, which comes from a server and so is trusted in nothing

static bool has_type(const tl_schema *schema, int kind, int type) {
    const tl_shape *shape = tl_schema_shape(schema, TL_KIND, kind);
    return shape != NULL && shape->field_count > 0 && shape->fields[0].type.tag == TL_ENUM &&
           (uint32_t)type < shape->fields[0].type.limit;
}

static void read_outlines(tl_guesser *self, tl_reader *reader) {
    self->outline_count = (int)tl_read_count(reader, TL_MAX_STRUCTURE_TYPES);
    for (int type = 0; type < self->outline_count; type++) {
        tl_outline *outline = &self->outlines[type];
        outline->kind = (int)tl_read_count(reader, TL_MAX_SHAPES);
        outline->width = (int)tl_read_count(reader, TL_MAX_FOOTPRINT);
        outline->height = (int)tl_read_count(reader, TL_MAX_FOOTPRINT);
        tl_expect(reader, has_type(self->game.schema, outline->kind, type));
    }
}

typedef struct shared_file {
    char path[TL_MAX_FILE_PATH + 1];
    tl_bytes source;
} shared_file;

static bool read_file(tl_reader *reader, shared_file *file) {
    if (!tl_read_flag(reader)) {
        return false;
    }
    tl_read_text(reader, file->path, TL_MAX_FILE_PATH);
    file->source = tl_read_aligned(reader);
    const char *ending = reader->failed ? NULL : strchr(file->path, '.');
    return tl_expect(reader, ending != NULL && strcmp(ending, ".lua") == 0);
}

// Leaves the reader at the first file.
static tl_status open_parcel(tl_guesser *self, tl_reader *reader, tl_error *error) {
    if (tl_read(reader, 8) != TL_PARCEL_VERSION) {
        return TL_FAIL(error, TL_MALFORMED,
                       "the server shares no Lua, or none that this version of the client reads");
    }
    read_outlines(self, reader);
    tl_reader rest = *reader;
    shared_file file;
    for (int count = 1; read_file(&rest, &file); count++) {
        tl_expect(&rest, count <= TL_MAX_SHARED_FILES);
    }
    return tl_expect_end(&rest)
               ? TL_OK
               : TL_FAIL(error, TL_MALFORMED, "the scripts that the server shares are damaged");
}

// `files` is a reader at the first.
static tl_status find_file(void *files, const char *path, tl_bytes *source, tl_error *error) {
    tl_reader reader = *(const tl_reader *)files;
    for (shared_file file; read_file(&reader, &file);) {
        if (strcmp(file.path, path) == 0) {
            *source = file.source;
            return TL_OK;
        }
    }
    return TL_FAIL(error, TL_NOT_FOUND, "%s is not shared", path);
}

// ---- Declarations. The schema has come from the server, so only predicted handlers are wanted.

void tl_guess_add_absent(lua_State *lua, const char *prefix, const char *const *names) {
    for (const char *const *name = names; *name != NULL; name++) {
        tl_script_push_stand_in(lua, lua_pushfstring(lua, "%s.%s", prefix, *name));
        lua_setfield(lua, -3, *name);
        lua_pop(lua, 1);
    }
}

static int declare_command(lua_State *lua) {
    tl_script_check_loading(lua, "tellus.command");
    const tl_schema *schema = tl_script_game(lua)->schema;
    int command = tl_schema_find(schema, TL_COMMAND, tl_script_name(lua, 1, "the name"));
    lua_settop(lua, 3);
    if (command >= 0 && tl_schema_manner(schema, TL_COMMAND, command).predicted) {
        tl_script_push_store(lua, TL_STORE_COMMANDS);
        lua_pushvalue(lua, 3);
        lua_rawseti(lua, -2, command);
    }
    return 0;
}

static void open_api(lua_State *lua) {
    static const char *const absent[] = {
        "shared",     "game",    "kind",       "event",  "on",         "timer",       "migrate",
        "rewind",     "seen",    "seen_tick",  "bool",   "int",        "fixed",       "angle",
        "enum",       "string",  "entity",     "list",   "map",        "maps",        "host",
        "reply",      "backend", "request",    "player", "player_of",  "json",        "scene",
        "scene_type", "message", "stationary", "send",   "open_scene", "close_scene", NULL,
    };
    tl_script_begin_api(lua);
    tl_guess_add_absent(lua, "tellus", absent);
    lua_pushcfunction(lua, declare_command);
    lua_setfield(lua, -2, "command");
    tl_guess_open_items(lua);
    tl_script_publish_api(lua);
    for (int kind = 0; kind < tl_schema_count(tl_script_game(lua)->schema, TL_KIND); kind++) {
        tl_script_add_members(lua, kind);
    }
}

// ---- Loading

// The argument is a reader at the first file. One that another has required is not run again.
static int run_files(lua_State *lua) {
    tl_reader reader = *(const tl_reader *)lua_touserdata(lua, 1);
    open_api(lua);
    lua_getglobal(lua, "require"); // now, since a script may replace it
    int require = lua_gettop(lua);
    for (shared_file file; read_file(&reader, &file); lua_settop(lua, require)) {
        if (strcmp(file.path, TL_MAIN_FILE) == 0) {
            tl_script_compile(lua, file.path, file.source);
            lua_call(lua, 0, 0);
        } else {
            lua_pushvalue(lua, require);
            lua_pushlstring(lua, file.path, strcspn(file.path, "."));
            lua_call(lua, 1, 0);
        }
    }
    return 0;
}

static tl_status load(tl_guesser *self, tl_bytes shared, tl_game_options options, tl_error *error) {
    tl_game *game = &self->game;
    tl_reader reader = {.bytes = shared};
    TL_TRY(open_parcel(self, &reader, error));
    options.budget = options.budget != 0 ? options.budget : TL_DEFAULT_CLIENT_BUDGET;
    options.megabytes = options.megabytes != 0 ? options.megabytes : TL_DEFAULT_CLIENT_MEGABYTES;
    options.name = TL_MAIN_FILE;
    options.read = find_file;
    options.files = &reader;
    game->log = options.log;
    game->context = options.context;
    if (!tl_script_create_state(game, &options)) {
        return TL_OUT_OF_MEMORY(error);
    }
    game->options = &options;
    tl_status status = tl_script_run_unlogged(game, TL_LOADING_BUDGETS, run_files, &reader, error);
    game->options = NULL;
    return status;
}

tl_guesser *tl_guesser_create(tl_world *world, tl_bytes shared, const tl_game_options *options,
                              tl_error *error) {
    tl_guesser *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->game.predicting = true;
    self->game.schema = (tl_schema *)tl_world_schema(world); // which nothing here changes
    if (load(self, shared, options != NULL ? *options : (tl_game_options){0}, error) != TL_OK) {
        tl_guesser_destroy(self);
        return NULL;
    }
    self->game.world = world;
    self->game.in_command = true;
    return self;
}

void tl_guesser_destroy(tl_guesser *guesser) {
    if (guesser != NULL) {
        tl_script_destroy_state(&guesser->game);
        tl_free(NULL, guesser);
    }
}

// ---- Running

typedef struct request {
    tl_player player;
    int command;
    const tl_value *args;
} request;

static int call_command(lua_State *lua) {
    const request *call = lua_touserdata(lua, 1);
    tl_script_push_store(lua, TL_STORE_COMMANDS);
    if (lua_rawgeti(lua, -1, call->command) == LUA_TNIL) {
        tl_script_need_server(lua, "a handler that the shared files do not declare on a client");
    }
    tl_script_call_command(lua, call->player, call->command, call->args);
    return 0;
}

tl_guess_outcome tl_guesser_run(tl_guesser *guesser, tl_player player, int command,
                                const tl_value *args, const char **message) {
    tl_game *game = &guesser->game;
    *message = tl_script_protect(game, 1, call_command, &(request){player, command, args});
    if (*message == NULL) {
        return TL_GUESS_WHOLE;
    }
    if (*message == game->refusal.message) {
        return TL_GUESS_REFUSED;
    }
    if (game->budget.needs_server) {
        return TL_GUESS_STOPPED;
    }
    tl_script_log_failure(game);
    return TL_GUESS_FAILED;
}
