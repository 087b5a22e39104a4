// HTTP as the messages of a world's outside, for scripts at one end and the host at the other. They
// are in journals and snapshots.
//
//   message   first "\n"   {name ": " value "\n"}   "\n"   body
//   first     of a request, a method, a space and a URL; of a reply, the status
#ifndef TL_SCRIPT_HTTP_MESSAGE_H
#define TL_SCRIPT_HTTP_MESSAGE_H

#include <tellus/base.h>

// The name of a request whose reply nothing waits for. No handler can have it.
#define TL_NO_HANDLER "-"

// In bytes, for a request and for a reply.
enum {
    TL_MAX_HTTP_URL = 8192,
    TL_MAX_HTTP_HEADERS = 1 << 16,
    TL_MAX_HTTP_BODY = 1 << 20,
};

typedef struct tl_http_message {
    tl_bytes first;
    tl_bytes headers;
    tl_bytes body;
} tl_http_message;

// False if the bytes are no such message.
bool tl_http_split(tl_bytes bytes, tl_http_message *message);

// Takes a header from the front of `headers`. False at the end.
bool tl_http_next_header(tl_bytes *headers, tl_bytes *name, tl_bytes *value);

// Whether a header's name is this one, which is in lower case.
bool tl_http_is_named(tl_bytes name, const char *word);

// Fails unless a request may have this header: it is one line, and does not steer the connection.
tl_status tl_http_check_header(tl_bytes name, tl_bytes value, tl_error *error);

typedef struct tl_http_url {
    char origin[272]; // in lower case, and without the scheme's own port: "https://example.com"
    tl_bytes rest;    // the path and the query, in the text that was parsed; it may be empty
} tl_http_url;

// Takes only those URLs of http and https that every parser reads alike.
tl_status tl_http_parse_url(tl_bytes text, tl_http_url *url, tl_error *error);

#endif
