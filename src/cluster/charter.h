// What a cluster has before it has any scene: its format, and its key for tokens.
#ifndef TL_CLUSTER_CHARTER_H
#define TL_CLUSTER_CHARTER_H

#include "cluster/broker.h"
#include "cluster/values.h"

// TL_NOT_FOUND: there is none. It refuses a format that it does not know.
tl_status tl_charter_get(tl_broker *broker, tl_charter *charter, uint64_t *revision,
                         tl_error *error);

// As tl_broker_swap.
tl_status tl_charter_swap(tl_broker *broker, const tl_charter *charter, uint64_t *revision,
                          tl_error *error);

#endif
