#include "script/http_message.h"

#include "base/error.h"
#include "base/numbers.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    MAX_HOST = 253
};

// ---- Taking from the front of some bytes

static tl_bytes take(tl_bytes *text, size_t size) {
    tl_bytes front = {text->data, size};
    *text = (tl_bytes){text->data + size, text->size - size};
    return front;
}

static bool is_among(uint8_t byte, const char *set) {
    return byte != 0 && strchr(set, byte) != NULL;
}

static tl_bytes take_among(tl_bytes *text, const char *set) {
    size_t size = 0;
    while (size < text->size && is_among(text->data[size], set)) {
        size++;
    }
    return take(text, size);
}

static bool take_until(tl_bytes *text, char end, tl_bytes *front) {
    const uint8_t *found = text->size > 0 ? memchr(text->data, end, text->size) : NULL;
    if (found != NULL) {
        *front = take(text, (size_t)(found - text->data));
        take(text, 1);
    }
    return found != NULL;
}

static char lower(uint8_t byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

// In either case. `word` is in lower case.
static bool take_word(tl_bytes *text, const char *word) {
    size_t size = strlen(word);
    for (size_t i = 0; i < size; i++) {
        if (i == text->size || lower(text->data[i]) != word[i]) {
            return false;
        }
    }
    take(text, size);
    return true;
}

// ---- Messages

bool tl_http_split(tl_bytes bytes, tl_http_message *message) {
    if (!take_until(&bytes, '\n', &message->first)) {
        return false;
    }
    message->headers = (tl_bytes){bytes.data, 0};
    for (tl_bytes line; take_until(&bytes, '\n', &line);) {
        if (line.size == 0) {
            message->body = bytes;
            return true;
        }
        message->headers.size += line.size + 1;
    }
    return false;
}

bool tl_http_next_header(tl_bytes *headers, tl_bytes *name, tl_bytes *value) {
    if (!take_until(headers, '\n', value) || !take_until(value, ':', name)) {
        return false;
    }
    take_among(value, " ");
    return true;
}

bool tl_http_is_named(tl_bytes name, const char *word) {
    return take_word(&name, word) && name.size == 0;
}

static bool is_reserved(tl_bytes name) {
    static const char *const reserved[] = {"connection", "content-length", "expect",
                                           "host",       "keep-alive",     "te",
                                           "trailer",    "upgrade",        "transfer-encoding"};
    for (size_t i = 0; i < TL_COUNT_OF(reserved); i++) {
        if (tl_http_is_named(name, reserved[i])) {
            return true;
        }
    }
    return take_word(&name, "proxy-");
}

tl_status tl_http_check_header(tl_bytes name, tl_bytes value, tl_error *error) {
    tl_bytes rest = name;
    if (take_among(&rest, LETTERS DIGITS "!#$%&'*+-.^_`|~").size == 0 || rest.size > 0) {
        return TL_FAIL(error, TL_INVALID, "a header's name is letters, digits and dashes");
    }
    int shown = (int)TL_MIN(name.size, 64U);
    if (is_reserved(name)) {
        return TL_FAIL(error, TL_INVALID, "the header %.*s is the server's to set", shown,
                       (const char *)name.data);
    }
    for (size_t i = 0; i < value.size; i++) {
        if ((value.data[i] < ' ' && value.data[i] != '\t') || value.data[i] == 0x7F) {
            return TL_FAIL(error, TL_INVALID,
                           "the header %.*s has a line break or another control character", shown,
                           (const char *)name.data);
        }
    }
    return TL_OK;
}

// ---- URLs

// With its brackets, if it is IPv6. Empty if there is none.
static tl_bytes take_host(tl_bytes *text) {
    tl_bytes rest = *text;
    if (!take_word(&rest, "[")) {
        return take_among(text, LETTERS DIGITS "-._");
    }
    size_t size = take_among(&rest, DIGITS "abcdefABCDEF:.").size;
    return take(text, size > 0 && take_word(&rest, "]") ? size + 2 : 0);
}

// Zero if it is not from 1 to 65535.
static unsigned take_port(tl_bytes *text) {
    tl_bytes digits = take_among(text, DIGITS);
    unsigned port = 0;
    for (size_t i = 0; i < digits.size && port <= UINT16_MAX; i++) {
        port = 10 * port + (unsigned)(digits.data[i] - '0');
    }
    return port <= UINT16_MAX ? port : 0;
}

// Such a segment would climb out of a path that the operator, or the script itself, put before it.
static bool has_dot_segment(tl_bytes path) {
    while (path.size > 0 && path.data[0] != '?') {
        if (!take_word(&path, "/")) {
            take(&path, 1);
            continue;
        }
        int dots = 0;
        while (take_word(&path, ".") || take_word(&path, "%2e")) {
            dots++;
        }
        if ((dots == 1 || dots == 2) && (path.size == 0 || is_among(path.data[0], "/?"))) {
            return true;
        }
    }
    return false;
}

static tl_status check_rest(tl_bytes rest, tl_error *error) {
    for (size_t i = 0; i < rest.size; i++) {
        if (rest.data[i] <= ' ' || rest.data[i] >= 0x7F || is_among(rest.data[i], "#\\")) {
            return TL_FAIL(error, TL_INVALID, "a URL needs the byte 0x%02X written as %%%02X",
                           rest.data[i], rest.data[i]);
        }
    }
    return has_dot_segment(rest) ? TL_FAIL(error, TL_INVALID, "a URL's path has no . or .. in it")
                                 : TL_OK;
}

tl_status tl_http_parse_url(tl_bytes text, tl_http_url *url, tl_error *error) {
    if (text.size > TL_MAX_HTTP_URL) {
        return TL_FAIL(error, TL_RANGE, "a URL has at most %d bytes, not %zu", TL_MAX_HTTP_URL,
                       text.size);
    }
    bool secure = take_word(&text, "https://");
    if (!secure && !take_word(&text, "http://")) {
        return TL_FAIL(error, TL_INVALID, "a URL starts with https:// or http://");
    }
    unsigned usual = secure ? 443 : 80;
    tl_bytes host = take_host(&text);
    unsigned port = take_word(&text, ":") ? take_port(&text) : usual;
    if (host.size == 0 || host.size > MAX_HOST || port == 0 ||
        (text.size > 0 && !is_among(text.data[0], "/?"))) {
        return TL_FAIL(error, TL_INVALID,
                       "before its path, a URL has a host in ASCII and perhaps a port from 1 to "
                       "65535, and nothing else");
    }
    size_t used = (size_t)snprintf(url->origin, sizeof url->origin, "http%s://", secure ? "s" : "");
    for (size_t i = 0; i < host.size; i++) {
        url->origin[used++] = lower(host.data[i]);
    }
    url->origin[used] = '\0';
    if (port != usual) {
        (void)snprintf(url->origin + used, sizeof url->origin - used, ":%u", port);
    }
    url->rest = text;
    return check_rest(text, error);
}
