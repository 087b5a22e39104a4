// Players on either transport, on the porter's thread: from their sockets to scenes' inboxes, and
// from their notes to their sockets, through a simulated bad link if that is asked.
#ifndef TL_HOST_CONNECTIONS_H
#define TL_HOST_CONNECTIONS_H

#include "host/lines.h"
#include "host/udp.h"

// The caller fills in the first five members and those of `lines`, zeroes the rest, and keeps
// it in place until the loop has run after tl_connections_stop.
typedef struct tl_connections {
    tl_gate *gate;
    tl_log *log;
    uint32_t max_connections;
    uint32_t max_half_open;
    tl_conditions conditions; // each way, for each connection

    tl_lines lines;
    tl_netcode_server *netcode; // NULL unless it has started, and not stopped
    tl_line_id to_welcome;      // once the datagram in hand has been taken; or zero
    uv_loop_t *loop;
    uv_timer_t netcode_timer;
    uv_timer_t simulator_timer;
    tl_udp udp;
} tl_connections;

// Fills in the context and the callbacks by which WebSockets and orders reach it.
void tl_connections_listen(tl_connections *connections, tl_sockets_options *options);

// `udp` is from tl_udp_bind, and stays the caller's.
tl_status tl_connections_start(tl_connections *connections, uv_loop_t *loop, int udp,
                               tl_error *error);

// Says goodbye over UDP, and closes its handles. It may be called again, or without a start.
void tl_connections_stop(tl_connections *connections);

// Call once the WebSockets have ended too.
void tl_connections_free(tl_connections *connections);

// Call once a second.
void tl_connections_sweep(tl_connections *connections);

// Ends every line of a scene that has stopped, in a way that has its client come again.
void tl_connections_evict(tl_connections *connections, const tl_mail *mail, bool stopping);

// Acts on a note about a line. `before` is the one that came before it in its batch.
void tl_connections_obey(tl_connections *connections, const tl_note *note, const tl_note *before);

#endif
