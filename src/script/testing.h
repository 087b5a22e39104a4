// A game's own tests, as docs/testing.md describes them.
#ifndef TL_SCRIPT_TESTING_H
#define TL_SCRIPT_TESTING_H

#include "script/game.h"

typedef struct tl_test_case {
    const char *file; // for messages: "games/meadow/tests/chat.lua"
    tl_bytes source;
    int number; // from zero, in the order of the file
} tl_test_case;

typedef struct tl_test_result {
    int count;          // of the file's cases; zero if the file itself failed
    char name[256];     // of this one
    char failure[2048]; // empty if it passed. Both are printable
} tl_test_result;

// Runs one case in a game that is fresh, and that afterwards is good only for destroying.
void tl_game_test(tl_game *game, const tl_test_case *test, tl_test_result *result);

#endif
