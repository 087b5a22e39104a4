// An animation queue from the inside. Its bytes, with numbers least significant first:
//
//   limit: 1 | count: 1 | then for each step, newest first:  hash: 8 | size: 2 | encoding
#ifndef TL_WORLD_ANIMATION_H
#define TL_WORLD_ANIMATION_H

#include "wire/bits.h"
#include "world/step.h"

#include <tellus/animation.h>

enum {
    TL_QUEUE_HEADER = 2,
    TL_ENTRY_HEADER = 10,
};

typedef struct tl_hashed_step {
    uint64_t hash;
    tl_bytes step;
} tl_hashed_step;

// The hash of a step that follows `parent`, which is 0 at the start of a history.
uint64_t tl_chain_hash(uint64_t parent, tl_bytes step);

// The chain can be run backwards, so a queue knows the hash of the last step that it dropped.
uint64_t tl_entry_parent(tl_hashed_step entry);

// Takes the first entry off a run of them. False at the end, or if it is cut short.
bool tl_entry_take(tl_bytes *run, tl_hashed_step *entry);
void tl_entry_write(uint8_t *at, tl_hashed_step entry);
void tl_print_entry(tl_printer *printer, tl_hashed_step entry);

// The entries from `age` on, and at most `count` of them.
tl_bytes tl_animation_run(const tl_animation *queue, int age, int count);

// All zero if there is no step of that age.
tl_hashed_step tl_animation_entry(const tl_animation *queue, int age);

// The age of the step with a hash, or -1. The last step to be dropped has the count as its age.
int tl_animation_find(const tl_animation *queue, uint64_t hash);

// The age in `old` of its newest step, from `age` on, that tl_animation_find finds in `queue`,
// or -1.
int tl_animation_find_shared(const tl_animation *old, int age, const tl_animation *queue);

// A queue with room for `size` bytes of entries, which the caller must write at `*entries`.
const tl_animation *tl_animation_make(int limit, int count, size_t size, uint8_t **entries,
                                      const tl_allocator *allocator, tl_error *error);

// tl_animation_animate, for an entity that is at a given place.
const tl_animation *tl_animation_animate_from(const tl_animation *queue, const tl_step *update,
                                              tl_animation_place here,
                                              const tl_allocator *allocator, tl_error *error);

// A diff in the midst of a stream, for a receiver who may hold no more of `before` than its newest
// step. If `after` does not go on from that, it tells only the `steps` newest. A NULL `before` is
// a receiver who knows nothing, and reads against the blank queue. Reading gives NULL if it fails.
void tl_animation_write_news(tl_writer *writer, const tl_animation *before,
                             const tl_animation *after, int steps);
const tl_animation *tl_animation_read_news(tl_reader *reader, const tl_animation *before,
                                           const tl_allocator *allocator, tl_error *error);

#endif
