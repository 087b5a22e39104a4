#include "script/scene_stage.h"

#include "script/sandbox.h"
#include "world/world.h"

#define PLAYERS "test players" // object -> account

static tl_stage_set set_of(const tl_game *game) {
    return (tl_stage_set){game->world, game->items.factory, game->rewinding.rewind};
}

static void lend(tl_game *game, tl_stage_set set) {
    game->world = set.world;
    game->items.factory = set.factory;
    game->rewinding.rewind = set.rewind;
}

tl_status tl_stage_open(tl_stage *stage, tl_game *main_game, tl_error *error) {
    *stage = (tl_stage){main_game, set_of(main_game), tl_ensemble_create(main_game, error),
                        .in_view = main_game};
    return stage->ensemble != NULL ? TL_OK : TL_NO_MEMORY;
}

void tl_stage_close(tl_stage *stage) {
    lend(stage->main_game, stage->main_set);
    tl_ensemble_destroy(stage->ensemble);
}

void tl_stage_note_player(lua_State *lua, uint64_t account) {
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, PLAYERS);
    lua_pushvalue(lua, -2);
    lua_pushinteger(lua, (lua_Integer)account);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
}

uint64_t tl_stage_account(lua_State *lua, int index, const char *what) {
    (void)tl_script_to_any_player(lua, index, what);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, PLAYERS);
    lua_pushvalue(lua, index);
    lua_rawget(lua, -2);
    uint64_t account = (uint64_t)lua_tointeger(lua, -1);
    lua_pop(lua, 2);
    return account;
}

// Gives each object the id that its account has in a world, or with NULL none.
static void renumber_players(lua_State *lua, const tl_world *world) {
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, PLAYERS);
    for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) {
        uint64_t account = (uint64_t)lua_tointeger(lua, -1);
        const tl_member *member = world != NULL ? tl_world_account(world, account) : NULL;
        tl_script_renumber_player(lua, lua_gettop(lua) - 1, member != NULL ? member->id : 0);
    }
    lua_pop(lua, 1);
}

void tl_stage_view(lua_State *lua, tl_stage *stage, tl_game *scene) {
    if (scene == stage->in_view) {
        return;
    }
    stage->in_view = scene;
    lend(stage->main_game, scene == stage->main_game ? stage->main_set : set_of(scene));
    renumber_players(lua, NULL);
    renumber_players(lua, stage->main_game->world);
}
