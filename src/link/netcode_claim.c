#include "link/netcode_claim.h"

#include "base/error.h"
#include "base/text.h"
#include "link/netcode_bytes.h"

#include <sodium.h>

enum {
    CONTEXT_SIZE = TL_NETCODE_VERSION_SIZE + 8 + 8,
    PLAIN_SIZE = TL_NETCODE_SEALED_SIZE - TL_NETCODE_TAG_SIZE,
    NAME_ROOM = TL_NETCODE_USER_DATA_SIZE - 8,
};

tl_status tl_identity_set_name(tl_identity *identity, const char *name, size_t size,
                               tl_error *error) {
    if (size == 0 || size > TL_MAX_TOKEN_NAME || !tl_text_is_valid(name, size)) {
        return TL_FAIL(error, TL_INVALID, "a player's name is 1 to %d bytes of UTF-8",
                       TL_MAX_TOKEN_NAME);
    }
    memset(identity->name, 0, sizeof identity->name);
    memcpy(identity->name, name, size);
    return TL_OK;
}

// What the tag vouches for beside the claim.
static void write_context(uint8_t context[CONTEXT_SIZE], const tl_netcode_request *request) {
    tl_put_bytes(&context, TL_NETCODE_VERSION, TL_NETCODE_VERSION_SIZE);
    tl_put_number(&context, request->protocol, 8);
    tl_put_number(&context, request->expires, 8);
}

void tl_netcode_put_user_data(uint8_t **at, const tl_netcode_claim *claim) {
    uint8_t name[NAME_ROOM] = {0};
    memcpy(name, claim->identity.name, strlen(claim->identity.name) + 1);
    tl_put_bytes(at, name, sizeof name);
    tl_put_number(at, claim->issuer, 8);
}

static tl_status take_user_data(const uint8_t *at, tl_netcode_claim *claim, tl_error *error) {
    const uint8_t *end = memchr(at, 0, NAME_ROOM);
    size_t size = end != NULL ? (size_t)(end - at) : NAME_ROOM;
    TL_TRY(tl_identity_set_name(&claim->identity, (const char *)at, size, error));
    at += NAME_ROOM;
    claim->issuer = tl_take_number(&at, 8);
    return TL_OK;
}

void tl_netcode_seal_claim(const tl_key *key, const tl_netcode_claim *claim, uint64_t now,
                           uint64_t expires, const uint8_t nonce[TL_NETCODE_NONCE_SIZE],
                           tl_token *token) {
    tl_netcode_token whole = {
        .created = now,
        .request = {.protocol = TL_NETCODE_PROTOCOL, .expires = expires},
        .terms = claim->terms,
    };
    memcpy(whole.request.nonce, nonce, TL_NETCODE_NONCE_SIZE);
    uint8_t *sealed = whole.request.sealed;
    uint8_t *at = sealed;
    tl_put_number(&at, claim->identity.account, 8);
    tl_netcode_put_terms(&at, &claim->terms);
    tl_netcode_put_user_data(&at, claim);

    uint8_t context[CONTEXT_SIZE];
    write_context(context, &whole.request);
    crypto_aead_xchacha20poly1305_ietf_encrypt(sealed, NULL, sealed, PLAIN_SIZE, context,
                                               sizeof context, NULL, nonce, key->bytes);
    tl_netcode_write_token(&whole, token);
}

void tl_netcode_issue(const tl_key *key, tl_netcode_claim *claim, uint64_t now, uint32_t lifetime,
                      tl_token *token) {
    uint8_t nonce[TL_NETCODE_NONCE_SIZE];
    randombytes_buf(nonce, sizeof nonce);
    randombytes_buf(claim->terms.client_key.bytes, TL_KEY_SIZE);
    randombytes_buf(claim->terms.server_key.bytes, TL_KEY_SIZE);
    tl_netcode_seal_claim(key, claim, now, now + lifetime, nonce, token);
}

tl_status tl_netcode_open_claim(const tl_key *key, const tl_netcode_request *request,
                                tl_netcode_claim *claim, tl_error *error) {
    uint8_t context[CONTEXT_SIZE];
    uint8_t plain[PLAIN_SIZE];
    write_context(context, request);
    if (crypto_aead_xchacha20poly1305_ietf_decrypt(plain, NULL, NULL, request->sealed,
                                                   sizeof request->sealed, context, sizeof context,
                                                   request->nonce, key->bytes) != 0) {
        return TL_FAIL(error, TL_MALFORMED, "the token was not made with this server's key");
    }
    const uint8_t *at = plain;
    claim->identity.account = tl_take_number(&at, 8);
    if (!tl_netcode_take_terms(&at, &claim->terms)) {
        return TL_FAIL(error, TL_INVALID, "the token's addresses are malformed");
    }
    return take_user_data(at, claim, error);
}
