// How the bots of one process play: by the game's bot script, or else with invented commands.
#ifndef TL_HOST_TROUPE_H
#define TL_HOST_TROUPE_H

#include "host/inventor.h"
#include "host/senses.h"

// All zero will do. The script is the troupe's own.
typedef struct tl_troupe {
    tl_bot_script *script; // or NULL
    uint64_t seed;
    uint32_t inventors; // the first so many bots invent, script or no script
    tl_sightings sightings;
    tl_invention invention;
} tl_troupe;

void tl_troupe_free(tl_troupe *troupe);

// Each gives one turn to a bot, whose number counts from 0. A script's failure is only logged.
tl_status tl_troupe_play_remote(tl_troupe *troupe, uint32_t number, tl_remote_player *player,
                                tl_random *random, double now, tl_error *error);
tl_status tl_troupe_play_local(tl_troupe *troupe, uint32_t number, tl_local_player *player,
                               tl_random *random, tl_error *error);

#endif
