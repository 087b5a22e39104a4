#include "host/address.h"

#include "base/error.h"
#include "link/netcode_issue.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define UNRESERVED "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-._~"

enum {
    HTTP_PORT = 80
};

tl_address_text tl_address_format(const tl_address *address) {
    tl_address_text out;
    bool brackets = strchr(address->host, ':') != NULL;
    snprintf(out.text, sizeof out.text, "%s%s%s:%u", brackets ? "[" : "", address->host,
             brackets ? "]" : "", address->port);
    return out;
}

// It may end in a zone, as "fe80::1%eth0" does.
static bool is_ipv6(const char *host) {
    char bare[INET6_ADDRSTRLEN];
    struct in6_addr parsed;
    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(host, "%"), host);
    return inet_pton(AF_INET6, bare, &parsed) == 1 && host[strspn(host, UNRESERVED ":%")] == '\0';
}

bool tl_address_set_host(tl_address *address, const char *text, size_t size) {
    if (size >= 2 && text[0] == '[' && text[size - 1] == ']') {
        text++;
        size -= 2;
    }
    if (size == 0 || size >= sizeof address->host) {
        return false;
    }
    memcpy(address->host, text, size);
    address->host[size] = '\0';
    return strspn(address->host, UNRESERVED) == size || is_ipv6(address->host);
}

tl_endpoint tl_address_endpoint(const tl_address *address) {
    tl_endpoint endpoint = {0};
    (void)tl_endpoint_parse_host(&endpoint, address->host, strcspn(address->host, "%"));
    endpoint.port = address->port;
    return endpoint;
}

tl_address tl_address_of(const tl_endpoint *endpoint) {
    tl_address address = {.port = endpoint->port};
    const uint8_t *ipv4 = tl_endpoint_ipv4(endpoint);
    (void)inet_ntop(ipv4 != NULL ? AF_INET : AF_INET6, ipv4 != NULL ? ipv4 : endpoint->host,
                    address.host, sizeof address.host);
    return address;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static tl_status parse_authority(tl_address *address, const char *text, size_t size,
                                 tl_error *error) {
    size_t host_size = text[0] == '[' ? strcspn(text, "]") + 1 : strcspn(text, ":/?#");
    if (host_size > size || !tl_address_set_host(address, text, host_size)) {
        return TL_FAIL(error, TL_INVALID, "it has no valid host");
    }
    if (host_size == size) {
        return address->port != 0 ? TL_OK : TL_FAIL(error, TL_INVALID, "it has no port");
    }
    const char *digits = text + host_size + 1;
    unsigned long port = strtoul(digits, NULL, 10);
    if (text[host_size] != ':' || digits + strspn(digits, DIGITS) != text + size || port == 0 ||
        port > UINT16_MAX) {
        return TL_FAIL(error, TL_INVALID, "its port is not a number from 1 to 65535");
    }
    address->port = (uint16_t)port;
    return TL_OK;
}

// What a proxy puts before the page is kept: /game/ and /game/index.html give /game/ws.
static tl_status parse_path(tl_url *url, const char *text, tl_error *error) {
    size_t size = strcspn(text, "?#");
    if (size + sizeof TL_WEBSOCKET_PATH > sizeof url->path ||
        strspn(text, UNRESERVED "/%") < size) {
        return TL_FAIL(error, TL_INVALID, "its path is too long, or needs percent-encoding");
    }
    while (size > 0 && text[size - 1] == '/') {
        size--;
    }
    memcpy(url->path, text, size);
    url->path[size] = '\0';
    const char *last = strrchr(url->path, '/');
    if (last != NULL && (strcmp(last, TL_WEBSOCKET_PATH) == 0 || strstr(last, ".html") != NULL)) {
        size = (size_t)(last - url->path);
    }
    memcpy(url->path + size, TL_WEBSOCKET_PATH, sizeof TL_WEBSOCKET_PATH);
    return TL_OK;
}

tl_status tl_url_parse(tl_url *url, const char *text, tl_error *error) {
    *url = (tl_url){0};
    const char *slash = text + strcspn(text, "/");
    if (starts_with(text, "http://") || starts_with(text, "ws://")) {
        text = slash + 2;
        url->address.port = HTTP_PORT;
    } else if (slash > text && starts_with(slash - 1, "://")) {
        return TL_FAIL(error, TL_INVALID, "only http:// and ws:// are spoken, with no TLS");
    }
    size_t authority_size = strcspn(text, "/?#");
    TL_TRY(parse_authority(&url->address, text, authority_size, error));
    return parse_path(url, text + authority_size, error);
}
