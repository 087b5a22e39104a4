// Item handlers. Each kind of structure implements this one interface, in positions relative to
// itself, and neither the factory nor any other kind knows of it.
//
// A structure sleeps until it is due, or until something changes for which it was refused. It may
// also be woken for nothing, as every structure is after loading, and must then do nothing. So all
// that a handler decides must follow from its structure, its setup and its neighbours' answers.
#ifndef TELLUS_HANDLER_H
#define TELLUS_HANDLER_H

#include <tellus/items.h>

TL_BEGIN_API

#define TL_NEVER UINT64_MAX

// What sort of thing places or takes.
typedef enum tl_agent {
    TL_BY_HAND = 0,
    TL_BY_BELT,
    TL_BY_ARM,
    TL_BY_DRILL,
} tl_agent;

typedef struct tl_contact {
    tl_offset at; // relative to the structure that is asked
    tl_agent by;
} tl_contact;

typedef struct tl_item_set {
    uint64_t words[(TL_MAX_ITEM_TYPES + 1) / 64];
} tl_item_set;

static inline void tl_item_set_add(tl_item_set *set, tl_item item) {
    set->words[item / 64] |= UINT64_C(1) << item % 64;
}

static inline bool tl_item_set_has(const tl_item_set *set, tl_item item) {
    return (set->words[item / 64] >> item % 64 & 1) != 0;
}

tl_item_set tl_every_item(void);

// Any function may be NULL.
typedef struct tl_handler {
    const char *name; // of its entities' kind
    void *context;
    tl_agent agent; // what it places and takes as
    bool uses_up;   // what it accepts, so that is no news to those whom it offered nothing

    // The kind has the field "type", and then these. An enum with no names, whose `kind` is "item"
    // or "recipe", stands for "none" and those of the catalogue.
    const tl_field *fields;
    int field_count;

    // Checks a type's figures, and fills in those that follow from them, such as its ports.
    tl_status (*prepare)(tl_structure_type *type, const tl_catalogue *catalogue, tl_error *error);

    // Checks a structure that has just been built or given a setup, which it may complete.
    tl_status (*set_up)(tl_structure *self, tl_error *error);

    // ---- Passive. The first three change nothing.

    // Adds what an arm should fetch for it. NULL: every item.
    void (*wants)(tl_structure *self, tl_contact contact, tl_item_set *wanted);

    // Would it take this item here, now? NULL: never.
    bool (*accepts)(tl_structure *self, tl_contact contact, tl_item item);

    // The wanted item that it would give up from here, or zero. NULL: none.
    tl_item (*offer)(tl_structure *self, tl_contact contact, const tl_item_set *wanted);

    // Takes an item that it accepts, or gives up one that it offered. If either returns false it
    // has changed nothing, and the item stays where it was. NULL: to or from any of its stacks.
    bool (*accept)(tl_structure *self, tl_contact contact, tl_item item);
    bool (*give)(tl_structure *self, tl_contact contact, tl_item item);

    // ---- Active

    // Does this step's work. Returns the step at which it is next due, or TL_NEVER.
    uint64_t (*act)(tl_structure *self);

    // Gives a value for each of its fields, or leaves none for those that it does not keep.
    // This is called at the end of a tick, if the structure has changed and a player is near.
    // `values` has room after those for TL_MAX_STACKS pairs, from which to make lists and maps.
    void (*show)(const tl_structure *self, tl_value *values);

    const struct tl_track_handler *track; // private: of belts, tunnels and splitters
} tl_handler;

// "belt", "tunnel", "splitter", "arm", "drill", "furnace", "assembler", "chest", "source" or
// "sink"; or else NULL.
const tl_handler *tl_handler_named(const char *name);

// ---- Interactions. The other party is woken by a change, unless it is TL_WORKING and not yet due.
// Whoever is refused is woken when it is worth asking again. Within a passive function, each of
// these does nothing.

// Places one item from a stack at a port, and puts it back if it is refused.
bool tl_structure_place(tl_structure *self, int port, tl_stack *from);

// Takes one wanted item from a port into a stack, which has room for it.
bool tl_structure_take(tl_structure *self, int port, const tl_item_set *wanted, tl_stack *into);

// What the structure at a port wants; nothing, if there is none.
tl_item_set tl_structure_ask(tl_structure *self, int port);

// The same two for what is no structure, at a point of the plane in positions.
bool tl_factory_place(tl_factory *factory, tl_plane plane, tl_offset at, tl_agent by, tl_item item);
tl_item tl_factory_take(tl_factory *factory, tl_plane plane, tl_offset at, tl_agent by,
                        const tl_item_set *wanted);

// The point of the plane for one that is relative to a structure.
tl_offset tl_structure_point(const tl_structure *self, tl_offset at);

// ---- For a handler's own use

typedef enum tl_tidings {
    TL_HAS_MORE = 1, // wakes those whom it offered nothing
    TL_HAS_ROOM = 2, // wakes those whom it refused, and those who asked what it wants
    TL_LOOKS_NEW = 4,
    TL_HAS_WORK = 8, // wakes the structure itself
} tl_tidings;

// Tells of a change that was no interaction. `tidings` is any of the above, or-ed together.
void tl_structure_announce(tl_structure *self, int tidings);

// In a passive function whose answer may change with no news: whoever is asking will be woken at
// that step. One that depends on more than the factory always says the next step.
void tl_structure_expect(tl_structure *self, uint64_t step);

// Call it before writing to a structure in a transaction that the handler began itself. False:
// memory has run out, and the running rule has been made to fail.
bool tl_structure_touch(tl_structure *self);

// The stack that an item would go to: one that has some and room for more, or else an empty one.
tl_stack *tl_structure_room(const tl_structure *self, tl_item item); // or NULL

// One item into the stack that has room for it, or out of the last that has it. They are what
// `accept` and `give` do when they are NULL, for a handler that does more besides.
bool tl_structure_store(tl_structure *self, tl_item item);
bool tl_structure_release(tl_structure *self, tl_item item);

// These bring items into being in a stack that has room, or end some of a stack's. They count them,
// and announce that there is more, or room.
void tl_structure_produce(tl_structure *self, tl_stack *stack, tl_item item, int count);
void tl_structure_consume(tl_structure *self, tl_stack *stack, int count);

TL_END_API

#endif
