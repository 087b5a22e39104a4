// tellus.tiles: walls, sight and paths.
#include "script/script.h"

#include "base/numbers.h"
#include "world/world.h"

#include <tellus/tiles.h>

#include <string.h>

enum {
    TILES_PER_STEP = 8, // of the budget, where tiles are only copied or compared
    STEPS_PER_GUESS = 10,
    PRINTABLE = '~' - ' ' + 1,
};

// ---- Arguments

// An index of 0, nil and nothing all mean the main plane.
static const char *to_plane_name(lua_State *lua, int index) {
    return index != 0 && !lua_isnoneornil(lua, index) ? tl_script_name(lua, index, "plane")
                                                      : "main";
}

// A client cannot tell a plane that has no grid from one whose grid it has not been sent.
static void need_grid(lua_State *lua, tl_plane plane) {
    if (tl_tiles_get_layout(tl_script_world(lua), plane).columns == 0) {
        tl_script_need_server(lua, "tiles that are not shared");
    }
}

static tl_plane to_plane(lua_State *lua, int index) {
    tl_plane plane = tl_script_find_plane(lua, to_plane_name(lua, index));
    need_grid(lua, plane);
    return plane;
}

static _Noreturn void raise_no_grid(lua_State *lua, const char *plane) {
    const tl_world *world = tl_script_world(lua);
    tl_script_charge(lua, world->planes.count * STEPS_PER_GUESS);
    const char **gridded = tl_script_scratch(lua, world->planes.count + 1, sizeof *gridded);
    size_t count = 0;
    for (tl_plane other = 0; other < world->planes.count; other++) {
        if (tl_tiles_get_layout(world, other).columns > 0) {
            gridded[count++] = tl_world_plane_name(world, other);
        }
    }
    tl_script_raise(lua, "the plane \"%s\" has no tile grid%s", plane,
                    tl_script_suggest(lua, plane, (tl_script_names){.list = gridded}));
}

static tl_plane to_gridded_plane(lua_State *lua, int index) {
    tl_plane plane = to_plane(lua, index);
    if (tl_tiles_get_layout(tl_script_world(lua), plane).columns == 0) {
        raise_no_grid(lua, to_plane_name(lua, index));
    }
    return plane;
}

static tl_script_place to_place(lua_State *lua, int index) {
    tl_script_place place = tl_script_to_place(lua, index);
    need_grid(lua, place.plane);
    if (place.plane == TL_ABSENT) {
        raise_no_grid(lua, place.plane_name);
    }
    return place;
}

static tl_point point_of(tl_script_place place) {
    return (tl_point){place.x, place.y};
}

uint8_t tl_script_to_tile(lua_State *lua, int index) {
    const char *tile = tl_script_name(lua, index, "a tile");
    if (tile[0] < ' ' || tile[0] > '~' || tile[1] != '\0') {
        tl_script_raise(lua, "a tile is one character of printable ASCII, not '%.16s'", tile);
    }
    return (uint8_t)tile[0];
}

static tl_body to_body(lua_State *lua, int table) {
    tl_body body;
    body.radius = tl_script_number_option(lua, table, "radius");
    body.width = tl_script_number_option(lua, table, "width");
    body.height = tl_script_number_option(lua, table, "height");
    return body;
}

// Adds a place to the list on top of the stack.
static void append_place(lua_State *lua, lua_Integer position, tl_plane plane, tl_point point) {
    tl_script_charge(lua, 16);
    lua_createtable(lua, 0, 3);
    tl_script_set_number(lua, "x", point.x);
    tl_script_set_number(lua, "y", point.y);
    lua_pushstring(lua, tl_world_plane_name(tl_script_world(lua), plane));
    lua_setfield(lua, -2, "plane");
    lua_rawseti(lua, -2, position);
}

// ---- Making and changing

static tl_tile_type to_tile_type(lua_State *lua, int key, int table) {
    static const char *const allowed[] = {"solid", "opaque", "cost", NULL};
    tl_tile_type type = {.tile = tl_script_to_tile(lua, key)};
    tl_script_options(lua, table, lua_pushfstring(lua, "the tile '%c'", type.tile), allowed);
    type.solid = tl_script_flag_option(lua, table, "solid");
    type.opaque = tl_script_flag_option(lua, table, "opaque");
    int cost = tl_script_count_option(lua, table, "cost");
    if (cost > UINT8_MAX) {
        tl_script_raise(lua, "the cost of '%c' must be 1 to %d (got %d)", type.tile, UINT8_MAX,
                        cost);
    }
    type.cost = (uint8_t)cost;
    return type;
}

// Fills in a type for every printable character. An index of 0 means no legend.
static void to_legend(lua_State *lua, int index, tl_tile_type legend[PRINTABLE]) {
    for (int tile = ' '; tile <= '~'; tile++) {
        legend[tile - ' '] = (tl_tile_type){(uint8_t)tile, tile == '#', tile == '#', 1};
    }
    if (index == 0) {
        return;
    }
    if (!lua_istable(lua, index)) {
        tl_script_raise_type(lua, index, "legend", "a table");
    }
    int count = tl_script_push_keys(lua, index);
    int keys = lua_gettop(lua);
    for (int i = 1; i <= count; i++) {
        lua_rawgeti(lua, keys, i);
        lua_pushvalue(lua, -1);
        lua_rawget(lua, index);
        tl_tile_type type = to_tile_type(lua, keys + 1, keys + 2);
        legend[type.tile - ' '] = type;
        lua_settop(lua, keys);
    }
}

// Takes a string of lines, or a list of rows, and leaves the text on the stack.
static const char *to_lines(lua_State *lua, int index) {
    if (lua_type(lua, index) == LUA_TSTRING) {
        tl_script_charge(lua, lua_rawlen(lua, index) / TILES_PER_STEP);
        return tl_script_name(lua, index, "the rows");
    }
    if (!lua_istable(lua, index)) {
        tl_script_raise_type(lua, index, "the rows", "a string or a list of strings");
    }
    lua_Integer count = tl_script_length(lua, index);
    luaL_Buffer lines;
    luaL_buffinit(lua, &lines);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_geti(lua, index, i);
        const char *row = tl_script_name(lua, lua_gettop(lua), "a row");
        tl_script_charge(lua, 1 + strlen(row) / TILES_PER_STEP);
        if (strpbrk(row, "\r\n") != NULL) {
            tl_script_raise(lua, "row %lld has a line break in it", (long long)i);
        }
        luaL_addvalue(&lines);
        luaL_addchar(&lines, '\n');
    }
    luaL_pushresult(&lines);
    return lua_tostring(lua, -1);
}

static int create(lua_State *lua) {
    static const char *const allowed[] = {"plane", "x", "y", "size", "legend", NULL};
    tl_script_need_server(lua, "tellus.tiles.create");
    tl_world *world = tl_script_world(lua);
    tl_script_options(lua, 2, "tellus.tiles.create", allowed);
    tl_tile_type legend[PRINTABLE];
    to_legend(lua, tl_script_option(lua, 2, "legend"), legend);
    tl_tiles_options options = {.legend = legend, .legend_count = PRINTABLE};
    options.x = tl_script_number_option(lua, 2, "x");
    options.y = tl_script_number_option(lua, 2, "y");
    options.size = tl_script_number_option(lua, 2, "size");
    if (options.size == 0 && tl_script_option(lua, 2, "size") != 0) {
        tl_script_raise(lua, "size must be above 0");
    }
    tl_plane plane =
        tl_script_make_plane(lua, to_plane_name(lua, tl_script_option(lua, 2, "plane")));
    const char *text = to_lines(lua, 1);
    tl_script_charge(lua, PRINTABLE);
    tl_error error;
    tl_script_try(lua, tl_tiles_create_from_text(world, plane, text, &options, &error), &error);
    return 0;
}

static int remove_grid(lua_State *lua) {
    tl_script_need_server(lua, "tellus.tiles.remove");
    tl_error error;
    tl_script_try(lua, tl_tiles_remove(tl_script_world(lua), to_gridded_plane(lua, 1), &error),
                  &error);
    return 0;
}

static int set(lua_State *lua) {
    tl_script_need_server(lua, "tellus.tiles.set");
    tl_world *world = tl_script_world(lua);
    tl_script_place place = to_place(lua, 1);
    uint8_t tile = tl_script_to_tile(lua, 2);
    int column = 0;
    int row = 0;
    tl_error error;
    tl_status status = tl_tiles_locate(world, place.plane, point_of(place), &column, &row, &error);
    tl_script_try(lua, status, &error);
    tl_script_try(lua, tl_tiles_set(world, place.plane, column, row, tile, &error), &error);
    return 0;
}

// ---- Reading

static int get(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    tl_script_place place = to_place(lua, 1);
    int column = 0;
    int row = 0;
    tl_error error;
    tl_status status = tl_tiles_locate(world, place.plane, point_of(place), &column, &row, &error);
    if (status == TL_RANGE) {
        lua_pushnil(lua);
        return 1;
    }
    tl_script_try(lua, status, &error);
    char tile = (char)tl_tiles_get(world, place.plane, column, row);
    lua_pushlstring(lua, &tile, 1);
    return 1;
}

static int layout(lua_State *lua) {
    tl_tiles_layout grid = tl_tiles_get_layout(tl_script_world(lua), to_plane(lua, 1));
    if (grid.columns == 0) {
        lua_pushnil(lua);
        return 1;
    }
    lua_createtable(lua, 0, 5);
    lua_pushinteger(lua, grid.columns);
    lua_setfield(lua, -2, "columns");
    lua_pushinteger(lua, grid.rows);
    lua_setfield(lua, -2, "rows");
    tl_script_set_number(lua, "x", grid.x);
    tl_script_set_number(lua, "y", grid.y);
    tl_script_set_number(lua, "size", grid.size);
    return 1;
}

static int find(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    uint8_t tile = tl_script_to_tile(lua, 1);
    tl_plane plane = to_gridded_plane(lua, 2);
    tl_tiles_layout grid = tl_tiles_get_layout(world, plane);
    tl_script_charge(lua, (uint64_t)grid.columns * (uint64_t)grid.rows / TILES_PER_STEP);
    lua_newtable(lua);
    lua_Integer count = 0;
    for (int row = 0; row < grid.rows; row++) {
        for (int column = 0; column < grid.columns; column++) {
            if (tl_tiles_get(world, plane, column, row) == tile) {
                tl_point centre = {grid.x + (column + 0.5) * grid.size,
                                   grid.y + (row + 0.5) * grid.size};
                append_place(lua, ++count, plane, centre);
            }
        }
    }
    return 1;
}

// ---- Queries

static int slide(lua_State *lua) {
    static const char *const allowed[] = {"radius", "width", "height", NULL};
    tl_world *world = tl_script_world(lua);
    tl_script_place from = to_place(lua, 1);
    tl_point motion;
    motion.x = tl_script_number(lua, 2, "dx");
    motion.y = tl_script_number(lua, 3, "dy");
    tl_script_options(lua, 4, "tellus.tiles.slide", allowed);
    tl_body body = to_body(lua, 4);
    tl_slide slid;
    tl_error error;
    tl_status status =
        tl_tiles_slide(world, from.plane, body, point_of(from), motion, &slid, &error);
    tl_script_try(lua, status, &error);
    tl_script_charge(lua, slid.work);
    lua_pushnumber(lua, slid.end.x);
    lua_pushnumber(lua, slid.end.y);
    lua_pushboolean(lua, slid.blocked);
    return 3;
}

// Nothing leads from one plane to another, but it is still an error if either has no grid.
static bool on_one_grid(lua_State *lua, tl_script_place from, tl_script_place to) {
    const tl_script_place ends[] = {from, to};
    for (int i = 0; i < 2 && from.plane != to.plane; i++) {
        tl_line_of_sight seen;
        tl_error error;
        tl_point point = point_of(ends[i]);
        tl_script_try(
            lua, tl_tiles_sight(tl_script_world(lua), ends[i].plane, point, point, &seen, &error),
            &error);
    }
    return from.plane == to.plane;
}

static int sight(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    tl_script_place from = to_place(lua, 1);
    tl_script_place to = to_place(lua, 2);
    tl_line_of_sight seen = {0};
    tl_error error;
    if (on_one_grid(lua, from, to)) {
        tl_status status =
            tl_tiles_sight(world, from.plane, point_of(from), point_of(to), &seen, &error);
        tl_script_try(lua, status, &error);
    }
    tl_script_charge(lua, seen.work);
    lua_pushboolean(lua, seen.clear);
    return 1;
}

static tl_path_options to_path_options(lua_State *lua, int index) {
    static const char *const allowed[] = {"radius", "width", "height", "four_way",
                                          "smooth", "limit", NULL};
    tl_script_options(lua, index, "tellus.tiles.path", allowed);
    tl_path_options options = {.body = to_body(lua, index)};
    options.four_way = tl_script_flag_option(lua, index, "four_way");
    options.smooth = tl_script_flag_option(lua, index, "smooth");
    options.limit = (uint32_t)tl_script_count_option(lua, index, "limit");
    return options;
}

static int path(lua_State *lua) {
    tl_world *world = tl_script_world(lua);
    tl_script_place from = to_place(lua, 1);
    tl_script_place to = to_place(lua, 2);
    tl_path_options options = to_path_options(lua, 3);
    tl_path found = {.outcome = TL_PATH_UNREACHABLE};
    tl_error error;
    if (on_one_grid(lua, from, to)) {
        tl_status status = tl_tiles_path(world, from.plane, point_of(from), point_of(to), &options,
                                         &found, &error);
        tl_script_try(lua, status, &error);
    }
    tl_script_charge(lua, found.work);
    if (found.outcome != TL_PATH_FOUND) {
        lua_pushnil(lua);
        lua_pushstring(lua, found.outcome == TL_PATH_TOO_FAR ? "too far" : "unreachable");
        return 2;
    }
    lua_createtable(lua, (int)found.count, 0);
    for (uint32_t i = 0; i < found.count; i++) {
        append_place(lua, (lua_Integer)i + 1, from.plane, found.points[i]);
    }
    return 1;
}

void tl_script_open_tiles(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"create", create}, {"remove", remove_grid}, {"set", set},
        {"get", get},       {"layout", layout},      {"find", find},
        {"slide", slide},   {"sight", sight},        {"path", path},
        {NULL, NULL},
    };
    tl_script_push_module(lua, "tiles", functions);
    lua_setfield(lua, -2, "tiles");
}
