#include "link/netcode_packet.h"

#include "base/error.h"
#include "base/numbers.h"
#include "link/netcode_bytes.h"

#include <sodium.h>

enum {
    CONTEXT_SIZE = TL_NETCODE_VERSION_SIZE + 8 + 1,
    WINDOW = TL_NETCODE_REPLAY_WINDOW,

    // Of ChaCha20-Poly1305, in bytes.
    BLOCK = 64,
    STRIDE = 4 * BLOCK,
    MAC_KEY = 32,
    MAC_BLOCK = 16,
};

void tl_netcode_nonce(uint64_t sequence, uint8_t nonce[TL_NETCODE_SEQUENCE_NONCE_SIZE]) {
    tl_put_number(&nonce, 0, 4);
    tl_put_number(&nonce, sequence, 8);
}

// What the tag vouches for beside the body.
static void write_context(uint8_t context[CONTEXT_SIZE], uint64_t protocol, uint8_t prefix) {
    tl_put_bytes(&context, TL_NETCODE_VERSION, TL_NETCODE_VERSION_SIZE);
    tl_put_number(&context, protocol, 8);
    tl_put_number(&context, prefix, 1);
}

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

_Static_assert(CONTEXT_SIZE > MAC_BLOCK && CONTEXT_SIZE <= BLOCK - MAC_KEY,
               "its padding ends the block");

// The AEAD of RFC 8439, section 2.8, from libsodium's two halves of it. Its own takes twice as long
// on a frame, since it makes blocks one by one unless it is asked for four at once. So one call
// makes the MAC's key and encrypts, and what the MAC covers is then laid out in place:
//
//   the MAC's key 32  context, padded 32  ciphertext, padded to 16  the two sizes 16
static void encipher(const tl_key *key, const uint8_t *nonce, const uint8_t *context, tl_bytes body,
                     uint8_t *out) {
    uint8_t work[BLOCK + TL_NETCODE_MAX_PAYLOAD + STRIDE];
    uint8_t *text = work + BLOCK;
    size_t streamed = round_up(BLOCK + body.size, STRIDE);
    memset(work, 0, streamed);
    if (body.size > 0) {
        memcpy(text, body.data, body.size);
    }
    crypto_stream_chacha20_ietf_xor(work, work, streamed, nonce, key->bytes);
    memcpy(out, text, body.size);

    memset(work + MAC_KEY, 0, BLOCK - MAC_KEY);
    memcpy(work + MAC_KEY, context, CONTEXT_SIZE);
    memset(text + body.size, 0, MAC_BLOCK);
    uint8_t *at = text + round_up(body.size, MAC_BLOCK);
    tl_put_number(&at, CONTEXT_SIZE, 8);
    tl_put_number(&at, body.size, 8);
    crypto_onetimeauth_poly1305(out + body.size, work + MAC_KEY, (size_t)(at - work) - MAC_KEY,
                                work);
    sodium_memzero(work, MAC_KEY);
}

tl_bytes tl_netcode_seal(tl_netcode_sender *sender, tl_netcode_type type, tl_bytes body,
                         uint8_t room[TL_NETCODE_MAX_DATAGRAM]) {
    uint64_t sequence = sender->sequence++;
    size_t sequence_size = (size_t)(tl_bit_width(sequence | 1) + 7) / 8;
    uint8_t *at = room;
    tl_put_number(&at, sequence_size << 4 | type, 1);
    tl_put_number(&at, sequence, sequence_size);

    uint8_t context[CONTEXT_SIZE];
    uint8_t nonce[TL_NETCODE_SEQUENCE_NONCE_SIZE];
    write_context(context, sender->protocol, room[0]);
    tl_netcode_nonce(sequence, nonce);
    encipher(&sender->key, nonce, context, body, at);
    return (tl_bytes){room, 1 + sequence_size + body.size + TL_NETCODE_TAG_SIZE};
}

static bool suits(int type, size_t size) {
    switch (type) {
    case TL_NETCODE_DENIED:
    case TL_NETCODE_DISCONNECT:
        return size == 0;
    case TL_NETCODE_CHALLENGE:
    case TL_NETCODE_RESPONSE:
        return size == TL_NETCODE_CHALLENGE_SIZE;
    case TL_NETCODE_KEEP_ALIVE:
        return size == TL_NETCODE_KEEP_ALIVE_SIZE;
    case TL_NETCODE_PAYLOAD:
        return size >= 1 && size <= TL_NETCODE_MAX_PAYLOAD;
    default:
        return false;
    }
}

tl_status tl_netcode_check_payload(size_t size, tl_error *error) {
    if (!suits(TL_NETCODE_PAYLOAD, size)) {
        return TL_FAIL(error, TL_RANGE, "a datagram carries 1 to %d bytes, not %lu",
                       TL_NETCODE_MAX_PAYLOAD, (unsigned long)size);
    }
    return TL_OK;
}

static bool is_repeat(const tl_netcode_receiver *receiver, uint64_t sequence) {
    if (sequence > receiver->newest) {
        return false;
    }
    return receiver->newest - sequence >= WINDOW ||
           (receiver->seen[sequence % WINDOW / 64] & TL_BIT(sequence % 64)) != 0;
}

static void remember(tl_netcode_receiver *receiver, uint64_t sequence) {
    if (sequence > receiver->newest && sequence - receiver->newest >= WINDOW) {
        memset(receiver->seen, 0, sizeof receiver->seen);
        receiver->newest = sequence;
    }
    while (receiver->newest < sequence) {
        receiver->newest++;
        receiver->seen[receiver->newest % WINDOW / 64] &= ~TL_BIT(receiver->newest % 64);
    }
    receiver->seen[sequence % WINDOW / 64] |= TL_BIT(sequence % 64);
}

bool tl_netcode_open(tl_netcode_receiver *receiver, tl_bytes datagram,
                     uint8_t room[TL_NETCODE_MAX_PAYLOAD], tl_bytes *body) {
    int type = tl_netcode_type_of(datagram);
    size_t sequence_size = datagram.size > 0 ? datagram.data[0] >> 4 : 0;
    size_t overhead = 1 + sequence_size + TL_NETCODE_TAG_SIZE;
    if (sequence_size < 1 || sequence_size > 8 || datagram.size < overhead ||
        !suits(type, datagram.size - overhead)) {
        return false;
    }
    const uint8_t *at = datagram.data + 1;
    uint64_t sequence = tl_take_number(&at, sequence_size);
    bool guarded = type >= TL_NETCODE_KEEP_ALIVE;
    if (guarded && is_repeat(receiver, sequence)) {
        return false;
    }

    uint8_t context[CONTEXT_SIZE];
    uint8_t nonce[TL_NETCODE_SEQUENCE_NONCE_SIZE];
    write_context(context, receiver->protocol, datagram.data[0]);
    tl_netcode_nonce(sequence, nonce);
    size_t size = datagram.size - overhead;
    if (crypto_aead_chacha20poly1305_ietf_decrypt(room, NULL, NULL, at, size + TL_NETCODE_TAG_SIZE,
                                                  context, sizeof context, nonce,
                                                  receiver->key.bytes) != 0) {
        return false;
    }
    if (guarded) {
        remember(receiver, sequence);
    }
    *body = (tl_bytes){room, size};
    return true;
}
