// The outside: whatever is neither the world nor a player, such as a web service or a backend.
// Rules make requests of it, and it makes calls on the rules. Messages are bytes, which mean what
// the game and its host agree. The world does no I/O: its host carries them, and what comes in
// waits for the next tick. There it runs after the commands: replies by request, then calls.
#ifndef TELLUS_OUTSIDE_H
#define TELLUS_OUTSIDE_H

#include <tellus/data.h>

TL_BEGIN_API

enum {
    TL_MAX_OUTSIDE_MESSAGE = 1 << 21, // bytes
    TL_MAX_OUTSIDE_WAITING = 4096,    // requests that have not ended, and as many calls
    TL_MAX_OUTSIDE_BYTES = 1 << 26,   // in the messages of those requests, and of those calls
};

// ---- Requests. Like a timer, one is a handler's name and plain data, so it is state like any
// other, and is undone with the rule that made it. Each ends in exactly one call of the reply rule.

typedef uint64_t tl_request_id; // zero is none; they ascend, and are never reused

typedef struct tl_request_options {
    const char *name; // tells the reply rule what to do
    const char *to;   // a name that tells the host whom to ask
    tl_bytes message;
    uint32_t timeout; // ticks until the world gives it up by itself, at least 1
    tl_datum data;    // a table or pairs, which are copied; or none
} tl_request_options;

// These numbers are in files.
typedef enum tl_fate {
    TL_FATE_REPLIED,

    // It may have been carried out all the same.
    TL_FATE_TIMEOUT,
    TL_FATE_TOO_LARGE, // the reply was
    TL_FATE_BROKEN,    // the connection was lost, or the reply made no sense
    TL_FATE_RESTARTED, // the host stopped before there was a reply

    // It was not sent.
    TL_FATE_UNREACHABLE,
    TL_FATE_OFFLINE, // this host sends nothing
} tl_fate;

// In lower case, such as "too_large". The string is static.
const char *tl_fate_name(tl_fate fate);

// What the reply rule is told. The request exists until the rule returns.
struct tl_reply {
    tl_request_id request;
    const char *name;
    const char *to;
    tl_fate fate;
    tl_bytes message; // the reply; or else nothing, or words on what went wrong
};

// Returns the request, or zero. One that is made in a predicted world goes nowhere.
tl_request_id tl_request_start(tl_world *world, const tl_request_options *options, tl_error *error);

// The request's own table, or zero.
tl_data tl_request_data(tl_world *world, tl_request_id request, tl_error *error);

// ---- Calls

// What the call rule is told.
struct tl_call {
    const char *name;
    tl_bytes message;
};

// Within the call rule, gives the caller a result. The last counts, and none does if the rule
// fails.
tl_status tl_call_answer(tl_world *world, tl_bytes result, tl_error *error);

// ---- For the host, between ticks. One that keeps its world lets neither a request nor a result
// leave until the tick that made it has been kept.

// It borrows from the world until the next tick.
typedef struct tl_open_request {
    tl_request_id request;
    const char *name;
    const char *to;
    tl_bytes message;
    uint64_t due; // the tick on which it times out
    bool settled; // its fate is known, and waits for the next tick
} tl_open_request;

// Finds the first request that is later than `after`, and has not ended.
bool tl_request_next(const tl_world *world, tl_request_id after, tl_open_request *found);

// Gives a request its fate. TL_STALE: it has one already, or has ended.
tl_status tl_request_settle(tl_world *world, tl_request_id request, tl_fate fate, tl_bytes message,
                            tl_error *error);

// Queues a call. The ticket is the caller's own, and no state: it comes back with the result.
// TL_FULL: too many are waiting.
tl_status tl_world_call(tl_world *world, const tl_call *call, uint64_t ticket, tl_error *error);

typedef struct tl_call_result {
    uint64_t ticket;
    tl_status status; // that the rule returned
    tl_bytes message; // its answer if that is TL_OK, and else its reason; until the next tick
} tl_call_result;

// Gives each call that the last tick ran, counting from zero, and then false.
bool tl_world_call_result(const tl_world *world, size_t index, tl_call_result *result);

TL_END_API

#endif
