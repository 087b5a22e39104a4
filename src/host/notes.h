// All that passes between a scene's thread and the porter's, which serves the sockets.
//
//   sockets <-> connections  -- inbox -->  reception <-> tl_server
//                           <-- outbox --
//
// The subject of a note is a line: one client's connection, or one order. The
// porter numbers them, and each side ignores a note about one that it no longer has.
#ifndef TL_HOST_NOTES_H
#define TL_HOST_NOTES_H

#include "host/loop.h"
#include "host/mailbox.h"

#include <string.h>

// Never zero, and never reused. Its low half is a slot, which one line has at a time.
typedef uint64_t tl_line_id;

static inline uint32_t tl_line_slot(tl_line_id line) {
    return (uint32_t)line;
}

typedef enum tl_note_type {
    TL_NOTE_PACKET, // either way; to the scene, with the low bits of its time in ms as the detail

    // To the scene. It is woken for the first two, and otherwise looks before each tick.
    TL_NOTE_ARRIVED, // with a good token: its tl_identity, and the detail "reliable"
    TL_NOTE_ORDER,   // see order.h
    TL_NOTE_ENDED,   // the last of any line that arrived, with the detail "it may well be back"
    TL_NOTE_SENT,    // the answer to TL_NOTE_TICKED: its tl_tick_times, complete

    // To the porter. Reasons are text.
    TL_NOTE_ADMITTED,
    TL_NOTE_REFUSED, // a reason, and the detail of a tl_status
    TL_NOTE_DROPPED, // a reason, and the detail "superseded"
    TL_NOTE_ANSWER,  // to an order: the whole response
    TL_NOTE_SHARING, // the detail "the game has shared scripts"
    TL_NOTE_TICKED,  // after a tick's output: its tl_tick_times, and the detail "the disk is late"
} tl_note_type;

// In nanoseconds on the clock of uv_hrtime.
typedef struct tl_tick_times {
    uint64_t tick;
    uint64_t due;
    uint64_t began;
    uint64_t built; // the scene had done its part
    uint64_t sent; // the system had its last packet, unless that waited for a disk or a full buffer
    double server_seconds; // of the scene's CPU time, in tl_server_tick
} tl_tick_times;

typedef struct tl_mail {
    tl_mailbox inbox;
    tl_mailbox outbox;
    tl_loop *scene; // only to be rung
} tl_mail;

// Text goes with its zero.
static inline tl_bytes tl_note_body_of(const char *text) {
    return (tl_bytes){(const uint8_t *)text, strlen(text) + 1};
}

static inline const char *tl_note_text(const tl_note *note) {
    return (const char *)note->body.data;
}

#endif
