// A server and its clients in one process, joined by a perfect or a simulated link.
#ifndef TL_CLI_BENCH_RIG_H
#define TL_CLI_BENCH_RIG_H

#include <tellus/client.h>
#include <tellus/server.h>

typedef struct tl_rig tl_rig;

typedef struct tl_rig_options {
    double rtt; // seconds
    double loss;
    int threads; // zero is one
    bool portable;
    bool whole_view;
} tl_rig_options;

// Connects `viewers` clients and returns once each has a player. The world must outlive the rig.
tl_rig *tl_rig_create(tl_world *world, uint32_t viewers, const tl_rig_options *options,
                      tl_error *error);
void tl_rig_destroy(tl_rig *rig);

tl_player tl_rig_player(const tl_rig *rig, uint32_t index);

// A sample of the clients decode what they are sent. For the others this is NULL.
const tl_client *tl_rig_replica(const tl_rig *rig, uint32_t index);

// True if a tick leaves every replica up to date.
bool tl_rig_is_perfect(const tl_rig *rig);

// The CPU time of a server that has one thread, or else the time of day.
double tl_rig_seconds(const tl_rig *rig);

// A hash of every packet so far, and of whom it was for.
uint64_t tl_rig_transcript(const tl_rig *rig);

typedef struct tl_tick_cost {
    double seconds; // in the server, by the rig's clock
    uint64_t bytes; // handed to the transport
} tl_tick_cost;

// One tick: the server's frames go out, the clients answer, and the server takes the answers.
tl_status tl_rig_tick(tl_rig *rig, tl_tick_cost *cost, tl_error *error);

// Ticks with no loss for long enough to bring every replica of a still world up to date.
tl_status tl_rig_settle(tl_rig *rig, tl_error *error);

// The counts of digests and of mismatches, summed over the replicas.
tl_client_stats tl_rig_stats(const tl_rig *rig);

double tl_median(double *values, size_t count); // which it sorts

#endif
