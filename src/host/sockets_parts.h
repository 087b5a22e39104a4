// Sockets from the inside.
//
//   sockets.c          the life of a connection, and of the library
//   sockets_http.c     requests and responses
//   sockets_frames.c   WebSockets
#ifndef TL_HOST_SOCKETS_PARTS_H
#define TL_HOST_SOCKETS_PARTS_H

#include "base/memory.h"
#include "host/backlog.h"
#include "host/sockets.h"

#include <libwebsockets.h>

#define LOSSY_PROTOCOL "tellus-lossy"

enum {
    FILE_CHUNK = 64 * 1024
};

typedef enum tl_socket_state {
    REQUESTING, // accepted; then one of the next four
    POSTING,    // then RESPONDING
    AWAITING,   // likewise
    RESPONDING,
    UPGRADING, // then OPEN
    DIALLING,  // likewise
    OPEN,
    CLOSING, // from any other
} tl_socket_state;

struct tl_socket {
    lws_dll2_t link; // first, so that a link is its socket
    tl_sockets *sockets;
    struct lws *wsi;
    uint64_t tag;
    tl_socket_state state;
    int idle; // sweeps since the state began, or the peer last gave a sign of life
    bool dialled;
    bool half_open;
    bool unread;   // see tl_socket_set_reading
    bool has_body; // whole
    uint64_t input_at_sweep;
    TL_ARRAY(uint8_t) pieces; // of a message or a body that is still arriving, or of a response
    size_t pieces_sent;
    tl_backlog backlog;
    tl_download download;
    tl_endpoint remote; // the other end, which may be a proxy
    tl_endpoint client;
    tl_address_text peer;
};

struct tl_sockets {
    tl_sockets_options options;
    uv_loop_t *loop;
    struct lws_context *context;
    struct lws_vhost *vhost;
    lws_dll2_owner_t parts[TL_SWEEP_PARTS]; // lists that between them hold every socket
    int next_part;
    tl_census half_open;
    TL_ARRAY(uint8_t) frame; // what is being written, after LWS_PRE bytes for its header
};

void tl_socket_enter(tl_socket *socket, tl_socket_state state);

// Tells whoever should know why the connection is over.
void tl_socket_end(tl_socket *socket, tl_closing closing);

// Each ends it: the first by breaking it, and the second because the peer has gone.
void tl_socket_cut(tl_socket *socket, const char *reason);
void tl_socket_lose(tl_socket *socket);

// Ends one that the library is closing, with the complaint if the fault was the peer's.
void tl_socket_notice_hanging_up(tl_socket *socket, const char *complaint);

// Adds to its pieces, or else cuts it.
void tl_socket_gather(tl_socket *socket, tl_bytes piece);

bool tl_sockets_is_proxy(const tl_sockets *sockets, tl_endpoint remote);

// Each takes those of the library's events that are its own, and returns false to hang up.
bool tl_socket_handle_http(tl_socket *socket, enum lws_callback_reasons event, void *in,
                           size_t size);
bool tl_socket_handle_frames(tl_socket *socket, enum lws_callback_reasons event, void *in,
                             size_t size);

// Once a second.
void tl_socket_sweep_responding(tl_socket *socket);
void tl_socket_sweep_open(tl_socket *socket);

#endif
