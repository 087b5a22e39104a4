// tellus.maps.load: a Tiled map as tables, as scenery for clients, and as part of the bundle.
#include "script/maps_parts.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "maps/scenery.h"
#include "script/bundle.h"
#include "world/scenery.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CLASS "map"

enum {
    MAX_MAPS = 1024,
    MAX_BUNDLE = 128 << 20, // bytes, which a saved world can keep with room to spare
    WEIGHT_PER_STEP = 16,
    STEPS_PER_BYTE = 2, // of a file
};

typedef struct shelved {
    tl_tiled_map *map;
    tl_packed_map scenery;
    char timer[TL_MAX_NAME + 1]; // the name of its `changed` handler, after its file and plane
    bool has_handler;
    bool whole; // or else loading it failed half way
} shelved;

// Its user value is a table: of maps to their numbers here, of parts of trees to their tables, and
// of each tl_tiled_map to its objects by id and by name.
typedef struct shelf {
    TL_ARRAY(shelved) maps;
    size_t weight;
} shelf;

static const char shelf_key = 0;

// ---- The shelf

static shelf *shelf_of(lua_State *lua) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &shelf_key);
    shelf *self = lua_touserdata(lua, -1);
    lua_pop(lua, 1);
    return self;
}

static void push_index(lua_State *lua) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &shelf_key);
    lua_getiuservalue(lua, -1, 1);
    lua_remove(lua, -2);
}

static int empty_shelf(lua_State *lua) {
    shelf *self = lua_touserdata(lua, 1);
    for (size_t i = 0; i < self->maps.count; i++) {
        tl_map_destroy(self->maps.items[i].map);
        tl_free(NULL, self->maps.items[i].scenery.items);
    }
    tl_free(NULL, self->maps.items);
    *self = (shelf){0};
    return 0;
}

const tl_tiled_map *tl_script_to_map(lua_State *lua, const char *method) {
    push_index(lua);
    lua_pushvalue(lua, 1);
    if (lua_gettop(lua) == 2 || lua_rawget(lua, -2) != LUA_TNUMBER) {
        tl_script_raise(lua, "call it on a map, with a colon: map:%s(...)", method);
    }
    const tl_tiled_map *map = shelf_of(lua)->maps.items[lua_tointeger(lua, -1)].map;
    lua_pop(lua, 2);
    return map;
}

void tl_script_push_map_part(lua_State *lua, const json_t *part) {
    push_index(lua);
    lua_rawgetp(lua, -1, part);
    lua_remove(lua, -2);
}

void tl_script_push_map_object(lua_State *lua, const tl_tiled_map *map, int key) {
    push_index(lua);
    lua_rawgetp(lua, -1, map);
    lua_pushvalue(lua, key);
    lua_rawget(lua, -2);
    lua_replace(lua, -3);
    lua_pop(lua, 1);
}

// ---- Trees as tables

static void push_tree(lua_State *lua, int index, json_t *tree);

static void push_members(lua_State *lua, int index, json_t *tree) {
    lua_createtable(lua, 0, (int)json_object_size(tree));
    for (void *at = json_object_iter(tree); at != NULL; at = json_object_iter_next(tree, at)) {
        push_tree(lua, index, json_object_iter_value(at));
        lua_setfield(lua, -2, json_object_iter_key(at));
    }
    if (json_object_get(tree, "properties") != NULL) {
        lua_pushvalue(lua, -1);
        lua_rawsetp(lua, index, tree);
    }
}

static void push_tree(lua_State *lua, int index, json_t *tree) {
    luaL_checkstack(lua, 4, NULL);
    if (json_is_object(tree)) {
        push_members(lua, index, tree);
    } else if (json_is_array(tree)) {
        lua_createtable(lua, (int)json_array_size(tree), 0);
        for (size_t i = 0; i < json_array_size(tree); i++) {
            push_tree(lua, index, json_array_get(tree, i));
            lua_rawseti(lua, -2, (lua_Integer)i + 1);
        }
    } else if (json_is_string(tree)) {
        lua_pushstring(lua, json_string_value(tree));
    } else if (json_is_number(tree)) {
        tl_script_push_number(lua, json_number_value(tree));
    } else {
        lua_pushboolean(lua, json_is_true(tree));
    }
}

// From the last, so that of two with one name the first stands.
static void index_objects(lua_State *lua, int index, const tl_tiled_map *map) {
    static const char *const keys[] = {"id", "name"};
    lua_newtable(lua);
    for (size_t i = map->layers.count; i-- > 0;) {
        const json_t *objects = json_object_get(map->layers.items[i].tree, "objects");
        for (size_t j = json_array_size(objects); j-- > 0;) {
            const json_t *object = json_array_get(objects, j);
            for (size_t k = 0; k < TL_COUNT_OF(keys); k++) {
                push_tree(lua, index, json_object_get(object, keys[k]));
                lua_rawgetp(lua, index, object);
                lua_rawset(lua, -3);
            }
        }
    }
    lua_rawsetp(lua, index, map);
}

// ---- Files

typedef struct fetching {
    tl_game *game;
    const char *path;
    tl_bytes found;
    size_t bytes; // so far
} fetching;

static void match_file(void *context, const char *path, tl_bytes contents) {
    fetching *self = context;
    if (path != NULL && self->found.data == NULL && strcmp(path, self->path) == 0) {
        self->found = contents;
    }
}

// A file is read once, so that maps which share a tileset see the one that a replay will.
static tl_status fetch(void *context, const char *path, tl_bytes *contents, tl_error *error) {
    fetching *self = context;
    const tl_game_options *options = self->game->options;
    self->path = path;
    self->found = (tl_bytes){0};
    if (tl_game_bundle(self->game).size > 0 && !self->game->bundle.failed) {
        tl_bundle_visit(tl_game_bundle(self->game), match_file, self);
    }
    *contents = self->found;
    if (self->found.data == NULL) {
        if (options->read == NULL) {
            return TL_FAIL(error, TL_NOT_FOUND, "this game has no other files");
        }
        TL_TRY(options->read(options->files, path, contents, error));
        if (tl_game_bundle(self->game).size + contents->size > MAX_BUNDLE) {
            return TL_FAIL(error, TL_FULL, "%s takes the game's files past %d MiB", path,
                           MAX_BUNDLE >> 20);
        }
        tl_bundle_add(self->game, path, *contents);
    }
    self->bytes += contents->size;
    return TL_OK;
}

// ---- Loading. The stack begins with the path and the options.

static tl_map_options to_options(lua_State *lua) {
    tl_map_options options = {.plane = "main"};
    int plane = tl_script_option(lua, 2, "plane");
    if (plane != 0) {
        options.plane = tl_script_name(lua, plane, "plane");
    }
    if (*options.plane == '\0' || strlen(options.plane) > TL_MAX_NAME) {
        tl_script_raise(lua, "a plane's name has 1 to %d bytes", TL_MAX_NAME);
    }
    int project = tl_script_option(lua, 2, "project");
    options.project = project != 0 ? tl_script_name(lua, project, "project") : NULL;
    options.x = tl_script_number_option(lua, 2, "x");
    options.y = tl_script_number_option(lua, 2, "y");
    options.size = tl_script_number_option(lua, 2, "size");
    if (options.size <= 0 && tl_script_option(lua, 2, "size") != 0) {
        tl_script_raise(lua, "size must be above 0");
    }
    return options;
}

// What is returned lasts until the next map is loaded.
static shelved *read_map(lua_State *lua, const char *path, tl_map_options options) {
    tl_game *game = tl_script_game(lua);
    shelf *maps = shelf_of(lua);
    if (maps->maps.count == MAX_MAPS) {
        tl_script_raise(lua, "a game loads at most %d maps", MAX_MAPS);
    }
    if (!TL_RESERVE(NULL, &maps->maps, maps->maps.count + 1)) {
        tl_script_raise(lua, "out of memory");
    }
    fetching files = {.game = game};
    options.read = fetch;
    options.files = &files;
    options.confined = true;
    tl_error error;
    tl_tiled_map *map = tl_map_read(path, &options, &error);
    if (map != NULL && maps->weight + map->weight > game->budget.memory_limit) {
        tl_map_destroy(map);
        map = NULL;
        tl_error_set(&error, TL_FULL,
                     "%s: the game's maps take over %" PRIu64 " MB: raise --memory", path,
                     game->budget.memory_limit >> 20);
    }
    if (map == NULL) {
        tl_script_charge(lua, STEPS_PER_BYTE * files.bytes);
        tl_script_raise(lua, "%s", error.message);
    }
    maps->weight += map->weight;
    shelved *entry = &maps->maps.items[maps->maps.count++];
    *entry = (shelved){.map = map};
    tl_script_charge(lua, STEPS_PER_BYTE * files.bytes + map->weight / WEIGHT_PER_STEP);
    return entry;
}

static void warn_of_strays(lua_State *lua, const tl_tiled_map *map) {
    for (size_t i = 0; i < map->layers.count; i++) {
        const tl_map_layer *layer = &map->layers.items[i];
        if (layer->strays > 0) {
            const char *line =
                lua_pushfstring(lua, "%s: layer '%s': no tileset has %I of its tiles",
                                tl_map_text(map->tree, "file"), tl_map_text(layer->tree, "path"),
                                (lua_Integer)layer->strays);
            tl_script_log(tl_script_game(lua), line, strlen(line));
            lua_pop(lua, 1);
        }
    }
}

// Those that are named are shown, and of a group that is shown, what is visible.
static void choose_named(lua_State *lua, const tl_tiled_map *map, int names, bool *shown) {
    for (lua_Integer n = 1; lua_rawgeti(lua, names, n) != LUA_TNIL; n++) {
        const char *name = tl_script_name(lua, lua_gettop(lua), "a layer to show");
        tl_script_check_layer(lua, map, name);
        for (size_t i = 0; i < map->layers.count; i++) {
            shown[i] |= tl_map_layer_is(&map->layers.items[i], name);
        }
        lua_pop(lua, 1);
    }
    for (size_t i = 0; i < map->layers.count; i++) {
        const tl_map_layer *layer = &map->layers.items[i];
        shown[i] |=
            layer->parent > 0 && shown[layer->parent - 1] && tl_map_flag(layer->tree, "visible");
    }
}

static const bool *to_shown(lua_State *lua, const tl_tiled_map *map, int show) {
    bool *shown = tl_script_scratch(lua, map->layers.count + 1, sizeof *shown);
    if (lua_istable(lua, show) && lua_rawlen(lua, show) > 0) {
        choose_named(lua, map, show, shown);
        return shown;
    }
    if (!lua_isboolean(lua, show)) {
        tl_script_raise_type(lua, show, "show", "true, or a list of layers' names");
    }
    for (size_t i = 0; i < map->layers.count; i++) {
        const json_t *layer = map->layers.items[i].tree;
        shown[i] = tl_map_flag(layer, "visible") && json_object_get(layer, "objects") == NULL;
    }
    return shown;
}

static void pack_scenery(lua_State *lua, shelved *entry) {
    int show = tl_script_option(lua, 2, "show");
    if (show == 0 || !lua_toboolean(lua, show)) {
        return;
    }
    const shelf *maps = shelf_of(lua);
    const char *plane = tl_map_text(entry->map->tree, "plane");
    for (const shelved *other = maps->maps.items; other < entry; other++) {
        if (other->whole && other->scenery.count > 0 &&
            strcmp(tl_map_text(other->map->tree, "plane"), plane) == 0) {
            tl_script_raise(lua, "the plane \"%s\" shows %s already, and can show only one map",
                            plane, tl_map_text(other->map->tree, "file"));
        }
    }
    const bool *shown = to_shown(lua, entry->map, show);
    tl_script_charge(lua, entry->map->weight / 2);
    tl_error error;
    if (tl_map_pack(entry->map, shown, TL_MAX_SCENERY, &entry->scenery, &error) != TL_OK) {
        tl_script_raise(lua, "%s", error.message);
    }
}

// A timer's handler. The upvalues are the script's function, and the map.
static int call_changed(lua_State *lua) {
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_pushvalue(lua, lua_upvalueindex(2));
    lua_call(lua, 1, 0);
    return 0;
}

static void declare_handler(lua_State *lua, shelved *entry, int table) {
    const char *file = tl_map_text(entry->map->tree, "file");
    const char *plane = tl_map_text(entry->map->tree, "plane");
    snprintf(entry->timer, sizeof entry->timer, "map %016" PRIx64,
             tl_hash_bytes(tl_hash_bytes(0, file, strlen(file)), plane, strlen(plane)));
    int handler = tl_script_option(lua, 2, "changed");
    if (handler == 0) {
        return;
    }
    if (!lua_isfunction(lua, handler)) {
        tl_script_raise_type(lua, handler, "changed", "a function");
    }
    tl_script_push_store(lua, TL_STORE_TIMERS);
    if (lua_getfield(lua, -1, entry->timer) != LUA_TNIL) {
        tl_script_raise(lua, "%s has a changed handler on the plane \"%s\" already", file, plane);
    }
    lua_pushvalue(lua, handler);
    lua_pushvalue(lua, table);
    lua_pushcclosure(lua, call_changed, 2);
    lua_setfield(lua, -3, entry->timer);
    entry->has_handler = true;
}

static int load(lua_State *lua) {
    static const char *const allowed[] = {"plane",   "x",    "y",       "size",
                                          "project", "show", "changed", NULL};
    tl_script_check_loading(lua, "tellus.maps.load");
    const char *path = tl_script_name(lua, 1, "the map's file");
    tl_script_options(lua, 2, "tellus.maps.load", allowed);
    shelved *entry = read_map(lua, path, to_options(lua));
    warn_of_strays(lua, entry->map);
    pack_scenery(lua, entry);
    push_index(lua);
    int index = lua_gettop(lua);
    push_tree(lua, index, entry->map->tree);
    index_objects(lua, index, entry->map);
    luaL_setmetatable(lua, CLASS);
    lua_pushvalue(lua, -1);
    lua_pushinteger(lua, entry - shelf_of(lua)->maps.items);
    lua_rawset(lua, index);
    declare_handler(lua, entry, index + 1);
    entry->whole = true;
    lua_pushvalue(lua, index + 1);
    return 1;
}

void tl_script_open_maps(lua_State *lua) {
    static const luaL_Reg functions[] = {{"load", load}, {NULL, NULL}};
    static const luaL_Reg of_shelf[] = {{"__gc", empty_shelf}, {NULL, NULL}};
    int api = lua_gettop(lua);
    tl_script_add_class(lua, "shelf", of_shelf);
    *(shelf *)lua_newuserdatauv(lua, sizeof(shelf), 1) = (shelf){0};
    luaL_setmetatable(lua, "shelf");
    lua_newtable(lua);
    lua_setiuservalue(lua, -2, 1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &shelf_key);

    tl_script_add_class(lua, CLASS, (const luaL_Reg[]){{NULL, NULL}});
    luaL_getmetatable(lua, CLASS);
    lua_newtable(lua);
    lua_pushvalue(lua, api);
    tl_script_add_map_methods(lua);
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 1);

    tl_script_push_module(lua, "maps", functions);
    lua_setfield(lua, api, "maps");
}

// ---- In a world

static bool is_on(const shelf *maps, const shelved *entry) {
    for (size_t i = 0; i < maps->maps.count; i++) {
        const shelved *other = &maps->maps.items[i];
        if (other->whole && other->map->hash == entry->map->hash &&
            strcmp(other->timer, entry->timer) == 0) {
            return true;
        }
    }
    return false;
}

// As a timer, the handler is a rule like any other: undone if it fails, and exact in a replay.
tl_status tl_script_attach_maps(tl_game *game, const tl_game *former, tl_error *error) {
    const shelf *maps = shelf_of(game->lua);
    tl_scenery_clear(game->world);
    for (size_t i = 0; i < maps->maps.count; i++) {
        const shelved *entry = &maps->maps.items[i];
        if (entry->whole && entry->scenery.count > 0) {
            TL_TRY(tl_scenery_add(game->world, tl_map_text(entry->map->tree, "plane"),
                                  (tl_bytes){entry->scenery.items, entry->scenery.count}, error));
        }
        tl_timer_options timer = {.name = entry->timer, .delay = 1};
        if (entry->has_handler && former != NULL && !is_on(shelf_of(former->lua), entry) &&
            tl_timer_start(game->world, &timer, error) == 0) {
            return error->status;
        }
    }
    return TL_OK;
}
