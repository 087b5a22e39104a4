// A theatre's remote control: its controls as paths, and its state as JSON. See docs/replay.md.
#ifndef TL_HOST_REMOTE_H
#define TL_HOST_REMOTE_H

#include "host/theatre.h"

#define TL_REMOTE_STATE "state" // the order that changes nothing

enum {
    TL_MAX_LISTED_PLAYERS = 200,
    TL_MAX_REMOTE_STATE = 2048 + TL_MAX_LISTED_PLAYERS * (2 * TL_MAX_PLAYER_NAME + 48), // bytes
};

typedef struct tl_remote {
    tl_theatre *theatre;
    char state[TL_MAX_REMOTE_STATE];
} tl_remote;

// Obeys an order such as "pause" or "seek/1200". TL_NOT_FOUND: there is no such control.
tl_status tl_remote_obey(tl_remote *remote, const char *order, tl_error *error);

// The bytes last until the next call.
tl_bytes tl_remote_describe(tl_remote *remote);

#endif
