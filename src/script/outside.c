// What a script declares of the outside, and the running of those handlers.
#include "script/outside.h"

#include "script/http_message.h"
#include "script/json.h"
#include "script/sandbox.h"
#include "world/world.h"

#include <string.h>

// ---- Declarations

// Such a name can stand in a URL and on a command line.
static const char *to_name(lua_State *lua, const char *function) {
    static const char fit[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    tl_script_check_loading(lua, function);
    const char *name = tl_script_name(lua, 1, "the name");
    size_t size = strspn(name, fit);
    if (size == 0 || size > TL_MAX_NAME || name[size] != '\0') {
        tl_script_raise(lua, "a name is 1 to %d letters, digits and underscores, not '%.64s'",
                        TL_MAX_NAME, name);
    }
    return name;
}

// Pops a value, and keeps it under a key that is new.
static void keep(lua_State *lua, tl_script_store store, const char *function, const char *key) {
    tl_script_push_store(lua, store);
    if (lua_getfield(lua, -1, key) != LUA_TNIL) {
        tl_script_raise(lua, "%s has declared '%s' already", function, key);
    }
    lua_pushvalue(lua, -3);
    lua_setfield(lua, -3, key);
    lua_pop(lua, 3);
}

static int declare_host(lua_State *lua) {
    const char *name = to_name(lua, "tellus.host");
    tl_http_url url;
    tl_error error;
    if (tl_http_parse_url(tl_script_bytes(lua, 2, "the host's URL"), &url, &error) != TL_OK) {
        tl_script_raise(lua, "%s", error.message);
    }
    if (url.rest.size > 1 || (url.rest.size == 1 && url.rest.data[0] != '/')) {
        tl_script_raise(lua, "a host is allowed whole, so give it no path: \"%s\"", url.origin);
    }
    lua_pushstring(lua, url.origin);
    keep(lua, TL_STORE_HOSTS, "tellus.host", name);
    lua_pushstring(lua, name);
    keep(lua, TL_STORE_ORIGINS, "tellus.host", url.origin);
    return 0;
}

static int declare_handler(lua_State *lua, tl_script_store store, const char *function) {
    const char *name = to_name(lua, function);
    if (!lua_isfunction(lua, 2)) {
        tl_script_raise_type(lua, 2, "the handler", "a function");
    }
    lua_pushvalue(lua, 2);
    keep(lua, store, function, name);
    return 0;
}

static int declare_reply(lua_State *lua) {
    return declare_handler(lua, TL_STORE_REPLIES, "tellus.reply");
}

static int declare_backend(lua_State *lua) {
    return declare_handler(lua, TL_STORE_BACKEND, "tellus.backend");
}

// Pushes the handler; or else a message that there is none, and returns false.
static bool find_handler(lua_State *lua, tl_script_store store, const char *name) {
    tl_script_push_store(lua, store);
    int handlers = lua_gettop(lua);
    bool found = lua_getfield(lua, handlers, name) != LUA_TNIL;
    if (!found) {
        lua_pushfstring(lua, "tellus.%s has declared no '%s'%s",
                        store == TL_STORE_REPLIES ? "reply" : "backend", name,
                        tl_script_suggest(lua, name, (tl_script_names){.table = handlers}));
    }
    lua_replace(lua, handlers);
    lua_settop(lua, handlers);
    return found;
}

void tl_script_push_outside_handler(lua_State *lua, tl_script_store store, const char *name) {
    if (!find_handler(lua, store, name)) {
        tl_script_raise(lua, "%s", lua_tostring(lua, -1));
    }
}

int tl_script_check_requests(lua_State *lua) {
    const tl_world *world = lua_touserdata(lua, 1);
    for (tl_open_request open = {0}; tl_request_next(world, open.request, &open);) {
        if (strcmp(open.name, TL_NO_HANDLER) != 0 &&
            !find_handler(lua, TL_STORE_REPLIES, open.name)) {
            tl_script_raise(lua,
                            "a request waits for the reply '%s', but its handler is gone: keep one "
                            "until its requests have ended",
                            open.name);
        }
        lua_settop(lua, 1);
    }
    return 0;
}

static int check_host(lua_State *lua) {
    const char *name = lua_touserdata(lua, 1);
    tl_script_push_store(lua, TL_STORE_HOSTS);
    if (lua_getfield(lua, 2, name) == LUA_TNIL) {
        tl_script_raise(lua, "tellus.host has declared no '%s'%s", name,
                        tl_script_suggest(lua, name, (tl_script_names){.table = 2}));
    }
    return 0;
}

tl_status tl_game_check_host(tl_game *game, const char *name, tl_error *error) {
    return tl_script_run_unlogged(game, 0, check_host, name, error);
}

// ---- Replies

static void push_bytes(lua_State *lua, tl_bytes bytes) {
    tl_script_charge(lua, 1 + bytes.size / TL_BYTES_PER_STEP);
    lua_pushlstring(lua, (const char *)bytes.data, bytes.size);
}

static void push_in_lower_case(lua_State *lua, tl_bytes name) {
    luaL_Buffer lowered;
    luaL_buffinit(lua, &lowered);
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        luaL_addchar(&lowered, (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte));
    }
    luaL_pushresult(&lowered);
}

// The values of a header that comes more than once are joined by commas.
void tl_script_add_http_parts(lua_State *lua, tl_bytes headers, tl_bytes body) {
    lua_newtable(lua);
    for (tl_bytes name, value; tl_http_next_header(&headers, &name, &value);) {
        push_in_lower_case(lua, name);
        lua_pushvalue(lua, -1);
        bool again = lua_rawget(lua, -3) != LUA_TNIL;
        lua_pushstring(lua, again ? ", " : "");
        push_bytes(lua, value);
        if (!again) {
            lua_remove(lua, -3);
        }
        lua_concat(lua, again ? 3 : 2);
        tl_script_charge(lua, name.size + lua_rawlen(lua, -1) / TL_BYTES_PER_STEP);
        lua_rawset(lua, -3);
    }
    lua_setfield(lua, -2, "headers");
    push_bytes(lua, body);
    lua_setfield(lua, -2, "body");
}

// Zero unless it is three digits.
static int read_status(tl_bytes first) {
    int status = 0;
    for (size_t i = 0; i < first.size; i++) {
        if (first.size != 3 || first.data[i] < '0' || first.data[i] > '9') {
            return 0;
        }
        status = 10 * status + first.data[i] - '0';
    }
    return status;
}

static void push_reply(lua_State *lua, const tl_reply *reply) {
    tl_http_message message;
    bool replied = reply->fate == TL_FATE_REPLIED;
    int status =
        replied && tl_http_split(reply->message, &message) ? read_status(message.first) : 0;
    lua_createtable(lua, 0, 5);
    lua_pushboolean(lua, status >= 200 && status <= 299);
    lua_setfield(lua, -2, "ok");
    if (status != 0) {
        lua_pushinteger(lua, status);
        lua_setfield(lua, -2, "status");
        tl_script_add_http_parts(lua, message.headers, message.body);
        return;
    }
    lua_pushstring(lua, tl_fate_name(replied ? TL_FATE_BROKEN : reply->fate));
    lua_setfield(lua, -2, "error");
    push_bytes(lua, reply->message);
    lua_setfield(lua, -2, "detail");
    tl_script_add_http_parts(lua, (tl_bytes){0}, (tl_bytes){0});
}

int tl_script_call_reply(lua_State *lua) {
    const tl_reply *reply = lua_touserdata(lua, 1);
    if (strcmp(reply->name, TL_NO_HANDLER) == 0) {
        return 0;
    }
    tl_error error;
    tl_data table = tl_request_data(tl_script_world(lua), reply->request, &error);
    tl_script_push_outside_handler(lua, TL_STORE_REPLIES, reply->name);
    push_reply(lua, reply);
    tl_script_push_data(lua, tl_script_require_data(lua, table, &error));
    lua_pushinteger(lua, (lua_Integer)reply->request);
    lua_call(lua, 3, 0);
    return 0;
}

// ---- A backend's commands

// A slip of the backend's is no failure of the script. The reason is on top of the stack.
static int turn_away(lua_State *lua, tl_backend_call *backend, tl_status status) {
    tl_game *game = tl_script_game(lua);
    backend->refused_as = status;
    tl_error_set(&game->refusal, status, "%s", lua_tostring(lua, -1));
    lua_pushlightuserdata(lua, &game->refusal);
    return lua_error(lua);
}

int tl_script_call_backend(lua_State *lua) {
    tl_backend_call *backend = lua_touserdata(lua, 1);
    const tl_call *call = backend->call;
    if (!find_handler(lua, TL_STORE_BACKEND, call->name)) {
        return turn_away(lua, backend, TL_NOT_FOUND);
    }
    if (call->message.size == 0) {
        lua_newtable(lua);
    } else if (!tl_script_decode_json(lua, call->message)) {
        return turn_away(lua, backend, TL_MALFORMED);
    } else if (!lua_istable(lua, -1)) {
        lua_pushliteral(lua, "the body is a JSON object or list, or nothing");
        return turn_away(lua, backend, TL_MALFORMED);
    }
    lua_call(lua, 1, 2);
    int first = lua_gettop(lua) - 1;
    const char *what = lua_pushfstring(lua, "the result of the backend's '%s'", call->name);
    if (!lua_isnil(lua, first + 1)) {
        tl_script_raise(lua, "%s is one value: to refuse, call tellus.refuse(reason)", what);
    }
    tl_bytes result = tl_script_encode_json(lua, first, what);
    if (result.size > TL_MAX_HTTP_BODY) {
        tl_script_raise(lua, "%s has at most %d bytes, not %zu", what, TL_MAX_HTTP_BODY,
                        result.size);
    }
    tl_error error;
    tl_script_try(lua, tl_call_answer(tl_script_world(lua), result, &error), &error);
    return 0;
}

// ---- Finding players, whom the outside and plain data know only by number

static uint64_t to_number(lua_State *lua, const char *what) {
    int whole = 0;
    lua_Integer number = lua_type(lua, 1) == LUA_TNUMBER ? lua_tointegerx(lua, 1, &whole) : 0;
    if (!whole) {
        tl_script_raise_type(lua, 1, what, "an integer");
    }
    return (uint64_t)number;
}

static int find_player(lua_State *lua) {
    tl_script_push_player(lua, to_number(lua, "a player's id"));
    return 1;
}

static int find_account(lua_State *lua) {
    uint64_t account = to_number(lua, "an account");
    const tl_member *member =
        account < TL_FIRST_GUEST ? tl_world_account(tl_script_world(lua), account) : NULL;
    tl_script_push_player(lua, member != NULL ? member->id : 0);
    return 1;
}

void tl_script_open_outside(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"host", declare_host},
        {"reply", declare_reply},
        {"backend", declare_backend},
        {"request", tl_script_request},
        {"player", find_player},
        {"player_of", find_account},
        {NULL, NULL},
    };
    luaL_setfuncs(lua, functions, 0);
    tl_script_open_json(lua);
}
