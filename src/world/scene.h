// Scenes as a server sees them: where an account lives, and who has just come or gone.
#ifndef TL_WORLD_SCENE_H
#define TL_WORLD_SCENE_H

#include "world/journal.h"

#include <tellus/scene.h>

typedef enum tl_abode {
    TL_LIVES_HERE,
    TL_ON_ITS_WAY, // to or from here: wait
    TL_LIVES_ELSEWHERE,
} tl_abode;

// `*elsewhere` is set only for the last, and lasts until the world next changes. An account that no
// scene knows lives in main.
tl_abode tl_scene_locate(const tl_world *world, uint64_t account, const char **elsewhere);

// Between ticks, a client asks for its account, which lives here, to be moved to another scene.
// `type`, unless NULL or empty, makes the scene if there is none. After TL_OK the account is on its
// way until a passage says that it has departed, or was denied. Any other status is a refusal, with
// a reason for the client.
tl_status tl_scene_wish(tl_world *world, uint64_t account, const char *player_name,
                        const char *scene, const char *type, tl_error *error);

// Between ticks, a client has come back to main, though its account lives elsewhere. True if it
// keeps doing so, and should wait while main probes that address: then ask again after each tick.
bool tl_scene_detain(tl_world *world, uint64_t account);

// Between ticks, main asks whether the account's scene is still there, and takes the account back
// if it is not. TL_REFUSED: this is not main, or the account is here or on its way from here.
tl_status tl_scene_probe(tl_world *world, uint64_t account, tl_error *error);

typedef enum tl_passage_tag {
    TL_PASSAGE_DEPARTED, // the player, if it was present, no longer is
    TL_PASSAGE_ARRIVED,  // the player is present, with no session
    TL_PASSAGE_DENIED,   // its wish
} tl_passage_tag;

typedef struct tl_passage {
    tl_passage_tag what;
    uint64_t account;
    tl_player player;                  // zero if the account has never had one here
    char scene[TL_MAX_SCENE_NAME + 1]; // where it went, came from, or wished to go
    char reason[TL_MAX_REASON + 1];    // for a denial
} tl_passage;

typedef struct tl_scene tl_scene;

// How the rest of a world reaches its scene. They are pointers, so that no client links them.
typedef struct tl_scene_hooks {
    tl_status (*tick)(tl_world *world, tl_error *error);
    tl_status (*admit)(const tl_world *world, uint64_t account, tl_error *error); // or zero
    tl_status (*ban)(tl_world *world, uint64_t account, double seconds, const char *reason,
                     tl_error *error);
    void (*own)(tl_world *world, uint32_t record);       // it may have a new owner
    uint64_t (*hash)(const tl_world *world, bool whole); // zero for a main that has been alone
    void (*destroy)(tl_world *world);
} tl_scene_hooks;

// All that lasts of a scene, in whole bytes. A main that has been alone has nothing.
bool tl_scene_has_state(const tl_world *world);
size_t tl_scene_weigh(const tl_world *world);         // as about so many entities
size_t tl_scene_count_letters(const tl_world *world); // that wait for a receipt
void tl_scene_save(const tl_world *world, tl_writer *writer);
tl_status tl_scene_load(tl_world *world, tl_reader *reader, tl_error *error);

// A wish from the journal.
tl_status tl_scene_wish_again(tl_world *world, uint64_t account, tl_bytes wish, tl_error *error);

// Puts the entry of a parcel, a wish or a probe into words.
void tl_scene_tell_entry(const tl_journal_entry *entry, char *line, size_t size);

#endif
