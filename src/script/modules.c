// require, for the files of the game's own folder.
#include "script/sandbox.h"

#include "script/parcel.h"

#include <string.h>

// "rules.combat" and "rules/combat" are both rules/combat.lua.
static const char *push_path(lua_State *lua, const char *name) {
    const char *stem = luaL_gsub(lua, name, ".", "/");
    size_t size = strlen(stem);
    if (size == 0 || size > TL_MAX_MODULE_NAME || stem[0] == '/' || stem[size - 1] == '/' ||
        strstr(stem, "//") != NULL || strchr(stem, '\\') != NULL) {
        tl_script_raise(lua,
                        "'%.80s' is no module's name: write \"rules.combat\" for "
                        "rules/combat.lua in the game's folder",
                        name);
    }
    return lua_pushfstring(lua, "%s.lua", stem);
}

void tl_script_note_file(lua_State *lua, const char *path) {
    tl_script_push_store(lua, TL_STORE_FILES);
    lua_pushvalue(lua, -2);
    lua_pushstring(lua, path);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
}

static void push_module(lua_State *lua, const char *name, const char *path) {
    const tl_game_options *options = tl_script_game(lua)->options;
    tl_error error = {.message = "this game has no other files"};
    tl_bytes source = {0};
    if (options->read == NULL || options->read(options->files, path, &source, &error) != TL_OK) {
        const char *ending = strstr(name, ".lua");
        tl_script_raise(lua, "cannot require '%s': %s%s", name, error.message,
                        ending != NULL && ending[4] == '\0' ? " (leave out the .lua)" : "");
    }
    tl_bundle_add(tl_script_game(lua), path, source);
    const char *slash = strrchr(options->name, '/');
    lua_pushlstring(lua, options->name, slash != NULL ? (size_t)(slash + 1 - options->name) : 0);
    lua_pushstring(lua, path);
    lua_concat(lua, 2);
    tl_script_compile(lua, lua_tostring(lua, -1), source);
    tl_script_note_file(lua, path);
}

// The upvalue is the chain of files that are loading, each between backslashes, which no path has.
static void check_for_cycle(lua_State *lua, const char *path) {
    const char *chain = lua_tostring(lua, lua_upvalueindex(1));
    const char *cycle = strstr(chain, lua_pushfstring(lua, "\\%s\\", path));
    if (cycle != NULL) {
        tl_script_raise(lua, "modules require each other in a cycle: %s%s",
                        luaL_gsub(lua, cycle + 1, "\\", " -> "), path);
    }
}

// Pushes what the module returns. The chain is restored even if it fails.
static void run_module(lua_State *lua, const char *name, const char *path) {
    check_for_cycle(lua, path);
    lua_pushvalue(lua, lua_upvalueindex(1));
    int chain = lua_gettop(lua);
    push_module(lua, name, path);
    lua_pushstring(lua, name);
    lua_pushfstring(lua, "%s%s\\", lua_tostring(lua, chain), path);
    lua_replace(lua, lua_upvalueindex(1));
    int status = lua_pcall(lua, 1, 1, 0);
    lua_copy(lua, chain, lua_upvalueindex(1));
    if (status != LUA_OK) {
        lua_error(lua);
    }
}

// A client has loaded every shared file by the time that a handler runs.
static bool is_unshared(lua_State *lua, const char *path) {
    const tl_game_options *options = tl_script_game(lua)->options;
    if (options == NULL) {
        return true;
    }
    tl_script_charge(lua, TL_MAX_SHARED_FILES); // which the search may go through
    return options->read(options->files, path, &(tl_bytes){0}, NULL) != TL_OK;
}

static int require(lua_State *lua) {
    const char *name = tl_script_name(lua, 1, "the name of a module");
    tl_script_charge(lua, strlen(name));
    const char *path = push_path(lua, name);
    tl_script_push_store(lua, TL_STORE_MODULES);
    int modules = lua_gettop(lua);
    if (lua_getfield(lua, modules, path) != LUA_TNIL) {
        return 1;
    }
    if (tl_script_game(lua)->predicting && is_unshared(lua, path)) {
        tl_script_push_stand_in(lua, lua_pushfstring(lua, "the unshared file %s", path));
        return 1;
    }
    if (tl_script_game(lua)->world != NULL) {
        tl_script_raise(lua, "require '%s' at the top level first: a handler loads no file", name);
    }
    run_module(lua, name, path);
    if (lua_isnil(lua, -1)) {
        lua_pushboolean(lua, true);
    }
    lua_pushvalue(lua, -1);
    lua_setfield(lua, modules, path);
    return 1;
}

void tl_script_open_modules(lua_State *lua) {
    lua_pushliteral(lua, "\\" TL_MAIN_FILE "\\");
    lua_pushcclosure(lua, require, 1);
    lua_setglobal(lua, "require");
}
