// The origins of the cluster's own pages. They outlast their servers, since a page is at its
// neediest when the one that served it has died. Any thread may call these.
//
// Each has the key "origin.HASH" in the directory, whose value is when a server last had it.
#ifndef TL_CLUSTER_ORIGINS_H
#define TL_CLUSTER_ORIGINS_H

#include "base/table.h"
#include "cluster/broker.h"

#include <uv.h>

enum {
    TL_ORIGIN_HOURS = 7 * 24 // for which one is good, after its last server
};

typedef struct tl_own_origins {
    uv_mutex_t lock;
    tl_table hour_of; // since 1970
} tl_own_origins;

// It must be all zero.
tl_status tl_own_origins_start(tl_own_origins *origins, tl_error *error);
void tl_own_origins_free(tl_own_origins *origins);

// A URL counts as its origin. Call it once an hour.
tl_status tl_own_origins_announce(tl_broker *broker, const char *url, tl_error *error);

// Passes over the directory's other keys.
void tl_own_origins_hear(tl_own_origins *origins, const tl_stored *message);

bool tl_own_origins_have(tl_own_origins *origins, const char *origin);

#endif
