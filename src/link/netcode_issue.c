// What a backend calls: from text and a key to a token.
#include "link/netcode_issue.h"

#include "base/error.h"
#include "link/netcode_claim.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#include <sys/socket.h>
#endif

enum {
    MAX_HOST_TEXT = 45
};

bool tl_endpoint_parse_host(tl_endpoint *endpoint, const char *text, size_t size) {
    char host[MAX_HOST_TEXT + 1] = "";
    if (size > MAX_HOST_TEXT) {
        return false;
    }
    memcpy(host, text, size);
    uint8_t ipv4[4];
    if (inet_pton(AF_INET, host, ipv4) == 1) {
        *endpoint = tl_endpoint_from_ipv4(ipv4, 0);
        return true;
    }
    endpoint->port = 0;
    return inet_pton(AF_INET6, host, endpoint->host) == 1;
}

static bool parse_endpoint(tl_endpoint *endpoint, const char *text, size_t size, int port) {
    if (tl_endpoint_parse_host(endpoint, text, size)) {
        endpoint->port = (uint16_t)port;
        return port >= 0;
    }
    bool brackets = text[0] == '[';
    const char *end = text + size;
    const char *rest = memchr(text, brackets ? ']' : ':', size);
    if (rest == NULL ||
        !tl_endpoint_parse_host(endpoint, text + brackets, (size_t)(rest - text) - brackets)) {
        return false;
    }
    rest += brackets;
    if (rest == end) {
        endpoint->port = (uint16_t)port;
        return port >= 0;
    }
    unsigned long given = strtoul(rest + 1, NULL, 10);
    endpoint->port = (uint16_t)given;
    return rest[0] == ':' && rest + 1 + strspn(rest + 1, "0123456789") == end && given >= 1 &&
           given <= UINT16_MAX;
}

tl_status tl_endpoints_parse(tl_endpoints *endpoints, const char *text, int port, tl_error *error) {
    for (endpoints->count = 0; endpoints->count < TL_MAX_TOKEN_ADDRESSES; text++) {
        size_t size = strcspn(text, ",");
        if (!parse_endpoint(&endpoints->items[endpoints->count++], text, size, port)) {
            return TL_FAIL(error, TL_INVALID, "'%.*s' is no numeric address%s", (int)size, text,
                           port < 0 ? " with a port, such as 192.0.2.1:7777 or [::1]:7777" : "");
        }
        text += size;
        if (*text == '\0') {
            return TL_OK;
        }
    }
    return TL_FAIL(error, TL_FULL, "there are more than %d addresses", TL_MAX_TOKEN_ADDRESSES);
}

tl_status tl_key_parse(tl_key *key, tl_bytes text, tl_error *error) {
    while (text.size > 0 &&
           (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r')) {
        text.size--;
    }
    tl_key parsed;
    if (text.size != 2 * sizeof parsed.bytes ||
        sodium_hex2bin(parsed.bytes, sizeof parsed.bytes, (const char *)text.data, text.size, NULL,
                       NULL, NULL) != 0) {
        return TL_FAIL(error, TL_MALFORMED, "a key is %d hexadecimal digits", 2 * TL_KEY_SIZE);
    }
    *key = parsed;
    return TL_OK;
}

static tl_status check_options(const tl_token_options *options, tl_error *error) {
    if (options == NULL || options->name == NULL || options->addresses == NULL ||
        options->now == 0) {
        return TL_FAIL(error, TL_INVALID,
                       "a token needs an account, a name, addresses and the time");
    }
    if (options->account == 0 || options->account >= TL_FIRST_GUEST) {
        return TL_FAIL(error, TL_RANGE, "an account is 1 to 2^63 - 1; those above are guests'");
    }
    if (options->lifetime > TL_MAX_TOKEN_LIFETIME || options->timeout > TL_MAX_TOKEN_LIFETIME ||
        options->now > INT64_MAX) {
        return TL_FAIL(error, TL_RANGE, "times are in seconds, and a token's are at most %d",
                       TL_MAX_TOKEN_LIFETIME);
    }
    return TL_OK;
}

tl_status tl_token_issue(const tl_key *key, const tl_token_options *options, tl_token *token,
                         tl_error *error) {
    TL_TRY(check_options(options, error));
    tl_netcode_claim claim = {.identity.account = options->account};
    TL_TRY(tl_identity_set_name(&claim.identity, options->name, strlen(options->name), error));
    TL_TRY(tl_endpoints_parse(&claim.terms.servers, options->addresses, -1, error));
    TL_TRY(tl_netcode_start(error));
    claim.terms.timeout =
        options->timeout != 0 ? (int32_t)options->timeout : TL_DEFAULT_TOKEN_TIMEOUT;
    uint32_t lifetime = options->lifetime != 0 ? options->lifetime : TL_DEFAULT_TOKEN_LIFETIME;
    tl_netcode_issue(key, &claim, options->now, lifetime, token);
    return TL_OK;
}
