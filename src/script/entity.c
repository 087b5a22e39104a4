// Entities as Lua objects. An object holds only an id, and there is one object an entity, so that
// they compare equal and serve as keys of tables.
#include "script/script.h"

#include "base/numbers.h"
#include "world/world.h"

#include <math.h>
#include <string.h>

#define CLASS "entity"

typedef struct object {
    tl_entity id;
    const tl_shape *shape;
    bool undone; // its spawn was, so its id may be another entity's by now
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
    DATA, // from here on, a field that a kind declares takes the place of the property
    ANIMATION,
    STEP,
    PROGRESS,
};

// What else a name may stand for.
enum {
    METHOD = -1,
    HIDDEN = -2, // on a client, any that its schema lacks: a server-only field, or else a mistake
};

static const char *const properties[] = {"x",  "y",    "z",    "facing",    "plane", "owner",
                                         "id", "kind", "data", "animation", "step",  "progress"};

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
        *made = (object){entity, tl_schema_shape(game->schema, TL_KIND, kind), false};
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

static bool is_alive(const tl_world *world, const object *self) {
    return !self->undone && tl_entity_exists(world, self->id);
}

tl_entity tl_script_living_entity(lua_State *lua, int index) {
    const object *self = lua_touserdata(lua, index);
    return is_alive(tl_script_game(lua)->world, self) ? self->id : 0;
}

static tl_world *world_of(lua_State *lua, const object *self) {
    tl_world *world = tl_script_game(lua)->world;
    if (!is_alive(world, self)) {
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

tl_plane tl_script_find_plane(lua_State *lua, const char *name) {
    tl_error error;
    tl_script_try(lua, tl_check_name(name, &error), &error);
    return tl_world_find_plane(tl_script_world(lua), name);
}

tl_plane tl_script_make_plane(lua_State *lua, const char *name) {
    tl_plane plane = 0;
    tl_error error;
    tl_script_try(lua, tl_world_plane(tl_script_world(lua), name, &plane, &error), &error);
    return plane;
}

static tl_plane to_plane(lua_State *lua, int index) {
    return tl_script_make_plane(lua, tl_script_name(lua, index, "plane"));
}

static tl_player to_owner(lua_State *lua, int index) {
    return lua_isnil(lua, index) ? 0 : tl_script_to_player(lua, index, "owner");
}

static tl_script_place place_of(const tl_world *world, tl_entity entity) {
    tl_pose pose = tl_entity_pose(world, entity);
    tl_plane plane = tl_entity_plane(world, entity);
    return (tl_script_place){.plane = plane, .x = pose.x, .y = pose.y, .entity = entity};
}

tl_script_place tl_script_to_place(lua_State *lua, int index) {
    static const char *const allowed[] = {"x", "y", "z", "facing", "plane", NULL};
    if (tl_script_is_entity(lua, index)) {
        return place_of(tl_script_world(lua), tl_script_to_entity(lua, index, "a place"));
    }
    tl_script_flatten_data(lua, index);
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
    if (plane != 0) {
        place.plane_name = tl_script_name(lua, plane, "plane");
        place.plane = tl_script_find_plane(lua, place.plane_name);
    }
    lua_settop(lua, top);
    return place;
}

static double *coordinate(tl_pose *pose, int property) {
    double *coordinates[] = {&pose->x, &pose->y, &pose->z, &pose->facing};
    return coordinates[property - X];
}

// Pushes what the key at index 2 stands for, and returns its number, METHOD or HIDDEN.
static int find_member(lua_State *lua, const object *self) {
    lua_getiuservalue(lua, 1, 1);
    lua_pushvalue(lua, 2);
    int type = lua_rawget(lua, -2);
    if (type == LUA_TNIL && tl_script_game(lua)->predicting) {
        return HIDDEN;
    }
    if (type == LUA_TNIL) {
        tl_script_names members = {.table = lua_gettop(lua) - 1};
        const char *name = tl_script_push_text(lua, 2);
        tl_script_raise(lua, "%s has no field '%s'%s", self->shape->name, name,
                        tl_script_suggest(lua, name, members));
    }
    return type == LUA_TNUMBER ? (int)lua_tointeger(lua, -1) : METHOD;
}

// Stops predicting if a member is not for this client to know.
static void need_to_know(lua_State *lua, const object *self, int member) {
    bool private = member == OWNER || (member >= 0 && member < X &&
                                       self->shape->fields[member].visibility == TL_OWNER_ONLY);
    if (private && tl_entity_owner(world_of(lua, self), self->id) == 0) {
        tl_script_need_server(lua, "%s.%s of an entity that is not the player's", self->shape->name,
                              lua_tostring(lua, 2));
    }
    if (member == ID || member == DATA || member == HIDDEN) {
        tl_script_need_server(lua, "%s.%s", self->shape->name, tl_script_push_text(lua, 2));
    }
}

void tl_script_guard_entity(lua_State *lua, tl_entity entity, int field) {
    const tl_game *game = tl_script_game(lua);
    int kind = game->items.factory != NULL ? tl_entity_kind(game->world, entity) : -1;
    if (tl_script_is_factory_kind(game, kind)) {
        game->items.guard(lua, kind, field);
    }
}

static tl_data data_of(lua_State *lua, const object *self) {
    tl_error error;
    return tl_script_require_data(lua, tl_entity_data(world_of(lua, self), self->id, &error),
                                  &error);
}

static bool is_collection(const tl_shape *shape, int field) {
    return shape->fields[field].type.tag == TL_LIST || shape->fields[field].type.tag == TL_MAP;
}

static void push_member(lua_State *lua, const object *self, int member) {
    const tl_world *world = world_of(lua, self);
    if (member == PLANE) {
        lua_pushstring(lua, tl_world_plane_name(world, tl_entity_plane(world, self->id)));
    } else if (member == OWNER) {
        tl_script_push_player(lua, tl_entity_owner(world, self->id));
    } else if (member == ANIMATION) {
        tl_script_push_animation(lua, self->id);
    } else if (member == STEP) {
        tl_script_push_newest_step(lua, self->id);
    } else if (member == PROGRESS) {
        tl_script_push_progress(lua, self->id);
    } else if (member >= X) {
        tl_pose pose = tl_entity_pose(world, self->id);
        lua_pushnumber(lua, *coordinate(&pose, member));
    } else if (is_collection(self->shape, member)) {
        tl_script_push_collection(lua, self->id, member);
    } else {
        const tl_type *type = &self->shape->fields[member].type;
        tl_script_push_value(lua, type, tl_entity_get(world, self->id, member));
    }
}

// Scripts cannot reach the metatable, so the first argument of a metamethod needs no check.
static int get(lua_State *lua) {
    const object *self = lua_touserdata(lua, 1);
    int member = find_member(lua, self);
    if (tl_script_game(lua)->predicting) {
        need_to_know(lua, self, member);
    }
    if (member == ID) {
        lua_pushinteger(lua, (lua_Integer)self->id);
    } else if (member == KIND) {
        lua_pushstring(lua, self->shape->name);
    } else if (member == DATA) {
        tl_script_push_data(lua, data_of(lua, self));
    } else if (member >= 0) {
        push_member(lua, self, member);
    }
    return 1;
}

// Whether a client would see nothing of a write.
static bool is_unseen(const tl_world *world, const object *self, int member) {
    if (member >= X) {
        return member == DATA;
    }
    return self->shape->fields[member].visibility == TL_OWNER_ONLY &&
           tl_entity_owner(world, self->id) == 0;
}

static int set(lua_State *lua) {
    const object *self = lua_touserdata(lua, 1);
    int member = find_member(lua, self);
    if (member == METHOD || member == ID || member == KIND || member == STEP ||
        member == PROGRESS) {
        tl_script_raise(lua, "%s.%s cannot be changed", self->shape->name, lua_tostring(lua, 2));
    }
    tl_world *world = world_of(lua, self);
    if (member == HIDDEN || (tl_script_game(lua)->predicting && is_unseen(world, self, member))) {
        return 0;
    }
    if (member != DATA && member != OWNER) {
        tl_script_guard_entity(lua, self->id, member < X ? member : -1);
    }
    tl_error error;
    tl_status status = TL_OK;
    if (member == PLANE) {
        status = tl_entity_set_plane(world, self->id, to_plane(lua, 3), &error);
    } else if (member == DATA) {
        tl_script_assign_data(lua, data_of(lua, self), 3);
    } else if (member == ANIMATION) {
        tl_script_assign_animation(lua, self->id, 3);
    } else if (member == OWNER) {
        status = tl_entity_set_owner(world, self->id, to_owner(lua, 3), &error);
    } else if (member >= X) {
        tl_pose pose = tl_entity_pose(world, self->id);
        *coordinate(&pose, member) = tl_script_number(lua, 3, properties[member - X]);
        status = tl_entity_move(world, self->id, pose, &error);
    } else if (is_collection(self->shape, member)) {
        tl_script_assign_collection(lua, self->id, member, 3);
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
    lua_pushboolean(lua, is_alive(tl_script_world(lua), self));
    return 1;
}

static int remove_entity(lua_State *lua) {
    tl_entity self = tl_script_to_entity(lua, 1, "the self of entity:remove()");
    tl_script_guard_entity(lua, self, -1);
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

// In the order of tl_showing, after TL_SHOW_UNSET.
static const char *const showings[] = {"nearby", "never", "always", NULL};

// Everyone, if left out; but a nil that was meant to be a player must not stand for them.
static tl_player to_viewer(lua_State *lua, int index) {
    return lua_isnone(lua, index) ? 0 : tl_script_to_player(lua, index, "the viewer");
}

static int showing(lua_State *lua) {
    tl_entity self = tl_script_to_entity(lua, 1, "the self of entity:showing(player)");
    tl_script_need_server(lua, "entity:showing");
    tl_showing rule = tl_entity_showing(tl_script_world(lua), self, to_viewer(lua, 2));
    lua_pushstring(lua, rule != TL_SHOW_UNSET ? showings[rule - 1] : NULL);
    return 1;
}

static int show(lua_State *lua) {
    tl_entity self = tl_script_to_entity(lua, 1, "the self of entity:show(rule, player)");
    if (tl_script_game(lua)->predicting) {
        return 0;
    }
    int rule =
        lua_isnil(lua, 2) ? TL_SHOW_UNSET : tl_script_choice(lua, 2, "the rule", showings) + 1;
    tl_player viewer = to_viewer(lua, 3);
    tl_error error;
    tl_status status = tl_entity_show(tl_script_world(lua), self, viewer, (tl_showing)rule, &error);
    tl_script_try_copy(lua, status, &error);
    return 0;
}

static int priority(lua_State *lua) {
    tl_entity self = tl_script_to_entity(lua, 1, "the self of entity:priority()");
    tl_script_need_server(lua, "entity:priority");
    if (lua_gettop(lua) > 1) {
        tl_script_raise(lua, "entity:priority() only reads: set it with entity:prioritise(level)");
    }
    lua_pushinteger(lua, tl_entity_priority(tl_script_world(lua), self));
    return 1;
}

static int prioritise(lua_State *lua) {
    tl_entity self = tl_script_to_entity(lua, 1, "the self of entity:prioritise(level)");
    if (tl_script_game(lua)->predicting) {
        return 0;
    }
    double level = tl_script_number(lua, 2, "the level");
    if (level != floor(level) || fabs(level) > TL_MAX_PRIORITY) {
        tl_script_raise(lua, "a priority is a whole number from %d to %d (got %g)",
                        -TL_MAX_PRIORITY, TL_MAX_PRIORITY, level);
    }
    tl_error error;
    tl_status status = tl_entity_set_priority(tl_script_world(lua), self, (int)level, &error);
    tl_script_try(lua, status, &error);
    return 0;
}

static const luaL_Reg methods[] = {
    {"exists", exists}, {"remove", remove_entity}, {"distance", distance}, {NULL, NULL}};

// These names are not reserved: a field that a kind declares takes their place.
static const luaL_Reg yielding_methods[] = {{"animate", tl_script_entity_animate},
                                            {"after", tl_script_entity_after},
                                            {"every", tl_script_entity_every},
                                            {"showing", showing},
                                            {"show", show},
                                            {"priority", priority},
                                            {"prioritise", prioritise},
                                            {NULL, NULL}};

bool tl_script_is_built_in(const char *member) {
    bool found = false;
    for (int property = X; property < DATA; property++) {
        found = found || strcmp(member, properties[property - X]) == 0;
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
    luaL_setfuncs(lua, yielding_methods, 0);
    for (int property = X; property <= PROGRESS; property++) {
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

// ---- Spawning

typedef struct spawn_note {
    const tl_game *game;
    tl_entity entity;
} spawn_note;

// Parts the id from an object that the script may have kept. None of these calls allocates.
static void disown_object(tl_world *world, const void *note) {
    (void)world;
    const spawn_note *spawned = note;
    lua_State *lua = spawned->game->lua;
    tl_script_push_store(lua, TL_STORE_ENTITIES);
    if (lua_rawgeti(lua, -1, (lua_Integer)spawned->entity) != LUA_TNIL) {
        ((object *)lua_touserdata(lua, -1))->undone = true;
        lua_pushnil(lua);
        lua_rawseti(lua, -3, (lua_Integer)spawned->entity);
    }
    lua_pop(lua, 2);
}

static tl_status note_spawn(const tl_game *game, tl_entity entity, tl_error *error) {
    static const tl_undo_action spawning = {disown_object, NULL};
    if (!tl_undo_reserve(game->world, sizeof(spawn_note))) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_undo_push(game->world, &spawning, &(spawn_note){game, entity}, sizeof(spawn_note));
    return TL_OK;
}

void tl_script_note_spawn(lua_State *lua, tl_entity entity) {
    tl_error error;
    tl_script_try(lua, note_spawn(tl_script_game(lua), entity, &error), &error);
}

typedef struct order {
    int kind;
    tl_plane plane;
    tl_pose pose;
    tl_player owner;
    tl_datum data;
    tl_value values[TL_MAX_FIELDS];
} order;

static void read_order(lua_State *lua, order *wanted) {
    static const char *const others[] = {"x", "y", "z", "facing", "plane", "owner", "data", NULL};
    wanted->kind = tl_script_shape(lua, 1, TL_KIND);
    const tl_shape *shape = tl_schema_shape(tl_script_game(lua)->schema, TL_KIND, wanted->kind);
    if (tl_script_is_factory_kind(tl_script_game(lua), wanted->kind)) {
        tl_script_raise(lua, "only the factory spawns a %s: use tellus.items.build", shape->name);
    }
    tl_script_to_fields(lua, 2, shape, others, wanted->values);
    for (int property = X; property <= FACING; property++) {
        const char *name = properties[property - X];
        int index = tl_script_option(lua, 2, name);
        *coordinate(&wanted->pose, property) = index == 0 ? 0 : tl_script_number(lua, index, name);
    }
    int owner = tl_script_option(lua, 2, "owner");
    wanted->owner = owner == 0 ? 0 : to_owner(lua, owner);
    int plane = tl_script_option(lua, 2, "plane");
    wanted->plane = plane == 0 ? 0 : to_plane(lua, plane);
    int data = tl_script_option(lua, 2, "data");
    bool given = data != 0 && tl_shape_find(shape, "data") < 0 && !tl_script_game(lua)->predicting;
    wanted->data = given ? tl_script_to_datum(lua, data) : tl_datum_none();
}

static tl_status furnish(const tl_game *game, tl_entity entity, const order *wanted,
                         tl_error *error) {
    tl_world *world = game->world;
    int count = tl_schema_shape(game->schema, TL_KIND, wanted->kind)->field_count;
    for (int field = 0; field < count; field++) {
        if (wanted->values[field].tag != TL_VALUE_NONE) {
            TL_TRY(tl_entity_set(world, entity, field, wanted->values[field], error));
        }
    }
    if (wanted->owner != 0) {
        TL_TRY(tl_entity_set_owner(world, entity, wanted->owner, error));
    }
    if (wanted->data.tag != TL_DATUM_NONE) {
        tl_data table = tl_entity_data(world, entity, error);
        TL_TRY(table != 0 ? tl_data_assign(world, table, wanted->data, error) : TL_NO_MEMORY);
    }
    return note_spawn(game, entity, error);
}

static void note_copies(lua_State *lua, const order *wanted) {
    const tl_shape *shape = tl_schema_shape(tl_script_game(lua)->schema, TL_KIND, wanted->kind);
    for (int field = 0; field < shape->field_count; field++) {
        if (is_collection(shape, field)) {
            tl_script_note_copy(lua, tl_script_option(lua, 2, shape->fields[field].name), 0);
        }
    }
    if (wanted->data.tag == TL_DATUM_PAIRS) {
        tl_script_note_copy(lua, tl_script_option(lua, 2, "data"), 0);
    }
}

// All that can raise is read first, so that no error jumps out of the transaction.
static int spawn(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    lua_settop(lua, 2);
    order wanted;
    read_order(lua, &wanted);
    tl_error error;
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_entity entity = tl_entity_spawn(world, wanted.kind, wanted.plane, wanted.pose, &error);
    tl_status status =
        entity != 0 ? furnish(tl_script_game(lua), entity, &wanted, &error) : error.status;
    tl_script_try_copy(lua, tl_undo_end(world, savepoint, status), &error);
    note_copies(lua, &wanted);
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
