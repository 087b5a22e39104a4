// Each connection has a new socket, since the last may have belonged to a network that is gone.
// What the socket says of a single datagram is ignored: anyone can forge "port unreachable".
#include "native/datagrams.h"

#include "base/error.h"
#include "base/memory.h"
#include "link/netcode_client.h"
#include "native/system.h"

#include <float.h>

enum {
    MAX_READS = 512 // in one update, so that a flood cannot hold up a frame
};

typedef struct datagrams {
    tl_carrier carrier;
    bool simulated;
    tl_conditions conditions;
    uint64_t seed;

    tl_netcode_client netcode;
    tl_detour detour;
    tl_port port;
    tl_endpoint peer;
    double now;
    double last_sent;
    int reads;
    uint8_t arrived[TL_NETCODE_MAX_DATAGRAM];
} datagrams;

static void release(datagrams *self, double time) {
    tl_bytes datagram;
    while (self->port.open && self->simulated &&
           tl_netsim_receive(self->detour.up, time, &datagram)) {
        (void)tl_port_send(&self->port, datagram, NULL);
    }
}

static void transmit(void *context, const tl_endpoint *to, tl_bytes datagram) {
    datagrams *self = context;
    self->last_sent = self->now;
    if (!self->port.open || !tl_endpoint_equal(to, &self->peer)) {
        tl_port_close(&self->port);
        self->peer = *to;
        if (tl_port_open(&self->port, to, false, NULL) != TL_OK) {
            return;
        }
    }
    if (self->simulated) {
        (void)tl_netsim_send(self->detour.up, datagram, self->now, NULL);
        release(self, self->now);
    } else {
        (void)tl_port_send(&self->port, datagram, NULL);
    }
}

static bool next_datagram(datagrams *self, tl_bytes *datagram) {
    while (self->port.open && self->reads++ < MAX_READS) {
        int size = tl_port_receive(&self->port, self->arrived, sizeof self->arrived);
        if (size == 0) {
            break;
        }
        if (size < 0) {
            continue;
        }
        *datagram = (tl_bytes){self->arrived, (size_t)size};
        if (!self->simulated) {
            return true;
        }
        (void)tl_netsim_send(self->detour.down, *datagram, self->now, NULL);
    }
    return self->simulated && tl_netsim_receive(self->detour.down, self->now, datagram);
}

static bool receive(tl_carrier *carrier, double now, tl_bytes *packet) {
    datagrams *self = (datagrams *)carrier;
    tl_netcode_client *netcode = &self->netcode;
    self->now = now;
    for (tl_bytes datagram; next_datagram(self, &datagram);) {
        if (tl_netcode_client_receive(netcode, &self->peer, datagram, now, packet)) {
            return true;
        }
    }
    self->reads = 0;

    // After a long pause, old datagrams would pass for signs of life.
    int32_t timeout = netcode->token.terms.timeout;
    if (timeout >= 0 && now - self->last_sent > timeout) {
        tl_error_set(&carrier->ending, TL_SYSTEM, "the game was paused for too long");
        return false;
    }
    tl_netcode_client_update(netcode, now);
    release(self, now);
    carrier->ready = netcode->state == TL_NETCODE_CONNECTED;
    if (netcode->state <= TL_NETCODE_DISCONNECTED) {
        tl_error_set(&carrier->ending, TL_SYSTEM, "%s", tl_netcode_state_text(netcode->state));
    }
    return false;
}

static void send_packet(tl_carrier *carrier, tl_bytes packet, double now) {
    datagrams *self = (datagrams *)carrier;
    self->now = now;
    (void)tl_netcode_client_send(&self->netcode, packet, now, NULL);
}

static void close_connection(tl_carrier *carrier, bool goodbye) {
    datagrams *self = (datagrams *)carrier;
    if (goodbye) {
        tl_netcode_client_disconnect(&self->netcode);
        release(self, DBL_MAX);
    }
    tl_port_close(&self->port);
    tl_detour_close(&self->detour);
}

// A server behind NAT may not know its own address, so the one that issued a guest's token comes
// last. Those with no route from here are left out, rather than waited for.
static tl_status choose_servers(tl_endpoints *servers, const tl_destination *to, tl_error *error) {
    const tl_endpoint *issuer = to->endpoint;
    servers->count = to->only ? 0 : servers->count;
    if (issuer != NULL && servers->count < TL_MAX_TOKEN_ADDRESSES &&
        !tl_endpoints_have(servers, issuer)) {
        servers->items[servers->count++] = *issuer;
    }
    uint32_t kept = 0;
    tl_error why = {0};
    for (uint32_t i = 0; i < servers->count; i++) {
        tl_port trial = {0};
        if (tl_port_open(&trial, &servers->items[i], false, &why) == TL_OK) {
            servers->items[kept++] = servers->items[i];
        }
        tl_port_close(&trial);
    }
    servers->count = kept;
    return kept > 0 ? TL_OK : TL_FAIL(error, TL_SYSTEM, "cannot reach the server: %s", why.message);
}

static tl_status open_connection(tl_carrier *carrier, const tl_token *token,
                                 const tl_destination *to, double now, tl_error *error) {
    datagrams *self = (datagrams *)carrier;
    tl_netcode_token parts;
    tl_token chosen;
    TL_TRY(tl_netcode_read_token((tl_bytes){token->bytes, sizeof token->bytes}, &parts, error));
    TL_TRY(choose_servers(&parts.terms.servers, to, error));
    tl_netcode_write_token(&parts, &chosen);

    self->now = now;
    self->reads = 0;
    tl_status status = TL_OK;
    if (self->simulated) {
        status = tl_detour_open(&self->detour, &self->conditions, self->seed++, error);
    }
    if (status == TL_OK) {
        tl_bytes bytes = {chosen.bytes, sizeof chosen.bytes};
        status = tl_netcode_client_start(&self->netcode, bytes, transmit, self, now, error);
    }
    if (status != TL_OK) {
        close_connection(carrier, false);
    }
    return status;
}

tl_carrier *tl_datagrams_create(const tl_conditions *conditions, uint64_t seed, tl_error *error) {
    datagrams *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->carrier = (tl_carrier){
        .open = open_connection,
        .receive = receive,
        .send = send_packet,
        .close = close_connection,
    };
    if (conditions != NULL) {
        self->simulated = true;
        self->conditions = *conditions;
        self->seed = seed;
    }
    return &self->carrier;
}
