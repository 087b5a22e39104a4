// Scenes: the worlds of one game, between which players move and messages pass. All that crosses
// goes in parcels, which a host carries and may lose, repeat and reorder.
#ifndef TELLUS_SCENE_H
#define TELLUS_SCENE_H

#include <tellus/data.h>

TL_BEGIN_API

enum {
    TL_MAX_SCENE_NAME = 48,
    TL_MAX_PARCEL = 900 * 1024,  // bytes
    TL_MAX_BAGGAGE = 800 * 1024, // bytes, of a player and all that travels with it
    TL_MAX_MESSAGE = 256 * 1024, // bytes, of the data of a message or of a scene's start
    TL_MAX_LETTERS = 65536,      // that wait in one scene for a receipt
    TL_MAX_LETTER_BYTES = 64 << 20,
    TL_MOVE_PATIENCE = 10, // seconds that a move waits for a seat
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

// ---- Rules

typedef struct tl_scene_type {
    char name[TL_MAX_NAME + 1];
    uint32_t capacity;    // of players present, or zero for no limit
    uint32_t close_after; // ticks with nobody present, or zero for never
    bool is_public;       // clients may wish for it, and make it
} tl_scene_type;

// It lasts until the rule that is given it returns.
typedef struct tl_message {
    const char *name;   // empty if it is for the start of a scene
    const char *scene;  // that sent it; or, if it has bounced, that it was for
    const char *reason; // why it has bounced, or NULL
    tl_bytes packed;    // read it with tl_message_data
    bool by_client;     // it is for a start that a client has asked for
} tl_message;

// Any may be NULL. Those that are given the world are transactions, as in tl_rules, and a player
// departs or arrives even if they fail. In each scene a player's stay begins with the join rule or
// with `arrive`, and ends with the leave rule or with `depart`.
typedef struct tl_scene_rules {
    void *context;
    const tl_scene_type *types; // which must last as long as these rules
    size_t type_count;

    void (*depart)(void *context, tl_world *world, tl_player player, const char *to);
    void (*arrive)(void *context, tl_world *world, tl_player player, const char *from);
    void (*stay)(void *context, tl_world *world, tl_player player, const char *to,
                 const char *reason);
    void (*message)(void *context, tl_world *world, const tl_message *message);
    void (*bounce)(void *context, tl_world *world, const tl_message *message);

    // For an entity that was packed when its kind had other fields; see tl_migration. The types of
    // `was` have only their tags, keys and items. `*strays` has a bit for each field of `was` that
    // the kind lacks and whose value matters. The player is sent back unless this clears them all.
    void (*migrate)(void *context, tl_world *world, tl_entity entity, const tl_shape *was,
                    const tl_value *values, uint64_t *strays);

    // Main has taken back an account, with none of its data, because its scene has been lost.
    void (*reclaim)(void *context, uint64_t account, const char *scene);

    bool (*is_stationary)(void *context, int kind); // so that its entities never travel
    bool (*lacks_timer)(void *context, const char *name);
} tl_scene_rules;

// Between ticks. Only the first call for a world can run out of memory.
tl_status tl_scene_set_rules(tl_world *world, const tl_scene_rules *rules, tl_error *error);

// Makes a new world a scene of one of its rules' types, and gives the data for its start.
// TL_REFUSED: a client asked for it, and the type is not public.
tl_status tl_scene_begin(tl_world *world, const tl_scene_birth *birth, tl_message *start,
                         tl_error *error);

// Gives a table that holds a message's data until the next call or tick; or zero.
tl_data tl_message_data(tl_world *world, const tl_message *message, tl_error *error);

// The messages of one scene to another arrive once and in order, or else bounce. `data` is a table
// or pairs, which are copied; or none.
tl_status tl_scene_send(tl_world *world, const char *scene, const char *name, tl_datum data,
                        tl_error *error);

// Has a scene made, unless there is one of this name. If none can be, the data bounces.
tl_status tl_scene_open(tl_world *world, const char *scene, const char *type, tl_datum data,
                        tl_error *error);

// Has a scene, or with NULL this one, send all who live in it to main and then end for good.
tl_status tl_scene_close(tl_world *world, const char *scene, tl_error *error);

typedef struct tl_move_options {
    const char *type; // makes the scene if there is none, and refuses one of another type
    tl_datum data;    // for its start, then

    // What goes besides the avatar: these, of which none may be another player's; or with NULL all
    // that the player owns when it departs.
    const tl_entity *entities;
    size_t entity_count;
} tl_move_options;

// Asks another scene for a seat. Some ticks later the player departs, or the stay rule says why it
// does not. TL_STALE: it is on its way already. TL_REFUSED: it has no account.
tl_status tl_player_move(tl_world *world, tl_player player, const char *scene,
                         const tl_move_options *options, tl_error *error);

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

// Gives the receipt which says that there is no such scene, and why none can be made. It is never
// for a scene that exists but is out of reach, since the sender takes back what it sent.
void tl_parcel_bounce(tl_bytes parcel, const char *reason, tl_post_callback *post, void *context);

TL_END_API

#endif
