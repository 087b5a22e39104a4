// All that passes between a host's threads. The porter serves the sockets, each scene that is
// loaded runs in a venue, and the realm opens venues and directs what is bound for them.
//
//   sockets <-> porter  <== a venue's mail ==>  venue <-> tl_server
//                  ^                             ^
//                  '== its mail ==>  realm  <===='  word
//
// Between the porter and either, the subject of a note is a line: one client's connection, or one
// order. The porter numbers them, and each side ignores a note about one that it no longer has.
#ifndef TL_HOST_NOTES_H
#define TL_HOST_NOTES_H

#include "host/mailbox.h"

#include <stdatomic.h>
#include <string.h>

// Never zero, and never reused. Its low half is a slot, which one line has at a time.
typedef uint64_t tl_line_id;

static inline uint32_t tl_line_slot(tl_line_id line) {
    return (uint32_t)line;
}

typedef enum tl_note_type {
    TL_NOTE_PACKET, // either way; to a venue, with the low bits of its time in ms as the detail

    // From the porter to a venue. It is woken for the first two, and otherwise looks each tick.
    TL_NOTE_ARRIVED, // with a good token: its tl_identity, and the detail "reliable"
    TL_NOTE_ORDER,   // see order.h
    TL_NOTE_ENDED,   // the last of any line that arrived, with the detail "it may well be back"
    TL_NOTE_SENT,    // the answer to TL_NOTE_TICKED: its tl_tick_times, complete

    // From a venue to the porter. Reasons are text.
    TL_NOTE_ADMITTED,
    TL_NOTE_REFUSED, // a reason, and the detail of a tl_status; from the realm too
    TL_NOTE_DROPPED, // a reason, and the detail "superseded"
    TL_NOTE_ANSWER,  // to an order: the whole response; from the realm too
    TL_NOTE_SHARING, // the detail "the game has shared scripts"; from the realm too
    TL_NOTE_TICKED,  // after a tick's output: its tl_tick_times, and the same detail

    // From the porter to the realm, beside orders.
    TL_NOTE_GREETED, // a line's first packet, which names the scene that it wants

    // From the realm to the porter. A mail is given by its address.
    TL_NOTE_BIND,     // a mail, and then the greeting or order that is to go to it
    TL_NOTE_REDIRECT, // the last packet for a line
    TL_NOTE_HOME,     // the mail that all lines go to at once, as there is no other scene; or NULL
    TL_NOTE_FORGET,   // a mail whose venue has stopped, and the detail "so is the server"
    TL_NOTE_UNREADY,  // why players should not be sent here, or ""

    // Word between the realm and a venue, whose key is the subject of what it sends.
    TL_NOTE_PARCEL, // either way
    TL_NOTE_RULES,  // either way: a bundle of scripts; to the realm, with the detail "has scenes"
    TL_NOTE_RELOAD, // to a venue
    TL_NOTE_STATUS, // to the realm: a tl_venue_status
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

// Between the porter and one venue, or the realm.
typedef struct tl_mail {
    tl_mailbox inbox;
    tl_mailbox outbox;
    void (*ring)(void *context); // wakes the inbox's reader
    void *context;
    atomic_bool forgotten; // by the porter, after TL_NOTE_FORGET

    // Under the porter's lock: its place among those whose outboxes have been posted.
    struct tl_mail *next_posted;
    bool is_posted;

    // The porter's own. A round lasts from one tick to the next.
    struct tl_mail *next_written; // among those whose inboxes are still to be posted
    bool is_written;
    bool urgent; // so the reader is to be woken
    bool owing;  // some line is unread, or its end untold
    uint64_t round;
    size_t spent;
    uint32_t arrivals;
    uint32_t lines;
} tl_mail;

// After success, tl_mail_free is owed.
tl_status tl_mail_start(tl_mail *mail, void (*ring)(void *context), void *context, tl_error *error);
void tl_mail_free(tl_mail *mail);

// Text goes with its zero.
static inline tl_bytes tl_note_body_of(const char *text) {
    return (tl_bytes){(const uint8_t *)text, strlen(text) + 1};
}

static inline const char *tl_note_text(const tl_note *note) {
    return (const char *)note->body.data;
}

#define TL_BYTES_OF(thing) ((tl_bytes){(const uint8_t *)&(thing), sizeof(thing)})

typedef struct tl_mail_address {
    tl_mail *mail;
} tl_mail_address;

// Takes the address off the front of a note's body.
static inline tl_mail *tl_note_take_mail(tl_note *note) {
    tl_mail_address address;
    memcpy(&address, note->body.data, sizeof address);
    note->body = (tl_bytes){note->body.data + sizeof address, note->body.size - sizeof address};
    return address.mail;
}

#endif
