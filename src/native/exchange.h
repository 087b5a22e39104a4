// One request and its answer, over plain HTTP/1.0, to which not even a proxy answers in chunks.
#ifndef TL_NATIVE_EXCHANGE_H
#define TL_NATIVE_EXCHANGE_H

#include "link/netcode_token.h"
#include "native/url.h"

typedef struct tl_exchange tl_exchange;

typedef struct tl_exchange_request {
    const tl_url *url;
    const char *host; // to connect to: the URL's, or one of its addresses
    const char *path; // beside the URL's WebSocket
    const char *body; // to post, or NULL
    const char *what; // is wanted, for an error; static
    size_t most;      // bytes of the answer that are read
} tl_exchange_request;

typedef struct tl_exchange_answer {
    tl_error failure; // TL_OK if there was any answer at all
    const char *text; // head and body, and a zero after them; it lasts as long as the exchange
    size_t size;
    tl_endpoint from;
} tl_exchange_answer;

tl_exchange *tl_exchange_start(const tl_exchange_request *request, double now, tl_error *error);
void tl_exchange_destroy(tl_exchange *exchange);

// Does what can be done without waiting. True once it is over, which is within 10 seconds.
bool tl_exchange_update(tl_exchange *exchange, double now, tl_exchange_answer *answer);

// Finds the body of an answer whose status is 200. TL_REFUSED if asking again is of no use.
// `request` names it, and `retry_after` gets the seconds that the server named, if any.
tl_status tl_exchange_body(const char *text, const char *request, const char **body,
                           double *retry_after, tl_error *error);

#endif
