// A server's UDP socket on a libuv loop, read and written many datagrams to a system call.
#ifndef TL_HOST_UDP_H
#define TL_HOST_UDP_H

#include "host/address.h"
#include "link/netcode_server.h"

#include <uv.h>

typedef struct tl_datagram {
    tl_netcode_route route;
    size_t size;
    uint8_t bytes[TL_NETCODE_MAX_DATAGRAM];
} tl_datagram;

enum {
    TL_UDP_BATCH = 64
};

// The caller fills in the first two members, zeroes the rest, and keeps it in place until the loop
// has run after tl_udp_stop.
typedef struct tl_udp {
    void *context;
    void (*received)(void *context, const tl_netcode_route *route, tl_bytes datagram);

    int descriptor;
    int family;
    tl_endpoint bound;
    bool everywhere; // it is bound to every address, so each datagram must say which is its own
    uv_poll_t poll;
    uv_prepare_t before_waiting;
    bool blocked; // until the system has room again
    TL_ARRAY(tl_datagram) waiting;
    size_t sent; // of those
    uint8_t arrived[TL_UDP_BATCH][TL_NETCODE_MAX_DATAGRAM];
} tl_udp;

// Returns a non-blocking socket at a numeric address, or -1. TL_FULL: the port is in use.
int tl_udp_bind(const tl_address *address, tl_error *error);

// `descriptor` is from tl_udp_bind, and stays the caller's. After success, tl_udp_stop is owed.
tl_status tl_udp_start(tl_udp *udp, uv_loop_t *loop, int descriptor, tl_error *error);
void tl_udp_stop(tl_udp *udp);

// The datagram leaves before the loop next waits, or is lost as any datagram may be.
void tl_udp_send(tl_udp *udp, const tl_netcode_route *route, tl_bytes datagram);

// Reads what has come, or a bounded part of it, without waiting for the loop to notice.
void tl_udp_read(tl_udp *udp);

// Sends what waits, unless the system has no room.
void tl_udp_flush(tl_udp *udp);

#endif
