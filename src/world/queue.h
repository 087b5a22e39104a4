// What a world needs of its command queue beyond the public functions.
#ifndef TL_WORLD_QUEUE_H
#define TL_WORLD_QUEUE_H

#include <tellus/queue.h>

// Gives each waiting command whose number is below `count` the number that is listed for it.
void tl_queue_renumber(tl_queue *queue, const uint16_t *numbers, size_t count);

#endif
