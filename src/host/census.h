// Counts things for each address, and in all. One IPv6 network of 64 bits is one address, since
// that is what a home is given.
#ifndef TL_HOST_CENSUS_H
#define TL_HOST_CENSUS_H

#include "base/table.h"
#include "link/netcode_token.h"

// All zero is an empty census.
typedef struct tl_census {
    uint32_t total;
    tl_table counts;
    uint8_t secret[16]; // so that no sender can choose its bucket
} tl_census;

uint32_t tl_census_of(const tl_census *census, const tl_endpoint *address);

// False when memory runs out.
bool tl_census_add(tl_census *census, const tl_endpoint *address);

// Takes back one that was added.
void tl_census_remove(tl_census *census, const tl_endpoint *address);

// Empties it, and frees its memory.
void tl_census_clear(tl_census *census);

#endif
