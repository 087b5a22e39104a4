// An HTTP request as it is read, and a response as it is sent. A connection carries one of each.
#ifndef TL_HOST_HTTP_H
#define TL_HOST_HTTP_H

#include "link/netcode_token.h"

#include <sys/stat.h>

#define TL_PLAIN_TEXT "text/plain; charset=utf-8"
#define TL_JSON "application/json"

enum {
    TL_MAX_HEADERS = 16 * 1024, // bytes; localhost gathers the cookies of every project
    TL_MAX_BEARER = 256,        // bytes of a token in Authorization
    TL_MAX_QUERY = 512,
};

typedef enum tl_method {
    TL_METHOD_OTHER = 0,
    TL_METHOD_GET,
    TL_METHOD_HEAD,
    TL_METHOD_POST,
    TL_METHOD_OPTIONS,
} tl_method;

// Each "name=value" of a URL, decoded and with a zero after it. An empty one ends them.
typedef struct tl_query {
    char text[TL_MAX_QUERY];
    bool too_long;
} tl_query;

typedef struct tl_request {
    tl_method method;
    const char *path; // decoded, with no query; NULL if that made no text of it
    tl_query query;
    char known_tag[256]; // from If-None-Match, or ""
    char origin[288];    // likewise
    char host[288];
    char authorization[TL_MAX_BEARER + 16];
    bool forwarded; // by a proxy that says so
    bool takes_gzip;
    bool chunked;
    int64_t length; // of the body; negative if it is not given
    tl_bytes body;
    tl_endpoint from;
    tl_endpoint arrived_at;
} tl_request;

// The part of a file that is still to be sent. All zero is none.
typedef struct tl_download {
    int file;
    uint64_t unread;
} tl_download;

// The bytes to send: `text`, and then the download.
typedef struct tl_response {
    char text[768 + TL_TOKEN_SIZE];
    size_t text_size;
    tl_download download;
} tl_response;

// In these, `headers` are whole lines, and never hold anything of the client's.

// Only the head, for a body of that size.
tl_response tl_response_head(int status, const char *headers, const char *type, uint64_t size);

// The body is short, and left out if the request is a HEAD.
tl_response tl_response_say(const tl_request *request, int status, const char *headers,
                            const char *body);

// Takes over the file. `name` gives its type.
tl_response tl_response_file(const tl_request *request, const char *name, const char *headers,
                             int file, const struct stat *facts);

// Takes the next bytes, and returns their count. Zero is the end, which comes early if the file
// fails; the client can tell by the length.
size_t tl_download_read(tl_download *download, uint8_t *buffer, size_t capacity);

// Lets go of the file.
void tl_download_end(tl_download *download);

#endif
