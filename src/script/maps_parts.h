// What the parts of tellus.maps share. To a script a map is plain tables, and its methods find the
// map that they were made from on a shelf, which Lua's registry keeps.
#ifndef TL_SCRIPT_MAPS_PARTS_H
#define TL_SCRIPT_MAPS_PARTS_H

#include "maps/map.h"
#include "script/maps.h"

// The map whose method is running, which is its first argument.
const tl_tiled_map *tl_script_to_map(lua_State *lua, const char *method);

// Pushes the table that was made from a map, or from one of its tilesets, tiles, layers or objects.
void tl_script_push_map_part(lua_State *lua, const json_t *part);

// Pushes the first object whose id or name is at `key`, an index from the bottom; or nil.
void tl_script_push_map_object(lua_State *lua, const tl_tiled_map *map, int key);

// Raises if no layer has this name or path.
void tl_script_check_layer(lua_State *lua, const tl_tiled_map *map, const char *name);

// Sets the methods in the table under the top of the stack, and pops the table `tellus`, which
// becomes their upvalue.
void tl_script_add_map_methods(lua_State *lua);

#endif
