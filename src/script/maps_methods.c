// The methods of a map. Their upvalue is the table `tellus`.
#include "script/maps_parts.h"

#include "base/numbers.h"
#include "maps/grid.h"

#include <tellus/tiles.h>

#include <math.h>
#include <string.h>

enum {
    STEPS_PER_PART = 4,  // that is looked at
    STEPS_PER_TILE = 24, // whose table is made
    CELLS_PER_STEP = 4,
};

static const char *file_of(const tl_tiled_map *map) {
    return tl_map_text(map->tree, "file");
}

// ---- Layers

// Of those with this name or path. It sets `first` if there are any.
static size_t count_layers(lua_State *lua, const tl_tiled_map *map, const char *name,
                           size_t *first) {
    tl_script_charge(lua, map->layers.count * STEPS_PER_PART);
    size_t count = 0;
    for (size_t i = map->layers.count; i-- > 0;) {
        if (tl_map_layer_is(&map->layers.items[i], name)) {
            *first = i;
            count++;
        }
    }
    return count;
}

void tl_script_check_layer(lua_State *lua, const tl_tiled_map *map, const char *name) {
    if (count_layers(lua, map, name, &(size_t){0}) > 0) {
        return;
    }
    const char **names = tl_script_scratch(lua, map->layers.count + 1, sizeof *names);
    for (size_t i = 0; i < map->layers.count; i++) {
        names[i] = tl_map_text(map->layers.items[i].tree, "name");
    }
    tl_script_raise(lua, "%s has no layer '%s'%s", file_of(map), name,
                    tl_script_suggest(lua, name, (tl_script_names){.list = names}));
}

// Takes a name, a path, or the layer's own table.
static const tl_map_layer *to_layer(lua_State *lua, const tl_tiled_map *map, int index) {
    for (size_t i = 0; lua_istable(lua, index) && i < map->layers.count; i++) {
        tl_script_charge(lua, STEPS_PER_PART);
        tl_script_push_map_part(lua, map->layers.items[i].tree);
        bool found = lua_rawequal(lua, -1, index);
        lua_pop(lua, 1);
        if (found) {
            return &map->layers.items[i];
        }
    }
    const char *name = tl_script_name(lua, index, "a layer's name");
    size_t first = 0;
    size_t count = count_layers(lua, map, name, &first);
    if (count == 0) {
        tl_script_check_layer(lua, map, name);
    } else if (count > 1) {
        tl_script_raise(lua, "%s has %zu layers called '%s': give a path, as in \"Group/%s\"",
                        file_of(map), count, name, name);
    }
    return &map->layers.items[first];
}

static const tl_map_layer *to_tile_layer(lua_State *lua, const tl_tiled_map *map, int index) {
    const tl_map_layer *layer = to_layer(lua, map, index);
    if (strcmp(tl_map_text(layer->tree, "type"), "tiles") != 0) {
        tl_script_raise(lua, "'%s' of %s is no tile layer", tl_map_text(layer->tree, "path"),
                        file_of(map));
    }
    return layer;
}

static int get_layer(lua_State *lua) {
    tl_script_push_map_part(lua, to_layer(lua, tl_script_to_map(lua, "layer"), 2)->tree);
    return 1;
}

// ---- Tiles

static void set_flag(lua_State *lua, const char *key, bool flag) {
    lua_pushboolean(lua, flag);
    lua_setfield(lua, -2, key);
}

// Of the table on top of the stack, from what the tileset says of its tile.
static void describe_tile(lua_State *lua, const json_t *tile) {
    static const char *const tables[] = {"properties", "animation", "objects"};
    int table = lua_gettop(lua);
    lua_pushstring(lua, tl_map_text(tile, "class"));
    lua_setfield(lua, table, "class");
    tl_script_push_map_part(lua, tile);
    for (size_t i = 0; i < TL_COUNT_OF(tables); i++) {
        if (tile == NULL || tl_script_option(lua, table + 1, tables[i]) == 0) {
            lua_newtable(lua);
        }
        lua_setfield(lua, table, tables[i]);
    }
    lua_settop(lua, table);
}

static void push_tile(lua_State *lua, const tl_tiled_map *map, uint32_t gid) {
    if (gid == 0) {
        lua_pushnil(lua);
        return;
    }
    tl_script_charge(lua, STEPS_PER_TILE);
    tl_map_tile tile = tl_map_find_tile(map, gid);
    lua_createtable(lua, 0, 11);
    lua_pushinteger(lua, gid & TL_GID_TILE);
    lua_setfield(lua, -2, "gid");
    set_flag(lua, "flip_x", gid & TL_GID_FLIP_X);
    set_flag(lua, "flip_y", gid & TL_GID_FLIP_Y);
    set_flag(lua, "flip_diagonal", gid & TL_GID_FLIP_DIAGONAL);
    set_flag(lua, "turn_120", gid & TL_GID_TURN_120);
    if (tile.tileset != NULL) {
        lua_pushinteger(lua, tile.id);
        lua_setfield(lua, -2, "id");
        tl_script_push_map_part(lua, tile.tileset->tree);
        lua_setfield(lua, -2, "tileset");
    }
    describe_tile(lua, tile.tree);
}

static int64_t to_cell(double number) {
    return (int64_t)TL_MAX(TL_MIN(floor(number), (double)INT32_MAX), (double)INT32_MIN);
}

// map:tile(gid), or map:tile(layer, column, row)
static int get_tile(lua_State *lua) {
    const tl_tiled_map *map = tl_script_to_map(lua, "tile");
    if (lua_gettop(lua) == 2 && lua_isinteger(lua, 2)) {
        push_tile(lua, map, (uint32_t)lua_tointeger(lua, 2));
        return 1;
    }
    const tl_map_layer *layer = to_tile_layer(lua, map, 2);
    int64_t column = to_cell(tl_script_number(lua, 3, "the column"));
    int64_t row = to_cell(tl_script_number(lua, 4, "the row"));
    push_tile(lua, map, tl_map_gid(layer, column, row));
    return 1;
}

typedef struct tour {
    const tl_tiled_map *map;
    const tl_map_layer *layer;
    tl_map_walk walk;
} tour;

// The upvalues are the tour, and the last tile's table, by which a handler that goes on with a tour
// from the top level is seen to keep state in it.
static int next_tile(lua_State *lua) {
    tour *self = lua_touserdata(lua, lua_upvalueindex(1));
    if (!tl_map_next_cell(self->layer, &self->walk)) {
        return 0;
    }
    lua_pushinteger(lua, self->walk.column);
    lua_pushinteger(lua, self->walk.row);
    push_tile(lua, self->map, self->walk.gid);
    lua_copy(lua, -1, lua_upvalueindex(2));
    return 3;
}

static int each_tile(lua_State *lua) {
    const tl_tiled_map *map = tl_script_to_map(lua, "tiles");
    const tl_map_layer *layer = to_tile_layer(lua, map, 2);
    tl_script_charge(lua, layer->pages.count * TL_PAGE_SIDE * TL_PAGE_SIDE / CELLS_PER_STEP);
    *(tour *)tl_script_scratch(lua, 1, sizeof(tour)) = (tour){.map = map, .layer = layer};
    lua_pushnil(lua);
    lua_pushcclosure(lua, next_tile, 2);
    return 1;
}

// ---- Places

static int get_place(lua_State *lua) {
    const tl_tiled_map *map = tl_script_to_map(lua, "place");
    double size = tl_map_number(map->tree, "size");
    double column = tl_script_number(lua, 2, "the column");
    double row = tl_script_number(lua, 3, "the row");
    lua_createtable(lua, 0, 3);
    tl_script_set_number(lua, "x", tl_map_number(map->tree, "x") + (column + 0.5) * size);
    tl_script_set_number(lua, "y", tl_map_number(map->tree, "y") + (row + 0.5) * size);
    lua_pushstring(lua, tl_map_text(map->tree, "plane"));
    lua_setfield(lua, -2, "plane");
    return 1;
}

static int get_cell(lua_State *lua) {
    const tl_tiled_map *map = tl_script_to_map(lua, "cell");
    double size = tl_map_number(map->tree, "size");
    tl_script_place place = tl_script_to_place(lua, 2);
    lua_pushinteger(lua, to_cell((place.x - tl_map_number(map->tree, "x")) / size));
    lua_pushinteger(lua, to_cell((place.y - tl_map_number(map->tree, "y")) / size));
    return 2;
}

// ---- Objects

typedef struct wish {
    size_t layer; // its number or its group's, plus one; or zero for any
    const char *class, *name;
} wish;

// Both are numbers plus one.
static bool is_within(const tl_tiled_map *map, size_t layer, size_t group) {
    while (layer > group) {
        layer = map->layers.items[layer - 1].parent;
    }
    return layer == group;
}

static bool suits(const json_t *object, const wish *wanted) {
    return (wanted->class == NULL || strcmp(tl_map_text(object, "class"), wanted->class) == 0) &&
           (wanted->name == NULL || strcmp(tl_map_text(object, "name"), wanted->name) == 0);
}

static void push_objects(lua_State *lua, const tl_tiled_map *map, const wish *wanted) {
    lua_newtable(lua);
    lua_Integer count = 0;
    for (size_t i = 0; i < map->layers.count; i++) {
        const tl_map_layer *layer = &map->layers.items[i];
        bool counts = is_within(map, i + 1, wanted->layer);
        const json_t *objects = counts ? json_object_get(layer->tree, "objects") : NULL;
        tl_script_charge(lua, (1 + json_array_size(objects)) * STEPS_PER_PART);
        for (size_t j = 0; j < json_array_size(objects); j++) {
            if (suits(json_array_get(objects, j), wanted)) {
                tl_script_push_map_part(lua, json_array_get(objects, j));
                lua_rawseti(lua, -2, ++count);
            }
        }
    }
}

static const char *name_option(lua_State *lua, const char *key) {
    int index = tl_script_option(lua, 2, key);
    return index != 0 ? tl_script_name(lua, index, key) : NULL;
}

static int list_objects(lua_State *lua) {
    static const char *const allowed[] = {"layer", "class", "name", NULL};
    const tl_tiled_map *map = tl_script_to_map(lua, "objects");
    tl_script_options(lua, 2, "map:objects", allowed);
    int layer = tl_script_option(lua, 2, "layer");
    wish wanted = {0};
    if (layer != 0) {
        wanted.layer = (size_t)(to_layer(lua, map, layer) - map->layers.items) + 1;
    }
    wanted.class = name_option(lua, "class");
    wanted.name = name_option(lua, "name");
    push_objects(lua, map, &wanted);
    return 1;
}

static int get_object(lua_State *lua) {
    const tl_tiled_map *map = tl_script_to_map(lua, "object");
    if (lua_type(lua, 2) != LUA_TNUMBER) {
        tl_script_name(lua, 2, "the object's name or id");
    }
    tl_script_push_map_object(lua, map, 2);
    return 1;
}

// ---- Spawning. The stack has the map, the object, the fields, the kind, and the table being made.

static void copy_member(lua_State *lua, int from, const char *key) {
    if (tl_script_option(lua, from, key) != 0) {
        lua_setfield(lua, 5, key);
    }
}

static int table_member(lua_State *lua, const char *key) {
    int index = lua_istable(lua, 2) ? tl_script_option(lua, 2, key) : 0;
    if (index == 0 || !lua_istable(lua, index)) {
        tl_script_raise_type(lua, 2, "what map:spawn is given", "an object of a map's layer");
    }
    return index;
}

// A property that names an object holds its id in the map, which is no entity.
static void copy_properties(lua_State *lua, const tl_shape *kind) {
    int properties = table_member(lua, "properties");
    for (int i = 0; i < kind->field_count; i++) {
        const tl_type *type = &kind->fields[i].type;
        if (type->tag != TL_ENTITY && (type->item == NULL || type->item->tag != TL_ENTITY)) {
            copy_member(lua, properties, kind->fields[i].name);
        }
    }
}

static void copy_fields(lua_State *lua) {
    if (!lua_istable(lua, 3)) {
        tl_script_raise_type(lua, 3, "the fields", "a table");
    }
    for (lua_pushnil(lua); lua_next(lua, 3) != 0; lua_rawset(lua, 5)) {
        tl_script_charge(lua, 1);
        lua_pushvalue(lua, -2);
        lua_insert(lua, -2);
    }
}

// Calls what is on the stack with two arguments. A failure is blamed on a part of the map.
static void call_for(lua_State *lua, const char *blame) {
    if (lua_pcall(lua, 2, 1, 0) == LUA_OK) {
        return;
    }
    if (tl_script_game(lua)->budget.stopped || tl_script_game(lua)->budget.starved ||
        lua_type(lua, -1) != LUA_TSTRING) {
        lua_error(lua);
    }
    tl_script_raise(lua, "%s: %s", blame, lua_tostring(lua, -1));
}

static int spawn_object(lua_State *lua) {
    tl_script_world(lua);
    const tl_tiled_map *map = tl_script_to_map(lua, "spawn");
    lua_settop(lua, 4);
    lua_newtable(lua);
    int place = table_member(lua, "place");
    const char *blame =
        lua_pushfstring(lua, "%s: object %I", file_of(map),
                        (lua_Integer)to_cell(tl_script_number_option(lua, 2, "id")));
    if (lua_isnil(lua, 4) && tl_script_option(lua, 2, "class") != 0) {
        lua_replace(lua, 4);
    }
    const tl_schema *schema = tl_script_game(lua)->schema;
    int kind = tl_schema_find(schema, TL_KIND, tl_script_name(lua, 4, "the kind"));
    if (kind >= 0) {
        copy_properties(lua, tl_schema_shape(schema, TL_KIND, kind));
    }
    copy_member(lua, place, "x");
    copy_member(lua, place, "y");
    copy_member(lua, place, "plane");
    if (!lua_isnil(lua, 3)) {
        copy_fields(lua);
    }
    lua_getfield(lua, lua_upvalueindex(1), "spawn");
    lua_pushvalue(lua, 4);
    lua_pushvalue(lua, 5);
    call_for(lua, blame);
    return 1;
}

// ---- The grid. The stack has the map, the options, and their classes.

// Pushes an option that gives names their characters. If they are layers, it fills in `of_layers`.
static void push_marks(lua_State *lua, const tl_tiled_map *map, const char *option,
                       uint8_t *of_layers) {
    int table = tl_script_option(lua, 2, option);
    if (table == 0) {
        lua_newtable(lua);
        return;
    }
    if (!lua_istable(lua, table)) {
        tl_script_raise_type(lua, table, option, "a table of names and characters");
    }
    int count = tl_script_push_keys(lua, table);
    for (int n = 1; n <= count; n++, lua_settop(lua, table + 1)) {
        lua_rawgeti(lua, table + 1, n);
        const char *name = tl_script_name(lua, table + 2, "each key, as in { Walls = \"#\" },");
        uint8_t mark = tl_script_to_tile(lua, tl_script_option(lua, table, name));
        if (of_layers != NULL) {
            tl_script_check_layer(lua, map, name);
        }
        for (size_t i = 0; of_layers != NULL && i < map->layers.count; i++) {
            of_layers[i] = tl_map_layer_is(&map->layers.items[i], name) ? mark : of_layers[i];
        }
    }
    lua_settop(lua, table);
}

static uint8_t mark_of_class(void *lua, const char *name) {
    int index = tl_script_option(lua, 3, name);
    uint8_t mark = index != 0 ? (uint8_t)*lua_tostring(lua, index) : 0;
    lua_pop(lua, index != 0 ? 1 : 0);
    return mark;
}

static void spend(void *lua, uint64_t work) {
    tl_script_charge(lua, 1 + work / CELLS_PER_STEP);
}

static size_t size_of_rows(lua_State *lua, const tl_tiled_map *map) {
    const char *orientation = tl_map_text(map->tree, "orientation");
    double columns = tl_map_number(map->tree, "columns");
    double rows = tl_map_number(map->tree, "rows");
    if (strcmp(orientation, "orthogonal") != 0) {
        tl_script_raise(lua, "%s is %s, and only an orthogonal map makes a grid", file_of(map),
                        orientation);
    }
    if (TL_MIN(columns, rows) < 1 || TL_MAX(columns, rows) > TL_MAX_TILES_ACROSS) {
        tl_script_raise(lua, "%s is %.0f by %.0f tiles, and a grid has 1 to %d each way",
                        file_of(map), columns, rows, TL_MAX_TILES_ACROSS);
    }
    return (size_t)((columns + 1) * rows);
}

// For tellus.tiles.create.
static void push_grid_options(lua_State *lua, const json_t *tree) {
    double size = tl_map_number(tree, "size");
    lua_createtable(lua, 0, 5);
    tl_script_set_number(lua, "size", size);
    tl_script_set_number(lua, "x",
                         tl_map_number(tree, "x") + tl_map_number(tree, "first_column") * size);
    tl_script_set_number(lua, "y",
                         tl_map_number(tree, "y") + tl_map_number(tree, "first_row") * size);
    lua_pushstring(lua, tl_map_text(tree, "plane"));
    lua_setfield(lua, -2, "plane");
    if (tl_script_option(lua, 2, "legend") != 0) {
        lua_setfield(lua, -2, "legend");
    }
}

static int make_grid(lua_State *lua) {
    static const char *const allowed[] = {"layers", "classes", "empty", "legend", NULL};
    const tl_tiled_map *map = tl_script_to_map(lua, "grid");
    tl_script_world(lua);
    tl_script_options(lua, 2, "map:grid", allowed);
    lua_settop(lua, 2);
    size_t size = size_of_rows(lua, map);
    push_marks(lua, map, "classes", NULL);
    uint8_t *of_layers = tl_script_scratch(lua, map->layers.count + 1, 1);
    push_marks(lua, map, "layers", of_layers);
    int empty = tl_script_option(lua, 2, "empty");
    tl_map_marks marks = {mark_of_class, of_layers,
                          empty != 0 ? tl_script_to_tile(lua, empty) : '.', spend, lua};
    spend(lua, size);
    uint8_t *rows = tl_script_scratch(lua, size, 1);
    tl_map_write_rows(map, &marks, rows);
    lua_getfield(lua, lua_upvalueindex(1), "tiles");
    lua_getfield(lua, -1, "create");
    lua_pushlstring(lua, (const char *)rows, size);
    push_grid_options(lua, map->tree);
    call_for(lua, file_of(map));
    return 0;
}

void tl_script_add_map_methods(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"layer", get_layer}, {"tile", get_tile},        {"tiles", each_tile},
        {"place", get_place}, {"cell", get_cell},        {"object", get_object},
        {"grid", make_grid},  {"objects", list_objects}, {"spawn", spawn_object},
        {NULL, NULL},
    };
    luaL_setfuncs(lua, methods, 1);
}
