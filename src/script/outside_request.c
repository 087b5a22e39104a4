// tellus.request: from a table of options to a message for an allowed host.
#include "script/outside.h"

#include "script/http_message.h"
#include "script/json.h"
#include "script/sandbox.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_SECONDS = 10,
    MAX_SECONDS = 120,
    STEPS_PER_REQUEST = 1000,
};

static tl_bytes bytes_at(lua_State *lua, int index) {
    return (tl_bytes){(const uint8_t *)lua_tostring(lua, index), lua_rawlen(lua, index)};
}

// Calls `add` for each name and value of an option, in order of name. What each call pushes is
// joined to the string on top of the stack, until that is longer than `most`.
static void add_pairs(lua_State *lua, int options, const char *key, size_t most,
                      void (*add)(lua_State *lua, int text, tl_bytes name, tl_bytes value)) {
    int text = lua_gettop(lua);
    int table = tl_script_option(lua, options, key);
    if (table == 0) {
        return;
    }
    tl_script_flatten(lua, table);
    if (!lua_istable(lua, table)) {
        tl_script_raise_type(lua, table, key, "a table");
    }
    int count = tl_script_push_keys(lua, table);
    int keys = lua_gettop(lua);
    for (int i = 1; i <= count && lua_rawlen(lua, text) <= most; i++) {
        lua_rawgeti(lua, keys, i);
        tl_bytes name = tl_script_bytes(lua, keys + 1, lua_pushfstring(lua, "a name in %s", key));
        lua_pushvalue(lua, keys + 1);
        int type = lua_rawget(lua, table);
        if (type == LUA_TNUMBER || type == LUA_TBOOLEAN) {
            tl_script_push_text(lua, lua_gettop(lua));
        }
        int last = lua_gettop(lua);
        tl_bytes value = tl_script_bytes(lua, last, lua_pushfstring(lua, "a value in %s", key));
        lua_pushvalue(lua, text);
        int start = lua_gettop(lua);
        add(lua, text, name, value);
        lua_concat(lua, lua_gettop(lua) - start + 1);
        tl_script_charge(lua, lua_rawlen(lua, -1) / TL_BYTES_PER_STEP);
        lua_replace(lua, text);
        lua_settop(lua, keys);
    }
    lua_settop(lua, text);
}

// ---- The URL

static void push_escaped(lua_State *lua, tl_bytes text) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";
    static const char digits[] = "0123456789ABCDEF";
    luaL_Buffer escaped;
    luaL_buffinit(lua, &escaped);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte != 0 && strchr(plain, byte) != NULL) {
            luaL_addchar(&escaped, (char)byte);
        } else {
            luaL_addlstring(&escaped, (char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3);
        }
    }
    luaL_pushresult(&escaped);
}

static void add_parameter(lua_State *lua, int url, tl_bytes name, tl_bytes value) {
    lua_pushstring(lua, strchr(lua_tostring(lua, url), '?') != NULL ? "&" : "?");
    push_escaped(lua, name);
    lua_pushliteral(lua, "=");
    push_escaped(lua, value);
}

// Pushes the URL, with the origin as it was declared, and returns the name of that host.
static const char *push_url(lua_State *lua) {
    if (tl_script_option(lua, 1, "url") == 0) {
        tl_script_raise(lua, "tellus.request needs a url");
    }
    (void)tl_script_bytes(lua, lua_gettop(lua), "url");
    add_pairs(lua, 1, "query", TL_MAX_HTTP_URL, add_parameter);
    tl_http_url url;
    tl_error error;
    tl_script_try(lua, tl_http_parse_url(bytes_at(lua, -1), &url, &error), &error);
    tl_script_push_store(lua, TL_STORE_ORIGINS);
    if (lua_getfield(lua, -1, url.origin) == LUA_TNIL) {
        tl_script_names allowed = {.table = lua_gettop(lua) - 1};
        tl_script_raise(lua, "tellus.host has not allowed %s%s", url.origin,
                        tl_script_suggest(lua, url.origin, allowed));
    }
    const char *host = lua_tostring(lua, -1);
    lua_pushstring(lua, url.origin);
    lua_pushstring(lua, url.rest.size > 0 && url.rest.data[0] == '/' ? "" : "/");
    lua_pushlstring(lua, (const char *)url.rest.data, url.rest.size);
    lua_concat(lua, 3);
    if (lua_rawlen(lua, -1) > TL_MAX_HTTP_URL) {
        tl_script_raise(lua, "a URL has at most %d bytes", TL_MAX_HTTP_URL);
    }
    return host;
}

// ---- The message

static void add_header(lua_State *lua, int headers, tl_bytes name, tl_bytes value) {
    (void)headers;
    tl_error error;
    tl_script_try(lua, tl_http_check_header(name, value, &error), &error);
    lua_pushlstring(lua, (const char *)name.data, name.size);
    lua_pushliteral(lua, ": ");
    lua_pushlstring(lua, (const char *)value.data, value.size);
    lua_pushliteral(lua, "\n");
}

static bool has_content_type(tl_bytes headers) {
    for (tl_bytes name, value; tl_http_next_header(&headers, &name, &value);) {
        if (tl_http_is_named(name, "content-type")) {
            return true;
        }
    }
    return false;
}

// Pushes the body. Returns whether it is JSON.
static bool push_body(lua_State *lua, int options) {
    int body = tl_script_option(lua, options, "body");
    int json = tl_script_option(lua, options, "json");
    if (body != 0 && json != 0) {
        tl_script_raise(lua, "give a body or json, not both");
    }
    if (json != 0) {
        (void)tl_script_encode_json(lua, json, "json");
    } else if (body != 0) {
        (void)tl_script_bytes(lua, body, "body");
    } else {
        lua_pushliteral(lua, "");
    }
    if (lua_rawlen(lua, -1) > TL_MAX_HTTP_BODY) {
        tl_script_raise(lua, "a body has at most %d bytes, not %zu", TL_MAX_HTTP_BODY,
                        (size_t)lua_rawlen(lua, -1));
    }
    return json != 0;
}

tl_bytes tl_script_push_http_message(lua_State *lua, const char *first, int options) {
    bool json = push_body(lua, options);
    int body = lua_gettop(lua);
    lua_pushfstring(lua, "%s\n", first);
    lua_pushliteral(lua, "");
    add_pairs(lua, options, "headers", TL_MAX_HTTP_HEADERS, add_header);
    tl_bytes headers = bytes_at(lua, -1);
    if (headers.size > TL_MAX_HTTP_HEADERS) {
        tl_script_raise(lua, "the headers have at most %d bytes", TL_MAX_HTTP_HEADERS);
    }
    lua_pushstring(lua, json && !has_content_type(headers) ? "Content-Type: application/json\n\n"
                                                           : "\n");
    lua_pushvalue(lua, body);
    lua_concat(lua, 4);
    return bytes_at(lua, -1);
}

// ---- The request

static const char *to_method(lua_State *lua) {
    static const char *const methods[] = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", NULL};
    bool has_body = tl_script_option(lua, 1, "body") != 0 || tl_script_option(lua, 1, "json") != 0;
    int given = tl_script_option(lua, 1, "method");
    if (given == 0) {
        return has_body ? "POST" : "GET";
    }
    int method = tl_script_choice(lua, given, "method", methods);
    if (has_body && method < 2) {
        tl_script_raise(lua, "a %s has no body", methods[method]);
    }
    return methods[method];
}

static uint32_t to_timeout(lua_State *lua) {
    int given = tl_script_option(lua, 1, "timeout");
    double seconds = given != 0 ? tl_script_number(lua, given, "timeout") : DEFAULT_SECONDS;
    if (seconds <= 0 || seconds > MAX_SECONDS) {
        tl_script_raise(lua, "timeout is above 0 and at most %d seconds, not %.14g", MAX_SECONDS,
                        seconds);
    }
    return (uint32_t)ceil(seconds * tl_schema_settings(tl_script_game(lua)->schema)->tick_rate);
}

// The arguments are the options, the name of a reply's handler, and data.
int tl_script_request(lua_State *lua) {
    static const char *const allowed[] = {"url",  "query", "method",  "headers",
                                          "body", "json",  "timeout", NULL};
    tl_world *world = tl_script_world(lua);
    lua_settop(lua, 3);
    tl_script_options(lua, 1, "tellus.request", allowed);
    tl_script_charge(lua, STEPS_PER_REQUEST);
    tl_request_options options = {.name = TL_NO_HANDLER, .timeout = to_timeout(lua)};
    if (!lua_isnil(lua, 2)) {
        options.name = tl_script_name(lua, 2, "the name of the reply");
        tl_script_push_outside_handler(lua, TL_STORE_REPLIES, options.name);
    }
    const char *method = to_method(lua);
    options.to = push_url(lua);
    const char *first = lua_pushfstring(lua, "%s %s", method, lua_tostring(lua, -1));
    options.message = tl_script_push_http_message(lua, first, 1);
    options.data = tl_script_to_datum(lua, 3);
    tl_error error;
    tl_request_id request = tl_request_start(world, &options, &error);
    tl_script_try_copy(lua, request != 0 ? TL_OK : error.status, &error);
    tl_script_note_copy(lua, 3, 0);
    lua_pushinteger(lua, (lua_Integer)request);
    return 1;
}
