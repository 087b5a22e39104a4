// A packet waits its turn on a line of limited bandwidth, may be lost, and is then given a time of
// arrival. Packets in flight are kept in a binary heap by that time.
#include <tellus/netsim.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/pool.h"
#include "base/random.h"

#include <float.h>
#include <math.h>

#define LONGEST_QUEUE 0.25
#define LONGEST_HOLD 0.2

// Keeps a delay of whole ticks from slipping a tick through the rounding of a sum.
#define ROUNDING 1e-9

typedef struct flight {
    double arrival;
    uint64_t order; // of sending, which breaks ties
    tl_blob *packet;
} flight;

struct tl_netsim {
    tl_pool pool;
    tl_random random;
    tl_conditions conditions;
    TL_ARRAY(flight) flights;
    uint64_t launched;
    double busy_until;   // when the line will have carried all that it has been given
    double last_arrival; // of packets that are not held back
    tl_blob *delivered;
};

tl_netsim *tl_netsim_create(uint64_t seed, const tl_allocator *allocator, tl_error *error) {
    tl_netsim *netsim = tl_allocate(allocator, 1, sizeof *netsim);
    if (netsim == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    if (allocator != NULL) {
        netsim->pool.allocator = *allocator;
    }
    netsim->random.state = tl_hash_word(0, seed);
    netsim->busy_until = -DBL_MAX;
    netsim->last_arrival = -DBL_MAX;
    return netsim;
}

void tl_netsim_destroy(tl_netsim *netsim) {
    if (netsim == NULL) {
        return;
    }
    for (size_t i = 0; i < netsim->flights.count; i++) {
        tl_blob_release(&netsim->pool, netsim->flights.items[i].packet);
    }
    tl_blob_release(&netsim->pool, netsim->delivered);
    tl_pool_free(&netsim->pool);
    tl_free(&netsim->pool.allocator, netsim->flights.items);
    tl_free(&netsim->pool.allocator, netsim);
}

static tl_status check_amount(const char *name, double value, tl_error *error) {
    if (isfinite(value) && value >= 0) {
        return TL_OK;
    }
    return TL_FAIL(error, TL_RANGE, "%s is %g, and must be finite and not negative", name, value);
}

static tl_status check_chance(const char *name, double value, tl_error *error) {
    if (value >= 0 && value <= 1) {
        return TL_OK;
    }
    return TL_FAIL(error, TL_RANGE, "%s is %g, and must be a chance from 0 to 1", name, value);
}

tl_status tl_netsim_set(tl_netsim *netsim, const tl_conditions *conditions, tl_error *error) {
    tl_conditions chosen = conditions != NULL ? *conditions : (tl_conditions){0};
    TL_TRY(check_amount("delay", chosen.delay, error));
    TL_TRY(check_amount("jitter", chosen.jitter, error));
    TL_TRY(check_amount("bandwidth", chosen.bandwidth, error));
    TL_TRY(check_chance("loss", chosen.loss, error));
    TL_TRY(check_chance("duplication", chosen.duplication, error));
    TL_TRY(check_chance("reordering", chosen.reordering, error));
    netsim->conditions = chosen;
    return TL_OK;
}

static bool arrives_before(const flight *a, const flight *b) {
    return a->arrival != b->arrival ? a->arrival < b->arrival : a->order < b->order;
}

static void push_flight(tl_netsim *netsim, flight added) {
    flight *heap = netsim->flights.items;
    size_t at = netsim->flights.count++;
    while (at > 0 && arrives_before(&added, &heap[(at - 1) / 2])) {
        heap[at] = heap[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    heap[at] = added;
}

static flight pop_flight(tl_netsim *netsim) {
    flight *heap = netsim->flights.items;
    flight first = heap[0];
    size_t count = --netsim->flights.count;
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        if (child + 1 < count && arrives_before(&heap[child + 1], &heap[child])) {
            child++;
        }
        if (!arrives_before(&heap[child], &heap[count])) {
            break;
        }
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = heap[count];
    return first;
}

static bool happens(tl_netsim *netsim, double chance) {
    return tl_random_unit(&netsim->random) < chance;
}

static void launch(tl_netsim *netsim, tl_blob *packet, double departure) {
    const tl_conditions *conditions = &netsim->conditions;
    double delay = conditions->delay + conditions->jitter * tl_random_unit(&netsim->random);
    netsim->last_arrival = TL_MAX(netsim->last_arrival, departure + delay);
    double arrival = netsim->last_arrival;
    if (happens(netsim, conditions->reordering)) {
        arrival += LONGEST_HOLD * tl_random_unit(&netsim->random);
    }
    push_flight(netsim, (flight){arrival, netsim->launched++, tl_blob_retain(packet)});
}

static void carry(tl_netsim *netsim, tl_blob *packet, double now) {
    const tl_conditions *conditions = &netsim->conditions;
    double departure = now;
    if (conditions->bandwidth > 0) {
        if (netsim->busy_until > now + LONGEST_QUEUE + ROUNDING) {
            return;
        }
        departure = TL_MAX(now, netsim->busy_until) + packet->size / conditions->bandwidth;
        netsim->busy_until = departure;
    }
    if (happens(netsim, conditions->loss)) {
        return;
    }
    launch(netsim, packet, departure);
    if (happens(netsim, conditions->duplication)) {
        launch(netsim, packet, departure);
    }
}

tl_status tl_netsim_send(tl_netsim *netsim, tl_bytes packet, double now, tl_error *error) {
    if (!isfinite(now)) {
        return TL_FAIL(error, TL_RANGE, "the time is %g, and must be finite", now);
    }
    if (!TL_RESERVE(&netsim->pool.allocator, &netsim->flights, netsim->flights.count + 2)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_blob *copy = tl_blob_create(&netsim->pool, packet.data, packet.size);
    if (copy == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    carry(netsim, copy, now);
    tl_blob_release(&netsim->pool, copy);
    return TL_OK;
}

bool tl_netsim_receive(tl_netsim *netsim, double now, tl_bytes *packet) {
    tl_blob_release(&netsim->pool, netsim->delivered);
    netsim->delivered = NULL;
    bool arrived = netsim->flights.count > 0 && netsim->flights.items[0].arrival <= now + ROUNDING;
    if (arrived) {
        netsim->delivered = pop_flight(netsim).packet;
        *packet = tl_blob_bytes(netsim->delivered);
    }
    return arrived;
}
