// What takes a native client's packets to a server and back, over one connection after another:
// UDP in the library, and also a WebSocket for bots.
#ifndef TL_NATIVE_CARRIER_H
#define TL_NATIVE_CARRIER_H

#include "link/netcode_token.h"
#include "native/url.h"

#include <tellus/netsim.h>

typedef struct tl_carrier tl_carrier;

// Where a connection should lead, beyond what its token says.
typedef struct tl_destination {
    const tl_url *url;           // NULL unless the client is a guest, or was sent there
    const tl_endpoint *endpoint; // of that; for a guest, where its token came from
    bool only;                   // the token's addresses are not to be tried
} tl_destination;

// The first member of each sort of carrier.
struct tl_carrier {
    bool reliable;

    // Begins a connection.
    tl_status (*open)(tl_carrier *self, const tl_token *token, const tl_destination *to, double now,
                      tl_error *error);

    // Gives the next packet, valid until the next call. Calling it until it gives false keeps the
    // connection going, and brings `ready` and `ending` up to date.
    bool (*receive)(tl_carrier *self, double now, tl_bytes *packet);

    void (*send)(tl_carrier *self, tl_bytes packet, double now);

    // Owed after `open` has succeeded. Without a goodbye, the server keeps the player for a while.
    void (*close)(tl_carrier *self, bool goodbye);

    bool ready;      // to send
    tl_error ending; // TL_OK while it lasts, and TL_REFUSED if another connection is of no use
};

// Both ways of a simulated link. All zero is none.
typedef struct tl_detour {
    tl_netsim *up;
    tl_netsim *down;
} tl_detour;

// tl_detour_close is owed even after a failure.
tl_status tl_detour_open(tl_detour *detour, const tl_conditions *conditions, uint64_t seed,
                         tl_error *error);
void tl_detour_close(tl_detour *detour);

#endif
