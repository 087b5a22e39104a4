// The options of the subcommands that speak to NATS.
#ifndef TL_CLI_CLUSTERING_H
#define TL_CLI_CLUSTERING_H

#include "cli/options.h"
#include "cluster/broker.h"

// clang-format off
#define TL_NATS_DEFAULTS {.name = "game"}

// The rows of a table of options that fill in a tl_broker_options.
#define TL_NATS_OPTIONS(nats, is_required)                                                      \
    {"--cluster", "URLS", "The cluster's NATS servers: nats://a:4222,nats://b:4222",            \
     is_required, .text = &(nats).urls, .secret = true},                                        \
    {"--cluster-name", "NAME", "Tells this game from others on the same NATS (game)",           \
     .text = &(nats).name},                                                                     \
    {"--nats-replicas", "N", "Copies of a new cluster's streams (3, or 1 on a lone NATS)",      \
     .whole = &(nats).replicas, .min = 1, .max = 5},                                            \
    {"--nats-user", "NAME", "Log in to NATS as this user", .text = &(nats).user},               \
    {"--nats-password", "P", "The user's password", .text = &(nats).password, .secret = true},  \
    {"--nats-token", "T", "Or with this token", .text = &(nats).token, .secret = true},         \
    {"--nats-creds", "FILE", "Or with this .creds file", .text = &(nats).credentials},          \
    {"--nats-ca", "FILE", "Speak TLS to NATS, and trust these certificates",                    \
     .text = &(nats).authority},                                                                \
    {"--nats-cert", "FILE", "Show NATS this chain of certificates",                             \
     .text = &(nats).certificate},                                                              \
    {"--nats-key", "FILE", "The certificate's private key", .text = &(nats).key}
// clang-format on

#endif
