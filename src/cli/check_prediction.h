// The part of tellus check in which real clients predict a game, to find where its guesses end.
#ifndef TL_CLI_CHECK_PREDICTION_H
#define TL_CLI_CHECK_PREDICTION_H

#include "cli/playing.h"

enum {
    TL_MAX_FINDINGS = 256 // any more are left out
};

typedef struct tl_finding {
    char command[TL_MAX_NAME + 1]; // empty if the shared files failed to load
    bool failed;                   // or else it only stopped predicting
    char where[256];               // the file, the line and the cause
} tl_finding;

typedef struct tl_findings {
    tl_finding items[TL_MAX_FINDINGS]; // each once, by command and then by place
    size_t count;
    uint64_t predictions;
} tl_findings;

// Plays a fresh game, logging nothing. `findings` must be all zero.
tl_status tl_check_prediction(const tl_game_choices *choices, tl_play play, tl_findings *findings,
                              tl_error *error);

#endif
