// A step as a change from the step before it, in packed bits.
#ifndef TL_WORLD_STEP_DELTA_H
#define TL_WORLD_STEP_DELTA_H

#include "wire/bits.h"
#include "world/step.h"

enum {
    TL_LEXICON_WORDS = 64
};

// The keys and short texts that a run of deltas has spelt out so far. Start `count` at zero.
typedef struct tl_lexicon {
    size_t count;
    char words[TL_LEXICON_WORDS][TL_MAX_STEP_WORD + 1];
} tl_lexicon;

// Both steps are sound encodings.
void tl_write_step_delta(tl_writer *writer, tl_lexicon *lexicon, tl_bytes base, tl_bytes step);

// Gives a sound step, or fails the reader. The base must not be the step's own encoding.
void tl_read_step_delta(tl_reader *reader, tl_lexicon *lexicon, tl_bytes base, tl_step *step);

#endif
