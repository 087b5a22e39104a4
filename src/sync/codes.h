// The bits of an entity that are the same for every viewer. Neighbours are served in turn, so a
// worker remembers what it has lately encoded, for each age of baseline in use, and copies it.
#ifndef TL_SYNC_CODES_H
#define TL_SYNC_CODES_H

#include "sync/history.h"

typedef struct tl_code {
    uint64_t key; // zero for none
    union {
        tl_brief brief;
        struct {
            uint32_t start; // a byte of the arena
            uint32_t bits;
        };
    };
} tl_code;

// Set the history and the arena's allocator, and leave the rest zero.
typedef struct tl_codes {
    const tl_history *history;
    tl_writer arena;
    TL_ARRAY(tl_code) places; // a power of two of them; each key has one, and ousts what was there
    int shift;                // from a key's hash to its place
    size_t made;              // on this tick
} tl_codes;

bool tl_codes_begin_tick(tl_codes *codes); // false when memory runs out
void tl_codes_free(tl_codes *codes);

// These two write an op and what is public of all that it needs. Running out of memory fails the
// writer. The second is false, with nothing written, if a baseline is no longer kept.
void tl_codes_write_whole(tl_codes *codes, tl_writer *writer, uint32_t record);
bool tl_codes_write_update(tl_codes *codes, tl_writer *writer, uint32_t record, uint64_t known);

// The same bits, encoded anew so that each piece can be noted.
void tl_write_whole_noting(tl_writer *writer, const tl_history *history, uint32_t record,
                           tl_notes *notes);
bool tl_write_update_noting(tl_writer *writer, const tl_history *history, uint32_t record,
                            uint64_t known, tl_notes *notes);

// A flag, and the change to a track if there is one.
void tl_write_track(tl_writer *writer, const tl_history *history, uint32_t record, tl_track track,
                    tl_baseline baseline, tl_notes *notes);

// As tl_history_brief.
tl_brief tl_codes_brief(tl_codes *codes, uint32_t record, int age);

#endif
