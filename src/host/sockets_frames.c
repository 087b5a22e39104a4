// A connection once it is a WebSocket: its messages, pings and close frames.
#include "host/sockets_parts.h"

#include "base/numbers.h"

#include <string.h>

enum {
    DEFAULT_INPUT_RATE = 1024 * 1024
};

// The library's private name for a close frame. Its public way, lws_close_reason, loses the frame
// if output is waiting, and always in Debian's build, which closes twice under libuv.
#define WRITE_CLOSE ((enum lws_write_protocol)4)

// ---- Sending

// This does not wait for the writable callback, which would cost three more system calls a
// message. The library keeps whatever part the system does not take.
static void write_frame(tl_socket *socket, tl_bytes payload, enum lws_write_protocol kind) {
    tl_sockets *sockets = socket->sockets;
    if (!TL_RESERVE(NULL, &sockets->frame, LWS_PRE + payload.size)) {
        tl_socket_cut(socket, "out of memory");
        return;
    }
    memcpy(sockets->frame.items + LWS_PRE, payload.data, payload.size);
    if (lws_write(socket->wsi, sockets->frame.items + LWS_PRE, payload.size, kind) < 0) {
        tl_tcp_cut(lws_get_socket_fd(socket->wsi));
        tl_socket_lose(socket);
    }
}

void tl_socket_send(tl_socket *socket, tl_bytes message) {
    if (socket->state != OPEN) {
        return;
    }
    tl_error error;
    if (socket->backlog.first == NULL && !lws_partial_buffered(socket->wsi)) {
        write_frame(socket, message, LWS_WRITE_BINARY);
    } else if (tl_backlog_push(&socket->backlog, message, &error) == TL_OK) {
        lws_callback_on_writable(socket->wsi);
    } else {
        tl_backlog_clear(&socket->backlog);
        tl_socket_close(socket, TL_CLOSE_DROPPED, error.message);
    }
}

// Once a socket is closing, the last of its backlog is its close frame.
static void send_backlog(tl_socket *socket) {
    tl_backlog *backlog = &socket->backlog;
    while (backlog->first != NULL && !lws_partial_buffered(socket->wsi)) {
        bool closes = socket->state == CLOSING && backlog->first == backlog->last;
        write_frame(socket, tl_backlog_first(backlog), closes ? WRITE_CLOSE : LWS_WRITE_BINARY);
        if (backlog->first != NULL) {
            tl_backlog_pop(backlog);
        }
    }
}

void tl_socket_close(tl_socket *socket, tl_close_code code, const char *reason) {
    if (socket->state != OPEN) {
        return;
    }
    tl_socket_set_reading(socket, true); // for the answer
    tl_closing closing = {code, reason, false};
    uint8_t room[TL_MAX_CLOSE_PAYLOAD];
    tl_bytes payload = tl_closing_write(closing, room);
    tl_backlog waiting = socket->backlog;
    socket->backlog = (tl_backlog){0};
    tl_socket_end(socket, closing);
    if (waiting.first != NULL && tl_backlog_push(&waiting, payload, NULL) == TL_OK) {
        socket->backlog = waiting;
    } else {
        tl_backlog_clear(&waiting);
        write_frame(socket, payload, WRITE_CLOSE);
    }
}

// ---- Receiving

static void open_socket(tl_socket *socket) {
    const tl_sockets_options *options = &socket->sockets->options;
    tl_socket_enter(socket, OPEN);
    if (options->opened != NULL) {
        options->opened(options->context, socket);
    }
}

static void notice_life(tl_socket *socket) {
    if (socket->state == OPEN && !socket->half_open) {
        socket->idle = 0;
    }
}

static void receive(tl_socket *socket, tl_bytes piece) {
    const tl_sockets_options *options = &socket->sockets->options;
    size_t promised = socket->pieces.count + piece.size + lws_remaining_packet_payload(socket->wsi);
    size_t limit = socket->half_open ? TL_TOKEN_SIZE : options->max_message;
    notice_life(socket);
    if (!lws_frame_is_binary(socket->wsi)) {
        tl_socket_close(socket, TL_CLOSE_NOT_BINARY, "a text message, where only binary is spoken");
    } else if (promised > limit) {
        char reason[64];
        snprintf(reason, sizeof reason, "a message of more than %zu bytes", limit);
        tl_socket_close(socket, TL_CLOSE_TOO_LARGE, reason);
    } else if (!lws_is_final_fragment(socket->wsi)) {
        tl_socket_gather(socket, piece);
    } else if (socket->pieces.count == 0) {
        options->received(options->context, socket, piece);
    } else {
        tl_socket_gather(socket, piece);
        if (socket->state == OPEN) {
            options->received(options->context, socket,
                              (tl_bytes){socket->pieces.items, socket->pieces.count});
        }
        tl_free(NULL, socket->pieces.items);
        memset(&socket->pieces, 0, sizeof socket->pieces);
    }
}

// Returns whether the library should answer it; if it is itself an answer, all has been said.
static bool take_close_frame(tl_socket *socket, tl_bytes payload) {
    bool first = socket->state == OPEN;
    char room[TL_MAX_CLOSE_PAYLOAD];
    tl_socket_end(socket, tl_closing_read(payload, room));
    return first;
}

bool tl_socket_handle_frames(tl_socket *socket, enum lws_callback_reasons event, void *in,
                             size_t size) {
    switch (event) {
    case LWS_CALLBACK_ESTABLISHED:
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        open_socket(socket);
        break;
    case LWS_CALLBACK_RECEIVE:
    case LWS_CALLBACK_CLIENT_RECEIVE:
        if (socket->state == OPEN) {
            receive(socket, (tl_bytes){in, size});
        }
        break;
    case LWS_CALLBACK_RECEIVE_PONG:
    case LWS_CALLBACK_CLIENT_RECEIVE_PONG:
        notice_life(socket);
        break;
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        send_backlog(socket);
        break;
    case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE:
        return take_close_frame(socket, (tl_bytes){in, size});
    case LWS_CALLBACK_WS_SERVER_DROP_PROTOCOL:
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLIENT_CLOSED:
        if (socket->state == OPEN) {
            tl_socket_notice_hanging_up(socket, "a malformed WebSocket frame");
        }
        break;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        tl_socket_end(socket, (tl_closing){TL_CLOSE_LOST, in != NULL ? in : "no connection", true});
        break;
    default:
        break;
    }
    return true;
}

void tl_socket_set_reading(tl_socket *socket, bool reading) {
    if (socket->unread == reading) {
        socket->unread = !reading;
        (void)lws_rx_flow_control(socket->wsi, reading); // it fails only for one that has closed
    }
}

void tl_socket_sweep_open(tl_socket *socket) {
    uint64_t allowed = TL_MAX(socket->sockets->options.input_rate, (uint64_t)DEFAULT_INPUT_RATE);
    uint64_t before = socket->input_at_sweep;
    socket->input_at_sweep = tl_tcp_bytes_received(lws_get_socket_fd(socket->wsi));
    if (!socket->dialled && socket->input_at_sweep > before + allowed) {
        tl_socket_close(socket, TL_CLOSE_DROPPED, "a flood of WebSocket frames");
    } else if (socket->half_open && socket->idle >= TL_REQUEST_TIMEOUT) {
        tl_socket_close(socket, TL_CLOSE_TRY_AGAIN, "no token came in time");
    } else if (socket->idle >= TL_SILENCE_TIMEOUT) {
        tl_socket_close(socket, TL_CLOSE_TRY_AGAIN, "no answer to pings for a minute");
    } else if (socket->idle % TL_PING_INTERVAL == 0) {
        // The library does not report the answer to an empty ping.
        write_frame(socket, (tl_bytes){(const uint8_t *)"?", 1}, LWS_WRITE_PING);
    }
}

bool tl_socket_is_lossy(const tl_socket *socket) {
    return strcmp(lws_get_protocol(socket->wsi)->name, LOSSY_PROTOCOL) == 0;
}
