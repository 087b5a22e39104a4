// The life of a connection, whatever it speaks, and of the library.
#include "host/sockets_parts.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

// ---- Any connection

void tl_socket_enter(tl_socket *socket, tl_socket_state state) {
    socket->state = state;
    socket->idle = 0;
}

void tl_socket_end(tl_socket *socket, tl_closing closing) {
    const tl_sockets_options *options = &socket->sockets->options;
    tl_socket_state was = socket->state;
    if (was == CLOSING) {
        return;
    }
    tl_socket_enter(socket, CLOSING);
    tl_backlog_clear(&socket->backlog);
    tl_download_end(&socket->download);
    if (was == OPEN || was == DIALLING || was == AWAITING) {
        options->closed(options->context, socket, closing);
    } else if (!closing.by_peer && closing.reason[0] != '\0') {
        tl_log_warning(options->site->log, "refused %s: %s", socket->peer.text, closing.reason);
    }
}

// The library frees it on seeing it end, and so must be looking.
void tl_socket_cut(tl_socket *socket, const char *reason) {
    tl_tcp_cut(lws_get_socket_fd(socket->wsi));
    tl_socket_set_reading(socket, true);
    if (socket->state == AWAITING) {
        lws_callback_on_writable(socket->wsi);
    }
    tl_socket_end(socket, (tl_closing){TL_CLOSE_LOST, reason, false});
}

void tl_socket_lose(tl_socket *socket) {
    tl_socket_end(socket, (tl_closing){TL_CLOSE_LOST, "the connection was lost", true});
}

void tl_socket_trust(tl_socket *socket) {
    if (socket->half_open) {
        socket->half_open = false;
        tl_census_remove(&socket->sockets->half_open, &socket->remote);
    }
}

void tl_socket_gather(tl_socket *socket, tl_bytes piece) {
    if (!TL_RESERVE(NULL, &socket->pieces, socket->pieces.count + piece.size + 1)) {
        tl_socket_cut(socket, "out of memory");
    } else if (piece.size > 0) {
        memcpy(socket->pieces.items + socket->pieces.count, piece.data, piece.size);
        socket->pieces.count += piece.size;
    }
}

bool tl_sockets_is_proxy(const tl_sockets *sockets, tl_endpoint remote) {
    remote.port = 0;
    return tl_endpoints_have(&sockets->options.proxies, &remote);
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
void tl_socket_notice_hanging_up(tl_socket *socket, const char *complaint) {
    int descriptor = lws_get_socket_fd(socket->wsi);
    bool requested = socket->state == REQUESTING && has_spoken(socket);
    if (requested || (!is_secure(socket) && tl_tcp_peek(descriptor) != TL_TCP_ENDED)) {
        tl_socket_end(socket, (tl_closing){TL_CLOSE_BAD_FRAME, complaint, false});
    }
    tl_socket_lose(socket);
}

// ---- The library's events

static tl_socket *create_socket(tl_sockets *sockets, tl_socket_state state,
                                const tl_address *peer) {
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
    tl_sockets *sockets = socket->sockets;
    lws_dll2_add_tail(&socket->link, &sockets->parts[sockets->next_part]);
    sockets->next_part = (sockets->next_part + 1) % TL_SWEEP_PARTS;
}

static void destroy_socket(tl_socket *socket) {
    if (socket->state == UPGRADING) {
        tl_socket_end(socket,
                      (tl_closing){TL_CLOSE_BAD_FRAME, "a malformed WebSocket handshake", false});
    }
    tl_socket_lose(socket);
    tl_socket_trust(socket); // it is no longer counted
    lws_set_opaque_user_data(socket->wsi, NULL);
    lws_dll2_remove(&socket->link);
    tl_backlog_clear(&socket->backlog);
    tl_free(NULL, socket->pieces.items);
    tl_free(NULL, socket);
}

// Returns false to hang up.
static bool handle(tl_socket *socket, enum lws_callback_reasons event, void *in, size_t size) {
    if (event == LWS_CALLBACK_WSI_DESTROY) {
        destroy_socket(socket);
        return true;
    }
    return tl_socket_handle_frames(socket, event, in, size) &&
           tl_socket_handle_http(socket, event, in, size);
}

static int on_event(struct lws *wsi, enum lws_callback_reasons event, void *session, void *in,
                    size_t size) {
    (void)session;
    tl_socket *socket = wsi != NULL ? lws_get_opaque_user_data(wsi) : NULL;
    return socket == NULL || handle(socket, event, in, size) ? 0 : -1;
}

// ---- The whole

// Any socket, in any state. NULL starts and ends the walk.
static tl_socket *socket_after(const tl_sockets *sockets, const tl_socket *previous) {
    lws_dll2_t *link = previous != NULL ? previous->link.next : NULL;
    const lws_dll2_owner_t *part = previous != NULL ? previous->link.owner + 1 : sockets->parts;
    for (; link == NULL && part < sockets->parts + TL_SWEEP_PARTS; part++) {
        link = part->head;
    }
    return (tl_socket *)link;
}

void tl_sockets_sweep_part(tl_sockets *sockets, int part) {
    for (lws_dll2_t *link = sockets->parts[part].head; link != NULL; link = link->next) {
        tl_socket *socket = (tl_socket *)link;
        socket->idle++;
        if (socket->state == OPEN) {
            tl_socket_sweep_open(socket);
        } else if (socket->state == RESPONDING || socket->state == AWAITING) {
            tl_socket_sweep_responding(socket);
        } else if (socket->state == CLOSING && socket->idle >= TL_CLOSE_TIMEOUT) {
            tl_socket_cut(socket, "");
        } else if (socket->idle >= TL_REQUEST_TIMEOUT) {
            // Browsers open spare connections, which are no news.
            bool spare = !socket->dialled && !has_spoken(socket);
            tl_socket_cut(socket, spare ? "" : "the request timed out");
        }
    }
}

void tl_sockets_sweep(tl_sockets *sockets) {
    for (int part = 0; part < TL_SWEEP_PARTS; part++) {
        tl_sockets_sweep_part(sockets, part);
    }
}

static tl_status count_half_open(tl_socket *socket, tl_error *error) {
    tl_sockets *sockets = socket->sockets;
    uint32_t most = sockets->options.max_half_open;
    uint32_t most_each = sockets->options.max_half_open_per_address;
    if (most != 0 && sockets->half_open.total >= most) {
        return TL_FAIL(error, TL_FULL, "%" PRIu32 " connections are half open", most);
    }
    if (most_each != 0 && tl_census_of(&sockets->half_open, &socket->remote) >= most_each &&
        !tl_sockets_is_proxy(sockets, socket->remote)) {
        return TL_FAIL(error, TL_FULL, "%" PRIu32 " connections from one address are half open",
                       most_each);
    }
    socket->half_open = tl_census_add(&sockets->half_open, &socket->remote);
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
        tl_census_remove(&sockets->half_open, &socket->remote);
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
    for (tl_socket *socket = NULL; (socket = socket_after(sockets, socket)) != NULL;) {
        tl_socket_end(socket, (tl_closing){TL_CLOSE_GOING_AWAY, "", false});
    }
    // The first call starts closing the library's handles, and the second frees them.
    if (sockets->context != NULL) {
        lws_context_destroy(sockets->context);
        uv_run(sockets->loop, UV_RUN_DEFAULT);
        lws_context_destroy(sockets->context);
    }
    tl_census_clear(&sockets->half_open);
    tl_free(NULL, sockets->frame.items);
    tl_free(NULL, sockets);
}

size_t tl_sockets_count(const tl_sockets *sockets) {
    size_t count = 0;
    for (int part = 0; part < TL_SWEEP_PARTS; part++) {
        count += sockets->parts[part].count;
    }
    return count;
}

tl_socket *tl_sockets_next(const tl_sockets *sockets, const tl_socket *previous) {
    tl_socket *socket = socket_after(sockets, previous);
    while (socket != NULL && socket->state != OPEN) {
        socket = socket_after(sockets, socket);
    }
    return socket;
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

tl_endpoint tl_socket_local(const tl_socket *socket) {
    return tl_tcp_local(lws_get_socket_fd(socket->wsi));
}
