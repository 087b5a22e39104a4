// The porter's lines, and their ways into the inboxes of scenes.
//
// Between two ticks an inbox takes TL_INBOX_ROOM from whoever sends. After that it takes only from
// lines that have not had an even share of so much: the others' datagrams are lost, and their
// WebSockets go unread until the next tick. So a flood costs a tick a bounded time, and crowds out
// nobody else.
#ifndef TL_HOST_LINES_H
#define TL_HOST_LINES_H

#include "host/notes.h"
#include "host/order.h"
#include "host/sockets.h"
#include "link/netcode_server.h"

#include <tellus/netsim.h>

enum {
    TL_INBOX_ROOM = 4 * 1024 * 1024, // bytes
    TL_NOTE_COST = 64,               // bytes that a packet counts for beyond its own
    TL_MAX_ARRIVALS = 16384,         // between two ticks
};

typedef enum tl_line_state {
    TL_LINE_VACANT,
    TL_LINE_ORDERING, // it is a request for a scene, or for the realm
    TL_LINE_SILENT,   // it has yet to say which scene it wants
    TL_LINE_WAITING,  // for the realm to say where that is
    TL_LINE_OPEN,
    TL_LINE_REFUSED, // and about to end
    TL_LINE_ENDED,   // and there was no memory to tell the scene
} tl_line_state;

typedef struct tl_host_line {
    tl_line_id id;
    tl_mail *mail;     // of its scene, once that is known
    tl_socket *socket; // or else
    tl_netcode_peer *peer;
    tl_netsim *up; // both NULL unless the link is simulated
    tl_netsim *down;
    tl_line_state state;
    bool reliable;
    bool unread;   // its WebSocket, for now
    bool lost;     // once it has ended
    bool welcomed; // its peer, so that packets can pass
    uint64_t round;
    size_t spent;          // of the inbox, in that round
    tl_endpoint remote;    // of the peer
    uint16_t age;          // in seconds, while it is silent
    tl_identity *identity; // until it has a mail
} tl_host_line;

// The caller fills in the first two members, and zeroes the rest.
typedef struct tl_lines {
    tl_mail *realm;
    tl_mail *home; // or NULL, if each line must say where it is bound

    TL_ARRAY(tl_host_line) slots;
    tl_indices vacant;
    uint32_t serial;
    uint32_t players; // lines that are no orders
    tl_mail *written; // the first of a list
} tl_lines;

// Call once every line has ended.
void tl_lines_free(tl_lines *lines);

// NULL once it has ended. A line moves when another is added.
static inline tl_host_line *tl_lines_find(const tl_lines *lines, tl_line_id id) {
    uint32_t slot = tl_line_slot(id);
    tl_host_line *line = slot < lines->slots.count ? &lines->slots.items[slot] : NULL;
    return line != NULL && line->id == id && line->state != TL_LINE_VACANT &&
                   line->state != TL_LINE_ENDED
               ? line
               : NULL;
}

// Brings into the cache what it takes to send to the lines of some notes. Frames have pushed it
// out, and waiting for many at once takes little longer than for one.
void tl_lines_prefetch(const tl_lines *lines, const tl_note *notes, size_t count);

// Writes to an inbox. False when memory runs out.
bool tl_lines_write(tl_lines *lines, tl_mail *mail, tl_note note);

// Posts each inbox that has been written to, and wakes the readers of those with urgent notes.
void tl_lines_post(tl_lines *lines);

// Each adds a line, and tells the home if there is one; or else gives NULL. TL_FULL, here and
// below: too much is waiting to be read.
tl_host_line *tl_lines_arrive(tl_lines *lines, tl_host_line line, const tl_identity *identity,
                              tl_error *error);
tl_host_line *tl_lines_order(tl_lines *lines, tl_socket *socket, const tl_order *order,
                             tl_error *error);

// Passes a silent line's greeting to the realm.
tl_status tl_lines_ask(tl_lines *lines, tl_host_line *line, tl_bytes greeting, tl_error *error);

// Gives a line its scene, with the greeting or the order that the realm has handed back.
tl_status tl_lines_bind(tl_lines *lines, tl_host_line *line, tl_mail *mail, tl_bytes first,
                        tl_error *error);

// Counts a packet against its line's share. False if it is to be lost, as a datagram may be.
bool tl_lines_charge(tl_host_line *from, size_t size);

// Frees its simulated link. A player who was `lost` may well be back.
void tl_lines_end(tl_lines *lines, tl_host_line *ended, bool lost);

// Parts a line from a scene that has stopped. It is then to be ended, unless it has been.
void tl_lines_unbind(tl_lines *lines, tl_host_line *line);

// Call when a scene has ticked.
void tl_lines_begin_round(tl_lines *lines, tl_mail *mail);

#endif
