// Finding writes to a plain table that come after it was copied into the world, and so are lost.
//
// Lua tells nobody of a write to a plain table. So each copy leaves a note with a digest of its
// source, and a handler that ends with a source changed has failed. Copying the table to the same
// place again renews the note.
#include "script/sandbox.h"

#include "base/hash.h"

#include <string.h>

enum {
    MAX_NOTES = 1 << 16, // which keep their tables alive, so more are checked and let go early
    STEPS_PER_NOTE = 10,
};

// Its user value is the table.
typedef struct note {
    uint64_t digest;
    uint64_t steps;  // that the digest took
    uint32_t number; // in the order of the copies
    int line;
    char file[LUA_IDSIZE];
} note;

typedef struct digesting {
    lua_State *lua;
    uint64_t steps;
    uint64_t most_steps; // past these, the table is known to have changed
} digesting;

static uint64_t digest_value(digesting *self, int index, int depth);

// NOLINTBEGIN(misc-no-recursion): TL_MAX_DATA_DEPTH bounds it

// A sum, since the order of lua_next may differ from one walk to the next.
static uint64_t digest_table(digesting *self, int table, int depth) {
    lua_State *lua = self->lua;
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    int key = lua_gettop(lua) + 1;
    uint64_t sum = 0;
    lua_pushnil(lua);
    while (depth <= TL_MAX_DATA_DEPTH && self->steps <= self->most_steps &&
           lua_next(lua, table) != 0) {
        sum += tl_hash_word(digest_value(self, key, depth), digest_value(self, key + 1, depth));
        lua_pop(lua, 1);
    }
    lua_settop(lua, key - 1);
    return sum;
}

static uint64_t digest_value(digesting *self, int index, int depth) {
    lua_State *lua = self->lua;
    int type = lua_type(lua, index);
    uint64_t word = 0;
    self->steps++;
    if (type == LUA_TTABLE) {
        word = digest_table(self, index, depth + 1);
    } else if (type == LUA_TSTRING) {
        size_t size = lua_rawlen(lua, index);
        self->steps += size / TL_BYTES_PER_STEP;
        word = tl_hash_bytes(0, lua_tostring(lua, index), size);
    } else if (lua_isinteger(lua, index)) {
        word = (uint64_t)lua_tointeger(lua, index);
    } else if (type == LUA_TNUMBER) {
        memcpy(&word, &(double){lua_tonumber(lua, index)}, sizeof word);
    } else if (type == LUA_TUSERDATA && lua_rawlen(lua, index) >= sizeof word) {
        memcpy(&word, lua_touserdata(lua, index), sizeof word); // entities and views begin with ids
    } else {
        word = (uint64_t)lua_toboolean(lua, index);
    }
    return tl_hash_word(tl_hash_word(0, (uint64_t)type), word);
}

// NOLINTEND(misc-no-recursion)

uint64_t tl_script_destination(lua_State *lua, uint64_t holder, int key) {
    return tl_hash_word(holder, digest_value(&(digesting){.lua = lua}, key, 0));
}

static void find_line(lua_State *lua, note *copy) {
    lua_Debug frame;
    for (int level = 1; copy->line <= 0 && lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        copy->line = frame.currentline;
        memcpy(copy->file, frame.short_src, strlen(frame.short_src) + 1);
    }
}

void tl_script_note_copy(lua_State *lua, int source, uint64_t destination) {
    tl_game *game = tl_script_game(lua);
    if (source == 0 || !lua_istable(lua, source)) {
        return;
    }
    if (game->copies == MAX_NOTES) {
        tl_script_check_copies(lua);
    }
    digesting digest = {.lua = lua, .most_steps = UINT64_MAX};
    note copy = {.digest = digest_value(&digest, source, -1)};
    copy.steps = digest.steps;
    copy.number = game->copies;
    find_line(lua, &copy);
    tl_script_charge(lua, STEPS_PER_NOTE + copy.steps);
    if (game->copies == 0) {
        lua_newtable(lua);
        lua_rawseti(lua, LUA_REGISTRYINDEX, game->stores[TL_STORE_COPIES]);
    }
    game->copies++;
    tl_script_push_store(lua, TL_STORE_COPIES);
    *(note *)lua_newuserdatauv(lua, sizeof copy, 1) = copy;
    lua_pushvalue(lua, source);
    lua_setiuservalue(lua, -2, 1);
    uint64_t key = tl_hash_word(destination, (uintptr_t)lua_topointer(lua, source));
    lua_rawseti(lua, -2, (lua_Integer)key);
    lua_pop(lua, 1);
}

void tl_script_forget_copies(lua_State *lua) {
    tl_game *game = tl_script_game(lua);
    if (game->copies > 0) {
        lua_pushboolean(lua, false);
        lua_rawseti(lua, LUA_REGISTRYINDEX, game->stores[TL_STORE_COPIES]);
        game->copies = 0;
    }
}

void tl_script_check_copies(lua_State *lua) {
    if (tl_script_game(lua)->copies == 0) {
        return;
    }
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    tl_script_push_store(lua, TL_STORE_COPIES);
    tl_script_forget_copies(lua);
    int notes = lua_gettop(lua);
    const note *first = NULL;
    for (lua_pushnil(lua); lua_next(lua, notes) != 0; lua_pop(lua, 2)) {
        const note *copy = lua_touserdata(lua, -1);
        lua_getiuservalue(lua, -1, 1);
        digesting digest = {.lua = lua, .most_steps = copy->steps};
        bool changed = digest_value(&digest, lua_gettop(lua), -1) != copy->digest ||
                       digest.steps != copy->steps;
        if (changed && (first == NULL || copy->number < first->number)) {
            first = copy;
        }
    }
    if (first != NULL) {
        lua_pushfstring(lua,
                        "%s:%d: this line copied a table into the world, and a later change to "
                        "that table would be lost: assign it once it is complete, or read it back "
                        "and write to that, as in `local t = entity.data.t`",
                        first->file, first->line);
        lua_error(lua);
    }
    lua_pop(lua, 1);
}
