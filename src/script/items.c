// tellus.items, and the life of a game's factory.
#include "script/items.h"

#include <tellus/system.h>

#include <string.h>

tl_factory *tl_script_factory(lua_State *lua) {
    const tl_script_items *items = &tl_script_game(lua)->items;
    tl_script_world(lua);
    if (items->factory == NULL) {
        tl_script_raise(lua, "there is no factory: call tellus.items.declare at the top level");
    }
    if (!items->attached) {
        tl_script_raise(lua, "the factory cannot be used while the world migrates");
    }
    return items->factory;
}

tl_factory *tl_game_factory(tl_game *game) {
    return game->items.factory;
}

// ---- The factory's entities

// The field "type" comes first.
static bool is_factory_field(const tl_game *game, const tl_shape *kind, int field) {
    const tl_catalogue *catalogue = tl_factory_catalogue(game->items.factory);
    for (int i = 0; field > 0 && i < catalogue->type_count; i++) {
        const tl_handler *handler = catalogue->types[i].handler;
        if (tl_script_has_written(game, handler) && strcmp(handler->name, kind->name) == 0) {
            return false;
        }
    }
    return true;
}

static void guard(lua_State *lua, int kind, int field) {
    const tl_game *game = tl_script_game(lua);
    const tl_shape *shape = tl_schema_shape(game->schema, TL_KIND, kind);
    if (field < 0) {
        tl_script_raise(lua, "only the factory moves or removes a %s: see tellus.items.find",
                        shape->name);
    }
    if (is_factory_field(game, shape, field)) {
        tl_script_raise(lua, "only the factory writes %s.%s: see tellus.items.find", shape->name,
                        shape->fields[field].name);
    }
}

// ---- Reloading

tl_status tl_script_inherit_factory(tl_game *heir, const tl_game *game, tl_error *error) {
    const tl_factory *factory = game->items.factory;
    if (factory != NULL && heir->items.factory != NULL) {
        return tl_factory_inherit(heir->items.factory, factory, error);
    }
    if (factory != NULL && tl_factory_structure_count(factory) > 0) {
        return TL_FAIL(error, TL_INVALID,
                       "the world has structures, but tellus.items.declare is gone: keep it "
                       "until none is left");
    }
    return TL_OK;
}

// Whatever a field named that has left the catalogue, it was out of date, or the factory could not
// have been inherited. So it may fall back to its default.
bool tl_script_migrate_factory_entity(tl_game *game, tl_entity entity) {
    int kind = tl_entity_kind(game->world, entity);
    if (!tl_script_is_factory_kind(game, kind)) {
        return false;
    }
    const tl_shape *shape = tl_schema_shape(game->schema, TL_KIND, kind);
    if (!is_factory_field(game, shape, 1)) {
        return false;
    }
    for (int field = 0; field < shape->field_count; field++) {
        tl_value value = tl_entity_get(game->world, entity, field);
        if (tl_entity_set(game->world, entity, field, value, NULL) != TL_OK) {
            tl_world_fail(game->world);
        }
    }
    return true;
}

tl_status tl_script_attach_factory(tl_game *game, tl_error *error) {
    if (game->items.factory == NULL) {
        tl_world_remove_system(game->world, "items");
        return TL_OK;
    }
    TL_TRY(tl_factory_attach(game->items.factory, game->world, error));
    game->items.attached = true;
    return TL_OK;
}

// ---- The table

static int made(lua_State *lua) {
    const tl_factory *factory = tl_script_factory(lua);
    lua_pushinteger(lua, (lua_Integer)tl_factory_made(factory, tl_script_to_item_type(lua, 1)));
    return 1;
}

static int used(lua_State *lua) {
    const tl_factory *factory = tl_script_factory(lua);
    lua_pushinteger(lua, (lua_Integer)tl_factory_used(factory, tl_script_to_item_type(lua, 1)));
    return 1;
}

void tl_script_open_items(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"declare", tl_script_declare_catalogue},
        {"handler", tl_script_declare_item_handler},
        {"made", made},
        {"used", used},
        {NULL, NULL},
    };
    tl_script_game(lua)->items.guard = guard;
    tl_script_push_module(lua, "items", functions);
    tl_script_open_structures(lua);
    lua_setfield(lua, -2, "items");
}
