#include "host/listener.h"

#include "base/numbers.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    ACCEPTS_PER_TURN = 64, // so that a surge does not hold up a tick's packets
    SPARE_FILES = 64,      // for the loop itself, and the files being served
};

static void admit(tl_listener *listener, int descriptor, const tl_address *peer) {
    uint32_t room = listener->file_limit - TL_MIN((uint32_t)SPARE_FILES, listener->file_limit / 2);
    tl_error error;
    if (tl_sockets_count(listener->sockets) >= room) {
        close(descriptor);
        tl_log_warning(listener->log,
                       "refused %s: the limit on open files allows only %" PRIu32 " connections",
                       tl_address_format(peer).text, room);
    } else if (tl_sockets_adopt(listener->sockets, descriptor, peer, &error) != TL_OK) {
        tl_log_warning(listener->log, "refused %s: %s", tl_address_format(peer).text,
                       error.message);
    }
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status; // accepting meets the same error
    (void)events;
    tl_listener *listener = poll->data;
    for (int turn = 0; turn < ACCEPTS_PER_TURN; turn++) {
        tl_address peer;
        int descriptor = tl_tcp_accept(listener->descriptor, &peer);
        if (descriptor >= 0) {
            admit(listener, descriptor, &peer);
        } else if (errno == EAGAIN) {
            return;
        } else if (errno != ECONNABORTED && errno != EINTR) {
            tl_log_error(listener->log, "cannot accept connections: %s", strerror(errno));
            tl_listener_rest(listener);
            return;
        }
    }
}

tl_status tl_listener_start(tl_listener *listener, uv_loop_t *loop, int descriptor,
                            tl_error *error) {
    int status = uv_poll_init_socket(loop, &listener->poll, descriptor);
    if (status != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot watch the port: %s", uv_strerror(status));
    }
    listener->descriptor = descriptor;
    listener->poll.data = listener;
    tl_listener_wake(listener);
    return TL_OK;
}

void tl_listener_wake(tl_listener *listener) {
    if (!uv_is_active((uv_handle_t *)&listener->poll)) {
        uv_poll_start(&listener->poll, UV_READABLE, on_readable);
    }
}

void tl_listener_rest(tl_listener *listener) {
    uv_poll_stop(&listener->poll);
}

void tl_listener_close(tl_listener *listener) {
    if (listener->poll.data != NULL) {
        uv_close((uv_handle_t *)&listener->poll, NULL);
    }
}
