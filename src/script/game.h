// A game written in Lua, as a schema and rules for a world. It reads no files itself.
#ifndef TL_SCRIPT_GAME_H
#define TL_SCRIPT_GAME_H

#include <tellus/world.h>

typedef struct tl_game tl_game;

typedef struct tl_game_options {
    const char *name; // of the script, for messages: "games/meadow/main.lua"
    tl_bytes source;
    uint64_t seed;

    // Gets each line that the script prints, and each error in a handler, as printable text.
    void (*log)(void *context, const char *line);
    void *context;
} tl_game_options;

// Runs the script's declarations, makes its world, and runs its start handler.
tl_game *tl_game_create(const tl_game_options *options, tl_error *error);
void tl_game_destroy(tl_game *game);

// The game's own, with the script's handlers as its rules.
tl_world *tl_game_world(tl_game *game);

#endif
