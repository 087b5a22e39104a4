// From JSON, as RFC 8259 has it, to Lua.
#include "script/json.h"

#include "base/text.h"
#include "script/sandbox.h"

#include <math.h>
#include <string.h>

typedef struct parser {
    lua_State *lua;
    const char *at;
    const char *end;
    const char *fault;
} parser;

static bool fail(parser *self, const char *fault) {
    self->fault = fault;
    return false;
}

static bool take(parser *self, const char *word) {
    size_t size = strlen(word);
    bool found = (size_t)(self->end - self->at) >= size && memcmp(self->at, word, size) == 0;
    self->at += found ? size : 0;
    return found;
}

static bool take_among(parser *self, const char *set) {
    const char *start = self->at;
    while (self->at < self->end && *self->at != '\0' && strchr(set, *self->at) != NULL) {
        self->at++;
    }
    return self->at > start;
}

static void skip_space(parser *self) {
    (void)take_among(self, " \t\r\n");
}

static bool take_mark(parser *self, const char *mark) {
    skip_space(self);
    return take(self, mark);
}

// ---- Scalars

// Lua makes an integer of what fits one, and a float of the rest.
static bool read_number(parser *self) {
    static const char digits[] = "0123456789";
    const char *start = self->at;
    (void)take(self, "-");
    bool fit = take(self, "0") || take_among(self, digits);
    if (fit && take(self, ".")) {
        fit = take_among(self, digits);
    }
    if (fit && (take(self, "e") || take(self, "E"))) {
        (void)(take(self, "+") || take(self, "-"));
        fit = take_among(self, digits);
    }
    if (!fit) {
        return fail(self, self->at == start ? "expected a value" : "expected a digit");
    }
    const char *numeral = lua_pushlstring(self->lua, start, (size_t)(self->at - start));
    if (lua_stringtonumber(self->lua, numeral) == 0 || isinf(lua_tonumber(self->lua, -1))) {
        return fail(self, "a number is too large");
    }
    lua_remove(self->lua, -2);
    return true;
}

// The four digits after \u, or -1.
static long take_unit(parser *self) {
    long unit = 0;
    for (int i = 0; i < 4; i++, self->at++) {
        int byte = self->at < self->end ? *self->at : 0;
        int letter = (byte | 0x20) - 'a';
        if (byte >= '0' && byte <= '9') {
            unit = 16 * unit + byte - '0';
        } else if (letter >= 0 && letter < 6) {
            unit = 16 * unit + 10 + letter;
        } else {
            return -1;
        }
    }
    return unit;
}

// Half of a surrogate pair becomes U+FFFD, so that the string is UTF-8.
static bool read_code_point(parser *self, luaL_Buffer *text) {
    long point = take_unit(self);
    if (point < 0) {
        return fail(self, "expected four hexadecimal digits");
    }
    parser ahead = *self;
    long low = point >> 10 == 0xD800 >> 10 && take(&ahead, "\\u") ? take_unit(&ahead) : 0;
    if (low >= 0xDC00 && low <= 0xDFFF) {
        point = 0x10000 + (point - 0xD800) * 0x400 + (low - 0xDC00);
        *self = ahead;
    }
    lua_pushfstring(self->lua, "%U", point >= 0xD800 && point <= 0xDFFF ? 0xFFFDL : point);
    luaL_addvalue(text);
    return true;
}

static bool read_escape(parser *self, luaL_Buffer *text) {
    static const char letters[] = "\"\\/bfnrt";
    if (take(self, "u")) {
        return read_code_point(self, text);
    }
    const char *found = self->at < self->end && *self->at != 0 ? strchr(letters, *self->at) : NULL;
    if (found == NULL) {
        return fail(self, "there is no such escape");
    }
    self->at++;
    luaL_addchar(text, "\"\\/\b\f\n\r\t"[found - letters]);
    return true;
}

// From after its first quote.
static bool read_string(parser *self) {
    luaL_Buffer text;
    luaL_buffinit(self->lua, &text);
    for (;;) {
        const char *run = self->at;
        while (self->at < self->end && (uint8_t)*self->at >= ' ' && *self->at != '"' &&
               *self->at != '\\') {
            self->at++;
        }
        if (!tl_text_is_valid(run, (size_t)(self->at - run))) {
            return fail(self, "a string is not UTF-8");
        }
        luaL_addlstring(&text, run, (size_t)(self->at - run));
        if (take(self, "\"")) {
            luaL_pushresult(&text);
            return true;
        }
        if (!take(self, "\\")) {
            return fail(self, "expected the end of a string");
        }
        tl_script_charge(self->lua, 1);
        if (!read_escape(self, &text)) {
            return false;
        }
    }
}

// ---- Tables

// NOLINTBEGIN(misc-no-recursion): TL_MAX_JSON_DEPTH bounds it

static bool read_value(parser *self, int depth);

static bool read_item(parser *self, int depth, lua_Integer position) {
    if (!read_value(self, depth)) {
        return false;
    }
    if (lua_isnil(self->lua, -1)) { // which would cut the list short
        lua_pop(self->lua, 1);
        lua_pushboolean(self->lua, false);
    }
    lua_rawseti(self->lua, -2, position);
    return true;
}

static bool read_member(parser *self, int depth) {
    if (!take_mark(self, "\"")) {
        return fail(self, "expected a name in quotes");
    }
    if (!read_string(self)) {
        return false;
    }
    if (!take_mark(self, ":")) {
        return fail(self, "expected a colon");
    }
    if (!read_value(self, depth)) {
        return false;
    }
    lua_rawset(self->lua, -3);
    return true;
}

static bool read_table(parser *self, int depth, bool list) {
    const char *closing = list ? "]" : "}";
    if (depth > TL_MAX_JSON_DEPTH) {
        return fail(self, "it nests too deep");
    }
    luaL_checkstack(self->lua, LUA_MINSTACK, NULL);
    lua_newtable(self->lua);
    if (take_mark(self, closing)) {
        return true;
    }
    lua_Integer count = 0;
    do {
        if (!(list ? read_item(self, depth, ++count) : read_member(self, depth))) {
            return false;
        }
    } while (take_mark(self, ","));
    return take(self, closing) || fail(self, list ? "expected , or ]" : "expected , or }");
}

static bool read_value(parser *self, int depth) {
    tl_script_charge(self->lua, TL_STEPS_PER_JSON_VALUE);
    if (take_mark(self, "\"")) {
        return read_string(self);
    }
    bool list = take(self, "[");
    if (list || take(self, "{")) {
        return read_table(self, depth + 1, list);
    }
    bool truth = take(self, "true");
    if (truth || take(self, "false")) {
        lua_pushboolean(self->lua, truth);
        return true;
    }
    if (take(self, "null")) {
        lua_pushnil(self->lua);
        return true;
    }
    return read_number(self);
}

// NOLINTEND(misc-no-recursion)

bool tl_script_decode_json(lua_State *lua, tl_bytes text) {
    const char *start = text.size > 0 ? (const char *)text.data : "";
    parser self = {lua, start, start + text.size, "expected the end"};
    int top = lua_gettop(lua);
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    tl_script_charge(lua, text.size);
    (void)take(&self, "\xEF\xBB\xBF");
    if (read_value(&self, 0)) {
        skip_space(&self);
        if (self.at == self.end) {
            return true;
        }
    }
    lua_settop(lua, top);
    lua_pushfstring(lua, "not JSON at byte %I: %s", (lua_Integer)(self.at - start) + 1, self.fault);
    return false;
}
