// The replica: the entities that a client holds, each in the slot that the server gave it.
#ifndef TL_CLIENT_REPLICA_H
#define TL_CLIENT_REPLICA_H

#include "link/flight.h"
#include "link/frame.h"
#include "world/act.h"
#include "world/row.h"

#include <tellus/client.h>

// An id is a slot plus one, in this many bits, below the 32 of the slot's generation.
enum {
    TL_SLOT_BITS = 21
};

// A motion or a row, and with a public row the act, as of the tick of the packet that brought it.
typedef struct tl_received {
    uint64_t tick;
    union {
        tl_motion motion;
        struct {
            tl_cell *row; // NULL where there are no fields
            tl_act *act;
        };
    };
} tl_received;

// Oldest first: the versions that the server may yet use as baselines, or drawing may need.
typedef struct tl_timeline {
    tl_received *versions;
    uint32_t count;
    uint32_t capacity;
} tl_timeline;

typedef struct tl_copy {
    const tl_plan *plan; // NULL while the slot is empty
    int kind;
    bool owned;
    uint32_t generation; // times that the slot has been emptied
    uint64_t emptied;    // the tick of the last
    tl_timeline motion;
    tl_timeline rows[2];    // public and private; the second is empty unless owned
    tl_cell *references[2]; // public and private, or NULL
} tl_copy;

// The slots of a page that one packet left moving.
typedef struct tl_roster {
    uint64_t packet;
    uint64_t tick;
    uint64_t slots;
} tl_roster;

typedef TL_ARRAY(tl_roster) tl_rosters;

typedef enum tl_happening {
    TL_ENTERED,
    TL_CHANGED,
    TL_DEPARTED, // and is still held, until tl_replica_empty
    TL_UNSEEN,   // a guess hides it
} tl_happening;

static inline bool tl_change_is_news(tl_change change) {
    return change.fields != 0 || change.pose || change.animation || change.ownership;
}

typedef struct tl_tiding {
    tl_happening what;
    uint32_t slot;
    tl_change change;
} tl_tiding;

// Set the pool's allocator, and the schema when it is known, and leave the rest zero.
typedef struct tl_replica {
    tl_pool pool;
    const tl_schema *schema;
    TL_ARRAY(tl_copy) copies;
    TL_ARRAY(tl_rosters) rosters; // by page
    uint32_t count;
    TL_ARRAY(tl_tiding) tidings; // of the last packet
    tl_writer scratch;
} tl_replica;

void tl_replica_free(tl_replica *replica);

// Applies a packet's sections, and lists its tidings. If it ends in a trailer, gives that.
tl_status tl_replica_read(tl_replica *replica, tl_reader *reader, const tl_header *header,
                          tl_trailer *trailer, tl_error *error);

// Applies the steady motions, from the tick before, of some slots of a page, until one is out of
// the ordinary. Returns those that it did, which are still moving. There must be room for tidings.
uint64_t tl_replica_read_ordinary(tl_replica *replica, tl_reader *reader, uint64_t tick,
                                  uint32_t page, uint64_t slots);

// Applies an entity that came by itself, and adds its tiding to the list.
tl_status tl_replica_read_freight(tl_replica *replica, tl_reader *reader, tl_error *error);

// Makes sure that a slot exists. False when memory runs out.
bool tl_replica_reach(tl_replica *replica, uint32_t slot);
void tl_replica_empty(tl_replica *replica, uint32_t slot, uint64_t tick);
tl_status tl_replica_digest(tl_replica *replica, uint64_t *digest, tl_error *error);

// The id of whatever is in a slot that exists, or comes to it next.
tl_entity tl_replica_id(const tl_replica *replica, uint32_t slot);
uint32_t tl_replica_slot(tl_entity entity);
const tl_copy *tl_replica_find(const tl_replica *replica, tl_entity entity); // or NULL

// The newest row of a part, or NULL.
const tl_cell *tl_copy_row(const tl_copy *copy, int part);

// The newest act, or NULL.
tl_act *tl_copy_act(const tl_copy *copy);

// Where it is, or where the step that it follows will leave it. It must have a motion.
const int32_t *tl_copy_end(const tl_copy *copy);

// For naming entities in what was written on some tick. A slot emptied on or after it means none.
typedef struct tl_moment {
    tl_replica *replica;
    uint64_t tick;
} tl_moment;

tl_naming tl_moment_naming(tl_moment *moment);

static inline const tl_received *tl_timeline_newest(const tl_timeline *timeline) {
    return timeline->count > 0 ? &timeline->versions[timeline->count - 1] : NULL;
}

// The newest version from no later than a tick, or NULL.
const tl_received *tl_timeline_at(const tl_timeline *timeline, uint64_t tick);

// Adds a version, and may forget those that had been replaced by `horizon`. `part` is that of the
// rows, which the timeline owns, or NULL for motions. False when memory runs out.
bool tl_timeline_add(tl_timeline *timeline, tl_pool *pool, const tl_part *part, tl_received version,
                     uint64_t horizon);
void tl_timeline_free(tl_timeline *timeline, tl_pool *pool, const tl_part *part);

#endif
