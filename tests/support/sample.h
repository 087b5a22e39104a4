// A game with every type of field and every visibility, and random values for it.
#ifndef TESTS_SAMPLE_H
#define TESTS_SAMPLE_H

#include "check.h"

#include <tellus/world.h>

enum sample_kind {
    THING,
    ROCK, // has only the first two fields
};

enum sample_field {
    SERIAL,  // 0 to 2^32 - 1
    HP,      // -100 to 1023, at first 100
    FLAG,    // a boolean
    WEIGHT,  // -50 to 50 in steps of 0.25
    AIM,     // an angle in 256 steps
    MOOD,    // calm, angry or asleep
    LABEL,   // 40 bytes
    TARGET,  // an entity
    SCORES,  // a list of 2,000 numbers from 0 to 999
    FRIENDS, // a list of 6 entities
    NOTES,   // a list of 4 strings
    STOCK,   // a map of 4 strings to numbers from 0 to 999
    RIVALS,  // a map of moods to entities
    SECRET,  // server-only, and not last, so that a client numbers what follows differently
    GOLD,    // owner-only, as are the rest
    BAG,     // a map of 12 numbers from -20 to 20 to moods
    DIARY,   // 40 bytes
    PET,     // a rock
    FIELD_COUNT,
};

enum sample_command {
    COUNT, // number
    USE,   // tool (a thing of the sender's), on (a rock)
    SAY,   // text (4,000 bytes), to (a list of 3 entities)
};

enum sample_event {
    HIT,  // number, victim, victim's serial
    CHAT, // text (4,000 bytes)
};

// The arguments of a command or an event, or the items of a list or a map.
#define VALUES(...) ((const tl_value[]){__VA_ARGS__})
#define LIST(...) tl_list(VALUES(__VA_ARGS__), TL_COUNT_OF(VALUES(__VA_ARGS__)))
#define MAP(...) tl_map(VALUES(__VA_ARGS__), TL_COUNT_OF(VALUES(__VA_ARGS__)) / 2)

#define assert_value(actual, expected) assert_true(tl_value_equal(actual, expected))

// The settings and the options may be NULL.
tl_schema *sample_schema(const tl_settings *settings);
tl_world *sample_world(const tl_settings *settings, const tl_world_options *options);
void sample_world_destroy(tl_world *world); // and its schema

// These must succeed.
tl_entity spawn_at(tl_world *world, int kind, double x, double y);
void move_to(tl_world *world, tl_entity entity, double x, double y);
void set_field(tl_world *world, tl_entity entity, int field, tl_value value);
tl_plane plane_named(tl_world *world, const char *name);

// Sets a field to a random value or, if it is a list or a map, may edit it. New references
// are to `other`.
tl_status scramble_field(tl_world *world, tl_entity entity, int field, tl_entity other,
                         tl_random *random, tl_error *error);

#endif
