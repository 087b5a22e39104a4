// What the parts of the Lua binding share.
//
// Lua reports an error with longjmp, so nothing here holds memory of its own across a call into
// Lua: scratch space is a userdata on Lua's stack, which the collector takes back.
#ifndef TL_SCRIPT_SCRIPT_H
#define TL_SCRIPT_SCRIPT_H

#include "base/error.h"
#include "base/table.h"
#include "script/game.h"
#include "wire/bits.h"
#include "world/observer.h"

#include <tellus/items.h>
#include <tellus/timer.h>

#include <lauxlib.h>
#include <lua.h>

typedef enum tl_hook {
    TL_HOOK_START,
    TL_HOOK_JOIN,
    TL_HOOK_LEAVE,
    TL_HOOK_TICK,
    TL_HOOK_DEPART,
    TL_HOOK_ARRIVE,
    TL_HOOK_STAY,
    TL_HOOK_BOUNCE,
    TL_HOOK_COUNT,
} tl_hook;

// The binding's own tables, which live in Lua's registry.
typedef enum tl_script_store {
    TL_STORE_HOOKS,    // tl_hook -> handler
    TL_STORE_COMMANDS, // command number -> handler
    TL_STORE_TIMERS,   // name -> handler
    TL_STORE_MEMBERS,  // kind number -> name -> field number, property or method
    TL_STORE_ENTITIES, // id -> object, for as long as the script holds it
    TL_STORE_PLAYERS,  // likewise
    TL_STORE_VIEWS,    // likewise, by the handle of a table of data
    TL_STORE_FIELDS,   // likewise, the views of list and map fields
    TL_STORE_COPIES,   // see copies.c
    TL_STORE_MODULES,  // path -> what the file returned
    TL_STORE_FILES,    // a file's top level, as a function -> its path
    TL_STORE_SHARED,   // a shared file's path, and its name to Lua -> true
    TL_STORE_LOOPS,    // table -> its keys in order, while `next` goes through it
    TL_STORE_WATCHES,  // see unsaved.c

    TL_STORE_HOSTS,   // name -> origin
    TL_STORE_ORIGINS, // and back
    TL_STORE_REPLIES, // name -> handler
    TL_STORE_BACKEND, // likewise

    TL_STORE_SCENE_TYPES, // name -> start handler, or true
    TL_STORE_MESSAGES,    // name -> handler

    TL_STORE_ITEMS,           // name -> number
    TL_STORE_RECIPES,         // likewise
    TL_STORE_STRUCTURE_TYPES, // likewise
    TL_STORE_STRUCTURES,      // entity object -> object, for as long as the script holds it
    TL_STORE_ITEM_HANDLERS,   // name -> tl_handler
    TL_STORE_DUTIES,          // their functions
    TL_STORE_COUNT,
} tl_script_store;

enum {
    TL_MAX_FAILURE = 1536, // bytes
    TL_REMEMBERED_FAILURES = 64,
};

typedef struct tl_budget {
    int64_t steps; // for one handler
    int64_t steps_given;
    int64_t steps_left;
    uint64_t memory_limit; // bytes
    uint64_t memory_used;
    int collections;
    int64_t world_weight; // when the handler began
    bool glutted;         // it has added too much to that
    double (*clock)(void *context);
    double deadline;   // zero until the clock is first read, which a short handler never does
    int64_t next_look; // at the clock, when fewer steps than these are left
    bool late;
    lua_Debug builder; // the line that is building a string, if its currentline is above zero
    bool starved;      // an allocation was refused
    bool stopped;
    bool needs_server; // which is why it stopped: see stopping.c
} tl_budget;

typedef struct tl_repeat {
    uint64_t key;
    uint64_t count;
    uint64_t last; // the game's count of failures, when this one last came
} tl_repeat;

typedef struct tl_watching {
    lua_Integer count;
    lua_Integer next;  // from zero
    lua_Integer items; // of that one, compared so far
    uint32_t reported;
    const char *advice; // what ends a report, if not the advice for a game's rules
} tl_watching;

typedef struct tl_script_items {
    tl_factory *factory; // or NULL
    bool attached;
    int first_kind, end_kind;                           // the factory's
    void (*guard)(lua_State *lua, int kind, int field); // see tl_script_guard_entity
    int duty_count;
    lua_State *caller; // on whose behalf items are being moved, or NULL
    bool raised;       // a handler's error is on top of its stack
    bool meeting;      // a passive function is running
} tl_script_items;

typedef struct tl_script_rewinding {
    struct tl_rewind *rewind; // or NULL
    bool attached;

    // As tl_query_radius, by what the sender saw. A pointer, so that no client links it.
    tl_status (*find)(lua_State *lua, tl_filter filter, double x, double y, double radius,
                      tl_found *found, tl_error *error);
} tl_script_rewinding;

typedef struct tl_script_scenes {
    TL_ARRAY(tl_scene_type) types;
    uint64_t stationary[TL_MAX_SHAPES / 64]; // a bit for each kind
    lua_CFunction move_to;                   // a pointer, so that no client links it
} tl_script_scenes;

struct tl_game {
    lua_State *lua;
    tl_schema *schema; // NULL until the first declaration
    tl_world *world;   // NULL while the script declares
    void (*log)(void *context, const char *line);
    void (*log_trouble)(void *context, const char *line, bool failed);
    void *context;
    int stores[TL_STORE_COUNT];
    bool predicting; // it is a client's, and the schema and the world are not its own
    bool in_command;
    tl_error refusal; // its address is what tellus.refuse raises

    const tl_game_options *options; // while the script loads
    tl_writer bundle;
    tl_writer shared;
    tl_budget budget;
    tl_watching watching;
    tl_script_items items;
    tl_script_rewinding rewinding;
    tl_script_scenes scenes;
    bool has_loops;
    uint32_t copies;              // that the running handler has noted
    char failure[TL_MAX_FAILURE]; // the last one
    char first_failure[TL_MAX_FAILURE];
    uint64_t failures;
    tl_repeat repeats[TL_REMEMBERED_FAILURES];
};

static inline tl_game *tl_script_game(lua_State *lua) {
    return *(tl_game **)lua_getextraspace(lua);
}

static inline void tl_script_push_store(lua_State *lua, tl_script_store store) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, tl_script_game(lua)->stores[store]);
}

// ---- The sandbox. Indices are absolute.

// Runs a handler within its budget, with `argument` as light userdata at index 1. If it fails, this
// logs why, has the world undo the rule, and returns false.
bool tl_script_run(tl_game *game, tl_label label, lua_CFunction function, const void *argument);

// For a handler that may not exist: its label, or else one that no observer hears of. An observer
// keeps figures for each name, and a name may come from outside.
tl_label tl_script_label(tl_game *game, tl_script_store store, tl_label label);
tl_label tl_script_hook_label(tl_game *game, tl_hook hook, const char *name);

// Pays for work that grows with its input, a step being about one Lua instruction. Raises if the
// budget is spent.
void tl_script_charge(lua_State *lua, uint64_t steps);

// Stops a handler whose writes, with what undoing them needs, take more than the script's memory.
// tl_script_try calls it.
void tl_script_weigh_writes(lua_State *lua);

// As luaL_tolstring and luaL_len, but the same in every run.
const char *tl_script_push_text(lua_State *lua, int index);
lua_Integer tl_script_length(lua_State *lua, int index);

// Pushes a list of the table's own keys, in the order of `pairs`, and returns how many there are.
// The order of lua_next differs between runs, so let it decide nothing.
int tl_script_push_keys(lua_State *lua, int table);

// Where to look for a name. Set any of them.
typedef struct tl_script_names {
    const char *const *list; // ends with NULL
    const tl_shape *shape;   // its fields
    int table;               // its keys
    const tl_schema *schema; // its shapes of `category`
    tl_category category;
} tl_script_names;

// For the end of a message: " (did you mean 'hp'?)", which it pushes, or else "".
const char *tl_script_suggest(lua_State *lua, const char *word, tl_script_names names);

// ---- arguments.c. Indices are absolute, and `what` names the thing in a message.

// Raises an error at the script's current line.
_Noreturn void tl_script_raise(lua_State *lua, const char *format, ...) TL_PRINTF(2);
_Noreturn void tl_script_raise_type(lua_State *lua, int index, const char *what,
                                    const char *expected);
void tl_script_try(lua_State *lua, tl_status status, const tl_error *error);

// Raises unless a handler is running.
tl_world *tl_script_world(lua_State *lua);

// Raises if one is.
void tl_script_check_loading(lua_State *lua, const char *function);

// These never take a string for a number or the reverse, as Lua's own checks would.
const char *tl_script_name(lua_State *lua, int index, const char *what);
double tl_script_number(lua_State *lua, int index, const char *what);
int tl_script_count(lua_State *lua, int index, const char *what); // above zero

// A string of any bytes, which is paid for.
tl_bytes tl_script_bytes(lua_State *lua, int index, const char *what);

// The position of a name in a list that ends with NULL.
int tl_script_choice(lua_State *lua, int index, const char *what, const char *const *choices);
int tl_script_shape(lua_State *lua, int index, tl_category category);

// Checks that there is a table at `index`, with no key but those `allowed`, and puts an empty one
// there in place of nil or nothing.
void tl_script_options(lua_State *lua, int index, const char *what, const char *const *allowed);

// Pushes the table's own value for a key and returns its index, or pushes nothing and returns 0.
int tl_script_option(lua_State *lua, int table, const char *key);

// Each gives zero if the table has no such key.
double tl_script_number_option(lua_State *lua, int table, const char *key);
int tl_script_count_option(lua_State *lua, int table, const char *key);
bool tl_script_flag_option(lua_State *lua, int table, const char *key);

// Pushes zeroed memory for `count` things.
void *tl_script_scratch(lua_State *lua, size_t count, size_t size);

// Pushes the object that a weak store has for an id, or a new one for the caller to fill in.
void *tl_script_push_object(lua_State *lua, tl_script_store store, uint64_t id,
                            const char *class_name, size_t size);

// Pushes an integer if the number is whole.
void tl_script_push_number(lua_State *lua, double number);

// Sets a key of the table on top of the stack.
void tl_script_set_number(lua_State *lua, const char *key, double number);

// Pushes the method of this name, if there is one.
bool tl_script_push_method(lua_State *lua, const luaL_Reg *methods, const char *name);

// Registers a metatable that scripts cannot reach.
void tl_script_add_class(lua_State *lua, const char *name, const luaL_Reg *methods);

// Pushes a table of functions for tellus.NAME, in which a misspelt name is an error.
void tl_script_push_module(lua_State *lua, const char *name, const luaL_Reg *functions);

// ---- stopping.c: what a client cannot know. `what` is a noun, such as "math.random".

// On a client, ends the handler: what it has done so far is the guess. On a server, does nothing.
void tl_script_need_server(lua_State *lua, const char *what, ...) TL_PRINTF(2);

// Pushes a value that a client may keep in place of one that it lacks. Any use of it stops.
void tl_script_push_stand_in(lua_State *lua, const char *what);
void tl_script_stop_at_stand_in(lua_State *lua, int index); // if there is one at `index`

// ---- sharing.c

// Raises unless a client would get to the running call too.
void tl_script_check_shared(lua_State *lua, const char *command);

// Once the script has loaded, writes game->shared.
void tl_script_pack_shared(lua_State *lua);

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

// If there is a view of data or of a field at `index`, puts a plain table of what it holds there.
void tl_script_flatten(lua_State *lua, int index);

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
    tl_plane plane;         // TL_ABSENT if none has the name
    const char *plane_name; // if one was given. It lasts while the place stays on the stack
    double x, y;
    tl_entity entity; // if the place was given as one
} tl_script_place;

void tl_script_add_members(lua_State *lua, int kind);
bool tl_script_is_built_in(const char *member);
void tl_script_push_entity(lua_State *lua, tl_entity entity); // nil if it does not exist
bool tl_script_is_entity(lua_State *lua, int index);
tl_entity tl_script_living_entity(lua_State *lua, int index); // zero if it was removed
tl_entity tl_script_to_entity(lua_State *lua, int index, const char *what); // one that exists

// Raises if only the factory may write this field of the entity; or, with -1, move or remove it.
void tl_script_guard_entity(lua_State *lua, tl_entity entity, int field);

// For an entity that C has just spawned: if that is undone, its object will not follow its id.
void tl_script_note_spawn(lua_State *lua, tl_entity entity);

// Reads an entity, or a table of x, y and perhaps plane. This makes no plane.
tl_script_place tl_script_to_place(lua_State *lua, int index);

tl_plane tl_script_find_plane(lua_State *lua, const char *name); // or TL_ABSENT
tl_plane tl_script_make_plane(lua_State *lua, const char *name);

// ---- collection.c

// Pushes a live view of a list or map field.
void tl_script_push_collection(lua_State *lua, tl_entity entity, int field);

// Sets the whole field. A view that was taken before keeps what it held, and cannot be written.
void tl_script_assign_collection(lua_State *lua, tl_entity entity, int field, int index);

// If there is such a view at `index`, pushes a plain table of what it holds.
bool tl_script_copy_collection(lua_State *lua, int index);

// ---- data.c

// Pushes a live view of a table.
void tl_script_push_data(lua_State *lua, tl_data table);

// Gives back a holder's table, or raises the error if it is zero.
tl_data tl_script_require_data(lua_State *lua, tl_data table, const tl_error *error);

// The datum lasts while `index`, and whatever this pushes, stay on the stack. What cannot be
// stored is refused only when the datum is written.
tl_datum tl_script_to_datum(lua_State *lua, int index);

// Gives the holder of `table` a new one. As with any that is replaced, the old can only be read.
void tl_script_assign_data(lua_State *lua, tl_data table, int index);

// As tl_script_try, for a call that copies data, which is paid for whether or not it worked.
void tl_script_try_copy(lua_State *lua, tl_status status, const tl_error *error);

// If there is a view at `index`, puts a plain table of what it holds in its place.
void tl_script_flatten_data(lua_State *lua, int index);

// ---- copies.c

// Call it once the value at `source`, which may be 0, has been copied into the world. Copies to one
// place have the same `destination`, which is zero for a place that is new.
void tl_script_note_copy(lua_State *lua, int source, uint64_t destination);
uint64_t tl_script_destination(lua_State *lua, uint64_t holder, int key);

// Both end the notes. The first raises if one of their tables has changed since it was copied.
void tl_script_check_copies(lua_State *lua);
void tl_script_forget_copies(lua_State *lua);

// ---- step.c

void tl_script_push_step(lua_State *lua, const tl_step *step);
void tl_script_push_step_table(lua_State *lua, const tl_step *step); // a plain one

// Reads a step, notation, or a table of pairs.
void tl_script_to_step(lua_State *lua, int index, tl_step *step);

// The same, and then a table of persistent pairs, as the last arguments of a function. Either may
// be nil. A point that has only x and y gets this `z`.
void tl_script_to_update(lua_State *lua, int index, double z, tl_step *step);

// Reads "all", "persistent", "transient" or nothing.
tl_step_pairs tl_script_to_pairs(lua_State *lua, int index);

// ---- animation.c: the members of an entity that exists

void tl_script_push_animation(lua_State *lua, tl_entity entity);
void tl_script_push_newest_step(lua_State *lua, tl_entity entity);
void tl_script_push_progress(lua_State *lua, tl_entity entity);
void tl_script_assign_animation(lua_State *lua, tl_entity entity, int index);
int tl_script_entity_animate(lua_State *lua);

// ---- result.c

// The stack ends with a command's handler and the first two values that it returned.
void tl_script_reply(lua_State *lua, int command);

// Pushes a result as plain tables, in which none is false.
void tl_script_push_result(lua_State *lua, tl_value result);

// ---- timers.c

int tl_script_entity_after(lua_State *lua);
int tl_script_entity_every(lua_State *lua);
int tl_script_call_timer(lua_State *lua); // its argument is a tl_timer_call

// ---- tiles.c

uint8_t tl_script_to_tile(lua_State *lua, int index);

// ---- items.c

static inline bool tl_script_is_factory_kind(const tl_game *game, int kind) {
    return kind >= game->items.first_kind && kind < game->items.end_kind;
}

// The three stages of a reload. The second returns whether the entity was the factory's to migrate.
tl_status tl_script_inherit_factory(tl_game *heir, const tl_game *game, tl_error *error);
bool tl_script_migrate_factory_entity(tl_game *game, tl_entity entity);
tl_status tl_script_attach_factory(tl_game *game, tl_error *error);

// ---- rewind.c

// The last stage of a reload, or with no `former` of making a game.
tl_status tl_script_attach_rewind(tl_game *game, const tl_game *former, tl_error *error);

// ---- player.c

void tl_script_push_player(lua_State *lua, tl_player player);               // nil if not present
tl_player tl_script_to_player(lua_State *lua, int index, const char *what); // one who is present
tl_player tl_script_to_any_player(lua_State *lua, int index, const char *what);

// ---- Each of these adds its part to the table `tellus`, which is on top of the stack.

void tl_script_open_library(lua_State *lua);
void tl_script_open_types(lua_State *lua);
void tl_script_open_declarations(lua_State *lua);
void tl_script_open_sharing(lua_State *lua);
void tl_script_open_entities(lua_State *lua);
void tl_script_open_collections(lua_State *lua);
void tl_script_open_data(lua_State *lua);
void tl_script_open_steps(lua_State *lua);
void tl_script_open_animations(lua_State *lua);
void tl_script_open_timers(lua_State *lua);
void tl_script_open_players(lua_State *lua);
void tl_script_open_queries(lua_State *lua);
void tl_script_open_tiles(lua_State *lua);
void tl_script_open_items(lua_State *lua);
void tl_script_open_rewind(lua_State *lua);
void tl_script_open_messages(lua_State *lua);

// ---- The rest: declare.c, messages.c and library.c

// The schema so far, which is made with default settings if the script gave none.
tl_schema *tl_script_schema(lua_State *lua);

// Reads a table of fields. What the shape points to, but for its name, is left on the stack.
tl_shape tl_script_to_shape(lua_State *lua, int table, tl_category category, const char *name);

// Pushes the table of arguments that a command's handler gets.
void tl_script_push_arguments(lua_State *lua, int command, const tl_value *args);

// Whether a table has no metatable of the script's. The arguments of a command are plain.
bool tl_script_is_plain(lua_State *lua, int table);

// Each logs text as one printable line, cut short if it is very long. The first is a warning.
void tl_script_log(const tl_game *game, const char *text, size_t size);
void tl_script_log_error(const tl_game *game, const char *text);

// ---- bundle.c: each script as it is loaded. If memory runs out, the bundle's writer fails.

void tl_bundle_begin(tl_game *game, const tl_game_options *options);
void tl_bundle_add(tl_game *game, const char *path, tl_bytes source);

#endif
