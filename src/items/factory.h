// A factory from the inside.
//
// Two things here are no state, and so are neither saved nor undone: who is awake, and which
// districts are to be linked again. Too much of either changes nothing but the time taken.
#ifndef TL_ITEMS_FACTORY_H
#define TL_ITEMS_FACTORY_H

#include <tellus/handler.h>
#include <tellus/system.h>

enum {
    TL_DISTRICT = 32,      // tiles across
    TL_MAX_TILE = 1 << 22, // from the origin, so that positions fit in 32 bits
    TL_AGENDA_STEPS = 256, // whoever is due later than this is woken on the way
    TL_HALF_TILE = TL_TILE / 2,
};

typedef struct tl_unit tl_unit;
typedef struct tl_line tl_line;

// The ports of those who wait for one sort of change in one place.
typedef struct tl_bell {
    struct tl_portal *first;
} tl_bell;

// A port of one structure, and what lies there.
typedef struct tl_portal {
    tl_unit *other;
    tl_bell *bell; // on which it waits, or NULL
    struct tl_portal *next;
    uint32_t slot;      // its own structure's
    int16_t at_x, at_y; // relative to `other`
} tl_portal;

// A stretch of a line that lies in one structure.
typedef struct tl_piece {
    tl_unit *unit;
    tl_line *line; // NULL until its district has been linked
    uint16_t start, length;
    bool laid; // scratch, while lines are laid
} tl_piece;

// A structure, with its ports, pieces and stacks behind it in one block.
struct tl_unit {
    tl_structure self;
    tl_bell more, room;
    uint64_t alarm;               // the last step for which it was put on the agenda
    struct tl_district *district; // of its x and y
    uint32_t slot;                // structures act in this order
    bool stale;                   // its entity's fields may be out of date
    tl_piece *pieces;
    tl_portal ports[];
};

typedef struct tl_district {
    tl_plane plane;
    int32_t x, y; // of its first tile
    uint32_t occupied;
    bool has_stale;
    uint32_t line_count;
    tl_line **lines;
    uint32_t stale[TL_DISTRICT];               // a bit for each tile where a stale one may stand
    uint32_t cells[TL_DISTRICT * TL_DISTRICT]; // a slot plus one, or zero
} tl_district;

typedef struct tl_district_entry {
    uint64_t key;
    tl_district *district;
    bool unlinked; // something in or near it has been built, removed or rotated
} tl_district_entry;

typedef struct tl_slots {
    uint32_t *items;
    size_t count, capacity;
} tl_slots;

typedef struct tl_agenda {
    uint64_t *awake; // a bit for each slot
    size_t capacity; // in words
    tl_slots due[TL_AGENDA_STEPS];
} tl_agenda;

// What follows from a type of structure.
typedef struct tl_type_facts {
    int kind;
    tl_item_set inputs; // each is all that some recipe of its category needs
} tl_type_facts;

struct tl_factory {
    tl_allocator allocator;
    tl_catalogue catalogue;
    void *storage; // of all that the catalogue points to
    tl_type_facts *facts;
    tl_item_set fuels;
    int influence; // tiles over which building one structure can matter to another
    int line_kind;

    tl_world *world;
    uint64_t now;
    uint64_t made[TL_MAX_ITEM_TYPES + 1];
    uint64_t used[TL_MAX_ITEM_TYPES + 1];

    tl_unit **units; // by slot; NULL where there is none
    size_t slot_count, slot_capacity;
    size_t first_free; // no slot before this is
    uint32_t unit_count;
    size_t line_length; // of all lines, in tiles

    tl_district_entry *districts; // by key
    size_t district_count, district_capacity;
    bool unlinked;             // some district is
    uint64_t walks, old_walks; // in search of loops: all, and those before this linking

    tl_agenda agenda;
    bool plain;
    bool stepping;
    bool meeting;      // a passive function is running
    tl_portal *asking; // through which a question is being put, or NULL
    uint64_t expected; // the step at which the structure that is acting should ask again
};

static inline tl_unit *tl_unit_of(const tl_structure *structure) {
    return (tl_unit *)structure;
}

static inline int tl_type_number(const tl_factory *factory, const tl_structure_type *type) {
    return (int)(type - factory->catalogue.types);
}

static inline const tl_item_type *tl_item_type_of(const tl_factory *factory, tl_item item) {
    return &factory->catalogue.items[item - 1];
}

// ---- support.c

#define TL_ITEMS_FAIL(error, status, ...) \
    (tl_error_set(error, status, __VA_ARGS__), (tl_status)(status))
#define TL_ITEMS_NO_MEMORY(error) TL_ITEMS_FAIL(error, TL_NO_MEMORY, "out of memory")

// Of a call that has failed without returning a status.
static inline tl_status tl_cause_of(const tl_error *error) {
    return error != NULL ? error->status : TL_NO_MEMORY;
}

void *tl_factory_allocate(const tl_factory *factory, size_t size); // zeroed, or NULL
void tl_factory_free(const tl_factory *factory, void *block);

// Makes room in an array for `wanted` things of a size. What it adds is zeroed.
bool tl_factory_reserve(const tl_factory *factory, void *items_pointer, size_t *capacity,
                        size_t wanted, size_t size);

// Leaves a note for undoing, if one is needed. False: memory has run out, and the rule will fail.
bool tl_factory_note(tl_factory *factory, const tl_remedy *remedy, const void *note, size_t size);

// ---- catalogue.c and kinds.c

tl_status tl_factory_copy_catalogue(tl_factory *factory, const tl_catalogue *given,
                                    tl_error *error);
tl_status tl_factory_declare_kinds(const tl_factory *factory, tl_schema *schema, tl_error *error);

// ---- map.c

typedef struct tl_area {
    int32_t x, y; // the least of each
    int32_t width, height;
} tl_area;

// Turns a point as a structure turns from north to a direction.
static inline tl_offset tl_turn(tl_offset point, tl_direction direction) {
    tl_offset half = direction >= TL_SOUTH ? (tl_offset){-point.x, -point.y} : point;
    return direction % 2 == 1 ? (tl_offset){-half.y, half.x} : half;
}

static inline int32_t tl_divide_down(int32_t number, int32_t divisor) {
    return number / divisor - (number % divisor < 0);
}

tl_area tl_structure_area(const tl_structure *structure);

// The reverse of tl_structure_point.
tl_offset tl_structure_relate(const tl_structure *structure, tl_offset point);

tl_district *tl_map_district(tl_factory *factory, tl_plane plane, int32_t x, int32_t y); // or NULL
void tl_map_visit(tl_factory *factory, tl_plane plane, tl_area area,
                  void (*visit)(void *context, tl_district_entry *entry), void *context);
void tl_map_drop_empty(tl_factory *factory);
void tl_map_free(tl_factory *factory);

// The structure on a tile, which is found sooner if it is in the district of one that is near.
tl_unit *tl_map_near(const tl_unit *near, int32_t x, int32_t y);

// The structure whose x and y are those of a cell of a district, or NULL.
tl_unit *tl_map_anchored(const tl_factory *factory, const tl_district *district, int cell);

// Checks that a structure may stand where it says, and makes the districts that it would need.
tl_status tl_map_prepare(tl_unit *unit, tl_error *error);
void tl_map_occupy(tl_unit *unit);
void tl_map_vacate(tl_unit *unit);

// ---- structure.c

// A structure that is in no slot and on no tile; or NULL.
tl_unit *tl_unit_create(tl_factory *factory, const tl_build *build);
bool tl_factory_reserve_slot(tl_factory *factory, size_t slot);
void tl_unit_enter(tl_unit *unit); // takes its slot and its tiles

// ---- interaction.c

void tl_unit_link_ports(tl_unit *unit);

// ---- stacks.c

static inline bool tl_stack_push(tl_stack *stack, tl_item item) {
    if (stack->count > 0 && (stack->item != item || stack->count == UINT16_MAX)) {
        return false;
    }
    *stack = (tl_stack){item, (uint16_t)(stack->count + 1)};
    return true;
}

static inline tl_item tl_stack_pop(tl_stack *stack) {
    tl_item item = stack->item;
    stack->item = --stack->count > 0 ? item : 0;
    return item;
}

// The first stack that has fewer than `limit` of an item, or else the first empty one, or NULL.
tl_stack *tl_stacks_room(tl_stack *stacks, int count, tl_item item, int limit);

// The item of the last stack that has a wanted one, or zero.
tl_item tl_stacks_offer(const tl_stack *stacks, int count, const tl_item_set *wanted);
tl_item tl_offer_by_hand(tl_structure *self, tl_contact contact, const tl_item_set *wanted);

static inline void tl_item_set_join(tl_item_set *set, const tl_item_set *other) {
    for (size_t i = 0; i < sizeof set->words / sizeof *set->words; i++) {
        set->words[i] |= other->words[i];
    }
}

static inline bool tl_item_set_is_empty(const tl_item_set *set) {
    uint64_t any = 0;
    for (size_t i = 0; i < sizeof set->words / sizeof *set->words; i++) {
        any |= set->words[i];
    }
    return any == 0;
}

// ---- agenda.c

// It acts in this step if its turn is still to come, and otherwise in the next.
static inline void tl_agenda_wake(tl_factory *factory, uint32_t slot) {
    factory->agenda.awake[slot / 64] |= UINT64_C(1) << slot % 64;
}

void tl_agenda_set(tl_factory *factory, uint32_t slot, uint64_t step);
void tl_agenda_step(tl_factory *factory);
void tl_agenda_free(tl_factory *factory);

void tl_bell_ring(tl_factory *factory, tl_bell *bell);
void tl_bell_await(tl_factory *factory, tl_bell *bell, tl_portal *port); // which may be NULL

// Takes a port off its bell, if that is quick. If not, it will be woken for nothing.
static inline void tl_bell_desert(tl_portal *port) {
    if (port->bell != NULL && port->bell->first == port) {
        port->bell->first = port->next;
        port->bell = NULL;
    }
}

static inline void tl_factory_expect(tl_factory *factory, uint64_t step) {
    factory->expected = step < factory->expected ? step : factory->expected;
}

// ---- display.c

void tl_unit_mark_stale(tl_unit *unit);
tl_status tl_factory_display(tl_factory *factory, tl_error *error);

// ---- saving.c

void tl_factory_save(const void *context, tl_saver *saver);
tl_status tl_factory_load(void *context, tl_loader *loader, tl_error *error);

#endif
