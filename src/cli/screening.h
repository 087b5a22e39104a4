// tellus replay --serve: plays a saved world to its game's page.
#ifndef TL_CLI_SCREENING_H
#define TL_CLI_SCREENING_H

#include "store/archive.h"

#define TL_NO_PORT UINT64_MAX

// What was not given is NULL or TL_NO_PORT.
typedef struct tl_screening_choices {
    bool serve;
    const char *host;
    uint64_t port;
    const char *page;
} tl_screening_choices;

// Rows for a table of options.
// clang-format off
#define TL_SCREENING_OPTIONS(choices) \
    {"--serve", NULL, "Play it to the game's page, with pause, speed and seek", \
     .flag = &(choices).serve}, \
    {"--page", "GAME", "The game whose public/ is served (the one that was recorded)", \
     .text = &(choices).page}, \
    {"--host", "H", "The address to listen on (127.0.0.1); spectators see private state", \
     .text = &(choices).host}, \
    {"--port", "N", "The port (7778); 0 picks a free one", .whole = &(choices).port, \
     .max = UINT16_MAX}
// clang-format on

// Opens paused at a tick, and serves until SIGINT or SIGTERM comes.
tl_status tl_screen(tl_archive *archive, uint64_t tick, const tl_screening_choices *choices,
                    tl_error *error);

#endif
