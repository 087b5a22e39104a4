// The tag of a WebSocket or of a netcode peer is its line. Nearly any call may end a line or move
// the others, so they are held by that number, and looked up again.
#include "host/connections.h"

#include "host/key.h"
#include "host/schedule.h"
#include "link/greeting.h"

#include <float.h>

enum {
    GREETING_SECONDS = 10,
    NETCODE_MILLISECONDS = 100,
    SIMULATOR_MILLISECONDS = 2,
    LAST_PACKET_REPEATS = 8, // it holds the reason for a drop, and nobody will acknowledge it
};

typedef tl_host_line line;

// In seconds. The loop's clock, which is read once for all the packets of a turn.
static double now(const tl_connections *self) {
    return (double)uv_now(self->loop) / 1000;
}

// For simulated links, to which a millisecond matters.
static double exact_time(void) {
    return (double)uv_hrtime() / (double)TL_SECOND;
}

// ---- Lines

static line *find(const tl_connections *self, tl_line_id id) {
    return tl_lines_find(&self->lines, id);
}

static bool is_simulated(const tl_connections *self) {
    const tl_conditions *link = &self->conditions;
    return link->delay > 0 || link->jitter > 0 || link->loss > 0 || link->duplication > 0 ||
           link->reordering > 0 || link->bandwidth > 0;
}

static tl_status simulate(const tl_connections *self, line *added, tl_error *error) {
    tl_conditions link = self->conditions;
    if (added->reliable) {
        link = (tl_conditions){.delay = link.delay, .jitter = link.jitter};
    }
    uint64_t seed = 2 * ((uint64_t)self->lines.serial + 1);
    added->up = tl_netsim_create(seed, NULL, error);
    added->down = tl_netsim_create(seed + 1, NULL, error);
    if (added->up == NULL || added->down == NULL) {
        return TL_NO_MEMORY;
    }
    TL_TRY(tl_netsim_set(added->up, &link, error));
    return tl_netsim_set(added->down, &link, error);
}

// Returns the line, or zero.
static tl_line_id add(tl_connections *self, line wanted, const tl_identity *identity,
                      tl_error *error) {
    if (self->lines.home == NULL && self->lines.players >= self->max_connections) {
        tl_error_set(error, TL_FULL, "the server is full, at %u connections",
                     self->max_connections);
        return 0;
    }
    const line *added = NULL;
    if (!is_simulated(self) || simulate(self, &wanted, error) == TL_OK) {
        added = tl_lines_arrive(&self->lines, wanted, identity, error);
    }
    if (added == NULL) {
        tl_netsim_destroy(wanted.up);
        tl_netsim_destroy(wanted.down);
        return 0;
    }
    return added->id;
}

// The loop's clock may be older than the packet, which would make its round trip seem short.
static bool write_to_scene(tl_connections *self, const line *from, tl_bytes packet) {
    uint16_t arrival = (uint16_t)(uv_hrtime() / TL_MILLISECOND);
    tl_note note = {TL_NOTE_PACKET, arrival, from->id, .body = packet};
    return tl_lines_write(&self->lines, from->mail, note);
}

// The transport has ended. A player who was `lost` may well be back.
static void end(tl_connections *self, tl_line_id id, bool lost) {
    line *ended = find(self, id);
    if (ended == NULL) {
        return;
    }
    tl_bytes packet;
    while (ended->up != NULL && ended->mail != NULL &&
           tl_netsim_receive(ended->up, DBL_MAX, &packet) && write_to_scene(self, ended, packet)) {
    }
    tl_lines_end(&self->lines, ended, lost);
}

static void log_peer(const tl_connections *self, const char *verb, const tl_endpoint *remote,
                     const char *reason) {
    tl_address address = tl_address_of(remote);
    tl_log_warning(self->log, "%s %s (UDP): %s", verb, tl_address_format(&address).text, reason);
}

static void hang_up(tl_connections *self, tl_line_id id, tl_close_code code, const char *reason) {
    const line *ended = find(self, id);
    if (ended != NULL && ended->socket != NULL) {
        tl_socket_close(ended->socket, code, reason);
    } else if (ended != NULL) {
        tl_netcode_server_disconnect(self->netcode, ended->peer);
        end(self, id, false);
    }
}

// A WebSocket's end is logged once it has closed.
static void drop(tl_connections *self, tl_line_id id, const char *reason) {
    const line *dropped = find(self, id);
    if (dropped != NULL && dropped->peer != NULL) {
        log_peer(self, "dropped", &dropped->remote, reason);
    }
    hang_up(self, id, TL_CLOSE_DROPPED, reason);
}

// ---- Packets

static void transmit(tl_connections *self, tl_line_id id, tl_bytes packet) {
    const line *to = find(self, id);
    tl_error error;
    if (to != NULL && to->socket != NULL) {
        tl_socket_send(to->socket, packet);
    } else if (to != NULL && tl_netcode_server_send(self->netcode, to->peer, packet, now(self),
                                                    &error) != TL_OK) {
        drop(self, id, error.message);
    }
}

// Nobody will acknowledge it.
static void transmit_last(tl_connections *self, tl_line_id id, tl_bytes packet) {
    const line *to = find(self, id);
    for (int times = to != NULL && !to->reliable ? 1 + LAST_PACKET_REPEATS : 1; times > 0;
         times--) {
        transmit(self, id, packet);
    }
}

static void turn_away(tl_socket *socket, tl_status status, const char *reason) {
    bool passing = status == TL_FULL || status == TL_NO_MEMORY;
    tl_socket_close(socket, passing ? TL_CLOSE_TRY_AGAIN : TL_CLOSE_DROPPED, reason);
}

static void refuse_order(tl_connections *self, const line *order, const tl_error *error) {
    tl_line_id id = order->id;
    tl_response refusal = tl_order_refusal(error);
    tl_socket_answer(order->socket, (tl_bytes){(const uint8_t *)refusal.text, refusal.text_size});
    end(self, id, false);
}

static void refuse(tl_connections *self, line *refused, tl_status status, const char *reason) {
    tl_line_id id = refused->id;
    if (refused->state == TL_LINE_ORDERING) {
        tl_error error;
        tl_error_set(&error, status, "%s", reason);
        refuse_order(self, refused, &error);
        return;
    }
    refused->state = TL_LINE_REFUSED;
    if (refused->socket != NULL) {
        turn_away(refused->socket, status, reason);
        return;
    }
    log_peer(self, "refused", &refused->remote, reason);
    if (!refused->welcomed) {
        tl_netcode_server_deny(self->netcode, refused->peer);
        end(self, id, false);
        return;
    }
    uint8_t farewell[TL_MAX_FAREWELL];
    size_t size = tl_write_farewell(farewell, TL_NETCODE_MAX_PAYLOAD, reason, TL_ENDING_NONE);
    transmit_last(self, id, (tl_bytes){farewell, size});
    hang_up(self, id, TL_CLOSE_TRY_AGAIN, reason);
}

// Until its scene has answered, a client only repeats its greeting.
static void deliver(tl_connections *self, tl_line_id id, tl_bytes packet) {
    line *from = find(self, id);
    tl_error error;
    if (from->mail != NULL && !write_to_scene(self, from, packet)) {
        drop(self, id, "out of memory");
    } else if (from->state == TL_LINE_SILENT &&
               tl_lines_ask(&self->lines, from, packet, &error) != TL_OK) {
        refuse(self, from, error.status, error.message);
    }
}

static void hold(tl_connections *self, tl_line_id id, tl_netsim *link, tl_bytes packet) {
    tl_error error;
    if (tl_netsim_send(link, packet, exact_time(), &error) != TL_OK) {
        drop(self, id, error.message);
    }
}

static void take(tl_connections *self, tl_line_id id, tl_bytes packet) {
    line *from = find(self, id);
    if (from == NULL || !tl_lines_charge(from, packet.size)) {
        return;
    }
    if (from->up != NULL) {
        hold(self, id, from->up, packet);
    } else {
        deliver(self, id, packet);
    }
}

// Passes on what the simulated link has carried by `time`.
static void release(tl_connections *self, tl_line_id id, bool up, double time) {
    const line *held = NULL;
    tl_bytes packet;
    while ((held = find(self, id)) != NULL && held->up != NULL &&
           tl_netsim_receive(up ? held->up : held->down, time, &packet)) {
        (up ? deliver : transmit)(self, id, packet);
    }
}

static void on_simulator_timer(uv_timer_t *timer) {
    tl_connections *self = timer->data;
    double time = exact_time();
    for (size_t i = 0; i < self->lines.slots.count; i++) {
        tl_line_id id = self->lines.slots.items[i].id;
        release(self, id, true, time);
        release(self, id, false, time);
    }
}

// ---- Notes

static void welcome(tl_connections *self, line *admitted) {
    if (admitted != NULL && admitted->peer != NULL && !admitted->welcomed) {
        admitted->welcomed = true;
        tl_netcode_server_welcome(self->netcode, admitted->peer, now(self));
    }
}

static void bind_line(tl_connections *self, line *subject, tl_note note) {
    tl_mail *mail = tl_note_take_mail(&note);
    tl_error error;
    if (subject->state != TL_LINE_REFUSED &&
        tl_lines_bind(&self->lines, subject, mail, note.body, &error) != TL_OK) {
        refuse(self, subject, error.status, error.message);
    }
}

static void see_off(tl_connections *self, const tl_note *note, const tl_note *before) {
    tl_line_id id = note->subject;
    release(self, id, false, DBL_MAX);
    const line *leaving = find(self, id);
    if (leaving != NULL && !leaving->reliable && before->subject == id &&
        before->type == TL_NOTE_PACKET) {
        for (int i = 0; i < LAST_PACKET_REPEATS; i++) {
            transmit(self, id, before->body);
        }
    }
    if (note->detail != 0) {
        hang_up(self, id, TL_CLOSE_NORMAL, tl_note_text(note));
    } else {
        drop(self, id, tl_note_text(note));
    }
}

void tl_connections_obey(tl_connections *connections, const tl_note *note, const tl_note *before) {
    line *subject = find(connections, note->subject);
    if (subject == NULL) {
        return;
    }
    switch (note->type) {
    case TL_NOTE_PACKET:
        if (subject->down != NULL) {
            hold(connections, subject->id, subject->down, note->body);
        } else {
            transmit(connections, subject->id, note->body);
        }
        break;
    case TL_NOTE_ADMITTED:
        welcome(connections, subject);
        break;
    case TL_NOTE_REFUSED:
        refuse(connections, subject, (tl_status)note->detail, tl_note_text(note));
        break;
    case TL_NOTE_DROPPED:
        see_off(connections, note, before);
        break;
    case TL_NOTE_BIND:
        bind_line(connections, subject, *note);
        break;
    case TL_NOTE_REDIRECT:
        transmit_last(connections, note->subject, note->body);
        hang_up(connections, note->subject, TL_CLOSE_NORMAL, "the scene is elsewhere");
        break;
    case TL_NOTE_ANSWER:
        tl_socket_answer(subject->socket, note->body);
        end(connections, note->subject, false);
        break;
    default:
        break;
    }
}

void tl_connections_evict(tl_connections *connections, const tl_mail *mail, bool stopping) {
    const char *reason = stopping ? "the server is stopping" : "the scene has stopped for now";
    for (size_t i = 0; mail->lines > 0 && i < connections->lines.slots.count; i++) {
        line *one = &connections->lines.slots.items[i];
        if (one->mail != mail) {
            continue;
        }
        tl_lines_unbind(&connections->lines, one);
        if (one->state == TL_LINE_ORDERING) {
            tl_line_id id = one->id;
            tl_socket_answer(one->socket, (tl_bytes){0}); // none is true: it may have been obeyed
            end(connections, id, false);
        } else {
            hang_up(connections, one->id, stopping ? TL_CLOSE_GOING_AWAY : TL_CLOSE_TRY_AGAIN,
                    reason);
        }
    }
}

void tl_connections_sweep(tl_connections *connections) {
    for (size_t i = 0; connections->lines.home == NULL && i < connections->lines.slots.count; i++) {
        line *one = &connections->lines.slots.items[i];
        if (one->state == TL_LINE_SILENT && ++one->age > GREETING_SECONDS) {
            refuse(connections, one, TL_STALE, "no greeting within 10 seconds");
        }
    }
}

// ---- TCP. A WebSocket's first message is a token.

static void admit_socket(tl_connections *self, tl_socket *socket, tl_bytes token) {
    tl_endpoint arrived_at = tl_socket_local(socket);
    tl_identity identity;
    tl_error error;
    if (tl_gate_admit(self->gate, token, &arrived_at, &identity, &error) == TL_OK) {
        line wanted = {.socket = socket, .reliable = !tl_socket_is_lossy(socket)};
        tl_socket_set_tag(socket, add(self, wanted, &identity, &error));
    }
    if (tl_socket_tag(socket) != 0) {
        tl_socket_trust(socket);
    } else {
        turn_away(socket, error.status, error.message);
    }
}

static void on_ordered(void *context, tl_socket *socket, const tl_order *order) {
    tl_connections *self = context;
    tl_error error;
    const line *added = tl_lines_order(&self->lines, socket, order, &error);
    if (added != NULL) {
        tl_socket_set_tag(socket, added->id);
    } else {
        tl_response refusal = tl_order_refusal(&error);
        tl_socket_answer(socket, (tl_bytes){(const uint8_t *)refusal.text, refusal.text_size});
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
    const line *closed = find(self, tl_socket_tag(socket));
    bool admitted = closed != NULL && closed->state == TL_LINE_OPEN;
    bool goodbye = closing.code == TL_CLOSE_NORMAL || closing.code == TL_CLOSE_GOING_AWAY;
    if (!closing.by_peer && !goodbye) {
        tl_log_warning(self->log, "%s %s: %s", admitted ? "dropped" : "refused",
                       tl_socket_peer(socket), closing.reason);
    }
    bool broken = closing.code == TL_CLOSE_LOST || closing.code == TL_CLOSE_TRY_AGAIN;
    end(self, tl_socket_tag(socket), closing.by_peer ? !goodbye : broken);
}

void tl_connections_listen(tl_connections *connections, tl_sockets_options *options) {
    options->context = connections;
    options->received = on_message;
    options->closed = on_closed;
    options->ordered = on_ordered;
}

// ---- UDP

static void on_datagram(void *context, const tl_netcode_route *route, tl_bytes datagram) {
    tl_connections *self = context;
    tl_netcode_server_receive(self->netcode, route, datagram, now(self));
    if (self->to_welcome != 0) {
        welcome(self, find(self, self->to_welcome));
        self->to_welcome = 0;
    }
}

static void on_transmit(void *context, const tl_netcode_route *route, tl_bytes datagram) {
    tl_connections *self = context;
    tl_udp_send(&self->udp, route, datagram);
}

static void on_refused(void *context, const tl_netcode_route *route, const char *reason) {
    log_peer(context, "refused", &route->remote, reason);
}

static uint64_t on_admit(void *context, tl_netcode_peer *peer, const tl_netcode_route *route,
                         const tl_identity *identity) {
    tl_error error;
    tl_line_id id = add(context, (line){.peer = peer, .remote = route->remote}, identity, &error);
    if (id == 0) {
        on_refused(context, route, error.message);
    }
    tl_connections *self = context;
    self->to_welcome = self->lines.home == NULL ? id : 0; // or it could not say where it is bound
    return id;
}

static void on_payload(void *context, uint64_t id, tl_bytes payload) {
    take(context, id, payload);
}

static void on_ended(void *context, uint64_t id, const char *reason) {
    end(context, id, reason != NULL);
}

static void on_netcode_timer(uv_timer_t *timer) {
    tl_connections *self = timer->data;
    tl_netcode_server_update(self->netcode, now(self));
}

// ---- The whole

tl_status tl_connections_start(tl_connections *connections, uv_loop_t *loop, int udp,
                               tl_error *error) {
    tl_netcode_server_options options = {
        .gate = connections->gate,
        .max_peers = 2 * connections->max_connections, // each may be resuming; the server decides
        .max_half_open = connections->max_half_open,
        .defers = true,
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
    connections->loop = loop;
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
    for (size_t i = 0; i < connections->lines.slots.count; i++) {
        const line *one = &connections->lines.slots.items[i];
        if (one->peer != NULL) {
            hang_up(connections, one->id, TL_CLOSE_GOING_AWAY, "");
        }
    }
    tl_udp_stop(&connections->udp);
    uv_close((uv_handle_t *)&connections->netcode_timer, NULL);
    uv_close((uv_handle_t *)&connections->simulator_timer, NULL);
    tl_netcode_server_destroy(connections->netcode);
    connections->netcode = NULL;
}

void tl_connections_free(tl_connections *connections) {
    tl_lines_free(&connections->lines);
}
