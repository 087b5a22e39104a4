// tellus.maps, as the rest of the binding sees it. No client has it.
#ifndef TL_SCRIPT_MAPS_H
#define TL_SCRIPT_MAPS_H

#include "script/script.h"

// Adds it to the table `tellus`, which is on top of the stack.
void tl_script_open_maps(lua_State *lua);

// The last stage of a reload, or with no `former` of making a game: gives the world the scenery
// that the script shows, and starts a timer for each `changed` handler whose map is not as it was.
tl_status tl_script_attach_maps(tl_game *game, const tl_game *former, tl_error *error);

#endif
