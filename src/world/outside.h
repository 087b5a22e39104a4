// Requests and calls from the inside.
#ifndef TL_WORLD_OUTSIDE_H
#define TL_WORLD_OUTSIDE_H

#include "base/memory.h"
#include "base/pool.h"

#include <tellus/outside.h>

// A request that has not ended. It stays where it is in memory until then.
typedef struct tl_errand {
    tl_request_id id;
    uint64_t due;
    uint64_t digest; // of all that never changes
    tl_blob *message;
    char name[TL_MAX_NAME + 1];
    char to[TL_MAX_NAME + 1];

    // Like a waiting command, these are saved but not hashed: no rule has seen them.
    bool settled;
    tl_fate fate;
    tl_blob *reply;
} tl_errand;

typedef struct tl_visitor {
    uint64_t ticket;
    tl_blob *message; // and once it has run, its result or reason
    tl_status status;
    char name[TL_MAX_NAME + 1];
} tl_visitor;

// All zero is empty.
typedef struct tl_outside {
    tl_request_id last;
    TL_ARRAY(tl_errand *) errands; // by ascending id
    size_t errand_bytes;

    TL_ARRAY(tl_visitor) visitors; // those that the last tick ran, and then those that wait
    size_t answered;
    size_t visitor_bytes; // of those that wait
    tl_blob **answer;     // of the call whose rule is running, or NULL
} tl_outside;

const tl_errand *tl_errand_find(const tl_world *world, tl_request_id request); // or NULL

// Settles with one fate each request up to `last` that has none yet.
void tl_requests_abandon(tl_world *world, tl_request_id last, tl_fate fate);

// Runs the reply rule for each request that is settled or due, and then the calls.
void tl_outside_deliver(tl_world *world);

void tl_outside_destroy(tl_world *world);
uint64_t tl_outside_hash(const tl_world *world); // zero until a request is made

#endif
