// What the parts of tellus.items share.
#ifndef TL_SCRIPT_ITEMS_H
#define TL_SCRIPT_ITEMS_H

#include "script/script.h"
#include "world/undo.h"

#include <tellus/handler.h>

// ---- items_catalogue.c. Indices are absolute.

int tl_script_declare_catalogue(lua_State *lua);

// These raise if there is none of that name.
tl_item tl_script_to_item_type(lua_State *lua, int index);
tl_recipe tl_script_to_recipe(lua_State *lua, int index);
const tl_structure_type *tl_script_to_structure_type(lua_State *lua, int index);

// A name or a list of names.
tl_item_set tl_script_to_item_set(lua_State *lua, int index);

// Nil for zero.
void tl_script_push_item_type(lua_State *lua, tl_item item);

// ---- items_handler.c

int tl_script_declare_item_handler(lua_State *lua);

// One of the script's or of the engine's. Raises if there is none of that name.
const tl_handler *tl_script_to_item_handler(lua_State *lua, int index);

static inline bool tl_script_has_written(const tl_game *game, const tl_handler *handler) {
    return handler->context == game;
}

// Whatever moves items on a script's behalf goes between these two, and must not raise. If a
// handler in Lua fails meanwhile, the second undoes it all and raises that handler's error.
tl_savepoint tl_script_begin_moving(lua_State *lua);
void tl_script_end_moving(lua_State *lua, tl_savepoint savepoint);

// ---- items_structure.c

void tl_script_push_structure(lua_State *lua, const tl_structure *structure); // nil for NULL
void tl_script_open_structures(lua_State *lua); // into tellus.items, on top of the stack

// One that exists.
tl_structure *tl_script_to_structure(lua_State *lua, int index, const char *what);

// ---- items_moving.c

extern const luaL_Reg tl_script_moving_methods[];

// ---- items.c

// Raises unless there is one, and a handler is running.
tl_factory *tl_script_factory(lua_State *lua);

#endif
