// What the parts of the sandbox share, and the bindings do not need.
#ifndef TL_SCRIPT_SANDBOX_H
#define TL_SCRIPT_SANDBOX_H

#include "script/script.h"

enum {
    TL_BYTES_PER_STEP = 16, // of a string that is copied or scanned
};

#define TL_MAIN_FILE "main.lua" // to `require` and to clients, whatever its real name

// ---- rules.c

// Every use of Lua that can raise goes through here. Returns NULL, or a message that lasts until
// the next call: the game's failure, or its refusal.
const char *tl_script_protect(tl_game *game, int budgets, lua_CFunction function,
                              const void *argument);
tl_status tl_script_run_unlogged(tl_game *game, int budgets, lua_CFunction function,
                                 const void *argument, tl_error *error);

// Leaves the handler on the stack, and the first two values that it returned.
void tl_script_call_command(lua_State *lua, tl_player player, int command, const tl_value *args);

// Makes the stores, and pushes the table `tellus` with all that both sides have.
void tl_script_begin_api(lua_State *lua);

// ---- modules.c

// The function on top of the stack is the top level of this file.
void tl_script_note_file(lua_State *lua, const char *path);

// ---- budget.c

// Makes the game's Lua state, with the limits in `options`. False if memory ran out.
bool tl_script_create_state(tl_game *game, const tl_game_options *options);
void tl_script_destroy_state(tl_game *game);

// Ends the handler for good, as a limit does.
_Noreturn void tl_script_stop(lua_State *lua, const char *message);

// Starts a handler with this many budgets. With none, there is no limit on its steps.
void tl_script_begin_budget(tl_game *game, int budgets);

// True if the handler is past a limit, which game->failure then names. Nothing may catch that.
bool tl_script_is_stopped(tl_game *game, int status);

// Runs a library function that may ask for much memory at once. Lua calls no message handler when
// it is refused, so this notes the script's line beforehand.
int tl_script_build_string(lua_State *lua, lua_CFunction function);

// ---- failure.c

// The message handler of a protected call: writes game->failure, with file, line and callers.
int tl_script_note_error(lua_State *lua);
void tl_script_note_failure(lua_State *lua, const char *message);

// Counts game->failure, and logs it unless it has been logged recently.
void tl_script_log_failure(tl_game *game);

// ---- library.c

// Replaces functions of a global table, or removes those that are NULL. Each gets the original as
// its upvalue, which tl_script_call_original runs on the current stack.
void tl_script_replace(lua_State *lua, const char *library, const luaL_Reg *functions);
int tl_script_call_original(lua_State *lua);

// Pops the finished table of the API, and makes the global `tellus` a read-only view of it.
void tl_script_publish_api(lua_State *lua);

// ---- order.c

// As `#` on any value, and so through __len.
int tl_script_length_operator(lua_State *lua);

// Forgets the loops over `next` that a handler left unfinished.
void tl_script_forget_loops(tl_game *game);

// ---- maths.c

int tl_script_power_operator(lua_State *lua);

// ---- operators.c

// Pushes a function that runs the source, whose `^` and `#` are the same on every machine.
void tl_script_compile(lua_State *lua, const char *name, tl_bytes source);

// ---- unsaved.c

// Remembers every variable that the handlers can reach, as it is now.
void tl_script_watch_variables(lua_State *lua);

// Compares about `effort` values with what was remembered, going on from where it last stopped,
// or all of them if `effort` is zero.
void tl_script_check_variables(lua_State *lua, int effort);

// ---- player.c

// Has the object at `index` stand for another player from now on, or with zero for none.
void tl_script_renumber_player(lua_State *lua, int index, tl_player player);

// ---- expecting.c

// Adds its part to a test's table `t`, which is on top of the stack.
void tl_script_open_expecting(lua_State *lua);

// ---- Each of these replaces its part of the standard library.

void tl_script_open_budget(lua_State *lua);
void tl_script_open_order(lua_State *lua);
void tl_script_open_tables(lua_State *lua);
void tl_script_open_strings(lua_State *lua);
void tl_script_open_search(lua_State *lua);
void tl_script_open_maths(lua_State *lua);
void tl_script_open_modules(lua_State *lua);

#endif
