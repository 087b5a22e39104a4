// The netcode standard: a server and its clients, joined by simulated links.
#include "link/netcode_client.h"
#include "link/netcode_issue.h"
#include "link/netcode_server.h"
#include "support/check.h"
#include "support/heap.h"

#include <tellus/netsim.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CROWD = 16384,
    TODAY = 1800000000,
    LIFETIME = 30,
    TIMEOUT = 10,
};

#define STEP 0.05

typedef struct datagram {
    uint8_t bytes[TL_NETCODE_MAX_DATAGRAM + 1];
    size_t size;
} datagram;

// A client, and what the server knows of it. Its port is its number, which is also its tag.
typedef struct player {
    tl_netcode_client client;
    datagram said; // the last of each
    datagram told;
    tl_netsim *up; // with none, the test carries the datagrams
    tl_netsim *down;
    tl_netcode_peer *peer;
    tl_identity identity;
    int admissions;
    int endings;
    const char *reason;
    uint8_t got[256]; // how often the server had each payload of one byte
} player;

static struct {
    test_heap heap;
    tl_allocator allocator;
    tl_random random;
    tl_key key;
    tl_gate gate;
    tl_netcode_server *server;
    player *players;
    double now;
    size_t transmitted;
    int payloads;
    bool closed;
    char refusal[256];
} rig;

static const tl_endpoint home = {{0x20, 0x01, 0x0D, 0xB8, [15] = 1}, 7777};

static tl_bytes bytes_of(const datagram *kept) {
    return (tl_bytes){kept->bytes, kept->size};
}

static void keep(datagram *kept, tl_netsim *link, tl_bytes bytes) {
    assert_in_range(bytes.size, 1, TL_NETCODE_MAX_DATAGRAM);
    memcpy(kept->bytes, bytes.data, bytes.size);
    kept->size = bytes.size;
    if (link != NULL) {
        assert_ok(tl_netsim_send(link, bytes, rig.now, &error));
    }
}

static void client_transmits(void *context, const tl_endpoint *to, tl_bytes bytes) {
    player *self = context;
    keep(&self->said, tl_endpoint_equal(to, &home) ? self->up : NULL, bytes);
}

static void on_transmit(void *context, const tl_netcode_route *route, tl_bytes bytes) {
    (void)context;
    rig.transmitted += bytes.size;
    keep(&rig.players[route->remote.port].told, rig.players[route->remote.port].down, bytes);
}

static uint64_t on_admit(void *context, tl_netcode_peer *peer, const tl_netcode_route *route,
                         const tl_identity *identity) {
    (void)context;
    player *self = &rig.players[route->remote.port];
    self->peer = peer;
    self->identity = *identity;
    self->admissions += !rig.closed;
    return rig.closed ? 0 : route->remote.port;
}

static void on_received(void *context, uint64_t tag, tl_bytes payload) {
    (void)context;
    rig.payloads++;
    rig.players[tag].got[payload.data[0]]++;
}

static void on_ended(void *context, uint64_t tag, const char *reason) {
    (void)context;
    rig.players[tag].endings++;
    rig.players[tag].reason = reason;
}

static void on_refused(void *context, const tl_netcode_route *route, const char *reason) {
    (void)context;
    (void)route;
    snprintf(rig.refusal, sizeof rig.refusal, "%s", reason);
}

static void open_any_rig(uint64_t seed, uint32_t max_peers, uint32_t max_half_open, bool defers) {
    memset(&rig, 0, sizeof rig);
    rig.random.state = seed;
    rig.allocator = heap_allocator(&rig.heap);
    rig.players = calloc(max_peers + 4, sizeof *rig.players);
    random_fill(&rig.random, &rig.key, sizeof rig.key);
    rig.gate = (tl_gate){
        .key = rig.key, .issuer = 5, .max_tokens = 2 * CROWD, .allocator = &rig.allocator};
    tl_gate_set_time(&rig.gate, TODAY);
    tl_netcode_server_options options = {
        .gate = &rig.gate,
        .max_peers = max_peers,
        .max_half_open = max_half_open,
        .allocator = &rig.allocator,
        .defers = defers,
        .transmit = on_transmit,
        .admit = on_admit,
        .received = on_received,
        .ended = on_ended,
        .refused = on_refused,
    };
    random_fill(&rig.random, &options.seed, sizeof options.seed);
    rig.server = tl_netcode_server_create(&options, NULL);
    assert_non_null(rig.server);
}

static void open_rig(uint64_t seed, uint32_t max_peers, uint32_t max_half_open) {
    open_any_rig(seed, max_peers, max_half_open, false);
}

static int set_up(void **state) {
    (void)state;
    open_rig(1, 3, 2);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tl_netcode_server_destroy(rig.server);
    tl_gate_free(&rig.gate);
    free(rig.players);
    assert_int_equal(rig.heap.blocks, 0);
    return 0;
}

static tl_netcode_claim claim_for(uint64_t id) {
    tl_netcode_claim claim = {
        .identity = {id, "Ann"},
        .terms = {.timeout = TIMEOUT, .servers = {{home}, 1}},
    };
    random_fill(&rig.random, &claim.terms.client_key, TL_KEY_SIZE);
    random_fill(&rig.random, &claim.terms.server_key, TL_KEY_SIZE);
    return claim;
}

static tl_token seal(tl_netcode_claim claim) {
    uint8_t nonce[TL_NETCODE_NONCE_SIZE];
    random_fill(&rig.random, nonce, sizeof nonce);
    tl_token token;
    tl_netcode_seal_claim(&rig.key, &claim, rig.gate.now, rig.gate.now + LIFETIME, nonce, &token);
    return token;
}

static player *start(int number, tl_token token) {
    player *self = &rig.players[number];
    assert_ok(tl_netcode_client_start(&self->client, (tl_bytes){token.bytes, TL_TOKEN_SIZE},
                                      client_transmits, self, rig.now, &error));
    return self;
}

// Gives the server a datagram from a player's address, and returns how many bytes it sent back.
static size_t to_server(const player *self, tl_bytes bytes) {
    const uint8_t host[4] = {192, 0, 2, 7};
    tl_netcode_route route = {tl_endpoint_from_ipv4(host, (uint16_t)(self - rig.players)), home, 0};
    size_t before = rig.transmitted;
    uint8_t *copy = exact_copy(bytes.data, bytes.size);
    tl_netcode_server_receive(rig.server, &route, (tl_bytes){copy, bytes.size}, rig.now);
    free(copy);
    return rig.transmitted - before;
}

static bool to_client(player *self, tl_bytes bytes, tl_bytes *payload) {
    uint8_t *copy = exact_copy(bytes.data, bytes.size);
    bool carried = tl_netcode_client_receive(&self->client, &home, (tl_bytes){copy, bytes.size},
                                             rig.now, payload);
    free(copy);
    return carried;
}

// One step of the handshake, there and back.
static tl_netcode_state exchange(player *self) {
    size_t answered = to_server(self, bytes_of(&self->said));
    assert_true(answered < self->said.size);
    if (answered > 0) {
        to_client(self, bytes_of(&self->told), &(tl_bytes){0});
    }
    return self->client.state;
}

static player *join(int number, uint64_t id) {
    player *self = start(number, seal(claim_for(id)));
    assert_int_equal(exchange(self), TL_NETCODE_RESPONDING);
    assert_int_equal(exchange(self), TL_NETCODE_CONNECTED);
    return self;
}

static void say(player *self, uint8_t byte) {
    assert_ok(tl_netcode_client_send(&self->client, (tl_bytes){&byte, 1}, rig.now, &error));
}

static tl_status admit(const tl_token *token, tl_error *error) {
    tl_identity identity;
    return tl_gate_admit(&rig.gate, (tl_bytes){token->bytes, TL_TOKEN_SIZE}, &home, &identity,
                         error);
}

TEST(an_issued_token_connects_its_player_and_payloads_cross) {
    tl_token token;
    tl_token_options options = {42, "Zoë", "[2001:db8::1]:7777,192.0.2.1:1", .now = TODAY};
    assert_ok(tl_token_issue(&rig.key, &options, &token, &error));
    player *self = start(1, token);
    uint8_t large[TL_NETCODE_MAX_PAYLOAD + 1] = {9, [TL_NETCODE_MAX_PAYLOAD - 1] = 8};
    tl_bytes full = {large, TL_NETCODE_MAX_PAYLOAD};
    assert_fails(TL_REFUSED, "connecting", tl_netcode_client_send(&self->client, full, 0, &error));
    exchange(self);
    assert_int_equal(exchange(self), TL_NETCODE_CONNECTED);
    assert_int_equal(self->identity.account, 42);
    assert_string_equal(self->identity.name, "Zoë");

    tl_bytes over = {large, sizeof large};
    assert_fails(TL_RANGE, "not 1201", tl_netcode_client_send(&self->client, over, 0, &error));
    assert_fails(TL_RANGE, "not 1201",
                 tl_netcode_server_send(rig.server, self->peer, over, 0, &error));
    assert_ok(tl_netcode_client_send(&self->client, full, 0, &error));
    to_server(self, bytes_of(&self->said));
    assert_int_equal(self->got[9], 1);
    assert_ok(tl_netcode_server_send(rig.server, self->peer, full, 0, &error));
    tl_bytes payload;
    assert_true(to_client(self, bytes_of(&self->told), &payload));
    assert_int_equal(payload.size, full.size);
    assert_memory_equal(payload.data, large, full.size);

    tl_netcode_server_disconnect(rig.server, self->peer);
    to_client(self, bytes_of(&self->told), &payload);
    assert_int_equal(self->client.state, TL_NETCODE_DISCONNECTED);
}

TEST(bad_options_and_keys_are_refused_with_their_fault) {
    static const struct {
        tl_token_options options;
        tl_status status;
        const char *words;
    } cases[] = {
        {{0, "a", "[::1]:1", 1, 0, 0}, TL_RANGE, "account is 1 to"},
        {{TL_FIRST_GUEST, "a", "[::1]:1", 1, 0, 0}, TL_RANGE, "guests"},
        {{1, "", "[::1]:1", 1, 0, 0}, TL_INVALID, "name"},
        {{1, "\xFF", "[::1]:1", 1, 0, 0}, TL_INVALID, "UTF-8"},
        {{1, "a", NULL, 1, 0, 0}, TL_INVALID, "needs"},
        {{1, "a", "[::1]:1", 0, 0, 0}, TL_INVALID, "the time"},
        {{1, "a", "[::1]:1", 1, 86401, 0}, TL_RANGE, "86400"},
        {{1, "a", "::1", 1, 0, 0}, TL_INVALID, "with a port"},
        {{1, "a", "[::1]", 1, 0, 0}, TL_INVALID, "with a port"},
        {{1, "a", "[::1]7", 1, 0, 0}, TL_INVALID, "'[::1]7'"},
        {{1, "a", "localhost:1", 1, 0, 0}, TL_INVALID, "numeric"},
        {{1, "a", "127.0.0.1:65536", 1, 0, 0}, TL_INVALID, "65536"},
        {{1, "a", "127.0.0.1:1,", 1, 0, 0}, TL_INVALID, "''"},
    };
    tl_token token;
    for (size_t i = 0; i < TL_COUNT_OF(cases); i++) {
        assert_fails(cases[i].status, cases[i].words,
                     tl_token_issue(&rig.key, &cases[i].options, &token, &error));
    }
    uint8_t text[67];
    memset(text, 'a', sizeof text);
    tl_key key;
    assert_fails(TL_MALFORMED, "64 hex", tl_key_parse(&key, (tl_bytes){text, 63}, &error));
    assert_fails(TL_MALFORMED, "64 hex", tl_key_parse(&key, (tl_bytes){text, 66}, &error));
    text[64] = '\n';
    assert_ok(tl_key_parse(&key, (tl_bytes){text, 65}, &error));
    assert_int_equal(key.bytes[31], 0xAA);
    text[62] = 'g';
    assert_fails(TL_MALFORMED, "64 hex", tl_key_parse(&key, (tl_bytes){text, 65}, &error));
}

// Every shorter, longer and altered copy of a datagram must do nothing at all.
static void assert_damage_is_ignored(player *self, datagram good, bool for_server) {
    size_t requests = rig.heap.requests;
    int payloads = rig.payloads;
    tl_netcode_state before = self->client.state;
    for (size_t i = 0; i <= 2 * good.size; i++) {
        datagram bad = good;
        if (i < good.size) {
            bad.bytes[i] ^= (uint8_t)(1 << random_int(&rig.random, 0, 7));
        } else {
            bad.size = i < 2 * good.size ? i - good.size : good.size + 1;
        }
        if (for_server) {
            assert_int_equal(to_server(self, bytes_of(&bad)), 0);
        } else {
            assert_false(to_client(self, bytes_of(&bad), &(tl_bytes){0}));
        }
    }
    assert_int_equal(rig.heap.requests, requests);
    assert_int_equal(rig.payloads, payloads);
    assert_int_equal(self->client.state, before);
    assert_int_equal(self->endings, 0);
    assert_string_equal(rig.refusal, "");
}

TEST(damaged_datagrams_get_nothing_and_allocate_nothing) {
    player *self = start(1, seal(claim_for(1)));
    for (int step = 0; step < 2; step++) {
        assert_damage_is_ignored(self, self->said, true);
        to_server(self, bytes_of(&self->said));
        assert_damage_is_ignored(self, self->told, false);
        to_client(self, bytes_of(&self->told), &(tl_bytes){0});
    }
    say(self, 1);
    assert_damage_is_ignored(self, self->said, true);
    tl_netcode_client_disconnect(&self->client);
    assert_damage_is_ignored(self, self->said, true);
    to_server(self, bytes_of(&self->said));
    assert_int_equal(self->endings, 1);
    assert_null(self->reason);
}

TEST(a_token_that_is_not_for_this_server_gets_nothing) {
    tl_netcode_claim claims[] = {claim_for(1), claim_for(0), claim_for(TL_FIRST_GUEST),
                                 claim_for(TL_FIRST_GUEST), claim_for(1)};
    claims[0].terms.servers.items[0].port++;
    claims[3].issuer = 6;
    claims[4].identity.name[0] = '\xFF';
    const char *words[] = {"no address", "not from 1", "not from 1", "another run", "UTF-8"};
    size_t requests = rig.heap.requests;
    for (size_t i = 0; i < TL_COUNT_OF(claims); i++) {
        player *self = start(1, seal(claims[i]));
        assert_int_equal(to_server(self, bytes_of(&self->said)), 0);
        assert_non_null(strstr(rig.refusal, words[i]));
    }
    player *late = start(1, seal(claim_for(1)));
    tl_gate_set_time(&rig.gate, TODAY + LIFETIME);
    assert_int_equal(to_server(late, bytes_of(&late->said)), 0);
    assert_int_equal(rig.heap.requests, requests);

    rig.gate.addresses = claims[0].terms.servers;
    tl_token token = seal(claims[0]);
    assert_ok(admit(&token, &error));
}

TEST(a_token_is_good_once_on_either_transport_whatever_the_clock_does) {
    tl_token token = seal(claim_for(1));
    player *self = start(1, token);
    datagram request = self->said;
    exchange(self);
    datagram response = self->said;
    assert_int_equal(to_server(&rig.players[2], bytes_of(&request)), 0);
    assert_fails(TL_STALE, "used", admit(&token, &error));
    exchange(self);
    tl_netcode_server_disconnect(rig.server, self->peer);
    assert_int_equal(to_server(self, bytes_of(&request)), 0);
    assert_int_equal(to_server(self, bytes_of(&response)), 0);
    assert_int_equal(self->admissions, 1);

    token = seal(claim_for(1));
    assert_ok(admit(&token, &error));
    assert_fails(TL_STALE, "used", admit(&token, &error));
    assert_int_equal(exchange(start(1, token)), TL_NETCODE_REQUESTING);
    tl_gate_set_time(&rig.gate, TODAY + LIFETIME);
    assert_int_equal(rig.gate.stubs.count, 0);
    tl_gate_set_time(&rig.gate, TODAY);
    assert_fails(TL_STALE, "expired", admit(&token, &error));
}

TEST(an_overheard_request_is_no_token) {
    player *self = start(1, seal(claim_for(1)));
    tl_netcode_token made_up = {.terms = claim_for(1).terms};
    assert_true(tl_netcode_read_request(bytes_of(&self->said), &made_up.request));
    tl_token token;
    tl_netcode_write_token(&made_up, &token);
    assert_fails(TL_MALFORMED, "two parts", admit(&token, &error));
    assert_int_equal(exchange(self), TL_NETCODE_RESPONDING);
}

TEST(a_challenge_from_another_handshake_is_no_answer) {
    player *first = join(1, 7);
    player *second = start(2, seal(claim_for(7)));
    exchange(second);
    memcpy(second->client.challenge, first->client.challenge, TL_NETCODE_CHALLENGE_SIZE);
    tl_netcode_client_update(&second->client, 1);
    assert_int_equal(to_server(second, bytes_of(&second->said)), 0);
    assert_int_equal(second->admissions, 0);
}

TEST(a_player_comes_straight_back_from_a_new_address_or_the_same) {
    join(1, 7);
    assert_int_equal(join(2, 7)->admissions, 1);

    player *self = &rig.players[1];
    say(self, 3);
    datagram old = self->said;
    exchange(start(1, seal(claim_for(7))));
    to_server(self, bytes_of(&old));
    assert_int_equal(self->got[3], 1);
    assert_int_equal(self->endings, 0);
    assert_int_equal(exchange(self), TL_NETCODE_CONNECTED);
    assert_int_equal(self->endings, 1);
    assert_int_equal(tl_netcode_server_peer_count(rig.server), 2);
}

TEST(beyond_a_limit_a_request_is_denied_at_once) {
    exchange(start(1, seal(claim_for(1))));
    exchange(start(2, seal(claim_for(2))));
    assert_int_equal(exchange(start(3, seal(claim_for(3)))), TL_NETCODE_WAS_DENIED);
    assert_string_equal(rig.refusal, "2 requests are half open");
    rig.now = TL_NETCODE_HALF_OPEN_SECONDS + STEP;
    tl_netcode_server_update(rig.server, rig.now);
    assert_int_equal(tl_netcode_server_half_open_count(rig.server), 0);
    assert_int_equal(exchange(&rig.players[1]), TL_NETCODE_RESPONDING);

    rig.closed = true;
    player *unwanted = start(5, seal(claim_for(5)));
    exchange(unwanted);
    to_server(unwanted, bytes_of(&unwanted->said)); // the first denial is lost
    unwanted->told.size = 0;
    assert_int_equal(exchange(unwanted), TL_NETCODE_WAS_DENIED);
    rig.closed = false;

    for (int number = 1; number <= 3; number++) {
        join(number, 1);
    }
    assert_int_equal(exchange(start(4, seal(claim_for(4)))), TL_NETCODE_WAS_DENIED);
    assert_string_equal(rig.refusal, "the server is full, at 3 connections");
    rig.gate.max_tokens = (uint32_t)rig.gate.stubs.count;
    tl_token token = seal(claim_for(1));
    assert_fails(TL_FULL, "used tokens", admit(&token, &error));
}

static player *await_verdict(int number) {
    player *self = start(number, seal(claim_for((uint64_t)number)));
    exchange(self);
    for (int repeat = 0; repeat < 2; repeat++) {
        assert_int_equal(to_server(self, bytes_of(&self->said)), 0);
    }
    assert_int_equal(self->admissions, 1);
    return self;
}

TEST(a_deferred_peer_hears_nothing_until_its_verdict) {
    tear_down(NULL);
    open_any_rig(1, 3, 2, true);
    player *wanted = await_verdict(1);
    player *unwanted = await_verdict(2);
    player *forgotten = await_verdict(3);
    size_t before = rig.transmitted;
    tl_netcode_server_update(rig.server, 1);
    assert_int_equal(rig.transmitted, before);

    tl_netcode_server_welcome(rig.server, wanted->peer, 1);
    to_client(wanted, bytes_of(&wanted->told), &(tl_bytes){0});
    assert_int_equal(wanted->client.state, TL_NETCODE_CONNECTED);

    tl_netcode_server_deny(rig.server, unwanted->peer); // and the first denial is lost
    assert_int_equal(tl_netcode_server_peer_count(rig.server), 2);
    assert_int_equal(exchange(unwanted), TL_NETCODE_WAS_DENIED);

    tl_netcode_server_update(rig.server, TIMEOUT + 1);
    assert_int_equal(forgotten->endings, 1);
    assert_int_equal(unwanted->endings, 0);
}

// Opening is libsodium's own AEAD, and sealing is put together from its parts.
TEST(a_payload_of_every_size_is_sealed_as_libsodium_would) {
    tl_netcode_sender sender = {rig.key, TL_NETCODE_PROTOCOL, 0};
    tl_netcode_receiver receiver = {rig.key, .protocol = TL_NETCODE_PROTOCOL};
    for (size_t size = 0; size <= TL_NETCODE_MAX_PAYLOAD; size++) {
        uint8_t payload[TL_NETCODE_MAX_PAYLOAD];
        uint8_t sealed[TL_NETCODE_MAX_DATAGRAM];
        uint8_t opened[TL_NETCODE_MAX_PAYLOAD];
        random_fill(&rig.random, payload, size);
        sender.sequence += size * size * size;
        tl_netcode_type type = size > 0 ? TL_NETCODE_PAYLOAD : TL_NETCODE_DISCONNECT;
        tl_bytes body = tl_netcode_seal(&sender, type, (tl_bytes){payload, size}, sealed);
        assert_true(tl_netcode_open(&receiver, body, opened, &body));
        assert_int_equal(body.size, size);
        assert_memory_equal(opened, payload, size);
    }
}

TEST(want_of_memory_denies_and_leaks_nothing) {
    for (size_t granted = 0;; granted++) {
        tear_down(NULL);
        set_up(NULL);
        heap_refuse(&rig.heap, granted, 1);
        player *self = start(1, seal(claim_for(1)));
        if (exchange(self) == TL_NETCODE_RESPONDING) {
            exchange(self);
        }
        if (rig.heap.refusals == 0) {
            assert_int_equal(self->client.state, TL_NETCODE_CONNECTED);
            return;
        }
        assert_int_equal(self->client.state, TL_NETCODE_WAS_DENIED);
    }
}

static tl_netcode_state after(player *self, double seconds) {
    rig.now += seconds;
    tl_netcode_client_update(&self->client, rig.now);
    tl_netcode_server_update(rig.server, rig.now);
    return self->client.state;
}

TEST(silence_ends_each_state_in_its_own_way) {
    assert_int_equal(after(start(1, seal(claim_for(1))), 11), TL_NETCODE_REQUEST_TIMED_OUT);
    assert_int_equal(after(start(1, seal(claim_for(1))), 30), TL_NETCODE_TOKEN_EXPIRED);
    player *self = start(1, seal(claim_for(1)));
    exchange(self);
    assert_int_equal(after(self, 11), TL_NETCODE_RESPONSE_TIMED_OUT);

    assert_int_equal(after(join(1, 1), 10), TL_NETCODE_CONNECTED);
    assert_int_equal(self->endings, 0);
    assert_int_equal(after(self, 1), TL_NETCODE_TIMED_OUT);
    assert_string_equal(self->reason, "it fell silent");

    tl_netcode_claim claim = claim_for(1);
    claim.terms.servers = (tl_endpoints){{{{1}, 1}, home}, 2};
    assert_int_equal(exchange(start(2, seal(claim))), TL_NETCODE_REQUESTING);
    assert_int_equal(after(&rig.players[2], 11), TL_NETCODE_REQUESTING);
    assert_int_equal(exchange(&rig.players[2]), TL_NETCODE_RESPONDING);
}

TEST(sixteen_thousand_clients_are_held_and_told_apart) {
    open_rig(1, CROWD, 1);
    for (int number = 1; number <= CROWD; number++) {
        join(number, (uint64_t)number);
    }
    assert_int_equal(tl_netcode_server_peer_count(rig.server), CROWD);
    size_t requests = rig.heap.requests;
    for (int number = 1; number <= CROWD; number++) {
        player *self = &rig.players[number];
        say(self, (uint8_t)number);
        to_server(self, bytes_of(&self->said));
        assert_int_equal(self->got[(uint8_t)number], 1);
    }
    assert_int_equal(rig.heap.requests, requests);
    tear_down(NULL);
}

// The window against a list of all that it has accepted, also at the very end of the numbers.
static void replay_property(uint64_t seed) {
    enum {
        SPAN = 8000
    };
    tl_random random = {seed};
    uint64_t base = seed % 2 == 0 ? 0 : UINT64_MAX - (SPAN - 1);
    tl_netcode_receiver receiver = {0};
    bool accepted[SPAN] = {0};
    int newest = 0;
    for (int i = 0; i < 2000; i++) {
        int reach = random_chance(&random, 0.003) ? 1500 : 12;
        int pick = newest + random_int(&random, random_chance(&random, 0.3) ? -1100 : -8, reach);
        pick = TL_MAX(0, TL_MIN(pick, SPAN - 1));
        tl_netcode_sender sender = {.sequence = base + (uint64_t)pick};
        uint8_t sealed[TL_NETCODE_MAX_DATAGRAM];
        uint8_t opened[TL_NETCODE_MAX_PAYLOAD];
        tl_bytes packet = tl_netcode_seal(&sender, TL_NETCODE_DISCONNECT, (tl_bytes){0}, sealed);
        bool fresh = !accepted[pick] && newest - pick < TL_NETCODE_REPLAY_WINDOW;
        require(tl_netcode_open(&receiver, packet, opened, &(tl_bytes){0}) == fresh, "%d", pick);
        accepted[pick] |= fresh;
        newest = TL_MAX(newest, pick);
    }
}

TEST(a_packet_is_taken_once_and_only_within_the_window) {
    assert_ok(tl_netcode_start(&error));
    check_seeds(20, replay_property);
}

static void carry(player *self, uint8_t heard[256]) {
    for (tl_bytes bytes; tl_netsim_receive(self->up, rig.now, &bytes);) {
        size_t answered = to_server(self, bytes);
        require(answered < bytes.size, "%zu bytes for %zu", answered, bytes.size);
    }
    for (tl_bytes bytes, payload; tl_netsim_receive(self->down, rig.now, &bytes);) {
        if (to_client(self, bytes, &payload)) {
            heard[payload.data[0]]++;
        }
    }
}

static void bad_link_property(uint64_t seed) {
    open_rig(seed, 1, 1);
    tl_conditions link = {0.075, 0.05, 0.1 * (double)(seed % 5), 0.2, 0.2, 0};
    player *self = &rig.players[1];
    self->up = tl_netsim_create(2 * seed, NULL, NULL);
    self->down = tl_netsim_create(2 * seed + 1, NULL, NULL);
    assert_ok(tl_netsim_set(self->up, &link, &error));
    assert_ok(tl_netsim_set(self->down, &link, &error));
    start(1, seal(claim_for(1)));

    // They talk for ten seconds, and then idle for far longer than the timeout.
    uint8_t heard[256] = {0};
    uint8_t sent = 0;
    while (rig.now < 60) {
        require(after(self, STEP) > 0, "%s", tl_netcode_state_text(self->client.state));
        tl_gate_set_time(&rig.gate, TODAY + (uint64_t)rig.now);
        carry(self, heard);
        if (self->client.state == TL_NETCODE_CONNECTED && sent < 200) {
            say(self, sent);
            assert_ok(tl_netcode_server_send(rig.server, self->peer, (tl_bytes){&sent, 1}, rig.now,
                                             &error));
            sent++;
        }
    }
    int arrived = 0;
    for (int i = 0; i < 256; i++) {
        require(heard[i] <= 1 && self->got[i] <= 1, "payload %d came twice", i);
        arrived += heard[i] + self->got[i];
    }
    require(arrived >= 400 * (1 - 1.4 * link.loss), "only %d arrived", arrived);
    require(self->admissions == 1 && self->endings == 0, "it did not stay connected");
    tl_netsim_destroy(self->up);
    tl_netsim_destroy(self->down);
    tear_down(NULL);
}

TEST(a_bad_link_connects_stays_alive_and_repeats_nothing) {
    check_seeds(100, bad_link_property);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(an_issued_token_connects_its_player_and_payloads_cross),
        FIXTURE_TEST(bad_options_and_keys_are_refused_with_their_fault),
        FIXTURE_TEST(damaged_datagrams_get_nothing_and_allocate_nothing),
        FIXTURE_TEST(a_token_that_is_not_for_this_server_gets_nothing),
        FIXTURE_TEST(a_token_is_good_once_on_either_transport_whatever_the_clock_does),
        FIXTURE_TEST(an_overheard_request_is_no_token),
        FIXTURE_TEST(a_challenge_from_another_handshake_is_no_answer),
        FIXTURE_TEST(a_player_comes_straight_back_from_a_new_address_or_the_same),
        FIXTURE_TEST(beyond_a_limit_a_request_is_denied_at_once),
        FIXTURE_TEST(a_deferred_peer_hears_nothing_until_its_verdict),
        FIXTURE_TEST(a_payload_of_every_size_is_sealed_as_libsodium_would),
        FIXTURE_TEST(want_of_memory_denies_and_leaks_nothing),
        FIXTURE_TEST(silence_ends_each_state_in_its_own_way),
        cmocka_unit_test(sixteen_thousand_clients_are_held_and_told_apart),
        cmocka_unit_test(a_packet_is_taken_once_and_only_within_the_window),
        cmocka_unit_test(a_bad_link_connects_stays_alive_and_repeats_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
