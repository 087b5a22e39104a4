// Timers in Lua: handlers declared by name, and times in seconds.
#include "script/script.h"

#include <math.h>

static uint32_t to_ticks(lua_State *lua, int index) {
    int rate = tl_schema_settings(tl_script_game(lua)->schema)->tick_rate;
    double seconds = tl_script_number(lua, index, "the seconds of a timer");
    double ticks = floor(seconds * rate + 0.5);
    if (!(seconds >= 0 && ticks <= UINT32_MAX)) {
        tl_script_raise(lua, "a timer waits from 0 to %u seconds, not %.14g",
                        UINT32_MAX / (uint32_t)rate, seconds);
    }
    return ticks >= 1 ? (uint32_t)ticks : 1;
}

// Pushes the handler of this name.
static void push_handler(lua_State *lua, const char *name) {
    tl_script_push_store(lua, TL_STORE_TIMERS);
    if (lua_getfield(lua, -1, name) == LUA_TNIL) {
        tl_script_names declared = {.table = lua_gettop(lua) - 1};
        tl_script_raise(lua, "tellus.timer has declared no timer '%s'%s", name,
                        tl_script_suggest(lua, name, declared));
    }
    lua_remove(lua, -2);
}

// The arguments are seconds, a name and data, after the entity if there is one.
static int start(lua_State *lua, tl_entity entity, bool repeats) {
    tl_world *world = tl_script_world(lua);
    if (tl_script_game(lua)->predicting) {
        tl_script_push_stand_in(lua, "a timer's id");
        return 1;
    }
    int first = entity != 0 ? 2 : 1;
    lua_settop(lua, first + 2);
    tl_timer_options options = {.entity = entity};
    options.delay = to_ticks(lua, first);
    options.period = repeats ? options.delay : 0;
    options.name = tl_script_name(lua, first + 1, "the timer's name");
    push_handler(lua, options.name);
    options.data = tl_script_to_datum(lua, first + 2);
    tl_error error;
    tl_timer timer = tl_timer_start(world, &options, &error);
    tl_script_try_copy(lua, timer != 0 ? TL_OK : error.status, &error);
    tl_script_note_copy(lua, first + 2, 0);
    lua_pushinteger(lua, (lua_Integer)timer);
    return 1;
}

static int after(lua_State *lua) {
    return start(lua, 0, false);
}

static int every(lua_State *lua) {
    return start(lua, 0, true);
}

int tl_script_entity_after(lua_State *lua) {
    return start(lua, tl_script_to_entity(lua, 1, "the self of entity:after(seconds, name)"),
                 false);
}

int tl_script_entity_every(lua_State *lua) {
    return start(lua, tl_script_to_entity(lua, 1, "the self of entity:every(seconds, name)"), true);
}

// Nil is allowed, so that `tellus.cancel(hero.data.poison)` needs no test before it.
static int cancel(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    if (tl_script_game(lua)->predicting) {
        tl_script_push_stand_in(lua, "what tellus.cancel returns");
        return 1;
    }
    lua_settop(lua, 1);
    if (!lua_isnil(lua, 1) && !lua_isinteger(lua, 1)) {
        tl_script_raise_type(lua, 1, "the timer", "an id from after or every");
    }
    tl_error error;
    tl_status status = tl_timer_cancel(world, (tl_timer)lua_tointeger(lua, 1), &error);
    tl_script_try(lua, status == TL_NOT_FOUND ? TL_OK : status, &error);
    lua_pushboolean(lua, status == TL_OK);
    return 1;
}

int tl_script_call_timer(lua_State *lua) {
    const tl_timer_call *call = lua_touserdata(lua, 1);
    tl_error error;
    tl_data table = tl_timer_data(tl_script_world(lua), call->timer, &error);
    push_handler(lua, call->name);
    tl_script_push_entity(lua, call->entity);
    tl_script_push_data(lua, tl_script_require_data(lua, table, &error));
    lua_pushinteger(lua, (lua_Integer)call->timer);
    lua_call(lua, 3, 0);
    return 0;
}

void tl_script_open_timers(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"after", after}, {"every", every}, {"cancel", cancel}, {NULL, NULL}};
    luaL_setfuncs(lua, functions, 0);
}
