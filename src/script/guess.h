// A client's side of a Lua game: its shared files, run over a world of guesses.
#ifndef TL_SCRIPT_GUESS_H
#define TL_SCRIPT_GUESS_H

#include "script/game.h"

enum {
    TL_DEFAULT_CLIENT_BUDGET = 1000000, // steps
    TL_DEFAULT_CLIENT_MEGABYTES = 32,
};

typedef struct tl_guesser tl_guesser;

typedef enum tl_guess_outcome {
    TL_GUESS_WHOLE,
    TL_GUESS_STOPPED, // at something that only the server knows
    TL_GUESS_REFUSED,
    TL_GUESS_FAILED, // which has been logged, unless it was recently
} tl_guess_outcome;

// Checks what tl_game_shared gave on a server, and runs its files. Of `options` only the limits,
// the log and the clock count. The world must outlive its use here, and the guesser must outlive
// any transaction in which it has run.
tl_guesser *tl_guesser_create(tl_world *world, tl_bytes shared, const tl_game_options *options,
                              tl_error *error);
void tl_guesser_destroy(tl_guesser *guesser);

// Runs a command's handler. The caller undoes one that is refused or fails. Unless the guess is
// whole, `*message` says why until the next call: the refusal, or else a file, a line and a cause.
tl_guess_outcome tl_guesser_run(tl_guesser *guesser, tl_player player, int command,
                                const tl_value *args, const char **message);

#endif
