#include "host/tcp.h"

#include "base/error.h"
#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/tcp.h> // the C library's tcp_info has no byte counts
#else
#include <netinet/tcp.h>
#endif

enum {
    MAX_OPEN_FILES = 65536,
    PROBE_MILLISECONDS = 5000,

    // Room for all that a client may leave unacknowledged. Left alone, the system would let the
    // buffer of one that does not read grow to megabytes.
    SEND_BUFFER = 256 * 1024,
};

uint32_t tl_raise_file_limit(void) {
    struct rlimit limit = {0};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) {
        return 0;
    }
    // This also lowers a limit of millions, for which libwebsockets would allocate its tables.
    struct rlimit wanted = {TL_MIN(limit.rlim_max, (rlim_t)MAX_OPEN_FILES), limit.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &wanted) == 0) {
        limit = wanted;
    }
    return (uint32_t)TL_MIN(limit.rlim_cur, (rlim_t)MAX_OPEN_FILES);
}

static bool set_option(int descriptor, int level, int name, int value) {
    return setsockopt(descriptor, level, name, &value, sizeof value) == 0;
}

static bool set_modes(int descriptor) {
    return fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0 &&
           fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0;
}

// Closes a socket that failed, keeping errno.
static int abandon(int descriptor) {
    int cause = errno;
    if (descriptor >= 0) {
        close(descriptor);
    }
    errno = cause;
    return -1;
}

// Reads an address with getsockname or getpeername.
static bool describe(int descriptor, bool own, tl_address *address) {
    struct sockaddr_storage storage;
    struct sockaddr *raw = (struct sockaddr *)&storage;
    socklen_t size = sizeof storage;
    char port[8];
    if ((own ? getsockname(descriptor, raw, &size) : getpeername(descriptor, raw, &size)) != 0 ||
        getnameinfo(raw, size, address->host, sizeof address->host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        return false;
    }
    address->port = (uint16_t)strtoul(port, NULL, 10);
    return true;
}

static struct addrinfo *resolve(const tl_address *address, tl_error *error) {
    char port[8];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int status = getaddrinfo(address->host, port, &hints, &found);
    if (status != 0) {
        tl_error_set(error, TL_NOT_FOUND, "cannot find the host '%s': %s", address->host,
                     gai_strerror(status));
        return NULL;
    }
    return found;
}

static int listen_on(const struct addrinfo *place, tl_address *bound) {
    int descriptor = socket(place->ai_family, SOCK_STREAM, 0);
    if (descriptor < 0 || !set_modes(descriptor) ||
        !set_option(descriptor, SOL_SOCKET, SO_REUSEADDR, 1) ||
        bind(descriptor, place->ai_addr, place->ai_addrlen) != 0 ||
        listen(descriptor, SOMAXCONN) != 0 || !describe(descriptor, true, bound)) {
        return abandon(descriptor);
    }
    return descriptor;
}

static const char *explain_listening(int cause) {
    switch (cause) {
    case EADDRINUSE:
        return "the port is in use; choose another with --port";
    case EADDRNOTAVAIL:
        return "this machine has no such address";
    default:
        return strerror(cause);
    }
}

int tl_tcp_listen(tl_address *address, tl_error *error) {
    struct addrinfo *places = resolve(address, error);
    if (places == NULL) {
        return -1;
    }
    // A busy port is final: on the name's next address, clients would reach either of two servers.
    int descriptor = -1;
    int cause = 0;
    for (const struct addrinfo *place = places;
         place != NULL && descriptor < 0 && cause != EADDRINUSE; place = place->ai_next) {
        descriptor = listen_on(place, address);
        cause = errno;
    }
    freeaddrinfo(places);
    if (descriptor < 0) {
        tl_error_set(error, TL_SYSTEM, "cannot listen on %s: %s", tl_address_format(address).text,
                     explain_listening(cause));
    }
    return descriptor;
}

int tl_tcp_accept(int listener, tl_address *peer) {
    int descriptor = accept(listener, NULL, NULL);
    if (descriptor < 0) {
        return -1;
    }
    if (!set_modes(descriptor) || !set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1) ||
        !set_option(descriptor, SOL_SOCKET, SO_SNDBUF, SEND_BUFFER) ||
        !describe(descriptor, false, peer)) {
        errno = ECONNABORTED;
        return abandon(descriptor);
    }
    return descriptor;
}

tl_endpoint tl_tcp_local(int descriptor) {
    tl_address address = {0};
    (void)describe(descriptor, true, &address); // only a connection that is gone has none
    return tl_address_endpoint(&address);
}

// Returns zero, or the errno with which the connection failed.
static int await_connection(int descriptor) {
    struct pollfd writable = {.fd = descriptor, .events = POLLOUT};
    int ready = poll(&writable, 1, PROBE_MILLISECONDS);
    if (ready <= 0) {
        return ready == 0 ? ETIMEDOUT : errno;
    }
    int cause = 0;
    socklen_t size = sizeof cause;
    return getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &cause, &size) == 0 ? cause : errno;
}

// Likewise.
static int try_connecting(const struct addrinfo *place, tl_address *reached) {
    int descriptor = socket(place->ai_family, SOCK_STREAM, 0);
    if (descriptor < 0) {
        return errno;
    }
    bool begun =
        set_modes(descriptor) &&
        (connect(descriptor, place->ai_addr, place->ai_addrlen) == 0 || errno == EINPROGRESS);
    int cause = begun ? await_connection(descriptor) : errno;
    if (cause == 0 && !describe(descriptor, false, reached)) {
        cause = ECONNRESET;
    }
    close(descriptor);
    return cause;
}

tl_status tl_tcp_probe(tl_address *address, tl_error *error) {
    struct addrinfo *places = resolve(address, error);
    if (places == NULL) {
        return TL_NOT_FOUND;
    }
    int cause = EHOSTUNREACH;
    for (const struct addrinfo *place = places; place != NULL && cause != 0;
         place = place->ai_next) {
        cause = try_connecting(place, address);
    }
    freeaddrinfo(places);
    if (cause != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot connect to %s: %s",
                       tl_address_format(address).text, strerror(cause));
    }
    return TL_OK;
}

tl_tcp_input tl_tcp_peek(int descriptor) {
    struct pollfd broken = {.fd = descriptor};
    if (poll(&broken, 1, 0) > 0) {
        return TL_TCP_ENDED; // whatever it left unread
    }
    char byte = 0;
    ssize_t size = recv(descriptor, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    if (size > 0) {
        return TL_TCP_UNREAD;
    }
    return size < 0 && errno == EAGAIN ? TL_TCP_QUIET : TL_TCP_ENDED;
}

uint64_t tl_tcp_bytes_received(int descriptor) {
#ifdef __linux__
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) == 0) {
        return info.tcpi_bytes_received;
    }
#endif
    (void)descriptor;
    return 0;
}

void tl_tcp_cut(int descriptor) {
    // Either fails only on a connection that has ended already.
    struct linger discard = {.l_onoff = 1, .l_linger = 0};
    (void)setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &discard, sizeof discard);
    (void)shutdown(descriptor, SHUT_RDWR);
}
