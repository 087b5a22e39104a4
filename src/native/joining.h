// Asks a server for a guest's token, over plain HTTP.
#ifndef TL_NATIVE_JOINING_H
#define TL_NATIVE_JOINING_H

#include "native/exchange.h"

typedef tl_exchange tl_joining;

typedef struct tl_join_request {
    const tl_url *url;
    const char *host; // to connect to: the URL's, or one of its addresses
    const char *credential;
    const char *name;
} tl_join_request;

typedef struct tl_join_answer {
    tl_error failure;   // TL_OK if there is a token, and TL_REFUSED if asking again is of no use
    double retry_after; // seconds, if the server named any
    tl_token token;
    tl_endpoint from;
} tl_join_answer;

tl_joining *tl_joining_start(const tl_join_request *request, double now, tl_error *error);
void tl_joining_destroy(tl_joining *joining);

// Does what can be done without waiting. True once it is over, which is within 10 seconds.
bool tl_joining_update(tl_joining *joining, double now, tl_join_answer *answer);

// Judges all that a server sent: `size` bytes, and a zero after them.
void tl_join_read_answer(const char *text, size_t size, tl_join_answer *answer);

#endif
