// The routes: what an HTTP request is answered with. A connection carries one request.
#ifndef TL_HOST_SITE_H
#define TL_HOST_SITE_H

#include "host/log.h"
#include "host/neighbour.h"

typedef struct tl_site {
    const char *public_folder; // the game's, at /
    const char *web_folder;    // the browser client's, at /tellus/
    tl_log *log;
    tl_told_folder for_bots;
} tl_site;

typedef enum tl_method {
    TL_METHOD_OTHER = 0,
    TL_METHOD_GET,
    TL_METHOD_HEAD,
} tl_method;

typedef struct tl_request {
    tl_method method;
    const char *path;      // decoded, with no query; NULL if that made no text of it
    const char *known_tag; // from If-None-Match, or ""
} tl_request;

// The bytes to send: `text`, and then `unread` bytes of `file`.
typedef struct tl_response {
    char text[512];
    size_t text_size;
    int file;
    uint64_t unread;
} tl_response;

tl_response tl_site_answer(const tl_site *site, const tl_request *request);

// Takes the next bytes into a buffer that is larger than `text`, and returns their count.
// Zero is the end, which comes early if the file fails; the client can tell by the length.
size_t tl_response_read(tl_response *response, uint8_t *buffer, size_t capacity);

// Lets go of the file. A response that is all zero has none.
void tl_response_end(tl_response *response);

#endif
