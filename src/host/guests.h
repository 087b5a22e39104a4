// Gives tokens to whoever asks. A guest's account follows from a credential of its own choosing and
// the server's key, so the server keeps no list of guests.
#ifndef TL_HOST_GUESTS_H
#define TL_HOST_GUESTS_H

#include "host/census.h"
#include "link/netcode_gate.h"

enum {
    TL_MIN_CREDENTIAL = 32,
    TL_MAX_CREDENTIAL = 128,
    TL_MAX_JOIN = 1024, // bytes of a request's body; a name that is too long gets its own answer
};

// The caller fills in the first three members, and zeroes the rest.
typedef struct tl_guests {
    const tl_gate *gate;
    uint32_t max_joins; // in a minute
    uint32_t max_joins_per_address;

    tl_census joins; // in this minute
    uint32_t seconds;
} tl_guests;

void tl_guests_free(tl_guests *guests);

// Call once a second.
void tl_guests_sweep(tl_guests *guests);

// Until the count of joins starts afresh.
uint32_t tl_guests_seconds_to_wait(const tl_guests *guests);

// `request` is "CREDENTIAL\nNAME". TL_INVALID: it is not. TL_FULL: there are too many joins.
tl_status tl_guests_join(tl_guests *guests, tl_bytes request, const tl_endpoint *from,
                         const tl_endpoint *arrived_at, tl_token *token, tl_error *error);

#endif
