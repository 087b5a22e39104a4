// What the parts of the Lua binding share.
//
// Lua reports an error with longjmp, so nothing here holds memory of its own across a call into
// Lua: scratch space is a userdata on Lua's stack, which the collector takes back.
#ifndef TL_SCRIPT_SCRIPT_H
#define TL_SCRIPT_SCRIPT_H

#include "base/error.h"
#include "script/game.h"

#include <lauxlib.h>
#include <lua.h>

typedef enum tl_hook {
    TL_HOOK_START,
    TL_HOOK_JOIN,
    TL_HOOK_LEAVE,
    TL_HOOK_TICK,
    TL_HOOK_COUNT,
} tl_hook;

// The binding's own tables, which live in Lua's registry.
typedef enum tl_script_store {
    TL_STORE_HOOKS,    // tl_hook -> handler
    TL_STORE_COMMANDS, // command number -> handler
    TL_STORE_MEMBERS,  // kind number -> name -> field number, property or method
    TL_STORE_ENTITIES, // id -> object, for as long as the script holds it
    TL_STORE_PLAYERS,  // likewise
    TL_STORE_COUNT,
} tl_script_store;

struct tl_game {
    lua_State *lua;
    tl_schema *schema; // NULL until the first declaration
    tl_world *world;   // NULL while the script declares
    void (*log)(void *context, const char *line);
    void *context;
    int stores[TL_STORE_COUNT];
    bool in_command;
    tl_error refusal; // its address is what tellus.refuse raises
};

static inline tl_game *tl_script_game(lua_State *lua) {
    return *(tl_game **)lua_getextraspace(lua);
}

static inline void tl_script_push_store(lua_State *lua, tl_script_store store) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, tl_script_game(lua)->stores[store]);
}

// ---- arguments.c. Indices are absolute, and `what` names the thing in a message.

// Raises an error at the script's current line.
_Noreturn void tl_script_raise(lua_State *lua, const char *format, ...) TL_PRINTF(2);
_Noreturn void tl_script_raise_type(lua_State *lua, int index, const char *what,
                                    const char *expected);
void tl_script_try(lua_State *lua, tl_status status, const tl_error *error);

// Raises unless a handler is running.
tl_world *tl_script_world(lua_State *lua);

// These never take a string for a number or the reverse, as Lua's own checks would.
const char *tl_script_name(lua_State *lua, int index, const char *what);
double tl_script_number(lua_State *lua, int index, const char *what);
int tl_script_count(lua_State *lua, int index, const char *what); // above zero

// The position of a name in a list that ends with NULL.
int tl_script_choice(lua_State *lua, int index, const char *what, const char *const *choices);
int tl_script_shape(lua_State *lua, int index, tl_category category);

// Checks that there is a table at `index`, with no key but those `allowed`, and puts an empty one
// there in place of nil or nothing.
void tl_script_options(lua_State *lua, int index, const char *what, const char *const *allowed);

// Pushes the table's own value for a key and returns its index, or pushes nothing and returns 0.
int tl_script_option(lua_State *lua, int table, const char *key);

// Pushes zeroed memory for `count` things.
void *tl_script_scratch(lua_State *lua, size_t count, size_t size);

// Registers a metatable that scripts cannot reach.
void tl_script_add_class(lua_State *lua, const char *name, const luaL_Reg *methods);

// ---- values.c

// A field, with the names by which a message calls it.
typedef struct tl_script_slot {
    const char *shape;
    const char *field;
    const tl_type *type;
} tl_script_slot;

static inline tl_script_slot tl_script_slot_of(const tl_shape *shape, int field) {
    return (tl_script_slot){shape->name, shape->fields[field].name, &shape->fields[field].type};
}

// Lists and maps become plain tables. A reference to nothing is nil, but false as an item.
void tl_script_push_value(lua_State *lua, const tl_type *type, tl_value value);
void tl_script_push_item(lua_State *lua, const tl_type *type, tl_value value);

// The value lasts while `index`, and whatever this pushes for a list or map, stay on the stack.
tl_value tl_script_to_value(lua_State *lua, int index, tl_script_slot slot);
tl_value tl_script_to_item(lua_State *lua, int index, tl_script_slot slot);
tl_value tl_script_to_key(lua_State *lua, int index, tl_script_slot slot);

// Reads a table into a value for each field, none where it is left out, and leaves what they
// need on the stack. Any other key is an error unless it is among `others`, which may be NULL.
void tl_script_to_fields(lua_State *lua, int table, const tl_shape *shape,
                         const char *const *others, tl_value *values);

// ---- types.c

// Fills in a field, but for its name, from a type such as tellus.int makes. What the field points
// to is left on the stack.
void tl_script_to_field(lua_State *lua, int index, const char *shape, tl_field *field);

// ---- entity.c

typedef struct tl_script_place {
    tl_plane plane;
    double x, y;
    tl_entity entity; // if the place was given as one
} tl_script_place;

void tl_script_add_members(lua_State *lua, int kind);
bool tl_script_is_built_in(const char *member);
void tl_script_push_entity(lua_State *lua, tl_entity entity); // nil if it does not exist
bool tl_script_is_entity(lua_State *lua, int index);
tl_entity tl_script_to_entity(lua_State *lua, int index, const char *what); // one that exists

// Reads an entity, or a table of x, y and perhaps plane.
tl_script_place tl_script_to_place(lua_State *lua, int index);

// ---- collection.c

// Pushes a live view of a list or map field.
void tl_script_push_collection(lua_State *lua, tl_entity entity, int field);

// If there is such a view at `index`, pushes a plain table of what it holds.
bool tl_script_copy_collection(lua_State *lua, int index);

// ---- player.c

void tl_script_push_player(lua_State *lua, tl_player player); // nil if not present
tl_player tl_script_to_player(lua_State *lua, int index, const char *what);

// ---- Each of these adds its part to the table `tellus`, which is on top of the stack.

void tl_script_open_library(lua_State *lua);
void tl_script_open_types(lua_State *lua);
void tl_script_open_declarations(lua_State *lua);
void tl_script_open_entities(lua_State *lua);
void tl_script_open_collections(lua_State *lua);
void tl_script_open_players(lua_State *lua);
void tl_script_open_queries(lua_State *lua);
void tl_script_open_messages(lua_State *lua);

// ---- The rest: declare.c, messages.c and library.c

// The schema so far, which is made with default settings if the script gave none.
tl_schema *tl_script_schema(lua_State *lua);

// Pushes the table of arguments that a command's handler gets.
void tl_script_push_arguments(lua_State *lua, int command, const tl_value *args);

// Logs text as one printable line, cut short if it is very long.
void tl_script_log(const tl_game *game, const char *text, size_t size);

#endif
