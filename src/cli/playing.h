// What subcommands share: loading the scripts in a game's folder, and playing with no sockets.
#ifndef TL_CLI_PLAYING_H
#define TL_CLI_PLAYING_H

#include "cli/options.h"
#include "cli/saving.h"
#include "host/folder.h"
#include "host/log.h"
#include "script/bot.h"

typedef struct tl_game_choices {
    const char *path;
    uint64_t seed;
    uint64_t budget;    // zero for the default
    uint64_t megabytes; // likewise
} tl_game_choices;

// The rows of a table of options that fill in the choices, but for the path.
// clang-format off
#define TL_GAME_OPTIONS(choices)                                                          \
    {"--seed", "S", "Seeds the world's random numbers (1)", .whole = &(choices).seed},    \
    {"--budget", "N", "The steps that a handler may take (20000000)",                     \
     .whole = &(choices).budget, .min = 1000, .max = UINT32_MAX},                         \
    {"--memory", "MB", "The memory that the script may hold (256)",                       \
     .whole = &(choices).megabytes, .min = 1, .max = 1048576}
// clang-format on

// For both, the log must outlive the game. It may be NULL.
tl_game_options tl_options_for_game(tl_game_folder *folder, const tl_game_choices *choices,
                                    tl_log *log);
tl_game *tl_load_game(tl_game_folder *folder, const tl_game_choices *choices, tl_log *log,
                      tl_error *error);

// Leaves `*script` NULL if the game has no bot.lua. The log must outlive the script.
tl_status tl_load_bot_script(const tl_game_choices *choices, tl_log *log, tl_bot_script **script,
                             tl_error *error);

typedef struct tl_outcome {
    uint64_t tick;
    uint64_t hash; // over all scenes, as are the rest
    uint32_t entities;
    uint32_t scenes;   // that are open at the end
    uint64_t commands; // of this run alone, as are the rest
    uint64_t failures; // of handlers, and of the bot script
    uint32_t unsaved;  // variables that either changed
    bool predicts;     // the game does, so it shares scripts
} tl_outcome;

typedef struct tl_play {
    uint64_t ticks;
    uint64_t bots;
    uint32_t inventors; // of those, how many ignore the bot script
    bool bots_leave;    // before the end
    bool bots_roam;     // between scenes, if the game has any, and so have accounts
    tl_saving_choices saving;
} tl_play;

// Loads the game, or goes on with its saved world, and runs it at full speed, logging to standard
// error. Its scenes run in lockstep, unless it is saved: then the others are out of reach.
tl_status tl_play_game(const tl_game_choices *choices, tl_play play, tl_outcome *outcome,
                       tl_error *error);

#endif
