// JSON for scripts. It is read straight into Lua's values and written straight from them, so its
// memory and its steps are the handler's, and no library's version can change a replay.
#ifndef TL_SCRIPT_JSON_H
#define TL_SCRIPT_JSON_H

#include "script/script.h"

enum {
    TL_MAX_JSON_DEPTH = 64,
    TL_STEPS_PER_JSON_VALUE = 8,
};

// Pushes the value; or, if this is not JSON, what is wrong with it, and returns false.
bool tl_script_decode_json(lua_State *lua, tl_bytes text);

// Pushes the value at `index` as a string of JSON, or raises. `what` names it in a message.
tl_bytes tl_script_encode_json(lua_State *lua, int index, const char *what);

// Adds tellus.json to the table on top of the stack.
void tl_script_open_json(lua_State *lua);

#endif
