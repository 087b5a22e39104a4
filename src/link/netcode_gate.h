// Decides which tokens a server takes, and lets each in once, whichever transport it comes by.
#ifndef TL_LINK_NETCODE_GATE_H
#define TL_LINK_NETCODE_GATE_H

#include "base/table.h"
#include "link/netcode_claim.h"

enum {
    TL_DEFAULT_MAX_TOKENS = 1 << 20
};

// A token that has been shown, remembered until it expires.
typedef struct tl_stub {
    uint64_t id;
    uint64_t expires;
    tl_endpoint holder;
    bool spent;
} tl_stub;

// The caller fills in the first six members, and zeroes the rest.
typedef struct tl_gate {
    tl_key key;
    uint64_t issuer;        // random for each run; marks the tokens that it gives its guests
    tl_endpoints addresses; // by which it is known, beside the one that a token arrives at
    uint32_t max_tokens;    // shown and not yet expired
    const tl_allocator *allocator;
    bool takes_any_address; // all that have the key are one game's servers, and send players on

    uint64_t now;       // seconds since 1970
    uint64_t forgotten; // the latest expiry among the stubs that are gone
    TL_ARRAY(tl_stub) stubs;
    tl_table by_id;
} tl_gate;

// A token that has been found good.
typedef struct tl_pass {
    uint64_t id;
    uint64_t expires;
    tl_netcode_claim claim;
} tl_pass;

void tl_gate_free(tl_gate *gate);

// Tells it the time, in seconds since 1970, and forgets what has expired. The time may fall.
void tl_gate_set_time(tl_gate *gate, uint64_t now);

// Changes nothing. TL_MALFORMED: anyone could have sent it. TL_STALE: it is expired.
tl_status tl_gate_check(const tl_gate *gate, const tl_netcode_request *request,
                        const tl_endpoint *arrived_at, tl_pass *pass, tl_error *error);

// Keeps a token for the first address that shows it. TL_STALE: it is spent, or kept for another.
tl_status tl_gate_hold(tl_gate *gate, const tl_pass *pass, const tl_endpoint *holder,
                       tl_error *error);

// Uses up a token that is held. False if it has expired since, or been spent.
bool tl_gate_spend(tl_gate *gate, uint64_t id);

// All of the above at once, for a whole token that came over a stream.
tl_status tl_gate_admit(tl_gate *gate, tl_bytes token, const tl_endpoint *arrived_at,
                        tl_identity *identity, tl_error *error);

#endif
