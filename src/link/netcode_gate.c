#include "link/netcode_gate.h"

#include "base/error.h"
#include "base/numbers.h"
#include "link/netcode_bytes.h"

#include <sodium.h>

void tl_gate_free(tl_gate *gate) {
    tl_free(gate->allocator, gate->stubs.items);
    tl_table_free(&gate->by_id, gate->allocator);
    sodium_memzero(gate, sizeof *gate);
}

void tl_gate_set_time(tl_gate *gate, uint64_t now) {
    if (now == gate->now) {
        return;
    }
    gate->now = now;
    for (size_t i = gate->stubs.count; i-- > 0;) {
        tl_stub stub = gate->stubs.items[i];
        if (stub.expires <= now) {
            gate->forgotten = TL_MAX(gate->forgotten, stub.expires);
            gate->stubs.items[i] = gate->stubs.items[--gate->stubs.count];
            (void)tl_table_set(&gate->by_id, gate->allocator, gate->stubs.items[i].id, (uint32_t)i);
            tl_table_remove(&gate->by_id, stub.id);
        }
    }
}

static bool names_us(const tl_gate *gate, const tl_endpoints *named,
                     const tl_endpoint *arrived_at) {
    for (uint32_t i = 0; i < gate->addresses.count; i++) {
        if (tl_endpoints_have(named, &gate->addresses.items[i])) {
            return true;
        }
    }
    return tl_endpoints_have(named, arrived_at);
}

// A server knows its own tokens by their mark, since a guest may ask for one at one of its
// addresses and show it at another.
static tl_status check_claim(const tl_gate *gate, const tl_netcode_claim *claim,
                             const tl_endpoint *arrived_at, tl_error *error) {
    uint64_t account = claim->identity.account;
    if (claim->issuer != 0) {
        return claim->issuer == gate->issuer
                   ? TL_OK
                   : TL_FAIL(error, TL_REFUSED, "the token is from another server, or another run");
    }
    if (account == 0 || account >= TL_FIRST_GUEST) {
        return TL_FAIL(error, TL_REFUSED, "the token's account is not from 1 to 2^63 - 1");
    }
    if (!gate->takes_any_address && !names_us(gate, &claim->terms.servers, arrived_at)) {
        return TL_FAIL(error, TL_REFUSED, "the token names no address of this server");
    }
    return TL_OK;
}

tl_status tl_gate_check(const tl_gate *gate, const tl_netcode_request *request,
                        const tl_endpoint *arrived_at, tl_pass *pass, tl_error *error) {
    if (request->protocol != TL_NETCODE_PROTOCOL) {
        return TL_FAIL(error, TL_MALFORMED, "the token's protocol id is not that of Tellus");
    }
    // A clock that is set back must not revive a token whose stub is gone.
    if (request->expires <= TL_MAX(gate->now, gate->forgotten)) {
        return TL_FAIL(error, TL_STALE, "the token has expired");
    }
    TL_TRY(tl_netcode_open_claim(&gate->key, request, &pass->claim, error));
    const uint8_t *tag = request->sealed + TL_NETCODE_SEALED_SIZE - TL_NETCODE_TAG_SIZE;
    pass->id = tl_take_number(&tag, 8);
    pass->expires = request->expires;
    return check_claim(gate, &pass->claim, arrived_at, error);
}

static tl_stub *find_stub(const tl_gate *gate, uint64_t id) {
    uint32_t index = tl_table_get(&gate->by_id, id);
    return index != TL_ABSENT ? &gate->stubs.items[index] : NULL;
}

tl_status tl_gate_hold(tl_gate *gate, const tl_pass *pass, const tl_endpoint *holder,
                       tl_error *error) {
    const tl_stub *stub = find_stub(gate, pass->id);
    if (stub != NULL) {
        bool same = !stub->spent && tl_endpoint_equal(&stub->holder, holder);
        return same ? TL_OK : TL_FAIL(error, TL_STALE, "the token has been used");
    }
    size_t count = gate->stubs.count;
    if (count >= gate->max_tokens) {
        return TL_FAIL(error, TL_FULL, "the server remembers %u used tokens, and can take no more",
                       gate->max_tokens);
    }
    if (!TL_RESERVE(gate->allocator, &gate->stubs, count + 1) ||
        !tl_table_set(&gate->by_id, gate->allocator, pass->id, (uint32_t)count)) {
        return TL_OUT_OF_MEMORY(error);
    }
    gate->stubs.items[gate->stubs.count++] = (tl_stub){pass->id, pass->expires, *holder, false};
    return TL_OK;
}

bool tl_gate_spend(tl_gate *gate, uint64_t id) {
    tl_stub *stub = find_stub(gate, id);
    if (stub == NULL || stub->spent) {
        return false;
    }
    stub->spent = true;
    return true;
}

tl_status tl_gate_admit(tl_gate *gate, tl_bytes token, const tl_endpoint *arrived_at,
                        tl_identity *identity, tl_error *error) {
    tl_netcode_token shown;
    tl_pass pass;
    TL_TRY(tl_netcode_read_token(token, &shown, error));
    TL_TRY(tl_gate_check(gate, &shown.request, arrived_at, &pass, error));

    // The sealed part crosses UDP in the clear. Only the token's owner also has the key within it.
    const tl_key *key = &pass.claim.terms.client_key;
    if (sodium_memcmp(shown.terms.client_key.bytes, key->bytes, TL_KEY_SIZE) != 0) {
        return TL_FAIL(error, TL_MALFORMED, "the token's two parts do not belong together");
    }
    TL_TRY(tl_gate_hold(gate, &pass, &(tl_endpoint){0}, error));
    (void)tl_gate_spend(gate, pass.id);
    *identity = pass.claim.identity;
    return TL_OK;
}
