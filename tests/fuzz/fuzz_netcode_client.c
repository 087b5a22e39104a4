// tl_netcode_client_start and _receive: any token, datagrams as they come, and bodies under its
// key.
//
// A forgery changes nothing. A payload comes out as it was sealed, and once. The client speaks only
// to the token's addresses, and a token that is taken is written back the same.
#include "script.h"

#include "link/netcode_claim.h"
#include "link/netcode_client.h"

#include <string.h>

enum {
    TOKEN, // zeros make up its length
    FORGED,
    SEALED, // type 1,  sequence 8,  body
    WAIT,   // tenths of a second 1
    SEND,
    LEAVE,
    OPS,
};

static void on_transmit(void *context, const tl_endpoint *to, tl_bytes datagram) {
    const tl_netcode_client *client = context;
    assert_true(tl_endpoints_have(&client->token.terms.servers, to));
    assert_in_range(datagram.size, 1, TL_NETCODE_MAX_DATAGRAM);
}

static const tl_endpoint *server_of(const tl_netcode_client *client) {
    return &client->token.terms.servers.items[client->server];
}

static void start(tl_netcode_client *client, tl_bytes bytes, double now) {
    tl_token token = {0};
    memcpy(token.bytes, bytes.data, TL_MIN(bytes.size, sizeof token.bytes));
    bytes = bytes.size > sizeof token.bytes ? bytes : (tl_bytes){token.bytes, sizeof token.bytes};
    tl_error failure;
    if (!succeeded(tl_netcode_client_start(client, bytes, on_transmit, client, now, &failure),
                   &failure)) {
        assert_int_equal(client->state, TL_NETCODE_TOKEN_INVALID);
        return;
    }
    tl_netcode_token again = {0};
    tl_token written;
    tl_netcode_write_token(&client->token, &token);
    assert_ok(tl_netcode_read_token(bytes, &again, &error));
    tl_netcode_write_token(&again, &written);
    assert_memory_equal(token.bytes, written.bytes, sizeof token.bytes);
    assert_ok(tl_netcode_read_token((tl_bytes){written.bytes, TL_TOKEN_SIZE}, &again, &error));
    assert_memory_equal(&again.terms.server_key, &client->token.terms.server_key, TL_KEY_SIZE);
}

static void receive_forged(tl_netcode_client *client, tl_bytes datagram, double now) {
    tl_netcode_client before = *client;
    assert_false(
        tl_netcode_client_receive(client, server_of(client), datagram, now, &(tl_bytes){0}));
    assert_true(client->state == before.state && client->heard == before.heard);
    assert_memory_equal(&client->receiver, &before.receiver, sizeof before.receiver);
}

static tl_bytes seal(const tl_netcode_client *client, tl_bytes *bytes,
                     uint8_t room[TL_NETCODE_MAX_DATAGRAM]) {
    tl_netcode_type type = (tl_netcode_type)(take_number(bytes, 1) % 16);
    tl_netcode_sender sender = {client->token.terms.server_key, client->token.request.protocol,
                                take_number(bytes, 8)};
    bytes->size = TL_MIN(bytes->size, (size_t)TL_NETCODE_MAX_PAYLOAD);
    return tl_netcode_seal(&sender, type, *bytes, room);
}

static void receive_sealed(tl_netcode_client *client, tl_bytes body, double now) {
    uint8_t room[TL_NETCODE_MAX_DATAGRAM];
    tl_bytes datagram = seal(client, &body, room);
    tl_bytes payload;
    if (tl_netcode_client_receive(client, server_of(client), datagram, now, &payload)) {
        assert_int_equal(client->state, TL_NETCODE_CONNECTED);
        assert_true(same_bytes(payload, body));
        assert_false(tl_netcode_client_receive(client, server_of(client), datagram, now, &payload));
    }
}

void fuzz_run(tl_bytes input) {
    tl_netcode_client client = {0};
    double now = 0;
    for (script_record next = {0}; script_next(&input, OPS, &next);) {
        tl_error failure;
        if (next.op == TOKEN) {
            start(&client, next.bytes, now);
        } else if (next.op == FORGED) {
            receive_forged(&client, next.bytes, now);
        } else if (next.op == SEALED) {
            receive_sealed(&client, next.bytes, now);
        } else if (next.op == WAIT) {
            now += (double)take_number(&next.bytes, 1) / 10;
            tl_netcode_client_update(&client, now);
        } else if (next.op == SEND) {
            succeeded(tl_netcode_client_send(&client, next.bytes, now, &failure), &failure);
        } else {
            tl_netcode_client_disconnect(&client);
        }
        assert_non_null(tl_netcode_state_text(client.state));
    }
}

static void add_sealed(script *seed, tl_netcode_type type, uint8_t sequence, size_t size) {
    const uint8_t bytes[9 + TL_NETCODE_CHALLENGE_SIZE] = {(uint8_t)type, sequence};
    uint8_t room[TL_NETCODE_MAX_DATAGRAM];
    tl_bytes under_another_key =
        seal(&(tl_netcode_client){.token.terms.server_key = {"forged key"}},
             &(tl_bytes){bytes, 9 + size}, room);
    script_add(seed, FORGED, under_another_key.data, under_another_key.size);
    script_add(seed, SEALED, bytes, 9 + size);
    script_add(seed, WAIT, &(uint8_t){3}, 1);
}

void fuzz_make_seeds(void) {
    tl_netcode_claim claim = {.identity = {1, "Ada"}, .terms = {5, .server_key = {{2}}}};
    claim.terms.servers.items[0] = tl_endpoint_from_ipv4((uint8_t[]){192, 0, 2, 1}, 7777);
    claim.terms.servers.items[1] = (tl_endpoint){{0x20, 0x01, 0x0D, 0xB8}, 7777};
    assert_ok(tl_netcode_start(&error));
    for (claim.terms.servers.count = 1; claim.terms.servers.count <= 2;
         claim.terms.servers.count++) {
        tl_token token;
        tl_netcode_seal_claim(&(tl_key){{1}}, &claim, 1000, 1030,
                              (uint8_t[TL_NETCODE_NONCE_SIZE]){0}, &token);
        size_t size = sizeof token.bytes;
        while (token.bytes[size - 1] == 0) {
            size--;
        }
        script seed = {0};
        script_add(&seed, TOKEN, token.bytes, size);
        if (claim.terms.servers.count > 1) {
            add_sealed(&seed, TL_NETCODE_DENIED, 9, 0);
        }
        add_sealed(&seed, TL_NETCODE_CHALLENGE, 9, TL_NETCODE_CHALLENGE_SIZE);
        add_sealed(&seed, TL_NETCODE_KEEP_ALIVE, 0, TL_NETCODE_KEEP_ALIVE_SIZE);
        add_sealed(&seed, TL_NETCODE_PAYLOAD, 1, 5);
        script_add_text(&seed, SEND, "hello");
        add_sealed(&seed, TL_NETCODE_DISCONNECT, 2, 0);
        fuzz_save_seed(&seed);
    }
}
