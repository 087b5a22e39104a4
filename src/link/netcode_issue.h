// Numeric addresses as text, for those who issue tokens.
#ifndef TL_LINK_NETCODE_ISSUE_H
#define TL_LINK_NETCODE_ISSUE_H

#include "link/netcode_token.h"

// Reads "192.0.2.1" or "2001:db8::1", and leaves the port zero.
bool tl_endpoint_parse_host(tl_endpoint *endpoint, const char *text, size_t size);

// Reads "192.0.2.1:7777,[2001:db8::1]:7777". An address with no port gets `port`, or is refused if
// that is negative.
tl_status tl_endpoints_parse(tl_endpoints *endpoints, const char *text, int port, tl_error *error);

#endif
