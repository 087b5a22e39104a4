// string.find, match, gmatch and gsub, over the matcher that counts its steps.
#include "script/pattern.h"
#include "script/sandbox.h"

#include "base/numbers.h"

#include <lualib.h>
#include <string.h>

#define NOWHERE SIZE_MAX

typedef struct search {
    tl_bytes subject;
    tl_pattern *pattern;
    bool anchored;
    size_t from;
    size_t last_end; // of the match before, where an empty one does not count
    tl_span match;
} search;

static tl_bytes to_bytes(lua_State *lua, int index) {
    size_t size = 0;
    const char *text = luaL_checklstring(lua, index, &size);
    return (tl_bytes){(const uint8_t *)text, size};
}

// The third argument as an offset, which may lie beyond the subject.
static size_t to_start(lua_State *lua, tl_bytes subject) {
    lua_Integer size = (lua_Integer)subject.size;
    lua_Integer position = luaL_optinteger(lua, 3, 1);
    position = position < 0 ? size + position + 1 : position;
    return (size_t)(TL_MIN(TL_MAX(position, 1), size + 2) - 1);
}

// Reads the subject and the pattern, and pushes the pattern's memory.
static search begin_search(lua_State *lua, size_t from) {
    search self = {.subject = to_bytes(lua, 1), .from = from, .last_end = NOWHERE};
    tl_bytes text = to_bytes(lua, 2);
    self.anchored = text.size > 0 && text.data[0] == '^';
    self.pattern =
        tl_pattern_push(lua, (tl_bytes){text.data + self.anchored, text.size - self.anchored});
    return self;
}

static bool find_next(lua_State *lua, search *self) {
    while (self->from <= self->subject.size) {
        bool found =
            tl_pattern_match(lua, self->pattern, self->subject, self->from, &self->match) &&
            self->match.end != self->last_end;
        self->from = found ? self->match.end : self->from + 1;
        self->from = self->anchored ? NOWHERE : self->from;
        if (found) {
            self->last_end = self->match.end;
            return true;
        }
    }
    return false;
}

static void push_match(lua_State *lua, const search *self) {
    lua_pushlstring(lua, (const char *)self->subject.data + self->match.start,
                    self->match.end - self->match.start);
}

static int push_captures(lua_State *lua, const search *self) {
    int count = tl_pattern_capture_count(self->pattern);
    luaL_checkstack(lua, count + LUA_MINSTACK, NULL);
    for (int i = 0; i < count; i++) {
        tl_pattern_push_capture(lua, self->pattern, self->subject, i);
    }
    return count;
}

// The captures, or the whole match if there are none.
static int push_results(lua_State *lua, const search *self) {
    int count = push_captures(lua, self);
    if (count == 0) {
        push_match(lua, self);
    }
    return TL_MAX(count, 1);
}

static int push_span(lua_State *lua, tl_span span) {
    lua_pushinteger(lua, (lua_Integer)span.start + 1);
    lua_pushinteger(lua, (lua_Integer)span.end);
    return 2;
}

static bool is_literal(tl_bytes text) {
    static const char special[] = "$%(*+-.?[^";
    for (size_t i = 0; i < text.size; i++) {
        if (memchr(special, text.data[i], sizeof special - 1) != NULL) {
            return false;
        }
    }
    return true;
}

static int find_literal(lua_State *lua, tl_bytes subject, tl_bytes wanted, size_t from) {
    for (size_t at = from; at + wanted.size <= subject.size; at++) {
        bool likely = wanted.size == 0 || subject.data[at] == wanted.data[0];
        if (likely || at % TL_BYTES_PER_STEP == 0) {
            tl_script_charge(lua, 1 + (likely ? wanted.size / TL_BYTES_PER_STEP : 0));
        }
        if (likely && memcmp(subject.data + at, wanted.data, wanted.size) == 0) {
            return push_span(lua, (tl_span){at, at + wanted.size});
        }
    }
    lua_pushnil(lua);
    return 1;
}

static int find(lua_State *lua) {
    tl_bytes subject = to_bytes(lua, 1);
    tl_bytes text = to_bytes(lua, 2);
    size_t from = to_start(lua, subject);
    tl_script_charge(lua, text.size / 4);
    if (lua_toboolean(lua, 4) || is_literal(text)) {
        return find_literal(lua, subject, text, from);
    }
    search self = begin_search(lua, from);
    if (!find_next(lua, &self)) {
        lua_pushnil(lua);
        return 1;
    }
    push_span(lua, self.match);
    return 2 + push_captures(lua, &self);
}

static int match(lua_State *lua) {
    search self = begin_search(lua, to_start(lua, to_bytes(lua, 1)));
    if (!find_next(lua, &self)) {
        lua_pushnil(lua);
        return 1;
    }
    return push_results(lua, &self);
}

// The upvalues are the subject, the pattern's text, the pattern, the search, and how far it has
// got, which is there so that a change to an iterator at the top level is seen.
static int next_match(lua_State *lua) {
    search *self = lua_touserdata(lua, lua_upvalueindex(4));
    bool found = find_next(lua, self);
    lua_pushinteger(lua, (lua_Integer)self->from);
    lua_replace(lua, lua_upvalueindex(5));
    return found ? push_results(lua, self) : 0;
}

// Here a leading ^ is no anchor.
static int each_match(lua_State *lua) {
    tl_bytes subject = to_bytes(lua, 1);
    tl_bytes text = to_bytes(lua, 2);
    size_t from = to_start(lua, subject);
    lua_settop(lua, 2);
    tl_pattern *pattern = tl_pattern_push(lua, text);
    search *self = tl_script_scratch(lua, 1, sizeof *self);
    *self = (search){.subject = subject, .pattern = pattern, .from = from, .last_end = NOWHERE};
    lua_pushnil(lua);
    lua_pushcclosure(lua, next_match, 5);
    return 1;
}

// Pushes what a % and this byte stand for in a replacement.
static void push_escape(lua_State *lua, const search *self, int byte) {
    int count = tl_pattern_capture_count(self->pattern);
    if (byte == '%') {
        lua_pushliteral(lua, "%");
    } else if (byte == '0' || (byte == '1' && count == 0)) {
        push_match(lua, self);
    } else if (byte >= '1' && byte <= '9' && byte - '1' < count) {
        tl_pattern_push_capture(lua, self->pattern, self->subject, byte - '1');
    } else {
        tl_script_raise(lua, "in a replacement, %% must come before %% or a capture's number");
    }
}

static void add_value(lua_State *lua, luaL_Buffer *result) {
    tl_script_charge(lua, 4 + to_bytes(lua, -1).size / TL_BYTES_PER_STEP);
    luaL_addvalue(result);
}

static void add_template(lua_State *lua, const search *self, luaL_Buffer *result) {
    tl_bytes text = to_bytes(lua, 3);
    tl_script_charge(lua, text.size / 4);
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '%') {
            push_escape(lua, self, text.data[++at]); // Lua ends every string with a zero
            add_value(lua, result);
        } else {
            luaL_addchar(result, (char)text.data[at]);
        }
    }
}

// Asks the table or function, which keeps the match by giving nil or false.
static void add_answer(lua_State *lua, const search *self, luaL_Buffer *result) {
    if (lua_isfunction(lua, 3)) {
        lua_pushvalue(lua, 3);
        lua_call(lua, push_results(lua, self), 1);
    } else {
        push_escape(lua, self, '1');
        lua_gettable(lua, 3);
    }
    if (!lua_toboolean(lua, -1)) {
        lua_pop(lua, 1);
        push_match(lua, self);
    } else if (!lua_isstring(lua, -1)) {
        tl_script_raise_type(lua, lua_gettop(lua), "a replacement", "a string or a number");
    }
    add_value(lua, result);
}

static int replace_matches(lua_State *lua) {
    luaL_argexpected(lua, lua_isstring(lua, 3) || lua_istable(lua, 3) || lua_isfunction(lua, 3), 3,
                     "string, table or function");
    lua_Integer limit = luaL_optinteger(lua, 4, LUA_MAXINTEGER);
    search self = begin_search(lua, 0);
    const char *subject = (const char *)self.subject.data;
    luaL_Buffer result;
    luaL_buffinit(lua, &result);
    size_t copied = 0;
    lua_Integer count = 0;
    for (; count < limit && find_next(lua, &self); count++) {
        luaL_addlstring(&result, subject + copied, self.match.start - copied);
        copied = self.match.end;
        if (lua_isstring(lua, 3)) {
            add_template(lua, &self, &result);
        } else {
            add_answer(lua, &self, &result);
        }
    }
    luaL_addlstring(&result, subject + copied, self.subject.size - copied);
    luaL_pushresult(&result);
    lua_pushinteger(lua, count);
    return 2;
}

static int substitute(lua_State *lua) {
    return tl_script_build_string(lua, replace_matches);
}

void tl_script_open_search(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"find", find},       {"match", match}, {"gmatch", each_match},
        {"gsub", substitute}, {NULL, NULL},
    };
    tl_script_replace(lua, LUA_STRLIBNAME, functions);
}
