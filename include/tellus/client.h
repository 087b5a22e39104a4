// The client's side of replication: a replica of what one player may see, and its commands.
// Sockets and the clock are the caller's. `now` is in seconds, from any origin, and never falls.
#ifndef TELLUS_CLIENT_H
#define TELLUS_CLIENT_H

#include <tellus/animation.h>
#include <tellus/schema.h>

TL_BEGIN_API

enum {
    TL_MAX_UNANSWERED_COMMANDS = 1024
};

typedef struct tl_client tl_client;

typedef struct tl_change {
    uint64_t fields; // bit n: field n has a new value
    bool pose;       // or, if it follows a step, where that ends
    bool animation;
    bool ownership;
} tl_change;

// Called from tl_client_receive once the whole packet is read: enters, changes, events and answers,
// and last leaves. In a client that predicts, sending and advancing call them too. Any may be NULL.
// They may read the replica and send commands, but not receive or destroy.
typedef struct tl_client_callbacks {
    void *context;

    // The schema has arrived. When the world migrates, a session cannot be resumed, or the player
    // is in another scene, every entity leaves and this is called again: the old schema is then
    // gone, and the numbers of shapes and fields must be looked up afresh.
    void (*ready)(void *context);

    void (*enter)(void *context, tl_entity entity);
    void (*change)(void *context, tl_entity entity, tl_change change);
    void (*leave)(void *context, tl_entity entity); // it can still be read, for the last time
    void (*event)(void *context, int event, const tl_value *args);

    // Once for each command but held inputs, in order. `refusal` is NULL if the command was carried
    // out, and `result` is then what its rule replied, or none.
    void (*answer)(void *context, uint32_t sequence, const char *refusal, tl_value result);

    // The server's entity has arrived for one whose spawn was predicted, and takes its place; a
    // change may follow. Without this callback, the one enters as the other leaves.
    void (*match)(void *context, tl_entity guess, tl_entity entity);

    // Once for each tl_client_wish, unless the client ends first. `refusal` is NULL if the player
    // is now in that scene, and the client is ready there.
    void (*verdict)(void *context, const char *refusal);
} tl_client_callbacks;

typedef struct tl_client_options {
    const char *name; // the player's: UTF-8, at most 64 bytes; "guest"
    tl_client_callbacks callbacks;
    bool reliable; // as in the server's tl_connection_options
    double delay;  // seconds by which drawing trails the server, at most 0.5; follows the jitter

    // Acknowledge frames without reading them, and so hold nothing: for making load cheaply.
    bool blind;
    tl_allocator allocator;
} tl_client_options;

tl_client *tl_client_create(const tl_client_options *options, tl_error *error);
void tl_client_destroy(tl_client *client);

// Takes one packet from the server. Repeats and late arrivals are ignored. After a failure the
// connection is of no more use, and every later packet gives the same error. TL_REFUSED: the
// server has ended it, for the reason given, which may be only that the player has changed scene.
tl_status tl_client_receive(tl_client *client, tl_bytes packet, double now, tl_error *error);

// Starts over on a new transport, after the last was lost or ended. If the server still has the
// session, it goes on as if nothing had happened. If not, each unanswered command is answered with
// what became of it, and none is sent again. It fails, with the reason, if trying again is of no
// use: the player was kicked, say, or has logged in elsewhere.
tl_status tl_client_reconnect(tl_client *client, tl_error *error);

typedef struct tl_route {
    // Of the server to connect to, "http://host:port/" or https, until the client next receives or
    // reconnects; or "" for the one at which it first came in. Never go from https to http.
    const char *url;

    // It was sent there. That is no failure: close the last transport, and connect at once.
    bool is_move;

    // Unless it is zero, there are other servers to turn to. Give up after so many seconds without
    // a packet, and wait no more than half a second between attempts.
    double patience;
} tl_route;

// Where the transport should lead, as tl_client_reconnect last chose, and how long to bear with it.
tl_route tl_client_route(const tl_client *client);

// Why reconnecting would fail, or TL_ENDING_NONE.
tl_ending tl_client_ending(const tl_client *client);

// Whether the server has answered over the present transport, and not ended the connection since.
bool tl_client_is_connected(const tl_client *client);

// Gives the next packet for the server, valid until the next call, or false if there is none.
// Call it until false after creating, receiving or sending, and at least ten times a second.
// It paces itself, so that the server never takes it for a flood.
bool tl_client_next_packet(tl_client *client, double now, tl_bytes *packet);

// Queues a command, with a value for each of its fields, even between transports. Returns its
// sequence number, or zero. An input that is sent this way is for the next tick alone.
uint32_t tl_client_send(tl_client *client, int command, const tl_value *args, tl_error *error);

// Asks for the player to be put in a scene. With a `type`, which may be NULL, the scene is created
// if there is none. There is one wish at a time. If one that comes before the first greeting is
// refused, the player joins nowhere and the client ends, with TL_ENDING_DENIED.
tl_status tl_client_wish(tl_client *client, const char *scene, const char *type, tl_error *error);

// The scene in which it was last ready, and that scene's type; at first "".
const char *tl_client_scene(const tl_client *client);
const char *tl_client_scene_type(const tl_client *client);

// Holds an input: a command of that manner, which is sent now and for each tick to come, until
// another is held. A `command` of -1 lets go, and so does a new schema.
tl_status tl_client_hold_input(tl_client *client, int command, const tl_value *args,
                               tl_error *error);

// Not within a callback. Tells the time, and makes the inputs that are due. A game that predicts or
// has inputs calls it for each frame that it draws, and before it sends or holds.
// tl_client_next_packet does so too.
void tl_client_advance(tl_client *client, double now);

const tl_schema *tl_client_schema(const tl_client *client); // NULL while it is not ready
uint64_t tl_client_tick(const tl_client *client);           // of the newest packet
const char *tl_client_plane(const tl_client *client);       // "" while the player sees nothing
tl_entity tl_client_avatar(const tl_client *client);        // zero unless it is held

// ---- The replica. An id is below 2^53 and lasts while its entity stays in view; one that returns
// has a new id. A getter gives zero, none or -1 for an entity that is not held.

uint32_t tl_client_entity_count(const tl_client *client);

// The held entity after `previous`, in no meaningful order. Zero starts and ends the walk.
tl_entity tl_client_next_entity(const tl_client *client, tl_entity previous);

bool tl_client_holds(const tl_client *client, tl_entity entity);
bool tl_client_owns(const tl_client *client, tl_entity entity);
int tl_client_kind(const tl_client *client, tl_entity entity);

// An owner-only field of another's entity is none, and so is a reference to something out of view.
// A reference may arrive before its target does, and then has the id that the target will have.
tl_value tl_client_get(const tl_client *client, tl_entity entity, int field);

// The newest pose. An entity that follows a step is as far along as the server is thought to be.
tl_pose tl_client_pose(const tl_client *client, tl_entity entity);

// The moment to draw, in ticks: the server's clock as estimated, less the delay.
double tl_client_draw_tick(const tl_client *client, double now);

// The pose at a moment of the last second, between the ticks received or along a step. It never
// extrapolates, and never goes back past a teleport: a move of over a quarter of the game's view
// radius in a tick. An entity that predictions move is shown ahead of that moment, in the present,
// and glides to wherever it is corrected. So are its steps.
tl_pose tl_client_pose_at(const tl_client *client, tl_entity entity, double tick);

// The animation queue as of such a moment, or the newest if `tick` is INFINITY, and the tick on
// which its newest step began; `began` may be NULL. Steps from before the entity came into view are
// left out. The queue is borrowed: retain it to keep it past the next packet. It comes from the
// client's allocator, and is blank for an entity that has no steps or is not held.
const tl_animation *tl_client_animation(const tl_client *client, tl_entity entity, double tick,
                                        uint64_t *began);

// The seconds for which the newest step of that queue has been under way.
double tl_client_elapsed(const tl_client *client, tl_entity entity, double tick);

typedef struct tl_client_stats {
    uint64_t packets_received;
    uint64_t bytes_received;
    uint64_t commands_answered;
    uint64_t digests_checked;
    uint64_t mismatches;
    uint64_t sessions;    // begun
    uint64_t resumptions; // of those
    uint64_t predictions; // commands whose rule was run at once
    uint64_t corrections; // frames that proved some guess wrong
    double delay;         // seconds by which drawing now trails the newest news
    double lead;          // and by which predictions run ahead of it
} tl_client_stats;

tl_client_stats tl_client_get_stats(const tl_client *client);

TL_END_API

#endif
