#include "native/url.h"

#include "base/error.h"
#include "native/system.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define UNRESERVED "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-._~"

enum {
    HTTP_PORT = 80,
    HTTPS_PORT = 443,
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
    char bare[sizeof(tl_address)];
    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(host, "%"), host);
    return tl_system_is_ipv6(bare) && host[strspn(host, UNRESERVED ":%")] == '\0';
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

bool tl_starts_with(const char *text, const char *prefix) {
    while (*prefix != '\0' && tolower((unsigned char)*text) == *prefix) {
        text++;
        prefix++;
    }
    return *prefix == '\0';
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

static tl_status parse_rest(tl_url *url, const char *text, tl_error *error) {
    size_t authority_size = strcspn(text, "/?#");
    TL_TRY(parse_authority(&url->address, text, authority_size, error));
    return parse_path(url, text + authority_size, error);
}

tl_status tl_url_parse(tl_url *url, const char *text, tl_error *error) {
    *url = (tl_url){0};
    const char *slash = text + strcspn(text, "/");
    if (tl_starts_with(text, "http://") || tl_starts_with(text, "ws://")) {
        text = slash + 2;
        url->address.port = HTTP_PORT;
    } else if (slash > text && tl_starts_with(slash - 1, "://")) {
        return TL_FAIL(error, TL_INVALID, "only http:// and ws:// are spoken, with no TLS");
    }
    return parse_rest(url, text, error);
}

tl_status tl_url_parse_for_datagrams(tl_url *url, const char *text, tl_error *error) {
    if (!tl_starts_with(text, "https://")) {
        return tl_url_parse(url, text, error);
    }
    *url = (tl_url){.address.port = HTTPS_PORT};
    return parse_rest(url, text + strlen("https://"), error);
}
