// The server's side of the netcode 1.02 standard; docs/netcode.md lists where it departs from it.
// The socket and the clock are the caller's: `now` is in seconds, from any origin, and never falls.
#ifndef TL_LINK_NETCODE_SERVER_H
#define TL_LINK_NETCODE_SERVER_H

#include "link/netcode_gate.h"
#include "link/netcode_packet.h"

enum {
    TL_NETCODE_HALF_OPEN_SECONDS = 10 // to answer a challenge
};

typedef struct tl_netcode_server tl_netcode_server;
typedef struct tl_netcode_peer tl_netcode_peer;

// The two ends of a datagram's way. A machine with several addresses must answer from the one that
// was asked.
typedef struct tl_netcode_route {
    tl_endpoint remote;
    tl_endpoint local;
    uint32_t zone; // of a link-local address
} tl_netcode_route;

// Every member but the allocator and `defers` is required.
typedef struct tl_netcode_server_options {
    tl_gate *gate;      // kept
    tl_key seed;        // secret, and random for each server
    uint32_t max_peers; // that are connected
    uint32_t max_half_open;
    const tl_allocator *allocator; // kept
    bool defers; // a peer that `admit` takes is told nothing until it is welcomed or denied

    void *context;

    // The datagram lasts only for the call, which must not call the server.
    void (*transmit)(void *context, const tl_netcode_route *route, tl_bytes datagram);

    // A challenge was answered. Returns the caller's tag for the peer, or zero to deny it. The
    // player may have another peer still, which this call may disconnect.
    uint64_t (*admit)(void *context, tl_netcode_peer *peer, const tl_netcode_route *route,
                      const tl_identity *identity);

    // It may send, and disconnect any peer.
    void (*received)(void *context, uint64_t tag, tl_bytes payload);

    // The peer left, or else was given up for `reason`. It is gone already.
    void (*ended)(void *context, uint64_t tag, const char *reason);

    // A request with a genuine token got nowhere: the operator may want to know.
    void (*refused)(void *context, const tl_netcode_route *route, const char *reason);
} tl_netcode_server_options;

tl_netcode_server *tl_netcode_server_create(const tl_netcode_server_options *options,
                                            tl_error *error);
void tl_netcode_server_destroy(tl_netcode_server *server); // tells nobody

// Takes any datagram, at a cost that does not depend on the number of peers.
void tl_netcode_server_receive(tl_netcode_server *server, const tl_netcode_route *route,
                               tl_bytes datagram, double now);

// Keeps connections alive, and times them out. Call about ten times a second.
void tl_netcode_server_update(tl_netcode_server *server, double now);

tl_status tl_netcode_server_send(tl_netcode_server *server, tl_netcode_peer *peer, tl_bytes payload,
                                 double now, tl_error *error);

// The verdict on a deferred peer. One that is denied is the caller's no more, and `ended` is not
// called.
void tl_netcode_server_welcome(tl_netcode_server *server, tl_netcode_peer *peer, double now);
void tl_netcode_server_deny(tl_netcode_server *server, tl_netcode_peer *peer);

// Tells the peer, and frees it. `ended` is not called.
void tl_netcode_server_disconnect(tl_netcode_server *server, tl_netcode_peer *peer);

uint32_t tl_netcode_server_peer_count(const tl_netcode_server *server);
uint32_t tl_netcode_server_half_open_count(const tl_netcode_server *server);

#endif
