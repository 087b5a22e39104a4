// Messages wait in a simulated link, if only a perfect one: the token and the greeting for the
// socket to open, and the server's for the client's next update.
#include "host/websocket.h"

#include "base/error.h"
#include "base/memory.h"
#include "host/address.h"
#include "native/system.h"

#include <float.h>

typedef struct websocket {
    tl_carrier carrier;
    tl_websocket_options options;
    tl_detour detour;
    tl_socket *socket; // NULL once it has ended
    bool open;
} websocket;

static void release(websocket *self, double time) {
    tl_bytes message;
    while (self->socket != NULL && self->open &&
           tl_netsim_receive(self->detour.up, time, &message)) {
        tl_socket_send(self->socket, message);
    }
}

static void send_message(tl_carrier *carrier, tl_bytes message, double now) {
    websocket *self = (websocket *)carrier;
    (void)tl_netsim_send(self->detour.up, message, now, &carrier->ending);
    release(self, now);
}

// What came before the end, such as a farewell, is not kept waiting.
static bool receive(tl_carrier *carrier, double now, tl_bytes *packet) {
    websocket *self = (websocket *)carrier;
    release(self, now);
    return tl_netsim_receive(self->detour.down, self->socket != NULL ? now : DBL_MAX, packet);
}

static void close_connection(tl_carrier *carrier, bool goodbye) {
    websocket *self = (websocket *)carrier;
    release(self, DBL_MAX);
    tl_socket *socket = self->socket;
    self->socket = NULL;
    if (socket != NULL) {
        tl_socket_close(socket, goodbye ? TL_CLOSE_NORMAL : TL_CLOSE_TRY_AGAIN, "");
    }
    tl_detour_close(&self->detour);
}

static tl_status dial(websocket *self, const tl_destination *to, tl_error *error) {
    tl_websocket_options *options = &self->options;
    tl_conditions link = {.delay = options->conditions.delay, .jitter = options->conditions.jitter};
    TL_TRY(tl_detour_open(&self->detour, &link, options->seed++, error));
    self->open = false;
    tl_address address = tl_address_of(to->endpoint);
    self->socket = tl_sockets_dial(options->sockets, &address,
                                   tl_address_format(&to->url->address).text, to->url->path, error);
    return self->socket != NULL ? TL_OK : TL_SYSTEM;
}

static tl_status open_connection(tl_carrier *carrier, const tl_token *token,
                                 const tl_destination *to, double now, tl_error *error) {
    websocket *self = (websocket *)carrier;
    tl_status status = dial(self, to, error);
    if (status != TL_OK) {
        tl_detour_close(&self->detour);
        return status;
    }
    tl_socket_set_tag(self->socket, self->options.tag);
    send_message(carrier, (tl_bytes){token->bytes, sizeof token->bytes}, now);
    carrier->ready = true;
    return TL_OK;
}

tl_carrier *tl_websocket_create(const tl_websocket_options *options, tl_error *error) {
    websocket *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->options = *options;
    self->carrier = (tl_carrier){
        .reliable = true,
        .open = open_connection,
        .receive = receive,
        .send = send_message,
        .close = close_connection,
    };
    return &self->carrier;
}

// ---- News of the socket

static websocket *owner_of(tl_carrier *carrier, const tl_socket *socket) {
    websocket *self = (websocket *)carrier;
    return self != NULL && self->socket == socket ? self : NULL;
}

void tl_websocket_opened(tl_carrier *carrier, tl_socket *socket) {
    websocket *self = owner_of(carrier, socket);
    if (self == NULL) {
        tl_socket_close(socket, TL_CLOSE_NORMAL, "");
        return;
    }
    self->open = true;
    release(self, tl_system_now());
}

void tl_websocket_received(tl_carrier *carrier, const tl_socket *socket, tl_bytes message) {
    websocket *self = owner_of(carrier, socket);
    if (self != NULL) {
        (void)tl_netsim_send(self->detour.down, message, tl_system_now(), &carrier->ending);
    }
}

void tl_websocket_closed(tl_carrier *carrier, const tl_socket *socket, tl_closing closing) {
    websocket *self = owner_of(carrier, socket);
    if (self == NULL) {
        return;
    }
    self->socket = NULL;
    bool passing = closing.code == TL_CLOSE_LOST || closing.code == TL_CLOSE_TRY_AGAIN ||
                   closing.code == TL_CLOSE_GOING_AWAY;
    tl_error_set(&carrier->ending, passing ? TL_SYSTEM : TL_REFUSED,
                 self->open ? "%s" : "no WebSocket at that URL (%s)",
                 closing.reason[0] != '\0' ? closing.reason : "no reason was given");
}
