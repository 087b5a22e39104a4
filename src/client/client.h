// A client from the inside.
//
//   client.c     its life, and packets in and out
//   session.c    greeting, admission and farewell
//   route.c      scenes, and the servers that have them
//   messages.c   reliable messages from the server
//   commands.c   commands and inputs to it
//   sections.c   state, into the replica
//   roster.c     the commonest state, quickly
//   clock.c      what time it is: to draw, and to send for
//   moment.c     where entities are between ticks
//   view.c       what a game reads
#ifndef TL_CLIENT_CLIENT_H
#define TL_CLIENT_CLIENT_H

#include "client/clock.h"
#include "client/overlay.h"
#include "client/replica.h"
#include "client/tiles.h"
#include "link/channel.h"
#include "link/greeting.h"
#include "world/between.h"

// A rate, and how much of it is left to use. Up to a second's worth is saved up.
typedef struct tl_pace {
    double rate;
    double left;
} tl_pace;

// A command that has yet to be answered.
typedef struct tl_sending {
    uint64_t start; // in the channel
    double time;
    bool timed; // it is for a tick and could leave at once, so its arrival says what lead is needed
    bool held;  // an input, whose answer no one awaits
} tl_sending;

typedef struct tl_held_input {
    const tl_plan *plan; // NULL if there is none
    int command;
    tl_cell *row;
    uint64_t tick; // of the last input, held or not
} tl_held_input;

typedef struct tl_itinerary {
    char url[TL_MAX_REDIRECT_URL + 1]; // of the present transport; "" is where it first came in
    tl_server_list *fallbacks;         // or NULL, outside a cluster
    uint32_t guide;                    // which of those to ask for the way
    uint32_t hops;                     // redirects in a row
    bool redirected;                   // over the present transport
    bool astray;                       // a server that it was sent to has failed
    bool lost;                         // a transport has failed since it was last admitted
    double lost_at;
} tl_itinerary;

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
    double first_greeted_at, greeted_at;

    char scene[TL_MAX_GREETING_SCENE + 1];
    char scene_type[TL_MAX_GREETING_TYPE + 1];
    bool departed; // from that, with every answer that it will give
    tl_itinerary way;
    tl_wish wish;
    bool wish_granted;

    tl_receipts receipts;
    uint32_t packets_unacknowledged;
    size_t bytes_unacknowledged;
    tl_channel channel;
    int acks_to_repeat; // of the channel
    size_t max_command;
    uint32_t last_command;
    uint32_t earlier_commands; // in sessions before this, which numbers its own from 1
    tl_sending *sendings;      // a ring, or NULL
    uint32_t last_timed;       // the last command whose way to the server has been timed
    uint32_t last_run;         // on the server, as far as is known
    bool caught_up;            // the last packet left the replica just as that command did
    tl_held_input input;
    tl_writer message;
    tl_writer packet;
    tl_pace packet_pace;
    tl_pace byte_pace;
    double paced_at;

    tl_blob *shared;
    tl_overlay *overlay; // or NULL

    // Gets each piece of scenery, with the callbacks' context; or NULL. A piece at offset 0 begins
    // the next, which may be empty, and a welcome leaves none.
    void (*take_scenery)(void *context, uint32_t size, uint32_t offset, tl_bytes piece);

    double now; // as last handed in
    tl_clock clock;
    tl_client_stats stats;
};

tl_status tl_client_check_health(const tl_client *client, tl_error *error);

// Sessions. The first starts the link from nothing.
void tl_client_reset_link(tl_client *client);
bool tl_client_write_greeting(tl_client *client, double now); // false if none is due
tl_status tl_client_take_farewell(tl_client *client, tl_reader *reader, tl_error *error);
tl_status tl_client_take_admission(tl_client *client, tl_reader *reader, tl_error *error);

// Routes. The readers fail if what they read is malformed.
void tl_client_follow(tl_client *client, const tl_redirect *redirect);
void tl_client_choose_way(tl_client *client); // when a transport has ended
tl_status tl_client_read_fallbacks(tl_client *client, tl_reader *reader, tl_error *error);
void tl_client_read_departure(tl_client *client, tl_reader *reader);
void tl_client_tell_verdict(tl_client *client, const char *refusal);

// At a session's first welcome: asks again, unless the wish is `settled` and is owed its verdict.
tl_status tl_client_renew_wish(tl_client *client, bool *settled, tl_error *error);

// Messages. Taking stops after the first welcome, if so asked.
tl_status tl_client_say(tl_client *client, tl_client_message type, tl_error *error);
tl_status tl_client_take_messages(tl_client *client, bool until_ready, tl_error *error);
tl_writer *tl_client_begin_message(tl_client *client, tl_client_message type);
tl_status tl_client_post(tl_client *client, tl_error *error); // the one that was begun

// Commands.
uint64_t tl_client_command_limit(const tl_client *client);      // in the channel
void tl_client_time_commands(tl_client *client, uint64_t tick); // that a packet has acknowledged
void tl_client_let_go(tl_client *client);                       // of any held input

static inline tl_sending *tl_client_sending(const tl_client *client, uint64_t sequence) {
    return &client->sendings[sequence % TL_MAX_UNANSWERED_COMMANDS];
}

// Callbacks. Enters and changes are those listed from `first` on.
void tl_client_tell_news(tl_client *client, size_t first);
void tl_client_tell_answer(tl_client *client, const char *refusal, tl_value result);
void tl_client_empty_slot(tl_client *client, uint32_t slot, uint64_t tick);

// Before a schema is destroyed: has every entity leave, and gives up all else that rests on it.
void tl_client_drop_schema(tl_client *client, bool same_session);

// Poses, with no regard to guesses.
tl_pose tl_act_pose_at(const tl_schema *schema, const tl_act *act, double tick);
tl_pose tl_copy_pose_at(const tl_schema *schema, const tl_copy *copy, double tick);
const tl_act *tl_copy_act_at(const tl_copy *copy, double tick); // or NULL

#endif
