// Makes up valid commands for a player, from nothing but the schema and the entities in view.
#ifndef TL_HOST_INVENTOR_H
#define TL_HOST_INVENTOR_H

#include "base/random.h"

#include <tellus/client.h>
#include <tellus/world.h>

// Inventions stay small whatever the schema allows, so that bots are not taken for a flood.
enum {
    TL_INVENTED_ITEMS = 4, // in a list, or pairs in a map
    TL_INVENTED_TEXT = 16, // bytes
};

// A command, and the memory that its arguments point into.
typedef struct tl_invention {
    int command;
    tl_value args[TL_MAX_FIELDS];
    tl_value items[TL_MAX_FIELDS][2 * TL_INVENTED_ITEMS];
    char texts[TL_MAX_FIELDS][2 * TL_INVENTED_ITEMS][TL_INVENTED_TEXT];
} tl_invention;

// Picks evenly among the commands that can be filled in. False if there is none, as when each
// needs an entity that the client does not see or own.
bool tl_invent_command(const tl_client *client, tl_random *random, tl_invention *invention);

// The same with no client. A player knows of what lies within its view radius of its avatar, or of
// everything if it has no avatar.
bool tl_invent_command_in_world(tl_world *world, tl_player player, tl_random *random,
                                tl_invention *invention);

#endif
