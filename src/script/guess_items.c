// tellus.items on a client. There is no factory here, but a structure's entity tells its type,
// place and direction, which is enough to find, build, turn and remove one.
#include "script/guess_parts.h"

#include "script/placement.h"

#include <math.h>
#include <string.h>

enum {
    TYPE_FIELD = 0,
    STEPS_PER_SEARCH = 100,
};

typedef struct site {
    int type; // in the catalogue, from zero
    tl_plane plane;
    int32_t x, y;
    tl_direction direction;
    int width, height; // as it is turned
} site;

static const tl_guesser *guesser_of(lua_State *lua) {
    return (const tl_guesser *)tl_script_game(lua);
}

static const tl_shape *kind_of(lua_State *lua, int type) {
    const tl_guesser *guesser = guesser_of(lua);
    return tl_schema_shape(guesser->game.schema, TL_KIND, guesser->outlines[type].kind);
}

static const char *name_of(lua_State *lua, int type) {
    return kind_of(lua, type)->fields[TYPE_FIELD].type.names[type];
}

// ---- Between sites and entities

static site turned(lua_State *lua, site where, tl_direction direction) {
    tl_outline outline = guesser_of(lua)->outlines[where.type];
    bool sideways = direction == TL_EAST || direction == TL_WEST;
    where.direction = direction;
    where.width = sideways ? outline.height : outline.width;
    where.height = sideways ? outline.width : outline.height;
    return where;
}

// A facing of zero is east.
static tl_pose pose_of(site where) {
    return (tl_pose){where.x + where.width / 2.0, where.y + where.height / 2.0,
                     .facing = (where.direction + 3) % 4 * 90};
}

static int32_t whole_tiles(double metres) {
    return (int32_t)fmin(fmax(floor(metres), INT32_MIN / 2), INT32_MAX / 2);
}

// False if the entity is no structure's.
static bool find_site(lua_State *lua, tl_entity entity, site *where) {
    const tl_guesser *guesser = guesser_of(lua);
    const tl_world *world = guesser->game.world;
    double type = tl_entity_get(world, entity, TYPE_FIELD).number;
    if (!(type >= 0 && type < guesser->outline_count) ||
        guesser->outlines[(int)type].kind != tl_entity_kind(world, entity)) {
        return false;
    }
    tl_pose pose = tl_entity_pose(world, entity);
    *where = (site){.type = (int)type, .plane = tl_entity_plane(world, entity)};
    *where = turned(lua, *where, (tl_direction)((whole_tiles(pose.facing / 90 + 0.5) + 1) & 3));
    where->x = whole_tiles(pose.x - where->width / 2.0 + 0.5);
    where->y = whole_tiles(pose.y - where->height / 2.0 + 0.5);
    return true;
}

// The entity of a structure in view that covers any tile of a site, or zero.
static tl_entity find_occupant(lua_State *lua, site where, tl_entity except) {
    double margin = TL_MAX_FOOTPRINT / 2.0;
    tl_found found;
    tl_error error;
    tl_status status =
        tl_query_box(tl_script_world(lua), (tl_filter){.plane = where.plane, .except = except},
                     where.x - margin, where.y - margin, where.x + where.width + margin,
                     where.y + where.height + margin, &found, &error);
    tl_script_try(lua, status, &error);
    tl_script_charge(lua, STEPS_PER_SEARCH + found.count);
    for (uint32_t i = 0; i < found.count; i++) {
        site other;
        if (find_site(lua, found.entities[i], &other) && other.x < where.x + where.width &&
            where.x < other.x + other.width && other.y < where.y + where.height &&
            where.y < other.y + other.height) {
            return found.entities[i];
        }
    }
    return 0;
}

// Pushes nil and the reason, if it is. Whatever else may be wrong is left for the server to find.
static bool is_occupied(lua_State *lua, site where, tl_entity except) {
    if (find_occupant(lua, where, except) == 0) {
        return false;
    }
    lua_pushnil(lua);
    lua_pushliteral(lua, "a tile is occupied");
    return true;
}

// ---- Objects

static int push_structure(lua_State *lua, tl_entity entity) {
    site where;
    if (!find_site(lua, entity, &where)) {
        lua_pushnil(lua);
    } else {
        tl_script_push_structure_of(lua, entity);
    }
    return 1;
}

static tl_entity to_structure(lua_State *lua, site *where) {
    tl_entity entity = tl_script_structure_entity(lua, 1, "self");
    if (!find_site(lua, entity, where)) {
        tl_script_raise(lua, "this structure has been removed");
    }
    return entity;
}

static int exists(lua_State *lua) {
    lua_pushboolean(lua, tl_script_structure_entity(lua, 1, "self") != 0);
    return 1;
}

static int rotate(lua_State *lua) {
    site where;
    tl_entity entity = to_structure(lua, &where);
    where = turned(lua, where, tl_script_to_direction(lua, 2));
    if (is_occupied(lua, where, entity)) {
        return 2;
    }
    tl_error error;
    tl_script_try(lua, tl_entity_move(tl_script_world(lua), entity, pose_of(where), &error),
                  &error);
    lua_pushboolean(lua, true);
    return 1;
}

static int remove_structure(lua_State *lua) {
    site where;
    tl_error error;
    tl_entity entity = to_structure(lua, &where);
    tl_script_try(lua, tl_entity_remove(tl_script_world(lua), entity, &error), &error);
    tl_script_push_stand_in(lua, "what a removed structure held");
    return 1;
}

static int get(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"exists", exists}, {"rotate", rotate}, {"remove", remove_structure}, {NULL, NULL}};
    const char *key = tl_script_name(lua, 2, "a property's name");
    if (tl_script_push_method(lua, methods, key)) {
        return 1;
    }
    site where;
    tl_entity entity = to_structure(lua, &where);
    if (strcmp(key, "x") == 0 || strcmp(key, "y") == 0) {
        lua_pushinteger(lua, key[0] == 'x' ? where.x : where.y);
    } else if (strcmp(key, "width") == 0 || strcmp(key, "height") == 0) {
        lua_pushinteger(lua, key[0] == 'w' ? where.width : where.height);
    } else if (strcmp(key, "type") == 0) {
        lua_pushstring(lua, name_of(lua, where.type));
    } else if (strcmp(key, "handler") == 0) {
        lua_pushstring(lua, kind_of(lua, where.type)->name);
    } else if (strcmp(key, "direction") == 0) {
        lua_pushstring(lua, tl_script_directions[where.direction]);
    } else if (strcmp(key, "plane") == 0) {
        lua_pushstring(lua, tl_world_plane_name(tl_script_world(lua), where.plane));
    } else if (strcmp(key, "entity") == 0) {
        tl_script_push_entity(lua, entity);
    } else {
        tl_script_need_server(lua, "structure.%s", key);
    }
    return 1;
}

// ---- tellus.items

static int at(lua_State *lua) {
    tl_script_place place = tl_script_to_place(lua, 1);
    site tile = {.plane = place.plane,
                 .x = whole_tiles(place.x),
                 .y = whole_tiles(place.y),
                 .width = 1,
                 .height = 1};
    return push_structure(lua, place.plane != TL_ABSENT ? find_occupant(lua, tile, 0) : 0);
}

static int find(lua_State *lua) {
    return push_structure(lua, tl_script_to_entity(lua, 1, "the argument of tellus.items.find"));
}

static int to_type(lua_State *lua, int index) {
    const char *name = tl_script_name(lua, index, "type of structure");
    tl_script_charge(lua, (uint64_t)guesser_of(lua)->outline_count);
    for (int type = 0; type < guesser_of(lua)->outline_count; type++) {
        if (strcmp(name_of(lua, type), name) == 0) {
            return type;
        }
    }
    tl_script_raise(lua, "there is no type of structure '%s'", name);
}

// Writes those parts of the placement at index 1 that the engine's handlers show in a field.
static void show_setup(lua_State *lua, tl_entity entity, const tl_shape *kind) {
    static const struct {
        const char *kind, *field, *key;
    } shown[] = {
        {"tunnel", "exit", "exit"},     {"assembler", "recipe", "recipe"},
        {"arm", "filter", "item"},      {"splitter", "filter", "item"},
        {"splitter", "input", "input"}, {"splitter", "output", "output"},
    };
    for (size_t i = 0; i < TL_COUNT_OF(shown); i++) {
        int field =
            strcmp(kind->name, shown[i].kind) == 0 ? tl_shape_find(kind, shown[i].field) : -1;
        int index = field >= 0 ? tl_script_option(lua, 1, shown[i].key) : 0;
        if (index != 0 && lua_toboolean(lua, index)) {
            tl_value value = tl_script_to_value(lua, index, tl_script_slot_of(kind, field));
            tl_error error;
            tl_script_try(lua, tl_entity_set(tl_script_world(lua), entity, field, value, &error),
                          &error);
        }
    }
}

static int build(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    tl_build order;
    int type = to_type(lua, tl_script_read_placement(lua, &order));
    site where = turned(lua, (site){.type = type, .plane = order.plane, .x = order.x, .y = order.y},
                        order.direction);
    if (is_occupied(lua, where, 0)) {
        return 2;
    }
    tl_error error;
    int kind = guesser_of(lua)->outlines[type].kind;
    tl_entity entity = tl_entity_spawn(world, kind, where.plane, pose_of(where), &error);
    if (entity == 0) {
        tl_script_need_server(lua, "a structure beyond the edge of the world");
    }
    tl_script_note_spawn(lua, entity);
    tl_script_try(lua, tl_entity_set(world, entity, TYPE_FIELD, tl_number(type), &error), &error);
    show_setup(lua, entity, kind_of(lua, type));
    return push_structure(lua, entity);
}

void tl_guess_open_items(lua_State *lua) {
    static const char *const absent[] = {"declare", "handler", "made", "used", "all", NULL};
    static const luaL_Reg functions[] = {
        {"build", build}, {"at", at}, {"find", find}, {NULL, NULL}};
    static const luaL_Reg metamethods[] = {{"__index", get}, {NULL, NULL}};
    tl_script_add_class(lua, TL_STRUCTURE_CLASS, metamethods);
    tl_script_push_module(lua, "items", functions);
    tl_guess_add_absent(lua, "tellus.items", absent);
    lua_setfield(lua, -2, "items");
}
