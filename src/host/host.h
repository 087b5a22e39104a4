// A world served in real time: ticks on the clock, and players over WebSocket and UDP. The
// thread that runs it ticks, and makes every callback. A porter serves the sockets on another.
#ifndef TL_HOST_HOST_H
#define TL_HOST_HOST_H

#include "host/directions.h"
#include "host/keeper.h"
#include "host/notes.h"
#include "host/remote.h"
#include "host/site.h"
#include "host/watcher.h"

#include <tellus/netsim.h>
#include <tellus/server.h>

typedef struct tl_host tl_host;

// None may be zero.
typedef struct tl_host_limits {
    uint32_t joins; // of guests, in a minute
    uint32_t joins_per_address;
    uint32_t half_open; // over TCP, and as many again over UDP
    uint32_t half_open_per_address;
} tl_host_limits;

// All that is named here stays the caller's, and must outlive the host.
typedef struct tl_host_options {
    tl_world *world;
    tl_keeper *keeper; // of that world, or NULL; nothing is sent of a tick until it is kept
    int listener;      // from tl_tcp_listen
    int udp;           // from tl_udp_bind
    tl_site site;      // but for its guests, and what follows from the world and the remote
    tl_remote *remote; // NULL unless a replay is being served
    tl_log *world_log; // replenished along with the site's
    bool stats;
    tl_directions directions; // for the world's requests

    tl_key key;             // of tokens
    bool guests;            // whether the site gives tokens to whoever asks
    tl_endpoints addresses; // at which players reach it, if not those that it has itself
    tl_endpoints proxies;   // as in tl_sockets_options
    const char *certificate;
    const char *private_key;

    tl_server_options server; // max_connections must be given, and a linger of zero is none
    int threads;              // that build frames, in place of the server's workers; zero is one
    tl_host_limits limits;
    tl_conditions conditions; // to simulate, each way

    // Called between two ticks, on SIGHUP, for an operator, and when the watcher, which may be
    // NULL, sees a change. It logs its own outcome. Without it, SIGHUP is left alone.
    tl_status (*reload)(void *context, tl_error *error);
    void *context;
    tl_watcher *watcher;

    // Either may be NULL. The second is told of each tick some time after its packets have left.
    void (*before_tick)(void *context);
    void (*tick_sent)(void *context, const tl_tick_times *times);
} tl_host_options;

// From here on, SIGINT, SIGTERM and SIGHUP no longer kill the process.
tl_host *tl_host_create(const tl_host_options *options, tl_error *error);
void tl_host_destroy(tl_host *host);

// Serves until SIGINT or SIGTERM comes. It fails if the world cannot be kept.
tl_status tl_host_run(tl_host *host, tl_error *error);

// For a callback: does as those signals do.
void tl_host_stop(tl_host *host);

#endif
