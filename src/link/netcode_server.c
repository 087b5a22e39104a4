// A peer is half open from its first good request until it answers the challenge, and connected
// from then on. Each sort has a roster of its own, so an address can be in both: nothing happens to
// a connection until whoever wants its place has shown that they are really there.
#include "link/netcode_server.h"

#include "base/error.h"
#include "link/netcode_bytes.h"

#include <float.h>
#include <sodium.h>

// Packets of the handshake share a key with those of the connection, which count from zero.
#define HANDSHAKE_SEQUENCES (UINT64_C(1) << 63)

struct tl_netcode_peer {
    tl_netcode_route route;
    uint32_t seat;
    uint64_t tag;
    bool confirmed; // it knows that it is connected
    double heard;
    double next_send;
    tl_netcode_sender sender;
    tl_netcode_receiver receiver;

    int32_t timeout;
    uint64_t token;
    tl_identity identity;
    uint8_t challenge[TL_NETCODE_CHALLENGE_SIZE];
};

typedef struct roster {
    TL_ARRAY(tl_netcode_peer *) seats; // NULL where vacant
    tl_indices vacant;
    tl_table by_address;
} roster;

struct tl_netcode_server {
    tl_netcode_server_options options;
    struct {
        tl_key challenge;
        uint8_t hash[crypto_shorthash_KEYBYTES]; // so that no sender can choose its bucket
        uint64_t first_sequence;
    } secrets;
    uint64_t handshake_sequence;
    uint64_t challenge_sequence;
    roster half_open;
    roster connected;
};

// ---- Rosters

static uint64_t hash_address(const tl_netcode_server *server, const tl_endpoint *address) {
    uint8_t bytes[sizeof address->host + 2];
    uint8_t *at = bytes;
    tl_put_bytes(&at, address->host, sizeof address->host);
    tl_put_number(&at, address->port, 2);
    uint64_t hash = 0;
    crypto_shorthash((uint8_t *)&hash, bytes, sizeof bytes, server->secrets.hash);
    return hash;
}

// Two addresses are taken for one if their 64 secret bits agree. Keys would still tell them apart.
static tl_netcode_peer *find(const tl_netcode_server *server, const roster *peers,
                             const tl_endpoint *address) {
    uint32_t seat = tl_table_get(&peers->by_address, hash_address(server, address));
    return seat != TL_ABSENT ? peers->seats.items[seat] : NULL;
}

static bool reserve_seat(const tl_netcode_server *server, roster *peers) {
    const tl_allocator *allocator = server->options.allocator;
    size_t count = (size_t)peers->by_address.count + 1;
    return TL_RESERVE(allocator, &peers->seats, count) &&
           TL_RESERVE(allocator, &peers->vacant, count) &&
           tl_table_reserve(&peers->by_address, allocator, count);
}

// The seat is reserved.
static void seat(const tl_netcode_server *server, roster *peers, tl_netcode_peer *peer) {
    peer->seat = peers->vacant.count > 0 ? peers->vacant.items[--peers->vacant.count]
                                         : (uint32_t)peers->seats.count++;
    peers->seats.items[peer->seat] = peer;
    (void)tl_table_set(&peers->by_address, server->options.allocator,
                       hash_address(server, &peer->route.remote), peer->seat);
}

static void unseat(const tl_netcode_server *server, roster *peers, const tl_netcode_peer *peer) {
    tl_table_remove(&peers->by_address, hash_address(server, &peer->route.remote));
    peers->seats.items[peer->seat] = NULL;
    peers->vacant.items[peers->vacant.count++] = peer->seat;
}

static void free_peer(const tl_netcode_server *server, tl_netcode_peer *peer) {
    sodium_memzero(peer, sizeof *peer);
    tl_free(server->options.allocator, peer);
}

static void discard(const tl_netcode_server *server, roster *peers, tl_netcode_peer *peer) {
    unseat(server, peers, peer);
    free_peer(server, peer);
}

static void free_roster(const tl_netcode_server *server, roster *peers) {
    for (size_t i = 0; i < peers->seats.count; i++) {
        if (peers->seats.items[i] != NULL) {
            free_peer(server, peers->seats.items[i]);
        }
    }
    tl_free(server->options.allocator, peers->seats.items);
    tl_free(server->options.allocator, peers->vacant.items);
    tl_table_free(&peers->by_address, server->options.allocator);
}

// ---- Connections

static void send_sealed(const tl_netcode_server *server, tl_netcode_peer *peer,
                        tl_netcode_type type, tl_bytes body) {
    uint8_t room[TL_NETCODE_MAX_DATAGRAM];
    tl_bytes datagram = tl_netcode_seal(&peer->sender, type, body, room);
    server->options.transmit(server->options.context, &peer->route, datagram);
}

static void keep_alive(const tl_netcode_server *server, tl_netcode_peer *peer, double now) {
    uint8_t body[TL_NETCODE_KEEP_ALIVE_SIZE];
    uint8_t *at = body;
    tl_put_number(&at, peer->seat, 4);
    tl_put_number(&at, server->options.max_peers, 4);
    send_sealed(server, peer, TL_NETCODE_KEEP_ALIVE, (tl_bytes){body, sizeof body});
    peer->next_send =
        now + (peer->confirmed ? TL_NETCODE_IDLE_INTERVAL : TL_NETCODE_HANDSHAKE_INTERVAL);
}

tl_status tl_netcode_server_send(tl_netcode_server *server, tl_netcode_peer *peer, tl_bytes payload,
                                 double now, tl_error *error) {
    TL_TRY(tl_netcode_check_payload(payload.size, error));
    peer->next_send = now + TL_NETCODE_IDLE_INTERVAL;
    if (!peer->confirmed) {
        keep_alive(server, peer, now);
    }
    send_sealed(server, peer, TL_NETCODE_PAYLOAD, payload);
    return TL_OK;
}

void tl_netcode_server_disconnect(tl_netcode_server *server, tl_netcode_peer *peer) {
    for (int i = 0; i < TL_NETCODE_GOODBYES; i++) {
        send_sealed(server, peer, TL_NETCODE_DISCONNECT, (tl_bytes){0});
    }
    discard(server, &server->connected, peer);
}

static void end(tl_netcode_server *server, tl_netcode_peer *peer, const char *reason) {
    uint64_t tag = peer->tag;
    discard(server, &server->connected, peer);
    server->options.ended(server->options.context, tag, reason);
}

static void take_traffic(tl_netcode_server *server, const tl_netcode_route *route,
                         tl_bytes datagram, double now) {
    tl_netcode_peer *peer = find(server, &server->connected, &route->remote);
    uint8_t room[TL_NETCODE_MAX_PAYLOAD];
    tl_bytes body;
    if (peer == NULL || !tl_netcode_open(&peer->receiver, datagram, room, &body)) {
        return;
    }
    peer->heard = now;
    peer->confirmed = true;
    int type = tl_netcode_type_of(datagram);
    if (type == TL_NETCODE_DISCONNECT) {
        end(server, peer, NULL);
    } else if (type == TL_NETCODE_PAYLOAD) {
        server->options.received(server->options.context, peer->tag, body);
    }
}

// ---- The handshake. Each answer is smaller than what it answers.

static void answer(tl_netcode_server *server, const tl_netcode_route *route, const tl_key *key,
                   tl_netcode_type type, tl_bytes body) {
    tl_netcode_sender sender = {*key, TL_NETCODE_PROTOCOL, server->handshake_sequence++};
    uint8_t room[TL_NETCODE_MAX_DATAGRAM];
    tl_bytes datagram = tl_netcode_seal(&sender, type, body, room);
    server->options.transmit(server->options.context, route, datagram);
}

static void write_challenge(tl_netcode_server *server, const tl_netcode_claim *claim,
                            uint8_t challenge[TL_NETCODE_CHALLENGE_SIZE]) {
    uint64_t sequence = server->challenge_sequence++;
    uint8_t *at = challenge;
    tl_put_number(&at, sequence, 8);
    uint8_t *token = at;
    tl_put_number(&at, claim->identity.account, 8);
    tl_netcode_put_user_data(&at, claim);

    uint8_t nonce[TL_NETCODE_SEQUENCE_NONCE_SIZE];
    tl_netcode_nonce(sequence, nonce);
    size_t size = TL_NETCODE_CHALLENGE_SIZE - 8 - TL_NETCODE_TAG_SIZE;
    crypto_aead_chacha20poly1305_ietf_encrypt(token, NULL, token, size, NULL, 0, NULL, nonce,
                                              server->secrets.challenge.bytes);
}

static tl_status check_room(const tl_netcode_server *server, const tl_netcode_route *route,
                            tl_error *error) {
    uint32_t count = server->connected.by_address.count;
    if (count >= server->options.max_peers &&
        find(server, &server->connected, &route->remote) == NULL) {
        return TL_FAIL(error, TL_FULL, "the server is full, at %u connections", count);
    }
    return TL_OK;
}

// Finds or makes the half-open peer for a token that the gate holds for this address.
static tl_status open_half(tl_netcode_server *server, const tl_netcode_route *route,
                           const tl_pass *pass, double now, tl_netcode_peer **opened,
                           tl_error *error) {
    roster *peers = &server->half_open;
    tl_netcode_peer *peer = find(server, peers, &route->remote);
    if (peer != NULL && peer->token == pass->id) {
        *opened = peer;
        return TL_OK;
    }
    if (peer != NULL) {
        discard(server, peers, peer);
    }
    if (peers->by_address.count >= server->options.max_half_open) {
        return TL_FAIL(error, TL_FULL, "%u requests are half open", peers->by_address.count);
    }
    if (!reserve_seat(server, peers) ||
        (peer = tl_allocate(server->options.allocator, 1, sizeof *peer)) == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    const tl_netcode_terms *terms = &pass->claim.terms;
    *peer = (tl_netcode_peer){
        .route = *route,
        .heard = now,
        .sender = {.key = terms->server_key, .protocol = TL_NETCODE_PROTOCOL},
        .receiver = {.key = terms->client_key, .protocol = TL_NETCODE_PROTOCOL},
        .timeout = terms->timeout,
        .token = pass->id,
        .identity = pass->claim.identity,
    };
    write_challenge(server, &pass->claim, peer->challenge);
    seat(server, peers, peer);
    *opened = peer;
    return TL_OK;
}

static tl_status challenge(tl_netcode_server *server, const tl_netcode_route *route,
                           const tl_netcode_request *request, tl_pass *pass, double now,
                           tl_error *error) {
    tl_netcode_peer *peer = NULL;
    TL_TRY(tl_gate_check(server->options.gate, request, &route->local, pass, error));
    TL_TRY(tl_gate_hold(server->options.gate, pass, &route->remote, error));
    TL_TRY(check_room(server, route, error));
    TL_TRY(open_half(server, route, pass, now, &peer, error));
    answer(server, route, &peer->sender.key, TL_NETCODE_CHALLENGE,
           (tl_bytes){peer->challenge, sizeof peer->challenge});
    return TL_OK;
}

static void take_request(tl_netcode_server *server, const tl_netcode_route *route,
                         tl_bytes datagram, double now) {
    tl_netcode_request request;
    if (!tl_netcode_read_request(datagram, &request)) {
        return;
    }
    tl_pass pass;
    tl_error error;
    tl_status status = challenge(server, route, &request, &pass, now, &error);
    if (status == TL_FULL || status == TL_NO_MEMORY) {
        answer(server, route, &pass.claim.terms.server_key, TL_NETCODE_DENIED, (tl_bytes){0});
    }
    if (status != TL_OK && status != TL_MALFORMED && status != TL_STALE) {
        server->options.refused(server->options.context, route, error.message);
    }
}

// The peer is in no roster. False if it has no place.
static bool connect_peer(tl_netcode_server *server, tl_netcode_peer *peer, double now) {
    const tl_netcode_server_options *options = &server->options;
    if (check_room(server, &peer->route, NULL) != TL_OK ||
        !reserve_seat(server, &server->connected)) {
        return false;
    }
    tl_netcode_peer *before = find(server, &server->connected, &peer->route.remote);
    if (before != NULL) {
        end(server, before, "a new connection came from its address");
    }
    peer->tag = options->admit(options->context, peer, &peer->route, &peer->identity);
    if (peer->tag == 0) {
        return false;
    }
    peer->heard = now;
    peer->next_send = DBL_MAX;
    seat(server, &server->connected, peer);
    if (!options->defers) {
        tl_netcode_server_welcome(server, peer, now);
    }
    return true;
}

void tl_netcode_server_welcome(tl_netcode_server *server, tl_netcode_peer *peer, double now) {
    keep_alive(server, peer, now);
}

// It is half open again if there is room, so that it is told again if it asks again.
void tl_netcode_server_deny(tl_netcode_server *server, tl_netcode_peer *peer) {
    roster *peers = &server->half_open;
    answer(server, &peer->route, &peer->sender.key, TL_NETCODE_DENIED, (tl_bytes){0});
    unseat(server, &server->connected, peer);
    if (peers->by_address.count < server->options.max_half_open &&
        find(server, peers, &peer->route.remote) == NULL && reserve_seat(server, peers)) {
        seat(server, peers, peer);
    } else {
        free_peer(server, peer);
    }
}

// Only the very challenge that went to this address will do. With one kept from another handshake,
// a player could aim a stream at an address that never asked for it.
static void take_response(tl_netcode_server *server, const tl_netcode_route *route,
                          tl_bytes datagram, double now) {
    tl_netcode_peer *peer = find(server, &server->half_open, &route->remote);
    uint8_t room[TL_NETCODE_MAX_PAYLOAD];
    tl_bytes body;
    if (peer == NULL || !tl_netcode_open(&peer->receiver, datagram, room, &body) ||
        sodium_memcmp(body.data, peer->challenge, sizeof peer->challenge) != 0) {
        return;
    }
    // A peer that is denied stays half open, so that it is told again if it asks again.
    if (tl_gate_spend(server->options.gate, peer->token)) {
        unseat(server, &server->half_open, peer);
        if (connect_peer(server, peer, now)) {
            return;
        }
        seat(server, &server->half_open, peer);
    }
    answer(server, route, &peer->sender.key, TL_NETCODE_DENIED, (tl_bytes){0});
}

// ---- The server

void tl_netcode_server_receive(tl_netcode_server *server, const tl_netcode_route *route,
                               tl_bytes datagram, double now) {
    switch (tl_netcode_type_of(datagram)) {
    case TL_NETCODE_REQUEST:
        take_request(server, route, datagram, now);
        break;
    case TL_NETCODE_RESPONSE:
        take_response(server, route, datagram, now);
        break;
    case TL_NETCODE_KEEP_ALIVE:
    case TL_NETCODE_PAYLOAD:
    case TL_NETCODE_DISCONNECT:
        take_traffic(server, route, datagram, now);
        break;
    default:
        break;
    }
}

void tl_netcode_server_update(tl_netcode_server *server, double now) {
    for (size_t i = 0; i < server->half_open.seats.count; i++) {
        tl_netcode_peer *peer = server->half_open.seats.items[i];
        if (peer != NULL && now - peer->heard > TL_NETCODE_HALF_OPEN_SECONDS) {
            discard(server, &server->half_open, peer);
        }
    }
    for (size_t i = 0; i < server->connected.seats.count; i++) {
        tl_netcode_peer *peer = server->connected.seats.items[i];
        if (peer == NULL) {
            continue;
        }
        if (peer->timeout >= 0 && now - peer->heard > peer->timeout) {
            end(server, peer, "it fell silent");
        } else if (now >= peer->next_send) {
            keep_alive(server, peer, now);
        }
    }
}

tl_netcode_server *tl_netcode_server_create(const tl_netcode_server_options *options,
                                            tl_error *error) {
    if (tl_netcode_start(error) != TL_OK) {
        return NULL;
    }
    tl_netcode_server *server = tl_allocate(options->allocator, 1, sizeof *server);
    if (server == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    server->options = *options;
    randombytes_buf_deterministic(&server->secrets, sizeof server->secrets, options->seed.bytes);

    // Servers that are shown one token must not answer it with the same sequence numbers.
    server->handshake_sequence = HANDSHAKE_SEQUENCES | server->secrets.first_sequence >> 2;
    return server;
}

void tl_netcode_server_destroy(tl_netcode_server *server) {
    if (server == NULL) {
        return;
    }
    const tl_allocator *allocator = server->options.allocator;
    free_roster(server, &server->half_open);
    free_roster(server, &server->connected);
    sodium_memzero(server, sizeof *server);
    tl_free(allocator, server);
}

uint32_t tl_netcode_server_peer_count(const tl_netcode_server *server) {
    return server->connected.by_address.count;
}

uint32_t tl_netcode_server_half_open_count(const tl_netcode_server *server) {
    return server->half_open.by_address.count;
}
