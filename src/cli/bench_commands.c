// What a Lua command costs: one rule is run by a game, and again on plain tables in plain Lua.
#include "cli/bench.h"

#include "base/error.h"
#include "host/clock.h"
#include "host/progress.h"
#include "script/game.h"

#include <lauxlib.h>

enum {
    PLAYERS = 1000,
    ROUNDS = 8, // commands of each player in a tick
    FIELD_GOLD = 0,
    FIELD_WOOD = 1,
};

#define RULE                                      \
    "local function trade(player, args)\n"        \
    "  local hero = player.avatar\n"              \
    "  local gold, wood = hero.gold, hero.wood\n" \
    "  hero.gold = (gold + args.amount) % 9973\n" \
    "  hero.wood = (wood + gold) % 9973\n"        \
    "end\n"

static const char game_script[] =
    RULE "tellus.kind('hero', { gold = tellus.int(0, 9999), wood = tellus.int(0, 9999) })\n"
         "tellus.command('trade', { amount = tellus.int(0, 9999) }, trade)\n"
         "tellus.on('join', function(player) player.avatar = tellus.spawn('hero') end)\n";

static const char plain_script[] =
    RULE "local count, rounds = ...\n"
         "local players, sum = {}, 0\n"
         "for i = 1, count do players[i] = { avatar = { gold = 0, wood = 0 } } end\n"
         "for _ = 1, rounds do\n"
         "  for i = 1, count do trade(players[i], { amount = i }) end\n"
         "end\n"
         "for i = 1, count do sum = sum + players[i].avatar.gold + players[i].avatar.wood end\n"
         "return sum\n";

static tl_status play_tick(tl_world *world, const tl_player *players, tl_error *error) {
    uint32_t sent = (uint32_t)tl_world_tick(world) * ROUNDS;
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < PLAYERS; i++) {
            tl_value amount = tl_number(i + 1);
            TL_TRY(tl_player_submit(world, players[i], sent + round, 0, &amount, error));
        }
    }
    return tl_world_step(world, error);
}

static tl_status play_game(tl_world *world, uint64_t ticks, double *seconds, int64_t *sum,
                           tl_error *error) {
    tl_player players[PLAYERS];
    for (int i = 0; i < PLAYERS; i++) {
        players[i] = tl_player_join(world, NULL, error);
        if (players[i] == 0) {
            return error->status;
        }
    }
    tl_progress progress = tl_progress_begin(stderr);
    tl_status status = TL_OK;
    double start = tl_cpu_seconds();
    for (uint64_t tick = 0; tick < ticks && status == TL_OK; tick++) {
        tl_progress_show(&progress, "Measuring", tick, ticks);
        status = play_tick(world, players, error);
    }
    *seconds = tl_cpu_seconds() - start;
    tl_progress_wipe(&progress);
    TL_TRY(status);
    for (int i = 0; i < PLAYERS; i++) {
        tl_entity hero = tl_player_avatar(world, players[i]);
        *sum += (int64_t)tl_entity_get(world, hero, FIELD_GOLD).number;
        *sum += (int64_t)tl_entity_get(world, hero, FIELD_WOOD).number;
    }
    return TL_OK;
}

static tl_status play_plain(uint64_t ticks, double *seconds, int64_t *sum, tl_error *error) {
    lua_State *lua = luaL_newstate();
    if (lua == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    bool loaded = luaL_loadstring(lua, plain_script) == LUA_OK;
    lua_pushinteger(lua, PLAYERS);
    lua_pushinteger(lua, (lua_Integer)ticks * ROUNDS);
    double start = tl_cpu_seconds();
    bool ran = loaded && lua_pcall(lua, 2, 1, 0) == LUA_OK;
    *seconds = tl_cpu_seconds() - start;
    *sum = lua_tointeger(lua, -1);
    lua_close(lua);
    return ran ? TL_OK : TL_FAIL(error, TL_INVALID, "the plain Lua script failed");
}

tl_status tl_bench_commands(uint64_t ticks, tl_command_costs *costs, tl_error *error) {
    tl_game_options options = {.source = {(const uint8_t *)game_script, sizeof game_script - 1}};
    tl_game *game = tl_game_create(&options, error);
    if (game == NULL) {
        return error->status;
    }
    *costs = (tl_command_costs){.commands = ticks * ROUNDS * PLAYERS};
    tl_status status =
        play_game(tl_game_world(game), ticks, &costs->seconds, &costs->checksum, error);
    tl_game_destroy(game);
    TL_TRY(status);
    int64_t plain_checksum = 0;
    TL_TRY(play_plain(ticks, &costs->plain_seconds, &plain_checksum, error));
    if (plain_checksum != costs->checksum) {
        return TL_FAIL(error, TL_INVALID, "the game and plain Lua disagree, which is a bug");
    }
    return TL_OK;
}
