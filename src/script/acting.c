// What a test does to its world: players join, send commands and hear events, and time passes.
#include "script/sandbox.h"

#include "script/outside.h"
#include "script/scene_stage.h"
#include "world/result.h"
#include "world/world.h"

#include <tellus/rewind.h>

#include <math.h>
#include <stdlib.h>

// The upvalues of every function here.
#define HEARD lua_upvalueindex(1) // account -> the events that the test has yet to take
#define STAGE lua_upvalueindex(2)

enum {
    STEPS_PER_TICK = 100 // so that a test which waits for ever is stopped
};

static tl_stage *stage_of(lua_State *lua) {
    return lua_touserdata(lua, STAGE);
}

// Handlers have run since the test had `steps_left`, each with a budget of its own.
static void resume_test(lua_State *lua, int64_t steps_left) {
    tl_game *game = tl_script_game(lua);
    tl_script_begin_budget(game, 1);
    game->budget.steps_left = steps_left;
    tl_ensemble_faults others = tl_ensemble_get_faults(stage_of(lua)->ensemble);
    if (game->failures + others.failures > 0) {
        luaL_error(lua, "a handler failed: %s",
                   game->failures > 0 ? game->first_failure : others.first_failure);
    }
}

static bool hears(const tl_world *world, const tl_member *member, const tl_emitted *event) {
    if (event->audience != TL_TO_NEARBY) {
        return event->audience == TL_TO_ALL || event->player == member->id;
    }
    tl_spot eye;
    if (!tl_member_eye(world, member, &eye) || eye.plane != event->spot.plane) {
        return false;
    }
    uint64_t across = (uint64_t)llabs((int64_t)eye.x - event->spot.x);
    uint64_t along = (uint64_t)llabs((int64_t)eye.y - event->spot.y);
    uint64_t radius = (uint64_t)member->radius;
    return across <= radius && along <= radius &&
           across * across <= radius * radius - along * along;
}

static int make_event(lua_State *lua) {
    const tl_shape *shape = lua_touserdata(lua, 1);
    const tl_value *args = lua_touserdata(lua, 2);
    lua_createtable(lua, 0, 2);
    lua_pushstring(lua, shape->name);
    lua_setfield(lua, -2, "name");
    lua_createtable(lua, 0, shape->field_count);
    for (int field = 0; field < shape->field_count; field++) {
        tl_script_push_value(lua, &shape->fields[field].type, args[field]);
        lua_setfield(lua, -2, shape->fields[field].name);
    }
    lua_setfield(lua, -2, "args");
    return 1;
}

static void push_event(lua_State *lua, tl_world *world, const tl_emitted *event) {
    const tl_plan *plan = tl_schema_plan(world->schema, TL_EVENT, event->event);
    const tl_part *part = &plan->parts[TL_PART_MESSAGE];
    tl_reader reader = {.bytes = tl_world_letter(world, event->args)};
    tl_cell row[TL_MAX_FIELDS];
    tl_value args[TL_MAX_FIELDS];
    tl_error error;
    tl_script_try(lua, tl_row_read(&reader, &world->pool, part, NULL, row, &error), &error);
    tl_row_values(part, row, args);
    lua_pushcfunction(lua, make_event);
    lua_pushlightuserdata(lua, (void *)&plan->shape);
    lua_pushlightuserdata(lua, args);
    int status = lua_pcall(lua, 2, 1, 0); // the row must be released either way
    tl_row_release(&world->pool, part, row);
    if (status != LUA_OK) {
        lua_error(lua);
    }
}

static void deliver(lua_State *lua, tl_world *world, const tl_emitted *event) {
    for (size_t i = 0; i < world->members.count; i++) {
        const tl_member *member = &world->members.items[i];
        if (hears(world, member, event)) {
            lua_rawgeti(lua, HEARD, (lua_Integer)member->account);
            push_event(lua, world, event);
            lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
            lua_pop(lua, 1);
        }
    }
}

static void deliver_events(lua_State *lua, tl_stage *stage) {
    size_t cursor = 0;
    for (tl_game *scene; (scene = tl_ensemble_next(stage->ensemble, &cursor)) != NULL;) {
        tl_world *world = scene->world;
        for (size_t i = 0; i < world->events.count; i++) {
            tl_stage_view(lua, stage, scene);
            deliver(lua, world, &world->events.items[i]);
        }
        tl_stage_view(lua, stage, stage->main_game);
    }
}

// Of every scene. Its answers stay until end_tick. If the scene in view ends, main is.
static void run_tick(lua_State *lua) {
    tl_stage *stage = stage_of(lua);
    tl_scene_info in_view = tl_scene_describe(tl_script_world(lua));
    tl_game *back = in_view.closed ? stage->main_game : stage->in_view;
    tl_stage_view(lua, stage, stage->main_game);
    tl_script_charge(lua, STEPS_PER_TICK);
    int64_t steps_left = tl_script_game(lua)->budget.steps_left;
    tl_error error;
    tl_status status = tl_ensemble_step(stage->ensemble, &error);
    resume_test(lua, steps_left);
    tl_script_try(lua, status, &error);
    deliver_events(lua, stage);
    tl_stage_view(lua, stage, back);
}

static void end_tick(lua_State *lua) {
    tl_stage *stage = stage_of(lua);
    tl_game *back = stage->in_view;
    tl_stage_view(lua, stage, stage->main_game);
    tl_ensemble_clear_changes(stage->ensemble);
    tl_stage_view(lua, stage, back);
}

static void run_ticks(lua_State *lua, double count) {
    tl_game *game = tl_script_game(lua);
    int64_t most = game->budget.steps_left / STEPS_PER_TICK;
    if (count > (double)most) {
        tl_script_raise(lua, "ran past the budget: a test may wait %lld ticks in all",
                        (long long)(game->budget.steps / STEPS_PER_TICK));
    }
    for (int64_t i = 0; i < (int64_t)count; i++) {
        run_tick(lua);
        end_tick(lua);
    }
}

// A test can hand `t` to the rules, through a module or a global.
static tl_world *idle_world(lua_State *lua) {
    if (lua == tl_script_game(lua)->lua) {
        tl_script_raise(lua, "only a test can do this, and not a handler");
    }
    tl_script_check_copies(lua); // or the next handler would get the blame
    return tl_script_world(lua);
}

static int step(lua_State *lua) {
    idle_world(lua);
    run_ticks(lua, lua_isnoneornil(lua, 1) ? 1 : tl_script_count(lua, 1, "the number of ticks"));
    return 0;
}

static int wait_seconds(lua_State *lua) {
    int tick_rate = tl_schema_settings(idle_world(lua)->schema)->tick_rate;
    double seconds = tl_script_number(lua, 1, "the seconds");
    if (seconds < 0) {
        tl_script_raise(lua, "the seconds cannot be negative (got %g)", seconds);
    }
    run_ticks(lua, fmax(1, round(seconds * tick_rate)));
    return 0;
}

static void clear_heard(lua_State *lua, uint64_t account) {
    lua_newtable(lua);
    lua_rawseti(lua, HEARD, (lua_Integer)account);
}

// Waits until an account is not on its way, and looks at the scene where it lives.
static tl_world *view_home(lua_State *lua, uint64_t account) {
    tl_stage *stage = stage_of(lua);
    tl_stage_view(lua, stage, stage->main_game);
    tl_game *home = NULL;
    while ((home = tl_ensemble_locate(stage->ensemble, account)) == NULL) {
        run_ticks(lua, 1);
    }
    tl_stage_view(lua, stage, home);
    return tl_script_world(lua);
}

static int follow(lua_State *lua) {
    idle_world(lua);
    tl_world *world = view_home(lua, tl_stage_account(lua, 1, "the one to follow"));
    lua_pushstring(lua, tl_scene_describe(world).name);
    return 1;
}

static int visit(lua_State *lua) {
    idle_world(lua);
    const char *name = tl_script_name(lua, 1, "the scene's name");
    tl_stage *stage = stage_of(lua);
    tl_game *before = stage->in_view;
    tl_stage_view(lua, stage, stage->main_game);
    tl_game *scene = tl_ensemble_find(stage->ensemble, name);
    tl_stage_view(lua, stage, scene != NULL ? scene : before);
    lua_pushboolean(lua, scene != NULL);
    return 1;
}

// Returns true, or false and why not.
static int wish(lua_State *lua) {
    idle_world(lua);
    uint64_t account = tl_stage_account(lua, 1, "the one who wishes");
    const char *scene = tl_script_name(lua, 2, "the scene's name");
    const char *type = lua_isnoneornil(lua, 3) ? NULL : tl_script_name(lua, 3, "the scene's type");
    tl_world *world = view_home(lua, account);
    tl_error error;
    tl_status status =
        tl_scene_wish(world, account, tl_world_account(world, account)->name, scene, type, &error);
    for (const char *elsewhere = NULL;
         status == TL_OK && tl_scene_locate(world, account, &elsewhere) == TL_ON_ITS_WAY;) {
        run_tick(lua);
        for (size_t i = 0; i < world->passages.count; i++) {
            const tl_passage *passage = &world->passages.items[i];
            if (passage->what == TL_PASSAGE_DENIED && passage->account == account) {
                status = TL_FAIL(&error, TL_REFUSED, "%s", passage->reason);
            }
        }
        end_tick(lua);
    }
    view_home(lua, account);
    lua_pushboolean(lua, status == TL_OK);
    if (status != TL_OK) {
        lua_pushstring(lua, error.message);
    }
    return status == TL_OK ? 1 : 2;
}

// Returns the player, or nil and why it is kept out.
static int log_in(lua_State *lua, uint64_t account, const char *name) {
    tl_world *world = view_home(lua, account);
    int64_t steps_left = tl_script_game(lua)->budget.steps_left;
    const tl_member *known = tl_world_account(world, account);
    bool banned = known != NULL && known->banned_until > world->tick;
    tl_error error;
    tl_player player = tl_player_log_in(world, account, name, &error);
    if (player == 0 && banned) {
        lua_pushnil(lua);
        lua_pushstring(lua, error.message);
        return 2;
    }
    if (player == 0) {
        tl_script_raise(lua, "%s", error.message);
    }
    clear_heard(lua, account);
    resume_test(lua, steps_left);
    tl_script_push_player(lua, player);
    tl_stage_note_player(lua, account);
    return 1;
}

static int join(lua_State *lua) {
    idle_world(lua);
    const char *name = lua_isnoneornil(lua, 1) ? NULL : tl_script_name(lua, 1, "the name");
    if (lua_isnoneornil(lua, 2)) {
        return log_in(lua, TL_FIRST_GUEST + stage_of(lua)->main_set.world->last_player, name);
    }
    if (!lua_isinteger(lua, 2) || lua_tointeger(lua, 2) <= 0) {
        tl_script_raise(lua, "an account is an integer above zero");
    }
    return log_in(lua, (uint64_t)lua_tointeger(lua, 2), name);
}

// Every player of a test has an account. This follows it.
static const tl_member *to_member(lua_State *lua, const char *what) {
    idle_world(lua);
    uint64_t account = tl_stage_account(lua, 1, what);
    return tl_world_account(view_home(lua, account), account);
}

static int rejoin(lua_State *lua) {
    tl_member before = *to_member(lua, "the one who returns");
    return log_in(lua, before.account, before.name);
}

static int kicked(lua_State *lua) {
    const tl_member *member = to_member(lua, "the player");
    if (!member->kicked) {
        lua_pushnil(lua);
        return 1;
    }
    tl_error error;
    (void)tl_member_refuse(tl_script_world(lua), member, &error);
    lua_pushstring(lua, error.message);
    return 1;
}

static int leave(lua_State *lua) {
    tl_world *world = idle_world(lua);
    tl_player player = tl_script_to_player(lua, 1, "the one who leaves");
    int64_t steps_left = tl_script_game(lua)->budget.steps_left;
    tl_error error;
    tl_status status = tl_player_leave(world, player, &error);
    resume_test(lua, steps_left);
    tl_script_try(lua, status, &error);
    return 0;
}

static int make_result(lua_State *lua) {
    tl_script_push_result(lua, *(const tl_value *)lua_touserdata(lua, 1));
    return 1;
}

static void push_result(lua_State *lua, tl_world *world, tl_bytes said) {
    tl_value result;
    tl_blob *block = NULL;
    tl_error error;
    tl_reader reader = {.bytes = said};
    tl_script_try(lua, tl_result_read(&reader, &world->pool, NULL, &result, &block, &error),
                  &error);
    lua_pushcfunction(lua, make_result);
    lua_pushlightuserdata(lua, &result);
    int status = lua_pcall(lua, 1, 1, 0); // the block must be released either way
    tl_blob_release(&world->pool, block);
    if (status != LUA_OK) {
        lua_error(lua);
    }
}

static int push_answer(lua_State *lua, tl_world *world, const tl_answer *answer) {
    tl_bytes said = tl_world_letter(world, answer->said);
    lua_pushboolean(lua, !answer->refused);
    if (answer->refused) {
        lua_pushlstring(lua, (const char *)said.data, said.size);
    } else if (said.size > 0) {
        push_result(lua, world, said);
    }
    return answer->refused || said.size > 0 ? 2 : 1;
}

// The options are the fourth argument of t.send.
static void submit(lua_State *lua, tl_world *world, tl_player player, int command,
                   const tl_value *args) {
    static const char *const allowed[] = {"ago", NULL};
    tl_script_options(lua, 4, "t.send", allowed);
    double ago = tl_script_number_option(lua, 4, "ago");
    if (ago < 0) {
        tl_script_raise(lua, "ago cannot be negative (got %g)", ago);
    }
    double seen = (double)world->tick + 1 - ago * world->schema->settings.tick_rate;
    uint32_t sequence = ++stage_of(lua)->sequence;
    tl_error error;
    tl_status status =
        ago > 0 ? tl_player_submit_seen(world, player, sequence, command, args, seen, &error)
                : tl_player_submit(world, player, sequence, command, args, &error);
    tl_script_try(lua, status, &error);
}

static int send_command(lua_State *lua) {
    tl_world *world = idle_world(lua);
    lua_settop(lua, 4);
    tl_player player = tl_script_to_player(lua, 1, "the sender");
    int command = tl_script_shape(lua, 2, TL_COMMAND);
    tl_value args[TL_MAX_FIELDS];
    tl_script_to_fields(lua, 3, tl_schema_shape(world->schema, TL_COMMAND, command), NULL, args);
    submit(lua, world, player, command, args);
    run_tick(lua);
    // Each command gets a tick of its own, so the last answer is this one's.
    int results = push_answer(lua, world, &world->answers.items[world->answers.count - 1]);
    end_tick(lua);
    return results;
}

static int take_events(lua_State *lua) {
    idle_world(lua);
    (void)tl_script_to_player(lua, 1, "the listener");
    uint64_t account = tl_stage_account(lua, 1, "the listener");
    lua_rawgeti(lua, HEARD, (lua_Integer)account);
    clear_heard(lua, account);
    return 1;
}

static int reply(lua_State *lua) {
    idle_world(lua);
    tl_script_fake_reply(lua);
    run_ticks(lua, 1);
    return 0;
}

static int backend(lua_State *lua) {
    idle_world(lua);
    tl_script_fake_backend(lua);
    run_ticks(lua, 1);
    return tl_script_push_backend_result(lua);
}

void tl_script_open_acting(lua_State *lua, tl_stage *stage) {
    static const luaL_Reg functions[] = {
        {"join", join},   {"rejoin", rejoin},     {"kicked", kicked},
        {"leave", leave}, {"send", send_command}, {"events", take_events},
        {"step", step},   {"wait", wait_seconds}, {"requests", tl_script_list_requests},
        {"reply", reply}, {"backend", backend},   {"follow", follow},
        {"visit", visit}, {"wish", wish},         {NULL, NULL},
    };
    lua_newtable(lua);
    lua_pushlightuserdata(lua, stage);
    luaL_setfuncs(lua, functions, 2);
}
