// The embassy: a scene's dealings with the outside. It passes a world's requests to the courier and
// a backend's commands to the world, and lets nothing of a tick leave until that tick is kept.
//
//   before a tick   collect
//   after it        has_news, for the keeper; hold, for the position that the keeper gives
//   when kept       release
#ifndef TL_HOST_EMBASSY_H
#define TL_HOST_EMBASSY_H

#include "host/courier.h"
#include "host/log.h"
#include "host/order.h"

enum {
    TL_MAX_IN_FLIGHT = 64 // to one host; later requests wait in the world, in order
};

// The caller fills in the members above `courier`, zeroes the rest, and keeps it in place.
typedef struct tl_embassy {
    tl_world *world;
    tl_mailbox *outbox; // for answers to orders; the caller posts it
    tl_log *log;
    tl_directions directions;

    tl_courier *courier; // NULL until the first request
    TL_ARRAY(struct tl_host_route) routes;
    TL_ARRAY(struct tl_dispatch) held;
    tl_request_id last_held;
    tl_request_id last_kept;
    tl_request_id last_sent; // and so are all before it
    uint64_t fates[TL_FATE_OFFLINE + 1];
} tl_embassy;

// Replies that have come are first given to the world.
void tl_embassy_free(tl_embassy *embassy);

// For an order that came by the backend's door.
void tl_embassy_obey(tl_embassy *embassy, const tl_order *order);

void tl_embassy_collect(tl_embassy *embassy);
bool tl_embassy_has_news(const tl_embassy *embassy);
void tl_embassy_hold(tl_embassy *embassy, uint64_t position);
void tl_embassy_release(tl_embassy *embassy, uint64_t kept);

#endif
