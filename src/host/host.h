// A game served in real time: its scenes ticking on the clock, and players over WebSocket and UDP.
// notes.h draws its threads.
#ifndef TL_HOST_HOST_H
#define TL_HOST_HOST_H

#include "host/directions.h"
#include "host/keeper.h"
#include "host/notes.h"
#include "host/registry.h"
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

// What it takes to run scenes other than the one that is handed in.
typedef struct tl_scene_options {
    tl_registry *registry;     // or NULL, if there are to be none
    tl_game *example;          // of the rules: it is read only while the host is being made
    tl_game_options scripts;   // but for those in the example, and the context, which is a tl_log
    tl_keeper_options keeping; // but for the folder, the vault and the log
    uint32_t most_loaded;
    double unload_seconds; // for which one has been at rest
} tl_scene_options;

// All that is named here stays the caller's, and must outlive the host.
typedef struct tl_host_options {
    // The main scene. Without a world, it is had from the registry like any other.
    tl_world *world;
    tl_game **game;    // of that world, or NULL; a reload replaces it
    tl_keeper *keeper; // likewise; nothing is sent of a tick until it is kept
    tl_scene_options scenes;

    int listener;      // from tl_tcp_listen
    int udp;           // from tl_udp_bind
    tl_site site;      // but for its guests, and what follows from the world and the remote
    tl_remote *remote; // NULL unless a replay is being served
    tl_log *world_log; // replenished along with the site's
    bool stats;
    tl_directions directions; // for the world's requests

    tl_key key;             // of tokens
    bool is_one_of_many;    // that share the key, so a backend's token need not name this one
    bool guests;            // whether the site gives tokens to whoever asks
    tl_endpoints addresses; // at which players reach it, if not those that it has itself
    tl_endpoints proxies;   // as in tl_sockets_options
    const char *certificate;
    const char *private_key;

    tl_server_options server; // max_connections must be given, and a linger of zero is none
    int threads; // that build main's frames, in place of the server's workers; zero is one
    tl_host_limits limits;
    tl_conditions conditions; // to simulate, each way

    // Has the newest scripts take over a game, on SIGHUP, for an operator, and when the watcher,
    // which may be NULL, sees a change. Any thread may call it, and several at once. Without it,
    // SIGHUP is left alone.
    tl_status (*reload)(void *context, tl_game **game, tl_error *error);
    void *context;
    tl_watcher *watcher;

    // Of the main scene, on the thread of its turn. Either may be NULL. The second is told of each
    // tick some time after its packets have left.
    void (*before_tick)(void *context);
    void (*tick_sent)(void *context, const tl_tick_times *times);
} tl_host_options;

// As many as are wanted, or as there are files for: a server that ran out of those would fail to
// keep the scenes that it has.
uint32_t tl_host_most_kept_scenes(uint32_t wanted);

// From here on, SIGINT, SIGTERM and SIGHUP no longer kill the process.
tl_host *tl_host_create(const tl_host_options *options, tl_error *error);
void tl_host_destroy(tl_host *host);

// Serves until SIGINT or SIGTERM comes. It fails if the world that was handed in cannot be kept.
tl_status tl_host_run(tl_host *host, tl_error *error);

// From any thread: does as those signals do.
void tl_host_stop(tl_host *host);

#endif
