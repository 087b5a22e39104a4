// The carrier for a bot's WebSocket. Whoever owns the tl_sockets hands it the news of its socket.
#ifndef TL_HOST_WEBSOCKET_H
#define TL_HOST_WEBSOCKET_H

#include "host/sockets.h"
#include "native/carrier.h"

typedef struct tl_websocket_options {
    tl_sockets *sockets;
    uint64_t tag;             // for each of its sockets
    tl_conditions conditions; // only delay and jitter count
    uint64_t seed;
} tl_websocket_options;

// Free it with tl_free.
tl_carrier *tl_websocket_create(const tl_websocket_options *options, tl_error *error);

// Each takes a carrier that may be NULL, and a socket that it may have left behind.
void tl_websocket_opened(tl_carrier *carrier, tl_socket *socket);
void tl_websocket_received(tl_carrier *carrier, const tl_socket *socket, tl_bytes message);
void tl_websocket_closed(tl_carrier *carrier, const tl_socket *socket, tl_closing closing);

#endif
