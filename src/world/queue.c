// Each entity has a chain of waiting commands. The entities whose chains are not empty are also
// listed in `turns`, so that a drain never looks at the idle ones.
#include "world/queue.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/pool.h"
#include "base/sort.h"
#include "base/table.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

enum {
    DEFAULT_DEPTH = 256,
    DEFAULT_MAX_PAYLOAD = 64 * 1024,
    LARGEST_MAX_PAYLOAD = 64 * 1024 * 1024,
};

typedef struct entry {
    struct entry *next;
    uint32_t size;
    uint32_t sequence;
    uint16_t number;
    uint8_t payload[];
} entry;

typedef struct chain {
    uint64_t entity;
    entry *first;
    entry *last;
    uint32_t count;
    uint32_t sequence; // the last accepted
    uint32_t turn;     // its place in `turns`, while `count` is above zero
} chain;

typedef struct turn {
    uint64_t entity; // first, for tl_compare_keys
    uint32_t picks;  // how many commands the drain in hand takes
    uint32_t next;   // the ring that a fair drain goes round
} turn;

struct tl_queue {
    pthread_mutex_t mutex;
    tl_queue_options options;
    tl_pool pool;
    tl_table chain_of_entity;
    TL_ARRAY(chain) chains;
    TL_ARRAY(turn) turns;
    TL_ARRAY(tl_command) batch;
    entry *lent;          // the entries that the last batch points into
    uint64_t last_picked; // by a fair drain
    tl_queue_stats stats;
};

tl_queue *tl_queue_create(const tl_queue_options *options, tl_error *error) {
    tl_queue_options chosen = options != NULL ? *options : (tl_queue_options){0};
    if (chosen.depth == 0) {
        chosen.depth = DEFAULT_DEPTH;
    }
    if (chosen.max_payload == 0) {
        chosen.max_payload = DEFAULT_MAX_PAYLOAD;
    }
    if (chosen.max_payload > LARGEST_MAX_PAYLOAD) {
        tl_error_set(error, TL_RANGE, "max_payload is %" PRIu32 " bytes, and may be at most %d",
                     chosen.max_payload, LARGEST_MAX_PAYLOAD);
        return NULL;
    }
    tl_queue *queue = tl_allocate(&chosen.allocator, 1, sizeof *queue);
    if (queue == NULL || pthread_mutex_init(&queue->mutex, NULL) != 0) {
        tl_free(&chosen.allocator, queue);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    queue->options = chosen;
    queue->pool.allocator = chosen.allocator;
    queue->last_picked = UINT64_MAX; // so that the first turn wraps round to the lowest entity
    return queue;
}

// Hands entries to the allocator rather than to the pool, which would hold on to them.
static void free_entries(tl_queue *queue, entry *first) {
    while (first != NULL) {
        entry *next = first->next;
        tl_free(&queue->options.allocator, first);
        first = next;
    }
}

void tl_queue_destroy(tl_queue *queue) {
    if (queue == NULL) {
        return;
    }
    const tl_allocator *allocator = &queue->options.allocator;
    for (size_t i = 0; i < queue->chains.count; i++) {
        free_entries(queue, queue->chains.items[i].first);
    }
    free_entries(queue, queue->lent);
    tl_pool_free(&queue->pool);
    tl_table_free(&queue->chain_of_entity, allocator);
    tl_free(allocator, queue->chains.items);
    tl_free(allocator, queue->turns.items);
    tl_free(allocator, queue->batch.items);
    pthread_mutex_destroy(&queue->mutex);
    tl_free(allocator, queue);
}

// The chain of an entity that is known to have one.
static chain *chain_of(const tl_queue *queue, uint64_t entity) {
    return &queue->chains.items[tl_table_get(&queue->chain_of_entity, entity)];
}

// ---- Submitting

static bool is_known(const tl_queue *queue, uint64_t entity) {
    return tl_table_get(&queue->chain_of_entity, entity) != TL_ABSENT;
}

static bool add_chain(tl_queue *queue, uint64_t entity) {
    const tl_allocator *allocator = &queue->options.allocator;
    size_t count = queue->chains.count;
    if (!TL_RESERVE(allocator, &queue->chains, count + 1) ||
        !TL_RESERVE(allocator, &queue->turns, count + 1) ||
        !tl_table_set(&queue->chain_of_entity, allocator, entity, (uint32_t)count)) {
        return false;
    }
    queue->chains.items[queue->chains.count++] = (chain){.entity = entity};
    return true;
}

static void append(tl_queue *queue, entry *added, const tl_command *command) {
    added->next = NULL;
    added->size = (uint32_t)command->payload.size;
    added->sequence = command->sequence;
    added->number = command->number;
    if (added->size > 0) {
        memcpy(added->payload, command->payload.data, added->size);
    }
    chain *waiting = chain_of(queue, command->entity);
    if (waiting->count == 0) {
        waiting->first = added;
        waiting->turn = (uint32_t)queue->turns.count;
        queue->turns.items[queue->turns.count++] = (turn){.entity = command->entity};
    } else {
        waiting->last->next = added;
    }
    waiting->last = added;
    waiting->count++;
    waiting->sequence = command->sequence;
    queue->stats.pending++;
}

static tl_status submit_locked(tl_queue *queue, const tl_command *command, tl_error *error) {
    bool known = is_known(queue, command->entity);
    chain before = known ? *chain_of(queue, command->entity) : (chain){0};
    if (command->sequence <= before.sequence) {
        queue->stats.dropped++;
        return TL_FAIL(error, TL_STALE,
                       "sequence number %" PRIu32 " of entity %" PRIu64 " is not above %" PRIu32,
                       command->sequence, command->entity, before.sequence);
    }
    if (before.count >= queue->options.depth) {
        return TL_FAIL(error, TL_FULL,
                       "entity %" PRIu64 " already has %" PRIu32 " commands waiting",
                       command->entity, before.count);
    }
    if (!known && !add_chain(queue, command->entity)) {
        return TL_OUT_OF_MEMORY(error);
    }
    entry *added = tl_pool_take(&queue->pool, sizeof *added + command->payload.size);
    if (added == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    append(queue, added, command);
    return TL_OK;
}

tl_status tl_queue_submit(tl_queue *queue, const tl_command *command, tl_error *error) {
    if (command->payload.size > queue->options.max_payload) {
        return TL_FAIL(error, TL_RANGE, "a payload of %zu bytes is over the limit of %" PRIu32,
                       command->payload.size, queue->options.max_payload);
    }
    if (command->payload.size > 0 && command->payload.data == NULL) {
        return TL_FAIL(error, TL_INVALID, "a payload of %zu bytes has no data",
                       command->payload.size);
    }
    pthread_mutex_lock(&queue->mutex);
    tl_status status = submit_locked(queue, command, error);
    pthread_mutex_unlock(&queue->mutex);
    return status;
}

// ---- Draining: sort the turns, decide how many commands each gives, then collect them.

static void pick_in_order(tl_queue *queue, size_t wanted) {
    for (size_t i = 0; wanted > 0; i++) {
        turn *at = &queue->turns.items[i];
        size_t waiting = chain_of(queue, at->entity)->count;
        at->picks = (uint32_t)TL_MIN(wanted, waiting);
        wanted -= at->picks;
    }
}

// An entity leaves the ring once it has no more to give, so a pick costs the same however uneven
// the chains are.
static void pick_in_turn(tl_queue *queue, size_t wanted) {
    turn *turns = queue->turns.items;
    size_t count = queue->turns.count;
    turn *previous = &turns[count - 1];
    for (size_t i = 0; i < count; i++) {
        turns[i].next = i + 1 < count ? (uint32_t)i + 1 : 0;
        if (turns[i].entity <= queue->last_picked) {
            previous = &turns[i];
        }
    }
    for (; wanted > 0; wanted--) {
        turn *at = &turns[previous->next];
        queue->last_picked = at->entity;
        at->picks++;
        if (at->picks == chain_of(queue, at->entity)->count) {
            previous->next = at->next;
        } else {
            previous = at;
        }
    }
}

static void lend_first(tl_queue *queue, chain *waiting) {
    entry *taken = waiting->first;
    waiting->first = taken->next;
    waiting->count--;
    taken->next = queue->lent;
    queue->lent = taken;
    queue->batch.items[queue->batch.count++] = (tl_command){
        .entity = waiting->entity,
        .number = taken->number,
        .sequence = taken->sequence,
        .payload = {taken->payload, taken->size},
    };
}

static void collect_picks(tl_queue *queue) {
    uint32_t kept = 0;
    for (size_t i = 0; i < queue->turns.count; i++) {
        turn at = queue->turns.items[i];
        chain *waiting = chain_of(queue, at.entity);
        for (uint32_t pick = 0; pick < at.picks; pick++) {
            lend_first(queue, waiting);
        }
        if (waiting->count > 0) {
            waiting->turn = kept;
            queue->turns.items[kept++] = (turn){.entity = at.entity};
        }
    }
    queue->turns.count = kept;
    queue->stats.pending -= queue->batch.count;
    queue->stats.executed += queue->batch.count;
}

static void take_back_batch(tl_queue *queue) {
    while (queue->lent != NULL) {
        entry *done = queue->lent;
        queue->lent = done->next;
        tl_pool_give(&queue->pool, done, sizeof *done + done->size);
    }
    queue->batch.count = 0;
}

static tl_status drain(tl_queue *queue, size_t budget, void (*pick)(tl_queue *, size_t),
                       tl_batch *batch, tl_error *error) {
    pthread_mutex_lock(&queue->mutex);
    size_t pending = (size_t)queue->stats.pending;
    size_t wanted = budget == 0 ? pending : TL_MIN(budget, pending);
    take_back_batch(queue);
    bool has_room = TL_RESERVE(&queue->options.allocator, &queue->batch, wanted);
    if (has_room && wanted > 0) {
        tl_sort(queue->turns.items, queue->turns.count, sizeof(turn), tl_compare_keys);
        pick(queue, wanted);
        collect_picks(queue);
    }
    *batch = (tl_batch){queue->batch.items, queue->batch.count};
    pthread_mutex_unlock(&queue->mutex);
    return has_room ? TL_OK : TL_OUT_OF_MEMORY(error);
}

tl_status tl_queue_drain(tl_queue *queue, size_t budget, tl_batch *batch, tl_error *error) {
    return drain(queue, budget, pick_in_order, batch, error);
}

tl_status tl_queue_drain_fair(tl_queue *queue, size_t budget, tl_batch *batch, tl_error *error) {
    return drain(queue, budget, pick_in_turn, batch, error);
}

// ---- Forgetting. In both arrays the last item fills the gap.

static void remove_turn(tl_queue *queue, uint32_t index) {
    turn moved = queue->turns.items[--queue->turns.count];
    queue->turns.items[index] = moved;
    chain_of(queue, moved.entity)->turn = index;
}

static void remove_chain(tl_queue *queue, uint32_t index) {
    chain gone = queue->chains.items[index];
    if (gone.count > 0) {
        remove_turn(queue, gone.turn);
        free_entries(queue, gone.first);
        queue->stats.pending -= gone.count;
    }
    chain moved = queue->chains.items[--queue->chains.count];
    queue->chains.items[index] = moved;
    (void)tl_table_set(&queue->chain_of_entity, &queue->options.allocator, moved.entity, index);
    tl_table_remove(&queue->chain_of_entity, gone.entity);
}

void tl_queue_forget(tl_queue *queue, uint64_t entity) {
    pthread_mutex_lock(&queue->mutex);
    uint32_t index = tl_table_get(&queue->chain_of_entity, entity);
    if (index != TL_ABSENT) {
        remove_chain(queue, index);
    }
    pthread_mutex_unlock(&queue->mutex);
}

void tl_queue_renumber(tl_queue *queue, const uint16_t *numbers, size_t count) {
    pthread_mutex_lock(&queue->mutex);
    for (size_t i = 0; i < queue->chains.count; i++) {
        for (entry *at = queue->chains.items[i].first; at != NULL; at = at->next) {
            at->number = at->number < count ? numbers[at->number] : at->number;
        }
    }
    pthread_mutex_unlock(&queue->mutex);
}

tl_queue_stats tl_queue_get_stats(tl_queue *queue) {
    pthread_mutex_lock(&queue->mutex);
    tl_queue_stats stats = queue->stats;
    pthread_mutex_unlock(&queue->mutex);
    return stats;
}

// ---- Saving

void tl_queue_visit(const tl_queue *queue, uint64_t entity,
                    void (*visit)(void *context, const tl_command *command), void *context) {
    const chain *waiting = is_known(queue, entity) ? chain_of(queue, entity) : &(chain){0};
    const entry *at = waiting->first;
    for (uint32_t left = waiting->count; left > 0; left--, at = at->next) {
        visit(context, &(tl_command){entity, at->number, at->sequence, {at->payload, at->size}});
    }
}

uint32_t tl_queue_last_sequence(const tl_queue *queue, uint64_t entity) {
    return is_known(queue, entity) ? chain_of(queue, entity)->sequence : 0;
}

bool tl_queue_skip_to(tl_queue *queue, uint64_t entity, uint32_t sequence) {
    if (!is_known(queue, entity) && !add_chain(queue, entity)) {
        return false;
    }
    chain_of(queue, entity)->sequence = sequence;
    return true;
}

uint64_t *tl_queue_last_picked(tl_queue *queue) {
    return &queue->last_picked;
}
