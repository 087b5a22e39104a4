// Many bots on one event loop, each a real client on a socket of its own. This connects them
// and says when each has a turn; what they do with it is the troupe's affair.
#ifndef TL_HOST_SWARM_H
#define TL_HOST_SWARM_H

#include "host/address.h"
#include "host/progress.h"
#include "host/troupe.h"

#include <tellus/netsim.h>

typedef struct tl_swarm_options {
    tl_url url;
    tl_address address; // the URL's, as tl_tcp_probe leaves it
    bool udp;
    const char *scene, *scene_type;  // as in tl_native_options
    const tl_conditions *conditions; // of each direction of a simulated link, or NULL
    tl_troupe *troupe;
    uint32_t count;
    double seconds;        // of play, from when the last bot has joined
    double rate;           // turns a second for each
    double patience;       // seconds in which one that is cut off must be back
    tl_progress *progress; // optional; it is wiped at the end
} tl_swarm_options;

typedef struct tl_swarm_report {
    uint32_t connected; // got as far as the schema
    uint32_t dropped;   // of those, for good
    uint64_t resumed;   // reconnections that went on with the same session
    uint64_t restarted; // and those that began a new one
    uint64_t moves;     // from one scene to another, which are neither
    uint64_t commands_sent;
    uint64_t commands_acked;
    uint64_t commands_refused; // of those acknowledged
    uint64_t digests_checked;
    uint64_t mismatches;
    double bytes_per_client_s; // of packets received, the first view included
    double seconds;            // played
    double busy; // the share of the run in which the bots were not waiting for anything
    char not_connected_reason[256];
    char dropped_reason[256]; // each the first that was seen
} tl_swarm_report;

// Plays until the time is up, no bot is left, or SIGINT or SIGTERM comes. It fails only if it
// cannot begin; what befalls the bots is in the report.
tl_status tl_swarm_run(const tl_swarm_options *options, tl_swarm_report *report, tl_error *error);

#endif
