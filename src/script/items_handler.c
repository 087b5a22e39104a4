// tellus.items.handler: item handlers written in Lua.
//
// The factory may wake a structure for nothing, and lets one sleep until its neighbours have news.
// A script can promise neither to ignore the first nor to announce the second. So `act` is called
// only when the structure's saved `due` has come, and whoever asks a script something asks again
// on the next step. Its functions are then called alike in every run.
#include "script/items.h"

#include "world/world.h"

#include <math.h>
#include <string.h>

#define MAX_SECONDS 1e9

typedef enum duty {
    WANTS,
    ACCEPTS,
    ACCEPT,
    OFFERS,
    GIVE,
    ACT,
    DUTY_COUNT,
} duty;

static const char *const options[] = {"wants", "accepts", "accept", "offers", "give",
                                      "act",   "fields",  "by",     NULL};
static const char *const agents[] = {"hand", "belt", "arm", "drill", NULL};

// A userdata, whose user value holds on to all that it points to.
typedef struct scripted {
    tl_handler handler; // first, so that a structure's type leads here
    int first_function; // in TL_STORE_DUTIES
    bool has[DUTY_COUNT];
} scripted;

typedef struct errand {
    tl_structure *self;
    duty function;
    tl_contact contact;
    tl_item item;
    const tl_item_set *asked; // of which an offer may be
    tl_item_set *wanted;
    bool answer;
    double seconds; // until it next acts, or below zero for never
} errand;

static const scripted *script_of(const tl_structure *self) {
    return (const scripted *)self->type->handler;
}

// ---- In Lua. Each of these has an errand as its argument.

// Leaves what the function returns.
static void call(lua_State *lua, const errand *task, duty function, tl_item item) {
    tl_script_charge(lua, 20);
    tl_script_push_store(lua, TL_STORE_DUTIES);
    lua_rawgeti(lua, -1, script_of(task->self)->first_function + (int)function);
    lua_remove(lua, -2);
    int base = lua_gettop(lua);
    tl_script_push_structure(lua, task->self);
    if (item != 0) {
        tl_script_push_item_type(lua, item);
    }
    if (function != ACT) {
        lua_pushstring(lua, agents[task->contact.by]);
        lua_pushnumber(lua, (double)task->contact.at.x / TL_TILE);
        lua_pushnumber(lua, (double)task->contact.at.y / TL_TILE);
    }
    lua_call(lua, lua_gettop(lua) - base, 1);
}

static bool agrees(lua_State *lua, const errand *task, duty function, tl_item item) {
    call(lua, task, function, item);
    bool answer = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return answer;
}

static void find_wants(lua_State *lua, const errand *task) {
    bool listed = script_of(task->self)->has[WANTS];
    tl_item_set list = {0};
    if (listed) {
        call(lua, task, WANTS, 0);
        list = lua_isnil(lua, -1) ? list : tl_script_to_item_set(lua, lua_gettop(lua));
    }
    tl_item count = (tl_item)tl_factory_catalogue(task->self->factory)->item_count;
    for (tl_item item = 1; item <= count; item++) {
        if ((!listed || tl_item_set_has(&list, item)) &&
            tl_structure_room(task->self, item) != NULL &&
            (listed || agrees(lua, task, ACCEPTS, item))) {
            tl_item_set_add(task->wanted, item);
        }
    }
}

static tl_item find_offer(lua_State *lua, const errand *task) {
    tl_item_set declined = {0};
    for (int i = task->self->type->stacks - 1; i >= 0; i--) {
        tl_item item = task->self->stacks[i].item;
        if (item == 0 || !tl_item_set_has(task->asked, item) || tl_item_set_has(&declined, item)) {
            continue;
        }
        if (script_of(task->self)->has[OFFERS] ? agrees(lua, task, OFFERS, item)
                                               : task->contact.by == TL_BY_HAND) {
            return item;
        }
        tl_item_set_add(&declined, item);
    }
    return 0;
}

static double find_wait(lua_State *lua, const errand *task) {
    call(lua, task, ACT, 0);
    if (lua_isnil(lua, -1)) {
        return -1;
    }
    double seconds = tl_script_number(lua, lua_gettop(lua), "what act returns");
    if (seconds < 0 || seconds > MAX_SECONDS) {
        tl_script_raise(lua, "act returns nil, or 0 to %g seconds (got %g)", MAX_SECONDS, seconds);
    }
    return seconds;
}

static int run_errand(lua_State *lua) {
    errand *task = lua_touserdata(lua, 1);
    if (task->function == WANTS) {
        find_wants(lua, task);
    } else if (task->function == OFFERS) {
        task->item = find_offer(lua, task);
    } else if (task->function == ACT) {
        task->seconds = find_wait(lua, task);
    } else {
        task->answer = agrees(lua, task, task->function, task->item);
    }
    return 0;
}

// ---- Between the factory and Lua. No error may jump across the factory.

tl_savepoint tl_script_begin_moving(lua_State *lua) {
    tl_game *game = tl_script_game(lua);
    if (game->items.meeting) {
        tl_script_raise(lua, "items cannot be moved while one is changing hands: do this in act");
    }
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    game->items.caller = lua;
    return tl_undo_begin(game->world);
}

void tl_script_end_moving(lua_State *lua, tl_savepoint savepoint) {
    tl_game *game = tl_script_game(lua);
    bool raised = game->items.raised;
    game->items.caller = NULL;
    game->items.raised = false;
    tl_undo_end(game->world, savepoint, raised ? TL_REFUSED : TL_OK);
    if (raised) {
        lua_error(lua);
    }
    tl_script_weigh_writes(lua);
}

// Within the handler that is moving items, which finds any error on top of its stack.
static bool run_nested(tl_script_items *items, errand *task) {
    if (!items->raised) {
        lua_pushcfunction(items->caller, run_errand);
        lua_pushlightuserdata(items->caller, task);
        items->raised = lua_pcall(items->caller, 1, 0, 0) != LUA_OK;
    }
    return !items->raised;
}

// The item changes hands before the script hears of it, so that no script can lose one.
static bool hand_over(const errand *task) {
    tl_structure *self = task->self;
    if (!tl_structure_touch(self)) {
        return false;
    }
    if (self->due == TL_NEVER) {
        self->due = 0;
    }
    return task->function == ACCEPT ? tl_structure_store(self, task->item)
                                    : tl_structure_release(self, task->item);
}

// Whatever a question changes is undone, as is all else if it fails.
static bool perform(errand *task) {
    tl_game *game = task->self->type->handler->context;
    tl_script_items *items = &game->items;
    bool moves = task->function == ACCEPT || task->function == GIVE;
    bool nested = items->caller != NULL;
    tl_savepoint savepoint = nested ? tl_undo_begin(game->world) : tl_world_begin_rule(game->world);

    items->meeting = task->function != ACT;
    bool worked = !moves || hand_over(task);
    if (worked && (!moves || script_of(task->self)->has[task->function])) {
        tl_label label = {"handler", task->self->type->handler->name};
        worked = nested ? run_nested(items, task) : tl_script_run(game, label, run_errand, task);
    }
    items->meeting = false;

    bool keeps = worked && (moves || task->function == ACT);
    if (nested) {
        tl_undo_end(game->world, savepoint, keeps ? TL_OK : TL_REFUSED);
        return worked;
    }
    if (!keeps) {
        tl_world_fail(game->world);
    }
    return tl_world_end_rule(game->world, savepoint) || (worked && !keeps);
}

static bool ask(errand *task) {
    tl_structure_expect(task->self, tl_factory_now(task->self->factory) + 1);
    return perform(task);
}

// ---- As a handler

static void wants(tl_structure *self, tl_contact contact, tl_item_set *wanted) {
    tl_item_set found = {0};
    if (ask(&(errand){self, WANTS, contact, .wanted = &found})) {
        *wanted = found;
    }
}

static bool accepts(tl_structure *self, tl_contact contact, tl_item item) {
    errand task = {self, ACCEPTS, contact, .item = item};
    return tl_structure_room(self, item) != NULL && ask(&task) && task.answer;
}

static tl_item offer(tl_structure *self, tl_contact contact, const tl_item_set *wanted) {
    bool holds = false;
    for (int i = 0; i < self->type->stacks; i++) {
        holds = holds || tl_item_set_has(wanted, self->stacks[i].item);
    }
    errand task = {self, OFFERS, contact, .asked = wanted};
    return holds && ask(&task) ? task.item : 0;
}

static bool accept(tl_structure *self, tl_contact contact, tl_item item) {
    return perform(&(errand){self, ACCEPT, contact, .item = item});
}

static bool give(tl_structure *self, tl_contact contact, tl_item item) {
    return perform(&(errand){self, GIVE, contact, .item = item});
}

// One that fails is tried again a second later.
static uint64_t act(tl_structure *self) {
    uint64_t now = tl_factory_now(self->factory);
    if (now < self->due) {
        return self->due;
    }
    errand task = {.self = self, .function = ACT};
    double seconds = perform(&task) ? task.seconds : 1;
    self->activity = seconds >= 0 ? TL_WORKING : TL_IDLE;
    self->began = now;
    self->due = seconds >= 0 ? now + (uint64_t)fmax(round(seconds * TL_FACTORY_RATE), 1) : TL_NEVER;
    return self->due;
}

static tl_status set_up(tl_structure *self, tl_error *error) {
    (void)error;
    self->due = self->due != TL_NEVER ? self->due : 0;
    return TL_OK;
}

static tl_status prepare(tl_structure_type *type, const tl_catalogue *catalogue, tl_error *error) {
    (void)catalogue;
    (void)error;
    type->stacks = type->stacks != 0 ? type->stacks : 1;
    return TL_OK;
}

// ---- Declaring

static void read_functions(lua_State *lua, scripted *script) {
    tl_script_items *items = &tl_script_game(lua)->items;
    script->first_function = items->duty_count;
    items->duty_count += DUTY_COUNT;
    tl_script_push_store(lua, TL_STORE_DUTIES);
    for (int function = 0; function < DUTY_COUNT; function++) {
        int index = tl_script_option(lua, 2, options[function]);
        if (index != 0 && !lua_isfunction(lua, index)) {
            tl_script_raise_type(lua, index, options[function], "a function");
        }
        if (index != 0) {
            script->has[function] = true;
            lua_rawseti(lua, -2, script->first_function + function);
        }
    }
    lua_pop(lua, 1);
    if (!script->has[ACCEPTS] && (script->has[WANTS] || script->has[ACCEPT])) {
        tl_script_raise(lua, "a handler without accepts takes nothing, so wants and accept would "
                             "never be called");
    }
}

// Pops all that lies above the userdata into its user value.
static void hold_on(lua_State *lua, int holder) {
    int count = lua_gettop(lua) - holder;
    luaL_checkstack(lua, 1, NULL);
    lua_createtable(lua, count, 0);
    lua_insert(lua, holder + 1);
    for (int i = 1; i <= count; i++) {
        lua_rawseti(lua, holder + 1, i);
    }
    lua_setiuservalue(lua, holder, 1);
}

static const tl_handler *find_handler(lua_State *lua, const char *name) {
    tl_script_push_store(lua, TL_STORE_ITEM_HANDLERS);
    lua_getfield(lua, -1, name);
    const tl_handler *handler = lua_touserdata(lua, -1);
    lua_pop(lua, 2);
    return handler != NULL ? handler : tl_handler_named(name);
}

int tl_script_declare_item_handler(lua_State *lua) {
    tl_game *game = tl_script_game(lua);
    tl_script_check_loading(lua, "tellus.items.handler");
    const char *name = tl_script_name(lua, 1, "the handler's name");
    if (game->items.factory != NULL) {
        tl_script_raise(lua, "tellus.items.handler comes before tellus.items.declare");
    }
    if (find_handler(lua, name) != NULL) {
        tl_script_raise(lua, "there is already an item handler '%s'", name);
    }
    lua_settop(lua, 2);
    tl_script_options(lua, 2, "tellus.items.handler", options);
    scripted *script = lua_newuserdatauv(lua, sizeof *script, 1);
    *script =
        (scripted){.handler = {name, game, TL_BY_ARM, .prepare = prepare, .set_up = set_up,
                               .wants = wants, .offer = offer, .accept = accept, .give = give}};
    read_functions(lua, script);
    script->handler.accepts = script->has[ACCEPTS] ? accepts : NULL;
    script->handler.act = script->has[ACT] ? act : NULL;
    int by = tl_script_option(lua, 2, "by");
    if (by != 0) {
        script->handler.agent = (tl_agent)tl_script_choice(lua, by, "by", agents);
    }
    int fields = tl_script_option(lua, 2, "fields");
    if (fields != 0) {
        tl_shape shape = tl_script_to_shape(lua, fields, TL_KIND, name);
        script->handler.fields = shape.fields;
        script->handler.field_count = shape.field_count;
    }
    lua_pushvalue(lua, 1);
    hold_on(lua, 3);
    tl_script_push_store(lua, TL_STORE_ITEM_HANDLERS);
    lua_pushvalue(lua, 3);
    lua_setfield(lua, -2, name);
    return 0;
}

const tl_handler *tl_script_to_item_handler(lua_State *lua, int index) {
    const char *name = tl_script_name(lua, index, "handler");
    const tl_handler *handler = find_handler(lua, name);
    if (handler == NULL) {
        tl_script_raise(lua,
                        "there is no handler '%s': use belt, tunnel, splitter, arm, drill, "
                        "furnace, assembler, chest, source, sink or one from tellus.items.handler",
                        name);
    }
    return handler;
}
