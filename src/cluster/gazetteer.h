// This server's copy of the directory, and the writing of single deeds. The copy is only ever a
// hint: a write is stored only as the successor of the revision that it was made from, and if that
// gives TL_STALE, the copy has been brought up to date. Any thread may call it.
#ifndef TL_CLUSTER_GAZETTEER_H
#define TL_CLUSTER_GAZETTEER_H

#include "base/table.h"
#include "cluster/feed.h"
#include "cluster/origins.h"
#include "cluster/values.h"

#include <uv.h>

// The caller fills in the first four members, zeroes the rest, and keeps it in place.
typedef struct tl_gazetteer {
    tl_broker *broker;
    void (*changed)(void *context); // or NULL; on any thread
    void *context;
    uint64_t spent_serial; // the charter's

    tl_feed feed;
    tl_own_origins origins;
    uint64_t seed;
    uv_mutex_t lock;
    TL_ARRAY(tl_deed) deeds;
    tl_table deed_of; // by a hash of the name
    TL_ARRAY(struct tl_number_entry) numbers;
    tl_error failure; // the last to take what the feed gave
    size_t taken;     // no number up to this is free
} tl_gazetteer;

// It is empty until its feed has caught up.
tl_status tl_gazetteer_start(tl_gazetteer *gazetteer, tl_error *error);
void tl_gazetteer_free(tl_gazetteer *gazetteer); // once nothing feeds it

// ---- From memory

bool tl_gazetteer_find(tl_gazetteer *gazetteer, const char *name, tl_deed *deed);

// The visitor must not call the gazetteer.
void tl_gazetteer_list(tl_gazetteer *gazetteer, void (*visit)(void *context, const tl_deed *deed),
                       void *context);

tl_number_deed tl_gazetteer_number(tl_gazetteer *gazetteer, uint16_t number);

// The lowest with this owner, or the lowest that is free for an owner of zero. Zero if there is
// none.
uint16_t tl_gazetteer_find_number(tl_gazetteer *gazetteer, uint64_t owner);

// ---- With NATS

// Asks the leader. TL_NOT_FOUND: there is no such scene.
tl_status tl_gazetteer_read(tl_gazetteer *gazetteer, const char *name, tl_deed *deed,
                            tl_error *error);
tl_status tl_gazetteer_read_number(tl_gazetteer *gazetteer, uint16_t number, tl_error *error);

// These give the deed its new revision.
tl_status tl_gazetteer_write(tl_gazetteer *gazetteer, tl_deed *deed, tl_error *error);
tl_status tl_gazetteer_write_number(tl_gazetteer *gazetteer, uint16_t number, tl_number_deed *deed,
                                    tl_error *error);

// Removes that revision, and leaves a later scene of the same name alone.
tl_status tl_gazetteer_erase(tl_gazetteer *gazetteer, const tl_deed *deed, tl_error *error);

#endif
