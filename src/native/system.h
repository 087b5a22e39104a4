// All that the native client asks of Linux, macOS or Windows. Nothing here blocks.
#ifndef TL_NATIVE_SYSTEM_H
#define TL_NATIVE_SYSTEM_H

#include "link/netcode_token.h"

// Seconds from some origin. It never falls, and it runs on while the machine sleeps.
double tl_system_now(void);

bool tl_system_is_ipv6(const char *host);

// A TCP or UDP socket that talks to one peer. All zero is closed.
typedef struct tl_port {
    bool open;
    uintptr_t handle;
} tl_port;

tl_status tl_port_open(tl_port *port, const tl_endpoint *peer, bool stream, tl_error *error);
void tl_port_close(tl_port *port);

// Each gives a count of bytes, zero if it would have to wait, or -1 if it failed or the peer
// closed.
int tl_port_send(const tl_port *port, tl_bytes bytes, tl_error *error);
int tl_port_receive(const tl_port *port, void *room, size_t capacity);

// The search for a host's addresses. A name gets a thread of its own; a number needs none.
typedef struct tl_lookup tl_lookup;

tl_lookup *tl_lookup_start(const char *host, uint16_t port, tl_error *error);

// NULL until it is over. If the host was not found, there are none.
const tl_endpoints *tl_lookup_result(tl_lookup *lookup);

// At any time: a thread that is still searching cleans up after itself.
void tl_lookup_release(tl_lookup *lookup);

#endif
