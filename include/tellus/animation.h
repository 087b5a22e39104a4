// An animation queue: an entity's recent steps, each with a hash that covers all before it. A
// server adds steps, diffs carry them to a client, and a playhead hands them to its renderer.
//
// A queue never changes, so any threads may share one. A function that returns a queue leaves its
// arguments as they were, and gives a reference that the caller must release, or NULL on failure.
// Its allocator may be NULL, and is called by whichever thread releases the queue last.
#ifndef TELLUS_ANIMATION_H
#define TELLUS_ANIMATION_H

#include <tellus/step.h>
#include <tellus/value.h>

TL_BEGIN_API

enum {
    TL_DEFAULT_STEPS = 10,
    TL_MAX_STEPS = 255,
};

typedef struct tl_animation tl_animation;

// The one queue that holds only the default step. Retaining and releasing it do nothing.
const tl_animation *tl_animation_blank(void);
const tl_animation *tl_animation_retain(const tl_animation *queue);
void tl_animation_release(const tl_animation *queue);

// ---- Making one queue from another. A step is stored as given, so it must have every built-in,
// no auto, and no duration but a number from 0 up. Beyond the limit, the oldest steps are dropped.

// Keeps the limit, and starts a new history with `step`, or with the default step if that is NULL.
const tl_animation *tl_animation_clear(const tl_animation *queue, const tl_step *step,
                                       const tl_allocator *allocator, tl_error *error);
const tl_animation *tl_animation_set_limit(const tl_animation *queue, int limit,
                                           const tl_allocator *allocator, tl_error *error);
const tl_animation *tl_animation_add(const tl_animation *queue, const tl_step *step,
                                     const tl_allocator *allocator, tl_error *error);
const tl_animation *tl_animation_replace(const tl_animation *queue, const tl_step *step,
                                         const tl_allocator *allocator, tl_error *error);

// Merges an update with the newest step, which began `elapsed` seconds ago, and adds the result.
// If that step is still under way, the new one starts from the point reached, which it records in
// the transient pair `from`.
const tl_animation *tl_animation_animate(const tl_animation *queue, const tl_step *update,
                                         double elapsed, const tl_allocator *allocator,
                                         tl_error *error);

// ---- Reading. The newest step has age 0.

int tl_animation_limit(const tl_animation *queue);
int tl_animation_count(const tl_animation *queue);
uint64_t tl_animation_hash(const tl_animation *queue, int age); // 0 if there is no such step

// Decodes one step and no other. False if there is none of that age.
bool tl_animation_step(const tl_animation *queue, int age, tl_step_pairs which, tl_step *step);

typedef struct tl_animation_place {
    tl_pose pose;
    const char *plane; // lives as long as the queue
} tl_animation_place;

// Where the newest step leaves the entity.
tl_animation_place tl_animation_destination(const tl_animation *queue);

// Where the entity is `elapsed` seconds into the newest step. It goes evenly along a straight line
// from that step's `from`, or else from the end of the step before, if that is on the same plane.
tl_animation_place tl_animation_place_at(const tl_animation *queue, double elapsed);

bool tl_animation_equal(const tl_animation *a, const tl_animation *b);
bool tl_animation_equal_fast(const tl_animation *a, const tl_animation *b); // trusts the hashes

// A line for the limit and count, then one for each step. As snprintf, it returns the whole length.
size_t tl_animation_print(const tl_animation *queue, char *text, size_t capacity);

// ---- Bytes. What is read is TL_MALFORMED unless each step is fit and the hashes form a chain.

// The queue's own memory: nothing is copied.
tl_bytes tl_animation_serialise(const tl_animation *queue);
const tl_animation *tl_animation_deserialise(tl_bytes bytes, const tl_allocator *allocator,
                                             tl_error *error);

// Writes what turns `before` into `after`, which is nothing if they are equal. TL_FULL: `capacity`
// is too small, which tl_animation_diff_bound never is.
tl_status tl_animation_diff(const tl_animation *before, const tl_animation *after, uint8_t *diff,
                            size_t capacity, size_t *size, tl_error *error);
size_t tl_animation_diff_bound(const tl_animation *after);

// Hears a line of text for each thing that a successful patch changed.
typedef struct tl_patch_sink {
    void (*line)(void *context, const char *line);
    void *context;
} tl_patch_sink;

// The sink may be NULL. A 16-bit check catches a diff that was made for another queue.
const tl_animation *tl_animation_patch(const tl_animation *before, tl_bytes diff,
                                       const tl_patch_sink *sink, const tl_allocator *allocator,
                                       tl_error *error);

// ---- The playhead

// All zero is a playhead that has seen nothing. It holds a reference to a queue until it is reset.
typedef struct tl_playhead {
    uint64_t reached;          // the hash of the last step that it gave; read only
    const tl_animation *queue; // private
} tl_playhead;

typedef enum tl_cue {
    TL_CUE_NONE = 0, // it is at the newest step, and `step` is left alone
    TL_CUE_PLAY,     // play `step`, which follows the last
    TL_CUE_REWIND,   // what was played after `step` never happened: go back to its end
    TL_CUE_SNAP,     // no history is shared: jump to `step`, the newest
} tl_cue;

// Moves one cue towards the queue's newest step. Call it whenever the renderer is ready for more.
tl_cue tl_playhead_next(tl_playhead *playhead, const tl_animation *queue, tl_step *step);
void tl_playhead_reset(tl_playhead *playhead);

TL_END_API

#endif
