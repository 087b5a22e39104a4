// The limits on a handler's steps and on a script's memory.
//
// Passing one stops the handler for good. From then on the hook raises before every instruction,
// so that a __close does nothing, and pcall and xpcall pass the error on.
#include "script/sandbox.h"

#include "world/undo.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PERIOD = 1000,        // instructions between calls of the hook, and steps between looks
    LONG_STRING = 1024,   // bytes; a shorter one is paid for by the instruction that makes it
    MAX_COLLECTIONS = 16, // forced on one handler, which would otherwise crawl along the limit
    STEPS_PER_CATCH = 20,
    REPLAY_ROOM = 4, // times the limits, since another build may count otherwise
};

// The time that a handler gets, which is many times what any ordinary steps need.
#define SPARE_SECONDS 1.0
#define SECONDS_PER_STEP 0.5e-6

static void on_count(lua_State *lua, lua_Debug *frame);

static void call_hook_every(lua_State *lua, int instructions) {
    lua_sethook(lua, on_count, LUA_MASKCOUNT, instructions);
}

static void describe_limit(const tl_budget *budget, char *text, size_t size) {
    if (budget->steps_left < 0) {
        snprintf(text, size,
                 "ran past the budget of %" PRId64 " steps: look for an endless loop, "
                 "or spread the work over ticks",
                 budget->steps_given);
    } else if (budget->late) {
        snprintf(text, size, "ran for too long: look for a loop over huge strings or tables");
    } else if (budget->glutted) {
        snprintf(text, size,
                 "wrote over %" PRIu64 " MB to the world: look for an endless loop, or build a "
                 "long list in a table and assign it once",
                 budget->memory_limit >> 20);
    } else {
        snprintf(text, size, "ran out of memory: a script may hold %" PRIu64 " MB",
                 budget->memory_limit >> 20);
    }
}

void tl_script_stop(lua_State *lua, const char *message) {
    tl_budget *budget = &tl_script_game(lua)->budget;
    if (!budget->stopped) {
        tl_script_note_failure(lua, message);
        budget->stopped = true;
        call_hook_every(lua, 1);
    }
    lua_pushboolean(lua, false); // any value that takes no memory
    lua_error(lua);
    abort(); // not reached
}

_Noreturn static void stop(lua_State *lua) {
    char message[160];
    describe_limit(&tl_script_game(lua)->budget, message, sizeof message);
    tl_script_stop(lua, message);
}

static bool is_late(tl_game *game) {
    tl_budget *budget = &game->budget;
    if (budget->clock == NULL) {
        return false;
    }
    double now = budget->clock(game->context);
    if (budget->deadline == 0) {
        budget->deadline = now + SPARE_SECONDS + SECONDS_PER_STEP * (double)budget->steps_given;
    }
    budget->late = now > budget->deadline;
    return budget->late;
}

// The clock is read here and not in the hook, since a library function can loop with no
// instruction.
void tl_script_charge(lua_State *lua, uint64_t steps) {
    tl_game *game = tl_script_game(lua);
    tl_budget *budget = &game->budget;
    bool affordable = budget->steps_left >= 0 && steps <= (uint64_t)budget->steps_left;
    if (budget->stopped || budget->starved) {
        stop(lua);
    }
    budget->steps_left = affordable ? budget->steps_left - (int64_t)steps : -1;
    if (!affordable) {
        stop(lua);
    }
    if (budget->steps_left <= budget->next_look) {
        budget->next_look = budget->steps_left - PERIOD;
        if (is_late(game)) {
            stop(lua);
        }
    }
}

static int64_t world_weight(const tl_game *game) {
    return game->world != NULL ? tl_undo_weight(game->world) : 0;
}

void tl_script_weigh_writes(lua_State *lua) {
    tl_game *game = tl_script_game(lua);
    if (world_weight(game) - game->budget.world_weight > (int64_t)game->budget.memory_limit) {
        game->budget.glutted = true;
        stop(lua);
    }
}

static void on_count(lua_State *lua, lua_Debug *frame) {
    (void)frame;
    tl_budget *budget = &tl_script_game(lua)->budget;
    tl_script_charge(lua, (uint64_t)lua_gethookcount(lua));
    if (budget->memory_used > budget->memory_limit) {
        lua_gc(lua, LUA_GCCOLLECT);
        if (budget->memory_used > budget->memory_limit || ++budget->collections > MAX_COLLECTIONS) {
            stop(lua);
        }
    }
    if (lua_gethookcount(lua) != PERIOD) { // setting a hook takes time for each call on the stack
        call_hook_every(lua, PERIOD);
    }
}

// Garbage counts as used, and cannot be collected from here. So up to twice the limit is granted,
// and the hook is called at once to see how much of it is held.
static void *reallocate(void *context, void *block, size_t old_size, size_t size) {
    tl_game *game = context;
    tl_budget *budget = &game->budget;
    size_t held = block != NULL ? old_size : 0; // for a new block, `old_size` is its type
    if (size == 0) {
        free(block);
        budget->memory_used -= held;
        return NULL;
    }
    bool allowed = size <= held || size - held <= 2 * budget->memory_limit - budget->memory_used;
    void *moved = allowed ? realloc(block, size) : NULL;
    if (moved != NULL) {
        budget->memory_used = budget->memory_used - held + size;
    } else {
        budget->starved = true;
    }
    if (moved != NULL && block == NULL && old_size == LUA_TSTRING && size >= LONG_STRING) {
        budget->steps_left -= (int64_t)(size / TL_BYTES_PER_STEP);
    }
    bool pressed =
        budget->starved || budget->steps_left < 0 || budget->memory_used > budget->memory_limit;
    if (pressed && game->lua != NULL && lua_gethookcount(game->lua) > 1) {
        call_hook_every(game->lua, 1);
    }
    return moved;
}

bool tl_script_create_state(tl_game *game, const tl_game_options *options) {
    uint64_t megabytes = options->megabytes != 0 ? options->megabytes : TL_DEFAULT_SCRIPT_MEGABYTES;
    game->budget.memory_limit = megabytes << 20;
    game->budget.steps = options->budget != 0 ? options->budget : TL_DEFAULT_BUDGET;
    game->budget.memory_limit *= options->replaying ? REPLAY_ROOM : 1;
    game->budget.steps *= options->replaying ? REPLAY_ROOM : 1;
    game->budget.clock = options->clock;
    game->lua = lua_newstate(reallocate, game);
    if (game->lua == NULL) {
        return false;
    }
    *(tl_game **)lua_getextraspace(game->lua) = game;
    return true;
}

void tl_script_destroy_state(tl_game *game) {
    lua_State *lua = game->lua;
    game->lua = NULL; // so that the allocator leaves it alone
    if (lua != NULL) {
        lua_close(lua);
    }
}

void tl_script_begin_budget(tl_game *game, int budgets) {
    tl_budget *budget = &game->budget;
    if (budget->stopped && !budget->needs_server) {
        lua_gc(game->lua, LUA_GCCOLLECT); // so that the next handler does not inherit the garbage
    }
    budget->steps_given = budgets > 0 ? budget->steps * budgets : INT64_MAX;
    budget->steps_left = budget->steps_given;
    budget->collections = 0;
    budget->world_weight = world_weight(game);
    budget->glutted = false;
    budget->deadline = 0;
    budget->next_look = budget->steps_left - PERIOD;
    budget->late = false;
    budget->builder.currentline = 0;
    budget->starved = false;
    budget->stopped = false;
    budget->needs_server = false;
    call_hook_every(game->lua, PERIOD);
}

int tl_script_build_string(lua_State *lua, lua_CFunction function) {
    lua_Debug *builder = &tl_script_game(lua)->budget.builder;
    if (lua_getstack(lua, 1, builder)) {
        lua_getinfo(lua, "Sl", builder);
    }
    int results = function(lua);
    builder->currentline = 0;
    return results;
}

bool tl_script_is_stopped(tl_game *game, int status) {
    tl_budget *budget = &game->budget;
    if (!budget->stopped && status != LUA_OK && budget->starved) {
        size_t used = 0;
        if (budget->builder.currentline > 0) {
            used =
                (size_t)snprintf(game->failure, TL_MAX_FAILURE,
                                 "%s:%d: ", budget->builder.short_src, budget->builder.currentline);
        }
        describe_limit(budget, game->failure + used, TL_MAX_FAILURE - used);
        budget->stopped = true;
    }
    return budget->stopped;
}

// The script's message handler is the upvalue. Lua would run it from within the hook, where no
// steps are counted.
static int handle_message(lua_State *lua) {
    if (!tl_script_game(lua)->budget.stopped) {
        lua_pushvalue(lua, lua_upvalueindex(1));
        lua_insert(lua, 1);
        lua_call(lua, 1, 1);
    }
    return 1;
}

static int call_and_catch(lua_State *lua) {
    tl_script_charge(lua, STEPS_PER_CATCH);
    int results = tl_script_call_original(lua);
    luaL_checkstack(lua, 1, NULL);
    tl_script_charge(lua, 0);
    return results;
}

static int call_and_handle(lua_State *lua) {
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    lua_pushvalue(lua, 2);
    lua_pushcclosure(lua, handle_message, 1);
    lua_replace(lua, 2);
    return call_and_catch(lua);
}

void tl_script_open_budget(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"pcall", call_and_catch}, {"xpcall", call_and_handle}, {NULL, NULL}};
    tl_script_replace(lua, LUA_GNAME, functions);
}
