// tellus.rewind and tellus.seen, and the life of what a game remembers.
#include "script/script.h"

#include <tellus/rewind.h>
#include <tellus/system.h>

#include <string.h>

enum {
    STEPS_PER_RECALL = 20
};

// ---- Declaring

static int read_kinds(lua_State *lua, const char **names) {
    int list = tl_script_option(lua, 1, "kinds");
    if (list == 0 || !lua_istable(lua, list)) {
        tl_script_raise(lua, "tellus.rewind needs a list of kinds, such as kinds = { \"hero\" }");
    }
    lua_Unsigned count = lua_rawlen(lua, list);
    if (count < 1 || count > TL_MAX_REWOUND_KINDS) {
        tl_script_raise(lua, "tellus.rewind takes 1 to %d kinds", TL_MAX_REWOUND_KINDS);
    }
    const tl_schema *schema = tl_script_schema(lua);
    for (int i = 0; i < (int)count; i++) {
        lua_rawgeti(lua, list, i + 1);
        const char *name = tl_script_name(lua, lua_gettop(lua), "a kind");
        int kind = tl_schema_find(schema, TL_KIND, name);
        if (kind < 0) {
            tl_script_names kinds = {.schema = schema, .category = TL_KIND};
            tl_script_raise(lua, "there is no kind '%s'%s: declare it before tellus.rewind", name,
                            tl_script_suggest(lua, name, kinds));
        }
        names[i] = tl_schema_shape(schema, TL_KIND, kind)->name;
        lua_pop(lua, 1);
    }
    return (int)count;
}

static int declare(lua_State *lua) {
    static const char *const allowed[] = {"kinds", "seconds", NULL};
    tl_script_rewinding *rewinding = &tl_script_game(lua)->rewinding;
    tl_script_check_loading(lua, "tellus.rewind");
    if (rewinding->rewind != NULL) {
        tl_script_raise(lua, "tellus.rewind comes once, with all its kinds");
    }
    tl_script_options(lua, 1, "tellus.rewind", allowed);
    const char *names[TL_MAX_REWOUND_KINDS];
    tl_rewind_options options = {.kinds = names, .kind_count = read_kinds(lua, names)};
    int seconds = tl_script_option(lua, 1, "seconds");
    options.seconds = seconds != 0 ? tl_script_number(lua, seconds, "seconds") : 0;
    if (seconds != 0 && options.seconds <= 0) {
        tl_script_raise(lua, "seconds must be above 0");
    }
    tl_error error;
    rewinding->rewind = tl_rewind_create(&options, &error);
    tl_script_try(lua, rewinding->rewind != NULL ? TL_OK : error.status, &error);
    return 0;
}

tl_status tl_script_attach_rewind(tl_game *game, const tl_game *former, tl_error *error) {
    tl_rewind *rewind = game->rewinding.rewind;
    if (rewind == NULL) {
        tl_world_remove_system(game->world, "rewind");
        return TL_OK;
    }
    TL_TRY(tl_rewind_attach(rewind, game->world, error));
    game->rewinding.attached = true;
    if (former != NULL && former->rewinding.rewind != NULL) {
        tl_rewind_inherit(rewind, former->rewinding.rewind);
    }
    return TL_OK;
}

// ---- Asking

// `kind` may be -1.
static tl_rewind *rewind_for(lua_State *lua, int kind) {
    const tl_game *game = tl_script_game(lua);
    tl_script_world(lua);
    if (game->rewinding.rewind == NULL) {
        tl_script_raise(lua, "the past is not kept: call tellus.rewind at the top level");
    }
    if (!game->rewinding.attached) {
        tl_script_raise(lua, "the past cannot be used while the world migrates");
    }
    if (kind >= 0 && !tl_rewind_keeps(game->rewinding.rewind, kind)) {
        tl_script_raise(lua, "the past of a %s is not kept: add its kind to tellus.rewind",
                        tl_schema_shape(game->schema, TL_KIND, kind)->name);
    }
    tl_script_charge(lua, STEPS_PER_RECALL);
    return game->rewinding.rewind;
}

static int seen(lua_State *lua) {
    const tl_world *world = tl_script_world(lua);
    tl_entity entity = tl_script_to_entity(lua, 1, "the first argument of tellus.seen");
    tl_pose pose;
    if (!tl_rewind_pose(rewind_for(lua, tl_entity_kind(world, entity)), entity, &pose)) {
        lua_pushnil(lua);
        return 1;
    }
    lua_createtable(lua, 0, 5);
    tl_script_set_number(lua, "x", pose.x);
    tl_script_set_number(lua, "y", pose.y);
    tl_script_set_number(lua, "z", pose.z);
    tl_script_set_number(lua, "facing", pose.facing);
    lua_pushstring(lua, tl_world_plane_name(world, tl_entity_plane(world, entity)));
    lua_setfield(lua, -2, "plane");
    return 1;
}

static int seen_tick(lua_State *lua) {
    tl_script_push_number(lua, tl_rewind_tick(rewind_for(lua, -1)));
    return 1;
}

static tl_status find_seen(lua_State *lua, tl_filter filter, double x, double y, double radius,
                           tl_found *found, tl_error *error) {
    tl_rewind *rewind = rewind_for(lua, filter.one_kind ? filter.kind : -1);
    return tl_rewind_query_radius(rewind, filter, x, y, radius, found, error);
}

void tl_script_open_rewind(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"rewind", declare},
        {"seen", seen},
        {"seen_tick", seen_tick},
        {NULL, NULL},
    };
    luaL_setfuncs(lua, functions, 0);
    tl_script_game(lua)->rewinding.find = find_seen;
}
