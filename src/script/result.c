// What a command's handler returns, on its way to the sender.
#include "script/sandbox.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>

enum {
    VALUE_WEIGHT = 16, // as TL_MAX_RESULT_SIZE counts
};

#define LARGEST_EXACT ((lua_Integer)1 << 53)

typedef struct reading {
    lua_State *lua;
    int handler;
    const char *command;
    int anchors; // a table that keeps alive what the result points to
    lua_Integer anchor_count;
    size_t weight;
    int depth;
    const void *open[TL_MAX_RESULT_DEPTH]; // the tables being read
    tl_value keys[TL_MAX_RESULT_DEPTH];    // and the key that each has reached
} reading;

// The handler has returned, so the nearest that there is to a line is the one where it begins.
static _Noreturn void refuse(const reading *read, const char *reason) {
    lua_State *lua = read->lua;
    char path[160] = "";
    for (size_t i = 0, used = 0; i < (size_t)read->depth && used < sizeof path; i++) {
        tl_value key = read->keys[i];
        size_t room = sizeof path - used;
        used +=
            (size_t)(key.tag == TL_VALUE_TEXT ? snprintf(path + used, room, ".%.64s", key.text)
                                              : snprintf(path + used, room, "[%.14g]", key.number));
    }
    lua_Debug handler;
    lua_pushvalue(lua, read->handler);
    lua_getinfo(lua, ">S", &handler);
    tl_script_raise(lua, "%s:%d: the result of '%s'%s%s: %s", handler.short_src,
                    handler.linedefined, read->command, path[0] != '\0' ? " at " : "", path,
                    reason);
}

static void weigh(reading *read, size_t size) {
    read->weight += size;
    tl_script_charge(read->lua, size / TL_BYTES_PER_STEP);
    if (read->weight > TL_MAX_RESULT_SIZE) {
        read->depth = 0;
        refuse(read, lua_pushfstring(read->lua,
                                     "it is over %d bytes, where a value counts as %d and its text",
                                     TL_MAX_RESULT_SIZE, VALUE_WEIGHT));
    }
}

static tl_value read_number(const reading *read, int index) {
    lua_Integer whole = lua_isinteger(read->lua, index) ? lua_tointeger(read->lua, index) : 0;
    double number = lua_tonumber(read->lua, index);
    if (!isfinite(number)) {
        refuse(read, isnan(number) ? "NaN cannot be sent" : "an infinite number cannot be sent");
    }
    if (whole > LARGEST_EXACT || whole < -LARGEST_EXACT) {
        refuse(read, "an integer beyond 2^53 would be rounded: send it as a string");
    }
    return tl_number(number);
}

static tl_value read_text(reading *read, int index) {
    size_t size = 0;
    const char *text = lua_tolstring(read->lua, index, &size);
    weigh(read, size);
    if (!tl_text_is_valid(text, size)) {
        refuse(read, "a string must be UTF-8, with no zero byte");
    }
    return tl_text_sized(text, size);
}

static tl_value read_value(reading *read, int index);

// NOLINTBEGIN(misc-no-recursion): TL_MAX_RESULT_DEPTH bounds it

// Whether the keys are 1, 2, 3... Any that is not fit for a map is refused.
static bool is_list(reading *read, int table, uint32_t *count) {
    lua_State *lua = read->lua;
    lua_Integer greatest = 0;
    bool counted = true;
    bool fit = true;
    for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_pop(lua, 1)) {
        lua_Integer position = lua_isinteger(lua, -2) ? lua_tointeger(lua, -2) : 0;
        greatest = position > greatest ? position : greatest;
        counted = counted && position > 0;
        fit = fit && (lua_type(lua, -2) == LUA_TNUMBER || lua_type(lua, -2) == LUA_TSTRING);
        ++*count;
    }
    tl_script_charge(lua, *count);
    if (!fit) {
        refuse(read, "a key is a number or a string");
    }
    return counted && greatest == *count;
}

static tl_value read_items(reading *read, int table) {
    lua_State *lua = read->lua;
    uint32_t count = 0;
    bool list = is_list(read, table, &count);
    if (count > TL_MAX_RESULT_SIZE / VALUE_WEIGHT) {
        weigh(read, TL_MAX_RESULT_SIZE);
    }
    tl_value *items = tl_script_scratch(lua, count, (list ? 1 : 2) * sizeof *items);
    lua_rawseti(lua, read->anchors, ++read->anchor_count);
    tl_script_push_keys(lua, table);
    int keys = lua_gettop(lua);
    tl_value *next = items;
    for (uint32_t i = 1; i <= count; i++) {
        lua_rawgeti(lua, keys, i);
        tl_value key = list ? tl_number(i) : read_value(read, keys + 1);
        if (!list) {
            *next++ = key;
        }
        lua_rawget(lua, table);
        read->keys[read->depth++] = key;
        *next++ = read_value(read, keys + 1);
        read->depth--;
        lua_settop(lua, keys);
    }
    return list ? tl_list(items, count) : tl_map(items, count);
}

static tl_value read_table(reading *read, int index) {
    lua_State *lua = read->lua;
    const void *table = lua_topointer(lua, index);
    for (int depth = 0; depth < read->depth; depth++) {
        if (read->open[depth] == table) {
            refuse(read, "a table that contains itself cannot be sent");
        }
    }
    if (read->depth == TL_MAX_RESULT_DEPTH) {
        refuse(read, lua_pushfstring(lua, "tables nest at most %d deep", TL_MAX_RESULT_DEPTH));
    }
    if (!tl_script_is_plain(lua, index)) {
        refuse(read, "a table with a metatable cannot be sent");
    }
    read->open[read->depth] = table;
    lua_pushvalue(lua, index); // which may be a copy of a view
    lua_rawseti(lua, read->anchors, ++read->anchor_count);
    return read_items(read, index);
}

static tl_value read_value(reading *read, int index) {
    lua_State *lua = read->lua;
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    weigh(read, VALUE_WEIGHT);
    tl_script_flatten(lua, index);
    switch (lua_type(lua, index)) {
    case LUA_TBOOLEAN:
        return tl_bool(lua_toboolean(lua, index));
    case LUA_TNUMBER:
        return read_number(read, index);
    case LUA_TSTRING:
        return read_text(read, index);
    case LUA_TTABLE:
        return read_table(read, index);
    case LUA_TFUNCTION:
        refuse(read, "a function cannot be sent");
    default:
        break;
    }
    if (!tl_script_is_entity(lua, index)) {
        refuse(read, "only numbers, strings, booleans, entities and tables can be sent");
    }
    return tl_reference(tl_script_living_entity(lua, index));
}

void tl_script_push_result(lua_State *lua, tl_value result) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    switch (result.tag) {
    case TL_VALUE_NUMBER:
        tl_script_push_number(lua, result.number);
        break;
    case TL_VALUE_TEXT:
        lua_pushlstring(lua, result.text, result.count);
        break;
    case TL_VALUE_ENTITY:
        tl_script_push_item(lua, &(tl_type){.tag = TL_ENTITY}, result);
        break;
    case TL_VALUE_LIST:
    case TL_VALUE_MAP:
        lua_newtable(lua);
        for (uint32_t i = 0; i < result.count; i++) {
            bool list = result.tag == TL_VALUE_LIST;
            tl_script_push_result(lua, list ? tl_number(i + 1) : tl_value_key(result, i));
            tl_script_push_result(lua, tl_value_item(result, i));
            lua_rawset(lua, -3);
        }
        break;
    default:
        lua_pushboolean(lua, result.number != 0);
    }
}

// NOLINTEND(misc-no-recursion)

void tl_script_reply(lua_State *lua, int command) {
    int first = lua_gettop(lua) - 1;
    if (lua_isnil(lua, first) && lua_isnil(lua, first + 1)) {
        return;
    }
    tl_game *game = tl_script_game(lua);
    reading read = {.lua = lua, .handler = first - 1, .anchors = first + 2};
    read.command = tl_schema_shape(game->schema, TL_COMMAND, command)->name;
    if (!lua_isnil(lua, first + 1)) {
        refuse(&read, lua_toboolean(lua, first)
                          ? "it is one value: put several in a table"
                          : "it is one value: to refuse, call tellus.refuse(reason)");
    }
    lua_newtable(lua);
    tl_value result = read_value(&read, first);
    tl_error error;
    if (tl_world_reply(game->world, result, &error) != TL_OK) {
        refuse(&read, error.message);
    }
}
