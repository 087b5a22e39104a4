// The sealed part of a token: what only its issuer and the servers can read.
#ifndef TL_LINK_NETCODE_CLAIM_H
#define TL_LINK_NETCODE_CLAIM_H

#include "link/netcode_token.h"

enum {
    TL_DEFAULT_TOKEN_LIFETIME = 30, // seconds
    TL_DEFAULT_TOKEN_TIMEOUT = 10,
};

typedef struct tl_identity {
    uint64_t account;
    char name[TL_MAX_TOKEN_NAME + 1];
} tl_identity;

typedef struct tl_netcode_claim {
    tl_identity identity;
    uint64_t issuer; // the run of a server that made the token for itself; zero from a backend
    tl_netcode_terms terms;
} tl_netcode_claim;

tl_status tl_identity_set_name(tl_identity *identity, const char *name, size_t size,
                               tl_error *error);

void tl_netcode_put_user_data(uint8_t **at, const tl_netcode_claim *claim);

// The claim has its keys already. A nonce must never be used twice.
void tl_netcode_seal_claim(const tl_key *key, const tl_netcode_claim *claim, uint64_t now,
                           uint64_t expires, const uint8_t nonce[TL_NETCODE_NONCE_SIZE],
                           tl_token *token);

// Draws the claim's keys and a nonce from the system's random numbers, and seals it.
void tl_netcode_issue(const tl_key *key, tl_netcode_claim *claim, uint64_t now, uint32_t lifetime,
                      tl_token *token);

tl_status tl_netcode_open_claim(const tl_key *key, const tl_netcode_request *request,
                                tl_netcode_claim *claim, tl_error *error);

#endif
