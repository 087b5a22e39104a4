// The server's side of replication. It takes packets from clients, steps a world, and leaves
// packets for them in an outbox. Sockets and the clock are the caller's.
#ifndef TELLUS_SERVER_H
#define TELLUS_SERVER_H

#include <tellus/meter.h>
#include <tellus/world.h>

TL_BEGIN_API

enum {
    TL_MAX_CLIENT_PACKET = 64 * 1024,  // bytes
    TL_MAX_SERVER_PACKET = 320 * 1024, // bytes, over a reliable transport; room for any entity
    TL_MAX_COMMAND = 160 * 1024,       // bytes; room for any that a schema allows
    TL_MAX_VIEW = 1 << 20,             // entities that one client can hold
    TL_MAX_WORKERS = 64,
    TL_MAX_URL = 200, // bytes
    TL_MAX_FALLBACKS = 4,
};

typedef struct tl_server tl_server;
typedef uint64_t tl_connection; // zero is none; never reused

typedef void tl_task(void *job, int worker);

// The caller's threads, among which a tick shares out its moving entities and its viewers. Rules
// run only on the thread that ticks, and the bytes sent are the same with any number.
typedef struct tl_workers {
    int count; // up to TL_MAX_WORKERS; with more than one, the world's allocator is called from all

    // Calls `task` once for each worker from 0 to `count` - 1, and returns when all have returned.
    // The calls may overlap, and none waits for another.
    void (*run)(void *context, tl_task *task, void *job);
    void *context;
} tl_workers;

typedef struct tl_server_options {
    uint32_t max_connections; // suspended ones included; 16,384

    // From one client, in bursts of twice this. One that sends more packets or bytes is dropped,
    // and commands beyond their rate are refused.
    uint32_t packets_per_second;  // 1,000
    uint32_t bytes_per_second;    // 256 KiB
    uint32_t commands_per_second; // 1,000
    uint32_t max_command;         // bytes; at most, and by default, TL_MAX_COMMAND

    // Bytes a second to one client. Between these, its budget follows what its link can carry.
    uint32_t min_budget; // 4 KiB, or the most if that is less
    uint32_t max_budget; // 2 MiB, or the least if that is more

    uint32_t linger; // seconds for which a suspended session can be resumed; 30
    bool portable;   // use no vector instructions; the bytes sent are the same

    tl_workers workers; // none

    // For scenes that are spread over several servers. Both are called on the thread that ticks,
    // and what they give must last until the next call. A URL is "http://host:port/" or https, of
    // at most TL_MAX_URL bytes.
    void *context;

    // The URL of the server that has a scene, or NULL if that is this one or is not known.
    const char *(*locate)(void *context, const char *scene);

    // The URLs of some other servers, with a space between each two; those past TL_MAX_FALLBACKS
    // are left out. It is called about once a second while there are clients, who turn to these if
    // this server fails. So it should give the same text for as long as that is true.
    const char *(*fallbacks)(void *context);
} tl_server_options;

// TL_FULL: it is too large to send, so that no server would take its world.
tl_status tl_server_check_schema(const tl_schema *schema, tl_error *error);

// A world has at most one server, and must outlive it. Memory comes from the world's allocator.
tl_server *tl_server_create(tl_world *world, const tl_server_options *options, tl_error *error);

// Its players stay in the world: stopping is no leave.
void tl_server_destroy(tl_server *server);

// For a world that has been loaded with players in it. Those with accounts linger as if their
// transports had just been lost, and a client that comes back takes its player over with no leave
// or join. The others leave.
tl_status tl_server_adopt(tl_server *server, tl_error *error);

typedef struct tl_connection_options {
    void *user; // handed back with each output

    // The transport loses and reorders nothing, as with a WebSocket, so a packet can serve as a
    // baseline as soon as it is sent. The client must be told the same.
    bool reliable;

    // Frames are cut into packets of this many bytes, 64 to 65,536; 1,200. No packet is larger,
    // but for a farewell that names a scene and its server, and a large entity that a reliable
    // transport is trusted with in one piece.
    uint32_t packet_size;

    bool whole_view; // send all that is seen on every tick; for debugging and comparison

    // Whom the caller knows the client to be; see tl_player_log_in. A second login ends the first.
    // With no account the player is new, and cannot resume.
    uint64_t account;
    const char *name; // in place of the one that the client gives
} tl_connection_options;

// Returns a new connection, or zero. Its player joins on the tick after its greeting arrives; with
// no greeting in 10 seconds of ticks, it is dropped.
tl_connection tl_server_accept(tl_server *server, const tl_connection_options *options,
                               tl_error *error);

// Takes one packet from a client. If it is malformed, too large or one of a flood, the error says
// so, and the server drops the connection.
tl_status tl_server_receive(tl_server *server, tl_connection connection, tl_bytes packet,
                            tl_error *error);

// Ends a connection, if it is not ended. Its player leaves on the next tick.
void tl_server_disconnect(tl_server *server, tl_connection connection);

// Ends a connection whose transport was lost. Its player stays, and its events are kept, for as
// long as the options let its client resume the session over a new connection.
void tl_server_suspend(tl_server *server, tl_connection connection);

// The connection's player: zero until it has joined, and once the connection has ended.
tl_player tl_server_player(const tl_server *server, tl_connection connection);

// Runs leaves and joins, steps the world, and fills the outbox afresh. It fails only for want of
// memory. Clients who could not be served are then dropped, and the next tick may succeed.
tl_status tl_server_tick(tl_server *server, tl_error *error);

typedef struct tl_output {
    tl_connection connection;
    void *user;
    tl_bytes packet;     // to be sent as one message or datagram; or else
    const char *dropped; // the server has ended the connection, for this reason
    bool superseded;     // which is no failure: its player goes on over another connection
} tl_output;

// Takes the next output of the last tick, valid until the next tick. False when there is none.
// Outputs of a connection that the caller has since ended are skipped. Just before `dropped` comes
// a packet that tells the client why.
bool tl_server_next_output(tl_server *server, tl_output *output);

// Bytes and packets a second to all clients, over the last 5 seconds of ticks.
tl_rate tl_server_rate(const tl_server *server);

// Bytes and changes a second that one field of a kind would cost a viewer who saw every entity.
// A field that jitters stands out here. TL_FIELD_POSE stands for position and facing.
enum {
    TL_FIELD_POSE = -1
};
tl_rate tl_server_field_rate(const tl_server *server, int kind, int field);

// Bytes and messages a second that one event would cost a viewer who heard all that anyone did.
tl_rate tl_server_event_rate(const tl_server *server, int event);

TL_END_API

#endif
