// The scene's end of the mail: from the porter's notes to a tl_server, and from its output to
// notes.
#ifndef TL_HOST_RECEPTION_H
#define TL_HOST_RECEPTION_H

#include "base/table.h"
#include "host/gauge.h"
#include "host/profile.h"
#include "host/turnstile.h"

#include <tellus/server.h>

// Since the start.
typedef struct tl_traffic {
    uint64_t accepted, refused, dropped; // clients
    uint64_t bytes_sent, packets_sent, packets_lost;
    uint64_t bytes_received, packets_received;
} tl_traffic;

// The caller fills in the first five members, and zeroes the rest.
typedef struct tl_reception {
    tl_server *server;
    tl_mailbox *outbox; // for the caller to post
    bool lingers;       // a player whose transport is lost can resume
    tl_turnstile turnstile;
    const tl_profile *profile; // which knows when each tick ended

    TL_ARRAY(struct tl_caller) callers;
    tl_table by_line;
    tl_table by_connection;
    bool owing; // some line's drop is untold
    tl_traffic traffic;
} tl_reception;

void tl_reception_free(tl_reception *reception);

// Takes a note of an arrival, a packet or an end. `now` is on the clock of uv_hrtime.
void tl_reception_take(tl_reception *reception, const tl_note *note, uint64_t now);

// Passes on an output of the server's. A client that misses one for want of memory is dropped.
void tl_reception_send(tl_reception *reception, const tl_output *output);

// Call after a tick's output has been taken. `load` is as for tl_turnstile_turn.
void tl_reception_end_tick(tl_reception *reception, double load);

// Call once a second.
void tl_reception_end_second(tl_reception *reception);

// NULL if there is no such connection.
const tl_gauge *tl_reception_gauge(const tl_reception *reception, tl_connection connection);

size_t tl_reception_count_players(const tl_reception *reception);

#endif
