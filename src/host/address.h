// Between addresses as text and as numbers.
#ifndef TL_HOST_ADDRESS_H
#define TL_HOST_ADDRESS_H

#include "link/netcode_token.h"
#include "native/url.h"

// A name comes out as the address that is all zero.
tl_endpoint tl_address_endpoint(const tl_address *address);
tl_address tl_address_of(const tl_endpoint *endpoint);

bool tl_endpoint_is_loopback(const tl_endpoint *endpoint);

#endif
