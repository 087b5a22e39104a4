// HTTP and WebSocket connections on a libuv loop. Only its parts and headers.c know of
// libwebsockets.
#ifndef TL_HOST_SOCKETS_H
#define TL_HOST_SOCKETS_H

#include "host/closing.h"
#include "host/site.h"
#include "host/tcp.h"

#include <uv.h>

// In seconds.
enum {
    TL_REQUEST_TIMEOUT = 10, // to send a whole request, and then again a token
    TL_PING_INTERVAL = 20,   // of silence; a browser answers even for a tab that is hidden
    TL_SILENCE_TIMEOUT = 60, // with no answer to pings, or no more of a file taken
    TL_CLOSE_TIMEOUT = 5,    // to answer a close frame
};

enum {
    TL_SWEEP_PARTS = 10
};

typedef struct tl_sockets tl_sockets;
typedef struct tl_socket tl_socket;

typedef struct tl_sockets_options {
    const tl_site *site; // answers and logs for accepted connections; kept
    size_t max_message;  // bytes from a peer

    void *context;
    void (*opened)(void *context, tl_socket *socket); // may be NULL
    void (*received)(void *context, tl_socket *socket, tl_bytes message);

    // Once for each socket that was opened or dialled, or whose order is left unanswered, whoever
    // ends it, and even from within tl_socket_send or tl_socket_close. The socket must be forgotten
    // before the loop runs on.
    void (*closed)(void *context, tl_socket *socket, tl_closing closing);

    // A request for the scene, which waits for tl_socket_answer. Nothing of it is kept.
    void (*ordered)(void *context, tl_socket *socket, const tl_order *order);

    // For accepted connections. One is half open until tl_socket_trust, or for as long as it is
    // HTTP; a limit of zero is none.
    uint32_t max_half_open;
    uint32_t max_half_open_per_address; // a proxy is exempt
    uint64_t input_rate;     // bytes a second of frames of any sort; never less than 1 MiB
    tl_endpoints proxies;    // whose X-Forwarded-For is believed; with ports of zero
    const char *certificate; // the paths of two PEM files, or NULL for no TLS
    const char *private_key;
} tl_sockets_options;

tl_sockets *tl_sockets_create(uv_loop_t *loop, const tl_sockets_options *options, tl_error *error);

// Breaks every connection, and runs the loop until it is empty: close its other handles first.
void tl_sockets_destroy(tl_sockets *sockets);

// Takes over an accepted connection, even on failure. TL_FULL: too many are half open.
tl_status tl_sockets_adopt(tl_sockets *sockets, int descriptor, const tl_address *peer,
                           tl_error *error);

// Starts to open a WebSocket to a numeric address. `host` is for the Host header.
tl_socket *tl_sockets_dial(tl_sockets *sockets, const tl_address *address, const char *host,
                           const char *path, tl_error *error);

// Call once a second. This is the only clock that the timeouts have.
void tl_sockets_sweep(tl_sockets *sockets);

// Or call this for each part in turn, so that no moment of the second has a system call for every
// socket.
void tl_sockets_sweep_part(tl_sockets *sockets, int part);

// Connections of every sort, including those that are closing.
size_t tl_sockets_count(const tl_sockets *sockets);

// The open WebSocket after `previous`. NULL starts and ends the walk.
tl_socket *tl_sockets_next(const tl_sockets *sockets, const tl_socket *previous);

// A number of the caller's, at first zero.
void tl_socket_set_tag(tl_socket *socket, uint64_t tag);
uint64_t tl_socket_tag(const tl_socket *socket);

const char *tl_socket_peer(const tl_socket *socket); // "127.0.0.1:50000"
tl_endpoint tl_socket_local(const tl_socket *socket);

// Whether the peer has said, by its subprotocol, that it may drop messages as UDP would.
bool tl_socket_is_lossy(const tl_socket *socket);

// Until this call, an accepted WebSocket has TL_REQUEST_TIMEOUT, and no room for more than a token.
void tl_socket_trust(tl_socket *socket);

// Sends one binary message, at once if the system has room. A peer that lets more than
// TL_MAX_BACKLOG wait is dropped. A close comes after whatever waits. These two do nothing to a
// socket that is not open.
void tl_socket_send(tl_socket *socket, tl_bytes message);
void tl_socket_close(tl_socket *socket, tl_close_code code, const char *reason);

// While a WebSocket is not read, TCP holds its sender back.
void tl_socket_set_reading(tl_socket *socket, bool reading);

// Answers an order, with a head and a body, which are copied, or with nothing by hanging up. The
// socket must then be forgotten.
void tl_socket_answer(tl_socket *socket, tl_bytes response);

#endif
