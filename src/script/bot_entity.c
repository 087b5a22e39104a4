// Entities as a bot sees them: read only, and with no more than its player is told.
#include "script/bot_parts.h"

#include <math.h>
#include <string.h>

// Named as a game's are, and like them an id, so that `pairs` can order them as keys.
#define CLASS "entity"

void tl_bot_push_entity(lua_State *lua, tl_entity entity) {
    const tl_senses *senses = tl_bot_senses(lua);
    if (senses->kind(senses->context, entity) < 0) {
        lua_pushnil(lua);
        return;
    }
    *(tl_entity *)tl_script_push_object(lua, TL_STORE_ENTITIES, entity, CLASS, sizeof entity) =
        entity;
}

tl_entity tl_bot_to_entity(lua_State *lua, int index, const char *what) {
    const tl_entity *entity = luaL_testudata(lua, index, CLASS);
    if (entity == NULL) {
        tl_script_raise_type(lua, index, what, "an entity");
    }
    tl_script_push_store(lua, TL_STORE_ENTITIES);
    lua_rawgeti(lua, -1, (lua_Integer)*entity);
    if (lua_touserdata(lua, -1) != entity) {
        tl_script_raise(lua, "this entity was kept from another turn: look for it again");
    }
    lua_pop(lua, 2);
    return *entity;
}

double tl_bot_distance(tl_pose from, tl_pose to) {
    double dx = to.x - from.x;
    double dy = to.y - from.y;
    return sqrt(dx * dx + dy * dy);
}

static const tl_shape *shape_of(const tl_senses *senses, tl_entity entity) {
    return tl_schema_shape(senses->schema, TL_KIND, senses->kind(senses->context, entity));
}

// What is out of view is false in a list, and left out of a map.
static void push_entities(lua_State *lua, const tl_type *type, tl_value value) {
    lua_newtable(lua);
    for (uint32_t i = 0; i < value.count; i++) {
        if (type->tag == TL_MAP) {
            tl_script_push_item(lua, type->key, tl_value_key(value, i));
        } else {
            lua_pushinteger(lua, (lua_Integer)i + 1);
        }
        tl_bot_push_entity(lua, tl_value_item(value, i).entity);
        if (type->tag == TL_LIST && lua_isnil(lua, -1)) {
            lua_pop(lua, 1);
            lua_pushboolean(lua, false);
        }
        lua_rawset(lua, -3);
    }
}

static void push_field(lua_State *lua, const tl_type *type, tl_value value) {
    tl_script_charge(lua, value.count);
    if (value.tag == TL_VALUE_NONE) {
        lua_pushnil(lua);
    } else if (type->tag == TL_ENTITY) {
        tl_bot_push_entity(lua, value.entity);
    } else if (tl_bot_holds_entities(type)) {
        push_entities(lua, type, value);
    } else {
        tl_script_push_value(lua, type, value);
    }
}

static void push_step_value(lua_State *lua, tl_step_value value) {
    static const char *const axes[] = {"x", "y", "z"};
    if (value.type == TL_STEP_BOOL) {
        lua_pushboolean(lua, value.truth);
    } else if (value.type == TL_STEP_NUMBER) {
        tl_script_push_number(lua, value.number);
    } else if (value.type == TL_STEP_VECTOR) {
        lua_createtable(lua, 0, 3);
        for (int axis = 0; axis < 3; axis++) {
            lua_pushnumber(lua, value.vector[axis]);
            lua_setfield(lua, -2, axes[axis]);
        }
    } else {
        lua_pushstring(lua, value.text);
    }
}

// Gives the seconds since it began.
static double find_step(const tl_senses *senses, tl_entity entity, tl_step *step) {
    uint64_t began = 0;
    tl_animation_step(senses->animation(senses->context, entity, &began), 0, TL_ALL_PAIRS, step);
    return fmax(0, senses->tick - (double)began) / tl_schema_settings(senses->schema)->tick_rate;
}

static void push_step(lua_State *lua, tl_entity entity) {
    tl_step step = {0};
    find_step(tl_bot_senses(lua), entity, &step);
    tl_script_charge(lua, tl_step_encode(&step).size);
    lua_newtable(lua);
    tl_step_pair pair;
    for (size_t cursor = 0; tl_step_next(&step, &cursor, &pair);) {
        push_step_value(lua, pair.value);
        lua_setfield(lua, -2, pair.key);
    }
}

static double progress_of(const tl_senses *senses, tl_entity entity) {
    tl_step step = {0};
    double elapsed = find_step(senses, entity, &step);
    return tl_step_progress(&step, elapsed);
}

static tl_pose to_place(lua_State *lua, int index) {
    const tl_senses *senses = tl_bot_senses(lua);
    if (!lua_istable(lua, index)) {
        return senses->pose(senses->context, tl_bot_to_entity(lua, index, "a place"));
    }
    tl_pose place = {0};
    lua_getfield(lua, index, "x");
    place.x = tl_script_number(lua, lua_gettop(lua), "x");
    lua_getfield(lua, index, "y");
    place.y = tl_script_number(lua, lua_gettop(lua), "y");
    return place;
}

static int distance(lua_State *lua) {
    lua_settop(lua, 2);
    tl_pose from = to_place(lua, 1);
    lua_pushnumber(lua, tl_bot_distance(from, to_place(lua, 2)));
    return 1;
}

typedef enum member {
    X,
    Y,
    Z,
    FACING,
    ID,
    KIND,
    PLANE,
    MINE,
    STEP,
    PROGRESS,
    DISTANCE,
    MEMBER_COUNT,
} member;

static const char *const members[MEMBER_COUNT] = {
    "x", "y", "z", "facing", "id", "kind", "plane", "mine", "step", "progress", "distance"};

static void push_member(lua_State *lua, tl_entity entity, member wanted) {
    const tl_senses *senses = tl_bot_senses(lua);
    if (wanted <= FACING) {
        tl_pose pose = senses->pose(senses->context, entity);
        lua_pushnumber(lua, (double[]){pose.x, pose.y, pose.z, pose.facing}[wanted]);
    } else if (wanted == ID) {
        lua_pushinteger(lua, (lua_Integer)entity);
    } else if (wanted == KIND) {
        lua_pushstring(lua, shape_of(senses, entity)->name);
    } else if (wanted == PLANE) {
        lua_pushstring(lua, senses->plane);
    } else if (wanted == MINE) {
        lua_pushboolean(lua, senses->owns(senses->context, entity));
    } else if (wanted == STEP) {
        push_step(lua, entity);
    } else if (wanted == PROGRESS) {
        lua_pushnumber(lua, progress_of(senses, entity));
    } else {
        lua_pushcfunction(lua, distance);
    }
}

// A replica's schema lacks the server's own fields, so they are not named here either.
_Noreturn static void refuse_member(lua_State *lua, const tl_shape *shape, const char *name) {
    const char *known[MEMBER_COUNT + TL_MAX_FIELDS + 1] = {0};
    memcpy(known, members, sizeof members);
    int count = MEMBER_COUNT;
    for (int field = 0; field < shape->field_count; field++) {
        if (shape->fields[field].visibility != TL_SERVER_ONLY) {
            known[count++] = shape->fields[field].name;
        }
    }
    tl_script_raise(lua, "%s has no field '%s' that a player is told%s", shape->name, name,
                    tl_script_suggest(lua, name, (tl_script_names){.list = known}));
}

static int get(lua_State *lua) {
    const tl_senses *senses = tl_bot_senses(lua);
    tl_entity entity = tl_bot_to_entity(lua, 1, "self");
    const tl_shape *shape = shape_of(senses, entity);
    const char *name = tl_script_name(lua, 2, "a field's name");
    int field = tl_shape_find(shape, name);
    if (field >= 0 && shape->fields[field].visibility != TL_SERVER_ONLY) {
        push_field(lua, &shape->fields[field].type, senses->get(senses->context, entity, field));
        return 1;
    }
    for (int i = 0; i < MEMBER_COUNT; i++) {
        if (strcmp(name, members[i]) == 0) {
            push_member(lua, entity, (member)i);
            return 1;
        }
    }
    refuse_member(lua, shape, name);
}

static int set(lua_State *lua) {
    tl_script_raise(lua, "a bot cannot set '%s': it changes the world only with bot.send",
                    tl_script_push_text(lua, 2));
}

static int describe(lua_State *lua) {
    tl_entity entity = tl_bot_to_entity(lua, 1, "self");
    lua_pushfstring(lua, "%s %I", shape_of(tl_bot_senses(lua), entity)->name, (lua_Integer)entity);
    return 1;
}

void tl_bot_open_entities(lua_State *lua) {
    static const luaL_Reg metamethods[] = {
        {"__index", get}, {"__newindex", set}, {"__tostring", describe}, {NULL, NULL}};
    tl_script_add_class(lua, CLASS, metamethods);
}
