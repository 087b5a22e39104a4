// How `tellus bots` finds a game's bot script with no folder given. A server that listens on
// loopback tells where the game's folder is, and the bots read the script from the disk that they
// share with it. So no script is ever published, and none from another machine is ever run.
#ifndef TL_HOST_NEIGHBOUR_H
#define TL_HOST_NEIGHBOUR_H

#include "host/address.h"

#define TL_BOT_SCRIPT "bot.lua"
#define TL_BOTS_PATH "/tellus/bots"

typedef struct tl_told_folder {
    char path[256]; // absolute; empty if there is none to tell
} tl_told_folder;

// True even of one that cannot be read, so that reading it says why.
bool tl_has_bot_script(const char *folder);

// What a server that is bound to this numeric address may tell of its game.
tl_told_folder tl_folder_to_tell(const tl_address *bound, const char *game);

// Asks the server at a numeric address, if that is loopback. Blocks for a few seconds at most.
tl_told_folder tl_ask_for_folder(const tl_address *server);

#endif
