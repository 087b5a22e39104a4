// The command queue: the one door from other threads into a scene. Every function but destroy is
// safe from any thread, though only one thread at a time may drain.
#ifndef TELLUS_QUEUE_H
#define TELLUS_QUEUE_H

#include <tellus/base.h>

TL_BEGIN_API

typedef struct tl_queue tl_queue;

typedef struct tl_command {
    uint64_t entity;
    uint16_t number;
    uint32_t sequence;
    tl_bytes payload;
} tl_command;

typedef struct tl_queue_options {
    uint32_t depth;         // commands that one entity may have waiting; 256
    uint32_t max_payload;   // bytes; 64 KiB
    tl_allocator allocator; // called by one thread at a time
} tl_queue_options;

tl_queue *tl_queue_create(const tl_queue_options *options, tl_error *error);
void tl_queue_destroy(tl_queue *queue);

// Accepts a command whose sequence number exceeds the last accepted for its entity, at first 0.
// TL_STALE: it does not, and is dropped and counted. TL_FULL: the entity has `depth` waiting, and
// the number is not used up. TL_RANGE: the payload is too large.
tl_status tl_queue_submit(tl_queue *queue, const tl_command *command, tl_error *error);

// The queue's own memory, payloads included, valid until the next drain.
typedef struct tl_batch {
    const tl_command *commands;
    size_t count;
} tl_batch;

// Takes at most `budget` commands (0: all), by ascending entity and then in order of sequence.
tl_status tl_queue_drain(tl_queue *queue, size_t budget, tl_batch *batch, tl_error *error);

// The same order, but picked one from each entity in turn, starting after the last one picked by
// the previous fair drain, so that no entity starves under a budget.
tl_status tl_queue_drain_fair(tl_queue *queue, size_t budget, tl_batch *batch, tl_error *error);

// Discards an entity's waiting commands and its last sequence number, and frees its memory.
void tl_queue_forget(tl_queue *queue, uint64_t entity);

typedef struct tl_queue_stats {
    uint64_t pending;
    uint64_t executed; // drained, over the queue's life
    uint64_t dropped;  // stale, over the queue's life
} tl_queue_stats;

tl_queue_stats tl_queue_get_stats(tl_queue *queue);

TL_END_API

#endif
