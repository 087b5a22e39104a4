// A standstill: a moment in which nothing passes between the scenes of a world's folder, and none
// is made or closed. Where their journals end during one, they agree with one another, since a
// parcel leaves only once its sender has kept it. It is a lock on DIR/scenes, which the server
// shares while it does such things, and which a backup takes alone.
#ifndef TL_HOST_STANDSTILL_H
#define TL_HOST_STANDSTILL_H

#include <tellus/base.h>

// Set the folder, which stays the caller's, and leave the rest zero. With none, there is no lock.
typedef struct tl_standstill {
    const char *folder;
    bool is_open;
    int file;
} tl_standstill;

// For the server. TL_STALE: there is a standstill. Otherwise none begins until it is released.
tl_status tl_standstill_forbid(tl_standstill *standstill, tl_error *error);

// Waits a while for its turn. TL_NOT_FOUND: the folder has never had a scene beside main.
tl_status tl_standstill_impose(tl_standstill *standstill, tl_error *error);

// Ends either.
void tl_standstill_release(tl_standstill *standstill);
void tl_standstill_close(tl_standstill *standstill);

#endif
