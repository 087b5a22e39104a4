// Shared tiles as a client keeps them: the messages since the last whole grid, unread. Only a
// predictor has any use for them, and it may come later or never.
#ifndef TL_CLIENT_TILES_H
#define TL_CLIENT_TILES_H

#include "base/error.h"
#include "link/frame.h"

enum {
    TL_MAX_TILE_LOG = 3 * TL_MAX_SERVER_MESSAGE // bytes; a server keeps well below this
};

// Set the writer's allocator, and leave the rest zero.
typedef struct tl_tile_log {
    tl_writer messages; // each as tl_write_aligned has it
    uint32_t edition;   // times that it has been emptied
} tl_tile_log;

static inline void tl_tile_log_empty(tl_tile_log *log) {
    tl_writer_clear(&log->messages);
    log->edition++;
}

// The reader is at the flag that follows the message's type.
static inline tl_status tl_tile_log_add(tl_tile_log *log, tl_reader *reader, tl_error *error) {
    if (tl_read_flag(reader)) {
        tl_tile_log_empty(log);
    }
    if (log->messages.bits / 8 + reader->bytes.size > TL_MAX_TILE_LOG) {
        return TL_FAIL(error, TL_MALFORMED, "malformed %s", "tiles");
    }
    tl_write_aligned(&log->messages, reader->bytes);
    return log->messages.failed ? TL_OUT_OF_MEMORY(error) : TL_OK;
}

#endif
