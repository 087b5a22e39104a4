// Messages that wait for a socket to take them, first in and first out.
#ifndef TL_HOST_BACKLOG_H
#define TL_HOST_BACKLOG_H

#include <tellus/base.h>

enum {
    // Bytes, counting what each message costs to keep. The largest packet and all that may be
    // unacknowledged both fit, so only a client that acknowledges what it has not read gets here.
    TL_MAX_BACKLOG = 2 * 1024 * 1024
};

// All zero is an empty backlog.
typedef struct tl_backlog {
    struct tl_waiting *first; // NULL if it is empty
    struct tl_waiting *last;
    size_t size;
} tl_backlog;

// TL_FULL if the message would take the backlog beyond its limit.
tl_status tl_backlog_push(tl_backlog *backlog, tl_bytes message, tl_error *error);

// These two need a backlog that is not empty.
tl_bytes tl_backlog_first(const tl_backlog *backlog);
void tl_backlog_pop(tl_backlog *backlog);

void tl_backlog_clear(tl_backlog *backlog);

#endif
