// The benchmarks of `tellus bench`. Their `error` may not be NULL.
#ifndef TL_CLI_BENCH_H
#define TL_CLI_BENCH_H

#include "cli/bench_players.h"
#include "cli/bench_rig.h"
#include "cli/trace.h"
#include "cli/wander.h"

typedef struct tl_bench_result {
    uint64_t ticks; // that were counted
    uint64_t bytes;
    uint64_t digests_checked;
    uint64_t mismatches;

    // Of wander only.
    uint32_t checksum;
    uint64_t transcript; // a hash of all that the server sent
    uint64_t updates;
    double tick_seconds; // the median
} tl_bench_result;

tl_status tl_bench_wander(const tl_wander_case *spec, uint64_t ticks, const tl_rig_options *options,
                          tl_bench_result *result, tl_error *error);

// Plays at most `ticks` ticks.
tl_status tl_bench_trace(const tl_trace *trace, uint64_t ticks, const tl_rig_options *options,
                         tl_bench_result *result, tl_error *error);

typedef struct tl_sockets_trial {
    const tl_wander_case *spec;
    bool udp;
    uint32_t clients;
    uint32_t surge; // more, who ask to join within a second after the steady ticks
    uint64_t ticks; // that are steady
} tl_sockets_trial;

// Of some ticks, in seconds.
typedef struct tl_spread {
    double mean, median, p99, most;
} tl_spread;

tl_spread tl_spread_of(double *values, size_t count); // which it sorts

typedef struct tl_sockets_costs {
    // Of CPU time.
    tl_spread whole;  // of the server's process, with every thread and the kernel's work for it
    tl_spread world;  // of that, in the workload and its field writes
    tl_spread frames; // and in tl_server_tick
    tl_spread surge_whole;
    double floor_seconds; // of a bare loop with the same packets

    // By the clock, from when a tick was due.
    tl_spread sent; // until the system had its last packet
    tl_spread surge_sent;
    tl_spread surge_late; // until it began

    uint64_t missed_frames; // ticks of which one of the first clients was not told
    tl_players_report clients;
} tl_sockets_costs;

// It forks, so call it while this process has one thread.
tl_status tl_bench_sockets(const tl_sockets_trial *trial, tl_sockets_costs *costs, tl_error *error);

typedef struct tl_scenes_trial {
    uint32_t scenes;
    uint64_t ticks; // of each
    int threads;
    double rtt, loss;
} tl_scenes_trial;

// Summed over the scenes.
typedef struct tl_scenes_costs {
    uint64_t players; // who in the end held all of their match
    uint64_t ticks, skipped;
    tl_spread lateness;                    // by the clock, from when a tick was due until it began
    double server_seconds, client_seconds; // of CPU time
    uint64_t moves;                        // that clients were told of
    uint64_t bytes;
    uint64_t digests_checked;
    uint64_t mismatches;
    int threads;
} tl_scenes_costs;

tl_status tl_bench_scenes(const tl_scenes_trial *trial, tl_scenes_costs *costs, tl_error *error);

typedef struct tl_factory_costs {
    uint64_t structures; // machines and arms
    uint64_t working;    // of those, in the last ten seconds
    uint64_t belts;
    uint64_t items; // on belts
    double circuits_per_second;

    // Of CPU time. All but the last are means, the first two of their middle rounds.
    double tick_seconds;
    double plain_tick_seconds;
    double watched_tick_seconds; // with the server and its viewers
    double longest_tick_seconds; // of those

    // Of one viewer. All but the last are means.
    double bytes_per_second;
    double belt_bytes_per_second;
    double moving_items;
    double worst_bytes_per_item;

    uint64_t digests_checked;
    uint64_t mismatches;
} tl_factory_costs;

tl_status tl_bench_factory(uint32_t structures, uint64_t ticks, const tl_rig_options *options,
                           tl_factory_costs *costs, tl_error *error);

typedef struct tl_command_costs {
    uint64_t commands;
    int64_t checksum;
    double seconds;       // of CPU time, in a game
    double plain_seconds; // on plain Lua tables
} tl_command_costs;

// Fails if the two ways end with different numbers.
tl_status tl_bench_commands(uint64_t ticks, tl_command_costs *costs, tl_error *error);

// In seconds. The first is what a player would notice; the second, of the calling thread alone, is
// hardly changed by what else the machine is doing.
typedef struct tl_timing {
    double clock;
    double processor;
} tl_timing;

typedef struct tl_saving_costs {
    tl_timing pause;           // the keeper's longest part of a tick, while a snapshot is taken
    tl_timing mean_tick[2];    // before that, and meanwhile
    tl_timing longest_tick[2]; // likewise
    tl_timing stop;
    tl_timing restart;  // until its first tick is kept, after a clean stop
    tl_timing recovery; // likewise, with all of the ticks to replay
    double snapshot_seconds;
    uint64_t snapshot_bytes;
} tl_saving_costs;

// Plays some ticks in real time, and then as many more as a snapshot takes.
tl_status tl_bench_saving(uint32_t entities, uint64_t ticks, tl_saving_costs *costs,
                          tl_error *error);

typedef struct tl_replay_costs {
    uint64_t commands;
    uint64_t verified; // hashes
    double played_seconds;
    tl_timing replay;
} tl_replay_costs;

// Records a hundred bots in the game of a folder. Fails if the replay differs.
tl_status tl_bench_replay(const char *game, uint64_t ticks, tl_replay_costs *costs,
                          tl_error *error);

#endif
