// A world served in real time: ticks on the clock, and a connection for each WebSocket.
#ifndef TL_HOST_HOST_H
#define TL_HOST_HOST_H

#include "host/site.h"
#include "host/watcher.h"

#include <tellus/world.h>

typedef struct tl_host tl_host;

// All that is named here stays the caller's, and must outlive the host.
typedef struct tl_host_options {
    tl_world *world;
    int listener; // from tl_tcp_listen
    tl_site site;
    tl_log *world_log; // replenished along with the site's
    bool stats;

    // Called between two ticks, on SIGHUP and when the watcher, which may be NULL, sees a change.
    void (*reload)(void *context);
    void *context;
    tl_watcher *watcher;
} tl_host_options;

// From here on, SIGINT, SIGTERM and SIGHUP no longer kill the process.
tl_host *tl_host_create(const tl_host_options *options, tl_error *error);
void tl_host_destroy(tl_host *host);

// Serves until SIGINT or SIGTERM comes.
void tl_host_run(tl_host *host);

#endif
