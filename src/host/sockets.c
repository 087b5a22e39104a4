#include "host/sockets.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "host/backlog.h"
#include "host/headers.h"

#include <errno.h>
#include <inttypes.h>
#include <libwebsockets.h>
#include <string.h>
#include <unistd.h>

enum {
    FILE_CHUNK = 64 * 1024,
    DEFAULT_INPUT_RATE = 1024 * 1024,
};

// The library's private name for a close frame. Its public way, lws_close_reason, loses the frame
// if output is waiting, and always in Debian's build, which closes twice under libuv.
#define WRITE_CLOSE ((enum lws_write_protocol)4)

#define LOSSY_PROTOCOL "tellus-lossy"

typedef enum socket_state {
    REQUESTING, // accepted; then one of the next three
    POSTING,    // then RESPONDING
    RESPONDING,
    UPGRADING, // then OPEN
    DIALLING,  // likewise
    OPEN,
    CLOSING, // from any other
} socket_state;

struct tl_socket {
    lws_dll2_t link; // first, so that a link is its socket
    tl_sockets *sockets;
    struct lws *wsi;
    uint64_t tag;
    socket_state state;
    int idle; // sweeps since the state began, or the peer last gave a sign of life
    bool dialled;
    bool half_open;
    uint64_t input_at_sweep;
    TL_ARRAY(uint8_t) pieces; // of a message or a body that is still arriving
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
    lws_dll2_owner_t all;
    tl_tally half_open;
    TL_ARRAY(uint8_t) frame; // what is being written, after LWS_PRE bytes for its header
};

static void enter(tl_socket *socket, socket_state state) {
    socket->state = state;
    socket->idle = 0;
}

// Tells whoever should know why the connection is over.
static void end(tl_socket *socket, tl_closing closing) {
    const tl_sockets_options *options = &socket->sockets->options;
    socket_state was = socket->state;
    if (was == CLOSING) {
        return;
    }
    enter(socket, CLOSING);
    tl_backlog_clear(&socket->backlog);
    tl_download_end(&socket->download);
    if (was == OPEN || was == DIALLING) {
        options->closed(options->context, socket, closing);
    } else if (!closing.by_peer && closing.reason[0] != '\0') {
        tl_log_line(options->site->log, "refused %s: %s", socket->peer.text, closing.reason);
    }
}

static void cut(tl_socket *socket, const char *reason) {
    tl_tcp_cut(lws_get_socket_fd(socket->wsi));
    end(socket, (tl_closing){TL_CLOSE_LOST, reason, false});
}

static void lose(tl_socket *socket) {
    end(socket, (tl_closing){TL_CLOSE_LOST, "the connection was lost", true});
}

// ---- WebSockets

// This does not wait for the writable callback, which would cost three more system calls a
// message. The library keeps whatever part the system does not take.
static void write_frame(tl_socket *socket, tl_bytes payload, enum lws_write_protocol kind) {
    tl_sockets *sockets = socket->sockets;
    if (!TL_RESERVE(NULL, &sockets->frame, LWS_PRE + payload.size)) {
        cut(socket, "out of memory");
        return;
    }
    memcpy(sockets->frame.items + LWS_PRE, payload.data, payload.size);
    if (lws_write(socket->wsi, sockets->frame.items + LWS_PRE, payload.size, kind) < 0) {
        tl_tcp_cut(lws_get_socket_fd(socket->wsi));
        lose(socket);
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
    tl_closing closing = {code, reason, false};
    uint8_t room[TL_MAX_CLOSE_PAYLOAD];
    tl_bytes payload = tl_closing_write(closing, room);
    tl_backlog waiting = socket->backlog;
    socket->backlog = (tl_backlog){0};
    end(socket, closing);
    if (waiting.first != NULL && tl_backlog_push(&waiting, payload, NULL) == TL_OK) {
        socket->backlog = waiting;
    } else {
        tl_backlog_clear(&waiting);
        write_frame(socket, payload, WRITE_CLOSE);
    }
}

static void open_socket(tl_socket *socket) {
    const tl_sockets_options *options = &socket->sockets->options;
    enter(socket, OPEN);
    if (options->opened != NULL) {
        options->opened(options->context, socket);
    }
}

void tl_socket_trust(tl_socket *socket) {
    if (socket->half_open) {
        socket->half_open = false;
        tl_tally_remove(&socket->sockets->half_open, &socket->remote);
    }
}

static void notice_life(tl_socket *socket) {
    if (socket->state == OPEN && !socket->half_open) {
        socket->idle = 0;
    }
}

static void gather(tl_socket *socket, tl_bytes piece) {
    if (!TL_RESERVE(NULL, &socket->pieces, socket->pieces.count + piece.size + 1)) {
        cut(socket, "out of memory");
    } else if (piece.size > 0) {
        memcpy(socket->pieces.items + socket->pieces.count, piece.data, piece.size);
        socket->pieces.count += piece.size;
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
        gather(socket, piece);
    } else if (socket->pieces.count == 0) {
        options->received(options->context, socket, piece);
    } else {
        gather(socket, piece);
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
    end(socket, tl_closing_read(payload, room));
    return first;
}

static bool is_secure(const tl_socket *socket) {
    return socket->sockets->options.certificate != NULL;
}

// The system counts the end of the input as a byte. Under TLS even a silent peer sends some.
static bool has_spoken(const tl_socket *socket) {
    return !is_secure(socket) && tl_tcp_bytes_received(lws_get_socket_fd(socket->wsi)) > 1;
}

// The library does not say why it hangs up. If the peer is still there, it could not be parsed.
// A bad request is answered first, so its sender may have gone: there, any input is the sign.
// Under TLS there is no telling, since a peer says that it is leaving before it leaves.
static void notice_hanging_up(tl_socket *socket, const char *complaint) {
    int descriptor = lws_get_socket_fd(socket->wsi);
    bool requested = socket->state == REQUESTING && has_spoken(socket);
    if (requested || (!is_secure(socket) && tl_tcp_peek(descriptor) != TL_TCP_ENDED)) {
        end(socket, (tl_closing){TL_CLOSE_BAD_FRAME, complaint, false});
    }
    lose(socket);
}

// ---- HTTP

_Static_assert(sizeof(tl_response) + TL_MAX_REMOTE_STATE <= FILE_CHUNK, "a response is one write");

// Sends the response, if one is given, and the next part of the download. Returns whether there may
// be more.
static bool respond(tl_socket *socket, const tl_response *response) {
    uint8_t *chunk = socket->sockets->frame.items + LWS_PRE;
    size_t size = 0;
    if (response != NULL) {
        memcpy(chunk, response->text, response->text_size);
        if (response->body.size > 0) {
            memcpy(chunk + response->text_size, response->body.data, response->body.size);
        }
        size = response->text_size + response->body.size;
    }
    size += tl_download_read(&socket->download, chunk + size, FILE_CHUNK - size);
    socket->idle = 0;
    if (size == 0 || lws_write(socket->wsi, chunk, size, LWS_WRITE_HTTP) < 0) {
        lose(socket);
        return false;
    }
    lws_callback_on_writable(socket->wsi);
    return true;
}

static bool is_proxy(const tl_sockets *sockets, tl_endpoint remote) {
    remote.port = 0;
    return tl_endpoints_have(&sockets->options.proxies, &remote);
}

static tl_request read_request(tl_socket *socket, const char *path) {
    tl_endpoint client;
    if (is_proxy(socket->sockets, socket->remote) &&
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

static bool take_request(tl_socket *socket, const char *path) {
    tl_request request = read_request(socket, path);
    if (socket->state == REQUESTING && tl_site_needs_body(&request)) {
        socket->state = POSTING;
        return true;
    }
    lws_set_timeout(socket->wsi, NO_PENDING_TIMEOUT, 0);
    enter(socket, RESPONDING);
    tl_response response = tl_site_answer(socket->sockets->options.site, &request);
    socket->download = response.download;
    return respond(socket, &response);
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

// ---- Every connection

static tl_socket *create_socket(tl_sockets *sockets, socket_state state, const tl_address *peer) {
    tl_socket *socket = tl_allocate(NULL, 1, sizeof *socket);
    if (socket != NULL) {
        socket->sockets = sockets;
        socket->state = state;
        socket->dialled = state == DIALLING;
        socket->remote = tl_address_endpoint(peer);
        socket->client = socket->remote;
        socket->peer = tl_address_format(peer);
    }
    return socket;
}

// From here on the library decides when the socket is freed.
static void attach(tl_socket *socket, struct lws *wsi) {
    socket->wsi = wsi;
    lws_set_opaque_user_data(wsi, socket);
    lws_dll2_add_tail(&socket->link, &socket->sockets->all);
}

static void destroy_socket(tl_socket *socket) {
    if (socket->state == UPGRADING) {
        end(socket, (tl_closing){TL_CLOSE_BAD_FRAME, "a malformed WebSocket handshake", false});
    }
    lose(socket);
    tl_socket_trust(socket); // it is no longer counted
    lws_set_opaque_user_data(socket->wsi, NULL);
    lws_dll2_remove(&socket->link);
    tl_backlog_clear(&socket->backlog);
    tl_free(NULL, socket->pieces.items);
    tl_free(NULL, socket);
}

// Returns false to hang up.
static bool handle(tl_socket *socket, enum lws_callback_reasons event, void *in, size_t size) {
    switch (event) {
    case LWS_CALLBACK_HTTP:
        return socket->state == REQUESTING && take_request(socket, strlen(in) == size ? in : NULL);
    case LWS_CALLBACK_HTTP_BODY:
        if (socket->state == POSTING) {
            gather(socket, (tl_bytes){in, size});
        }
        break;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        // Bytes beyond the body would have the library say this for ever.
        return socket->state == POSTING && take_request(socket, TL_JOIN_PATH);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return socket->state == RESPONDING && respond(socket, NULL);
    case LWS_CALLBACK_CLOSED_HTTP:
        if (socket->state == REQUESTING) {
            notice_hanging_up(socket, "a malformed or oversized request");
        }
        break;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        consider_upgrade(socket, in);
        break;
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
            notice_hanging_up(socket, "a malformed WebSocket frame");
        }
        break;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        end(socket, (tl_closing){TL_CLOSE_LOST, in != NULL ? in : "no connection", true});
        break;
    case LWS_CALLBACK_WSI_DESTROY:
        destroy_socket(socket);
        break;
    default:
        break;
    }
    return true;
}

static int on_event(struct lws *wsi, enum lws_callback_reasons event, void *session, void *in,
                    size_t size) {
    (void)session;
    tl_socket *socket = wsi != NULL ? lws_get_opaque_user_data(wsi) : NULL;
    return socket == NULL || handle(socket, event, in, size) ? 0 : -1;
}

static void sweep_open(tl_socket *socket) {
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

static void sweep_responding(tl_socket *socket) {
    // Input that comes during a response stays unread, and would keep the loop spinning.
    bool talking = socket->idle > 1 && tl_tcp_peek(lws_get_socket_fd(socket->wsi)) != TL_TCP_QUIET;
    if (talking || socket->idle >= TL_SILENCE_TIMEOUT) {
        cut(socket, "not reading the response");
    }
}

void tl_sockets_sweep(tl_sockets *sockets) {
    for (lws_dll2_t *link = sockets->all.head; link != NULL; link = link->next) {
        tl_socket *socket = (tl_socket *)link;
        socket->idle++;
        if (socket->state == OPEN) {
            sweep_open(socket);
        } else if (socket->state == RESPONDING) {
            sweep_responding(socket);
        } else if (socket->state == CLOSING && socket->idle >= TL_CLOSE_TIMEOUT) {
            cut(socket, "");
        } else if (socket->idle >= TL_REQUEST_TIMEOUT) {
            // Browsers open spare connections, which are no news.
            bool spare = !socket->dialled && !has_spoken(socket);
            cut(socket, spare ? "" : "the request timed out");
        }
    }
}

static tl_status count_half_open(tl_socket *socket, tl_error *error) {
    tl_sockets *sockets = socket->sockets;
    uint32_t most = sockets->options.max_half_open;
    uint32_t most_each = sockets->options.max_half_open_per_address;
    if (most != 0 && sockets->half_open.total >= most) {
        return TL_FAIL(error, TL_FULL, "%" PRIu32 " connections are half open", most);
    }
    if (most_each != 0 && tl_tally_of(&sockets->half_open, &socket->remote) >= most_each &&
        !is_proxy(sockets, socket->remote)) {
        return TL_FAIL(error, TL_FULL, "%" PRIu32 " connections from one address are half open",
                       most_each);
    }
    socket->half_open = tl_tally_add(&sockets->half_open, &socket->remote);
    return socket->half_open ? TL_OK : TL_OUT_OF_MEMORY(error);
}

tl_status tl_sockets_adopt(tl_sockets *sockets, int descriptor, const tl_address *peer,
                           tl_error *error) {
    tl_socket *socket = create_socket(sockets, REQUESTING, peer);
    tl_status status = socket != NULL ? count_half_open(socket, error) : TL_OUT_OF_MEMORY(error);
    if (status != TL_OK) {
        close(descriptor);
        tl_free(NULL, socket);
        return status;
    }
    struct lws *wsi = lws_adopt_socket_vhost(sockets->vhost, descriptor);
    if (wsi == NULL) {
        tl_tally_remove(&sockets->half_open, &socket->remote);
        tl_free(NULL, socket);
        const char *why = sockets->options.certificate != NULL ? "the TLS handshake failed"
                                                               : "out of memory or open files";
        return TL_FAIL(error, TL_SYSTEM, "%s", why);
    }
    attach(socket, wsi);
    return TL_OK;
}

// The library's own pings and timeouts give no reason when they strike, so the sweep does that.
static const lws_retry_bo_t no_pings = {0};

tl_socket *tl_sockets_dial(tl_sockets *sockets, const tl_address *address, const char *host,
                           const char *path, tl_error *error) {
    tl_socket *socket = create_socket(sockets, DIALLING, address);
    struct lws_client_connect_info target = {
        .context = sockets->context,
        .vhost = sockets->vhost,
        .address = address->host,
        .port = address->port,
        .host = host,
        .path = path,
        .ssl_connection = LCCSCF_HTTP_NO_FOLLOW_REDIRECT,
        .retry_and_idle_policy = &no_pings,
    };
    struct lws *wsi = socket != NULL ? lws_client_connect_via_info(&target) : NULL;
    if (wsi == NULL) {
        tl_free(NULL, socket);
        tl_error_set(error, TL_SYSTEM, "no connection could be opened");
        return NULL;
    }
    attach(socket, wsi);
    return socket;
}

// With no data for a session, the library would not announce that it is hanging up.
static const struct lws_protocols protocols[] = {
    {.name = "tellus",
     .callback = on_event,
     .per_session_data_size = 1,
     .tx_packet_size = TL_MAX_BACKLOG},
    {.name = LOSSY_PROTOCOL,
     .callback = on_event,
     .per_session_data_size = 1,
     .tx_packet_size = TL_MAX_BACKLOG},
    {0},
};

static tl_status check_readable(const char *path, tl_error *error) {
    if (access(path, R_OK) != 0) {
        return TL_FAIL(error, TL_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    }
    return TL_OK;
}

static tl_status start_library(tl_sockets *sockets, tl_error *error) {
    const tl_sockets_options *options = &sockets->options;
    void *loops[] = {sockets->loop};
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS,
        .foreign_loops = loops,
        .pcontext = &sockets->context,
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .max_http_header_data = TL_MAX_HEADERS,
        .timeout_secs = TL_SILENCE_TIMEOUT,
        .timeout_secs_ah_idle = TL_SILENCE_TIMEOUT,
        .retry_and_idle_policy = &no_pings,
        .http_proxy_address = "", // not the environment's
        .gid = -1,
        .uid = -1,
    };
    if (options->certificate != NULL) {
        TL_TRY(check_readable(options->certificate, error));
        TL_TRY(check_readable(options->private_key, error));
        info.options |= LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT;
        info.ssl_cert_filepath = options->certificate;
        info.ssl_private_key_filepath = options->private_key;
        info.ssl_private_key_password = ""; // or it would ask at the terminal
        info.alpn = "http/1.1";
    }
    lws_set_log_level(0, NULL);
    sockets->context = lws_create_context(&info);
    sockets->vhost = sockets->context != NULL ? lws_create_vhost(sockets->context, &info) : NULL;
    if (sockets->vhost != NULL) {
        return TL_OK;
    }
    if (sockets->context != NULL && options->certificate != NULL) {
        return TL_FAIL(error, TL_INVALID,
                       "TLS needs a certificate and its key, in PEM with no passphrase, "
                       "which %s and %s are not",
                       options->certificate, options->private_key);
    }
    return TL_FAIL(error, TL_SYSTEM,
                   "libwebsockets did not start; is libwebsockets-evlib-uv installed?");
}

tl_sockets *tl_sockets_create(uv_loop_t *loop, const tl_sockets_options *options, tl_error *error) {
    tl_sockets *sockets = tl_allocate(NULL, 1, sizeof *sockets);
    if (sockets == NULL || !TL_RESERVE(NULL, &sockets->frame, LWS_PRE + FILE_CHUNK)) {
        tl_free(NULL, sockets);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    sockets->options = *options;
    sockets->loop = loop;
    if (tl_netcode_start(error) != TL_OK || start_library(sockets, error) != TL_OK) {
        tl_sockets_destroy(sockets);
        return NULL;
    }
    return sockets;
}

void tl_sockets_destroy(tl_sockets *sockets) {
    if (sockets == NULL) {
        return;
    }
    for (lws_dll2_t *link = sockets->all.head; link != NULL; link = link->next) {
        end((tl_socket *)link, (tl_closing){TL_CLOSE_GOING_AWAY, "", false});
    }
    // The first call starts closing the library's handles, and the second frees them.
    if (sockets->context != NULL) {
        lws_context_destroy(sockets->context);
        uv_run(sockets->loop, UV_RUN_DEFAULT);
        lws_context_destroy(sockets->context);
    }
    tl_tally_clear(&sockets->half_open);
    tl_free(NULL, sockets->frame.items);
    tl_free(NULL, sockets);
}

size_t tl_sockets_count(const tl_sockets *sockets) {
    return sockets->all.count;
}

tl_socket *tl_sockets_next(const tl_sockets *sockets, const tl_socket *previous) {
    lws_dll2_t *link = previous != NULL ? previous->link.next : sockets->all.head;
    while (link != NULL && ((tl_socket *)link)->state != OPEN) {
        link = link->next;
    }
    return (tl_socket *)link;
}

void tl_socket_set_tag(tl_socket *socket, uint64_t tag) {
    socket->tag = tag;
}

uint64_t tl_socket_tag(const tl_socket *socket) {
    return socket->tag;
}

const char *tl_socket_peer(const tl_socket *socket) {
    return socket->peer.text;
}

bool tl_socket_is_lossy(const tl_socket *socket) {
    return strcmp(lws_get_protocol(socket->wsi)->name, LOSSY_PROTOCOL) == 0;
}

tl_endpoint tl_socket_local(const tl_socket *socket) {
    return tl_tcp_local(lws_get_socket_fd(socket->wsi));
}
