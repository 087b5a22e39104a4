// Following a stream. NATS repeats each message as it stores it, and what was missed is asked for.
// Unlike a consumer, that leaves nothing on a NATS server which would be lost with it.
#ifndef TL_CLUSTER_FEED_H
#define TL_CLUSTER_FEED_H

#include "cluster/broker.h"

#include <stdatomic.h>

// The caller fills in the first five members, zeroes the rest, and keeps it in place.
typedef struct tl_feed {
    tl_broker *broker;
    tl_stream stream;
    char pattern[TL_MAX_BROKER_KEY]; // one key, or ">"
    tl_hearer *hear;                 // on any thread, and perhaps twice or out of order
    void *context;

    _Atomic uint64_t cursor; // all up to here has been heard
    atomic_bool has_gap;
} tl_feed;

// From now until the broker is closed.
tl_status tl_feed_listen(tl_feed *feed, tl_error *error);

// Call soon if it has a gap, and now and then in any case.
tl_status tl_feed_catch_up(tl_feed *feed, tl_error *error);

// For when the last messages were missed, which leaves no gap. It does not wait for a leader.
bool tl_feed_may_be_behind(tl_feed *feed);

#endif
