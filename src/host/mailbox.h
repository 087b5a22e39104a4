// A queue of notes from one thread to another. They are written and read with no lock, and change
// hands in batches, so that a tick's packets cost one lock and one wake-up. See docs/queue.md.
#ifndef TL_HOST_MAILBOX_H
#define TL_HOST_MAILBOX_H

#include "base/memory.h"

#include <uv.h>

typedef struct tl_note {
    uint16_t type;
    uint16_t detail;
    uint64_t subject;
    tl_bytes body; // copied; it is not aligned
    tl_bytes head; // optional: it is read as the start of the body
} tl_note;

typedef TL_ARRAY(uint8_t) tl_notes; // end to end

typedef struct tl_mailbox {
    tl_notes written; // the writer's
    tl_notes taken;   // the reader's
    size_t read;      // bytes of those

    uv_mutex_t mutex; // for the rest
    tl_notes posted;
    bool closed;
} tl_mailbox;

// After success, tl_mailbox_free is owed.
tl_status tl_mailbox_start(tl_mailbox *mailbox, tl_error *error);
void tl_mailbox_free(tl_mailbox *mailbox);

// ---- For the writer, who must see to it that the reader wakes

// False when memory runs out.
bool tl_mailbox_write(tl_mailbox *mailbox, tl_note note);

// Hands over all that has been written. False if there is nothing, or if it is left to a later call
// for want of memory.
bool tl_mailbox_post(tl_mailbox *mailbox);

// The bytes that have been written, and not yet taken.
size_t tl_mailbox_backlog(tl_mailbox *mailbox);

// Posts for the last time.
void tl_mailbox_close(tl_mailbox *mailbox);

// ---- For the reader

// Takes all that has been posted, in place of the last batch. False if no more will follow it.
bool tl_mailbox_take(tl_mailbox *mailbox);

// The next note of the batch. Its body lasts until the next take.
bool tl_mailbox_read(tl_mailbox *mailbox, tl_note *note);

#endif
