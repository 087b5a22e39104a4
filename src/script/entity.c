// Entities as Lua objects. An object holds only an id, and there is one object an entity, so that
// they compare equal and serve as keys of tables.
#include "script/script.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

#define CLASS "entity"

typedef struct object {
    tl_entity id;
    const tl_shape *shape;
} object;

// Numbered after a kind's own fields, since one table of members holds both.
enum {
    X = TL_MAX_FIELDS,
    Y,
    Z,
    FACING,
    PLANE,
    OWNER,
    ID,
    KIND,
};

static const char *const properties[] = {"x", "y", "z", "facing", "plane", "owner", "id", "kind"};

void tl_script_push_entity(lua_State *lua, tl_entity entity) {
    const tl_game *game = tl_script_game(lua);
    int kind = tl_entity_kind(game->world, entity);
    if (kind < 0) {
        lua_pushnil(lua);
        return;
    }
    tl_script_push_store(lua, TL_STORE_ENTITIES);
    if (lua_rawgeti(lua, -1, (lua_Integer)entity) == LUA_TNIL) {
        lua_pop(lua, 1);
        object *made = lua_newuserdatauv(lua, sizeof *made, 1);
        *made = (object){entity, tl_schema_shape(game->schema, TL_KIND, kind)};
        luaL_setmetatable(lua, CLASS);
        tl_script_push_store(lua, TL_STORE_MEMBERS);
        lua_rawgeti(lua, -1, kind);
        lua_setiuservalue(lua, -3, 1);
        lua_pop(lua, 1);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, (lua_Integer)entity);
    }
    lua_remove(lua, -2);
}

bool tl_script_is_entity(lua_State *lua, int index) {
    return luaL_testudata(lua, index, CLASS) != NULL;
}

static tl_world *world_of(lua_State *lua, const object *self) {
    tl_world *world = tl_script_game(lua)->world;
    if (!tl_entity_exists(world, self->id)) {
        tl_script_raise(lua, "this %s has been removed", self->shape->name);
    }
    return world;
}

static const object *to_object(lua_State *lua, int index, const char *what) {
    const object *found = luaL_testudata(lua, index, CLASS);
    if (found == NULL) {
        tl_script_raise_type(lua, index, what, "an entity");
    }
    return found;
}

tl_entity tl_script_to_entity(lua_State *lua, int index, const char *what) {
    const object *found = to_object(lua, index, what);
    world_of(lua, found);
    return found->id;
}

static tl_plane to_plane(lua_State *lua, int index) {
    tl_plane plane = 0;
    tl_error error;
    const char *name = tl_script_name(lua, index, "plane");
    tl_script_try(lua, tl_world_plane(tl_script_world(lua), name, &plane, &error), &error);
    return plane;
}

static tl_player to_owner(lua_State *lua, int index) {
    return lua_isnil(lua, index) ? 0 : tl_script_to_player(lua, index, "owner");
}

static tl_script_place place_of(const tl_world *world, tl_entity entity) {
    tl_pose pose = tl_entity_pose(world, entity);
    return (tl_script_place){tl_entity_plane(world, entity), pose.x, pose.y, entity};
}

tl_script_place tl_script_to_place(lua_State *lua, int index) {
    static const char *const allowed[] = {"x", "y", "z", "plane", NULL};
    if (tl_script_is_entity(lua, index)) {
        return place_of(tl_script_world(lua), tl_script_to_entity(lua, index, "a place"));
    }
    if (!lua_istable(lua, index)) {
        tl_script_raise_type(lua, index, "a place", "an entity or a table of x and y");
    }
    tl_script_options(lua, index, "a place", allowed);
    int top = lua_gettop(lua);
    int x = tl_script_option(lua, index, "x");
    int y = tl_script_option(lua, index, "y");
    int plane = tl_script_option(lua, index, "plane");
    if (x == 0 || y == 0) {
        tl_script_raise(lua, "a place needs both x and y");
    }
    tl_script_place place = {0};
    place.x = tl_script_number(lua, x, "x");
    place.y = tl_script_number(lua, y, "y");
    place.plane = plane == 0 ? 0 : to_plane(lua, plane);
    lua_settop(lua, top);
    return place;
}

static double *coordinate(tl_pose *pose, int property) {
    double *coordinates[] = {&pose->x, &pose->y, &pose->z, &pose->facing};
    return coordinates[property - X];
}

// Pushes what the key at index 2 stands for, and returns its number, or -1 for a method.
static int find_member(lua_State *lua, const object *self) {
    lua_getiuservalue(lua, 1, 1);
    lua_pushvalue(lua, 2);
    int type = lua_rawget(lua, -2);
    if (type == LUA_TNIL) {
        tl_script_raise(lua, "%s has no field '%s'", self->shape->name,
                        luaL_tolstring(lua, 2, NULL));
    }
    return type == LUA_TNUMBER ? (int)lua_tointeger(lua, -1) : -1;
}

static void push_member(lua_State *lua, const object *self, int member) {
    const tl_world *world = world_of(lua, self);
    if (member == PLANE) {
        lua_pushstring(lua, tl_world_plane_name(world, tl_entity_plane(world, self->id)));
    } else if (member == OWNER) {
        tl_script_push_player(lua, tl_entity_owner(world, self->id));
    } else if (member >= X) {
        tl_pose pose = tl_entity_pose(world, self->id);
        lua_pushnumber(lua, *coordinate(&pose, member));
    } else {
        const tl_type *type = &self->shape->fields[member].type;
        if (type->tag == TL_LIST || type->tag == TL_MAP) {
            tl_script_push_collection(lua, self->id, member);
        } else {
            tl_script_push_value(lua, type, tl_entity_get(world, self->id, member));
        }
    }
}

// Scripts cannot reach the metatable, so the first argument of a metamethod needs no check.
static int get(lua_State *lua) {
    const object *self = lua_touserdata(lua, 1);
    int member = find_member(lua, self);
    if (member == ID) {
        lua_pushinteger(lua, (lua_Integer)self->id);
    } else if (member == KIND) {
        lua_pushstring(lua, self->shape->name);
    } else if (member >= 0) {
        push_member(lua, self, member);
    }
    return 1;
}

static int set(lua_State *lua) {
    const object *self = lua_touserdata(lua, 1);
    int member = find_member(lua, self);
    if (member < 0 || member == ID || member == KIND) {
        tl_script_raise(lua, "%s.%s cannot be changed", self->shape->name, lua_tostring(lua, 2));
    }
    tl_world *world = world_of(lua, self);
    tl_error error;
    tl_status status = TL_OK;
    if (member == PLANE) {
        status = tl_entity_set_plane(world, self->id, to_plane(lua, 3), &error);
    } else if (member == OWNER) {
        status = tl_entity_set_owner(world, self->id, to_owner(lua, 3), &error);
    } else if (member >= X) {
        tl_pose pose = tl_entity_pose(world, self->id);
        *coordinate(&pose, member) = tl_script_number(lua, 3, properties[member - X]);
        status = tl_entity_move(world, self->id, pose, &error);
    } else {
        tl_value value = tl_script_to_value(lua, 3, tl_script_slot_of(self->shape, member));
        status = tl_entity_set(world, self->id, member, value, &error);
    }
    tl_script_try(lua, status, &error);
    return 0;
}

static int describe(lua_State *lua) {
    const object *self = lua_touserdata(lua, 1);
    lua_pushfstring(lua, "%s %I", self->shape->name, (lua_Integer)self->id);
    return 1;
}

static int exists(lua_State *lua) {
    const object *self = to_object(lua, 1, "the self of entity:exists()");
    lua_pushboolean(lua, tl_entity_exists(tl_script_world(lua), self->id));
    return 1;
}

static int remove_entity(lua_State *lua) {
    tl_entity self = tl_script_to_entity(lua, 1, "the self of entity:remove()");
    tl_error error;
    tl_script_try(lua, tl_entity_remove(tl_script_world(lua), self, &error), &error);
    return 0;
}

static int distance(lua_State *lua) {
    tl_entity self = tl_script_to_entity(lua, 1, "the self of entity:distance(place)");
    tl_script_place from = place_of(tl_script_world(lua), self);
    tl_script_place to = tl_script_to_place(lua, 2);
    double dx = to.x - from.x;
    double dy = to.y - from.y;
    lua_pushnumber(lua, from.plane == to.plane ? sqrt(dx * dx + dy * dy) : HUGE_VAL);
    return 1;
}

static const luaL_Reg methods[] = {
    {"exists", exists}, {"remove", remove_entity}, {"distance", distance}, {NULL, NULL}};

bool tl_script_is_built_in(const char *member) {
    bool found = false;
    for (size_t i = 0; i < TL_COUNT_OF(properties); i++) {
        found = found || strcmp(member, properties[i]) == 0;
    }
    for (const luaL_Reg *method = methods; method->name != NULL; method++) {
        found = found || strcmp(member, method->name) == 0;
    }
    return found;
}

void tl_script_add_members(lua_State *lua, int kind) {
    const tl_shape *shape = tl_schema_shape(tl_script_game(lua)->schema, TL_KIND, kind);
    tl_script_push_store(lua, TL_STORE_MEMBERS);
    lua_newtable(lua);
    luaL_setfuncs(lua, methods, 0);
    for (int property = X; property <= KIND; property++) {
        lua_pushinteger(lua, property);
        lua_setfield(lua, -2, properties[property - X]);
    }
    for (int field = 0; field < shape->field_count; field++) {
        lua_pushinteger(lua, field);
        lua_setfield(lua, -2, shape->fields[field].name);
    }
    lua_rawseti(lua, -2, kind);
    lua_pop(lua, 1);
}

static tl_status furnish(tl_world *world, tl_entity entity, tl_player owner, const tl_value *values,
                         int count, tl_error *error) {
    for (int field = 0; field < count; field++) {
        if (values[field].tag != TL_VALUE_NONE) {
            TL_TRY(tl_entity_set(world, entity, field, values[field], error));
        }
    }
    return owner == 0 ? TL_OK : tl_entity_set_owner(world, entity, owner, error);
}

// All that can raise is read first, so that a failed spawn leaves no entity behind.
static int spawn(lua_State *lua) {
    static const char *const others[] = {"x", "y", "z", "facing", "plane", "owner", NULL};
    tl_world *world = tl_script_world(lua);
    lua_settop(lua, 2);
    int kind = tl_script_shape(lua, 1, TL_KIND);
    const tl_shape *shape = tl_schema_shape(tl_world_schema(world), TL_KIND, kind);
    tl_value values[TL_MAX_FIELDS];
    tl_script_to_fields(lua, 2, shape, others, values);
    tl_pose pose = {0};
    for (int property = X; property <= FACING; property++) {
        const char *name = properties[property - X];
        int index = tl_script_option(lua, 2, name);
        *coordinate(&pose, property) = index == 0 ? 0 : tl_script_number(lua, index, name);
    }
    int owner_index = tl_script_option(lua, 2, "owner");
    tl_player owner = owner_index == 0 ? 0 : to_owner(lua, owner_index);
    int plane_index = tl_script_option(lua, 2, "plane");
    tl_plane plane = plane_index == 0 ? 0 : to_plane(lua, plane_index);

    tl_error error;
    tl_entity entity = tl_entity_spawn(world, kind, plane, pose, &error);
    if (entity != 0 && furnish(world, entity, owner, values, shape->field_count, &error) != TL_OK) {
        (void)tl_entity_remove(world, entity, NULL);
        entity = 0;
    }
    if (entity == 0) {
        tl_script_raise(lua, "%s", error.message);
    }
    tl_script_push_entity(lua, entity);
    return 1;
}

void tl_script_open_entities(lua_State *lua) {
    static const luaL_Reg metamethods[] = {
        {"__index", get}, {"__newindex", set}, {"__tostring", describe}, {NULL, NULL}};
    tl_script_add_class(lua, CLASS, metamethods);
    lua_pushcfunction(lua, spawn);
    lua_setfield(lua, -2, "spawn");
}
