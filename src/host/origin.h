// Which pages may play. A browser says where a page is from, and other clients say nothing.
#ifndef TL_HOST_ORIGIN_H
#define TL_HOST_ORIGIN_H

#include <tellus/base.h>

// A list is "https://example.com,http://localhost:5173", or "*" for every page.
tl_status tl_origins_check(const char *list, tl_error *error);

// `origin` and `host` are the request's headers, or "". The list may be NULL: the server's own
// pages need no mention.
bool tl_origins_allow(const char *list, const char *origin, const char *host);

#endif
