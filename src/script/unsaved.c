// Finding state that handlers keep in Lua's variables, where it would not be saved.
//
// Once the script has loaded, each table and function that a handler can reach gets a watch: a
// name, and a copy of its items or upvalues. Each tick then compares a fixed number of values with
// their copies, so a command pays nothing, and a large constant only makes the round take longer.
#include "script/sandbox.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// The parts of a watch, which is a table.
enum {
    SUBJECT = 1,
    NAME, // "" for the globals
    COPY,
    METATABLE,
    SIZE, // of the copy
    PARTS = SIZE,
};

// The stack while the watches are made or checked. The watch's parts follow, from PART(SUBJECT).
enum {
    WATCHES = 1, // a list. At 0 is the key that the check has reached within a table
    SEEN,        // tables, functions and upvalue ids
    WATCH,
};

#define PART(part) (WATCH + (part))

static bool is_same(lua_State *lua, int a, int b) {
    if (lua_type(lua, a) == LUA_TNUMBER && lua_type(lua, b) == LUA_TNUMBER &&
        isnan(lua_tonumber(lua, a))) {
        return isnan(lua_tonumber(lua, b));
    }
    return lua_rawequal(lua, a, b);
}

// Pops a value, and tells whether this is the first time.
static bool is_new(lua_State *lua) {
    lua_pushvalue(lua, -1);
    bool first = lua_rawget(lua, SEEN) == LUA_TNIL;
    lua_pop(lua, 1);
    lua_pushboolean(lua, true);
    lua_rawset(lua, SEEN);
    return first;
}

static bool needs_watch(lua_State *lua, int index) {
    if (!lua_istable(lua, index) && !lua_isfunction(lua, index)) {
        return false;
    }
    lua_pushvalue(lua, index);
    return is_new(lua);
}

// Pops a name, and watches the value that is then on top.
static void add_watch(lua_State *lua) {
    lua_createtable(lua, PARTS, 0);
    lua_insert(lua, -2);
    lua_rawseti(lua, -2, NAME);
    lua_pushvalue(lua, -2);
    lua_rawseti(lua, -2, SUBJECT);
    lua_rawseti(lua, WATCHES, ++tl_script_game(lua)->watching.count);
}

static void push_watch(lua_State *lua, lua_Integer number) {
    lua_settop(lua, SEEN);
    lua_rawgeti(lua, WATCHES, number);
    for (int part = 1; part <= PARTS; part++) {
        lua_rawgeti(lua, WATCH, part);
    }
}

// Pushes what a script would call an item of the watched table. It runs none of the script's code.
static const char *push_item_name(lua_State *lua, int key) {
    const char *table = lua_tostring(lua, PART(NAME));
    char name[200];
    if (lua_type(lua, key) == LUA_TSTRING) {
        snprintf(name, sizeof name, "%s%s%s", table, *table ? "." : "", lua_tostring(lua, key));
    } else if (lua_isinteger(lua, key)) {
        snprintf(name, sizeof name, "%s[%lld]", *table ? table : "_G", lua_tointeger(lua, key));
    } else {
        snprintf(name, sizeof name, "%s[...]", *table ? table : "_G");
    }
    return lua_pushstring(lua, name);
}

static void copy_table(lua_State *lua) {
    lua_Integer size = 0;
    for (lua_pushnil(lua); lua_next(lua, PART(SUBJECT)) != 0; size++) {
        int key = lua_gettop(lua) - 1;
        for (int index = key; index <= key + 1; index++) {
            if (needs_watch(lua, index)) {
                lua_pushvalue(lua, index);
                push_item_name(lua, key);
                add_watch(lua);
                lua_pop(lua, 1);
            }
        }
        lua_pushvalue(lua, key);
        lua_insert(lua, -2);
        lua_rawset(lua, PART(COPY));
    }
    lua_pushinteger(lua, size);
    lua_rawseti(lua, WATCH, SIZE);
    if (lua_getmetatable(lua, PART(SUBJECT))) {
        if (needs_watch(lua, -1)) {
            char name[200];
            snprintf(name, sizeof name, "getmetatable(%.180s)", lua_tostring(lua, PART(NAME)));
            lua_pushstring(lua, name);
            add_watch(lua);
        }
        lua_rawseti(lua, WATCH, METATABLE);
    }
}

// An upvalue that functions share is left to the first: item -n of the copy marks number n as its.
static void copy_upvalues(lua_State *lua) {
    const char *name = NULL;
    for (int n = 1; (name = lua_getupvalue(lua, PART(SUBJECT), n)) != NULL; n++) {
        if (needs_watch(lua, -1)) {
            lua_pushstring(lua, *name != '\0' ? name : lua_tostring(lua, PART(NAME)));
            add_watch(lua);
        }
        lua_rawseti(lua, PART(COPY), n);
        lua_pushlightuserdata(lua, lua_upvalueid(lua, PART(SUBJECT), n));
        lua_pushboolean(lua, is_new(lua));
        lua_rawseti(lua, PART(COPY), -n);
    }
}

// Watches the values of a store: all of them under their keys, or only the script's functions.
static void add_store(lua_State *lua, tl_script_store store) {
    tl_script_push_store(lua, store);
    for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) {
        bool is_module = store == TL_STORE_MODULES;
        bool is_handler = lua_isfunction(lua, -1) && !lua_iscfunction(lua, -1);
        if ((is_module || is_handler) && needs_watch(lua, -1)) {
            lua_pushfstring(lua, "(%s)", is_module ? lua_tostring(lua, -2) : "a handler");
            add_watch(lua);
        }
    }
    lua_pop(lua, 1);
}

static void copy_from(lua_State *lua, lua_Integer first) {
    for (lua_Integer number = first; number <= tl_script_game(lua)->watching.count; number++) {
        push_watch(lua, number);
        lua_newtable(lua);
        lua_copy(lua, -1, PART(COPY));
        lua_rawseti(lua, WATCH, COPY);
        if (lua_istable(lua, PART(SUBJECT))) {
            copy_table(lua);
        } else {
            copy_upvalues(lua);
        }
    }
}

void tl_script_watch_variables(lua_State *lua) {
    lua_settop(lua, 0);
    tl_script_push_store(lua, TL_STORE_WATCHES);
    lua_newtable(lua);
    lua_pushglobaltable(lua);
    needs_watch(lua, -1);
    lua_pushliteral(lua, "");
    add_watch(lua);
    for (int store = 0; store < TL_STORE_COUNT; store++) {
        if (store != TL_STORE_WATCHES && store != TL_STORE_MODULES && store != TL_STORE_LOOPS &&
            store != TL_STORE_COPIES) {
            add_store(lua, (tl_script_store)store);
        }
    }
    copy_from(lua, 1);

    // Modules come last, so that one is known by the name that a handler has for it.
    lua_Integer first = tl_script_game(lua)->watching.count + 1;
    add_store(lua, TL_STORE_MODULES);
    copy_from(lua, first);
}

static void report(lua_State *lua, const char *what) {
    tl_game *game = tl_script_game(lua);
    const char *advice = game->watching.advice != NULL
                             ? game->watching.advice
                             : "which is not saved: keep what changes in a field, or in "
                               "tellus.data, entity.data or player.data";
    const char *line = lua_pushfstring(lua, "a handler changed %s, %s", what, advice);
    tl_script_log(game, line, strlen(line));
    game->watching.reported++;
}

static int check_upvalues(lua_State *lua) {
    int top = lua_gettop(lua);
    const char *name = NULL;
    int n = 1;
    for (; (name = lua_getupvalue(lua, PART(SUBJECT), n)) != NULL; n++) {
        lua_rawgeti(lua, PART(COPY), n);
        lua_rawgeti(lua, PART(COPY), -n);
        if (lua_toboolean(lua, -1) && !is_same(lua, top + 1, top + 2)) {
            lua_Debug function;
            lua_pushvalue(lua, PART(SUBJECT));
            lua_getinfo(lua, ">S", &function);
            report(lua,
                   *name != '\0'
                       ? lua_pushfstring(lua, "the local '%s' (used by the function at %s:%d)",
                                         name, function.short_src, function.linedefined)
                       : lua_pushfstring(lua, "the iterator '%s'", lua_tostring(lua, PART(NAME))));
            lua_pushnil(lua);
            lua_rawseti(lua, PART(COPY), -n);
        }
        lua_settop(lua, top);
    }
    return n;
}

// Whether the other table has the key and the value that are on top of the stack.
static bool is_also_in(lua_State *lua, int other) {
    lua_pushvalue(lua, -2);
    lua_rawget(lua, other);
    bool same = is_same(lua, -1, -2);
    lua_pop(lua, 1);
    return same;
}

// Reports an item of `table` that `other` lacks, and tells whether there was one. Every global is
// reported, once: SEEN holds those that have been.
static bool report_difference(lua_State *lua, int table, int other) {
    bool globals = lua_rawlen(lua, PART(NAME)) == 0;
    int key = lua_gettop(lua) + 1;
    for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_settop(lua, key)) {
        if (is_also_in(lua, other)) {
            continue;
        }
        const char *name = push_item_name(lua, key);
        if (!globals) {
            report(lua, lua_pushfstring(lua, "'%s'", name));
            return true;
        }
        lua_pushvalue(lua, -1);
        if (is_new(lua)) {
            report(lua, lua_pushfstring(lua, "the global '%s'", name));
        }
    }
    return false;
}

static bool report_metatable(lua_State *lua) {
    if (!lua_getmetatable(lua, PART(SUBJECT))) {
        lua_pushnil(lua);
    }
    bool changed = !lua_rawequal(lua, -1, PART(METATABLE));
    if (changed) {
        const char *name = lua_tostring(lua, PART(NAME));
        report(lua, lua_pushfstring(lua, "the metatable of '%s'", *name != '\0' ? name : "_G"));
    }
    return changed;
}

// Compares the whole table, which is watched no longer once it has been reported.
static void report_table(lua_State *lua) {
    if (report_metatable(lua) || report_difference(lua, PART(SUBJECT), PART(COPY)) ||
        report_difference(lua, PART(COPY), PART(SUBJECT))) {
        lua_pushnil(lua);
        lua_rawseti(lua, WATCH, SUBJECT);
    }
}

// Goes on through the table while `effort` lasts, and tells whether it has done with it. A walk
// that a handler disturbed may raise a false alarm, which costs only a closer look.
static bool check_table(lua_State *lua, int *effort) {
    tl_watching *watching = &tl_script_game(lua)->watching;
    bool same = true;
    if (lua_rawgeti(lua, WATCHES, 0) != LUA_TNIL) {
        lua_pushvalue(lua, -1);
        same = lua_rawget(lua, PART(SUBJECT)) != LUA_TNIL; // or lua_next could not go on from it
        lua_pop(lua, 1);
    }
    while (same && lua_next(lua, PART(SUBJECT)) != 0) {
        same = is_also_in(lua, PART(COPY));
        lua_pop(lua, 1);
        watching->items++;
        if (same && --*effort <= 0) {
            lua_rawseti(lua, WATCHES, 0);
            return false;
        }
    }
    if (!lua_getmetatable(lua, PART(SUBJECT))) {
        lua_pushnil(lua);
    }
    if (!same || watching->items != lua_tointeger(lua, PART(SIZE)) ||
        !lua_rawequal(lua, -1, PART(METATABLE))) {
        report_table(lua);
    }
    watching->items = 0;
    lua_pushnil(lua);
    lua_rawseti(lua, WATCHES, 0);
    return true;
}

void tl_script_check_variables(lua_State *lua, int effort) {
    tl_watching *watching = &tl_script_game(lua)->watching;
    lua_settop(lua, 0);
    luaL_checkstack(lua, 2 * LUA_MINSTACK, NULL);
    tl_script_push_store(lua, TL_STORE_WATCHES);
    luaL_getsubtable(lua, WATCHES, "reported");
    bool thorough = effort == 0;
    for (lua_Integer left = watching->count; left > 0 && (thorough || effort > 0); left--) {
        push_watch(lua, thorough ? watching->count + 1 - left : watching->next + 1);
        effort -= PARTS;
        if (lua_isfunction(lua, PART(SUBJECT))) {
            effort -= check_upvalues(lua);
        } else if (lua_istable(lua, PART(SUBJECT)) && thorough) {
            report_table(lua);
        } else if (lua_istable(lua, PART(SUBJECT)) && !check_table(lua, &effort)) {
            return;
        }
        watching->next = (watching->next + 1) % watching->count;
    }
    if (thorough) {
        watching->items = 0;
        lua_pushnil(lua);
        lua_rawseti(lua, WATCHES, 0);
    }
}
