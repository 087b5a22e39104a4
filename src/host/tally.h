// Counts things for each address, and in all. One IPv6 network of 64 bits is one address, since
// that is what a home is given.
#ifndef TL_HOST_TALLY_H
#define TL_HOST_TALLY_H

#include "base/table.h"
#include "link/netcode_token.h"

// All zero is an empty tally.
typedef struct tl_tally {
    uint32_t total;
    tl_table counts;
    uint8_t secret[16]; // so that no sender can choose its bucket
} tl_tally;

uint32_t tl_tally_of(const tl_tally *tally, const tl_endpoint *address);

// False when memory runs out.
bool tl_tally_add(tl_tally *tally, const tl_endpoint *address);

// Takes back one that was added.
void tl_tally_remove(tl_tally *tally, const tl_endpoint *address);

// Empties it, and frees its memory.
void tl_tally_clear(tl_tally *tally);

#endif
