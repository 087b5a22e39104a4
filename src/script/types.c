// tellus.int, tellus.list and the other makers of field types.
#include "script/script.h"

#define CLASS "field type"

// What a type keeps alive, as its user values.
enum {
    KEPT_DEFAULT = 1,
    KEPT_FIRST,  // an enum's strings, an entity's kind, or the type of an item
    KEPT_SECOND, // an enum's pointers to its strings, or the type of a key
};

typedef struct declared {
    tl_type type;
    tl_visibility visibility;
} declared;

static const char *const usual_options[] = {"default", "visible", NULL};

// Checks the options, which are the last argument, and pushes the type right after them.
static tl_type *push_type(lua_State *lua, tl_type_tag tag, const char *maker, int options,
                          const char *const *allowed) {
    static const char *const visibilities[] = {
        [TL_PUBLIC] = "public", [TL_OWNER_ONLY] = "owner", [TL_SERVER_ONLY] = "server", NULL};
    if (lua_gettop(lua) > options) {
        tl_script_raise(lua, "%s takes at most %d arguments", maker, options);
    }
    tl_script_options(lua, options, maker, allowed);
    declared *made = lua_newuserdatauv(lua, sizeof *made, KEPT_SECOND);
    *made = (declared){.type.tag = tag};
    luaL_setmetatable(lua, CLASS);
    if (tl_script_option(lua, options, "default") != 0) {
        lua_setiuservalue(lua, -2, KEPT_DEFAULT);
    }
    int visible = tl_script_option(lua, options, "visible");
    if (visible != 0) {
        made->visibility = (tl_visibility)tl_script_choice(lua, visible, "visible", visibilities);
        lua_pop(lua, 1);
    }
    return &made->type;
}

// Has the type on top of the stack keep the value at `index`.
static void keep(lua_State *lua, int index, int place) {
    lua_pushvalue(lua, index);
    lua_setiuservalue(lua, -2, place);
}

static const declared *to_declared(lua_State *lua, int index, const char *what) {
    const declared *found = luaL_testudata(lua, index, CLASS);
    if (found == NULL) {
        tl_script_raise_type(lua, index, what, "a field type, such as tellus.int(0, 9)");
    }
    return found;
}

static const tl_type *to_part(lua_State *lua, int index, const char *what) {
    const declared *part = to_declared(lua, index, what);
    if (lua_getiuservalue(lua, index, KEPT_DEFAULT) != LUA_TNIL || part->visibility != TL_PUBLIC) {
        tl_script_raise(lua, "%s takes no default or visible: give them to the whole field", what);
    }
    if (part->type.tag == TL_LIST || part->type.tag == TL_MAP) {
        tl_script_raise(lua, "%s cannot be a list or a map", what);
    }
    lua_pop(lua, 1);
    return &part->type;
}

static int make_bool(lua_State *lua) {
    push_type(lua, TL_BOOL, "tellus.bool", 1, usual_options);
    return 1;
}

static int make_int(lua_State *lua) {
    tl_type *type = push_type(lua, TL_INT, "tellus.int", 3, usual_options);
    type->min = tl_script_number(lua, 1, "the minimum of tellus.int");
    type->max = tl_script_number(lua, 2, "the maximum of tellus.int");
    return 1;
}

static int make_fixed(lua_State *lua) {
    static const char *const allowed[] = {"step", "default", "visible", NULL};
    tl_type *type = push_type(lua, TL_FIXED, "tellus.fixed", 3, allowed);
    type->min = tl_script_number(lua, 1, "the minimum of tellus.fixed");
    type->max = tl_script_number(lua, 2, "the maximum of tellus.fixed");
    int step = tl_script_option(lua, 3, "step");
    if (step != 0) {
        type->step = tl_script_number(lua, step, "step");
        if (type->step <= 0) {
            tl_script_raise(lua, "step must be above 0");
        }
        lua_pop(lua, 1);
    }
    return 1;
}

static int make_angle(lua_State *lua) {
    static const char *const allowed[] = {"steps", "default", "visible", NULL};
    tl_type *type = push_type(lua, TL_ANGLE, "tellus.angle", 1, allowed);
    int steps = tl_script_option(lua, 1, "steps");
    if (steps != 0) {
        type->limit = (uint32_t)tl_script_count(lua, steps, "steps");
        lua_pop(lua, 1);
    }
    return 1;
}

static int make_enum(lua_State *lua) {
    tl_type *type = push_type(lua, TL_ENUM, "tellus.enum", 2, usual_options);
    int made = lua_gettop(lua);
    size_t count = lua_istable(lua, 1) ? (size_t)tl_script_length(lua, 1) : 0;
    if (count == 0 || count > TL_MAX_ENUM) {
        tl_script_raise(lua, "tellus.enum takes a list of 1 to %d names", TL_MAX_ENUM);
    }
    const char **names = tl_script_scratch(lua, count, sizeof *names);
    lua_setiuservalue(lua, made, KEPT_SECOND);
    lua_createtable(lua, (int)count, 0); // a copy, since the script may change its own list
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, 1, (lua_Integer)i + 1);
        names[i] = tl_script_name(lua, lua_gettop(lua), "a member of tellus.enum");
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_setiuservalue(lua, made, KEPT_FIRST);
    size_t keys = 0;
    for (lua_pushnil(lua); lua_next(lua, 1) != 0; lua_pop(lua, 1)) {
        keys++;
    }
    if (keys != count) {
        tl_script_raise(lua, "tellus.enum takes a list of names, and its options after the list");
    }
    type->names = names;
    type->limit = (uint32_t)count;
    return 1;
}

static int make_string(lua_State *lua) {
    tl_type *type = push_type(lua, TL_STRING, "tellus.string", 2, usual_options);
    type->limit = (uint32_t)tl_script_count(lua, 1, "the limit of tellus.string");
    return 1;
}

static int make_entity(lua_State *lua) {
    static const char *const allowed[] = {"owned", "visible", NULL};
    if (lua_gettop(lua) == 1 && lua_istable(lua, 1)) { // options, and no kind
        lua_pushnil(lua);
        lua_insert(lua, 1);
    }
    tl_type *type = push_type(lua, TL_ENTITY, "tellus.entity", 2, allowed);
    if (!lua_isnil(lua, 1)) {
        type->kind = tl_script_name(lua, 1, "the kind of tellus.entity");
        keep(lua, 1, KEPT_FIRST);
    }
    int owned = tl_script_option(lua, 2, "owned");
    if (owned != 0) {
        if (!lua_isboolean(lua, owned)) {
            tl_script_raise_type(lua, owned, "owned", "a boolean");
        }
        type->owned = lua_toboolean(lua, owned);
        lua_pop(lua, 1);
    }
    return 1;
}

static int make_list(lua_State *lua) {
    tl_type *type = push_type(lua, TL_LIST, "tellus.list", 3, usual_options);
    type->item = to_part(lua, 1, "the item of tellus.list");
    type->limit = (uint32_t)tl_script_count(lua, 2, "the limit of tellus.list");
    keep(lua, 1, KEPT_FIRST);
    return 1;
}

static int make_map(lua_State *lua) {
    tl_type *type = push_type(lua, TL_MAP, "tellus.map", 4, usual_options);
    type->key = to_part(lua, 1, "the key of tellus.map");
    type->item = to_part(lua, 2, "the item of tellus.map");
    type->limit = (uint32_t)tl_script_count(lua, 3, "the limit of tellus.map");
    keep(lua, 2, KEPT_FIRST);
    keep(lua, 1, KEPT_SECOND);
    return 1;
}

void tl_script_to_field(lua_State *lua, int index, const char *shape, tl_field *field) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    const declared *from =
        to_declared(lua, index, lua_pushfstring(lua, "%s.%s", shape, field->name));
    field->type = from->type;
    field->visibility = from->visibility;
    if (lua_getiuservalue(lua, index, KEPT_DEFAULT) != LUA_TNIL) {
        tl_script_slot slot = {shape, field->name, &from->type};
        field->initial = tl_script_to_value(lua, lua_gettop(lua), slot);
    }
}

void tl_script_open_types(lua_State *lua) {
    static const luaL_Reg no_methods[] = {{NULL, NULL}};
    static const luaL_Reg makers[] = {
        {"bool", make_bool},     {"int", make_int},
        {"fixed", make_fixed},   {"angle", make_angle},
        {"enum", make_enum},     {"string", make_string},
        {"entity", make_entity}, {"list", make_list},
        {"map", make_map},       {NULL, NULL},
    };
    tl_script_add_class(lua, CLASS, no_methods);
    luaL_setfuncs(lua, makers, 0);
}
