// Scenery on its way to a viewer. It goes in pieces, as fast as they leave, so that however large
// it is, events and answers wait behind only a few.
#ifndef TL_SYNC_SCENERY_H
#define TL_SYNC_SCENERY_H

#include <tellus/base.h>

// What a client holds, or is being sent. All zero is nothing.
typedef struct tl_delivery {
    uint64_t hash;
    uint32_t posted;   // bytes
    uint32_t backdrop; // its number plus one, as of this edition and plane
    uint32_t edition;
    uint32_t plane;
} tl_delivery;

struct tl_clerk;
struct tl_viewer;

// Once the viewer's eye is up to date. One who sees nothing keeps what it last saw.
tl_status tl_post_scenery(struct tl_clerk *clerk, struct tl_viewer *viewer, tl_error *error);

#endif
