// Moving a world with all its scenes from a folder into a cluster, and back. Both copy, and leave
// what they copied from as it was. Neither writes over a world, or copies one that is running.
#ifndef TL_CLUSTER_MOVING_H
#define TL_CLUSTER_MOVING_H

#include "cluster/broker.h"
#include "host/progress.h"
#include "host/schedule.h"

// NATS takes up to nine seconds to choose a leader.
#define TL_MOVING_PATIENCE (15 * TL_SECOND)

typedef struct tl_moving {
    tl_broker_options nats;
    const char *folder;
    tl_progress *progress;

    // Filled in by a success.
    uint64_t scenes; // with main
    uint64_t tick;   // main's
} tl_moving;

// `key_path` is NULL for the folder's own, or for a new key if it has none. No server can join the
// cluster until this has succeeded, and what a failure leaves is replaced by the next try.
tl_status tl_cluster_import(tl_moving *moving, const char *key_path, tl_error *error);

// The folder appears whole, or not at all.
tl_status tl_cluster_export(tl_moving *moving, tl_error *error);

#endif
