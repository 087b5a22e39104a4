// The tag of a WebSocket or of a netcode peer is its connection. Nearly any call may end a line and
// move the others, so they are held by that number, and looked up again.
#include "host/connections.h"

#include "base/numbers.h"
#include "host/key.h"
#include "host/schedule.h"

#include <float.h>

enum {
    WEBSOCKET_PACKET_SIZE = 16 * 1024,
    NETCODE_MILLISECONDS = 100,
    SIMULATOR_MILLISECONDS = 2,
    LAST_PACKET_REPEATS = 8, // it holds the reason for a drop, and nobody will acknowledge it
};

typedef struct tl_line {
    tl_connection connection;
    tl_socket *socket; // or else
    tl_netcode_peer *peer;
    tl_endpoint remote; // of the peer
    tl_netsim *up;      // both NULL unless the link is simulated
    tl_netsim *down;
} line;

static void read_clock(tl_connections *self) {
    self->now = (double)uv_hrtime() / (double)TL_SECOND;
}

// ---- Lines

static line *find(const tl_connections *self, tl_connection connection) {
    uint32_t index = tl_table_get(&self->by_connection, connection);
    return index != TL_ABSENT ? &self->lines.items[index] : NULL;
}

static bool is_simulated(const tl_connections *self) {
    const tl_conditions *link = &self->conditions;
    return link->delay > 0 || link->jitter > 0 || link->loss > 0 || link->duplication > 0 ||
           link->reordering > 0 || link->bandwidth > 0;
}

static bool is_reliable(const line *over) {
    return over->socket != NULL && !tl_socket_is_lossy(over->socket);
}

static tl_status simulate(const tl_connections *self, line *added, tl_error *error) {
    tl_conditions link = self->conditions;
    if (is_reliable(added)) {
        link = (tl_conditions){.delay = link.delay, .jitter = link.jitter};
    }
    added->up = tl_netsim_create(2 * added->connection, NULL, error);
    added->down = tl_netsim_create(2 * added->connection + 1, NULL, error);
    if (added->up == NULL || added->down == NULL) {
        return TL_NO_MEMORY;
    }
    TL_TRY(tl_netsim_set(added->up, &link, error));
    return tl_netsim_set(added->down, &link, error);
}

static void forget(tl_connections *self, line *gone) {
    tl_connection connection = gone->connection;
    tl_netsim_destroy(gone->up);
    tl_netsim_destroy(gone->down);
    *gone = self->lines.items[--self->lines.count];
    (void)tl_table_set(&self->by_connection, NULL, gone->connection,
                       (uint32_t)(gone - self->lines.items));
    tl_table_remove(&self->by_connection, connection);
}

// Returns the connection, or zero.
static tl_connection add(tl_connections *self, line added, const tl_identity *identity,
                         tl_error *error) {
    size_t count = self->lines.count;
    if (!TL_RESERVE(NULL, &self->lines, count + 1) ||
        !tl_table_reserve(&self->by_connection, NULL, count + 1)) {
        (void)TL_OUT_OF_MEMORY(error);
        return 0;
    }
    tl_connection_options options = {
        .reliable = is_reliable(&added),
        .packet_size = is_reliable(&added) ? WEBSOCKET_PACKET_SIZE : TL_NETCODE_MAX_PAYLOAD,
        .account = identity->account,
        .name = identity->name,
    };
    added.connection = tl_server_accept(self->server, &options, error);
    if (added.connection == 0) {
        return 0;
    }
    self->lines.items[self->lines.count++] = added;
    (void)tl_table_set(&self->by_connection, NULL, added.connection, (uint32_t)count);
    if (is_simulated(self) && simulate(self, &self->lines.items[count], error) != TL_OK) {
        tl_server_disconnect(self->server, added.connection);
        forget(self, &self->lines.items[count]);
        return 0;
    }
    return added.connection;
}

// The server drops the sender of a bad packet by itself, with the next tick.
static void deliver(tl_connections *self, tl_connection connection, tl_bytes packet) {
    (void)tl_server_receive(self->server, connection, packet, NULL);
}

// The transport has ended. A player who was `lost` may well be back.
static void end(tl_connections *self, tl_connection connection, bool lost) {
    line *ended = find(self, connection);
    if (ended == NULL) {
        return;
    }
    for (tl_bytes packet; ended->up != NULL && tl_netsim_receive(ended->up, DBL_MAX, &packet);) {
        deliver(self, connection, packet);
    }
    forget(self, ended);
    if (lost && self->lingers) {
        tl_server_suspend(self->server, connection);
    } else {
        tl_server_disconnect(self->server, connection);
    }
}

static void log_peer(const tl_connections *self, const char *verb, const tl_endpoint *remote,
                     const char *reason) {
    tl_address address = tl_address_of(remote);
    tl_log_line(self->log, "%s %s (UDP): %s", verb, tl_address_format(&address).text, reason);
}

static void hang_up(tl_connections *self, tl_connection connection, tl_close_code code,
                    const char *reason) {
    const line *ended = find(self, connection);
    if (ended != NULL && ended->socket != NULL) {
        tl_socket_close(ended->socket, code, reason);
    } else if (ended != NULL) {
        tl_netcode_server_disconnect(self->netcode, ended->peer);
        end(self, connection, false);
    }
}

// A WebSocket's end is logged once it has closed.
static void drop(tl_connections *self, tl_connection connection, const char *reason) {
    const line *dropped = find(self, connection);
    if (dropped != NULL && dropped->peer != NULL) {
        log_peer(self, "dropped", &dropped->remote, reason);
    }
    hang_up(self, connection, TL_CLOSE_DROPPED, reason);
}

// ---- Packets

static void transmit(tl_connections *self, tl_connection connection, tl_bytes packet) {
    const line *to = find(self, connection);
    tl_error error;
    if (to != NULL && to->socket != NULL) {
        tl_socket_send(to->socket, packet);
    } else if (to != NULL && tl_netcode_server_send(self->netcode, to->peer, packet, self->now,
                                                    &error) != TL_OK) {
        drop(self, connection, error.message);
    }
}

static void hold(tl_connections *self, tl_connection connection, tl_netsim *link, tl_bytes packet) {
    tl_error error;
    if (tl_netsim_send(link, packet, self->now, &error) != TL_OK) {
        drop(self, connection, error.message);
    }
}

static void take(tl_connections *self, tl_connection connection, tl_bytes packet) {
    const line *from = find(self, connection);
    if (from != NULL && from->up != NULL) {
        read_clock(self);
        hold(self, connection, from->up, packet);
    } else {
        deliver(self, connection, packet);
    }
}

// Passes on what the simulated link has carried by `time`.
static void release(tl_connections *self, tl_connection connection, bool up, double time) {
    const line *held = NULL;
    tl_bytes packet;
    while ((held = find(self, connection)) != NULL && held->up != NULL &&
           tl_netsim_receive(up ? held->up : held->down, time, &packet)) {
        (up ? deliver : transmit)(self, connection, packet);
    }
}

static void on_simulator_timer(uv_timer_t *timer) {
    tl_connections *self = timer->data;
    read_clock(self);
    for (size_t i = self->lines.count; i-- > 0;) {
        tl_connection connection = self->lines.items[i].connection;
        release(self, connection, true, self->now);
        release(self, connection, false, self->now);
    }
}

static void see_off(tl_connections *self, const tl_output *output, const tl_output *before) {
    release(self, output->connection, false, DBL_MAX);
    const line *leaving = find(self, output->connection);
    if (leaving != NULL && !is_reliable(leaving) && before->connection == output->connection) {
        for (int i = 0; i < LAST_PACKET_REPEATS; i++) {
            transmit(self, output->connection, before->packet);
        }
    }
    if (output->superseded) {
        hang_up(self, output->connection, TL_CLOSE_NORMAL, output->dropped);
    } else {
        drop(self, output->connection, output->dropped);
    }
}

static void send_output(tl_connections *self, const tl_output *output, const tl_output *before) {
    const line *to = find(self, output->connection);
    if (output->dropped != NULL) {
        see_off(self, output, before);
    } else if (to != NULL && to->down != NULL) {
        hold(self, output->connection, to->down, output->packet);
    } else {
        transmit(self, output->connection, output->packet);
    }
}

void tl_connections_send(tl_connections *connections) {
    read_clock(connections);
    tl_output before = {0};
    for (tl_output output; tl_server_next_output(connections->server, &output); before = output) {
        send_output(connections, &output, &before);
    }
}

void tl_connections_release(tl_connections *connections, tl_embargo *embargo, uint64_t kept) {
    read_clock(connections);
    tl_output before = {0};
    for (tl_output output; tl_embargo_release(embargo, kept, &output); before = output) {
        send_output(connections, &output, &before);
    }
}

// ---- WebSockets. The first message is a token.

static void admit_socket(tl_connections *self, tl_socket *socket, tl_bytes token) {
    tl_endpoint arrived_at = tl_socket_local(socket);
    tl_identity identity;
    tl_error error;
    if (tl_gate_admit(self->gate, token, &arrived_at, &identity, &error) == TL_OK) {
        tl_socket_set_tag(socket, add(self, (line){.socket = socket}, &identity, &error));
    }
    if (tl_socket_tag(socket) != 0) {
        tl_socket_trust(socket);
    } else if (error.status == TL_FULL || error.status == TL_NO_MEMORY) {
        tl_socket_close(socket, TL_CLOSE_TRY_AGAIN, error.message);
    } else {
        tl_socket_close(socket, TL_CLOSE_DROPPED, error.message);
    }
}

static void on_message(void *context, tl_socket *socket, tl_bytes message) {
    if (tl_socket_tag(socket) == 0) {
        admit_socket(context, socket, message);
    } else {
        take(context, tl_socket_tag(socket), message);
    }
}

static void on_closed(void *context, tl_socket *socket, tl_closing closing) {
    tl_connections *self = context;
    tl_connection connection = tl_socket_tag(socket);
    bool goodbye = closing.code == TL_CLOSE_NORMAL || closing.code == TL_CLOSE_GOING_AWAY;
    if (!closing.by_peer && !goodbye) {
        tl_log_line(self->log, "%s %s: %s", connection != 0 ? "dropped" : "refused",
                    tl_socket_peer(socket), closing.reason);
    }
    bool broken = closing.code == TL_CLOSE_LOST || closing.code == TL_CLOSE_TRY_AGAIN;
    end(self, connection, closing.by_peer ? !goodbye : broken);
}

void tl_connections_listen(tl_connections *connections, tl_sockets_options *options) {
    options->context = connections;
    options->received = on_message;
    options->closed = on_closed;
}

// ---- UDP

static void on_datagram(void *context, const tl_route *route, tl_bytes datagram) {
    tl_connections *self = context;
    read_clock(self);
    tl_netcode_server_receive(self->netcode, route, datagram, self->now);
}

static void on_transmit(void *context, const tl_route *route, tl_bytes datagram) {
    tl_connections *self = context;
    tl_udp_send(&self->udp, route, datagram);
}

static void on_refused(void *context, const tl_route *route, const char *reason) {
    log_peer(context, "refused", &route->remote, reason);
}

static uint64_t on_admit(void *context, tl_netcode_peer *peer, const tl_route *route,
                         const tl_identity *identity) {
    tl_error error;
    tl_connection connection =
        add(context, (line){.peer = peer, .remote = route->remote}, identity, &error);
    if (connection == 0) {
        on_refused(context, route, error.message);
    }
    return connection;
}

static void on_payload(void *context, uint64_t connection, tl_bytes payload) {
    take(context, connection, payload);
}

static void on_ended(void *context, uint64_t connection, const char *reason) {
    end(context, connection, reason != NULL);
}

static void on_netcode_timer(uv_timer_t *timer) {
    tl_connections *self = timer->data;
    read_clock(self);
    tl_netcode_server_update(self->netcode, self->now);
}

// ---- The whole

tl_status tl_connections_start(tl_connections *connections, uv_loop_t *loop, int udp,
                               tl_error *error) {
    tl_netcode_server_options options = {
        .gate = connections->gate,
        .max_peers = 2 * connections->max_connections, // each may be resuming; the server decides
        .max_half_open = connections->max_half_open,
        .context = connections,
        .transmit = on_transmit,
        .admit = on_admit,
        .received = on_payload,
        .ended = on_ended,
        .refused = on_refused,
    };
    TL_TRY(tl_key_generate(&options.seed, error));
    tl_netcode_server *netcode = tl_netcode_server_create(&options, error);
    connections->udp.context = connections;
    connections->udp.received = on_datagram;
    if (netcode == NULL || tl_udp_start(&connections->udp, loop, udp, error) != TL_OK) {
        tl_netcode_server_destroy(netcode);
        return TL_SYSTEM;
    }
    connections->netcode = netcode;
    uv_timer_init(loop, &connections->netcode_timer);
    uv_timer_init(loop, &connections->simulator_timer);
    connections->netcode_timer.data = connections;
    connections->simulator_timer.data = connections;
    uv_timer_start(&connections->netcode_timer, on_netcode_timer, 0, NETCODE_MILLISECONDS);
    if (is_simulated(connections)) {
        uv_timer_start(&connections->simulator_timer, on_simulator_timer, 0,
                       SIMULATOR_MILLISECONDS);
    }
    return TL_OK;
}

void tl_connections_stop(tl_connections *connections) {
    if (connections->netcode == NULL) {
        return;
    }
    for (size_t i = connections->lines.count; i-- > 0;) {
        line *last = &connections->lines.items[i];
        if (last->peer != NULL) {
            tl_netcode_server_disconnect(connections->netcode, last->peer);
            forget(connections, last);
        }
    }
    tl_udp_stop(&connections->udp);
    uv_close((uv_handle_t *)&connections->netcode_timer, NULL);
    uv_close((uv_handle_t *)&connections->simulator_timer, NULL);
    tl_netcode_server_destroy(connections->netcode);
    connections->netcode = NULL;
}

void tl_connections_free(tl_connections *connections) {
    tl_free(NULL, connections->lines.items);
    tl_table_free(&connections->by_connection, NULL);
}

size_t tl_connections_count_players(const tl_connections *connections) {
    size_t players = 0;
    for (size_t i = 0; i < connections->lines.count; i++) {
        players +=
            tl_server_player(connections->server, connections->lines.items[i].connection) != 0;
    }
    return players;
}
