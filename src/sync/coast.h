// Coasting. In a crowd, whole frames are alike: the same entities move on, and nothing else
// happens. While a viewer's frames are only that, and can be copied from another's, its pages are
// left alone, and its knowledge has one mention for each packet. Whatever would read or change the
// state of a page ends the coast first, and finds all as if each frame had been written in full.
#ifndef TL_SYNC_COAST_H
#define TL_SYNC_COAST_H

#include "sync/knowledge.h"

enum {
    TL_COAST_OWNED = 3 // movers of its own with which a viewer can coast
};

// All zero is not coasting.
typedef struct tl_coast {
    uint64_t view;    // a hash of the pages that have movers
    uint64_t message; // the newest that has arrived, which is the basis of those pages
    uint32_t stamp;   // its
    uint32_t owed;    // the stamp of a tick whose moves are yet to be made due, or 0
    uint32_t movers;
    uint32_t pages; // that have any
    uint32_t owned_count;
    uint32_t owned[TL_COAST_OWNED]; // their tags
} tl_coast;

// A frame that can be coasted on, where its sections lie in an outbox.
typedef struct tl_wake {
    uint64_t view;
    uint64_t tick;
    uint32_t age;
    size_t start, end;
} tl_wake;

static inline bool tl_is_coasting(const tl_coast *coast) {
    return coast->pages != 0;
}

// Begins, if all that is in flight has only told of movers moving on, and `basis` is the last
// message to have arrived for every page that has any.
void tl_coast_begin(tl_coast *coast, tl_knowledge *knowledge, uint64_t basis);

// Records that a message tells of the moves that are owed. False when memory runs out.
bool tl_coast_send(tl_coast *coast, tl_knowledge *knowledge, uint64_t message);

// As tl_knowledge_settle, whether or not it is coasting.
void tl_coast_settle(tl_coast *coast, tl_knowledge *knowledge, uint64_t message, bool arrived);

void tl_coast_end(tl_coast *coast, tl_knowledge *knowledge); // if it is coasting

#endif
