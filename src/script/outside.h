// The outside in Lua: requests over HTTP, their replies, and the commands of a backend.
#ifndef TL_SCRIPT_OUTSIDE_H
#define TL_SCRIPT_OUTSIDE_H

#include "script/script.h"

#include <tellus/outside.h>

// ---- outside.c

// Adds its part to the table `tellus`, which is on top of the stack.
void tl_script_open_outside(lua_State *lua);

// Pushes the handler of a reply or of a backend's command, or raises.
void tl_script_push_outside_handler(lua_State *lua, tl_script_store store, const char *name);

// Adds `headers`, by their names in lower case, and `body` to the table on top of the stack.
void tl_script_add_http_parts(lua_State *lua, tl_bytes headers, tl_bytes body);

typedef struct tl_backend_call {
    const tl_call *call;
    tl_status refused_as; // if the game's refusal is raised
} tl_backend_call;

// For tl_script_protect, with a tl_reply, a tl_backend_call, and the world that is to be taken
// over.
int tl_script_call_reply(lua_State *lua);
int tl_script_call_backend(lua_State *lua);
int tl_script_check_requests(lua_State *lua);

// ---- outside_request.c

int tl_script_request(lua_State *lua);

// Pushes a message of http_message.h, with the `headers` and the `body` or `json` of a table of
// options.
tl_bytes tl_script_push_http_message(lua_State *lua, const char *first, int options);

// ---- outside_faking.c: for a test, with its arguments on the stack

int tl_script_list_requests(lua_State *lua);
void tl_script_fake_reply(lua_State *lua);
void tl_script_fake_backend(lua_State *lua);
int tl_script_push_backend_result(lua_State *lua); // after the tick

#endif
