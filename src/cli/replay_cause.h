// Why something changed, for people and as JSON.
#ifndef TL_CLI_REPLAY_CAUSE_H
#define TL_CLI_REPLAY_CAUSE_H

#include "world/witness.h"

#include <stdio.h>
#include <tellus/outside.h>
#include <tellus/scene.h>
#include <tellus/timer.h>

typedef enum tl_cause_type {
    TL_CAUSE_START, // it was so when the replay began
    TL_CAUSE_COMMAND,
    TL_CAUSE_TIMER,
    TL_CAUSE_TICK,
    TL_CAUSE_JOIN,
    TL_CAUSE_LEAVE,
    TL_CAUSE_STEP,
    TL_CAUSE_RELOAD,
    TL_CAUSE_REPLY,
    TL_CAUSE_OPERATOR,
    TL_CAUSE_BACKEND,
    TL_CAUSE_DEPARTURE,
    TL_CAUSE_ARRIVAL,
    TL_CAUSE_STAY,
    TL_CAUSE_MESSAGE,
    TL_CAUSE_BOUNCE,
} tl_cause_type;

// What a type does not use is zero. Names are copied, since a player may leave and a timer end.
typedef struct tl_cause {
    tl_cause_type type;
    tl_player player;
    char player_name[TL_MAX_PLAYER_NAME + 1];
    char name[TL_MAX_NAME + 1]; // of the command, or of the handler
    tl_timer timer;
    tl_entity entity;          // the timer's
    const tl_shape *command;   // borrowed
    const tl_value *arguments; // likewise
    tl_request_id request;
    char to[TL_MAX_NAME + 1];          // the request's
    tl_fate fate;                      // likewise
    tl_bytes body;                     // of a backend's command; borrowed
    char scene[TL_MAX_SCENE_NAME + 1]; // the other, of a move or a message
} tl_cause;

tl_cause tl_cause_by_player(tl_cause_type type, const tl_world *world, tl_player player);
tl_cause tl_cause_by_command(const tl_world *world, tl_player player, int command,
                             const tl_value *arguments);
tl_cause tl_cause_by_timer(const tl_timer_call *call);
tl_cause tl_cause_by_reply(const tl_reply *reply);
tl_cause tl_cause_by_backend(const tl_call *call);
tl_cause tl_cause_by_crossing(const tl_world *world, tl_crossing crossing);

void tl_cause_write_text(FILE *out, const tl_cause *cause); // "by the tick handler"
void tl_cause_write_json(FILE *out, const tl_cause *cause);

#endif
