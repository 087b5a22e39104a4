#include "host/backlog.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

typedef struct tl_waiting {
    struct tl_waiting *next;
    size_t size;
    uint8_t data[];
} tl_waiting;

tl_status tl_backlog_push(tl_backlog *backlog, tl_bytes message, tl_error *error) {
    size_t cost = sizeof(tl_waiting) + message.size;
    if (cost > TL_MAX_BACKLOG - backlog->size) {
        return TL_FAIL(error, TL_FULL, "not reading: %d KiB were waiting to be sent",
                       TL_MAX_BACKLOG / 1024);
    }
    tl_waiting *waiting = malloc(cost);
    if (waiting == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    waiting->next = NULL;
    waiting->size = message.size;
    memcpy(waiting->data, message.data, message.size);

    *(backlog->first == NULL ? &backlog->first : &backlog->last->next) = waiting;
    backlog->last = waiting;
    backlog->size += cost;
    return TL_OK;
}

tl_bytes tl_backlog_first(const tl_backlog *backlog) {
    return (tl_bytes){backlog->first->data, backlog->first->size};
}

void tl_backlog_pop(tl_backlog *backlog) {
    tl_waiting *first = backlog->first;
    backlog->first = first->next;
    backlog->size -= sizeof *first + first->size;
    free(first);
}

void tl_backlog_clear(tl_backlog *backlog) {
    while (backlog->first != NULL) {
        tl_backlog_pop(backlog);
    }
}
