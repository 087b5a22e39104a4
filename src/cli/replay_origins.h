// What set each timer going. A command often has its effect through a chain of timers, and it is
// still the cause that people look for.
#ifndef TL_CLI_REPLAY_ORIGINS_H
#define TL_CLI_REPLAY_ORIGINS_H

#include "base/memory.h"

#include <tellus/timer.h>

typedef struct tl_origin {
    tl_timer timer; // first, for tl_compare_keys
    char *text;
} tl_origin;

// All zero is empty.
typedef struct tl_origins {
    TL_ARRAY(tl_origin) known; // by ascending id, with some whose timers have ended
    tl_timer last;             // that has been accounted for
} tl_origins;

// Gives each timer that has been started since the last call a copy of the text, unless that is
// NULL, and may forget timers that have ended. False when memory runs out.
bool tl_origins_assign(tl_origins *origins, const tl_world *world, const char *text);

const char *tl_origins_find(const tl_origins *origins, tl_timer timer); // or NULL
void tl_origins_free(tl_origins *origins);

#endif
