// What one viewer of told knows. The server's frames are written straight from this.
//
// Each thing that it is told of has a slot, the lowest that was free, and the state of 64 slots is
// a handful of masks. Which slot a thing has is for the caller to remember. What is due goes into
// numbered messages, whose fates are settled in order. A slot is reused only when the viewer is
// known to have emptied it.
#ifndef TL_SYNC_KNOWLEDGE_H
#define TL_SYNC_KNOWLEDGE_H

#include "base/memory.h"
#include "base/pool.h"
#include "link/frame.h"

#include <tellus/told.h>

// Stamps are the caller's clock.
typedef struct tl_slot {
    uint32_t born;  // stamp at which the thing got the slot
    uint32_t known; // stamp as of which the viewer holds it, while it is behind

    // Messages still in flight from before the slot became fresh or gone, or was altered.
    uint8_t outdated[2];
} __attribute__((packed, aligned(2))) tl_slot;

typedef struct tl_slots {
    uint32_t tag[TL_PAGE_SLOTS]; // the caller's
    tl_slot at[TL_PAGE_SLOTS];
} tl_slots;

typedef struct tl_page {
    uint64_t due;     // to be sent
    uint64_t fresh;   // the viewer is not known to hold the thing
    uint64_t altered; // the viewer is not known to hold the value
    uint64_t gone;    // the viewer is not known to have let go
    uint64_t behind;  // news of it has been lost or held back, so that it has a stamp of its own
    uint64_t used;
    uint64_t exposed;  // the viewer may have heard of the slot
    uint64_t outdated; // it has a count above zero

    // Of the newest acknowledged message about this page. The roster is those of its slots that
    // the caller expected to send again.
    uint64_t roster;
    uint64_t message;
    uint32_t stamp;

    uint32_t known; // stamp as of which the viewer holds the slots that are not fresh or behind
    uint32_t in_flight;
    bool swept; // it was empty at the last doubt, and has been since
    tl_slots *slots;

    // The caller's.
    uint64_t cast;
    uint64_t freight; // too large for a packet, and left out of them

    // The caller's too, and cleared when a slot's thing goes.
    uint64_t moving; // due on every tick
    uint64_t owned;
    uint64_t refers;
    uint64_t recheck;

    uint64_t lost;    // a message about it was lost; the caller clears this
    tl_blob **values; // NULL until one is not empty
} tl_page;

typedef struct tl_mention {
    uint64_t message;
    uint64_t slots;
    uint64_t roster;
    uint64_t withheld; // slots that had news, and were left out
    uint32_t page;
    uint32_t stamp;
} tl_mention;

// Set the pool, and leave the rest zero.
typedef struct tl_knowledge {
    tl_pool *pool;
    TL_ARRAY(tl_page) pages;
    TL_ARRAY(tl_mention) in_flight;
    uint32_t first_open; // no page before it has a free slot
    uint32_t first_owed; // where sending should start, so that no page starves
    uint32_t held_count;
    bool losing; // the last message to be settled was lost
} tl_knowledge;

void tl_knowledge_free(tl_knowledge *knowledge); // which leaves it as new

static inline tl_page *tl_page_of(const tl_knowledge *knowledge, uint32_t slot) {
    return &knowledge->pages.items[slot / TL_PAGE_SLOTS];
}

static inline uint32_t *tl_tag_of(const tl_knowledge *knowledge, uint32_t slot) {
    return &tl_page_of(knowledge, slot)->slots->tag[slot % TL_PAGE_SLOTS];
}

static inline uint64_t tl_slot_bit(uint32_t slot) {
    return TL_BIT(slot % TL_PAGE_SLOTS);
}

static inline uint64_t tl_page_held(const tl_page *page) {
    return page->used & ~page->gone;
}

// The stamp as of which the viewer is known to hold a slot that is not fresh.
static inline uint32_t tl_page_known(const tl_page *page, uint64_t bit) {
    return page->behind & TL_BIT(bit) ? page->slots->at[bit].known : page->known;
}

static inline tl_bytes tl_page_value(const tl_page *page, uint64_t bit) {
    return tl_blob_bytes(page->values != NULL ? page->values[bit] : NULL);
}

// Comes before the news of a stamp. A page that has nothing outstanding is known as of the last,
// and what is moving is due.
void tl_knowledge_begin_tick(tl_knowledge *knowledge, uint32_t stamp);

// Gives a new thing a slot, which is fresh.
tl_status tl_knowledge_admit(tl_knowledge *knowledge, uint32_t stamp, uint32_t *slot,
                             tl_error *error);

// The slot that would be given next, or TL_NO_SLOT if it is on a page that is yet to be made.
uint32_t tl_knowledge_next_free(tl_knowledge *knowledge);

// Makes fresh again the slot of a thing that is only just gone.
void tl_knowledge_readmit(tl_knowledge *knowledge, uint32_t slot);

// Alters a slot, if the bytes differ from its value. False when memory runs out.
bool tl_knowledge_set_value(tl_knowledge *knowledge, uint32_t slot, tl_bytes value);

// Says that something about a slot changed which is not part of its value here.
static inline void tl_knowledge_touch(tl_knowledge *knowledge, uint32_t slot) {
    tl_page_of(knowledge, slot)->due |= tl_slot_bit(slot);
}

void tl_knowledge_renew(tl_page *page, uint64_t slots); // makes held slots fresh again
void tl_knowledge_renew_all(tl_knowledge *knowledge);
void tl_knowledge_drop(tl_knowledge *knowledge, uint32_t slot);

// Trusts nothing: every held slot is fresh, and every free one is to be emptied. Things that come
// meanwhile need other slots, so an empty page is doubted only once, or pages would pile up.
void tl_knowledge_doubt(tl_knowledge *knowledge);

// Records that a message tells some slots of a page, once for that page. It withholds all else that
// is due. False when memory runs out.
static inline bool tl_knowledge_send(tl_knowledge *knowledge, tl_mention mention) {
    tl_page *page = &knowledge->pages.items[mention.page];
    mention.withheld = (page->due | page->freight) & ~mention.slots;
    if (!TL_PUSH(&knowledge->pool->allocator, &knowledge->in_flight, mention)) {
        return false;
    }
    page->due &= ~mention.slots;
    page->exposed |= mention.slots;
    page->in_flight++;
    return true;
}

// A held slot can also be told by a way that is sure but slow. It must be in no message from when
// it is shipped until it has landed, by when every earlier message must be settled.
void tl_knowledge_ship(tl_page *page, uint64_t bit);
void tl_knowledge_land(tl_page *page, uint64_t bit, uint32_t stamp);

// Settles a message; any before it that are unsettled were lost.
void tl_knowledge_settle(tl_knowledge *knowledge, uint64_t message, bool arrived);

#endif
