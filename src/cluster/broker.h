// One game's part of NATS JetStream: a connection, and four streams whose messages have keys. All
// that knows of libnats is behind this. docs/cluster.md lists the subjects.
//
// Any thread may call it. Each call is one attempt, of a second or so at most: TL_SYSTEM means
// that NATS did not do it, or did not say so, and that it may be tried again.
#ifndef TL_CLUSTER_BROKER_H
#define TL_CLUSTER_BROKER_H

#include "base/error.h"

enum {
    TL_MAX_CLUSTER_NAME = 48,
    TL_MAX_BROKER_KEY = 96,
};

typedef enum tl_stream {
    TL_SERVERS,   // a key-value bucket, whose keys expire
    TL_DIRECTORY, // another, whose keys last
    TL_WORLDS,
    TL_PARCELS,
    TL_STREAM_COUNT,
} tl_stream;

// All but the first two may be NULL or zero. They must outlive the broker, and no error quotes
// from a secret.
typedef struct tl_broker_options {
    const char *urls; // "nats://a:4222,tls://user:password@b"
    const char *name; // of the game's cluster
    const char *user, *password, *token;
    const char *credentials;       // a .creds file
    const char *authority;         // a file of certificates to trust
    const char *certificate, *key; // files, with which to prove who this is
    uint64_t replicas; // of streams that are made; zero is three, or one if NATS is no cluster
} tl_broker_options;

typedef struct tl_stored {
    uint64_t sequence; // in its stream
    uint64_t previous; // of one that was heard: the last with the same key, or zero
    const char *key;
    tl_bytes body;
    void *own;
} tl_stored;

typedef struct tl_broker tl_broker;

// Looks for mistakes, without connecting.
tl_status tl_broker_check_options(const tl_broker_options *options, tl_error *error);

// Once connected, it reconnects for ever. Any failure but TL_SYSTEM is for a person to mend.
tl_status tl_broker_open(tl_broker **broker, const tl_broker_options *options, tl_error *error);
void tl_broker_close(tl_broker *broker);

// Finds the streams. If any is missing it is made, or else the answer is TL_NOT_FOUND.
tl_status tl_broker_furnish(tl_broker *broker, bool may_make, tl_error *error);

// ---- Writing

tl_status tl_broker_put(tl_broker *broker, tl_stream stream, const char *key, tl_bytes body,
                        uint64_t *sequence, tl_error *error);

// Stores it only as the successor of the key's message at `*sequence`, or as its first if that is
// zero, and gives its own. TL_STALE: another came first. A repeat of an attempt that got through
// succeeds, and stores nothing, if it is still the key's last.
tl_status tl_broker_swap(tl_broker *broker, tl_stream stream, const char *key, tl_bytes body,
                         uint64_t *sequence, tl_error *error);

// Waits for nothing, and may be lost.
void tl_broker_post(tl_broker *broker, tl_stream stream, const char *key, tl_bytes body);

// These succeed if it has gone already. The second is not for a key that may be written again.
tl_status tl_broker_delete(tl_broker *broker, tl_stream stream, uint64_t sequence, tl_error *error);
tl_status tl_broker_delete_key(tl_broker *broker, tl_stream stream, const char *key,
                               tl_error *error);

// ---- Reading, from the leader. TL_NOT_FOUND: there is none. A message that is given must be
// freed.

tl_status tl_broker_get_last(tl_broker *broker, tl_stream stream, const char *pattern,
                             tl_stored *message, tl_error *error);
tl_status tl_broker_get(tl_broker *broker, tl_stream stream, uint64_t sequence, tl_stored *message,
                        tl_error *error);

// The first after a sequence.
tl_status tl_broker_get_next(tl_broker *broker, tl_stream stream, const char *pattern,
                             uint64_t after, tl_stored *message, tl_error *error);

// Any replica answers these, in half the time, and needs no leader to. It may be behind, and one of
// NATS 2.9 that has crashed may have other messages under the same sequences: so check what it
// says.
bool tl_broker_glance(tl_broker *broker, tl_stream stream, uint64_t sequence, tl_stored *message);
bool tl_broker_may_have_next(tl_broker *broker, tl_stream stream, const char *pattern,
                             uint64_t after);

void tl_stored_free(tl_stored *message);

// Has `hear` called, on a thread of the stream's own and until the broker is closed, as messages
// are stored. Some may be missed. Once for each stream but the worlds', and before any mending.
typedef void tl_hearer(void *context, const tl_stored *message);
tl_status tl_broker_listen(tl_broker *broker, tl_stream stream, const char *pattern,
                           tl_hearer *hear, void *context, tl_error *error);

// ---- Trouble

// TL_OK, or why there is no connection, or why a stream's last attempt has just failed.
tl_status tl_broker_check(tl_broker *broker, tl_stream stream, tl_error *error);

// For how many nanoseconds the attempts on a stream have all failed.
uint64_t tl_broker_outage(tl_broker *broker, tl_stream stream);

// libnats gives up if its credentials are refused twice. Call this now and then, on one thread.
void tl_broker_mend(tl_broker *broker);

#endif
