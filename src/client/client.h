// A client from the inside.
#ifndef TL_CLIENT_CLIENT_H
#define TL_CLIENT_CLIENT_H

#include "client/replica.h"
#include "link/channel.h"

// A rate, and how much of it is left to use. Up to a second's worth is saved up.
typedef struct tl_pace {
    double rate;
    double left;
} tl_pace;

struct tl_client {
    tl_client_options options;
    tl_error failure;
    tl_schema *schema;
    tl_replica replica;
    tl_entity avatar;
    char plane[TL_MAX_NAME + 1];

    tl_receipts receipts;
    uint32_t packets_unacknowledged;
    size_t bytes_unacknowledged;
    tl_channel channel;
    uint32_t last_command;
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

// Takes note that a packet of this tick has arrived now.
void tl_client_observe_clock(tl_client *client, uint64_t tick, double now);

#endif
