// The encrypted packets of the netcode 1.02 standard, for both ends.
//
//   packet      prefix 1  sequence 1 to 8  encrypted body  tag 16
//   prefix      the type in the low four bits, and the size of the sequence in the high four
//
//   challenge, response   sequence of the challenge 8  challenge token 300
//   keep-alive            client's index 4  most clients 4
//   payload               1 to 1,200 bytes
//   denied, disconnect    nothing
#ifndef TL_LINK_NETCODE_PACKET_H
#define TL_LINK_NETCODE_PACKET_H

#include "link/netcode_token.h"

enum {
    TL_NETCODE_MAX_PAYLOAD = 1200,
    TL_NETCODE_MAX_DATAGRAM = 1 + 8 + TL_NETCODE_MAX_PAYLOAD + TL_NETCODE_TAG_SIZE,
    TL_NETCODE_CHALLENGE_SIZE = 308,
    TL_NETCODE_KEEP_ALIVE_SIZE = 8,
    TL_NETCODE_SEQUENCE_NONCE_SIZE = 12,
    TL_NETCODE_REPLAY_WINDOW = 1024, // packets; one that is later than this is ignored
    TL_NETCODE_GOODBYES = 10,        // disconnect packets, since none is acknowledged
};

// Seconds between packets when there is nothing else to send.
#define TL_NETCODE_HANDSHAKE_INTERVAL 0.1
#define TL_NETCODE_IDLE_INTERVAL 0.25

typedef enum tl_netcode_type {
    TL_NETCODE_REQUEST,
    TL_NETCODE_DENIED,
    TL_NETCODE_CHALLENGE,
    TL_NETCODE_RESPONSE,
    TL_NETCODE_KEEP_ALIVE,
    TL_NETCODE_PAYLOAD,
    TL_NETCODE_DISCONNECT,
} tl_netcode_type;

// One direction of a connection. No two packets may share a key and a sequence number.
typedef struct tl_netcode_sender {
    tl_key key;
    uint64_t protocol;
    uint64_t sequence; // of the next packet
} tl_netcode_sender;

// Set the first two members, and leave the rest zero.
typedef struct tl_netcode_receiver {
    tl_key key;
    uint64_t protocol;
    uint64_t newest;
    uint64_t seen[TL_NETCODE_REPLAY_WINDOW / 64]; // a ring of bits that ends at `newest`
} tl_netcode_receiver;

// What a datagram claims to be. It may be no type at all.
static inline int tl_netcode_type_of(tl_bytes datagram) {
    return datagram.size > 0 ? datagram.data[0] & 0x0F : -1;
}

void tl_netcode_nonce(uint64_t sequence, uint8_t nonce[TL_NETCODE_SEQUENCE_NONCE_SIZE]);

// The body must have a size that suits the type. The result points into `room`.
tl_bytes tl_netcode_seal(tl_netcode_sender *sender, tl_netcode_type type, tl_bytes body,
                         uint8_t room[TL_NETCODE_MAX_DATAGRAM]);

// False for a datagram that is malformed, forged or a repeat. `body` points into `room`.
bool tl_netcode_open(tl_netcode_receiver *receiver, tl_bytes datagram,
                     uint8_t room[TL_NETCODE_MAX_PAYLOAD], tl_bytes *body);

// TL_RANGE unless a payload of this size can be sent.
tl_status tl_netcode_check_payload(size_t size, tl_error *error);

#endif
