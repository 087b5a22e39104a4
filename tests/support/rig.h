// A world of the sample game, its server, and clients that reach it over simulated links.
//
// Every step checks what must always be true of each client: it holds only what its player was
// entitled to at some tick, its callbacks have reported every change, and events, commands and
// answers come once and in order. rig_settle checks what must be true in the end.
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include "base/memory.h"
#include "base/table.h"
#include "heap.h"
#include "sample.h"

#include <tellus/client.h>
#include <tellus/netsim.h>
#include <tellus/server.h>

typedef struct test_rig test_rig;
typedef struct test_peer test_peer;

// Where a player sees from, and how far.
typedef struct test_eye {
    tl_plane plane;
    double x, y;
    double radius;
} test_eye;

typedef struct peer_options {
    tl_conditions link; // in both directions
    bool reliable;
    uint32_t packet_size;
    bool whole_view;
    bool blind;
    double delay;
    uint64_t account;
    bool eyeless; // else the player looks from the origin
} peer_options;

// What callbacks have said of one entity: a hash of each field, then of the pose, ownership and
// steps.
typedef struct reflection {
    tl_entity id;
    uint64_t parts[FIELD_COUNT + 3];
} reflection;

// One client, with its link and its player.
struct test_peer {
    test_rig *rig;
    peer_options options;
    char name[16];
    test_heap heap;
    tl_client *client;
    tl_connection connection;
    tl_player player;
    tl_netsim *up;
    tl_netsim *down;
    test_eye eye; // while it has no avatar

    bool paused; // the client neither reads nor writes, and packets wait for it

    // Puts a packet on a link, in place of the rig. Nothing is then expected of this peer.
    void (*tamper)(test_peer *peer, tl_netsim *link, tl_bytes packet);

    bool cut; // it has no transport

    tl_error dropped;  // why the server ended the connection
    tl_error farewell; // and why the client heard that it did
    tl_error failed;   // why the client gave up

    // What the server has sent.
    size_t packets;
    size_t bytes;
    size_t largest_packet;
    uint64_t transcript; // a hash

    size_t enters, changes, leaves;
    uint32_t counts_sent, counts_run, last_count;
    uint32_t counts_given_up; // when a session could not be resumed
    uint32_t joins;
    uint32_t commands_sent, commands_run, commands_answered;
    char refusal[256];           // in the last answer
    TL_ARRAY(uint32_t) hits_due; // their numbers
    size_t hits_heard;
    tl_entity victim;      // of the last hit
    uint64_t chat_hash;    // of all chat heard
    tl_table entitled;     // hashes of facts
    tl_table mirror_index; // by the client's id
    TL_ARRAY(reflection) mirror;
};

typedef struct rig_options {
    uint64_t seed;
    tl_settings settings;     // but the view's radius is 50 m and its margin 1, unless given
    tl_server_options server; // but budgets are boundless, unless either bound is given
    uint64_t first_tick;
    double start_time;
} rig_options;

typedef struct pending_hit {
    uint32_t number;
    tl_audience audience;
} pending_hit;

struct test_rig {
    test_heap heap; // of the world and the server
    tl_world *world;
    tl_server *server;
    const tl_settings *settings;
    tl_random random;
    double now;
    void (*on_tick)(test_rig *rig); // run as the tick rule
    TL_ARRAY(test_peer *) peers;
    TL_ARRAY(tl_entity) entities; // all that were spawned, by their field SERIAL
    TL_ARRAY(pending_hit) hits;   // of this tick
    uint32_t hit_count;
};

// ---- rig.c

// Options may be NULL. Destroying checks that no memory is left.
test_rig *rig_create(const rig_options *options);
void rig_destroy(test_rig *rig);
test_peer *rig_connect(test_rig *rig, const peer_options *options);

// A step takes packets to the server, ticks it, and takes packets to the clients. So over a perfect
// link they are up to date after it.
void rig_run(test_rig *rig, int steps);

// Runs until every replica has been right for `steps` on end, with nothing outstanding.
void rig_hold(test_rig *rig, int steps);

// The same, for long enough that a digest is due and nothing older is in flight.
void rig_settle(test_rig *rig);

// The call must succeed, unless the rig's heap has been made to refuse.
#define assert_ok_or_starved(rig, call)                                                        \
    do {                                                                                       \
        tl_error error = {0};                                                                  \
        tl_status status = (call);                                                             \
        require(status == TL_OK || (status == TL_NO_MEMORY && (rig)->heap.refusals > 0), "%s", \
                error.message);                                                                \
    } while (0)

// Spawns an entity with the next serial, by which its replicas are recognised.
tl_entity rig_spawn(test_rig *rig, int kind, double x, double y);
void rig_hit(test_rig *rig, tl_audience audience, tl_entity victim);

// A link that loses 40% of its packets for the first seed, and less for the next four. It also
// delays and disorders them.
tl_conditions link_of_seed(uint64_t seed);

void peer_set_link(test_peer *peer, tl_conditions down, tl_conditions up);
void peer_look(test_peer *peer, test_eye eye);
void peer_disconnect(test_peer *peer);

// Loses the transport, with all that is on its way. The server may be left to find that out.
void peer_cut(test_peer *peer, bool server_knows);
void peer_reconnect(test_peer *peer);
bool peer_is_connected(const test_peer *peer);
uint32_t peer_send(test_peer *peer, int command, const tl_value *args);

// Sends a numbered command. Of each five one is refused, and one has a result.
void peer_count(test_peer *peer);

// ---- oracle.c: what a client may hold and should hold, worked out from the world by brute force.

test_eye oracle_eye(const test_peer *peer);
bool oracle_reaches(const test_peer *peer, tl_plane plane, double x, double y, double radii);
void oracle_record(test_peer *peer); // what it is entitled to now
void oracle_check(const test_peer *peer, tl_entity id);
void oracle_check_references(const test_peer *peer, tl_entity id);
const char *oracle_difference(const test_peer *peer); // NULL if the replica is right

uint64_t hash_value(tl_value value, bool with_references);
uint64_t hash_pose(tl_pose pose);
uint64_t hash_steps(const tl_animation *queue, uint64_t began);

// ---- mirror.c: the client's callbacks, and reading its replica.

tl_client_callbacks mirror_callbacks(test_peer *peer);
void mirror_check(const test_peer *peer);

tl_value peer_read(const test_peer *peer, tl_entity id, int field); // by the server's field number
tl_entity peer_original(const test_peer *peer, tl_entity id);       // the world's id, or zero
tl_entity peer_find(const test_peer *peer, tl_entity entity);       // the client's id, or zero
uint64_t peer_steps(const test_peer *peer, tl_entity id);           // their hash
tl_value peer_get(const test_peer *peer, tl_entity entity, int field);

// ---- churn.c

// A tick's worth of all that can happen, to about `population` entities within `reach` metres of
// the origin, and to the players.
void rig_churn(test_rig *rig, int population, double reach);

#endif
