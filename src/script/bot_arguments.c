// The arguments of a bot's command. values.c reads them, all but those that hold entities, which
// it would look for in a world.
#include "script/bot_parts.h"

static tl_value to_reference(lua_State *lua, int index, const char *what) {
    return tl_reference(tl_bot_to_entity(lua, index, what));
}

static tl_value to_references(lua_State *lua, int table, tl_script_slot slot, const char *what) {
    if (!lua_istable(lua, table)) {
        tl_script_raise_type(lua, table, what, "a table");
    }
    bool is_map = slot.type->tag == TL_MAP;
    int count = tl_script_push_keys(lua, table);
    int keys = lua_gettop(lua);
    tl_value *items = tl_script_scratch(lua, (size_t)count, 2 * sizeof *items);
    tl_value *next = items;
    for (int position = 1; position <= count; position++) {
        lua_rawgeti(lua, keys, position);
        if (is_map) {
            *next++ = tl_script_to_key(lua, lua_gettop(lua), slot);
        } else if (!lua_isinteger(lua, -1) || lua_tointeger(lua, -1) != position) {
            tl_script_raise(lua, "%s is a list, so its keys must be 1, 2, 3... with no gaps", what);
        }
        lua_rawget(lua, table);
        *next++ = to_reference(lua, lua_gettop(lua), what);
        lua_pop(lua, 1);
    }
    return is_map ? tl_map(items, (uint32_t)count) : tl_list(items, (uint32_t)count);
}

// Pushes a copy of the table without the fields that hold entities, and returns its index.
static int push_others(lua_State *lua, int table, const tl_shape *shape) {
    lua_newtable(lua);
    int others = lua_gettop(lua);
    for (lua_pushnil(lua); lua_next(lua, table) != 0;) {
        tl_script_charge(lua, 1);
        lua_pushvalue(lua, -2);
        lua_insert(lua, -2);
        lua_rawset(lua, others);
    }
    for (int field = 0; field < shape->field_count; field++) {
        if (tl_bot_holds_entities(&shape->fields[field].type)) {
            lua_pushnil(lua);
            lua_setfield(lua, others, shape->fields[field].name);
        }
    }
    return others;
}

void tl_bot_to_arguments(lua_State *lua, int table, const tl_shape *shape, tl_value *values) {
    if (!lua_istable(lua, table)) {
        tl_script_to_fields(lua, table, shape, NULL, values);
        return;
    }
    tl_script_to_fields(lua, push_others(lua, table, shape), shape, NULL, values);
    for (int field = 0; field < shape->field_count; field++) {
        tl_script_slot slot = tl_script_slot_of(shape, field);
        int index = tl_bot_holds_entities(slot.type) ? tl_script_option(lua, table, slot.field) : 0;
        if (index != 0) {
            const char *what = lua_pushfstring(lua, "%s.%s", slot.shape, slot.field);
            values[field] = slot.type->tag == TL_ENTITY ? to_reference(lua, index, what)
                                                        : to_references(lua, index, slot, what);
        }
    }
}
