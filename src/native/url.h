// Addresses and URLs as people write them.
#ifndef TL_NATIVE_URL_H
#define TL_NATIVE_URL_H

#include <tellus/base.h>

#define TL_WEBSOCKET_PATH "/ws"
#define TL_JOIN_PATH "/join"

typedef struct tl_address {
    char host[256]; // a name or a numeric address, with no brackets
    uint16_t port;
} tl_address;

typedef struct tl_address_text {
    char text[272];
} tl_address_text;

// "127.0.0.1:7777" or "[::1]:7777", as in a URL.
tl_address_text tl_address_format(const tl_address *address);

// False if the text is no name or numeric address. IPv6 may come with brackets or without.
bool tl_address_set_host(tl_address *address, const char *text, size_t size);

// A server's WebSocket.
typedef struct tl_url {
    tl_address address;
    char path[1024];
} tl_url;

// Takes "http://", "ws://" or "host:port": the URL of a game's page, or of its WebSocket.
tl_status tl_url_parse(tl_url *url, const char *text, tl_error *error);

// As that, but it takes "https://" too, for one who will send only datagrams to its host and port.
tl_status tl_url_parse_for_datagrams(tl_url *url, const char *text, tl_error *error);

// In either case, as schemes and headers are compared. `prefix` is in lower case.
bool tl_starts_with(const char *text, const char *prefix);

#endif
