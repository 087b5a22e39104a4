// A second process for a benchmark, to play the far end of its sockets. For as long as it lasts,
// each of the two is pinned to a core of its own, if there are two and the system can pin.
#ifndef TL_CLI_BENCH_PARTNER_H
#define TL_CLI_BENCH_PARTNER_H

#include <tellus/base.h>

typedef struct tl_partner tl_partner;

// All that it does. `board` is the only memory that the two have in common.
typedef tl_status tl_partner_work(const void *context, void *board, tl_error *error);

// Call it while this process has one thread. The board starts as `board_size` zeros.
tl_partner *tl_partner_start(tl_partner_work *work, const void *context, size_t board_size,
                             tl_error *error);

// Kills it if it has not ended. It may be NULL.
void tl_partner_destroy(tl_partner *partner);

void *tl_partner_board(const tl_partner *partner);

bool tl_partner_has_ended(tl_partner *partner);

// Waits for it to end, and gives the outcome of its work.
tl_status tl_partner_wait(tl_partner *partner, tl_error *error);

#endif
