// What a player knows and can do, taken from its client's replica or from the world itself.
#ifndef TL_HOST_SENSES_H
#define TL_HOST_SENSES_H

#include "base/memory.h"
#include "script/bot.h"
#include "world/row.h"

#include <tellus/client.h>

typedef TL_ARRAY(tl_entity) tl_sightings;

// The senses point to these, and last until the client receives or the world changes.

typedef struct tl_remote_player {
    tl_client *client;
    tl_sightings *sightings; // scratch
    uint32_t room;           // for more commands
    uint32_t sent;
} tl_remote_player;

tl_senses tl_senses_of_client(tl_remote_player *player, double now);

typedef struct tl_local_player {
    tl_world *world;
    tl_player id;
    tl_sightings *sightings; // scratch
    uint32_t sent;           // since it joined

    bool holds_input;
    int input;
    tl_cell input_row[TL_MAX_FIELDS];
} tl_local_player;

// Its view has no hysteresis, which would be a memory: it ends at the radius.
tl_senses tl_senses_of_world(tl_local_player *player);

// Submits the input that it holds, if any. Call it before each tick.
tl_status tl_local_player_repeat_input(tl_local_player *player, tl_error *error);

// Call it before the player is forgotten or its world is destroyed.
void tl_local_player_let_go(tl_local_player *player);

#endif
