// A connection while it is HTTP: one request, and then a response or an upgrade.
#include "host/sockets_parts.h"

#include "base/numbers.h"
#include "host/headers.h"

#include <string.h>

// Sends the next part of the response. Returns whether there may be more.
static bool respond(tl_socket *socket) {
    uint8_t *chunk = socket->sockets->frame.items + LWS_PRE;
    size_t size = TL_MIN(socket->pieces.count - socket->pieces_sent, (size_t)FILE_CHUNK);
    if (size > 0) {
        memcpy(chunk, socket->pieces.items + socket->pieces_sent, size);
        socket->pieces_sent += size;
    }
    if (size < FILE_CHUNK) {
        size += tl_download_read(&socket->download, chunk + size, FILE_CHUNK - size);
    }
    socket->idle = 0;
    if (size == 0 || lws_write(socket->wsi, chunk, size, LWS_WRITE_HTTP) < 0) {
        tl_socket_lose(socket);
        return false;
    }
    lws_callback_on_writable(socket->wsi);
    return true;
}

static bool begin_response(tl_socket *socket, tl_bytes text) {
    tl_socket_enter(socket, RESPONDING);
    socket->pieces.count = 0;
    tl_socket_gather(socket, text);
    return socket->state == RESPONDING && respond(socket);
}

static tl_request read_request(tl_socket *socket, const char *path) {
    tl_endpoint client;
    if (tl_sockets_is_proxy(socket->sockets, socket->remote) &&
        tl_headers_read_forwarded(socket->wsi, &client)) {
        client.port = socket->remote.port;
        socket->client = client;
        tl_address address = tl_address_of(&client);
        socket->peer = tl_address_format(&address);
    }
    tl_request request = {
        .path = path,
        .body = {socket->pieces.items, socket->pieces.count},
        .from = socket->client,
        .arrived_at = tl_socket_local(socket),
    };
    tl_headers_read(socket->wsi, &request);
    return request;
}

static bool invite_body(tl_socket *socket) {
    static const char interim[] = "HTTP/1.1 100 Continue\r\n\r\n";
    uint8_t *text = memcpy(socket->sockets->frame.items + LWS_PRE, interim, sizeof interim);
    if (lws_write(socket->wsi, text, sizeof interim - 1, LWS_WRITE_HTTP) < 0) {
        tl_socket_lose(socket);
        return false;
    }
    return true;
}

static bool take_request(tl_socket *socket, const char *path) {
    const tl_sockets_options *options = &socket->sockets->options;
    tl_request request = read_request(socket, path);
    if (socket->state == REQUESTING && tl_site_needs_body(options->site, &request)) {
        socket->state = POSTING;
        return !tl_headers_expect_continue(socket->wsi) || invite_body(socket);
    }
    lws_set_timeout(socket->wsi, NO_PENDING_TIMEOUT, 0);
    tl_order order;
    tl_response response = tl_site_answer(options->site, &request, &order);
    if (order.door != TL_DOOR_NONE) {
        tl_socket_enter(socket, AWAITING);
        options->ordered(options->context, socket, &order);
        return true;
    }
    socket->download = response.download;
    return begin_response(socket, (tl_bytes){(const uint8_t *)response.text, response.text_size});
}

// Bytes beyond the body would have the library announce its end for ever.
static bool take_end_of_body(tl_socket *socket) {
    bool first = !socket->has_body;
    socket->has_body = true;
    if (socket->state == POSTING) {
        char path[2 * TL_MAX_ORDER_PATH];
        bool copied = lws_hdr_copy(socket->wsi, path, sizeof path, WSI_TOKEN_POST_URI) > 0;
        return take_request(socket, copied ? path : NULL);
    }
    return first && socket->state == AWAITING;
}

void tl_socket_answer(tl_socket *socket, tl_bytes response) {
    if (socket->state == AWAITING && !begin_response(socket, response)) {
        tl_socket_cut(socket, "");
    }
}

static void consider_upgrade(tl_socket *socket, char *protocol) {
    char path[sizeof TL_WEBSOCKET_PATH + 1];
    tl_request request = read_request(socket, NULL);
    if (strcasecmp(protocol, "websocket") == 0 &&
        lws_hdr_copy(socket->wsi, path, sizeof path, WSI_TOKEN_GET_URI) > 0 &&
        strcmp(path, TL_WEBSOCKET_PATH) == 0 &&
        tl_site_allows_origin(socket->sockets->options.site, &request)) {
        socket->state = UPGRADING;
    } else {
        // The only way to have the library treat it as a plain request.
        protocol[0] = '\0';
    }
}

void tl_socket_sweep_responding(tl_socket *socket) {
    // Input that comes during a response stays unread, and would keep the loop spinning.
    bool talking = socket->idle > 1 && tl_tcp_peek(lws_get_socket_fd(socket->wsi)) != TL_TCP_QUIET;
    if (talking || socket->idle >= TL_SILENCE_TIMEOUT) {
        tl_socket_cut(socket, socket->state == AWAITING ? "no answer came in time"
                                                        : "not reading the response");
    }
}

bool tl_socket_handle_http(tl_socket *socket, enum lws_callback_reasons event, void *in,
                           size_t size) {
    switch (event) {
    case LWS_CALLBACK_HTTP:
        return socket->state == REQUESTING && take_request(socket, strlen(in) == size ? in : NULL);
    case LWS_CALLBACK_HTTP_BODY:
        if (socket->state == POSTING) {
            tl_socket_gather(socket, (tl_bytes){in, size});
        }
        break;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        return take_end_of_body(socket);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return socket->state == AWAITING || (socket->state == RESPONDING && respond(socket));
    case LWS_CALLBACK_CLOSED_HTTP:
        if (socket->state == REQUESTING) {
            tl_socket_notice_hanging_up(socket, "a malformed or oversized request");
        }
        break;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        consider_upgrade(socket, in);
        break;
    default:
        break;
    }
    return true;
}
