// The routes: what an HTTP request is answered with. A connection carries one request.
#ifndef TL_HOST_SITE_H
#define TL_HOST_SITE_H

#include "host/guests.h"
#include "host/log.h"
#include "host/neighbour.h"

enum {
    TL_MAX_HEADERS = 16 * 1024 // bytes; localhost gathers the cookies of every project
};

typedef struct tl_site {
    const char *public_folder; // the game's, at /
    const char *web_folder;    // the browser client's, at /tellus/
    tl_log *log;
    tl_told_folder for_bots;
    tl_guests *guests;   // NULL if there are to be none
    const char *origins; // of other sites whose pages may play; see origin.h
    bool has_remote;     // a replay is being served
    bool shares_scripts; // so pages need the larger client

    // Answer only to "localhost" and "127.0.0.1". Another site could point its own name at
    // loopback, and its pages would then pass for ours.
    bool localhost_only;
} tl_site;

typedef enum tl_method {
    TL_METHOD_OTHER = 0,
    TL_METHOD_GET,
    TL_METHOD_HEAD,
    TL_METHOD_POST,
    TL_METHOD_OPTIONS,
} tl_method;

typedef struct tl_request {
    tl_method method;
    const char *path;    // decoded, with no query; NULL if that made no text of it
    char known_tag[256]; // from If-None-Match, or ""
    char origin[288];    // likewise
    char host[288];
    bool forwarded; // by a proxy that says so
    bool takes_gzip;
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

// The bytes to send: `text`, and then the body or the download.
typedef struct tl_response {
    char text[512 + TL_TOKEN_SIZE];
    size_t text_size;
    tl_bytes body; // the remote's
    tl_download download;
    const char *order; // in place of all that: the end of the path, for the remote to answer
} tl_response;

// Whether the answer must wait for the body. Only a join's does, and it is small.
bool tl_site_needs_body(const tl_request *request);

bool tl_site_allows_origin(const tl_site *site, const tl_request *request);

tl_response tl_site_answer(const tl_site *site, const tl_request *request);

// The response to an order: the remote's state, which is not copied, or else why it refused.
tl_response tl_site_relay(tl_status status, tl_bytes words);

// Takes the next bytes, and returns their count. Zero is the end, which comes early if the file
// fails; the client can tell by the length.
size_t tl_download_read(tl_download *download, uint8_t *buffer, size_t capacity);

// Lets go of the file.
void tl_download_end(tl_download *download);

#endif
