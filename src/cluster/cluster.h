// The registry that the servers of a cluster share, on NATS JetStream. docs/cluster.md tells how
// it works.
#ifndef TL_CLUSTER_CLUSTER_H
#define TL_CLUSTER_CLUSTER_H

#include "cluster/broker.h"
#include "host/log.h"
#include "host/registry.h"

#include <tellus/token.h>

// All that is named here must outlive the registry.
typedef struct tl_cluster_options {
    tl_broker_options nats;
    const char *url;      // at which players reach this server
    const char *folder;   // which gets a folder of working copies; NULL for a temporary one
    double lease_seconds; // of silence, after which another server is taken for dead
    uint32_t most_scenes; // that this server loads at once
    const tl_log *log;
} tl_cluster_options;

// Waits for as long as NATS is unreachable, and says so in the log. A new cluster takes the key
// that is given. In any case, that is then the cluster's.
tl_registry *tl_cluster_join(const tl_cluster_options *options, tl_key *key, tl_error *error);

// For any thread: whether a page comes from one of the cluster's servers, or did within a week.
bool tl_cluster_has_origin(void *registry, const char *origin);

#endif
