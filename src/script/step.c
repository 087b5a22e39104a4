// Steps as Lua values. One never changes, so each edit gives another. It holds only its encoding.
#include "script/sandbox.h"

#include "base/pool.h"
#include "world/step.h"

#include <string.h>

#define CLASS "step"
#define TOKEN_CLASS "token"
#define AUTO_CLASS "auto"

enum {
    STEPS_PER_EDIT = 20
};

static void push_bytes(lua_State *lua, const char *class_name, const void *bytes, size_t size) {
    memcpy(tl_script_scratch(lua, size, 1), bytes, size);
    luaL_setmetatable(lua, class_name);
}

static tl_bytes bytes_at(lua_State *lua, int index) {
    return (tl_bytes){lua_touserdata(lua, index), lua_rawlen(lua, index)};
}

void tl_script_push_step(lua_State *lua, const tl_step *step) {
    tl_bytes encoding = tl_step_encode(step);
    tl_script_charge(lua, STEPS_PER_EDIT + encoding.size / TL_BYTES_PER_STEP);
    push_bytes(lua, CLASS, encoding.data, encoding.size);
}

tl_step_pairs tl_script_to_pairs(lua_State *lua, int index) {
    static const char *const sorts[] = {"all", "persistent", "transient", NULL};
    return lua_isnoneornil(lua, index)
               ? TL_ALL_PAIRS
               : (tl_step_pairs)tl_script_choice(lua, index, "the sort of pairs", sorts);
}

// ---- Values

static const char *const axes[] = {"x", "y", "z"};

static void push_value(lua_State *lua, tl_step_value value) {
    switch (value.type) {
    case TL_STEP_BOOL:
        lua_pushboolean(lua, value.truth);
        break;
    case TL_STEP_NUMBER:
        tl_script_push_number(lua, value.number);
        break;
    case TL_STEP_VECTOR:
        lua_createtable(lua, 0, 3);
        for (int axis = 0; axis < 3; axis++) {
            lua_pushnumber(lua, value.vector[axis]);
            lua_setfield(lua, -2, axes[axis]);
        }
        break;
    case TL_STEP_TOKEN:
        push_bytes(lua, TOKEN_CLASS, value.text, strlen(value.text) + 1);
        break;
    case TL_STEP_STRING:
        lua_pushstring(lua, value.text);
        break;
    case TL_STEP_AUTO:
        push_bytes(lua, AUTO_CLASS, "auto", sizeof "auto");
        break;
    default:
        lua_pushnil(lua);
    }
}

void tl_script_push_step_table(lua_State *lua, const tl_step *step) {
    lua_newtable(lua);
    tl_step_pair pair;
    for (size_t cursor = 0; tl_step_next(step, &cursor, &pair);) {
        tl_script_charge(lua, STEPS_PER_EDIT);
        push_value(lua, pair.value);
        lua_setfield(lua, -2, pair.key);
    }
}

typedef struct editing {
    tl_step *step;
    double z;          // of a point that has none
    const char *plane; // of the place given as xyz, if it has one
} editing;

static bool is_point(const char *key) {
    return strcmp(key, "xyz") == 0 || strcmp(key, "from") == 0;
}

// Takes { 1, 2, 3 } or { x = 1, y = 2, z = 3 }, where the third may be left out.
static tl_step_value to_vector(lua_State *lua, int table, const char *key, editing *edit) {
    static const char *const allowed[] = {"x", "y", "z", "plane", NULL};
    const char *what = lua_pushfstring(lua, "the vector '%s'", key);
    tl_step_value vector = tl_step_vector(0, 0, is_point(key) ? edit->z : 0);
    bool listed = lua_rawgeti(lua, table, 1) != LUA_TNIL;
    if (!listed) {
        tl_script_options(lua, table, what, allowed);
    }
    int found = 0;
    for (int axis = 0; axis < 3; axis++) {
        lua_pushstring(lua, axes[axis]);
        int type = listed ? lua_rawgeti(lua, table, axis + 1) : lua_rawget(lua, table);
        if (type != LUA_TNIL || axis < 2) {
            const char *part = lua_pushfstring(lua, "%s.%s", key, axes[axis]);
            vector.vector[axis] = tl_script_number(lua, lua_gettop(lua) - 1, part);
            found++;
        }
    }
    if (listed && tl_script_push_keys(lua, table) != found) {
        tl_script_raise(lua, "%s must be two or three numbers, and nothing else", what);
    }
    int plane = strcmp(key, "xyz") == 0 ? tl_script_option(lua, table, "plane") : 0;
    edit->plane = plane != 0 ? tl_script_name(lua, plane, "plane") : edit->plane;
    return vector;
}

static tl_step_value place_of_entity(lua_State *lua, int index, const char *key, editing *edit) {
    const tl_world *world = tl_script_world(lua);
    tl_entity entity = tl_script_to_entity(lua, index, key);
    if (strcmp(key, "xyz") == 0) {
        edit->plane = tl_world_plane_name(world, tl_entity_plane(world, entity));
    }
    tl_pose pose = tl_entity_pose(world, entity);
    return tl_step_vector(pose.x, pose.y, pose.z);
}

static tl_step_value to_value(lua_State *lua, int index, const char *key, editing *edit) {
    tl_script_flatten(lua, index);
    switch (lua_type(lua, index)) {
    case LUA_TNIL:
        return (tl_step_value){0};
    case LUA_TBOOLEAN:
        return tl_step_bool(lua_toboolean(lua, index));
    case LUA_TNUMBER:
        return tl_step_number(tl_script_number(lua, index, key));
    case LUA_TSTRING: // which facing can never be, so there the word is enough
        return strcmp(key, "facing") == 0 && strcmp(lua_tostring(lua, index), "auto") == 0
                   ? tl_step_auto()
                   : tl_step_string(tl_script_name(lua, index, key));
    case LUA_TTABLE:
        return to_vector(lua, index, key, edit);
    default:
        break;
    }
    if (luaL_testudata(lua, index, AUTO_CLASS) != NULL) {
        return tl_step_auto();
    }
    if (luaL_testudata(lua, index, TOKEN_CLASS) != NULL) {
        return tl_step_token(lua_touserdata(lua, index));
    }
    if (is_point(key) && tl_script_is_entity(lua, index)) {
        return place_of_entity(lua, index, key, edit);
    }
    tl_script_raise_type(lua, index, lua_pushfstring(lua, "'%s' in a step", key),
                         "a boolean, number, string, vector or token");
}

// ---- Reading a step from Lua

// The value is at the index after the key.
static void set_pair(lua_State *lua, int key_index, bool persistent, editing *edit) {
    luaL_checkstack(lua, 2 * LUA_MINSTACK, NULL);
    tl_script_charge(lua, STEPS_PER_EDIT);
    const char *key = tl_script_name(lua, key_index, "a step's key");
    tl_error error;
    edit->plane = NULL;
    tl_step_value value = to_value(lua, key_index + 1, key, edit);
    tl_script_try(lua, tl_step_set(edit->step, key, value, &error), &error);
    if (persistent) {
        tl_script_try(lua, tl_step_persist(edit->step, key, &error), &error);
    }
    if (edit->plane != NULL && tl_step_get(edit->step, "plane").value.type == TL_STEP_NONE) {
        value = tl_step_string(edit->plane);
        tl_script_try(lua, tl_step_set(edit->step, "plane", value, &error), &error);
    }
}

static void set_pairs(lua_State *lua, int table, bool persistent, editing *edit) {
    tl_script_flatten(lua, table);
    if (!lua_istable(lua, table)) {
        tl_script_raise_type(lua, table, persistent ? "the persistent pairs" : "a step",
                             persistent ? "a table" : "a table, notation or a step");
    }
    int count = tl_script_push_keys(lua, table);
    int keys = lua_gettop(lua);
    for (int i = 1; i <= count; i++) {
        lua_rawgeti(lua, keys, i);
        lua_pushvalue(lua, -1);
        lua_rawget(lua, table);
        set_pair(lua, keys + 1, persistent, edit);
        lua_settop(lua, keys);
    }
    lua_pop(lua, 1);
}

static void read_step(lua_State *lua, int index, editing *edit) {
    if (luaL_testudata(lua, index, CLASS) != NULL) {
        tl_step_load(edit->step, bytes_at(lua, index), TL_ALL_PAIRS);
    } else if (lua_type(lua, index) == LUA_TSTRING) {
        tl_script_charge(lua, lua_rawlen(lua, index));
        tl_error error;
        const char *notation = tl_script_name(lua, index, "a step's notation");
        tl_script_try(lua, tl_step_parse(edit->step, notation, &error), &error);
    } else {
        *edit->step = (tl_step){0};
        set_pairs(lua, index, false, edit);
    }
}

void tl_script_to_step(lua_State *lua, int index, tl_step *step) {
    read_step(lua, index, &(editing){.step = step});
}

void tl_script_to_update(lua_State *lua, int index, double z, tl_step *step) {
    editing edit = {.step = step, .z = z};
    lua_settop(lua, index + 1);
    if (lua_isnil(lua, index) && !lua_isnil(lua, index + 1)) {
        *step = (tl_step){0};
    } else {
        read_step(lua, index, &edit);
    }
    if (!lua_isnil(lua, index + 1)) {
        set_pairs(lua, index + 1, true, &edit);
    }
    tl_script_charge(lua, tl_step_encode(step).size); // for the merge, which looks up each pair
}

// ---- Methods

static void load_self(lua_State *lua, tl_step_pairs which, tl_step *step) {
    if (luaL_testudata(lua, 1, CLASS) == NULL) {
        tl_script_raise_type(lua, 1, "the self of a step's method", "a step");
    }
    tl_step_load(step, bytes_at(lua, 1), which);
}

static int give(lua_State *lua, tl_status status, const tl_step *step, const tl_error *error) {
    tl_script_try(lua, status, error);
    tl_script_push_step(lua, step);
    return 1;
}

static int get(lua_State *lua) {
    tl_step step;
    load_self(lua, TL_ALL_PAIRS, &step);
    tl_step_pair pair = tl_step_get(&step, tl_script_name(lua, 2, "a step's key"));
    push_value(lua, pair.value);
    lua_pushboolean(lua, pair.persistent);
    return 2;
}

static int with(lua_State *lua) {
    tl_step step;
    load_self(lua, TL_ALL_PAIRS, &step);
    lua_settop(lua, 3);
    set_pair(lua, 2, false, &(editing){.step = &step});
    tl_script_push_step(lua, &step);
    return 1;
}

static int persisting(lua_State *lua) {
    tl_step step;
    load_self(lua, TL_ALL_PAIRS, &step);
    tl_error error;
    const char *key = tl_script_name(lua, 2, "a step's key");
    return give(lua, tl_step_persist(&step, key, &error), &step, &error);
}

static int with_defaults(lua_State *lua) {
    tl_step step;
    tl_step other = {0};
    load_self(lua, TL_ALL_PAIRS, &step);
    if (!lua_isnoneornil(lua, 2)) {
        tl_script_to_step(lua, 2, &other);
    }
    tl_error error;
    return give(lua, tl_step_fill_defaults(&step, &other, &error), &step, &error);
}

static int merged(lua_State *lua) {
    tl_step step;
    tl_step update;
    load_self(lua, TL_ALL_PAIRS, &step);
    tl_script_to_update(lua, 2, tl_step_get(&step, "xyz").value.vector[2], &update);
    tl_error error;
    return give(lua, tl_step_merge(&step, &step, &update, &error), &step, &error);
}

static int progress_at(lua_State *lua) {
    tl_step step;
    load_self(lua, TL_ALL_PAIRS, &step);
    lua_pushnumber(lua, tl_step_progress(&step, tl_script_number(lua, 2, "the seconds")));
    return 1;
}

static int to_table(lua_State *lua) {
    tl_step step;
    load_self(lua, tl_script_to_pairs(lua, 2), &step);
    tl_script_push_step_table(lua, &step);
    return 1;
}

static int encode(lua_State *lua) {
    tl_step step;
    load_self(lua, TL_ALL_PAIRS, &step);
    tl_bytes encoding = tl_step_encode(&step);
    lua_pushlstring(lua, (const char *)encoding.data, encoding.size);
    return 1;
}

// ---- Metamethods

static int find_member(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"get", get},
        {"with", with},
        {"persisting", persisting},
        {"merged", merged},
        {"encode", encode},
        {"with_defaults", with_defaults},
        {"to_table", to_table},
        {"progress_at", progress_at},
        {NULL, NULL},
    };
    if (!tl_script_push_method(lua, methods, tl_script_name(lua, 2, "a step's key"))) {
        get(lua);
        lua_pop(lua, 1);
    }
    return 1;
}

static int refuse_change(lua_State *lua) {
    tl_script_raise(lua, "a step never changes: use entity:animate, or step:with(key, value) to "
                         "make another");
}

static int next_pair(lua_State *lua) {
    tl_step step;
    load_self(lua, TL_ALL_PAIRS, &step);
    tl_script_charge(lua, STEPS_PER_EDIT);
    const char *last = lua_isnoneornil(lua, 2) ? "" : tl_script_name(lua, 2, "a step's key");
    tl_step_pair pair;
    for (size_t cursor = 0; tl_step_next(&step, &cursor, &pair);) {
        if (strcmp(pair.key, last) > 0) {
            lua_pushstring(lua, pair.key);
            push_value(lua, pair.value);
            return 2;
        }
    }
    lua_pushnil(lua);
    return 1;
}

static int iterate(lua_State *lua) {
    lua_pushcfunction(lua, next_pair);
    lua_pushvalue(lua, 1);
    return 2;
}

// For steps, tokens and auto, each of which is only its bytes.
static int equal(lua_State *lua) {
    bool alike = lua_getmetatable(lua, 1) && lua_getmetatable(lua, 2) && lua_rawequal(lua, -1, -2);
    lua_pushboolean(lua, alike && tl_bytes_equal(bytes_at(lua, 1), bytes_at(lua, 2)));
    return 1;
}

static int describe(lua_State *lua) {
    tl_step step;
    char text[TL_MAX_STEP_TEXT];
    load_self(lua, TL_ALL_PAIRS, &step);
    tl_script_charge(lua, tl_step_print(&step, text, sizeof text));
    lua_pushstring(lua, text);
    return 1;
}

static int describe_word(lua_State *lua) {
    lua_pushstring(lua, lua_touserdata(lua, 1));
    return 1;
}

// ---- In `tellus`

static int make_step(lua_State *lua) {
    tl_step step = {0};
    if (lua_gettop(lua) > 0) {
        tl_script_to_update(lua, 1, 0, &step);
    }
    tl_script_push_step(lua, &step);
    return 1;
}

static int decode_step(lua_State *lua) {
    tl_step step;
    tl_error error;
    tl_bytes encoding = tl_script_bytes(lua, 1, "a step's encoding");
    tl_status status = tl_step_decode(&step, encoding, tl_script_to_pairs(lua, 2), &error);
    return give(lua, status, &step, &error);
}

static int make_token(lua_State *lua) {
    const char *word = tl_script_name(lua, 1, "a token");
    if (!tl_is_step_word(word)) {
        tl_script_raise(lua,
                        "'%.80s' is no token: use up to %d letters, digits and underscores, "
                        "with no digit first",
                        word, TL_MAX_STEP_WORD);
    }
    push_value(lua, tl_step_token(word));
    return 1;
}

void tl_script_open_steps(lua_State *lua) {
    static const luaL_Reg step[] = {
        {"__index", find_member},
        {"__newindex", refuse_change},
        {"__pairs", iterate},
        {"__next", next_pair},
        {"__eq", equal},
        {"__tostring", describe},
        {NULL, NULL},
    };
    static const luaL_Reg word[] = {{"__eq", equal}, {"__tostring", describe_word}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"step", make_step}, {"decode_step", decode_step}, {"token", make_token}, {NULL, NULL}};
    tl_script_add_class(lua, CLASS, step);
    tl_script_add_class(lua, TOKEN_CLASS, word);
    tl_script_add_class(lua, AUTO_CLASS, word);
    luaL_setfuncs(lua, functions, 0);
    push_value(lua, tl_step_auto());
    lua_setfield(lua, -2, "auto");
}
