// What a script declares as it loads: settings, kinds, commands, events and handlers.
#include "script/script.h"

#include "base/sort.h"
#include "world/schema.h"

#include <string.h>

static tl_schema *create_schema(lua_State *lua, const tl_settings *settings) {
    tl_game *game = tl_script_game(lua);
    tl_error error;
    game->schema = tl_schema_create(settings, NULL, &error);
    if (game->schema == NULL) {
        tl_script_raise(lua, "%s", error.message);
    }
    return game->schema;
}

tl_schema *tl_script_schema(lua_State *lua) {
    tl_schema *schema = tl_script_game(lua)->schema;
    return schema != NULL ? schema : create_schema(lua, NULL);
}

// A zero that the script wrote is refused, since the schema would take it for the default.
static double number_setting(lua_State *lua, const char *name) {
    int index = tl_script_option(lua, 1, name);
    if (index == 0) {
        return 0;
    }
    double number = tl_script_number(lua, index, name);
    if (number <= 0) {
        tl_script_raise(lua, "%s must be above 0", name);
    }
    return number;
}

static int declare_game(lua_State *lua) {
    static const char *const allowed[] = {"name",         "tick_rate",   "precision",   "extent",
                                          "facing_bits",  "view_radius", "view_margin", "cell_size",
                                          "shared_tiles", NULL};
    tl_script_check_loading(lua, "tellus.game");
    if (tl_script_game(lua)->schema != NULL) {
        tl_script_raise(lua, "tellus.game comes once, before any kind, command or event");
    }
    tl_script_options(lua, 1, "tellus.game", allowed);
    tl_settings settings = {0};
    int name = tl_script_option(lua, 1, "name");
    settings.name = name == 0 ? NULL : tl_script_name(lua, name, "name");
    settings.tick_rate = tl_script_count_option(lua, 1, "tick_rate");
    settings.precision = number_setting(lua, "precision");
    settings.extent = number_setting(lua, "extent");
    settings.facing_bits = tl_script_count_option(lua, 1, "facing_bits");
    settings.view_radius = number_setting(lua, "view_radius");
    settings.view_margin = number_setting(lua, "view_margin");
    settings.cell_size = number_setting(lua, "cell_size");
    settings.shared_tiles = tl_script_flag_option(lua, 1, "shared_tiles");
    create_schema(lua, &settings);
    return 0;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const tl_field *)a)->name, ((const tl_field *)b)->name);
}

// A Lua table has no order, so fields are numbered by name, the same on every run.
static int read_field_names(lua_State *lua, int table, const char *shape, tl_field *fields) {
    int count = 0;
    for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_pop(lua, 1)) {
        if (count == TL_MAX_FIELDS) {
            tl_script_raise(lua, "%s has more than %d fields", shape, TL_MAX_FIELDS);
        }
        fields[count++].name = tl_script_name(lua, lua_gettop(lua) - 1, "a field's name");
    }
    tl_sort(fields, (size_t)count, sizeof *fields, compare_names);
    return count;
}

static void check_field(lua_State *lua, tl_category category, const char *shape,
                        const tl_field *field) {
    const char *name = field->name;
    if (category == TL_KIND && tl_script_is_built_in(name)) {
        tl_script_raise(lua, "%s.%s: every entity has '%s' already, so choose another name", shape,
                        name, name);
    }
    if (category != TL_KIND && field->visibility != TL_PUBLIC) {
        tl_script_raise(lua, "%s.%s: visible is for the fields of kinds", shape, name);
    }
    const tl_type *type = field->type.item != NULL ? field->type.item : &field->type;
    if (category != TL_COMMAND && type->owned) {
        tl_script_raise(lua, "%s.%s: owned is for the arguments of commands", shape, name);
    }
}

tl_shape tl_script_to_shape(lua_State *lua, int table, tl_category category, const char *name) {
    if (!lua_istable(lua, table)) {
        tl_script_raise_type(lua, table, lua_pushfstring(lua, "the fields of %s", name), "a table");
    }
    tl_field *fields = tl_script_scratch(lua, TL_MAX_FIELDS, sizeof *fields);
    tl_shape shape = {name, fields, read_field_names(lua, table, name, fields)};
    for (tl_field *field = fields; field < fields + shape.field_count; field++) {
        luaL_checkstack(lua, 1, NULL);
        field->name = lua_pushstring(lua, field->name); // so that it outlives changes to the table
        tl_script_to_field(lua, tl_script_option(lua, table, field->name), name, field);
        check_field(lua, category, name, field);
    }
    return shape;
}

// Adds the shape whose name and fields are the first two arguments, and returns its number.
static int add_shape(lua_State *lua, tl_category category) {
    int top = lua_gettop(lua);
    tl_shape shape = tl_script_to_shape(lua, 2, category, tl_script_name(lua, 1, "the name"));
    tl_schema *schema = tl_script_schema(lua);
    tl_error error;
    tl_script_try(lua, tl_schema_add(schema, category, &shape, &error), &error);
    lua_settop(lua, top);
    return tl_schema_count(schema, category) - 1;
}

static void check_handler(lua_State *lua, int index) {
    if (!lua_isfunction(lua, index)) {
        tl_script_raise_type(lua, index, "the handler", "a function");
    }
}

static int declare_kind(lua_State *lua) {
    tl_script_check_loading(lua, "tellus.kind");
    lua_settop(lua, 2);
    tl_script_add_members(lua, add_shape(lua, TL_KIND));
    return 0;
}

static void set_manner(lua_State *lua, int options, tl_category category, int shape) {
    int number = tl_script_count_option(lua, options, "number");
    if (number > UINT16_MAX) {
        tl_script_raise(lua, "number must be from 1 to 0xFFFF (got %d)", number);
    }
    tl_manner manner = {.number = (uint16_t)number};
    manner.predicted = tl_script_flag_option(lua, options, "predict");
    manner.input = tl_script_flag_option(lua, options, "input");
    manner.rewinds = tl_script_flag_option(lua, options, "rewind");
    tl_error error;
    tl_script_try(lua, tl_schema_set_manner(tl_script_schema(lua), category, shape, manner, &error),
                  &error);
}

static int declare_event(lua_State *lua) {
    static const char *const allowed[] = {"number", NULL};
    tl_script_check_loading(lua, "tellus.event");
    tl_script_options(lua, 3, "tellus.event", allowed);
    set_manner(lua, 3, TL_EVENT, add_shape(lua, TL_EVENT));
    return 0;
}

static int declare_command(lua_State *lua) {
    static const char *const allowed[] = {"number", "predict", "input", "rewind", NULL};
    tl_script_check_loading(lua, "tellus.command");
    check_handler(lua, 3);
    tl_script_options(lua, 4, "tellus.command", allowed);
    if (tl_script_flag_option(lua, 4, "predict")) {
        tl_script_check_shared(lua, tl_script_name(lua, 1, "the name"));
    }
    int command = add_shape(lua, TL_COMMAND);
    set_manner(lua, 4, TL_COMMAND, command);
    tl_script_push_store(lua, TL_STORE_COMMANDS);
    lua_pushvalue(lua, 3);
    lua_rawseti(lua, -2, command);
    return 0;
}

static int declare_hook(lua_State *lua) {
    static const char *const names[] = {
        [TL_HOOK_START] = "start", [TL_HOOK_JOIN] = "join",     [TL_HOOK_LEAVE] = "leave",
        [TL_HOOK_TICK] = "tick",   [TL_HOOK_DEPART] = "depart", [TL_HOOK_ARRIVE] = "arrive",
        [TL_HOOK_STAY] = "stay",   [TL_HOOK_BOUNCE] = "bounce", [TL_HOOK_COUNT] = NULL};
    tl_script_check_loading(lua, "tellus.on");
    int hook = tl_script_choice(lua, 1, "the first argument of tellus.on", names);
    check_handler(lua, 2);
    tl_script_push_store(lua, TL_STORE_HOOKS);
    if (lua_rawgeti(lua, -1, hook) != LUA_TNIL) {
        tl_script_raise(lua, "there is already a handler for '%s'", names[hook]);
    }
    lua_pushvalue(lua, 2);
    lua_rawseti(lua, -3, hook);
    return 0;
}

static int declare_timer(lua_State *lua) {
    tl_script_check_loading(lua, "tellus.timer");
    const char *name = tl_script_name(lua, 1, "the timer's name");
    tl_error error;
    tl_script_try(lua, tl_check_name(name, &error), &error);
    check_handler(lua, 2);
    tl_script_push_store(lua, TL_STORE_TIMERS);
    if (lua_getfield(lua, -1, name) != LUA_TNIL) {
        tl_script_raise(lua, "there is already a timer '%s'", name);
    }
    lua_pushvalue(lua, 2);
    lua_setfield(lua, -3, name);
    return 0;
}

static int declare_migration(lua_State *lua) {
    tl_script_check_loading(lua, "tellus.migrate");
    check_handler(lua, 1);
    tl_script_push_store(lua, TL_STORE_HOOKS);
    if (lua_getfield(lua, -1, "migrate") != LUA_TNIL) {
        tl_script_raise(lua, "there is already a handler for migrating");
    }
    lua_pushvalue(lua, 1);
    lua_setfield(lua, -3, "migrate");
    return 0;
}

void tl_script_open_declarations(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"game", declare_game},         {"kind", declare_kind}, {"event", declare_event},
        {"command", declare_command},   {"on", declare_hook},   {"timer", declare_timer},
        {"migrate", declare_migration}, {NULL, NULL},
    };
    luaL_setfuncs(lua, functions, 0);
}
