// List and map fields as Lua sees them: live views, through which each edit goes to the world.
#include "script/script.h"

#include "base/hash.h"
#include "world/type.h"

#include <string.h>

#define LIST_CLASS "list field"
#define MAP_CLASS "map field"

typedef struct view {
    uint64_t id; // in the store
    tl_world *world;
    tl_entity entity;
    int kind;
    int field;
    tl_script_slot slot;
    tl_value former; // once the field has been assigned: what it held, kept in the user value
} view;

static uint64_t id_of(tl_entity entity, int kind, int field) {
    return tl_hash_word(tl_hash_word(0, entity), (uint64_t)kind * TL_MAX_FIELDS + (uint64_t)field);
}

void tl_script_push_collection(lua_State *lua, tl_entity entity, int field) {
    const tl_game *game = tl_script_game(lua);
    int kind = tl_entity_kind(game->world, entity);
    tl_script_slot slot = tl_script_slot_of(tl_schema_shape(game->schema, TL_KIND, kind), field);
    const char *class_name = slot.type->tag == TL_LIST ? LIST_CLASS : MAP_CLASS;
    uint64_t id = id_of(entity, kind, field);
    view *self = tl_script_push_object(lua, TL_STORE_FIELDS, id, class_name, sizeof *self);
    *self = (view){id, game->world, entity, kind, field, slot, tl_none()};
}

static tl_value contents(lua_State *lua, const view *self) {
    if (self->former.tag != TL_VALUE_NONE) {
        return self->former;
    }
    // If its spawn was undone, the id may have gone to another kind, whose fields are not these.
    if (tl_entity_kind(self->world, self->entity) != self->kind) {
        tl_script_raise(lua, "this %s has been removed", self->slot.shape);
    }
    return tl_entity_get(self->world, self->entity, self->field);
}

static tl_value writable_contents(lua_State *lua, const view *self) {
    if (self->former.tag != TL_VALUE_NONE) {
        tl_script_raise(lua,
                        "%s.%s was assigned after this view of it was taken, so a write to the "
                        "view would be lost: read the field again",
                        self->slot.shape, self->slot.field);
    }
    tl_script_guard_entity(lua, self->entity, self->field);
    return contents(lua, self);
}

// Pushes the memory of the copy.
static tl_value copy_stored(lua_State *lua, tl_value stored) {
    size_t stride = stored.count > 0 ? ((const tl_format *)stored.layout)->stride : 0;
    void *items = tl_script_scratch(lua, stored.count, stride);
    stored.items = stored.count > 0 ? memcpy(items, stored.items, stored.count * stride) : items;
    return stored;
}

void tl_script_assign_collection(lua_State *lua, tl_entity entity, int field, int index) {
    const tl_game *game = tl_script_game(lua);
    int kind = tl_entity_kind(game->world, entity);
    tl_script_slot slot = tl_script_slot_of(tl_schema_shape(game->schema, TL_KIND, kind), field);
    uint64_t id = id_of(entity, kind, field);
    tl_script_push_store(lua, TL_STORE_FIELDS);
    lua_rawgeti(lua, -1, (lua_Integer)id);
    int taken = lua_gettop(lua);
    // Whether there is a view depends on the collector, so nothing done for it is charged.
    view *old = lua_rawequal(lua, taken, index) ? NULL : lua_touserdata(lua, taken);
    tl_value former = old != NULL ? copy_stored(lua, contents(lua, old)) : tl_none();
    lua_pushvalue(lua, index);
    tl_value value = tl_script_to_value(lua, lua_gettop(lua), slot);
    tl_error error;
    tl_script_try(lua, tl_entity_set(game->world, entity, field, value, &error), &error);
    if (old != NULL) {
        old->former = former;
        lua_settop(lua, taken + 1);
        lua_setiuservalue(lua, taken, 1);
        lua_pushnil(lua);
        lua_rawseti(lua, taken - 1, (lua_Integer)id);
    }
    tl_script_note_copy(lua, index, id);
}

bool tl_script_copy_collection(lua_State *lua, int index) {
    const view *found = luaL_testudata(lua, index, LIST_CLASS);
    if (found == NULL) {
        found = luaL_testudata(lua, index, MAP_CLASS);
    }
    if (found != NULL) {
        tl_script_push_value(lua, found->slot.type, contents(lua, found));
    }
    return found != NULL;
}

static int length(lua_State *lua) {
    lua_pushinteger(lua, contents(lua, lua_touserdata(lua, 1)).count);
    return 1;
}

static int describe(lua_State *lua) {
    const view *self = lua_touserdata(lua, 1);
    lua_pushfstring(lua, "%s.%s", self->slot.shape, self->slot.field);
    return 1;
}

// ---- Lists

static lua_Integer to_position(lua_State *lua, int index, const view *self) {
    int whole = 0;
    lua_Integer position = lua_tointegerx(lua, index, &whole);
    if (lua_type(lua, index) != LUA_TNUMBER || !whole) {
        tl_script_raise(lua, "%s.%s is a list, and '%s' is no position in it", self->slot.shape,
                        self->slot.field, tl_script_push_text(lua, index));
    }
    return position;
}

// Replaces `remove` items from `position` on with the item at stack index `item`, if that is not 0.
static void splice(lua_State *lua, const view *self, lua_Integer position, uint32_t remove,
                   int item) {
    uint32_t count = writable_contents(lua, self).count;
    if (position < 1 || position > (lua_Integer)count + 1 - remove) {
        tl_script_raise(lua, "%s.%s has %u items, so position %lld is out of range",
                        self->slot.shape, self->slot.field, count, (long long)position);
    }
    tl_value value = item == 0 ? tl_none() : tl_script_to_item(lua, item, self->slot);
    tl_value insert = item == 0 ? tl_none() : tl_list(&value, 1);
    tl_error error;
    tl_status status = tl_entity_splice(self->world, self->entity, self->field,
                                        (uint32_t)position - 1, remove, insert, &error);
    tl_script_try(lua, status, &error);
}

static void push_at(lua_State *lua, const view *self, lua_Integer position) {
    tl_value list = contents(lua, self);
    if (position < 1 || position > list.count) {
        lua_pushnil(lua);
    } else {
        tl_script_push_item(lua, self->slot.type->item,
                            tl_value_item(list, (uint32_t)position - 1));
    }
}

static int list_get(lua_State *lua) {
    const view *self = lua_touserdata(lua, 1);
    push_at(lua, self, to_position(lua, 2, self));
    return 1;
}

static int list_set(lua_State *lua) {
    const view *self = lua_touserdata(lua, 1);
    lua_Integer position = to_position(lua, 2, self);
    lua_Integer count = contents(lua, self).count;
    if (!lua_isnil(lua, 3)) {
        splice(lua, self, position, position <= count ? 1 : 0, 3);
    } else if (position >= 1 && position < count) {
        tl_script_raise(lua, "%s.%s cannot have a gap: use table.remove", self->slot.shape,
                        self->slot.field);
    } else if (position >= 1 && position == count) {
        splice(lua, self, position, 1, 0);
    }
    return 0;
}

static int list_next(lua_State *lua) {
    const view *self = luaL_checkudata(lua, 1, LIST_CLASS);
    lua_Integer position = luaL_intop(+, luaL_optinteger(lua, 2, 0), 1);
    lua_pushinteger(lua, position);
    push_at(lua, self, position);
    return lua_isnil(lua, -1) ? 1 : 2;
}

static int list_pairs(lua_State *lua) {
    lua_pushcfunction(lua, list_next);
    lua_pushvalue(lua, 1);
    lua_pushinteger(lua, 0);
    return 3;
}

// ---- The table library. Its own functions would shift a field one item at a time, which is slow
// and can fail halfway. These make one edit, and leave other tables to the original, an upvalue.

static int call_original(lua_State *lua) {
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

static const view *test_list(lua_State *lua) {
    const view *map = luaL_testudata(lua, 1, MAP_CLASS);
    if (map != NULL) {
        tl_script_raise(lua, "%s.%s is a map, not a list", map->slot.shape, map->slot.field);
    }
    return luaL_testudata(lua, 1, LIST_CLASS);
}

static int table_insert(lua_State *lua) {
    const view *self = test_list(lua);
    int item = lua_gettop(lua);
    if (self == NULL || item < 2 || item > 3) {
        return call_original(lua);
    }
    lua_Integer end = (lua_Integer)contents(lua, self).count + 1;
    splice(lua, self, item == 3 ? to_position(lua, 2, self) : end, 0, item);
    return 0;
}

static int table_remove(lua_State *lua) {
    const view *self = test_list(lua);
    if (self == NULL) {
        return call_original(lua);
    }
    lua_Integer count = contents(lua, self).count;
    lua_Integer position = lua_isnoneornil(lua, 2) ? count : to_position(lua, 2, self);
    push_at(lua, self, position);
    bool nothing_there = position == count + 1 || (count == 0 && position == 0);
    if (!nothing_there) {
        splice(lua, self, position, 1, 0);
    }
    return 1;
}

static int table_sort(lua_State *lua) {
    const view *self = test_list(lua);
    if (self == NULL) {
        return call_original(lua);
    }
    writable_contents(lua, self);
    lua_settop(lua, 2);
    tl_script_copy_collection(lua, 1);
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_pushvalue(lua, 3);
    lua_pushvalue(lua, 2);
    lua_call(lua, 2, 0);
    tl_value sorted = tl_script_to_value(lua, 3, self->slot);
    tl_error error;
    tl_status status = tl_entity_set(self->world, self->entity, self->field, sorted, &error);
    tl_script_try(lua, status, &error);
    return 0;
}

// ---- Maps

// Unlike the world's search, this refuses a name that the key's enum lacks.
static tl_value to_key(lua_State *lua, int index, const view *self) {
    tl_value key = tl_script_to_key(lua, index, self->slot);
    const tl_type *type = self->slot.type->key;
    if (type->tag != TL_ENUM) {
        return key;
    }
    for (uint32_t i = 0; i < type->limit; i++) {
        if (strcmp(type->names[i], key.text) == 0) {
            return key;
        }
    }
    tl_script_raise(lua, "%s.%s has no key '%s'", self->slot.shape, self->slot.field, key.text);
}

static void push_found(lua_State *lua, const view *self, int key) {
    tl_value map = contents(lua, self);
    const tl_type *type = self->slot.type->item;
    tl_value item = tl_value_find(map, to_key(lua, key, self));
    if (item.tag == TL_VALUE_NONE) {
        lua_pushnil(lua);
    } else {
        tl_script_push_item(lua, type, item);
    }
}

static int map_get(lua_State *lua) {
    push_found(lua, lua_touserdata(lua, 1), 2);
    return 1;
}

static int map_set(lua_State *lua) {
    const view *self = lua_touserdata(lua, 1);
    writable_contents(lua, self);
    tl_value key = to_key(lua, 2, self);
    tl_value item = lua_isnil(lua, 3) ? tl_none() : tl_script_to_item(lua, 3, self->slot);
    tl_error error;
    tl_status status = tl_entity_put(self->world, self->entity, self->field, key, item, &error);
    tl_script_try(lua, status, &error);
    return 0;
}

// Its upvalues are the view, the keys when the loop began, and how many have been visited. So the
// loop may add and remove keys as it goes.
static int map_next(lua_State *lua) {
    const view *self = lua_touserdata(lua, lua_upvalueindex(1));
    lua_Integer visited = lua_tointeger(lua, lua_upvalueindex(3));
    while (lua_rawgeti(lua, lua_upvalueindex(2), ++visited) != LUA_TNIL) {
        push_found(lua, self, lua_gettop(lua));
        if (!lua_isnil(lua, -1)) {
            lua_pushinteger(lua, visited);
            lua_replace(lua, lua_upvalueindex(3));
            return 2;
        }
        lua_pop(lua, 2);
    }
    return 1;
}

// For `next`. The key may have been removed since it was given.
static int map_after(lua_State *lua) {
    const view *self = lua_touserdata(lua, 1);
    tl_value map = contents(lua, self);
    uint32_t index = 0;
    bool found = false;
    if (!lua_isnil(lua, 2) && map.count > 0) {
        tl_error error;
        tl_value key = to_key(lua, 2, self);
        tl_status status =
            tl_map_search(map.layout, map.items, map.count, key, &index, &found, &error);
        tl_script_try(lua, status, &error);
    }
    index += found;
    if (index == map.count) {
        lua_pushnil(lua);
        return 1;
    }
    tl_script_push_item(lua, self->slot.type->key, tl_value_key(map, index));
    tl_script_push_item(lua, self->slot.type->item, tl_value_item(map, index));
    return 2;
}

static int map_pairs(lua_State *lua) {
    const view *self = lua_touserdata(lua, 1);
    tl_value map = contents(lua, self);
    lua_settop(lua, 1);
    lua_createtable(lua, (int)map.count, 0);
    for (uint32_t i = 0; i < map.count; i++) {
        tl_script_push_item(lua, self->slot.type->key, tl_value_key(map, i));
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, map_next, 3);
    return 1;
}

void tl_script_open_collections(lua_State *lua) {
    static const luaL_Reg list[] = {
        {"__index", list_get}, {"__newindex", list_set}, {"__pairs", list_pairs},
        {"__next", list_next}, {"__len", length},        {"__tostring", describe},
        {NULL, NULL}};
    static const luaL_Reg map[] = {
        {"__index", map_get},  {"__newindex", map_set}, {"__pairs", map_pairs},
        {"__next", map_after}, {"__len", length},       {"__tostring", describe},
        {NULL, NULL}};
    static const luaL_Reg editors[] = {
        {"insert", table_insert}, {"remove", table_remove}, {"sort", table_sort}, {NULL, NULL}};
    tl_script_add_class(lua, LIST_CLASS, list);
    tl_script_add_class(lua, MAP_CLASS, map);
    lua_getglobal(lua, "table");
    for (const luaL_Reg *editor = editors; editor->name != NULL; editor++) {
        lua_getfield(lua, -1, editor->name);
        lua_pushcclosure(lua, editor->func, 1);
        lua_setfield(lua, -2, editor->name);
    }
    lua_pop(lua, 1);
}
