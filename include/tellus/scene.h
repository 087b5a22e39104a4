// Scenes: the worlds of one game, between which players move and messages pass. All that crosses
// goes in parcels, which a host carries and may lose, repeat and reorder.
#ifndef TELLUS_SCENE_H
#define TELLUS_SCENE_H

#include <tellus/data.h>

TL_BEGIN_API

enum {
    TL_MAX_SCENE_NAME = 48,
    TL_MAX_PARCEL = 900 * 1024, // bytes
};

#define TL_MAIN_SCENE "main"

// A name is 1 to TL_MAX_SCENE_NAME of a-z, 0-9, - and _.
tl_status tl_scene_check_name(const char *name, tl_error *error);

// What makes a world one scene rather than another. All zero is main.
typedef struct tl_scene_birth {
    const char *name;
    const char *type;
    uint64_t uid;          // that no other scene ever has, even one of the same name
    uint16_t number;       // the high 16 bits of its entities' ids, which no open scene shares
    uint64_t first_serial; // the last serial that an earlier scene of this number gave, or zero
    tl_bytes charter;      // from the envelope that asked for it, or nothing
} tl_scene_birth;

typedef struct tl_scene_info {
    char name[TL_MAX_SCENE_NAME + 1];
    char type[TL_MAX_NAME + 1];
    uint64_t uid;
    uint16_t number;
    uint64_t serial;   // the last that it has given an entity
    uint32_t players;  // those present, and seats that are reserved
    uint32_t capacity; // or zero for no limit
    bool is_public;
    bool at_rest; // nobody is present and nothing is under way, so it may be unloaded
    bool closed;  // for good: once this tick is kept, it may be deleted
} tl_scene_info;

// Cheap enough for every tick.
tl_scene_info tl_scene_describe(const tl_world *world);

// ---- For hosts

typedef struct tl_envelope {
    char to[TL_MAX_SCENE_NAME + 1];
    bool is_receipt;            // which wakes no scene, and is never bounced
    char type[TL_MAX_NAME + 1]; // unless empty: if there is no such scene, make one of this type
    tl_bytes charter;           // for its birth; it lies in the parcel
} tl_envelope;

tl_status tl_parcel_read(tl_bytes parcel, tl_envelope *envelope, tl_error *error);

// The parcel lasts until this returns.
typedef void tl_post_callback(void *context, tl_bytes parcel);

// After each tick, gives the parcels that should go once that tick is kept. It repeats what has had
// no receipt for half a second of ticks, then ever more seldom, and everything after a load.
void tl_scene_collect(tl_world *world, tl_post_callback *post, void *context);

// Between ticks. The next tick acts on it. Malformed bytes fail, and change nothing.
tl_status tl_scene_deliver(tl_world *world, tl_bytes parcel, tl_error *error);

// Gives the receipt which says that there is no such scene, and why none can be made.
void tl_parcel_bounce(tl_bytes parcel, const char *reason, tl_post_callback *post, void *context);

TL_END_API

#endif
