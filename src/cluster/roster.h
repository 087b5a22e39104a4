// Which servers there are. Each keeps writing its key, and the leases on all its scenes hold for as
// long as the others hear of that.
//
// A server measures another's silence in beats of its own that came back through the same bucket.
// So no two clocks are compared, and while NATS is down, or this server is paused, no lease runs
// out. Nothing here is needed for safety: to be wrongly taken for dead only costs a server its
// scenes.
//
// Any thread may call it.
#ifndef TL_CLUSTER_ROSTER_H
#define TL_CLUSTER_ROSTER_H

#include "base/table.h"
#include "cluster/broker.h"
#include "host/registry.h"

#include <uv.h>

enum {
    TL_BEAT_MILLISECONDS = 500
};

typedef enum tl_standing {
    TL_SERVING,
    TL_RETIRING, // it keeps its scenes until it has handed them over, and is given no more
    TL_GONE,
    TL_LONG_GONE, // whoever should have taken its scenes has had time to
} tl_standing;

typedef struct tl_load {
    uint64_t server;
    uint32_t scenes, players;
} tl_load;

// The caller fills in the first five members, and zeroes the rest.
typedef struct tl_roster {
    tl_broker *broker;
    uint64_t id; // of this run of this server; never zero
    const char *url;
    uint64_t lease; // beats
    uint32_t most_scenes;

    uv_mutex_t lock;
    TL_ARRAY(struct tl_peer) peers;
    tl_table peer_of;
    uint64_t beats; // of this server's, that have come back
    uint64_t beat_time;
} tl_roster;

tl_status tl_roster_start(tl_roster *roster, tl_error *error);
void tl_roster_free(tl_roster *roster); // once the broker is closed

// Reads the keys that have not expired. Their servers are given the benefit of the doubt.
tl_status tl_roster_load(tl_roster *roster, tl_error *error);

tl_status tl_roster_beat(tl_roster *roster, tl_standing standing, tl_error *error);

// One that was never heard of is given a lease in which to speak up. Its URL is "" until it has.
// The card may be NULL.
tl_standing tl_roster_look_up(tl_roster *roster, uint64_t server, tl_server_card *card);

// Of those that are not gone. The visitor must not call the roster.
void tl_roster_list(tl_roster *roster, void (*visit)(void *context, const tl_server_card *card),
                    void *context);

// Replaces all that is known of who holds how much.
void tl_roster_weigh(tl_roster *roster, const tl_load *loads, size_t count);

// The one with the least to do, which is this one unless another has less, or this one is full and
// another has room. It is charged a scene.
uint64_t tl_roster_choose(tl_roster *roster, bool is_full);

// Whether it falls to this server to take a scene that has none. All who see the same servers
// agree.
bool tl_roster_is_heir(tl_roster *roster, uint64_t uid);

#endif
