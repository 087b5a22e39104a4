// A game written in Lua, as a schema and rules for a world. It reads no files itself.
#ifndef TL_SCRIPT_GAME_H
#define TL_SCRIPT_GAME_H

#include <tellus/items.h>
#include <tellus/scene.h>

enum {
    TL_DEFAULT_BUDGET = 20000000, // steps, of which a Lua instruction is one
    TL_LOADING_BUDGETS = 10,      // what the top level gets, and the start handler again
    TL_DEFAULT_SCRIPT_MEGABYTES = 256,
};

typedef struct tl_game tl_game;

typedef struct tl_game_options {
    const char *name; // of the script, for messages: "games/meadow/main.lua"
    tl_bytes source;
    uint64_t seed;
    uint32_t budget;    // of each handler; zero for the default
    uint32_t megabytes; // that the script may hold; zero for the default

    // Gets each line that the script prints, and each error in a handler, as printable text.
    void (*log)(void *context, const char *line);
    void *context;

    // Optional, beside `log`, which then gets only what is printed. What has not `failed` is a
    // warning.
    void (*log_trouble)(void *context, const char *line, bool failed);

    // Optional: the processor time used so far, in seconds. With it, a handler is also stopped if
    // its steps are far slower than steps should be, as they are when they compare huge strings.
    double (*clock)(void *context);

    // Finds a file for `require` or a map, while the game is being created. `path` is relative to
    // the game's folder, and no name in it starts with a dot. `source` must last until the next
    // call.
    tl_status (*read)(void *files, const char *path, tl_bytes *source, tl_error *error);
    void *files;

    // The journal says which handlers ran into a limit, so the others get far more room.
    bool replaying;

    tl_scene_birth scene; // that tl_game_create makes; a snapshot brings its own
} tl_game_options;

// Runs the script's declarations, makes its world, and runs its start handler.
tl_game *tl_game_create(const tl_game_options *options, tl_error *error);
tl_game *tl_game_create_blank(const tl_game_options *options, tl_error *error); // but for the last
void tl_game_destroy(tl_game *game);

// Between ticks, has another script take over the world. `*game` is destroyed and replaced, and the
// start handler does not run. Of `options` only the name, the source and the files count; the rest
// stay as they were. If the schema differs, the world migrates. Nothing changes if the script fails
// to load, lacks the handler of a running timer or request, or cannot be migrated to.
tl_status tl_game_reload(tl_game **game, const tl_game_options *options, tl_error *error);

// The same, but all of the options count.
tl_status tl_game_take_over(tl_game **game, const tl_game_options *options, tl_error *error);

// Between ticks. Left alone, a script's memory grows to twice what it holds before any is freed.
void tl_game_collect_garbage(tl_game *game);

// The game's own, with the script's handlers as its rules.
tl_world *tl_game_world(tl_game *game);

// The game's own too, or NULL if it declares no catalogue.
tl_factory *tl_game_factory(tl_game *game);

// What the game sends to clients so that they can predict, which lasts as long as the game. It is
// empty if no command is predicted.
tl_bytes tl_game_shared(const tl_game *game);

// Fails unless tellus.host has declared this name.
tl_status tl_game_check_host(tl_game *game, const char *name, tl_error *error);

// Whether it declares any type of scene.
bool tl_game_has_scenes(const tl_game *game);

// How many times a handler has failed. Refusing a command is no failure.
uint64_t tl_game_failures(const tl_game *game);

// Logs each of the script's variables that a handler has changed and that has not been reported,
// and returns how many have been in all. Each tick does a little of this. Call it between ticks.
uint32_t tl_game_find_unsaved(tl_game *game);

// Whether any has been found so far.
bool tl_game_has_unsaved(const tl_game *game);

#endif
