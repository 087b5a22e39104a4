// Plain data from the inside. Each table has one owner: its holder, or an entry of another table.
#ifndef TL_WORLD_DATA_H
#define TL_WORLD_DATA_H

#include "base/table.h"
#include "world/tree.h"

// With this tag a binding passes on what cannot be stored, so that the error names its place.
// The text says what is wrong.
#define TL_DATUM_UNFIT ((tl_datum_tag)(TL_DATUM_PAIRS + 1))

typedef enum tl_holder_tag {
    TL_HELD_BY_WORLD,
    TL_HELD_BY_ENTITY,
    TL_HELD_BY_PLAYER,
    TL_HELD_BY_TIMER,
    TL_HELD_AS_SEEN,   // an entity's rules of showing
    TL_HELD_AS_SEEING, // a player's
    TL_HELD_BY_REQUEST,
    TL_HELD_BY_MESSAGE, // while it is packed or read, which is no state
    TL_HOLDER_TAGS,
} tl_holder_tag;

typedef struct tl_holder {
    tl_holder_tag tag;
    uint64_t id;
} tl_holder;

typedef struct tl_data_table {
    tl_entry *entries;
    const tl_entry *place; // the entry that owns it; NULL for a holder's own
    tl_holder holder;
    uint32_t parent;     // the table of that entry; or one more than the next spare table
    uint32_t generation; // the high half of its handle: odd while in use
    uint32_t depth;
} tl_data_table;

// All zero but for the limit is empty.
typedef struct tl_data_heap {
    TL_ARRAY(tl_data_table) tables;
    uint32_t spare;                    // one more than a table, or 0
    tl_table table_of[TL_HOLDER_TAGS]; // by id. One is made when first asked for, which is no state

    // In nominal bytes, which are the same on every platform.
    uint64_t limit;
    uint64_t weight; // with what the undo log holds
    uint64_t work;   // made since a binding last charged it to its script
} tl_data_heap;

enum {
    TL_DATA_VALUE_WEIGHT = 64
};

// The holder must exist.
tl_data tl_data_of(tl_world *world, tl_holder holder, tl_error *error);

// The same, but zero if the table was never asked for.
tl_data tl_data_find(const tl_world *world, tl_holder holder);

// As tl_data_assign, but `table`, a holder's own, is replaced by another and keeps what it held.
tl_status tl_data_replace(tl_world *world, tl_data table, tl_datum contents, tl_error *error);

// Removes a key that a holder's own table has, past undoing.
void tl_data_erase(tl_world *world, tl_holder holder, tl_datum key);

// For a holder that is gone for good.
void tl_data_forget(tl_world *world, tl_holder holder);

void tl_data_destroy(tl_world *world);
uint64_t tl_data_hash(const tl_world *world); // zero while there is none

// Such as `hero.data.quests[2]`, cut short enough to leave room for a message.
typedef struct tl_data_place {
    char text[128];
} tl_data_place;

// `index` is the low half of a handle. The key may be none.
tl_data_place tl_data_place_of(const tl_world *world, uint32_t index, tl_datum key);

#endif
