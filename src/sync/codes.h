// The bits of an entity that are the same for every viewer. Each is encoded at most once a tick,
// for each age of baseline in use, and then copied.
#ifndef TL_SYNC_CODES_H
#define TL_SYNC_CODES_H

#include "sync/history.h"

typedef struct tl_code {
    uint32_t record;
    uint32_t next; // another of the same record's, or TL_ABSENT
    uint8_t form;
    uint8_t age;
    uint32_t bits;
    uint64_t start; // a byte of the arena; or a brief itself
} tl_code;

// Set the history and the arena's allocator, and leave the rest zero.
typedef struct tl_codes {
    tl_history *history;
    tl_writer arena;
    TL_ARRAY(tl_code) made;
} tl_codes;

void tl_codes_clear(tl_codes *codes);
void tl_codes_free(tl_codes *codes);

// Running out of memory in these two fails the writer.
void tl_codes_write_whole(tl_codes *codes, tl_writer *writer, uint32_t record);
void tl_codes_write_change(tl_codes *codes, tl_writer *writer, uint32_t record, tl_track track,
                           tl_baseline baseline);

// For an entity that was moving `age` ticks ago: its brief, if that is all there is to tell.
tl_brief tl_codes_brief(tl_codes *codes, uint32_t record, int age);

#endif
