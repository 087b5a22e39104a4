// Factories: items that move between structures on tiles of one metre, with y down. A factory is a
// native system, so it is deterministic, undone with a failed rule, saved and replayed.
// handler.h has the interface that each kind of structure implements.
#ifndef TELLUS_ITEMS_H
#define TELLUS_ITEMS_H

#include <tellus/world.h>

TL_BEGIN_API

enum {
    TL_FACTORY_RATE = 60, // steps a second, which the world's tick rate must divide
    TL_TILE = 256,        // positions
    TL_ITEM_LENGTH = 64,

    TL_MAX_ITEM_TYPES = 511,
    TL_MAX_RECIPES = 4095,
    TL_MAX_STRUCTURE_TYPES = 1024,
    TL_MAX_STRUCTURES = 1 << 24,
    TL_MAX_INGREDIENTS = 6,
    TL_MAX_PRODUCTS = 2,
    TL_MAX_STACK = 10000, // items in one
    TL_MAX_STACKS = 128,  // in one structure
    TL_MAX_PORTS = 8,
    TL_MAX_FOOTPRINT = 9, // tiles across
    TL_MAX_REACH = 16,    // tiles, of a tunnel, an arm or a port
};

// Both count from 1, in the order of the catalogue. Zero is none.
typedef uint16_t tl_item;
typedef uint16_t tl_recipe;

typedef enum tl_direction {
    TL_NORTH = 0, // towards -y
    TL_EAST,
    TL_SOUTH,
    TL_WEST,
} tl_direction;

typedef enum tl_side {
    TL_EITHER = 0,
    TL_LEFT,
    TL_RIGHT,
} tl_side;

// In positions. Relative to a structure, it is from its centre as it faces north.
typedef struct tl_offset {
    int32_t x, y;
} tl_offset;

typedef struct tl_stack {
    tl_item item; // zero exactly when `count` is
    uint16_t count;
} tl_stack;

// How many there are of each item.
typedef struct tl_stock {
    uint32_t counts[TL_MAX_ITEM_TYPES + 1];
} tl_stock;

// ---- What a game declares. A name is any UTF-8 of up to TL_MAX_NAME bytes, but "none".

typedef struct tl_item_type {
    const char *name;
    int stack;    // the most in one stack; 100
    int64_t fuel; // joules that burning one gives
    uint8_t tile; // of the plane's tile grid, on which drills mine this; 0 for none
} tl_item_type;

typedef struct tl_recipe_type {
    const char *name;
    const char *category; // "crafting"
    double seconds;       // at speed 1

    // Each ends at its first empty stack.
    tl_stack ingredients[TL_MAX_INGREDIENTS];
    tl_stack products[TL_MAX_PRODUCTS];
} tl_recipe_type;

// docs/factories.md says which figures each handler takes.
typedef struct tl_structure_type {
    const char *name;
    const struct tl_handler *handler;
    int width, height; // in tiles, facing north; the handler's usual ones
    double speed;      // of a belt, in positions a step; of a drill, in ore a second; of crafting
    int cycle;         // steps that an arm takes, there and back
    int reach;         // in tiles
    int64_t power;     // watts of fuel that it burns; with none, it just runs
    const char *category; // of the recipes that it makes
    int stacks;

    // The points at which it places and takes.
    tl_offset ports[TL_MAX_PORTS];
    int port_count;
} tl_structure_type;

typedef struct tl_catalogue {
    const tl_item_type *items; // item 1 comes first
    const tl_recipe_type *recipes;
    const tl_structure_type *types;
    int item_count;
    int recipe_count;
    int type_count;
} tl_catalogue;

// Each gives zero, or NULL, if there is none of that name.
tl_item tl_catalogue_item(const tl_catalogue *catalogue, const char *name);
tl_recipe tl_catalogue_recipe(const tl_catalogue *catalogue, const char *name);
const tl_structure_type *tl_catalogue_type(const tl_catalogue *catalogue, const char *name);

// ---- The factory

typedef struct tl_factory tl_factory;

// Copies a catalogue, whose handlers must outlive the factory. Adds to the schema the kind "line",
// and a kind for each handler in use. After a failure the schema may have some of them.
tl_factory *tl_factory_create(const tl_catalogue *catalogue, tl_schema *schema,
                              const tl_allocator *allocator, tl_error *error);

// Do so after its world, or once another factory has taken its place there.
void tl_factory_destroy(tl_factory *factory);

// Between ticks, makes it the factory of a world of that schema, in place of any other.
tl_status tl_factory_attach(tl_factory *factory, tl_world *world, tl_error *error);

// Gives a new factory all that another has, matching items, recipes and types by name. It fails if
// one that is in use is gone or no longer fits, and `heir` is then fit only to be destroyed.
tl_status tl_factory_inherit(tl_factory *heir, const tl_factory *factory, tl_error *error);

// The factory's own copy, with its defaults filled in.
const tl_catalogue *tl_factory_catalogue(const tl_factory *factory);

// Has every structure visited, every neighbour looked up and every item moved, at each step.
// The results are the same, which is what this is for.
void tl_factory_set_plain(tl_factory *factory, bool plain);

uint64_t tl_factory_now(const tl_factory *factory); // in steps
uint32_t tl_factory_structure_count(const tl_factory *factory);

// Since the world began. Made: mined, crafted or from a source. Used: crafted with, burnt or sunk.
uint64_t tl_factory_made(const tl_factory *factory, tl_item item);
uint64_t tl_factory_used(const tl_factory *factory, tl_item item);

// ---- Structures

// What a builder chooses. A handler ignores what it has no use for.
typedef struct tl_setup {
    tl_recipe recipe;      // an assembler's
    tl_item item;          // a splitter's or arm's filter, a drill's ore, or what a source gives
    tl_item right_item;    // what a source gives the right lane, if not the same
    tl_side input, output; // a splitter's priorities. What passes its filter goes to `output`
    bool exit;             // a tunnel's way out
} tl_setup;

typedef enum tl_activity {
    TL_IDLE = 0, // it lacks a recipe or ingredients
    TL_WORKING,
    TL_UNFUELLED,
    TL_BLOCKED, // what it has made is not taken away
} tl_activity;

// It stays where it is until it is removed. Only its handler writes to it, and only from `activity`
// on; all that is saved, hashed and undone with the rest.
typedef struct tl_structure {
    tl_factory *factory;
    const tl_structure_type *type;
    tl_entity entity; // at its centre, and the factory's to move and remove
    tl_plane plane;
    int32_t x, y;           // its tile of least x and y
    tl_direction direction; // in which items go
    tl_setup setup;

    tl_activity activity;
    uint64_t began, due; // the steps between which it does its present work
    int64_t numbers[2];
    tl_stack *stacks; // as many as its type has
} tl_structure;

typedef struct tl_build {
    const tl_structure_type *type; // of the factory's catalogue
    tl_plane plane;
    int32_t x, y;
    tl_direction direction;
    tl_setup setup;
} tl_build;

// Returns the structure, or NULL. TL_REFUSED: a tile is occupied, or the handler objects, in words
// fit for a player. A belt takes items from the next tick on.
tl_structure *tl_structure_build(tl_factory *factory, const tl_build *build, tl_error *error);

// All that it held is added to `spill`.
tl_status tl_structure_remove(tl_structure *structure, tl_stock *spill, tl_error *error);

// It keeps `x` and `y`, and what it holds. TL_REFUSED: it would cover another.
tl_status tl_structure_rotate(tl_structure *structure, tl_direction direction, tl_error *error);

// With another recipe, all that it held is added to `spill`.
tl_status tl_structure_configure(tl_structure *structure, tl_setup setup, tl_stock *spill,
                                 tl_error *error);

// Adds what it holds to `stock`.
void tl_structure_count(const tl_structure *structure, tl_stock *stock);

// By hand. Each returns how many went, of at most `count`.
uint32_t tl_structure_insert(tl_structure *structure, tl_item item, uint32_t count);
uint32_t tl_structure_extract(tl_structure *structure, tl_item item, uint32_t count);

// Each gives NULL where there is none. The last starts a walk of them all from NULL.
tl_structure *tl_factory_at(const tl_factory *factory, tl_plane plane, int32_t x, int32_t y);
tl_structure *tl_factory_find(const tl_factory *factory, tl_entity entity);
tl_structure *tl_factory_next(const tl_factory *factory, const tl_structure *previous);

// ---- For a client: where the items are on an entity of the kind "line".

typedef struct tl_rider {
    tl_item item;
    double position; // of its front edge, from the line's start
} tl_rider;

// Lists a lane's items as of a tick, front first, from the value of each of the entity's fields.
// Returns how many there are, which may be more than `capacity`.
uint32_t tl_line_read(const tl_value *fields, tl_side lane, int tick_rate, double tick,
                      tl_rider *riders, uint32_t capacity);

TL_END_API

#endif
