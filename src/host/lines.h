// The porter's lines, and their way into the scene's inbox.
//
// Between two ticks the inbox takes TL_INBOX_ROOM from whoever sends. After that it takes only from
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
    TL_LINE_ORDERING, // it is a request for the scene
    TL_LINE_OPEN,
    TL_LINE_REFUSED, // by the scene, and about to end
    TL_LINE_ENDED,   // and there was no memory to tell the scene
} tl_line_state;

typedef struct tl_host_line {
    tl_line_id id;
    tl_socket *socket; // or else
    tl_netcode_peer *peer;
    tl_netsim *up; // both NULL unless the link is simulated
    tl_netsim *down;
    tl_line_state state;
    bool reliable;
    bool unread; // its WebSocket, for now
    bool lost;   // once it has ended
    uint64_t round;
    size_t spent;       // of the inbox, in that round
    tl_endpoint remote; // of the peer
} tl_host_line;

// The caller fills in the first member, and zeroes the rest.
typedef struct tl_lines {
    tl_mailbox *inbox;
    TL_ARRAY(tl_host_line) slots;
    tl_indices vacant;
    uint32_t serial;

    // A round lasts from one tick to the next.
    uint64_t round;
    size_t spent;
    uint32_t arrivals;
    bool owing;  // some line is unread, or its end untold
    bool urgent; // the scene should be woken; for the caller to clear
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

// Each adds a line and tells the scene, or else gives NULL. TL_FULL: too much waits for the scene.
tl_host_line *tl_lines_arrive(tl_lines *lines, tl_host_line line, const tl_identity *identity,
                              tl_error *error);
tl_host_line *tl_lines_order(tl_lines *lines, tl_socket *socket, const tl_order *order,
                             tl_error *error);

// Counts a packet against its line's share. False if it is to be lost, as a datagram may be.
bool tl_lines_charge(tl_lines *lines, tl_host_line *from, size_t size);

// Frees its simulated link. A player who was `lost` may well be back.
void tl_lines_end(tl_lines *lines, tl_host_line *ended, bool lost);

// Call when the scene has ticked.
void tl_lines_begin_round(tl_lines *lines);

#endif
