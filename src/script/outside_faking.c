// A test stands in for the outside: it reads requests, replies to them, and is the backend.
#include "script/outside.h"

#include "script/http_message.h"
#include "script/json.h"

#include <string.h>

static void push_request(lua_State *lua, const tl_open_request *open) {
    tl_http_message message = {0};
    (void)tl_http_split(open->message, &message); // which tellus.request made
    const char *first = lua_pushlstring(lua, (const char *)message.first.data, message.first.size);
    size_t method_size = strcspn(first, " ");
    lua_createtable(lua, 0, 6);
    lua_pushinteger(lua, (lua_Integer)open->request);
    lua_setfield(lua, -2, "id");
    lua_pushstring(lua, open->to);
    lua_setfield(lua, -2, "host");
    lua_pushlstring(lua, first, method_size);
    lua_setfield(lua, -2, "method");
    lua_pushstring(lua, first + method_size + 1);
    lua_setfield(lua, -2, "url");
    tl_script_add_http_parts(lua, message.headers, message.body);
    lua_remove(lua, -2);
}

int tl_script_list_requests(lua_State *lua) {
    lua_newtable(lua);
    lua_Integer count = 0;
    for (tl_open_request open = {0}; tl_request_next(tl_script_world(lua), open.request, &open);) {
        push_request(lua, &open);
        lua_rawseti(lua, -2, ++count);
    }
    return 1;
}

static tl_fate to_failure(lua_State *lua, int index) {
    const char *names[TL_FATE_OFFLINE + 1] = {0};
    for (int i = 0; i < TL_FATE_OFFLINE; i++) {
        names[i] = tl_fate_name((tl_fate)(i + 1));
    }
    return (tl_fate)(tl_script_choice(lua, index, "error", names) + 1);
}

void tl_script_fake_reply(lua_State *lua) {
    static const char *const allowed[] = {"status", "headers", "body", "json", "error", NULL};
    lua_settop(lua, 2);
    tl_script_options(lua, 2, "t.reply", allowed);
    int id = lua_istable(lua, 1) ? tl_script_option(lua, 1, "id") : 0;
    if (id == 0 || !lua_isinteger(lua, id)) {
        tl_script_raise_type(lua, 1, "the request", "one of t.requests()");
    }
    int failure = tl_script_option(lua, 2, "error");
    tl_fate fate = failure != 0 ? to_failure(lua, failure) : TL_FATE_REPLIED;
    tl_bytes message = {0};
    if (failure == 0) {
        int status = tl_script_count_option(lua, 2, "status");
        if (status != 0 && (status < 200 || status > 599)) {
            tl_script_raise(lua, "status is from 200 to 599, not %d", status);
        }
        const char *first = lua_pushfstring(lua, "%d", status != 0 ? status : 200);
        message = tl_script_push_http_message(lua, first, 2);
    }
    tl_request_id request = (tl_request_id)lua_tointeger(lua, id);
    tl_error error;
    tl_script_try(lua, tl_request_settle(tl_script_world(lua), request, fate, message, &error),
                  &error);
}

void tl_script_fake_backend(lua_State *lua) {
    lua_settop(lua, 2);
    tl_call call = {.name = tl_script_name(lua, 1, "the command's name")};
    tl_script_push_outside_handler(lua, TL_STORE_BACKEND, call.name);
    if (!lua_isnil(lua, 2)) {
        call.message = tl_script_encode_json(lua, 2, "the arguments");
    }
    tl_error error;
    tl_script_try(lua, tl_world_call(tl_script_world(lua), &call, 0, &error), &error);
}

// Each command gets a tick of its own, so the first result is this one's.
int tl_script_push_backend_result(lua_State *lua) {
    tl_call_result result = {0};
    (void)tl_world_call_result(tl_script_world(lua), 0, &result);
    lua_pushboolean(lua, result.status == TL_OK);
    if (result.status == TL_OK) {
        (void)tl_script_decode_json(lua, result.message);
    } else {
        lua_pushlstring(lua, (const char *)result.message.data, result.message.size);
    }
    return 2;
}
