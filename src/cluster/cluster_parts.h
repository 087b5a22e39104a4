// What the files of the cluster's registry share. It has two threads: the pulse only beats, so that
// nothing can hold that up, and the clerk does whatever the realm need not wait for.
#ifndef TL_CLUSTER_CLUSTER_PARTS_H
#define TL_CLUSTER_CLUSTER_PARTS_H

#include "cluster/bookkeeper.h"
#include "cluster/cluster.h"
#include "cluster/leases.h"
#include "cluster/workroom.h"

// From a claim until its release has been written.
typedef struct tl_tenure {
    tl_scene_info scene;
    uint64_t fence;
    tl_bookkeeper *bookkeeper; // the lodging's, or NULL
    bool is_lost;
    bool is_released;
    tl_parting parting;
    bool has_news;         // that the deed lacks
    uint64_t described_at; // on the clock of uv_hrtime
} tl_tenure;

typedef struct tl_tidings {
    tl_registry_news news; // whose parcel follows
    struct tl_tidings *next;
    uint8_t parcel[];
} tl_tidings;

typedef struct tl_cluster {
    tl_registry registry;
    tl_cluster_options options;
    tl_broker *broker;
    tl_roster roster;
    tl_gazetteer gazetteer;
    tl_feed parcels;
    tl_workroom workroom;
    uv_thread_t pulse, clerk;
    int threads;
    tl_tidings *told; // the realm's own

    uv_mutex_t lock; // over all below. It is taken after the gazetteer's, and before the roster's
    uv_cond_t for_pulse, for_clerk;
    bool pulse_is_due, clerk_is_due;
    bool retiring, stopping;
    TL_ARRAY(tl_tenure) tenures;
    tl_table tenure_of; // by uid
    tl_tidings *first, *last;
    size_t parcel_bytes, orphans; // among those
    void (*ring)(void *context);
    void *context;
} tl_cluster;

// With the lock held. The first gives NULL if there is none. News is lost for want of memory.
tl_tenure *tl_cluster_find_tenure(tl_cluster *cluster, uint64_t uid);
bool tl_cluster_tell(tl_cluster *cluster, tl_registry_news news);

void tl_cluster_wake_clerk(void *cluster);
void tl_cluster_hear_parcel(void *cluster, const tl_stored *message);

// The registry's functions, but for `destroy`.
tl_registry tl_cluster_functions(void);

// The clerk's thread. It ends once it is stopping, and has written the releases or given up.
void tl_cluster_run_clerk(void *cluster);

#endif
