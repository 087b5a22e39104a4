// The server's side of replication. It takes packets from clients, steps a world, and leaves
// packets for them in an outbox. Sockets and the clock are the caller's.
#ifndef TELLUS_SERVER_H
#define TELLUS_SERVER_H

#include <tellus/meter.h>
#include <tellus/world.h>

TL_BEGIN_API

enum {
    TL_MAX_CLIENT_PACKET = 160 * 1024,  // bytes; room for the largest command
    TL_MAX_SERVER_PACKET = 1100 * 1024, // bytes; room for the largest schema
    TL_MAX_VIEW = 1 << 20,              // entities that one client can hold
};

typedef struct tl_server tl_server;
typedef uint64_t tl_connection; // zero is none; never reused

typedef struct tl_server_options {
    uint32_t max_connections;    // 16,384
    uint32_t packets_per_second; // from one client, in bursts of twice this; 1,000
    uint32_t bytes_per_second;   // likewise; 256 KiB
    bool portable;               // use no vector instructions; the bytes sent are the same
} tl_server_options;

// A world has at most one server, and must outlive it. Memory comes from the world's allocator.
tl_server *tl_server_create(tl_world *world, const tl_server_options *options, tl_error *error);

// Its players stay in the world: stopping is no leave.
void tl_server_destroy(tl_server *server);

typedef struct tl_connection_options {
    void *user; // handed back with each output

    // The transport loses and reorders nothing, as with a WebSocket, so a packet can serve as a
    // baseline as soon as it is sent. The client must be told the same.
    bool reliable;

    // Frames are cut into packets of this many bytes, 64 to 65,536; 1,200. Only a single entity or
    // message that is larger makes a larger packet.
    uint32_t packet_size;

    bool whole_view; // send all that is seen on every tick; for debugging and comparison
} tl_connection_options;

// Returns a new connection, or zero. Its player joins on the tick after its greeting arrives; with
// no greeting in 10 seconds of ticks, it is dropped.
tl_connection tl_server_accept(tl_server *server, const tl_connection_options *options,
                               tl_error *error);

// Takes one packet from a client. If it is malformed, too large or one of a flood, the connection
// is ended as by tl_server_disconnect, and the error says why.
tl_status tl_server_receive(tl_server *server, tl_connection connection, tl_bytes packet,
                            tl_error *error);

// Ends a connection, if it is not ended. Its player leaves on the next tick.
void tl_server_disconnect(tl_server *server, tl_connection connection);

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
} tl_output;

// Takes the next output of the last tick, valid until the next tick. False when there is none.
// Outputs of a connection that the caller has since ended are skipped.
bool tl_server_next_output(tl_server *server, tl_output *output);

// Bytes and packets a second to all clients, over the last 5 seconds of ticks.
tl_rate tl_server_rate(const tl_server *server);

// Bytes and changes a second that one field of a kind would cost a viewer who saw every entity.
// A field that jitters stands out here. TL_FIELD_POSE stands for position and facing.
enum {
    TL_FIELD_POSE = -1
};
tl_rate tl_server_field_rate(const tl_server *server, int kind, int field);

TL_END_API

#endif
