// The one port on which a server speaks both TCP and UDP.
#ifndef TL_HOST_PORT_H
#define TL_HOST_PORT_H

#include "host/address.h"
#include "host/host.h"

// Opens the options' `listener` and `udp`, which the caller must close, and gives the port to those
// of their `addresses` that have none. `address` becomes the numeric one that both are bound to.
tl_status tl_take_port(tl_host_options *host, tl_address *address, tl_error *error);

#endif
