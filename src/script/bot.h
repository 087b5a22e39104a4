// A game's bot.lua, as docs/bots.md describes it. One Lua state plays any number of bots, since
// none of them remembers anything.
#ifndef TL_SCRIPT_BOT_H
#define TL_SCRIPT_BOT_H

#include "script/game.h"

#include <tellus/scene.h>

enum {
    TL_MAX_SENDS_PER_TURN = 8
};

// All that one player knows and can do, whether through a replica or in the world itself.
typedef struct tl_senses {
    const tl_schema *schema;
    double tick;
    char scene[TL_MAX_SCENE_NAME + 1];
    char scene_type[TL_MAX_NAME + 1];
    const char *plane;
    tl_entity avatar;

    void *context;

    // What is in view, of one kind or with -1 of all, in any order. Valid until the next call.
    tl_status (*look)(void *context, int kind, tl_found *found, tl_error *error);
    int (*kind)(void *context, tl_entity entity); // -1 unless it is in view

    // Only for entities in view. `get` gives none for a field that the player is not told.
    bool (*owns)(void *context, tl_entity entity);
    tl_pose (*pose)(void *context, tl_entity entity);
    tl_value (*get)(void *context, tl_entity entity, int field);
    const tl_animation *(*animation)(void *context, tl_entity entity, uint64_t *began);

    // TL_FULL: too many are waiting already, and this one is left out.
    tl_status (*send)(void *context, int command, const tl_value *args, tl_error *error);

    // As tl_client_hold_input.
    tl_status (*hold)(void *context, int command, const tl_value *args, tl_error *error);

    // As tl_client_wish; or NULL, for a player who has no client to follow it.
    tl_status (*wish)(void *context, const char *scene, const char *type, tl_error *error);
} tl_senses;

typedef struct tl_bot_turn {
    const tl_senses *senses;
    uint32_t number;      // from 1
    uint64_t temperament; // seeds its whims, and so is the same on each of its turns
    uint64_t seed;        // of this turn's random numbers
} tl_bot_turn;

typedef struct tl_bot_script tl_bot_script;

// Runs the top level, which must return a function. The seed in `options` is not used.
tl_bot_script *tl_bot_script_create(const tl_game_options *options, tl_error *error);
void tl_bot_script_destroy(tl_bot_script *script);

// Calls the function. A failure is logged and counted; what it had sent by then stays sent.
void tl_bot_script_play(tl_bot_script *script, const tl_bot_turn *turn);

// As tl_game_failures and tl_game_find_unsaved.
uint64_t tl_bot_script_failures(const tl_bot_script *script);
uint32_t tl_bot_script_find_state(tl_bot_script *script);

#endif
