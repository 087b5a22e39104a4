// Joins players on either transport to one tl_server, through a simulated bad link if that is
// asked.
#ifndef TL_HOST_CONNECTIONS_H
#define TL_HOST_CONNECTIONS_H

#include "host/embargo.h"
#include "host/sockets.h"
#include "host/udp.h"

#include <tellus/netsim.h>
#include <tellus/server.h>

// The caller fills in the first seven members, zeroes the rest, and keeps it in place until the
// loop has run after tl_connections_stop.
typedef struct tl_connections {
    tl_server *server;
    tl_gate *gate;
    tl_log *log;
    uint32_t max_connections;
    uint32_t max_half_open;
    bool lingers;             // a player whose transport is lost can resume
    tl_conditions conditions; // each way, for each connection

    TL_ARRAY(struct tl_line) lines;
    tl_table by_connection;
    tl_netcode_server *netcode; // NULL unless it has started, and not stopped
    double now;                 // as the transports were last told
    uv_timer_t netcode_timer;
    uv_timer_t simulator_timer;
    tl_udp udp;
} tl_connections;

// Fills in the context and the callbacks by which WebSockets reach it.
void tl_connections_listen(tl_connections *connections, tl_sockets_options *options);

// `udp` is from tl_udp_bind, and stays the caller's.
tl_status tl_connections_start(tl_connections *connections, uv_loop_t *loop, int udp,
                               tl_error *error);

// Says goodbye over UDP, and closes its handles. It may be called again, or without a start.
void tl_connections_stop(tl_connections *connections);

// Call once the WebSockets have ended too.
void tl_connections_free(tl_connections *connections);

// Sends what the last tick left in the server's outbox.
void tl_connections_send(tl_connections *connections);

// Sends what waits for nothing beyond the position that has been kept.
void tl_connections_release(tl_connections *connections, tl_embargo *embargo, uint64_t kept);

size_t tl_connections_count_players(const tl_connections *connections);

#endif
