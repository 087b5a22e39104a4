// The object that a bot script's function is given: who the bot is, what it sees, and `send`.
#include "script/bot_parts.h"

#include "base/numbers.h"
#include "base/random.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

#define CLASS "bot"

enum {
    STEPS_PER_LOOK = 50,
    STEPS_PER_ENTITY = 8,
    STEPS_PER_SEND = 50,
};

typedef struct sighting {
    double distance;
    tl_entity entity;
} sighting;

static int compare_sightings(const void *first, const void *second) {
    const sighting *a = first;
    const sighting *b = second;
    int order = TL_COMPARE(a->distance, b->distance);
    return order != 0 ? order : TL_COMPARE(a->entity, b->entity);
}

// Pushes what is in view but the avatar, nearest first. The first argument is a kind or nil.
static const sighting *look_around(lua_State *lua, double radius, uint32_t *count) {
    const tl_senses *senses = tl_bot_senses(lua);
    int kind = lua_isnil(lua, 1) ? -1 : tl_script_shape(lua, 1, TL_KIND);
    tl_pose eye =
        senses->avatar != 0 ? senses->pose(senses->context, senses->avatar) : (tl_pose){0};
    tl_found found;
    tl_error error;
    tl_script_try(lua, senses->look(senses->context, kind, &found, &error), &error);
    tl_script_charge(lua, STEPS_PER_LOOK + (uint64_t)found.count * STEPS_PER_ENTITY);
    sighting *sightings = tl_script_scratch(lua, found.count, sizeof *sightings);
    *count = 0;
    for (uint32_t i = 0; i < found.count; i++) {
        tl_entity entity = found.entities[i];
        double distance = tl_bot_distance(eye, senses->pose(senses->context, entity));
        if (entity != senses->avatar && distance <= radius) {
            sightings[(*count)++] = (sighting){distance, entity};
        }
    }
    tl_sort(sightings, *count, sizeof *sightings, compare_sightings);
    return sightings;
}

static int nearby(lua_State *lua) {
    lua_settop(lua, 2);
    double radius = lua_isnil(lua, 2) ? HUGE_VAL : tl_script_number(lua, 2, "the radius");
    uint32_t count = 0;
    const sighting *sightings = look_around(lua, radius, &count);
    lua_createtable(lua, (int)count, 0);
    for (uint32_t i = 0; i < count; i++) {
        tl_bot_push_entity(lua, sightings[i].entity);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

// Whether the test, which is the second argument, takes the entity on top of the stack.
static bool passes_test(lua_State *lua) {
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, -2);
    lua_call(lua, 1, 1);
    bool passed = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return passed;
}

static int nearest(lua_State *lua) {
    lua_settop(lua, 2);
    if (!lua_isnil(lua, 2) && !lua_isfunction(lua, 2)) {
        tl_script_raise_type(lua, 2, "the test", "a function");
    }
    uint32_t count = 0;
    const sighting *sightings = look_around(lua, HUGE_VAL, &count);
    for (uint32_t i = 0; i < count; i++) {
        tl_bot_push_entity(lua, sightings[i].entity);
        if (lua_isnil(lua, 2) || passes_test(lua)) {
            return 1;
        }
        lua_pop(lua, 1);
    }
    lua_pushnil(lua);
    return 1;
}

// Reads a command's name and arguments, and gives its number.
static int to_command(lua_State *lua, bool input, tl_value *args) {
    const tl_schema *schema = tl_bot_senses(lua)->schema;
    lua_settop(lua, 2);
    tl_script_charge(lua, STEPS_PER_SEND);
    int command = tl_script_shape(lua, 1, TL_COMMAND);
    const tl_shape *shape = tl_schema_shape(schema, TL_COMMAND, command);
    if (tl_schema_manner(schema, TL_COMMAND, command).input != input) {
        tl_script_raise(lua,
                        input ? "%s is no input: use bot.send" : "%s is an input: use bot.input",
                        shape->name);
    }
    tl_bot_to_arguments(lua, 2, shape, args);
    return command;
}

static int hold_input(lua_State *lua) {
    const tl_senses *senses = tl_bot_senses(lua);
    tl_value args[TL_MAX_FIELDS];
    int command = lua_isnoneornil(lua, 1) ? -1 : to_command(lua, true, args);
    tl_error error;
    tl_script_try(lua, senses->hold(senses->context, command, args, &error), &error);
    return 0;
}

static int send_command(lua_State *lua) {
    tl_bot_script *script = tl_bot_script_of(lua);
    const tl_senses *senses = tl_bot_senses(lua);
    tl_value args[TL_MAX_FIELDS];
    int command = to_command(lua, false, args);
    if (script->sends++ >= TL_MAX_SENDS_PER_TURN) {
        tl_script_raise(lua, "a bot may send %d commands in a turn", TL_MAX_SENDS_PER_TURN);
    }
    tl_error error;
    tl_status status = senses->send(senses->context, command, args, &error);
    tl_script_try(lua, status == TL_FULL ? TL_OK : status, &error);
    return 0;
}

// While an earlier wish is unanswered, this one is left out.
static int join_scene(lua_State *lua) {
    const tl_senses *senses = tl_bot_senses(lua);
    lua_settop(lua, 2);
    tl_script_charge(lua, STEPS_PER_SEND);
    const char *scene = tl_script_name(lua, 1, "the scene");
    const char *type = lua_isnil(lua, 2) ? NULL : tl_script_name(lua, 2, "the type");
    tl_error error;
    tl_status status = tl_scene_check_name(scene, &error);
    if (status == TL_OK && senses->wish != NULL) {
        status = senses->wish(senses->context, scene, type, &error);
    }
    tl_script_try(lua, status == TL_FULL ? TL_OK : status, &error);
    return 0;
}

static double seconds_played(const tl_senses *senses) {
    return senses->tick / tl_schema_settings(senses->schema)->tick_rate;
}

// Each bot's spells begin at moments of its own, so that a crowd does not turn as one.
static int whim(lua_State *lua) {
    double seconds = tl_script_number(lua, 1, "the seconds");
    if (seconds < 0.001) {
        tl_script_raise(lua, "a whim must last at least 0.001 seconds (got %g)", seconds);
    }
    lua_Integer count = lua_istable(lua, 2) ? tl_script_length(lua, 2) : 0;
    if (count < 1) {
        tl_script_raise_type(lua, 2, "the choices", "a list of at least one");
    }
    uint64_t bits = 0;
    memcpy(&bits, &seconds, sizeof bits);
    tl_random random = {tl_hash_word(tl_bot_script_of(lua)->turn->temperament, bits)};
    double spell = floor(seconds_played(tl_bot_senses(lua)) / seconds + tl_random_unit(&random));
    random.state = tl_hash_word(random.state, (uint64_t)fmin(spell, 0x1p62));
    lua_geti(lua, 2, 1 + (lua_Integer)tl_random_below(&random, (uint64_t)count));
    return 1;
}

static const luaL_Reg functions[] = {
    {"nearby", nearby},    {"nearest", nearest}, {"send", send_command},
    {"input", hold_input}, {"whim", whim},       {"join", join_scene},
    {NULL, NULL}};

static bool push_property(lua_State *lua, const char *name) {
    const tl_senses *senses = tl_bot_senses(lua);
    if (strcmp(name, "avatar") == 0) {
        tl_bot_push_entity(lua, senses->avatar);
    } else if (strcmp(name, "number") == 0) {
        lua_pushinteger(lua, tl_bot_script_of(lua)->turn->number);
    } else if (strcmp(name, "plane") == 0) {
        lua_pushstring(lua, senses->plane[0] != '\0' ? senses->plane : NULL);
    } else if (strcmp(name, "scene") == 0) {
        lua_pushstring(lua, senses->scene);
    } else if (strcmp(name, "scene_type") == 0) {
        lua_pushstring(lua, senses->scene_type);
    } else if (strcmp(name, "time") == 0) {
        lua_pushnumber(lua, seconds_played(senses));
    } else {
        return false;
    }
    return true;
}

static int get(lua_State *lua) {
    static const char *const members[] = {"avatar",     "number", "plane", "time", "nearby",
                                          "nearest",    "send",   "input", "whim", "scene",
                                          "scene_type", "join",   NULL};
    const char *name = tl_script_push_text(lua, 2);
    for (const luaL_Reg *function = functions; function->name != NULL; function++) {
        if (strcmp(name, function->name) == 0) {
            lua_pushcfunction(lua, function->func);
            return 1;
        }
    }
    if (!push_property(lua, name)) {
        tl_script_raise(lua, "there is no bot.%s%s", name,
                        tl_script_suggest(lua, name, (tl_script_names){.list = members}));
    }
    return 1;
}

static int set(lua_State *lua) {
    tl_script_raise(lua, "bot.%s cannot be set: a bot remembers nothing between its turns",
                    tl_script_push_text(lua, 2));
}

void tl_bot_open_self(lua_State *lua) {
    static const luaL_Reg metamethods[] = {{"__index", get}, {"__newindex", set}, {NULL, NULL}};
    tl_script_add_class(lua, CLASS, metamethods);
}

void tl_bot_push_self(lua_State *lua) {
    lua_newuserdatauv(lua, 0, 0);
    luaL_setmetatable(lua, CLASS);
}
