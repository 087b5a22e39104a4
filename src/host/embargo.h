// A server's output, held in order until the ticks that it tells of have been kept.
#ifndef TL_HOST_EMBARGO_H
#define TL_HOST_EMBARGO_H

#include "base/memory.h"

#include <tellus/server.h>

// All zero is empty.
typedef struct tl_embargo {
    TL_ARRAY(struct tl_held) held;
    TL_ARRAY(uint8_t) bytes; // of all those, end to end
    size_t sealed;           // how many have been given a position
    size_t gone;             // how many have been released
    size_t bytes_gone;
} tl_embargo;

void tl_embargo_free(tl_embargo *embargo);

// Copies all that the last tick left in the server's outbox. False if memory runs out.
bool tl_embargo_take(tl_embargo *embargo, tl_server *server);

// Whether the last take found anything.
bool tl_embargo_is_unsealed(const tl_embargo *embargo);

// Gives that the position in the journal for which it waits.
void tl_embargo_seal(tl_embargo *embargo, uint64_t position);

// The next output that waits for nothing beyond `kept`. It lasts until the next take.
bool tl_embargo_release(tl_embargo *embargo, uint64_t kept, tl_output *output);

// In bytes.
size_t tl_embargo_size(const tl_embargo *embargo);

#endif
