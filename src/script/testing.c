// Running one case of a test file.
//
// A test shares the game's Lua state, so that it has the very entities and players that the rules
// have. It runs on a Lua thread of its own, which leaves the main one free for the handlers.
#include "script/testing.h"

#include "base/text.h"
#include "script/sandbox.h"
#include "script/scene_stage.h"

#include <stdio.h>

#define THREAD "test thread"
#define BODY "test body"

typedef struct trial {
    const tl_test_case *test;
    tl_test_result *result;
    lua_State *thread;
    int declared;
    tl_stage stage;
} trial;

static int declare_test(lua_State *lua) {
    trial *self = lua_touserdata(lua, lua_upvalueindex(1));
    if (self->result->count > 0) {
        tl_script_raise(lua, "tellus.test belongs at the top level of the file, not in a test");
    }
    const char *name = tl_script_name(lua, 1, "the test's name");
    if (!lua_isfunction(lua, 2)) {
        tl_script_raise_type(lua, 2, "the test", "a function");
    }
    if (self->declared++ == self->test->number) {
        snprintf(self->result->name, sizeof self->result->name, "%s", name);
        lua_settop(lua, 2);
        lua_setfield(lua, LUA_REGISTRYINDEX, BODY);
    }
    return 0;
}

static int no_such_tool(lua_State *lua) {
    const char *name = tl_script_push_text(lua, 2);
    tl_script_raise(lua, "there is no t.%s%s", name,
                    tl_script_suggest(lua, name, (tl_script_names){.table = 1}));
}

static int prepare(lua_State *lua) {
    static const luaL_Reg metamethods[] = {{"__index", no_such_tool}, {NULL, NULL}};
    trial *self = lua_touserdata(lua, 1);
    tl_script_add_class(lua, "tools", metamethods);
    luaL_getmetatable(lua, "api");
    lua_getfield(lua, -1, "__index");
    lua_pushlightuserdata(lua, self);
    lua_pushcclosure(lua, declare_test, 1);
    lua_setfield(lua, -2, "test");
    self->thread = lua_newthread(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, THREAD);
    return 0;
}

static int run_case(lua_State *lua) {
    trial *self = lua_touserdata(lua, 1);
    tl_script_compile(lua, self->test->file, self->test->source);
    lua_call(lua, 0, 0);
    if (self->test->number >= self->declared) {
        tl_script_raise(lua, "%s has no tests: declare one with tellus.test(name, function(t) end)",
                        self->test->file);
    }
    self->result->count = self->declared;
    lua_getfield(lua, LUA_REGISTRYINDEX, BODY);
    lua_newtable(lua);
    tl_script_open_acting(lua, &self->stage);
    tl_script_open_expecting(lua);
    luaL_setmetatable(lua, "tools");
    lua_call(lua, 1, 0);
    tl_script_check_copies(lua);
    return 0;
}

// Returns NULL, or what went wrong.
static const char *try_case(tl_game *game, trial *self) {
    if (!tl_script_run(game, (tl_label){"test", "prepare"}, prepare, self)) {
        return game->failure;
    }
    game->watching.count = 0; // what a test changes would be taken for the work of a handler
    lua_State *lua = self->thread;
    tl_script_begin_budget(game, 1);
    lua_pushcfunction(lua, tl_script_note_error);
    lua_pushcfunction(lua, run_case);
    lua_pushlightuserdata(lua, self);
    int status = lua_pcall(lua, 1, 0, 1);
    if (tl_script_is_stopped(game, status) || status == LUA_ERRRUN) {
        return game->failure;
    }
    if (status != LUA_OK) {
        return "the test raised an error that cannot be described";
    }
    tl_ensemble_faults others = tl_ensemble_get_faults(self->stage.ensemble);
    const char *elsewhere = others.failures > 0 ? others.first_failure : NULL;
    return game->failures > 0 ? game->first_failure : elsewhere; // which the test caught
}

void tl_game_test(tl_game *game, const tl_test_case *test, tl_test_result *result) {
    *result = (tl_test_result){0};
    trial self = {.test = test, .result = result};
    tl_error error;
    bool is_open = tl_stage_open(&self.stage, game, &error) == TL_OK;
    const char *failure = is_open ? try_case(game, &self) : error.message;
    if (failure != NULL) {
        snprintf(result->failure, sizeof result->failure, "%s",
                 failure[0] != '\0' ? failure : "the test raised an error with no message");
    }
    tl_stage_close(&self.stage);
    if (result->count == 0) {
        result->name[0] = '\0';
    }
    tl_text_make_printable(result->name);
    tl_text_make_printable(result->failure);
}
