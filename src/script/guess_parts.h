// What the parts of a guesser share.
#ifndef TL_SCRIPT_GUESS_PARTS_H
#define TL_SCRIPT_GUESS_PARTS_H

#include "script/guess.h"
#include "script/sandbox.h"

// All that a client knows of a type of structure. Its name is in the enum of its kind's "type".
typedef struct tl_outline {
    int kind;
    int width, height; // facing north
} tl_outline;

struct tl_guesser {
    tl_game game; // first, so that a Lua state leads here
    int outline_count;
    tl_outline outlines[TL_MAX_STRUCTURE_TYPES];
};

// Adds functions to the table on top of the stack, each of which gives a stand-in at the top level
// and stops predicting in a handler. The list ends with NULL, and `prefix` is the table's name.
void tl_guess_add_absent(lua_State *lua, const char *prefix, const char *const *names);

// Adds `items` to the table `tellus`, which is on top of the stack.
void tl_guess_open_items(lua_State *lua);

#endif
