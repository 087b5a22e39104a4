// pairs, next and the length of a table, as functions of what the table holds. Lua's own depend
// on how it is laid out, which follows from addresses and a hash seed that change with each run.
#include "script/sandbox.h"

#include "base/numbers.h"
#include "base/sort.h"

#include <string.h>

typedef enum rank {
    NUMBER,
    STRING,
    BOOLEAN,
    ENTITY,
    PLAYER,
} rank;

typedef struct key {
    rank rank;
    int position;      // in the order that Lua gave
    double number;     // which may round an integer, and then `whole` decides
    lua_Integer whole; // an integer, a boolean, an id, or the size of `text`
    const char *text;
} key;

static key to_key(lua_State *lua, int index) {
    int type = lua_type(lua, index);
    if (type == LUA_TSTRING) {
        size_t size = 0;
        const char *text = lua_tolstring(lua, index, &size);
        return (key){.rank = STRING, .whole = (lua_Integer)size, .text = text};
    }
    if (type == LUA_TNUMBER) {
        int fits = 0;
        lua_Integer whole = lua_tointegerx(lua, index, &fits);
        double number = lua_tonumber(lua, index);
        // The float 2^63 lies above the integers that round to it.
        return (key){.rank = NUMBER,
                     .number = fits && number >= 0x1p63 ? 0x1p63 - 1024 : number,
                     .whole = whole};
    }
    if (type == LUA_TBOOLEAN) {
        return (key){.rank = BOOLEAN, .whole = lua_toboolean(lua, index)};
    }
    const uint64_t *entity = luaL_testudata(lua, index, "entity");
    const uint64_t *id = entity != NULL ? entity : luaL_testudata(lua, index, "player");
    if (id == NULL) {
        tl_script_raise(lua, "this table's keys have no order that is the same in every run: "
                             "use numbers, strings, booleans, entities or players, or keep a list");
    }
    return (key){.rank = entity != NULL ? ENTITY : PLAYER, .whole = (lua_Integer)*id};
}

static int compare_keys(const void *first, const void *second) {
    const key *a = first;
    const key *b = second;
    int order = TL_COMPARE(a->rank, b->rank);
    if (order == 0 && a->text != NULL && b->text != NULL) {
        order = memcmp(a->text, b->text, (size_t)TL_MIN(a->whole, b->whole));
    } else if (order == 0) {
        order = TL_COMPARE(a->number, b->number);
    }
    return order != 0 ? order : TL_COMPARE(a->whole, b->whole);
}

static uint64_t cost_of(key of) {
    return 1 + (of.rank == STRING ? (uint64_t)of.whole / TL_BYTES_PER_STEP : 0);
}

// Pays for a walk in advance, since a bad key could end it at any point.
static int count_keys(lua_State *lua, int table) {
    int count = 0;
    for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_pop(lua, 1)) {
        count++;
    }
    tl_script_charge(lua, (uint64_t)count);
    return count;
}

int tl_script_push_keys(lua_State *lua, int table) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    int count = count_keys(lua, table);
    lua_createtable(lua, count, 0);
    int found = lua_gettop(lua);
    key *keys = tl_script_scratch(lua, (size_t)count, sizeof *keys);
    bool sorted = true;
    uint64_t cost = 0;
    lua_pushnil(lua);
    for (int i = 0; i < count && lua_next(lua, table) != 0; i++) {
        lua_copy(lua, -2, -1);
        keys[i] = to_key(lua, -1);
        keys[i].position = i + 1;
        lua_rawseti(lua, found, i + 1);
        sorted = sorted && (i == 0 || compare_keys(&keys[i - 1], &keys[i]) < 0);
        cost += cost_of(keys[i]);
    }
    tl_script_charge(lua, cost * (uint64_t)tl_bit_width((uint64_t)count));
    if (!sorted) {
        tl_sort(keys, (size_t)count, sizeof *keys, compare_keys);
        lua_createtable(lua, count, 0);
        for (int i = 0; i < count; i++) {
            lua_rawgeti(lua, found, keys[i].position);
            lua_rawseti(lua, -2, i + 1);
        }
        lua_replace(lua, found);
    }
    lua_settop(lua, found);
    return count;
}

// Pushes the first of the keys after `position` that the table still has, and its value. Returns
// the key's position, or pushes nil and returns 0.
static lua_Integer push_pair(lua_State *lua, int table, int keys, lua_Integer position) {
    while (lua_rawgeti(lua, keys, ++position) != LUA_TNIL) {
        lua_pushvalue(lua, -1);
        if (lua_rawget(lua, table) != LUA_TNIL) {
            return position;
        }
        lua_pop(lua, 2);
        tl_script_charge(lua, 1);
    }
    return 0;
}

// The upvalues are the table, its keys and the last position.
static int next_pair(lua_State *lua) {
    lua_Integer last = lua_tointeger(lua, lua_upvalueindex(3));
    lua_Integer position = push_pair(lua, lua_upvalueindex(1), lua_upvalueindex(2), last);
    if (position == 0) {
        return 1;
    }
    lua_pushinteger(lua, position);
    lua_replace(lua, lua_upvalueindex(3));
    return 2;
}

static int pairs(lua_State *lua) {
    lua_settop(lua, 1);
    if (luaL_getmetafield(lua, 1, "__pairs") != LUA_TNIL) {
        lua_insert(lua, 1);
        lua_call(lua, 1, 3);
        return 3;
    }
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_pushvalue(lua, 1);
    tl_script_push_keys(lua, 1);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_pair, 3);
    lua_pushvalue(lua, 1);
    lua_pushnil(lua);
    return 3;
}

void tl_script_forget_loops(tl_game *game) {
    if (game->has_loops) {
        lua_pushboolean(game->lua, false);
        lua_rawseti(game->lua, LUA_REGISTRYINDEX, game->stores[TL_STORE_LOOPS]);
        game->has_loops = false;
    }
}

// Each handler that uses it gets a new table.
static void push_loops(lua_State *lua) {
    tl_game *game = tl_script_game(lua);
    if (!game->has_loops) {
        lua_newtable(lua);
        lua_rawseti(lua, LUA_REGISTRYINDEX, game->stores[TL_STORE_LOOPS]);
        game->has_loops = true;
    }
    tl_script_push_store(lua, TL_STORE_LOOPS);
}

// Has `next` remember the value on top of the stack, which stays, for the table at index 1.
static void remember_keys(lua_State *lua) {
    push_loops(lua);
    lua_pushvalue(lua, 1);
    lua_pushvalue(lua, -3);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
}

static int push_least_pair(lua_State *lua) {
    count_keys(lua, 1);
    key least = {0};
    uint64_t cost = 0;
    for (lua_pushnil(lua); lua_next(lua, 1) != 0; lua_pop(lua, 1)) {
        key found = to_key(lua, -2);
        if (cost == 0 || compare_keys(&found, &least) < 0) {
            least = found;
            lua_copy(lua, -2, 2);
        }
        cost += cost_of(found);
    }
    tl_script_charge(lua, cost);
    lua_pushnil(lua);
    remember_keys(lua);
    lua_copy(lua, 2, -1);
    return lua_rawget(lua, 1) == LUA_TNIL ? 1 : 2;
}

// How many of the sorted keys are no later than the one at `index`.
static lua_Integer position_of(lua_State *lua, int keys, int index) {
    key wanted = to_key(lua, index);
    lua_Integer low = 0;
    lua_Integer high = (lua_Integer)lua_rawlen(lua, keys);
    while (low < high) {
        lua_Integer middle = high - (high - low) / 2;
        lua_rawgeti(lua, keys, middle);
        key found = to_key(lua, -1);
        lua_pop(lua, 1);
        tl_script_charge(lua, cost_of(wanted));
        if (compare_keys(&found, &wanted) <= 0) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

// A loop sorts the keys at its second call, and keeps them until its last.
static int next(lua_State *lua) {
    lua_settop(lua, 2);
    if (lua_isuserdata(lua, 1) && luaL_getmetafield(lua, 1, "__next") != LUA_TNIL) {
        lua_CFunction own = lua_tocfunction(lua, -1); // only the binding's classes are userdata
        lua_pop(lua, 1);
        return own(lua);
    }
    luaL_checktype(lua, 1, LUA_TTABLE);
    if (lua_isnil(lua, 2)) {
        return push_least_pair(lua);
    }
    push_loops(lua);
    lua_pushvalue(lua, 1);
    if (lua_rawget(lua, -2) == LUA_TNIL) {
        tl_script_push_keys(lua, 1);
        remember_keys(lua);
    }
    int keys = lua_gettop(lua);
    if (push_pair(lua, 1, keys, position_of(lua, keys, 2)) != 0) {
        return 2;
    }
    remember_keys(lua);
    return 1;
}

static bool has_item(lua_State *lua, int table, lua_Integer position) {
    bool found = lua_rawgeti(lua, table, position) != LUA_TNIL;
    lua_pop(lua, 1);
    return found;
}

// Doubles until there is no item, then halves the gap.
static lua_Integer find_border(lua_State *lua, int table) {
    lua_Integer present = 0;
    lua_Integer absent = 1;
    while (has_item(lua, table, absent)) {
        if (absent == LUA_MAXINTEGER) {
            return absent;
        }
        present = absent;
        absent = absent > LUA_MAXINTEGER / 2 ? LUA_MAXINTEGER : 2 * absent;
    }
    while (absent - present > 1) {
        lua_Integer middle = present + (absent - present) / 2;
        if (has_item(lua, table, middle)) {
            present = middle;
        } else {
            absent = middle;
        }
    }
    return present;
}

static bool is_plain_list(lua_State *lua, int index) {
    if (!lua_istable(lua, index)) {
        return false;
    }
    bool plain = luaL_getmetafield(lua, index, "__len") == LUA_TNIL;
    lua_pop(lua, plain ? 0 : 1);
    return plain;
}

lua_Integer tl_script_length(lua_State *lua, int index) {
    return is_plain_list(lua, index) ? find_border(lua, index) : luaL_len(lua, index);
}

int tl_script_length_operator(lua_State *lua) {
    lua_settop(lua, 1);
    if (is_plain_list(lua, 1)) {
        lua_pushinteger(lua, find_border(lua, 1));
    } else {
        lua_len(lua, 1);
    }
    return 1;
}

static int raw_length(lua_State *lua) {
    if (!lua_istable(lua, 1)) {
        return tl_script_call_original(lua);
    }
    lua_pushinteger(lua, find_border(lua, 1));
    return 1;
}

void tl_script_open_order(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"pairs", pairs}, {"next", next}, {"rawlen", raw_length}, {NULL, NULL}};
    tl_script_replace(lua, LUA_GNAME, functions);
}
