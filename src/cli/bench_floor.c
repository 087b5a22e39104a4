#include "cli/bench_floor.h"

#include "base/error.h"

#ifdef __linux__
#include "base/numbers.h"
#include "cli/bench_partner.h"
#include "host/clock.h"
#include "host/schedule.h"
#include "host/tcp.h"
#include "host/udp.h"
#include "native/system.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    WARM_UP_TICKS = 5,
    BATCH = TL_UDP_BATCH,
    MAX_FRAME = 20 * 1024, // of a WebSocket
    MASKED_HEADER = 6,
    REST_MICROSECONDS = 2000, // between two rounds of the peers
};

typedef struct far_side {
    _Atomic uint32_t opened;
    uint16_t ports[]; // of the peers
} far_side;

// Either end of one connection.
typedef struct end {
    tl_port port;
    struct sockaddr_in address; // over UDP, of the far end
    tl_netcode_sender sender;
    tl_netcode_receiver receiver;
    double answers_owed;
} end;

typedef struct rig {
    tl_floor_load load;
    tl_address address;
    int socket; // for UDP, or else listening
    int poll;
    end *ends;
    uint32_t turn;
    uint64_t answers;
    uint16_t by_port[UINT16_MAX + 1];
    uint8_t zeros[MAX_FRAME];
    uint8_t room[BATCH][TL_NETCODE_MAX_DATAGRAM];
} rig;

static size_t frame_size(const tl_floor_load *load) {
    return load->packet_size + (load->packet_size < 126 ? 2 : 4);
}

// ---- The peers

static void answer(const rig *self, end *peer) {
    uint8_t room[MAX_FRAME];
    const tl_floor_load *load = &self->load;
    for (int size = 0; (size = tl_port_receive(&peer->port, room, sizeof room)) > 0;) {
        peer->answers_owed += load->answers * (load->udp ? 1 : size / (double)frame_size(load));
    }
    while (peer->answers_owed >= 1) {
        tl_bytes bytes = {self->zeros, load->answer_size + (load->udp ? 0 : MASKED_HEADER)};
        bytes = load->udp ? tl_netcode_seal(&peer->sender, TL_NETCODE_PAYLOAD, bytes, room) : bytes;
        (void)tl_port_send(&peer->port, bytes, NULL);
        peer->answers_owed--;
    }
}

// Until it is killed.
static tl_status play_peers(const void *context, void *board, tl_error *error) {
    const rig *self = context;
    far_side *far = board;
    tl_endpoint server = tl_address_endpoint(&self->address);
    for (uint32_t i = 0; i < self->load.peers; i++) {
        end *peer = &self->ends[i];
        TL_TRY(tl_port_open(&peer->port, &server, !self->load.udp, error));
        peer->answers_owed = (double)i / self->load.peers;
        far->ports[i] = tl_tcp_local((int)peer->port.handle).port;
        far->opened++;
    }
    for (;; usleep(REST_MICROSECONDS)) {
        for (uint32_t i = 0; i < self->load.peers; i++) {
            answer(self, &self->ends[i]);
        }
    }
}

// ---- A tick

static end *next_end(rig *self) {
    self->turn = self->turn + 1 < self->load.peers ? self->turn + 1 : 0;
    return &self->ends[self->turn];
}

static struct mmsghdr describe(struct sockaddr_in *address, struct iovec *content) {
    return (struct mmsghdr){
        .msg_hdr = {.msg_name = address,
                    .msg_namelen = sizeof *address,
                    .msg_iov = content,
                    .msg_iovlen = 1},
    };
}

static void receive_datagrams(rig *self) {
    struct sockaddr_in senders[BATCH];
    struct iovec contents[BATCH];
    struct mmsghdr messages[BATCH];
    for (int i = 0; i < BATCH; i++) {
        contents[i] = (struct iovec){self->room[i], sizeof self->room[i]};
        messages[i] = describe(&senders[i], &contents[i]);
    }
    for (int count = BATCH; count == BATCH;) {
        count = recvmmsg(self->socket, messages, BATCH, 0, NULL);
        for (int i = 0; i < count; i++) {
            end *from = &self->ends[self->by_port[ntohs(senders[i].sin_port)]];
            uint8_t room[TL_NETCODE_MAX_PAYLOAD];
            tl_bytes body = {self->room[i], messages[i].msg_len};
            self->answers += tl_netcode_open(&from->receiver, body, room, &body);
        }
    }
}

static bool send_datagrams(rig *self) {
    struct iovec contents[BATCH];
    struct mmsghdr messages[BATCH];
    tl_bytes body = {self->zeros, self->load.packet_size};
    for (uint32_t left = self->load.packets, count = 0; left > 0; left -= count) {
        count = TL_MIN(left, (uint32_t)BATCH);
        for (uint32_t i = 0; i < count; i++) {
            end *to = next_end(self);
            tl_bytes sealed = tl_netcode_seal(&to->sender, TL_NETCODE_PAYLOAD, body, self->room[i]);
            contents[i] = (struct iovec){self->room[i], sealed.size};
            messages[i] = describe(&to->address, &contents[i]);
        }
        if (sendmmsg(self->socket, messages, count, 0) != (int)count) {
            return false;
        }
    }
    return true;
}

static void receive_frames(rig *self) {
    struct epoll_event ready[BATCH];
    for (int count = BATCH; count == BATCH;) {
        count = epoll_wait(self->poll, ready, BATCH, 0);
        for (int i = 0; i < count; i++) {
            ssize_t size = recv(ready[i].data.fd, self->room, sizeof self->room, 0);
            if (size <= 0) {
                return;
            }
            self->answers += (size_t)size / (self->load.answer_size + MASKED_HEADER);
        }
    }
}

static bool send_frames(rig *self) {
    tl_bytes frame = {self->zeros, frame_size(&self->load)};
    for (uint32_t i = 0; i < self->load.packets; i++) {
        if (tl_port_send(&next_end(self)->port, frame, NULL) != (int)frame.size) {
            return false;
        }
    }
    return true;
}

static tl_status play(rig *self, uint64_t ticks, double *seconds, tl_error *error) {
    tl_schedule schedule = tl_schedule_start(self->load.tick_rate, uv_hrtime());
    double began = 0;
    for (uint64_t tick = 0; tick < WARM_UP_TICKS + ticks; tick++) {
        began = tick == WARM_UP_TICKS ? tl_cpu_seconds() : began;
        while (!tl_schedule_take(&schedule, uv_hrtime())) {
            usleep((useconds_t)(tl_schedule_wait(&schedule, uv_hrtime()) / 1000 + 1));
        }
        (self->load.udp ? receive_datagrams : receive_frames)(self);
        if (!(self->load.udp ? send_datagrams : send_frames)(self)) {
            return TL_FAIL(error, TL_SYSTEM, "the bare loop could not send: %s", strerror(errno));
        }
    }
    *seconds = (tl_cpu_seconds() - began) / (double)ticks;
    return TL_OK;
}

// ---- Connecting

static tl_status accept_peer(rig *self, end *near, bool *accepted, tl_error *error) {
    tl_address peer;
    int descriptor = tl_tcp_accept(self->socket, &peer);
    *accepted = descriptor >= 0;
    near->port = (tl_port){*accepted, (uintptr_t)descriptor};
    struct epoll_event event = {EPOLLIN, {.fd = descriptor}};
    if (*accepted ? epoll_ctl(self->poll, EPOLL_CTL_ADD, descriptor, &event) != 0
                  : errno != EAGAIN) {
        return TL_FAIL(error, TL_SYSTEM, "the bare loop could not accept: %s", strerror(errno));
    }
    return TL_OK;
}

static tl_status meet_peers(rig *self, tl_partner *partner, tl_error *error) {
    far_side *far = tl_partner_board(partner);
    for (uint32_t met = 0; met < self->load.peers;) {
        end *near = &self->ends[met];
        bool there = far->opened > met;
        if (!self->load.udp) {
            TL_TRY(accept_peer(self, near, &there, error));
        } else if (there) {
            near->address = (struct sockaddr_in){AF_INET, htons(far->ports[met]),
                                                 .sin_addr = {htonl(INADDR_LOOPBACK)}};
            self->by_port[far->ports[met]] = (uint16_t)met;
        }
        if (!there && tl_partner_has_ended(partner)) {
            return tl_partner_wait(partner, error);
        }
        met += there;
        usleep(there ? 0 : 1000);
    }
    return TL_OK;
}

static tl_status open_socket(rig *self, tl_error *error) {
    self->address = (tl_address){.host = "127.0.0.1"};
    self->poll = epoll_create1(0);
    self->socket =
        self->load.udp ? tl_udp_bind(&self->address, error) : tl_tcp_listen(&self->address, error);
    if (self->socket < 0) {
        return TL_SYSTEM;
    }
    self->address.port = tl_tcp_local(self->socket).port;
    return self->poll >= 0 ? TL_OK : TL_FAIL(error, TL_SYSTEM, "no file could be opened for epoll");
}

static tl_status measure(rig *self, uint64_t ticks, double *seconds, tl_error *error) {
    const tl_floor_load *load = &self->load;
    TL_TRY(open_socket(self, error));
    size_t board_size = sizeof(far_side) + load->peers * sizeof(uint16_t);
    tl_partner *partner = tl_partner_start(play_peers, self, board_size, error);
    tl_status status = partner != NULL ? meet_peers(self, partner, error) : TL_SYSTEM;
    if (status == TL_OK) {
        status = play(self, ticks, seconds, error);
    }
    tl_partner_destroy(partner);
    if (status == TL_OK && self->answers == 0 && load->answers * (double)ticks >= 1) {
        return TL_FAIL(error, TL_SYSTEM, "the bare loop got no answers");
    }
    return status;
}

tl_status tl_bench_floor(const tl_floor_load *load, uint64_t ticks, double *seconds,
                         tl_error *error) {
    size_t most = load->udp ? TL_NETCODE_MAX_PAYLOAD : MAX_FRAME - MASKED_HEADER;
    if (load->peers > UINT16_MAX || load->packet_size > most || load->answer_size > most) {
        return TL_FAIL(error, TL_RANGE,
                       "the bare loop takes up to %d peers, and packets of %zu bytes", UINT16_MAX,
                       most);
    }
    TL_TRY(tl_netcode_start(error));
    rig *self = tl_allocate(NULL, 1, sizeof *self);
    end *ends = tl_allocate(NULL, load->peers, sizeof *ends);
    tl_status status = TL_NO_MEMORY;
    if (self == NULL || ends == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
    } else {
        self->load = *load;
        self->ends = ends;
        status = measure(self, ticks, seconds, error);
        for (uint32_t i = 0; i < load->peers; i++) {
            tl_port_close(&ends[i].port);
        }
        close(self->socket);
        close(self->poll);
    }
    tl_free(NULL, ends);
    tl_free(NULL, self);
    return status;
}
#else
tl_status tl_bench_floor(const tl_floor_load *load, uint64_t ticks, double *seconds,
                         tl_error *error) {
    (void)load;
    (void)ticks;
    (void)seconds;
    return TL_FAIL(error, TL_REFUSED, "the bare loop needs Linux");
}
#endif
