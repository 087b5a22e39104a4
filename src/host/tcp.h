// What the host asks of the operating system's sockets directly.
#ifndef TL_HOST_TCP_H
#define TL_HOST_TCP_H

#include "host/address.h"

// Raises the process's limit on open files as far as is allowed and of use, and returns it.
uint32_t tl_raise_file_limit(void);

// Returns a non-blocking listening socket, or -1. `address` becomes the numeric one it is bound to.
int tl_tcp_listen(tl_address *address, tl_error *error);

// Returns the next connection, tuned for small prompt messages, or -1 with errno set.
int tl_tcp_accept(int listener, tl_address *peer);

// The address that a connection was made to.
tl_endpoint tl_tcp_local(int descriptor);

// Blocks until one of the host's addresses takes a connection, and makes `address` that one.
tl_status tl_tcp_probe(tl_address *address, tl_error *error);

typedef enum tl_tcp_input {
    TL_TCP_QUIET,
    TL_TCP_UNREAD,
    TL_TCP_ENDED,
} tl_tcp_input;

tl_tcp_input tl_tcp_peek(int descriptor);

// All that has arrived on a connection, or zero on a system that does not say.
uint64_t tl_tcp_bytes_received(int descriptor);

// Breaks a connection and discards what is unsent. Whoever polls it sees it end, and closes it.
void tl_tcp_cut(int descriptor);

#endif
