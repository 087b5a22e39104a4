// The real clients of `tellus bench sockets`, in the partner's process. They join as guests, and
// then only acknowledge; a sample also decode what they are sent. Each one's name is its number,
// and it expects the wanderer of that number as its avatar.
#ifndef TL_CLI_BENCH_PLAYERS_H
#define TL_CLI_BENCH_PLAYERS_H

#include "cli/wander.h"
#include "native/url.h"

#include <stdatomic.h>

typedef struct tl_players_plan {
    const tl_wander_case *spec; // which the server steps once for each tick
    tl_address server;
    bool udp;
    uint32_t residents; // who join first, a few at a time
    uint32_t newcomers; // who all ask to join within a second, when the board says so
} tl_players_plan;

// Packets of the protocol, without the transport's headers.
typedef struct tl_flow {
    uint64_t packets;
    uint64_t bytes;
} tl_flow;

typedef struct tl_traffic {
    tl_flow down;
    tl_flow up;
} tl_traffic;

typedef struct tl_players_report {
    tl_traffic traffic;      // of the residents, over the steady ticks
    uint64_t frames;         // the counted ticks of which a resident was told, summed over them
    uint64_t frames_checked; // of those, against the workload
    uint64_t digests_checked;
    uint64_t mismatches;  // of either
    double surge_seconds; // until the last newcomer had its first frame
} tl_players_report;

// Each tick is zero until the server has set it, which it does ahead of time.
typedef struct tl_players_board {
    _Atomic uint64_t first_tick; // that is counted
    _Atomic uint64_t surge_tick; // the first that is not steady
    _Atomic uint64_t end_tick;   // the first that is not counted

    _Atomic uint32_t playing;
    atomic_bool over;         // the server may stop
    tl_players_report report; // complete once the process has ended
} tl_players_board;

// A tl_partner_work. It fails if any client is cut off, and else ends when all have seen
// `end_tick`.
tl_status tl_players_play(const void *plan, void *board, tl_error *error);

#endif
