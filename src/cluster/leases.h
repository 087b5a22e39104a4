// How a scene changes hands. Each of these takes several steps, and whoever comes next finishes
// what a server left undone. Any thread may call them, and TL_SYSTEM may be tried again.
#ifndef TL_CLUSTER_LEASES_H
#define TL_CLUSTER_LEASES_H

#include "cluster/gazetteer.h"
#include "cluster/roster.h"
#include "host/schedule.h"

// After which any server may take a scene that has none, or give up one that was never founded.
#define TL_HEIR_GRACE (2 * TL_SECOND)

// As a registry's claim. The deed is filled in for TL_OK and TL_STALE.
tl_status tl_lease_take(tl_gazetteer *gazetteer, tl_roster *roster, tl_scene_claim claim,
                        tl_deed *deed, tl_error *error);

// Writes a holder's description of its scene, and its parting unless that is NULL. If the scene
// has changed hands since that fence, this succeeds and does nothing.
tl_status tl_lease_amend(tl_gazetteer *gazetteer, const tl_scene_info *scene, uint64_t fence,
                         const tl_parting *parting, tl_error *error);

// Removes the world, number and name of a scene whose deed says that it is closed.
tl_status tl_lease_bury(tl_gazetteer *gazetteer, const tl_deed *deed, tl_error *error);

#endif
