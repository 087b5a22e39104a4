#include "host/guests.h"

#include "base/error.h"
#include "link/netcode_bytes.h"

#include <inttypes.h>
#include <sodium.h>

#define DEFAULT_NAME "guest"

enum {
    MINUTE = 60
};

void tl_guests_free(tl_guests *guests) {
    tl_census_clear(&guests->joins);
}

void tl_guests_sweep(tl_guests *guests) {
    guests->seconds = (guests->seconds + 1) % MINUTE;
    if (guests->seconds == 0) {
        tl_census_clear(&guests->joins);
    }
}

uint32_t tl_guests_seconds_to_wait(const tl_guests *guests) {
    return MINUTE - guests->seconds;
}

// Without the key, nobody can search for a credential that has another player's account.
static uint64_t account_of(const tl_key *key, tl_bytes credential) {
    uint8_t guest_key[crypto_generichash_KEYBYTES];
    uint8_t hash[crypto_generichash_BYTES_MIN];
    crypto_kdf_derive_from_key(guest_key, sizeof guest_key, 1, "tl guest", key->bytes);
    crypto_generichash(hash, sizeof hash, credential.data, credential.size, guest_key,
                       sizeof guest_key);
    const uint8_t *at = hash;
    return tl_take_number(&at, 8) | TL_FIRST_GUEST;
}

static tl_status identify(const tl_key *key, tl_bytes request, tl_identity *identity,
                          tl_error *error) {
    size_t size = 0;
    while (size < request.size && request.data[size] > ' ' && request.data[size] <= '~') {
        size++;
    }
    if (size < TL_MIN_CREDENTIAL || size > TL_MAX_CREDENTIAL ||
        (size < request.size && request.data[size] != '\n')) {
        return TL_FAIL(
            error, TL_INVALID,
            "the first line is a credential: %d to %d characters of ASCII, with no space",
            TL_MIN_CREDENTIAL, TL_MAX_CREDENTIAL);
    }
    identity->account = account_of(key, (tl_bytes){request.data, size});
    if (request.size <= size + 1) {
        return tl_identity_set_name(identity, DEFAULT_NAME, strlen(DEFAULT_NAME), error);
    }
    const char *name = (const char *)request.data + size + 1;
    return tl_identity_set_name(identity, name, request.size - size - 1, error);
}

static tl_status count_join(tl_guests *guests, const tl_endpoint *from, tl_error *error) {
    if (tl_census_of(&guests->joins, from) >= guests->max_joins_per_address) {
        return TL_FAIL(error, TL_FULL, "more than %" PRIu32 " joins in a minute from one address",
                       guests->max_joins_per_address);
    }
    if (guests->joins.total >= guests->max_joins) {
        return TL_FAIL(error, TL_FULL, "more than %" PRIu32 " joins in a minute",
                       guests->max_joins);
    }
    return tl_census_add(&guests->joins, from) ? TL_OK : TL_OUT_OF_MEMORY(error);
}

tl_status tl_guests_join(tl_guests *guests, tl_bytes request, const tl_endpoint *from,
                         const tl_endpoint *arrived_at, tl_token *token, tl_error *error) {
    const tl_gate *gate = guests->gate;
    tl_netcode_claim claim = {
        .issuer = gate->issuer,
        .terms = {.timeout = TL_DEFAULT_TOKEN_TIMEOUT, .servers = gate->addresses},
    };
    if (gate->addresses.count == 0) {
        claim.terms.servers = (tl_endpoints){{*arrived_at}, 1};
    }
    TL_TRY(identify(&gate->key, request, &claim.identity, error));
    TL_TRY(count_join(guests, from, error));
    tl_netcode_issue(&gate->key, &claim, gate->now, TL_DEFAULT_TOKEN_LIFETIME, token);
    return TL_OK;
}
