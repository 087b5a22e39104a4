// What the files of the broker share.
#ifndef TL_CLUSTER_BROKER_PARTS_H
#define TL_CLUSTER_BROKER_PARTS_H

#include "cluster/broker.h"

#include <nats/nats.h>
#include <stdatomic.h>
#include <uv.h>

enum {
    TL_NATS_TIMEOUT = 1000, // milliseconds
    TL_MAX_SUBJECT = 256,
};

typedef struct tl_stream_state {
    char name[TL_MAX_CLUSTER_NAME + 32];
    char prefix[TL_MAX_CLUSTER_NAME + 32]; // of its subjects, with the dot
    char echo[TL_MAX_CLUSTER_NAME + 32];   // likewise, of where NATS repeats what it has stored

    char pattern[TL_MAX_BROKER_KEY];
    tl_hearer *hear;
    void *context;

    // Under the broker's lock. Both times are zero while all is well.
    uint64_t first_failure, last_failure;
    tl_error failure;
} tl_stream_state;

// One connection of libnats's, which outlasts any number of sockets.
typedef struct tl_wire {
    natsConnection *connection;
    jsCtx *jet;
    natsSubscription *subscriptions[TL_STREAM_COUNT];
} tl_wire;

struct tl_broker {
    tl_broker_options options;
    char hosts[100]; // for messages
    natsOptions *settings;
    tl_stream_state streams[TL_STREAM_COUNT];

    uv_rwlock_t wire_lock; // written only to replace it
    tl_wire wire;
    atomic_bool connected;
    _Atomic uint64_t shun_replicas_until;

    uv_mutex_t lock;
    uv_cond_t quiet;
    int owed;          // last calls from libnats's threads
    char refusal[100]; // the last that a server sent on this socket
};

// Fills in the settings and the hosts, from the options.
tl_status tl_broker_configure(tl_broker *broker, tl_error *error);

// Every attempt lies between these, unless the first fails. The second turns libnats's answer
// into ours, and takes note of trouble.
tl_status tl_broker_begin(tl_broker *broker, tl_stream stream, tl_error *error);
tl_status tl_broker_end(tl_broker *broker, tl_stream stream, natsStatus status, jsErrCode code,
                        tl_error *error);

// libnats's words for this thread's last failure.
const char *tl_nats_explain(natsStatus status);

// Of a message that was passed on by the server, with its sequence in a header.
uint64_t tl_nats_header_number(natsMsg *message, const char *name);

#endif
