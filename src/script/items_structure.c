// Structures as Lua objects: finding, building, reading and editing them.
#include "script/items.h"

#include "script/placement.h"

#include <math.h>
#include <string.h>

enum {
    STEPS_PER_EDIT = 100
};

static const char *const sides[] = {"either", "left", "right", NULL};
static const char *const activities[] = {"idle", "working", "unfuelled", "blocked"};

// ---- Objects

void tl_script_push_structure(lua_State *lua, const tl_structure *structure) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    if (structure == NULL) {
        lua_pushnil(lua);
    } else {
        tl_script_push_structure_of(lua, structure->entity);
    }
}

static tl_structure *find_object(lua_State *lua, int index, const char *what) {
    tl_entity entity = tl_script_structure_entity(lua, index, what);
    return entity != 0 ? tl_factory_find(tl_script_factory(lua), entity) : NULL;
}

tl_structure *tl_script_to_structure(lua_State *lua, int index, const char *what) {
    tl_structure *found = find_object(lua, index, what);
    if (found == NULL) {
        tl_script_raise(lua, "this structure has been removed");
    }
    return found;
}

static void push_stock(lua_State *lua, const tl_stock *stock) {
    tl_item count = (tl_item)tl_factory_catalogue(tl_script_factory(lua))->item_count;
    tl_script_charge(lua, 16 + (uint64_t)count / 4);
    lua_newtable(lua);
    for (tl_item item = 1; item <= count; item++) {
        if (stock->counts[item] > 0) {
            tl_script_push_item_type(lua, item);
            lua_pushinteger(lua, stock->counts[item]);
            lua_rawset(lua, -3);
        }
    }
}

// ---- Properties

typedef enum property {
    RECIPE,
    ITEM,
    RIGHT_ITEM,
    INPUT,
    OUTPUT,
    EXIT,
    TYPE,
    HANDLER,
    ENTITY,
    PLANE,
    X,
    Y,
    WIDTH,
    HEIGHT,
    DIRECTION,
    ACTIVITY,
    PROGRESS,
} property;

static const char *const properties[] = {
    TL_SETUP_KEYS, "type",   "handler",   "entity",   "plane",    "x", "y",
    "width",       "height", "direction", "activity", "progress", NULL};

static double progress_of(const tl_structure *self) {
    uint64_t now = tl_factory_now(self->factory);
    if (self->activity != TL_WORKING || self->due <= self->began || now < self->began) {
        return 0;
    }
    return fmin((double)(now - self->began) / (double)(self->due - self->began), 1);
}

// NULL if it is no text, or is not set.
static const char *text_of(const tl_world *world, const tl_structure *self, property which) {
    const tl_catalogue *catalogue = tl_factory_catalogue(self->factory);
    const tl_setup *setup = &self->setup;
    tl_item item = which == ITEM ? setup->item : setup->right_item;
    tl_side side = which == INPUT ? setup->input : setup->output;
    switch (which) {
    case RECIPE:
        return setup->recipe != 0 ? catalogue->recipes[setup->recipe - 1].name : NULL;
    case ITEM:
    case RIGHT_ITEM:
        return item != 0 ? catalogue->items[item - 1].name : NULL;
    case INPUT:
    case OUTPUT:
        return side != TL_EITHER ? sides[side] : NULL;
    case TYPE:
        return self->type->name;
    case HANDLER:
        return self->type->handler->name;
    case PLANE:
        return tl_world_plane_name(world, self->plane);
    case DIRECTION:
        return tl_script_directions[self->direction];
    case ACTIVITY:
        return activities[self->activity];
    default:
        return NULL;
    }
}

static void push_property(lua_State *lua, const tl_structure *self, property which) {
    bool turned = self->direction == TL_EAST || self->direction == TL_WEST;
    if (which == X || which == Y) {
        lua_pushinteger(lua, which == X ? self->x : self->y);
    } else if (which == WIDTH || which == HEIGHT) {
        lua_pushinteger(lua, (which == WIDTH) != turned ? self->type->width : self->type->height);
    } else if (which == ENTITY) {
        tl_script_push_entity(lua, self->entity);
    } else if (which == PROGRESS) {
        lua_pushnumber(lua, progress_of(self));
    } else if (which == EXIT && self->setup.exit) {
        lua_pushboolean(lua, true);
    } else {
        lua_pushstring(lua, text_of(tl_script_world(lua), self, which));
    }
}

// The upvalue has each method, and the number of each property.
static int get(lua_State *lua) {
    lua_pushvalue(lua, 2);
    int type = lua_rawget(lua, lua_upvalueindex(1));
    if (type == LUA_TNIL) {
        lua_pushvalue(lua, lua_upvalueindex(1));
        tl_script_names members = {.table = lua_gettop(lua)};
        const char *name = tl_script_push_text(lua, 2);
        tl_script_raise(lua, "a structure has no '%s'%s", name,
                        tl_script_suggest(lua, name, members));
    }
    if (type == LUA_TNUMBER) {
        property which = (property)lua_tointeger(lua, -1);
        push_property(lua, tl_script_to_structure(lua, 1, "self"), which);
    }
    return 1;
}

static int set(lua_State *lua) {
    tl_script_raise(lua,
                    "structure.%s cannot be assigned: use configure or rotate, or keep your "
                    "own values in structure.entity.data",
                    tl_script_push_text(lua, 2));
}

static int describe(lua_State *lua) {
    const tl_structure *self = find_object(lua, 1, "self");
    if (self == NULL) {
        lua_pushliteral(lua, "a removed structure");
    } else {
        lua_pushfstring(lua, "%s at %d, %d", self->type->name, (int)self->x, (int)self->y);
    }
    return 1;
}

// ---- Edits

static bool is_cleared(lua_State *lua, int index) {
    return lua_isboolean(lua, index) && !lua_toboolean(lua, index);
}

static tl_setup to_setup(lua_State *lua, int table, tl_setup setup) {
    for (property part = RECIPE; part <= EXIT; part++) {
        int index = tl_script_option(lua, table, properties[part]);
        bool given = index != 0 && !is_cleared(lua, index);
        if (index == 0) {
            continue;
        }
        if (part == RECIPE) {
            setup.recipe = given ? tl_script_to_recipe(lua, index) : 0;
        } else if (part == ITEM || part == RIGHT_ITEM) {
            *(part == ITEM ? &setup.item : &setup.right_item) =
                given ? tl_script_to_item_type(lua, index) : 0;
        } else if (part == INPUT || part == OUTPUT) {
            *(part == INPUT ? &setup.input : &setup.output) =
                given ? (tl_side)tl_script_choice(lua, index, properties[part], sides) : TL_EITHER;
        } else {
            setup.exit = tl_script_flag_option(lua, table, "exit");
        }
    }
    return setup;
}

// A refusal is for the player, so it is pushed as nil and its reason. Other failures are raised.
static bool is_refused(lua_State *lua, tl_status status, const tl_error *error) {
    tl_script_try(lua, status == TL_REFUSED ? TL_OK : status, error);
    tl_script_charge(lua, STEPS_PER_EDIT);
    if (status == TL_REFUSED) {
        lua_pushnil(lua);
        lua_pushstring(lua, error->message);
    }
    return status == TL_REFUSED;
}

static int build(lua_State *lua) {
    tl_factory *factory = tl_script_factory(lua);
    tl_build order;
    int type = tl_script_read_placement(lua, &order);
    order.type = tl_script_to_structure_type(lua, type);
    order.setup = to_setup(lua, 1, (tl_setup){0});
    tl_error error;
    const tl_structure *built = tl_structure_build(factory, &order, &error);
    if (built != NULL) {
        tl_script_note_spawn(lua, built->entity);
    }
    if (is_refused(lua, built != NULL ? TL_OK : error.status, &error)) {
        return 2;
    }
    tl_script_push_structure(lua, built);
    return 1;
}

static int rotate(lua_State *lua) {
    tl_structure *self = tl_script_to_structure(lua, 1, "the self of structure:rotate(direction)");
    tl_error error;
    if (is_refused(lua, tl_structure_rotate(self, tl_script_to_direction(lua, 2), &error),
                   &error)) {
        return 2;
    }
    lua_pushboolean(lua, true);
    return 1;
}

static int configure(lua_State *lua) {
    static const char *const allowed[] = {TL_SETUP_KEYS, NULL};
    tl_structure *self = tl_script_to_structure(lua, 1, "the self of structure:configure(setup)");
    lua_settop(lua, 2);
    tl_script_flatten(lua, 2);
    tl_script_options(lua, 2, "structure:configure", allowed);
    tl_setup setup = to_setup(lua, 2, self->setup);
    tl_stock spill = {0};
    tl_error error;
    if (is_refused(lua, tl_structure_configure(self, setup, &spill, &error), &error)) {
        return 2;
    }
    push_stock(lua, &spill);
    return 1;
}

static int remove_structure(lua_State *lua) {
    tl_structure *self = tl_script_to_structure(lua, 1, "the self of structure:remove()");
    tl_stock spill = {0};
    tl_error error;
    tl_script_try(lua, tl_structure_remove(self, &spill, &error), &error);
    tl_script_charge(lua, STEPS_PER_EDIT);
    push_stock(lua, &spill);
    return 1;
}

// ---- Reading and finding

static int exists(lua_State *lua) {
    lua_pushboolean(lua, find_object(lua, 1, "the self of structure:exists()") != NULL);
    return 1;
}

static int contents(lua_State *lua) {
    tl_stock stock = {0};
    tl_structure_count(tl_script_to_structure(lua, 1, "the self of structure:contents()"), &stock);
    push_stock(lua, &stock);
    return 1;
}

static int at(lua_State *lua) {
    const tl_factory *factory = tl_script_factory(lua);
    tl_script_place place = tl_script_to_place(lua, 1);
    bool somewhere = place.plane != TL_ABSENT && fmax(fabs(place.x), fabs(place.y)) < INT32_MAX / 2;
    tl_script_push_structure(lua, somewhere
                                      ? tl_factory_at(factory, place.plane, (int32_t)floor(place.x),
                                                      (int32_t)floor(place.y))
                                      : NULL);
    return 1;
}

static int find(lua_State *lua) {
    const tl_factory *factory = tl_script_factory(lua);
    tl_entity entity = tl_script_to_entity(lua, 1, "the argument of tellus.items.find");
    tl_script_push_structure(lua, tl_factory_find(factory, entity));
    return 1;
}

static int all(lua_State *lua) {
    const tl_factory *factory = tl_script_factory(lua);
    const tl_structure_type *type =
        lua_isnoneornil(lua, 1) ? NULL : tl_script_to_structure_type(lua, 1);
    lua_newtable(lua);
    lua_Integer count = 0;
    for (tl_structure *each = NULL; (each = tl_factory_next(factory, each)) != NULL;) {
        bool listed = type == NULL || each->type == type;
        tl_script_charge(lua, listed ? 16 : 1);
        if (listed) {
            tl_script_push_structure(lua, each);
            lua_rawseti(lua, -2, ++count);
        }
    }
    return 1;
}

void tl_script_open_structures(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"build", build}, {"at", at}, {"find", find}, {"all", all}, {NULL, NULL}};
    static const luaL_Reg metamethods[] = {
        {"__newindex", set}, {"__tostring", describe}, {NULL, NULL}};
    static const luaL_Reg methods[] = {
        {"exists", exists},       {"contents", contents},       {"rotate", rotate},
        {"configure", configure}, {"remove", remove_structure}, {NULL, NULL},
    };
    luaL_setfuncs(lua, functions, 0);
    tl_script_add_class(lua, TL_STRUCTURE_CLASS, metamethods);
    luaL_getmetatable(lua, TL_STRUCTURE_CLASS);
    lua_newtable(lua);
    luaL_setfuncs(lua, methods, 0);
    luaL_setfuncs(lua, tl_script_moving_methods, 0);
    for (int which = 0; properties[which] != NULL; which++) {
        lua_pushinteger(lua, which);
        lua_setfield(lua, -2, properties[which]);
    }
    lua_pushcclosure(lua, get, 1);
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 1);
}
