// The vault of a cluster: the one writer of a scene's ledger.
//
// It begins with a record of its own, its fence. Each record is stored only as the successor of its
// writer's last, so from then on no earlier holder can add one, however long it was away.
#ifndef TL_CLUSTER_BOOKKEEPER_H
#define TL_CLUSTER_BOOKKEEPER_H

#include "cluster/broker.h"
#include "host/vault.h"

typedef struct tl_bookkeeper tl_bookkeeper;

// Nothing is read or written yet. NULL for want of memory.
tl_bookkeeper *tl_bookkeeper_create(tl_broker *broker, uint64_t uid, uint64_t fence);
void tl_bookkeeper_destroy(tl_bookkeeper *bookkeeper);

// These come first, and give up on NATS within seconds. TL_STALE: a later holder has been there.
tl_status tl_bookkeeper_fence(tl_bookkeeper *bookkeeper, tl_error *error);

// Makes a working copy, in a folder that does not exist, unless there is no world yet.
tl_status tl_bookkeeper_fetch(tl_bookkeeper *bookkeeper, const char *folder, bool *is_vacant,
                              tl_error *error);

tl_vault *tl_bookkeeper_vault(tl_bookkeeper *bookkeeper);

// For any thread: from now on it waits no more than so many nanoseconds for NATS.
void tl_bookkeeper_limit(tl_bookkeeper *bookkeeper, uint64_t limit);

#endif
