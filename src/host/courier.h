// The courier: a thread that makes a world's HTTP requests, so that no tick waits for a name to be
// resolved, for a handshake or for a slow host. All here is for the thread that ticks.
#ifndef TL_HOST_COURIER_H
#define TL_HOST_COURIER_H

#include "host/directions.h"

#include <tellus/outside.h>

typedef struct tl_courier tl_courier;

typedef struct tl_delivery {
    tl_request_id request;
    uint16_t route; // as it was sent with
    tl_fate fate;
    tl_bytes message; // until the next collection
} tl_delivery;

// The directions must outlive it.
tl_courier *tl_courier_start(const tl_directions *directions, tl_error *error);

// Drops whatever is under way. It may be NULL.
void tl_courier_stop(tl_courier *courier);

// Each request that this takes comes back as one delivery. None leaves before the flush.
tl_status tl_courier_send(tl_courier *courier, const tl_open_request *request, uint16_t route,
                          uint32_t milliseconds, tl_error *error);
void tl_courier_flush(tl_courier *courier);

// Takes the deliveries that have come, for the second to give one by one.
void tl_courier_collect(tl_courier *courier);
bool tl_courier_next(tl_courier *courier, tl_delivery *delivery);

#endif
