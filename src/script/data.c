// Plain data as Lua sees it: live views, through which each write goes to the world.
#include "script/script.h"

#include "base/hash.h"
#include "base/sort.h"
#include "world/world.h"

#define CLASS "data"

enum {
    BYTES_PER_STEP = 16 // of the budget, for what is copied
};

typedef struct view {
    tl_data table; // zero for the world's own, since tellus.data is there before the world is
} view;

// A table is always the same Lua value, so that it can be a key.
void tl_script_push_data(lua_State *lua, tl_data table) {
    ((view *)tl_script_push_object(lua, TL_STORE_VIEWS, table, CLASS, sizeof(view)))->table = table;
}

tl_data tl_script_require_data(lua_State *lua, tl_data table, const tl_error *error) {
    if (table == 0) {
        tl_script_raise(lua, "%s", error->message);
    }
    return table;
}

static tl_data handle_of(lua_State *lua, const view *self) {
    if (self->table != 0) {
        return self->table;
    }
    tl_script_need_server(lua, "tellus.data");
    tl_error error;
    return tl_script_require_data(lua, tl_world_data(tl_script_world(lua), &error), &error);
}

static tl_data readable(lua_State *lua, const view *self) {
    tl_data table = handle_of(lua, self);
    if (!tl_data_exists(tl_script_world(lua), table)) {
        tl_script_raise(lua, "this table of data is gone: it was replaced, or its holder removed");
    }
    return table;
}

static void push_datum(lua_State *lua, tl_datum datum) {
    switch (datum.tag) {
    case TL_DATUM_INTEGER:
        lua_pushinteger(lua, datum.integer);
        break;
    case TL_DATUM_FLOAT:
        lua_pushnumber(lua, datum.number);
        break;
    case TL_DATUM_TEXT:
        tl_script_charge(lua, datum.count / BYTES_PER_STEP);
        lua_pushlstring(lua, datum.text, datum.count);
        break;
    case TL_DATUM_BOOL:
        lua_pushboolean(lua, datum.truth);
        break;
    case TL_DATUM_ENTITY:
        if (tl_entity_exists(tl_script_world(lua), datum.entity)) {
            tl_script_push_entity(lua, datum.entity);
        } else {
            lua_pushboolean(lua, false); // nil would cut a list short
        }
        break;
    case TL_DATUM_TABLE:
        tl_script_push_data(lua, datum.table);
        break;
    default:
        lua_pushnil(lua);
    }
}

void tl_script_flatten_data(lua_State *lua, int index) {
    const view *found = luaL_testudata(lua, index, CLASS);
    if (found == NULL) {
        return;
    }
    tl_data table = readable(lua, found);
    tl_datum key = tl_datum_none();
    tl_datum value;
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    lua_newtable(lua);
    while (tl_data_next(tl_script_world(lua), table, &key, &value)) {
        push_datum(lua, key);
        push_datum(lua, value);
        lua_rawset(lua, -3);
        tl_script_charge(lua, TL_DATA_VALUE_WEIGHT / BYTES_PER_STEP);
    }
    lua_replace(lua, index);
}

// ---- From Lua's values

static tl_datum unfit(const char *reason) {
    return (tl_datum){.tag = TL_DATUM_UNFIT, .text = reason};
}

// Anything but a table, or a view of one.
static tl_datum to_scalar(lua_State *lua, int index) {
    size_t size = 0;
    const char *text = NULL;
    switch (lua_type(lua, index)) {
    case LUA_TNONE:
    case LUA_TNIL:
        return tl_datum_none();
    case LUA_TBOOLEAN:
        return tl_datum_bool(lua_toboolean(lua, index));
    case LUA_TNUMBER:
        return lua_isinteger(lua, index) ? tl_datum_integer(lua_tointeger(lua, index))
                                         : tl_datum_float(lua_tonumber(lua, index));
    case LUA_TSTRING:
        text = lua_tolstring(lua, index, &size);
        return tl_datum_text_sized(text, size);
    case LUA_TFUNCTION:
        return unfit("a function cannot be stored");
    default:
        break;
    }
    if (tl_script_is_entity(lua, index)) {
        tl_entity entity = tl_script_living_entity(lua, index);
        return entity != 0 ? tl_datum_entity(entity) : unfit("the entity has been removed");
    }
    if (luaL_testudata(lua, index, "step") != NULL) {
        return unfit("a step cannot be stored: store step:encode()");
    }
    if (luaL_testudata(lua, index, "animation") != NULL) {
        return unfit("an animation queue cannot be stored: store queue:serialise()");
    }
    return unfit(luaL_testudata(lua, index, "player") != NULL
                     ? "a player cannot be stored: store its id or its avatar"
                     : "only numbers, strings, booleans, entities and tables can be stored");
}

typedef struct reading {
    lua_State *lua;
    int anchors; // a table that keeps alive what the result points to
    lua_Integer anchor_count;
    size_t values;
    int depth;
    const void *open[TL_MAX_DATA_DEPTH + 1]; // the tables being read
} reading;

// Pops a value.
static void anchor(reading *read) {
    lua_rawseti(read->lua, read->anchors, ++read->anchor_count);
}

static int compare_pairs(const void *a, const void *b) {
    return tl_datum_compare(*(const tl_datum *)a, *(const tl_datum *)b);
}

static tl_datum read_value(reading *read, int index);

static tl_datum read_pairs(reading *read, int index) {
    lua_State *lua = read->lua;
    size_t count = 0;
    for (lua_pushnil(lua); lua_next(lua, index) != 0; lua_pop(lua, 1)) {
        count++;
        if (++read->values > TL_MAX_DATA_COPY) {
            lua_pop(lua, 2);
            return tl_datum_none();
        }
    }
    tl_datum *pairs = tl_script_scratch(lua, 2 * count, sizeof *pairs);
    anchor(read);
    tl_datum *next = pairs;
    for (lua_pushnil(lua); lua_next(lua, index) != 0; lua_pop(lua, 1)) {
        *next++ = to_scalar(lua, lua_gettop(lua) - 1);
        *next++ = read_value(read, lua_gettop(lua));
    }
    // Of several faults, the same one must be reported on every run.
    tl_sort(pairs, count, 2 * sizeof *pairs, compare_pairs);
    return tl_datum_pairs(pairs, (uint32_t)count);
}

static tl_datum read_table(reading *read, int index) {
    const void *table = lua_topointer(read->lua, index);
    for (int depth = 0; depth < read->depth; depth++) {
        if (read->open[depth] == table) {
            return unfit("a table that contains itself cannot be stored");
        }
    }
    if (!tl_script_is_plain(read->lua, index)) {
        return unfit("a table with a metatable cannot be stored");
    }
    if (read->depth > TL_MAX_DATA_DEPTH) {
        return tl_datum_pairs(NULL, 0); // too deep already for the world, which will say so
    }
    read->open[read->depth++] = table;
    tl_datum pairs = read_pairs(read, index);
    read->depth--;
    return pairs;
}

static tl_datum read_value(reading *read, int index) {
    lua_State *lua = read->lua;
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    if (read->values > TL_MAX_DATA_COPY) {
        return tl_datum_none();
    }
    if (lua_istable(lua, index)) {
        return read_table(read, index);
    }
    const view *found = luaL_testudata(lua, index, CLASS);
    if (found != NULL) {
        return tl_datum_table(handle_of(lua, found));
    }
    if (!tl_script_copy_collection(lua, index)) {
        return to_scalar(lua, index);
    }
    tl_datum copy = read_table(read, lua_gettop(lua));
    anchor(read);
    return copy;
}

tl_datum tl_script_to_datum(lua_State *lua, int index) {
    if (!lua_istable(lua, index) && !lua_isuserdata(lua, index)) {
        return to_scalar(lua, index);
    }
    lua_newtable(lua);
    reading read = {.lua = lua, .anchors = lua_gettop(lua)};
    tl_datum datum = read_value(&read, index);
    tl_script_charge(lua, read.values);
    if (read.values > TL_MAX_DATA_COPY) {
        return unfit(lua_pushfstring(lua, "one write has at most %d values", TL_MAX_DATA_COPY));
    }
    return datum;
}

void tl_script_try_copy(lua_State *lua, tl_status status, const tl_error *error) {
    tl_data_heap *heap = &tl_script_world(lua)->data;
    uint64_t work = heap->work;
    heap->work = 0;
    tl_script_charge(lua, work / BYTES_PER_STEP);
    tl_script_try(lua, status, error);
}

void tl_script_assign_data(lua_State *lua, tl_data table, int index) {
    tl_datum contents = tl_script_to_datum(lua, index);
    tl_world *world = tl_script_world(lua);
    tl_holder holder = world->data.tables.items[(uint32_t)table].holder;
    tl_error error;
    tl_script_try_copy(lua, tl_data_replace(world, table, contents, &error), &error);
    tl_script_note_copy(lua, index, tl_hash_word(holder.tag, holder.id));
}

// ---- Metamethods

// Scripts cannot reach the metatable, so the first argument needs no check.
static tl_data table_of_self(lua_State *lua) {
    return readable(lua, lua_touserdata(lua, 1));
}

static int get(lua_State *lua) {
    push_datum(lua, tl_data_get(tl_script_world(lua), table_of_self(lua), to_scalar(lua, 2)));
    return 1;
}

static int set(lua_State *lua) {
    tl_data table = table_of_self(lua);
    tl_datum key = to_scalar(lua, 2);
    tl_datum value = tl_script_to_datum(lua, 3);
    tl_error error;
    tl_script_try_copy(lua, tl_data_set(tl_script_world(lua), table, key, value, &error), &error);
    if (value.tag == TL_DATUM_PAIRS) {
        tl_script_note_copy(lua, 3, tl_script_destination(lua, table, 2));
    }
    return 0;
}

static int length(lua_State *lua) {
    lua_pushinteger(lua, tl_data_length(tl_script_world(lua), table_of_self(lua)));
    return 1;
}

static int next_pair(lua_State *lua) {
    luaL_checkudata(lua, 1, CLASS);
    tl_datum key = to_scalar(lua, 2);
    tl_datum value;
    if (!tl_data_next(tl_script_world(lua), table_of_self(lua), &key, &value)) {
        lua_pushnil(lua);
        return 1;
    }
    push_datum(lua, key);
    push_datum(lua, value);
    return 2;
}

static int iterate(lua_State *lua) {
    lua_pushcfunction(lua, next_pair);
    lua_pushvalue(lua, 1);
    return 2;
}

static int equal(lua_State *lua) {
    const view *a = luaL_testudata(lua, 1, CLASS);
    const view *b = luaL_testudata(lua, 2, CLASS);
    lua_pushboolean(lua, a != NULL && b != NULL && a->table == b->table);
    return 1;
}

static int describe(lua_State *lua) {
    const tl_world *world = tl_script_world(lua);
    tl_data table = handle_of(lua, lua_touserdata(lua, 1));
    if (tl_data_exists(world, table)) {
        lua_pushstring(lua, tl_data_place_of(world, (uint32_t)table, tl_datum_none()).text);
    } else {
        lua_pushliteral(lua, "data that is gone");
    }
    return 1;
}

void tl_script_open_data(lua_State *lua) {
    static const luaL_Reg metamethods[] = {
        {"__index", get},      {"__newindex", set}, {"__len", length},        {"__pairs", iterate},
        {"__next", next_pair}, {"__eq", equal},     {"__tostring", describe}, {NULL, NULL}};
    tl_script_add_class(lua, CLASS, metamethods);
    tl_script_push_data(lua, 0);
    lua_setfield(lua, -2, "data");
}
