// The least that a server could spend on some traffic: a bare loop that sends packets, receives the
// answers and, over UDP, encrypts. It has one thread, and wakes once a tick.
#ifndef TL_CLI_BENCH_FLOOR_H
#define TL_CLI_BENCH_FLOOR_H

#include <tellus/base.h>

typedef struct tl_floor_load {
    bool udp;
    uint32_t peers;
    int tick_rate;
    uint32_t packets; // a tick, to all peers in turn
    size_t packet_size;
    double answers; // to each packet, at most 1
    size_t answer_size;
} tl_floor_load;

// Gives the mean CPU time of a tick. The peers are in a partner's process, on loopback.
tl_status tl_bench_floor(const tl_floor_load *load, uint64_t ticks, double *seconds,
                         tl_error *error);

#endif
