// Scenes as a server sees them: where an account lives, and who has just come or gone.
#ifndef TL_WORLD_SCENE_H
#define TL_WORLD_SCENE_H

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

#endif
