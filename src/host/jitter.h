// Finds the fields that jitter: those that keep changing and get nowhere, because each change soon
// turns the last one back. It follows a sample of the entities that change, tick by tick, and
// redraws it every few seconds, so its cost does not grow with the world.
#ifndef TL_HOST_JITTER_H
#define TL_HOST_JITTER_H

#include "base/random.h"
#include "world/world.h"

enum {
    TL_JITTER_SAMPLE = 256 // entities
};

// Of one field, or of the four axes of a pose. Older changes count for less.
typedef struct tl_wobble {
    double changes;
    double reversals;
    tl_entity example; // the last to turn back
} tl_wobble;

// All zero is its start.
typedef struct tl_jitter {
    const tl_schema *schema;     // that the rest is of
    TL_ARRAY(tl_wobble) wobbles; // by kind, and then the pose and each field
    struct tl_followed *sample;
    uint32_t next; // of those, to be replaced
    tl_random random;
} tl_jitter;

// Forgets all that it has seen, and can then be used again.
void tl_jitter_free(tl_jitter *jitter);

// Call on each tick, while the world lists what has changed. Without memory it finds nothing.
void tl_jitter_look(tl_jitter *jitter, const tl_world *world);

// The field may be TL_FIELD_POSE.
tl_wobble tl_jitter_of(const tl_jitter *jitter, const tl_world *world, int kind, int field);

// White noise turns back two times in three, and a steady walk hardly ever.
static inline bool tl_wobble_is_jitter(tl_wobble wobble) {
    return wobble.reversals >= 8 && wobble.reversals >= 0.4 * wobble.changes;
}

#endif
