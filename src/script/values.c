// Values between Lua and the world. Types are checked here, and ranges by the world.
#include "script/script.h"

#include <string.h>

#define KEY_OF "a key of "

void tl_script_push_item(lua_State *lua, const tl_type *type, tl_value value) {
    if (type->tag == TL_ENTITY) {
        tl_script_push_entity(lua, value.entity);
        if (lua_isnil(lua, -1)) {
            lua_pop(lua, 1);
            lua_pushboolean(lua, false);
        }
    } else if (type->tag == TL_BOOL) {
        lua_pushboolean(lua, value.number != 0);
    } else if (type->tag == TL_INT) {
        lua_pushinteger(lua, (lua_Integer)value.number);
    } else if (type->tag == TL_FIXED || type->tag == TL_ANGLE) {
        lua_pushnumber(lua, value.number);
    } else {
        lua_pushlstring(lua, value.text, value.count);
    }
}

void tl_script_push_value(lua_State *lua, const tl_type *type, tl_value value) {
    if (type->tag == TL_LIST) {
        lua_createtable(lua, (int)value.count, 0);
        for (uint32_t i = 0; i < value.count; i++) {
            tl_script_push_item(lua, type->item, tl_value_item(value, i));
            lua_rawseti(lua, -2, (lua_Integer)i + 1);
        }
    } else if (type->tag == TL_MAP) {
        lua_createtable(lua, 0, (int)value.count);
        for (uint32_t i = 0; i < value.count; i++) {
            tl_script_push_item(lua, type->key, tl_value_key(value, i));
            tl_script_push_item(lua, type->item, tl_value_item(value, i));
            lua_rawset(lua, -3);
        }
    } else if (type->tag == TL_ENTITY) {
        tl_script_push_entity(lua, value.entity);
    } else {
        tl_script_push_item(lua, type, value);
    }
}

// `part` comes before the field's name in a message, as in "a key of ".
static const char *push_label(lua_State *lua, tl_script_slot slot, const char *part) {
    return lua_pushfstring(lua, "%s%s.%s", part, slot.shape, slot.field);
}

static void expect(lua_State *lua, int index, int lua_tag, tl_script_slot slot, const char *part) {
    if (lua_type(lua, index) != lua_tag) {
        const char *expected = lua_pushfstring(lua, "a %s", lua_typename(lua, lua_tag));
        tl_script_raise_type(lua, index, push_label(lua, slot, part), expected);
    }
}

static const char *suggest_member(lua_State *lua, const tl_type *type, const char *word) {
    const char **list = tl_script_scratch(lua, (size_t)type->limit + 1, sizeof *list);
    memcpy(list, type->names, type->limit * sizeof *list);
    return tl_script_suggest(lua, word, (tl_script_names){.list = list});
}

// The world refuses any name that the enum lacks. This comes first only if it has one to suggest.
static void check_spelling(lua_State *lua, int index, tl_script_slot slot, const char *noun) {
    const char *word = lua_tostring(lua, index);
    for (uint32_t i = 0; i < slot.type->limit; i++) {
        if (strcmp(slot.type->names[i], word) == 0) {
            return;
        }
    }
    int top = lua_gettop(lua);
    const char *suggestion = suggest_member(lua, slot.type, word);
    if (suggestion[0] != '\0') {
        tl_script_raise(lua, "%s.%s has no %s '%s'%s", slot.shape, slot.field, noun, word,
                        suggestion);
    }
    lua_settop(lua, top);
}

static tl_value to_scalar(lua_State *lua, int index, tl_script_slot slot, const char *part) {
    switch (slot.type->tag) {
    case TL_BOOL:
        expect(lua, index, LUA_TBOOLEAN, slot, part);
        return tl_bool(lua_toboolean(lua, index));
    case TL_ENUM:
    case TL_STRING:
        expect(lua, index, LUA_TSTRING, slot, part);
        if (slot.type->tag == TL_ENUM) {
            check_spelling(lua, index, slot, strcmp(part, KEY_OF) == 0 ? "key" : "member");
        }
        return tl_text_sized(lua_tostring(lua, index), lua_rawlen(lua, index));
    case TL_ENTITY:
        if (!lua_toboolean(lua, index)) {
            return tl_none();
        }
        if (!tl_script_is_entity(lua, index)) {
            tl_script_raise_type(lua, index, push_label(lua, slot, part), "an entity");
        }
        return tl_reference(tl_script_to_entity(lua, index, slot.field));
    default:
        expect(lua, index, LUA_TNUMBER, slot, part);
        return tl_number(lua_tonumber(lua, index));
    }
}

tl_value tl_script_to_item(lua_State *lua, int index, tl_script_slot slot) {
    slot.type = slot.type->item;
    return to_scalar(lua, index, slot, "an item of ");
}

tl_value tl_script_to_key(lua_State *lua, int index, tl_script_slot slot) {
    slot.type = slot.type->key;
    return to_scalar(lua, index, slot, KEY_OF);
}

// A table may have been read from a field before one of its entities was removed.
static tl_value to_item_of_table(lua_State *lua, int index, tl_script_slot slot) {
    bool removed = slot.type->item->tag == TL_ENTITY && tl_script_is_entity(lua, index) &&
                   tl_script_living_entity(lua, index) == 0;
    return removed ? tl_none() : tl_script_to_item(lua, index, slot);
}

static uint32_t count_pairs(lua_State *lua, int table, tl_script_slot slot) {
    uint32_t count = 0;
    for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_pop(lua, 1)) {
        if (++count > slot.type->limit) {
            tl_script_raise(lua, "%s.%s holds at most %u items", slot.shape, slot.field,
                            slot.type->limit);
        }
    }
    return count;
}

static tl_value to_list(lua_State *lua, int table, tl_script_slot slot) {
    uint32_t count = count_pairs(lua, table, slot);
    tl_value *items = tl_script_scratch(lua, count, sizeof *items);
    for (uint32_t i = 0; i < count; i++) {
        if (lua_rawgeti(lua, table, (lua_Integer)i + 1) == LUA_TNIL) {
            tl_script_raise(lua, "%s.%s is a list, so its keys must be 1, 2, 3... with no gaps",
                            slot.shape, slot.field);
        }
        items[i] = to_item_of_table(lua, lua_gettop(lua), slot);
        lua_pop(lua, 1);
    }
    return tl_list(items, count);
}

static tl_value to_map(lua_State *lua, int table, tl_script_slot slot) {
    uint32_t count = count_pairs(lua, table, slot);
    tl_value *pairs = tl_script_scratch(lua, count, 2 * sizeof *pairs);
    tl_script_push_keys(lua, table);
    int keys = lua_gettop(lua);
    size_t kept = 0;
    for (lua_Integer position = 1; position <= count; position++) {
        lua_rawgeti(lua, keys, position);
        lua_pushvalue(lua, -1);
        lua_rawget(lua, table);
        tl_value *pair = &pairs[2 * kept];
        pair[0] = tl_script_to_key(lua, lua_gettop(lua) - 1, slot);
        pair[1] = to_item_of_table(lua, lua_gettop(lua), slot);
        kept += pair[1].tag != TL_VALUE_NONE; // as when one key is set to no entity
        lua_settop(lua, keys);
    }
    return tl_map(pairs, (uint32_t)kept);
}

void tl_script_flatten(lua_State *lua, int index) {
    tl_script_flatten_data(lua, index);
    if (tl_script_copy_collection(lua, index)) {
        lua_replace(lua, index);
    }
}

tl_value tl_script_to_value(lua_State *lua, int index, tl_script_slot slot) {
    if (slot.type->tag != TL_LIST && slot.type->tag != TL_MAP) {
        return to_scalar(lua, index, slot, "");
    }
    tl_script_flatten(lua, index);
    expect(lua, index, LUA_TTABLE, slot, "");
    return slot.type->tag == TL_LIST ? to_list(lua, index, slot) : to_map(lua, index, slot);
}

static bool is_known(lua_State *lua, int key, tl_script_names names) {
    const char *name = lua_type(lua, key) == LUA_TSTRING ? lua_tostring(lua, key) : NULL;
    if (name == NULL || strlen(name) != lua_rawlen(lua, key)) {
        return false;
    }
    bool known = tl_shape_find(names.shape, name) >= 0;
    for (size_t i = 0; !known && names.list != NULL && names.list[i] != NULL; i++) {
        known = strcmp(name, names.list[i]) == 0;
    }
    return known;
}

// Names the first in order, so that it is the same one on every run.
static _Noreturn void raise_unknown_key(lua_State *lua, int table, tl_script_names names) {
    tl_script_push_keys(lua, table);
    int keys = lua_gettop(lua);
    lua_Integer position = 0;
    do {
        lua_settop(lua, keys);
        lua_rawgeti(lua, keys, ++position);
    } while (is_known(lua, keys + 1, names));
    const char *name = tl_script_name(lua, keys + 1, "a field's name");
    tl_script_raise(lua, "%s has no field '%s'%s", names.shape->name, name,
                    tl_script_suggest(lua, name, names));
}

static void check_keys(lua_State *lua, int table, tl_script_names names) {
    for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_pop(lua, 1)) {
        if (!is_known(lua, lua_gettop(lua) - 1, names)) {
            raise_unknown_key(lua, table, names);
        }
    }
}

void tl_script_to_fields(lua_State *lua, int table, const tl_shape *shape,
                         const char *const *others, tl_value *values) {
    tl_script_flatten_data(lua, table);
    if (lua_isnil(lua, table)) {
        lua_newtable(lua);
        lua_replace(lua, table);
    }
    if (!lua_istable(lua, table)) {
        tl_script_raise_type(lua, table, lua_pushfstring(lua, "the fields of %s", shape->name),
                             "a table");
    }
    if (!tl_script_game(lua)->predicting) { // where a key may be that of a server-only field
        check_keys(lua, table, (tl_script_names){.shape = shape, .list = others});
    }
    for (int field = 0; field < shape->field_count; field++) {
        int index = tl_script_option(lua, table, shape->fields[field].name);
        values[field] = index == 0
                            ? tl_none()
                            : tl_script_to_value(lua, index, tl_script_slot_of(shape, field));
    }
}
