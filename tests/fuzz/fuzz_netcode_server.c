// tl_netcode_server_receive: datagrams as they come, and claims and bodies under the true keys.
//
// An address that has not answered a challenge is sent less than it sent. Without a key nothing is
// allocated, sent or delivered. No token or payload counts twice, the limits hold, and a bystander
// stays connected.
#include "script.h"

#include "base/text.h"
#include "link/netcode_bytes.h"
#include "link/netcode_client.h"
#include "link/netcode_server.h"
#include "support/heap.h"

#include <sodium.h>

enum {
    STRANGERS = 4,
    BYSTANDER = STRANGERS,
    MAX_PEERS = 3,
    MAX_HALF_OPEN = 2,
    UNWANTED = 255,  // the account that is denied once it has been taken
    EPOCH = 1000000, // seconds since 1970
    PLAIN_SIZE = TL_NETCODE_SEALED_SIZE - TL_NETCODE_TAG_SIZE,
};

// The first byte of a record names one of the strangers' addresses.
enum {
    FORGED,
    REPEAT,  // the last datagram that any stranger sealed
    CLAIM,   // lifetime 1,  what is to be sealed in a request
    RESPOND, // with the last challenge that came, and any bytes laid over it
    SEALED,  // type 1,  sequence 8,  body
    WAIT,    // tenths of a second 1
    STARVE,  // requests until the allocator refuses one 1
    OPS,
};

typedef struct place {
    tl_netcode_route route;
    size_t credit; // bytes from it, less those to it
    tl_netcode_peer *peer;
    bool undecided; // that peer
    bool unwanted;
    tl_netcode_terms terms;
    uint8_t challenge[TL_NETCODE_CHALLENGE_SIZE];
} place;

static const tl_key key = {{1, 2, 3}};
static const tl_endpoint home = {{0x20, 0x01, 0x0D, 0xB8}, 7777};

static struct {
    test_heap heap;
    tl_allocator allocator;
    tl_gate gate;
    tl_netcode_server *server;
    double now;
    place places[STRANGERS + 1];
    tl_netcode_client bystander;
    script to_bystander;
    size_t transmitted, admitted, delivered;
    uint8_t last[TL_NETCODE_MAX_DATAGRAM];
    size_t last_size;
    uint16_t last_from;
    bool last_counted;
} rig;

static void on_transmit(void *context, const tl_netcode_route *route, tl_bytes datagram) {
    (void)context;
    place *to = &rig.places[route->remote.port];
    rig.transmitted++;
    assert_in_range(datagram.size, 1, TL_NETCODE_MAX_DATAGRAM);
    int type = tl_netcode_type_of(datagram);
    if (to->peer == NULL) {
        require(datagram.size < to->credit, "a stranger is sent more than it sent");
        to->credit -= datagram.size;
    }
    tl_netcode_receiver receiver = {.key = to->terms.server_key, .protocol = TL_NETCODE_PROTOCOL};
    uint8_t room[TL_NETCODE_MAX_PAYLOAD];
    tl_bytes body;
    if (to == &rig.places[BYSTANDER]) {
        script_add(&rig.to_bystander, 0, datagram.data, datagram.size);
    } else if (type == TL_NETCODE_CHALLENGE && tl_netcode_open(&receiver, datagram, room, &body)) {
        memcpy(to->challenge, body.data, body.size);
    }
}

static uint64_t on_admit(void *context, tl_netcode_peer *peer, const tl_netcode_route *route,
                         const tl_identity *identity) {
    (void)context;
    size_t size = strlen(identity->name);
    assert_true(size > 0 && tl_text_is_valid(identity->name, size));
    assert_null(rig.places[route->remote.port].peer);
    if (strcmp(identity->name, "banned") == 0) {
        return 0;
    }
    rig.places[route->remote.port].peer = peer;
    rig.places[route->remote.port].undecided = true;
    rig.places[route->remote.port].unwanted = identity->account == UNWANTED;
    rig.admitted++;
    return 1 + (uint64_t)route->remote.port;
}

static void on_received(void *context, uint64_t tag, tl_bytes payload) {
    (void)context;
    place *from = &rig.places[tag - 1];
    rig.delivered++;
    assert_ok(tl_netcode_server_send(rig.server, from->peer, payload, rig.now, &error));
    if (payload.data[0] == 'q') {
        tl_netcode_server_disconnect(rig.server, from->peer);
        from->peer = NULL;
    }
}

static void on_ended(void *context, uint64_t tag, const char *reason) {
    (void)context;
    (void)reason;
    assert_non_null(rig.places[tag - 1].peer);
    rig.places[tag - 1].peer = NULL;
}

static void on_refused(void *context, const tl_netcode_route *route, const char *reason) {
    (void)context;
    (void)route;
    assert_true(reason[0] != '\0');
}

static void deliver(place *from, tl_bytes datagram) {
    from->credit += datagram.size;
    tl_netcode_server_receive(rig.server, &from->route, datagram, rig.now);
    tl_netcode_peer *peer = from->undecided ? from->peer : NULL;
    from->undecided = false;
    if (peer != NULL && from->unwanted) {
        from->peer = NULL;
        tl_netcode_server_deny(rig.server, peer);
    } else if (peer != NULL) {
        tl_netcode_server_welcome(rig.server, peer, rig.now);
    }
}

// ---- The bystander

static void bystander_transmits(void *context, const tl_endpoint *to, tl_bytes datagram) {
    (void)to;
    deliver(context, datagram);
}

// Returns how many payloads it heard.
static int run_bystander(void) {
    int payloads = 0;
    tl_netcode_client_update(&rig.bystander, rig.now);
    while (rig.to_bystander.count > 0) {
        script waiting = rig.to_bystander;
        rig.to_bystander = (script){0};
        tl_bytes rest = {waiting.items, waiting.count};
        for (script_record next = {0}; script_next(&rest, 1, &next);) {
            payloads += tl_netcode_client_receive(&rig.bystander, &home, next.bytes, rig.now,
                                                  &(tl_bytes){0});
        }
        tl_free(NULL, waiting.items);
    }
    return payloads;
}

static tl_netcode_claim claim_of(uint8_t account) {
    return (tl_netcode_claim){
        .identity = {account, "Ada"},
        .terms = {30, {{home}, 1}, .client_key = {{account, 1}}, .server_key = {{account, 2}}},
    };
}

static void open_rig(void) {
    memset(&rig, 0, sizeof rig);
    rig.allocator = heap_allocator(&rig.heap);
    rig.gate = (tl_gate){key, .issuer = 9, .max_tokens = 8, .allocator = &rig.allocator};
    tl_gate_set_time(&rig.gate, EPOCH);
    tl_netcode_server_options options = {
        .gate = &rig.gate,
        .seed = key,
        .max_peers = MAX_PEERS,
        .max_half_open = MAX_HALF_OPEN,
        .allocator = &rig.allocator,
        .defers = true,
        .transmit = on_transmit,
        .admit = on_admit,
        .received = on_received,
        .ended = on_ended,
        .refused = on_refused,
    };
    rig.server = tl_netcode_server_create(&options, NULL);
    assert_non_null(rig.server);
    for (size_t i = 0; i < TL_COUNT_OF(rig.places); i++) {
        rig.places[i].route = (tl_netcode_route){.remote.port = (uint16_t)i, .local = home};
    }
    tl_netcode_claim claim = claim_of(200);
    tl_token token;
    tl_netcode_seal_claim(&key, &claim, EPOCH, EPOCH + 30, (uint8_t[TL_NETCODE_NONCE_SIZE]){1},
                          &token);
    assert_ok(tl_netcode_client_start(&rig.bystander, (tl_bytes){token.bytes, sizeof token.bytes},
                                      bystander_transmits, &rig.places[BYSTANDER], 0, &error));
    run_bystander();
}

// ---- The strangers

static void send_forged(place *from, tl_bytes datagram) {
    size_t before = rig.heap.requests + rig.transmitted + rig.admitted + rig.delivered;
    deliver(from, datagram);
    assert_int_equal(rig.heap.requests + rig.transmitted + rig.admitted + rig.delivered, before);
}

static void repeat_last(place *from) {
    size_t before = rig.admitted + rig.delivered;
    uint8_t *copy = exact_copy(rig.last, rig.last_size);
    deliver(from, (tl_bytes){copy, rig.last_size});
    tl_free(NULL, copy);

    // Two strangers may have chosen one key, and then each has its own count of repeats.
    bool same_sender = from->route.remote.port == rig.last_from;
    bool counted = rig.admitted + rig.delivered != before;
    require(!(counted && same_sender && rig.last_counted), "a datagram counted twice");
    rig.last_counted |= counted && same_sender;
}

static void send_genuine(place *from, tl_bytes datagram) {
    memcpy(rig.last, datagram.data, datagram.size);
    rig.last_size = datagram.size;
    rig.last_from = from->route.remote.port;
    rig.last_counted = false;
    repeat_last(from);
}

static void send_claim(place *from, tl_bytes bytes) {
    tl_netcode_request request = {.protocol = TL_NETCODE_PROTOCOL};
    request.expires = EPOCH + take_number(&bytes, 1);
    memcpy(request.sealed, bytes.data, TL_MIN(bytes.size, (size_t)PLAIN_SIZE));
    tl_netcode_take_terms(&(const uint8_t *){request.sealed + 8}, &from->terms);

    uint8_t context[TL_NETCODE_VERSION_SIZE + 16];
    uint8_t *at = context;
    tl_put_bytes(&at, TL_NETCODE_VERSION, TL_NETCODE_VERSION_SIZE);
    tl_put_number(&at, request.protocol, 8);
    tl_put_number(&at, request.expires, 8);
    crypto_aead_xchacha20poly1305_ietf_encrypt(request.sealed, NULL, request.sealed, PLAIN_SIZE,
                                               context, sizeof context, NULL, request.nonce,
                                               key.bytes);
    uint8_t packet[TL_NETCODE_REQUEST_SIZE];
    tl_netcode_write_request(&request, packet);
    send_genuine(from, (tl_bytes){packet, sizeof packet});
}

static void send_sealed(place *from, uint64_t type, uint64_t sequence, tl_bytes body) {
    tl_netcode_sender sender = {from->terms.client_key, TL_NETCODE_PROTOCOL, sequence};
    uint8_t room[TL_NETCODE_MAX_DATAGRAM];
    body.size = TL_MIN(body.size, (size_t)TL_NETCODE_MAX_PAYLOAD);
    send_genuine(from, tl_netcode_seal(&sender, (tl_netcode_type)(type % 16), body, room));
}

static void respond(place *from, tl_bytes bytes) {
    uint8_t challenge[TL_NETCODE_CHALLENGE_SIZE];
    memcpy(challenge, from->challenge, sizeof challenge);
    memcpy(challenge, bytes.data, TL_MIN(bytes.size, sizeof challenge));
    size_t admitted = rig.admitted;
    bool altered = memcmp(challenge, from->challenge, sizeof challenge) != 0;
    send_sealed(from, TL_NETCODE_RESPONSE, 0, (tl_bytes){challenge, sizeof challenge});
    require(!altered || rig.admitted == admitted, "a wrong answer to a challenge was taken");
}

static void pass_time(double seconds) {
    rig.now += seconds;
    tl_gate_set_time(&rig.gate, EPOCH + (uint64_t)rig.now);
    run_bystander();
    tl_netcode_server_update(rig.server, rig.now);
    run_bystander();
}

static void play(int op, tl_bytes bytes) {
    place *from = &rig.places[take_number(&bytes, 1) % STRANGERS];
    if (op == FORGED) {
        send_forged(from, bytes);
    } else if (op == REPEAT) {
        repeat_last(from);
    } else if (op == CLAIM) {
        send_claim(from, bytes);
    } else if (op == RESPOND) {
        respond(from, bytes);
    } else if (op == SEALED) {
        uint64_t type = take_number(&bytes, 1);
        uint64_t sequence = take_number(&bytes, 8);
        send_sealed(from, type, sequence, bytes);
    } else if (op == WAIT) {
        pass_time((double)take_number(&bytes, 1) / 10);
    } else {
        heap_refuse(&rig.heap, (size_t)take_number(&bytes, 1), 1);
    }
    assert_in_range(tl_netcode_server_peer_count(rig.server), 1, MAX_PEERS);
    assert_in_range(tl_netcode_server_half_open_count(rig.server), 0, MAX_HALF_OPEN);
}

static void close_rig(void) {
    assert_ok(tl_netcode_client_send(&rig.bystander, (tl_bytes){(const uint8_t *)"?", 1}, rig.now,
                                     &error));
    assert_int_equal(run_bystander(), 1);
    tl_netcode_server_destroy(rig.server);
    tl_gate_free(&rig.gate);
    assert_int_equal(rig.heap.blocks, 0);
}

void fuzz_run(tl_bytes input) {
    open_rig();
    for (script_record next = {0}; script_next(&input, OPS, &next);) {
        play(next.op, next.bytes);
    }
    close_rig();
}

// ---- Seeds

// The first stranger's datagrams are noted again with the wrong tag, as forgeries.
static void add_and_play(script *seed, int op, const uint8_t *bytes, size_t size) {
    script_add(seed, op, bytes, size);
    play(op, (tl_bytes){bytes, size});
    uint8_t forged[1 + sizeof rig.last] = {bytes[0]};
    memcpy(forged + 1, rig.last, rig.last_size);
    for (size_t i = 0; i < TL_NETCODE_TAG_SIZE; i++) {
        forged[rig.last_size - i] = (uint8_t)i;
    }
    script_add(seed, FORGED, forged, bytes[0] == 0 ? 1 + rig.last_size : 1);
}

static void add_visit(script *seed, uint8_t stranger, uint8_t account) {
    tl_netcode_claim claim = claim_of(account);
    claim.terms.timeout = 2;
    claim.terms.servers.items[1] = tl_endpoint_from_ipv4((uint8_t[]){192, 0, 2, 1}, 7777);
    claim.terms.servers.count += stranger % 2;
    claim.issuer = stranger == 1 ? rig.gate.issuer : 0;
    uint8_t bytes[2 + PLAIN_SIZE] = {stranger, 30};
    uint8_t *at = bytes + 2;
    tl_put_number(&at, claim.identity.account, 8);
    tl_netcode_put_terms(&at, &claim.terms);
    tl_netcode_put_user_data(&at, &claim);
    add_and_play(seed, CLAIM, bytes, (size_t)(at - bytes));
    add_and_play(seed, RESPOND, bytes, 1);
    add_and_play(seed, SEALED, (uint8_t[12]){stranger, TL_NETCODE_PAYLOAD, 1, [10] = 'h', 'i'}, 12);
    add_and_play(seed, SEALED, (uint8_t[18]){stranger, TL_NETCODE_KEEP_ALIVE, 2}, 18);
    script_add(seed, REPEAT, &stranger, 1);
}

void fuzz_make_seeds(void) {
    for (int visitors = 1; visitors <= STRANGERS; visitors++) {
        script seed = {0};
        open_rig();
        for (int stranger = 0; stranger < visitors; stranger++) {
            add_visit(&seed, (uint8_t)stranger, (uint8_t)(1 + stranger));
        }
        assert_int_equal(rig.admitted, TL_MIN(1 + visitors, MAX_PEERS));
        add_visit(&seed, 0, UNWANTED);
        add_visit(&seed, 0, 100);
        add_and_play(&seed, SEALED, (uint8_t[10]){0, TL_NETCODE_DISCONNECT, 3}, 10);
        script_add(&seed, WAIT, (uint8_t[]){0, 110}, 2);
        close_rig();
        fuzz_save_seed(&seed);
    }
}
