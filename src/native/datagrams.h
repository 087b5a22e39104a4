// The carrier for UDP: a netcode client, a socket, and perhaps a simulated link between the two.
#ifndef TL_NATIVE_DATAGRAMS_H
#define TL_NATIVE_DATAGRAMS_H

#include "native/carrier.h"

// `conditions` is for each direction, and may be NULL. Free the carrier with tl_free.
tl_carrier *tl_datagrams_create(const tl_conditions *conditions, uint64_t seed, tl_error *error);

#endif
