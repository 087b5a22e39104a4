#include "host/embargo.h"

#include <string.h>

typedef struct tl_held {
    uint64_t position;
    tl_output output; // whose pointers are stale
    size_t size;      // of its packet, or else of its reason with the zero
    bool dropped;
} held;

void tl_embargo_free(tl_embargo *embargo) {
    tl_free(NULL, embargo->held.items);
    tl_free(NULL, embargo->bytes.items);
}

// Only once half has gone, so that a long queue is not moved again on every tick.
static void close_up(tl_embargo *self) {
    if (self->gone == 0 || self->gone < self->held.count - self->gone) {
        return;
    }
    self->held.count -= self->gone;
    self->bytes.count -= self->bytes_gone;
    memmove(self->held.items, self->held.items + self->gone, self->held.count * sizeof(held));
    memmove(self->bytes.items, self->bytes.items + self->bytes_gone, self->bytes.count);
    self->sealed -= self->gone;
    self->gone = 0;
    self->bytes_gone = 0;
}

bool tl_embargo_take(tl_embargo *embargo, tl_server *server) {
    close_up(embargo);
    for (tl_output output; tl_server_next_output(server, &output);) {
        tl_bytes bytes = output.packet;
        if (output.dropped != NULL) {
            bytes = (tl_bytes){(const uint8_t *)output.dropped, strlen(output.dropped) + 1};
        }
        held added = {0, output, bytes.size, output.dropped != NULL};
        if (!TL_RESERVE(NULL, &embargo->bytes, embargo->bytes.count + bytes.size) ||
            !TL_PUSH(NULL, &embargo->held, added)) {
            return false;
        }
        memcpy(embargo->bytes.items + embargo->bytes.count, bytes.data, bytes.size);
        embargo->bytes.count += bytes.size;
    }
    return true;
}

bool tl_embargo_is_unsealed(const tl_embargo *embargo) {
    return embargo->sealed < embargo->held.count;
}

void tl_embargo_seal(tl_embargo *embargo, uint64_t position) {
    for (; embargo->sealed < embargo->held.count; embargo->sealed++) {
        embargo->held.items[embargo->sealed].position = position;
    }
}

bool tl_embargo_release(tl_embargo *embargo, uint64_t kept, tl_output *output) {
    if (embargo->gone == embargo->sealed || embargo->held.items[embargo->gone].position > kept) {
        return false;
    }
    const held *next = &embargo->held.items[embargo->gone++];
    const uint8_t *bytes = embargo->bytes.items + embargo->bytes_gone;
    embargo->bytes_gone += next->size;
    *output = next->output;
    if (next->dropped) {
        output->dropped = (const char *)bytes;
    } else {
        output->packet = (tl_bytes){bytes, next->size};
    }
    return true;
}

size_t tl_embargo_size(const tl_embargo *embargo) {
    return embargo->bytes.count - embargo->bytes_gone +
           (embargo->held.count - embargo->gone) * sizeof(held);
}
