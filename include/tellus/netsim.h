// A seeded, in-memory stand-in for one direction of a bad network. Times are in seconds.
#ifndef TELLUS_NETSIM_H
#define TELLUS_NETSIM_H

#include <tellus/base.h>

TL_BEGIN_API

typedef struct tl_netsim tl_netsim;

// All zero is a perfect link.
typedef struct tl_conditions {
    double delay;
    double jitter;      // up to this much more delay, which keeps the order of packets
    double loss;        // chance that a packet is lost
    double duplication; // chance that it arrives twice
    double reordering;  // chance that it is held back by up to 0.2 s, so that others overtake it
    double bandwidth;   // bytes a second; a packet that would queue for over 0.25 s is lost
} tl_conditions;

tl_netsim *tl_netsim_create(uint64_t seed, const tl_allocator *allocator, tl_error *error);
void tl_netsim_destroy(tl_netsim *netsim);

// Applies to packets sent from now on. TL_RANGE: a figure is negative, not finite, or no chance.
tl_status tl_netsim_set(tl_netsim *netsim, const tl_conditions *conditions, tl_error *error);

tl_status tl_netsim_send(tl_netsim *netsim, tl_bytes packet, double now, tl_error *error);

// Gives the next packet that has arrived by now, valid until the next call to this function.
bool tl_netsim_receive(tl_netsim *netsim, double now, tl_bytes *packet);

TL_END_API

#endif
