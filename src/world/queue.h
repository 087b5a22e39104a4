// What a world needs of its command queue beyond the public functions.
#ifndef TL_WORLD_QUEUE_H
#define TL_WORLD_QUEUE_H

#include <tellus/queue.h>

// Gives each waiting command whose number is below `count` the number that is listed for it.
void tl_queue_renumber(tl_queue *queue, const uint16_t *numbers, size_t count);

// For saving a queue and putting it back, while no other thread uses it. Waiting commands are
// visited in order. Skipping takes a sequence number as used, and is false when memory runs out.
void tl_queue_visit(const tl_queue *queue, uint64_t entity,
                    void (*visit)(void *context, const tl_command *command), void *context);
uint32_t tl_queue_last_sequence(const tl_queue *queue, uint64_t entity);
bool tl_queue_skip_to(tl_queue *queue, uint64_t entity, uint32_t sequence);
uint64_t *tl_queue_last_picked(tl_queue *queue); // the entity after which a fair drain starts

#endif
