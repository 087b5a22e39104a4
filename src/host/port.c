#include "host/port.h"

#include "host/tcp.h"
#include "host/udp.h"

#include <unistd.h>

enum {
    PORT_ATTEMPTS = 20 // to find one that is free for both
};

tl_status tl_take_port(tl_host_options *host, tl_address *address, tl_error *error) {
    tl_address wanted = *address;
    for (int attempt = 1;; attempt++) {
        *address = wanted;
        host->listener = tl_tcp_listen(address, error);
        if (host->listener < 0) {
            return TL_SYSTEM;
        }
        host->udp = tl_udp_bind(address, error);
        if (host->udp >= 0) {
            break;
        }
        close(host->listener);
        if (wanted.port != 0 || error->status != TL_FULL || attempt == PORT_ATTEMPTS) {
            return TL_SYSTEM;
        }
    }
    for (uint32_t i = 0; i < host->addresses.count; i++) {
        tl_endpoint *given = &host->addresses.items[i];
        given->port = given->port != 0 ? given->port : address->port;
    }
    return TL_OK;
}
