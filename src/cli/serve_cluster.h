// The options of tellus serve that make it one server of a cluster, and its joining that.
#ifndef TL_CLI_SERVE_CLUSTER_H
#define TL_CLI_SERVE_CLUSTER_H

#include "cli/clustering.h"
#include "cluster/cluster.h"

struct tl_serve_options;

// clang-format off
#define TL_CLUSTER_DEFAULTS {TL_NATS_DEFAULTS, .lease_seconds = 3}

#define TL_CLUSTER_OPTIONS(cluster)                                                             \
    TL_NATS_OPTIONS((cluster).nats, false),                                                     \
    {"--url", "URL", "Where the cluster sends players for this server (its host and port)",     \
     .text = &(cluster).url},                                                                   \
    {"--lease", "S", "Seconds of silence after which a server's scenes are taken over (3)",     \
     .number = &(cluster).lease_seconds, .min = 1, .max = 600}
// clang-format on

// Returns an exit status.
int tl_cluster_choices_check(const struct tl_serve_options *asked, const tl_usage *usage);

// Gives the host its registry, its key and its fellows. `url` must be where players reach it,
// unless the options say, and must outlive the registry.
tl_status tl_serve_join(struct tl_serve_options *asked, const char *url, tl_log *log,
                        tl_error *error);

#endif
