// Where a server of a cluster has its working copies. Nothing in it outlasts the server's run.
#ifndef TL_CLUSTER_WORKROOM_H
#define TL_CLUSTER_WORKROOM_H

#include "host/registry.h"

typedef struct tl_workroom {
    char path[PATH_MAX - 128]; // "" unless it is open
    int guard;                 // holds a lock
} tl_workroom;

// Makes FOLDER/working-copies, or empties it; for NULL, a temporary one. It refuses a folder that
// another server is using, or that holds a world of its own.
tl_status tl_workroom_open(tl_workroom *workroom, const char *folder, tl_error *error);
void tl_workroom_close(tl_workroom *workroom);

// Each claim has its own.
void tl_workroom_name(const tl_workroom *workroom, const tl_scene_card *card,
                      char folder[PATH_MAX]);

#endif
