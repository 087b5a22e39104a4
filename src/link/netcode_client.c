#include "link/netcode_client.h"

#include "base/error.h"

#include <string.h>

static const tl_endpoint *server_of(const tl_netcode_client *client) {
    return &client->token.terms.servers.items[client->server];
}

static void send_sealed(tl_netcode_client *client, tl_netcode_type type, tl_bytes body) {
    uint8_t room[TL_NETCODE_MAX_DATAGRAM];
    tl_bytes datagram = tl_netcode_seal(&client->sender, type, body, room);
    client->transmit(client->context, server_of(client), datagram);
}

// Sends what a living state sends unasked.
static void speak(tl_netcode_client *client, double now) {
    client->next_send = now + TL_NETCODE_HANDSHAKE_INTERVAL;
    if (client->state == TL_NETCODE_REQUESTING) {
        uint8_t request[TL_NETCODE_REQUEST_SIZE];
        tl_netcode_write_request(&client->token.request, request);
        client->transmit(client->context, server_of(client), (tl_bytes){request, sizeof request});
    } else if (client->state == TL_NETCODE_RESPONDING) {
        send_sealed(client, TL_NETCODE_RESPONSE,
                    (tl_bytes){client->challenge, sizeof client->challenge});
    } else {
        const uint8_t zeros[TL_NETCODE_KEEP_ALIVE_SIZE] = {0};
        send_sealed(client, TL_NETCODE_KEEP_ALIVE, (tl_bytes){zeros, sizeof zeros});
        client->next_send = now + TL_NETCODE_IDLE_INTERVAL;
    }
}

static void advance(tl_netcode_client *client, tl_netcode_state state, double now) {
    client->state = state;
    client->heard = now;
    speak(client, now);
}

// The sender's sequence runs on from one server to the next, since its key stays the same.
static void try_server(tl_netcode_client *client, uint32_t server, double now) {
    client->server = server;
    client->receiver = (tl_netcode_receiver){
        .key = client->token.terms.server_key,
        .protocol = client->token.request.protocol,
    };
    advance(client, TL_NETCODE_REQUESTING, now);
}

static void give_up_on_server(tl_netcode_client *client, tl_netcode_state failure, double now) {
    if (client->server + 1 < client->token.terms.servers.count) {
        try_server(client, client->server + 1, now);
    } else {
        client->state = failure;
    }
}

tl_status tl_netcode_client_start(tl_netcode_client *client, tl_bytes token,
                                  tl_netcode_transmit *transmit, void *context, double now,
                                  tl_error *error) {
    *client = (tl_netcode_client){
        .state = TL_NETCODE_TOKEN_INVALID,
        .transmit = transmit,
        .context = context,
        .started = now,
    };
    TL_TRY(tl_netcode_start(error));
    TL_TRY(tl_netcode_read_token(token, &client->token, error));
    client->sender.key = client->token.terms.client_key;
    client->sender.protocol = client->token.request.protocol;
    try_server(client, 0, now);
    return TL_OK;
}

void tl_netcode_client_update(tl_netcode_client *client, double now) {
    if (client->state <= TL_NETCODE_DISCONNECTED) {
        return;
    }
    const tl_netcode_token *token = &client->token;
    bool expired = now - client->started >= (double)(token->request.expires - token->created);
    bool silent = token->terms.timeout >= 0 && now - client->heard > token->terms.timeout;
    if (expired && client->state != TL_NETCODE_CONNECTED) {
        client->state = TL_NETCODE_TOKEN_EXPIRED;
    } else if (silent && client->state == TL_NETCODE_REQUESTING) {
        give_up_on_server(client, TL_NETCODE_REQUEST_TIMED_OUT, now);
    } else if (silent && client->state == TL_NETCODE_RESPONDING) {
        give_up_on_server(client, TL_NETCODE_RESPONSE_TIMED_OUT, now);
    } else if (silent) {
        client->state = TL_NETCODE_TIMED_OUT;
    } else if (now >= client->next_send) {
        speak(client, now);
    }
}

static void take_handshake(tl_netcode_client *client, int type, tl_bytes body, double now) {
    if (type == TL_NETCODE_DENIED) {
        give_up_on_server(client, TL_NETCODE_WAS_DENIED, now);
    } else if (type == TL_NETCODE_CHALLENGE && client->state == TL_NETCODE_REQUESTING) {
        memcpy(client->challenge, body.data, sizeof client->challenge);
        advance(client, TL_NETCODE_RESPONDING, now);
    } else if (type == TL_NETCODE_KEEP_ALIVE && client->state == TL_NETCODE_RESPONDING) {
        advance(client, TL_NETCODE_CONNECTED, now);
    }
}

bool tl_netcode_client_receive(tl_netcode_client *client, const tl_endpoint *from,
                               tl_bytes datagram, double now, tl_bytes *payload) {
    int type = tl_netcode_type_of(datagram);
    tl_bytes body;
    if (client->state <= TL_NETCODE_DISCONNECTED || !tl_endpoint_equal(from, server_of(client)) ||
        !tl_netcode_open(&client->receiver, datagram, client->body, &body)) {
        return false;
    }
    if (client->state != TL_NETCODE_CONNECTED) {
        take_handshake(client, type, body, now);
    } else if (type == TL_NETCODE_DISCONNECT) {
        client->state = TL_NETCODE_DISCONNECTED;
    } else if (type == TL_NETCODE_KEEP_ALIVE) {
        client->heard = now;
    } else if (type == TL_NETCODE_PAYLOAD) {
        client->heard = now;
        *payload = body;
        return true;
    }
    return false;
}

tl_status tl_netcode_client_send(tl_netcode_client *client, tl_bytes payload, double now,
                                 tl_error *error) {
    if (client->state != TL_NETCODE_CONNECTED) {
        return TL_FAIL(error, TL_REFUSED, "cannot send: %s", tl_netcode_state_text(client->state));
    }
    TL_TRY(tl_netcode_check_payload(payload.size, error));
    send_sealed(client, TL_NETCODE_PAYLOAD, payload);
    client->next_send = now + TL_NETCODE_IDLE_INTERVAL;
    return TL_OK;
}

void tl_netcode_client_disconnect(tl_netcode_client *client) {
    if (client->state <= TL_NETCODE_DISCONNECTED) {
        return;
    }
    // The server may have taken a response already.
    for (int i = 0; client->state != TL_NETCODE_REQUESTING && i < TL_NETCODE_GOODBYES; i++) {
        send_sealed(client, TL_NETCODE_DISCONNECT, (tl_bytes){0});
    }
    client->state = TL_NETCODE_DISCONNECTED;
}

const char *tl_netcode_state_text(tl_netcode_state state) {
    switch (state) {
    case TL_NETCODE_TOKEN_EXPIRED:
        return "the token expired before a server took it";
    case TL_NETCODE_TOKEN_INVALID:
        return "the token is malformed";
    case TL_NETCODE_TIMED_OUT:
        return "the server fell silent";
    case TL_NETCODE_RESPONSE_TIMED_OUT:
        return "the server fell silent during the handshake";
    case TL_NETCODE_REQUEST_TIMED_OUT:
        return "the server did not answer: it cannot be reached, or does not take the token";
    case TL_NETCODE_WAS_DENIED:
        return "the server has no room";
    case TL_NETCODE_DISCONNECTED:
        return "the connection was closed";
    case TL_NETCODE_CONNECTED:
        return "connected";
    default:
        return "still connecting";
    }
}
