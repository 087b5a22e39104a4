// Accepts connections, for as long as there are open files to spare.
#ifndef TL_HOST_LISTENER_H
#define TL_HOST_LISTENER_H

#include "host/sockets.h"

// The caller fills in the first three members, and keeps it in place until its handle is closed.
typedef struct tl_listener {
    tl_sockets *sockets;
    tl_log *log;
    uint32_t file_limit;
    int descriptor;
    uv_poll_t poll;
} tl_listener;

// `descriptor` is from tl_tcp_listen, and stays the caller's.
tl_status tl_listener_start(tl_listener *listener, uv_loop_t *loop, int descriptor,
                            tl_error *error);

// Call once a second: a listener that the system failed rests until then.
void tl_listener_wake(tl_listener *listener);

void tl_listener_rest(tl_listener *listener);

// Closes its handle, if it has started.
void tl_listener_close(tl_listener *listener);

#endif
