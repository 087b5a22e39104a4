// Trying the broker again, for as long as it is worth it.
#ifndef TL_CLUSTER_PATIENCE_H
#define TL_CLUSTER_PATIENCE_H

#include "cluster/broker.h"

#include <stdatomic.h>

// The caller fills in the first two members. Any thread may lower the limit.
typedef struct tl_patience {
    tl_broker *broker;
    _Atomic uint64_t limit; // nanoseconds of failure that are borne; UINT64_MAX is no limit
    uint64_t since;         // the first of the failures in hand, or zero
} tl_patience;

// Whether to repeat an attempt that ended so. If it is, this has paused. Where others have been
// failing to reach the worlds for longer, their time counts, so that many give up as fast as one.
bool tl_try_again(tl_patience *patience, tl_status status);

// Sets `status` to the last outcome of `attempt`.
#define TL_PATIENTLY(patience, status, attempt) \
    do {                                        \
        (status) = (attempt);                   \
    } while (tl_try_again(patience, status))

#endif
