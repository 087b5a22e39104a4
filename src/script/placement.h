// Structures as far as they need no factory: their objects, and where a script would put one.
#ifndef TL_SCRIPT_PLACEMENT_H
#define TL_SCRIPT_PLACEMENT_H

#include "script/script.h"

#define TL_STRUCTURE_CLASS "structure"
#define TL_SETUP_KEYS "recipe", "item", "right_item", "input", "output", "exit"

extern const char *const tl_script_directions[]; // by tl_direction

// A structure's object holds on to its entity's, and lives exactly as long.
void tl_script_push_structure_of(lua_State *lua, tl_entity entity);
tl_entity tl_script_structure_entity(lua_State *lua, int index, const char *what); // 0 if removed

tl_direction tl_script_to_direction(lua_State *lua, int index);

// Reads the argument of tellus.items.build, but for its type and setup. Returns the type's index.
int tl_script_read_placement(lua_State *lua, tl_build *order);

#endif
