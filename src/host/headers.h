// Takes from libwebsockets what the site needs to know of a request.
#ifndef TL_HOST_HEADERS_H
#define TL_HOST_HEADERS_H

#include "host/site.h"

struct lws;

// Leaves the path, the body and the addresses for the caller.
void tl_headers_read(struct lws *wsi, tl_request *request);

// The client's address, by the word of the nearest proxy. False if it gave none.
bool tl_headers_read_forwarded(struct lws *wsi, tl_endpoint *client);

// Whether the client waits for an interim reply before it sends the body.
bool tl_headers_expect_continue(struct lws *wsi);

#endif
