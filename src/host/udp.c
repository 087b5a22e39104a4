#define __APPLE_USE_RFC_3542 // NOLINT: for IPV6_PKTINFO

#include "host/udp.h"

#include "base/error.h"
#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BATCHES_PER_TURN = 64, // so that a flood does not hold up a tick's packets
    MAX_WAITING = 32768,
    SYSTEM_BUFFER = 8 * 1024 * 1024, // holds what arrives meanwhile; the system may grant less
};

#ifdef __linux__
#define FULL_READ TL_UDP_BATCH
#else
#define FULL_READ 1

// One datagram a call.
struct mmsghdr {
    struct msghdr msg_hdr;
    unsigned msg_len;
};

static int count_one(struct mmsghdr *message, ssize_t size) {
    message->msg_len = (unsigned)size;
    return size < 0 ? -1 : 1;
}

#define sendmmsg(socket, all, count, flags) count_one(all, sendmsg(socket, &(all)->msg_hdr, flags))
#define recvmmsg(socket, all, count, flags, timeout) \
    count_one(all, recvmsg(socket, &(all)->msg_hdr, flags))
#endif

typedef union socket_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} socket_address;

// What the system's description of one datagram points to.
typedef struct envelope {
    socket_address remote;
    struct iovec content;
    alignas(struct cmsghdr) uint8_t local[CMSG_SPACE(sizeof(struct in6_pktinfo))];
} envelope;

static struct mmsghdr describe(envelope *self, void *bytes, size_t size) {
    *self = (envelope){.content = {bytes, size}};
    return (struct mmsghdr){
        .msg_hdr = {.msg_name = &self->remote,
                    .msg_namelen = sizeof self->remote,
                    .msg_iov = &self->content,
                    .msg_iovlen = 1,
                    .msg_control = self->local,
                    .msg_controllen = sizeof self->local},
    };
}

// ---- Reading

static tl_endpoint endpoint_of(const socket_address *address) {
    if (address->any.sa_family == AF_INET) {
        return tl_endpoint_from_ipv4((const uint8_t *)&address->ipv4.sin_addr,
                                     ntohs(address->ipv4.sin_port));
    }
    tl_endpoint endpoint = {.port = ntohs(address->ipv6.sin6_port)};
    memcpy(endpoint.host, &address->ipv6.sin6_addr, sizeof endpoint.host);
    return endpoint;
}

static tl_netcode_route read_route(const tl_udp *udp, struct msghdr *message) {
    const socket_address *remote = message->msg_name;
    const struct cmsghdr *control = CMSG_FIRSTHDR(message);
    tl_netcode_route route = {endpoint_of(remote), udp->bound,
                              udp->family == AF_INET ? 0 : remote->ipv6.sin6_scope_id};
    if (control != NULL && udp->family == AF_INET) {
        struct in_pktinfo local;
        memcpy(&local, CMSG_DATA(control), sizeof local);
        route.local = tl_endpoint_from_ipv4((const uint8_t *)&local.ipi_addr, udp->bound.port);
    } else if (control != NULL) {
        memcpy(route.local.host, CMSG_DATA(control), sizeof route.local.host);
    }
    return route;
}

// False once there is no more, for now.
static bool read_batch(tl_udp *udp) {
    envelope envelopes[TL_UDP_BATCH];
    struct mmsghdr messages[TL_UDP_BATCH];
    for (int i = 0; i < TL_UDP_BATCH; i++) {
        messages[i] = describe(&envelopes[i], udp->arrived[i], sizeof udp->arrived[i]);
    }
    int count = recvmmsg(udp->descriptor, messages, TL_UDP_BATCH, 0, NULL);
    for (int i = 0; i < count; i++) {
        if ((messages[i].msg_hdr.msg_flags & MSG_TRUNC) == 0) {
            tl_netcode_route route = read_route(udp, &messages[i].msg_hdr);
            udp->received(udp->context, &route, (tl_bytes){udp->arrived[i], messages[i].msg_len});
        }
    }
    return count == FULL_READ;
}

void tl_udp_read(tl_udp *udp) {
    for (int turn = 0; turn < BATCHES_PER_TURN && read_batch(udp); turn++) {
    }
}

// ---- Writing

static void set_control(struct msghdr *message, int level, int type, const void *data,
                        size_t size) {
    struct cmsghdr *control = message->msg_control;
    *control = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
    memcpy(CMSG_DATA(control), data, size);
    message->msg_controllen = CMSG_SPACE(size);
}

static void write_route(const tl_udp *udp, const tl_netcode_route *route, struct msghdr *message) {
    socket_address *remote = message->msg_name;
    uint16_t port = htons(route->remote.port);
    if (udp->family == AF_INET) {
        struct in_pktinfo local = {0};
        remote->ipv4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port};
        memcpy(&remote->ipv4.sin_addr, tl_endpoint_ipv4(&route->remote), 4);
        memcpy(&local.ipi_spec_dst, tl_endpoint_ipv4(&route->local), 4);
        message->msg_namelen = sizeof remote->ipv4;
        set_control(message, IPPROTO_IP, IP_PKTINFO, &local, sizeof local);
    } else {
        struct in6_pktinfo local = {0};
        remote->ipv6 = (struct sockaddr_in6){
            .sin6_family = AF_INET6, .sin6_port = port, .sin6_scope_id = route->zone};
        memcpy(&remote->ipv6.sin6_addr, route->remote.host, sizeof route->remote.host);
        memcpy(&local.ipi6_addr, route->local.host, sizeof route->local.host);
        set_control(message, IPPROTO_IPV6, IPV6_PKTINFO, &local, sizeof local);
    }
    if (!udp->everywhere) {
        message->msg_control = NULL;
        message->msg_controllen = 0;
    }
}

// False if the system has no room. A datagram that it refuses for any other reason is lost.
static bool write_batch(tl_udp *udp) {
    envelope envelopes[TL_UDP_BATCH];
    struct mmsghdr messages[TL_UDP_BATCH];
    unsigned count = (unsigned)TL_MIN(udp->waiting.count - udp->sent, (size_t)TL_UDP_BATCH);
    for (unsigned i = 0; i < count; i++) {
        tl_datagram *datagram = &udp->waiting.items[udp->sent + i];
        messages[i] = describe(&envelopes[i], datagram->bytes, datagram->size);
        write_route(udp, &datagram->route, &messages[i].msg_hdr);
    }
    int sent = sendmmsg(udp->descriptor, messages, count, 0);
    if (sent < 0 && errno == EAGAIN) {
        return false;
    }
    udp->sent += (size_t)TL_MAX(sent, 1);
    return true;
}

static void on_ready(uv_poll_t *poll, int status, int events);

// A tick sends faster than a network takes. To drop the excess would always hurt the same viewers.
static void flush(tl_udp *udp) {
    bool blocked = false;
    while (udp->sent < udp->waiting.count && !blocked) {
        blocked = !write_batch(udp);
    }
    size_t left = udp->waiting.count - udp->sent;
    if (udp->sent > 0 && udp->sent >= left) {
        memcpy(udp->waiting.items, udp->waiting.items + udp->sent, left * sizeof(tl_datagram));
        udp->waiting.count = left;
        udp->sent = 0;
    }
    if (blocked != udp->blocked) {
        udp->blocked = blocked;
        uv_poll_start(&udp->poll, UV_READABLE | (blocked ? UV_WRITABLE : 0), on_ready);
    }
}

void tl_udp_send(tl_udp *udp, const tl_netcode_route *route, tl_bytes datagram) {
    size_t count = udp->waiting.count;
    if (count >= MAX_WAITING || !TL_RESERVE(NULL, &udp->waiting, count + 1)) {
        return;
    }
    tl_datagram *added = &udp->waiting.items[udp->waiting.count++];
    added->route = *route;
    added->size = datagram.size;
    memcpy(added->bytes, datagram.data, datagram.size);
    if (udp->waiting.count % TL_UDP_BATCH == 0) {
        flush(udp);
    }
}

// ---- The socket

static void on_ready(uv_poll_t *poll, int status, int events) {
    tl_udp *udp = poll->data;
    if (status < 0) {
        // libuv has stopped watching. Reading clears the socket's error.
        udp->blocked = false;
        uv_poll_start(poll, UV_READABLE, on_ready);
    }
    if ((events & UV_WRITABLE) != 0) {
        flush(udp);
    }
    tl_udp_read(udp);
}

void tl_udp_flush(tl_udp *udp) {
    if (!udp->blocked) {
        flush(udp);
    }
}

static void on_before_waiting(uv_prepare_t *prepare) {
    tl_udp_flush(prepare->data);
}

static bool set_option(int descriptor, int level, int name, int value) {
    return setsockopt(descriptor, level, name, &value, sizeof value) == 0;
}

static bool is_everywhere(const socket_address *bound) {
    static const uint8_t zeros[16] = {0};
    tl_endpoint endpoint = endpoint_of(bound);
    const uint8_t *ipv4 = tl_endpoint_ipv4(&endpoint);
    return memcmp(ipv4 != NULL ? ipv4 : endpoint.host, zeros, ipv4 != NULL ? 4 : sizeof zeros) == 0;
}

static bool set_up(int descriptor, const struct addrinfo *place) {
    (void)set_option(descriptor, SOL_SOCKET, SO_RCVBUF, SYSTEM_BUFFER);
    (void)set_option(descriptor, SOL_SOCKET, SO_SNDBUF, SYSTEM_BUFFER);
    socket_address wanted = {0};
    memcpy(&wanted, place->ai_addr, TL_MIN(sizeof wanted, (size_t)place->ai_addrlen));
    int needed = is_everywhere(&wanted);
    bool tells_local = place->ai_family == AF_INET
                           ? set_option(descriptor, IPPROTO_IP, IP_PKTINFO, needed)
                           : set_option(descriptor, IPPROTO_IPV6, IPV6_RECVPKTINFO, needed);
    return tells_local && fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0 &&
           fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 &&
           bind(descriptor, place->ai_addr, place->ai_addrlen) == 0;
}

int tl_udp_bind(const tl_address *address, tl_error *error) {
    char port[8];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo hints = {.ai_socktype = SOCK_DGRAM,
                             .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    struct addrinfo *place = NULL;
    int status = getaddrinfo(address->host, port, &hints, &place);
    if (status != 0) {
        tl_error_set(error, TL_INVALID, "cannot use '%s': %s", address->host, gai_strerror(status));
        return -1;
    }
    int descriptor = socket(place->ai_family, SOCK_DGRAM, 0);
    if (descriptor < 0 || !set_up(descriptor, place)) {
        bool busy = errno == EADDRINUSE;
        const char *why = busy ? "the port is in use; choose another with --port" : strerror(errno);
        tl_error_set(error, busy ? TL_FULL : TL_SYSTEM, "cannot listen for UDP on %s: %s",
                     tl_address_format(address).text, why);
        if (descriptor >= 0) {
            close(descriptor);
        }
        descriptor = -1;
    }
    freeaddrinfo(place);
    return descriptor;
}

tl_status tl_udp_start(tl_udp *udp, uv_loop_t *loop, int descriptor, tl_error *error) {
    socket_address bound = {0};
    socklen_t size = sizeof bound;
    int status = getsockname(descriptor, &bound.any, &size) == 0
                     ? uv_poll_init_socket(loop, &udp->poll, descriptor)
                     : uv_translate_sys_error(errno);
    if (status != 0) {
        return TL_FAIL(error, TL_SYSTEM, "cannot watch the UDP port: %s", uv_strerror(status));
    }
    udp->descriptor = descriptor;
    udp->family = bound.any.sa_family;
    udp->bound = endpoint_of(&bound);
    udp->everywhere = is_everywhere(&bound);
    udp->poll.data = udp;
    uv_poll_start(&udp->poll, UV_READABLE, on_ready);
    uv_prepare_init(loop, &udp->before_waiting);
    udp->before_waiting.data = udp;
    uv_prepare_start(&udp->before_waiting, on_before_waiting);
    return TL_OK;
}

void tl_udp_stop(tl_udp *udp) {
    flush(udp);
    uv_close((uv_handle_t *)&udp->poll, NULL);
    uv_close((uv_handle_t *)&udp->before_waiting, NULL);
    tl_free(NULL, udp->waiting.items);
}
