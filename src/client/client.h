// A client from the inside.
//
//   client.c     its life, and packets in and out
//   session.c    greeting, admission and farewell
//   messages.c   reliable messages, commands among them
//   sections.c   state, into the replica
//   moment.c     where entities are between ticks
//   view.c       what a game reads
#ifndef TL_CLIENT_CLIENT_H
#define TL_CLIENT_CLIENT_H

#include "client/replica.h"
#include "client/tiles.h"
#include "link/channel.h"
#include "link/greeting.h"

// A rate, and how much of it is left to use. Up to a second's worth is saved up.
typedef struct tl_pace {
    double rate;
    double left;
} tl_pace;

struct tl_client {
    tl_client_options options;
    tl_error failure;
    bool heard_farewell; // which is that failure
    tl_ending ending;    // as it said
    tl_schema *schema;
    tl_replica replica;
    tl_entity avatar;
    char plane[TL_MAX_NAME + 1];
    tl_tile_log tiles;

    tl_greeting greeting; // with the session, once there is one
    bool admitted;        // over the present transport
    bool greeted;
    double greeted_at;

    tl_receipts receipts;
    uint32_t packets_unacknowledged;
    size_t bytes_unacknowledged;
    tl_channel channel;
    int acks_to_repeat; // of the channel
    size_t max_command;
    uint32_t last_command;
    uint32_t earlier_commands; // in sessions before this, which numbers its own from 1
    uint64_t *command_starts;  // in the channel, of those unanswered; a ring, or NULL
    tl_writer message;
    tl_writer packet;
    tl_pace packet_pace;
    tl_pace byte_pace;
    double paced_at;

    double now; // as last handed in
    bool has_clock;
    double clock_offset; // the server's tick, less `now` in ticks
    tl_client_stats stats;
};

tl_status tl_client_check_health(const tl_client *client, tl_error *error);

// Sessions. The first starts the link from nothing.
void tl_client_reset_link(tl_client *client);
bool tl_client_write_greeting(tl_client *client, double now); // false if none is due
tl_status tl_client_take_admission(tl_client *client, tl_reader *reader, tl_error *error);

// Messages. Taking stops after the first welcome, if so asked.
tl_status tl_client_say(tl_client *client, tl_client_message type, tl_error *error);
tl_status tl_client_take_messages(tl_client *client, bool until_ready, tl_error *error);
uint64_t tl_client_command_limit(const tl_client *client); // in the channel

// Callbacks. Enters and changes are those listed from `first` on.
void tl_client_tell_news(const tl_client *client, size_t first);
void tl_client_tell_answer(tl_client *client, const char *refusal, tl_value result);
void tl_client_empty_slot(tl_client *client, uint32_t slot, uint64_t tick);
void tl_client_empty_all(tl_client *client, bool same_session);

// Takes note that a packet of this tick has arrived now.
void tl_client_observe_clock(tl_client *client, uint64_t tick, double now);

#endif
