#include "host/address.h"

#include "link/netcode_issue.h"

#include <arpa/inet.h>
#include <string.h>

tl_endpoint tl_address_endpoint(const tl_address *address) {
    tl_endpoint endpoint = {0};
    (void)tl_endpoint_parse_host(&endpoint, address->host, strcspn(address->host, "%"));
    endpoint.port = address->port;
    return endpoint;
}

tl_address tl_address_of(const tl_endpoint *endpoint) {
    tl_address address = {.port = endpoint->port};
    const uint8_t *ipv4 = tl_endpoint_ipv4(endpoint);
    (void)inet_ntop(ipv4 != NULL ? AF_INET : AF_INET6, ipv4 != NULL ? ipv4 : endpoint->host,
                    address.host, sizeof address.host);
    return address;
}

bool tl_endpoint_is_loopback(const tl_endpoint *endpoint) {
    const uint8_t *ipv4 = tl_endpoint_ipv4(endpoint);
    return ipv4 != NULL ? ipv4[0] == IN_LOOPBACKNET
                        : memcmp(endpoint->host, &in6addr_loopback, sizeof endpoint->host) == 0;
}
