// Asks a server for a guest's token, over plain HTTP on a libuv loop.
#ifndef TL_HOST_JOINING_H
#define TL_HOST_JOINING_H

#include "host/address.h"

#include <uv.h>

typedef struct tl_joining tl_joining;

typedef struct tl_joining_options {
    const tl_url *url;
    const tl_address *address; // the URL's, numeric
    const char *credential;    // NULL for a new guest
    const char *name;

    // Called once, from the loop, with a token or else a reason. The joining is over by then.
    void (*done)(void *context, const tl_token *token, const char *reason);
    void *context;
} tl_joining_options;

// It has no timeout of its own.
tl_joining *tl_joining_start(uv_loop_t *loop, const tl_joining_options *options, tl_error *error);

// `done` is not called. The loop must run again to free it.
void tl_joining_cancel(tl_joining *joining);

#endif
