#include "link/netcode_token.h"

#include "base/error.h"
#include "link/netcode_bytes.h"

#include <sodium.h>

enum {
    IPV4 = 1,
    IPV6 = 2,
};

static const uint8_t ipv4_prefix[12] = {[10] = 0xFF, [11] = 0xFF};

tl_endpoint tl_endpoint_from_ipv4(const uint8_t host[4], uint16_t port) {
    tl_endpoint endpoint = {.port = port};
    memcpy(endpoint.host, ipv4_prefix, sizeof ipv4_prefix);
    memcpy(endpoint.host + sizeof ipv4_prefix, host, 4);
    return endpoint;
}

const uint8_t *tl_endpoint_ipv4(const tl_endpoint *endpoint) {
    bool mapped = memcmp(endpoint->host, ipv4_prefix, sizeof ipv4_prefix) == 0;
    return mapped ? endpoint->host + sizeof ipv4_prefix : NULL;
}

bool tl_endpoint_equal(const tl_endpoint *a, const tl_endpoint *b) {
    return a->port == b->port && memcmp(a->host, b->host, sizeof a->host) == 0;
}

bool tl_endpoints_have(const tl_endpoints *endpoints, const tl_endpoint *endpoint) {
    for (uint32_t i = 0; i < endpoints->count; i++) {
        if (tl_endpoint_equal(&endpoints->items[i], endpoint)) {
            return true;
        }
    }
    return false;
}

static void put_endpoint(uint8_t **at, const tl_endpoint *endpoint) {
    const uint8_t *ipv4 = tl_endpoint_ipv4(endpoint);
    tl_put_number(at, ipv4 != NULL ? IPV4 : IPV6, 1);
    if (ipv4 != NULL) {
        tl_put_bytes(at, ipv4, 4);
    } else {
        for (size_t i = 0; i < sizeof endpoint->host; i++) {
            tl_put_number(at, endpoint->host[i ^ 1], 1); // each group has its low byte first
        }
    }
    tl_put_number(at, endpoint->port, 2);
}

static bool take_endpoint(const uint8_t **at, tl_endpoint *endpoint) {
    uint64_t type = tl_take_number(at, 1);
    if (type == IPV4) {
        *endpoint = tl_endpoint_from_ipv4(*at, 0);
        *at += 4;
    } else if (type == IPV6) {
        for (size_t i = 0; i < sizeof endpoint->host; i++) {
            endpoint->host[i ^ 1] = (uint8_t)tl_take_number(at, 1);
        }
    } else {
        return false;
    }
    endpoint->port = (uint16_t)tl_take_number(at, 2);
    return true;
}

void tl_netcode_put_terms(uint8_t **at, const tl_netcode_terms *terms) {
    tl_put_number(at, (uint32_t)terms->timeout, 4);
    tl_put_number(at, terms->servers.count, 4);
    for (uint32_t i = 0; i < terms->servers.count; i++) {
        put_endpoint(at, &terms->servers.items[i]);
    }
    tl_put_bytes(at, terms->client_key.bytes, TL_KEY_SIZE);
    tl_put_bytes(at, terms->server_key.bytes, TL_KEY_SIZE);
}

bool tl_netcode_take_terms(const uint8_t **at, tl_netcode_terms *terms) {
    terms->timeout = (int32_t)(uint32_t)tl_take_number(at, 4);
    terms->servers.count = (uint32_t)tl_take_number(at, 4);
    if (terms->servers.count == 0 || terms->servers.count > TL_MAX_TOKEN_ADDRESSES) {
        return false;
    }
    for (uint32_t i = 0; i < terms->servers.count; i++) {
        if (!take_endpoint(at, &terms->servers.items[i])) {
            return false;
        }
    }
    tl_take_bytes(at, terms->client_key.bytes, TL_KEY_SIZE);
    tl_take_bytes(at, terms->server_key.bytes, TL_KEY_SIZE);
    return true;
}

// A token and a request end their first parts alike.
static void put_sealed(uint8_t **at, const tl_netcode_request *request) {
    tl_put_number(at, request->expires, 8);
    tl_put_bytes(at, request->nonce, sizeof request->nonce);
    tl_put_bytes(at, request->sealed, sizeof request->sealed);
}

static void take_sealed(const uint8_t **at, tl_netcode_request *request) {
    request->expires = tl_take_number(at, 8);
    tl_take_bytes(at, request->nonce, sizeof request->nonce);
    tl_take_bytes(at, request->sealed, sizeof request->sealed);
}

void tl_netcode_write_token(const tl_netcode_token *token, tl_token *written) {
    *written = (tl_token){0};
    uint8_t *at = written->bytes;
    tl_put_bytes(&at, TL_NETCODE_VERSION, TL_NETCODE_VERSION_SIZE);
    tl_put_number(&at, token->request.protocol, 8);
    tl_put_number(&at, token->created, 8);
    put_sealed(&at, &token->request);
    tl_netcode_put_terms(&at, &token->terms);
}

tl_status tl_netcode_read_token(tl_bytes bytes, tl_netcode_token *token, tl_error *error) {
    if (bytes.size != TL_TOKEN_SIZE) {
        return TL_FAIL(error, TL_MALFORMED, "a token has %d bytes, not %lu", TL_TOKEN_SIZE,
                       (unsigned long)bytes.size);
    }
    if (memcmp(bytes.data, TL_NETCODE_VERSION, TL_NETCODE_VERSION_SIZE) != 0) {
        return TL_FAIL(error, TL_MALFORMED, "the token does not begin with " TL_NETCODE_VERSION);
    }
    const uint8_t *at = bytes.data + TL_NETCODE_VERSION_SIZE;
    token->request.protocol = tl_take_number(&at, 8);
    token->created = tl_take_number(&at, 8);
    take_sealed(&at, &token->request);
    if (!tl_netcode_take_terms(&at, &token->terms)) {
        return TL_FAIL(error, TL_MALFORMED, "the token's addresses are malformed");
    }
    if (token->created > token->request.expires) {
        return TL_FAIL(error, TL_MALFORMED, "the token expired before it was made");
    }
    return TL_OK;
}

void tl_netcode_write_request(const tl_netcode_request *request,
                              uint8_t packet[TL_NETCODE_REQUEST_SIZE]) {
    uint8_t *at = packet;
    tl_put_number(&at, 0, 1);
    tl_put_bytes(&at, TL_NETCODE_VERSION, TL_NETCODE_VERSION_SIZE);
    tl_put_number(&at, request->protocol, 8);
    put_sealed(&at, request);
}

bool tl_netcode_read_request(tl_bytes packet, tl_netcode_request *request) {
    if (packet.size != TL_NETCODE_REQUEST_SIZE || packet.data[0] != 0 ||
        memcmp(packet.data + 1, TL_NETCODE_VERSION, TL_NETCODE_VERSION_SIZE) != 0) {
        return false;
    }
    const uint8_t *at = packet.data + 1 + TL_NETCODE_VERSION_SIZE;
    request->protocol = tl_take_number(&at, 8);
    take_sealed(&at, request);
    return true;
}

tl_status tl_netcode_start(tl_error *error) {
    return sodium_init() >= 0 ? TL_OK : TL_FAIL(error, TL_SYSTEM, "libsodium did not start");
}
