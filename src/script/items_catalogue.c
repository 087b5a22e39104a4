// tellus.items.declare, and the names that it gives.
#include "script/items.h"

#include <math.h>

enum {
    STEPS_PER_ENTRY = 100
};

// ---- Names

static int to_number(lua_State *lua, int index, tl_script_store store, const char *noun) {
    const char *name = tl_script_name(lua, index, noun);
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    tl_script_push_store(lua, store);
    lua_pushvalue(lua, index);
    if (lua_rawget(lua, -2) == LUA_TNIL) {
        tl_script_names known = {.table = lua_gettop(lua) - 1};
        tl_script_raise(lua, "there is no %s '%s'%s", noun, name,
                        tl_script_suggest(lua, name, known));
    }
    int number = (int)lua_tointeger(lua, -1);
    lua_pop(lua, 2);
    return number;
}

static const tl_catalogue *catalogue_of(lua_State *lua) {
    return tl_factory_catalogue(tl_script_game(lua)->items.factory);
}

tl_item tl_script_to_item_type(lua_State *lua, int index) {
    return (tl_item)to_number(lua, index, TL_STORE_ITEMS, "item");
}

tl_recipe tl_script_to_recipe(lua_State *lua, int index) {
    return (tl_recipe)to_number(lua, index, TL_STORE_RECIPES, "recipe");
}

const tl_structure_type *tl_script_to_structure_type(lua_State *lua, int index) {
    int number = to_number(lua, index, TL_STORE_STRUCTURE_TYPES, "type of structure");
    return &catalogue_of(lua)->types[number - 1];
}

tl_item_set tl_script_to_item_set(lua_State *lua, int index) {
    tl_item_set set = {0};
    tl_script_flatten(lua, index);
    if (!lua_istable(lua, index)) {
        tl_item_set_add(&set, tl_script_to_item_type(lua, index));
        return set;
    }
    lua_Integer count = tl_script_length(lua, index);
    for (lua_Integer i = 1; i <= count; i++) {
        tl_script_charge(lua, 4);
        lua_geti(lua, index, i);
        tl_item_set_add(&set, tl_script_to_item_type(lua, lua_gettop(lua)));
        lua_pop(lua, 1);
    }
    return set;
}

void tl_script_push_item_type(lua_State *lua, tl_item item) {
    lua_pushstring(lua, item != 0 ? catalogue_of(lua)->items[item - 1].name : NULL);
}

// ---- Entries. Each is read in a call of its own, so that an error can be given its name.

typedef struct section {
    const char *key, *noun;
    tl_script_store store;
    int most;
    size_t size;
    lua_CFunction read; // from a table at 1, into the entry at 2
} section;

// What is pointed to outlives the call, since the table holds it.
static const char *text_option(lua_State *lua, const char *key) {
    int index = tl_script_option(lua, 1, key);
    return index != 0 ? tl_script_name(lua, index, key) : NULL;
}

static int64_t energy_option(lua_State *lua, const char *key) {
    double number = tl_script_number_option(lua, 1, key);
    return (int64_t)round(fmin(fmax(number, -1), 0x1p62)); // the factory says what is out of range
}

static int read_item(lua_State *lua) {
    static const char *const allowed[] = {"stack", "fuel", "tile", NULL};
    tl_item_type *item = lua_touserdata(lua, 2);
    tl_script_options(lua, 1, "an item", allowed);
    item->stack = tl_script_count_option(lua, 1, "stack");
    item->fuel = energy_option(lua, "fuel");
    int tile = tl_script_option(lua, 1, "tile");
    item->tile = tile != 0 ? tl_script_to_tile(lua, tile) : 0;
    return 0;
}

static void read_stacks(lua_State *lua, const char *key, tl_stack *stacks, int most) {
    int table = tl_script_option(lua, 1, key);
    if (table == 0 || !lua_istable(lua, table)) {
        tl_script_raise(lua, "%s must be a table of counts by item", key);
    }
    int count = tl_script_push_keys(lua, table);
    int keys = lua_gettop(lua);
    if (count > most) {
        tl_script_raise(lua, "it has at most %d %s", most, key);
    }
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, keys, i + 1);
        stacks[i].item = tl_script_to_item_type(lua, keys + 1);
        const char *name = lua_tostring(lua, keys + 1);
        int number = tl_script_count(lua, tl_script_option(lua, table, name), name);
        if (number > TL_MAX_STACK) {
            tl_script_raise(lua, "%s must be at most %d (got %d)", name, TL_MAX_STACK, number);
        }
        stacks[i].count = (uint16_t)number;
        lua_settop(lua, keys);
    }
}

static int read_recipe(lua_State *lua) {
    static const char *const allowed[] = {"seconds", "ingredients", "products", "category", NULL};
    tl_recipe_type *recipe = lua_touserdata(lua, 2);
    tl_script_options(lua, 1, "a recipe", allowed);
    recipe->seconds = tl_script_number_option(lua, 1, "seconds");
    recipe->category = text_option(lua, "category");
    read_stacks(lua, "ingredients", recipe->ingredients, TL_MAX_INGREDIENTS);
    read_stacks(lua, "products", recipe->products, TL_MAX_PRODUCTS);
    return 0;
}

static int32_t positions_option(lua_State *lua, int table, const char *key) {
    double tiles = tl_script_number_option(lua, table, key);
    return (int32_t)round(fmin(fmax(tiles, -2 * TL_MAX_REACH), 2 * TL_MAX_REACH) * TL_TILE);
}

static void read_ports(lua_State *lua, int list, tl_structure_type *type) {
    static const char *const allowed[] = {"x", "y", NULL};
    if (!lua_istable(lua, list) || lua_rawlen(lua, list) > TL_MAX_PORTS) {
        tl_script_raise(lua, "ports must be a list of up to %d points", TL_MAX_PORTS);
    }
    type->port_count = (int)lua_rawlen(lua, list);
    for (int i = 0; i < type->port_count; i++) {
        lua_rawgeti(lua, list, i + 1);
        int port = lua_gettop(lua);
        tl_script_options(lua, port, "a port", allowed);
        type->ports[i].x = positions_option(lua, port, "x");
        type->ports[i].y = positions_option(lua, port, "y");
        lua_settop(lua, port - 1);
    }
}

static int read_type(lua_State *lua) {
    static const char *const allowed[] = {"handler", "width", "height", "speed",
                                          "cycle",   "reach", "power",  "category",
                                          "stacks",  "ports", NULL};
    tl_structure_type *type = lua_touserdata(lua, 2);
    tl_script_options(lua, 1, "a structure", allowed);
    int handler = tl_script_option(lua, 1, "handler");
    type->handler = handler != 0 ? tl_script_to_item_handler(lua, handler) : NULL;
    type->width = tl_script_count_option(lua, 1, "width");
    type->height = tl_script_count_option(lua, 1, "height");
    type->speed = tl_script_number_option(lua, 1, "speed");
    type->cycle = tl_script_count_option(lua, 1, "cycle");
    type->reach = tl_script_count_option(lua, 1, "reach");
    type->power = energy_option(lua, "power");
    type->category = text_option(lua, "category");
    type->stacks = tl_script_count_option(lua, 1, "stacks");
    int ports = tl_script_option(lua, 1, "ports");
    if (ports != 0) {
        read_ports(lua, ports, type);
    }
    return 0;
}

// Pops the entry's table.
static void read_entry(lua_State *lua, const section *part, const char *name, void *entry) {
    *(const char **)entry = name; // which every sort of entry begins with
    lua_pushcfunction(lua, part->read);
    lua_insert(lua, -2);
    lua_pushlightuserdata(lua, entry);
    if (lua_pcall(lua, 2, 0, 0) != LUA_OK) {
        tl_script_charge(lua, 0); // which passes on a limit that was met
        tl_script_raise(lua, "the %s \"%.64s\": %s", part->noun, name, lua_tostring(lua, -1));
    }
}

// Leaves the entries on the stack. They are numbered in order of name, the same on every run.
static void *read_section(lua_State *lua, const section *part, int *count) {
    int table = tl_script_option(lua, 1, part->key);
    if (table == 0) {
        return NULL;
    }
    if (!lua_istable(lua, table)) {
        tl_script_raise_type(lua, table, part->key, "a table");
    }
    *count = tl_script_push_keys(lua, table);
    int keys = lua_gettop(lua);
    if (*count > part->most) {
        tl_script_raise(lua, "a catalogue has at most %d %s", part->most, part->key);
    }
    char *entries = tl_script_scratch(lua, (size_t)*count, part->size);
    lua_newtable(lua);
    for (int i = 0; i < *count; i++) {
        tl_script_charge(lua, STEPS_PER_ENTRY);
        if (lua_rawgeti(lua, keys, i + 1) != LUA_TSTRING) {
            tl_script_raise(lua, "%s must be a table by name, not a list", part->key);
        }
        const char *name = tl_script_name(lua, lua_gettop(lua), "a name");
        tl_script_option(lua, table, name);
        read_entry(lua, part, name, entries + (size_t)i * part->size);
        lua_pushinteger(lua, i + 1);
        lua_rawset(lua, -3);
    }
    lua_rawseti(lua, LUA_REGISTRYINDEX, tl_script_game(lua)->stores[part->store]);
    return entries;
}

int tl_script_declare_catalogue(lua_State *lua) {
    static const char *const allowed[] = {"items", "recipes", "structures", NULL};
    static const section sections[] = {
        {"items", "item", TL_STORE_ITEMS, TL_MAX_ITEM_TYPES, sizeof(tl_item_type), read_item},
        {"recipes", "recipe", TL_STORE_RECIPES, TL_MAX_RECIPES, sizeof(tl_recipe_type),
         read_recipe},
        {"structures", "structure", TL_STORE_STRUCTURE_TYPES, TL_MAX_STRUCTURE_TYPES,
         sizeof(tl_structure_type), read_type},
    };
    tl_script_items *items = &tl_script_game(lua)->items;
    tl_script_check_loading(lua, "tellus.items.declare");
    if (items->factory != NULL) {
        tl_script_raise(lua, "tellus.items.declare comes once");
    }
    tl_script_options(lua, 1, "tellus.items.declare", allowed);
    tl_catalogue catalogue = {0};
    catalogue.items = read_section(lua, &sections[0], &catalogue.item_count);
    catalogue.recipes = read_section(lua, &sections[1], &catalogue.recipe_count);
    catalogue.types = read_section(lua, &sections[2], &catalogue.type_count);

    tl_schema *schema = tl_script_schema(lua);
    int first_kind = tl_schema_count(schema, TL_KIND);
    tl_error error;
    items->factory = tl_factory_create(&catalogue, schema, NULL, &error);
    items->first_kind = first_kind;
    items->end_kind = items->factory != NULL ? tl_schema_count(schema, TL_KIND) : first_kind;
    for (int kind = first_kind; kind < tl_schema_count(schema, TL_KIND); kind++) {
        tl_script_add_members(lua, kind); // even after a failure, which the script may catch
    }
    if (items->factory == NULL) {
        tl_script_raise(lua, "%s", error.message);
    }
    return 0;
}
