// NOLINTBEGIN(bugprone-reserved-identifier): these ask for POSIX, and on macOS for SO_NOSIGPIPE
#define _POSIX_C_SOURCE 200809L
#define _DARWIN_C_SOURCE
// NOLINTEND(bugprone-reserved-identifier)
#include "native/system.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    RECEIVE_BUFFER = 1024 * 1024 // for what arrives during a slow frame
};

struct tl_lookup {
    atomic_int holders;
    char host[256];
    uint16_t port;
    tl_endpoints found;
};

static void search_and_release(tl_lookup *lookup);

// ---- What differs

#ifdef _WIN32
#include <ws2tcpip.h>

typedef int io_size;
#define MSG_NOSIGNAL 0

double tl_system_now(void) {
    LARGE_INTEGER count;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return (double)count.QuadPart / (double)rate.QuadPart;
}

// Windows only counts the calls after the first, and cleans up when the process ends.
static void start_sockets(void) {
    WSADATA data;
    (void)WSAStartup(MAKEWORD(2, 2), &data);
}

static bool set_modes(SOCKET handle) {
    u_long on = 1;
    (void)SetHandleInformation((HANDLE)handle, HANDLE_FLAG_INHERIT, 0);
    return ioctlsocket(handle, (long)FIONBIO, &on) == 0;
}

static int last_cause(void) {
    return WSAGetLastError();
}

static bool is_wait(int cause) {
    return cause == WSAEWOULDBLOCK || cause == WSAENOTCONN;
}

static tl_status fail(int cause, tl_error *error) {
    char text[128] = "";
    FormatMessageA(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                       FORMAT_MESSAGE_MAX_WIDTH_MASK,
                   NULL, (DWORD)cause, 0, text, sizeof text, NULL);
    return TL_FAIL(error, TL_SYSTEM, "%s(error %d)", text, cause);
}

static DWORD WINAPI run_thread(void *lookup) {
    search_and_release(lookup);
    return 0;
}

// The library is pinned, since the thread may outlive a game's last use of it.
static bool start_thread(tl_lookup *lookup) {
    static const char inside = 0;
    HMODULE module;
    (void)GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                             &inside, &module);
    HANDLE thread = CreateThread(NULL, 0, run_thread, lookup, 0, NULL);
    if (thread != NULL) {
        CloseHandle(thread);
    }
    return thread != NULL;
}

#else
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

typedef int SOCKET;
typedef size_t io_size;
#define INVALID_SOCKET (-1)
#define closesocket close
#ifndef MSG_NOSIGNAL
#define MSG_NOSIGNAL 0
#endif
#ifndef CLOCK_BOOTTIME
#define CLOCK_BOOTTIME CLOCK_MONOTONIC
#endif

double tl_system_now(void) {
    struct timespec time = {0};
    (void)clock_gettime(CLOCK_BOOTTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void start_sockets(void) {
}

static bool set_modes(SOCKET handle) {
#ifdef SO_NOSIGPIPE
    (void)setsockopt(handle, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
#endif
    return fcntl(handle, F_SETFL, O_NONBLOCK) == 0 && fcntl(handle, F_SETFD, FD_CLOEXEC) == 0;
}

static int last_cause(void) {
    return errno;
}

static bool is_wait(int cause) {
    return cause == EAGAIN || cause == EINPROGRESS || cause == ENOTCONN || cause == EINTR;
}

static tl_status fail(int cause, tl_error *error) {
    return TL_FAIL(error, TL_SYSTEM, "%s", strerror(cause));
}

static void *run_thread(void *lookup) {
    search_and_release(lookup);
    return NULL;
}

static bool start_thread(tl_lookup *lookup) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_thread, lookup) != 0) {
        return false;
    }
    (void)pthread_detach(thread);
    return true;
}
#endif

// ---- Sockets

typedef union place {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} place;

bool tl_system_is_ipv6(const char *host) {
    struct in6_addr parsed;
    return inet_pton(AF_INET6, host, &parsed) == 1;
}

static socklen_t locate(const tl_endpoint *endpoint, place *at) {
    memset(at, 0, sizeof *at);
    const uint8_t *ipv4 = tl_endpoint_ipv4(endpoint);
    if (ipv4 != NULL) {
        at->ipv4.sin_family = AF_INET;
        at->ipv4.sin_port = htons(endpoint->port);
        memcpy(&at->ipv4.sin_addr, ipv4, sizeof at->ipv4.sin_addr);
        return sizeof at->ipv4;
    }
    at->ipv6.sin6_family = AF_INET6;
    at->ipv6.sin6_port = htons(endpoint->port);
    memcpy(&at->ipv6.sin6_addr, endpoint->host, sizeof endpoint->host);
    return sizeof at->ipv6;
}

tl_status tl_port_open(tl_port *port, const tl_endpoint *peer, bool stream, tl_error *error) {
    start_sockets();
    place at;
    socklen_t size = locate(peer, &at);
    SOCKET handle = socket(at.any.sa_family, stream ? SOCK_STREAM : SOCK_DGRAM, 0);
    if (handle == INVALID_SOCKET) {
        return fail(last_cause(), error);
    }
    *port = (tl_port){true, (uintptr_t)handle};
    int room = RECEIVE_BUFFER;
    (void)setsockopt(handle, SOL_SOCKET, SO_RCVBUF, (const char *)&room, sizeof room);
    if (set_modes(handle) && (connect(handle, &at.any, size) == 0 || is_wait(last_cause()))) {
        return TL_OK;
    }
    tl_status status = fail(last_cause(), error);
    tl_port_close(port);
    return status;
}

void tl_port_close(tl_port *port) {
    if (port->open) {
        closesocket((SOCKET)port->handle);
    }
    *port = (tl_port){0};
}

int tl_port_send(const tl_port *port, tl_bytes bytes, tl_error *error) {
    SOCKET handle = (SOCKET)port->handle;
    int sent = (int)send(handle, (const char *)bytes.data, (io_size)bytes.size, MSG_NOSIGNAL);
    if (sent >= 0) {
        return sent;
    }
    // Some systems say "not connected" both of a connection under way and of one that has failed.
    int cause = last_cause();
    int pending = 0;
    socklen_t size = sizeof pending;
    (void)getsockopt(handle, SOL_SOCKET, SO_ERROR, (char *)&pending, &size);
    if (pending == 0 && is_wait(cause)) {
        return 0;
    }
    (void)fail(pending != 0 ? pending : cause, error);
    return -1;
}

int tl_port_receive(const tl_port *port, void *room, size_t capacity) {
    int size = (int)recv((SOCKET)port->handle, room, (io_size)capacity, 0);
    if (size > 0) {
        return size;
    }
    return size < 0 && is_wait(last_cause()) ? 0 : -1;
}

// ---- Names

static void search(tl_lookup *lookup, int flags) {
    struct addrinfo hints = {.ai_flags = flags, .ai_socktype = SOCK_STREAM};
    struct addrinfo *list = NULL;
    if (getaddrinfo(lookup->host, NULL, &hints, &list) != 0) {
        return;
    }
    tl_endpoints *found = &lookup->found;
    for (const struct addrinfo *item = list; item != NULL && found->count < TL_MAX_TOKEN_ADDRESSES;
         item = item->ai_next) {
        place at;
        if (item->ai_family == AF_INET) {
            memcpy(&at, item->ai_addr, sizeof at.ipv4);
            const uint8_t *host = (const uint8_t *)&at.ipv4.sin_addr;
            found->items[found->count++] = tl_endpoint_from_ipv4(host, lookup->port);
        } else if (item->ai_family == AF_INET6) {
            memcpy(&at, item->ai_addr, sizeof at.ipv6);
            tl_endpoint *added = &found->items[found->count++];
            memcpy(added->host, &at.ipv6.sin6_addr, sizeof added->host);
            added->port = lookup->port;
        }
    }
    freeaddrinfo(list);
}

static void search_and_release(tl_lookup *lookup) {
    search(lookup, 0);
    tl_lookup_release(lookup);
}

tl_lookup *tl_lookup_start(const char *host, uint16_t port, tl_error *error) {
    tl_lookup *lookup = tl_allocate(NULL, 1, sizeof *lookup);
    if (lookup == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    start_sockets();
    snprintf(lookup->host, sizeof lookup->host, "%s", host);
    lookup->port = port;
    search(lookup, AI_NUMERICHOST);
    bool named = lookup->found.count == 0;
    atomic_init(&lookup->holders, named ? 2 : 1);
    if (named && !start_thread(lookup)) {
        tl_free(NULL, lookup);
        tl_error_set(error, TL_SYSTEM, "no thread could be started to look up '%s'", host);
        return NULL;
    }
    return lookup;
}

const tl_endpoints *tl_lookup_result(tl_lookup *lookup) {
    return atomic_load(&lookup->holders) == 1 ? &lookup->found : NULL;
}

void tl_lookup_release(tl_lookup *lookup) {
    if (lookup != NULL && atomic_fetch_sub(&lookup->holders, 1) == 1) {
        tl_free(NULL, lookup);
    }
}
