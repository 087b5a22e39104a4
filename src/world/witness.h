// Telling a tool what is written, so that it can follow a large world without reading all of it.
#ifndef TL_WORLD_WITNESS_H
#define TL_WORLD_WITNESS_H

#include <tellus/base.h>

typedef enum tl_subject_tag {
    TL_SUBJECT_ENTITY,
    TL_SUBJECT_PLAYER,
    TL_SUBJECT_TIMER,
    TL_SUBJECT_PLANE,
    TL_SUBJECT_REQUEST,
    TL_SUBJECT_WORLD, // its id is zero
    TL_SUBJECT_TAGS,
} tl_subject_tag;

typedef struct tl_subject {
    tl_subject_tag tag;
    uint64_t id;
} tl_subject;

typedef enum tl_crossing_tag {
    TL_CROSSING_DEPARTURE,
    TL_CROSSING_ARRIVAL, // told before the player is unpacked, and again with the player
    TL_CROSSING_STAY,
    TL_CROSSING_MESSAGE,
    TL_CROSSING_BOUNCE,
} tl_crossing_tag;

// Something between this scene and another, which is about to change the world.
typedef struct tl_crossing {
    tl_crossing_tag tag;
    const char *scene;
    uint64_t player;  // if it is present
    const char *name; // of a message, or NULL
} tl_crossing;

// Hears of each write that a rule makes and the world's list of changed records may not show:
// removals, priorities, fields, data, showing, timers, requests, tiles and players. The write may
// yet fail or be undone, and the witness must not look at the world meanwhile.
typedef struct tl_witness {
    void (*touch)(void *context, tl_subject subject);
    void *context;
    void (*cross)(void *context, tl_crossing crossing); // optional, and it may look
} tl_witness;

#endif
