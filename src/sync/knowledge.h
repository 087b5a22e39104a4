// What one viewer of told knows. The server's frames are written straight from this.
//
// Each key has a slot, the lowest that was free, and the state of 64 slots is a handful of masks.
// What is due goes into numbered messages, whose fates are settled in order. A slot is reused only
// when the viewer is known to have emptied it.
#ifndef TL_SYNC_KNOWLEDGE_H
#define TL_SYNC_KNOWLEDGE_H

#include "base/memory.h"
#include "base/pool.h"
#include "base/table.h"
#include "link/frame.h"

#include <tellus/told.h>

// Stamps are the caller's clock.
typedef struct tl_slot {
    uint64_t key;
    uint32_t known; // stamp of the newest acknowledged message, outside the roster
    uint32_t born;  // stamp at which the key got the slot

    // Messages still in flight from before the slot became fresh or gone, or was altered.
    uint16_t outdated[2];
} __attribute__((packed, aligned(4))) tl_slot;

typedef struct tl_slots {
    uint32_t tag[TL_PAGE_SLOTS]; // the caller's
    tl_slot at[TL_PAGE_SLOTS];
} tl_slots;

typedef struct tl_page {
    uint64_t due;     // to be sent
    uint64_t fresh;   // the viewer is not known to hold the key
    uint64_t altered; // the viewer is not known to hold the value
    uint64_t gone;    // the viewer is not known to have let go
    uint64_t used;
    uint64_t exposed; // the viewer may have heard of the slot
    uint64_t lost;    // a message about it was lost; the caller clears this

    // Of the newest acknowledged message about this page. The roster is those of its slots that
    // the caller expected to send again; they share its stamp.
    uint64_t roster;
    uint64_t message;
    uint32_t stamp;

    uint32_t in_flight;
    bool swept; // it was empty at the last doubt, and has been since
    tl_slots *slots;
    tl_blob **values; // NULL until one is not empty

    // The caller's, cleared when a slot's key goes.
    uint64_t marked;
    uint64_t owned;
    uint64_t refers;
    uint64_t recheck;

    // The caller's too.
    uint64_t parting; // gone on this very tick
    uint64_t freight; // too large for a packet, and left out of them
} tl_page;

typedef struct tl_mention {
    uint64_t message;
    uint64_t slots;
    uint64_t roster;
    uint32_t page;
    uint32_t stamp;
} tl_mention;

typedef struct tl_knowledge {
    tl_pool *pool;
    TL_ARRAY(tl_page) pages;
    TL_ARRAY(tl_mention) in_flight;
    tl_table slot_of;
    uint32_t first_open; // no page before it has a free slot
    uint32_t first_owed; // where sending should start, so that no page starves
    bool losing;         // the last message to be settled was lost
    size_t key_count;
    uint64_t viewer;
    uint64_t last_report;
} tl_knowledge;

// A viewer's knowledge, made if need be, which lasts until the viewer is forgotten; or NULL.
tl_knowledge *tl_told_knowledge(tl_told *told, uint64_t viewer);
void tl_knowledge_free(tl_knowledge *knowledge);

static inline tl_page *tl_page_of(const tl_knowledge *knowledge, uint32_t slot) {
    return &knowledge->pages.items[slot / TL_PAGE_SLOTS];
}

static inline uint64_t tl_slot_bit(uint32_t slot) {
    return TL_BIT(slot % TL_PAGE_SLOTS);
}

static inline uint64_t tl_page_held(const tl_page *page) {
    return page->used & ~page->gone;
}

// The stamp as of which the viewer is known to hold a slot that is not fresh.
static inline uint32_t tl_page_known(const tl_page *page, uint64_t bit) {
    uint32_t known = page->slots->at[bit].known;
    return page->roster & TL_BIT(bit) ? TL_MAX(page->stamp, known) : known;
}

static inline tl_bytes tl_page_value(const tl_page *page, uint64_t bit) {
    return tl_blob_bytes(page->values != NULL ? page->values[bit] : NULL);
}

// The slot of a key that is not gone, or TL_NO_SLOT.
uint32_t tl_knowledge_find(const tl_knowledge *knowledge, uint64_t key);

// Makes fresh a key that tl_knowledge_find does not. If it is only just gone, it keeps its slot.
tl_status tl_knowledge_admit(tl_knowledge *knowledge, uint64_t key, uint32_t stamp, uint32_t *slot,
                             tl_error *error);

// Alters a slot, if the bytes differ from its value. False when memory runs out.
bool tl_knowledge_set_value(tl_knowledge *knowledge, uint32_t slot, tl_bytes value);

// Says that something about a slot changed which is not part of its value here.
static inline void tl_knowledge_touch(tl_knowledge *knowledge, uint32_t slot) {
    tl_page_of(knowledge, slot)->due |= tl_slot_bit(slot);
}

void tl_knowledge_renew(tl_page *page, uint64_t slots); // makes held slots fresh again
void tl_knowledge_renew_all(tl_knowledge *knowledge);
void tl_knowledge_drop(tl_knowledge *knowledge, uint32_t slot);

// Trusts nothing: every key is fresh, and every free slot is to be emptied. Keys that come
// meanwhile need other slots, so an empty page is doubted only once, or pages would pile up.
void tl_knowledge_doubt(tl_knowledge *knowledge);

// Records that a message tells some slots of a page, once for that page. False when memory runs
// out.
bool tl_knowledge_send(tl_knowledge *knowledge, tl_mention mention);

// A held slot can also be told by a way that is sure but slow. It must be in no message from when
// it is shipped until it has landed, by when every earlier message must be settled.
void tl_knowledge_ship(tl_page *page, uint64_t bit);
void tl_knowledge_land(tl_page *page, uint64_t bit, uint32_t stamp);

// Fetches the slots that settling is likely to read.
void tl_knowledge_prefetch(const tl_knowledge *knowledge);

// Settles a message; any before it that are unsettled were lost.
void tl_knowledge_settle(tl_knowledge *knowledge, uint64_t message, bool arrived);

// The same, in the shape of a tl_fate_callback.
static inline void tl_knowledge_take_fate(void *knowledge, uint64_t message, bool arrived) {
    tl_knowledge_settle(knowledge, message, arrived);
}

#endif
