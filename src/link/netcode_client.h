// The client's side of the netcode 1.02 standard. It allocates nothing. The socket and the clock
// are the caller's: `now` is in seconds, from any origin, and never falls.
#ifndef TL_LINK_NETCODE_CLIENT_H
#define TL_LINK_NETCODE_CLIENT_H

#include "link/netcode_packet.h"

// The standard's states, with its numbers. Those above zero are alive.
typedef enum tl_netcode_state {
    TL_NETCODE_TOKEN_EXPIRED = -6,
    TL_NETCODE_TOKEN_INVALID,
    TL_NETCODE_TIMED_OUT,
    TL_NETCODE_RESPONSE_TIMED_OUT,
    TL_NETCODE_REQUEST_TIMED_OUT,
    TL_NETCODE_WAS_DENIED,
    TL_NETCODE_DISCONNECTED,
    TL_NETCODE_REQUESTING,
    TL_NETCODE_RESPONDING,
    TL_NETCODE_CONNECTED,
} tl_netcode_state;

// The datagram lasts only for the call, which must not call the client.
typedef void tl_netcode_transmit(void *context, const tl_endpoint *to, tl_bytes datagram);

// The caller may read `state`. The rest is private.
typedef struct tl_netcode_client {
    tl_netcode_state state;

    tl_netcode_transmit *transmit;
    void *context;
    tl_netcode_token token;
    uint32_t server; // which of the token's is being tried
    double started;
    double heard;
    double next_send;
    tl_netcode_sender sender;
    tl_netcode_receiver receiver;
    uint8_t challenge[TL_NETCODE_CHALLENGE_SIZE];
    uint8_t body[TL_NETCODE_MAX_PAYLOAD];
} tl_netcode_client;

// Sends the first request. Never start twice with one token: its keys are for one connection.
tl_status tl_netcode_client_start(tl_netcode_client *client, tl_bytes token,
                                  tl_netcode_transmit *transmit, void *context, double now,
                                  tl_error *error);

// Repeats the handshake, keeps the connection alive and times it out. Call ten times a second.
void tl_netcode_client_update(tl_netcode_client *client, double now);

// Takes any datagram. True if it held a payload, which lasts until the next datagram.
bool tl_netcode_client_receive(tl_netcode_client *client, const tl_endpoint *from,
                               tl_bytes datagram, double now, tl_bytes *payload);

// TL_REFUSED unless it is connected.
tl_status tl_netcode_client_send(tl_netcode_client *client, tl_bytes payload, double now,
                                 tl_error *error);

void tl_netcode_client_disconnect(tl_netcode_client *client);

// For a person: "the server did not answer". The string is static.
const char *tl_netcode_state_text(tl_netcode_state state);

#endif
